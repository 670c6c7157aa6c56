#include "host/link/backlog.h"

#include <string.h>

#include "host/base/error.h"
#include "host/base/thread.h"

typedef struct {
    kmi_link_t link;
    size_t count;
    char bytes[];
} piece_t;

/* NULL if there is none, and then the backlog is out of use. */
static piece_t *next_piece(kmi_backlog_t *backlog) {
    pthread_mutex_lock(&backlog->lock);
    piece_t *piece = KMI_LIST_FIRST(&backlog->pieces, piece_t, link);
    if (piece) {
        kmi_list_remove(&piece->link);
    }
    backlog->in_use = piece != NULL;
    pthread_mutex_unlock(&backlog->lock);
    return piece;
}

static km_status_t send_piece(kmi_backlog_t *backlog, piece_t *piece) {
    struct iovec whole = {piece->bytes, piece->count}, *rest = &whole;
    for (size_t count = 1; count > 0;) {
        size_t before = whole.iov_len;
        KMI_TRY(backlog->stream->offer(backlog->stream, &rest, &count));
        backlog->progress += count == 0 || whole.iov_len < before;
    }
    return KM_OK;
}

static void *send_pieces(void *argument) {
    kmi_backlog_t *backlog = argument;
    for (piece_t *piece; (piece = next_piece(backlog)); free(piece)) {
        backlog->broken = backlog->broken || send_piece(backlog, piece) != KM_OK;
    }
    kmi_beacon_advance(backlog->emptied);
    return NULL;
}

static km_status_t start_thread(kmi_backlog_t *backlog) {
    if (backlog->has_thread) {
        pthread_join(backlog->thread, NULL); /* it has found nothing more, and needs the lock no more */
    }
    km_status_t status = kmi_thread_start(&backlog->thread, "km-backlog", send_pieces, backlog);
    backlog->in_use = backlog->has_thread = status == KM_OK;
    return status;
}

static km_status_t keep(kmi_backlog_t *backlog, const struct iovec *parts, size_t count) {
    size_t bytes = 0;
    for (size_t index = 0; index < count; index++) {
        bytes += parts[index].iov_len;
    }
    piece_t *piece = malloc(sizeof *piece + bytes);
    if (!piece) {
        return KMI_OUT_OF_MEMORY("what the server has not taken");
    }
    piece->count = 0;
    for (const struct iovec *part = parts; piece->count < bytes; piece->count += part++->iov_len) {
        memcpy(piece->bytes + piece->count, part->iov_len > 0 ? part->iov_base : "", part->iov_len);
    }
    pthread_mutex_lock(&backlog->lock);
    kmi_list_append(&backlog->pieces, &piece->link);
    km_status_t status = backlog->in_use ? KM_OK : start_thread(backlog);
    pthread_mutex_unlock(&backlog->lock);
    return status;
}

static km_status_t send_or_keep(kmi_stream_t *base, struct iovec *parts, size_t count) {
    kmi_backlog_t *backlog = (kmi_backlog_t *)base;
    kmi_stream_t *stream = backlog->stream;
    if (!stream->offer) {
        return stream->send(stream, parts, count);
    }
    if (!backlog->in_use) {
        KMI_TRY(backlog->broken ? KMI_ERROR(KM_ERROR_CARD_LOST, "the connection has broken")
                                : stream->offer(stream, &parts, &count));
    }
    return count == 0 || keep(backlog, parts, count) == KM_OK ? KM_OK : KM_ERROR_CARD_LOST;
}

static km_status_t receive(kmi_stream_t *base, void *to, size_t room, size_t *received) {
    kmi_stream_t *stream = ((kmi_backlog_t *)base)->stream;
    return stream->receive(stream, to, room, received);
}

static bool await(kmi_stream_t *base, uint64_t until) {
    kmi_stream_t *stream = ((kmi_backlog_t *)base)->stream;
    return stream->await(stream, until);
}

void kmi_backlog_start(kmi_backlog_t *backlog, kmi_stream_t *stream, kmi_beacon_t *emptied) {
    backlog->base = (kmi_stream_t){.send = send_or_keep,
                                   .receive = receive,
                                   .takes_whole_pieces = stream->takes_whole_pieces,
                                   .await = stream->await ? await : NULL};
    backlog->stream = stream;
    backlog->emptied = emptied;
    pthread_mutex_init(&backlog->lock, NULL);
    kmi_list_start(&backlog->pieces);
}

void kmi_backlog_end(kmi_backlog_t *backlog) {
    if (backlog->has_thread) {
        pthread_join(backlog->thread, NULL);
    }
    for (piece_t *piece; (piece = next_piece(backlog));) {
        free(piece);
    }
    pthread_mutex_destroy(&backlog->lock);
}
