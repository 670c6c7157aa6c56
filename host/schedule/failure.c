#include "host/schedule/failure.h"

#include <inttypes.h>

#include "host/base/error.h"
#include "host/schedule/journal.h"

static void start_failure(kmi_failure_t *failure, km_status_t status) {
    *failure = (kmi_failure_t){.references = 1, .status = status};
    kmi_list_start(&failure->link);
    kmi_list_start(&failure->followers);
}

void kmi_failures_start(kmi_failures_t *failures) {
    kmi_list_start(&failures->unreported);
    start_failure(&failures->lost, KM_OK);
    failures->lost.ended = true;
    kmi_journal_add(KMI_JOURNAL_SESSION, "");
}

kmi_failure_t *kmi_failure_create(km_status_t status) {
    kmi_failure_t *failure = malloc(sizeof *failure);
    if (failure) {
        start_failure(failure, status);
    }
    return failure;
}

void kmi_failure_release(kmi_failure_t *failure) {
    if (failure && --failure->references == 0) {
        kmi_text_free(&failure->text);
        kmi_findings_free(&failure->findings);
        free(failure);
    }
}

static kmi_failure_t *retain(kmi_failure_t *failure) {
    failure->references++;
    return failure;
}

static void mark_reported(kmi_failure_t *failure) {
    if (!kmi_list_empty(&failure->link)) {
        kmi_list_remove(&failure->link);
        kmi_failure_release(failure);
    }
}

static void forget_cancelled_orphans(kmi_failures_t *failures) {
    kmi_failure_release(failures->first_orphan_cause);
    failures->first_orphan_cause = NULL;
    failures->cancelled_orphans = 0;
}

void kmi_failures_free(kmi_failures_t *failures) {
    KMI_LIST_EACH (kmi_failure_t, failure, &failures->unreported, link) {
        mark_reported(failure);
    }
    for (uint32_t index = 0; index < KMI_REMEMBERED_FAILURES; index++) {
        kmi_failure_release(failures->remembered[index]);
    }
    forget_cancelled_orphans(failures);
    kmi_text_free(&failures->lost.text);
}

void kmi_failure_record(kmi_failures_t *failures, kmi_failure_t *failure) {
    const kmi_findings_t *findings = &failure->findings;
    kmi_journal_add(findings->count > 0 ? findings->entries[0].kind : "", kmi_text_string(&failure->text));
    failure->number = ++failures->count;
    kmi_failure_t **place = &failures->remembered[failure->number % KMI_REMEMBERED_FAILURES];
    kmi_failure_release(*place);
    *place = retain(failure);

    /* In the order submitted, which need not be the order found. */
    kmi_link_t *later = &failures->unreported;
    while (later->earlier != &failures->unreported &&
           ((kmi_failure_t *)later->earlier)->operation_number > failure->operation_number) {
        later = later->earlier;
    }
    kmi_list_append(later, &failure->link);
}

void kmi_doom(kmi_operation_t *operation, kmi_failure_t *failure, km_status_t status) {
    if (!operation->ending.failure) {
        operation->ending.failure = retain(failure);
        operation->ending.status = status;
    }
}

static km_status_t tell_text(km_status_t status, const kmi_text_t *text, const kmi_findings_t *findings) {
    kmi_set_error("%s", text->bytes ? text->bytes : "the host had no memory left for the report");
    kmi_set_findings(findings->entries, findings->count);
    return status;
}

km_status_t kmi_failure_tell(const kmi_failure_t *failure) {
    return tell_text(failure->status, &failure->text, &failure->findings);
}

/* `text` holds the subject, and is freed. */
static km_status_t tell_cancelled(const kmi_failure_t *cause, kmi_text_t *text) {
    kmi_text_add(text, " cancelled, because %s", kmi_text_string(&cause->text));
    if (!kmi_list_empty(&cause->link)) {
        kmi_text_add(text, "\nwork that depends on it is cancelled until that failure is reported: %s",
                     cause->orphaned ? "call km_session_sync" : "wait for its handle");
    }
    tell_text(KM_ERROR_CANCELLED, text, &cause->findings);
    kmi_text_free(text);
    return KM_ERROR_CANCELLED;
}

/* Adds a line for the cancelled orphans, which reports them. */
static void mention_orphans(kmi_failures_t *failures, kmi_text_t *text) {
    uint64_t count = failures->cancelled_orphans;
    if (count > 0) {
        kmi_text_add(text, "\n%" PRIu64 " later submission%s without a handle %s cancelled", count,
                     kmi_plural(count), count == 1 ? "was" : "were");
    }
    forget_cancelled_orphans(failures);
}

km_status_t kmi_report_submission(kmi_failures_t *failures, const kmi_submission_t *submission, bool tell) {
    kmi_failure_t *failure = submission->ending.failure;
    km_status_t status = submission->ending.status;
    kmi_text_t text = {0};
    if (status == KM_ERROR_CANCELLED && tell) {
        kmi_name_submission(&text, submission);
        kmi_text_add(&text, " was");
        return tell_cancelled(failure, &text);
    }
    if (status == KM_OK || status == KM_ERROR_CANCELLED) {
        return status;
    }
    kmi_text_add(&text, "%s", kmi_text_string(&failure->text));
    /* A read speaks for all that was skipped before it, as a blocking read does. */
    const kmi_operation_t *last = kmi_last_operation(submission);
    if (kmi_is_read(last) && failures->first_orphan_cause == failure &&
        failures->latest_orphan < last->number) {
        mention_orphans(failures, &text);
    }
    if (tell) {
        tell_text(status, &text, &failure->findings);
    }
    kmi_text_free(&text);
    mark_reported(failure);
    return status;
}

void kmi_note_unheard(kmi_failures_t *failures, const kmi_submission_t *submission) {
    const kmi_ending_t *ending = &submission->ending;
    const kmi_operation_t *last = kmi_last_operation(submission);
    KMI_EACH_OPERATION (operation, submission) {
        kmi_failure_t *failure = operation->ending.failure;
        if (failure && operation->ending.status != KM_ERROR_CANCELLED) {
            failure->orphaned |= submission->handle == 0 || failure != ending->failure;
        }
    }
    /* A read into the caller's memory that was skipped must be heard of even if the failure is reported
     * through its own handle. */
    bool skipped =
        kmi_is_read(last) && !last->transfer.values && last->number != ending->failure->operation_number;
    if (submission->handle == 0 && (ending->status == KM_ERROR_CANCELLED || skipped)) {
        failures->latest_orphan = kmi_most(failures->latest_orphan, last->number);
        if (failures->cancelled_orphans++ == 0) {
            failures->first_orphan_cause = retain(ending->failure);
        }
    }
}

km_status_t kmi_report_outstanding(kmi_failures_t *failures, bool only_orphans) {
    if (kmi_card_is_lost(failures)) {
        return kmi_failure_tell(&failures->lost);
    }
    km_status_t status = KM_OK; /* the oldest one's */
    kmi_text_t text = {0};
    kmi_findings_t findings = {0};
    KMI_LIST_EACH (kmi_failure_t, failure, &failures->unreported, link) {
        if (failure->ended && (failure->orphaned || !only_orphans)) {
            kmi_findings_append(&findings, &failure->findings);
            kmi_text_add(&text, "%s%s", status != KM_OK ? "\nalso, " : "", kmi_text_string(&failure->text));
            status = status != KM_OK ? status : failure->status;
            mark_reported(failure);
        }
    }
    uint64_t cancelled = failures->cancelled_orphans;
    if (status != KM_OK) {
        mention_orphans(failures, &text);
        tell_text(status, &text, &findings);
        kmi_text_free(&text);
        kmi_findings_free(&findings);
    } else if (cancelled > 0) {
        kmi_text_add(&text, "%" PRIu64 " submission%s without a handle %s", cancelled, kmi_plural(cancelled),
                     cancelled == 1 ? "was" : "were");
        status = tell_cancelled(failures->first_orphan_cause, &text);
        forget_cancelled_orphans(failures);
    }
    return status;
}

km_status_t kmi_explain_failure(const kmi_failures_t *failures, uint64_t number, km_status_t status) {
    const kmi_failure_t *failure =
        number == 0 ? &failures->lost : failures->remembered[number % KMI_REMEMBERED_FAILURES];
    if (!failure || failure->number != number || failure->status == KM_OK) {
        return KMI_ERROR(status, "the work ended in %s; its report is not among this session's latest %d",
                         km_status_name(status), KMI_REMEMBERED_FAILURES);
    }
    if (status != KM_ERROR_CANCELLED) {
        return kmi_failure_tell(failure);
    }
    kmi_text_t text = {0};
    kmi_text_add(&text, "the work was");
    return tell_cancelled(failure, &text);
}
