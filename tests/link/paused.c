/* A server that is stopped by a signal, or by a relay in the middle of what it says. It goes on only after
 * the checks, so a call that waited for it would lose the card. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/link/client.h"
#include "host/schedule/session.h"
#include "tests/link/relay.h"
#include "tests/support/commands.h"

enum { ROWS = 2048, ROW_WORDS = 1024, WORDS = ROWS * ROW_WORDS }; /* more than a socket holds */

static pid_t server;
static km_program_t *program;
static int flag;
static uint32_t written[WORDS], read_back[WORDS];

static pid_t start_server(const char *card, const char *place) {
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        freopen("log", "a", stderr);
        execl(getenv("KOMOREBI"), "komorebi", "serve", "--card", card, "--listen", place, NULL);
        _exit(127);
    }
    return process;
}

static km_session_t *open_when_served(const char *card) {
    km_session_t *session = NULL;
    for (int tries = 0; km_session_open(card, &session) != KM_OK; tries++) {
        cr_assert_lt(tries, 6000, "%s", km_last_error());
        usleep(10000);
    }
    return session;
}

static void serve(void) {
    enter_scratch();
    server = start_server("virtual", "unix:card");
    km_session_close(open_when_served("unix:card"));
}

static void load_on(const char *card) {
    setenv("KOMOREBI_CARD", card, 1);
    open_rig();
    program = program_in(kmi_path("%s/tests/support/command_kernels", getenv("CHECKOUT")).text);
    OK(km_session_load(rig.session, program, &rig.run));
    OK(km_run_set_deadline(rig.run, KM_FOREVER));
    km_interrupt_on(&flag);
    for (uint32_t index = 0; index < WORDS; index++) {
        written[index] = index + 1;
    }
}

static void serve_and_load(void) {
    serve();
    load_on("unix:card");
}

static void end_server(void) {
    kill(server, SIGCONT);
    close_rig();
    km_program_destroy(program);
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    leave_scratch();
}

TestSuite(paused, .init = serve_and_load, .fini = end_server, .timeout = 120);

static void pause_server(void) {
    kill(server, SIGSTOP);
    waitpid(server, NULL, WUNTRACED);
}

static void resume_server(void) {
    flag = 0;
    kill(server, SIGCONT);
}

/* Unfinished work makes the session's thread ask about it sooner or later. */
static void await_stall(void) {
    for (bool stalled = false; !stalled; usleep(1000)) {
        kmi_relock(rig.session);
        stalled = kmi_is_stalled(rig.session);
        kmi_unlock(rig.session);
    }
}

static uint32_t mix(uint32_t value) {
    uint32_t result = 0;
    OK(km_run_call(rig.run, &COMMAND(MIX, 1, 1, KM_RESULT, value), &result));
    return result;
}

static void expect_written(km_tensor_t *tensor) {
    memset(read_back, 0, sizeof read_back);
    OK(km_tensor_read(tensor, read_back, sizeof read_back));
    cr_assert(memcmp(read_back, written, sizeof written) == 0);
}

Test(paused, every_timeout_holds_and_nothing_is_lost) {
    km_tensor_t *gate = closed_gate();
    km_download_t *download = NULL;
    const void *values = NULL;
    km_handle_t done = submit(COMMAND(NOTHING, 0, 1, 0));
    OK(km_session_sync(rig.session, KM_FOREVER));
    km_handle_t handle = submit(COMMAND(GATE, 0, 1, 0, km_tensor_id(gate)));
    OK(km_download_start(gate, &download));
    pause_server();
    /* The first wait is under way when the session's thread gets stuck; the others find it so. */
    FAILS(KM_ERROR_TIMEOUT, km_run_wait(rig.run, handle, 0.1, NULL), "timed out");
    await_stall();
    FAILS(KM_ERROR_TIMEOUT, km_session_wait(rig.session, handle, 0, NULL), "timed out");
    FAILS(KM_ERROR_TIMEOUT, km_session_wait_any(rig.session, &handle, 1, 0.01, NULL), "timed out");
    FAILS(KM_ERROR_TIMEOUT, km_session_sync(rig.session, 0.01), "timed out");
    FAILS(KM_ERROR_TIMEOUT, km_download_resolve(download, 0.01, &values, NULL), "goes on");
    OK(km_run_wait(rig.run, done, 0, NULL));
    resume_server();
    open_gate(gate);
    OK(km_run_wait(rig.run, handle, 100, NULL));
    OK(km_download_resolve(download, 100, &values, NULL));
    cr_assert_neq(*(const uint32_t *)values, 0);
}

/* With the socket full, and the session's thread in the middle of a question. */
Test(paused, calls_that_do_not_block_go_on_and_their_work_is_done_once) {
    km_tensor_t *large = TENSOR(KM_UINT32, KM_ROWS, ROWS, ROW_WORDS), *small = TENSOR(KM_UINT32, KM_ROWS, 4);
    km_download_t *sum = NULL;
    km_list_t *list = NULL;
    km_graph_t *graph = NULL;
    km_handle_t mark = 0, write = 0;
    size_t count = 1;
    const void *answer = NULL;
    OK(km_tensor_fill(small, 1));
    OK(km_list_create(rig.session, &list));
    OK(km_list_command(list, rig.run, &COMMAND(MIX, 1, 1, 0, 3), NULL));
    OK(km_graph_create("mix", &graph));
    OK(km_graph_add(graph, &(km_node_t){.command = COMMAND(MIX, 1, 1, 0, 4)}, &(uint32_t){0}));
    OK(km_session_sync(rig.session, KM_FOREVER));
    km_interrupt_on(NULL);
    pause_server();
    OK(km_tensor_write_async(large, (km_range_t){0, ROWS}, written, sizeof written, &mark, 0, &write));
    OK(km_run_submit(rig.run, &COMMAND(MIX, 1, 1, 0, 1), NULL));
    await_stall();
    OK(km_run_try_submit(rig.run, &COMMAND(MIX, 1, 1, 0, 2), 0, NULL));
    OK(km_list_schedule(list, NULL));
    OK(km_run_submit_graph(rig.run, graph, NULL));
    OK(km_tensor_fill(small, 5));
    OK(km_download_start_reduction(small, KM_TENSOR_SUM, &sum));
    OK(km_session_mark(rig.session, &mark));
    OK(km_session_release(rig.session, write));
    OK(km_session_check(rig.session));
    OK(km_session_collect(rig.session, &(km_event_t){0}, 1, &count));
    cr_assert(count == 0 && !km_download_is_ready(sum) && km_list_steps(list) == 1);
    km_tensor_destroy(TENSOR(KM_UINT32, KM_ROWS, 4));
    km_tensor_destroy(small);
    km_list_destroy(list);
    km_graph_destroy(graph);
    resume_server();
    OK(km_session_wait(rig.session, mark, KM_FOREVER, NULL));
    OK(km_download_resolve(sum, 0, &answer, NULL));
    cr_assert(*(const double *)answer == 20);
    uint32_t mixed = FIRST_MIX;
    for (uint32_t value = 1; value <= 5; value++) {
        mixed = mixed * MIX_FACTOR + value;
    }
    cr_assert_eq(mix(5), mixed);
    expect_written(large);
}

Test(paused, an_interrupt_ends_every_call_behind_unfinished_work) {
    km_tensor_t *tensor = TENSOR(KM_FLOAT32, KM_ROWS, 1);
    float value = 3;
    OK(km_tensor_write(tensor, &value, sizeof value));
    pause_server();
    km_handle_t handle = submit(COMMAND(NOTHING, 0, 1, 0));
    await_stall();
    flag = 1;
    km_status_t statuses[] = {
        km_run_wait(rig.run, handle, KM_FOREVER, NULL),
        km_session_sync(rig.session, KM_FOREVER),
        km_tensor_write(tensor, &(float){4}, sizeof value),
        km_tensor_read(tensor, &value, sizeof value),
        km_tensor_fill(tensor, 5), /* the first launch */
        km_tensor_sum(tensor, &(double){0}),
        km_session_load(rig.session, program, &(km_run_t *){NULL}),
        km_run_stop(rig.run),
        km_run_inspect(rig.run, 0, &(km_core_state_t){0}),
        km_run_print_state(rig.run, stderr),
        km_session_trace(rig.session, "trace"),
        km_session_check_races(rig.session, true),
        km_session_open("unix:card", &(km_session_t *){NULL}),
    };
    for (size_t index = 0; index < sizeof statuses / sizeof *statuses; index++) {
        cr_expect_eq(statuses[index], KM_ERROR_INTERRUPTED, "call %zu gave %d", index, statuses[index]);
    }
    resume_server();
    OK(km_run_wait(rig.run, handle, KM_FOREVER, NULL));
    OK(km_tensor_read(tensor, &value, sizeof value));
    cr_assert(value == 3 && access("trace", F_OK) != 0);
}

Test(paused, an_interrupted_write_is_done_wholly_or_not_at_all) {
    km_tensor_t *tensor = TENSOR(KM_UINT32, KM_ROWS, ROWS, ROW_WORDS);
    pause_server();
    flag = 1;
    OK(km_tensor_write(tensor, written, sizeof written));
    FAILS(KM_ERROR_INTERRUPTED, km_tensor_write(tensor, read_back, sizeof read_back),
          "unix:card was not answering");
    resume_server();
    expect_written(tensor);
}

Test(paused, a_close_ends_a_write_that_is_stuck) {
    km_tensor_t *tensor = TENSOR(KM_UINT32, KM_ROWS, ROWS, ROW_WORDS);
    km_handle_t handle = 0;
    pause_server();
    OK(km_tensor_write_async(tensor, (km_range_t){0, ROWS}, written, sizeof written, NULL, 0, &handle));
    FAILS(KM_ERROR_TIMEOUT, km_session_wait(rig.session, handle, 0.1, NULL), "timed out");
    alarm(KMI_LINK_PATIENCE - 5);
    km_session_close(rig.session);
    alarm(0);
    rig = (rig_t){0};
}

Test(paused, a_server_that_dies_meanwhile_loses_the_card) {
    pause_server();
    km_handle_t handle = submit(COMMAND(NOTHING, 0, 1, 0));
    await_stall();
    kill(server, SIGKILL);
    FAILS(KM_ERROR_CARD_LOST, km_run_wait(rig.run, handle, 100, NULL), "the connection has closed");
}

Test(paused, a_server_that_stays_silent_loses_the_card) {
    pause_server();
    kmi_client_set_patience(rig.session->card.transport, 1);
    km_handle_t handle = submit(COMMAND(NOTHING, 0, 1, 0));
    FAILS(KM_ERROR_CARD_LOST, km_run_wait(rig.run, handle, KM_FOREVER, NULL),
          "the server has not answered for 1 s");
    resume_server();
    FAILS(KM_ERROR_CARD_LOST, km_run_submit(rig.run, &COMMAND(NOTHING, 0, 1, 0), NULL), "has not answered");
    km_session_close(open_when_served("unix:card"));
}

/* What has been counted against the deadline of the only command. */
static uint64_t time_spent(void) {
    kmi_relock(rig.session);
    uint64_t spent = KMI_LIST_FIRST(&rig.session->queue.on_card, kmi_operation_t, line)->watchdog.spent;
    kmi_unlock(rig.session);
    return spent;
}

Test(paused, a_pause_is_not_counted_against_a_deadline) {
    km_tensor_t *gate = closed_gate();
    pause_server();
    uint64_t began = kmi_now();
    km_handle_t handle = submit(COMMAND(GATE, 0, 1, 0, km_tensor_id(gate)));
    await_stall();
    uint64_t before = time_spent(), paused_at = kmi_now();
    while (kmi_now() < paused_at + KMI_SILENT_AFTER) {
        usleep(1000);
    }
    uint64_t pause = kmi_now() - paused_at;
    resume_server();
    while (time_spent() == before) {
        usleep(1000);
    }
    uint64_t spent = time_spent();
    cr_assert_leq(spent, kmi_now() - began - pause);
    open_gate(gate);
    OK(km_run_wait(rig.run, handle, 100, NULL));
}

Test(paused, deadlines_pass_on_a_link_that_is_always_slow) {
    kmi_asking_t asking = {0};
    uint64_t counted = 0;
    for (int lap = 0; lap < 4; lap++) {
        asking.silent_in_lap = true;
        counted += kmi_discount_silence(&asking, KMI_SILENT_AFTER);
    }
    cr_assert_eq(counted, 3 * KMI_SILENT_AFTER);
}

Test(paused, a_signal_ends_a_server_whose_own_card_is_paused) {
    int ending = 1;
    close_rig();
    rig = (rig_t){0};
    pid_t outer = start_server("unix:card", "unix:outer");
    km_session_t *session = open_when_served("unix:outer");
    km_tensor_t *tensor = NULL;
    OK(km_tensor_create(session, KM_UINT32, KM_ROWS, 1, (uint32_t[]){1}, &tensor));
    pause_server();
    flag = 1;
    FAILS(KM_ERROR_INTERRUPTED, km_tensor_read(tensor, read_back, sizeof(uint32_t)), "not answering");
    kill(outer, SIGINT);
    alarm(KMI_LINK_PATIENCE - 5);
    waitpid(outer, &ending, 0);
    alarm(0);
    km_session_close(session);
    cr_assert_eq(ending, 0);
}

/* ---- In the middle of a call. The relay interrupts the call when it begins to hold bytes back. ---- */

static void relay_and_load(void) {
    serve();
    relay_start("relay", "card");
    load_on("unix:relay");
}

static void go_on(void) {
    relay_go_on();
    flag = 0;
}

static void end_relay(void) {
    go_on();
    close_rig();
    rig = (rig_t){0};
    relay_end();
    end_server();
}

TestSuite(cut_short, .init = relay_and_load, .fini = end_relay, .timeout = 120);

/* Within a header, within a payload, and some replies later. */
Test(cut_short, a_read_leaves_its_memory_alone_once_it_has_returned) {
    km_tensor_t *tensor = TENSOR(KM_UINT32, KM_ROWS, ROWS, ROW_WORDS);
    km_tensor_t *row = TENSOR(KM_UINT32, KM_ROWS, 1, WORDS / 4); /* which is read straight into its place */
    OK(km_tensor_write(tensor, written, sizeof written));
    OK(km_tensor_write(row, written, sizeof written / 4));
    for (const size_t *cut = (const size_t[]){5, 100000, 1500000, 0}; *cut; cut++) {
        relay_hold_after(*cut, &flag);
        FAILS(KM_ERROR_INTERRUPTED, km_tensor_read(row, read_back, sizeof read_back / 4), "not answering");
        FAILS(KM_ERROR_INTERRUPTED, km_tensor_read(tensor, read_back, sizeof read_back), "not answering");
        memset(read_back, 0, sizeof read_back);
        go_on();
        OK(km_run_inspect(rig.run, 0, &(km_core_state_t){0})); /* its answers come after theirs */
        cr_assert(read_back[0] == 0 && memcmp(read_back, read_back + 1, sizeof read_back - 4) == 0);
    }
    expect_written(tensor);
}

Test(cut_short, a_load_is_undone_and_a_stop_is_finished) {
    km_run_t *other = NULL;
    cr_assert_eq(mix(1), FIRST_MIX * MIX_FACTOR + 1);
    for (const size_t *cut = (const size_t[]){5, 3000, 0}; *cut; cut++) {
        relay_hold_after(*cut, &flag);
        FAILS(KM_ERROR_INTERRUPTED, km_session_load(rig.session, program, &other), "interrupted");
        go_on();
        OK(km_session_load(rig.session, program, &other));
        relay_hold_after(*cut, &flag);
        OK(km_run_stop(other));
        cr_assert(__atomic_load_n(&flag, __ATOMIC_SEQ_CST));
        FAILS(KM_ERROR_STOPPED, km_run_submit(other, &COMMAND(NOTHING, 0, 1, 0), NULL), "stopped");
        go_on();
        OK(km_run_call(rig.run, &COMMAND(NOTHING, 0, rig.cores, 0), NULL));
    }
    cr_assert_eq(mix(2), (FIRST_MIX * MIX_FACTOR + 1) * MIX_FACTOR + 2);
    kmi_relock(rig.session);
    size_t loaded = kmi_residency_count(&rig.session->residency);
    kmi_unlock(rig.session);
    cr_assert_eq(loaded, 1);
}

Test(cut_short, the_launch_that_starts_the_cores_can_be_made_again) {
    km_tensor_t *tensor = TENSOR(KM_FLOAT32, KM_ROWS, 3);
    double sum = 0;
    OK(km_run_stop(rig.run));
    rig.run = NULL;
    relay_hold_after(5, &flag);
    FAILS(KM_ERROR_INTERRUPTED, km_tensor_fill(tensor, 9), "not answering");
    go_on();
    OK(km_tensor_sum(tensor, &sum));
    cr_assert(sum == 0);
    OK(km_tensor_fill(tensor, 2));
    OK(km_tensor_sum(tensor, &sum));
    cr_assert(sum == 6);
}

Test(cut_short, a_look_at_the_cores_is_dropped) {
    relay_hold_after(1000, &flag);
    FAILS(KM_ERROR_INTERRUPTED, km_run_print_state(rig.run, stderr), "not answering");
    go_on();
    OK(km_run_inspect(rig.run, 0, &(km_core_state_t){0}));
    relay_hold_after(5, &flag);
    FAILS(KM_ERROR_INTERRUPTED, km_session_trace(rig.session, "trace"), "not answering");
    go_on();
    OK(km_session_trace(rig.session, NULL));
    cr_assert_eq(mix(1), FIRST_MIX * MIX_FACTOR + 1);
}

/* The server falls silent again and again while the failure is found and the cores are restarted. */
Test(cut_short, work_that_is_queued_during_a_recovery_is_cancelled_or_run_as_ever) {
    enum { TURNS = 24, BYTES_IN_A_TURN = 1000 };
    static int held;
    km_handle_t same_core[TURNS];
    uint32_t mixed = FIRST_MIX;
    relay_hold_after(0, &held);
    km_handle_t failing = submit(COMMAND(REFUSE, 0, 1, 0, 0, 0, 0));
    await_stall();
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        same_core[turn] = submit(COMMAND(NOTHING, 0, 1, 0));
        OK(km_run_submit(rig.run, &COMMAND(MIX, 1, 1, 0, turn), NULL));
        mixed = mixed * MIX_FACTOR + turn;
        km_tensor_destroy(TENSOR(KM_UINT32, KM_ROWS, 4));
        relay_hold_after(BYTES_IN_A_TURN, &held);
        km_status_t status = km_session_sync(rig.session, 0.02);
        cr_assert(status == KM_OK || status == KM_ERROR_TIMEOUT, "%s", km_last_error());
    }
    go_on();
    FAILS(KM_ERROR_KERNEL, km_run_wait(rig.run, failing, KM_FOREVER, NULL), "returned false");
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        cr_assert_eq(km_run_wait(rig.run, same_core[turn], KM_FOREVER, NULL), KM_ERROR_CANCELLED);
    }
    cr_assert_eq(mix(0), mixed * MIX_FACTOR);
    OK(km_run_call(rig.run, &COMMAND(NOTHING, 0, 1, 0), NULL));
}
