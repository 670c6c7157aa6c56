/* Asking the server, and every wait for it: how long it may be silent, and what ends the wait sooner. */
#include <string.h>

#include "host/base/error.h"
#include "host/base/interrupt.h"
#include "host/base/numbers.h"
#include "host/link/connection.h"
#include "host/transport/silence.h"

/* Seconds are counted by whole sleeps and not by the clock, so that a stop of this process is not held
 * against the server. */
typedef struct {
    uint32_t progress;
    int seconds;
    uint64_t since, next_second;
} silence_t;

static uint32_t progress_of(const kmi_connection_t *connection) {
    return connection->progress + connection->backlog.progress;
}

static silence_t begin_silence(const kmi_connection_t *connection, uint64_t now) {
    return (silence_t){progress_of(connection), 0, now, now + KMI_SECOND};
}

static int patience(const kmi_connection_t *connection) {
    if (connection->hurried) {
        return KMI_LINK_LAST_PATIENCE;
    }
    return connection->heard ? connection->patience : KMI_LINK_FIRST_PATIENCE;
}

/* Loses the connection if the server has been silent for too long. True if this thread may give up. */
static bool judge(kmi_connection_t *connection, silence_t *silence, uint64_t now) {
    if (silence->progress != progress_of(connection)) {
        *silence = begin_silence(connection, now);
    } else if (now >= silence->next_second) {
        silence->next_second = now + KMI_SECOND;
        silence->seconds++;
    }
    if (now >= silence->since + KMI_SILENT_AFTER) {
        connection->silent_at = silence->progress + UINT64_C(1);
    }
    bool gives_up =
        connection->silent_at == silence->progress + UINT64_C(1) && !kmi_lender && kmi_is_interrupted();
    if (silence->seconds >= patience(connection)) {
        char reason[KMI_REASON_BYTES]; /* this thread's errors may be muted */
        snprintf(reason, sizeof reason, "the server has not answered for %d s", silence->seconds);
        kmi_connection_lose(connection, reason);
    } else if (gives_up && connection->hurried) {
        kmi_connection_lose(connection, "the server did not answer while the session closed");
    }
    return gives_up && !connection->lost;
}

typedef bool condition_t(kmi_connection_t *connection, const void *context);

/* False if the thread gives up. The condition must come true once the connection is lost. */
static bool await_server(kmi_connection_t *connection, condition_t *condition, const void *context) {
    uint64_t now = kmi_now();
    kmi_lender_t *lender = kmi_lender;
    uint64_t lend_at = lender ? now + KMI_LEND_AFTER : KMI_NEVER;
    silence_t silence = begin_silence(connection, now);
    bool lent = false;
    for (uint32_t seen; seen = kmi_beacon_read(&connection->answered), !condition(connection, context);
         now = kmi_now()) {
        if (judge(connection, &silence, now)) {
            return false;
        }
        if (lender && now >= lend_at) {
            lend_at = KMI_NEVER;
            lent = true;
            lender->set_lent(lender, true);
        }
        kmi_connection_attend(connection, &connection->answered, seen,
                              kmi_interrupt_limit(kmi_least(lend_at, silence.next_second)));
    }
    if (lent) {
        lender->set_lent(lender, false);
    }
    return true;
}

/* ---- Questions ---- */

/* A copy of the open questions, whose answers go nowhere. */
static kmi_inquiry_t *make_orphan(const kmi_question_t *next, const kmi_question_t *end) {
    kmi_inquiry_t *orphan = malloc(sizeof *orphan + (end - next) * sizeof *next);
    if (orphan) {
        kmi_question_t *copies = (kmi_question_t *)(orphan + 1);
        *orphan = (kmi_inquiry_t){.next = copies, .end = copies + (end - next), .is_orphan = true};
        for (; next < end; next++) {
            *copies++ = (kmi_question_t){next->operation, NULL};
        }
    }
    return orphan;
}

/* False if the inquiry has ended after all, or if there is no memory. */
static bool abandon(kmi_connection_t *connection, kmi_inquiry_t *inquiry) {
    pthread_mutex_lock(&connection->answering);
    kmi_inquiry_t *orphan = inquiry->ended ? NULL : make_orphan(inquiry->next, inquiry->end);
    bool abandoned = orphan != NULL;
    if (abandoned) {
        orphan->bytes_received = inquiry->bytes_received;
        pthread_mutex_lock(&connection->lock);
        kmi_list_append(&inquiry->link, &orphan->link);
        kmi_list_remove(&inquiry->link);
        pthread_mutex_unlock(&connection->lock);
    }
    pthread_mutex_unlock(&connection->answering);
    return abandoned;
}

static bool has_ended(kmi_connection_t *connection, const void *inquiry) {
    (void)connection;
    return ((const kmi_inquiry_t *)inquiry)->ended;
}

km_status_t kmi_connection_ask(kmi_connection_t *connection, const kmi_question_t *questions, size_t count) {
    kmi_inquiry_t inquiry = {.next = questions, .end = questions + count};
    KMI_TRY(kmi_connection_send_questions(connection, &inquiry, questions, count));
    while (!await_server(connection, has_ended, &inquiry)) {
        if (abandon(connection, &inquiry)) {
            return kmi_give_up_on(connection->name);
        }
    }
    return inquiry.status == KM_OK
               ? KM_OK
               : KMI_ERROR(inquiry.status, "card %s: %s", connection->name, inquiry.error);
}

km_status_t kmi_connection_order(kmi_connection_t *connection, kmi_link_operation_t operation) {
    kmi_question_t question = {operation, NULL};
    kmi_inquiry_t *orphan = make_orphan(&question, &question + 1);
    km_status_t status = orphan ? kmi_connection_send_questions(connection, orphan, &question, 1)
                                : KMI_OUT_OF_MEMORY("a request to the server");
    if (status != KM_OK) {
        free(orphan);
    }
    return status;
}

/* ---- Other waits ---- */

static bool has_caught_up(kmi_connection_t *connection, const void *unused) {
    (void)unused;
    return connection->lost || !connection->backlog.in_use;
}

km_status_t kmi_connection_drain(kmi_connection_t *connection) {
    return await_server(connection, has_caught_up, NULL) ? kmi_connection_status(connection)
                                                         : kmi_give_up_on(connection->name);
}

static bool is_alive_or_idle(kmi_connection_t *connection, const void *progress) {
    pthread_mutex_lock(&connection->lock);
    bool idle = kmi_list_empty(&connection->inquiries) && !connection->backlog.in_use;
    pthread_mutex_unlock(&connection->lock);
    return idle || connection->lost || progress_of(connection) != *(const uint32_t *)progress;
}

/* The library's own threads cannot be interrupted, so this one watches the server for them. */
void kmi_connection_hurry(kmi_connection_t *connection) {
    connection->hurried = true;
    await_server(connection, is_alive_or_idle, &(uint32_t){progress_of(connection)});
}
