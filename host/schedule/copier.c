/* The thread that carries transfers out, one at a time. */
#include "host/base/thread.h"
#include "host/schedule/cancel.h"
#include "host/schedule/finish.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

/* NULL if it is the card that has failed, or if the host has no memory. */
static kmi_failure_t *failure_of_copy(const kmi_operation_t *operation, km_status_t status) {
    kmi_failure_t *failure = status != KM_ERROR_CARD_LOST ? kmi_failure_create(status) : NULL;
    if (failure) {
        kmi_name_operation(&failure->text, operation);
        kmi_text_add(&failure->text, " failed: %s", km_last_error());
    }
    return failure;
}

static void copy_unlocked(km_session_t *session, kmi_operation_t *operation) {
    uint64_t began = kmi_now();
    kmi_unlock(session);
    km_status_t status = kmi_copy(&session->card, &operation->transfer.copy);
    kmi_relock(session);
    operation->ending.content = KMI_CARRIES_TIME;
    operation->ending.value = kmi_now() - began;
    kmi_failure_t *failure = status == KM_OK ? session->hooks->check_races(session, operation)
                                             : failure_of_copy(operation, status);
    if (failure) {
        kmi_spread_failure(session, operation, failure);
    } else if (status != KM_OK) {
        kmi_lose_card(session);
    }
}

static void carry_out(km_session_t *session, kmi_operation_t *operation) {
    kmi_failure_t *lost = &session->failures.lost;
    kmi_list_remove(&operation->transfer.link);
    if (!operation->ending.failure && lost->status == KM_OK) {
        copy_unlocked(session, operation);
    }
    if (lost->status != KM_OK) {
        kmi_doom(operation, lost, lost->status);
    }
    kmi_finish(session, operation);
    kmi_progress(session);
    kmi_wake_waiters(session);
}

static void *copy_ready_transfers(void *argument) {
    km_session_t *session = argument;
    kmi_transfers_t *transfers = &session->transfers;
    kmi_become_asker();
    for (bool closing = false; !closing;) {
        uint32_t rung = kmi_beacon_read(&transfers->bell);
        kmi_enter(session);
        closing = session->closing;
        kmi_operation_t *next =
            closing ? NULL : KMI_LIST_FIRST(&transfers->ready, kmi_operation_t, transfer.link);
        if (next) {
            carry_out(session, next);
        }
        kmi_leave(session, KM_OK);
        if (!next && !closing) {
            kmi_beacon_sleep(&transfers->bell, rung, KMI_NEVER);
        }
    }
    return NULL;
}

km_status_t kmi_transfers_prepare(km_session_t *session) {
    if (!session->transfers.started) {
        KMI_TRY(kmi_thread_start(&session->transfers.thread, "km-transfers", copy_ready_transfers, session));
        session->transfers.started = true;
    }
    return KM_OK;
}

void kmi_transfers_end(kmi_transfers_t *transfers) {
    if (transfers->started) {
        kmi_beacon_advance(&transfers->bell);
        pthread_join(transfers->thread, NULL);
    }
}
