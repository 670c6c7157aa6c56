/* Building graphs and streams. What one call can get wrong by itself is refused here. */
#include <string.h>

#include "host/api/graph_steps.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/execute/command_check.h"

_Static_assert(KM_GRAPH_NODES == (int)KMI_MOST_NODES && KM_STREAM_LOOPS == (int)KMI_MOST_LOOPS &&
                   KM_GRAPH_REGISTERS == (int)KMI_REGISTERS,
               "the firmware has the public limits");

static kmi_label_t label_of(const char *name) {
    kmi_label_t label = {0};
    size_t length = name ? strnlen(name, sizeof label.text - 1) : 0;
    while (length > 0 && (name[length] & 0xC0) == 0x80) {
        length--; /* never half a UTF-8 character */
    }
    memcpy(label.text, name ? name : "", length);
    return label;
}

static km_status_t create(const char *name, bool is_stream, km_graph_t **out) {
    km_graph_t *graph = calloc(1, sizeof *graph);
    if (!graph) {
        return KMI_OUT_OF_MEMORY("a graph");
    }
    pthread_mutex_init(&graph->lock, NULL);
    graph->outline.is_stream = is_stream;
    graph->outline.name = label_of(name);
    graph->outline.plan.limit = 1;
    *out = graph;
    return KM_OK;
}

km_status_t km_graph_create(const char *name, km_graph_t **out) {
    KMI_REQUIRE(out);
    *out = NULL;
    KMI_REQUIRE(name);
    return create(name, false, out);
}

km_status_t km_stream_create(const char *name, km_graph_t **out) {
    KMI_REQUIRE(out);
    *out = NULL;
    KMI_REQUIRE(name);
    return create(name, true, out);
}

void km_graph_destroy(km_graph_t *graph) {
    if (graph) {
        kmi_checked_release(graph->checked);
        kmi_graph_steps_release(graph->steps);
        pthread_mutex_destroy(&graph->lock);
        free(graph);
    }
}

static km_status_t unlock(km_graph_t *graph, km_status_t status) {
    pthread_mutex_unlock(&graph->lock);
    return kmi_blame_graph(&graph->outline, status);
}

km_status_t kmi_unlock_changed_graph(km_graph_t *graph, km_status_t status) {
    if (status == KM_OK) {
        kmi_checked_release(graph->checked);
        graph->checked = NULL;
    }
    return unlock(graph, status);
}

static km_status_t check_register(uint32_t which, const char *use) {
    if (which > KM_GRAPH_REGISTERS) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "%s names the unknown register %u: registers are 1 to %d", use,
                         which, KM_GRAPH_REGISTERS);
    }
    return KM_OK;
}

static km_status_t check_node(const km_node_t *node) {
    KMI_TRY(kmi_check_all_but_group(&node->command));
    KMI_TRY(check_register(node->result_to, "result_to"));
    KMI_TRY(check_register(node->only_if, "only_if"));
    KMI_TRY(check_register(node->first_from, "first_from"));
    KMI_TRY(check_register(node->count_from, "count_from"));
    for (size_t arg = 0; arg < KMI_COUNT(node->args_from); arg++) {
        KMI_TRY(check_register(node->args_from[arg], "args_from"));
    }
    if (node->reserved[0] | node->reserved[1] | node->reserved[2] | node->reserved[3]) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "its reserved words must be zero");
    }
    if (node->result_to != 0 && !(node->command.flags & (KM_RESULT | KM_RESULT_SUM))) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "result_to is register %u, but the command asks for no result; give it KM_RESULT or "
                         "KM_RESULT_SUM",
                         node->result_to);
    }
    return KM_OK;
}

/* Edges take the place of KM_ORDERED. */
static kmi_node_t pack(const km_node_t *node, uint32_t index) {
    kmi_node_t packed = {
        .handler = node->command.handler,
        .flags = (node->command.flags & ~KM_ORDERED) | KMI_INNER | index << KMI_NODE_SHIFT,
        .group = node->command.group,
        .first_from = node->first_from,
        .count_from = node->count_from,
        .result_to = node->result_to,
        .only_if = node->only_if,
        .inherits = true,
    };
    for (size_t arg = 0; arg < KMI_COUNT(packed.args); arg++) {
        packed.args[arg] = node->command.args[arg];
        packed.args_from[arg] = node->args_from[arg];
        packed.fed_args = node->args_from[arg] != 0 ? arg + 1 : packed.fed_args;
    }
    return packed;
}

km_status_t kmi_add_node(km_graph_t *graph, const km_node_t *node, uint32_t *out) {
    kmi_outline_t *outline = &graph->outline;
    kmi_graph_plan_t *plan = &outline->plan;
    uint32_t index = plan->node_count;
    if (index == KM_GRAPH_NODES) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "node %u is one too many: the limit is %d nodes; use km_graph_repeat or km_stream_loop "
            "for what recurs",
            index, KM_GRAPH_NODES);
    }
    outline->node_names[index] = label_of(node->name);
    if (check_node(node) != KM_OK) {
        return kmi_blame_node(outline, index, KM_ERROR_ARGUMENT);
    }
    plan->nodes[plan->node_count++] = pack(node, index);
    if (outline->is_stream) {
        plan->steps[plan->step_count++] = (kmi_stream_step_t){.kind = KMI_STEP_NODE, .index = index};
    }
    for (uint32_t earlier = 0; earlier < index && (node->command.flags & KM_ORDERED); earlier++) {
        kmi_node_set_add(&graph->successors[earlier], index);
    }
    *out = index;
    return KM_OK;
}

km_status_t km_graph_add(km_graph_t *graph, const km_node_t *node, uint32_t *out) {
    uint32_t unwanted;
    out = out ? out : &unwanted;
    *out = 0;
    KMI_REQUIRE(graph);
    KMI_REQUIRE(node);
    pthread_mutex_lock(&graph->lock);
    return kmi_unlock_changed_graph(graph, kmi_add_node(graph, node, out));
}

static km_status_t add_edge(km_graph_t *graph, uint32_t earlier, uint32_t later) {
    uint32_t count = graph->outline.plan.node_count;
    if (graph->outline.is_stream) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "its nodes follow one another; for edges, use km_graph_create");
    }
    if (earlier >= count || later >= count) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the edge names node %u, but only %u %s been added, numbered from 0",
                         earlier >= count ? earlier : later, count, count == 1 ? "has" : "have");
    }
    kmi_node_set_add(&graph->successors[earlier], later);
    return KM_OK;
}

km_status_t km_graph_edge(km_graph_t *graph, uint32_t earlier, uint32_t later) {
    KMI_REQUIRE(graph);
    pthread_mutex_lock(&graph->lock);
    return kmi_unlock_changed_graph(graph, add_edge(graph, earlier, later));
}

static km_status_t repeat(kmi_graph_plan_t *plan, uint32_t limit, uint32_t until_zero, uint32_t counter) {
    if (limit == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "it would repeat with no limit: the limit is 0, and must be 1 to %u rounds",
                         UINT32_MAX);
    }
    KMI_TRY(check_register(until_zero, "until_zero"));
    KMI_TRY(check_register(counter, "the counter"));
    plan->limit = limit;
    plan->until_zero = until_zero;
    plan->counter = counter;
    return KM_OK;
}

km_status_t km_graph_repeat(km_graph_t *graph, uint32_t limit, uint32_t until_zero, uint32_t counter) {
    KMI_REQUIRE(graph);
    pthread_mutex_lock(&graph->lock);
    return kmi_unlock_changed_graph(graph, repeat(&graph->outline.plan, limit, until_zero, counter));
}

static km_status_t open_loop(km_graph_t *stream, uint32_t times, uint32_t counter) {
    kmi_graph_plan_t *plan = &stream->outline.plan;
    if (!stream->outline.is_stream) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "only a stream has loops; use km_stream_create, or repeat it all with km_graph_repeat");
    }
    if (stream->loop_count == KM_STREAM_LOOPS) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "it has %d loops already, which is the limit", KM_STREAM_LOOPS);
    }
    KMI_TRY(check_register(counter, "the loop's counter"));
    stream->open_loops[stream->open_count++] = plan->step_count;
    plan->steps[plan->step_count++] = (kmi_stream_step_t){
        .kind = KMI_STEP_LOOP, .index = stream->loop_count++, .times = times, .counter = counter};
    return KM_OK;
}

km_status_t km_stream_loop(km_graph_t *stream, uint32_t times, uint32_t counter) {
    KMI_REQUIRE(stream);
    pthread_mutex_lock(&stream->lock);
    return kmi_unlock_changed_graph(stream, open_loop(stream, times, counter));
}

static km_status_t end_loop(km_graph_t *stream) {
    kmi_graph_plan_t *plan = &stream->outline.plan;
    if (stream->open_count == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "there is no loop to end; km_stream_loop opens one");
    }
    uint32_t first = stream->open_loops[stream->open_count - 1];
    if (first == plan->step_count - 1) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "loop %u has no node; add one before ending it",
                         plan->steps[first].index);
    }
    kmi_stream_step_t *end = &plan->steps[plan->step_count++];
    *end = plan->steps[first];
    end->kind = KMI_STEP_END_LOOP;
    end->after_other_end = first + 1;
    plan->steps[first].after_other_end = plan->step_count;
    stream->open_count--;
    return KM_OK;
}

km_status_t km_stream_end_loop(km_graph_t *stream) {
    KMI_REQUIRE(stream);
    pthread_mutex_lock(&stream->lock);
    return kmi_unlock_changed_graph(stream, end_loop(stream));
}

km_status_t km_graph_bind(km_graph_t *graph, uint32_t which, uint32_t value) {
    KMI_REQUIRE(graph);
    KMI_TRY(kmi_blame_graph(&graph->outline, kmi_check_register(which)));
    pthread_mutex_lock(&graph->lock);
    graph->bindings.registers[which] = value;
    return unlock(graph, KM_OK);
}

km_status_t km_graph_result(km_graph_t *graph, uint32_t which) {
    KMI_REQUIRE(graph);
    KMI_TRY(kmi_blame_graph(&graph->outline, check_register(which, "the result")));
    pthread_mutex_lock(&graph->lock);
    graph->bindings.result = which;
    return unlock(graph, KM_OK);
}
