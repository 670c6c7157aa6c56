/* What each tile register holds. Register n is tile n of Dst, and has byte n of `tile_kinds`. */
#ifndef KMI_TILE_REGISTERS_H
#define KMI_TILE_REGISTERS_H

#include <komorebi/device/tile.h>

#include "device/runtime.h"
#include "firmware/tensix.h"
#include "firmware/tile_faults.h"

typedef enum {
    KMI_FLOATS = 1,
    KMI_INTEGERS = 2,
    KMI_MISTYPED = 4, /* from a buffer of the wrong type, so it can only be moved */
    KMI_AS_LOADED = 8,
    KMI_UNWRITTEN = 16, /* filled with zeros that Dst lacks yet, since a product makes them for less */
    KMI_PLAIN_SUM = 32, /* as the matrix unit left it, so with no NaN, -0 or denormal */
    /* These two marks pass through the calls on elements, for device/launch/vector_tiles.c. */
    KMI_PAST_VECTOR = 64,  /* made from the tile that follows a vector's last */
    KMI_SPREAD_PAST = 128, /* and from its first row */
    KMI_MARKS = KMI_PAST_VECTOR | KMI_SPREAD_PAST,
    KMI_EITHER = KMI_FLOATS | KMI_INTEGERS,
    KMI_ANY_KIND = KMI_EITHER | KMI_MISTYPED,
} kmi_kind_t;

#define KMI_EACH_BYTE 0x01010101U

static inline uint32_t kmi_first_row(uint32_t tile) { return tile * KMI_TILE_ROWS; }

/* 0 for a register that is unset. */
#define KMI_ALL_MARKS (KMI_MARKS * 0x0101010101010101ULL) /* in `tile_state` */

static inline kmi_kind_t kmi_kind_of(uint32_t tile) { return kmi_self()->tile_kinds[tile] & KMI_ANY_KIND; }

__attribute__((cold)) _Noreturn void kmi_refuse_register(uint32_t tile);

static inline void kmi_check_target(uint32_t to) {
    if (to >= KM_TILE_REGISTERS) {
        kmi_refuse_register(to);
    }
}

/* What the register holds, which must be among `kinds`. */
static inline kmi_kind_t kmi_check_source(uint32_t tile, kmi_kind_t kinds) {
    if (tile >= KM_TILE_REGISTERS || !(kmi_kind_of(tile) & kinds)) {
        kmi_refuse_register(tile);
    }
    return kmi_kind_of(tile);
}

/* ---- Sets of registers, with a bit for each ---- */

static inline uint32_t kmi_registers_from(uint32_t first, uint32_t count) {
    return ((1U << count) - 1) << first;
}

/* Whether `rows` x `columns` registers, and at least one, follow from a register that exists. */
static inline bool kmi_block_fits(uint32_t first, uint32_t rows, uint32_t columns) {
    return ((rows - 1) | (columns - 1)) < KM_TILE_REGISTERS && rows * columns <= KM_TILE_REGISTERS - first;
}

static inline void kmi_check_registers(uint32_t first, uint32_t rows, uint32_t columns) {
    kmi_check_target(first);
    if (!kmi_block_fits(first, rows, columns)) {
        KMI_FAIL(KMI_FAULT_TILE_COUNT, first, rows, columns);
    }
}

/* Those whose byte has this one bit. The product gathers bits 0 and 4 of each byte in its top byte. */
static inline uint32_t kmi_registers_with(kmi_kind_t bit) {
    const uint32_t *words = kmi_self()->tile_words;
    return ((words[0] / bit & KMI_EACH_BYTE) | (words[1] / bit & KMI_EACH_BYTE) << 4) * 0x01020408 >> 24;
}

#endif
