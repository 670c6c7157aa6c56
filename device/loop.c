/* The loop that serves commands. The kernels of a core meet between commands, and whichever comes last
 * reports the old command and fetches the next. So no kernel waits for another to be told, and a role with
 * no kernel costs nothing. */
#include "device/quick_switch.h"
#include "device/record.h"
#include "device/report.h"
#include "firmware/inbox.h"

static __attribute__((noinline)) kmi_inbox_slot_t *find_slot(uint32_t last, uint32_t doorbell) {
    kmi_inbox_t *inbox = &KMI_CORE->inbox;
    if (inbox->doorbell.staged != 0) {
        return (kmi_inbox_slot_t *)inbox->doorbell.staged;
    }
    return &inbox->slots[kmi_inbox_next(inbox, last, doorbell) % KMI_SLOTS];
}

/* Blocks until there is a command after `last`. */
static inline kmi_inbox_slot_t *await_slot(uint32_t last) {
    kmi_inbox_t *inbox = &KMI_CORE->inbox;
    uint32_t doorbell = kmi_await_change(&inbox->doorbell.sequence, last);
    if (__builtin_expect(doorbell != last + 1 || inbox->doorbell.staged != 0, 0)) {
        return find_slot(last, doorbell);
    }
    return &inbox->slots[doorbell % KMI_SLOTS];
}

/* The other kernels go on when they see the new sequence number. */
static inline void take_command(km_command_t *command) {
    uint32_t sequence = command->reserved[KMI_SEQUENCE];
    uint32_t flags = command->flags;
    KMI_RUNTIME->epoch = command->reserved[KMI_EPOCH];
    KMI_RUNTIME->command = command;
    KMI_RUNTIME->origin = flags;
    command->flags = flags & KMI_PUBLIC_FLAGS;
    command->reserved[KMI_SEQUENCE] = 0;
    command->reserved[KMI_EPOCH] = 0;
    KMI_HINT_ACCOUNT(KMI_ACCOUNT_CHARGE, sequence);
    kmi_fence(); /* the command is in place before they hear of it */
    *(volatile uint32_t *)&KMI_CORE->status.started = sequence;
}

void kmi_take_first_command(void) { take_command(&await_slot(0)->command); }

static inline const km_command_t *meet_for_next_command(uint32_t others, uint32_t executable) {
    kmi_runtime_t *runtime = KMI_RUNTIME;
    uint32_t last = KMI_CORE->status.started;
    if (kmi_atomic_add(&runtime->arrived, 1) != others) {
        kmi_sleep_until_change(&KMI_CORE->status.started, last);
        return runtime->command;
    }
    runtime->arrived = 0;
    if (__builtin_expect(last != 0, 1)) {
        kmi_report_command(runtime->command, last);
    } else {
        KMI_CORE->status.ready = true;
    }
    kmi_inbox_slot_t *slot = await_slot(last);
    if (__builtin_expect(slot->executable != executable, 0)) {
        kmi_prepare_switch(slot->executable, executable);
    }
    take_command(&slot->command);
    return &slot->command;
}

static __attribute__((noinline)) void finish_handler(kmi_self_t *self) {
    kmi_finish_engine();
    if (self->unfinished[KMI_READS] | self->unfinished[KMI_WRITES]) {
        kmi_barrier(KMI_READS);
        kmi_barrier(KMI_WRITES);
    }
    if (self->line_open | KMI_CORE->observing) {
        kmi_record_handler_end();
    }
}

/* Every instruction here is paid by each kernel for each command: tests/timed/test_dispatch.c counts them. */
static inline __attribute__((always_inline)) _Noreturn void serve(km_handler_t handler) {
    kmi_self_t *self = kmi_self();
    volatile kmi_role_status_t *status = self->status;
    uint32_t others = KMI_PRESENT->program.kernel_count - 1;
    uint32_t executable = KMI_CORE->status.executable;
    if (!handler || status->phase != KMI_STARTING) {
        KMI_FAIL(KMI_FAULT_LOOP_MISUSED, !handler);
    }
    status->handler = (uintptr_t)handler;
    for (;;) {
        if (__builtin_expect(self->engine_working || self->unfinished[KMI_READS] ||
                                 self->unfinished[KMI_WRITES] || self->line_open || KMI_CORE->observing,
                             0)) {
            finish_handler(self);
        }
        status->phase = KMI_IDLE;
        const km_command_t *command = meet_for_next_command(others, executable);
        uint32_t word = ((const kmi_inbox_slot_t *)command)->executable;
        if (__builtin_expect(word != executable, 0)) {
            kmi_context_t *next = KMI_RUNTIME->next;
            kmi_light_kernel_t *kernel = kmi_light_kernel(self->role);
            if ((next || kmi_changes_server(word, executable)) && kmi_can_leave_quickly(self, kernel)) {
                kmi_leave_quickly(kernel, kmi_light_frame());
                if (next) {
                    kmi_go_over_to(next);
                } else {
                    kmi_stand_by(word);
                    others = KMI_PRESENT->program.kernel_count - 1;
                }
                handler = kmi_resume_quickly(kmi_light_kernel(self->role), status, kmi_light_frame());
            } else {
                kmi_change_executable(kmi_light_frame());
            }
            command = KMI_RUNTIME->command;
            executable = KMI_CORE->status.executable;
        }
        status->site = 0;
        status->phase = KMI_HANDLING;
        if (__builtin_expect(KMI_CORE->observing, 0) && kmi_observing(KMI_OBSERVE_TIMES)) {
            kmi_record_handler_begin(command);
        }
        if (!handler(command)) {
            KMI_FAIL(KMI_FAULT_HANDLER_FALSE);
        }
    }
}

/* A backtrace shows this name for all three calls, so it is none of theirs. */
static __attribute__((used)) void run_loop(km_handler_t handler) {
    KMI_NOTE_CALLER();
    serve(handler);
}

void km_reader_run(km_handler_t handler) __attribute__((alias("run_loop")));
void km_compute_run(km_handler_t handler) __attribute__((alias("run_loop")));
void km_writer_run(km_handler_t handler) __attribute__((alias("run_loop")));

void km_writer_result(uint32_t value) {
    KMI_NOTE_CALLER();
    if (kmi_self()->status->phase != KMI_HANDLING) {
        KMI_FAIL(KMI_FAULT_RESULT_OUTSIDE);
    }
    KMI_HINT_DEFINED(value);
    if (KMI_RUNTIME->origin & (KM_RESULT | KM_RESULT_SUM)) {
        KMI_RUNTIME->result = value;
        KMI_RUNTIME->gave_result = true;
    }
}

uint32_t km_core(void) { return KMI_RUNTIME->core; }

uint32_t km_rank(const km_command_t *command) { return KMI_RUNTIME->core - command->group.first; }

km_card_info_t km_card_info(void) { return kmi_card_info(&KMI_CORE->card); }
