/* Bytes in both directions between a client and a server. One thread may send while another receives.
 * Every failure is KM_ERROR_CARD_LOST, worded as a clause about "the connection". */
#ifndef KMI_STREAM_H
#define KMI_STREAM_H

#include <stdbool.h>
#include <sys/uio.h>

#include <komorebi/host/status.h>

enum {
    KMI_LINK_PATIENCE = 30,       /* seconds that a client allows a server to be unresponsive */
    KMI_LINK_FIRST_PATIENCE = 10, /* and to show that it is a server at all */
    KMI_LINK_LAST_PATIENCE = 3,   /* and once the session is closing */
    KMI_OFFER_MILLISECONDS = 20,
    KMI_STREAM_PIECE = 1 << 16,
};

typedef struct kmi_stream kmi_stream_t;

struct kmi_stream {
    /* Blocks until all the parts are on their way. It may change `parts`. */
    km_status_t (*send)(kmi_stream_t *stream, struct iovec *parts, size_t count);
    /* Blocks until something has come, which may be nothing but an empty packet. */
    km_status_t (*receive)(kmi_stream_t *stream, void *to, size_t room, size_t *received);
    /* From any thread: makes calls that are blocked, and all later ones, fail. */
    void (*interrupt)(kmi_stream_t *stream);
    void (*close)(kmi_stream_t *stream);
    bool takes_whole_pieces; /* `room` must be KMI_STREAM_PIECE, because USB cannot split a packet */
    /* Optional: blocks until `receive` would not, and says so, or until that moment. */
    bool (*await)(kmi_stream_t *stream, uint64_t until);
    /* Optional, and a client then needs no `send`: moves past what the other end takes, and returns once that
     * is all, or once it has taken nothing for KMI_OFFER_MILLISECONDS. */
    km_status_t (*offer)(kmi_stream_t *stream, struct iovec **parts, size_t *count);
};

/* The stream owns the socket, even after a failure. */
km_status_t kmi_socket_stream(int socket, kmi_stream_t **out);

/* For pipes and USB endpoint files, which it borrows. Only a signal interrupts a transfer on those, so this
 * takes over SIGUSR1: it is for the server's process, never for a user's. */
km_status_t kmi_file_stream(int input, int output, bool packets, kmi_stream_t **out);

/* Moves past `bytes` of the parts, and past any that are empty. */
static inline void kmi_skip_parts(struct iovec **parts, size_t *count, size_t bytes) {
    for (; *count > 0 && bytes >= (*parts)->iov_len; ++*parts, --*count) {
        bytes -= (*parts)->iov_len;
    }
    if (*count > 0) {
        (*parts)->iov_base = (char *)(*parts)->iov_base + bytes;
        (*parts)->iov_len -= bytes;
    }
}

/* Words errno as a failure of the connection. */
km_status_t kmi_stream_failure(void);

#endif
