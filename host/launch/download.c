/* Downloads. Each holds its submission, whose last operation is a read that owns the values. */
#include "host/base/names.h"
#include "host/launch/reduction.h"
#include "host/observe/observer.h"
#include "host/schedule/finish.h"

_Static_assert((int)KM_TENSOR_SUM == KMI_SUM && (int)KM_TENSOR_MIN == KMI_LEAST &&
                   (int)KM_TENSOR_MAX == KMI_MOST,
               "the card numbers reductions as the public header does");

struct km_download {
    kmi_link_t link;
    km_session_t *session;
    km_handle_t handle;
    kmi_submission_t *submission;
    kmi_reduction_job_t reduction; /* {0} for a plain read */
    bool reduced;
    double answer;
};

void kmi_downloads_free(kmi_launcher_t *launcher) {
    KMI_LIST_EACH (km_download_t, download, &launcher->downloads, link) {
        free(download);
    }
}

typedef struct {
    const km_tensor_t *tensor;
    const kmi_copy_t *copy; /* or NULL for a reduction */
    size_t bytes;
    kmi_reduction_t which;
} request_t;

static km_status_t submit_read(km_download_t *download, const request_t *request) {
    km_session_t *session = download->session;
    KMI_TRY(kmi_submission_create(&session->pool, 1, &download->submission));
    kmi_operation_t *read = download->submission->operations;
    *read = (kmi_operation_t){.kind = KMI_OPERATION_TRANSFER, .transfer.copy = *request->copy};
    km_status_t status = kmi_payload_create(request->bytes, &read->transfer.values);
    if (status == KM_OK) {
        read->transfer.copy.values = read->transfer.values->data;
        status = kmi_submit(session, download->submission, &download->handle);
    }
    if (status != KM_OK) {
        kmi_submission_release(&session->pool, download->submission);
    }
    return status;
}

static km_status_t submit(km_download_t *download, const request_t *request) {
    kmi_launcher_t *launcher = NULL;
    KMI_TRY(kmi_launcher_of(download->session, &launcher));
    if (request->copy) {
        KMI_TRY(submit_read(download, request));
    } else {
        KMI_TRY(
            kmi_submit_reduction(request->tensor, request->which, &download->handle, &download->reduction));
        download->submission = download->reduction.submission;
    }
    kmi_list_append(&launcher->downloads, &download->link);
    return KM_OK;
}

static km_status_t create(request_t request, km_download_t **out) {
    km_session_t *session = request.tensor->session;
    km_download_t *download = calloc(1, sizeof *download);
    if (!download) {
        return KMI_OUT_OF_MEMORY("a download");
    }
    download->session = session;
    km_status_t status = kmi_enter(session);
    status = status == KM_OK ? kmi_leave(session, submit(download, &request)) : status;
    if (status != KM_OK) {
        free(download);
    }
    *out = status == KM_OK ? download : NULL;
    return status;
}

static km_status_t start(const char *call, km_tensor_t *tensor, const km_range_t *rows, km_download_t **out) {
    KMI_REQUIRE_FOR(call, out);
    *out = NULL;
    KMI_REQUIRE_FOR(call, tensor);
    uint64_t values =
        rows ? (uint64_t)rows->count * kmi_row_length(&tensor->info) : kmi_value_count(&tensor->info);
    size_t bytes = values * kmi_dtype_bytes(tensor->info.dtype);
    kmi_copy_t copy = {.reading = true};
    KMI_TRY(kmi_plan_copy(tensor, rows, NULL, bytes, &copy));
    return create((request_t){.tensor = tensor, .copy = &copy, .bytes = bytes}, out);
}

km_status_t km_download_start(km_tensor_t *tensor, km_download_t **out) {
    return start(__func__, tensor, NULL, out);
}

km_status_t km_download_start_rows(km_tensor_t *tensor, km_range_t rows, km_download_t **out) {
    return start(__func__, tensor, &rows, out);
}

km_status_t km_download_start_reduction(const km_tensor_t *tensor, km_tensor_reduction_t which,
                                        km_download_t **out) {
    KMI_REQUIRE(out);
    *out = NULL;
    KMI_REQUIRE(tensor);
    if ((unsigned)which > KM_TENSOR_MAX) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "reduction %d is unknown; there are KM_TENSOR_SUM, KM_TENSOR_MIN and KM_TENSOR_MAX",
                         (int)which);
    }
    return create((request_t){.tensor = tensor, .which = (kmi_reduction_t)which}, out);
}

bool km_download_is_ready(km_download_t *download) {
    if (!download || kmi_enter(download->session) != KM_OK) {
        return download != NULL; /* in a forked child, resolving it fails at once */
    }
    kmi_progress(download->session);
    bool ended = download->submission->finished;
    if (ended) {
        kmi_races_note_event(download->session, download->submission);
    }
    kmi_leave(download->session, KM_OK);
    return ended;
}

km_handle_t km_download_handle(const km_download_t *download) { return download ? download->handle : 0; }

/* Uses the handle up, unless the user has. */
static km_status_t resolve(km_download_t *download, double timeout_s, const void **values, size_t *bytes) {
    km_session_t *session = download->session;
    kmi_submission_t *submission = download->submission;
    uint64_t until = 0;
    KMI_TRY(kmi_timeout_moment(timeout_s, &until));
    km_status_t status = kmi_await_submission(session, submission, until);
    if (status == KM_ERROR_TIMEOUT) {
        return KMI_ERROR(status, "the download has not ended after %g s; it goes on", timeout_s);
    }
    KMI_TRY(status);
    if (submission->handle != 0) {
        kmi_end_handle(&session->pool, submission);
    }
    KMI_TRY(kmi_report_submission(&session->failures, submission, true));
    const kmi_payload_t *read = kmi_last_operation(submission)->transfer.values;
    if (download->reduction.submission && !download->reduced) {
        download->answer = kmi_reduction_answer(&download->reduction);
        download->reduced = true;
    }
    *values = download->reduced ? (const void *)&download->answer : read->data;
    *bytes = download->reduced ? sizeof download->answer : read->bytes;
    return KM_OK;
}

km_status_t km_download_resolve(km_download_t *download, double timeout_s, const void **values,
                                size_t *bytes) {
    if (bytes) {
        *bytes = 0;
    }
    KMI_REQUIRE(values);
    *values = NULL;
    KMI_REQUIRE(download);
    km_session_t *session = download->session;
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, resolve(download, timeout_s, values, bytes ? bytes : &(size_t){0}));
}

void km_download_destroy(km_download_t *download) {
    if (!download || kmi_session_inherited(download->session)) {
        return;
    }
    km_session_t *session = download->session;
    kmi_enter(session);
    if (download->submission->handle != 0) {
        kmi_release_handle(session, download->handle);
    }
    kmi_submission_release(&session->pool, download->submission);
    kmi_list_remove(&download->link);
    free(download);
    kmi_leave(session, KM_OK);
}
