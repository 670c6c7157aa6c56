#include "host/backend/usb_stream.h"

#include <pthread.h>
#include <string.h>

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"

enum { DEPTH = 4, MILLISECONDS = 1000 };

typedef struct {
    struct libusb_transfer *transfer;
    bool submitted; /* and not yet awaited */
    int completed;
    uint8_t bytes[KMI_STREAM_PIECE];
} slot_t;

/* Transfers on one endpoint end in the order in which they began. */
typedef struct {
    slot_t slots[DEPTH];
    size_t turn;
} ring_t;

typedef struct {
    kmi_stream_t base;
    kmi_usb_device_t device;
    pthread_mutex_t lock; /* keeps a submission from slipping past an interruption */
    bool interrupted;
    ring_t input, output;
} usb_stream_t;

static void LIBUSB_CALL note_completion(struct libusb_transfer *transfer) {
    __atomic_store_n(&((slot_t *)transfer->user_data)->completed, 1, __ATOMIC_RELEASE);
}

/* An unplugging shows as any of several errors, depending on the moment. */
static km_status_t fail(int code) {
    if (code == LIBUSB_TRANSFER_TIMED_OUT) {
        return KMI_ERROR(KM_ERROR_CARD_LOST, "the connection has taken nothing for %d s", KMI_LINK_PATIENCE);
    }
    return KMI_ERROR(KM_ERROR_CARD_LOST,
                     "the connection has broken (%s): the cable is out, or the server has stopped",
                     libusb_error_name(code));
}

static km_status_t submit(usb_stream_t *stream, slot_t *slot, bool sending, size_t bytes) {
    libusb_fill_bulk_transfer(slot->transfer, stream->device.handle,
                              sending ? stream->device.output : stream->device.input, slot->bytes, (int)bytes,
                              note_completion, slot, sending ? KMI_LINK_PATIENCE * MILLISECONDS : 0);
    /* The server's transfer ends only when it is full, or at a packet that is not. */
    slot->transfer->flags = sending && bytes < KMI_STREAM_PIECE ? LIBUSB_TRANSFER_ADD_ZERO_PACKET : 0;
    slot->completed = 0;
    pthread_mutex_lock(&stream->lock);
    int code = stream->interrupted ? LIBUSB_ERROR_INTERRUPTED : libusb_submit_transfer(slot->transfer);
    slot->submitted = code == LIBUSB_SUCCESS;
    pthread_mutex_unlock(&stream->lock);
    return code == LIBUSB_SUCCESS ? KM_OK : fail(code);
}

/* Gives the transfer's status; a slot that is free counts as completed. */
static int await(usb_stream_t *stream, slot_t *slot) {
    if (!slot->submitted) {
        return LIBUSB_TRANSFER_COMPLETED;
    }
    while (!__atomic_load_n(&slot->completed, __ATOMIC_ACQUIRE)) {
        libusb_handle_events_completed(stream->device.context, &slot->completed);
    }
    pthread_mutex_lock(&stream->lock);
    slot->submitted = false;
    pthread_mutex_unlock(&stream->lock);
    return slot->transfer->status;
}

static km_status_t next_slot(usb_stream_t *stream, ring_t *ring, slot_t **out) {
    *out = &ring->slots[ring->turn++ % DEPTH];
    int code = await(stream, *out);
    return code == LIBUSB_TRANSFER_COMPLETED ? KM_OK : fail(code);
}

static bool is_free_soon(usb_stream_t *stream, slot_t *slot) {
    uint64_t until = kmi_now() + KMI_OFFER_MILLISECONDS * KMI_MILLISECOND;
    while (slot->submitted && !__atomic_load_n(&slot->completed, __ATOMIC_ACQUIRE)) {
        struct timeval piece = {.tv_usec = (long)KMI_OFFER_MILLISECONDS * MILLISECONDS};
        if (kmi_now() >= until) {
            return false;
        }
        libusb_handle_events_timeout_completed(stream->device.context, &piece, &slot->completed);
    }
    return true;
}

static km_status_t offer(kmi_stream_t *base, struct iovec **parts, size_t *count) {
    usb_stream_t *stream = (usb_stream_t *)base;
    while (*count > 0 && is_free_soon(stream, &stream->output.slots[stream->output.turn % DEPTH])) {
        slot_t *slot = NULL;
        size_t filled = 0;
        KMI_TRY(next_slot(stream, &stream->output, &slot));
        while (*count > 0 && filled < sizeof slot->bytes) {
            size_t bytes = kmi_least((*parts)->iov_len, sizeof slot->bytes - filled);
            memcpy(slot->bytes + filled, (*parts)->iov_base, bytes);
            filled += bytes;
            kmi_skip_parts(parts, count, bytes);
        }
        KMI_TRY(submit(stream, slot, true, filled));
    }
    return KM_OK;
}

static km_status_t receive(kmi_stream_t *base, void *to, size_t room, size_t *received) {
    usb_stream_t *stream = (usb_stream_t *)base;
    slot_t *slot = NULL;
    KMI_TRY(next_slot(stream, &stream->input, &slot));
    *received = kmi_least(slot->transfer->actual_length, room);
    memcpy(to, slot->bytes, *received);
    return submit(stream, slot, false, sizeof slot->bytes);
}

static slot_t *slot_at(usb_stream_t *stream, size_t index) {
    return index < DEPTH ? &stream->input.slots[index] : &stream->output.slots[index - DEPTH];
}

static void interrupt(kmi_stream_t *base) {
    usb_stream_t *stream = (usb_stream_t *)base;
    pthread_mutex_lock(&stream->lock);
    for (size_t index = 0; index < 2 * DEPTH && !stream->interrupted; index++) {
        if (slot_at(stream, index)->submitted) {
            libusb_cancel_transfer(slot_at(stream, index)->transfer);
        }
    }
    stream->interrupted = true;
    pthread_mutex_unlock(&stream->lock);
}

static void close_device(kmi_usb_device_t device) {
    libusb_release_interface(device.handle, device.interface);
    libusb_close(device.handle);
    libusb_exit(device.context);
}

static void close_stream(kmi_stream_t *base) {
    usb_stream_t *stream = (usb_stream_t *)base;
    interrupt(base);
    for (size_t index = 0; index < 2 * DEPTH; index++) {
        await(stream, slot_at(stream, index));
        libusb_free_transfer(slot_at(stream, index)->transfer);
    }
    close_device(stream->device);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

static km_status_t start_transfers(usb_stream_t *stream) {
    for (size_t index = 0; index < 2 * DEPTH; index++) {
        slot_t *slot = slot_at(stream, index);
        slot->transfer = libusb_alloc_transfer(0);
        if (!slot->transfer) {
            return KMI_OUT_OF_MEMORY("a USB transfer");
        }
        KMI_TRY(index < DEPTH ? submit(stream, slot, false, sizeof slot->bytes) : KM_OK);
    }
    return KM_OK;
}

km_status_t kmi_usb_stream(kmi_usb_device_t device, kmi_stream_t **out) {
    usb_stream_t *stream = calloc(1, sizeof *stream);
    if (!stream) {
        close_device(device);
        return KMI_OUT_OF_MEMORY("a connection");
    }
    stream->base = (kmi_stream_t){NULL, receive, interrupt, close_stream, true, NULL, offer};
    stream->device = device;
    pthread_mutex_init(&stream->lock, NULL);
    km_status_t status = start_transfers(stream);
    if (status != KM_OK) {
        close_stream(&stream->base);
        return status;
    }
    *out = &stream->base;
    return KM_OK;
}
