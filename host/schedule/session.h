/* A session's state, and the way into and out of it. One lock guards all of it; every kmi_ function that
 * takes a session expects that lock to be held, unless its comment says otherwise. */
#ifndef KMI_SESSION_H
#define KMI_SESSION_H

#include <pthread.h>

#include <komorebi/komorebi.h>

#include "host/base/error.h"
#include "host/blackhole/card.h"
#include "host/execute/residency.h"
#include "host/memory/tensor_table.h"
#include "host/schedule/asking.h"
#include "host/schedule/failure.h"
#include "host/schedule/flow.h"
#include "host/schedule/hooks.h"
#include "host/schedule/queue.h"
#include "host/schedule/service.h"
#include "host/schedule/transfer.h"

typedef enum { KMI_RUN_LIVE, KMI_RUN_STOPPING, KMI_RUN_STOPPED } kmi_run_stage_t;

struct km_run {
    km_session_t *session;
    km_run_t *earlier; /* stopped runs stay until the session closes, so that calls on them can be refused */
    kmi_run_stage_t stage;
    kmi_executable_t *executable; /* NULL once stopped */
    double deadline;
};

/* Parts of a session that the scheduler does not look into. */
typedef struct kmi_debugger kmi_debugger_t;
typedef struct kmi_launcher kmi_launcher_t;
typedef struct kmi_observer kmi_observer_t;

struct km_session {
    pthread_mutex_t lock;
    kmi_asking_t asking;
    _Atomic uint32_t callers; /* threads between kmi_enter and the end of kmi_leave */
    const bool *alive;        /* on a page that a forked child sees as zeros; NULL if there are no such */
    pid_t process;
    bool closing;
    kmi_card_t card;
    km_run_t *latest_run;
    kmi_pool_t pool;
    kmi_queue_t queue;
    kmi_failures_t failures;
    kmi_watch_t watch;
    kmi_service_t service;
    kmi_transfers_t transfers;
    kmi_tensor_table_t tensors;
    kmi_dram_t dram;
    kmi_l1_t l1;
    kmi_flow_book_t flows;
    const kmi_hooks_t *hooks;
    kmi_observer_t *observer;
    kmi_residency_t residency;
    bool card_held;           /* nothing is posted, since the cores are being given an order */
    kmi_launcher_t *launcher; /* NULL until it is needed */
    kmi_debugger_t *debugger; /* NULL unless GDB follows the cores */
};

/* Needs no lock. */
bool kmi_session_inherited(const km_session_t *session);

/* Takes the lock. After a failure the caller is not inside, and does not leave. */
km_status_t kmi_enter(km_session_t *session);

/* Drops the lock, sets the card going if it was given work, and passes the status on. */
km_status_t kmi_leave(km_session_t *session, km_status_t status);

/* Around a call that is made of other public calls, so that a close waits for the whole of it. Neither needs
 * the lock. The second passes the status on. */
static inline void kmi_begin_compound_call(km_session_t *session) { session->callers++; }
static inline km_status_t kmi_end_compound_call(km_session_t *session, km_status_t status) {
    session->callers--;
    return status;
}

/* For what is slow, between kmi_enter and kmi_leave. The session stays, but anything in it may change. */
static inline void kmi_unlock(km_session_t *session) {
    pthread_mutex_unlock(&session->lock);
    if (session->asking.is_served) {
        kmi_drop_outer_lock(session);
    }
}

static inline void kmi_relock(km_session_t *session) {
    if (session->asking.is_served) {
        kmi_take_outer_lock(session);
    }
    pthread_mutex_lock(&session->lock);
}

/* asking.h explains both. */
static inline bool kmi_may_ask(const km_session_t *session) {
    return !session->asking.is_served || kmi_lender;
}
static inline bool kmi_is_stalled(const km_session_t *session) { return session->asking.stalled_since != 0; }

/* Makes every waiter look again. */
static inline void kmi_wake_waiters(km_session_t *session) {
    kmi_beacon_advance(session->card.transport->beacon);
}

/* KM_OK, or why the session takes no more work: it is closing, or its card is lost. */
km_status_t kmi_check_usable(km_session_t *session);

#endif
