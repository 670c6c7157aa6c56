/* A batch is a run of one submission's ordered dispatches that goes to the card as one command. The
 * dispatcher fetches the steps from DRAM, and starts each when the one before has finished.
 *
 * To the rest of the scheduler only the step that the card was last seen at is on the card, with a sequence
 * number of its own and the batch's slot. So it is watched, reported and cancelled as any dispatch is. */
#ifndef KMI_BATCH_H
#define KMI_BATCH_H

#include "host/schedule/submission.h"

struct kmi_batch {
    kmi_operation_t *steps;
    uint32_t count;
    uint32_t sequence; /* of its own command; the steps have the numbers just before */
    uint32_t spool;
    km_range_t cores; /* from the lowest that a step uses to the highest */
};

/* How many operations of the backlog, from this one on, go as a batch: at least 2, or 0. */
uint32_t kmi_batch_length(const km_session_t *session, const kmi_operation_t *first);

/* Writes the steps to a free spool, takes all but the first out of the backlog, and gives the command to
 * post. The first has its slot, and the sequence numbers just before that are unused. */
km_status_t kmi_batch_prepare(km_session_t *session, kmi_operation_t *first, uint32_t count,
                              kmi_inbox_slot_t *out);

/* Asks the card how far the running batch has come, if there is one, and ends the steps that it has passed.
 */
km_status_t kmi_batch_catch_up(km_session_t *session);

/* For a batch that the card has completed: ends all steps but the last, which it gives. */
kmi_operation_t *kmi_batch_complete(km_session_t *session, kmi_operation_t *step);

/* For a doomed step, once the dispatcher holds its batch: the card may have gone on to other cores. */
km_status_t kmi_batch_note_hold(km_session_t *session, kmi_operation_t *step);

/* The step with that sequence number, or NULL. */
static inline const kmi_operation_t *kmi_batch_step(const kmi_batch_t *batch, uint32_t sequence) {
    uint32_t index = sequence - (batch->sequence - batch->count);
    return index < batch->count ? &batch->steps[index] : NULL;
}

#endif
