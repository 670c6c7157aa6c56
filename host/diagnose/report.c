#include "host/diagnose/report.h"

#include "host/diagnose/check_rules.h"
#include "host/diagnose/talk.h"
#include "host/diagnose/thread_rules.h"
#include "host/schedule/session.h"

km_status_t kmi_view_processor(const kmi_core_view_t *core_view, km_role_t role, kmi_processor_view_t *view) {
    kmi_card_t *card = &core_view->session->card;
    view->state = KMI_IN_RESET;
    if (!kmi_card_can_inspect(card)) {
        return KM_OK;
    }
    return card->transport->table->inspect(card->transport, core_view->xy, KMI_ROLE_PROCESSOR(role), view);
}

/* Before its first call into the runtime, the function that it is in is all that is known. */
static kmi_location_t last_known_place(const kmi_core_view_t *core_view, km_role_t role) {
    const kmi_role_status_t *status = &core_view->status->roles[role];
    bool returned = status->fault == KMI_FAULT_HANDLER_FALSE || status->fault == KMI_FAULT_MAIN_RETURNED;
    if (status->fault == KMI_TALK_UNSETTLED) {
        return kmi_locate_function(core_view->image, role, status->values[1]);
    }
    kmi_location_t place = {0};
    if (status->site != 0 && !returned) {
        place = kmi_locate_call(core_view->image, role, status->site);
    }
    if (place.line == 0 && status->phase != KMI_STARTING) {
        place = kmi_locate_function(core_view->image, role, status->handler);
    }
    return place.line != 0
               ? place
               : kmi_locate_function(core_view->image, role, core_view->image->settings.kernels[role].entry);
}

static const char *word_running(kmi_text_t *text, const kmi_role_status_t *status, bool seen) {
    if (seen) {
        kmi_text_add(text, "is still running here");
    } else if (status->site != 0) {
        kmi_text_add(text, "is still running; this was its last call into the runtime");
    } else {
        kmi_text_add(text, "is still running, in the function that starts here or one that it calls");
    }
    return "running";
}

typedef struct {
    kmi_findings_t *findings;
    bool only_faults;
    kmi_processor_view_t view;
} inquiry_t;

static km_status_t question_kernel(inquiry_t *inquiry, const kmi_core_view_t *core_view, km_role_t role) {
    const kmi_role_status_t *status = &core_view->status->roles[role];
    const kmi_processor_view_t *view = &inquiry->view;
    KMI_TRY(kmi_view_processor(core_view, role, &inquiry->view));
    if (inquiry->only_faults && !status->fault && view->state != KMI_TRAPPED) {
        return KM_OK;
    }
    kmi_text_t text = {0};
    kmi_location_t location = {0};
    const char *kind = NULL;
    if (status->fault) {
        kind = kmi_word_rule(&text, core_view, role);
        location = kmi_locate_caught(core_view->image, role, status);
    } else if (view->state == KMI_TRAPPED) {
        kind = kmi_word_memory_trap(&text, core_view, role, view);
        location = kmi_locate_processor(core_view->image, role, view);
    } else if (status->waiting) {
        kind = kmi_word_wait(&text, core_view, role);
    } else if (status->talk_wait) {
        kind = kmi_word_talk_wait(&text, core_view, role);
    } else if (kmi_word_thread_wait(&text, core_view, role)) {
        kind = "waiting";
    } else if (status->phase != KMI_IDLE) {
        location =
            view->state != KMI_IN_RESET ? kmi_locate_processor(core_view->image, role, view) : location;
        kind = word_running(&text, status, location.line != 0);
    } else {
        kind = kmi_word_finished(&text, core_view, role);
    }
    if (location.line == 0 && status->phase != KMI_IDLE) {
        location = last_known_place(core_view, role);
    }
    if (kind) {
        uint32_t core = core_view->thread ? role : core_view->core;
        kmi_findings_add(inquiry->findings, core, core_view->thread ? KM_THREAD : role, location, kind,
                         kmi_text_string(&text));
    }
    kmi_text_free(&text);
    return KM_OK;
}

/* Kernels that wait come first, and then those that may be why. */
km_status_t kmi_report_on_tile(kmi_core_view_t *core_view, bool only_faults, kmi_findings_t *findings) {
    inquiry_t inquiry = {.findings = findings, .only_faults = only_faults};
    kmi_card_t *card = &core_view->session->card;
    uint32_t context = core_view->thread ? KMI_SPARE_CONTEXT : core_view->image->settings.context;
    KMI_TRY(kmi_card_read(card, core_view->xy, context + offsetof(kmi_context_t, sides), core_view->sides,
                          sizeof core_view->sides));
    for (uint32_t finished = 0; finished < 2; finished++) {
        for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
            if (core_view->image->settings.kernels[role].entry != 0 &&
                (core_view->status->roles[role].phase == KMI_IDLE) == finished) {
                KMI_TRY(question_kernel(&inquiry, core_view, role));
            }
        }
    }
    return KM_OK;
}

void kmi_write_headline(kmi_failure_t *failure, const char *subject, double deadline) {
    if (failure->status == KM_ERROR_DEADLINE) {
        kmi_text_add(&failure->text, "%s passed its deadline of %g s", subject, deadline);
    } else {
        kmi_text_add(&failure->text, "%s %s", subject,
                     failure->status == KM_ERROR_DEADLOCK ? "is deadlocked" : "failed");
    }
}

km_status_t kmi_report_on_snapshot(km_session_t *session, const kmi_snapshot_t *snapshot,
                                   kmi_findings_t *findings) {
    kmi_core_view_t core_view = {.session = session, .snapshot = snapshot};
    KMI_EACH_CORE (core, snapshot->any_faulted ? &snapshot->faulted : &snapshot->unfinished) {
        kmi_executable_t *executable =
            kmi_executable_retain(/* the lock may be lent out meanwhile */
                                  kmi_residency_find(&session->residency,
                                                     snapshot->statuses[core].executable));
        if (!executable) {
            continue; /* it is between two */
        }
        core_view.image = executable->image;
        core_view.core = core;
        core_view.xy = kmi_core_xy(&session->card, core);
        core_view.status = &snapshot->statuses[core];
        km_status_t status = kmi_report_on_tile(&core_view, snapshot->any_faulted, findings);
        kmi_executable_release(executable);
        KMI_TRY(status);
    }
    return KM_OK;
}

void kmi_advise_on_deadline(kmi_failure_t *failure, const kmi_dispatch_t *dispatch) {
    static const char *const ways[] = {
        [KMI_DEADLINE_OF_RUN] = "with km_run_set_deadline",
        [KMI_DEADLINE_OF_KERNEL] = "with km_kernel_set_deadline",
        [KMI_DEADLINE_OF_SESSION] = "with km_session_set_deadline",
        [KMI_DEADLINE_OF_OPTIONS] = "in its options",
    };
    if (failure->status == KM_ERROR_DEADLINE && dispatch) {
        kmi_text_add(&failure->text, "\nif it needs longer, raise the deadline %s%s",
                     ways[dispatch->deadline_source], dispatch->recorded ? ", and record it again" : "");
    }
}

km_status_t kmi_write_report(km_session_t *session, const kmi_snapshot_t *snapshot, const char *subject,
                             double deadline, kmi_failure_t *failure) {
    kmi_write_headline(failure, subject, deadline);
    KMI_TRY(kmi_report_on_snapshot(session, snapshot, &failure->findings));
    kmi_findings_write(&failure->findings, KMI_REPORT_LINES, &failure->text);
    return KM_OK;
}

km_status_t kmi_report_dispatcher(kmi_card_t *card) {
    kmi_processor_view_t view;
    KMI_TRY(
        card->transport->table->inspect(card->transport, card->facts.dispatcher_xy, KMI_PROCESSOR_B, &view));
    return KMI_ERROR(KM_ERROR_CARD_LOST, "the dispatcher trapped at 0x%x (cause %d, address 0x%x) %s",
                     view.pc, view.trap.cause, view.trap.address, view.trap.words);
}
