#include "host/observe/totals.h"

#include "host/observe/observer.h"

static kmi_total_t *place_of(const km_session_t *session, km_handle_t handle) {
    return &session->observer->totals[kmi_handle_serial(&session->pool, handle) % KMI_REMEMBERED_ACCOUNTS];
}

void kmi_totals_add(km_session_t *session, const kmi_operation_t *operation) {
    kmi_transport_t *transport = session->card.transport;
    const kmi_submission_t *submission = operation->submission;
    if (submission->handle == 0 || !transport->table->count_account ||
        (!session->observer->totals &&
         !(session->observer->totals = calloc(KMI_REMEMBERED_ACCOUNTS, sizeof *session->observer->totals)))) {
        return;
    }
    kmi_total_t *total = place_of(session, submission->handle);
    if (submission->unfinished == submission->count) {
        *total = (kmi_total_t){.handle = submission->handle};
    }
    kmi_counts_t counts;
    uint32_t sequence = kmi_goes_to_card(operation) && operation->batch ? operation->batch->sequence
                                                                        : kmi_sequence_of(operation);
    if (total->handle != submission->handle || sequence == 0) {
        return;
    }
    if (transport->table->count_account(transport, sequence, &counts)) {
        kmi_counts_gather(&total->counts, &counts, false);
    } else {
        total->handle = 0;
    }
}

bool kmi_totals_find(const km_session_t *session, km_handle_t handle, kmi_counts_t *out) {
    bool found = session->observer->totals && place_of(session, handle)->handle == handle;
    if (found) {
        *out = place_of(session, handle)->counts;
    }
    return found;
}
