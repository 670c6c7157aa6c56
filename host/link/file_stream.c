#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/link/stream.h"

enum { SMALLEST_PACKET = 64, SIGNAL_MICROSECONDS = 1000 };

typedef struct {
    int file;
    bool transferring;
    pthread_t thread;
} direction_t;

typedef struct {
    kmi_stream_t base;
    pthread_mutex_t lock;
    bool interrupted;
    direction_t input, output;
} file_stream_t;

static void do_nothing(int signal) { (void)signal; }

/* False once the stream has been interrupted. */
static bool mark(file_stream_t *stream, direction_t *direction, bool transferring) {
    pthread_mutex_lock(&stream->lock);
    bool open = !stream->interrupted;
    direction->transferring = transferring && open;
    direction->thread = pthread_self();
    pthread_mutex_unlock(&stream->lock);
    return open;
}

static km_status_t transfer(file_stream_t *stream, direction_t *direction, void *bytes, size_t count,
                            size_t *moved) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    while (mark(stream, direction, true)) {
        bool reading = direction == &stream->input;
        ssize_t result = reading ? read(direction->file, bytes, count) : write(direction->file, bytes, count);
        int failure = errno;
        mark(stream, direction, false);
        if (result > 0 || (result == 0 && stream->base.takes_whole_pieces)) {
            *moved = (size_t)result;
            return KM_OK;
        }
        if (result == 0 || failure != EINTR) {
            errno = result == 0 ? EPIPE : failure;
            return kmi_stream_failure();
        }
    }
    errno = EPIPE;
    return kmi_stream_failure();
}

static km_status_t send_parts(kmi_stream_t *base, struct iovec *parts, size_t count) {
    file_stream_t *stream = (file_stream_t *)base;
    size_t sent = 0;
    while (count > 0) {
        size_t bytes = kmi_least(parts->iov_len, KMI_STREAM_PIECE);
        KMI_TRY(transfer(stream, &stream->output, parts->iov_base, bytes, &sent));
        kmi_skip_parts(&parts, &count, sent);
    }
    /* The host's transfer ends only at a packet that is not full. */
    bool may_be_full = base->takes_whole_pieces && sent % SMALLEST_PACKET == 0;
    return may_be_full ? transfer(stream, &stream->output, &sent, 0, &sent) : KM_OK;
}

static km_status_t receive(kmi_stream_t *base, void *to, size_t room, size_t *received) {
    file_stream_t *stream = (file_stream_t *)base;
    return transfer(stream, &stream->input, to, room, received);
}

static bool signal_transfer(const direction_t *direction) {
    return direction->transferring && pthread_kill(direction->thread, SIGUSR1) == 0;
}

/* A signal that comes just before the system call is lost, so they are sent until the thread is out. */
static void interrupt(kmi_stream_t *base) {
    file_stream_t *stream = (file_stream_t *)base;
    for (;; usleep(SIGNAL_MICROSECONDS)) {
        pthread_mutex_lock(&stream->lock);
        stream->interrupted = true;
        bool reading = signal_transfer(&stream->input);
        bool writing = signal_transfer(&stream->output);
        pthread_mutex_unlock(&stream->lock);
        if (!reading && !writing) {
            return;
        }
    }
}

static void close_stream(kmi_stream_t *base) {
    pthread_mutex_destroy(&((file_stream_t *)base)->lock);
    free(base);
}

km_status_t kmi_file_stream(int input, int output, bool packets, kmi_stream_t **out) {
    file_stream_t *stream = malloc(sizeof *stream);
    if (!stream) {
        return KMI_OUT_OF_MEMORY("a connection");
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    *stream = (file_stream_t){.base = {send_parts, receive, interrupt, close_stream, packets, NULL, NULL},
                              .input.file = input,
                              .output.file = output};
    pthread_mutex_init(&stream->lock, NULL);
    *out = &stream->base;
    return KM_OK;
}
