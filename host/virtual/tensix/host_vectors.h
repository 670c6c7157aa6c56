/* Types and helpers for arithmetic on the host's vectors. It is compiled once for each instruction set. That
 * file defines WIDTH, the 32-bit lanes in a vector, and includes this; then it defines the helpers that are
 * only declared here, and includes lanes.h. */
#ifndef KMI_TENSIX_HOST_VECTORS_H
#define KMI_TENSIX_HOST_VECTORS_H

#include <string.h>

#include "host/virtual/tensix/arithmetic.h"

#define INLINE static inline __attribute__((always_inline))

/* Unsigned, so that they wrap. */
typedef uint32_t words_t __attribute__((vector_size(4 * WIDTH)));
typedef int32_t signed_words_t __attribute__((vector_size(4 * WIDTH)));
typedef float floats_t __attribute__((vector_size(4 * WIDTH)));
typedef int16_t halves_t __attribute__((vector_size(4 * WIDTH)));
typedef uint16_t narrow_words_t __attribute__((vector_size(2 * WIDTH)));

INLINE words_t load_words(const void *from) {
    words_t words;
    memcpy(&words, from, sizeof words);
    return words;
}

INLINE void store_words(void *to, words_t words) { memcpy(to, &words, sizeof words); }
INLINE words_t repeat(uint32_t value) { return (words_t){0} + value; }
INLINE words_t choose(words_t mask, words_t set, words_t clear) { return (set & mask) | (clear & ~mask); }
INLINE words_t shift_signed(words_t words, int places) { return (words_t)((signed_words_t)words >> places); }
INLINE words_t greater(words_t a, words_t b) { return (words_t)((signed_words_t)a > (signed_words_t)b); }
INLINE words_t is_zero(words_t words) { return (words_t)(words == 0); }
INLINE words_t is_nan(words_t bits) { return greater(bits & ~KMI_SIGN_BIT, repeat(KMI_INFINITY_BITS)); }
INLINE words_t exponents_of(words_t bits) { return bits >> 23 & 0xFF; }
INLINE words_t with_hidden_bit(words_t bits) { return (bits & KMI_FRACTION_BITS) | KMI_HIDDEN_BIT; }

/* Negated where `bits` has its sign set. */
INLINE words_t with_signs(words_t magnitudes, words_t bits) {
    words_t negative = shift_signed(bits, 31);
    return (magnitudes ^ negative) - negative;
}

/* The bits of the equal float, for integers of at most 24 significant bits: no rounding mode matters. */
INLINE words_t exact_floats(words_t integers) {
    return (words_t) __builtin_convertvector((signed_words_t)integers, floats_t);
}

/* A mask of the low bits that a float has no room for. */
INLINE words_t smear_excess(words_t magnitudes) {
    words_t excess = magnitudes >> 24;
    excess |= excess >> 1;
    excess |= excess >> 2;
    return excess | excess >> 4;
}

INLINE words_t round_to_even(words_t magnitudes, words_t excess) {
    words_t odd = ~is_zero(magnitudes & (excess + 1)) & excess & 1;
    return (magnitudes + (excess >> 1) + odd) & ~excess;
}

/* ---- What each instruction set does in its own way ---- */

INLINE words_t minimum(words_t a, words_t b);
INLINE words_t maximum(words_t a, words_t b);
INLINE words_t unsigned_minimum(words_t a, words_t b);
INLINE words_t absolute(words_t words);
INLINE bool any_sign(words_t words);
INLINE words_t load_bytes(const uint8_t *from);  /* one for each word */
INLINE words_t load_halves(const uint8_t *from); /* the same */

/* The words, but 0 where the test is 0 or less. */
INLINE words_t where_positive(words_t test, words_t words);
INLINE words_t choose_by_zero(words_t test, words_t if_zero, words_t otherwise);

/* Unlike C's, these shifts may go beyond 31 places. */
INLINE words_t shift_left_by(words_t a, words_t b);
INLINE words_t shift_right_by(words_t a, words_t b);
INLINE words_t shift_signed_by(words_t a, words_t b);

/* The high word of each product, with its last bit set if the low word is not zero. */
INLINE words_t sticky_high_words(words_t a, words_t b);

/* Of magnitudes below 2^30: with ties to even, and away from zero. */
INLINE words_t nearest_floats(words_t magnitudes);
INLINE words_t floats_ties_away(words_t magnitudes);

INLINE halves_t half_maximum(halves_t a, halves_t b);
INLINE halves_t high_halves(halves_t a, halves_t b); /* of the products */

/* scale_and_round(a, scale_for(places)) is a / 2^(places + 2), with ties rounded up. */
INLINE halves_t scale_for(halves_t places);
INLINE halves_t scale_and_round(halves_t a, halves_t b);

/* Every second value of 2 * WIDTH; and the reverse, which leaves the values between as they are. */
INLINE words_t take_alternate(const uint32_t *from, uint32_t odd);
INLINE void put_alternate(uint32_t *to, words_t words, uint32_t odd);

#endif
