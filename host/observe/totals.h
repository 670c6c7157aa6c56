/* What a card has counted for the submissions of several operations, whose accounts it keeps apart. */
#ifndef KMI_TOTALS_H
#define KMI_TOTALS_H

#include "host/schedule/submission.h"

typedef struct {
    km_handle_t handle;
    kmi_counts_t counts;
} kmi_total_t;

/* Adds a finished operation's counts to those of its submission's handle, if the card counts. */
void kmi_totals_add(km_session_t *session, const kmi_operation_t *operation);

/* False if the handle has no total, or no longer. */
bool kmi_totals_find(const km_session_t *session, km_handle_t handle, kmi_counts_t *out);

#endif
