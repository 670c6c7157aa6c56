/* Opening and closing a virtual card. */
#include "host/virtual/card.h"

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/virtual/flight.h"
#include "host/virtual/host.h"
#include "host/virtual/memory.h"
#include "host/virtual/noc.h"
#include "host/virtual/open.h"
#include "host/virtual/strict/strict.h"
#include "host/virtual/timed/timed.h"

/* Tiles use the same addresses, which without a stagger would all fall into the same sets of the host's
 * caches, and without an odd number of pages between them into the same sets of its TLB. */
enum { L1_STRIDE = KMI_L1_BYTES + 7 * 4096, L1_STAGGER = 7 * 64 };

/* In seconds. What the plain card does in the first, the timed card does in the second. */
enum { DEFAULT_DEADLINE = 10, TIMED_DEADLINE = 150 };

/* For a tile that holds zeros. Its processors are in reset. */
static void start_tile(kmi_tile_t *tile, kmi_virtual_t *card, uint32_t xy, uint8_t *l1) {
    tile->card = card;
    tile->xy = xy;
    tile->l1 = l1;
    tile->flights = card->flights ? &card->flights[tile - card->tiles] : NULL;
    if (card->options.conditions.noc_dirty) {
        kmi_nius_dirty(tile);
    }
    for (uint32_t number = 0; number < KMI_PROCESSORS && card->strict; number++) {
        kmi_tile_processor(tile, number);
    }
}

static void stop_tile(kmi_tile_t *tile) {
    if (tile->engine) {
        kmi_tensix_destroy(tile->engine);
    }
}

static size_t l1_bytes(const kmi_virtual_t *card) { return (size_t)card->tile_count * L1_STRIDE; }

static void close_card(kmi_transport_t *transport) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    kmi_scheduler_stop(&card->scheduler);
    kmi_timed_stop(card);
    kmi_code_cache_stop(&card->code);
    kmi_arc_stop(&card->arc);
    kmi_ledger_stop(&card->ledger);
    for (uint32_t index = 0; index < card->tile_count; index++) {
        stop_tile(&card->tiles[index]);
    }
    for (uint32_t bank = 0; bank < card->banks; bank++) {
        kmi_bank_free(&card->dram[bank]);
    }
    for (uint32_t index = 0; index < card->pin_count; index++) {
        kmi_memory_unmap(card->pins[index].memory, card->pins[index].bytes);
    }
    pthread_mutex_destroy(&card->pinning);
    kmi_shared_pages_destroy(card->shared_pages);
    kmi_strict_destroy(card->strict);
    kmi_memory_unmap(card->flights, KMI_MOST_TILES * sizeof *card->flights);
    kmi_memory_unmap(card->l1, l1_bytes(card));
    kmi_memory_unmap(card, sizeof *card);
}

static void kick(kmi_transport_t *transport) { kmi_scheduler_kick(&((kmi_virtual_t *)transport)->scheduler); }

static km_status_t wait_for_card(kmi_transport_t *transport, uint32_t seen, uint64_t until) {
    kmi_scheduler_wait(&((kmi_virtual_t *)transport)->scheduler, seen, until);
    return KM_OK;
}

static uint64_t paused_time(kmi_transport_t *transport) {
    return kmi_pause_read(&((kmi_virtual_t *)transport)->pause);
}

#define AS_ON_SILICON                                                                                   \
    .close = close_card, .read = kmi_virtual_read, .write = kmi_virtual_write,                          \
    .multicast = kmi_virtual_multicast, .zero = kmi_virtual_zero, .pin = kmi_virtual_pin, .kick = kick, \
    .wait = wait_for_card

static const kmi_transport_table_t opaque_table = {AS_ON_SILICON};

static const kmi_transport_table_t table = {
    AS_ON_SILICON,
    .survey = kmi_virtual_survey,
    .inspect = kmi_virtual_inspect,
    .paused_time = paused_time,
    .count_tile = kmi_virtual_count_tile,
    .count_account = kmi_virtual_count_account,
    .busy_cycles = kmi_virtual_busy_cycles,
    .start_explaining = kmi_virtual_start_explaining,
    .take_explanation = kmi_virtual_take_explanation,
};

kmi_virtual_t *kmi_virtual_card(kmi_transport_t *transport) {
    return transport->table->close == close_card ? (kmi_virtual_t *)transport : NULL;
}

static km_status_t refuse_memory(const kmi_virtual_options_t *options) {
    return KMI_ERROR(
        KM_ERROR_MEMORY,
        "the host has no memory for a virtual card, which takes about %d MiB of address space; see ulimit -v",
        options->strict ? 500 : 250);
}

static bool has_flights(const kmi_tile_t *tile) { return tile->flights->count > 0; }

static bool map_memory(kmi_virtual_t *card) {
    bool delays = card->options.strict || card->options.shuffle;
    card->l1 = kmi_memory_map(l1_bytes(card));
    card->flights = delays ? kmi_memory_map(KMI_MOST_TILES * sizeof *card->flights) : NULL;
    card->strict = card->options.strict ? kmi_strict_create() : NULL;
    card->base.checks_memory = card->strict && !card->options.opaque;
    card->hooks = card->strict ? kmi_strict_hooks : (kmi_mode_hooks_t){0};
    card->hooks.carry = delays ? kmi_flights_add : NULL;
    card->hooks.has_requests = delays ? has_flights : NULL;
    return card->l1 && (card->flights || !delays) && (card->strict || !card->options.strict);
}

km_status_t kmi_virtual_open(const char *detail, kmi_transport_t **out) {
    kmi_virtual_options_t options;
    KMI_TRY(kmi_virtual_options_parse(detail, &options));
    kmi_virtual_t *card = (options.timed ? kmi_memory_map_dense : kmi_memory_map)(sizeof *card);
    if (!card) {
        return refuse_memory(&options);
    }
    card->base = (kmi_transport_t){options.opaque ? &opaque_table : &table, &card->beacon,
                                   options.timed ? TIMED_DEADLINE : DEFAULT_DEADLINE,
                                   .dram_starts_zeroed = true, .predicts_time = options.timed};
    card->base.l1_is_zeroed = !options.strict && !options.timed && !options.shuffle && !options.opaque;
    card->options = options;
    card->execute = kmi_hart_execute;
    card->opened_at = kmi_now();
    card->columns = __builtin_popcount(options.board->columns);
    card->banks = __builtin_popcount(options.board->banks);
    card->tile_count = card->columns * KMI_TENSIX_ROWS;
    pthread_mutex_init(&card->pinning, NULL);
    kmi_ledger_start(&card->ledger, card->options.threads);
    kmi_code_cache_start(&card->code, !options.interpret && !options.strict && !options.shuffle,
                         options.timed);
    kmi_arc_start(&card->arc, &card->options);
    kmi_scheduler_start(&card->scheduler, card);
    if (!map_memory(card)) {
        close_card(&card->base);
        return refuse_memory(&options);
    }
    for (uint32_t index = 0; index < card->tile_count; index++) {
        start_tile(&card->tiles[index], card, KMI_TENSIX_XY(index % card->columns, index / card->columns),
                   card->l1 + (size_t)index * L1_STRIDE + 64 + index % KMI_L1_STAGGERS * (size_t)L1_STAGGER);
    }
    if (options.timed && !kmi_timed_start(card)) {
        close_card(&card->base);
        return refuse_memory(&options);
    }
    kmi_defects_install(card);
    *out = &card->base;
    return KM_OK;
}
