/* Putting a graph's or a thread's snapshot into words. */
#include "host/diagnose/flow_snapshot.h"
#include "host/schedule/session.h"

enum { MOST_NAMED = 4 };

void kmi_name_flow_snapshot(kmi_text_t *text, const kmi_flow_snapshot_t *snapshot) {
    const kmi_checked_graph_t *graph = snapshot->operation->flow->graph;
    kmi_name_flow(text, snapshot->operation);
    if (graph && graph->outline.plan.limit > 1) {
        kmi_text_add(text, " in round %u", snapshot->status.rounds);
    }
}

km_status_t kmi_name_inner(kmi_text_t *text, const kmi_flow_snapshot_t *snapshot, const kmi_inner_t *inner) {
    kmi_card_t *card = &snapshot->session->card;
    const kmi_checked_graph_t *graph = snapshot->operation->flow->graph;
    const kmi_thread_command_t *flight = &snapshot->thread.flights[inner->sequence % KMI_SLOTS];
    uint32_t slot = inner->sequence % KMI_SLOTS;
    uint32_t handler = 0;
    const kmi_dispatch_t *dispatch = kmi_node_dispatch(snapshot->operation, inner->node);
    if (kmi_is_launch(dispatch)) {
        kmi_text_add(text, "%s (the launch of %s)", kmi_node_title(&graph->outline, inner->node).text,
                     kmi_launch_name(dispatch));
        return KM_OK;
    }
    KMI_TRY(kmi_card_read_word(card, card->facts.dispatcher_xy,
                               KMI_FLOWS_ADDRESS(inner.inbox.slots) + slot * sizeof(kmi_inbox_slot_t),
                               &handler));
    if (graph) {
        kmi_text_add(text, "%s", kmi_node_title(&graph->outline, inner->node).text);
    } else {
        kmi_text_add(text, "its command %u", flight->number + 1);
    }
    if (snapshot->operation->flow->nodes) {
        kmi_text_add(text, " of %s", kmi_text_string(&kmi_executable_of(dispatch)->title));
    }
    kmi_text_add(text, " (handler %u, ", handler);
    kmi_name_cores(text, inner->group);
    kmi_location_t place = graph ? (kmi_location_t){0}
                                 : kmi_locate_call(snapshot->session->flows.thread_program->image->thread,
                                                   KM_READER, flight->site);
    if (place.line != 0) {
        kmi_text_add(text, ", from %s:%u", place.file, place.line);
    }
    kmi_text_add(text, ")");
    return KM_OK;
}

static void word_node_fault(const kmi_flow_snapshot_t *snapshot, kmi_text_t *text) {
    const kmi_outline_t *outline = &snapshot->operation->flow->graph->outline;
    const uint32_t *values = snapshot->status.values;
    const kmi_node_t *node = &outline->plan.nodes[values[0] % KM_GRAPH_NODES];
    uint32_t cores = kmi_card_cores(&snapshot->session->card);
    kmi_text_add(text, ": %s ", kmi_node_title(outline, values[0] % KM_GRAPH_NODES).text);
    if (snapshot->status.fault == KMI_FAULT_NODE_NO_RESULT) {
        kmi_text_add(
            text,
            "has no result for register %u, because its leader, core %u, gave none; that core's writer "
            "must call km_writer_result",
            node->result_to, values[1]);
        return;
    }
    kmi_text_add(
        text, "got a bad group from its registers: %u core%s from core %u, and this card has cores 0 to %u",
        values[2], kmi_plural(values[2]), values[1], cores - 1);
    if (values[2] == 0) {
        kmi_text_add(text, "; to skip a node, use only_if");
    }
}

static km_status_t question_thread(const kmi_flow_snapshot_t *snapshot, bool only_faults,
                                   kmi_findings_t *findings) {
    kmi_core_view_t core_view = {
        .session = snapshot->session,
        .image = snapshot->session->flows.thread_program->image->thread,
        .xy = KMI_THREAD_XY(&snapshot->session->card.facts),
        .status = &snapshot->tile,
        .thread = &snapshot->thread,
    };
    return kmi_report_on_tile(&core_view, only_faults, findings);
}

static km_status_t question_fronts(kmi_flow_snapshot_t *snapshot, kmi_failure_t *failure) {
    for (uint32_t index = 0; index < snapshot->front_count; index++) {
        if (index < MOST_NAMED) {
            kmi_text_add(&failure->text, index == 0 ? ", with " : " and ");
            KMI_TRY(kmi_name_inner(&failure->text, snapshot, &snapshot->fronts[index]));
        }
        KMI_TRY(kmi_take_inner_snapshot(snapshot, &snapshot->fronts[index]));
        KMI_TRY(kmi_report_on_snapshot(snapshot->session, &snapshot->cores, &failure->findings));
    }
    if (snapshot->front_count > MOST_NAMED) {
        kmi_text_add(&failure->text, " and %u more", snapshot->front_count - MOST_NAMED);
    }
    kmi_text_add(&failure->text, "%s", snapshot->front_count > 0 ? " unfinished" : "");
    return KM_OK;
}

/* The late node is the one under way whose deadline the watchdog holds. */
const kmi_dispatch_t *kmi_find_culprit(const kmi_flow_snapshot_t *snapshot) {
    const kmi_operation_t *operation = snapshot->operation;
    if (snapshot->status.fault) {
        return kmi_node_dispatch(operation, snapshot->status.values[0]);
    }
    for (uint32_t index = 0; index < snapshot->front_count; index++) {
        const kmi_dispatch_t *node = kmi_node_dispatch(operation, snapshot->fronts[index].node);
        if (node->deadline == operation->watchdog.deadline) {
            return node;
        }
    }
    return &operation->dispatch;
}

km_status_t kmi_write_flow_report(kmi_flow_snapshot_t *snapshot, kmi_failure_t *failure) {
    kmi_text_t subject = {0};
    bool faulted = failure->status == KM_ERROR_KERNEL;
    kmi_name_flow_snapshot(&subject, snapshot);
    kmi_write_headline(failure, kmi_text_string(&subject), snapshot->operation->watchdog.deadline);
    kmi_text_free(&subject);
    if (!snapshot->operation->flow->graph) {
        KMI_TRY(question_thread(snapshot, faulted, &failure->findings));
    } else if (faulted) {
        word_node_fault(snapshot, &failure->text);
    }
    KMI_TRY(faulted ? KM_OK : question_fronts(snapshot, failure));
    kmi_findings_write(&failure->findings, KMI_REPORT_LINES, &failure->text);
    kmi_advise_on_deadline(failure, kmi_find_culprit(snapshot));
    return KM_OK;
}
