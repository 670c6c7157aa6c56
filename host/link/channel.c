#include "host/link/channel.h"

#include <string.h>

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"

/* From this size on, bytes go from the stream straight to their place. */
enum { DIRECT_BYTES = 4096 };
enum { MOST_WAITING_BYTES = 16 << 10 };

struct kmi_frame_channel {
    kmi_stream_t *stream;
    size_t payload_left, waiting_bytes;
    size_t ahead_start, ahead_end;
    uint8_t ahead[KMI_STREAM_PIECE];
    uint8_t incoming[KMI_LINK_MOST_BYTES];
    uint8_t outgoing[MOST_WAITING_BYTES + sizeof(kmi_message_header_t) + KMI_LINK_MOST_BYTES];
};

km_status_t kmi_channel_create(kmi_stream_t *stream, kmi_frame_channel_t **out) {
    *out = malloc(sizeof **out);
    if (!*out) {
        return KMI_OUT_OF_MEMORY("a connection");
    }
    memset(*out, 0, offsetof(kmi_frame_channel_t, ahead));
    (*out)->stream = stream;
    return KM_OK;
}

static km_status_t send_with(kmi_frame_channel_t *channel, const struct iovec *payload) {
    struct iovec parts[1 + KMI_PAYLOAD_PARTS] = {{channel->outgoing, channel->waiting_bytes}};
    if (payload) {
        memcpy(parts + 1, payload, KMI_PAYLOAD_PARTS * sizeof *payload);
    }
    channel->waiting_bytes = 0;
    return channel->stream->send(channel->stream, parts, payload ? KMI_COUNT(parts) : 1);
}

km_status_t kmi_channel_flush(kmi_frame_channel_t *channel) {
    return channel->waiting_bytes > 0 ? send_with(channel, NULL) : KM_OK;
}

static void append(kmi_frame_channel_t *channel, const void *bytes, size_t count) {
    if (count > 0) {
        memcpy(channel->outgoing + channel->waiting_bytes, bytes, count);
        channel->waiting_bytes += count;
    }
}

km_status_t kmi_channel_send(kmi_frame_channel_t *channel, const ProtobufCMessage *message,
                             const struct iovec *payload, bool more) {
    size_t bytes = protobuf_c_message_get_packed_size(message);
    if (bytes > KMI_LINK_MOST_BYTES) {
        return KMI_ERROR(KM_ERROR_CARD_LOST, "a message of %zu bytes is too long for the connection", bytes);
    }
    kmi_message_header_t header = {KMI_LINK_MAGIC, KMI_LINK_VERSION, bytes,
                                   payload[0].iov_len + payload[1].iov_len};
    append(channel, &header, sizeof header);
    channel->waiting_bytes += protobuf_c_message_pack(message, channel->outgoing + channel->waiting_bytes);
    if (channel->waiting_bytes + header.payload_bytes > MOST_WAITING_BYTES) {
        return send_with(channel, payload);
    }
    append(channel, payload[0].iov_base, payload[0].iov_len);
    append(channel, payload[1].iov_base, payload[1].iov_len);
    return more ? KM_OK : kmi_channel_flush(channel);
}

bool kmi_channel_has_read_ahead(const kmi_frame_channel_t *channel) {
    return channel->ahead_start < channel->ahead_end;
}

bool kmi_channel_await(kmi_frame_channel_t *channel, uint64_t until) {
    return kmi_channel_has_read_ahead(channel) || !channel->stream->await ||
           channel->stream->await(channel->stream, until);
}

/* Gives the bytes that the frame needs, as far as is known. */
static size_t frame_bytes(const kmi_frame_channel_t *channel) {
    kmi_message_header_t header = {0};
    if (channel->ahead_end - channel->ahead_start >= sizeof header) {
        memcpy(&header, channel->ahead + channel->ahead_start, sizeof header);
    }
    return sizeof header + header.message_bytes + header.payload_bytes;
}

bool kmi_channel_await_whole(kmi_frame_channel_t *channel, uint64_t until) {
    kmi_stream_t *stream = channel->stream;
    for (size_t held; (held = channel->ahead_end - channel->ahead_start) < frame_bytes(channel);) {
        size_t wanted = kmi_most(frame_bytes(channel), DIRECT_BYTES), received = 0;
        memmove(channel->ahead, channel->ahead + channel->ahead_start, held);
        channel->ahead_start = 0;
        channel->ahead_end = held;
        if (wanted > sizeof channel->ahead || !stream->await(stream, until) ||
            stream->receive(stream, channel->ahead + held, wanted - held, &received) != KM_OK) {
            return false;
        }
        channel->ahead_end += received;
    }
    return true;
}

static km_status_t read_ahead(kmi_frame_channel_t *channel) {
    kmi_stream_t *stream = channel->stream;
    size_t room = stream->takes_whole_pieces ? sizeof channel->ahead : DIRECT_BYTES;
    channel->ahead_start = channel->ahead_end = 0;
    return stream->receive(stream, channel->ahead, room, &channel->ahead_end);
}

/* Uses the stream at most once. `to` may be NULL. */
static km_status_t receive_some(kmi_frame_channel_t *channel, uint8_t *to, size_t most, size_t *out) {
    kmi_stream_t *stream = channel->stream;
    if (!kmi_channel_has_read_ahead(channel)) {
        if (to && most >= DIRECT_BYTES && !stream->takes_whole_pieces) {
            return stream->receive(stream, to, most, out);
        }
        KMI_TRY(read_ahead(channel));
    }
    *out = kmi_least(most, channel->ahead_end - channel->ahead_start);
    if (to) {
        memcpy(to, channel->ahead + channel->ahead_start, *out);
    }
    channel->ahead_start += *out;
    return KM_OK;
}

static km_status_t receive_bytes(kmi_frame_channel_t *channel, uint8_t *to, size_t bytes) {
    for (size_t done = 0, part = 0; done < bytes; done += part) {
        KMI_TRY(receive_some(channel, to + done, bytes - done, &part));
    }
    return KM_OK;
}

static km_status_t check_header(kmi_message_header_t header) {
    if (header.magic != KMI_LINK_MAGIC) {
        return KMI_ERROR(KM_ERROR_CARD_LOST, "the other end does not speak Komorebi's protocol");
    }
    if (header.version != KMI_LINK_VERSION) {
        return KMI_ERROR(
            KM_ERROR_CARD_LOST,
            "the other end speaks version %u of the protocol and this end version %d; use the same "
            "release of Komorebi on both",
            header.version, KMI_LINK_VERSION);
    }
    uint32_t longer = kmi_most(header.message_bytes, header.payload_bytes);
    return longer > KMI_LINK_MOST_BYTES ? KMI_BROKEN_PROTOCOL("it announced %u bytes, and the limit is %d",
                                                              longer, KMI_LINK_MOST_BYTES)
                                        : KM_OK;
}

km_status_t kmi_channel_receive(kmi_frame_channel_t *channel, const ProtobufCMessageDescriptor *type,
                                ProtobufCMessage **out) {
    kmi_message_header_t header;
    if (channel->payload_left > 0) {
        return KMI_BROKEN_PROTOCOL("it sent %zu bytes that belong to nothing", channel->payload_left);
    }
    KMI_TRY(receive_bytes(channel, (uint8_t *)&header, sizeof header));
    KMI_TRY(check_header(header));
    KMI_TRY(receive_bytes(channel, channel->incoming, header.message_bytes));
    channel->payload_left = header.payload_bytes;
    *out = protobuf_c_message_unpack(type, NULL, header.message_bytes, channel->incoming);
    return *out ? KM_OK
                : KMI_BROKEN_PROTOCOL("its message of %u bytes cannot be decoded", header.message_bytes);
}

size_t kmi_channel_payload_left(const kmi_frame_channel_t *channel) { return channel->payload_left; }

km_status_t kmi_channel_take(kmi_frame_channel_t *channel, void *to, size_t bytes) {
    if (bytes > channel->payload_left) {
        return KMI_BROKEN_PROTOCOL("its payload is %zu bytes short", bytes - channel->payload_left);
    }
    channel->payload_left -= bytes;
    return receive_bytes(channel, to, bytes);
}

km_status_t kmi_channel_await_payload(kmi_frame_channel_t *channel) {
    kmi_stream_t *stream = channel->stream;
    while (channel->payload_left > 0 && !kmi_channel_has_read_ahead(channel)) {
        if (!stream->await) {
            KMI_TRY(read_ahead(channel));
        } else if (stream->await(stream, KMI_NEVER)) {
            break;
        }
    }
    return KM_OK;
}

km_status_t kmi_channel_take_some(kmi_frame_channel_t *channel, void *to, size_t *taken) {
    KMI_TRY(receive_some(channel, to, channel->payload_left, taken));
    channel->payload_left -= *taken;
    return KM_OK;
}

Kmi__Link__Changes *kmi_link_collect(kmi_mirror_t *mirror, Kmi__Link__Changes *room) {
    *room = (Kmi__Link__Changes)KMI__LINK__CHANGES__INIT;
    room->n_places = room->n_values = kmi_mirror_collect(mirror);
    room->places = mirror->places;
    room->values = mirror->values;
    return room->n_places > 0 ? room : NULL;
}

km_status_t kmi_link_apply(kmi_mirror_t *mirror, const Kmi__Link__Changes *changes) {
    bool sound = !changes || (changes->n_places == changes->n_values &&
                              kmi_mirror_apply(mirror, changes->places, changes->values, changes->n_places));
    return sound ? KM_OK : KMI_BROKEN_PROTOCOL("it changed memory that is not pinned");
}
