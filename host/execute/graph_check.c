/* What is wrong only with a graph as a whole, and the lists of edges that the card follows. */
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/execute/command_check.h"
#include "host/execute/graph.h"

typedef struct {
    const km_graph_t *graph;
    kmi_node_set_t *later; /* that of the kmi_checked_graph_t */
    kmi_node_set_t finished;
    uint32_t path[KM_GRAPH_NODES], depth;
} search_t;

static void unite(kmi_node_set_t *set, const kmi_node_set_t *other) {
    for (size_t word = 0; word < KMI_COUNT(set->words); word++) {
        set->words[word] |= other->words[word];
    }
}

static km_status_t refuse_cycle(const search_t *search, uint32_t from) {
    const kmi_outline_t *outline = &search->graph->outline;
    kmi_text_t text = {0};
    for (uint32_t depth = from; depth < search->depth; depth++) {
        kmi_text_add(&text, "%s -> ", kmi_node_title(outline, search->path[depth]).text);
    }
    kmi_set_error("its edges form a cycle, %s%s, so none of those could start; to go round again, use "
                  "km_graph_repeat",
                  kmi_text_string(&text), kmi_node_title(outline, search->path[from]).text);
    kmi_text_free(&text);
    return KM_ERROR_ARGUMENT;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than KM_GRAPH_NODES
static km_status_t follow_edges(search_t *search, uint32_t node) {
    if (kmi_node_set_has(&search->finished, node)) {
        return KM_OK;
    }
    for (uint32_t depth = 0; depth < search->depth; depth++) {
        KMI_TRY(search->path[depth] == node ? refuse_cycle(search, depth) : KM_OK);
    }
    search->path[search->depth++] = node;
    for (uint32_t next = 0; next < search->graph->outline.plan.node_count; next++) {
        if (kmi_node_set_has(&search->graph->successors[node], next)) {
            KMI_TRY(follow_edges(search, next));
            kmi_node_set_add(&search->later[node], next);
            unite(&search->later[node], &search->later[next]);
        }
    }
    search->depth--;
    kmi_node_set_add(&search->finished, node);
    return KM_OK;
}

/* Sets of registers, in which "none" is no member. */
static uint32_t just(uint32_t which) { return 1U << which & ~1U; }

static uint32_t read_by(const kmi_node_t *node) {
    uint32_t registers = just(node->only_if) | just(node->first_from) | just(node->count_from);
    for (uint32_t arg = 0; arg < node->fed_args; arg++) {
        registers |= just(node->args_from[arg]);
    }
    return registers;
}

static km_status_t check_races(const search_t *search, uint32_t writer) {
    const kmi_outline_t *outline = &search->graph->outline;
    uint32_t which = outline->plan.nodes[writer].result_to;
    for (uint32_t other = 0; other < outline->plan.node_count && which != 0; other++) {
        const kmi_node_t *node = &outline->plan.nodes[other];
        bool ordered = other == writer || kmi_node_set_has(&search->later[writer], other) ||
                       kmi_node_set_has(&search->later[other], writer);
        if (!ordered && (node->result_to == which || (read_by(node) & just(which)))) {
            return KMI_ERROR(
                KM_ERROR_ARGUMENT,
                "%s writes register %u and %s %s, but neither waits for the other; join them with "
                "km_graph_edge",
                kmi_node_title(outline, writer).text, which, kmi_node_title(outline, other).text,
                node->result_to == which ? "writes it too" : "reads it");
        }
    }
    return KM_OK;
}

/* An edge that a longer path implies would only cost the dispatcher time. */
static void list_edges(const search_t *search, kmi_outline_t *outline) {
    kmi_graph_plan_t *plan = &outline->plan;
    for (uint32_t node = 0; node < plan->node_count; node++) {
        const kmi_node_set_t *successors = &search->graph->successors[node];
        kmi_node_set_t implied = {0};
        for (uint32_t next = 0; next < plan->node_count; next++) {
            if (kmi_node_set_has(successors, next)) {
                unite(&implied, &search->later[next]);
            }
        }
        plan->nodes[node].successors.first = outline->edge_count;
        for (uint32_t next = 0; next < plan->node_count; next++) {
            if (kmi_node_set_has(successors, next) && !kmi_node_set_has(&implied, next)) {
                plan->edges[outline->edge_count++] = next;
                plan->nodes[node].successors.count++;
                plan->nodes[next].predecessors++;
            }
        }
    }
    plan->roots.first = outline->edge_count;
    for (uint32_t node = 0; node < plan->node_count; node++) {
        if (plan->nodes[node].predecessors == 0) {
            plan->edges[outline->edge_count++] = node;
            plan->roots.count++;
        }
    }
}

static km_status_t plan_edges(const km_graph_t *graph, kmi_checked_graph_t *checked) {
    kmi_outline_t *outline = &checked->outline;
    search_t search = {.graph = graph, .later = checked->later};
    for (uint32_t node = 0; node < outline->plan.node_count; node++) {
        KMI_TRY(follow_edges(&search, node));
    }
    for (uint32_t node = 0; node < outline->plan.node_count; node++) {
        KMI_TRY(check_races(&search, node));
    }
    list_edges(&search, outline);
    return KM_OK;
}

static km_status_t check_spares(const kmi_outline_t *outline, uint32_t node, uint32_t counters) {
    uint32_t which = outline->plan.nodes[node].result_to;
    if (counters & just(which)) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "%s puts its result into register %u, which counts the %s that it is in; choose another",
            kmi_node_title(outline, node).text, which, which == outline->plan.counter ? "rounds" : "loop");
    }
    return KM_OK;
}

static km_status_t check_steps(const km_graph_t *stream) {
    const kmi_graph_plan_t *plan = &stream->outline.plan;
    uint32_t counters = just(plan->counter);
    if (stream->open_count > 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "loop %u is still open; end it with km_stream_end_loop",
                         plan->steps[stream->open_loops[stream->open_count - 1]].index);
    }
    for (const kmi_stream_step_t *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind == KMI_STEP_NODE) {
            KMI_TRY(check_spares(&stream->outline, step->index, counters));
        } else if (step->kind == KMI_STEP_LOOP && (counters & just(step->counter))) {
            return KMI_ERROR(KM_ERROR_ARGUMENT,
                             "loop %u counts in register %u, and so does the %s around it; choose another",
                             step->index, step->counter, step->counter == plan->counter ? "repeat" : "loop");
        } else {
            counters ^= just(step->counter);
        }
    }
    return KM_OK;
}

static km_status_t check_into(const km_graph_t *graph, kmi_checked_graph_t *checked) {
    const kmi_graph_plan_t *plan = &graph->outline.plan;
    checked->references = 1;
    checked->outline = graph->outline;
    checked->written = just(plan->counter);
    for (uint32_t node = 0; node < plan->node_count; node++) {
        KMI_TRY(check_spares(&graph->outline, node, just(plan->counter)));
        checked->written |= just(plan->nodes[node].result_to);
    }
    for (uint32_t step = 0; step < plan->step_count; step++) {
        checked->written |= just(plan->steps[step].counter);
    }
    return graph->outline.is_stream ? check_steps(graph) : plan_edges(graph, checked);
}

km_status_t kmi_graph_check(const km_graph_t *graph, kmi_checked_graph_t **out) {
    if (graph->outline.plan.node_count == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "it has no node; km_graph_add adds one");
    }
    kmi_checked_graph_t *checked = calloc(1, sizeof *checked);
    if (!checked) {
        return KMI_OUT_OF_MEMORY("a graph's plan");
    }
    km_status_t status = check_into(graph, checked);
    if (status != KM_OK) {
        free(checked);
        return status;
    }
    *out = checked;
    return KM_OK;
}

/* A group is known now unless the graph itself changes its registers, or they may be meant for a skip. */
km_status_t kmi_graph_group(const kmi_checked_graph_t *checked, const kmi_bindings_t *bindings,
                            uint32_t cores, km_range_t *out) {
    const kmi_outline_t *outline = &checked->outline;
    uint32_t first = cores;
    uint32_t end = 0;
    for (uint32_t index = 0; index < outline->plan.node_count; index++) {
        const kmi_node_t *node = &outline->plan.nodes[index];
        uint32_t fed = just(node->first_from) | just(node->count_from);
        km_range_t group = {node->group.first + bindings->registers[node->first_from],
                            node->group.count + bindings->registers[node->count_from]};
        bool known = !fed || !((fed & checked->written) || node->only_if != 0);
        if (known && kmi_check_group(group, cores) != KM_OK) {
            return kmi_blame_graph(outline, kmi_blame_node(outline, index, KM_ERROR_ARGUMENT));
        }
        first = fed ? 0 : kmi_least(first, group.first);
        end = fed ? cores : kmi_most(end, group.first + group.count);
    }
    *out = (km_range_t){first, end - first};
    return KM_OK;
}

km_status_t kmi_graph_snapshot(const km_graph_t *graph, kmi_checked_graph_t **checked,
                               kmi_bindings_t *bindings, const kmi_graph_steps_t **steps) {
    km_graph_t *own = (km_graph_t *)graph; /* the lock and the kept plan are no part of its value */
    pthread_mutex_lock(&own->lock);
    km_status_t status = own->checked ? KM_OK : kmi_graph_check(own, &own->checked);
    if (own->checked) {
        own->checked->references++;
        *checked = own->checked;
        *bindings = own->bindings;
        *steps = own->steps;
    }
    pthread_mutex_unlock(&own->lock);
    return kmi_blame_graph(&own->outline, status);
}
