/* The short ways from one resident program to another, which the loop takes inline. */
#ifndef KMI_DEVICE_QUICK_SWITCH_H
#define KMI_DEVICE_QUICK_SWITCH_H

#include "device/copy.h"
#include "device/residency.h"

/* In the loop: where a light kernel's words lie on the stack. */
#define kmi_light_frame() ((uint32_t *)__builtin_dwarf_cfa() - 1)

/* For the kernel that has fetched a command with another word than its executable's number, before the others
 * hear of it. If that program is in L1 and has the same roles, each goes over by itself, and none waits. Such
 * a program's context lies straight before its description. The control thread gets marked words, and has no
 * table. */
static inline void kmi_prepare_switch(uint32_t word, uint32_t present) {
    kmi_runtime_t *runtime = KMI_RUNTIME;
    const kmi_resident_t *place = kmi_place_for(word);
    if (word == runtime->previous_number) {
        runtime->next = runtime->previous;
    } else if (!(word & KMI_GATHER) && place->number == word && place->roles == KMI_PRESENT->roles) {
        runtime->next = (kmi_context_t *)kmi_program_of(word) - 1;
    } else {
        runtime->next = NULL;
        runtime->previous_number = 0;
        return;
    }
    runtime->previous = KMI_PRESENT;
    runtime->previous_number = present;
    KMI_CORE->status.executable = word;
}

/* Whether the caller's kernel has left something that another must not find. */
static inline bool kmi_has_left_state(const kmi_self_t *self) {
    return (self->tile_words[0] | self->tile_words[1] | self->unconfirmed | self->unsealed |
            self->listed_banks | (KMI_CORE->status.engine_busy ^ KMI_ENGINE_UNTOUCHED)) != 0;
}

/* Whether a word that is not the present number has no marks, and they are not both launched kernels. Written
 * with shifts, since a constant would take one of the loop's registers. */
static inline bool kmi_changes_server(uint32_t word, uint32_t present) {
    return word / KMI_LAUNCHED + present / KMI_LAUNCHED <= 1;
}

static inline void kmi_go_over_to(kmi_context_t *next) {
    kmi_take_context(next);
    KMI_HINT_GUARD(KMI_GUARD_TABLE, &((const kmi_program_t *)(next + 1))->guards);
}

static inline kmi_light_kernel_t *kmi_light_kernel(km_role_t role) {
    return kmi_opaque(&KMI_PRESENT->light[role]);
}

static inline bool kmi_can_leave_quickly(const kmi_self_t *self, const kmi_light_kernel_t *kernel) {
    return kernel->quick && !kmi_has_left_state(self);
}

/* The loop's return address never changes. */
static inline void kmi_leave_quickly(kmi_light_kernel_t *kernel, const uint32_t *frame) {
    kmi_copy_words(kernel->frame + 1, frame + 1, sizeof kernel->frame - sizeof *frame);
}

/* After that, in the next context. If its kernel is light too, the loop keeps its registers and its own
 * frame, and this gives the new handler. Otherwise it never returns. */
static inline __attribute__((always_inline)) km_handler_t
kmi_resume_quickly(const kmi_light_kernel_t *kernel, volatile kmi_role_status_t *status, uint32_t *frame) {
    if (!kernel->quick) {
        kmi_resume_kernel();
    }
    uint32_t handler = kernel->handler;
    kmi_copy_words(frame, kernel->frame, sizeof kernel->frame);
    status->server = kernel->server;
    status->handler = handler;
    return (km_handler_t)handler;
}

#endif
