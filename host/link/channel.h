/* Frames on a stream. A frame is a header, a message of link.proto, and a payload of raw bytes, which
 * travels outside the message so that it is not copied. One thread may send while another receives. */
#ifndef KMI_CHANNEL_H
#define KMI_CHANNEL_H

#include "host/link/link.pb-c.h"
#include "host/link/stream.h"
#include "host/transport/mirror.h"

enum {
    KMI_LINK_MAGIC = 'K' | 'M' << 8,
    KMI_LINK_VERSION = 1,
    KMI_LINK_MOST_BYTES = 1 << 20, /* of a message, and of a payload */
    KMI_PAYLOAD_PARTS = 2,
};

/* Little-endian, like the card. The first two fields stay as they are in every version. */
typedef struct {
    uint16_t magic, version;
    uint32_t message_bytes, payload_bytes;
} kmi_message_header_t;

typedef struct kmi_frame_channel kmi_frame_channel_t;

typedef Kmi__Link__Operation kmi_link_operation_t;
typedef Kmi__Link__Request kmi_link_request_t;
typedef Kmi__Link__Reply kmi_link_reply_t;

/* Borrows the stream. The caller frees the channel with free. */
km_status_t kmi_channel_create(kmi_stream_t *stream, kmi_frame_channel_t **out);

/* `payload` has KMI_PAYLOAD_PARTS entries. With `more`, a small frame waits for the next. */
km_status_t kmi_channel_send(kmi_frame_channel_t *channel, const ProtobufCMessage *message,
                             const struct iovec *payload, bool more);

/* Sends the frames that wait. */
km_status_t kmi_channel_flush(kmi_frame_channel_t *channel);

/* Whether a frame has begun to arrive by that moment. Always true on a stream that cannot tell. */
bool kmi_channel_await(kmi_frame_channel_t *channel, uint64_t until);
bool kmi_channel_has_read_ahead(const kmi_frame_channel_t *channel);

/* For a stream that can tell: whether a whole frame has arrived by that moment, so that taking it will not
 * block. False at once for a long frame, and on a stream that has failed. */
bool kmi_channel_await_whole(kmi_frame_channel_t *channel, uint64_t until);

/* Blocks for the next frame, once the last one's payload has been taken. The caller frees the message with
 * protobuf_c_message_free_unpacked. What is not a sound frame of this version is KM_ERROR_CARD_LOST. */
km_status_t kmi_channel_receive(kmi_frame_channel_t *channel, const ProtobufCMessageDescriptor *type,
                                ProtobufCMessage **out);

size_t kmi_channel_payload_left(const kmi_frame_channel_t *channel);

/* Blocks for the next bytes of the frame's payload. */
km_status_t kmi_channel_take(kmi_frame_channel_t *channel, void *to, size_t bytes);

/* The same in two halves. The first blocks until some of the payload has come, if any is left. The second
 * then takes what it can without blocking, and drops it if `to` is NULL. */
km_status_t kmi_channel_await_payload(kmi_frame_channel_t *channel);
km_status_t kmi_channel_take_some(kmi_frame_channel_t *channel, void *to, size_t *taken);

/* Collects the mirror's changes into `room` and gives that, or NULL if there are none. */
Kmi__Link__Changes *kmi_link_collect(kmi_mirror_t *mirror, Kmi__Link__Changes *room);

/* Accepts NULL. */
km_status_t kmi_link_apply(kmi_mirror_t *mirror, const Kmi__Link__Changes *changes);

#define KMI_BROKEN_PROTOCOL(...) \
    (kmi_set_error(__VA_ARGS__), \
     KMI_ERROR(KM_ERROR_CARD_LOST, "the other end broke the protocol: %s", km_last_error()))

#endif
