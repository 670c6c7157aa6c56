/* What it costs to change between two executables that are both in L1. Each core counts the commands that
 * each has served, and the two loads take turns, since they differ by less than a machine drifts. */
#include "tests/bench/bench.h"
#include "tests/support/costs.h"

enum { MANY_CORES = 120, ROUNDS = 11, BUFFERS = 3 };

#define COUNTER(role, statement)                                       \
    "#include <komorebi/device/" #role ".h>\n"                         \
    "static uint32_t served;\n"                                        \
    "static bool count(const km_command_t *command) {\n" statement ";" \
    "    return true;\n"                                               \
    "}\n"                                                              \
    "void kernel_main(void) { km_" #role "_run(count); }\n"

typedef struct {
    km_run_t *runs[2];
    uint32_t cores, commands;
    uint32_t turns; /* how many of the runs take turns */
    uint32_t served[2];
} load_t;

static km_program_t *counting_program(bool whole) {
    km_program_t *program = bench_writer(COUNTER(writer, "km_writer_result(served++)"));
    if (whole) {
        KM_CHECK(km_program_source(program, KM_READER, COUNTER(reader, "served++")));
        KM_CHECK(km_program_source(program, KM_COMPUTE, COUNTER(compute, "served++")));
        for (uint32_t buffer = 0; buffer < BUFFERS; buffer++) {
            KM_CHECK(km_program_buffer(program, buffer, KM_FLOAT32, 2));
        }
    }
    return program;
}

static void send(void *context) {
    load_t *load = context;
    for (uint32_t sent = 0; sent < load->commands; sent++) {
        bench_command(load->runs[sent % load->turns], (km_command_t){.group = {0, load->cores}});
        load->served[sent % load->turns] += load->cores;
    }
}

static void compare(const char *row, bool whole, load_t load) {
    bench_card_t card = bench_load("virtual", counting_program(whole));
    km_program_t *program = counting_program(whole);
    double times[2][ROUNDS];
    load.runs[0] = card.run;
    KM_CHECK(km_session_load(card.session, program, &load.runs[1]));
    km_program_destroy(program);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (load.turns = 1; load.turns <= 2; load.turns++) {
            times[load.turns - 1][round] = bench_once(send, &load) / load.commands;
        }
    }
    for (uint32_t index = 0; index < 2; index++) {
        uint32_t served =
            bench_command(load.runs[index], (km_command_t){.group = {0, load.cores}, .flags = KM_RESULT_SUM});
        BENCH_REQUIRE(served == load.served[index], "a program served %u commands of %u", served,
                      load.served[index]);
    }
    bench_ratio(row, bench_median(times[1], ROUNDS), "one", bench_median(times[0], ROUNDS), 1.5);
    km_session_close(card.session);
}

typedef struct {
    bench_card_t card;
    km_kernel_t *kernel;
    uint32_t cores, commands;
    bool launches[2]; /* in the even turns, and in the odd ones */
    uint32_t served, launched;
} mixture_t;

/* The kernel does nothing, since any work would hide the change. */
static void send_mixture(void *context) {
    mixture_t *load = context;
    for (uint32_t sent = 0; sent < load->commands; sent++) {
        if (load->launches[sent % 2]) {
            launch_and_wait(load->card.session, load->kernel, load->cores);
            load->launched++;
        } else {
            bench_command(load->card.run, (km_command_t){.group = {0, load->cores}});
            load->served += load->cores;
        }
    }
}

static void compare_with_launches(const char *row, bool whole, mixture_t load) {
    enum { COMMANDS, IN_TURN, LAUNCHES, KINDS };
    double times[KINDS][ROUNDS];
    km_launch_counts_t counts;
    load.card = bench_load("virtual", counting_program(whole));
    load.kernel = empty_launched_kernel(load.card.session);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t kind = 0; kind < KINDS; kind++) {
            load.launches[0] = kind != COMMANDS;
            load.launches[1] = kind == LAUNCHES;
            times[kind][round] = bench_once(send_mixture, &load) / load.commands;
        }
    }
    uint32_t served =
        bench_command(load.card.run, (km_command_t){.group = {0, load.cores}, .flags = KM_RESULT_SUM});
    BENCH_REQUIRE(served == load.served, "the program served %u commands of %u", served, load.served);
    KM_CHECK(km_launch_counts(load.card.session, &counts));
    BENCH_REQUIRE(counts.launches == load.launched && counts.loads == 1, "the kernel did not stay in L1");
    double alone = (bench_median(times[COMMANDS], ROUNDS) + bench_median(times[LAUNCHES], ROUNDS)) / 2;
    bench_ratio(row, bench_median(times[IN_TURN], ROUNDS), "each alone", alone, 1.5);
    km_session_close(load.card.session);
}

static void switching(void) {
    compare("two programs in turn, one core", false, (load_t){.cores = 1, .commands = 5000});
    compare("two programs in turn, 120 cores", false, (load_t){.cores = MANY_CORES, .commands = 500});
    compare("two of three kernels, one core", true, (load_t){.cores = 1, .commands = 5000});
    compare("two of three kernels, 120 cores", true, (load_t){.cores = MANY_CORES, .commands = 500});
    compare_with_launches("a program and a launch, one core", false,
                          (mixture_t){.cores = 1, .commands = 5000});
    compare_with_launches("a program and a launch, 120 cores", false,
                          (mixture_t){.cores = MANY_CORES, .commands = 500});
    compare_with_launches("three kernels and a launch, one core", true,
                          (mixture_t){.cores = 1, .commands = 5000});
    compare_with_launches("three kernels and a launch, 120 cores", true,
                          (mixture_t){.cores = MANY_CORES, .commands = 500});
}

BENCHMARK("switching", 25, switching);
