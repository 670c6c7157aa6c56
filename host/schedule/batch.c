#include "host/schedule/batch.h"

#include <string.h>

#include "host/base/numbers.h"
#include "host/schedule/finish.h"
#include "host/schedule/session.h"

enum { CHUNK_BYTES = 16384 };

_Static_assert(sizeof(kmi_batch_step_t) + KMI_PAYLOAD_BYTES <= CHUNK_BYTES, "a chunk holds any step");

static uint32_t payload_bytes(const kmi_operation_t *step) {
    return step->dispatch.payload ? step->dispatch.payload->bytes : 0;
}

static uint32_t stored_bytes(const kmi_operation_t *step) {
    return kmi_round_up(sizeof(kmi_batch_step_t) + payload_bytes(step), KMI_NOC_DRAM_READ_ALIGNMENT);
}

/* The cores read a larger payload from DRAM themselves. */
static bool is_pushed_whole(const kmi_operation_t *step) { return stored_bytes(step) <= KMI_STAGED_BYTES; }

static uint32_t pushed_bytes(const kmi_operation_t *step) {
    return is_pushed_whole(step) ? stored_bytes(step) : sizeof(kmi_batch_step_t);
}

static bool can_be_a_step(const kmi_operation_t *operation) {
    return operation->kind == KMI_OPERATION_DISPATCH && (operation->dispatch.command.flags & KM_ORDERED) &&
           !operation->ending.failure;
}

/* Races, traces and profiles are about single commands, and the race checker must judge each before the next
 * starts. */
uint32_t kmi_batch_length(const km_session_t *session, const kmi_operation_t *first) {
    const kmi_operation_t *last = kmi_last_operation(first->submission);
    if (first == last || session->hooks->follows_commands(session)) {
        return 0;
    }
    const kmi_operation_t *step = first;
    for (uint32_t bytes = 0; step <= last && can_be_a_step(step); step++) {
        bytes += stored_bytes(step);
        if (bytes > KMI_SPOOL_BYTES) {
            break;
        }
    }
    return step - first > 1 ? step - first : 0;
}

/* ---- To the card ---- */

static uint32_t sequence_of_step(const kmi_batch_t *batch, uint32_t index) {
    return batch->sequence - batch->count + index;
}

static void encode(const kmi_batch_t *batch, uint32_t index, uint32_t address, uint8_t *out) {
    const kmi_operation_t *operation = &batch->steps[index];
    bool pushed = is_pushed_whole(operation);
    kmi_batch_step_t step = {
        .slot = kmi_dispatch_slot(&operation->dispatch),
        .next_address = address + stored_bytes(operation),
        .next_bytes = index + 1 < batch->count ? pushed_bytes(operation + 1) : 0,
    };
    step.slot.command.flags |= KMI_INNER | KMI_FROM_BATCH;
    step.slot.command.reserved[KMI_SEQUENCE] = sequence_of_step(batch, index);
    step.slot.payload.source = pushed ? KMI_PAYLOAD_ON_CORE : KMI_PAYLOAD_IN_DRAM;
    step.slot.payload.address = (pushed ? KMI_STAGED(index) : address) + sizeof step;
    memset(out, 0, stored_bytes(operation));
    memcpy(out, &step, offsetof(kmi_batch_step_t, next_bytes) + sizeof step.next_bytes);
    if (operation->dispatch.payload) {
        memcpy(out + sizeof step, operation->dispatch.payload->data, payload_bytes(operation));
    }
}

static km_status_t write_steps(kmi_card_t *card, const kmi_batch_t *batch) {
    uint8_t chunk[CHUNK_BYTES];
    uint32_t address = kmi_spool_address(batch->spool);
    for (uint32_t index = 0; index < batch->count;) {
        uint32_t filled = 0;
        while (index < batch->count && filled + stored_bytes(&batch->steps[index]) <= sizeof chunk) {
            encode(batch, index, address + filled, chunk + filled);
            filled += stored_bytes(&batch->steps[index++]);
        }
        KMI_TRY(kmi_card_write(card, kmi_bank_xy(card, KMI_FLOW_STORE_BANK), address, chunk, filled));
        address += filled;
    }
    return KM_OK;
}

static km_range_t cores_of(const kmi_operation_t *steps, uint32_t count) {
    uint32_t first = KMI_MOST_CORES;
    uint32_t end = 0;
    for (const kmi_operation_t *step = steps; step < steps + count; step++) {
        first = kmi_least(first, step->dispatch.command.group.first);
        end = kmi_most(end, step->dispatch.command.group.first + step->dispatch.command.group.count);
    }
    return (km_range_t){first, end - first};
}

km_status_t kmi_batch_prepare(km_session_t *session, kmi_operation_t *first, uint32_t count,
                              kmi_inbox_slot_t *out) {
    uint32_t sequence = first->posted, spool = kmi_free_spool(session);
    kmi_batch_t *batch = first->batch = &session->flows.batches[spool];
    *batch = (kmi_batch_t){first, count, sequence, spool, cores_of(first, count)};
    first->dispatch.command.reserved[KMI_SEQUENCE] = sequence_of_step(batch, 0);
    for (uint32_t index = 1; index < count; index++) {
        kmi_list_remove(&first[index].line);
    }
    uint32_t result = first[count - 1].dispatch.command.flags & (KM_RESULT | KM_RESULT_SUM);
    *out = (kmi_inbox_slot_t){
        .command = {
            .group = batch->cores,
            .flags = KMI_RUNS_BATCH | KM_ORDERED | KM_EXCLUSIVE | result,
            .args = {[KMI_BATCH_ADDRESS] = kmi_spool_address(spool), [KMI_BATCH_BYTES] = pushed_bytes(first)},
            .reserved[KMI_SEQUENCE] = sequence,
        }};
    KMI_TRY(write_steps(&session->card, batch));
    return kmi_write_flow_status(&session->card, sequence, &(kmi_flow_status_t){0});
}

/* ---- On the card ---- */

/* The batch's time and counts go with its last step, so the others end with none. */
static kmi_operation_t *advance_to(km_session_t *session, kmi_operation_t *step, uint32_t index) {
    kmi_batch_t *batch = step->batch;
    kmi_operation_t *current = &batch->steps[kmi_least(index, batch->count - 1)];
    if (current <= step) {
        return step;
    }
    current->batch = batch;
    current->posted = step->posted;
    current->dispatch.command.reserved[KMI_SEQUENCE] = sequence_of_step(batch, current - batch->steps);
    kmi_list_append(&step->line, &current->line);
    step->batch = NULL;
    step->posted = step->dispatch.command.reserved[KMI_SEQUENCE] = 0;
    for (; step < current; step++) {
        kmi_finish(session, step);
    }
    return current;
}

static km_status_t read_finished(kmi_card_t *card, const kmi_batch_t *batch, uint32_t *out) {
    return kmi_card_read_word(
        card, card->facts.dispatcher_xy,
        kmi_flow_status_address(batch->sequence) + offsetof(kmi_flow_status_t, finished), out);
}

/* A batch is ordered, so it runs only once it is the oldest. */
km_status_t kmi_batch_catch_up(km_session_t *session) {
    kmi_operation_t *step = KMI_LIST_FIRST(&session->queue.on_card, kmi_operation_t, line);
    uint32_t finished = 0;
    if (step && step->batch && !step->ending.failure) {
        KMI_TRY(read_finished(&session->card, step->batch, &finished));
        advance_to(session, step, finished);
    }
    return KM_OK;
}

/* Any of the batch's cores may have printed. */
kmi_operation_t *kmi_batch_complete(km_session_t *session, kmi_operation_t *step) {
    kmi_operation_t *last = advance_to(session, step, step->batch->count);
    last->dispatch.command.group = last->batch->cores;
    return last;
}

km_status_t kmi_batch_note_hold(km_session_t *session, kmi_operation_t *step) {
    uint32_t finished = 0;
    KMI_TRY(read_finished(&session->card, step->batch, &finished));
    if (&step->batch->steps[finished] != step) {
        step->dispatch.command.group = step->batch->cores;
    }
    return KM_OK;
}
