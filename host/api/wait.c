/* The calls that wait for handles and use them up. */
#include <inttypes.h>

#include "host/api/event.h"
#include "host/api/run.h"
#include "host/observe/observer.h"
#include "host/schedule/finish.h"

typedef struct {
    const km_handle_t *handles;
    size_t count;
    double timeout_s;
    size_t next;       /* for all: the first not known to have finished. For any: the one that has */
    km_status_t found; /* a failure if another thread has used one of them up meanwhile */
} wanted_t;

static kmi_submission_t *look_up(km_session_t *session, wanted_t *wanted, size_t index) {
    kmi_submission_t *submission = NULL;
    wanted->found = kmi_find_handle(&session->pool, wanted->handles[index], &submission);
    return wanted->found == KM_OK ? submission : NULL;
}

static bool all_finished(km_session_t *session, void *context) {
    wanted_t *wanted = context;
    for (; wanted->next < wanted->count; wanted->next++) {
        const kmi_submission_t *submission = look_up(session, wanted, wanted->next);
        if (!submission || !submission->finished) {
            return !submission;
        }
    }
    return true;
}

static bool any_finished(km_session_t *session, void *context) {
    wanted_t *wanted = context;
    const kmi_submission_t *chosen = NULL;
    for (size_t index = 0; index < wanted->count; index++) {
        const kmi_submission_t *submission = look_up(session, wanted, index);
        if (!submission) {
            return true;
        }
        if (submission->finished && (!chosen || submission->finished < chosen->finished)) {
            chosen = submission;
            wanted->next = index;
        }
    }
    return chosen != NULL;
}

static km_status_t check_handles(km_session_t *session, wanted_t *wanted) {
    size_t checked = 0;
    kmi_submission_t *submission = NULL;
    while (checked < wanted->count && (submission = look_up(session, wanted, checked)) &&
           !submission->listed) {
        submission->listed = true;
        checked++;
    }
    km_status_t status = wanted->found;
    if (status == KM_OK && checked < wanted->count) {
        status =
            KMI_ERROR(KM_ERROR_ARGUMENT, "handle 0x%" PRIx64 " is in the list twice; each is waited for once",
                      wanted->handles[checked]);
    }
    while (checked > 0) {
        look_up(session, wanted, --checked)->listed = false;
    }
    return status;
}

static km_status_t time_out(km_session_t *session, wanted_t *wanted) {
    kmi_text_t name = {0};
    kmi_name_submission(&name, look_up(session, wanted, wanted->next));
    kmi_set_error("the wait timed out after %g s: %s has not finished. It goes on, and its handle stays good",
                  wanted->timeout_s, kmi_text_string(&name));
    kmi_text_free(&name);
    return KM_ERROR_TIMEOUT;
}

static km_status_t await_wanted(km_session_t *session, wanted_t *wanted, kmi_condition_t *condition) {
    uint64_t until = 0;
    KMI_TRY(kmi_timeout_moment(wanted->timeout_s, &until));
    KMI_TRY(check_handles(session, wanted));
    km_status_t status = kmi_await(session, condition, wanted, until);
    if (status == KM_ERROR_TIMEOUT) {
        return time_out(session, wanted);
    }
    KMI_TRY(status);
    kmi_observer_flush(session);
    return check_handles(session, wanted);
}

static km_status_t use_up(km_session_t *session, kmi_submission_t *submission, bool tell, km_event_t *out) {
    km_status_t status = kmi_report_submission(&session->failures, submission, tell);
    kmi_races_note_event(session, submission);
    if (out) {
        *out = kmi_event_of(submission);
    }
    kmi_end_handle(&session->pool, submission);
    return status;
}

static km_status_t wait_all(km_session_t *session, wanted_t *wanted, km_event_t *out) {
    KMI_TRY(await_wanted(session, wanted, all_finished));
    const kmi_submission_t *earliest = NULL;
    for (size_t index = 0; index < wanted->count; index++) {
        const kmi_submission_t *submission = look_up(session, wanted, index);
        if (submission->ending.status != KM_OK &&
            (!earliest || submission->operations->number < earliest->operations->number)) {
            earliest = submission;
        }
    }
    km_status_t status = earliest ? kmi_report_submission(&session->failures, earliest, true) : KM_OK;
    for (size_t index = 0; index < wanted->count; index++) {
        use_up(session, look_up(session, wanted, index), false, out ? &out[index] : NULL);
    }
    return status;
}

static km_status_t wait_any(km_session_t *session, wanted_t *wanted, km_event_t *out) {
    if (wanted->count == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "km_session_wait_any needs at least 1 handle, and count is 0");
    }
    KMI_TRY(await_wanted(session, wanted, any_finished));
    return use_up(session, look_up(session, wanted, wanted->next), true, out);
}

static void clear_events(km_event_t *events, size_t count) {
    for (size_t index = 0; events && index < count; index++) {
        events[index] = (km_event_t){0};
    }
}

km_status_t km_session_wait_all(km_session_t *session, const km_handle_t *handles, size_t count,
                                double timeout_s, km_event_t *out) {
    clear_events(out, count);
    KMI_REQUIRE(session);
    if (count > 0) {
        KMI_REQUIRE(handles);
    }
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, wait_all(session, &(wanted_t){handles, count, timeout_s, 0, KM_OK}, out));
}

km_status_t km_session_wait_any(km_session_t *session, const km_handle_t *handles, size_t count,
                                double timeout_s, km_event_t *out) {
    clear_events(out, 1);
    KMI_REQUIRE(session);
    KMI_REQUIRE(handles);
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, wait_any(session, &(wanted_t){handles, count, timeout_s, 0, KM_OK}, out));
}

km_status_t km_session_wait(km_session_t *session, km_handle_t handle, double timeout_s, km_event_t *out) {
    clear_events(out, 1);
    KMI_REQUIRE(session);
    return km_session_wait_all(session, &handle, 1, timeout_s, out);
}

km_status_t km_run_wait(km_run_t *run, km_handle_t handle, double timeout_s, km_event_t *out) {
    clear_events(out, 1);
    KMI_REQUIRE(run);
    km_session_t *session = run->session;
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, run->stage == KMI_RUN_STOPPED
                                  ? kmi_check_live(run)
                                  : wait_all(session, &(wanted_t){&handle, 1, timeout_s, 0, KM_OK}, out));
}

km_status_t km_session_release(km_session_t *session, km_handle_t handle) {
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, kmi_release_handle(session, handle));
}

km_status_t km_session_descriptor(km_session_t *session, int *out) {
    KMI_REQUIRE(out);
    *out = -1;
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    kmi_progress(session);
    return kmi_leave(session, kmi_pool_descriptor(&session->pool, out));
}

km_status_t km_session_collect(km_session_t *session, km_event_t *events, size_t capacity, size_t *count) {
    KMI_REQUIRE(count);
    *count = 0;
    KMI_REQUIRE(session);
    KMI_REQUIRE(events);
    KMI_TRY(kmi_enter(session));
    kmi_progress(session);
    KMI_LIST_EACH (kmi_submission_t, submission, &session->pool.uncollected, link) {
        if (*count == capacity) {
            break;
        }
        use_up(session, submission, false, &events[(*count)++]);
    }
    return kmi_leave(session, KM_OK);
}

static km_status_t sync_inside(km_session_t *session, double timeout_s) {
    uint64_t until = 0;
    KMI_TRY(kmi_timeout_moment(timeout_s, &until));
    km_status_t status = kmi_await_submitted(session, until);
    if (status == KM_ERROR_TIMEOUT) {
        uint32_t left = session->queue.unfinished_submissions;
        return KMI_ERROR(status,
                         "the sync timed out after %g s with %u submission%s unfinished; the work goes on",
                         timeout_s, left, kmi_plural(left));
    }
    return status == KM_OK ? kmi_report_outstanding(&session->failures, true) : status;
}

km_status_t km_session_sync(km_session_t *session, double timeout_s) {
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, sync_inside(session, timeout_s));
}
