#include "host/schedule/flow.h"

#include <inttypes.h>
#include <string.h>

#include "host/blackhole/boot.h"
#include "host/execute/cores.h"
#include "host/schedule/session.h"

_Static_assert(KMI_MOST_NODES *KMI_PAYLOAD_BYTES <= KMI_SPOOL_BYTES, "a spool holds any graph's payloads");

void kmi_flow_free(kmi_flow_t *flow) {
    if (flow) {
        for (uint32_t node = 0; flow->nodes && node < flow->graph->outline.plan.node_count; node++) {
            kmi_dispatch_release(&flow->nodes[node]);
        }
        kmi_checked_release(flow->graph);
        free(flow->nodes);
        free(flow);
    }
}

void kmi_name_flow(kmi_text_t *text, const kmi_operation_t *operation) {
    const kmi_checked_graph_t *graph = operation->flow->graph;
    if (graph) {
        kmi_text_add(text, "%s \"%s\" (submission %" PRIu64 ")", kmi_graph_kind(&graph->outline),
                     graph->outline.name.text, operation->number);
    } else {
        kmi_text_add(text, "the thread (submission %" PRIu64 ")", operation->number);
    }
}

/* ---- On the card ---- */

uint32_t kmi_free_spool(const km_session_t *session) {
    uint32_t taken = 0;
    KMI_LIST_EACH (kmi_operation_t, operation, &session->queue.on_card, line) {
        taken |= operation->batch ? 1U << operation->batch->spool : 0;
        taken |= operation->flow && operation->flow->nodes ? 1U << operation->flow->spool : 0;
    }
    return __builtin_ctz(~taken);
}

/* The place that holds the plan already, or else one whose plan no work on the card needs, or
 * KMI_PLANS. A plan with dispatches of its own differs from one submit to the next. */
static uint32_t place_for(const km_session_t *session, const kmi_operation_t *operation) {
    const kmi_flow_book_t *book = &session->flows;
    for (uint32_t place = 0; place < KMI_PLANS && !operation->flow->nodes; place++) {
        if (book->plans[place] == operation->flow->graph) {
            return place;
        }
    }
    uint32_t needed = 0;
    KMI_LIST_EACH (kmi_operation_t, other, &session->queue.on_card, line) {
        if (other->kind == KMI_OPERATION_GRAPH) {
            needed |= 1U << other->dispatch.command.args[KMI_GRAPH_PLAN];
        }
    }
    for (uint32_t tried = 0; tried < KMI_PLANS; tried++) {
        uint32_t place = (book->next_place + tried) % KMI_PLANS;
        if (!(needed >> place & 1)) {
            return place;
        }
    }
    return KMI_PLANS;
}

/* Programs take turns on the thread's tile, and it changes hands only while it has no work. */
static bool may_have_thread_tile(const km_session_t *session, const kmi_operation_t *thread) {
    KMI_LIST_EACH (kmi_operation_t, other, &session->queue.on_card, line) {
        if (other->kind == KMI_OPERATION_THREAD && other->dispatch.run != thread->dispatch.run) {
            return false;
        }
    }
    return true;
}

bool kmi_flow_fits(const km_session_t *session, const kmi_operation_t *operation) {
    return operation->flow->graph ? place_for(session, operation) < KMI_PLANS &&
                                        (!operation->flow->nodes || kmi_free_spool(session) < KMI_SPOOLS)
                                  : may_have_thread_tile(session, operation);
}

static km_status_t give_thread_tile(km_session_t *session, kmi_executable_t *program) {
    kmi_executable_t *earlier = session->flows.thread_program;
    if (earlier == program) {
        return KM_OK;
    }
    KMI_TRY(kmi_flow_halt_thread(session));
    KMI_TRY(earlier ? kmi_save_thread(earlier) : KM_OK);
    session->flows.thread_program = program;
    return kmi_start_thread(program, session->hooks->observed(session));
}

static km_status_t put_part(kmi_card_t *card, uint32_t place, size_t offset, const void *from, size_t bytes) {
    uint32_t address = KMI_FLOWS_ADDRESS(plans) + place * sizeof(kmi_graph_plan_t) + offset;
    return bytes > 0 ? kmi_card_write(card, card->facts.dispatcher_xy, address, from, bytes) : KM_OK;
}

/* Nodes come in any order, and none may reach cores that are still busy with another executable. */
static kmi_node_t address_node(kmi_node_t node, const kmi_dispatch_t *dispatch, uint32_t payload_address) {
    kmi_address_t address =
        kmi_residency_address(kmi_executable_of(dispatch), (km_range_t){0}, node.flags & KM_EXCLUSIVE);
    node.inherits = false;
    node.flags |= KMI_AWAITS_CORES;
    node.executable = address.executable;
    node.placement = address.placement;
    node.payload = (kmi_payload_place_t){payload_address, dispatch->payload ? dispatch->payload->bytes : 0,
                                         KMI_PAYLOAD_IN_DRAM};
    if (kmi_is_launch(dispatch)) {
        memcpy(node.args, dispatch->command.args, sizeof node.args);
    }
    return node;
}

static km_status_t put_own_nodes(kmi_card_t *card, const kmi_flow_t *flow, uint32_t place) {
    const kmi_graph_plan_t *plan = &flow->graph->outline.plan;
    kmi_node_t nodes[KMI_MOST_NODES];
    for (uint32_t index = 0; index < plan->node_count; index++) {
        kmi_residency_expect(kmi_executable_of(&flow->nodes[index]));
    }
    for (uint32_t index = 0, address = kmi_spool_address(flow->spool); index < plan->node_count; index++) {
        const kmi_payload_t *payload = flow->nodes[index].payload;
        nodes[index] = address_node(plan->nodes[index], &flow->nodes[index], address);
        if (payload && payload->bytes > 0) {
            KMI_TRY(kmi_card_write(card, kmi_bank_xy(card, KMI_FLOW_STORE_BANK), address, payload->data,
                                   payload->bytes));
            address += kmi_round_up(payload->bytes, KMI_NOC_DRAM_READ_ALIGNMENT);
        }
    }
    return put_part(card, place, offsetof(kmi_graph_plan_t, nodes), nodes, plan->node_count * sizeof *nodes);
}

static km_status_t put_plan(km_session_t *session, kmi_operation_t *operation) {
    kmi_flow_book_t *book = &session->flows;
    kmi_card_t *card = &session->card;
    kmi_flow_t *flow = operation->flow;
    const kmi_graph_plan_t *plan = &flow->graph->outline.plan;
    uint32_t place = operation->dispatch.command.args[KMI_GRAPH_PLAN] = place_for(session, operation);
    if (!flow->nodes && book->plans[place] == flow->graph) {
        return KM_OK;
    }
    kmi_checked_release(book->plans[place]);
    book->plans[place] = flow->nodes ? NULL : flow->graph;
    flow->graph->references += !flow->nodes;
    book->next_place = place + 1;
    KMI_TRY(put_part(card, place, 0, plan,
                     offsetof(kmi_graph_plan_t, nodes) +
                         (flow->nodes ? 0 : plan->node_count * sizeof *plan->nodes)));
    KMI_TRY(put_part(card, place, offsetof(kmi_graph_plan_t, steps), plan->steps,
                     plan->step_count * sizeof *plan->steps));
    KMI_TRY(put_part(card, place, offsetof(kmi_graph_plan_t, edges), plan->edges,
                     flow->graph->outline.edge_count));
    if (flow->nodes) {
        flow->spool = kmi_free_spool(session);
        return put_own_nodes(card, flow, place);
    }
    return KM_OK;
}

km_status_t kmi_flow_prepare(km_session_t *session, kmi_operation_t *operation) {
    kmi_card_t *card = &session->card;
    kmi_flow_status_t status = {0};
    if (operation->flow->graph) {
        KMI_TRY(put_plan(session, operation));
        memcpy(status.words, operation->flow->bindings.registers, sizeof status.words);
    } else {
        KMI_TRY(give_thread_tile(session, kmi_executable_of(&operation->dispatch)));
    }
    return kmi_write_flow_status(card, kmi_sequence_of(operation), &status);
}

km_status_t kmi_flow_collect(km_session_t *session, const kmi_operation_t *operation) {
    kmi_flow_book_t *book = &session->flows;
    if (operation->submission->handle == 0) {
        return KM_OK;
    }
    kmi_outcome_t *outcome = &book->outcomes[book->outcome_count++ % KMI_REMEMBERED_OUTCOMES];
    *outcome = (kmi_outcome_t){.handle = operation->submission->handle, .of_graph = operation->flow->graph};
    return kmi_card_read(&session->card, session->card.facts.dispatcher_xy,
                         kmi_flow_status_address(kmi_sequence_of(operation)), outcome->words,
                         sizeof outcome->words);
}

km_status_t kmi_flow_halt_thread(km_session_t *session) {
    if (!session->flows.thread_program) {
        return KM_OK;
    }
    session->flows.thread_program = NULL;
    KMI_TRY(kmi_halt_thread_tile(&session->card));
    return session->hooks->halted(session, (km_range_t){KMI_THREAD_SOURCE, 1});
}

void kmi_flow_forget_all(kmi_flow_book_t *book) {
    for (uint32_t place = 0; place < KMI_PLANS; place++) {
        kmi_checked_release(book->plans[place]);
        book->plans[place] = NULL;
    }
    book->thread_program = NULL;
}

/* ---- Afterwards ---- */

km_status_t kmi_find_outcome(const kmi_flow_book_t *book, km_handle_t handle, kmi_outcome_t *out) {
    for (uint64_t age = 1; age <= kmi_least(book->outcome_count, KMI_REMEMBERED_OUTCOMES); age++) {
        const kmi_outcome_t *outcome = &book->outcomes[(book->outcome_count - age) % KMI_REMEMBERED_OUTCOMES];
        if (outcome->handle == handle) {
            *out = *outcome;
            return KM_OK;
        }
    }
    return KMI_ERROR(KM_ERROR_ARGUMENT,
                     "the event is not of one of this session's latest %d graphs and threads",
                     KMI_REMEMBERED_OUTCOMES);
}
