#include "host/api/hooks.h"

#include "host/debugger/debugger.h"
#include "host/diagnose/watch.h"
#include "host/observe/observer.h"
#include "host/schedule/session.h"

static bool follows_commands(const km_session_t *session) {
    return kmi_observed(session) || session->observer->profile;
}

static void note_posted(km_session_t *session, const kmi_operation_t *operation) {
    if (session->observer->profile) {
        kmi_profile_note_post(session, operation);
    }
}

static void note_finished(km_session_t *session, const kmi_operation_t *operation) {
    if (operation->submission->count > 1) {
        kmi_totals_add(session, operation);
    }
    if (session->observer->profile) {
        kmi_profile_note_finish(session, operation);
    }
}

static void end_wait(km_session_t *session, uint64_t first, uint64_t last) {
    kmi_races_note_seen(session, first, last);
    kmi_observer_flush(session);
}

static void flush_trace(km_session_t *session) { kmi_trace_flush(session->observer->trace); }

static void show_failure(km_session_t *session, const kmi_failure_t *failure) {
    kmi_debugger_show_failure(session->debugger, failure->status, kmi_text_string(&failure->text),
                              failure->findings.entries, failure->findings.count);
}

const kmi_hooks_t kmi_session_hooks = {
    .observed = kmi_observed,
    .follows_commands = follows_commands,
    .submitted = kmi_races_note_submit,
    .awaits = kmi_races_note_awaited,
    .posted = note_posted,
    .done = kmi_observe_operation,
    .check_races = kmi_races_check,
    .finished = note_finished,
    .wait_ends = end_wait,
    .read_records = kmi_observe_announced,
    .watch = kmi_watch,
    .next_look = kmi_next_look,
    .idle = flush_trace,
    .failed = show_failure,
    .halted = kmi_observe_halted,
};
