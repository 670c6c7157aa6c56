#include "host/schedule/session.h"

#include <unistd.h>

bool kmi_needs_attention(const km_session_t *session) {
    return session->service.waiters == 0 && !kmi_list_empty(&session->queue.on_card) &&
           (session->pool.descriptor >= 0 || !kmi_list_empty(&session->queue.backlog) ||
            session->hooks->observed(session) || !kmi_list_empty(&session->transfers.out_of_turn));
}

void kmi_service_summon(km_session_t *session) {
    session->service.asleep = false;
    kmi_beacon_advance(&session->service.bell);
}

void kmi_service_alert(km_session_t *session) {
    kmi_service_t *service = &session->service;
    bool urgent = session->pool.descriptor >= 0 && !service->attentive && kmi_needs_attention(session);
    if (urgent || (service->asleep && session->queue.unfinished_count > 0)) {
        kmi_service_summon(session);
    }
}

bool kmi_leaves_to_asker(km_session_t *session) {
    if (!kmi_may_ask(session)) {
        kmi_service_summon(session);
    }
    return !kmi_may_ask(session);
}

bool kmi_session_inherited(const km_session_t *session) {
    return session->alive ? !*session->alive : session->process != getpid();
}

km_status_t kmi_enter(km_session_t *session) {
    if (kmi_session_inherited(session)) {
        return KMI_ERROR(KM_ERROR_STOPPED,
                         "the session belongs to process %d, from which this one was forked; open a new one",
                         session->process);
    }
    session->callers++;
    kmi_relock(session);
    return KM_OK;
}

km_status_t kmi_leave(km_session_t *session, km_status_t status) {
    bool kick = session->queue.wants_kick;
    session->queue.wants_kick = false;
    kmi_service_alert(session);
    kmi_unlock(session);
    if (kick) {
        session->card.transport->table->kick(session->card.transport);
    }
    session->callers--;
    return status;
}

km_status_t kmi_check_usable(km_session_t *session) {
    if (session->closing) {
        return KMI_ERROR(KM_ERROR_CANCELLED, "the session was closed");
    }
    return kmi_card_is_lost(&session->failures) ? kmi_failure_tell(&session->failures.lost) : KM_OK;
}
