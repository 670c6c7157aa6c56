#include "host/observe/races.h"

#include "host/base/array.h"
#include "host/observe/flow_races.h"
#include "host/observe/observer.h"
#include "host/observe/race_report.h"
#include "host/observe/replay.h"
#include "host/schedule/post.h"
#include "host/schedule/session.h"

struct kmi_races {
    kmi_submissions_t submissions;
};

km_status_t kmi_races_create(kmi_races_t **out) {
    *out = calloc(1, sizeof **out);
    return *out ? KM_OK : KMI_OUT_OF_MEMORY("the race checker");
}

void kmi_races_destroy(kmi_races_t *races) {
    if (races) {
        kmi_submissions_forget(&races->submissions, races->submissions.next);
        free(races);
    }
}

static kmi_remembered_t *submission_of(km_session_t *session, const kmi_operation_t *operation) {
    return session->observer->races ? kmi_submission_of(&session->observer->races->submissions, operation)
                                    : NULL;
}

/* A submission can race only with those that came before the host saw it finish. */
static void forget_what_all_have_seen(km_session_t *session, kmi_submissions_t *submissions) {
    uint64_t place = submissions->oldest;
    while (place < submissions->next && kmi_submission_at(submissions, place)->seen_at != UINT64_MAX &&
           kmi_finished_up_to(&session->queue, kmi_submission_at(submissions, place)->seen_at)) {
        place++;
    }
    kmi_submissions_forget(submissions, place);
}

void kmi_races_note_submit(km_session_t *session, const kmi_operation_t *operation) {
    if (session->observer->races) {
        forget_what_all_have_seen(session, &session->observer->races->submissions);
        kmi_submissions_add(&session->observer->races->submissions, operation);
    }
}

void kmi_races_note_awaited(km_session_t *session, const kmi_operation_t *transfer,
                            const kmi_submission_t *awaited) {
    kmi_remembered_t *own = submission_of(session, transfer);
    if (!own) {
        return;
    }
    kmi_work_span_t *spans = kmi_array_make_room(own->awaited, own->awaited_count, &own->awaited_capacity,
                                                 sizeof *spans, SIZE_MAX);
    if (spans) {
        own->awaited = spans;
        spans[own->awaited_count++] = (kmi_work_span_t){awaited->first, awaited->last};
    } else {
        own->flags |= KM_ORDERED; /* better to miss a race than to invent one */
    }
}

void kmi_races_note_seen(km_session_t *session, uint64_t first, uint64_t last) {
    if (!session->observer->races) {
        return;
    }
    kmi_submissions_t *submissions = &session->observer->races->submissions;
    for (uint64_t place = kmi_submission_place(submissions, first);
         place < submissions->next && kmi_submission_at(submissions, place)->number <= last; place++) {
        kmi_remembered_t *seen = kmi_submission_at(submissions, place);
        seen->seen_at = kmi_least(seen->seen_at, session->queue.submitted);
    }
}

void kmi_races_note_event(km_session_t *session, const kmi_submission_t *submission) {
    kmi_races_note_seen(session, submission->first, submission->last);
}

void kmi_races_take(km_session_t *session, const kmi_record_t *record) {
    const kmi_operation_t *operation = kmi_operation_on_card(&session->queue, record->values[0]);
    kmi_remembered_t *own = operation ? submission_of(session, operation) : NULL;
    if (own && !own->history && !own->lost_records) {
        own->history = kmi_history_create(operation->kind == KMI_OPERATION_THREAD);
        own->lost_records = !own->history;
    }
    if (own && own->history) {
        kmi_history_take(own->history, record, &session->tensors);
    }
}

/* Leaves the accesses with the submission, unless they race among themselves. */
static kmi_failure_t *check_within(km_session_t *session, const kmi_operation_t *operation,
                                   kmi_remembered_t *own) {
    kmi_accesses_t *accesses = &own->history->accesses;
    kmi_verdict_t verdict = kmi_replay_history(own->history);
    if (verdict.found == KMI_FOUND_UNRECEIVED) {
        return kmi_report_unreceived(operation, &verdict.steps);
    }
    if (verdict.found == KMI_FOUND_RACE ||
        (operation->flow && kmi_find_node_clash(operation->flow, accesses, &verdict.clash))) {
        return kmi_report_race(session, operation, &verdict.clash, own, own);
    }
    own->accesses = *accesses;
    *accesses = (kmi_accesses_t){0};
    return NULL;
}

/* Whichever of two submissions finishes second is the one that finds their race. */
static kmi_failure_t *check_between(km_session_t *session, const kmi_operation_t *operation) {
    kmi_submissions_t *submissions = &session->observer->races->submissions;
    uint64_t own = kmi_submission_place(submissions, operation->number);
    kmi_submissions_forget(submissions, own - kmi_least(own, KMI_COMPARED_SUBMISSIONS));
    uint64_t end = kmi_least(submissions->next, own + KMI_COMPARED_SUBMISSIONS + 1);
    kmi_submission_pair_t pair = {.submissions = submissions};
    for (uint64_t place = submissions->oldest; place < end; place++) {
        pair.earlier = kmi_least(place, own);
        pair.later = kmi_most(place, own);
        pair.asked = (kmi_core_set_t){0};
        const kmi_remembered_t *earlier = kmi_submission_at(submissions, pair.earlier);
        const kmi_remembered_t *later = kmi_submission_at(submissions, pair.later);
        kmi_clash_t clash;
        if (place != own && kmi_submissions_may_race(earlier, later) &&
            kmi_find_clash(&earlier->accesses, &later->accesses, kmi_submissions_ordered, &pair, &clash)) {
            return kmi_report_race(session, operation, &clash, earlier, later);
        }
    }
    return NULL;
}

kmi_failure_t *kmi_races_check(km_session_t *session, const kmi_operation_t *operation) {
    kmi_remembered_t *own = submission_of(session, operation);
    kmi_failure_t *failure = NULL;
    if (!own) {
        return NULL;
    }
    if (operation->kind == KMI_OPERATION_TRANSFER) {
        kmi_accesses_add_copy(&own->accesses, &operation->transfer.copy);
    } else if (own->history) {
        failure = check_within(session, operation, own);
        kmi_history_destroy(own->history);
        own->history = NULL;
    }
    if (own->accesses.count > 0) {
        kmi_accesses_flatten(&own->accesses);
        kmi_remember_launch(operation, own);
        failure = check_between(session, operation);
    }
    if (failure) {
        kmi_accesses_free(&own->accesses);
    }
    return failure;
}
