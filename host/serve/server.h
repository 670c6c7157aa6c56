/* `komorebi serve`: a card offered to one client at a time. */
#ifndef KMI_SERVER_H
#define KMI_SERVER_H

#include <pthread.h>

#include "host/serve/service.h"

typedef struct {
    kmi_served_card_t offer;
    int stop;                       /* serving ends when this descriptor becomes readable */
    void (*tell)(const char *line); /* gets a line when the server is ready, and when a client leaves badly */
} kmi_server_t;

/* `place` is unix:PATH, usb:FUNCTIONFS_DIR or stdio. Blocks until told to stop, or with stdio until the one
 * client has left. */
km_status_t kmi_serve(const kmi_server_t *server, const char *place);

km_status_t kmi_serve_socket(const kmi_server_t *server, const char *path);
km_status_t kmi_serve_gadget(const kmi_server_t *server, const char *folder);

KMI_PRINTF(2, 3) void kmi_server_tell(const kmi_server_t *server, const char *format, ...);

/* One client, served by a thread of its own. Zeros mean that there is none. */
typedef struct {
    const kmi_server_t *server;
    kmi_served_card_t offer;
    kmi_stream_t *stream;
    pthread_t thread;
    _Atomic kmi_service_stage_t stage;
    int ended;  /* becomes readable when the thread has done */
    int ending; /* interrupts the thread, whose card may itself be served */
    km_status_t status;
} kmi_visit_t;

/* The visit owns the stream, even after a failure. */
km_status_t kmi_visit_start(kmi_visit_t *visit, const kmi_server_t *server, const kmi_served_card_t *offer,
                            kmi_stream_t *stream);

/* Sends the client away if it is still there, and blocks until the card is closed. */
void kmi_visit_end(kmi_visit_t *visit);

/* Blocks until the server must stop, which gives false, or until the visit has ended or `descriptor` is
 * readable; `readable` says whether it is. */
bool kmi_server_wait(const kmi_server_t *server, kmi_visit_t *visit, int descriptor, bool *readable);

#endif
