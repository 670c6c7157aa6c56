/* The arithmetic with AVX2 and FMA. */
#include "host/virtual/tensix/arithmetic.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#define WIDTH 8
#define NATIVE(name, ...) _mm256_##name(__VA_ARGS__)
typedef __m256i native_t;
#include "host/virtual/tensix/x86_vectors.h"

INLINE words_t where_positive(words_t test, words_t words) { return words & greater(test, repeat(0)); }

INLINE words_t choose_by_zero(words_t test, words_t if_zero, words_t otherwise) {
    return choose(is_zero(test), if_zero, otherwise);
}

INLINE bool any_sign(words_t words) { return _mm256_movemask_ps((__m256)words); }

/* A float's leading bit tells the excess in fewer steps than smear_excess takes. */
INLINE words_t half_of_last_place(words_t magnitudes) {
    return (words_t)_mm256_cvttps_epi32((__m256)(exact_floats(magnitudes >> 24) & KMI_INFINITY_BITS));
}

INLINE words_t nearest_floats(words_t magnitudes) {
    return exact_floats(round_to_even(magnitudes, smear_excess(magnitudes)));
}

INLINE words_t floats_ties_away(words_t magnitudes) {
    words_t half = half_of_last_place(magnitudes);
    return exact_floats((magnitudes + half) & -maximum(half + half, repeat(1)));
}

/* There is no shift of halves by a vector. Each byte looks its bit up, and a negative index gives zero. */
INLINE halves_t scale_for(halves_t places) {
    native_t bits = _mm256_set_epi64x(0, 0x0102040810204080, 0, 0x0102040810204080);
    halves_t bounded = (halves_t)_mm256_min_epi16((native_t)places, _mm256_set1_epi16(14));
    native_t indices = _mm256_add_epi8((native_t)(bounded | bounded << 8), _mm256_set1_epi16(0x02FA));
    return (halves_t)_mm256_shuffle_epi8(bits, _mm256_min_epi8(indices, _mm256_set1_epi8(8)));
}

INLINE words_t take_alternate(const uint32_t *from, uint32_t odd) {
    native_t places = (native_t)((words_t){0, 2, 4, 6, 0, 2, 4, 6} + odd);
    return (words_t)_mm256_blend_epi32(
        _mm256_permutevar8x32_epi32((native_t)load_words(from), places),
        _mm256_permutevar8x32_epi32((native_t)load_words(from + WIDTH), places), 0xF0);
}

INLINE void put_alternate(uint32_t *to, words_t words, uint32_t odd) {
    words_t places = {0, 0, 1, 1, 2, 2, 3, 3};
    words_t lanes = is_zero((words_t){0, 1, 0, 1, 0, 1, 0, 1} ^ odd);
    for (size_t half = 0; half < 2; half++, places += WIDTH / 2, to += WIDTH) {
        words_t spread = (words_t)_mm256_permutevar8x32_epi32((native_t)words, (native_t)places);
        store_words(to, choose(lanes, spread, load_words(to)));
    }
}

#define HAS_OWN_HALVES

INLINE halves_t join_halves(words_t low, words_t high) {
    return (halves_t)_mm256_blend_epi16((native_t)low, (native_t)high, 0xAA);
}

OF_TWO(halves_t, with_half_signs, sign_epi16)

#define HAS_OWN_TRANSPOSE

/* Eight rows of eight values of a face, as columns. Loads move the halves, so no shuffle has to. */
INLINE void load_transposed(__m256 columns[WIDTH], const uint32_t *from) {
#pragma GCC unroll 2
    for (size_t first = 0; first < WIDTH; first += 4) {
        __m256 rows[4];
#pragma GCC unroll 4
        for (size_t row = 0; row < 4; row++) {
            const float *upper = (const float *)from + row * KMI_COLUMNS + first;
            rows[row] = _mm256_loadu2_m128(upper + (size_t)4 * KMI_COLUMNS, upper);
        }
        __m256 left[] = {_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3])};
        __m256 right[] = {_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3])};
        columns[first] = _mm256_shuffle_ps(left[0], left[1], 0x44);
        columns[first + 1] = _mm256_shuffle_ps(left[0], left[1], 0xEE);
        columns[first + 2] = _mm256_shuffle_ps(right[0], right[1], 0x44);
        columns[first + 3] = _mm256_shuffle_ps(right[0], right[1], 0xEE);
    }
}

INLINE void store_rows(uint32_t *to, const __m256 rows[WIDTH]) {
#pragma GCC unroll 8
    for (size_t row = 0; row < WIDTH; row++) {
        store_words(to + row * KMI_COLUMNS, (words_t)rows[row]);
    }
}

INLINE void transpose_face(uint32_t *face) {
    uint32_t *lower = face + (size_t)WIDTH * KMI_COLUMNS;
    __m256 one[WIDTH], other[WIDTH];
    load_transposed(one, face);
    store_rows(face, one);
    load_transposed(one, lower + WIDTH);
    store_rows(lower + WIDTH, one);
    load_transposed(one, face + WIDTH);
    load_transposed(other, lower);
    store_rows(lower, one);
    store_rows(face + WIDTH, other);
}

#include "host/virtual/tensix/avx2_floats.h"
#include "host/virtual/tensix/lanes.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const kmi_arithmetic_t *kmi_avx2_arithmetic(void) {
    static const kmi_arithmetic_t arithmetic = ARITHMETIC("avx2");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &arithmetic : NULL;
}
#else
const kmi_arithmetic_t *kmi_avx2_arithmetic(void) { return NULL; }
#endif
