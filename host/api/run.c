/* Loading and stopping a run. */
#include "host/api/run.h"

#include "host/base/interrupt.h"
#include "host/debugger/debugger.h"
#include "host/diagnose/watch.h"
#include "host/execute/cores.h"
#include "host/launch/cores.h"
#include "host/observe/observer.h"
#include "host/schedule/recovery.h"
#include "host/toolchain/checks.h"

static km_status_t examine_set_up(km_run_t *run, kmi_watchdog_t *watchdog) {
    km_session_t *session = run->session;
    kmi_failure_t *failure = NULL;
    kmi_text_t subject = {0};
    kmi_text_add(&subject, "the set-up of %s", kmi_text_string(&run->executable->title));
    km_status_t status = kmi_examine(session, (km_range_t){0, km_session_cores(session)}, 0, watchdog, NULL,
                                     kmi_text_string(&subject), &failure);
    kmi_text_free(&subject);
    if (failure) {
        kmi_show_failure(session, run->executable, failure);
        status = kmi_failure_tell(failure);
        kmi_failure_release(failure);
    }
    return status;
}

static km_status_t await_loops(km_run_t *run) {
    km_session_t *session = run->session;
    kmi_card_t *card = &session->card;
    kmi_watchdog_t watchdog = {.deadline = run->deadline};
    kmi_stopwatch_t stopwatch = kmi_stopwatch_start(card->transport);
    uint32_t core = 0;
    for (uint64_t since = kmi_now();;) {
        KMI_TRY(kmi_find_unready_core(card, &core));
        if (core == kmi_card_cores(card)) {
            return kmi_observe_cores(session, (km_range_t){0, kmi_card_cores(card)});
        }
        KMI_TRY(kmi_observe_announced(session));
        watchdog.spent += kmi_stopwatch_lap(&stopwatch, card->transport);
        KMI_TRY(watchdog.spent > KMI_MILLISECOND ? examine_set_up(run, &watchdog) : KM_OK);
        kmi_unlock(session);
        km_status_t status = kmi_card_pause(card, since);
        kmi_relock(session);
        KMI_TRY(status);
        KMI_TRY(kmi_check_usable(session));
        KMI_TRY(kmi_check_interrupt());
    }
}

static km_status_t set_up(km_run_t *run) {
    km_session_t *session = run->session;
    KMI_TRY(kmi_check_usable(session));
    KMI_TRY(kmi_residency_admit(&session->residency, run->executable));
    kmi_begin_change(session);
    KMI_TRY(kmi_end_change(session, run->executable));
    KMI_TRY(session->debugger && kmi_residency_count(&session->residency) == 1 ? kmi_preload(run->executable)
                                                                               : KM_OK);
    KMI_TRY(kmi_order_cores(run->executable, KMI_ORDER_SET_UP, session->queue.epoch));
    kmi_debugger_begin(session->debugger);
    return await_loops(run);
}

static void unload_quietly(km_run_t *run, bool failed) {
    kmi_mute_errors(true);
    kmi_unload_program(run->session, run->executable, failed);
    kmi_mute_errors(false);
}

static km_status_t set_up_or_unload(km_session_t *session, void *context) {
    km_run_t *run = *(km_run_t **)context;
    km_status_t status = kmi_note_access(session, set_up(run));
    if (status != KM_OK && run->executable->residency) {
        unload_quietly(run, true);
    }
    return status;
}

static void free_run(km_run_t *run) {
    kmi_executable_release(run->executable);
    free(run);
}

static void undo_load(km_session_t *session, void *context, km_status_t status) {
    km_run_t *run = *(km_run_t **)context;
    if (status == KM_OK) {
        unload_quietly(run, false);
    }
    free_run(run);
    kmi_let_card_go(session);
}

/* Both run on every core, so they follow all that was submitted before them. If the caller leaves the errand,
 * its `tidy` lets the card go. */
static km_status_t load_or_stop(km_session_t *session, kmi_errand_t *errand) {
    KMI_TRY(kmi_await_submitted(session, KMI_NEVER));
    KMI_TRY(kmi_hold_card(session));
    km_status_t status = kmi_run_errand(session, errand);
    if (!errand->left) {
        kmi_let_card_go(session);
    }
    return status;
}

static km_status_t load(km_session_t *session, const km_program_t *program, km_run_t **out) {
    KMI_TRY(kmi_check_usable(session));
    km_run_t *run = malloc(sizeof *run);
    if (!run) {
        return KMI_OUT_OF_MEMORY("a run");
    }
    *run = (km_run_t){.session = session, .deadline = session->card.transport->default_deadline};
    kmi_image_t *image = NULL;
    kmi_unlock(session);
    km_status_t status = kmi_checked_image(program, kmi_checks_for(session->card.transport), &image);
    kmi_relock(session);
    status = status == KM_OK ? kmi_executable_create(image, &run->executable) : status;
    kmi_errand_t errand = {set_up_or_unload, undo_load, &run, sizeof(km_run_t *), false};
    status = status == KM_OK ? load_or_stop(session, &errand) : status;
    if (status != KM_OK) {
        if (!errand.left) {
            free_run(run);
        }
        return status;
    }
    run->earlier = session->latest_run;
    *out = session->latest_run = run;
    return KM_OK;
}

km_status_t km_session_load(km_session_t *session, const km_program_t *program, km_run_t **out) {
    KMI_REQUIRE(out);
    *out = NULL;
    KMI_REQUIRE(session);
    KMI_REQUIRE(program);
    KMI_TRY(kmi_enter(session));
    km_status_t status = load(session, program, out);
    kmi_observer_flush(session);
    return kmi_leave(session, status);
}

static void mark_stopped(km_run_t *run) {
    kmi_executable_release(run->executable);
    run->executable = NULL;
    run->stage = KMI_RUN_STOPPED;
}

static km_status_t unload(km_session_t *session, void *context) {
    km_run_t *run = *(km_run_t **)context;
    km_status_t status = kmi_unload_program(session, run->executable, false);
    mark_stopped(run);
    return status;
}

static void end_stop(km_session_t *session, void *context, km_status_t status) {
    (void)context, (void)status;
    kmi_let_card_go(session);
}

/* One that has been left to finish by itself is as good as done: all later work waits for it. */
static km_status_t stop(km_run_t *run) {
    km_session_t *session = run->session;
    KMI_TRY(kmi_check_live(run));
    run->stage = KMI_RUN_STOPPING;
    kmi_errand_t errand = {unload, end_stop, &run, sizeof(km_run_t *), false};
    km_status_t status = load_or_stop(session, &errand);
    if (status == KM_ERROR_INTERRUPTED && !errand.left && run->executable) {
        run->stage = KMI_RUN_LIVE;
    }
    KMI_TRY(errand.left ? KM_OK : status);
    kmi_observer_flush(session);
    return kmi_report_outstanding(&session->failures, false);
}

km_status_t km_run_stop(km_run_t *run) {
    KMI_REQUIRE(run);
    KMI_TRY(kmi_enter(run->session));
    return kmi_leave(run->session, stop(run));
}

void kmi_runs_halt(km_session_t *session) {
    if (session->residency.card) {
        kmi_halt_card(session);
    }
    session->residency.store.abandoned = true;
    for (km_run_t *run = session->latest_run; run; run = run->earlier) {
        mark_stopped(run);
    }
}

void kmi_runs_free(km_session_t *session) {
    while (session->latest_run) {
        km_run_t *run = session->latest_run;
        session->latest_run = run->earlier;
        free(run);
    }
}
