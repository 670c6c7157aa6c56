/* The flag of km_interrupt_on, as the library's waits see it. A signal handler may set it and cannot wake a
 * sleeper, so a thread that has one sleeps in short pieces. */
#ifndef KMI_INTERRUPT_H
#define KMI_INTERRUPT_H

#include <komorebi/host/status.h>

enum { KMI_INTERRUPT_MILLISECONDS = 20 }; /* the longest piece */

const volatile int *kmi_interrupt_flag(void); /* or NULL */
bool kmi_is_interrupted(void);

/* KM_ERROR_INTERRUPTED if this thread's flag is set. Call it only where the thread is about to block. */
km_status_t kmi_check_interrupt(void);

/* `until`, or the earlier moment at which this thread must look at its flag again. */
uint64_t kmi_interrupt_limit(uint64_t until);

#endif
