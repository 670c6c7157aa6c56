/* Every number that the timed card rests on, in cycles unless its name says otherwise. One changes only for a
 * fact about the hardware, never to meet a target. docs/timing-model.md gives the errors that they lead to.
 *
 * Sources:
 *   RISC-V    tenstorrent/tt-isa-documentation, BlackholeA0/TensixTile/BabyRISCV/README.md
 *   NoC       the same, BlackholeA0/NoC/README.md, and WormholeB0/NoC/RoutingPaths.md
 *   Tensix    the same, WormholeB0/TensixTile/TensixCoprocessor, a page for each unit and instruction
 *   product   Tenstorrent's specification of the p150 and the p100a
 *   tt-sim    mesham/tt-sim, perfbench and docs/bh_arch.md
 *   py        boopdotpng/blackhole-py, tests/timing, and boopdotpng/tenstorrent-docs
 *   Komorebi  KohakuBlueleaf/Komorebi, experiments/language/tile_cost
 *   fitted    chosen so that the probes named come out as published; none of those is a probe set aside
 *   assumed   nobody has published it */
#ifndef KMI_TIMED_PARAMETERS_H
#define KMI_TIMED_PARAMETERS_H

// clang-format off
enum {
    KMI_TIMED_MHZ = 1350,               /* RISC-V: one clock for processors, engine and NoC */

    /* A processor issues one instruction a cycle, in order. A latency is from its issue to that of its user. */
    KMI_MULTIPLY_LATENCY = 2,           /* RISC-V */
    KMI_TRIVIAL_DIVISION = 2,           /* RISC-V: by 0 or 1, or of the lowest number by -1 */
    KMI_SHORTEST_DIVISION = 6,          /* RISC-V */
    KMI_LONGEST_DIVISION = 33,          /* RISC-V */
    KMI_DIVISION_BASE = 2,              /* tt-sim: 14 for a dividend of 12 bits, and 33 for one of 29 */
    KMI_DIVISION_STEEPENS_AT_BITS = 27, /* assumed: where the rise from one cycle a bit to two begins */
    KMI_MISPREDICTION = 4,              /* RISC-V */
    KMI_PREDICTED_BRANCHES = 1024,      /* assumed; tt-sim: regular patterns cost next to nothing */
    KMI_FENCE = 4,                      /* py: with nothing to drain; a CSR instruction costs the same */
    KMI_NEAR_LOAD_LATENCY = 2,          /* RISC-V: private RAM, or the read cache */
    KMI_L1_LOAD_LATENCY = 8,            /* RISC-V */
    KMI_L1_LOADS_AT_ONCE = 4,           /* tt-sim: independent ones take 1.74 each, which is four in 7 */
    KMI_REGISTER_LOAD_LATENCY = 7,      /* RISC-V: the NIUs and the clock */
    KMI_ATOMIC_LATENCY = 12,            /* RISC-V */
    KMI_CACHE_LINE_BYTES = 16,                /* RISC-V: of the read cache and the store queue */
    KMI_READ_CACHE_LINES = 4,           /* RISC-V */
    KMI_L1_STORE = 5,                   /* RISC-V: for each store, or run of them that merge */
    KMI_STORE_QUEUE = 4,                /* assumed */
    KMI_CODE_CACHE_BYTES = 4096,        /* fitted: riscv-19, 20 and 22, measured on T1 and taken for all */
    KMI_CODE_CACHE_WAYS = 2,            /* fitted: the same */
    KMI_CODE_MISS = 1,                  /* fitted: the same; for each line */

    KMI_FLIT_BYTES = 64,                /* NoC: a link carries one a cycle, and a packet has one more as header */
    KMI_HOP = 9,                        /* NoC */
    KMI_NIU_TO_ROUTER = 5,              /* NoC: and the same back */
    KMI_NIU_STEP = 6,                   /* fitted: noc_latency; to start, to serve and to count a request */
    KMI_BURST_FLITS = 32,               /* assumed: the grain at which packets share a link */
    KMI_BURST_GAP = 1,                  /* fitted: noc_bandwidth-07, 13 and 14; an NIU's pause after each */
    KMI_CHANNEL_BUFFER_FLITS = 33,      /* fitted: dram-34, 35, 43, 44 and 50; a router's, for each channel */
    KMI_PENDING_ANSWERS = 8,            /* fitted: the same; an NIU takes no more requests beyond these */
    KMI_RESERVATION_HOP = 17,           /* fitted: multicast; there and back, to the farthest receiver */
    KMI_RESERVATION = 4,                /* fitted: the same */

    KMI_BANK_MEGABYTES_A_SECOND = 64000, /* product */
    KMI_DRAM_READ_LATENCY = 130,        /* fitted: dram-01, 02, 04 and 05; beyond that of L1 */
    KMI_DRAM_WRITE_LATENCY = 25,        /* fitted: dram-13, 14 and 16 */
    KMI_DRAM_BUFFER = 150,              /* fitted: dram-19, 23 and 46; how far a bank and its port may be apart */

    KMI_ENGINE_QUEUE = 32,              /* tt-sim, py */
    KMI_ENGINE_FRONT = 3,               /* fitted: tensix_issue-07 and 08; from a push to its unit */
    KMI_AFTER_MOP = 1,                  /* Tensix: before an instruction that is no MOP */
    KMI_FINISH_WAIT = 10,               /* Komorebi: with the engine idle */
    KMI_WAIT_RELEASE = 1,               /* py: after a STALLWAIT's condition holds */
    KMI_SCALAR_ARITHMETIC = 3,          /* Tensix, tt-sim */
    KMI_CONFIGURATION_LATENCY = 2,      /* py: WRCFG */
    KMI_MATRIX_LATENCY = 5,             /* Tensix */
    KMI_SAME_ROWS_AGAIN = 6,            /* tt-sim: from one sum into eight rows of Dst to the next */
    KMI_MOVE_LATENCY = 4,               /* Tensix: MOVA2D and its kin */
    KMI_TWO_WIDE_MOVES = 3,             /* py: 1.5 each into 32-bit Dst */
    KMI_MATRIX_FLOPS = 4096,            /* Tensix: 8 x 16 x 16 multiplications and additions an instruction */
    KMI_VECTOR_WIDTH = 32,              /* Tensix */
    KMI_VECTOR_PRODUCT_LATENCY = 2,     /* py: additions and multiplications; other instructions take 1 */
    KMI_VECTOR_SHUFFLE = 2,             /* py: a swap or a move across lanes occupies the unit so long */
    KMI_DST_HALF_SWITCH = 6,            /* py: between the matrix and vector units on one half of Dst */
    KMI_UNPACK_START = 2,               /* Tensix: to find the address, for which the thread waits too */
    KMI_UNPACK_TILE_NARROW = 19,        /* Komorebi: a bound, for 16 bits; assumed for block floats */
    KMI_UNPACK_TILE_WIDE = 42,          /* Komorebi: values of 32 bits */
    KMI_UNPACK_TILE_TO_DST = 47,        /* Komorebi */
    KMI_PACK_TILE_NARROW = 27,          /* Komorebi */
    KMI_PACK_TILE_BLOCKS = 28,          /* Komorebi: bfloat8_b; assumed for bfloat4_b */
    KMI_PACK_TILE_WIDE = 43,            /* Komorebi */
    KMI_MOVER_LATENCY = 8,              /* assumed: an unpacker's or the packer's way to L1 is a processor's */
};
// clang-format on

#endif
