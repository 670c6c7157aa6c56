/* The server, with a real virtual card, against any client. */
#include "host/backend/open.h"
#include "host/serve/service.h"
#include "tests/fuzz/link_input.h"

enum { MOST_HEARD = 1 << 20 }; /* one short request can ask for gigabytes */

typedef struct {
    kmi_stream_t base;
    link_input_t input;
    size_t heard;
} client_t;

static km_status_t hear(kmi_stream_t *stream, struct iovec *parts, size_t count) {
    client_t *client = (client_t *)stream;
    for (size_t part = 0; part < count; part++) {
        client->heard += parts[part].iov_len;
    }
    return client->heard < MOST_HEARD ? KM_OK : KMI_ERROR(KM_ERROR_CARD_LOST, "the client has heard enough");
}

static km_status_t speak(kmi_stream_t *stream, void *to, size_t room, size_t *received) {
    return link_input_receive(&((client_t *)stream)->input, to, room, received);
}

static void ignore(kmi_stream_t *stream) { (void)stream; }

/* Without the start-up messages, which would take most of the time. */
static km_status_t open_quickly(kmi_card_t *card, const char *name) {
    return kmi_transport_open(name, &card->transport);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    client_t client = {{hear, speak, ignore, ignore, true, NULL, NULL}, link_input(bytes, size), 0};
    _Atomic kmi_service_stage_t stage = KMI_AWAITING_GREETING;
    kmi_serve_client(&client.base,
                     &(kmi_served_card_t){"virtual:shuffle=1", open_quickly, kmi_transport_reset}, &stage);
    return 0;
}
