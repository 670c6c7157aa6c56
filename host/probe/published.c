/* The measurements that the probes repeat, each as its publisher gives it. docs/timing-model.md has their
 * licences, the commits that they were read at, and their doubts. */
#include "host/base/numbers.h"
#include "host/probe/probe.h"

#define TT_SIM "mesham/tt-sim"
#define TT_METAL "tenstorrent/tt-metal"
#define ORIGINAL "KohakuBlueleaf/Komorebi"
#define BLACKHOLE_PY "boopdotpng/blackhole-py"

#define HARDWARE KMI_HARDWARE_BOUND
#define LONE KMI_LONE_REQUEST
#define SOFTWARE KMI_SOFTWARE_BOUND

// clang-format off
/* Every row begins with its family, its number, the published value and the publisher. */
#define ROW(family, number, value, publisher) #family, number, value, publisher

/* Then: the loop, its rounds, and what a round holds. Those measured on T1 run on T0, whose thread is modelled. */
#define LOOP(name, rounds, text) .loop = KMI_LOOP_##name, .count = (rounds), .body = (text)
#define COLD_ON_B(f, n, v, p, ...) {ROW(f, n, v, p), LOOP(__VA_ARGS__), .on_processor_b = true}
#define WARM(f, n, v, p, ...) {ROW(f, n, v, p), LOOP(__VA_ARGS__), .flags = KMI_JOB_WARM}
#define PUSHED(f, n, v, p, ...) {ROW(f, n, v, p), LOOP(__VA_ARGS__), .flags = KMI_JOB_USES_ENGINE}
#define FINISHED(f, n, v, p, ...) \
    {ROW(f, n, v, p), LOOP(__VA_ARGS__), .flags = KMI_JOB_USES_ENGINE | KMI_JOB_AWAITS_ENGINE}
#define STREAM(f, n, v, p, name, text) \
    {ROW(f, n, v, p), LOOP(name, 32, text), .steps = 32, .flags = KMI_JOB_USES_ENGINE | KMI_JOB_AWAITS_ENGINE}

/* Or: the bound, the kind of request, the NoC, how many, their bytes, the cycles that the publisher's software takes
 * for each, and where they go. */
#define REQUESTS(bound, what, which, requests, size, software) \
    bound, KMI_JOB_##what, .noc = (which), .count = (requests), .bytes = (size), .software_cycles = (software)
#define PEERS(f, n, v, p, bound, what, which, requests, size, software, ...) \
    {ROW(f, n, v, p), REQUESTS(bound, what, which, requests, size, software), .pairs = {__VA_ARGS__}, \
     .pair_count = sizeof((kmi_probe_tile_t[][2]){__VA_ARGS__}) / sizeof(kmi_probe_tile_t[2])}
#define DRAM(f, n, v, p, bound, what, which, requests, size, software, where, senders, by_rows_of) \
    {ROW(f, n, v, p), REQUESTS(bound, what, which, requests, size, software), .target = KMI_##where, \
     .cores = (senders), .width = (by_rows_of)}

/* From a tile to a rectangle that starts at the first. A sender inside it receives too. */
#define MULTICAST(f, n, v, p, bound, requests, size, column, row, columns, rows) \
    {ROW(f, n, v, p), REQUESTS(bound, MULTICAST, 0, requests, size, 0), .pair_count = 1, \
     .pairs = {{{column, row}, {(columns) - 1, (rows) - 1}}}, \
     .flags = (column) < (columns) && (row) < (rows) ? KMI_JOB_INCLUDES_SENDER : 0}

/* Pages of 2 KiB, so many between two waits. */
#define TENSOR(f, n, v, p, bound, what, which, senders, pages, software) \
    {ROW(f, n, v, p), REQUESTS(bound, what, which, 256, 2048, software), .target = KMI_ALONG_TENSOR, \
     .cores = (senders), .width = 12, .block = (pages)}

static const kmi_probe_t probes[] = {
    COLD_ON_B(riscv, 1, 6231, TT_SIM, dependent_additions, 94, "64 dependent additions"),
    COLD_ON_B(riscv, 2, 6423, TT_SIM, independent_additions, 94, "64 independent additions"),
    COLD_ON_B(riscv, 3, 6089, TT_SIM, dependent_products, 47, "64 dependent multiplications"),
    COLD_ON_B(riscv, 4, 6418, TT_SIM, independent_products, 94, "64 independent multiplications"),
    COLD_ON_B(riscv, 6, 6921, TT_SIM, divisions, 13, "16 divisions"),
    COLD_ON_B(riscv, 8, 6772, TT_SIM, independent_loads, 54, "64 independent loads of L1"),
    COLD_ON_B(riscv, 10, 6163, TT_SIM, untaken_branches, 47, "64 branches never taken"),
    COLD_ON_B(riscv, 11, 6454, TT_SIM, taken_branches, 47, "64 branches always taken"),
    WARM(riscv, 12, 268, TT_SIM, nothing, 128, "nothing"),
    WARM(riscv, 13, 8459, TT_SIM, merging_stores, 128, "64 stores to one line of L1"),
    WARM(riscv, 14, 16529, TT_SIM, private_loads, 128, "64 dependent private loads"),
    WARM(riscv, 15, 8459, TT_SIM, private_stores, 128, "64 private stores"),
    WARM(riscv, 16, 16655, TT_SIM, alternating_branches, 128, "64 alternating branches"),
    WARM(riscv, 17, 8721, TT_SIM, jumps, 128, "64 jumps"),
    WARM(riscv, 18, 65810, TT_SIM, code_2048, 128, "2 KiB of code"),
    WARM(riscv, 19, 131681, TT_SIM, code_4096, 128, "4 KiB of code"),
    WARM(riscv, 20, 189333, TT_SIM, code_5120, 128, "5 KiB of code"),
    WARM(riscv, 21, 246405, TT_SIM, code_6144, 128, "6 KiB of code"),
    WARM(riscv, 22, 328325, TT_SIM, code_8192, 128, "8 KiB of code"),
    COLD_ON_B(riscv, 23, 30027, BLACKHOLE_PY, bare_control, 10000, "three instructions"),
    COLD_ON_B(riscv, 24, 70024, BLACKHOLE_PY, lone_fence, 10000, "a fence"),
    COLD_ON_B(riscv, 25, 80018, BLACKHOLE_PY, lone_dependent_load, 10000, "a dependent load of L1"),
    PUSHED(tensix_issue, 1, 8459, TT_SIM, engine_nothing, 128, "64 NOP"),
    PUSHED(tensix_issue, 2, 48, TT_SIM, engine_scalars, 2, "16 ADDDMAREG, until pushed"),
    PUSHED(tensix_issue, 3, 107, TT_SIM, engine_scalars, 4, "16 ADDDMAREG, until pushed"),
    PUSHED(tensix_issue, 4, 299, TT_SIM, engine_scalars, 8, "16 ADDDMAREG, until pushed"),
    PUSHED(tensix_issue, 5, 2987, TT_SIM, engine_scalars, 64, "16 ADDDMAREG, until pushed"),
    FINISHED(tensix_issue, 6, 111, TT_SIM, engine_scalars, 2, "16 ADDDMAREG, until done"),
    FINISHED(tensix_issue, 7, 399, TT_SIM, engine_scalars, 8, "16 ADDDMAREG, until done"),
    FINISHED(tensix_issue, 8, 3087, TT_SIM, engine_scalars, 64, "16 ADDDMAREG, until done"),
    PUSHED(math, 1, 49095, TT_SIM, product_on_same_rows, 128, "64 MVMUL on the same rows"),
    PUSHED(math, 2, 49088, TT_SIM, sum_on_same_rows, 128, "64 ELWADD on the same rows"),
    FINISHED(math, 3, 571893, BLACKHOLE_PY, product_on_all_rows, 17870, "32 MVMUL on different rows"),
    STREAM(math, 4, 1.5, BLACKHOLE_PY, moves_to_dst, "MOVA2D"),
    STREAM(unpack, 1, 17.33, BLACKHOLE_PY, unpacks_of_tiles, "UNPACR of a bfloat16 tile"),
    STREAM(sfpu, 1, 2, BLACKHOLE_PY, dependent_multiply_adds, "dependent SFPMAD"),
    STREAM(sfpu, 2, 1, BLACKHOLE_PY, independent_multiply_adds, "independent SFPMAD"),
    STREAM(sfpu, 3, 1, BLACKHOLE_PY, dependent_integer_sums, "dependent SFPIADD"),
    STREAM(sfpu, 4, 2, BLACKHOLE_PY, dependent_integer_products, "dependent SFPMUL24"),
    STREAM(sfpu, 5, 1, BLACKHOLE_PY, transposes, "SFPTRANSP"),
    STREAM(sfpu, 6, 2, BLACKHOLE_PY, swaps, "SFPSWAP"),
    STREAM(sfpu, 7, 2, BLACKHOLE_PY, lane_shuffles, "SFPSHFT2 across lanes"),
    STREAM(sfpu, 8, 1, BLACKHOLE_PY, vector_loads, "SFPLOAD"),
    STREAM(sfpu, 9, 1, BLACKHOLE_PY, vector_stores, "SFPSTORE"),
    STREAM(pipeline, 1, 8, BLACKHOLE_PY, one_half_by_1, "ELWMUL and SFPLOAD on one half, by 1"),
    STREAM(pipeline, 2, 5, BLACKHOLE_PY, one_half_by_4, "ELWMUL and SFPLOAD on one half, by 4"),
    STREAM(pipeline, 3, 3.5, BLACKHOLE_PY, one_half_by_8, "ELWMUL and SFPLOAD on one half, by 8"),
    STREAM(pipeline, 4, 2.375, BLACKHOLE_PY, one_half_by_32, "ELWMUL and SFPLOAD on one half, by 32"),
    STREAM(pipeline, 5, 2, BLACKHOLE_PY, both_halves, "ELWMUL and SFPLOAD on both halves"),
    PEERS(noc_latency, 1, 226, TT_METAL, LONE, READ, 1, 1, 64, 35, {{0, 0}, {0, 1}}),
    PEERS(noc_latency, 2, 286, TT_METAL, LONE, READ, 1, 1, 4096, 35, {{0, 0}, {0, 1}}),
    PEERS(noc_latency, 3, 503, TT_METAL, LONE, READ, 1, 1, 16384, 35, {{0, 0}, {0, 1}}),
    PEERS(noc_latency, 4, 373, TT_METAL, LONE, READ, 1, 1, 64, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_latency, 5, 439, TT_METAL, LONE, READ, 1, 1, 4096, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_latency, 6, 636, TT_METAL, LONE, READ, 1, 1, 16384, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_latency, 7, 208, TT_METAL, LONE, WRITE, 0, 1, 64, 23, {{0, 0}, {0, 1}}),
    PEERS(noc_latency, 8, 271, TT_METAL, LONE, WRITE, 0, 1, 4096, 23, {{0, 0}, {0, 1}}),
    PEERS(noc_latency, 9, 484, TT_METAL, LONE, WRITE, 0, 1, 16384, 23, {{0, 0}, {0, 1}}),
    PEERS(noc_latency, 10, 358, TT_METAL, LONE, WRITE, 0, 1, 64, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_latency, 11, 432, TT_METAL, LONE, WRITE, 0, 1, 4096, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_latency, 12, 629, TT_METAL, LONE, WRITE, 0, 1, 16384, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_latency, 13, 240, BLACKHOLE_PY, LONE, READ, 0, 1, 64, 0, {{0, 0}, {1, 0}}),
    PEERS(noc_latency, 14, 248, BLACKHOLE_PY, LONE, WRITE, 0, 1, 64, 0, {{0, 0}, {1, 0}}),
    PEERS(noc_latency, 15, 250, BLACKHOLE_PY, LONE, ATOMIC, 0, 1, 4, 0, {{0, 0}, {1, 0}}),
    PEERS(noc_bandwidth, 1, 634, TT_METAL, HARDWARE, READ, 1, 4, 4096, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 2, 1453, TT_METAL, HARDWARE, READ, 1, 4, 16384, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 3, 1448, TT_METAL, HARDWARE, READ, 1, 16, 4096, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 4, 4633, TT_METAL, HARDWARE, READ, 1, 16, 16384, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 5, 9280, TT_METAL, SOFTWARE, READ, 1, 256, 64, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 6, 17615, TT_METAL, HARDWARE, READ, 1, 256, 4096, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 7, 68423, TT_METAL, HARDWARE, READ, 1, 256, 16384, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 8, 633, TT_METAL, HARDWARE, WRITE, 0, 4, 4096, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 9, 1438, TT_METAL, HARDWARE, WRITE, 0, 4, 16384, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 10, 1443, TT_METAL, HARDWARE, WRITE, 0, 16, 4096, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 11, 4614, TT_METAL, HARDWARE, WRITE, 0, 16, 16384, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 12, 6228, TT_METAL, SOFTWARE, WRITE, 0, 256, 64, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 13, 17322, TT_METAL, HARDWARE, WRITE, 0, 256, 4096, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 14, 67751, TT_METAL, HARDWARE, WRITE, 0, 256, 16384, 23, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 15, 4481, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 0}, {0, 1}}),
    PEERS(noc_bandwidth, 16, 4519, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 0}, {1, 0}}),
    PEERS(noc_bandwidth, 17, 2544, TT_SIM, SOFTWARE, WRITE, 0, 64, 512, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 18, 4626, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 19, 17315, TT_SIM, HARDWARE, WRITE, 0, 64, 16384, 35, {{0, 0}, {1, 1}}),
    PEERS(noc_bandwidth, 20, 8873, TT_SIM, HARDWARE, READ, 0, 64, 8192, 35, {{1, 9}, {0, 0}}),
    PEERS(noc_bandwidth, 21, 17237, TT_SIM, HARDWARE, READ, 0, 64, 8192, 35, {{1, 9}, {0, 0}}, {{2, 8}, {0, 0}}),
    PEERS(noc_bandwidth, 22, 8717, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 9}, {6, 0}}, {{1, 8}, {6, 0}}),
    PEERS(noc_bandwidth, 23, 12862, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 9}, {6, 0}}, {{1, 8}, {6, 0}}, {{2, 7}, {6, 0}}),
    PEERS(noc_bandwidth, 24, 17141, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 9}, {6, 0}}, {{1, 8}, {6, 0}}, {{2, 7}, {6, 0}}, {{3, 6}, {6, 0}}),
    PEERS(noc_bandwidth, 25, 25534, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{0, 9}, {6, 0}}, {{1, 8}, {6, 0}}, {{2, 7}, {6, 0}}, {{3, 6}, {6, 0}}, {{4, 5}, {6, 0}}, {{5, 4}, {6, 0}}),
    PEERS(noc_bandwidth, 26, 33326, TT_SIM, HARDWARE, WRITE, 0, 64, 16384, 35, {{10, 0}, {5, 1}}, {{2, 0}, {6, 2}}),
    PEERS(noc_bandwidth, 27, 4625, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{10, 0}, {5, 1}}, {{5, 0}, {9, 2}}),
    PEERS(noc_bandwidth, 28, 8707, TT_SIM, HARDWARE, WRITE, 0, 64, 4096, 35, {{10, 0}, {5, 1}}, {{4, 0}, {8, 2}}),
    PEERS(noc_bandwidth, 29, 17195, TT_SIM, HARDWARE, WRITE, 0, 64, 16384, 35, {{10, 0}, {5, 1}}, {{5, 0}, {9, 2}}),
    PEERS(noc_bandwidth, 30, 33297, TT_SIM, HARDWARE, WRITE, 0, 64, 16384, 35, {{10, 0}, {5, 1}}, {{4, 0}, {8, 2}}),
    MULTICAST(multicast, 1, 731, TT_METAL, LONE, 1, 64, 0, 1, 11, 1),
    MULTICAST(multicast, 2, 758, TT_METAL, LONE, 1, 2048, 0, 1, 11, 1),
    MULTICAST(multicast, 3, 1005, TT_METAL, LONE, 1, 16384, 0, 1, 11, 1),
    MULTICAST(multicast, 4, 6803, TT_METAL, HARDWARE, 16, 64, 0, 1, 11, 1),
    MULTICAST(multicast, 5, 7328, TT_METAL, HARDWARE, 16, 2048, 0, 1, 11, 1),
    MULTICAST(multicast, 6, 11111, TT_METAL, HARDWARE, 16, 16384, 0, 1, 11, 1),
    MULTICAST(multicast, 7, 468, TT_METAL, LONE, 1, 64, 0, 0, 11, 1),
    MULTICAST(multicast, 8, 501, TT_METAL, LONE, 1, 2048, 0, 0, 11, 1),
    MULTICAST(multicast, 9, 740, TT_METAL, LONE, 1, 16384, 0, 0, 11, 1),
    MULTICAST(multicast, 10, 3930, TT_METAL, HARDWARE, 16, 64, 0, 0, 11, 1),
    MULTICAST(multicast, 11, 4462, TT_METAL, HARDWARE, 16, 2048, 0, 0, 11, 1),
    MULTICAST(multicast, 12, 8251, TT_METAL, HARDWARE, 16, 16384, 0, 0, 11, 1),
    MULTICAST(multicast, 13, 20207, TT_METAL, HARDWARE, 64, 2048, 2, 0, 2, 2),
    MULTICAST(multicast, 14, 23306, TT_METAL, HARDWARE, 64, 2048, 5, 0, 5, 5),
    MULTICAST(multicast, 15, 26393, TT_METAL, HARDWARE, 64, 2048, 8, 0, 8, 8),
    MULTICAST(multicast, 16, 4972, TT_METAL, HARDWARE, 64, 2048, 0, 0, 2, 2),
    MULTICAST(multicast, 17, 11915, TT_METAL, HARDWARE, 64, 2048, 0, 0, 5, 5),
    MULTICAST(multicast, 18, 26387, TT_METAL, HARDWARE, 64, 2048, 0, 0, 11, 10),
    DRAM(dram, 1, 481, TT_METAL, LONE, READ, 0, 1, 64, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 2, 538, TT_METAL, LONE, READ, 0, 1, 2048, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 3, 578, TT_METAL, LONE, READ, 0, 1, 4096, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 4, 665, TT_METAL, LONE, READ, 0, 1, 8192, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 5, 841, TT_METAL, LONE, READ, 0, 1, 16384, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 6, 841, TT_METAL, HARDWARE, READ, 0, 4, 4096, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 7, 1881, TT_METAL, HARDWARE, READ, 0, 4, 16384, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 8, 1978, TT_METAL, HARDWARE, READ, 0, 16, 4096, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 9, 6074, TT_METAL, HARDWARE, READ, 0, 16, 16384, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 10, 6673, TT_METAL, HARDWARE, READ, 0, 64, 4096, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 11, 22818, TT_METAL, HARDWARE, READ, 0, 64, 16384, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 12, 26034, TT_METAL, HARDWARE, READ, 0, 256, 4096, 22, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 13, 380, TT_METAL, LONE, WRITE, 1, 1, 64, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 14, 422, TT_METAL, LONE, WRITE, 1, 1, 2048, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 15, 454, TT_METAL, LONE, WRITE, 1, 1, 4096, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 16, 523, TT_METAL, LONE, WRITE, 1, 1, 8192, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 17, 678, TT_METAL, LONE, WRITE, 1, 1, 16384, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 18, 671, TT_METAL, HARDWARE, WRITE, 1, 4, 4096, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 19, 1543, TT_METAL, HARDWARE, WRITE, 1, 4, 16384, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 20, 1695, TT_METAL, HARDWARE, WRITE, 1, 16, 4096, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 21, 5717, TT_METAL, HARDWARE, WRITE, 1, 16, 16384, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 22, 6607, TT_METAL, HARDWARE, WRITE, 1, 64, 4096, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 23, 22351, TT_METAL, HARDWARE, WRITE, 1, 64, 16384, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 24, 26191, TT_METAL, HARDWARE, WRITE, 1, 256, 4096, 26, TO_ONE_PAGE, 1, 12),
    DRAM(dram, 25, 709, TT_METAL, HARDWARE, READ, 0, 4, 4096, 27, TO_EACH_BANK, 1, 12),
    DRAM(dram, 26, 1519, TT_METAL, HARDWARE, READ, 0, 4, 16384, 27, TO_EACH_BANK, 1, 12),
    DRAM(dram, 27, 1521, TT_METAL, HARDWARE, READ, 0, 16, 4096, 27, TO_EACH_BANK, 1, 12),
    DRAM(dram, 29, 2689, TT_METAL, SOFTWARE, READ, 0, 64, 2048, 27, TO_EACH_BANK, 1, 12),
    DRAM(dram, 30, 4675, TT_METAL, HARDWARE, READ, 0, 64, 4096, 27, TO_EACH_BANK, 1, 12),
    DRAM(dram, 32, 17321, TT_METAL, HARDWARE, READ, 0, 256, 4096, 27, TO_EACH_BANK, 1, 12),
    DRAM(dram, 33, 95774, TT_METAL, HARDWARE, READ, 0, 64, 4096, 0, TO_EACH_BANK, 110, 11),
    DRAM(dram, 34, 157528, TT_METAL, HARDWARE, READ, 1, 64, 4096, 0, TO_EACH_BANK, 110, 11),
    DRAM(dram, 35, 222191, TT_METAL, HARDWARE, WRITE, 0, 64, 4096, 0, TO_EACH_BANK, 110, 11),
    DRAM(dram, 36, 130573, TT_METAL, HARDWARE, WRITE, 1, 64, 4096, 0, TO_EACH_BANK, 110, 11),
    DRAM(dram, 37, 22666, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_BANK_0, 1, 12),
    DRAM(dram, 39, 2667613, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_BANK_0, 120, 12),
    DRAM(dram, 40, 22644, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_OWN_BANK, 2, 12),
    DRAM(dram, 41, 28482, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_OWN_BANK, 4, 12),
    DRAM(dram, 43, 79262, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_OWN_BANK, 16, 12),
    DRAM(dram, 44, 256850, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_OWN_BANK, 48, 12),
    DRAM(dram, 45, 560693, TT_SIM, HARDWARE, READ, 0, 256, 4096, 0, ALONG_OWN_BANK, 120, 12),
    DRAM(dram, 46, 22332, TT_SIM, HARDWARE, WRITE, 0, 256, 4096, 0, ALONG_BANK_0, 1, 12),
    DRAM(dram, 47, 177996, TT_SIM, HARDWARE, WRITE, 0, 256, 4096, 0, ALONG_BANK_0, 8, 12),
    DRAM(dram, 48, 35666, TT_SIM, HARDWARE, WRITE, 0, 256, 4096, 0, ALONG_OWN_BANK, 2, 12),
    DRAM(dram, 50, 457348, TT_SIM, HARDWARE, WRITE, 0, 256, 4096, 0, ALONG_OWN_BANK, 48, 12),
    DRAM(dram, 51, 971772, TT_SIM, HARDWARE, WRITE, 0, 256, 4096, 0, ALONG_OWN_BANK, 120, 12),
    TENSOR(dram, 52, 22.11, ORIGINAL, SOFTWARE, READ, 0, 1, 8, 40),
    TENSOR(dram, 53, 45.97, ORIGINAL, SOFTWARE, READ, 0, 1, 32, 40),
    TENSOR(dram, 54, 63.05, ORIGINAL, SOFTWARE, READ, 0, 1, 128, 40),
    TENSOR(dram, 58, 319.2, ORIGINAL, SOFTWARE, READ, 0, 8, 32, 40),
    TENSOR(dram, 61, 245.9, ORIGINAL, HARDWARE, READ, 1, 120, 32, 40),
    TENSOR(dram, 65, 178.2, ORIGINAL, HARDWARE, WRITE, 0, 120, 0, 40),
    TENSOR(dram, 66, 45.5, ORIGINAL, SOFTWARE, COPY, 0, 1, 32, 40),
    TENSOR(dram, 67, 224.5, ORIGINAL, SOFTWARE, COPY, 0, 8, 32, 40),
    TENSOR(dram, 68, 224.2, ORIGINAL, HARDWARE, COPY, 0, 120, 8, 40),
    TENSOR(dram, 69, 225.6, ORIGINAL, HARDWARE, COPY, 0, 120, 32, 40),
};
// clang-format on

const kmi_probe_t *kmi_probe_at(size_t index) { return index < KMI_COUNT(probes) ? &probes[index] : NULL; }
