#include "host/serve/server.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/base/thread.h"

void kmi_server_tell(const kmi_server_t *server, const char *format, ...) {
    kmi_text_t line = {0};
    va_list arguments;
    va_start(arguments, format);
    kmi_text_add_list(&line, format, arguments);
    va_end(arguments);
    server->tell(kmi_text_string(&line));
    kmi_text_free(&line);
}

static void *attend(void *argument) {
    kmi_visit_t *visit = argument;
    km_interrupt_on(&visit->ending);
    visit->status = kmi_serve_client(visit->stream, &visit->offer, &visit->stage);
    if (visit->status == KM_ERROR_BUSY) {
        kmi_server_tell(visit->server, "turned a client away: the card is in use");
    } else if (visit->status != KM_OK) {
        kmi_server_tell(visit->server, "a client has gone: %s", km_last_error());
    }
    eventfd_write(visit->ended, 1);
    return NULL;
}

static void forget(kmi_visit_t *visit) {
    if (visit->ended >= 0) {
        close(visit->ended);
    }
    visit->stream->close(visit->stream);
    visit->stream = NULL;
}

km_status_t kmi_visit_start(kmi_visit_t *visit, const kmi_server_t *server, const kmi_served_card_t *offer,
                            kmi_stream_t *stream) {
    *visit =
        (kmi_visit_t){.server = server, .offer = *offer, .stream = stream, .ended = eventfd(0, EFD_CLOEXEC)};
    km_status_t status = visit->ended < 0 ? KMI_SYSTEM_ERROR("cannot take a client")
                                          : kmi_thread_start(&visit->thread, "km-serve", attend, visit);
    if (status != KM_OK) {
        forget(visit);
    }
    return status;
}

void kmi_visit_end(kmi_visit_t *visit) {
    if (visit->stream) {
        __atomic_store_n(&visit->ending, true, __ATOMIC_RELAXED);
        visit->stream->interrupt(visit->stream);
        pthread_join(visit->thread, NULL);
        forget(visit);
    }
}

bool kmi_server_wait(const kmi_server_t *server, kmi_visit_t *visit, int descriptor, bool *readable) {
    struct pollfd watched[] = {{.fd = server->stop, .events = POLLIN},
                               {.fd = visit->stream ? visit->ended : -1, .events = POLLIN},
                               {.fd = descriptor, .events = POLLIN}};
    poll(watched, KMI_COUNT(watched), -1);
    if (watched[0].revents || watched[1].revents) {
        kmi_visit_end(visit);
    }
    *readable = watched[2].revents;
    return !watched[0].revents;
}
