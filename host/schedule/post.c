#include "host/schedule/post.h"

#include "host/base/clock.h"
#include "host/blackhole/rings.h"
#include "host/schedule/finish.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

const kmi_operation_t *kmi_operation_on_card(const kmi_queue_t *queue, uint32_t sequence) {
    const kmi_operation_t *oldest_flow = NULL;
    KMI_LIST_EACH (kmi_operation_t, operation, &queue->on_card, line) {
        if (kmi_sequence_of(operation) == sequence) {
            return operation;
        }
        if (operation->batch && kmi_batch_step(operation->batch, sequence)) {
            return kmi_batch_step(operation->batch, sequence);
        }
        oldest_flow = !oldest_flow && operation->flow ? operation : oldest_flow;
    }
    /* Graphs and threads run one at a time, and number their own commands far from the host's. */
    bool inner = sequence != 0 && sequence - queue->sequence + (1U << 29) > 1U << 30;
    return inner ? oldest_flow : NULL;
}

/* Whether its failure would cancel the later one directly. */
static bool shares_a_core(const kmi_operation_t *earlier, const kmi_operation_t *later) {
    km_range_t one = kmi_held_cores(&earlier->dispatch), other = kmi_held_cores(&later->dispatch);
    return one.first < other.first + other.count && other.first < one.first + one.count;
}

/* ---- Back from the card ---- */

static void take_completion(const kmi_card_t *card, kmi_operation_t *operation,
                            const kmi_completion_t *completion) {
    uint32_t flags = operation->dispatch.command.flags;
    kmi_ending_t *ending = &operation->ending;
    if (flags & (KM_RESULT | KM_RESULT_SUM)) {
        bool given = completion->notes / KMI_NOTE_RESULT & KMI_NOTE_MASK;
        ending->content = given || (flags & KM_RESULT_SUM) ? KMI_CARRIES_RESULT : KMI_CARRIES_NO_RESULT;
        ending->value = completion->value;
    } else {
        uint64_t cycles = (uint64_t)completion->time_high << 32 | completion->value;
        ending->content = KMI_CARRIES_TIME;
        ending->value = cycles * KMI_MICROSECOND / card->facts.clock_mhz;
    }
}

/* Such an operation may yet fail, and would then cancel this one. */
static bool follows_unfinished(const kmi_queue_t *queue, const kmi_operation_t *operation) {
    KMI_LIST_EACH (kmi_operation_t, earlier, &queue->on_card, line) {
        if (earlier == operation || shares_a_core(earlier, operation)) {
            return earlier != operation;
        }
    }
    return false;
}

/* Whether its kernels have printed, or were observed. */
static bool has_records(const kmi_completion_t *completion) {
    return completion->notes / KMI_NOTE_PRINTED & KMI_NOTE_MASK;
}

static km_status_t retire(km_session_t *session, kmi_operation_t *operation,
                          const kmi_completion_t *completion) {
    take_completion(&session->card, operation, completion);
    if (has_records(completion)) {
        KMI_TRY(session->hooks->done(session, operation));
        kmi_failure_t *race = session->hooks->check_races(session, operation);
        if (race) {
            return kmi_fail_on_card(session, operation, race);
        }
    }
    KMI_TRY(operation->flow ? kmi_flow_collect(session, operation) : KM_OK);
    kmi_finish(session, operation);
    return KM_OK;
}

/* A completion stays in the ring for as long as its slot is taken, so it can be left for a later turn. */
km_status_t kmi_retire_done(km_session_t *session) {
    KMI_LIST_EACH (kmi_operation_t, operation, &session->queue.on_card, line) {
        const kmi_completion_t *completion = kmi_ring_completion(&session->card, operation->posted);
        if (!completion || operation->ending.failure || follows_unfinished(&session->queue, operation)) {
            continue;
        }
        if ((has_records(completion) || operation->flow) && kmi_leaves_to_asker(session)) {
            break;
        }
        KMI_TRY(retire(session, operation->batch ? kmi_batch_complete(session, operation) : operation,
                       completion));
    }
    return KM_OK;
}

/* ---- To the card ---- */

static bool follows_transfer_out_of_turn(const km_session_t *session, const kmi_operation_t *operation) {
    const kmi_operation_t *oldest = KMI_LIST_FIRST(&session->transfers.out_of_turn, kmi_operation_t, line);
    return oldest && oldest->number < operation->number;
}

/* If not, nothing behind it may be posted either. */
static bool may_post(km_session_t *session, const kmi_operation_t *operation) {
    const kmi_queue_t *queue = &session->queue;
    if (session->card_held || queue->taken_slots == UINT64_MAX ||
        (operation->flow && !kmi_flow_fits(session, operation))) {
        return false;
    }
    if (operation->kind == KMI_OPERATION_THREAD && kmi_leaves_to_asker(session)) {
        return false; /* its tile may have to change hands */
    }
    if (operation->submission->count > 1 && kmi_free_spool(session) == KMI_SPOOLS) {
        return false;
    }
    if (operation->dispatch.command.flags & KM_ORDERED ? follows_transfer_out_of_turn(session, operation)
                                                       : queue->barrier_slots != 0) {
        return false;
    }
    return queue->doomed_slots == 0 || !kmi_meets_doomed(queue, operation->dispatch.command.group);
}

/* A race is found only when the card is done with an operation, and by then the dispatcher would have issued
 * the next. So what that failure would cancel stays on the host until the verdict. */
static bool awaits_verdict(const kmi_queue_t *queue, const kmi_operation_t *operation) {
    KMI_LIST_EACH (kmi_operation_t, earlier, &queue->unfinished, order) {
        if (earlier == operation) {
            break;
        }
        bool pending = kmi_goes_to_card(earlier) && !earlier->ending.failure;
        if (pending && ((operation->dispatch.command.flags & KM_ORDERED) ||
                        earlier->submission == operation->submission || shares_a_core(earlier, operation))) {
            return true;
        }
    }
    return false;
}

/* Cores that have received a cancelled command restart its program, which is only for the one that failed. */
static bool follows_other_executable(const kmi_queue_t *queue, const kmi_operation_t *operation) {
    KMI_LIST_EACH (kmi_operation_t, earlier, &queue->on_card, line) {
        if (kmi_executable_of(&earlier->dispatch) != kmi_executable_of(&operation->dispatch) &&
            shares_a_core(earlier, operation)) {
            return true;
        }
    }
    return false;
}

/* Takes a free slot, and gives its sequence number. That many numbers before it stay unused, and none is 0.
 */
static uint32_t take_slot(kmi_queue_t *queue, uint32_t unused) {
    queue->sequence += unused;
    do {
        queue->sequence++;
    } while (queue->sequence <= unused || (queue->taken_slots >> queue->sequence % KMI_SLOTS & 1));
    queue->taken_slots |= UINT64_C(1) << queue->sequence % KMI_SLOTS;
    return queue->sequence;
}

static km_status_t prepare_alone(km_session_t *session, kmi_operation_t *operation, kmi_inbox_slot_t *out) {
    operation->dispatch.command.reserved[KMI_SEQUENCE] = operation->posted;
    session->hooks->posted(session, operation);
    KMI_TRY(operation->flow ? kmi_flow_prepare(session, operation) : KM_OK);
    *out = kmi_dispatch_slot(&operation->dispatch);
    out->command.flags |= follows_other_executable(&session->queue, operation) ? KMI_AWAITS_CORES : 0;
    return KM_OK;
}

/* The dispatcher orders later work by the command's cores, the watch by those of the running step, and a
 * failure cancels it by those that each step holds. Unless they all agree, it has to wait on the host. */
static bool is_barrier(const kmi_card_t *card, const kmi_operation_t *steps, uint32_t count,
                       km_range_t cores) {
    for (const kmi_operation_t *step = steps; step < steps + count; step++) {
        if (step->dispatch.command.group.count != cores.count ||
            (step->dispatch.holds_all_cores && cores.count < kmi_card_cores(card))) {
            return true;
        }
    }
    return false;
}

static km_status_t post(km_session_t *session, kmi_operation_t *operation) {
    kmi_queue_t *queue = &session->queue;
    const kmi_payload_t *payload = operation->dispatch.payload;
    kmi_inbox_slot_t slot;
    uint32_t steps = kmi_batch_length(session, operation);
    operation->posted = take_slot(queue, steps);
    KMI_TRY(steps > 0 ? kmi_batch_prepare(session, operation, steps, &slot)
                      : prepare_alone(session, operation, &slot));
    if (is_barrier(&session->card, operation, kmi_most(steps, 1), slot.command.group)) {
        queue->barrier_slots |= kmi_slot_bit(operation);
    }
    kmi_list_move(&queue->on_card, &operation->line);
    return kmi_ring_post_slot(&session->card, &slot, payload ? payload->data : NULL);
}

km_status_t kmi_feed_card(km_session_t *session) {
    kmi_queue_t *queue = &session->queue;
    uint32_t announced = queue->sequence;
    uint32_t posted = 0, passed_over = 0;
    for (kmi_link_t *passed = &queue->backlog; passed->later != &queue->backlog;) {
        kmi_operation_t *operation =
            kmi_list_item(&queue->backlog, passed->later, offsetof(kmi_operation_t, line));
        if (operation->kind == KMI_OPERATION_TRANSFER) {
            kmi_transfer_offer_turn(session, operation);
            break;
        }
        if (passed_over == KMI_SLOTS || !may_post(session, operation)) {
            break;
        }
        if ((session->hooks->observed(session) & KMI_OBSERVE_PAGES) && awaits_verdict(queue, operation)) {
            passed_over++;
            passed = passed->later;
            continue;
        }
        /* A served card answers each lot as a whole, so two lots keep both ends busy. */
        if (posted++ == KMI_SLOTS / 2) {
            kmi_wake_waiters(session);
            break;
        }
        KMI_TRY(post(session, operation));
    }
    if (queue->sequence == announced) {
        return KM_OK;
    }
    queue->wants_kick = true;
    return kmi_ring_doorbell(&session->card, queue->sequence);
}
