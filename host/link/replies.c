/* What the client does with a reply. */
#include "host/base/error.h"
#include "host/link/connection.h"
#include "host/link/views.h"

static kmi_inquiry_t *oldest_inquiry(kmi_connection_t *connection) {
    pthread_mutex_lock(&connection->lock);
    kmi_inquiry_t *inquiry = KMI_LIST_FIRST(&connection->inquiries, kmi_inquiry_t, link);
    pthread_mutex_unlock(&connection->lock);
    return inquiry;
}

static void note_failure(kmi_inquiry_t *inquiry, km_status_t status, const char *error) {
    if (inquiry->status == KM_OK) {
        inquiry->status = status;
        snprintf(inquiry->error, sizeof inquiry->error, "%s", error);
    }
}

static void end_inquiry(kmi_connection_t *connection, kmi_inquiry_t *inquiry) {
    pthread_mutex_lock(&connection->lock);
    kmi_list_remove(&inquiry->link);
    pthread_mutex_unlock(&connection->lock);
    if (inquiry->is_orphan) {
        free(inquiry);
    } else {
        inquiry->ended = true;
    }
    kmi_beacon_advance(&connection->answered);
}

static km_status_t take_bytes(kmi_connection_t *connection, kmi_inquiry_t *inquiry, bool *complete) {
    size_t bytes = kmi_channel_payload_left(connection->channel);
    size_t due = inquiry->next->operation.bytes - inquiry->bytes_received;
    if (bytes == 0 || bytes > due) {
        return KMI_BROKEN_PROTOCOL("it sent %zu bytes when %zu were due", bytes, due);
    }
    uint8_t *out = inquiry->next->out;
    KMI_TRY(kmi_channel_take_some(connection->channel, out ? out + inquiry->bytes_received : NULL, &bytes));
    inquiry->bytes_received += bytes;
    *complete = bytes == due;
    return KM_OK;
}

static km_status_t take_answer(kmi_connection_t *connection, kmi_inquiry_t *inquiry,
                               const kmi_link_reply_t *reply, bool *complete) {
    void *out = inquiry->next->out;
    if (!out && inquiry->next->operation.kind != KMI__LINK__KIND__READ) {
        return KM_OK;
    }
    switch (inquiry->next->operation.kind) {
    case KMI__LINK__KIND__HELLO:
        if (!reply->card || !(reply->card->default_deadline > 0)) {
            return KMI_BROKEN_PROTOCOL("it did not describe its card");
        }
        *(Kmi__Link__Card *)out = *reply->card;
        return KM_OK;
    case KMI__LINK__KIND__READ: return take_bytes(connection, inquiry, complete);
    case KMI__LINK__KIND__PIN: *(uint64_t *)out = reply->noc_address; return KM_OK;
    case KMI__LINK__KIND__SURVEY: return kmi_survey_from_message(reply->survey, out);
    case KMI__LINK__KIND__INSPECT: return kmi_view_from_message(reply->view, out);
    default: return KM_OK;
    }
}

/* With `answering` held. It leaves the part of a READ's payload that has not come. */
static km_status_t answer_oldest(kmi_connection_t *connection, const kmi_link_reply_t *reply, bool *more) {
    kmi_inquiry_t *inquiry = oldest_inquiry(connection);
    bool complete = true;
    if (!inquiry || reply->status > KM_ERROR_SYSTEM) {
        return KMI_BROKEN_PROTOCOL("its answer fits no question");
    }
    connection->answers++;
    if (reply->status == KM_OK) {
        KMI_TRY(take_answer(connection, inquiry, reply, &complete));
    } else if (inquiry->is_orphan && inquiry->next->operation.kind == KMI__LINK__KIND__ZERO) {
        return KMI_ERROR(KM_ERROR_CARD_LOST, "%s", reply->error);
    } else {
        note_failure(inquiry, reply->status, reply->error);
    }
    *more = !complete && kmi_channel_payload_left(connection->channel) > 0;
    if (complete) {
        inquiry->bytes_received = 0;
        inquiry->next++;
    }
    if (inquiry->next == inquiry->end) {
        end_inquiry(connection, inquiry);
    }
    return KM_OK;
}

static km_status_t answer_inquiry(kmi_connection_t *connection, const kmi_link_reply_t *reply) {
    km_status_t status = KM_OK;
    for (bool more = true; more && status == KM_OK;) {
        KMI_TRY(kmi_channel_await_payload(connection->channel));
        pthread_mutex_lock(&connection->answering);
        status = answer_oldest(connection, reply, &more);
        pthread_mutex_unlock(&connection->answering);
    }
    return status;
}

static km_status_t take_reply(kmi_connection_t *connection, const kmi_link_reply_t *reply) {
    pthread_mutex_lock(&connection->lock);
    km_status_t status = kmi_link_apply(&connection->mirror, reply->changes);
    pthread_mutex_unlock(&connection->lock);
    KMI_TRY(status);
    connection->paused_nanoseconds = reply->paused_nanoseconds;
    if (reply->stirred || reply->changes) {
        kmi_beacon_advance(&connection->stirred);
    }
    connection->progress += reply->answers || reply->working;
    if (reply->answers) {
        return answer_inquiry(connection, reply);
    }
    return reply->status == KM_OK ? KM_OK : KMI_ERROR(KM_ERROR_CARD_LOST, "%s", reply->error);
}

static km_status_t receive_reply(kmi_connection_t *connection) {
    ProtobufCMessage *message = NULL;
    KMI_TRY(kmi_connection_status(connection));
    KMI_TRY(kmi_channel_receive(connection->channel, &kmi__link__reply__descriptor, &message));
    connection->heard = true;
    km_status_t status = take_reply(connection, (kmi_link_reply_t *)message);
    protobuf_c_message_free_unpacked(message, NULL);
    return status;
}

bool kmi_connection_receive(kmi_connection_t *connection) {
    if (receive_reply(connection) == KM_OK) {
        return true;
    }
    kmi_connection_lose(connection, km_last_error());
    pthread_mutex_lock(&connection->answering);
    for (kmi_inquiry_t *inquiry; (inquiry = oldest_inquiry(connection));) {
        note_failure(inquiry, KM_ERROR_CARD_LOST, connection->reason);
        end_inquiry(connection, inquiry);
    }
    pthread_mutex_unlock(&connection->answering);
    return false;
}
