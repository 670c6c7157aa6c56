/* The calls that read and write a tensor's values. */
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

static km_status_t await_earlier_work(km_session_t *session) {
    kmi_submission_t *mark = NULL;
    KMI_TRY(kmi_submission_create(&session->pool, 1, &mark));
    km_status_t status = kmi_submit(session, mark, NULL);
    status = status == KM_OK ? kmi_await_values(session, mark) : status;
    kmi_submission_release(&session->pool, mark);
    return status;
}

static km_status_t copy_after_submitted(km_session_t *session, const kmi_copy_t *copy) {
    KMI_TRY(copy->reading ? await_earlier_work(session) : kmi_await_submitted(session, KMI_NEVER));
    KMI_TRY(kmi_check_usable(session));
    kmi_unlock(session);
    km_status_t status = kmi_copy(&session->card, copy);
    kmi_relock(session);
    return kmi_note_access(session, status);
}

static km_status_t copy_now(km_tensor_t *tensor, bool reading, const void *values, size_t bytes) {
    km_session_t *session = tensor->session;
    kmi_copy_t copy = {.reading = reading};
    KMI_TRY(kmi_plan_copy(tensor, NULL, values, bytes, &copy));
    KMI_TRY(kmi_enter(session));
    tensor->users++;
    km_status_t status = copy_after_submitted(session, &copy);
    if (--tensor->users == 0 && !kmi_list_empty(&session->tensors.destroyed)) {
        kmi_wake_waiters(session); /* one may be waiting for its room */
    }
    return kmi_leave(session, status);
}

km_status_t km_tensor_write(km_tensor_t *tensor, const void *values, size_t bytes) {
    KMI_REQUIRE(tensor);
    KMI_REQUIRE(values);
    return copy_now(tensor, false, values, bytes);
}

km_status_t km_tensor_read(km_tensor_t *tensor, void *values, size_t bytes) {
    KMI_REQUIRE(tensor);
    KMI_REQUIRE(values);
    return copy_now(tensor, true, values, bytes);
}

typedef struct {
    const char *call;
    km_range_t rows;
    bool reading;
    const km_handle_t *after;
    size_t after_count;
} request_t;

static km_status_t submit_transfer(km_session_t *session, const kmi_copy_t *copy, const request_t *request,
                                   km_handle_t *out) {
    kmi_submission_t *submission = NULL;
    KMI_TRY(kmi_submission_create(&session->pool, 1, &submission));
    size_t count = request->after_count;
    kmi_dependency_t *dependencies = count > 0 ? calloc(count, sizeof *dependencies) : NULL;
    for (size_t index = 0; dependencies && index < count; index++) {
        dependencies[index].handle = request->after[index];
    }
    submission->operations[0] = (kmi_operation_t){.kind = KMI_OPERATION_TRANSFER,
                                                  .transfer = {.copy = *copy,
                                                               .out_of_turn = request->after,
                                                               .dependency_count = count,
                                                               .dependencies = dependencies}};
    km_status_t status =
        count > 0 && !dependencies ? KMI_OUT_OF_MEMORY("a transfer") : kmi_submit(session, submission, out);
    kmi_submission_release(&session->pool, submission);
    return status;
}

static km_status_t queue_copy(km_tensor_t *tensor, const void *values, size_t bytes, request_t request,
                              km_handle_t *out) {
    kmi_copy_t copy = {.reading = request.reading};
    const km_handle_t *after = request.after;
    KMI_REQUIRE_FOR(request.call, tensor);
    KMI_REQUIRE_FOR(request.call, values);
    if (request.after_count > 0) {
        KMI_REQUIRE_FOR(request.call, after);
    }
    KMI_TRY(kmi_plan_copy(tensor, &request.rows, values, bytes, &copy));
    km_session_t *session = tensor->session;
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, submit_transfer(session, &copy, &request, out));
}

/* `out` is cleared only afterwards, since it may be one of the handles to wait for. */
static km_status_t cleared_on_failure(km_status_t status, km_handle_t *out) {
    if (status != KM_OK && out) {
        *out = 0;
    }
    return status;
}

km_status_t km_tensor_write_async(km_tensor_t *tensor, km_range_t rows, const void *values, size_t bytes,
                                  const km_handle_t *after, size_t after_count, km_handle_t *out) {
    return cleared_on_failure(
        queue_copy(tensor, values, bytes, (request_t){__func__, rows, false, after, after_count}, out), out);
}

km_status_t km_tensor_read_async(km_tensor_t *tensor, km_range_t rows, void *values, size_t bytes,
                                 const km_handle_t *after, size_t after_count, km_handle_t *out) {
    return cleared_on_failure(
        queue_copy(tensor, values, bytes, (request_t){__func__, rows, true, after, after_count}, out), out);
}

km_status_t km_bf16_from_floats(const float *values, size_t count, uint16_t *out) {
    KMI_REQUIRE(values);
    KMI_REQUIRE(out);
    for (size_t index = 0; index < count; index++) {
        out[index] = km_bf16_from_float(values[index]);
    }
    return KM_OK;
}
