/* Who keeps work moving. A thread that waits does it; when none does, the session's own thread. */
#ifndef KMI_SERVICE_H
#define KMI_SERVICE_H

#include <pthread.h>

#include <komorebi/komorebi.h>

#include "host/base/beacon.h"

typedef struct {
    pthread_t thread;
    bool started;
    bool asleep;    /* for good, until the bell */
    bool attentive; /* it wakes at each word from the card, not just now and then */
    kmi_beacon_t bell;
    uint32_t waiters;
} kmi_service_t;

/* Neither needs the lock. The second blocks until the thread has seen that the session is closing. */
km_status_t kmi_service_start(km_session_t *session);
void kmi_service_end(km_session_t *session);

/* Whether something would be held up if a completion were noticed only at the next tick. */
bool kmi_needs_attention(const km_session_t *session);

/* Both wake the thread, the second only if it is needed sooner than it would come by itself. */
void kmi_service_summon(km_session_t *session);
void kmi_service_alert(km_session_t *session);

/* Before a step of the scheduler that asks the card: if this thread may not, wakes the one that may. */
bool kmi_leaves_to_asker(km_session_t *session);

typedef bool kmi_condition_t(km_session_t *session, void *context);

/* Blocks, dropping the lock, until the condition holds. Errors: KM_ERROR_CANCELLED if the session closes;
 * KM_ERROR_INTERRUPTED, after which the session goes on, so the caller undoes what it began;
 * KM_ERROR_TIMEOUT, which callers word themselves, once the moment `until` has come. */
km_status_t kmi_await(km_session_t *session, kmi_condition_t *condition, void *context, uint64_t until);

/* Refuses a timeout that is negative or NaN, and gives the moment at which it ends. Needs no lock. */
km_status_t kmi_timeout_moment(double seconds, uint64_t *out);

#endif
