#include "host/schedule/transfer.h"

#include "host/schedule/cancel.h"
#include "host/schedule/session.h"

void kmi_transfers_start(kmi_transfers_t *transfers) {
    kmi_list_start(&transfers->ready);
    kmi_list_start(&transfers->out_of_turn);
}

/* One thing less to wait for: a submission that it named, or with NULL anything else. */
static void hear_of_end(km_session_t *session, kmi_operation_t *operation, const kmi_submission_t *named) {
    if (named && named->ending.failure) {
        kmi_inherit_failure(named->ending.failure, operation, named);
    }
    if (--operation->transfer.awaited == 0) {
        kmi_list_append(&session->transfers.ready, &operation->transfer.link);
        kmi_beacon_advance(&session->transfers.bell);
    }
}

void kmi_transfer_enqueue(km_session_t *session, kmi_operation_t *operation) {
    kmi_transfer_t *transfer = &operation->transfer;
    transfer->awaited = transfer->dependency_count + 1;
    if (!transfer->out_of_turn) {
        kmi_list_append(&session->queue.backlog, &operation->line);
        return;
    }
    kmi_list_append(&session->transfers.out_of_turn, &operation->line);
    for (size_t index = 0; index < transfer->dependency_count; index++) {
        kmi_dependency_t *dependency = &transfer->dependencies[index];
        kmi_submission_t *named = NULL;
        kmi_find_handle(&session->pool, dependency->handle, &named);
        session->hooks->awaits(session, operation, named);
        if (named->finished) {
            hear_of_end(session, operation, named);
        } else {
            *dependency = (kmi_dependency_t){dependency->handle, operation, named->dependents};
            named->dependents = dependency;
        }
    }
    hear_of_end(session, operation, NULL); /* it needs no turn */
}

void kmi_transfer_offer_turn(km_session_t *session, kmi_operation_t *operation) {
    if (operation->transfer.awaited > 0 && kmi_finished_up_to(&session->queue, operation->number - 1)) {
        hear_of_end(session, operation, NULL);
    }
}

void kmi_transfers_note_finished(km_session_t *session, const kmi_submission_t *submission) {
    for (kmi_dependency_t *dependency = submission->dependents; dependency; dependency = dependency->next) {
        hear_of_end(session, dependency->transfer, submission);
    }
}
