#include "host/base/interrupt.h"

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"

static _Thread_local const volatile int *own_flag;

void km_interrupt_on(const volatile int *flag) { own_flag = flag; }

const volatile int *kmi_interrupt_flag(void) { return own_flag; }

bool kmi_is_interrupted(void) { return own_flag && __atomic_load_n(own_flag, __ATOMIC_RELAXED) != 0; }

km_status_t kmi_check_interrupt(void) {
    if (kmi_is_interrupted()) {
        return KMI_ERROR(KM_ERROR_INTERRUPTED,
                         "the call was interrupted; the work that it waited for goes on");
    }
    return KM_OK;
}

uint64_t kmi_interrupt_limit(uint64_t until) {
    return own_flag ? kmi_least(until, kmi_now() + KMI_INTERRUPT_MILLISECONDS * KMI_MILLISECOND) : until;
}
