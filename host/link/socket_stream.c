#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/link/stream.h"

enum { SEND_BUFFER_BYTES = 1 << 20 };

typedef struct {
    kmi_stream_t base;
    int socket;
} socket_stream_t;

static int socket_of(kmi_stream_t *stream) { return ((socket_stream_t *)stream)->socket; }

km_status_t kmi_stream_failure(void) {
    if (errno == EPIPE || errno == ECONNRESET || errno == ESHUTDOWN) {
        return KMI_ERROR(KM_ERROR_CARD_LOST, "the connection has closed");
    }
    if (errno == EAGAIN) {
        return KMI_ERROR(KM_ERROR_CARD_LOST, "the connection has stalled");
    }
    kmi_set_system_error("the connection has failed");
    return KM_ERROR_CARD_LOST;
}

static km_status_t send_parts(kmi_stream_t *stream, struct iovec *parts, size_t count) {
    while (count > 0) {
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
        ssize_t sent = sendmsg(socket_of(stream), &message, MSG_NOSIGNAL);

        if (sent < 0 && errno != EINTR) {
            return kmi_stream_failure();
        }
        kmi_skip_parts(&parts, &count, sent < 0 ? 0 : (size_t)sent);
    }
    return KM_OK;
}

static km_status_t offer(kmi_stream_t *stream, struct iovec **parts, size_t *count) {
    struct pollfd room = {.fd = socket_of(stream), .events = POLLOUT};
    do {
        struct msghdr message = {.msg_iov = *parts, .msg_iovlen = *count};
        ssize_t sent = sendmsg(socket_of(stream), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN) {
            return kmi_stream_failure();
        }
        kmi_skip_parts(parts, count, sent < 0 ? 0 : (size_t)sent);
    } while (*count > 0 && poll(&room, 1, KMI_OFFER_MILLISECONDS) > 0);
    return KM_OK;
}

static km_status_t receive(kmi_stream_t *stream, void *to, size_t room, size_t *received) {
    ssize_t count = recv(socket_of(stream), to, room, 0);
    *received = count < 0 ? 0 : (size_t)count;
    if (count == 0) {
        errno = EPIPE;
    }
    return count > 0 || errno == EINTR ? KM_OK : kmi_stream_failure();
}

static bool await(kmi_stream_t *stream, uint64_t until) {
    uint64_t left = until - kmi_least(kmi_now(), until);
    struct timespec limit = {(time_t)(left / KMI_SECOND), (long)(left % KMI_SECOND)};
    return ppoll(&(struct pollfd){.fd = socket_of(stream), .events = POLLIN}, 1,
                 until == KMI_NEVER ? NULL : &limit, NULL) > 0;
}

static void interrupt(kmi_stream_t *stream) { shutdown(socket_of(stream), SHUT_RDWR); }

static void close_stream(kmi_stream_t *stream) {
    close(socket_of(stream));
    free(stream);
}

km_status_t kmi_socket_stream(int socket, kmi_stream_t **out) {
    socket_stream_t *stream = malloc(sizeof *stream);
    if (!stream) {
        close(socket);
        return KMI_OUT_OF_MEMORY("a connection");
    }
    /* The system may grant less, which only costs speed. */
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    *stream = (socket_stream_t){{send_parts, receive, interrupt, close_stream, false, await, offer}, socket};
    *out = &stream->base;
    return KM_OK;
}
