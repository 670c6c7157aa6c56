#include "host/schedule/finish.h"

#include "host/schedule/session.h"

/* A failure counts before a cancellation, and an earlier operation before a later. Times add up, and a result
 * is the last operation's. The submission borrows the failure from its operation. */
static kmi_ending_t ending_of(const kmi_submission_t *submission) {
    kmi_ending_t ending = kmi_last_operation(submission)->ending;
    const kmi_ending_t *worst = NULL;
    uint64_t time = 0;
    KMI_EACH_OPERATION (operation, submission) {
        const kmi_ending_t *own = &operation->ending;
        time += own->content == KMI_CARRIES_TIME ? own->value : 0;
        if (own->status != KM_OK &&
            (!worst || (worst->status == KM_ERROR_CANCELLED && own->status != KM_ERROR_CANCELLED))) {
            worst = own;
        }
    }
    if (worst) {
        return (kmi_ending_t){worst->status, KMI_CARRIES_FAILURE, worst->failure, worst->failure->number};
    }
    ending.value = ending.content == KMI_CARRIES_TIME ? time : ending.value;
    return ending;
}

static void end_submission(km_session_t *session, kmi_submission_t *submission) {
    submission->ending = ending_of(submission);
    submission->sequence = kmi_sequence_of(submission->operations);
    submission->finished = ++session->queue.finished_count;
    kmi_transfers_note_finished(session, submission);
    if (submission->ending.status != KM_OK) {
        kmi_note_unheard(&session->failures, submission);
        kmi_wake_waiters(session);
    }
    if (submission->handle != 0) {
        kmi_offer_handle(&session->pool, submission);
    }
    kmi_submission_release(&session->pool, submission);
}

void kmi_end_marks(km_session_t *session) {
    KMI_LIST_EACH (kmi_operation_t, oldest, &session->queue.unfinished, order) {
        if (oldest->kind != KMI_OPERATION_MARK) {
            break;
        }
        kmi_list_remove(&oldest->order);
        end_submission(session, oldest->submission);
    }
}

static void end_operation(km_session_t *session, kmi_operation_t *operation) {
    session->queue.unfinished_count--;
    kmi_list_remove(&operation->order);
    kmi_list_remove(&operation->line);
    session->hooks->finished(session, operation);
    if (--operation->submission->unfinished == 0) {
        session->queue.unfinished_submissions--;
        end_submission(session, operation->submission);
    }
    kmi_end_marks(session);
}

static void free_slot(kmi_queue_t *queue, kmi_operation_t *operation) {
    uint64_t others = ~kmi_slot_bit(operation);
    queue->taken_slots &= others;
    queue->doomed_slots &= others;
    queue->issued_slots &= others;
    queue->stopping_slots &= others;
    queue->barrier_slots &= others;
    operation->posted = 0;
}

void kmi_finish(km_session_t *session, kmi_operation_t *operation) {
    kmi_failure_t *failure = operation->ending.failure;
    free_slot(&session->queue, operation);
    if (!failure || failure->ended) {
        end_operation(session, operation);
    } else if (failure->operation_number != operation->number) {
        kmi_list_move(&failure->followers, &operation->line);
    } else { /* the failure outlives this, since it cannot have been reported yet */
        failure->ended = true;
        end_operation(session, operation);
        KMI_LIST_EACH (kmi_operation_t, follower, &failure->followers, line) {
            end_operation(session, follower);
        }
    }
}

km_status_t kmi_release_handle(km_session_t *session, km_handle_t handle) {
    kmi_submission_t *submission = NULL;
    KMI_TRY(kmi_find_handle(&session->pool, handle, &submission));
    submission->holders++;
    kmi_end_handle(&session->pool, submission);
    if (submission->ending.status != KM_OK) {
        kmi_note_unheard(&session->failures, submission);
    }
    kmi_submission_release(&session->pool, submission);
    return KM_OK;
}
