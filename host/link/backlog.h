/* A stream whose `send` never waits long. What a silent server does not take is kept in memory, and a thread
 * sends it when the server goes on. So a write is never half done, and holds nobody up. */
#ifndef KMI_BACKLOG_H
#define KMI_BACKLOG_H

#include <pthread.h>

#include "host/base/beacon.h"
#include "host/base/list.h"
#include "host/link/stream.h"

typedef struct {
    kmi_stream_t base; /* for a channel; it cannot be interrupted or closed */
    kmi_stream_t *stream;
    kmi_beacon_t *emptied;
    _Atomic uint32_t progress; /* rises whenever the server takes something that was kept */
    _Atomic bool in_use;       /* then only the thread sends, and touches `broken` */

    pthread_mutex_t lock;
    kmi_link_t pieces;
    pthread_t thread;
    bool has_thread, broken;
} kmi_backlog_t;

/* `backlog` starts as zeros, and borrows the other two. It advances the beacon when `in_use` has fallen. */
void kmi_backlog_start(kmi_backlog_t *backlog, kmi_stream_t *stream, kmi_beacon_t *emptied);

/* Interrupt the stream first. */
void kmi_backlog_end(kmi_backlog_t *backlog);

#endif
