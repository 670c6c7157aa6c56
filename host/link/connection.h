/* The client's end of the protocol: it gathers operations into requests, and takes in the replies. Any thread
 * may call, several at once. Once the connection has failed, every call gives KM_ERROR_CARD_LOST with the
 * first reason.
 *
 * A thread that waits for a reply receives it itself if it can, which saves a hand-over. The connection's own
 * thread receives whenever no other has done so for a millisecond, and takes every frame that is long or has
 * come only in part. So no other thread is ever stuck in the stream: they all wait in questions.c. */
#ifndef KMI_CONNECTION_H
#define KMI_CONNECTION_H

#include <pthread.h>

#include "host/base/beacon.h"
#include "host/base/list.h"
#include "host/link/backlog.h"
#include "host/link/channel.h"

enum { KMI_BATCH_OPERATIONS = 256, KMI_BATCH_BYTES = 32 << 10, KMI_REASON_BYTES = 1024 };

/* The answer goes to `out`: the bytes of a READ, the address of a PIN, a kmi_survey_t, a
 * kmi_processor_view_t, or for HELLO a Kmi__Link__Card. With NULL it is dropped. */
typedef struct {
    kmi_link_operation_t operation;
    void *out;
} kmi_question_t;

/* Questions that were asked together. It lies on the asking thread's stack, and is under `answering`. */
typedef struct {
    kmi_link_t link;
    const kmi_question_t *next, *end;
    size_t bytes_received; /* for `next` */
    km_status_t status;    /* the first failure */
    char error[KMI_REASON_BYTES];
    _Atomic bool ended;
    bool is_orphan; /* nobody waits for it, and whoever ends it frees it */
} kmi_inquiry_t;

typedef struct {
    kmi_stream_t *stream;
    kmi_backlog_t backlog;
    kmi_frame_channel_t *channel;
    char name[160];
    kmi_beacon_t stirred, answered;
    _Atomic uint64_t paused_nanoseconds;
    _Atomic uint32_t answers, progress; /* the second also counts the server's word that it is at work */
    _Atomic uint64_t silent_at; /* 1 more than the progress at which the server was last found silent */
    _Atomic int patience;       /* in seconds, once the server has been heard */
    _Atomic bool heard, lost;
    _Atomic bool hurried; /* the client is leaving, and allows the server only KMI_LINK_LAST_PATIENCE */

    pthread_mutex_t lock; /* taken last, and never held while blocked */
    kmi_link_t inquiries;
    kmi_mirror_t mirror;
    char reason[KMI_REASON_BYTES];

    pthread_mutex_t answering; /* never held while blocked, so that a question can be given up at once */

    pthread_mutex_t receiving;
    pthread_t thread;
    bool has_thread;
    kmi_beacon_t summons;
    _Atomic uint64_t attended_at; /* by another thread than the connection's */
    _Atomic bool contested;       /* a thread sleeps because it could not receive */

    pthread_mutex_t sending;
    _Atomic uint64_t kicked_at; /* 0 if a thread has waited since */
    _Atomic bool held_back;     /* a kick has left operations queued... */
    _Atomic bool ticking;       /* ...which it may while the connection's thread is sure to wake soon */
    size_t operation_count, payload_bytes;
    kmi_link_operation_t operations[KMI_BATCH_OPERATIONS];
    uint8_t payload[KMI_BATCH_BYTES];
} kmi_connection_t;

/* `connection` starts as zeros and owns the stream. End it even after a failure. */
km_status_t kmi_connection_start(kmi_connection_t *connection, kmi_stream_t *stream, const char *name);
void kmi_connection_end(kmi_connection_t *connection);

/* Queues a WRITE or a MULTICAST with its bytes, at most half of KMI_LINK_MOST_BYTES. */
km_status_t kmi_connection_post(kmi_connection_t *connection, kmi_link_operation_t operation,
                                const void *bytes);

/* Sends what is queued. When kicks follow each other closely, it gathers them for up to a millisecond. */
void kmi_connection_kick(kmi_connection_t *connection);

/* Sends what is queued, and blocks as a transport's `wait` does, on `stirred`. */
km_status_t kmi_connection_wait(kmi_connection_t *connection, uint32_t seen, uint64_t until);

/* Blocks until all the questions, of which there is at least one, are answered. host/transport/silence.h says
 * what the thread does meanwhile. After KM_ERROR_INTERRUPTED nothing more is written for them. */
km_status_t kmi_connection_ask(kmi_connection_t *connection, const kmi_question_t *questions, size_t count);

/* Sends a ZERO, and does not wait for the answer. If that is a failure, the connection is lost. */
km_status_t kmi_connection_order(kmi_connection_t *connection, kmi_link_operation_t operation);

/* Blocks in the same way as a question, until the backlog is empty. */
km_status_t kmi_connection_drain(kmi_connection_t *connection);

km_status_t kmi_connection_status(kmi_connection_t *connection);

/* For a client that is leaving. Blocks for up to KMI_LINK_LAST_PATIENCE if another thread waits for the
 * server. From then on an interrupt loses a connection whose server is silent. */
void kmi_connection_hurry(kmi_connection_t *connection);

/* ---- Between connection.c, questions.c and replies.c ---- */

/* Lists the inquiry, unless this fails, and sends the questions. */
km_status_t kmi_connection_send_questions(kmi_connection_t *connection, kmi_inquiry_t *inquiry,
                                          const kmi_question_t *questions, size_t count);

/* Like kmi_beacon_sleep, but receives meanwhile if no other thread does. */
void kmi_connection_attend(kmi_connection_t *connection, kmi_beacon_t *beacon, uint32_t seen, uint64_t until);

/* The first reason stays. */
void kmi_connection_lose(kmi_connection_t *connection, const char *reason);

/* With `receiving` held: blocks for one reply. After a failure it ends every inquiry, and gives false. */
bool kmi_connection_receive(kmi_connection_t *connection);

#endif
