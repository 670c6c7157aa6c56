/* The helpers of host_vectors.h that AVX2 and AVX-512 spell alike. The file that includes this has defined
 * native_t, and NATIVE to call an intrinsic of its width. */
#ifndef KMI_TENSIX_X86_VECTORS_H
#define KMI_TENSIX_X86_VECTORS_H

#include "host/virtual/tensix/host_vectors.h"

#define OF_TWO(type, name, intrinsic) \
    INLINE type name(type a, type b) { return (type)NATIVE(intrinsic, (native_t)a, (native_t)b); }

OF_TWO(words_t, minimum, min_epi32)
OF_TWO(words_t, maximum, max_epi32)
OF_TWO(words_t, unsigned_minimum, min_epu32)

OF_TWO(words_t, shift_left_by, sllv_epi32)
OF_TWO(words_t, shift_right_by, srlv_epi32)
OF_TWO(words_t, shift_signed_by, srav_epi32)

OF_TWO(halves_t, half_maximum, max_epi16)
OF_TWO(halves_t, high_halves, mulhi_epi16)
OF_TWO(halves_t, scale_and_round, mulhrs_epi16) /* a * b / 2^15, ties up */

INLINE words_t absolute(words_t words) { return (words_t)NATIVE(abs_epi32, (native_t)words); }

INLINE words_t load_bytes(const uint8_t *from) {
    __m128i bytes =
        WIDTH == sizeof bytes ? _mm_loadu_si128((const void *)from) : _mm_loadl_epi64((const void *)from);
    return (words_t)NATIVE(cvtepu8_epi32, bytes);
}

INLINE words_t load_halves(const uint8_t *from) {
#if WIDTH == 8
    return (words_t)NATIVE(cvtepu16_epi32, _mm_loadu_si128((const void *)from));
#else
    return (words_t)NATIVE(cvtepu16_epi32, _mm256_loadu_si256((const void *)from));
#endif
}

INLINE words_t sticky_high_words(words_t a, words_t b) {
    typedef uint64_t longs_t __attribute__((vector_size(4 * WIDTH)));
    longs_t even = (longs_t)NATIVE(mul_epu32, (native_t)a, (native_t)b);
    longs_t odd = (longs_t)NATIVE(mul_epu32, (native_t)((longs_t)a >> 32), (native_t)((longs_t)b >> 32));
    words_t high = (words_t)(even >> 32 | (odd & 0xFFFFFFFF00000000));
    return high | unsigned_minimum(a * b, repeat(1));
}

#endif
