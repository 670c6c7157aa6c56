/* One turn of the scheduler. */
#include "host/schedule/post.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"
#include "host/schedule/tensors.h"

/* Frees the destroyed tensors that no work can reach any more. */
static km_status_t free_destroyed_tensors(km_session_t *session) {
    KMI_LIST_EACH (km_tensor_t, tensor, &session->tensors.destroyed, link) {
        if (tensor->users > 0 || !kmi_finished_up_to(&session->queue, tensor->last_work)) {
            break;
        }
        KMI_TRY(kmi_free_tensor(kmi_memories(session), tensor));
    }
    return KM_OK;
}

/* A thread that may not ask the card does what needs only writes and pinned memory. */
static km_status_t advance(km_session_t *session) {
    bool asks = kmi_may_ask(session);
    KMI_TRY(asks ? session->hooks->read_records(session) : KM_OK);
    if (!kmi_list_empty(&session->queue.on_card)) {
        KMI_TRY(kmi_retire_done(session));
        KMI_TRY(asks ? session->hooks->watch(session) : KM_OK);
    }
    if (kmi_list_empty(&session->queue.on_card) && !session->card_held) {
        kmi_store_note_idle(&session->residency.store);
    }
    if (asks && session->queue.doomed_slots != 0) {
        KMI_TRY(kmi_recover(session));
    }
    KMI_TRY(session->queue.compiling == 0 ? free_destroyed_tensors(session) : KM_OK);
    return kmi_feed_card(session);
}

void kmi_progress(km_session_t *session) {
    uint32_t unfinished = session->queue.unfinished_count;
    if (session->closing || kmi_card_is_lost(&session->failures) || kmi_is_stalled(session)) {
        return;
    }
    if (advance(session) != KM_OK) {
        kmi_lose_card(session);
    }
    /* They may have seen the completion already, and left it to an asker. */
    if (session->asking.is_served && session->service.waiters > 0 &&
        session->queue.unfinished_count < unfinished) {
        kmi_wake_waiters(session);
    }
}
