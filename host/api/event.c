#include "host/api/event.h"

#include "host/observe/totals.h"
#include "host/schedule/session.h"

enum { VALUE = 0, TAG = 2, CONTENT = 4 };

/* The word of the content also says whether the work was one command, with the low bits of its sequence
 * number, or several operations. */
enum { CONTENT_MASK = 7, WAS_COMMAND = 8, WAS_SEVERAL = 16, SEQUENCE_SHIFT = 5 };

km_event_t kmi_event_of(const kmi_submission_t *submission) {
    const kmi_ending_t *ending = &submission->ending;
    uint32_t sequence = submission->sequence;
    uint32_t kind = submission->count > 1 ? WAS_SEVERAL : sequence != 0 ? WAS_COMMAND : 0;
    return (km_event_t){submission->handle,
                        ending->status,
                        {ending->value, ending->value >> 32, submission->tag, submission->tag >> 32,
                         ending->content | kind | sequence << SEQUENCE_SHIFT}};
}

static kmi_content_t content_of(const km_event_t *event) { return event->opaque[CONTENT] & CONTENT_MASK; }

static uint64_t pair_at(const km_event_t *event, uint32_t index) {
    return (uint64_t)event->opaque[index + 1] << 32 | event->opaque[index];
}

static km_status_t check_succeeded(const km_event_t *event, const char *wanted) {
    if (content_of(event) == KMI_CARRIES_NOTHING) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the event has no %s: no finished wait has filled it in", wanted);
    }
    if (event->status != KM_OK) {
        return KMI_ERROR(event->status, "the event has no %s, because its work ended in %s", wanted,
                         km_status_name(event->status));
    }
    return KM_OK;
}

km_status_t kmi_event_counts(const km_session_t *session, const km_event_t *event, kmi_counts_t *out) {
    if (event->status != KM_OK || event->handle == 0) {
        KMI_TRY(check_succeeded(event, "counters"));
    }
    if (!(event->opaque[CONTENT] & (WAS_COMMAND | WAS_SEVERAL))) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the event has no counters: its work was a transfer or a mark, in "
                         "which no core takes part");
    }
    if (kmi_handle_serial(&session->pool, event->handle) == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the event belongs to another session");
    }
    uint32_t latest = session->queue.sequence;
    uint32_t sequence =
        latest - ((latest - (event->opaque[CONTENT] >> SEQUENCE_SHIFT)) & UINT32_MAX >> SEQUENCE_SHIFT);
    kmi_transport_t *transport = session->card.transport;
    if (event->opaque[CONTENT] & WAS_SEVERAL ? !kmi_totals_find(session, event->handle, out)
                                             : !transport->table->count_account(transport, sequence, out)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the event's counters are gone: the card remembers those of its latest %d commands",
                         KMI_REMEMBERED_ACCOUNTS);
    }
    return KM_OK;
}

km_status_t km_event_result(const km_event_t *event, uint32_t *out) {
    KMI_REQUIRE(out);
    *out = 0;
    KMI_REQUIRE(event);
    KMI_TRY(check_succeeded(event, "result"));
    if (content_of(event) == KMI_CARRIES_TIME) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the event carries a time, because no result was asked for; submit "
                         "the command with KM_RESULT or KM_RESULT_SUM, or give a graph km_graph_result");
    }
    if (content_of(event) == KMI_CARRIES_NO_RESULT) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the command asked for a result, but the leader gave none; the writer "
                         "of rank 0 must call km_writer_result, or a thread km_thread_result");
    }
    *out = event->opaque[VALUE];
    return KM_OK;
}

km_status_t km_event_microseconds(const km_event_t *event, double *out) {
    KMI_REQUIRE(out);
    *out = 0;
    KMI_REQUIRE(event);
    KMI_TRY(check_succeeded(event, "time"));
    if (content_of(event) != KMI_CARRIES_TIME) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the event has no time, because the result took the time's place; "
                         "submit the command without KM_RESULT or KM_RESULT_SUM");
    }
    *out = (double)pair_at(event, VALUE) / KMI_MICROSECOND;
    return KM_OK;
}

uint64_t km_event_tag(const km_event_t *event) { return event ? pair_at(event, TAG) : 0; }

km_status_t km_session_explain(km_session_t *session, const km_event_t *event) {
    KMI_REQUIRE(session);
    KMI_REQUIRE(event);
    if (content_of(event) != KMI_CARRIES_FAILURE) {
        return check_succeeded(event, "report");
    }
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, kmi_explain_failure(&session->failures, pair_at(event, VALUE), event->status));
}
