#include "host/launch/cores.h"

#include "host/base/clock.h"
#include "host/blackhole/boot.h"
#include "host/blackhole/stopwatch.h"
#include "host/debugger/debugger.h"
#include "host/execute/cores.h"
#include "host/observe/observer.h"
#include "host/schedule/recovery.h"

static km_range_t all_cores(km_session_t *session) { return (km_range_t){0, kmi_card_cores(&session->card)}; }

static bool is_not_held(km_session_t *session, void *unused) {
    (void)unused;
    return !session->card_held;
}

static bool is_idle(km_session_t *session, void *unused) {
    (void)unused;
    return kmi_list_empty(&session->queue.on_card);
}

km_status_t kmi_hold_card(km_session_t *session) {
    KMI_TRY(kmi_await(session, is_not_held, NULL, KMI_NEVER));
    session->card_held = true;
    km_status_t status = kmi_await(session, is_idle, NULL, KMI_NEVER);
    if (status != KM_OK) {
        kmi_let_card_go(session);
    }
    return status;
}

void kmi_let_card_go(km_session_t *session) {
    session->card_held = false;
    kmi_progress(session);
    kmi_wake_waiters(session);
}

/* ---- Joining ---- */

void kmi_begin_change(km_session_t *session) {
    kmi_debugger_detach(session->debugger);
    session->debugger = NULL;
}

static km_status_t attach_debugger(km_session_t *session) {
    kmi_images_t images = {calloc(kmi_residency_count(&session->residency), sizeof(kmi_image_t *)), 0};
    if (!images.entries) {
        return KMI_OUT_OF_MEMORY("the debugger");
    }
    KMI_LIST_EACH (kmi_executable_t, executable, &session->residency.executables, link) {
        images.entries[images.count++] = executable->image;
    }
    km_status_t status = kmi_debugger_attach(&session->card, images, &session->debugger);
    free(images.entries);
    return status;
}

km_status_t kmi_end_change(km_session_t *session, const kmi_executable_t *newcomer) {
    bool runs = kmi_cores_run(&session->residency);
    KMI_TRY(newcomer && !runs ? kmi_note_access(session, kmi_trace_set_clock(session)) : KM_OK);
    KMI_TRY(kmi_debugger_wanted() && (newcomer || runs) ? attach_debugger(session) : KM_OK);
    session->queue.wants_kick = true;
    return newcomer ? kmi_note_access(
                          session, kmi_start_cores(newcomer, kmi_observed(session), session->queue.sequence))
                    : KM_OK;
}

/* ---- Leaving ---- */

km_status_t kmi_halt_card(km_session_t *session) {
    bool reachable = kmi_cores_run(&session->residency) && !kmi_card_is_lost(&session->failures);
    kmi_begin_change(session);
    km_status_t status = kmi_halt_all_cores(&session->residency, !reachable);
    status = reachable && status == KM_OK ? kmi_flow_halt_thread(session) : status;
    status = reachable && status == KM_OK ? kmi_observe_halted(session, all_cores(session)) : status;
    kmi_flow_forget_all(&session->flows);
    return kmi_note_access(session, status);
}

/* It reads that core and all after it, since on a served card that costs no more than one. */
km_status_t kmi_find_unready_core(kmi_card_t *card, uint32_t *core) {
    uint32_t ready[KMI_MOST_CORES];
    kmi_core_set_t cores = {0};
    kmi_core_set_add(&cores, (km_range_t){*core, kmi_card_cores(card) - *core});
    KMI_TRY(kmi_card_read_cores(card, &cores, KMI_CORE_ADDRESS(status.ready), ready, sizeof *ready));
    while (*core < kmi_card_cores(card) && ready[*core]) {
        ++*core;
    }
    return KM_OK;
}

static km_status_t have_cores_forget(km_session_t *session, kmi_executable_t *program) {
    kmi_card_t *card = &session->card;
    KMI_TRY(kmi_order_cores(program, KMI_ORDER_FORGET, session->queue.epoch));
    for (uint32_t core = 0; core < kmi_card_cores(card);) {
        KMI_TRY(kmi_card_expect(card, kmi_core_xy(card, core), KMI_CORE_ADDRESS(status.ready), true,
                                "put a program aside"));
        KMI_TRY(kmi_find_unready_core(card, &core));
    }
    return kmi_observe_halted(session, all_cores(session));
}

static km_status_t restart_without(km_session_t *session, kmi_executable_t *program) {
    kmi_residency_t *residency = &session->residency;
    kmi_card_t *card = &session->card;
    kmi_stopwatch_t stopwatch = kmi_stopwatch_start(card->transport);
    kmi_core_set_t cores = {0};
    bool stopped = false;
    kmi_core_set_add(&cores, all_cores(session));
    KMI_TRY(kmi_ask_cores_to_stop(residency, &cores));
    for (uint64_t since = kmi_now(), waited = 0; !stopped;
         waited += kmi_stopwatch_lap(&stopwatch, card->transport)) {
        KMI_TRY(kmi_card_pause(card, since));
        KMI_TRY(kmi_cores_may_be_reset(residency, &cores, waited, &stopped));
    }
    KMI_TRY(kmi_reset_cores(card, &cores));
    KMI_TRY(kmi_observe_halted(session, all_cores(session)));
    KMI_TRY(kmi_forget_failed(residency, all_cores(session), program));
    return kmi_restart_after_failure(residency, &cores, kmi_observed(session));
}

static km_status_t unload_beside_others(km_session_t *session, kmi_executable_t *program, bool failed) {
    KMI_TRY(session->flows.thread_program == program ? kmi_flow_halt_thread(session) : KM_OK);
    return failed ? restart_without(session, program) : have_cores_forget(session, program);
}

km_status_t kmi_unload_program(km_session_t *session, kmi_executable_t *program, bool failed) {
    km_status_t status = KM_OK;
    kmi_begin_change(session);
    if (kmi_residency_count(&session->residency) == 1) {
        status = kmi_halt_card(session);
    } else if (kmi_cores_run(&session->residency) && !kmi_card_is_lost(&session->failures) &&
               !session->closing) {
        status = kmi_note_access(session, unload_beside_others(session, program, failed));
    }
    kmi_residency_withdraw(program);
    KMI_TRY(status);
    KMI_TRY(session->closing ? KM_OK : kmi_end_change(session, NULL));
    kmi_debugger_begin(session->debugger);
    return KM_OK;
}
