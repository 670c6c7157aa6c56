/* Changing a core from one executable to another, between two commands. switch.c decides, context.c puts
 * kernels aside and takes them up again, and paging.c moves executables between L1 and DRAM. The loop has
 * short ways past them, in quick_switch.h. */
#ifndef KMI_DEVICE_RESIDENCY_H
#define KMI_DEVICE_RESIDENCY_H

#include "device/copy.h"
#include "device/payload.h"

#define KMI_RESIDENCY (&KMI_CORE->residency)

static inline kmi_resident_t *kmi_place_for(uint32_t number) {
    return (kmi_resident_t *)kmi_resident_address(number);
}

static inline bool kmi_is_resident(uint32_t number) { return kmi_place_for(number)->number == number; }

/* A role lists the banks when it makes its first shortcut, so without that list it has none. */
static inline void kmi_drop_shortcuts(kmi_self_t *self) {
    if (self->listed_banks) {
        kmi_forget_shortcuts(self);
        self->listed_banks = false;
    }
}

static inline const kmi_program_t *kmi_program_of(uint32_t number) {
    return (const kmi_program_t *)(kmi_place_for(number)->program * KMI_SPAN_UNIT);
}

/* ---- switch.c ---- */

/* Each kernel calls this when it has a command whose word is not its executable's number, unless it can
 * switch quickly. It returns with a command that is for the caller, however much later. `frame` is
 * kmi_light_frame. */
void kmi_change_executable(uint32_t *frame);

/* For a light kernel that has left quickly, when the next executable has other roles. Its processor is idle
 * here. It returns in the context of the next kernel that the role is to resume, however much later, or never
 * if the role gets any other task first. */
void kmi_stand_by(uint32_t word);

/* What the pager does while the core has no executable. */
void kmi_await_executable(void);

/* Where a kernel's processor goes on, on an empty stack, when the kernel has been put aside. */
_Noreturn void kmi_kernel_suspended(void);

/* And from there, if it cannot go straight to the next. `last` says whether the others are aside too. */
_Noreturn void kmi_kernel_aside(bool last);

/* ---- loop.c ---- */

/* Blocks for a command when no kernel is there to do so. */
void kmi_take_first_command(void);

/* ---- buffer.c ---- */

/* Tells the strict card that the caller owns that end. */
void kmi_declare_lease(uint32_t index, kmi_side_name_t name);

/* ---- start.c ---- */

/* A task for an idle role: runs its kernel from the start. */
void kmi_start_kernel(void);

/* ---- context.c ---- */

/* Puts the caller's kernel aside, and returns when its role calls kmi_resume_kernel in the same context. */
void kmi_suspend_kernel(uint32_t *frame);
_Noreturn void kmi_resume_kernel(void);

/* The same as a task. The host's measure of a kernel's stack takes every function whose address the loop can
 * form for one that the kernel may call, and this is none. */
void kmi_resume_task(void);

/* Calls kmi_kernel_aside with the whole stack. */
_Noreturn void kmi_stop_standing_by(bool last, uint32_t top);

/* Before the caller's kernel starts afresh. */
void kmi_clear_kernel_state(void);

/* Once all the present executable's kernels are put aside. */
void kmi_put_program_aside(void);

/* Makes that the core's executable, with its context as it left it, or empty. */
void kmi_take_up_program(uint32_t number, bool fresh);

/* The launcher's context has the memory of the kernel that it calls. */
void kmi_take_up_launched_kernel(kmi_context_t *launcher, uint32_t number);

/* Calls a function that never returns, with the whole stack. */
_Noreturn void kmi_call_on_empty_stack(void (*function)(void), uint32_t top);

static inline uint32_t kmi_stack_top(km_role_t role) {
    return KMI_PRIVATE_RAM + KMI_PRIVATE_RAM_BYTES(KMI_ROLE_PROCESSOR(role));
}

/* ---- paging.c ----
 * Only for the pager, while every other role is idle. */

/* Sees that L1 holds the executable, and its launcher. Says whether its kernels must start afresh. */
bool kmi_page_in(uint32_t number, uint32_t placement);

/* Writes out the executable that may not stay while another runs, if there is one. */
void kmi_page_out_transient(void);

#endif
