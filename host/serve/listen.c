/* Choosing where a server listens. */
#include <string.h>
#include <unistd.h>

#include "host/base/error.h"
#include "host/blackhole/open.h"
#include "host/serve/server.h"

static km_status_t serve_standard_streams(const kmi_server_t *server) {
    kmi_visit_t visit;
    kmi_stream_t *stream = NULL;
    bool unused = false;
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "stdio carries a binary protocol, and is a terminal here; use pipes, "
                         "as `ssh -T` does");
    }
    KMI_TRY(kmi_file_stream(STDIN_FILENO, STDOUT_FILENO, false, &stream));
    KMI_TRY(kmi_visit_start(&visit, server, &server->offer, stream));
    while (visit.stream) {
        if (!kmi_server_wait(server, &visit, -1, &unused)) {
            return KM_OK;
        }
    }
    return visit.status == KM_OK ? KM_OK : KMI_ERROR(visit.status, "the client was not served to the end");
}

static const char *path_after(const char *place, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(place, prefix, length) == 0 && place[length] ? place + length : NULL;
}

km_status_t kmi_serve(const kmi_server_t *server, const char *place) {
    const char *socket = path_after(place, "unix:");
    const char *gadget = path_after(place, "usb:");
    if (strcmp(place, "stdio") == 0) {
        return serve_standard_streams(server);
    }
    if (!socket && !gadget) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "cannot listen on \"%s\"; the places are unix:PATH, usb:FUNCTIONFS_DIR and stdio. There is "
            "no TCP listener: forward the socket with ssh",
            place);
    }
    /* Each client opens the card afresh, but a wrong name should not wait for the first of them. A card that
     * has hung is served all the same, since a client can reset it. */
    kmi_card_t card = {0};
    km_status_t status = server->offer.open(&card, server->offer.name);
    kmi_card_close(&card);
    if (status == KM_ERROR_INTERRUPTED) {
        return KM_OK;
    }
    KMI_TRY(status == KM_ERROR_CARD_LOST ? KM_OK : status);
    return socket ? kmi_serve_socket(server, socket) : kmi_serve_gadget(server, gadget);
}
