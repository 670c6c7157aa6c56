/* Submitting graphs and control threads, and asking for the words that they left. */
#include <string.h>

#include "host/api/graph_steps.h"

#include "host/base/numbers.h"
#include "host/execute/command_check.h"

/* Without a run, the graph counts as its first node's. */
static km_status_t describe_graph(km_session_t *session, const km_graph_t *graph, kmi_flow_t *flow,
                                  kmi_dispatch_t *out) {
    km_run_t *run = out->run;
    km_command_t *command = &out->command;
    const kmi_graph_steps_t *steps = NULL;
    KMI_TRY(kmi_graph_snapshot(graph, &flow->graph, &flow->bindings, &steps));
    KMI_TRY(run ? kmi_check_live(run) : KM_OK);
    command->flags = KMI_RUNS_GRAPH | (flow->bindings.result != 0 ? KM_RESULT : 0);
    command->args[KMI_GRAPH_RESULT] = flow->bindings.result;
    KMI_TRY(kmi_graph_group(flow->graph, &flow->bindings, km_session_cores(session), &command->group));
    if (run && !steps) {
        return KM_OK;
    }
    KMI_TRY(kmi_bind_nodes(session, run, steps, flow));
    for (uint32_t node = 0; node < flow->graph->outline.plan.node_count; node++) {
        const kmi_dispatch_t *dispatch = &flow->nodes[node];
        kmi_count_launch(session, dispatch, true);
        out->holds_all_cores |= dispatch->holds_all_cores;
        if (!run && dispatch->deadline > out->deadline) {
            out->deadline = dispatch->deadline;
            out->deadline_source = dispatch->deadline_source;
            out->recorded = dispatch->recorded;
        }
    }
    if (!run) {
        out->run = flow->nodes->run;
        out->executable = kmi_executable_retain(flow->nodes->executable);
    }
    return KM_OK;
}

static km_status_t describe_thread(const km_run_t *run, km_command_t *command) {
    KMI_TRY(kmi_check_live(run));
    if (!run->executable->image->thread) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "program \"%s\" has no thread: put thread.c in its kernel folder, or call "
                         "km_program_thread_source, before the load",
                         run->executable->image->name);
    }
    KMI_TRY(kmi_check_all_but_group(command));
    if (command->flags & KM_RESULT_SUM) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "KM_RESULT_SUM is for the writers of a group; a thread takes KM_RESULT");
    }
    command->flags |= KMI_RUNS_THREAD;
    if (command->group.count == 0) {
        command->group.first = 0;
        return KM_OK;
    }
    return kmi_check_group(command->group, km_session_cores(run->session));
}

/* A graph, or with NULL the run's thread and its command. */
static km_status_t submit_inside(km_session_t *session, km_run_t *run, const km_graph_t *graph,
                                 km_command_t command, km_handle_t *out) {
    kmi_submission_t *submission = NULL;
    KMI_TRY(kmi_submission_create(&session->pool, 1, &submission));
    kmi_operation_t *operation = submission->operations;
    *operation = (kmi_operation_t){
        .kind = graph ? KMI_OPERATION_GRAPH : KMI_OPERATION_THREAD,
        .dispatch = {.command = command, .run = run, .deadline = run ? run->deadline : 0},
        .flow = calloc(1, sizeof *operation->flow),
    };
    km_status_t status = !operation->flow ? KMI_OUT_OF_MEMORY("more work")
                         : graph ? describe_graph(session, graph, operation->flow, &operation->dispatch)
                                 : describe_thread(run, &operation->dispatch.command);
    operation->dispatch.command.flags |= KM_ORDERED | KM_EXCLUSIVE;
    status = status == KM_OK ? kmi_submit(session, submission, out) : status;
    kmi_submission_release(&session->pool, submission);
    return status;
}

static km_status_t submit(km_session_t *session, km_run_t *run, const km_graph_t *graph, km_command_t command,
                          km_handle_t *out) {
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, submit_inside(session, run, graph, command, out));
}

km_status_t km_run_submit_graph(km_run_t *run, const km_graph_t *graph, km_handle_t *out) {
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE(run);
    KMI_REQUIRE(graph);
    return submit(run->session, run, graph, (km_command_t){0}, out);
}

km_status_t km_session_submit_graph(km_session_t *session, const km_graph_t *graph, km_handle_t *out) {
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE(session);
    KMI_REQUIRE(graph);
    return submit(session, NULL, graph, (km_command_t){0}, out);
}

km_status_t km_run_submit_thread(km_run_t *run, const km_command_t *command, km_handle_t *out) {
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE(run);
    KMI_REQUIRE(command);
    return submit(run->session, run, NULL, *command, out);
}

/* ---- Afterwards ---- */

static km_status_t find_outcome(km_session_t *session, const km_event_t *event, bool of_graph,
                                kmi_outcome_t *out) {
    if (event->status != KM_OK) {
        return KMI_ERROR(event->status, "the event has no %s, because its work ended in %s",
                         of_graph ? "registers" : "result words", km_status_name(event->status));
    }
    KMI_TRY(kmi_enter(session));
    KMI_TRY(kmi_leave(session, kmi_find_outcome(&session->flows, event->handle, out)));
    if (out->of_graph != of_graph) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the event is of a %s",
                         of_graph ? "thread, which has result words: use km_run_results"
                                  : "graph, which has registers: use km_run_register");
    }
    return KM_OK;
}

static km_status_t read_register(km_session_t *session, const km_event_t *event, uint32_t which,
                                 uint32_t *out) {
    kmi_outcome_t outcome = {0};
    KMI_TRY(kmi_check_register(which));
    KMI_TRY(find_outcome(session, event, true, &outcome));
    *out = outcome.words[which];
    return KM_OK;
}

km_status_t km_run_register(km_run_t *run, const km_event_t *event, uint32_t which, uint32_t *out) {
    KMI_REQUIRE(out);
    *out = 0;
    KMI_REQUIRE(run);
    KMI_REQUIRE(event);
    return read_register(run->session, event, which, out);
}

km_status_t km_session_register(km_session_t *session, const km_event_t *event, uint32_t which,
                                uint32_t *out) {
    KMI_REQUIRE(out);
    *out = 0;
    KMI_REQUIRE(session);
    KMI_REQUIRE(event);
    return read_register(session, event, which, out);
}

km_status_t km_run_results(km_run_t *run, const km_event_t *event, uint32_t *words, uint32_t count) {
    kmi_outcome_t outcome = {0};
    KMI_REQUIRE(words);
    memset(words, 0, kmi_least(count, KMI_REGISTERS) * sizeof *words);
    KMI_REQUIRE(run);
    KMI_REQUIRE(event);
    KMI_TRY(find_outcome(run->session, event, false, &outcome));
    uint32_t given = kmi_least(outcome.words[0], KMI_REGISTERS);
    if (count > given) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "asked for %u result word%s, but the thread gave %u; km_thread_results gives up to %d", count,
            kmi_plural(count), given, KMI_REGISTERS);
    }
    memcpy(words, outcome.words + 1, count * sizeof *words);
    return KM_OK;
}
