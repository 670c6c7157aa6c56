/* The arithmetic for any host, with such vectors as the compiler has by default. */
#define WIDTH 4
#include "host/virtual/tensix/host_vectors.h"

INLINE words_t minimum(words_t a, words_t b) { return choose(greater(a, b), b, a); }
INLINE words_t maximum(words_t a, words_t b) { return choose(greater(a, b), a, b); }
INLINE words_t unsigned_minimum(words_t a, words_t b) { return choose((words_t)(a > b), b, a); }
INLINE words_t absolute(words_t words) { return with_signs(words, words); }
INLINE bool any_sign(words_t words) { return (words[0] | words[1] | words[2] | words[3]) >> 31; }
INLINE words_t load_halves(const uint8_t *from) {
    narrow_words_t narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, words_t);
}

INLINE words_t load_bytes(const uint8_t *from) { return (words_t){from[0], from[1], from[2], from[3]}; }
INLINE words_t where_positive(words_t test, words_t words) { return words & greater(test, repeat(0)); }

INLINE words_t choose_by_zero(words_t test, words_t if_zero, words_t otherwise) {
    return choose(is_zero(test), if_zero, otherwise);
}

INLINE words_t shift_left_by(words_t a, words_t b) { return a << (b & 31) & is_zero(b >> 5); }
INLINE words_t shift_right_by(words_t a, words_t b) { return a >> (b & 31) & is_zero(b >> 5); }

INLINE words_t shift_signed_by(words_t a, words_t b) {
    return (words_t)((signed_words_t)a >> (signed_words_t)minimum(b, repeat(31)));
}

INLINE words_t sticky_high_words(words_t a, words_t b) {
    for (size_t lane = 0; lane < WIDTH; lane++) {
        uint64_t product = (uint64_t)a[lane] * b[lane];
        a[lane] = (uint32_t)(product >> 32) | ((uint32_t)product != 0);
    }
    return a;
}

INLINE words_t nearest_floats(words_t magnitudes) {
    return exact_floats(round_to_even(magnitudes, smear_excess(magnitudes)));
}

INLINE words_t floats_ties_away(words_t magnitudes) {
    words_t excess = smear_excess(magnitudes);
    return exact_floats((magnitudes + ((excess + 1) >> 1)) & ~excess);
}

INLINE halves_t half_maximum(halves_t a, halves_t b) { return (a & (a > b)) | (b & (a <= b)); }

INLINE halves_t high_halves(halves_t a, halves_t b) {
    for (size_t lane = 0; lane < (size_t)2 * WIDTH; lane++) {
        a[lane] = (int16_t)(a[lane] * b[lane] >> 16);
    }
    return a;
}

/* 2^(15 - places), and the nearest that fits for 2^15. Not every host shifts by a vector, so it is built bit
 * by bit. */
INLINE halves_t scale_for(halves_t places) {
    halves_t scale = (halves_t){0} + (1 << 14);
    halves_t rest = places - 1;
#pragma GCC unroll 4
    for (int16_t bit = 1; bit <= 8; bit *= 2) {
        halves_t stays = (rest & bit) == 0;
        scale = (scale & stays) | (scale >> bit & ~stays);
    }
    return (scale & (places < 14)) | ((places == 0) & INT16_MAX);
}

INLINE halves_t scale_and_round(halves_t a, halves_t b) { return (high_halves(a, b) + 1) >> 1; }

INLINE words_t take_alternate(const uint32_t *from, uint32_t odd) {
    return (words_t){from[odd], from[2 + odd], from[4 + odd], from[6 + odd]};
}

INLINE void put_alternate(uint32_t *to, words_t words, uint32_t odd) {
    for (size_t lane = 0; lane < WIDTH; lane++) {
        to[2 * lane + odd] = words[lane];
    }
}

#include "host/virtual/tensix/lanes.h"

const kmi_arithmetic_t kmi_portable_arithmetic = ARITHMETIC("portable");
