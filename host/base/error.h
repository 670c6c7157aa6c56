/* The calling thread's last error. Whoever finds a failure words it and returns the status; callers pass
 * the status on. */
#ifndef KMI_ERROR_H
#define KMI_ERROR_H

#include <komorebi/host/status.h>

#include "host/base/text.h"

/* The arguments may include km_last_error() itself, to add to it. */
KMI_PRINTF(1, 2) void kmi_set_error(const char *format, ...);

/* Both give the status. They are macros so that compilers and analysers see which. The second adds the
 * words for errno. */
#define KMI_ERROR(status, ...) (kmi_set_error(__VA_ARGS__), (status))
#define KMI_SYSTEM_ERROR(...) (kmi_set_system_error(__VA_ARGS__), KM_ERROR_SYSTEM)
KMI_PRINTF(1, 2) void kmi_set_system_error(const char *format, ...);

#define KMI_OUT_OF_MEMORY(what) KMI_ERROR(KM_ERROR_MEMORY, "the host has no memory left for %s", what)

/* While muted, this thread's last error stays as it is. For clean-up that has nobody to tell. Calls come in
 * pairs, which may nest. */
void kmi_mute_errors(bool muted);

/* Adds copies of a report's entries to the error that was just set. */
void kmi_set_findings(const km_finding_t *findings, uint32_t count);

/* The short form needs no allocation, so there is a message even when memory has run out. */
typedef struct {
    char short_form[256];
    char *long_form;
    km_finding_t *findings; /* one allocation, with their strings behind them */
    uint32_t finding_count;
} kmi_error_t;

/* For work that is done on behalf of another thread. The first takes this thread's last error away. The
 * second makes that the calling thread's, or frees it. */
kmi_error_t kmi_take_error(void);
void kmi_settle_error(kmi_error_t error, bool adopt);

#define KMI_TRY(call)                      \
    do {                                   \
        km_status_t tried_status = (call); \
        if (tried_status != KM_OK) {       \
            return tried_status;           \
        }                                  \
    } while (0)

/* For public calls: refuses a NULL argument by its name. A helper uses the second, with the call's name. */
#define KMI_REQUIRE(pointer) KMI_REQUIRE_FOR(__func__, pointer)
#define KMI_REQUIRE_FOR(call, pointer)                                             \
    do {                                                                           \
        if (!(pointer)) {                                                          \
            return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: %s is NULL", call, #pointer); \
        }                                                                          \
    } while (0)

#endif
