/* The three sets of arithmetic against each other and against the plain rules, on random bit patterns. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "tests/tensix/driver.h"

enum { VALUES = KMI_TILE_VALUES };

static const kmi_arithmetic_t *const portable = &kmi_portable_arithmetic;

/* Exponent fields, as the lowest and the spread for each of three operands: any at all; ordinary; equal, for
 * cancellation; far apart; around underflow; around overflow; infinities and NaNs among zeros; and just
 * inside and across the limits of what avx512_floats.h takes, for products and then for multiply-adds; and of
 * what avx2_floats.h takes. */
static const uint32_t ranges[][3][2] = {
    {{0, 256}, {0, 256}, {0, 256}},   {{122, 8}, {122, 8}, {120, 16}},  {{127, 1}, {127, 1}, {127, 2}},
    {{110, 30}, {110, 30}, {90, 70}}, {{58, 12}, {58, 16}, {0, 8}},     {{186, 6}, {186, 8}, {248, 8}},
    {{254, 4}, {120, 8}, {254, 3}},   {{1, 3}, {124, 6}, {1, 3}},       {{96, 2}, {96, 2}, {29, 40}},
    {{158, 2}, {158, 2}, {180, 47}},  {{96, 64}, {96, 64}, {29, 198}},  {{80, 8}, {80, 8}, {20, 20}},
    {{27, 3}, {127, 4}, {27, 6}},     {{24, 40}, {124, 8}, {22, 40}},   {{247, 4}, {124, 4}, {246, 5}},
    {{240, 16}, {20, 20}, {130, 40}}, {{63, 1}, {64, 1}, {0, 1}},       {{175, 4}, {175, 4}, {222, 8}},
    {{1, 40}, {200, 30}, {90, 60}},   {{215, 30}, {20, 45}, {120, 50}},
};
enum { RANGES = sizeof ranges / sizeof *ranges };

static void fill_operands(uint32_t operands[3][VALUES], uint64_t round) {
    uint64_t seed = round;
    for (size_t at = 0; at < 3; at++) {
        fill_floats(operands[at], VALUES, ranges[round % RANGES][at][0], ranges[round % RANGES][at][1],
                    &seed);
    }
}

static void compare_lanes(const kmi_arithmetic_t *fast, uint8_t operation, uint64_t round) {
    uint32_t operands[3][VALUES];
    uint32_t results[2][VALUES];
    fill_operands(operands, round);
    kmi_lane_step_t step = {operation, .shift = round % 32, .keep = operands[0][1],
                            .constant = operands[1][2]};
    if (operation == KMI_LANES_MULTIPLY_ADD) {
        step.keep &= KMI_SIGN_BIT;
        step.constant &= KMI_SIGN_BIT;
        for (size_t at = 0; at < VALUES; at += 5) { /* an addend that all but cancels the product */
            operands[2][at] =
                kmi_exact_multiply_add(operands[0][at], operands[1][at], 0) ^ (operands[2][at] & 0x80000003);
        }
    }
    kmi_series_t series[] = {{operands[0], KMI_VECTOR_LANES},
                             {operands[1], round % 7 ? KMI_VECTOR_LANES : 0},
                             {operands[2], KMI_VECTOR_LANES}};
    fast->lanes(&step, results[0], series, KMI_TILE_VECTORS);
    portable->lanes(&step, results[1], series, KMI_TILE_VECTORS);
    expect_same("a lane operation", results[0], results[1], sizeof *results);
    for (size_t at = 0; operation == KMI_LANES_MULTIPLY_ADD && at < VALUES; at++) {
        results[1][at] = kmi_exact_multiply_add(operands[0][at] ^ step.keep,
                                                operands[1][series[1].stride ? at : at % KMI_VECTOR_LANES],
                                                operands[2][at] ^ step.constant);
    }
    expect_same("a multiply-add", results[0], results[1], sizeof *results);
}

/* A factor of 1 or an addend of 0 throughout, which the fast sets do on the host's floats. */
static void compare_plain_floats(const kmi_arithmetic_t *fast, uint64_t round) {
    static const uint32_t edges[] = {0,          1,          0x007FFFFF, 0x00800000, 0x00800001,
                                     0x00FFFFFF, 0x3F000000, 0x3F7FFFFF, 0x3F800001, 0x7F7FFFFF,
                                     0x7F800000, 0x7F800001, 0x7FC00000, 0x73000000};
    enum { EDGES = sizeof edges / sizeof *edges };
    uint32_t operands[3][VALUES], results[2][VALUES];
    size_t fixed = 1 + round % 2, other = 3 - fixed;
    fill_operands(operands, round / 2);
    for (size_t at = 0; at < VALUES; at++) {
        if (at < (size_t)EDGES * EDGES) {
            operands[0][at] = edges[at % EDGES] | (operands[0][at] & KMI_SIGN_BIT);
            operands[other][at] = edges[at / EDGES] | (operands[other][at] & KMI_SIGN_BIT);
        } else if (at % 3 == 0) { /* near each other, so that sums cancel and tie */
            operands[other][at] = operands[0][at] ^ (operands[other][at] & 0x8F800003);
        }
        operands[fixed][at] = fixed == 1 ? 0x3F800000 : operands[fixed][at % KMI_VECTOR_LANES] & KMI_SIGN_BIT;
    }
    kmi_lane_step_t step = {KMI_LANES_MULTIPLY_ADD, .keep = (uint32_t)(round / 2) << 31,
                            .constant = (uint32_t)(round / 4) << 31};
    kmi_series_t series[] = {{operands[0], KMI_VECTOR_LANES}, {operands[1], 0}, {operands[2], 0}};
    series[other].stride = KMI_VECTOR_LANES;
    fast->lanes(&step, results[0], series, KMI_TILE_VECTORS);
    for (size_t at = 0; at < VALUES; at++) {
        results[1][at] = kmi_exact_multiply_add(operands[0][at] ^ step.keep, operands[1][at],
                                                operands[2][at] ^ step.constant);
    }
    expect_same("a plain sum or product", results[0], results[1], sizeof *results);
}

static void multiply_by_the_rules(uint32_t *tile, const uint32_t *left, const uint32_t *const right[4],
                                  uint32_t phases) {
    enum { FACE = VALUES / 4 };
    for (size_t step = 0; step < (size_t)4 * phases; step++) {
        size_t face = step % 4;
        for (size_t block = 0; block < 4; block++) {
            size_t first = block / 2 * 2 * FACE + block % 2 * FACE / 2;
            kmi_exact_rows_product(tile + first + face % 2 * FACE, left + first + face / 2 * FACE,
                                   right[face], step / 4);
        }
    }
}

/* Those with a bit in `rows`. The others become zeros, which the fast sets pass over. */
static void keep_rows(uint32_t *tile, uint32_t rows) {
    for (size_t at = 0; at < VALUES; at++) {
        tile[at] = rows >> (at / (VALUES / 2) * 16 + at / 16 % 16) & 1 ? tile[at] : 0;
    }
}

static void compare_product(const kmi_arithmetic_t *fast, uint64_t round) {
    uint32_t operands[3][VALUES];
    uint32_t expected[VALUES];
    uint32_t phases = 1 + round / RANGES % KMI_MOST_PHASES;
    fill_operands(operands, round);
    for (size_t at = 0; at < VALUES; at++) {
        bool in_empty_group = round % 3 == 0 && at / 8 % 5 == 0;
        operands[0][at] &= in_empty_group ? KMI_SIGN_BIT : KMI_TF32_BITS;
        operands[1][at] &= KMI_TF32_BITS;
    }
    if (round % 2 == 1) {
        uint32_t rows = round % 4 == 1 ? 1 : 1U << round / 4 % 32 | 1U << round / 8 % 32;
        keep_rows(operands[0], rows);
        keep_rows(operands[2], round % 5 == 0 ? 1U << round / 5 % 32 : rows);
    }
    const uint32_t *faces[] = {operands[1], operands[1] + VALUES / 2, operands[1] + VALUES / 4,
                               operands[1] + 3 * VALUES / 4};
    memcpy(expected, operands[2], sizeof expected);
    fast->product(operands[2], operands[0], faces, phases);
    multiply_by_the_rules(expected, operands[0], faces, phases);
    expect_same("a product", operands[2], expected, sizeof expected);
}

static void move_about(const kmi_arithmetic_t *arithmetic, uint32_t tiles[3][VALUES], uint64_t round) {
    fill_operands(tiles, round);
    arithmetic->load(tiles[1], tiles[0], round % 4 * 2, 6, 9);
    arithmetic->store(tiles[0], (kmi_series_t){tiles[2], round % 2 * KMI_VECTOR_LANES}, round % 3 * 2,
                      round % 5 < 2 ? 2 : 6, 9);
    arithmetic->to_bfloat16((uint8_t *)tiles[2], tiles[0], 20);
    arithmetic->from_bfloat16(tiles[1] + VALUES / 2, (uint8_t *)tiles[0], 8);
    arithmetic->to_tf32(tiles[2] + VALUES / 2, (uint8_t *)tiles[0], 8);
    arithmetic->from_blocks(tiles[1] + 3 * VALUES / 4, (uint8_t *)tiles[2], (uint8_t *)tiles[0], 16,
                            round % 2 ? 8 : 4);
    arithmetic->transpose_faces(tiles[0], 32);
}

/* As a program that is linked with -ffast-math does. */
static void flush_denormals(bool flushing) {
#ifdef __x86_64__
    enum { FLUSH_RESULTS_AND_OPERANDS = 0x8040 };
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~FLUSH_RESULTS_AND_OPERANDS) |
                           flushing * FLUSH_RESULTS_AND_OPERANDS);
#else
    (void)flushing;
#endif
}

static void compare_with_portable(const kmi_arithmetic_t *fast) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST, FE_TONEAREST};
    if (!fast) {
        cr_skip_test("this processor lacks the instructions");
    }
    const char *asked = getenv("KOMOREBI_TEST_STREAMS"); /* for a longer run */
    uint64_t rounds = asked ? strtoul(asked, NULL, 10) : (uint64_t)RANGES * 24;
    for (uint64_t round = 0; round < rounds; round++) {
        uint32_t tiles[2][3][VALUES];
        cr_assert_eq(fesetround(modes[round % 5]), 0);
        flush_denormals(round % 7 < 3);
        compare_product(fast, round);
        compare_lanes(fast, round / RANGES % KMI_LANES_LOAD, round);
        for (uint64_t again = 1; again <= 8; again++) {
            compare_lanes(fast, KMI_LANES_MULTIPLY_ADD, round + again * 1001);
            compare_plain_floats(fast, round * 8 + again);
        }
        move_about(fast, tiles[0], round);
        move_about(portable, tiles[1], round);
        expect_same("a move", tiles[0], tiles[1], sizeof *tiles);
    }
}

Test(arithmetic, portable_follows_the_rules) { compare_with_portable(portable); }
Test(arithmetic, avx2_has_the_portable_bits) { compare_with_portable(kmi_avx2_arithmetic()); }
Test(arithmetic, avx512_has_the_portable_bits) { compare_with_portable(kmi_avx512_arithmetic()); }

Test(arithmetic, the_fastest_is_chosen_unless_a_test_says_otherwise, .fini = close_engine) {
    const kmi_arithmetic_t *avx2 = kmi_avx2_arithmetic() ? kmi_avx2_arithmetic() : portable;
    unsetenv("KOMOREBI_TEST_VECTORS");
    open_engine();
    cr_assert_eq(engine->arithmetic, kmi_avx512_arithmetic() ? kmi_avx512_arithmetic() : avx2);
    setenv("KOMOREBI_TEST_VECTORS", "avx2", true);
    open_engine();
    cr_assert_eq(engine->arithmetic, avx2);
    setenv("KOMOREBI_TEST_VECTORS", "portable", true);
    open_engine();
    cr_assert_eq(engine->arithmetic, portable);
}

Test(arithmetic, multiply_add_is_not_fully_fused) {
    /* (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46, of which only a sticky bit at 2^-26 is left. */
    cr_assert_eq(kmi_exact_multiply_add(0x3F800001, 0x3F800001, 0xBF800002), 0x32800000);
    /* The product 2^128 overflows before the addend can bring it back. */
    cr_assert_eq(kmi_exact_multiply_add(0x7F000000, 0x40000000, 0xFF000000), KMI_INFINITY_BITS);
}
