/* A graph as the user builds it, and the checked plan that is made from it. */
#ifndef KMI_GRAPH_H
#define KMI_GRAPH_H

#include <pthread.h>

#include <komorebi/komorebi.h>

#include "firmware/dispatcher_protocol.h"
#include "host/base/text.h"

enum { KMI_NAME_BYTES = 64 }; /* longer names are cut short in messages */

typedef struct {
    char text[KMI_NAME_BYTES];
} kmi_label_t;

typedef struct {
    uint64_t words[KM_GRAPH_NODES / 64];
} kmi_node_set_t;

static inline bool kmi_node_set_has(const kmi_node_set_t *set, uint32_t node) {
    return set->words[node / 64] >> node % 64 & 1;
}

static inline void kmi_node_set_add(kmi_node_set_t *set, uint32_t node) {
    set->words[node / 64] |= UINT64_C(1) << node % 64;
}

/* What the card runs, and the names for reports. The edges are filled in only once it is checked. */
typedef struct {
    bool is_stream;
    kmi_label_t name, node_names[KM_GRAPH_NODES];
    uint32_t edge_count;
    kmi_graph_plan_t plan;
} kmi_outline_t;

/* Never changes, and is shared by the graph and all its submits. */
typedef struct {
    _Atomic uint32_t references;
    uint32_t written;                     /* a bit for each register that a result or a counter changes */
    kmi_node_set_t later[KM_GRAPH_NODES]; /* all that a path of edges leads to from each node */
    kmi_outline_t outline;
} kmi_checked_graph_t;

/* What may differ between the submits of one plan. */
typedef struct {
    uint32_t registers[1 + KM_GRAPH_REGISTERS];
    uint32_t result;
} kmi_bindings_t;

typedef struct kmi_graph_steps kmi_graph_steps_t;

struct km_graph {
    pthread_mutex_t lock;
    kmi_outline_t outline;
    kmi_node_set_t successors[KM_GRAPH_NODES];
    uint32_t loop_count, open_count;
    uint32_t open_loops[KM_STREAM_LOOPS]; /* their first steps, outermost first */
    kmi_bindings_t bindings;
    kmi_graph_steps_t *steps;     /* NULL while all nodes are of km_graph_add */
    kmi_checked_graph_t *checked; /* NULL from a change until the next submit */
};

/* Checks a graph whose lock is held, as far as that does not depend on the card. The caller owns `out`. */
km_status_t kmi_graph_check(const km_graph_t *graph, kmi_checked_graph_t **out);

/* The graph as it is now. The caller releases `checked`; `steps` is lent. Needs no lock. */
km_status_t kmi_graph_snapshot(const km_graph_t *graph, kmi_checked_graph_t **checked,
                               kmi_bindings_t *bindings, const kmi_graph_steps_t **steps);

/* KM_ERROR_ARGUMENT unless it is 1 to KM_GRAPH_REGISTERS. */
km_status_t kmi_check_register(uint32_t which);

/* Accepts NULL. */
void kmi_checked_release(kmi_checked_graph_t *checked);

/* The cores that the graph takes on a card with that many; or KM_ERROR_ARGUMENT, naming a node. */
km_status_t kmi_graph_group(const kmi_checked_graph_t *checked, const kmi_bindings_t *bindings,
                            uint32_t cores, km_range_t *out);

static inline const char *kmi_graph_kind(const kmi_outline_t *outline) {
    return outline->is_stream ? "stream" : "graph";
}

/* As in `node 2 "sweep"`. */
typedef struct {
    char text[KMI_NAME_BYTES + 24];
} kmi_node_title_t;

kmi_node_title_t kmi_node_title(const kmi_outline_t *outline, uint32_t node);

/* Puts the graph's name before the thread's last error, unless the status is KM_OK; passes that on. */
km_status_t kmi_blame_graph(const kmi_outline_t *outline, km_status_t status);

/* The same with a node's title, for a failure. */
km_status_t kmi_blame_node(const kmi_outline_t *outline, uint32_t node, km_status_t status);

#endif
