#include "host/serve/service.h"

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/blackhole/open.h"
#include "host/link/views.h"
#include "host/serve/news.h"

/* Long transfers go in pieces, so that the card and the connection work at the same time. */
enum { PIECE_BYTES = 128 << 10, LONG_WRITE_BYTES = 1024 };

typedef struct {
    kmi_stream_t *stream;
    const kmi_served_card_t *offer;
    _Atomic kmi_service_stage_t *stage;
    kmi_card_t card;
    kmi_news_t news;
    bool finished;
    bool older_client;
    bool more_follows; /* in this request, so an answer need not leave alone */
    uint64_t progress_shown_at;
    uint8_t *piece;
} service_t;

static km_status_t send_reply(service_t *service, const kmi_link_reply_t *reply, size_t piece_bytes) {
    return kmi_news_reply(&service->news, *reply, (struct iovec){service->piece, piece_bytes},
                          service->more_follows);
}

static km_status_t answer(service_t *service, km_status_t status) {
    kmi_link_reply_t reply = kmi_reply_with(true, status);
    return send_reply(service, &reply, 0);
}

/* A question may wait behind a slow opening or a long queue of writes, which the client must not take for
 * silence. */
static km_status_t show_progress(service_t *service) {
    kmi_link_reply_t reply = kmi_reply_with(false, KM_OK);
    uint64_t now = kmi_now();
    if (service->progress_shown_at != 0 && now < service->progress_shown_at + KMI_SECOND) {
        return KM_OK;
    }
    service->progress_shown_at = now;
    reply.working = true;
    return kmi_news_reply(&service->news, reply, (struct iovec){0}, false);
}

static void close_card(service_t *service) {
    *service->stage = KMI_LEAVING;
    kmi_news_stop_watching(&service->news);
    kmi_card_close(&service->card);
}

/* Frees the card before the client hears of it, so that the client can come straight back. */
static km_status_t finish(service_t *service, km_status_t status) {
    close_card(service);
    service->finished = true;
    service->more_follows = false;
    answer(service, status);
    return status;
}

static km_status_t open_card(service_t *service) {
    km_status_t status = service->offer->open(&service->card, service->offer->name);
    if (status == KM_OK) {
        status = kmi_news_watch(&service->news, service->card.transport);
    }
    if (status != KM_OK) {
        return finish(service, status);
    }
    Kmi__Link__Card card = KMI__LINK__CARD__INIT;
    kmi_link_reply_t reply = kmi_reply_with(true, KM_OK);
    card.default_deadline = service->card.transport->default_deadline;
    card.dram_starts_zeroed = service->card.transport->dram_starts_zeroed;
    card.can_clean_tiles = !service->card.transport->cannot_clean_tiles;
    card.checks_memory = service->card.transport->checks_memory;
    card.dies_of_wild_access = service->card.transport->dies_of_wild_access;
    card.model_revision = KMI_MODEL_REVISION;
    card.can_inspect = kmi_card_can_inspect(&service->card);
    reply.card = &card;
    return send_reply(service, &reply, 0);
}

static km_status_t read_card(service_t *service, const kmi_link_operation_t *operation) {
    for (uint64_t done = 0; done < operation->bytes; done += PIECE_BYTES) {
        size_t bytes = kmi_least(operation->bytes - done, PIECE_BYTES);
        km_status_t status =
            kmi_card_read(&service->card, operation->xy, operation->address + done, service->piece, bytes);
        if (status != KM_OK) {
            return answer(service, status);
        }
        kmi_link_reply_t reply = kmi_reply_with(true, KM_OK);
        KMI_TRY(send_reply(service, &reply, bytes));
    }
    return operation->bytes > 0 ? KM_OK : KMI_BROKEN_PROTOCOL("it read no bytes");
}

static km_status_t write_card(service_t *service, const kmi_link_operation_t *operation) {
    kmi_transport_t *transport = service->card.transport;
    for (uint64_t done = 0; done < operation->bytes; done += PIECE_BYTES) {
        size_t bytes = kmi_least(operation->bytes - done, PIECE_BYTES);
        uint64_t address = operation->address + done;
        KMI_TRY(kmi_channel_take(service->news.channel, service->piece, bytes));
        KMI_TRY(bytes >= LONG_WRITE_BYTES ? show_progress(service) : KM_OK);
        KMI_TRY(operation->kind == KMI__LINK__KIND__WRITE
                    ? kmi_card_write(&service->card, operation->xy, address, service->piece, bytes)
                    : transport->table->multicast(transport, operation->low_xy, operation->xy, address,
                                                  service->piece, bytes));
    }
    return KM_OK;
}

static km_status_t add_pin(service_t *service, size_t bytes, uint64_t *noc_address) {
    void *memory = NULL;
    KMI_TRY(kmi_mirror_check_room(&service->news.mirror, bytes));
    KMI_TRY(service->card.transport->table->pin(service->card.transport, bytes, &memory, noc_address));
    pthread_mutex_lock(&service->news.lock);
    km_status_t status = kmi_mirror_add(&service->news.mirror, memory, bytes);
    pthread_mutex_unlock(&service->news.lock);
    return status;
}

static km_status_t pin(service_t *service, size_t bytes) {
    uint64_t noc_address = 0;
    kmi_link_reply_t reply = kmi_reply_with(true, add_pin(service, bytes, &noc_address));
    reply.noc_address = noc_address;
    return send_reply(service, &reply, 0);
}

static km_status_t look_inside(service_t *service, const kmi_link_operation_t *operation) {
    kmi_transport_t *transport = service->card.transport;
    kmi_survey_t survey = {0};
    kmi_processor_view_t view = {0};
    if (!kmi_card_can_inspect(&service->card) || operation->processor >= KMI_PROCESSORS) {
        return KMI_BROKEN_PROTOCOL("it asked for a view that this card does not give");
    }
    bool whole = operation->kind == KMI__LINK__KIND__SURVEY;
    kmi_link_reply_t reply = kmi_reply_with(
        true, whole ? transport->table->survey(transport, &survey)
                    : transport->table->inspect(transport, operation->xy, operation->processor, &view));
    if (service->older_client) {
        kmi_trap_for_older_client(&view.trap);
    }
    Kmi__Link__Survey survey_message = kmi_survey_message(&survey);
    Kmi__Link__View view_message = kmi_view_message(&view);
    reply.survey = whole ? &survey_message : NULL;
    reply.view = whole ? NULL : &view_message;
    return send_reply(service, &reply, 0);
}

static km_status_t take_greeting(service_t *service, Kmi__Link__Kind kind) {
    *service->stage = KMI_SERVING;
    KMI_TRY(show_progress(service));
    switch (kind) {
    case KMI__LINK__KIND__HELLO: return open_card(service);
    case KMI__LINK__KIND__RESET: return finish(service, service->offer->reset(service->offer->name));
    default: return KMI_BROKEN_PROTOCOL("it did not begin with a greeting");
    }
}

static km_status_t carry_out(service_t *service, const kmi_link_operation_t *operation) {
    if (!service->card.transport) {
        service->older_client = operation->model_revision < KMI_MODEL_REVISION;
        return take_greeting(service, operation->kind);
    }
    if (operation->xy > KMI_XY(63, 63) || operation->low_xy > KMI_XY(63, 63) ||
        operation->address > UINT64_MAX - operation->bytes) {
        return KMI_BROKEN_PROTOCOL("it named a place that no card has");
    }
    switch (operation->kind) {
    case KMI__LINK__KIND__GOODBYE: return finish(service, KM_OK);
    case KMI__LINK__KIND__READ: return read_card(service, operation);
    case KMI__LINK__KIND__WRITE:
    case KMI__LINK__KIND__MULTICAST: return write_card(service, operation);
    case KMI__LINK__KIND__ZERO:
        return answer(service,
                      kmi_card_zero_at(&service->card, operation->xy, operation->address, operation->bytes));
    case KMI__LINK__KIND__PIN: return pin(service, operation->bytes);
    case KMI__LINK__KIND__SURVEY:
    case KMI__LINK__KIND__INSPECT: return look_inside(service, operation);
    default: return KMI_BROKEN_PROTOCOL("operation %d has no meaning here", operation->kind);
    }
}

static km_status_t take_request(service_t *service, const kmi_link_request_t *request) {
    bool writes = kmi_channel_payload_left(service->news.channel) > 0;
    pthread_mutex_lock(&service->news.lock);
    km_status_t status = kmi_link_apply(&service->news.mirror, request->changes);
    pthread_mutex_unlock(&service->news.lock);
    for (size_t index = 0; index < request->n_operations && status == KM_OK && !service->finished; index++) {
        service->more_follows = index + 1 < request->n_operations;
        status = carry_out(service, request->operations[index]);
    }
    if (status != KM_OK || !service->card.transport) {
        return status;
    }
    if (writes) {
        kmi_news_kick(&service->news);
        KMI_TRY(kmi_card_pace(&service->card, true));
    }
    return kmi_news_push(&service->news, KM_OK);
}

static km_status_t take_requests(service_t *service) {
    while (!service->finished) {
        ProtobufCMessage *message = NULL;
        KMI_TRY(kmi_channel_receive(service->news.channel, &kmi__link__request__descriptor, &message));
        km_status_t status = take_request(service, (kmi_link_request_t *)message);
        protobuf_c_message_free_unpacked(message, NULL);
        KMI_TRY(status);
    }
    return KM_OK;
}

/* Tells the client why, if it still listens, and keeps that reason as this thread's error. */
static void give_up(service_t *service, km_status_t status) {
    kmi_text_t reason = {0};
    kmi_text_add(&reason, "%s", km_last_error());
    *service->stage = KMI_LEAVING;
    kmi_set_error("the server gave up: %s", km_last_error());
    kmi_news_push(&service->news, status);
    service->stream->interrupt(service->stream);
    close_card(service);
    kmi_set_error("%s", kmi_text_string(&reason));
    kmi_text_free(&reason);
}

km_status_t kmi_serve_client(kmi_stream_t *stream, const kmi_served_card_t *offer,
                             _Atomic kmi_service_stage_t *stage) {
    service_t service = {.stream = stream, .offer = offer, .stage = stage, .piece = malloc(PIECE_BYTES)};
    pthread_mutex_init(&service.news.lock, NULL);
    km_status_t status =
        service.piece ? kmi_channel_create(stream, &service.news.channel) : KMI_OUT_OF_MEMORY("a client");
    if (status == KM_OK) {
        status = take_requests(&service);
        if (!service.finished) {
            give_up(&service, status);
        }
    }
    *stage = KMI_LEAVING;
    pthread_mutex_destroy(&service.news.lock);
    kmi_mirror_free(&service.news.mirror);
    free(service.news.channel);
    free(service.piece);
    return status;
}
