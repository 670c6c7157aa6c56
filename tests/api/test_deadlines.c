/* Deadlines of single commands and of work on whole tensors, and the wait within a recovery. */
#include "host/base/clock.h"
#include "host/launch/launch.h"
#include "tests/support/commands.h"

static void load_on_plain_card(void) {
    setenv("KOMOREBI_CARD", "virtual", 1);
    load_commands();
}

TestSuite(deadlines, .init = load_on_plain_card, .fini = close_rig);

static km_status_t submit_with(km_command_t command, km_command_options_t options, km_handle_t *out) {
    return km_run_submit_with(rig.run, &command, &options, out);
}

Test(deadlines, a_command_may_have_its_own) {
    km_tensor_t *gate = closed_gate();
    km_handle_t patient, hasty;
    km_event_t event;
    OK(submit_with(COMMAND(SPIN, 1, 1, 0), (km_command_options_t){.deadline = 0.05}, &hasty));
    OK(km_run_set_deadline(rig.run, 0.001));
    OK(submit_with(COMMAND(GATE, 0, 1, 0, km_tensor_id(gate)),
                   (km_command_options_t){.deadline = KM_FOREVER, .tag = 1ULL << 40}, &patient));
    FAILS(KM_ERROR_DEADLINE, wait_for(hasty), "deadline of 0.05 s", "raise the deadline in its options");
    FAILS(KM_ERROR_DEADLINE, run_command(COMMAND(SPIN, 2, 1, 0)), "deadline of 0.001 s",
          "raise the deadline with km_run_set_deadline");
    open_gate(gate);
    OK(km_session_wait(rig.session, patient, KM_FOREVER, &event));
    cr_assert_eq(km_event_tag(&event), 1ULL << 40);

    km_command_t nothing = COMMAND(NOTHING, 0, 1, 0);
    FAILS(KM_ERROR_ARGUMENT, submit_with(nothing, (km_command_options_t){.deadline = -2}, NULL), "is -2 s");
    FAILS(KM_ERROR_ARGUMENT, submit_with(nothing, (km_command_options_t){.reserved = {1}}, NULL), "reserved");
}

Test(deadlines, a_recorded_command_keeps_its_deadline_and_says_so) {
    km_command_t spin = COMMAND(SPIN, 0, 1, 0);
    km_list_t *list;
    km_graph_t *graph;
    km_handle_t handle;
    OK(km_run_set_deadline(rig.run, 0.01));
    OK(km_list_create(rig.session, &list));
    OK(km_list_command(list, rig.run, &spin, NULL));
    OK(km_run_set_deadline(rig.run, KM_FOREVER));
    OK(km_list_set_word(list, 0, 9, 1));
    OK(km_list_schedule(list, &handle));
    FAILS(KM_ERROR_DEADLINE, wait_for(handle), "of 0.01 s", "with km_run_set_deadline, and record it again");

    OK(km_graph_create("hasty", &graph));
    OK(km_graph_add_command(graph, rig.run, &(km_node_t){.command = spin},
                            &(km_command_options_t){.deadline = 0.02}, NULL));
    OK(km_run_submit_graph(rig.run, graph, &handle));
    km_graph_destroy(graph);
    FAILS(KM_ERROR_DEADLINE, wait_for(handle), "of 0.02 s", "in its options, and record it again");
}

static double deadline_of_fill(km_tensor_t *tensor) {
    kmi_dispatch_t fill;
    OK(kmi_enter(rig.session));
    OK(kmi_bind_fill(tensor, 0, &fill));
    double deadline = fill.deadline;
    kmi_dispatch_release(&fill);
    kmi_leave(rig.session, KM_OK);
    return deadline;
}

Test(deadlines, of_whole_tensors_grow_with_them_unless_one_is_set) {
    km_tensor_t *small = TENSOR(KM_FLOAT32, KM_TILED, 32, 32),
                *huge = TENSOR(KM_FLOAT32, KM_TILED, 65536, 32768);
    cr_assert_eq(deadline_of_fill(small), 10);
    cr_assert_eq(deadline_of_fill(huge), 650);
    OK(km_run_stop(rig.run));
    OK(km_session_set_deadline(rig.session, 0.001));
    FAILS(KM_ERROR_DEADLINE, km_tensor_sum(huge, &(double){0}), "a reduction passed its deadline of 0.001 s",
          "km_session_set_deadline");
    OK(km_session_set_deadline(rig.session, KM_FOREVER));
    cr_assert_eq(deadline_of_fill(small), KM_FOREVER);
}

enum { FAILING_CORES = 100 };

/* As if each core were in a tile call that does not end. */
static void set_engines_busy(uint32_t busy) {
    kmi_card_t *card = &rig.session->card;
    OK(kmi_enter(rig.session));
    for (uint32_t core = 0; core < FAILING_CORES; core++) {
        OK(kmi_card_write_word(card, kmi_core_xy(card, core), KMI_CORE_ADDRESS(status.engine_busy), busy));
    }
    kmi_leave(rig.session, KM_OK);
}

static uint32_t engine_is_told_to_stop(void) {
    kmi_card_t *card = &rig.session->card;
    uint32_t stop = 0;
    OK(kmi_enter(rig.session));
    OK(kmi_card_read_word(card, kmi_core_xy(card, 0), KMI_CORE_ADDRESS(status.engine_stop), &stop));
    kmi_leave(rig.session, KM_OK);
    return stop;
}

Test(deadlines, other_work_goes_on_while_a_recovery_waits_for_tile_calls) {
    OK(kmi_enter(rig.session));
    rig.session->card.transport->default_deadline = 1e6; /* so that the recovery never gives up */
    kmi_leave(rig.session, KM_OK);
    set_engines_busy(true);
    km_handle_t failed = submit(COMMAND(REFUSE, 0, FAILING_CORES, 0));
    do {
        expect_pending(failed);
    } while (!engine_is_told_to_stop());
    cr_assert_eq(result_of(COMMAND(ECHO, FAILING_CORES, 1, KM_RESULT, 5)), 5);
    expect_pending(failed);
    set_engines_busy(false);
    FAILS(KM_ERROR_KERNEL, wait_for(failed), "core 0");
}

Test(deadlines, a_recovery_gives_up_on_tile_calls_that_never_end) {
    set_engines_busy(true);
    FAILS(KM_ERROR_KERNEL, run_command(COMMAND(REFUSE, 0, FAILING_CORES, 0)), "core 0");
    cr_assert_eq(result_of(COMMAND(ECHO, 0, 1, KM_RESULT, 5)), 5);
}

/* ---- Work that ends while the report of its deadline is being written ---- */

static km_tensor_t *late_gate;

/* The pause lets the card do whatever it would do next. One that is too short cannot fail the test. */
static void let_late_work_end(km_session_t *session, const kmi_failure_t *failure) {
    (void)failure;
    const uint32_t open[16] = {1};
    kmi_copy_t copy = {0};
    OK(kmi_plan_copy(late_gate, NULL, open, sizeof open, &copy));
    OK(kmi_copy(&session->card, &copy));
    for (uint64_t since = kmi_now(); kmi_now() - since < 50 * KMI_MILLISECOND;) {
        OK(kmi_card_pause(&session->card, since));
    }
}

static void end_late_work_in_its_report(void) {
    static kmi_hooks_t hooks;
    late_gate = closed_gate();
    OK(kmi_enter(rig.session));
    hooks = *rig.session->hooks;
    hooks.failed = let_late_work_end;
    rig.session->hooks = &hooks;
    kmi_leave(rig.session, KM_OK);
}

static void expect_nothing_behind_late_work_to_run(bool as_list) {
    const km_command_options_t hasty = {.deadline = 0.02};
    km_run_t *late = rig.run;
    load(program_in("tests/support/command_kernels"));
    uint32_t mixed = result_of(COMMAND(MIX, 0, 1, KM_RESULT, 1));
    end_late_work_in_its_report();
    km_tensor_t *stamps = closed_gate();
    km_command_t gate = COMMAND(GATE, 0, 1, 0, km_tensor_id(late_gate));
    km_command_t stamp = COMMAND(STAMP, 0, 1, 0, km_tensor_id(stamps), 0, 1);
    km_handle_t handle;
    if (as_list) {
        km_list_t *list;
        OK(km_list_create(rig.session, &list));
        OK(km_list_command(list, late, &gate, &hasty));
        OK(km_list_command(list, rig.run, &stamp, NULL));
        OK(km_list_schedule(list, &handle));
    } else {
        OK(km_run_submit_with(late, &gate, &hasty, &handle));
        OK(km_run_submit(rig.run, &stamp, NULL));
    }
    FAILS(KM_ERROR_DEADLINE, wait_for(handle), "deadline of 0.02 s");
    cr_assert_eq(result_of(COMMAND(PEEK, 0, 1, KM_RESULT, km_tensor_id(stamps), 0)), 0);
    cr_assert_eq(result_of(COMMAND(MIX, 0, 1, KM_RESULT, 0)), mixed * MIX_FACTOR, "its statics are lost");
}

Test(deadlines, a_command_that_ends_too_late_lets_no_other_program_begin) {
    expect_nothing_behind_late_work_to_run(false);
}

Test(deadlines, a_step_that_ends_too_late_lets_no_other_step_begin) {
    expect_nothing_behind_late_work_to_run(true);
}

/* No core is left in the failed node, so only the report can say whose it was. */
static void expect_only_the_second_node_to_restart(km_command_t failing, km_status_t expected) {
    km_run_t *guilty = rig.run;
    result_of(COMMAND(MIX, 0, 1, KM_RESULT, 1));
    load(program_in("tests/support/command_kernels"));
    uint32_t mixed = result_of(COMMAND(MIX, 0, 1, KM_RESULT, 1)), restarted = 0;
    const km_command_options_t options = {.deadline = expected == KM_ERROR_DEADLINE ? 0.02 : KM_FOREVER};
    const km_node_t sound = {.command = COMMAND(NOTHING, 0, 1, 0)};
    km_graph_t *stream;
    km_handle_t handle;
    OK(km_stream_create("mixed", &stream));
    OK(km_graph_add_command(stream, rig.run, &sound, NULL, NULL));
    OK(km_graph_add_command(stream, guilty, &(km_node_t){.command = failing, .result_to = failing.flags != 0},
                            &options, NULL));
    OK(km_session_submit_graph(rig.session, stream, &handle));
    km_graph_destroy(stream);
    FAILS(expected, wait_for(handle), "node 1");
    cr_assert_eq(result_of(COMMAND(MIX, 0, 1, KM_RESULT, 0)), mixed * MIX_FACTOR, "its statics are lost");
    OK(km_run_call(guilty, &COMMAND(MIX, 0, 1, KM_RESULT, 0), &restarted));
    cr_assert_eq(restarted, FIRST_MIX * MIX_FACTOR);
}

Test(deadlines, a_node_that_ends_too_late_restarts_only_its_own_program) {
    end_late_work_in_its_report();
    expect_only_the_second_node_to_restart(COMMAND(GATE, 0, 1, 0, km_tensor_id(late_gate)),
                                           KM_ERROR_DEADLINE);
}

Test(deadlines, so_does_a_node_that_gives_no_result) {
    expect_only_the_second_node_to_restart(COMMAND(NOTHING, 0, 1, KM_RESULT), KM_ERROR_KERNEL);
}
