#include "host/schedule/asking.h"

#include <string.h>

#include "host/base/interrupt.h"
#include "host/base/thread.h"
#include "host/schedule/session.h"

static _Thread_local bool is_asker;

static void set_lent(kmi_lender_t *lender, bool lent) {
    km_session_t *session = (km_session_t *)((char *)lender - offsetof(km_session_t, asking.lender));
    if (lent) {
        session->asking.stalled_since = kmi_now();
        pthread_mutex_unlock(&session->lock);
    } else {
        pthread_mutex_lock(&session->lock);
        session->asking.silent_in_lap |= kmi_now() >= session->asking.stalled_since + KMI_SILENT_AFTER;
        session->asking.stalled_since = 0;
        kmi_wake_waiters(session); /* for the turns of the scheduler that were left out */
        kmi_service_summon(session);
    }
}

void kmi_asking_start(km_session_t *session) {
    session->asking = (kmi_asking_t){.is_served = session->card.transport->is_remote,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .lender = {set_lent}};
}

void kmi_become_asker(void) { is_asker = true; }

void kmi_take_outer_lock(km_session_t *session) {
    if (is_asker) {
        pthread_mutex_lock(&session->asking.lock);
        kmi_lender = &session->asking.lender;
    }
}

void kmi_drop_outer_lock(km_session_t *session) {
    if (is_asker) {
        kmi_lender = NULL;
        pthread_mutex_unlock(&session->asking.lock);
    }
}

bool kmi_try_asking(km_session_t *session) {
    if (kmi_may_ask(session) || pthread_mutex_trylock(&session->asking.lock) != 0) {
        return false;
    }
    is_asker = true;
    kmi_lender = &session->asking.lender;
    return true;
}

void kmi_stop_asking(km_session_t *session) {
    kmi_drop_outer_lock(session);
    is_asker = false;
}

uint64_t kmi_discount_silence(kmi_asking_t *asking, uint64_t lap) {
    bool paused = asking->silent_in_lap && !asking->silent_in_last_lap;
    asking->silent_in_last_lap = asking->silent_in_lap;
    asking->silent_in_lap = false;
    return paused ? 0 : lap;
}

/* ---- Errands ---- */

typedef struct {
    km_session_t *session;
    kmi_errand_t errand;
    int interrupted; /* follows the caller's flag */
    bool ended;
    km_status_t status;
    kmi_error_t error;
    max_align_t context[];
} job_t;

static void *do_job(void *argument) {
    job_t *job = argument;
    km_session_t *session = job->session;
    kmi_become_asker();
    km_interrupt_on(&job->interrupted);
    kmi_relock(session);
    job->status = job->errand.work(session, job->context);
    if (job->errand.left && job->errand.tidy) {
        job->errand.tidy(session, job->context, job->status);
    }
    km_interrupt_on(NULL);
    if (job->errand.left) {
        session->asking.left_errands--;
        free(job);
    } else {
        job->error = kmi_take_error();
        job->ended = true;
    }
    kmi_wake_waiters(session);
    kmi_leave(session, KM_OK);
    return NULL;
}

/* Sleeps until something may have changed. */
static km_status_t look_on(km_session_t *session) {
    kmi_transport_t *transport = session->card.transport;
    if (kmi_is_stalled(session) && kmi_now() >= session->asking.stalled_since + KMI_SILENT_AFTER &&
        kmi_is_interrupted()) {
        return kmi_give_up_on(transport->name);
    }
    uint32_t seen = kmi_beacon_read(transport->beacon);
    kmi_unlock(session);
    kmi_beacon_sleep(transport->beacon, seen, kmi_interrupt_limit(KMI_NEVER));
    kmi_relock(session);
    return KM_OK;
}

static km_status_t await_job(job_t *job, kmi_errand_t *errand) {
    km_session_t *session = job->session;
    while (!job->ended) {
        __atomic_store_n(&job->interrupted, kmi_is_interrupted(), __ATOMIC_RELAXED);
        if (look_on(session) != KM_OK) {
            __atomic_store_n(&job->interrupted, true, __ATOMIC_RELAXED);
            errand->left = job->errand.left = true;
            session->asking.left_errands++;
            return KM_ERROR_INTERRUPTED;
        }
    }
    km_status_t status = job->status;
    memcpy(errand->context, job->context, errand->bytes);
    kmi_settle_error(job->error, status != KM_OK);
    free(job);
    return status;
}

/* NULL if the system has no memory or thread for it. */
static job_t *start_job(km_session_t *session, const kmi_errand_t *errand) {
    job_t *job = malloc(sizeof *job + errand->bytes);
    pthread_t thread;
    if (job) {
        *job = (job_t){.session = session, .errand = *errand};
        memcpy(job->context, errand->context, errand->bytes);
    }
    if (!job || kmi_thread_start(&thread, "km-errand", do_job, job) != KM_OK) {
        free(job);
        return NULL;
    }
    pthread_detach(thread);
    session->callers++;
    return job;
}

km_status_t kmi_run_errand(km_session_t *session, kmi_errand_t *errand) {
    if (kmi_may_ask(session)) {
        return errand->work(session, errand->context);
    }
    while (kmi_is_stalled(session) || session->asking.left_errands > 0) {
        KMI_TRY(look_on(session));
    }
    job_t *job = kmi_interrupt_flag() ? start_job(session, errand) : NULL;
    if (job) {
        return await_job(job, errand);
    }
    kmi_unlock(session);
    kmi_become_asker();
    kmi_relock(session);
    km_status_t status = errand->work(session, errand->context);
    kmi_stop_asking(session);
    return status;
}
