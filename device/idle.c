/* A role that has no kernel waits here, and does what the core's other roles ask of it. */
#include "device/idle.h"

void kmi_idle(void) {
    kmi_self_t *self = kmi_self();
    for (;;) {
        kmi_task_t task = kmi_await_task(self);
        kmi_begin_task(self);
        task();
    }
}

void kmi_lend_role(km_role_t role, void (*task)(void)) {
    kmi_fence(); /* what the task will read comes before the word that starts it */
    KMI_RUNTIME->selves[role].task = (uintptr_t)task;
}
