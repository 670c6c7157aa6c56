#include "device/tile/short.h"

enum { ROUND = 4 };

/* Fails the call, or clears away what stood in the way of beginning it. Marks come back afterwards. */
static __attribute__((noinline)) void check_and_retry(uint32_t to, uint32_t a, uint32_t b, kmi_kind_t kind,
                                                      uint32_t first, uint32_t second, uint32_t scalar) {
    kmi_check_source(a, kind);
    kmi_check_source(b, kind);
    kmi_check_target(to);
    kmi_begin_call();
    kmi_self_t *self = kmi_self();
    uint32_t passed = (self->tile_kinds[a] | self->tile_kinds[b]) & KMI_MARKS;
    uint64_t marks = self->tile_state & KMI_ALL_MARKS;
    self->tile_state ^= marks;
    kmi_map_short_with_scalar(to, a, b, kind, first, second, scalar);
    self->tile_state |= marks;
    self->tile_kinds[to] = kind | passed;
}

static inline __attribute__((always_inline)) void map(uint32_t to, uint32_t a, uint32_t b, kmi_kind_t kind,
                                                      uint32_t first, uint32_t second,
                                                      const uint32_t *scalar) {
    const uint8_t *kinds = kmi_self()->tile_kinds;
    if ((to | a | b) >= KM_TILE_REGISTERS || !(kinds[a] & kinds[b] & kind) || !kmi_try_begin_call()) {
        check_and_retry(to, a, b, kind, first, second, scalar ? *scalar : 0);
        return;
    }
    if (scalar) {
        kmi_set_vector(V7, *scalar);
    }
    kmi_await_registers(1U << to | 1U << a | 1U << b);
    KMI_ISSUE(KMI_RECORD(ROUND));
    kmi_push(KMI_TILE_OPERAND(V0, a));
    kmi_push(first);
    kmi_push(second);
    kmi_push(KMI_SFPSTORE(V0, KMI_NEXT_VECTOR, kmi_first_row(to)));
    KMI_ISSUE_REPEATEDLY(KMI_TILE_VECTORS - 1, KMI_REPLAY(ROUND));
    KMI_ISSUE(KMI_REWIND(0));
    kmi_end_call_setting(to, kind);
}

void kmi_map_short(uint32_t to, uint32_t a, uint32_t b, kmi_kind_t kind, uint32_t first, uint32_t second) {
    map(to, a, b, kind, first, second, NULL);
}

void kmi_map_short_with_scalar(uint32_t to, uint32_t a, uint32_t b, kmi_kind_t kind, uint32_t first,
                               uint32_t second, uint32_t scalar) {
    map(to, a, b, kind, first, second, &scalar);
}
