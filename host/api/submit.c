/* Submitting commands. */
#include "host/execute/command_check.h"
#include "host/launch/command.h"

typedef struct {
    const char *call;
    const km_command_options_t *options;
    uint64_t tag;
    bool may_block;
} request_t;

static km_status_t submit_inside(km_run_t *run, const km_command_t *command, request_t request,
                                 km_handle_t *out) {
    km_session_t *session = run->session;
    kmi_submission_t *submission = NULL;
    KMI_TRY(kmi_submission_create(&session->pool, 1, &submission));
    submission->tag = request.tag;
    submission->operations->kind = KMI_OPERATION_DISPATCH;
    km_status_t status = kmi_bind_command(run, command, request.options, &submission->operations->dispatch);
    status = status == KM_OK && !request.may_block ? kmi_await_room(session, false) : status;
    status = status == KM_OK ? kmi_submit(session, submission, out) : status;
    kmi_submission_release(&session->pool, submission);
    return status;
}

static km_status_t submit(km_run_t *run, const km_command_t *command, request_t request, km_handle_t *out) {
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE_FOR(request.call, run);
    KMI_REQUIRE_FOR(request.call, command);
    KMI_TRY(kmi_enter(run->session));
    return kmi_leave(run->session, submit_inside(run, command, request, out));
}

km_status_t km_run_submit(km_run_t *run, const km_command_t *command, km_handle_t *out) {
    return submit(run, command, (request_t){__func__, NULL, 0, true}, out);
}

km_status_t km_run_try_submit(km_run_t *run, const km_command_t *command, uint64_t tag, km_handle_t *out) {
    return submit(run, command, (request_t){__func__, NULL, tag, false}, out);
}

km_status_t km_run_submit_with(km_run_t *run, const km_command_t *command,
                               const km_command_options_t *options, km_handle_t *out) {
    return submit(run, command, (request_t){__func__, options, options ? options->tag : 0, true}, out);
}

km_status_t km_run_set_deadline(km_run_t *run, double seconds) {
    KMI_REQUIRE(run);
    KMI_TRY(kmi_check_deadline(seconds));
    KMI_TRY(kmi_enter(run->session));
    km_status_t status = kmi_check_live(run);
    if (status == KM_OK) {
        run->deadline = seconds;
    }
    return kmi_leave(run->session, status);
}
