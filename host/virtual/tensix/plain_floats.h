/* Most multiply-adds are a plain sum, with a factor of 1, or a plain product, with an addend of 0. Those
 * round as IEEE 754 does, so the host's floats do them in a few instructions. For x86, whose mode is quick to
 * set. */
#ifndef KMI_TENSIX_PLAIN_FLOATS_H
#define KMI_TENSIX_PLAIN_FLOATS_H

#include "host/virtual/tensix/multiply_add.h"

#define HAS_PLAIN_FLOATS

enum { BITS_OF_ONE = 0x3F800000, NEAREST_WITH_NO_TRAPS = 0x1F80 };

/* Whether those bits of all its values are `wanted`. */
INLINE bool is_throughout(kmi_series_t series, uint32_t bits, uint32_t wanted) {
    words_t differences = {0};
    for (size_t lane = 0; lane < KMI_LANES; lane += WIDTH) {
        differences |= (load_words(series.values + lane) & bits) ^ wanted;
    }
    return series.stride == 0 && !any_sign(~is_zero(differences));
}

INLINE floats_t flushed(words_t bits) {
    return (floats_t)choose_by_zero(bits & KMI_INFINITY_BITS, bits & KMI_SIGN_BIT, bits);
}

INLINE words_t with_one_nan(words_t bits) { return choose(is_nan(bits), repeat(KMI_NAN_BITS), bits); }

INLINE words_t plain_sum(words_t a, words_t c) {
    return with_one_nan((words_t)flushed((words_t)(flushed(a) + flushed(c))));
}

/* The unit has its own way with a product near underflow. */
INLINE words_t plain_product(words_t a, words_t b, words_t zeros) {
    words_t product = (words_t)(flushed(a) * flushed(b));
    words_t has_no_zero = greater(minimum(a & KMI_INFINITY_BITS, b & KMI_INFINITY_BITS), repeat(0));
    if (__builtin_expect(any_sign(has_no_zero & greater(repeat(2), exponents_of(product))), false)) {
        return multiply_add(a, b, zeros);
    }
    return with_one_nan((words_t)((floats_t)product + (floats_t)zeros));
}

INLINE words_t any_multiply_add(words_t a, words_t b, words_t c) {
#ifdef HAS_MULTIPLY_ADD_IN_MODE
    words_t quick;
    if (__builtin_expect(multiply_add_in_mode(a, b, c, &quick), true)) {
        return quick;
    }
#endif
    return multiply_add(a, b, c);
}

typedef enum { SUMS, PRODUCTS, BOTH } work_t;

INLINE void sweep_floats(work_t work, kmi_lane_step_t step, uint32_t *to, const kmi_series_t operands[3],
                         size_t count) {
    kmi_series_t x = operands[0], y = operands[1], z = operands[2];
    for (; count > 0;
         count--, to += KMI_LANES, x.values += x.stride, y.values += y.stride, z.values += z.stride) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < KMI_LANES; lane += WIDTH) {
            words_t a = load_words(x.values + lane) ^ step.keep;
            words_t b = load_words(y.values + lane);
            words_t c = load_words(z.values + lane) ^ step.constant;
            store_words(to + lane, work == SUMS       ? plain_sum(a, c)
                                   : work == PRODUCTS ? plain_product(a, b, c)
                                                      : any_multiply_add(a, b, c));
        }
    }
}

/* A call, so that the compiler keeps the arithmetic between the two changes of mode. */
static __attribute__((noinline)) void work_on_floats(work_t work, const kmi_lane_step_t *step, uint32_t *to,
                                                     const kmi_series_t operands[3], size_t count) {
    switch (work) {
    case SUMS: sweep_floats(SUMS, *step, to, operands, count); break;
    case PRODUCTS: sweep_floats(PRODUCTS, *step, to, operands, count); break;
    default: sweep_floats(BOTH, *step, to, operands, count);
    }
}

/* False if that would not pay. The thread may be the user's, so its mode and its flags are put back. */
INLINE bool multiply_add_on_floats(const kmi_lane_step_t *step, uint32_t *to, const kmi_series_t operands[3],
                                   size_t count) {
    if (count == 1) {
        return false;
    }
    work_t work = is_throughout(operands[1], ~0U, BITS_OF_ONE)   ? SUMS
                  : is_throughout(operands[2], ~KMI_SIGN_BIT, 0) ? PRODUCTS
                                                                 : BOTH;
    uint32_t mode = _mm_getcsr();
    _mm_setcsr(NEAREST_WITH_NO_TRAPS);
    work_on_floats(work, step, to, operands, count);
    _mm_setcsr(mode);
    return true;
}

#endif
