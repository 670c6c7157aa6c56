/* What dispatch costs a virtual card, for the tests that hold it to its limits and for the benchmarks. */
#ifndef TESTS_SUPPORT_COSTS_H
#define TESTS_SUPPORT_COSTS_H

#include "host/schedule/session.h"

enum { MOST_DISPATCHER_INSTRUCTIONS = 220, MOST_CORE_INSTRUCTIONS = 160, MOST_LAUNCH_MICROSECONDS = 2 };

#define EMPTY_KERNEL(role)                                                \
    "#include <komorebi/device/" role ".h>\n"                             \
    "static bool nothing(const km_command_t *command) { return true; }\n" \
    "void kernel_main(void) { km_" role "_run(nothing); }\n"

typedef struct {
    double instructions, messages;
} cost_t;

typedef struct {
    cost_t dispatcher, core;
} command_cost_t;

static inline void add_cost(cost_t *cost, km_session_t *session, uint32_t xy, double weight) {
    kmi_counts_t counts;
    session->card.transport->table->count_tile(session->card.transport, xy, &counts);
    cost->messages += weight * (double)counts.noc_messages;
    for (uint32_t processor = 0; processor < KMI_PROCESSORS; processor++) {
        cost->instructions += weight * (double)counts.instructions[processor];
    }
}

static inline void send_and_wait(km_run_t *run, uint32_t cores) {
    km_handle_t handle;
    KM_CHECK(km_run_submit(run, &(km_command_t){.group = {0, cores}}, &handle));
    KM_CHECK(km_run_wait(run, handle, KM_FOREVER, NULL));
}

static inline void launch_and_wait(km_session_t *session, km_kernel_t *kernel, uint32_t cores) {
    km_handle_t handle;
    KM_CHECK(km_launch_with(kernel, km_grid_1d((int32_t)cores), NULL, 0,
                            &(km_launch_options_t){.group = {0, cores}}, &handle));
    KM_CHECK(km_session_wait(session, handle, KM_FOREVER, NULL));
}

static inline km_kernel_t *empty_launched_kernel(km_session_t *session) {
    km_kernel_t *kernel;
    KM_CHECK(km_kernel_from_string(session, "#include <komorebi/device/loop.h>\nvoid nothing(void) {}\n",
                                   "nothing", &kernel));
    return kernel;
}

static inline km_program_t *empty_program(bool three_kernels) {
    km_program_t *program;
    KM_CHECK(km_program_create("empty", NULL, &program));
    KM_CHECK(km_program_source(program, KM_WRITER, EMPTY_KERNEL("writer")));
    if (three_kernels) {
        KM_CHECK(km_program_source(program, KM_READER, EMPTY_KERNEL("reader")));
        KM_CHECK(km_program_source(program, KM_COMPUTE, EMPTY_KERNEL("compute")));
    }
    return program;
}

/* The mean over many empty commands, each waited for, which go to one run or to two in turn. The core is the
 * first of the group. */
static inline command_cost_t cost_of_command(bool three_kernels, uint32_t cores, uint32_t run_count) {
    enum { COMMANDS = 1000, MOST_RUNS = 2 };
    km_session_t *session;
    km_program_t *program = empty_program(three_kernels);
    km_run_t *runs[MOST_RUNS];
    command_cost_t cost = {0};
    KM_CHECK(km_session_open("virtual", &session));
    for (uint32_t index = 0; index < run_count; index++) {
        KM_CHECK(km_session_load(session, program, &runs[index]));
    }
    for (uint32_t index = 0; index < run_count; index++) {
        send_and_wait(runs[index], cores);
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int sent = 0; sign > 0 && sent < COMMANDS; sent++) {
            send_and_wait(runs[sent % run_count], cores);
        }
        add_cost(&cost.dispatcher, session, session->card.facts.dispatcher_xy, (double)sign / COMMANDS);
        add_cost(&cost.core, session, kmi_core_xy(&session->card, 0), (double)sign / COMMANDS);
    }
    km_session_close(session);
    km_program_destroy(program);
    return cost;
}

/* What a change between an empty command and an empty launch costs the first of their cores. Two orders of
 * the same work differ by four changes. */
static inline cost_t cost_of_change_to_launch(bool three_kernels, uint32_t cores) {
    enum { ROUNDS = 200 };
    static const char *const turns[] = {"clclcl", "ccclll", "clclcl"}; /* the first settles both in L1 */
    static const double weights[] = {0, -1.0 / 4 / ROUNDS, 1.0 / 4 / ROUNDS};
    km_session_t *session;
    km_program_t *program = empty_program(three_kernels);
    km_run_t *run;
    cost_t cost = {0};
    KM_CHECK(km_session_open("virtual", &session));
    KM_CHECK(km_session_load(session, program, &run));
    km_kernel_t *kernel = empty_launched_kernel(session);
    for (uint32_t part = 0; part < 3; part++) {
        add_cost(&cost, session, kmi_core_xy(&session->card, 0), -weights[part]);
        for (uint32_t sent = 0; sent < 6 * ROUNDS; sent++) {
            turns[part][sent % 6] == 'c' ? send_and_wait(run, cores)
                                         : launch_and_wait(session, kernel, cores);
        }
        add_cost(&cost, session, kmi_core_xy(&session->card, 0), weights[part]);
    }
    km_session_close(session);
    km_program_destroy(program);
    return cost;
}

/* Predicted microseconds for each step of a list that launches that many empty kernels in turn, each with
 * three tensors and a number, on all the cores of a timed card. */
static inline double predicted_launch_gap(const char *card, uint32_t kernel_count) {
    enum { STEPS = 100 };
    static const char source[] = "#include <komorebi/device/loop.h>\n"
                                 "#define TENSOR km_float32_tensor_t *\n"
                                 "void first(TENSOR x, TENSOR y, TENSOR z, float a) {}\n"
                                 "void second(TENSOR x, TENSOR y, TENSOR z, float a) {}\n";
    km_session_t *session;
    km_kernel_t *kernels[2];
    km_tensor_t *tensors[3];
    km_list_t *list;
    km_handle_t handle;
    km_event_t event;
    double microseconds = 0;
    KM_CHECK(km_session_open(card, &session));
    KM_CHECK(km_kernel_from_string(session, source, "first", &kernels[0]));
    KM_CHECK(km_kernel_from_string(session, source, "second", &kernels[1]));
    for (uint32_t index = 0; index < 3; index++) {
        KM_CHECK(km_tensor_create(session, KM_FLOAT32, KM_ROWS, 1, (uint32_t[]){16}, &tensors[index]));
    }
    KM_CHECK(km_list_create(session, &list));
    km_launch_options_t options = {.group = {0, km_session_cores(session)}};
    for (uint32_t step = 0; step < STEPS; step++) {
        KM_CHECK(km_list_launch_with(list, kernels[step % kernel_count],
                                     km_grid_1d((int32_t)options.group.count),
                                     KM_ARGUMENTS(tensors[0], tensors[1], tensors[2], 2.0), &options));
    }
    for (uint32_t round = 0; round < 2; round++) { /* the first brings the kernels into L1 */
        KM_CHECK(km_list_schedule(list, &handle));
        KM_CHECK(km_session_wait(session, handle, KM_FOREVER, &event));
    }
    KM_CHECK(km_event_microseconds(&event, &microseconds));
    km_session_close(session);
    return microseconds / STEPS;
}

#endif
