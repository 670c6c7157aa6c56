/* A list goes to the card as one command, and each step is still a dispatch of its own. */
#include <string.h>

#include "host/schedule/session.h"
#include "tests/launch/launches.h"

TestSuite(batches, .init = open_rig, .fini = close_rig);

static km_kernel_t *kernel(const char *entry) { return kernel_in("batches.c", entry); }

static km_list_t *new_list(void) {
    km_list_t *list;
    OK(km_list_create(rig.session, &list));
    return list;
}

static km_status_t run_list(km_list_t *list) {
    km_handle_t handle;
    OK(km_list_schedule(list, &handle));
    return wait_for(handle);
}

/* The dispatcher keeps the latest completion of each slot. */
static uint32_t completions(void) {
    kmi_completion_t kept[KMI_SLOTS];
    uint32_t count = 0;
    kmi_relock(rig.session);
    OK(kmi_card_read(&rig.session->card, rig.session->card.facts.dispatcher_xy,
                     KMI_DISPATCHER_ADDRESS(outgoing), kept, sizeof kept));
    kmi_unlock(rig.session);
    for (uint32_t slot = 0; slot < KMI_SLOTS; slot++) {
        count += kept[slot].sequence != 0;
    }
    return count;
}

/* Steps of any width, whose order shows in the value. Gives what they make of it. */
static uint32_t add_mixes(km_list_t *list, km_tensor_t *x, uint32_t steps, uint32_t value) {
    km_kernel_t *mix = kernel("mix");
    for (uint32_t step = 0; step < steps; step++) {
        uint32_t first = step * 7 % km_session_cores(rig.session);
        km_launch_options_t options = {
            .group = {first, 1 + step * 5 % (km_session_cores(rig.session) - first)}};
        OK(km_list_launch_with(list, mix, km_grid_1d(1), KM_ARGUMENTS(x, step), &options));
        value = value * 31 + step;
    }
    return value;
}

Test(batches, a_list_is_one_command_and_runs_in_order) {
    km_tensor_t *x = TENSOR(KM_UINT32, KM_ROWS, 1);
    km_list_t *list = new_list();
    uint32_t expected = add_mixes(list, x, sized(100, 10), 0);
    OK(KM_LAUNCH(kernel("mix"), km_grid_1d(1), x, 0));
    EXPECT_VALUES(x, 0);
    uint32_t before = completions();
    OK(run_list(list));
    cr_assert_eq(completions(), before + 1);
    EXPECT_VALUES(x, expected);
}

Test(batches, large_arguments_and_more_steps_than_one_spool_holds) {
    struct {
        uint32_t words[450];
    } large;
    km_tensor_t *x = TENSOR(KM_UINT32, KM_ROWS, 1);
    km_list_t *list = new_list();
    km_kernel_t *mix_last = kernel("mix_last");
    uint32_t expected = 0;
    for (uint32_t step = 0; step < sized(KMI_SPOOL_BYTES / sizeof large + 10, 4); step++) {
        large.words[KMI_COUNT(large.words) - 1] = step;
        OK(KM_LIST_LAUNCH(list, mix_last, km_grid_1d(1), x, KM_STRUCT(large)));
        expected = expected * 31 + step;
    }
    expected = add_mixes(list, x, 3, expected);
    OK(run_list(list));
    EXPECT_VALUES(x, expected);
}

Test(batches, more_lists_than_spools_wait_their_turn_across_a_wrap_of_the_numbers) {
    km_tensor_t *x = TENSOR(KM_UINT32, KM_ROWS, 1);
    km_list_t *list = new_list();
    uint32_t expected = 0;
    kmi_relock(rig.session);
    rig.session->queue.sequence = UINT32_MAX - 10;
    kmi_unlock(rig.session);
    add_mixes(list, x, 3, 0);
    for (uint32_t round = 0; round < sized(3 * KMI_SPOOLS, 5); round++) {
        OK(km_list_schedule(list, NULL));
        expected = ((expected * 31 + 0) * 31 + 1) * 31 + 2;
    }
    EXPECT_VALUES(x, expected);
}

Test(batches, a_failed_step_is_named_and_stops_the_rest) {
    km_tensor_t *x = TENSOR(KM_UINT32, KM_ROWS, 1);
    km_list_t *list = new_list();
    km_handle_t handle, later;
    uint32_t expected = add_mixes(list, x, sized(40, 3), 0);
    OK(KM_LIST_LAUNCH(list, kernel("refuse"), km_grid_1d(1), 0));
    add_mixes(list, x, 5, 0);
    for (uint32_t round = 0; round < 2; round++) {
        OK(km_tensor_fill(x, 0));
        OK(km_list_schedule(list, &handle));
        OK(km_list_schedule(list, &later));
        FAILS(KM_ERROR_KERNEL, wait_for(handle), "the launch of refuse failed", "batches.c:");
        cr_assert_eq(wait_for(later), KM_ERROR_CANCELLED);
        EXPECT_VALUES(x, expected);
    }
}

Test(batches, each_step_has_its_own_deadline) {
    km_tensor_t *x = TENSOR(KM_UINT32, KM_ROWS, 1);
    km_list_t *list = new_list();
    uint32_t expected = add_mixes(list, x, 3, 0);
    OK(km_list_launch_with(list, kernel("spin"), km_grid_1d(1), NULL, 0,
                           &(km_launch_options_t){.deadline = 0.05}));
    add_mixes(list, x, 3, 0);
    FAILS(KM_ERROR_DEADLINE, run_list(list), "the launch of spin", "0.05 s");
    EXPECT_VALUES(x, expected);
}

/* The last step puts every core in the batch's command, though the running one has only core 0. */
Test(batches, work_behind_a_narrow_step_is_not_blamed_for_its_time) {
    km_list_t *list = new_list();
    km_handle_t handle, behind;
    km_kernel_t *refuse = kernel("refuse");
    uint32_t cores = km_session_cores(rig.session);
    OK(km_list_launch_with(list, kernel("spin"), km_grid_1d(1), NULL, 0,
                           &(km_launch_options_t){.deadline = 0.2}));
    OK(KM_LIST_LAUNCH(list, refuse, km_grid_1d(1 << 20), 1));
    OK(km_list_schedule(list, &handle));
    OK(km_launch_with(
        refuse, km_grid_1d(1), KM_ARGUMENTS(1),
        &(km_launch_options_t){.group = {cores - 1, 1}, .flags = KM_UNORDERED, .deadline = 0.01}, &behind));
    FAILS(KM_ERROR_CANCELLED, wait_for(behind), "the launch of spin");
    FAILS(KM_ERROR_DEADLINE, wait_for(handle), "the launch of spin", "0.2 s");
}

static void keep_line(const km_line_t *line, void *lines) {
    kmi_text_add(lines, "%s %s;", line->kernel, line->text);
}

Test(batches, lines_of_early_steps_are_out_by_the_end) {
    kmi_text_t lines = {0};
    km_list_t *list = new_list();
    OK(km_session_on_line(rig.session, keep_line, &lines));
    OK(km_list_launch_with(list, kernel("say"), km_grid_1d(1), KM_ARGUMENTS(1),
                           &(km_launch_options_t){.group = {5, 1}}));
    OK(KM_LIST_LAUNCH(list, kernel("refuse"), km_grid_1d(1), 1));
    OK(run_list(list));
    OK(km_session_on_line(rig.session, NULL, NULL));
    cr_assert_str_eq(kmi_text_string(&lines), "say 1;");
    kmi_text_free(&lines);
}
