#include "host/diagnose/thread_rules.h"

#include "host/execute/command_check.h"
#include "host/schedule/session.h"

static const char *word_call_rule(kmi_text_t *text, uint32_t fault, const uint32_t *values) {
    if (fault == KMI_FAULT_NOTHING_DEALT) {
        kmi_text_add(text,
                     "calls km_pull, but the thread deals nothing to this command; it must submit it with "
                     "km_thread_deal");
        return "nothing-dealt";
    }
    if (values[0]) {
        kmi_text_add(
            text,
            "calls the thread, but %s submitted this command; km_ask, km_tell and km_pull work only in "
            "commands that a control thread submits",
            (values[1] & (KMI_INNER | KMI_FROM_BATCH)) == KMI_INNER ? "a graph" : "the host");
    } else {
        kmi_text_add(text, "calls the thread outside a handler; km_ask, km_tell and km_pull need a command");
    }
    return "no-thread";
}

static const char *word_group_rule(kmi_text_t *text, const uint32_t *values) {
    kmi_text_add(text, "submits to %u core%s from core %u, but ", values[1], kmi_plural(values[1]),
                 values[0]);
    if (values[3] == 0) {
        kmi_text_add(text, "the thread has no cores; give it a group in km_run_submit_thread");
    } else {
        kmi_text_add(text, "a group must have at least one core and lie within the thread's own, ");
        kmi_name_cores(text, (km_range_t){values[2], values[3]});
    }
    return "thread-group";
}

static const char *word_command_rule(kmi_text_t *text, const uint32_t *values) {
    kmi_text_add(text, "submits a bad command: ");
    kmi_word_bad_command(
        text, &(km_command_t){.handler = values[0], .flags = values[1], .reserved = {values[2], values[3]}});
    return "thread-command";
}

static const char *word_handle_rule(kmi_text_t *text, uint32_t fault, const uint32_t *values) {
    switch (fault) {
    case KMI_FAULT_THREAD_HANDLE:
        kmi_text_add(
            text,
            "waits for handle 0x%x, which is unknown or already used; a handle is waited for once, in the "
            "call of thread_main that got it",
            values[0]);
        return "thread-handle";
    case KMI_FAULT_THREAD_HANDLES:
        kmi_text_add(
            text, "holds %u handles, which is the limit; wait for some, or submit with NULL for the handle",
            values[0]);
        return "thread-handle";
    case KMI_FAULT_THREAD_NO_HANDLES:
        kmi_text_add(text, "km_thread_wait_any was given no handles, and would wait for ever");
        return "thread-handle";
    default:
        kmi_text_add(text,
                     "waits for a command that asked for a result, but its leader gave none; the writer of "
                     "rank 0 must call km_writer_result");
        return "no-result";
    }
}

static const char *word_processor_rule(kmi_text_t *text, uint32_t fault, const uint32_t *values) {
    switch (fault) {
    case KMI_FAULT_THREAD_NOT_MAIN:
        kmi_text_add(text,
                     "only thread_main's own processor, rank 0, can submit, wait, listen and give results");
        break;
    case KMI_FAULT_THREAD_PARALLEL:
        kmi_text_add(text, "km_thread_parallel asks for %u processors, and can use 1 to %u", values[0],
                     values[1]);
        break;
    case KMI_FAULT_THREAD_NESTED: kmi_text_add(text, "calls km_thread_parallel from inside another"); break;
    case KMI_FAULT_THREAD_NOT_STATIC:
        kmi_text_add(
            text,
            "km_thread_add needs an aligned word of static data, and address 0x%x is none; each stack is "
            "private to its processor",
            values[0]);
        break;
    default:
        kmi_text_add(text, "this call needs thread_main to be running, and a constructor comes before it");
    }
    return "thread-processor";
}

static const char *word_argument_rule(kmi_text_t *text, uint32_t fault, const uint32_t *values) {
    if (fault == KMI_FAULT_THREAD_RESULTS) {
        kmi_text_add(text, "gives %u result words, and the limit is %d; put more into a tensor", values[0],
                     KMI_REGISTERS);
        return "thread-results";
    }
    if (fault == KMI_FAULT_THREAD_CHUNK) {
        kmi_text_add(text, "deals in chunks of 0 items; a chunk has at least 1");
        return "thread-chunk";
    }
    kmi_text_add(text, "answers core %u, %s", values[0],
                 values[2] ? "which has no open question; each is answered once"
                           : "which only told it something; answer only a request whose `asks` is true");
    return "thread-answer";
}

static const char *word_unpulled(kmi_text_t *text, const uint32_t *values) {
    uint32_t items = values[0] + values[1];
    kmi_text_add(text,
                 "deals %u item%s, but the command ended with %u of them never pulled, from item %u on; "
                 "a kernel must call km_pull until it gives false",
                 items, kmi_plural(items), values[1], values[0]);
    return "items-unpulled";
}

const char *kmi_word_thread_rule(kmi_text_t *text, const kmi_core_view_t *core_view, km_role_t role) {
    uint32_t fault = core_view->status->roles[role].fault;
    const uint32_t *values = core_view->status->roles[role].values;
    if (core_view->thread && fault == KMI_FAULT_HANDLER_FALSE) {
        kmi_text_add(text, "thread_main returned false");
        return "handler-false";
    }
    if (core_view->thread && fault == KMI_FAULT_BUFFER_UNDECLARED) {
        kmi_text_add(text, "uses buffer %u, but a thread has no circular buffers; use static data",
                     values[0]);
        return "buffer-undeclared";
    }
    switch (fault) {
    case KMI_FAULT_NO_THREAD ... KMI_FAULT_NOTHING_DEALT: return word_call_rule(text, fault, values);
    case KMI_FAULT_THREAD_NULL:
        kmi_text_add(text, "passes a null pointer to this call");
        return "null-pointer";
    case KMI_FAULT_THREAD_COMMAND: return word_command_rule(text, values);
    case KMI_FAULT_THREAD_GROUP: return word_group_rule(text, values);
    case KMI_FAULT_THREAD_HANDLE ... KMI_FAULT_THREAD_NO_RESULT: return word_handle_rule(text, fault, values);
    case KMI_FAULT_THREAD_RESULTS ... KMI_FAULT_THREAD_CHUNK: return word_argument_rule(text, fault, values);
    case KMI_FAULT_THREAD_NOT_MAIN ... KMI_FAULT_THREAD_OUTSIDE:
        return word_processor_rule(text, fault, values);
    case KMI_FAULT_THREAD_UNPULLED: return word_unpulled(text, values);
    default: return NULL;
    }
}

static void add_debts(kmi_text_t *text, const kmi_thread_status_t *thread) {
    uint32_t unanswered = 0;
    for (size_t word = 0; word < KMI_COUNT(thread->unanswered); word++) {
        unanswered += __builtin_popcount(thread->unanswered[word]);
    }
    if (unanswered > 0) {
        kmi_text_add(text, "; it has heard %u question%s and not answered with km_thread_answer", unanswered,
                     kmi_plural(unanswered));
    }
    if (thread->unheard > 0) {
        kmi_text_add(text, "; %u request%s for it to call km_thread_listen", thread->unheard,
                     thread->unheard == 1 ? " waits" : "s wait");
    }
}

static bool word_main_wait(kmi_text_t *text, const kmi_thread_status_t *thread) {
    switch (thread->awaits) {
    case KMI_AWAITS_COMMAND:
        kmi_text_add(text, "waits for its command %u",
                     thread->flights[thread->awaited % KMI_SLOTS].number + 1);
        break;
    case KMI_AWAITS_ANY: kmi_text_add(text, "waits for one of its commands"); break;
    case KMI_AWAITS_ALL: kmi_text_add(text, "waits for all its commands"); break;
    case KMI_AWAITS_END: kmi_text_add(text, "has returned, and waits for its commands to finish"); break;
    case KMI_AWAITS_ROOM:
        kmi_text_add(text, "waits to submit, with %d commands unfinished", KMI_SLOTS);
        break;
    case KMI_AWAITS_REQUEST: kmi_text_add(text, "listens for a request"); break;
    case KMI_AWAITS_HELPERS: kmi_text_add(text, "waits for the other processors to return"); break;
    default: return false;
    }
    add_debts(text, thread);
    return true;
}

bool kmi_word_thread_wait(kmi_text_t *text, const kmi_core_view_t *core_view, km_role_t role) {
    if (core_view->thread) {
        return role == KM_READER && word_main_wait(text, core_view->thread);
    }
    switch (core_view->status->roles[role].calling) {
    case KMI_CALL_ASK: kmi_text_add(text, "waits for the thread's answer"); break;
    case KMI_CALL_TELL: kmi_text_add(text, "waits for the thread to listen"); break;
    case KMI_CALL_PULL:
        kmi_text_add(text, "waits for the thread to deal, which it does while it waits");
        break;
    default: return false;
    }
    return true;
}
