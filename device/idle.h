/* Idle roles and their tasks, inline for the short ways between executables. */
#ifndef KMI_DEVICE_IDLE_H
#define KMI_DEVICE_IDLE_H

#include "device/runtime.h"

typedef void (*kmi_task_t)(void);

static inline void kmi_set_working(const kmi_self_t *self, bool working) {
    *(volatile uint32_t *)&KMI_CORE->residency.working[self->role] = working;
}

/* kmi_lend_role for each that has a bit. */
static inline void kmi_lend_roles(uint32_t roles, kmi_task_t task) {
    kmi_fence();
#pragma GCC unroll 3
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        if (roles >> role & 1) {
            KMI_RUNTIME->selves[role].task = (uintptr_t)task;
        }
    }
}

/* The task is still there to be awaited again, until it is begun. */
static inline kmi_task_t kmi_await_task(kmi_self_t *self) {
    kmi_set_working(self, false);
    return (kmi_task_t)kmi_await_change(&self->task, 0);
}

static inline void kmi_begin_task(kmi_self_t *self) {
    kmi_set_working(self, true);
    self->task = 0;
    KMI_HINT_GUARD(KMI_GUARD_TABLE, KMI_CORE->residency.guards);
    kmi_take_context((kmi_context_t *)KMI_CORE->residency.context);
}

#endif
