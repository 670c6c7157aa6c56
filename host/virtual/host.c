#include "host/virtual/host.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/error.h"
#include "host/virtual/card.h"
#include "host/virtual/memory.h"
#include "host/virtual/turn.h"

enum { LEAST_SPARED_ZEROS = 4096 };

static km_status_t refuse(const kmi_trap_t *why) {
    return KMI_ERROR(KM_ERROR_ARGUMENT, "the virtual card refuses an access by the host: %s", why->words);
}

static km_status_t refuse_address(uint32_t xy, uint64_t address, uint64_t bytes, const char *verb) {
    return KMI_ERROR(KM_ERROR_ARGUMENT,
                     "the host cannot %s %" PRIu64 " bytes at 0x%" PRIx64
                     " of the virtual card's tile (%u, %u)",
                     verb, bytes, address, KMI_X(xy), KMI_Y(xy));
}

static bool is_register(kmi_virtual_t *card, uint32_t xy, uint64_t address) {
    return address >= KMI_PRIVATE_RAM && address <= UINT32_MAX && kmi_tile_at(card, xy);
}

static km_status_t access_register(kmi_virtual_t *card, uint32_t xy, uint32_t address, size_t bytes,
                                   uint32_t *value, bool writing) {
    kmi_place_t place;
    kmi_trap_t why;
    if (!kmi_place_find(card, xy, 0, 0, &place, &why)) {
        return refuse(&why);
    }
    if (bytes != 4 || address % 4 != 0) {
        return refuse_address(xy, address, bytes, writing ? "write" : "read");
    }
    if (writing && card->hooks.before_host_write) {
        card->hooks.before_host_write(place.tile);
    }
    kmi_tiles_claim(place.tile, 1);
    bool done = writing ? kmi_tile_store(place.tile, address, *value, &why)
                        : kmi_tile_load(place.tile, address, value, &why);
    bool busy = kmi_tile_busy(place.tile);
    kmi_tiles_release(place.tile, 1);
    if (writing && card->hooks.after_host_write) {
        card->hooks.after_host_write(place.tile);
    }
    if (busy) {
        kmi_scheduler_poke(&card->scheduler, place.tile);
    }
    if (done) {
        return KM_OK;
    }
    return why.words[0] ? refuse(&why) : refuse_address(xy, address, bytes, writing ? "write" : "read");
}

static km_status_t find_memory(kmi_virtual_t *card, uint32_t xy, uint64_t address, uint64_t bytes,
                               kmi_place_t *place) {
    kmi_trap_t why;
    if (xy == KMI_PCIE_XY) {
        return refuse_address(xy, address, bytes, "reach");
    }
    bool allowed = kmi_place_find(card, xy, address, bytes, place, &why) &&
                   (!card->hooks.check_host || card->hooks.check_host(card, place, &why));
    return allowed ? KM_OK : refuse(&why);
}

km_status_t kmi_virtual_read(kmi_transport_t *transport, uint32_t xy, uint64_t address, void *to,
                             size_t bytes) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    kmi_place_t place;
    if (xy == KMI_ARC_XY) {
        return kmi_arc_load(&card->arc, address, to, bytes) ? KM_OK
                                                            : refuse_address(xy, address, bytes, "read");
    }
    if (is_register(card, xy, address)) {
        uint32_t value = 0;
        KMI_TRY(access_register(card, xy, address, bytes, &value, false));
        memcpy(to, &value, sizeof value);
        return KM_OK;
    }
    KMI_TRY(find_memory(card, xy, address, bytes, &place));
    if (place.bank) {
        atomic_fetch_add_explicit(&card->host_dram_bytes_read, bytes, memory_order_relaxed);
    }
    /* Holding the tile gives a processor's fence its full meaning towards the host, at no cost to the fence.
     */
    kmi_tiles_claim(place.tile, place.tile != NULL);
    kmi_place_read(card, &place, to, bytes, NULL);
    kmi_tiles_release(place.tile, place.tile != NULL);
    return KM_OK;
}

static km_status_t write_arc(kmi_virtual_t *card, uint64_t address, const void *from, size_t bytes) {
    bool clocked = kmi_arc_powers(&card->arc, KMI_POWER_TENSIX);
    if (!kmi_arc_store(&card->arc, address, from, bytes)) {
        return refuse_address(KMI_ARC_XY, address, bytes, "write");
    }
    /* Processors that lost their clock go on where they were. */
    if (!clocked && kmi_arc_powers(&card->arc, KMI_POWER_TENSIX)) {
        for (uint32_t index = 0; index < card->tile_count; index++) {
            kmi_scheduler_poke(&card->scheduler, &card->tiles[index]);
        }
    }
    return KM_OK;
}

/* A tile that is started again gets the same code again. The shared pages that hold it stay shared. */
static bool write_around_shared(kmi_virtual_t *card, const kmi_place_t *place, const uint8_t *from,
                                size_t bytes) {
    kmi_tile_t *tile = place->tile;
    if (!tile || bytes < KMI_LEAST_SHARED_BYTES || card->hooks.note_write) {
        return false;
    }
    kmi_l1_view_t view = kmi_view_shared_pages(tile->ports.shared_pages, tile->l1);
    uint32_t start = place->address, end = start + bytes;
    if (!view.bytes || view.start < start || view.end > end ||
        memcmp(view.bytes, from + (view.start - start), view.end - view.start) != 0) {
        return false;
    }
    kmi_l1_write(card, tile, start, from, view.start - start);
    kmi_l1_write(card, tile, view.end, from + (view.end - start), end - view.end);
    kmi_scheduler_poke(&card->scheduler, tile);
    return true;
}

km_status_t kmi_virtual_write(kmi_transport_t *transport, uint32_t xy, uint64_t address, const void *from,
                              size_t bytes) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    kmi_place_t place;
    kmi_trap_t why;
    if (xy == KMI_ARC_XY) {
        return write_arc(card, address, from, bytes);
    }
    if (is_register(card, xy, address)) {
        uint32_t value = 0;
        if (bytes == sizeof value) {
            memcpy(&value, from, sizeof value);
        }
        return access_register(card, xy, address, bytes, &value, true);
    }
    KMI_TRY(find_memory(card, xy, address, bytes, &place));
    if (place.bank) {
        atomic_fetch_add_explicit(&card->host_dram_bytes_written, bytes, memory_order_relaxed);
    } else if (transport->l1_is_zeroed) {
        transport->l1_is_zeroed = false;
    }
    bool written =
        write_around_shared(card, &place, from, bytes) || kmi_place_write(card, &place, from, bytes, &why);
    return written ? KM_OK : KMI_ERROR(KM_ERROR_MEMORY, "%s", why.words);
}

/* Gives false, having written nothing, if it is not worth sharing or cannot be shared. */
static bool write_shared(kmi_virtual_t *card, const kmi_rectangle_t *rectangle, uint64_t address,
                         const void *from, size_t bytes) {
    kmi_place_t place;
    kmi_trap_t why;
    if (bytes < KMI_LEAST_SHARED_BYTES || rectangle->count <= KMI_L1_STAGGERS ||
        !kmi_place_find(card, rectangle->first->xy, address, bytes, &place, &why) ||
        (card->hooks.check_host && !card->hooks.check_host(card, &place, &why)) ||
        atomic_exchange(&card->has_shared, true) ||
        !(card->shared_pages = kmi_shared_pages_create(address, from, bytes))) {
        return false;
    }
    for (uint32_t index = 0; index < rectangle->count; index++) {
        kmi_tile_t *tile = kmi_rectangle_tile(rectangle, index);
        if (card->hooks.note_write) {
            card->hooks.note_write(tile, address, bytes);
        }
        kmi_shared_pages_give(card->shared_pages, tile->l1);
        tile->ports.shared_pages = card->shared_pages;
        kmi_scheduler_poke(&card->scheduler, tile);
    }
    kmi_shared_pages_seal(card->shared_pages);
    card->base.l1_is_zeroed = false;
    return true;
}

static bool is_zero(const uint8_t *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* Reading a page that was never written costs the host no memory, so zeros are not written over zeros. */
static km_status_t clear_l1(kmi_virtual_t *card, kmi_tile_t *tile, uint64_t address, const void *zeros,
                            size_t bytes) {
    kmi_place_t place;
    KMI_TRY(find_memory(card, tile->xy, address, bytes, &place));
    bool needed = card->hooks.note_write || KMI_WATCHING_RACES || !is_zero(place.memory, bytes);
    return needed ? kmi_virtual_write(&card->base, tile->xy, address, zeros, bytes) : KM_OK;
}

km_status_t kmi_virtual_multicast(kmi_transport_t *transport, uint32_t low_xy, uint32_t high_xy,
                                  uint64_t address, const void *from, size_t bytes) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    kmi_rectangle_t rectangle;
    kmi_trap_t why;
    if (card->strict && card->multicasts_in_flight > 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the host multicasts while a tile's multicast is under way, which can hang the NoC");
    }
    if (!kmi_rectangle_find(card, low_xy, high_xy, &rectangle, &why)) {
        return refuse(&why);
    }
    if (write_shared(card, &rectangle, address, from, bytes)) {
        return KM_OK;
    }
    bool clears = bytes > LEAST_SPARED_ZEROS && is_zero(from, bytes);
    for (uint32_t index = 0; index < rectangle.count; index++) {
        kmi_tile_t *tile = kmi_rectangle_tile(&rectangle, index);
        KMI_TRY(clears ? clear_l1(card, tile, address, from, bytes)
                       : kmi_virtual_write(transport, tile->xy, address, from, bytes));
    }
    return KM_OK;
}

km_status_t kmi_virtual_zero(kmi_transport_t *transport, uint32_t xy, uint64_t address, uint64_t bytes) {
    kmi_place_t place;
    KMI_TRY(find_memory((kmi_virtual_t *)transport, xy, address, bytes, &place));
    if (!place.bank) {
        return refuse_address(xy, address, bytes, "clear");
    }
    kmi_bank_zero(place.bank, place.address, bytes);
    return KM_OK;
}

km_status_t kmi_virtual_pin(kmi_transport_t *transport, size_t bytes, void **memory, uint64_t *noc_address) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    pthread_mutex_lock(&card->pinning);
    uint32_t index = card->pin_count;
    *memory = index < KMI_MOST_PINS && (uint64_t)bytes >> KMI_PIN_BITS == 0 ? kmi_memory_map(bytes) : NULL;
    *noc_address = KMI_FIRST_PIN_ADDRESS + ((uint64_t)index << KMI_PIN_BITS);
    if (*memory) {
        card->pins[index] = (kmi_pin_t){*memory, bytes};
        card->pin_count = index + 1;
    }
    pthread_mutex_unlock(&card->pinning);
    return *memory ? KM_OK
                   : KMI_ERROR(KM_ERROR_MEMORY,
                               "cannot pin %zu bytes of host memory; %u of the card's %d regions are in use",
                               bytes, index, KMI_MOST_PINS);
}
