/* Transfers that the caller does not wait for. A thread of the session's makes the copies, one at a time. */
#ifndef KMI_TRANSFER_H
#define KMI_TRANSFER_H

#include <pthread.h>

#include "host/schedule/submission.h"

typedef struct {
    kmi_link_t ready;       /* operations */
    kmi_link_t out_of_turn; /* unfinished ones that wait only for named handles, as submitted */
    kmi_beacon_t bell;
    pthread_t thread;
    bool started;
} kmi_transfers_t;

void kmi_transfers_start(kmi_transfers_t *transfers);

/* Starts the thread, if this is its first use. */
km_status_t kmi_transfers_prepare(km_session_t *session);

/* Needs no lock. Blocks until the thread has seen that the session is closing. */
void kmi_transfers_end(kmi_transfers_t *transfers);

/* For a new transfer, whose handles are good. It waits for those, or else for its turn in the backlog. */
void kmi_transfer_enqueue(km_session_t *session, kmi_operation_t *operation);

/* For a transfer in the backlog: it has its turn once all earlier work has finished. */
void kmi_transfer_offer_turn(km_session_t *session, kmi_operation_t *operation);

/* Lets the transfers go on that waited for this submission. */
void kmi_transfers_note_finished(km_session_t *session, const kmi_submission_t *submission);

#endif
