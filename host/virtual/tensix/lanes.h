/* The lane operations and conversions of kmi_arithmetic_t, on host vectors. */
#ifndef KMI_TENSIX_LANES_H
#define KMI_TENSIX_LANES_H

#include "host/virtual/tensix/multiply_add.h"
#include "host/virtual/tensix/product.h"

#ifdef NATIVE
#include "host/virtual/tensix/plain_floats.h"
#endif

INLINE words_t rotate_left(words_t words, uint32_t places) {
    return words << places | words >> (-places & 31);
}

INLINE words_t shift_by(words_t words, words_t places) {
    return choose(shift_signed(places, 31), words >> (-places & 31), words << (places & 31));
}

/* Signed integers in the order of sign and magnitude. */
INLINE words_t ordered(words_t bits) { return bits ^ shift_signed(bits, 31) >> 1; }
INLINE words_t follows(words_t a, words_t b) { return greater(ordered(a), ordered(b)); }

INLINE words_t multiply_high(words_t a, words_t b) {
    words_t a_low = a & 0xFFF;
    words_t b_low = b & 0xFFF;
    words_t a_high = a >> 12 & 0x7FF;
    words_t b_high = b >> 12 & 0x7FF;
    return (a_high * b_high << 1) + ((a_high * b_low + a_low * b_high + (a_low * b_low >> 12)) >> 11);
}

/* A magnitude that rounds up to 2^31 converts as -2^31, so the sign is replaced. */
INLINE words_t to_float(words_t bits) {
    words_t magnitudes = bits & ~KMI_SIGN_BIT;
    words_t rounded = round_to_even(magnitudes, smear_excess(magnitudes));
    return (exact_floats(rounded) & ~KMI_SIGN_BIT) | (bits & KMI_SIGN_BIT);
}

INLINE words_t operate(kmi_lane_operation_t operation, kmi_lane_step_t step, words_t x, words_t y,
                       words_t z) {
    switch (operation) {
    case KMI_LANES_FIELD: return (rotate_left(x, step.shift) & step.keep) + step.constant;
    case KMI_LANES_INSERT: return choose(repeat(step.keep), rotate_left(y, step.shift), x);
    case KMI_LANES_SHIFT_SIGNED: return shift_signed(x, step.shift) ^ step.constant;
    case KMI_LANES_SHIFT_BY: return shift_by(x, y);
    case KMI_LANES_ADD: return x + y;
    case KMI_LANES_SUBTRACT: return x - y;
    case KMI_LANES_AND: return x & y;
    case KMI_LANES_OR: return x | y;
    case KMI_LANES_XOR: return x ^ y ^ step.constant;
    case KMI_LANES_MULTIPLY_LOW: return x * y & KMI_FRACTION_BITS;
    case KMI_LANES_MULTIPLY_HIGH: return multiply_high(x, y);
    case KMI_LANES_MULTIPLY_ADD: return multiply_add(x ^ step.keep, y, z ^ step.constant);
    case KMI_LANES_TO_FLOAT: return to_float(x);
    case KMI_LANES_MINIMUM: return choose(follows(x, y), y, x);
    case KMI_LANES_MAXIMUM: return choose(follows(x, y), x, y);
    case KMI_LANES_GREATER: return follows(x, y) ^ step.constant;
    case KMI_LANES_ZERO: return is_zero(x) ^ step.constant;
    case KMI_LANES_FLUSH: return choose_by_zero(x & KMI_INFINITY_BITS, x & KMI_SIGN_BIT, x);
    default: return choose(z, x, y);
    }
}

INLINE void sweep(kmi_lane_operation_t operation, kmi_lane_step_t step, uint32_t *to,
                  const kmi_series_t operands[3], size_t count) {
    kmi_series_t x = operands[0];
    kmi_series_t y = operands[1];
    kmi_series_t z = operands[2];
    for (; count > 0; count--, to += KMI_LANES) {
#pragma GCC unroll 2
        for (size_t lane = 0; lane < KMI_LANES; lane += WIDTH) {
            store_words(to + lane, operate(operation, step, load_words(x.values + lane),
                                           load_words(y.values + lane), load_words(z.values + lane)));
        }
        x.values += x.stride;
        y.values += y.stride;
        z.values += z.stride;
    }
}

typedef uint32_t group_t __attribute__((vector_size(32)));

static void rotate_lanes(uint32_t *to, kmi_series_t from, size_t count, uint32_t keep) {
    const group_t kept = {keep, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    for (; count > 0; count--, to += KMI_LANES, from.values += from.stride) {
        for (size_t lane = 0; lane < KMI_LANES; lane += 8) {
            group_t in;
            memcpy(&in, from.values + lane, sizeof in);
            group_t out = {in[7], in[0], in[1], in[2], in[3], in[4], in[5], in[6]};
            out &= kept;
            memcpy(to + lane, &out, sizeof out);
        }
    }
}

static void repeat_first_group(uint32_t *to, kmi_series_t from, size_t count) {
    for (; count > 0; count--, to += KMI_LANES, from.values += from.stride) {
        for (size_t lane = 0; lane < KMI_LANES; lane += 8) {
            memmove(to + lane, from.values, sizeof(group_t));
        }
    }
}

/* A loop of its own for each operation. */
#define SWEEP(name) \
    case KMI_LANES_##name: sweep(KMI_LANES_##name, *step, to, operands, count); break

static void apply_to_lanes(const kmi_lane_step_t *step, uint32_t *to, const kmi_series_t operands[3],
                           size_t count) {
#ifdef HAS_PLAIN_FLOATS
    if (step->operation == KMI_LANES_MULTIPLY_ADD && multiply_add_on_floats(step, to, operands, count)) {
        return;
    }
#endif
    switch (step->operation) {
        SWEEP(FIELD);
        SWEEP(INSERT);
        SWEEP(SHIFT_SIGNED);
        SWEEP(SHIFT_BY);
        SWEEP(ADD);
        SWEEP(SUBTRACT);
        SWEEP(AND);
        SWEEP(OR);
        SWEEP(XOR);
        SWEEP(MULTIPLY_LOW);
        SWEEP(MULTIPLY_HIGH);
        SWEEP(MULTIPLY_ADD);
        SWEEP(TO_FLOAT);
        SWEEP(MINIMUM);
        SWEEP(MAXIMUM);
        SWEEP(GREATER);
        SWEEP(ZERO);
        SWEEP(SELECT);
        SWEEP(FLUSH);
    case KMI_LANES_REPEAT: repeat_first_group(to, operands[0], count); break;
    default: rotate_lanes(to, operands[0], count, step->keep);
    }
}

INLINE size_t first_value_at(uint32_t address) { return (size_t)(address & ~3U) * KMI_COLUMNS; }

static void load_vectors(uint32_t *to, const uint32_t *dst, uint32_t address, uint32_t step, size_t count) {
    for (; count > 0; count--, address += step, to += KMI_LANES) {
        for (size_t lane = 0; lane < KMI_LANES; lane += WIDTH) {
            store_words(to + lane,
                        take_alternate(dst + first_value_at(address) + 2 * lane, address >> 1 & 1));
        }
    }
}

#define PAIRS_4(n) (n), WIDTH + (n), (n) + 1, WIDTH + (n) + 1
#define PAIRS_8(n) PAIRS_4(n), PAIRS_4((n) + 2)
#define PAIRS_16(n) PAIRS_8(n), PAIRS_8((n) + 4)
#define PAIRS_OF(width, n) PAIRS_##width(n)
#define INTERLEAVE_AT(width, a, b, first) __builtin_shufflevector(a, b, PAIRS_OF(width, first))
#define INTERLEAVE(a, b, first) INTERLEAVE_AT(WIDTH, a, b, first)

static void store_vectors(uint32_t *dst, kmi_series_t from, uint32_t address, uint32_t step, size_t count) {
    /* Two vectors that fill four rows together need not keep what is there. */
    for (; count >= 2 && step == 2 && address % 4 == 0;
         count -= 2, address += 4, from.values += 2 * from.stride) {
        uint32_t *to = dst + first_value_at(address);
#pragma GCC unroll 4
        for (size_t lane = 0; lane < KMI_LANES; lane += WIDTH) {
            words_t even = load_words(from.values + lane), odd = load_words(from.values + from.stride + lane);
            store_words(to + 2 * lane, INTERLEAVE(even, odd, 0));
            store_words(to + 2 * lane + WIDTH, INTERLEAVE(even, odd, WIDTH / 2));
        }
    }
    for (; count > 0; count--, address += step, from.values += from.stride) {
        for (size_t lane = 0; lane < KMI_LANES; lane += WIDTH) {
            put_alternate(dst + first_value_at(address) + 2 * lane, load_words(from.values + lane),
                          address >> 1 & 1);
        }
    }
}

static void from_bfloat16(uint32_t *to, const uint8_t *from, size_t rows) {
#pragma GCC unroll 4
    for (size_t at = 0; at < rows * KMI_COLUMNS; at += WIDTH) {
        store_words(to + at, load_halves(from + 2 * at) << 16);
    }
}

static void to_tf32(uint32_t *to, const uint8_t *from, size_t rows) {
    for (size_t at = 0; at < rows * KMI_COLUMNS; at += WIDTH) {
        store_words(to + at, load_words(from + 4 * at) & KMI_TF32_BITS);
    }
}

/* Converting so small an integer is exact in every floating-point mode, and normalises it. The exponent wraps
 * where that takes it below zero, as the vendor says that it does. */
INLINE words_t widen_block(words_t data, uint32_t exponent) {
    enum { SIGN = 0x80, UNIT_PLACE = 6, BIAS = 127 };
    words_t magnitudes = data & (SIGN - 1);
    words_t scaled = (exact_floats(magnitudes) + ((exponent - UNIT_PLACE - BIAS) << 23)) & ~KMI_SIGN_BIT;
    return (data & SIGN) << 24 | choose_by_zero(magnitudes, (data << 24) - (data << 16), scaled);
}

static void from_blocks(uint32_t *to, const uint8_t *exponents, const uint8_t *from, size_t rows,
                        uint32_t bits) {
    uint8_t spread[KMI_COLUMNS];
    for (size_t row = 0; row < rows; row++, from += KMI_COLUMNS * bits / 8) {
        for (size_t at = 0; bits == 4 && at < KMI_COLUMNS; at += 2) {
            spread[at] = from[at / 2] << 4;
            spread[at + 1] = from[at / 2] & 0xF0;
        }
        for (size_t at = 0; at < KMI_COLUMNS; at += WIDTH, to += WIDTH) {
            store_words(to, widen_block(load_bytes((bits == 4 ? spread : from) + at), exponents[row]));
        }
    }
}

#ifndef HAS_OWN_TRANSPOSE
/* Four rounds of interleaving its upper half with its lower half transpose a face. */
INLINE void transpose_face(uint32_t *face) {
    enum { VECTORS = FACE / WIDTH };
    words_t rounds[2][VECTORS];
    memcpy(rounds[0], face, sizeof *rounds);
#pragma GCC unroll 4
    for (size_t round = 0; round < 4; round++) {
        const words_t *from = rounds[round % 2];
#pragma GCC unroll 8
        for (size_t at = 0; at < VECTORS / 2; at++) {
            rounds[1 - round % 2][2 * at] = INTERLEAVE(from[at], from[VECTORS / 2 + at], 0);
            rounds[1 - round % 2][2 * at + 1] = INTERLEAVE(from[at], from[VECTORS / 2 + at], WIDTH / 2);
        }
    }
    memcpy(face, rounds[0], sizeof *rounds);
}
#endif

static void transpose_faces(uint32_t *values, size_t rows) {
    for (; rows > 0; rows -= KMI_BLOCK_ROWS, values += FACE) {
        transpose_face(values);
    }
}

/* Ties away from zero; NaN becomes infinity; what rounds to a zero or a denormal becomes +0. */
static void to_bfloat16(uint8_t *to, const uint32_t *from, size_t rows) {
    for (size_t at = 0; at < rows * KMI_COLUMNS; at += WIDTH) {
        words_t bits = load_words(from + at);
        words_t rounded = (bits & ~(is_nan(bits) & KMI_FRACTION_BITS)) + 0x8000;
        rounded &= ~is_zero(rounded & KMI_INFINITY_BITS);
        narrow_words_t narrow = __builtin_convertvector(rounded >> 16, narrow_words_t);
        memcpy(to + 2 * at, &narrow, sizeof narrow);
    }
}

#define ARITHMETIC(label)                                                                          \
    {                                                                                              \
        .name = (label), .lanes = apply_to_lanes, .load = load_vectors, .store = store_vectors,    \
        .from_bfloat16 = from_bfloat16, .to_tf32 = to_tf32, .to_bfloat16 = to_bfloat16,            \
        .from_blocks = from_blocks, .transpose_faces = transpose_faces, .product = multiply_tiles, \
    }

#endif
