#include "host/schedule/service.h"

#include "host/base/clock.h"
#include "host/base/interrupt.h"
#include "host/base/numbers.h"
#include "host/base/thread.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

/* The thread stays up for a while after the last work, so that a stream of short commands need not wake it
 * for each. */
enum { TICK_MILLISECONDS = 2, IDLE_TICKS = 50 };

static void wait_for_card(km_session_t *session, uint32_t seen, uint64_t until) {
    kmi_transport_t *transport = session->card.transport;
    bool lost = kmi_card_is_lost(&session->failures);
    km_status_t status = KM_OK;
    session->queue.wants_kick = false;
    kmi_unlock(session);
    if (lost) {
        kmi_beacon_sleep(transport->beacon, seen, until);
    } else {
        status = transport->table->wait(transport, seen, until);
    }
    kmi_relock(session);
    if (status != KM_OK) {
        kmi_lose_card(session);
    }
}

km_status_t kmi_await(km_session_t *session, kmi_condition_t *condition, void *context, uint64_t until) {
    kmi_transport_t *transport = session->card.transport;
    uint64_t paused = until != KMI_NEVER ? kmi_paused_time(transport) : 0;
    for (bool has_slept = false;; has_slept = true) {
        uint32_t seen = kmi_beacon_read(transport->beacon);
        if (session->closing) {
            return kmi_check_usable(session);
        }
        bool asks = has_slept && until == KMI_NEVER && !kmi_interrupt_flag() && kmi_try_asking(session);
        kmi_progress(session);
        if (asks) {
            kmi_stop_asking(session);
        }
        if (condition(session, context)) {
            return KM_OK;
        }
        uint64_t postponed = until != KMI_NEVER ? until + (kmi_paused_time(transport) - paused) : until;
        if (until != KMI_NEVER && kmi_now() >= postponed) {
            return KM_ERROR_TIMEOUT;
        }
        KMI_TRY(kmi_check_interrupt());
        if (asks || kmi_may_ask(session)) {
            postponed = kmi_least(postponed, session->hooks->next_look(session));
        } else { /* what woke this thread may be a record or a fault, which only an asker can see to */
            (has_slept ? kmi_service_summon : kmi_service_alert)(session);
        }
        session->service.waiters++;
        wait_for_card(session, seen, kmi_interrupt_limit(postponed));
        session->service.waiters--;
    }
}

km_status_t kmi_timeout_moment(double seconds, uint64_t *out) {
    if (!(seconds >= 0)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the timeout is %g s; it must be 0 or more, or KM_FOREVER",
                         seconds);
    }
    *out = seconds == KM_FOREVER ? KMI_NEVER : kmi_after(kmi_now(), seconds);
    return KM_OK;
}

static void doze(km_session_t *session) {
    kmi_service_t *service = &session->service;
    uint32_t rung = kmi_beacon_read(&service->bell);
    uint64_t until = service->asleep ? KMI_NEVER : kmi_now() + TICK_MILLISECONDS * KMI_MILLISECOND;
    /* A simulator runs only for as long as it is kicked. */
    bool kick =
        session->queue.wants_kick || (service->waiters == 0 && !kmi_list_empty(&session->queue.on_card));
    session->queue.wants_kick = false;
    kmi_unlock(session);
    if (kick) {
        session->card.transport->table->kick(session->card.transport);
    }
    kmi_beacon_sleep(&service->bell, rung, until);
    kmi_relock(session);
}

static void *serve(void *argument) {
    km_session_t *session = argument;
    kmi_service_t *service = &session->service;
    uint64_t submitted = 0;
    kmi_become_asker();
    kmi_relock(session);
    for (uint32_t idle_ticks = IDLE_TICKS; !session->closing;) {
        uint32_t seen = kmi_beacon_read(session->card.transport->beacon);
        kmi_progress(session);
        bool idle = session->queue.unfinished_count == 0 && submitted == session->queue.submitted;
        submitted = session->queue.submitted;
        idle_ticks = idle ? idle_ticks + 1 : 0;
        service->asleep = idle_ticks > IDLE_TICKS;
        if (idle) {
            session->hooks->idle(session);
        }
        service->attentive = kmi_needs_attention(session);
        if (service->attentive) {
            wait_for_card(session, seen, session->hooks->next_look(session));
        } else {
            doze(session);
        }
    }
    kmi_unlock(session);
    return NULL;
}

km_status_t kmi_service_start(km_session_t *session) {
    KMI_TRY(kmi_thread_start(&session->service.thread, "km-service", serve, session));
    session->service.started = true;
    return KM_OK;
}

void kmi_service_end(km_session_t *session) {
    if (session->service.started) {
        kmi_beacon_advance(&session->service.bell);
        pthread_join(session->service.thread, NULL);
    }
}
