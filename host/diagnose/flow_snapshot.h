/* What a graph or a control thread is doing at one moment. */
#ifndef KMI_FLOW_SNAPSHOT_H
#define KMI_FLOW_SNAPSHOT_H

#include "firmware/thread_protocol.h"
#include "host/diagnose/report.h"
#include "host/schedule/flow.h"

/* A command that the flow has on the cores. */
typedef struct {
    uint32_t sequence;
    km_range_t group;
    uint32_t node; /* in a graph */
} kmi_inner_t;

typedef struct {
    km_session_t *session;
    kmi_operation_t *operation;
    bool surveyed;
    kmi_survey_t survey; /* taken before all the rest */
    kmi_flow_status_t status;
    uint32_t front_count;
    kmi_inner_t fronts[KMI_SLOTS]; /* the oldest on all their cores, oldest first */
    kmi_core_status_t tile;        /* these two only for a thread */
    kmi_thread_status_t thread;
    kmi_snapshot_t cores; /* room for the snapshot of one of the fronts */
} kmi_flow_snapshot_t;

/* Fills in `cores`. */
km_status_t kmi_take_inner_snapshot(kmi_flow_snapshot_t *snapshot, const kmi_inner_t *inner);

/* Adds, for instance, `node 2 "sweep" (handler 1, cores 0-11)`. */
km_status_t kmi_name_inner(kmi_text_t *text, const kmi_flow_snapshot_t *snapshot, const kmi_inner_t *inner);

/* Adds the flow's name and, where it repeats, the round. */
void kmi_name_flow_snapshot(kmi_text_t *text, const kmi_flow_snapshot_t *snapshot);

/* For such a failure as the next call words: the node that is at fault or late, or else the flow's own. */
const kmi_dispatch_t *kmi_find_culprit(const kmi_flow_snapshot_t *snapshot);

/* Fills in a failure that has its status, for what is no single command's fault: the dispatcher's or the
 * thread's own fault, a deadlock that involves the thread, or the deadline. */
km_status_t kmi_write_flow_report(kmi_flow_snapshot_t *snapshot, kmi_failure_t *failure);

#endif
