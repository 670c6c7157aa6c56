/* Looking for faults, deadlocks and missed deadlines. Only a command that is the oldest on all its cores is
 * examined, so that earlier commands finish first; and only if it has been so for a while, or a kernel has
 * called for help, so that short commands cost nothing. */
#ifndef KMI_WATCH_H
#define KMI_WATCH_H

#include "host/schedule/submission.h"

/* Looks, if that is due. Fails only when the card does. */
km_status_t kmi_watch(km_session_t *session);

/* When kmi_watch next wants to be called. */
uint64_t kmi_next_look(const km_session_t *session);

/* Examines the cores of a command, or with `sequence` 0 those that are still setting up. If they have failed
 * `out` gets the failure, whose text begins with what `subject` holds; otherwise NULL.
 * `dispatch` is NULL for a set-up. */
km_status_t kmi_examine(km_session_t *session, km_range_t group, uint32_t sequence, kmi_watchdog_t *watchdog,
                        const kmi_dispatch_t *dispatch, const char *subject, kmi_failure_t **out);

/* The same for a graph or a thread that is in front, and for the commands that it has on the cores. */
km_status_t kmi_examine_flow(km_session_t *session, kmi_operation_t *operation, kmi_failure_t **out);

/* For a graph that is in front, `lap` after the last look: sets its watchdog to that of the node which is
 * nearest to its deadline. */
km_status_t kmi_time_nodes(km_session_t *session, kmi_operation_t *operation, uint64_t lap);

#endif
