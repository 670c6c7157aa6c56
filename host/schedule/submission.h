/* All work is a submission: a sequence of operations that is checked whole and queued whole, and has one
 * status and at most one handle. A command, a launch, a graph or a mark is a submission of one operation, and
 * a list or a reduction has several. */
#ifndef KMI_SUBMISSION_H
#define KMI_SUBMISSION_H

#include "host/base/list.h"
#include "host/memory/copy.h"
#include "host/schedule/dispatch.h"
#include "host/schedule/watchdog.h"

typedef struct kmi_failure kmi_failure_t;
typedef struct kmi_batch kmi_batch_t;
typedef struct kmi_flow kmi_flow_t;
typedef struct kmi_submission kmi_submission_t;
typedef struct kmi_operation kmi_operation_t;

typedef enum {
    KMI_OPERATION_MARK, /* does nothing, and ends when the operations up to its number have */
    KMI_OPERATION_TRANSFER,
    KMI_OPERATION_DISPATCH, /* this and the rest go to the card, each as one command */
    KMI_OPERATION_GRAPH,
    KMI_OPERATION_THREAD,
} kmi_operation_kind_t;

/* What an event carries. */
typedef enum {
    KMI_CARRIES_NOTHING,
    KMI_CARRIES_TIME, /* in nanoseconds */
    KMI_CARRIES_RESULT,
    KMI_CARRIES_NO_RESULT, /* one was asked for, and the leader gave none */
    KMI_CARRIES_FAILURE,   /* its number */
} kmi_content_t;

/* How an operation or a submission ends. It is doomed from when it has a failure: its own, or the one that
 * cancels it. Only a mark has a failure and KM_OK, for the transfers that name it. */
typedef struct {
    km_status_t status;
    kmi_content_t content;
    kmi_failure_t *failure;
    uint64_t value;
} kmi_ending_t;

/* A handle that a transfer waits for. */
typedef struct kmi_dependency {
    km_handle_t handle;
    kmi_operation_t *transfer;
    struct kmi_dependency *next; /* on the same handle */
} kmi_dependency_t;

typedef struct {
    kmi_link_t link; /* among those that are ready to be copied */
    kmi_copy_t copy;
    kmi_payload_t *values; /* of a list's upload or a download; NULL if the caller lends them */
    bool out_of_turn;      /* it waits only for its dependencies; otherwise it has none */
    size_t awaited;        /* unfinished dependencies, or 1 for its turn. At 0 it is the copier's to end */
    size_t dependency_count;
    kmi_dependency_t *dependencies;
} kmi_transfer_t;

struct kmi_operation {
    kmi_link_t order; /* among the unfinished */
    kmi_link_t line;  /* in the backlog, on the card, out of turn, or following a failure */
    kmi_operation_kind_t kind;
    uint32_t posted; /* while it is on the card, the sequence number of its command or its batch; else 0 */
    kmi_submission_t *submission;
    uint64_t number; /* counts the session's operations from 1; a mark has the latest one's */
    kmi_ending_t ending;
    union {
        kmi_transfer_t transfer;
        struct {
            kmi_dispatch_t dispatch;
            kmi_flow_t *flow;   /* of a graph or a thread */
            kmi_batch_t *batch; /* of the step that stands for one on the card, or did so last */
            kmi_watchdog_t watchdog;
        };
    };
};

struct kmi_submission {
    kmi_link_t link;    /* among the uncollected, or the free */
    uint32_t index;     /* in the pool */
    uint32_t holders;   /* whoever made it, the queue until it has finished, and its handle */
    km_handle_t handle; /* 0 if it has none, or no longer */
    uint64_t tag;
    bool is_list;
    bool listed;          /* while a list of handles is checked for repeats */
    uint32_t sequence;    /* of its first operation, once it has finished */
    uint64_t first, last; /* the numbers of the operations whose end its own end proves; from 0 for a mark */
    uint64_t finished;    /* its place in the order of finishing, from 1; 0 until then */
    kmi_ending_t ending;
    kmi_dependency_t *dependents;
    size_t count, unfinished;
    kmi_operation_t *operations; /* NULL once only its handle is left, unless it has a failure to report */
};

#define KMI_EACH_OPERATION(operation, submission)                  \
    for (kmi_operation_t * (operation) = (submission)->operations; \
         (operation) < (submission)->operations + (submission)->count; (operation)++)

static inline bool kmi_goes_to_card(const kmi_operation_t *operation) {
    return operation->kind >= KMI_OPERATION_DISPATCH;
}

static inline bool kmi_is_read(const kmi_operation_t *operation) {
    return operation->kind == KMI_OPERATION_TRANSFER && operation->transfer.copy.reading;
}

/* NULL unless the operation is a launch. Accepts NULL. */
static inline const kmi_dispatch_t *kmi_launch_of(const kmi_operation_t *operation) {
    return operation && operation->kind == KMI_OPERATION_DISPATCH && kmi_is_launch(&operation->dispatch)
               ? &operation->dispatch
               : NULL;
}

static inline kmi_operation_t *kmi_last_operation(const kmi_submission_t *submission) {
    return &submission->operations[submission->count - 1];
}

/* Submissions lie in blocks that never move, so a handle finds one by index. */
typedef struct {
    kmi_submission_t **blocks;
    uint32_t block_count;
    kmi_link_t free;
    kmi_link_t
        spares; /* single operations, since an allocation would cost a short command a twentieth more */
    kmi_link_t uncollected; /* finished, with a handle */
    int descriptor;         /* readable while that list is not empty; -1 until someone asks */
    uint64_t handles;       /* given so far */
    uint64_t salt;          /* keeps other sessions' handles from matching */
} kmi_pool_t;

void kmi_pool_start(kmi_pool_t *pool);
void kmi_pool_free(kmi_pool_t *pool);
km_status_t kmi_pool_descriptor(kmi_pool_t *pool, int *out);

/* Room for `count` operations, at least 1, which are marks until the caller fills them in. The caller holds
 * the submission, and releases it whether or not it has been submitted. */
km_status_t kmi_submission_create(kmi_pool_t *pool, size_t count, kmi_submission_t **out);
void kmi_submission_release(kmi_pool_t *pool, kmi_submission_t *submission);

km_handle_t kmi_give_handle(kmi_pool_t *pool, kmi_submission_t *submission);

/* Keeps a finished submission for km_session_collect. */
void kmi_offer_handle(kmi_pool_t *pool, kmi_submission_t *submission);

/* Ends the handle's life, which may end the submission's. */
void kmi_end_handle(kmi_pool_t *pool, kmi_submission_t *submission);

/* Which of this pool's handles it is, from 1, used up or not; 0 if it is none of them. */
uint64_t kmi_handle_serial(const kmi_pool_t *pool, km_handle_t handle);

/* The submission behind a handle that is still good; otherwise KM_ERROR_ARGUMENT. */
km_status_t kmi_find_handle(const kmi_pool_t *pool, km_handle_t handle, kmi_submission_t **out);

/* Add, for instance, "command 7 (handler 1, cores 0-11)". */
void kmi_name_operation(kmi_text_t *text, const kmi_operation_t *operation);
void kmi_name_submission(kmi_text_t *text, const kmi_submission_t *submission);

#endif
