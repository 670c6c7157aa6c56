/* Who may ask a served card something with the session's lock held. Its server may fall silent at any moment,
 * and that must hold up no call that has a timeout, can be interrupted, or promises not to block.
 *
 * So only an *asker* does: a thread of the session, a wait that nothing can end early, or an errand. Askers
 * take a second lock around the session's. One that is kept waiting lends out the inner lock alone, and the
 * session is then *stalled*. Other threads go on queueing work and using up handles, but the scheduler stands
 * still, so nothing leaves the lists that the asker is in the middle of. */
#ifndef KMI_ASKING_H
#define KMI_ASKING_H

#include <pthread.h>

#include <komorebi/komorebi.h>

#include "host/transport/silence.h"

typedef struct {
    bool is_served; /* if not, every thread may ask, and the rest is unused */
    pthread_mutex_t lock;
    kmi_lender_t lender;
    uint64_t stalled_since; /* or 0 */
    uint32_t left_errands;
    bool silent_in_lap, silent_in_last_lap; /* a stall of KMI_SILENT_AFTER or more has ended in it */
} kmi_asking_t;

/* Needs no lock. Call it once the card is open. */
void kmi_asking_start(km_session_t *session);

/* For a thread of the session, before it first takes the lock. */
void kmi_become_asker(void);

/* For kmi_relock and kmi_unlock. They do nothing unless this thread is an asker. */
void kmi_take_outer_lock(km_session_t *session);
void kmi_drop_outer_lock(km_session_t *session);

/* Makes this thread an asker until the second call, if that takes no waiting and it is none yet. */
bool kmi_try_asking(km_session_t *session);
void kmi_stop_asking(km_session_t *session);

/* What the watch's lap counts against deadlines: nothing if the server was silent in it. But lap after lap
 * of that is only a slow link, on which deadlines must still pass. */
uint64_t kmi_discount_silence(kmi_asking_t *asking, uint64_t lap);

/* Work that asks the card, and cannot be left half done. */
typedef struct {
    km_status_t (*work)(km_session_t *session, void *context);
    /* Optional. If the caller has left, this follows the work, to undo or free what nobody wants now. */
    void (*tidy)(km_session_t *session, void *context, km_status_t status);
    void *context; /* it may be copied for the work, and back */
    size_t bytes;
    bool left;
} kmi_errand_t;

/* Blocks, maybe dropping the lock, and gives the work's status. If the server is silent and this thread is
 * interrupted, it gives KM_ERROR_INTERRUPTED. Then the work either has not begun, or goes on by itself on
 * another thread, which `left` says. */
km_status_t kmi_run_errand(km_session_t *session, kmi_errand_t *errand);

#endif
