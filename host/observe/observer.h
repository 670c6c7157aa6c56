/* Reads the records that kernels write, and hands each to the printer, the trace or the race checker. */
#ifndef KMI_OBSERVER_H
#define KMI_OBSERVER_H

#include "host/observe/lines.h"
#include "host/observe/printer.h"
#include "host/observe/profile.h"
#include "host/observe/races.h"
#include "host/observe/totals.h"
#include "host/observe/trace.h"
#include "host/schedule/session.h"

struct kmi_observer {
    kmi_lines_t lines;
    kmi_printer_t printer;
    kmi_trace_t *trace; /* NULL while off; so are the next two */
    kmi_races_t *races;
    kmi_profile_t *profile;
    kmi_total_t *totals; /* NULL until a list has a handle */
    bool pending;        /* some ring may hold records that no flag will announce */
};

/* At the open, without the lock: obeys KOMOREBI_TRACE, KOMOREBI_RACES and `komorebi profile`. */
km_status_t kmi_observer_start(km_session_t *session);

/* At the close, with the run halted and without the lock. Blocks until all lines are handled. */
void kmi_observer_end(km_session_t *session);

/* The KMI_OBSERVE_ bits for a core that starts now. */
uint32_t kmi_observed(const km_session_t *session);

/* Reads the rings if the card has asked for that. */
km_status_t kmi_observe_announced(km_session_t *session);

/* Reads the rings of these cores, whose work someone may be waiting for. */
km_status_t kmi_observe_cores(km_session_t *session, km_range_t cores);

/* The same for the cores of work that is done, and for its thread. */
km_status_t kmi_observe_operation(km_session_t *session, const kmi_operation_t *operation);

/* The same for halted cores, or KMI_THREAD_SOURCE, whose open lines and spans end here. */
km_status_t kmi_observe_halted(km_session_t *session, km_range_t cores);

/* For the end of a wait: blocks, dropping the lock, until what finished work has said is out. */
void kmi_observer_flush(km_session_t *session);

#endif
