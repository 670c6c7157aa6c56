/* A Tensix tile: five processors, their L1, two NoC interfaces and the engine. The tile is what host threads
 * take turns at. All of it but L1 and the atomic members belongs to the thread that holds it. */
#ifndef KMI_VIRTUAL_TILE_H
#define KMI_VIRTUAL_TILE_H

#include <stdatomic.h>

#include "host/virtual/counters.h"
#include "host/virtual/memory.h"
#include "host/virtual/riscv/hart.h"
#include "host/virtual/tensix/tensix.h"

typedef struct kmi_virtual kmi_virtual_t;
typedef struct kmi_tile kmi_tile_t;
typedef struct kmi_flights kmi_flights_t;

typedef struct {
    kmi_hart_t hart;
    kmi_tile_t *tile;
    uint32_t number;
    kmi_guards_t next_guards;
} kmi_processor_t;

static inline kmi_processor_t *kmi_processor_of(kmi_hart_t *hart) {
    return (kmi_processor_t *)((char *)hart - offsetof(kmi_processor_t, hart));
}

struct kmi_tile {
    kmi_processor_t processors[KMI_PROCESSORS]; /* first, so that the last shares a page with what follows */
    _Alignas(64) _Atomic uint32_t schedule;     /* the scheduler's bits */
    _Atomic uint32_t claimants;                 /* host threads that wait to hold it */
    _Atomic bool held;

    /* These never change, and other threads read them, so they have a cache line to themselves. */
    _Alignas(64) kmi_virtual_t *card;
    uint8_t *l1;
    uint32_t xy;

    _Alignas(64) uint32_t released; /* a bit for each processor that is not in reset */
    uint32_t in_use;                /* and for each that holds more than zeros */
    uint32_t latched_clock;
    kmi_processor_t *running; /* NULL between turns, so also when the host reaches in */
    kmi_flights_t *flights;   /* NULL if requests end as they start */
    uint32_t seat;            /* the scheduler's, from which it is being run */
    uint32_t charged_to;      /* an account's number, or 0 */
    bool ever_charged;        /* to an account that was open */
    bool reached_dram;        /* since counters_at_charge was taken */
    kmi_counts_t counters, counters_at_charge;
    uint32_t answers[KMI_NOCS][KMI_NOC_TYPE_MASK]; /* by the type of request */
    uint32_t starts[KMI_PROCESSORS], starts_enabled;
    kmi_tensix_t *engine;
    uint32_t engine_resets, past_engine_resets; /* soft reset bits that are set, and that ever were */
    kmi_ports_t ports;
    kmi_trap_t traps[KMI_PROCESSORS];
};

/* Sets the processor up if this is its first use. Until then it is in reset, and costs the host no memory. */
kmi_processor_t *kmi_tile_processor(kmi_tile_t *tile, uint32_t number);

/* A write to the soft reset register. */
bool kmi_tile_soft_reset(kmi_tile_t *tile, uint32_t bits, kmi_trap_t *trap);

/* Whether a parked processor has a reason to go on. */
static inline bool kmi_processor_roused(const kmi_processor_t *processor) {
    for (uint32_t index = 0; index < processor->hart.watch_count; index++) {
        const kmi_watched_word_t *watch = &processor->hart.watches[index];
        if (kmi_memory_load(processor->hart.l1 + watch->address, 4) != watch->seen) {
            return true;
        }
    }
    return false;
}

/* Shortens the processor's turn for work that is not its own instructions. */
static inline void kmi_processor_charge(kmi_processor_t *processor, uint32_t worth) {
    processor->hart.fuel -= worth;
    processor->tile->counters.instructions[processor->number] -= worth;
}

/* Has the processors with these bits take their code afresh from L1. */
void kmi_tile_invalidate(kmi_tile_t *tile, uint32_t processors);

/* The registers that the host reaches too. An address that is none gives KMI_TRAP_LOAD or KMI_TRAP_STORE. */
bool kmi_tile_load(kmi_tile_t *tile, uint32_t address, uint32_t *value, kmi_trap_t *trap);
bool kmi_tile_store(kmi_tile_t *tile, uint32_t address, uint32_t value, kmi_trap_t *trap);

/* Makes the engine if the tile has none yet. False if that fails, or if it is held in reset. */
bool kmi_tile_ready_engine(kmi_tile_t *tile, kmi_trap_t *trap);

/* Hands the queued Tensix instructions to the engine. */
bool kmi_tile_flush(kmi_tile_t *tile, kmi_trap_t *trap);

#endif
