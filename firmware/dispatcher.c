/* The dispatcher: takes commands from the host, sends each to its cores as soon as its flags allow, and
 * tells the host when the last of them is done. It runs on processor B of the service column's first
 * tile. */
#include "firmware/dispatcher_flow.h"

extern const char kmi_code_end[];
_Noreturn void kmi_start(void);

static inline void complete_finished(const kmi_issue_queue_t *queue, uint32_t half) {
    for (uint32_t fresh = kmi_queue_finished(queue, half); fresh != 0; fresh &= fresh - 1) {
        kmi_queue_complete_to_host(queue, half * 32 + __builtin_ctz(fresh));
    }
}

static void serve_request(const kmi_issue_queue_t *queue, uint32_t number) {
    uint64_t slots = KMI_DISPATCHER->request_slots;
    uint64_t unissued = 0;
    for (uint32_t slot = 0; slot < KMI_SLOTS; slot++) {
        kmi_entry_t *entry = &queue->entries[slot];
        if (!(slots >> slot & 1) || entry->stage == KMI_FREE) {
            continue;
        }
        if (KMI_DISPATCHER->request == KMI_REQUEST_DROP) {
            KMI_HINT_ACCOUNT(KMI_ACCOUNT_CLOSE, entry->sequence);
            queue->state->waiting -= entry->stage != KMI_ISSUED;
            kmi_queue_forget(queue, slot);
        } else if (entry->stage != KMI_ISSUED) {
            entry->stage = KMI_HELD;
            unissued |= 1ULL << slot;
        } else if (entry->sequence == queue->state->running_flow) {
            queue->state->running_flow = 0; /* a held flow issues nothing more */
            kmi_noc_drain(&queue->sender->to_others, KMI_REPORT_TRANSACTION);
        }
    }
    KMI_DISPATCHER->answer_slots = slots & ~unissued;
    KMI_DISPATCHER->answer_number = number;
}

/* Serves that request and, if it is a pause, all up to the one that ends it. Gives the last one's number. */
static __attribute__((noinline)) uint32_t serve_requests(const kmi_issue_queue_t *queue, uint32_t number) {
    for (bool paused = false;; number++) {
        uint32_t request = KMI_DISPATCHER->request;
        paused = request == KMI_REQUEST_PAUSE || (paused && request != KMI_REQUEST_RESUME);
        serve_request(queue, number);
        if (!paused) {
            return number;
        }
        kmi_await_change(&KMI_DISPATCHER->request_number, number);
    }
}

/* Apart from its large variables, so that it reaches each through a register. Every instruction here is paid
 * for each command: tests/timed/test_dispatch.c counts them. */
static __attribute__((noinline, flatten)) _Noreturn void serve(kmi_running_flow_t *flow) {
    const kmi_issue_queue_t queue = {KMI_DISPATCHER, flow->outer.entries, flow->outer.state,
                                     flow->outer.sender, 0};
    for (uint32_t answered = 0;;) {
        /* The request is read first, so that it finds every command and every finish that preceded it. */
        uint32_t request = kmi_poll(&KMI_DISPATCHER->request_number);
        uint32_t doorbell = kmi_poll(&KMI_DISPATCHER->inbox.doorbell.sequence);
        complete_finished(&queue, 0);
        complete_finished(&queue, 1);
        kmi_queue_take_posted(&queue, doorbell);
        if (__builtin_expect(request != answered, 0)) {
            answered = serve_requests(&flow->outer, request);
            continue;
        }
        if (queue.state->waiting > 0) {
            kmi_queue_issue_waiting(&flow->outer);
        }
        if (queue.state->running_flow != 0 && kmi_flow_advance(flow)) {
            continue;
        }
        kmi_hint_watch(&KMI_DISPATCHER->request_number, request);
        kmi_queue_watch(&queue);
        kmi_hint_wait(&KMI_DISPATCHER->inbox.doorbell.sequence, doorbell);
    }
}

void kmi_start(void) {
    KMI_HINT_GUARD_FIRMWARE(kmi_code_end);
    KMI_HINT_ACCOUNT(KMI_ACCOUNT_OVERHEAD, KMI_TENSOR_TABLE_BYTES);

    kmi_sender_t sender;
    kmi_sender_start(&sender);
    kmi_entry_t entries[KMI_SLOTS + 1] = {[KMI_NO_SLOT] = {.earlier = KMI_NO_SLOT, .later = KMI_NO_SLOT}};
    kmi_issue_state_t state = {.taken = KMI_DISPATCHER->inbox.doorbell.sequence};
    kmi_running_flow_t flow = {.outer = {KMI_DISPATCHER, entries, &state, &sender, 0}};
    KMI_DISPATCHER->version = KMI_PROTOCOL_VERSION;
    KMI_DISPATCHER->magic = KMI_PROTOCOL_MAGIC;
    serve(&flow);
}
