#include "host/blackhole/boot.h"

#include "firmware/talk.h"
#include "firmware/thread_protocol.h"
#include "host/base/error.h"
#include "host/blackhole/engine.h"
#include "host/blackhole/stopwatch.h"

/* A tile call takes microseconds of card time. One that has not ended in this part of the default deadline
 * has trapped. */
enum { ENGINE_WAITS_IN_DEADLINE = 50 };

/* One tile, or all between two corners. */
typedef struct {
    kmi_card_t *card;
    uint32_t low_xy, high_xy;
} tiles_t;

static km_status_t put(tiles_t tiles, uint32_t address, const void *from, size_t bytes) {
    kmi_transport_t *transport = tiles.card->transport;
    if (tiles.low_xy == tiles.high_xy) {
        return kmi_card_write(tiles.card, tiles.low_xy, address, from, bytes);
    }
    return transport->table->multicast(transport, tiles.low_xy, tiles.high_xy, address, from, bytes);
}

static km_status_t put_word(tiles_t tiles, uint32_t address, uint32_t value) {
    return put(tiles, address, &value, sizeof value);
}

/* `jal x0, target`, for address 0. */
static uint32_t jump_from_zero(uint32_t target) {
    return (target & 0xFF000) | (target >> 11 & 1) << 20 | (target >> 1 & 0x3FF) << 21 | 0x6F;
}

static km_status_t put_image(tiles_t tiles, const kmi_image_t *image) {
    KMI_TRY(put(tiles, KMI_CODE_START, image->bytes, image->size));
    if (image->guard_bytes > 0) {
        KMI_TRY(put(tiles, KMI_GUARDS, image->guards, image->guard_bytes));
    }
    KMI_TRY(put_word(tiles, 0, jump_from_zero(image->entries[KM_READER])));
    KMI_TRY(put_word(tiles, KMI_START_T0, image->entries[KM_COMPUTE]));
    KMI_TRY(put_word(tiles, KMI_START_T_ENABLE, 1));
    KMI_TRY(put_word(tiles, KMI_START_NC, image->entries[KM_WRITER]));
    return put_word(tiles, KMI_START_NC_ENABLE, 1);
}

static void describe_start(const kmi_card_t *card, kmi_tile_start_t start, kmi_core_t *block) {
    *block = (kmi_core_t){
        .card = card->facts,
        .guards = start.image->settings.guards,
        .status = {.ready = start.pager != KMI_NO_PAGER,
                   .engine_busy = KMI_ENGINE_UNTOUCHED,
                   .executable = start.executable},
        .observing = start.observing,
        .residency = {.pager = start.pager,
                      .guards = KMI_CORE_ADDRESS(guards),
                      .context = KMI_SPARE_CONTEXT,
                      .engine_owner = start.engine_owner},
        .spare.program = start.image->settings,
    };
    for (km_role_t role = KM_READER; role <= KM_WRITER && start.pager != KMI_NO_PAGER; role++) {
        block->status.roles[role].phase = KMI_IDLE;
    }
    kmi_engine_preamble(card, &block->preamble);
}

static km_status_t prepare_cores(tiles_t tiles, kmi_tile_start_t start) {
    uint32_t engine_resets = start.engine_owner == 0 ? kmi_engine_resets(tiles.card) : 0;
    bool zeroed = tiles.card->transport->l1_is_zeroed;
    size_t first = zeroed ? offsetof(kmi_core_t, card) : 0; /* the inbox starts empty */
    size_t end = start.pager == KMI_NO_PAGER ? sizeof(kmi_core_t) : offsetof(kmi_core_t, spare);
    kmi_core_t block;
    describe_start(tiles.card, start, &block);
    KMI_TRY(put_word(tiles, KMI_DST_CLOCK_GATING, 0)); /* a reset may need the clock */
    /* The engine's reset lasts for all the other writes, so nothing that it had begun lands on them. */
    KMI_TRY(put_word(tiles, KMI_SOFT_RESET, KMI_RESET_ALL | engine_resets));
    KMI_TRY(put(tiles, KMI_CONTROL_BLOCK + first, (const uint8_t *)&block + first, end - first));
    KMI_TRY(zeroed ? KM_OK : put(tiles, KMI_TALK_STATE, &(kmi_talk_area_t){0}, sizeof(kmi_talk_area_t)));
    KMI_TRY(put_image(tiles, start.image));
    return put_word(tiles, KMI_SOFT_RESET, KMI_RESET_ALL);
}

static km_status_t release_tile(kmi_card_t *card, uint32_t roles, uint32_t xy) {
    uint32_t held = KMI_RESET_ALL;
    for (uint32_t role = 0; role < KMI_ROLES; role++) {
        if (roles >> role & 1) {
            held &= ~KMI_RESET_BIT(KMI_ROLE_PROCESSOR(role));
        }
    }
    return kmi_card_write_word(card, xy, KMI_SOFT_RESET, held);
}

static km_status_t start_dispatcher(kmi_card_t *card, const kmi_image_t *image, uint32_t sequence) {
    uint32_t xy = card->facts.dispatcher_xy;
    tiles_t tile = {card, xy, xy};
    kmi_dispatcher_t block = {.inbox.doorbell.sequence = sequence, .card = card->facts};
    card->request_number = 0;
    KMI_TRY(put(tile, KMI_CONTROL_BLOCK, &block, sizeof block));
    KMI_TRY(put(tile, KMI_TALK_STATE, &(kmi_token_t){0}, sizeof(kmi_token_t)));
    KMI_TRY(put_image(tile, image));
    KMI_TRY(put_word(tile, KMI_SOFT_RESET, KMI_RESET_ALL & ~KMI_RESET_BIT(KMI_PROCESSOR_B)));
    KMI_TRY(
        kmi_card_expect(card, xy, KMI_DISPATCHER_ADDRESS(magic), KMI_PROTOCOL_MAGIC, "start the dispatcher"));
    return kmi_card_expect(card, xy, KMI_DISPATCHER_ADDRESS(version), KMI_PROTOCOL_VERSION,
                           "take this library's dispatcher");
}

km_status_t kmi_release_roles(kmi_card_t *card, uint32_t roles) {
    for (uint32_t core = 0; core < kmi_card_cores(card); core++) {
        KMI_TRY(release_tile(card, roles, kmi_core_xy(card, core)));
    }
    return KM_OK;
}

km_status_t kmi_boot_cores(kmi_card_t *card, kmi_tile_start_t start, uint32_t sequence) {
    static const kmi_resident_t nothing[KMI_RESIDENT_PLACES];
    tiles_t cores = {card, kmi_core_xy(card, 0), kmi_core_xy(card, kmi_card_cores(card) - 1)};
    kmi_image_t *dispatcher = NULL;
    bool zeroed = card->transport->l1_is_zeroed;
    KMI_TRY(prepare_cores(cores, start));
    KMI_TRY(zeroed ? KM_OK : put(cores, KMI_RESIDENTS, nothing, sizeof nothing));
    KMI_TRY(kmi_dispatcher_image(&dispatcher));
    km_status_t status = start_dispatcher(card, dispatcher, sequence);
    kmi_image_destroy(dispatcher);
    return status == KM_OK ? kmi_release_roles(card, start.roles) : status;
}

static uint32_t counter_address(uint32_t counter) {
    uint32_t role = counter / KMI_TRAFFIC_KINDS;
    return KMI_NIU(KMI_ROLE_NOC(role)) +
           KMI_NIU_OUTSTANDING(KMI_TRANSACTION(role, counter % KMI_TRAFFIC_KINDS));
}

/* A reset stops a processor but not its requests, which could still land on what is loaded next. */
static km_status_t drain_requests(kmi_card_t *card, uint32_t xy) {
    for (uint32_t counter = 0; counter < KMI_ROLES * KMI_TRAFFIC_KINDS; counter++) {
        KMI_TRY(kmi_card_expect(card, xy, counter_address(counter), 0, "finish its transfers"));
    }
    return KM_OK;
}

km_status_t kmi_stop_engines(kmi_card_t *card, const kmi_core_set_t *cores) {
    KMI_EACH_CORE (core, cores) {
        KMI_TRY(kmi_card_write_word(card, kmi_core_xy(card, core), KMI_CORE_ADDRESS(status.engine_stop), 1));
    }
    return KM_OK;
}

km_status_t kmi_engines_stopped(kmi_card_t *card, const kmi_core_set_t *cores, uint64_t waited, bool *out) {
    uint32_t busy[KMI_MOST_CORES];
    *out = true;
    if (waited > kmi_after(0, card->transport->default_deadline / ENGINE_WAITS_IN_DEADLINE)) {
        return KM_OK;
    }
    KMI_TRY(kmi_card_read_cores(card, cores, KMI_CORE_ADDRESS(status.engine_busy), busy, sizeof *busy));
    KMI_EACH_CORE (core, cores) {
        kmi_processor_view_t view = {0};
        if (*out && busy[core] == true && kmi_card_can_inspect(card)) {
            KMI_TRY(card->transport->table->inspect(card->transport, kmi_core_xy(card, core),
                                                    KMI_ROLE_PROCESSOR(KM_COMPUTE), &view));
        }
        *out &= busy[core] != true || view.state == KMI_TRAPPED;
    }
    return KM_OK;
}

/* Each counter is first read from all the cores at once, which spares a served card a thousand round trips.
 */
km_status_t kmi_reset_cores(kmi_card_t *card, const kmi_core_set_t *cores) {
    uint32_t words[KMI_MOST_CORES];
    KMI_EACH_CORE (core, cores) {
        KMI_TRY(kmi_card_write_word(card, kmi_core_xy(card, core), KMI_SOFT_RESET, KMI_RESET_ALL));
    }
    for (uint32_t counter = 0; counter < KMI_ROLES * KMI_TRAFFIC_KINDS; counter++) {
        KMI_TRY(kmi_card_read_cores(card, cores, counter_address(counter), words, sizeof *words));
        KMI_EACH_CORE (core, cores) {
            KMI_TRY(words[core] ? drain_requests(card, kmi_core_xy(card, core)) : KM_OK);
        }
    }
    return KM_OK;
}

km_status_t kmi_halt_cores(kmi_card_t *card, const kmi_core_set_t *cores) {
    kmi_stopwatch_t stopwatch = kmi_stopwatch_start(card->transport);
    uint64_t since = kmi_now();
    KMI_TRY(kmi_stop_engines(card, cores));
    for (uint64_t waited = 0;; waited += kmi_stopwatch_lap(&stopwatch, card->transport)) {
        bool stopped = false;
        KMI_TRY(kmi_engines_stopped(card, cores, waited, &stopped));
        if (stopped) {
            return kmi_reset_cores(card, cores);
        }
        KMI_TRY(kmi_card_pause(card, since));
    }
}

km_status_t kmi_start_tile_with(kmi_card_t *card, kmi_tile_start_t start, uint32_t xy) {
    KMI_TRY(prepare_cores((tiles_t){card, xy, xy}, start));
    return release_tile(card, start.roles, xy);
}

static kmi_tile_start_t for_good(const kmi_image_t *image, uint32_t observing, uint32_t executable) {
    return (kmi_tile_start_t){image, observing, kmi_roles_of(image), KMI_NO_PAGER, .executable = executable};
}

km_status_t kmi_start_tile(kmi_card_t *card, const kmi_image_t *image, uint32_t observing, uint32_t xy) {
    return kmi_start_tile_with(card, for_good(image, observing, 0), xy);
}

km_status_t kmi_start_thread_tile(kmi_card_t *card, const kmi_image_t *image, uint32_t observing,
                                  uint32_t executable) {
    uint32_t xy = KMI_THREAD_XY(&card->facts);
    kmi_thread_t block = {.entry = image->thread_main};
    KMI_TRY(kmi_card_write(card, xy, KMI_TILE_SCRATCH, &block, sizeof block));
    return kmi_start_tile_with(card, for_good(image, observing, executable), xy);
}

km_status_t kmi_halt_thread_tile(kmi_card_t *card) {
    KMI_TRY(kmi_card_write_word(card, KMI_THREAD_XY(&card->facts), KMI_SOFT_RESET, KMI_RESET_ALL));
    return drain_requests(card, KMI_THREAD_XY(&card->facts));
}

km_status_t kmi_halt_run(kmi_card_t *card) {
    kmi_core_set_t all = {0};
    kmi_core_set_add(&all, (km_range_t){0, kmi_card_cores(card)});
    KMI_TRY(kmi_card_write_word(card, card->facts.dispatcher_xy, KMI_SOFT_RESET, KMI_RESET_ALL));
    return kmi_halt_cores(card, &all);
}
