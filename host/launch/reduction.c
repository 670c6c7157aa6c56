#include "host/launch/reduction.h"
#include "host/base/names.h"

#include <math.h>
#include <string.h>

#include "host/base/numbers.h"
#include "host/schedule/tensors.h"

/* More tiles to a program would cost a sum of floats its accuracy. */
enum { MOST_TILES = 256 };

static double value_of(km_dtype_t dtype, uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return dtype == KM_FLOAT32 ? value : dtype == KM_INT32 ? (double)(int32_t)bits : (double)bits;
}

/* What the high halves leave of a wrapping sum is the sum of the low halves. */
static double add_halves(const kmi_reduction_job_t *job, const uint32_t *results) {
    int64_t low = 0, high = 0;
    for (size_t first = 0; first < job->count; first += 2 * KM_TILE_ELEMENTS) {
        for (size_t at = first; at < first + KM_TILE_ELEMENTS; at++) {
            low += results[at] - (results[at + KM_TILE_ELEMENTS] << 16);
            high += (int32_t)results[at + KM_TILE_ELEMENTS];
        }
    }
    return ldexp((double)high, 16) + (double)low;
}

static double finish(const kmi_reduction_job_t *job, const uint32_t *results) {
    double answer = value_of(job->dtype, results[0]);
    for (size_t at = 1; at < job->count && !isnan(answer); at++) {
        double value = value_of(job->dtype, results[at]);
        if (job->which == KMI_SUM) {
            answer += value;
        } else if (isnan(value) || (job->which == KMI_LEAST ? value < answer : value > answer)) {
            answer = value;
        }
    }
    return answer;
}

double kmi_reduction_answer(const kmi_reduction_job_t *job) {
    const uint32_t *results = (const uint32_t *)kmi_last_operation(job->submission)->transfer.values->data;
    return job->halves ? add_halves(job, results) : finish(job, results);
}

static km_status_t fill_in(const kmi_reduction_job_t *job, uint32_t programs, const km_tensor_t *tensor,
                           const km_tensor_t *partial) {
    kmi_operation_t *launch = &job->submission->operations[0], *read = launch + 1;
    size_t bytes = job->count * sizeof(uint32_t);
    launch->kind = KMI_OPERATION_DISPATCH;
    read->kind = KMI_OPERATION_TRANSFER;
    read->transfer.copy.reading = true;
    KMI_TRY(kmi_bind_built_in(tensor->session, KMI_REDUCE, programs, tensor, partial, job->which,
                              &launch->dispatch));
    KMI_TRY(kmi_payload_create(bytes, &read->transfer.values));
    return kmi_plan_copy(partial, NULL, read->transfer.values->data, bytes, &read->transfer.copy);
}

static km_status_t submit(kmi_reduction_job_t *job, uint32_t programs, const km_tensor_t *tensor,
                          const km_tensor_t *partial, km_handle_t *handle) {
    km_session_t *session = tensor->session;
    KMI_TRY(kmi_submission_create(&session->pool, 2, &job->submission));
    km_status_t status = fill_in(job, programs, tensor, partial);
    status = status == KM_OK ? kmi_submit_launches(session, job->submission, handle) : status;
    if (status != KM_OK) {
        kmi_submission_release(&session->pool, job->submission);
    }
    return status;
}

km_status_t kmi_submit_reduction(const km_tensor_t *tensor, kmi_reduction_t which, km_handle_t *handle,
                                 kmi_reduction_job_t *out) {
    const km_tensor_t source = *tensor; /* it may be destroyed while the lock is dropped */
    uint32_t programs =
        kmi_most(kmi_programs_for(tensor), kmi_divide_up(kmi_array_of(tensor).tiles, MOST_TILES));
    *out = (kmi_reduction_job_t){.which = which, .dtype = kmi_widened_dtype(source.info.dtype)};
    out->halves = which == KMI_SUM && out->dtype != KM_FLOAT32;
    out->count = programs * KM_TILE_ELEMENTS << out->halves;
    km_tensor_t *partial = NULL;
    km_tensor_info_t info;
    KMI_TRY(kmi_lay_out(out->dtype, KM_TILED, 1, &out->count, &info));
    KMI_TRY(kmi_create_tensor(source.session, &info, (kmi_holders_t){0}, &partial));
    km_status_t status = submit(out, programs, &source, partial, handle);
    kmi_destroy_tensor(partial); /* the submission keeps it */
    return status;
}

static km_status_t reduce_inside(const km_tensor_t *tensor, kmi_reduction_t which, double *out) {
    km_session_t *session = tensor->session;
    kmi_reduction_job_t job;
    KMI_TRY(kmi_submit_reduction(tensor, which, NULL, &job));
    km_status_t status = kmi_await_values(session, job.submission);
    *out = status == KM_OK ? kmi_reduction_answer(&job) : 0;
    kmi_submission_release(&session->pool, job.submission);
    return status;
}

static km_status_t reduce(const char *call, const km_tensor_t *tensor, kmi_reduction_t which, double *out) {
    KMI_REQUIRE_FOR(call, out);
    *out = 0;
    KMI_REQUIRE_FOR(call, tensor);
    km_session_t *session = tensor->session;
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, reduce_inside(tensor, which, out));
}

km_status_t km_tensor_sum(const km_tensor_t *tensor, double *out) {
    return reduce(__func__, tensor, KMI_SUM, out);
}

km_status_t km_tensor_min(const km_tensor_t *tensor, double *out) {
    return reduce(__func__, tensor, KMI_LEAST, out);
}

km_status_t km_tensor_max(const km_tensor_t *tensor, double *out) {
    return reduce(__func__, tensor, KMI_MOST, out);
}
