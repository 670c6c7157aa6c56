/* Registers, memory, breakpoints and resuming. */
#include "host/debugger/requests.h"

#include <string.h>

#include "host/base/numbers.h"

static uint32_t read_register(const kmi_gdb_thread_t *thread, uint32_t number) {
    switch (number) {
    case KMI_GDB_PC: return thread->processor->hart.pc;
    case KMI_GDB_CORE: return thread->core == KMI_CONTROL_CORE ? UINT32_MAX : thread->core;
    case KMI_GDB_ROLE: return thread->role;
    default: return thread->processor->hart.registers[number];
    }
}

static void add_register(kmi_text_t *reply, const kmi_gdb_thread_t *thread, uint32_t number) {
    uint32_t value = read_register(thread, number);
    kmi_add_hex(reply, &value, sizeof value);
}

/* A processor that is sent elsewhere no longer waits, and has left its trap behind. */
static bool write_register(const kmi_gdb_thread_t *thread, const char *at) {
    kmi_hart_t *hart = &thread->processor->hart;
    uint32_t number, value;
    if (!kmi_take_number(&at, &number) || number >= KMI_GDB_REGISTERS || !kmi_take_prefix(&at, "=") ||
        !kmi_take_bytes(&at, &value, sizeof value)) {
        return false;
    }
    if (number == KMI_GDB_PC && value != hart->pc && hart->state != KMI_IN_RESET) {
        hart->pc = value;
        hart->state = KMI_RUNNING;
        hart->watch_count = 0;
    } else if (number > 0 && number < KMI_REGISTERS) {
        hart->registers[number] = value;
    }
    return value == read_register(thread, number);
}

static void read_memory(const kmi_gdb_thread_t *thread, const char *at, kmi_text_t *reply) {
    uint32_t address, bytes;
    const uint8_t *memory =
        kmi_take_pair(&at, &address, &bytes) ? kmi_thread_memory(thread, address, &bytes) : NULL;
    if (memory) {
        kmi_add_hex(reply, memory, kmi_least(bytes, KMI_PACKET_BYTES / 2));
    } else {
        kmi_text_add(reply, KMI_REFUSAL);
    }
}

static bool write_memory(const kmi_gdb_thread_t *thread, const char *at) {
    uint8_t given[KMI_PACKET_BYTES / 2];
    uint32_t address, bytes;
    if (!kmi_take_pair(&at, &address, &bytes) || bytes > sizeof given || !kmi_take_prefix(&at, ":") ||
        !kmi_take_bytes(&at, given, bytes)) {
        return false;
    }
    uint32_t room = bytes;
    uint8_t *memory = kmi_thread_memory(thread, address, &room);
    if (!memory || room != bytes) {
        return false;
    }
    memcpy(memory, given, bytes);
    if (address < KMI_L1_BYTES) {
        kmi_tile_invalidate(thread->processor->tile, UINT32_MAX);
    }
    return true;
}

static bool change_point(kmi_target_t *target, const char *at, bool adding) {
    uint32_t kind;
    kmi_point_t point = {0};
    if (!kmi_take_number(&at, &kind) || kind >= KMI_POINT_KINDS || !kmi_take_prefix(&at, ",") ||
        !kmi_take_pair(&at, &point.address, &point.bytes)) {
        return false;
    }
    point.kind = kind;
    if (adding) {
        return kmi_add_point(target, point);
    }
    kmi_remove_point(target, point);
    return true;
}

/* `out` gets NULL for any thread, or all of them. */
static bool take_thread(kmi_target_t *target, const char **at, kmi_gdb_thread_t **out) {
    uint32_t id = 0;
    bool taken = kmi_take_prefix(at, "-1") || kmi_take_number(at, &id);
    *out = kmi_thread_with_id(target, id);
    return taken && (*out || id == 0);
}

static bool select_thread(kmi_target_t *target, const char *at) {
    kmi_gdb_thread_t *thread;
    if (!kmi_take_prefix(&at, "g")) {
        return true; /* vCont names its own threads */
    }
    bool found = take_thread(target, &at, &thread);
    target->selected = thread ? thread : target->selected;
    return found;
}

/* The first action that names a thread counts. The card has no signals to deliver. */
static bool take_action(kmi_target_t *target, const char **at) {
    uint32_t start = 0, end = 0, signal;
    kmi_gdb_thread_t *only = NULL;
    bool continues = **at == 'c' || **at == 'C';
    bool known = kmi_take_prefix(at, "c") || kmi_take_prefix(at, "s");
    if (!known && (kmi_take_prefix(at, "C") || kmi_take_prefix(at, "S"))) {
        known = kmi_take_number(at, &signal);
    } else if (!known) {
        known = kmi_take_prefix(at, "r") && kmi_take_pair(at, &start, &end);
    }
    if (!known || (kmi_take_prefix(at, ":") && !take_thread(target, at, &only))) {
        return false;
    }
    KMI_EACH_THREAD (thread, target) {
        if (!thread->resumed && (!only || only == thread)) {
            thread->resumed = true;
            thread->stepping = !continues;
            thread->range_start = start;
            thread->range_end = end;
        }
    }
    return true;
}

static bool take_actions(kmi_target_t *target, const char *at) {
    KMI_EACH_THREAD (thread, target) {
        thread->resumed = thread->stepping = false;
    }
    do {
        if (!take_action(target, &at)) {
            return false;
        }
    } while (kmi_take_prefix(&at, ";"));
    return *at == '\0';
}

void kmi_add_stop_reply(kmi_target_t *target, kmi_text_t *reply) {
    kmi_stop_t *stop = &target->stop;
    const kmi_point_t *point = stop->point;
    target->selected = stop->thread;
    stop->thread->shown = true;
    kmi_text_add(reply, "T%02xthread:%x;", stop->signal, stop->thread->id);
    if (point && point->kind >= KMI_WRITE_WATCHPOINT) {
        kmi_text_add(reply, "%s:%x;", stop->reason, point->address);
    } else if (stop->reason) {
        kmi_text_add(reply, "%s:;", stop->reason);
    }
    if (point && point->inherited) {
        kmi_remove_point(target, *point);
    }
    stop->point = NULL;
    stop->reason = NULL;
}

static kmi_sequel_t answer_named(kmi_target_t *target, const char *at, kmi_text_t *reply) {
    if (kmi_take_prefix(&at, "Cont?")) {
        kmi_text_add(reply, "vCont;c;C;s;S;r");
    } else if (kmi_take_prefix(&at, "Cont;")) {
        if (take_actions(target, at)) {
            return KMI_THEN_RESUME;
        }
        kmi_text_add(reply, KMI_REFUSAL);
    } else if (kmi_take_prefix(&at, "Kill")) {
        kmi_text_add(reply, "OK");
        return KMI_THEN_KILL;
    }
    return KMI_THEN_LISTEN;
}

kmi_sequel_t kmi_answer(kmi_stub_t *stub, const char *packet, kmi_text_t *reply) {
    kmi_target_t *target = &stub->target;
    const char *rest = packet + 1;
    kmi_gdb_thread_t *thread;
    bool done;
    switch (*packet) {
    case 'v': return answer_named(target, rest, reply);
    case 'k': return KMI_THEN_KILL;
    case 'D': kmi_text_add(reply, "OK"); return KMI_THEN_DETACH;
    case 'q': kmi_answer_query(stub, rest, reply); return KMI_THEN_LISTEN;
    case '?': kmi_add_stop_reply(target, reply); return KMI_THEN_LISTEN;
    case 'm': read_memory(target->selected, rest, reply); return KMI_THEN_LISTEN;
    case 'g':
        for (uint32_t number = 0; number < KMI_GDB_REGISTERS; number++) {
            add_register(reply, target->selected, number);
        }
        return KMI_THEN_LISTEN;
    case 'P': done = write_register(target->selected, rest); break;
    case 'M': done = write_memory(target->selected, rest); break;
    case 'H': done = select_thread(target, rest); break;
    case 'T': done = take_thread(target, &rest, &thread); break;
    case 'Z':
    case 'z': done = change_point(target, rest, *packet == 'Z'); break;
    default: return KMI_THEN_LISTEN;
    }
    kmi_text_add(reply, done ? "OK" : KMI_REFUSAL);
    return KMI_THEN_LISTEN;
}
