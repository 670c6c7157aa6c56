#include "host/diagnose/watch.h"

#include "host/blackhole/rings.h"
#include "host/diagnose/launch_report.h"
#include "host/diagnose/report.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

enum {
    SHORTEST_INTERVAL_MICROSECONDS = 500,
    LONGEST_INTERVAL_MICROSECONDS = 10000,
};

static km_status_t verdict(const kmi_card_t *card, const kmi_snapshot_t *snapshot, kmi_watchdog_t *watchdog) {
    if (snapshot->any_faulted) {
        return kmi_fault_is_ripe(card, watchdog, snapshot->settled) ? KM_ERROR_KERNEL : KM_OK;
    }
    if (!snapshot->any_unfinished) {
        return KM_OK;
    }
    if (snapshot->settled) {
        return KM_ERROR_DEADLOCK;
    }
    return kmi_is_overdue(watchdog) ? KM_ERROR_DEADLINE : KM_OK;
}

/* With no memory for the snapshot or the failure, the next look tries again. */
km_status_t kmi_examine(km_session_t *session, km_range_t group, uint32_t sequence, kmi_watchdog_t *watchdog,
                        const kmi_dispatch_t *dispatch, const char *subject, kmi_failure_t **out) {
    *out = NULL;
    kmi_snapshot_t *snapshot = malloc(sizeof *snapshot);
    if (!snapshot) {
        return KM_OK;
    }
    km_status_t status =
        kmi_take_snapshot(&session->card, group, sequence, session->queue.sequence, snapshot);
    km_status_t found = status == KM_OK ? verdict(&session->card, snapshot, watchdog) : KM_OK;
    kmi_failure_t *failure = found != KM_OK ? kmi_failure_create(found) : NULL;
    if (failure && dispatch && kmi_is_launch(dispatch)) {
        kmi_write_headline(failure, subject, watchdog->deadline);
        status = kmi_report_launch(session, dispatch, snapshot, failure);
    } else if (failure) {
        status = kmi_write_report(session, snapshot, subject, watchdog->deadline, failure);
        kmi_advise_on_deadline(failure, dispatch);
    }
    free(snapshot);
    if (status != KM_OK) {
        kmi_failure_release(failure);
        return status;
    }
    *out = failure;
    return KM_OK;
}

/* One survey serves all the commands of a look. */
typedef struct {
    kmi_survey_t survey;
    bool surveyed;
    bool eventful; /* something has changed, so the next look comes soon */
} look_t;

static km_status_t take_survey(kmi_card_t *card, look_t *look) {
    if (look->surveyed) {
        return KM_OK;
    }
    look->surveyed = true;
    KMI_TRY(card->transport->table->survey(card->transport, &look->survey));
    return kmi_survey_has(look->survey.trapped, card->facts.dispatcher_xy) ? kmi_report_dispatcher(card)
                                                                           : KM_OK;
}

/* A core that has finished may be busy with later work, so any idle core is reason for a closer look. */
static bool looks_wrong(const kmi_card_t *card, const kmi_survey_t *survey, km_range_t group) {
    for (uint32_t core = group.first; core < group.first + group.count; core++) {
        uint32_t xy = kmi_core_xy(card, core);
        if (kmi_survey_has(survey->trapped, xy) || !kmi_survey_has(survey->busy, xy)) {
            return true;
        }
    }
    return false;
}

/* A server that has fallen silent may not have passed the command on. The answer that never comes keeps that
 * time off the command's deadline, as a survey's does. */
static km_status_t hear_from_server(kmi_card_t *card, look_t *look) {
    bool due = card->transport->is_remote && !look->surveyed;
    look->surveyed = true;
    return due ? kmi_card_read_word(card, card->facts.dispatcher_xy, KMI_DISPATCHER_ADDRESS(magic),
                                    &(uint32_t){0})
               : KM_OK;
}

static km_status_t judge_command(km_session_t *session, kmi_operation_t *operation) {
    kmi_failure_t *failure = NULL;
    kmi_text_t subject = {0};
    kmi_name_operation(&subject, operation);
    km_status_t status =
        operation->flow
            ? kmi_examine_flow(session, operation, &failure)
            : kmi_examine(session, operation->dispatch.command.group, kmi_sequence_of(operation),
                          &operation->watchdog, &operation->dispatch, kmi_text_string(&subject), &failure);
    kmi_text_free(&subject);
    return failure ? kmi_fail_on_card(session, operation, failure) : status;
}

/* Unlike faulted work, overdue work may end at any moment. What waits behind it must not begin between the
 * verdict and the hold, so the dispatcher stands still for that long. */
static km_status_t examine_command(km_session_t *session, kmi_operation_t *operation) {
    bool pauses = kmi_is_overdue(&operation->watchdog);
    KMI_TRY(pauses ? kmi_ring_request(&session->card, KMI_REQUEST_PAUSE, 0, &(uint64_t){0}) : KM_OK);
    /* A graph's late node may have ended just before, and the next must not be taken for it. */
    KMI_TRY(pauses && operation->kind == KMI_OPERATION_GRAPH ? kmi_time_nodes(session, operation, 0) : KM_OK);
    KMI_TRY(judge_command(session, operation));
    session->queue.wants_kick |= pauses;
    return pauses ? kmi_ring_request(&session->card, KMI_REQUEST_RESUME, 0, &(uint64_t){0}) : KM_OK;
}

/* Every core has finished it, or it would have failed; so the dispatcher has stopped. */
static km_status_t check_reported(km_session_t *session, const kmi_operation_t *operation) {
    double grace = session->card.transport->default_deadline;
    if (operation->ending.failure ||
        operation->watchdog.spent <= kmi_after(0, operation->watchdog.deadline + grace)) {
        return KM_OK;
    }
    return KMI_ERROR(KM_ERROR_CARD_LOST, "card %s has not reported a finished command for %g s",
                     session->card.transport->name, grace);
}

static km_status_t watch_command(km_session_t *session, kmi_operation_t *operation, uint64_t lap,
                                 look_t *look) {
    kmi_watchdog_t *watchdog = &operation->watchdog;
    bool lingers = watchdog->in_front;
    watchdog->spent += lingers ? lap : 0;
    watchdog->in_front = true;
    KMI_TRY(lingers && operation->kind == KMI_OPERATION_GRAPH ? kmi_time_nodes(session, operation, lap)
                                                              : KM_OK);
    bool suspect = operation->number <= session->watch.suspect_up_to || kmi_is_overdue(watchdog);
    if (!suspect && lingers && kmi_card_can_inspect(&session->card)) {
        KMI_TRY(take_survey(&session->card, look));
        suspect =
            operation->flow || looks_wrong(&session->card, &look->survey, operation->dispatch.command.group);
    } else if (!suspect && lingers) {
        KMI_TRY(hear_from_server(&session->card, look));
    }
    if (suspect) {
        KMI_TRY(examine_command(session, operation));
    }
    look->eventful |= !lingers || watchdog->first_fault_at != 0;
    return check_reported(session, operation);
}

static km_status_t look_at_commands(km_session_t *session, look_t *look) {
    uint64_t lap = kmi_stopwatch_lap(&session->watch.stopwatch, session->card.transport);
    lap = kmi_discount_silence(&session->asking, lap);
    kmi_core_set_t taken = {0};
    bool first = true;
    KMI_LIST_EACH (kmi_operation_t, operation, &session->queue.on_card, line) {
        bool in_front = first || (!(operation->dispatch.command.flags & KM_ORDERED) &&
                                  !kmi_core_set_meets(&taken, operation->dispatch.command.group));
        if (operation->ending.failure) {
            operation->watchdog.spent += lap; /* recovery times its wait by this */
        } else if (in_front) {
            KMI_TRY(watch_command(session, operation, lap, look));
        }
        kmi_core_set_add(&taken, operation->dispatch.command.group);
        first = false;
    }
    return KM_OK;
}

km_status_t kmi_watch(km_session_t *session) {
    kmi_watch_t *watch = &session->watch;
    if (kmi_list_empty(&session->queue.on_card)) {
        return KM_OK;
    }
    bool trouble = kmi_ring_take_flag(&session->card.host->trouble);
    if (trouble) {
        watch->suspect_up_to = session->queue.submitted;
    } else if (kmi_now() < watch->next_look) {
        return KM_OK;
    }
    look_t look = {.eventful = trouble};
    KMI_TRY(kmi_batch_catch_up(session));
    KMI_TRY(look_at_commands(session, &look));
    watch->interval =
        look.eventful
            ? SHORTEST_INTERVAL_MICROSECONDS * KMI_MICROSECOND
            : kmi_least(2 * kmi_most(watch->interval, SHORTEST_INTERVAL_MICROSECONDS * KMI_MICROSECOND),
                        LONGEST_INTERVAL_MICROSECONDS * KMI_MICROSECOND);
    watch->next_look = kmi_now() + watch->interval;
    return KM_OK;
}

uint64_t kmi_next_look(const km_session_t *session) {
    return kmi_list_empty(&session->queue.on_card) ? KMI_NEVER : session->watch.next_look;
}
