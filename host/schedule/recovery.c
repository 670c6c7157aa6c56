#include "host/schedule/recovery.h"

#include "host/blackhole/boot.h"
#include "host/blackhole/rings.h"
#include "host/execute/cores.h"
#include "host/schedule/cancel.h"
#include "host/schedule/finish.h"
#include "host/schedule/session.h"
#include "host/toolchain/sources.h"
#include "host/toolchain/warnings.h"

/* The first operation on the card that has one of those slots, all of which are taken. Its slot leaves the
 * set. */
static kmi_operation_t *take_first(const kmi_queue_t *queue, uint64_t *slots) {
    kmi_operation_t *operation = KMI_LIST_FIRST(&queue->on_card, kmi_operation_t, line);
    while (!(*slots & kmi_slot_bit(operation))) {
        operation = kmi_list_item(&queue->on_card, operation->line.later, offsetof(kmi_operation_t, line));
    }
    *slots &= ~kmi_slot_bit(operation);
    return operation;
}

void kmi_show_failure(km_session_t *session, const kmi_executable_t *executable, kmi_failure_t *failure) {
    kmi_report_warnings(&failure->text, executable->image->sources->recipe.warnings.bytes);
    session->hooks->failed(session, failure);
}

void kmi_spread_failure(km_session_t *session, kmi_operation_t *failed, kmi_failure_t *failure) {
    kmi_queue_t *queue = &session->queue;
    failure->operation_number = failed->number;
    if (failed->submission->is_list) {
        kmi_text_add(&failure->text, "\nit is step %td of its list, counting from 0",
                     failed - failed->submission->operations);
    }
    kmi_doom_and_taint(failed, failure, failure->status);
    kmi_failure_record(&session->failures, failure);
    queue->doomed_slots |= kmi_slot_bit(failed);
    KMI_LIST_EACH (kmi_operation_t, later, &queue->unfinished, order) {
        if (later->number >= failed->number && kmi_inherit_failure(failure, later, NULL)) {
            queue->doomed_slots |= kmi_slot_bit(later);
            if (!later->posted) {
                kmi_finish(session, later);
            }
        }
    }
}

km_status_t kmi_fail_on_card(km_session_t *session, kmi_operation_t *operation, kmi_failure_t *failure) {
    kmi_queue_t *queue = &session->queue;
    kmi_show_failure(session, kmi_executable_of(&operation->dispatch), failure);
    kmi_spread_failure(session, operation, failure);
    KMI_TRY(kmi_ring_request(&session->card, KMI_REQUEST_HOLD, queue->doomed_slots, &queue->issued_slots));
    queue->issued_slots &= queue->doomed_slots; /* the card's word is not to be relied on that far */
    for (uint64_t left = queue->issued_slots; left != 0;) {
        kmi_operation_t *issued = take_first(queue, &left);
        KMI_TRY(issued->batch ? kmi_batch_note_hold(session, issued) : KM_OK);
    }
    return KM_OK;
}

static kmi_core_set_t cores_of(const kmi_queue_t *queue, uint64_t slots) {
    kmi_core_set_t cores = {0};
    while (slots != 0) {
        kmi_core_set_add(&cores, take_first(queue, &slots)->dispatch.command.group);
    }
    return cores;
}

bool kmi_meets_doomed(const kmi_queue_t *queue, km_range_t group) {
    kmi_core_set_t doomed = cores_of(queue, queue->doomed_slots);
    return kmi_core_set_meets(&doomed, group);
}

/* Those slots, and all whose operations share a core with one of them. */
static uint64_t with_neighbours(const kmi_queue_t *queue, uint64_t slots) {
    kmi_core_set_t cores = cores_of(queue, slots);
    KMI_LIST_EACH (kmi_operation_t, operation, &queue->on_card, line) {
        slots |= kmi_core_set_meets(&cores, operation->dispatch.command.group) ? kmi_slot_bit(operation) : 0;
    }
    return slots;
}

/* A cluster is doomed operations that are joined by shared cores, and so must go together. */
static uint64_t cluster_of(const kmi_queue_t *queue, const kmi_operation_t *doomed) {
    uint64_t cluster = kmi_slot_bit(doomed);
    for (uint64_t before = 0; before != cluster;) {
        before = cluster;
        cluster = with_neighbours(queue, cluster) & queue->doomed_slots;
    }
    return cluster;
}

/* A graph that mixes executables merely counts as the work of one of them. */
static const kmi_executable_t *suspect_in(const kmi_operation_t *operation) {
    if (operation->kind != KMI_OPERATION_GRAPH || !operation->flow->nodes) {
        return kmi_executable_of(&operation->dispatch);
    }
    return operation->flow->culprit ? kmi_executable_of(operation->flow->culprit) : NULL;
}

static km_status_t restart(km_session_t *session, uint64_t cluster, const kmi_core_set_t *cores) {
    kmi_queue_t *queue = &session->queue;
    KMI_TRY(kmi_reset_cores(&session->card, cores));
    KMI_EACH_CORE (core, cores) {
        KMI_TRY(session->hooks->halted(session, (km_range_t){core, 1}));
    }
    for (uint64_t left = cluster & queue->issued_slots; left != 0;) {
        KMI_TRY(take_first(queue, &left)->kind == KMI_OPERATION_THREAD ? kmi_flow_halt_thread(session)
                                                                       : KM_OK);
    }
    KMI_TRY(kmi_ring_request(&session->card, KMI_REQUEST_DROP, cluster, &(uint64_t){0}));
    for (uint64_t left = cluster & queue->issued_slots; left != 0;) {
        const kmi_operation_t *issued = take_first(queue, &left);
        KMI_TRY(kmi_forget_failed(&session->residency, issued->dispatch.command.group, suspect_in(issued)));
    }
    KMI_TRY(kmi_restart_after_failure(&session->residency, cores, session->hooks->observed(session)));
    queue->wants_kick = true;
    while (cluster != 0) {
        kmi_finish(session, take_first(queue, &cluster));
    }
    return KM_OK;
}

/* Sound work must have left the cores first, and a reset must not cut a tile call short, or a change of
 * executable. The watchdog, which has done its job, times the wait for those two. */
static km_status_t recover_cluster(km_session_t *session, uint64_t cluster, kmi_watchdog_t *watchdog) {
    kmi_queue_t *queue = &session->queue;
    uint64_t issued = cluster & queue->issued_slots;
    if (with_neighbours(queue, issued) & ~queue->doomed_slots) {
        return KM_OK;
    }
    kmi_core_set_t cores = cores_of(queue, issued);
    if (cluster & ~queue->stopping_slots) {
        queue->stopping_slots |= cluster;
        queue->wants_kick = true;
        watchdog->spent = 0;
        KMI_TRY(kmi_ask_cores_to_stop(&session->residency, &cores));
    }
    bool stopped = false;
    KMI_TRY(kmi_cores_may_be_reset(&session->residency, &cores, watchdog->spent, &stopped));
    return stopped ? restart(session, cluster, &cores) : KM_OK;
}

km_status_t kmi_recover(km_session_t *session) {
    for (uint64_t left = session->queue.doomed_slots; left != 0;) {
        kmi_operation_t *first = take_first(&session->queue, &left);
        uint64_t cluster = cluster_of(&session->queue, first);
        left &= ~cluster;
        KMI_TRY(recover_cluster(session, cluster, &first->watchdog));
    }
    return KM_OK;
}

/* Not what a failure has put aside, which ends with that, nor a transfer that the copier has or will get. */
static bool ends_with_card(const kmi_operation_t *operation) {
    if (operation->ending.failure) {
        return operation->posted;
    }
    return operation->kind == KMI_OPERATION_TRANSFER
               ? !operation->transfer.out_of_turn && operation->transfer.awaited > 0
               : kmi_goes_to_card(operation);
}

void kmi_lose_card(km_session_t *session) {
    kmi_failure_t *lost = &session->failures.lost;
    if (lost->status != KM_OK || kmi_is_stalled(session)) { /* then the asker will find it lost too */
        return;
    }
    lost->status = KM_ERROR_CARD_LOST;
    kmi_text_add(&lost->text, "%s", km_last_error());
    /* They are gathered first, since the end of one may take others out of the unfinished. */
    kmi_link_t gathered;
    kmi_list_start(&gathered);
    KMI_LIST_EACH (kmi_operation_t, operation, &session->queue.unfinished, order) {
        if (ends_with_card(operation)) {
            kmi_doom(operation, lost, lost->status);
            kmi_list_move(&gathered, &operation->line);
        }
    }
    KMI_LIST_EACH (kmi_operation_t, operation, &gathered, line) {
        kmi_finish(session, operation);
    }
    kmi_wake_waiters(session);
}
