/* Showing what the kernels of a live run are doing. */
#include <inttypes.h>
#include <string.h>

#include "host/diagnose/report.h"
#include "host/schedule/post.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

typedef struct {
    kmi_snapshot_t snapshot;
    kmi_findings_t findings;
} sight_t;

static bool is_present(const km_run_t *run, const kmi_core_status_t *status) {
    return status->executable == kmi_executable_number(run->executable);
}

static km_status_t look(km_run_t *run, km_range_t cores, sight_t **out) {
    km_session_t *session = run->session;
    KMI_TRY(run->stage == KMI_RUN_STOPPING ? KM_OK : kmi_check_live(run));
    kmi_progress(session);
    KMI_TRY(kmi_check_usable(session));
    *out = calloc(1, sizeof **out);
    if (!*out) {
        return KMI_OUT_OF_MEMORY("the state of the cores");
    }
    KMI_TRY(kmi_take_snapshot(&session->card, cores, 0, 0, &(*out)->snapshot));
    /* All that have the program are asked, whether or not they have work and others have faulted. */
    (*out)->snapshot.unfinished = (kmi_core_set_t){0};
    for (uint32_t core = cores.first; core < cores.first + cores.count; core++) {
        if (is_present(run, &(*out)->snapshot.statuses[core])) {
            kmi_core_set_add(&(*out)->snapshot.unfinished, (km_range_t){core, 1});
        }
    }
    (*out)->snapshot.any_faulted = false;
    return kmi_report_on_snapshot(session, &(*out)->snapshot, &(*out)->findings);
}

static km_status_t finish(km_session_t *session, sight_t *sight, km_status_t status) {
    if (sight) {
        kmi_findings_free(&sight->findings);
    }
    free(sight);
    return kmi_note_access(session, status);
}

static km_activity_t activity_of(const kmi_role_status_t *status, const char *kind) {
    if (status->phase == KMI_IDLE && !status->fault) {
        return KM_KERNEL_IDLE;
    }
    if (!status->fault && (status->waiting || status->talk_wait || status->calling)) {
        return KM_KERNEL_WAITING;
    }
    return strcmp(kind, "running") == 0 ? KM_KERNEL_RUNNING : KM_KERNEL_FAULTED;
}

static km_status_t read_buffers(km_run_t *run, uint32_t core, km_core_state_t *out) {
    kmi_side_t sides[KM_BUFFERS][2];
    KMI_TRY(kmi_read_context(&run->session->card, run->executable, core, offsetof(kmi_context_t, sides),
                             sides, sizeof sides));
    for (uint32_t buffer = 0; buffer < KM_BUFFERS; buffer++) {
        int32_t full = (int32_t)(sides[buffer][KMI_PRODUCER].passed - sides[buffer][KMI_CONSUMER].passed);
        out->buffers[buffer].pages = run->executable->image->settings.buffers[buffer].pages;
        out->buffers[buffer].full = kmi_least(full < 0 ? 0 : full, out->buffers[buffer].pages);
    }
    return KM_OK;
}

static km_status_t fill_state(km_run_t *run, const sight_t *sight, uint32_t core, km_core_state_t *out) {
    const kmi_core_status_t *status = &sight->snapshot.statuses[core];
    const kmi_operation_t *operation = kmi_operation_on_card(&run->session->queue, status->started);
    *out = (km_core_state_t){.command =
                                 operation && status->started != status->finished && is_present(run, status)
                                     ? operation->number
                                     : 0};
    for (uint32_t role = 0; role < KMI_ROLES; role++) {
        out->kernels[role].activity =
            run->executable->image->settings.kernels[role].entry ? KM_KERNEL_IDLE : KM_KERNEL_ABSENT;
    }
    for (uint32_t index = 0; index < sight->findings.count; index++) {
        const km_finding_t *finding = &sight->findings.entries[index];
        km_kernel_state_t *kernel = &out->kernels[finding->role];
        if (core - finding->cores.first < finding->cores.count) {
            kernel->activity = activity_of(&status->roles[finding->role], finding->kind);
            kernel->line = finding->line;
            snprintf(kernel->file, sizeof kernel->file, "%s", finding->file);
            snprintf(kernel->text, sizeof kernel->text, "%s", finding->text);
        }
    }
    return read_buffers(run, core, out);
}

typedef struct {
    km_run_t *run;
    uint32_t core;
    km_core_state_t state;
} inspection_t;

static km_status_t inspect_core(km_session_t *session, void *context) {
    inspection_t *inspection = context;
    sight_t *sight = NULL;
    km_status_t status = look(inspection->run, (km_range_t){inspection->core, 1}, &sight);
    return finish(session, sight,
                  status == KM_OK ? fill_state(inspection->run, sight, inspection->core, &inspection->state)
                                  : status);
}

km_status_t km_run_inspect(km_run_t *run, uint32_t core, km_core_state_t *out) {
    KMI_REQUIRE(out);
    *out = (km_core_state_t){0};
    KMI_REQUIRE(run);
    uint32_t cores = kmi_card_cores(&run->session->card);
    if (core >= cores) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "there is no core %u; this card has cores 0 to %u", core,
                         cores - 1);
    }
    inspection_t inspection = {.run = run, .core = core};
    KMI_TRY(kmi_enter(run->session));
    km_status_t status = kmi_run_errand(
        run->session, &(kmi_errand_t){inspect_core, NULL, &inspection, sizeof inspection, false});
    *out = inspection.state;
    return kmi_leave(run->session, status);
}

static void write_cores(kmi_text_t *text, km_range_t cores, const km_core_state_t *state) {
    kmi_text_add(text, "\n  ");
    kmi_name_cores(text, cores);
    if (state->command != 0) {
        kmi_text_add(text, ": in command %" PRIu64, state->command);
    } else {
        kmi_text_add(text, ": no command");
    }
    for (uint32_t buffer = 0; buffer < KM_BUFFERS; buffer++) {
        if (state->buffers[buffer].pages > 0) {
            kmi_text_add(text, "; buffer %u has %u of %u", buffer, state->buffers[buffer].full,
                         state->buffers[buffer].pages);
        }
    }
}

static km_status_t write_state(km_run_t *run, const sight_t *sight, kmi_text_t *text) {
    uint32_t unfinished = run->session->queue.unfinished_submissions;
    km_core_state_t alike = {0};
    km_range_t cores = {0, 0};
    kmi_text_add(text, "program \"%s\" has %u unfinished submission%s", run->executable->image->name,
                 unfinished, kmi_plural(unfinished));
    for (uint32_t core = 0; core < sight->snapshot.group.count; core++, cores.count++) {
        km_core_state_t state;
        KMI_TRY(fill_state(run, sight, core, &state));
        if (core > 0 && (state.command != alike.command ||
                         memcmp(state.buffers, alike.buffers, sizeof state.buffers) != 0)) {
            write_cores(text, cores, &alike);
            cores = (km_range_t){core, 0};
        }
        alike = state;
    }
    write_cores(text, cores, &alike);
    kmi_findings_write(&sight->findings, UINT32_MAX, text);
    kmi_text_add(text, "\n");
    return text->cut_short ? KMI_OUT_OF_MEMORY("the state of the cores") : KM_OK;
}

typedef struct {
    km_run_t *run;
    kmi_text_t text;
} description_t;

static km_status_t describe(km_session_t *session, void *context) {
    description_t *description = context;
    sight_t *sight = NULL;
    km_status_t status = look(description->run, (km_range_t){0, kmi_card_cores(&session->card)}, &sight);
    return finish(session, sight,
                  status == KM_OK ? write_state(description->run, sight, &description->text) : status);
}

static void drop_description(km_session_t *session, void *description, km_status_t status) {
    (void)session, (void)status;
    kmi_text_free(&((description_t *)description)->text);
}

km_status_t km_run_print_state(km_run_t *run, FILE *stream) {
    KMI_REQUIRE(run);
    KMI_REQUIRE(stream);
    description_t description = {.run = run};
    kmi_errand_t errand = {describe, drop_description, &description, sizeof description, false};
    KMI_TRY(kmi_enter(run->session));
    km_status_t status = kmi_leave(run->session, kmi_run_errand(run->session, &errand));
    if (status == KM_OK && fputs(kmi_text_string(&description.text), stream) == EOF) {
        status = KMI_SYSTEM_ERROR("could not write the run's state");
    }
    kmi_text_free(&description.text);
    return status;
}
