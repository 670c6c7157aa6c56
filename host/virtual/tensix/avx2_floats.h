/* The vector unit's multiply-add on the host's floats, in about half the instructions that integers take. It
 * serves only values that are far from overflow and underflow, and needs the host to round to nearest. */
#ifndef KMI_TENSIX_AVX2_FLOATS_H
#define KMI_TENSIX_AVX2_FLOATS_H

#include "host/virtual/tensix/host_vectors.h"

#define HAS_MULTIPLY_ADD_IN_MODE

#define FIELD(exponent) ((uint32_t)(exponent) << 23)

INLINE words_t integers_of(__m256 whole) { return (words_t)_mm256_cvttps_epi32(whole); }

/* whole + rest as an integer with a sticky last bit. */
INLINE words_t sticky_integers(words_t whole, __m256 rest) {
    __m256 below = _mm256_floor_ps(rest);
    return (whole + integers_of(below)) | (words_t)(below != rest) >> 31;
}

/* False if a lane is out of range. Both terms are counted in units of 2^-26 of the larger. A product that the
 * unit shifts out altogether may leave a sticky bit here, which is too little to move the addend. */
INLINE bool multiply_add_in_mode(words_t a, words_t b, words_t c, words_t *results) {
    words_t b_field = b & KMI_INFINITY_BITS;
    words_t c_field = c & KMI_INFINITY_BITS;
    words_t product_field = (words_t)((__m256)(a & KMI_INFINITY_BITS) * (__m256)b_field);
    words_t field = (words_t)_mm256_max_epu32((native_t)product_field, (native_t)c_field);
    words_t unit = field - FIELD(26);
    __m256 per_unit = (__m256)(FIELD(254) - unit);
    __m256 scaled = (__m256)(a & ~is_zero(product_field)) * per_unit;
    words_t largest = maximum(maximum(field, b_field), (words_t)scaled & KMI_INFINITY_BITS);
    if (any_sign(field | (FIELD(227) - largest) | ((field - FIELD(28)) & -field))) {
        return false;
    }

    /* What is left beside the nearest whole number is exact, or else lies well between two integers. */
    __m256 bulk = _mm256_round_ps(scaled * (__m256)b, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    words_t sum = sticky_integers(integers_of(bulk), _mm256_fmsub_ps(scaled, (__m256)b, bulk)) +
                  sticky_integers(repeat(0), (__m256)(c & ~greater(unit, c_field)) * per_unit);
    *results = choose_by_zero(sum, (a ^ b) & c & KMI_SIGN_BIT,
                              (words_t)(_mm256_cvtepi32_ps((native_t)sum) * (__m256)unit));
    return true;
}

#endif
