/* Card names, and what ends a session: the close, a fork, a card that vanishes. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/schedule/recovery.h"
#include "host/schedule/session.h"
#include "tests/support/commands.h"

static void expect_card(const char *name, const char *usual, uint32_t cores, uint32_t banks) {
    km_session_t *session = NULL;
    km_card_info_t info;
    OK(km_session_open(name, &session));
    OK(km_session_info(session, &info));
    cr_assert_str_eq(km_session_card(session), usual);
    cr_assert(info.cores == cores && km_session_cores(session) == cores && info.dram_banks == banks);
    km_session_close(session);
}

Test(sessions, are_opened_by_name) {
    km_session_t *session = NULL;
    expect_card(NULL, "virtual", 130, 8);
    expect_card("  Virtual:P150\n", "virtual:p150", 110, 8);
    setenv("KOMOREBI_CARD", "virtual:p100a", 1);
    expect_card(" ", "virtual:p100a", 110, 7);
    expect_card("virtual", "virtual", 130, 8);
    FAILS(KM_ERROR_NO_CARD, km_session_open("virtaul", &session), "\"virtaul\"", "virtual:p150",
          "ttsim:PATH");
    FAILS(KM_ERROR_NO_CARD, km_session_open("ttsim", &session), "path");
    FAILS(KM_ERROR_NO_CARD, km_session_open("ttsim:/no/such/library.so", &session), "/no/such/library.so");
    setenv("KOMOREBI_CARD", "nonsense", 1);
    FAILS(KM_ERROR_NO_CARD, km_session_open(NULL, &session), "KOMOREBI_CARD", "nonsense");
    setenv("KOMOREBI_RACES", "maybe", 1);
    FAILS(KM_ERROR_ARGUMENT, km_session_open("virtual", &session), "KOMOREBI_RACES", "maybe");
    cr_assert_null(session);
}

typedef struct {
    pthread_t thread;
    km_handle_t handle;
    km_tensor_t *tensor;
    km_status_t status;
    char message[256];
} waiter_t;

static void *wait_in_some_way(void *argument) {
    waiter_t *waiter = argument;
    uint32_t values[16];
    waiter->status = waiter->handle   ? km_session_wait(rig.session, waiter->handle, KM_FOREVER, NULL)
                     : waiter->tensor ? km_tensor_read(waiter->tensor, values, sizeof values)
                                      : km_session_sync(rig.session, KM_FOREVER);
    snprintf(waiter->message, sizeof waiter->message, "%s", km_last_error());
    return NULL;
}

static uint32_t count_waiters(void) {
    kmi_relock(rig.session);
    uint32_t count = rig.session->service.waiters;
    kmi_unlock(rig.session);
    return count;
}

static void expect_all_released(void (*upset)(void), km_status_t status, const char *phrase) {
    static uint32_t values[16];
    km_tensor_t *tensor = closed_gate();
    waiter_t waiters[4] = {{.handle = submit(COMMAND(SPIN, 0, 2, 0))}, {.tensor = tensor}};
    OK(km_tensor_read_async(tensor, (km_range_t){0, 16}, values, sizeof values, &waiters[0].handle, 1,
                            &waiters[2].handle));
    for (int index = 0; index < 4; index++) {
        cr_assert_eq(pthread_create(&waiters[index].thread, NULL, wait_in_some_way, &waiters[index]), 0);
    }
    while (count_waiters() < 4) {
        usleep(1000);
    }
    upset();
    for (int index = 0; index < 4; index++) {
        pthread_join(waiters[index].thread, NULL);
        cr_assert_eq(waiters[index].status, status, "waiter %d: %s", index, waiters[index].message);
        EXPECT_PHRASES(waiters[index].message, phrase);
    }
}

static void close_session(void) { km_session_close(rig.session); }

Test(sessions, release_every_waiter_at_the_close, .init = load_commands) {
    expect_all_released(close_session, KM_ERROR_CANCELLED, "closed");
}

/* The simulator exits at an access to a tile that does not exist. */
static void upset_simulator(void) {
    uint32_t word = 0;
    cr_assert_eq(kmi_card_read_word(&rig.session->card, KMI_XY(63, 63), 0, &word), KM_ERROR_CARD_LOST);
}

Test(sessions, tell_every_waiter_when_ttsim_exits, .fini = close_rig) {
    const char *library = getenv("KOMOREBI_TEST_TTSIM");
    if (!library || !*library) {
        cr_skip_test("KOMOREBI_TEST_TTSIM is not set");
    }
    setenv("KOMOREBI_CARD", kmi_path("ttsim:%s", library).text, 1);
    load_commands();
    expect_all_released(upset_simulator, KM_ERROR_CARD_LOST, "ttsim exited: ");
    FAILS(KM_ERROR_CARD_LOST, km_run_submit(rig.run, &COMMAND(NOTHING, 0, 1, 0), NULL), "ERROR");
    FAILS(KM_ERROR_CARD_LOST, km_run_stop(rig.run), "ttsim exited");
}

/* A batch's later steps are neither on the card nor in the backlog, and one transfer waits for a mark. */
Test(sessions, end_every_kind_of_work_with_a_lost_card, .init = load_commands, .fini = close_rig) {
    static uint32_t values[16];
    km_tensor_t *tensor = closed_gate();
    km_range_t rows = {0, 16};
    km_list_t *list;
    km_handle_t mark, handles[5];
    OK(km_run_set_deadline(rig.run, KM_FOREVER));
    OK(km_list_create(rig.session, &list));
    OK(km_list_command(list, rig.run, &COMMAND(SPIN, 0, 2, 0), NULL));
    OK(km_list_command(list, rig.run, &COMMAND(NOTHING, 0, 2, 0), NULL));
    OK(km_list_command(list, rig.run, &COMMAND(NOTHING, 0, 2, 0), NULL));
    OK(km_list_schedule(list, &handles[0]));
    handles[1] = submit(COMMAND(NOTHING, 0, 1, 0));
    OK(km_session_mark(rig.session, &mark));
    OK(km_tensor_read_async(tensor, rows, values, sizeof values, &mark, 1, &handles[2]));
    OK(km_tensor_write_async(tensor, rows, values, sizeof values, NULL, 0, &handles[3]));
    OK(km_list_schedule(list, &handles[4]));
    OK(kmi_enter(rig.session));
    kmi_leave(rig.session, kmi_note_access(rig.session, KMI_ERROR(KM_ERROR_CARD_LOST, "the card is gone")));
    for (size_t index = 0; index < KMI_COUNT(handles); index++) {
        FAILS(KM_ERROR_CARD_LOST, wait_for(handles[index]), "the card is gone");
    }
    OK(wait_for(mark));
}

static int act_as_child(km_tensor_t *tensor) {
    km_session_t *own = NULL;
    bool refused = km_run_submit(rig.run, &COMMAND(MIX, 0, 1, 0), NULL) == KM_ERROR_STOPPED &&
                   strstr(km_last_error(), "forked") && km_session_sync(rig.session, 0) == KM_ERROR_STOPPED;
    km_tensor_destroy(tensor);
    km_session_close(rig.session);
    bool opened = km_session_open("virtual", &own) == KM_OK;
    km_session_close(own);
    return refused && opened ? 0 : 1;
}

Test(sessions, are_dead_in_a_forked_child, .init = load_commands, .fini = close_rig) {
    km_tensor_t *gate = closed_gate();
    km_handle_t held = submit(COMMAND(GATE, 0, 1, 0, km_tensor_id(gate)));
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        _exit(act_as_child(gate));
    }
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
    open_gate(gate);
    OK(wait_for(held));
    cr_assert_eq(result_of(COMMAND(MIX, 0, 1, KM_RESULT)), FIRST_MIX * MIX_FACTOR);
}

Test(sessions, print_lines_to_standard_output_by_default, .init = enter_scratch, .fini = leave_scratch) {
    put_file("say/writer.c",
             "#include <komorebi/device/writer.h>\n"
             "static bool say(const km_command_t *c) { km_printf(\"%.1f\\n\", 0.5); return c; }\n"
             "void kernel_main(void) { km_writer_run(say); }\n");
    open_rig();
    load(program_in("say"));
    cr_assert(freopen("said", "w", stdout));
    OK(run_command(COMMAND(0, 6, 1, 0)));
    close_rig();
    cr_assert_str_eq(expect_shell(0, "cat said"), "core 6, writer: 0.5\n");
}
