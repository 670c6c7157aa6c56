/* A served card as a transport. The calls that take a stream own it, even after a failure, and block until
 * the server has answered. `name` is for messages. */
#ifndef KMI_CLIENT_H
#define KMI_CLIENT_H

#include "host/link/stream.h"
#include "host/transport/transport.h"

km_status_t kmi_client_open(kmi_stream_t *stream, const char *name, kmi_transport_t **out);

/* For tests: how long the server may be silent, in place of KMI_LINK_PATIENCE. Does not block. */
void kmi_client_set_patience(kmi_transport_t *transport, int seconds);

/* Has the server reset its card. */
km_status_t kmi_client_reset(kmi_stream_t *stream, const char *name);

#endif
