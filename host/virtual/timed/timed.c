#include <sched.h>
#include <string.h>

#include "host/base/error.h"
#include "host/virtual/memory.h"
#include "host/virtual/timed/state.h"

/* Events, or their worth, between two looks at what the host wants: about a fifth of a millisecond. */
enum { SLICE = 4000 };

/* Gives false if nothing is left to happen. */
static bool fire_next(kmi_timed_t *timed) {
    kmi_timer_t *timer = kmi_calendar_take(&timed->calendar);
    if (timer) {
        timer->fire(timed, timer);
        timed->work++;
    }
    timed->idle_spells += timed->calendar.count == 0;
    return timed->calendar.count > 0;
}

/* It stops as soon as the host has something to hear of, so that the host's answer finds the card as it was.
 */
static bool advance(kmi_virtual_t *card) {
    kmi_timed_t *timed = card->timed;
    uint32_t seen = kmi_beacon_read(&card->beacon);
    bool more = true;
    while (timed->waiting_hosts > 0) {
        sched_yield();
    }
    pthread_mutex_lock(&timed->lock);
    for (timed->work = 0; more && timed->work < SLICE && kmi_beacon_read(&card->beacon) == seen;) {
        more = fire_next(timed);
    }
    kmi_journals_condense(timed);
    timed->shown_cycle = timed->calendar.now;
    pthread_mutex_unlock(&timed->lock);
    return more;
}

static void notice(kmi_tile_t *tile) {
    kmi_timed_t *timed = tile->card->timed;
    pthread_mutex_lock(&timed->lock);
    kmi_tile_take(tile);
    kmi_timed_notice(kmi_timed_tile(tile));
    kmi_tiles_release(tile, 1);
    pthread_mutex_unlock(&timed->lock);
}

static void lock_for_host(kmi_timed_t *timed) {
    timed->waiting_hosts++;
    pthread_mutex_lock(&timed->lock);
    timed->waiting_hosts--;
}

static bool has_requests(const kmi_tile_t *tile) { return kmi_timed_tile(tile)->transactions > 0; }

static void before_host_write(kmi_tile_t *tile) { lock_for_host(tile->card->timed); }

/* On silicon a reset tile's requests have long ended when the host's next access arrives. */
static void after_host_write(kmi_tile_t *tile) {
    kmi_timed_t *timed = tile->card->timed;
    while (tile->released == 0 && has_requests(tile) && fire_next(timed)) {
    }
    timed->shown_cycle = timed->calendar.now;
    pthread_mutex_unlock(&timed->lock);
}

static void note_release(kmi_processor_t *processor) {
    kmi_timed_processor_t *self = kmi_timed_processor(processor);
    self->is_fresh = true;
    self->tile->has_news = true;
}

static void note_invalidation(kmi_processor_t *processor) {
    memset(processor->hart.pipeline.code_lines, 0, sizeof processor->hart.pipeline.code_lines);
}

static uint64_t cycles(const kmi_virtual_t *card, const kmi_tile_t *tile) {
    return tile && tile->running ? kmi_hart_cycle(&tile->running->hart) : card->timed->shown_cycle;
}

static const kmi_mode_hooks_t hooks = {
    .carry = kmi_timed_carry,
    .note_release = note_release,
    .note_invalidation = note_invalidation,
    .note_open = kmi_explain_open,
    .note_close = kmi_explain_close,
    .note_charge = kmi_explain_charge,
    .cycles = cycles,
    .notice = notice,
    .advance = advance,
    .before_host_write = before_host_write,
    .after_host_write = after_host_write,
    .has_requests = has_requests,
};

static void start_tile(kmi_timed_t *timed, uint32_t index) {
    kmi_timed_tile_t *tile = &timed->tiles[index];
    tile->tile = &timed->card->tiles[index];
    tile->position = kmi_position_of(timed->card->options.board, tile->tile->xy);
    for (uint32_t number = 0; number < KMI_PROCESSORS; number++) {
        kmi_timed_processor_t *self = &tile->processors[number];
        self->timer = (kmi_timer_t){.rank = 1 + index * KMI_PROCESSORS + number, .fire = kmi_timed_take_turn};
        self->processor = kmi_tile_processor(tile->tile, number);
        self->tile = tile;
        self->processor->hart.execute = kmi_timed_execute;
        self->processor->hart.pipeline.shared_words = tile->shared_words;
    }
}

bool kmi_timed_start(kmi_virtual_t *card) {
    kmi_timed_t *timed = card->timed = kmi_memory_map_dense(sizeof *timed);
    if (!timed) {
        return false;
    }
    pthread_mutex_init(&timed->lock, NULL);
    timed->card = card;
    card->hooks = hooks;
    kmi_list_start(&timed->free_transactions);
    kmi_explainer_start(&timed->explainer);
    kmi_calendar_start(&timed->calendar);
    kmi_network_start(&timed->network);
    kmi_nius_start(timed);
    for (uint32_t index = 0; index < card->tile_count; index++) {
        start_tile(timed, index);
    }
    return true;
}

void kmi_timed_stop(kmi_virtual_t *card) {
    kmi_timed_t *timed = card->timed;
    if (timed) {
        kmi_explainer_stop(timed);
        kmi_transactions_free(timed);
        pthread_mutex_destroy(&timed->lock);
        kmi_memory_unmap(timed, sizeof *timed);
    }
}

km_status_t kmi_virtual_start_explaining(kmi_transport_t *transport, kmi_card_limits_t *out) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    if (!card->timed) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "the card %s predicts no times; add the option timed, as in virtual:timed",
                         transport->name);
    }
    *out = (kmi_card_limits_t){
        .clock_mhz = KMI_TIMED_MHZ,
        .banks = card->banks,
        .bank_bytes_per_cycle = (double)KMI_BANK_MEGABYTES_A_SECOND / KMI_TIMED_MHZ,
        .link_bytes_per_cycle = KMI_FLIT_BYTES,
        .matrix_flops_per_cycle = KMI_MATRIX_FLOPS,
        .vector_lanes = KMI_VECTOR_WIDTH,
    };
    kmi_draw_floorplan(card->options.board, out);
    lock_for_host(card->timed);
    bool started = kmi_explainer_turn_on(card->timed);
    pthread_mutex_unlock(&card->timed->lock);
    return started ? KM_OK : KMI_OUT_OF_MEMORY("explaining the card's time");
}
