#include "host/launch/command.h"

#include "host/execute/command_check.h"
#include "host/launch/command_arguments.h"

km_status_t kmi_bind_command(km_run_t *run, const km_command_t *command, const km_command_options_t *options,
                             kmi_dispatch_t *out) {
    KMI_TRY(kmi_check_live(run));
    KMI_TRY(kmi_check_all_but_group(command));
    KMI_TRY(kmi_check_group(command->group, kmi_card_cores(&run->session->card)));
    *out = (kmi_dispatch_t){.command = *command, .run = run, .deadline = run->deadline};
    if (!options) {
        return KM_OK;
    }
    if (options->reserved[0] | options->reserved[1] | options->reserved[2] | options->reserved[3]) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the reserved words of the command's options must be zero");
    }
    if (options->deadline != 0) {
        KMI_TRY(kmi_check_deadline(options->deadline));
        out->deadline = options->deadline;
        out->deadline_source = KMI_DEADLINE_OF_OPTIONS;
    }
    return kmi_pack_command(run->session, options, &out->payload);
}
