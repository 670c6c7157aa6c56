#include "host/link/client.h"

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/link/connection.h"
#include "host/link/views.h"

enum { MOST_WRITTEN = KMI_LINK_MOST_BYTES / 2, MOST_ASKED = 64 << 20 };

/* A read costs a round trip, and a write only a frame. */
enum { READ_RUN_BYTES = 192 << 10, WRITE_RUN_BYTES = 64 << 10 };

typedef struct {
    kmi_transport_t base;
    kmi_transport_table_t table;
    pthread_mutex_t pinning; /* both ends must number the pins alike */
    void *pins[KMI_MIRROR_REGIONS];
    uint64_t paused, paused_asked_at; /* under the connection's lock */
    bool older_server;
    kmi_connection_t connection;
} client_t;

static kmi_connection_t *connection_of(kmi_transport_t *transport) {
    return &((client_t *)transport)->connection;
}

static kmi_link_operation_t operation(Kmi__Link__Kind kind, uint32_t xy, uint64_t address, uint64_t bytes) {
    kmi_link_operation_t made = KMI__LINK__OPERATION__INIT;
    made.kind = kind;
    made.xy = xy;
    made.address = address;
    made.bytes = bytes;
    return made;
}

static km_status_t ask(kmi_connection_t *connection, kmi_link_operation_t operation, void *out) {
    return kmi_connection_ask(connection, &(kmi_question_t){operation, out}, 1);
}

static km_status_t read_card(kmi_transport_t *transport, uint32_t xy, uint64_t address, void *to,
                             size_t bytes) {
    for (uint64_t done = 0; done < bytes; done += MOST_ASKED) {
        KMI_TRY(ask(connection_of(transport),
                    operation(KMI__LINK__KIND__READ, xy, address + done, kmi_least(bytes - done, MOST_ASKED)),
                    (uint8_t *)to + done));
    }
    return KM_OK;
}

static km_status_t read_many(kmi_transport_t *transport, const kmi_read_t *reads, size_t count) {
    kmi_question_t questions[KMI_BATCH_OPERATIONS];
    size_t asked = 0;
    for (const kmi_read_t *read = reads; read < reads + count; read++) {
        questions[asked++] = (kmi_question_t){
            operation(KMI__LINK__KIND__READ, read->xy, read->address, read->bytes), read->to};
        if (asked == KMI_COUNT(questions) || read + 1 == reads + count) {
            KMI_TRY(kmi_connection_ask(connection_of(transport), questions, asked));
            asked = 0;
        }
    }
    return KM_OK;
}

static km_status_t zero(kmi_transport_t *transport, uint32_t xy, uint64_t address, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes; done += MOST_ASKED) {
        KMI_TRY(kmi_connection_order(
            connection_of(transport),
            operation(KMI__LINK__KIND__ZERO, xy, address + done, kmi_least(bytes - done, MOST_ASKED))));
    }
    return KM_OK;
}

static km_status_t drain(kmi_transport_t *transport) {
    return kmi_connection_drain(connection_of(transport));
}

static km_status_t post_in_parts(kmi_transport_t *transport, kmi_link_operation_t part, const uint8_t *from,
                                 size_t bytes) {
    for (size_t done = 0; done < bytes; done += part.bytes, part.address += part.bytes) {
        part.bytes = kmi_least(bytes - done, MOST_WRITTEN);
        KMI_TRY(kmi_connection_post(connection_of(transport), part, from + done));
    }
    return KM_OK;
}

static km_status_t write_card(kmi_transport_t *transport, uint32_t xy, uint64_t address, const void *from,
                              size_t bytes) {
    return post_in_parts(transport, operation(KMI__LINK__KIND__WRITE, xy, address, 0), from, bytes);
}

static km_status_t multicast(kmi_transport_t *transport, uint32_t low_xy, uint32_t high_xy, uint64_t address,
                             const void *from, size_t bytes) {
    kmi_link_operation_t whole = operation(KMI__LINK__KIND__MULTICAST, high_xy, address, 0);
    whole.low_xy = low_xy;
    return post_in_parts(transport, whole, from, bytes);
}

/* The card cannot write to the memory before it has been told the address, so no change comes too early. */
static km_status_t add_pin(client_t *client, size_t bytes, void **memory, uint64_t *noc_address) {
    kmi_connection_t *connection = &client->connection;
    size_t index = connection->mirror.region_count;
    KMI_TRY(kmi_mirror_check_room(&connection->mirror, bytes));
    KMI_TRY(ask(connection, operation(KMI__LINK__KIND__PIN, 0, 0, bytes), noc_address));
    free(client->pins[index]);
    *memory = client->pins[index] = calloc(1, bytes);
    pthread_mutex_lock(&connection->sending);
    pthread_mutex_lock(&connection->lock);
    km_status_t status =
        *memory ? kmi_mirror_add(&connection->mirror, *memory, bytes) : KMI_OUT_OF_MEMORY("pinning");
    pthread_mutex_unlock(&connection->lock);
    pthread_mutex_unlock(&connection->sending);
    if (status != KM_OK) {
        kmi_connection_lose(connection, km_last_error()); /* the server has a pin that we lack */
    }
    return status;
}

static km_status_t pin(kmi_transport_t *transport, size_t bytes, void **memory, uint64_t *noc_address) {
    client_t *client = (client_t *)transport;
    pthread_mutex_lock(&client->pinning);
    km_status_t status = add_pin(client, bytes, memory, noc_address);
    pthread_mutex_unlock(&client->pinning);
    return status;
}

/* The server kicks its card after every request that writes. */
static void kick(kmi_transport_t *transport) { kmi_connection_kick(connection_of(transport)); }

static km_status_t wait_for_card(kmi_transport_t *transport, uint32_t seen, uint64_t until) {
    return kmi_connection_wait(connection_of(transport), seen, until);
}

static km_status_t survey(kmi_transport_t *transport, kmi_survey_t *out) {
    return ask(connection_of(transport), operation(KMI__LINK__KIND__SURVEY, 0, 0, 0), out);
}

static km_status_t inspect(kmi_transport_t *transport, uint32_t xy, uint32_t processor,
                           kmi_processor_view_t *out) {
    kmi_link_operation_t question = operation(KMI__LINK__KIND__INSPECT, xy, 0, 0);
    question.processor = processor;
    KMI_TRY(ask(connection_of(transport), question, out));
    if (((client_t *)transport)->older_server) {
        kmi_trap_from_older_server(&out->trap);
    }
    return KM_OK;
}

/* The server reports in lumps, and a stopwatch credits no more than has passed since its last lap. So the
 * lumps are handed out no faster than time passes. */
static uint64_t paused_time(kmi_transport_t *transport) {
    client_t *client = (client_t *)transport;
    pthread_mutex_lock(&client->connection.lock);
    uint64_t now = kmi_now();
    uint64_t reported = kmi_most(client->connection.paused_nanoseconds, client->paused);
    uint64_t paused = client->paused = kmi_least(reported, client->paused + (now - client->paused_asked_at));
    client->paused_asked_at = now;
    pthread_mutex_unlock(&client->connection.lock);
    return paused;
}

/* The server powers the card up for each client, and down after it. */
static km_status_t leave_power(kmi_transport_t *transport, uint32_t flags) {
    (void)flags;
    return kmi_connection_status(connection_of(transport));
}

static void hurry(kmi_transport_t *transport) { kmi_connection_hurry(connection_of(transport)); }

static void free_client(client_t *client) {
    kmi_connection_end(&client->connection);
    for (size_t index = 0; index < KMI_COUNT(client->pins); index++) {
        free(client->pins[index]);
    }
    pthread_mutex_destroy(&client->pinning);
    free(client);
}

static void close_card(kmi_transport_t *transport) {
    if (!connection_of(transport)->lost) {
        ask(connection_of(transport), operation(KMI__LINK__KIND__GOODBYE, 0, 0, 0), NULL);
    }
    free_client((client_t *)transport);
}

/* What cannot even greet is no card, rather than one that was lost. */
static km_status_t greet(kmi_stream_t *stream, const char *name, Kmi__Link__Kind kind, Kmi__Link__Card *card,
                         client_t **out) {
    client_t *client = calloc(1, sizeof *client);
    if (!client) {
        stream->close(stream);
        return KMI_OUT_OF_MEMORY("a card");
    }
    pthread_mutex_init(&client->pinning, NULL);
    km_status_t status = kmi_connection_start(&client->connection, stream, name);
    if (status == KM_OK) {
        kmi_link_operation_t greeting = operation(kind, 0, 0, 0);
        greeting.model_revision = KMI_MODEL_REVISION;
        status = ask(&client->connection, greeting, card);
    }
    if (status != KM_OK) {
        bool stranger = status == KM_ERROR_CARD_LOST && client->connection.answers == 0;
        free_client(client);
        return stranger ? KM_ERROR_NO_CARD : status;
    }
    *out = client;
    return KM_OK;
}

km_status_t kmi_client_open(kmi_stream_t *stream, const char *name, kmi_transport_t **out) {
    client_t *client = NULL;
    Kmi__Link__Card card = KMI__LINK__CARD__INIT;
    KMI_TRY(greet(stream, name, KMI__LINK__KIND__HELLO, &card, &client));
    client->older_server = card.model_revision < KMI_MODEL_REVISION;
    client->table = (kmi_transport_table_t){
        .close = close_card,
        .read = read_card,
        .read_many = read_many,
        .write = write_card,
        .multicast = multicast,
        .zero = zero,
        .pin = pin,
        .kick = kick,
        .wait = wait_for_card,
        .set_power = leave_power,
        .drain = drain,
        .hurry = hurry,
    };
    if (card.can_inspect) {
        client->table.survey = survey;
        client->table.inspect = inspect;
        client->table.paused_time = paused_time;
    }
    client->base = (kmi_transport_t){.table = &client->table,
                                     .beacon = &client->connection.stirred,
                                     .default_deadline = card.default_deadline,
                                     .read_run_bytes = READ_RUN_BYTES,
                                     .write_run_bytes = WRITE_RUN_BYTES,
                                     .is_remote = true,
                                     .dram_starts_zeroed = card.dram_starts_zeroed,
                                     .checks_memory = card.checks_memory,
                                     .dies_of_wild_access = card.dies_of_wild_access,
                                     .cannot_clean_tiles = !card.can_clean_tiles};
    *out = &client->base;
    return KM_OK;
}

void kmi_client_set_patience(kmi_transport_t *transport, int seconds) {
    connection_of(transport)->patience = seconds;
}

km_status_t kmi_client_reset(kmi_stream_t *stream, const char *name) {
    client_t *client = NULL;
    KMI_TRY(greet(stream, name, KMI__LINK__KIND__RESET, NULL, &client));
    free_client(client);
    return KM_OK;
}
