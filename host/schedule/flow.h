/* Submitted graphs and control threads. Each is one piece of work, whose command the dispatcher expands. */
#ifndef KMI_FLOW_H
#define KMI_FLOW_H

#include "host/execute/graph.h"
#include "host/schedule/batch.h"

/* Since when each node of a running graph has been the oldest on its cores, by the graph's own clock. */
typedef struct {
    uint64_t now;
    uint32_t finished;    /* nodes, at the last look */
    uint64_t finished_at; /* when that last changed */
    uint32_t sequences[KMI_SLOTS];
    uint64_t since[KMI_SLOTS];
} kmi_node_times_t;

/* What such work has besides its command. */
struct kmi_flow {
    kmi_checked_graph_t *graph; /* NULL for a thread */
    kmi_bindings_t bindings;
    kmi_dispatch_t
        *nodes;     /* one for each; NULL if all are plain commands of the run that it was submitted to */
    uint32_t spool; /* of their payloads, while it is on the card */
    kmi_node_times_t times;
    const kmi_dispatch_t *culprit; /* the one of `nodes` that it has failed for, or NULL */
};

/* Whose code a graph's node runs, and with what deadline. For any other operation, its own dispatch. */
static inline const kmi_dispatch_t *kmi_node_dispatch(const kmi_operation_t *operation, uint32_t node) {
    bool has_nodes = operation->kind == KMI_OPERATION_GRAPH && operation->flow->nodes;
    return has_nodes ? &operation->flow->nodes[node % operation->flow->graph->outline.plan.node_count]
                     : &operation->dispatch;
}

/* The words that a graph or a thread left. */
typedef struct {
    km_handle_t handle;
    bool of_graph;
    uint32_t words[1 + KM_GRAPH_REGISTERS];
} kmi_outcome_t;

enum { KMI_REMEMBERED_OUTCOMES = 1024 };

/* The flow store in DRAM is cut into spools, each for one batch, or for the payloads of one graph. */
enum { KMI_SPOOLS = 16, KMI_SPOOL_BYTES = KMI_FLOW_STORE_BYTES / KMI_SPOOLS };

static inline uint32_t kmi_spool_address(uint32_t spool) { return spool * KMI_SPOOL_BYTES; }

/* One that nothing on the card uses, or KMI_SPOOLS. */
uint32_t kmi_free_spool(const km_session_t *session);

/* A session's. Starts as {0}. */
typedef struct {
    kmi_checked_graph_t *plans[KMI_PLANS]; /* what each of the dispatcher's places holds */
    uint32_t next_place;
    kmi_batch_t batches[KMI_SPOOLS];  /* by spool */
    kmi_executable_t *thread_program; /* lent: whose thread the tile has; NULL while that is halted */
    kmi_graph_steps_t *graph_steps;   /* a list */
    uint64_t outcome_count;
    kmi_outcome_t outcomes[KMI_REMEMBERED_OUTCOMES]; /* a ring */
} kmi_flow_book_t;

/* Accepts NULL. */
void kmi_flow_free(kmi_flow_t *flow);

/* Whether the dispatcher has room for a graph's plan, or the thread's tile can be had. */
bool kmi_flow_fits(const km_session_t *session, const kmi_operation_t *operation);

/* Puts on the card what must be there before the work's command, which has its slot but is not yet posted. */
km_status_t kmi_flow_prepare(km_session_t *session, kmi_operation_t *operation);

/* Fetches the words of work that is done. */
km_status_t kmi_flow_collect(km_session_t *session, const kmi_operation_t *operation);

/* KM_ERROR_ARGUMENT unless the handle was that of a recent graph or thread. */
km_status_t kmi_find_outcome(const kmi_flow_book_t *book, km_handle_t handle, kmi_outcome_t *out);

/* Halts the thread's tile if it runs. The next thread starts it afresh. */
km_status_t kmi_flow_halt_thread(km_session_t *session);

/* When the card is halted: forgets what the dispatcher and the thread's tile held. */
void kmi_flow_forget_all(kmi_flow_book_t *book);

/* Adds, for instance, `graph 7 "jacobi" (cores 0-11)`. */
void kmi_name_flow(kmi_text_t *text, const kmi_operation_t *operation);

/* Both take the sequence number of the flow's own command. */
static inline uint32_t kmi_flow_status_address(uint32_t sequence) {
    return KMI_FLOWS_ADDRESS(statuses) + sequence % KMI_SLOTS * sizeof(kmi_flow_status_t);
}

static inline km_status_t kmi_write_flow_status(kmi_card_t *card, uint32_t sequence,
                                                const kmi_flow_status_t *status) {
    return kmi_card_write(card, card->facts.dispatcher_xy, kmi_flow_status_address(sequence), status,
                          sizeof *status);
}

#endif
