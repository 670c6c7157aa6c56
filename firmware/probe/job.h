/* What the host asks of a tile that runs a timing probe, and what it gets back. Assembly includes this too.
 */
#ifndef KMI_PROBE_JOB_H
#define KMI_PROBE_JOB_H

#define KMI_PROBE_JOB 0x30000     /* kmi_probe_job_t */
#define KMI_PROBE_SCRATCH 0x31000 /* 128 bytes that the loops of loops.S load and store */
#define KMI_PROBE_DATA 0x40000    /* the ends of transfers, and the engine's operands */
#define KMI_PROBE_DRAM 0x2000000  /* where the probes' part of each bank begins */
#define KMI_PROBE_LONGEST_PAUSE 64

/* The functions of loops.S and engine.c, each of which takes a number of rounds. */
// clang-format off
#define KMI_PROBE_LOOPS(X) \
    X(dependent_additions) X(independent_additions) X(dependent_products) X(independent_products) X(divisions) \
    X(independent_loads) X(untaken_branches) X(taken_branches) X(alternating_branches) X(jumps) X(nothing) \
    X(merging_stores) X(private_loads) X(private_stores) X(code_2048) X(code_4096) X(code_5120) X(code_6144) \
    X(code_8192) X(bare_control) X(lone_fence) X(lone_dependent_load) \
    X(engine_nothing) X(engine_scalars) X(product_on_same_rows) X(sum_on_same_rows) X(product_on_all_rows) \
    X(moves_to_dst) X(dependent_multiply_adds) X(independent_multiply_adds) X(dependent_integer_sums) \
    X(dependent_integer_products) X(transposes) X(swaps) X(lane_shuffles) X(vector_loads) X(vector_stores) \
    X(one_half_by_1) X(one_half_by_4) X(one_half_by_8) X(one_half_by_32) X(both_halves) X(unpacks_of_tiles)
// clang-format on

#ifndef __ASSEMBLER__
#include <stdint.h>

#include "firmware/registers.h"

typedef enum {
#define KMI_PROBE_LOOP_NUMBER(name) KMI_LOOP_##name,
    KMI_PROBE_LOOPS(KMI_PROBE_LOOP_NUMBER)
#undef KMI_PROBE_LOOP_NUMBER
} kmi_probe_loop_t;

typedef enum {
    KMI_JOB_LOOP,
    KMI_JOB_READ,
    KMI_JOB_WRITE,
    KMI_JOB_ATOMIC,
    KMI_JOB_MULTICAST,
    KMI_JOB_COPY, /* processor B reads blocks on NoC 0, and NC writes them on NoC 1 */
} kmi_job_kind_t;

enum {
    KMI_JOB_WARM = 1,            /* a loop runs once before it is timed */
    KMI_JOB_USES_ENGINE = 2,     /* which gets operands first */
    KMI_JOB_AWAITS_ENGINE = 4,   /* the time includes the finish wait */
    KMI_JOB_INCLUDES_SENDER = 8, /* of a multicast */
};

enum { KMI_PROBE_PERIOD = 256 };

/* Request i goes to targets[noc][i % 8], and there to address + i % KMI_PROBE_PERIOD * step, rounded down to
 * a multiple of `bytes`. */
typedef struct {
    uint32_t kind, flags;
    uint32_t loop;
    uint32_t count; /* of rounds or requests */
    uint32_t noc, bytes;
    uint32_t software_cycles; /* that each request takes to issue, at least */
    uint32_t block;           /* requests between two waits for the answers */
    uint32_t address, step;
    uint32_t answers; /* to each request */
    uint32_t targets[KMI_NOCS][KMI_DRAM_BANKS];

    /* Tiles that work together start together: the first of them has this rectangle, and sets `go` in it. */
    uint32_t all_tiles;
    _Alignas(16) uint32_t host_is_ready;
    _Alignas(16) uint32_t go;
    _Alignas(16) uint32_t blocks_read, blocks_written; /* of a copy */
    uint32_t cycles, done;
} kmi_probe_job_t;
#endif

#endif
