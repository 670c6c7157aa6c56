#include "host/schedule/queue.h"

#include "host/base/clock.h"
#include "host/schedule/cancel.h"
#include "host/schedule/finish.h"
#include "host/schedule/session.h"

void kmi_queue_start(kmi_queue_t *queue) {
    kmi_list_start(&queue->unfinished);
    kmi_list_start(&queue->backlog);
    kmi_list_start(&queue->on_card);
}

/* ---- Submitting ---- */

static bool has_room(km_session_t *session, void *unused) {
    (void)unused;
    return session->queue.unfinished_count < KM_MOST_UNFINISHED;
}

km_status_t kmi_await_room(km_session_t *session, bool may_block) {
    km_status_t status =
        has_room(session, NULL) ? KM_OK : kmi_await(session, has_room, NULL, may_block ? KMI_NEVER : 0);
    if (status == KM_ERROR_TIMEOUT) {
        return KMI_ERROR(KM_ERROR_BUSY, "%d submissions are unfinished, which is the limit; try again later",
                         KM_MOST_UNFINISHED);
    }
    return status == KM_OK ? kmi_check_usable(session) : status;
}

km_status_t kmi_check_live(const km_run_t *run) {
    if (run->stage != KMI_RUN_LIVE) {
        return KMI_ERROR(KM_ERROR_STOPPED, "the run has stopped; km_session_load starts a new one");
    }
    return KM_OK;
}

static km_status_t check_dispatch(const km_session_t *session, const kmi_dispatch_t *dispatch) {
    const kmi_payload_t *payload = dispatch->payload;
    for (uint32_t index = 0; payload && index < payload->tensor_count; index++) {
        const char *name = payload->tensors[index].name;
        if (!kmi_tensor_lives(&session->tensors, payload->tensors[index].id)) {
            return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: %s%s has been destroyed",
                             kmi_is_launch(dispatch) ? kmi_launch_name(dispatch) : "the command",
                             name ? "the tensor for parameter " : "a tensor", name ? name : "");
        }
    }
    return kmi_is_launch(dispatch) ? KM_OK : kmi_check_live(dispatch->run);
}

static km_status_t check_transfer(km_session_t *session, const kmi_transfer_t *transfer) {
    if (!kmi_tensor_lives(&session->tensors, transfer->copy.tensor)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the transfer's tensor has been destroyed");
    }
    for (size_t index = 0; index < transfer->dependency_count; index++) {
        KMI_TRY(kmi_find_handle(&session->pool, transfer->dependencies[index].handle,
                                &(kmi_submission_t *){NULL}));
    }
    return kmi_transfers_prepare(session);
}

static void enqueue(km_session_t *session, kmi_operation_t *operation) {
    kmi_queue_t *queue = &session->queue;
    kmi_list_append(&queue->unfinished, &operation->order);
    if (operation->kind == KMI_OPERATION_MARK) {
        operation->number = queue->submitted;
        operation->ending.content = KMI_CARRIES_TIME;
        return;
    }
    operation->number = ++queue->submitted;
    queue->unfinished_count++;
    session->hooks->submitted(session, operation);
    if (operation->kind == KMI_OPERATION_TRANSFER) {
        kmi_transfer_enqueue(session, operation);
        return;
    }
    operation->dispatch.command.reserved[KMI_EPOCH] = queue->epoch;
    operation->watchdog.deadline = operation->dispatch.deadline;
    kmi_list_append(&queue->backlog, &operation->line);
}

static void cancel_if_dependent(km_session_t *session, kmi_operation_t *operation) {
    bool doomed = false;
    KMI_LIST_EACH (kmi_failure_t, failure, &session->failures.unreported, link) {
        doomed |= kmi_inherit_failure(failure, operation, NULL);
    }
    if (doomed) {
        kmi_finish(session, operation);
    }
}

km_status_t kmi_submit(km_session_t *session, kmi_submission_t *submission, km_handle_t *out) {
    bool is_mark = submission->operations->kind == KMI_OPERATION_MARK;
    KMI_TRY(is_mark ? kmi_check_usable(session) : kmi_await_room(session, true));
    /* Operations hold the addresses of tensors, so they are checked after the lock was last dropped. */
    KMI_EACH_OPERATION (operation, submission) {
        KMI_TRY(kmi_goes_to_card(operation) ? check_dispatch(session, &operation->dispatch)
                : is_mark                   ? KM_OK
                                            : check_transfer(session, &operation->transfer));
    }
    if (out) {
        *out = kmi_give_handle(&session->pool, submission);
    }
    session->queue.unfinished_submissions += !is_mark;
    submission->first = is_mark ? 0 : session->queue.submitted + 1;
    submission->last = session->queue.submitted + (is_mark ? 0 : submission->count);
    submission->holders++;
    submission->unfinished = submission->count;
    KMI_EACH_OPERATION (operation, submission) {
        operation->submission = submission;
        enqueue(session, operation);
        cancel_if_dependent(session, operation);
    }
    kmi_end_marks(session);
    kmi_progress(session);
    return KM_OK;
}

/* ---- Waiting ---- */

static bool has_finished(km_session_t *session, void *submission) {
    (void)session;
    return ((const kmi_submission_t *)submission)->finished;
}

km_status_t kmi_await_submission(km_session_t *session, kmi_submission_t *submission, uint64_t until) {
    KMI_TRY(kmi_await(session, has_finished, submission, until));
    session->hooks->wait_ends(session, submission->first, submission->last);
    return KM_OK;
}

km_status_t kmi_await_values(km_session_t *session, kmi_submission_t *submission) {
    KMI_TRY(kmi_await(session, has_finished, submission, KMI_NEVER));
    session->hooks->wait_ends(session, 0, submission->last);
    KMI_TRY(kmi_report_outstanding(&session->failures, false));
    return submission->ending.failure ? kmi_failure_tell(submission->ending.failure) : KM_OK;
}

static bool has_passed(km_session_t *session, void *number) {
    return kmi_finished_up_to(&session->queue, *(const uint64_t *)number);
}

km_status_t kmi_await_submitted(km_session_t *session, uint64_t until) {
    uint64_t number = session->queue.submitted;
    KMI_TRY(kmi_await(session, has_passed, &number, until));
    session->hooks->wait_ends(session, 0, number);
    return KM_OK;
}
