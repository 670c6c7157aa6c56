/* Finding out whether a graph or a control thread has failed. */
#include "host/base/clock.h"
#include "host/diagnose/flow_snapshot.h"
#include "host/diagnose/launch_report.h"
#include "host/diagnose/watch.h"
#include "host/schedule/session.h"

/* A core's latest finished number is an inner one if it lies this close; the host's are further off. */
enum { INNER_SPAN = 1 << 28 };

static bool is_same_command(const kmi_entry_t *left, const kmi_entry_t *right) {
    return left->stage != KMI_FREE && right->stage != KMI_FREE && left->sequence == right->sequence &&
           left->group.first == right->group.first && left->group.count == right->group.count;
}

static int by_age(const void *left, const void *right) {
    return (int32_t)(((const kmi_entry_t *)left)->sequence - ((const kmi_entry_t *)right)->sequence);
}

/* The dispatcher runs meanwhile. An entry that reads the same twice was not caught half written. */
static km_status_t find_fronts(kmi_card_t *card, kmi_inner_t *fronts, uint32_t *front_count) {
    kmi_entry_t entries[2][KMI_SLOTS];
    for (uint32_t look = 0; look < 2; look++) {
        KMI_TRY(kmi_card_read(card, card->facts.dispatcher_xy, KMI_FLOWS_ADDRESS(entries), entries[look],
                              sizeof entries[look]));
    }
    kmi_entry_t *live = entries[0];
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < KMI_SLOTS; slot++) {
        km_range_t group = entries[1][slot].group;
        if (is_same_command(&entries[0][slot], &entries[1][slot]) && group.first < kmi_card_cores(card) &&
            group.count <= kmi_card_cores(card) - group.first) {
            live[count++] = entries[1][slot];
        }
    }
    qsort(live, count, sizeof *live, by_age);
    kmi_core_set_t taken = {0};
    for (const kmi_entry_t *entry = live; entry < live + count; entry++) {
        if (entry->stage == KMI_ISSUED && !kmi_core_set_meets(&taken, entry->group)) {
            fronts[(*front_count)++] =
                (kmi_inner_t){entry->sequence, entry->group, entry->flags >> KMI_NODE_SHIFT};
        }
        kmi_core_set_add(&taken, entry->group);
    }
    return KM_OK;
}

static void choose_if_nearer(kmi_watchdog_t *watchdog, uint64_t spent, double deadline) {
    if (deadline - (double)spent / KMI_SECOND < watchdog->deadline - (double)watchdog->spent / KMI_SECOND) {
        watchdog->spent = spent;
        watchdog->deadline = deadline;
    }
}

/* A graph with no node on the cores only skips, and that counts as one long node. One that repeats as often
 * as it can may be meant to stop by its register and never do so, so all of its time counts too. */
km_status_t kmi_time_nodes(km_session_t *session, kmi_operation_t *operation, uint64_t lap) {
    kmi_card_t *card = &session->card;
    kmi_node_times_t *times = &operation->flow->times;
    kmi_watchdog_t *watchdog = &operation->watchdog;
    kmi_flow_status_t status;
    kmi_inner_t fronts[KMI_SLOTS];
    uint32_t count = 0;
    KMI_TRY(kmi_card_read(card, card->facts.dispatcher_xy,
                          kmi_flow_status_address(kmi_sequence_of(operation)), &status, sizeof status));
    KMI_TRY(status.begun ? find_fronts(card, fronts, &count) : KM_OK);
    times->now += lap;
    if (status.finished != times->finished || count > 0) {
        times->finished = status.finished;
        times->finished_at = times->now;
    }
    watchdog->spent = operation->flow->graph->outline.plan.limit == UINT32_MAX
                          ? times->now
                          : times->now - times->finished_at;
    watchdog->deadline = operation->dispatch.deadline;
    for (const kmi_inner_t *front = fronts; front < fronts + count; front++) {
        uint32_t slot = front->sequence % KMI_SLOTS;
        if (times->sequences[slot] != front->sequence) {
            times->sequences[slot] = front->sequence;
            times->since[slot] = times->now;
        }
        choose_if_nearer(watchdog, times->now - times->since[slot],
                         kmi_node_dispatch(operation, front->node)->deadline);
    }
    return KM_OK;
}

static km_status_t take_flow_snapshot(kmi_flow_snapshot_t *snapshot) {
    kmi_card_t *card = &snapshot->session->card;
    uint32_t thread_xy = KMI_THREAD_XY(&card->facts);
    snapshot->surveyed = kmi_card_can_inspect(card);
    KMI_TRY(snapshot->surveyed ? card->transport->table->survey(card->transport, &snapshot->survey) : KM_OK);
    KMI_TRY(kmi_card_read(card, card->facts.dispatcher_xy,
                          kmi_flow_status_address(kmi_sequence_of(snapshot->operation)), &snapshot->status,
                          sizeof snapshot->status));
    if (!snapshot->operation->flow->graph) {
        KMI_TRY(
            kmi_card_read(card, thread_xy, KMI_CORE_ADDRESS(status), &snapshot->tile, sizeof snapshot->tile));
        KMI_TRY(kmi_card_read(card, thread_xy, KMI_THREAD_ADDRESS(status), &snapshot->thread,
                              sizeof snapshot->thread));
    }
    return snapshot->status.begun ? find_fronts(card, snapshot->fronts, &snapshot->front_count) : KM_OK;
}

km_status_t kmi_take_inner_snapshot(kmi_flow_snapshot_t *snapshot, const kmi_inner_t *inner) {
    return kmi_take_snapshot(&snapshot->session->card, inner->group, inner->sequence,
                             inner->sequence + INNER_SPAN, &snapshot->cores);
}

static bool thread_has_faulted(const kmi_flow_snapshot_t *snapshot) {
    bool faulted = snapshot->surveyed && !snapshot->operation->flow->graph &&
                   kmi_survey_has(snapshot->survey.trapped, KMI_THREAD_XY(&snapshot->session->card.facts));
    for (uint32_t role = 0; role < KMI_ROLES; role++) {
        faulted |= snapshot->tile.roles[role].fault != 0;
    }
    return faulted;
}

static bool waits_for_the_host(const kmi_core_status_t *status) {
    bool waits = false;
    for (uint32_t role = 0; role < KMI_ROLES; role++) {
        waits |= status->roles[role].outside_waits % 2 != 0 && !status->roles[role].calling;
    }
    return waits;
}

/* Whom a thread waits for can be anywhere, so only a card on which nothing moves at all proves this. Even
 * that proves nothing once it is overdue, since the dispatcher has then been paused. */
static bool thread_is_stuck(const kmi_flow_snapshot_t *snapshot) {
    bool stuck = snapshot->surveyed && !snapshot->operation->flow->graph && snapshot->status.begun &&
                 !waits_for_the_host(&snapshot->tile) && !kmi_is_overdue(&snapshot->operation->watchdog);
    for (size_t row = 0; row < KMI_COUNT(snapshot->survey.busy); row++) {
        stuck &= snapshot->survey.busy[row] == 0;
    }
    return stuck;
}

static km_status_t report_inner(kmi_flow_snapshot_t *snapshot, const kmi_inner_t *inner,
                                kmi_failure_t *failure) {
    kmi_text_t subject = {0};
    kmi_name_flow_snapshot(&subject, snapshot);
    kmi_text_add(&subject, ": ");
    km_status_t status = kmi_name_inner(&subject, snapshot, inner);
    const kmi_dispatch_t *dispatch = kmi_node_dispatch(snapshot->operation, inner->node);
    double deadline = snapshot->operation->watchdog.deadline;
    if (status == KM_OK && kmi_is_launch(dispatch)) {
        kmi_write_headline(failure, kmi_text_string(&subject), deadline);
        status = kmi_report_launch(snapshot->session, dispatch, &snapshot->cores, failure);
    } else if (status == KM_OK) {
        status = kmi_write_report(snapshot->session, &snapshot->cores, kmi_text_string(&subject), deadline,
                                  failure);
    }
    kmi_text_free(&subject);
    return status;
}

/* The next flow may follow at once, and then what has been read is not of this one. The dispatcher's copy
 * of the completion tells, while the host's may still be on its way. */
static km_status_t has_ended(const kmi_flow_snapshot_t *snapshot, bool *out) {
    kmi_card_t *card = &snapshot->session->card;
    uint32_t sequence = snapshot->operation->dispatch.command.reserved[KMI_SEQUENCE];
    kmi_completion_t completion = {0};
    km_status_t status =
        kmi_card_read(card, card->facts.dispatcher_xy,
                      KMI_DISPATCHER_ADDRESS(outgoing) + sequence % KMI_SLOTS * sizeof completion,
                      &completion, sizeof completion);
    *out = completion.sequence == sequence;
    return status;
}

/* With no memory for the failure, the next look tries again. */
static km_status_t conclude(kmi_flow_snapshot_t *snapshot, km_status_t found, const kmi_inner_t *inner,
                            kmi_failure_t **out) {
    bool ended = false;
    KMI_TRY(has_ended(snapshot, &ended));
    kmi_failure_t *failure = ended ? NULL : kmi_failure_create(found);
    if (!failure) {
        return KM_OK;
    }
    km_status_t status =
        inner ? report_inner(snapshot, inner, failure) : kmi_write_flow_report(snapshot, failure);
    if (status != KM_OK) {
        kmi_failure_release(failure);
        return status;
    }
    kmi_operation_t *operation = snapshot->operation;
    const kmi_dispatch_t *blamed =
        inner ? kmi_node_dispatch(operation, inner->node) : kmi_find_culprit(snapshot);
    operation->flow->culprit = blamed == &operation->dispatch ? NULL : blamed;
    *out = failure;
    return KM_OK;
}

/* Its report speaks of the kernel and its index, which that of the whole graph would not. */
static bool is_late_launch(const kmi_operation_t *operation, const kmi_inner_t *inner) {
    const kmi_node_times_t *times = &operation->flow->times;
    const kmi_dispatch_t *dispatch = kmi_node_dispatch(operation, inner->node);
    uint32_t slot = inner->sequence % KMI_SLOTS;
    return kmi_is_launch(dispatch) && times->sequences[slot] == inner->sequence &&
           times->now - times->since[slot] > kmi_after(0, dispatch->deadline);
}

static km_status_t judge(kmi_flow_snapshot_t *snapshot, kmi_failure_t **out) {
    const kmi_card_t *card = &snapshot->session->card;
    kmi_watchdog_t *watchdog = &snapshot->operation->watchdog;
    KMI_TRY(take_flow_snapshot(snapshot));
    if (snapshot->status.fault) {
        return conclude(snapshot, KM_ERROR_KERNEL, NULL, out);
    }
    if (thread_has_faulted(snapshot)) {
        bool settled =
            snapshot->surveyed ? !kmi_survey_has(snapshot->survey.busy, KMI_THREAD_XY(&card->facts)) : true;
        return kmi_fault_is_ripe(card, watchdog, settled) ? conclude(snapshot, KM_ERROR_KERNEL, NULL, out)
                                                          : KM_OK;
    }
    bool stuck = thread_is_stuck(snapshot);
    for (const kmi_inner_t *inner = snapshot->fronts; inner < snapshot->fronts + snapshot->front_count;
         inner++) {
        const kmi_snapshot_t *cores = &snapshot->cores;
        KMI_TRY(kmi_take_inner_snapshot(snapshot, inner));
        if (cores->any_faulted) {
            bool ripe = kmi_fault_is_ripe(card, watchdog, cores->settled || stuck);
            return ripe ? conclude(snapshot, KM_ERROR_KERNEL, inner, out) : KM_OK;
        }
        if (cores->any_unfinished && cores->settled) {
            return conclude(snapshot, KM_ERROR_DEADLOCK, inner, out);
        }
        if (cores->any_unfinished && is_late_launch(snapshot->operation, inner)) {
            return conclude(snapshot, KM_ERROR_DEADLINE, inner, out);
        }
        KMI_EACH_CORE (core, &cores->unfinished) {
            stuck &= !waits_for_the_host(&cores->statuses[core]);
        }
    }
    if (stuck) {
        return conclude(snapshot, KM_ERROR_DEADLOCK, NULL, out);
    }
    return kmi_is_overdue(watchdog) ? conclude(snapshot, KM_ERROR_DEADLINE, NULL, out) : KM_OK;
}

km_status_t kmi_examine_flow(km_session_t *session, kmi_operation_t *operation, kmi_failure_t **out) {
    *out = NULL;
    kmi_flow_snapshot_t *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) {
        return KM_OK;
    }
    snapshot->session = session;
    snapshot->operation = operation;
    km_status_t status = judge(snapshot, out);
    free(snapshot);
    return status;
}
