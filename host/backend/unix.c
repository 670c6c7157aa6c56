/* A card that `komorebi serve` offers on a Unix socket. */
#include <sys/time.h>
#include <unistd.h>

#include "host/backend/open.h"
#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/interrupt.h"
#include "host/link/client.h"
#include "host/link/socket.h"

typedef struct {
    kmi_stream_t *stream;
    char name[sizeof(struct sockaddr_un) + sizeof "unix:"];
} reached_t;

static km_status_t refuse(const char *path) {
    if (errno == EINTR) {
        return KMI_ERROR(KM_ERROR_INTERRUPTED,
                         "the call was interrupted while the server on %s took no client", path);
    }
    if (errno == ENOENT || errno == ECONNREFUSED) {
        kmi_set_error("no server listens on %s; start one with `komorebi serve --listen unix:%s`", path,
                      path);
    } else if (errno == EACCES) {
        kmi_set_error("no permission to use %s: a server's socket is private to the user who started it",
                      path);
    } else if (errno == EAGAIN) {
        kmi_set_error("the server on %s has taken no client for %d s; it may be stopped", path,
                      KMI_LINK_PATIENCE);
    } else {
        kmi_set_system_error("cannot connect to %s", path);
    }
    return KM_ERROR_NO_CARD;
}

/* It blocks while the server's queue is full. The socket's time limit cuts that wait into pieces. */
static bool connect_patiently(int socket, const struct sockaddr_un *address) {
    uint64_t until = kmi_after(kmi_now(), KMI_LINK_PATIENCE);
    while (connect(socket, (const struct sockaddr *)address, sizeof *address) != 0) {
        if (errno != EINTR && errno != EAGAIN) {
            return false;
        }
        if (kmi_now() >= until || kmi_is_interrupted()) {
            errno = kmi_now() >= until ? EAGAIN : EINTR;
            return false;
        }
    }
    return true;
}

static km_status_t reach(const char *path, reached_t *out) {
    struct sockaddr_un address;
    if (!*path) {
        return KMI_ERROR(KM_ERROR_NO_CARD, "unix needs the path of a server's socket, as in unix:/tmp/card");
    }
    int connected = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connected < 0) {
        return KMI_SYSTEM_ERROR("cannot make a socket");
    }
    const struct timeval patience = {.tv_sec = KMI_LINK_PATIENCE};
    const struct timeval piece = {.tv_usec =
                                      KMI_INTERRUPT_MILLISECONDS * (KMI_MILLISECOND / KMI_MICROSECOND)};
    setsockopt(connected, SOL_SOCKET, SO_SNDTIMEO, &piece, sizeof piece);
    setsockopt(connected, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience); /* within a frame */
    if (!kmi_socket_address(path, &address) || !connect_patiently(connected, &address)) {
        km_status_t status = refuse(path);
        close(connected);
        return status;
    }
    snprintf(out->name, sizeof out->name, "unix:%s", address.sun_path);
    return kmi_socket_stream(connected, &out->stream);
}

km_status_t kmi_unix_open(const char *detail, kmi_transport_t **out) {
    reached_t server;
    KMI_TRY(reach(detail, &server));
    return kmi_client_open(server.stream, server.name, out);
}

km_status_t kmi_unix_reset(const char *detail) {
    reached_t server;
    KMI_TRY(reach(detail, &server));
    return kmi_client_reset(server.stream, server.name);
}
