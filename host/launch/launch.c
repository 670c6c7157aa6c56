/* Submitting launches. */
#include "host/launch/launch.h"

#include "host/execute/command_check.h"
#include "host/execute/program.h"

km_status_t kmi_launch_settings(const km_kernel_t *kernel, const km_launch_options_t *options,
                                kmi_launch_settings_t *out) {
    *out = (kmi_launch_settings_t){.deadline = kernel->deadline,
                                   .deadline_source = KMI_DEADLINE_OF_KERNEL,
                                   .fidelity = kernel->program->recipe.fidelity};
    if (!options) {
        return KM_OK;
    }
    if (options->flags & ~KM_UNORDERED) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the launch's flags are 0x%x; the only flag of a launch is KM_UNORDERED (%d)",
                         options->flags, KM_UNORDERED);
    }
    if (options->reserved[0] | options->reserved[1] | options->reserved[2] | options->reserved[3]) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the reserved words of the launch's options must be zero");
    }
    if (options->group.first != 0 || options->group.count != 0) {
        KMI_TRY(kmi_check_group(options->group, kmi_card_cores(&kernel->session->card)));
    }
    if (options->deadline != 0) {
        KMI_TRY(kmi_check_deadline(options->deadline));
        out->deadline = options->deadline;
        out->deadline_source = KMI_DEADLINE_OF_OPTIONS;
    }
    out->group = options->group;
    out->unordered = options->flags & KM_UNORDERED;
    return KM_OK;
}

void kmi_count_launch(km_session_t *session, const kmi_dispatch_t *dispatch, bool recorded) {
    if (dispatch->code && kmi_launch_plan(dispatch)->points > 0) {
        kmi_launcher(session)->counts.launches++;
        kmi_launcher(session)->counts.hits += recorded;
    }
}

km_status_t kmi_submit_launches(km_session_t *session, kmi_submission_t *submission, km_handle_t *out) {
    KMI_EACH_OPERATION (operation, submission) {
        KMI_TRY(kmi_launch_of(operation) ? kmi_ready_launch(session, &operation->dispatch) : KM_OK);
    }
    KMI_TRY(kmi_submit(session, submission, out));
    KMI_EACH_OPERATION (operation, submission) {
        if (kmi_launch_of(operation)) {
            kmi_count_launch(session, &operation->dispatch, submission->is_list);
        }
    }
    return KM_OK;
}

km_status_t kmi_submit_launch(km_session_t *session, kmi_dispatch_t *launch, km_handle_t *out) {
    kmi_submission_t *submission = NULL;
    km_status_t status = kmi_launch_plan(launch)->points == 0 && !out
                             ? kmi_check_usable(session)
                             : kmi_submission_create(&session->pool, 1, &submission);
    if (!submission) {
        kmi_dispatch_release(launch);
        return status;
    }
    submission->operations->kind = KMI_OPERATION_DISPATCH;
    submission->operations->dispatch = *launch;
    status = kmi_submit_launches(session, submission, out);
    kmi_submission_release(&session->pool, submission);
    return status;
}

typedef struct {
    const char *call;
    km_grid_t grid;
    const km_argument_t *arguments;
    size_t count;
    const km_launch_options_t *options;
} request_t;

static km_status_t launch_inside(km_kernel_t *kernel, const request_t *request, km_handle_t *out) {
    km_session_t *session = kernel->session;
    kmi_launch_settings_t settings;
    kmi_variant_t *variant = NULL;
    kmi_dispatch_t launch;
    bool built = false;
    KMI_TRY(kmi_launch_settings(kernel, request->options, &settings));
    KMI_TRY(kmi_check_usable(session));
    KMI_TRY(kmi_present_variant(kernel, &variant));
    KMI_TRY(kmi_update_variant(variant, false, &built));
    KMI_TRY(kmi_bind_kernel(variant, settings, &request->grid, request->arguments, request->count, &launch));
    kmi_launcher(session)->counts.hits += !built && kmi_launch_plan(&launch)->points > 0;
    return kmi_submit_launch(session, &launch, out);
}

static km_status_t launch_kernel(km_kernel_t *kernel, const request_t *request, km_handle_t *out) {
    const km_argument_t *arguments = request->arguments;
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE_FOR(request->call, kernel);
    if (request->count > 0) {
        KMI_REQUIRE_FOR(request->call, arguments);
    }
    km_session_t *session = kernel->session;
    KMI_TRY(kmi_enter(session));
    kernel->references++;
    km_status_t status = launch_inside(kernel, request, out);
    kmi_kernel_release(kernel);
    return kmi_leave(session, status);
}

km_status_t km_launch(km_kernel_t *kernel, km_grid_t grid, const km_argument_t *arguments, size_t count,
                      km_handle_t *out) {
    return launch_kernel(kernel, &(request_t){__func__, grid, arguments, count, NULL}, out);
}

km_status_t km_launch_with(km_kernel_t *kernel, km_grid_t grid, const km_argument_t *arguments, size_t count,
                           const km_launch_options_t *options, km_handle_t *out) {
    return launch_kernel(kernel, &(request_t){__func__, grid, arguments, count, options}, out);
}
