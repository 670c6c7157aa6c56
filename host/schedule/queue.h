/* The way of work from its submission to its end. */
#ifndef KMI_QUEUE_H
#define KMI_QUEUE_H

#include "firmware/protocol.h"
#include "host/schedule/submission.h"

/* The lists hold operations. */
typedef struct {
    kmi_link_t unfinished; /* in the order submitted, as the next is. A mark ends when it is the first */
    kmi_link_t backlog;    /* what waits for the card, and transfers that take their turn, until they end */
    kmi_link_t on_card;    /* in the order posted */
    uint64_t submitted;    /* the latest operation's number */
    uint32_t unfinished_count, unfinished_submissions; /* marks aside */
    uint64_t finished_count;                           /* of submissions */
    uint64_t taken_slots, doomed_slots;
    uint64_t issued_slots;    /* the doomed whose cores have heard of them */
    uint64_t stopping_slots;  /* the doomed whose cores have been told to begin no more tile calls */
    uint64_t barrier_slots;   /* those behind which only ordered work may be posted */
    uint32_t sequence;        /* the latest that was posted */
    uint32_t epoch;           /* counts destroyed tensors */
    uint32_t compiling;       /* calls that have dropped the lock, and go on to use their caller's tensors */
    double built_in_deadline; /* 0 unless the user has set one */
    bool wants_kick;
} kmi_queue_t;

void kmi_queue_start(kmi_queue_t *queue);

/* 0 for an operation that has not been posted. */
static inline uint32_t kmi_sequence_of(const kmi_operation_t *operation) {
    return kmi_goes_to_card(operation) ? operation->dispatch.command.reserved[KMI_SEQUENCE] : 0;
}

/* 0 for an operation that is not on the card. */
static inline uint64_t kmi_slot_bit(const kmi_operation_t *operation) {
    return (uint64_t)(operation->posted != 0) << operation->posted % KMI_SLOTS;
}

/* Whether every operation up to that number has finished. */
static inline bool kmi_finished_up_to(const kmi_queue_t *queue, uint64_t number) {
    const kmi_operation_t *oldest = KMI_LIST_FIRST(&queue->unfinished, kmi_operation_t, order);
    return !oldest || oldest->number > number;
}

/* Blocks, dropping the lock, until there is room for more work; or gives KM_ERROR_BUSY. */
km_status_t kmi_await_room(km_session_t *session, bool may_block);

/* KM_OK if the run takes commands. */
km_status_t kmi_check_live(const km_run_t *run);

/* Awaits room, and then in one hold of the lock checks every operation and queues all or none. They keep what
 * they name alive from then on. `out` may be NULL. The caller still has to release the submission. */
km_status_t kmi_submit(km_session_t *session, kmi_submission_t *submission, km_handle_t *out);

/* Block, dropping the lock, until that submission has finished, or all that is submitted by now. The errors
 * are those of kmi_await. */
km_status_t kmi_await_submission(km_session_t *session, kmi_submission_t *submission, uint64_t until);
km_status_t kmi_await_submitted(km_session_t *session, uint64_t until);

/* kmi_await_submission for a call that goes on to give its caller values. It reports all that nobody has
 * heard of; failing that, a failure that has reached the submission, which another thread has heard of first.
 */
km_status_t kmi_await_values(km_session_t *session, kmi_submission_t *submission);

/* Does all that is due: ends what the card has done, looks for failures, and feeds the card. */
void kmi_progress(km_session_t *session);

#endif
