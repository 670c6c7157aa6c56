/* Opening and closing a session. */
#include <sys/mman.h>
#include <unistd.h>

#include "host/api/graph_steps.h"
#include "host/api/hooks.h"
#include "host/api/run.h"
#include "host/base/standard_streams.h"
#include "host/blackhole/open.h"
#include "host/launch/launcher.h"
#include "host/observe/observer.h"

enum { CLOSE_POLL_MICROSECONDS = 100 };

/* Asking for the process id is a system call, which would cost a short command a tenth of its time. */
static const bool *map_sign_of_life(void) {
    bool *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) {
        return NULL;
    }
    if (madvise(page, sizeof *page, MADV_WIPEONFORK) != 0) {
        munmap(page, sizeof *page);
        return NULL;
    }
    *page = true;
    return page;
}

static km_status_t start(km_session_t *session, const char *card) {
    pthread_mutex_init(&session->lock, NULL);
    session->alive = map_sign_of_life();
    session->process = getpid();
    kmi_queue_start(&session->queue);
    kmi_failures_start(&session->failures);
    kmi_transfers_start(&session->transfers);
    kmi_tensor_table_start(&session->tensors);
    kmi_pool_start(&session->pool);
    kmi_l1_start(&session->l1);
    kmi_occupy_standard_streams();
    KMI_TRY(kmi_card_open(&session->card, card));
    kmi_asking_start(session);
    KMI_TRY(kmi_dram_start(&session->dram, session->card.transport->dram_starts_zeroed));
    KMI_TRY(kmi_residency_start(&session->residency, &session->card, &session->l1, &session->dram));
    KMI_TRY(kmi_observer_start(session));
    return kmi_service_start(session);
}

void km_session_cancel(km_session_t *session) {
    if (!session || kmi_session_inherited(session)) {
        return;
    }
    kmi_transport_t *transport = session->card.transport;
    kmi_relock(session);
    session->closing = true;
    kmi_unlock(session);
    if (transport) {
        kmi_wake_waiters(session);
    }
    if (transport && transport->table->hurry) {
        transport->table->hurry(transport);
    }
}

static void send_everyone_away(km_session_t *session) {
    km_session_cancel(session);
    kmi_service_end(session);
    kmi_transfers_end(&session->transfers);
    while (session->callers > 0) {
        usleep(CLOSE_POLL_MICROSECONDS);
    }
}

/* Leaves the thread's last error alone: it may be why the caller is closing. */
void km_session_close(km_session_t *session) {
    if (!session || kmi_session_inherited(session)) {
        return;
    }
    if (kmi_printer_is_caller(session)) {
        km_session_cancel(session); /* the handler returns into the session, so that must stay */
        return;
    }
    kmi_mute_errors(true);
    send_everyone_away(session);
    /* The line handler is still at work, and may use runs and tensors until the observer has ended. */
    kmi_relock(session);
    kmi_runs_halt(session);
    kmi_unlock(session);
    kmi_observer_end(session);
    kmi_runs_free(session);
    kmi_card_close(&session->card);
    kmi_pool_free(&session->pool);
    kmi_release_graph_steps(session, true);
    if (session->launcher) {
        kmi_downloads_free(session->launcher);
        kmi_lists_free(session->launcher);
        kmi_kernels_free(session->launcher);
    }
    kmi_launcher_free(session->launcher);
    kmi_residency_free(&session->residency);
    kmi_failures_free(&session->failures);
    kmi_tensor_table_free(&session->tensors);
    kmi_dram_free(&session->dram);
    if (session->alive) {
        munmap((void *)session->alive, sizeof *session->alive);
    }
    pthread_mutex_destroy(&session->lock);
    free(session->observer);
    free(session);
    kmi_mute_errors(false);
}

km_status_t km_session_open(const char *card, km_session_t **out) {
    KMI_REQUIRE(out);
    *out = NULL;
    km_session_t *session = calloc(1, sizeof *session);
    kmi_observer_t *observer = calloc(1, sizeof *observer);
    if (!session || !observer) {
        free(session);
        free(observer);
        return KMI_OUT_OF_MEMORY("a session");
    }
    session->hooks = &kmi_session_hooks;
    session->observer = observer;
    km_status_t status = start(session, card);
    if (status != KM_OK) {
        km_session_close(session);
        return status;
    }
    *out = session;
    return KM_OK;
}

uint32_t km_session_cores(const km_session_t *session) {
    return session ? kmi_card_cores(&session->card) : 0;
}

const char *km_session_card(const km_session_t *session) {
    return session ? session->card.transport->name : "";
}

km_status_t km_session_info(const km_session_t *session, km_card_info_t *out) {
    KMI_REQUIRE(out);
    *out = (km_card_info_t){0};
    KMI_REQUIRE(session);
    *out = kmi_card_info(&session->card.facts);
    return KM_OK;
}
