/* The virtual Blackhole card as a whole, and the places that its NoC reaches. */
#ifndef KMI_VIRTUAL_CARD_H
#define KMI_VIRTUAL_CARD_H

#include "host/virtual/arc.h"
#include "host/virtual/attach.h"
#include "host/virtual/defects.h"
#include "host/virtual/dram.h"
#include "host/virtual/ledger.h"
#include "host/virtual/memory.h"
#include "host/virtual/mode.h"
#include "host/virtual/pause.h"
#include "host/virtual/riscv/code.h"
#include "host/virtual/scheduler.h"
#include "host/virtual/tile.h"

/* Each pinned block has a terabyte of the PCIe tile's addresses, beyond the route through its outbound iATU.
 */
enum { KMI_MOST_PINS = 16, KMI_PIN_BITS = 40 };
#define KMI_FIRST_PIN_ADDRESS (UINT64_C(4) << 58)

typedef struct kmi_strict kmi_strict_t;
typedef struct kmi_timed kmi_timed_t;

typedef struct {
    uint8_t *memory;
    size_t bytes;
} kmi_pin_t;

struct kmi_virtual {
    kmi_transport_t base;
    kmi_virtual_options_t options;
    uint64_t opened_at;
    uint32_t columns, banks, tile_count;
    uint8_t *l1;
    _Atomic bool has_shared; /* only one multicast is, since a processor may be looking at its pages */
    void (*execute)(kmi_hart_t *hart, kmi_instruction_t instruction); /* that each processor starts with */
    kmi_shared_pages_t *shared_pages;
    kmi_mode_hooks_t hooks;
    void *debugger; /* for a debugger's `step` */
    kmi_pause_t pause;
    kmi_strict_t *strict;   /* NULL unless the card is strict */
    kmi_timed_t *timed;     /* NULL unless it is timed */
    kmi_flights_t *flights; /* for each tile, if the card is strict or shuffled */
    uint32_t overtaken_flights;
    _Atomic uint32_t multicasts_in_flight;
    pthread_mutex_t pinning;
    _Atomic uint32_t pin_count;
    kmi_pin_t pins[KMI_MOST_PINS];
    kmi_host_access_t host_access;
    void *host_context;
    _Alignas(64) kmi_beacon_t beacon;
    _Alignas(64) _Atomic uint64_t host_dram_bytes_read, host_dram_bytes_written;
    kmi_scheduler_t scheduler;
    kmi_code_cache_t code;
    kmi_tile_t tiles[KMI_MOST_TILES];
    kmi_bank_t dram[KMI_DRAM_BANKS];
    kmi_arc_t arc;
    kmi_ledger_t ledger;
    kmi_defects_t defects;
};

/* NULL if the transport is of another kind. */
kmi_virtual_t *kmi_virtual_card(kmi_transport_t *transport);

/* The cycle counter, as that tile reads it, or with NULL the host. */
uint64_t kmi_card_cycles(const kmi_virtual_t *card, const kmi_tile_t *tile);

static inline uint32_t kmi_tile_column(uint32_t xy) {
    return KMI_X(xy) < KMI_TENSIX_X(KMI_LEFT_COLUMNS) ? KMI_X(xy) - 1 : KMI_X(xy) - 3;
}

static inline uint32_t kmi_tile_row(uint32_t xy) { return xy / 64 - KMI_TENSIX_FIRST_Y; }

/* NULL if the card has no Tensix tile there. */
static inline kmi_tile_t *kmi_tile_at(kmi_virtual_t *card, uint32_t xy) {
    uint32_t column = kmi_tile_column(xy);
    uint32_t row = kmi_tile_row(xy);
    bool exists = column < card->columns && row < KMI_TENSIX_ROWS && KMI_TENSIX_X(column) == KMI_X(xy);
    return exists ? &card->tiles[row * card->columns + column] : NULL;
}

/* One end of a transfer: in a tile's L1, in a DRAM bank, or else in the host. */
struct kmi_place {
    kmi_tile_t *tile;
    kmi_bank_t *bank;
    uint8_t *memory; /* unless in a bank or an attached host */
    uint32_t address, address_high;
    uint32_t xy;
};

/* False, with the reason, unless all those bytes are memory that is there and powered. */
bool kmi_place_find(kmi_virtual_t *card, uint32_t xy, uint64_t address, uint64_t bytes, kmi_place_t *out,
                    kmi_trap_t *why);

/* False, with the reason, only if an attached host refuses. */
bool kmi_place_read(kmi_virtual_t *card, const kmi_place_t *place, uint8_t *to, size_t bytes,
                    kmi_trap_t *why);

/* Also wakes whoever waits for that memory. False, with the reason, if the host has none to back it. */
bool kmi_place_write(kmi_virtual_t *card, const kmi_place_t *place, const uint8_t *from, size_t bytes,
                     kmi_trap_t *why);

/* For a range that is known to lie in L1. The caller pokes the tile. */
static inline void kmi_l1_write(kmi_virtual_t *card, kmi_tile_t *tile, uint32_t address, const uint8_t *from,
                                size_t bytes) {
    if (card->hooks.note_write) {
        card->hooks.note_write(tile, address, bytes);
    }
    kmi_memory_copy(tile->l1 + address, from, bytes);
}

/* The tiles between two corners, by rows. */
typedef struct {
    kmi_tile_t *first;
    uint32_t width, count, columns;
} kmi_rectangle_t;

/* False, with the reason, unless both corners are tiles and `low_xy` is the low one. */
bool kmi_rectangle_find(kmi_virtual_t *card, uint32_t low_xy, uint32_t high_xy, kmi_rectangle_t *out,
                        kmi_trap_t *why);

static inline bool kmi_rectangle_has(const kmi_rectangle_t *rectangle, const kmi_tile_t *tile) {
    uint32_t distance = tile - rectangle->first;
    return distance % rectangle->columns < rectangle->width &&
           distance / rectangle->columns < rectangle->count / rectangle->width;
}

static inline kmi_tile_t *kmi_rectangle_tile(const kmi_rectangle_t *rectangle, uint32_t index) {
    return &rectangle->first[index / rectangle->width * rectangle->columns + index % rectangle->width];
}

#endif
