/* The client's end against any server. It asks each kind of question in turn until the connection is lost. */
#include "host/base/clock.h"
#include "host/link/connection.h"
#include "host/transport/inspect.h"
#include "tests/fuzz/link_input.h"

enum { READ_BYTES = 8, PINNED_WORDS = 16 };

typedef struct {
    kmi_stream_t base;
    link_input_t input;
    kmi_connection_t *connection;
    kmi_beacon_t asked;
    _Atomic bool interrupted;
} server_t;

static km_status_t hear(kmi_stream_t *stream, struct iovec *parts, size_t count) {
    (void)parts, (void)count;
    kmi_beacon_advance(&((server_t *)stream)->asked);
    return KM_OK;
}

static bool has_question(kmi_connection_t *connection) {
    pthread_mutex_lock(&connection->lock);
    bool open = !kmi_list_empty(&connection->inquiries);
    pthread_mutex_unlock(&connection->lock);
    return open;
}

/* Speaking only when asked makes a run repeatable. */
static km_status_t speak(kmi_stream_t *stream, void *to, size_t room, size_t *received) {
    server_t *server = (server_t *)stream;
    for (uint32_t seen;
         seen = kmi_beacon_read(&server->asked), !server->interrupted && !has_question(server->connection);) {
        kmi_beacon_sleep(&server->asked, seen, KMI_NEVER);
    }
    return link_input_receive(&server->input, to, room, received);
}

static void interrupt(kmi_stream_t *stream) {
    ((server_t *)stream)->interrupted = true;
    hear(stream, NULL, 0);
}

/* Each answer has memory of just its size, so that the sanitizer sees an overrun. */
static void ask(kmi_connection_t *connection, size_t turn) {
    static const struct {
        Kmi__Link__Kind kind;
        size_t bytes;
    } questions[] = {{KMI__LINK__KIND__HELLO, sizeof(Kmi__Link__Card)},
                     {KMI__LINK__KIND__READ, READ_BYTES},
                     {KMI__LINK__KIND__PIN, sizeof(uint64_t)},
                     {KMI__LINK__KIND__SURVEY, sizeof(kmi_survey_t)},
                     {KMI__LINK__KIND__INSPECT, sizeof(kmi_processor_view_t)},
                     {KMI__LINK__KIND__ZERO, 1}};
    kmi_link_operation_t operation = KMI__LINK__OPERATION__INIT;
    operation.kind = questions[turn % KMI_COUNT(questions)].kind;
    operation.bytes = READ_BYTES;
    void *answer = malloc(questions[turn % KMI_COUNT(questions)].bytes);
    kmi_connection_ask(connection, &(kmi_question_t){operation, answer}, 1);
    free(answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint32_t pinned[PINNED_WORDS] = {0};
    kmi_connection_t *connection = calloc(1, sizeof *connection);
    server_t server = {{hear, speak, interrupt, interrupt, true, NULL, NULL},
                       link_input(bytes, size),
                       .connection = connection};
    KM_CHECK(kmi_mirror_add(&connection->mirror, pinned, sizeof pinned));
    KM_CHECK(kmi_connection_start(connection, &server.base, "fuzzed"));
    for (size_t turn = size > 0 ? bytes[0] / 2 : 0; kmi_connection_status(connection) == KM_OK; turn++) {
        ask(connection, turn);
    }
    kmi_connection_end(connection);
    free(connection);
    return 0;
}
