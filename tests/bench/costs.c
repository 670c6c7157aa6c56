/* What dispatch costs. Unlike times, counts of instructions and messages are the same on silicon, but for the
 * turns of a polling loop, which the virtual card sleeps through. */
#include "tests/support/costs.h"

#include <unistd.h>

#include "tests/bench/bench.h"

enum { WIDE = 120, ALTERNATIONS = 5 };

static void show(const char *what, const char *where, cost_t cost, double limit) {
    char row[64];
    snprintf(row, sizeof row, "%s, %s", what, where);
    bench_figure(row, cost.instructions, "instr.", limit);
    bench_figure(row, cost.messages, "messages", BENCH_NO_TARGET);
}

static void measure(const char *what, bool three_kernels, uint32_t cores) {
    command_cost_t cost = cost_of_command(three_kernels, cores, 1);
    show(what, "dispatcher", cost.dispatcher, cores == 1 ? MOST_DISPATCHER_INSTRUCTIONS : BENCH_NO_TARGET);
    show(what, "core 0", cost.core, MOST_CORE_INSTRUCTIONS);
}

static void costs(void) {
    measure("one core, one kernel", false, 1);
    measure("one core, three kernels", true, 1);
    measure("120 cores, three kernels", true, WIDE);
    show("two programs in turn", "core 0", cost_of_command(false, 1, 2).core, BENCH_NO_TARGET);
    show("two of three kernels", "core 0", cost_of_command(true, 1, 2).core, BENCH_NO_TARGET);
    bench_figure("a change to or from a launch, core 0", cost_of_change_to_launch(false, 1).instructions,
                 "instr.", BENCH_NO_TARGET);
    bench_figure("the same with three kernels, core 0", cost_of_change_to_launch(true, 1).instructions,
                 "instr.", BENCH_NO_TARGET);
}

static void list_gap(void) {
    bench_is_exact();
    bench_figure("launch to launch, predicted", predicted_launch_gap("virtual:timed,p150", 1), "us",
                 MOST_LAUNCH_MICROSECONDS);
    bench_figure("the same, two kernels in turn", predicted_launch_gap("virtual:timed,p150", 2), "us",
                 MOST_LAUNCH_MICROSECONDS);
}

static double round_trip_with(const char *library_folder) {
    char output[32] = "";
    setenv("LD_LIBRARY_PATH", library_folder, 1);
    bench_spawn((const char *[]){bench_built("round_trip").text, NULL}, output, sizeof output - 1);
    double seconds = strtod(output, NULL);
    BENCH_REQUIRE(seconds > 0, "round_trip answered \"%s\"", output);
    return seconds;
}

/* One binary runs on both libraries, in turn, so that both meet the same machine. */
static void against_first_release(void) {
    const char *row = "round trip, 120 cores";
    kmi_path_t release = bench_built("first-release/build/lib");
    double ours[ALTERNATIONS], theirs[ALTERNATIONS];
    if (access(kmi_path("%s/libkomorebi.so", release.text).text, F_OK) != 0) {
        bench_skip(row, "release 0.1.0 is built from the Git history, and this checkout has none");
        return;
    }
    for (size_t turn = 0; turn < ALTERNATIONS; turn++) {
        ours[turn] = round_trip_with(bench_built("../../lib").text);
        theirs[turn] = round_trip_with(release.text);
    }
    bench_ratio(row, bench_median(ours, ALTERNATIONS), "release 0.1.0", bench_median(theirs, ALTERNATIONS),
                0.67);
}

BENCHMARK(.name = "round-trip-release", .order = 12, .run = against_first_release);
BENCHMARK(.name = "costs", .order = 72, .run = costs);
BENCHMARK(.name = "list-gap", .order = 72, .run = list_gap);
