/* From one executable to the next. Each kernel puts itself aside. Unless it can go straight on, the last to
 * do so has the next executable brought in if need be, and lends each of that one's roles its kernel. */
#include "device/idle.h"
#include "device/quick_switch.h"

#define STATUS ((volatile kmi_core_status_t *)&KMI_CORE->status)

static inline uint32_t number_in(const kmi_inbox_slot_t *slot) { return slot->executable & KMI_NUMBER_MASK; }

static inline bool must_gather(const kmi_inbox_slot_t *slot) {
    return (slot->executable & KMI_GATHER) && (slot->command.flags & KM_EXCLUSIVE) &&
           slot->command.group.count > 1;
}

static inline kmi_remote_t on_core(uint32_t core, const volatile void *address) {
    uint32_t columns = KMI_CORE->card.columns;
    return (kmi_remote_t){KMI_TENSIX_XY(core % columns, core / columns), (uintptr_t)address, 0};
}

static __attribute__((noinline)) uint32_t add_to_gathered(uint32_t core, uint32_t value) {
    kmi_self_t *self = kmi_self();
    return kmi_noc_add(&self->noc, kmi_transaction(KMI_ERRANDS), on_core(core, &KMI_RESIDENCY->gathered),
                       value, &self->message);
}

/* The group's first core keeps the count, and whichever core completes it tells the others. */
static __attribute__((noinline)) void gather(km_range_t group) {
    kmi_self_t *self = kmi_self();
    volatile kmi_residency_state_t *state = KMI_RESIDENCY;
    uint32_t id = kmi_transaction(KMI_ERRANDS);
    self->status->phase = KMI_HANDLING; /* so that a host that wants to halt the core does not wait for it */
    kmi_land_all_stores();
    if (add_to_gathered(group.first, 1) == group.count - 1) {
        add_to_gathered(group.first, -group.count); /* and `message` is not 0 */
        for (uint32_t core = group.first; core < group.first + group.count; core++) {
            kmi_noc_write(&self->noc, id, &self->message, on_core(core, &state->all_came), sizeof(uint32_t));
        }
        kmi_noc_drain(&self->noc, id);
    }
    kmi_await_change(&state->all_came.value, 0);
    state->all_came.value = 0;
    self->status->phase = KMI_IDLE;
}

static void start_inbox_afresh(void) {
    KMI_CORE->inbox.doorbell.sequence = KMI_CORE->inbox.doorbell.staged = 0;
    STATUS->started = 0;
}

/* The kernels' set-up belongs to no command. They take this one again when they have reached their loops. */
static void put_command_back(kmi_inbox_slot_t *slot) {
    slot->command.reserved[KMI_SEQUENCE] = STATUS->started;
    slot->command.reserved[KMI_EPOCH] = KMI_RUNTIME->epoch;
    slot->command.flags = KMI_RUNTIME->origin;
    STATUS->started = 0;
}

static inline void guard_for(uint32_t number) {
    const kmi_program_t *program = kmi_program_of(number);
    KMI_RESIDENCY->guards = (uintptr_t)&program->guards;
    KMI_HINT_GUARD(KMI_GUARD_TABLE, &program->guards);
}

/* Returns only if the executable has no kernel for the caller's role. */
static void enter(kmi_inbox_slot_t *slot, bool fresh) {
    void (*task)(void) = fresh ? kmi_start_kernel : kmi_resume_task;
    km_role_t own = kmi_self()->role;
    uint32_t number = number_in(slot);
    guard_for(number);
    kmi_take_up_program(number, fresh);
    STATUS->executable = number;
    STATUS->ready = !fresh;
    STATUS->switching = false;
    if (slot->executable & KMI_ORDER) {
        start_inbox_afresh();
    } else if (fresh) {
        put_command_back(slot);
    } else if (must_gather(slot)) {
        gather(slot->command.group);
    }
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        if (KMI_PRESENT->program.kernels[role].entry != 0 && role != own) {
            kmi_lend_role(role, task);
        }
    }
    if (KMI_PRESENT->program.kernels[own].entry != 0) {
        task();
    }
}

/* A role that a launch has borrowed may still be on its way out of the launcher's code. */
static void await_idle_roles(void) {
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        if (role != kmi_self()->role) {
            kmi_await_change(&KMI_RESIDENCY->working[role], true);
        }
    }
}

/* The pager's task. The host sets engine_stop and then reads `switching`, so one side sees the other. */
static void switch_slowly(void) {
    kmi_inbox_slot_t *slot = (kmi_inbox_slot_t *)kmi_current_slot();
    uint32_t number = number_in(slot);
    bool stopping = kmi_poll(&STATUS->engine_stop);
    bool forgetting = (slot->executable & KMI_ORDER) && slot->command.handler == KMI_ORDER_FORGET;
    await_idle_roles();
    KMI_RESIDENCY->successors[KMI_PROGRAM_SUCCESSOR].number =
        KMI_RESIDENCY->successors[KMI_LAUNCHED_SUCCESSOR].number = 0;
    if (stopping || forgetting || KMI_RESIDENCY->transient != number) {
        kmi_page_out_transient();
    }
    if (stopping) {
        STATUS->switching = false;
    } else if (forgetting) {
        kmi_place_for(number)->number = kmi_is_resident(number) ? 0 : kmi_place_for(number)->number;
        start_inbox_afresh();
        STATUS->switching = false;
        STATUS->ready = true;
        kmi_lend_role(kmi_self()->role, kmi_await_executable);
    } else {
        enter(slot, kmi_page_in(number, slot->placement) || (slot->executable & KMI_ORDER));
    }
}

static inline bool is_at_hand(const kmi_inbox_slot_t *slot) {
    uint32_t number = number_in(slot);
    return kmi_is_resident(number) && kmi_is_resident(kmi_server_of(number)) &&
           !(slot->executable & KMI_ORDER) && KMI_RESIDENCY->transient == 0;
}

void kmi_await_executable(void) {
    KMI_HINT_ACCOUNT(KMI_ACCOUNT_OVERHEAD_ID, KMI_PAGING_TRANSACTION);
    kmi_take_first_command();
    STATUS->switching = true;
    switch_slowly();
}

static inline void leave(void) {
    STATUS->switching = true;
    kmi_put_program_aside();
    STATUS->executable = 0;
    if (is_at_hand(kmi_current_slot()) && !kmi_poll(&STATUS->engine_stop)) {
        enter((kmi_inbox_slot_t *)kmi_current_slot(), false);
    } else {
        KMI_RESIDENCY->guards = KMI_CORE_ADDRESS(guards);
        kmi_lend_role(KMI_RESIDENCY->pager, switch_slowly);
    }
}

__attribute__((noinline)) void kmi_kernel_aside(bool last) {
    if (last) {
        leave();
    }
    kmi_idle();
}

static inline bool is_last_aside(void) {
    uint32_t others = KMI_PRESENT->program.kernel_count - 1;
    if (others == 0) {
        return true;
    }
    bool last = kmi_atomic_add(&KMI_RESIDENCY->suspended, 1) == others;
    if (last) {
        KMI_RESIDENCY->suspended = 0;
    }
    return last;
}

void kmi_kernel_suspended(void) {
    kmi_context_t *next = KMI_RUNTIME->next;
    KMI_HINT_MEMORY(KMI_MEMORY_MAP, 0);
    kmi_self()->status->server = 0;
    if (next) {
        kmi_go_over_to(next);
        kmi_resume_kernel();
    }
    kmi_kernel_aside(is_last_aside());
}

static inline bool find_successor(kmi_successor_t *successor, uint32_t number) {
    if (!kmi_is_resident(number) || !kmi_is_resident(kmi_server_of(number)) ||
        KMI_RESIDENCY->transient != 0) {
        return false;
    }
    const kmi_program_t *program = kmi_program_of(number);
    *successor = (kmi_successor_t){number, (uintptr_t)((const kmi_context_t *)program - 1),
                                   (uintptr_t)&program->guards, kmi_place_for(number)->roles};
    if (number & KMI_LAUNCHED) {
        successor->context = KMI_SPARE_CONTEXT;
        successor->roles = 1 << KM_COMPUTE;
    }
    return true;
}

/* What `leave` comes to if nothing has to be moved, started or waited for. */
static inline bool hand_over(uint32_t number) {
    kmi_successor_t *successor = &KMI_RESIDENCY->successors[number / KMI_LAUNCHED];
    if (kmi_poll(&STATUS->engine_stop) ||
        (successor->number != number && !find_successor(successor, number))) {
        return false;
    }
    if ((number & KMI_LAUNCHED) && KMI_CORE->spare.launched != number) {
        KMI_HINT_GUARD(KMI_GUARD_TABLE, successor->guards); /* the present ones may forbid its description */
        kmi_take_up_launched_kernel(&KMI_CORE->spare, number);
    }
    KMI_RESIDENCY->guards = successor->guards;
    KMI_RESIDENCY->context = successor->context;
    STATUS->executable = number;
    kmi_lend_roles(successor->roles, kmi_resume_task);
    return true;
}

void kmi_stand_by(uint32_t word) {
    kmi_self_t *self = kmi_self();
    self->status->server = 0;
    bool must_leave = is_last_aside() && !hand_over(word);
    if (must_leave || kmi_await_task(self) != kmi_resume_task) {
        kmi_stop_standing_by(must_leave, kmi_stack_top(self->role));
    }
    kmi_begin_task(self);
}

/* The launcher goes on as it is. */
static inline void change_launched_kernel(uint32_t number) {
    guard_for(number);
    kmi_take_up_launched_kernel(KMI_PRESENT, number);
    STATUS->executable = number;
    KMI_HINT_MEMORY(KMI_MEMORY_MAP, KMI_PRESENT->program.memory_map);
    kmi_drop_shortcuts(kmi_self());
}

void kmi_change_executable(uint32_t *frame) {
    const kmi_inbox_slot_t *slot = kmi_current_slot();
    uint32_t present = STATUS->executable;
    if (!KMI_RUNTIME->next && (slot->executable & ~KMI_GATHER) == present && !must_gather(slot)) {
        return;
    }
    if ((present & slot->executable & KMI_LAUNCHED) && is_at_hand(slot) && !must_gather(slot)) {
        change_launched_kernel(number_in(slot));
    } else {
        kmi_suspend_kernel(frame);
    }
}
