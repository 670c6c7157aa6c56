/* A whole tile product on host vectors.
 *
 * Products and their sums in groups of eight fit 16 bits, and an MVMUL adds two such groups to each value. So
 * a 32-bit lane holds one column: the first group in its low half, and the second in its high half. */
#ifndef KMI_TENSIX_PRODUCT_H
#define KMI_TENSIX_PRODUCT_H

#include "host/virtual/tensix/host_vectors.h"

enum {
    SIDE = 32,
    GROUP = 8,
    FACE = KMI_BLOCK_ROWS * KMI_COLUMNS,
    PAIRS = KMI_BANK_VALUES / 2,
    ROWS_AT_ONCE = 8, /* their accumulations are independent, and hide each other's latency */
    NO_EXPONENT = -1024,
};

/* A slice a of the right operand is kept as a * 2^10, and a slice b of the left as b * 2^8 + 1, both with
 * their signs. The high half of their product is then 4ab, or -4ab - 1 if it is negative: just enough less
 * for a shift that rounds ties up to round them away from zero. */
typedef struct {
    halves_t exponents[2 * GROUP], slices[2][2 * GROUP];
} right_t;

/* Eight words for each row of a face, in the order of the tile. */
typedef struct {
    uint32_t exponents[PAIRS], slices[2][PAIRS];
} left_t;

/* A row's pairs of groups, for each half of the inner dimension. */
typedef struct {
    halves_t exponents[2], sums[KMI_PHASES][2];
} groups_t;

#ifndef HAS_OWN_HALVES
/* The low halves of the first, and the high halves of the second. */
INLINE halves_t join_halves(words_t low, words_t high) { return (halves_t)choose(repeat(0xFFFF), low, high); }

/* Where `tops` is 0 the value does not count, so any result will do. */
INLINE halves_t with_half_signs(halves_t magnitudes, halves_t tops) {
    return (magnitudes ^ tops >> 15) - (tops >> 15);
}
#endif

/* Of each of the two, the 16 bits from that place up. */
INLINE halves_t pair(words_t low, words_t high, int place) {
    return join_halves(low >> place, high << (16 - place));
}

INLINE halves_t exponents_or_none(halves_t tops) {
    halves_t exponents = tops >> 7 & 0xFF;
    return exponents | ((exponents == 0) & NO_EXPONENT);
}

/* `faces` points to the upper of the two that have these columns. */
static void split_right(right_t *right, const uint32_t *const *faces, size_t column) {
    for (size_t k = 0; k < (size_t)2 * GROUP; k++) {
        const uint32_t *values = faces[k / GROUP * 2] + k % GROUP * KMI_COLUMNS + column;
        words_t low = load_words(values);
        words_t high = load_words(values + (size_t)GROUP * KMI_COLUMNS);
        halves_t tops = pair(low, high, 16);
        halves_t fractions = pair(low, high, 9);
        right->exponents[k] = exponents_or_none(tops);
        right->slices[0][k] = with_half_signs((fractions & 0x3C00) | 0x4000, tops);
        right->slices[1][k] = with_half_signs(fractions << 5 & 0x7C00, tops);
    }
}

/* The first and the second groups of the rows that hold WIDTH pairs from pair `at` on. */
INLINE void take_groups(const uint32_t *tile, size_t at, words_t *low, words_t *high) {
    const uint32_t *from = tile + at / GROUP * KMI_COLUMNS + at % GROUP;
#if WIDTH == 2 * 8
    *low =
        (words_t)NATIVE(shuffle_i32x4, (native_t)load_words(from), (native_t)load_words(from + WIDTH), 0x44);
    *high =
        (words_t)NATIVE(shuffle_i32x4, (native_t)load_words(from), (native_t)load_words(from + WIDTH), 0xEE);
#else
    *low = load_words(from);
    *high = load_words(from + GROUP);
#endif
}

/* WIDTH pairs from pair `at` on. */
INLINE void split_left_pairs(left_t *left, const uint32_t *tile, size_t at, uint32_t phases) {
    words_t low;
    words_t high;
    take_groups(tile, at, &low, &high);
    halves_t tops = pair(low, high, 16);
    store_words(left->exponents + at, (words_t)exponents_or_none(tops));
    store_words(left->slices[0] + at, (words_t)with_half_signs((tops & 0x7E) << 7 | 0x4001, tops));
    if (phases > 2) {
        halves_t rest = pair(low, high, 2) & 0x7800;
        store_words(left->slices[1] + at, (words_t)with_half_signs(rest | 1, tops));
    }
}

static void split_left(left_t *left, const uint32_t *tile, uint32_t phases) {
    for (size_t at = 0; at < PAIRS; at += WIDTH) {
        split_left_pairs(left, tile, at, phases);
    }
}

/* The two groups that start at pair `at` of the left tile. Their shifts are the same in every phase. */
INLINE void sum_groups(groups_t *groups, size_t half, const left_t *left, size_t at, const right_t *right,
                       uint32_t phases) {
    halves_t scales[GROUP];
    halves_t largest = (halves_t){0} + 2 * NO_EXPONENT;
#pragma GCC unroll 8
    for (size_t k = 0; k < GROUP; k++) {
        scales[k] = right->exponents[half * GROUP + k] + (halves_t)repeat(left->exponents[at + k]);
        largest = half_maximum(largest, scales[k]);
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < GROUP; k++) {
        scales[k] = scale_for(largest - scales[k]);
    }
    groups->exponents[half] = largest;
#pragma GCC unroll 4
    for (uint32_t phase = 0; phase < phases; phase++) {
        halves_t sum = {0};
#pragma GCC unroll 8
        for (size_t k = 0; k < GROUP; k++) {
            halves_t products = high_halves(right->slices[phase & 1][half * GROUP + k],
                                            (halves_t)repeat(left->slices[phase >> 1][at + k]));
            sum += scale_and_round(products, scales[k]);
        }
        groups->sums[phase][half] = sum & (largest > (int16_t)kmi_phase_bias(phase));
    }
}

/* One group of each pair, in the high half of a word. */
INLINE words_t widen(halves_t halves, bool high) {
    return high ? (words_t)halves & 0xFFFF0000 : (words_t)halves << 16;
}

/* Rounds ties up. The value comes with one spare bit below its last. */
INLINE words_t align_up(words_t doubled, words_t places) {
    return shift_signed(shift_signed_by(doubled, places) + 1, 1);
}

INLINE words_t accumulate(words_t bits, halves_t exponents, halves_t sums, uint32_t bias) {
    words_t own = exponents_of(bits);
    words_t first = shift_signed(widen(exponents, false), 16) - bias;
    words_t second = shift_signed(widen(exponents, true), 16) - bias;
    words_t exponent = maximum(own, maximum(first, second));
    words_t sum =
        with_signs(align_up(where_positive(own, with_hidden_bit(bits) << 1), exponent - own), bits) +
        align_up(widen(sums, false), exponent + 2 - first) +
        align_up(widen(sums, true), exponent + 2 - second);

    words_t magnitude = absolute(sum);
    words_t rounded = floats_ties_away(magnitude);
    exponent -= 127 + 23;
    words_t final_exponent = exponent + (rounded >> 23);
    words_t finite = rounded + (exponent << 23);
    words_t result = unsigned_minimum(finite, repeat(KMI_INFINITY_BITS)) | (sum & KMI_SIGN_BIT);
    return where_positive(minimum(final_exponent, magnitude), result);
}

#ifdef HAS_FLOAT_SHORTCUTS
/* Whether each value that counts lies within a factor of 2^reach of 1. */
static bool is_within(const uint32_t *values, size_t count, uint32_t reach) {
    words_t highest = {0};
    words_t lowest = ~highest;
    for (size_t at = 0; at < count; at += WIDTH) {
        words_t field = load_words(values + at) & KMI_INFINITY_BITS;
        highest = maximum(highest, field);
        lowest = unsigned_minimum(lowest, field - 1);
    }
    return !any_sign(greater(highest, repeat((127 + reach) << 23)) | (words_t)(lowest < (127 - reach) << 23));
}

/* No group is then below 2^-76, so no sum is below 2^-99, and its last place is a float too. */
static bool is_in_range(const uint32_t *tile, const uint32_t *left, const uint32_t *const faces[4]) {
    bool in_range = is_within(tile, KMI_BANK_VALUES, 99) && is_within(left, KMI_BANK_VALUES, 32);
    for (size_t face = 0; face < 4; face++) {
        in_range = in_range && is_within(faces[face], FACE, 32);
    }
    return in_range;
}
#else
#define is_in_range(tile, left, faces) false
#endif

INLINE words_t add_groups(words_t bits, halves_t exponents, halves_t sums, uint32_t bias, bool in_range) {
#ifdef HAS_FLOAT_SHORTCUTS
    if (in_range) {
        return accumulate_in_range(bits, exponents, sums, bias);
    }
#endif
    (void)in_range;
    return accumulate(bits, exponents, sums, bias);
}

INLINE void accumulate_rows(uint32_t *values, const groups_t *rows, uint32_t phases, bool in_range) {
    words_t bits[ROWS_AT_ONCE];
#pragma GCC unroll 8
    for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
        bits[row] = load_words(values + row * KMI_COLUMNS);
    }
    for (uint32_t step = 0; step < 2 * phases; step++) {
        uint32_t bias = (uint32_t)kmi_phase_bias(step / 2);
#pragma GCC unroll 8
        for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
            bits[row] = add_groups(bits[row], rows[row].exponents[step % 2],
                                   rows[row].sums[step / 2][step % 2], bias, in_range);
        }
    }
#pragma GCC unroll 8
    for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
        store_words(values + row * KMI_COLUMNS, bits[row]);
    }
}

/* The rows from `first_row` on, as numbered in a left face. */
INLINE void sum_rows(groups_t *rows, size_t first_row, const left_t *left, const right_t *right,
                     uint32_t phases) {
    for (size_t half = 0; half < 2; half++) {
        for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
            sum_groups(&rows[row], half, left, (first_row + row + half * KMI_BLOCK_ROWS) * GROUP, right,
                       phases);
        }
    }
}

static void multiply_rows(uint32_t *values, size_t first_row, const left_t *left, const right_t *right,
                          uint32_t phases, bool in_range) {
    groups_t rows[ROWS_AT_ONCE];
    switch (phases) {
    case 1: sum_rows(rows, first_row, left, right, 1); break;
    case 2: sum_rows(rows, first_row, left, right, 2); break;
    case 3: sum_rows(rows, first_row, left, right, 3); break;
    default: sum_rows(rows, first_row, left, right, KMI_PHASES);
    }
    if (in_range) {
        accumulate_rows(values + first_row * KMI_COLUMNS, rows, phases, true);
    } else {
        accumulate_rows(values + first_row * KMI_COLUMNS, rows, phases, false);
    }
}

/* ---- Rows that need no work ----
 * A row whose bits are all zero, in the left operand and in the sum, stays so. A model that makes one token
 * at a time has 31 such rows in each product. */

INLINE bool any_bits(words_t words) { return any_sign(words | -words); }

/* Of both tiles, in that many rows of a face from that one on, and of the face beside it. */
INLINE bool are_rows_empty(const uint32_t *tile, const uint32_t *left, size_t first_row, size_t rows) {
    words_t bits = {0};
    for (size_t at = first_row * KMI_COLUMNS; at < (first_row + rows) * KMI_COLUMNS; at += WIDTH) {
        bits |= load_words(tile + at) | load_words(tile + FACE + at) | load_words(left + at) |
                load_words(left + FACE + at);
    }
    return !any_bits(bits);
}

/* The first row of a face, as numbered in the tile, of that one of the four bands of eight rows. */
INLINE size_t first_row_of(size_t band) { return band * ROWS_AT_ONCE + band / 2 * KMI_BLOCK_ROWS; }

/* All its columns are accumulated side by side. Checking their range would cost more than it saves. */
INLINE void multiply_top_row_in(uint32_t phases, uint32_t *tile, const uint32_t *left_tile,
                                const uint32_t *const faces[4]) {
    enum { PARTS = SIDE / WIDTH };
    _Alignas(64) left_t left;
    groups_t groups[PARTS];
    words_t bits[PARTS];
    for (size_t at = 0; at < GROUP; at += WIDTH) {
        split_left_pairs(&left, left_tile, at, phases);
        split_left_pairs(&left, left_tile, (size_t)KMI_BLOCK_ROWS * GROUP + at, phases);
    }
    for (size_t part = 0; part < PARTS; part++) {
        size_t face = part * WIDTH / KMI_COLUMNS;
        right_t right;
        split_right(&right, faces + face, part * WIDTH % KMI_COLUMNS);
        sum_groups(&groups[part], 0, &left, 0, &right, phases);
        sum_groups(&groups[part], 1, &left, (size_t)KMI_BLOCK_ROWS * GROUP, &right, phases);
        bits[part] = load_words(tile + face * FACE + part * WIDTH % KMI_COLUMNS);
    }
    for (uint32_t step = 0; step < 2 * phases; step++) {
#pragma GCC unroll 8
        for (size_t part = 0; part < PARTS; part++) {
            bits[part] =
                accumulate(bits[part], groups[part].exponents[step % 2],
                           groups[part].sums[step / 2][step % 2], (uint32_t)kmi_phase_bias(step / 2));
        }
    }
    for (size_t part = 0; part < PARTS; part++) {
        store_words(tile + part * WIDTH / KMI_COLUMNS * FACE + part * WIDTH % KMI_COLUMNS, bits[part]);
    }
}

static void multiply_top_row(uint32_t *tile, const uint32_t *left_tile, const uint32_t *const faces[4],
                             uint32_t phases) {
    switch (phases) {
    case 1: multiply_top_row_in(1, tile, left_tile, faces); break;
    case 2: multiply_top_row_in(2, tile, left_tile, faces); break;
    case 3: multiply_top_row_in(3, tile, left_tile, faces); break;
    default: multiply_top_row_in(KMI_PHASES, tile, left_tile, faces);
    }
}

/* `bands` has a bit for each that is to be multiplied. */
static void multiply_bands(uint32_t *tile, const uint32_t *left_tile, const uint32_t *const faces[4],
                           uint32_t phases, uint32_t bands) {
    _Alignas(64) left_t left;
    right_t right;
    bool in_range = is_in_range(tile, left_tile, faces);
    split_left(&left, left_tile, phases);
    for (size_t column = 0; column < SIDE; column += WIDTH) {
        size_t face = column / KMI_COLUMNS;
        split_right(&right, faces + face, column % KMI_COLUMNS);
        for (uint32_t rest = bands; rest != 0; rest &= rest - 1) {
            multiply_rows(tile + face * FACE + column % KMI_COLUMNS, first_row_of(__builtin_ctz(rest)), &left,
                          &right, phases, in_range);
        }
    }
}

static void multiply_tiles(uint32_t *tile, const uint32_t *left_tile, const uint32_t *const faces[4],
                           uint32_t phases) {
    uint32_t bands = !are_rows_empty(tile, left_tile, 1, ROWS_AT_ONCE - 1);
    for (size_t band = 1; band < SIDE / ROWS_AT_ONCE; band++) {
        bands |= (uint32_t)!are_rows_empty(tile, left_tile, first_row_of(band), ROWS_AT_ONCE) << band;
    }
    bool has_top_row = !are_rows_empty(tile, left_tile, 0, 1);
    if (bands != 0) {
        multiply_bands(tile, left_tile, faces, phases, bands | has_top_row);
    } else if (has_top_row) {
        multiply_top_row(tile, left_tile, faces, phases);
    }
}

#endif
