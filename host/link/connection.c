#include "host/link/connection.h"

#include <string.h>

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/base/thread.h"

#define TICK KMI_MILLISECOND
#define TICKING_TIME (10 * TICK)            /* after the last kick */
#define GATHER_TIME (30 * KMI_MICROSECOND)  /* kicks that come closer than this share a request */
#define ATTEND_TIME (250 * KMI_MICROSECOND) /* a thread that receives does not hear its beacon meanwhile */

km_status_t kmi_connection_status(kmi_connection_t *connection) {
    return connection->lost
               ? KMI_ERROR(KM_ERROR_CARD_LOST, "card %s: %s", connection->name, connection->reason)
               : KM_OK;
}

void kmi_connection_lose(kmi_connection_t *connection, const char *reason) {
    pthread_mutex_lock(&connection->lock);
    if (!connection->lost) {
        snprintf(connection->reason, sizeof connection->reason, "%s", reason);
        connection->lost = true;
    }
    pthread_mutex_unlock(&connection->lock);
    connection->stream->interrupt(connection->stream);
    kmi_beacon_advance(&connection->stirred);
    kmi_beacon_advance(&connection->answered);
}

/* A server that gives up says why and then closes, so a failure to send leaves the receiver a moment to
 * find the better reason. */
static km_status_t fail_to_send(kmi_connection_t *connection) {
    uint64_t until = kmi_now() + KMI_SECOND / 4;
    for (uint32_t seen;
         seen = kmi_beacon_read(&connection->stirred), !connection->lost && kmi_now() < until;) {
        kmi_beacon_sleep(&connection->stirred, seen, until);
    }
    kmi_connection_lose(connection, km_last_error());
    return kmi_connection_status(connection);
}

/* With `sending` held. `last` follows the queued payload. */
static km_status_t send_batch(kmi_connection_t *connection, struct iovec last) {
    kmi_link_operation_t *operations[KMI_BATCH_OPERATIONS];
    Kmi__Link__Changes changes;
    kmi_link_request_t request = KMI__LINK__REQUEST__INIT;
    struct iovec payload[KMI_PAYLOAD_PARTS] = {{connection->payload, connection->payload_bytes}, last};
    request.operations = operations;
    for (; request.n_operations < connection->operation_count; request.n_operations++) {
        operations[request.n_operations] = &connection->operations[request.n_operations];
    }
    connection->operation_count = connection->payload_bytes = 0;
    connection->held_back = false;
    KMI_TRY(kmi_connection_status(connection));
    if (request.n_operations == 0) {
        return KM_OK;
    }
    pthread_mutex_lock(&connection->lock);
    request.changes = kmi_link_collect(&connection->mirror, &changes);
    pthread_mutex_unlock(&connection->lock);
    if (kmi_channel_send(connection->channel, &request.base, payload, false) != KM_OK) {
        return fail_to_send(connection);
    }
    /* Long writes get no answer, but the server takes them. */
    connection->progress += last.iov_len > 0 && !connection->backlog.in_use;
    return KM_OK;
}

static km_status_t flush(kmi_connection_t *connection) {
    pthread_mutex_lock(&connection->sending);
    km_status_t status = send_batch(connection, (struct iovec){0});
    pthread_mutex_unlock(&connection->sending);
    return status;
}

km_status_t kmi_connection_post(kmi_connection_t *connection, kmi_link_operation_t operation,
                                const void *bytes) {
    km_status_t status = kmi_connection_status(connection);
    pthread_mutex_lock(&connection->sending);
    connection->operations[connection->operation_count++] = operation;
    if (connection->operation_count < KMI_BATCH_OPERATIONS &&
        operation.bytes <= KMI_BATCH_BYTES - connection->payload_bytes) {
        memcpy(connection->payload + connection->payload_bytes, bytes, operation.bytes);
        connection->payload_bytes += operation.bytes;
    } else {
        status = send_batch(connection, (struct iovec){(void *)bytes, operation.bytes});
    }
    pthread_mutex_unlock(&connection->sending);
    return status;
}

/* `held_back` rises before the look at `ticking`, which falls before the look at `held_back`. So either the
 * kick or the connection's thread sends. */
void kmi_connection_kick(kmi_connection_t *connection) {
    connection->held_back = true;
    if (kmi_now() >= connection->kicked_at + GATHER_TIME || !connection->ticking) {
        flush(connection);
        connection->kicked_at = kmi_now();
    }
}

static void make_way(kmi_connection_t *connection) {
    pthread_mutex_unlock(&connection->receiving);
    if (atomic_exchange(&connection->contested, false)) {
        kmi_beacon_advance(&connection->stirred);
        kmi_beacon_advance(&connection->answered);
    }
}

/* Takes in the whole replies that have come, or the first that comes by `until`. False if there were none. */
static bool receive_whole_replies(kmi_connection_t *connection, uint64_t until) {
    kmi_frame_channel_t *channel = connection->channel;
    bool arrived = kmi_channel_await_whole(channel, until);
    while (arrived && kmi_connection_receive(connection) && kmi_channel_has_read_ahead(channel) &&
           kmi_channel_await_whole(channel, 0)) {
    }
    return arrived;
}

void kmi_connection_attend(kmi_connection_t *connection, kmi_beacon_t *beacon, uint32_t seen,
                           uint64_t until) {
    uint64_t now = kmi_now();
    if (connection->stream->await && connection->heard && kmi_beacon_read(beacon) == seen) {
        connection->attended_at = now;
        bool mine = pthread_mutex_trylock(&connection->receiving) == 0;
        if (!mine) {
            connection->contested = true;
            mine = pthread_mutex_trylock(&connection->receiving) == 0;
        }
        if (mine) {
            uint64_t limit = kmi_beacon_read(beacon) == seen ? kmi_least(until, now + ATTEND_TIME) : 0;
            bool arrived = receive_whole_replies(connection, limit);
            bool timed_out = !arrived && kmi_now() >= limit && limit != now + ATTEND_TIME;
            bool hands_over = kmi_channel_has_read_ahead(connection->channel) || !(arrived || timed_out);
            make_way(connection);
            if (!hands_over) {
                return;
            }
            connection->attended_at = 0;
            kmi_beacon_advance(&connection->summons);
        }
    }
    kmi_beacon_sleep(beacon, seen, until);
}

km_status_t kmi_connection_wait(kmi_connection_t *connection, uint32_t seen, uint64_t until) {
    connection->kicked_at = 0;
    KMI_TRY(flush(connection));
    kmi_connection_attend(connection, &connection->stirred, seen, until);
    return kmi_connection_status(connection);
}

/* It must not wait for `sending`: the holder may be blocked until somebody receives. */
static void send_what_was_held_back(kmi_connection_t *connection) {
    if (connection->held_back && pthread_mutex_trylock(&connection->sending) == 0) {
        send_batch(connection, (struct iovec){0});
        pthread_mutex_unlock(&connection->sending);
    }
}

static void receive_any_replies(kmi_connection_t *connection, uint64_t until) {
    pthread_mutex_lock(&connection->receiving);
    bool arrived = kmi_channel_await(connection->channel, until);
    while (arrived && kmi_connection_receive(connection) && kmi_channel_has_read_ahead(connection->channel)) {
    }
    make_way(connection);
}

static void *stand_by(void *argument) {
    kmi_connection_t *connection = argument;
    while (!connection->lost) {
        uint32_t summoned = kmi_beacon_read(&connection->summons);
        uint64_t now = kmi_now();
        uint64_t attended_at = connection->attended_at;
        connection->ticking =
            connection->stream->await && now < kmi_most(connection->kicked_at, attended_at) + TICKING_TIME;
        bool due_soon = connection->ticking || connection->held_back;
        if (now < attended_at + TICK) {
            kmi_beacon_sleep(&connection->summons, summoned, attended_at + TICK);
        } else {
            receive_any_replies(connection, due_soon ? now + TICK : KMI_NEVER);
        }
        if (connection->stream->await) {
            send_what_was_held_back(connection);
        }
    }
    pthread_mutex_lock(&connection->receiving);
    kmi_connection_receive(connection); /* ends the inquiries that are left */
    pthread_mutex_unlock(&connection->receiving);
    return NULL;
}

km_status_t kmi_connection_send_questions(kmi_connection_t *connection, kmi_inquiry_t *inquiry,
                                          const kmi_question_t *questions, size_t count) {
    pthread_mutex_lock(&connection->sending);
    pthread_mutex_lock(&connection->lock);
    km_status_t status = kmi_connection_status(connection);
    if (status == KM_OK) {
        kmi_list_append(&connection->inquiries, &inquiry->link);
    }
    pthread_mutex_unlock(&connection->lock);
    for (size_t index = 0; index < count && status == KM_OK; index++) {
        connection->operations[connection->operation_count++] = questions[index].operation;
        if (connection->operation_count == KMI_BATCH_OPERATIONS || index + 1 == count) {
            send_batch(connection, (struct iovec){0}); /* a failure ends the inquiry too */
        }
    }
    pthread_mutex_unlock(&connection->sending);
    return status;
}

km_status_t kmi_connection_start(kmi_connection_t *connection, kmi_stream_t *stream, const char *name) {
    connection->stream = stream;
    connection->patience = KMI_LINK_PATIENCE;
    snprintf(connection->name, sizeof connection->name, "%s", name);
    pthread_mutex_init(&connection->lock, NULL);
    pthread_mutex_init(&connection->answering, NULL);
    pthread_mutex_init(&connection->receiving, NULL);
    pthread_mutex_init(&connection->sending, NULL);
    kmi_list_start(&connection->inquiries);
    kmi_backlog_start(&connection->backlog, stream, &connection->answered);
    KMI_TRY(kmi_channel_create(&connection->backlog.base, &connection->channel));
    KMI_TRY(kmi_thread_start(&connection->thread, "km-link", stand_by, connection));
    connection->has_thread = true;
    return KM_OK;
}

void kmi_connection_end(kmi_connection_t *connection) {
    if (connection->has_thread) {
        connection->stream->interrupt(connection->stream);
        connection->attended_at = 0;
        kmi_beacon_advance(&connection->summons);
        pthread_join(connection->thread, NULL);
    }
    kmi_backlog_end(&connection->backlog);
    connection->stream->close(connection->stream);
    free(connection->channel);
    kmi_mirror_free(&connection->mirror);
    pthread_mutex_destroy(&connection->sending);
    pthread_mutex_destroy(&connection->receiving);
    pthread_mutex_destroy(&connection->answering);
    pthread_mutex_destroy(&connection->lock);
}
