/* A mover's part in a launched product. The head of a chain reads layers from the tensor, and each other core
 * reads them from the one before it. A core offers layers to the next as they land, and hears when that one
 * has taken them.
 *
 * An offer may come before a core has begun the launch, so it lies in the talk area. Exactly the product's
 * layers are offered, and so those counts need never be cleared. */
#include "device/launch/feed.h"

#include "device/talk/talk.h"
#include "firmware/tensix.h"

/* Layers move in batches. Small ones reach the end of a chain sooner, and large ones fill the links better.
 */
enum { LEAST_BATCH_BYTES = 8 * 1024, MOST_BATCH_BYTES = 32 * 1024, BATCHES_IN_PRODUCT = 32 };

/* Reads that are under way together. The two batches in flight borrow the ids of reads and of writes. */
typedef struct {
    uint32_t tile, tiles; /* the head's: the number of the first layer's first tile, and how many each has */
    uint32_t slot, layers;
    bool ends_panel;
} batch_t;

/* It lies on the stack, where a load takes a quarter of the time that one from L1 does. */
typedef struct {
    kmi_feed_t *shared;
    kmi_feed_plan_t plan;
    kmi_noc_t noc;
    km_role_t role;
    kmi_chain_end_t *chain;
    uint32_t previous_xy, next_xy;
    uint32_t layer_bytes, batch_layers;
    uint64_t unasked; /* layers */
    uint32_t asked, arrived;
    uint32_t slot;            /* of the next layer to ask for */
    uint32_t started, landed; /* batches */
    batch_t batches[2];
    uint32_t additions;
    /* The head's. */
    kmi_turn_t turn;
    uint32_t pass, layer;
    km_range_t tiles;
    uint32_t bank_xy[KMI_DRAM_BANKS];
} mover_t;

static inline uint8_t *layer_at(const mover_t *mover, uint32_t slot) {
    return mover->plan.ring + slot * mover->layer_bytes;
}

static inline uint32_t transaction_of(const mover_t *mover, uint32_t batch) {
    return KMI_TRANSACTION(mover->role, batch % 2);
}

/* No two additions may be on their way to one reply word. */
static void add_on(mover_t *mover, uint32_t xy, const volatile uint32_t *word, uint32_t value) {
    uint32_t transaction = KMI_TRANSACTION(mover->role, KMI_ERRANDS);
    uint32_t place = mover->additions++ % KMI_ANSWER_WORDS;
    if (place == 0) {
        kmi_noc_drain(&mover->noc, transaction);
    }
    kmi_noc_start_add(&mover->noc, transaction, (kmi_remote_t){xy, (uintptr_t)word, 0}, value,
                      (uint32_t *)kmi_desk_address(mover->role, offsetof(kmi_desk_t, answers)) + place);
}

/* ---- The head's reads ---- */

static __attribute__((noinline)) void gather_tiles(const mover_t *mover, const batch_t *batch) {
    const kmi_feed_plan_t *plan = &mover->plan;
    for (uint32_t layer = 0; layer < batch->layers; layer++) {
        for (uint32_t place = 0; place < batch->tiles; place++) {
            kmi_read_tile(plan->array, batch->tile + layer * plan->deeper + place * plan->step,
                          layer_at(mover, batch->slot + layer) + place * plan->cut.tile_bytes);
        }
    }
}

/* Tiles that lie evenly apart, in the tensor and in the ring. */
typedef struct {
    uint32_t count, tile_step, byte_step;
} run_t;

static inline void request(volatile uint32_t *slot, uint32_t from, uint32_t to) {
    slot[KMI_NOC_TARGET_LOW / 4] = from;
    slot[KMI_NOC_RETURN_LOW / 4] = to;
    kmi_noc_start((uintptr_t)slot);
}

/* For a tiled tensor. After the first request only the addresses change. The walk goes along the tensor's
 * rows, whose tiles have different holders. */
static __attribute__((noinline)) void read_tiles(const mover_t *mover, const batch_t *batch) {
    const kmi_array_t *array = mover->plan.array;
    const run_t layers = {batch->layers, mover->plan.deeper, mover->layer_bytes};
    const run_t places = {batch->tiles, mover->plan.step, mover->plan.cut.tile_bytes};
    bool by_layers = places.tile_step == 1 && places.count > 1;
    run_t outer = by_layers ? layers : places;
    run_t inner = by_layers ? places : layers;
    kmi_holders_t in_l1 = array->holders;
    uint32_t holders = in_l1.cores ? in_l1.cores : KMI_CORE->card.banks;
    uint32_t base = array->base, stride = array->stride;
    uint32_t holder_step = inner.tile_step % holders;
    uint32_t address_step = inner.tile_step / holders * stride;
    uint32_t bytes = places.byte_step >> mover->plan.flat;
    uint32_t second_strip = mover->plan.flat ? KMI_FACE_ROWS * KMI_ROW_VALUES << array->shift : 0;
    volatile uint32_t *slot = (volatile uint32_t *)mover->noc.slot;
    slot[KMI_NOC_TARGET_HIGH / 4] = 0;
    slot[KMI_NOC_RETURN_HIGH / 4] = 0;
    slot[KMI_NOC_RETURN_XY / 4] = mover->noc.own_xy;
    slot[KMI_NOC_TAG / 4] = transaction_of(mover, mover->started) << KMI_NOC_TAG_SHIFT;
    slot[KMI_NOC_CONTROL / 4] = KMI_NOC_READ | KMI_UNICAST;
    slot[KMI_NOC_LENGTH / 4] = bytes;
    for (uint32_t place = 0; place < outer.count; place++) {
        uint32_t tile = batch->tile + place * outer.tile_step;
        uint32_t row = tile / holders;
        uint32_t holder = tile - row * holders;
        uint32_t from = base + row * stride;
        uint32_t to = (uintptr_t)layer_at(mover, batch->slot) + place * outer.byte_step;
        for (uint32_t left = inner.count; left > 0; left--, to += inner.byte_step) {
            slot[KMI_NOC_TARGET_XY / 4] =
                in_l1.cores ? kmi_on_core(in_l1.first_core + holder, NULL).xy : mover->bank_xy[holder];
            request(slot, from, to);
            if (second_strip > 0) {
                request(slot, from + second_strip, to + bytes);
            }
            holder += holder_step;
            from += address_step + (holder >= holders ? stride : 0);
            holder -= holder >= holders ? holders : 0;
        }
    }
}

static inline uint32_t end_of_stretch(const mover_t *mover) {
    return kmi_fewer(mover->turn.layer + mover->plan.cut.stretch, mover->plan.depth);
}

/* The outer operand has all the passes of a panel in a row. */
static void end_stretch(mover_t *mover) {
    const kmi_feed_plan_t *plan = &mover->plan;
    if (plan->cut.outer && mover->layer == plan->depth && ++mover->pass % plan->passes != 0) {
        mover->turn.layer = 0;
    } else {
        kmi_next_turn(&mover->turn, &plan->cut, plan->depth);
    }
    mover->layer = mover->turn.layer;
    mover->tiles = kmi_panel_tiles(plan, mover->turn.group_start + mover->turn.place);
}

static void read_tensor(mover_t *mover, batch_t *batch) {
    const kmi_feed_plan_t *plan = &mover->plan;
    batch->tile = plan->first + mover->tiles.first * plan->step + mover->layer * plan->deeper;
    batch->tiles = mover->tiles.count;
    batch->ends_panel = (mover->layer += batch->layers) == plan->depth;
    (plan->array->layout == KM_TILED ? read_tiles : gather_tiles)(mover, batch);
    if (mover->layer == end_of_stretch(mover)) {
        end_stretch(mover);
    }
}

static void pad_strips(const kmi_feed_plan_t *plan, uint32_t tile, uint8_t *strips) {
    uint32_t halves = 1U << plan->array->shift >> 1; /* in a value */
    uint32_t strip = plan->cut.tile_bytes / 2 / sizeof(uint16_t);
    for (uint32_t column = kmi_inside(plan->array, tile).columns; column < KM_TILE_SIDE; column++) {
        uint16_t *first =
            (uint16_t *)strips + column / KMI_ROW_VALUES * strip + column % KMI_ROW_VALUES * halves;
        for (uint32_t at = 0; at < strip; at += KMI_ROW_VALUES * halves) {
            first[at] = first[at + halves - 1] = 0;
        }
    }
    kmi_land_all_stores();
}

/* Only what lies beyond the last depth is added into elements inside the result. */
static __attribute__((noinline)) void pad_layers(const mover_t *mover, const batch_t *batch) {
    const kmi_feed_plan_t *plan = &mover->plan;
    for (uint32_t layer = plan->padded ? 0 : batch->layers - 1; layer < batch->layers; layer++) {
        for (uint32_t place = 0; place < batch->tiles; place++) {
            uint32_t tile = batch->tile + layer * plan->deeper + place * plan->step;
            uint8_t *bytes = layer_at(mover, batch->slot + layer) + place * plan->cut.tile_bytes;
            if (plan->flat) {
                pad_strips(plan, tile, bytes);
            } else if (kmi_is_ragged(plan->array, tile)) {
                kmi_pad_tile(plan->array, tile, bytes, 0);
            }
        }
    }
}

/* ---- Batches ---- */

static void read_previous(const mover_t *mover, const batch_t *batch) {
    uint8_t *at = layer_at(mover, batch->slot);
    for (uint32_t left = batch->layers * mover->layer_bytes, part; left > 0; left -= part, at += part) {
        part = kmi_fewer(left, KMI_NOC_MOST_BYTES);
        kmi_noc_read(&mover->noc, transaction_of(mover, mover->started),
                     (kmi_remote_t){mover->previous_xy, (uintptr_t)at, 0}, at, part);
    }
}

/* The head waits for room for a whole batch, which stays within one stretch: the next may have to wait
 * for all of this one's blocks. The others take what there is. */
static uint32_t layers_to_ask(const mover_t *mover, uint32_t room, uint32_t offered) {
    uint32_t layers = kmi_fewer(mover->batch_layers, mover->plan.cut.capacity - mover->slot);
    if (mover->unasked == 0 || mover->started - mover->landed == 2) {
        return 0;
    }
    if (mover->plan.previous != KMI_NO_CORE) {
        return kmi_fewer(kmi_fewer(layers, room), offered - mover->asked);
    }
    layers = kmi_fewer(layers, end_of_stretch(mover) - mover->layer);
    return layers <= room ? layers : 0;
}

static void start_batch(mover_t *mover, uint32_t layers) {
    batch_t *batch = &mover->batches[mover->started % 2];
    batch->slot = mover->slot;
    batch->layers = layers;
    if (mover->plan.previous == KMI_NO_CORE) {
        read_tensor(mover, batch);
    } else {
        read_previous(mover, batch);
    }
    mover->started++;
    mover->asked += layers;
    mover->unasked -= layers;
    mover->slot = mover->slot + layers == mover->plan.cut.capacity ? 0 : mover->slot + layers;
}

static void land_batch(mover_t *mover) {
    const kmi_feed_plan_t *plan = &mover->plan;
    const batch_t *batch = &mover->batches[mover->landed % 2];
    kmi_noc_drain(&mover->noc, transaction_of(mover, mover->landed++));
    if (plan->previous == KMI_NO_CORE && (plan->padded || (plan->ragged_depth && batch->ends_panel))) {
        pad_layers(mover, batch);
    }
    mover->shared->arrived = mover->arrived += batch->layers;
    if (plan->next != KMI_NO_CORE) {
        add_on(mover, mover->next_xy, &mover->chain->offered, batch->layers);
    }
    if (plan->previous != KMI_NO_CORE) {
        add_on(mover, mover->previous_xy, &mover->shared->taken, batch->layers);
    }
}

/* Until every layer has been here, and the next core has it too. A layer's place is free again once that is
 * so and the engine has done with it. */
static void move_layers(mover_t *mover, uint32_t offered_before) {
    kmi_feed_t *feed = mover->shared;
    const volatile uint32_t *offers = &mover->chain->offered;
    for (;;) {
        uint32_t offered = kmi_poll(offers);
        uint32_t released = kmi_poll(&feed->released);
        uint32_t taken = kmi_poll(&feed->taken);
        uint32_t unreleased = mover->asked - released;
        uint32_t untaken = mover->plan.next == KMI_NO_CORE ? 0 : mover->asked - taken;
        uint32_t room = mover->plan.cut.capacity - (unreleased > untaken ? unreleased : untaken);
        uint32_t layers = layers_to_ask(mover, room, offered - offered_before);
        if (layers > 0) {
            start_batch(mover, layers);
        } else if (mover->landed != mover->started) {
            land_batch(mover);
        } else if (mover->unasked > 0 || untaken > 0) {
            kmi_hint_watch(&feed->released, released);
            kmi_hint_watch(&feed->taken, taken);
            kmi_hint_wait(offers, offered);
        } else {
            return;
        }
    }
}

static uint32_t choose_batch(const kmi_feed_plan_t *plan, uint32_t layer_bytes) {
    uint32_t most = kmi_fewer(MOST_BATCH_BYTES / layer_bytes, (plan->cut.capacity + 2) / 3);
    if (plan->previous != KMI_NO_CORE) {
        return most;
    }
    if (plan->cut.batch > 0) {
        return plan->cut.batch;
    }
    uint32_t least = (LEAST_BATCH_BYTES + layer_bytes - 1) / layer_bytes;
    uint32_t wanted = plan->depth * plan->cut.panels / (plan->next == KMI_NO_CORE ? 4 : BATCHES_IN_PRODUCT);
    return kmi_fewer(wanted > least ? wanted : least, most);
}

/* Blocks for the first offer. */
static bool agrees_with_previous(const mover_t *mover) {
    kmi_await_change(&mover->chain->offered, mover->chain->accepted);
    return mover->chain->signature == mover->plan.signature;
}

void kmi_run_feed(void) {
    kmi_self_t *self = kmi_self();
    mover_t mover;
    kmi_feed_t *feed = mover.shared = &KMI_FEEDS->feeds[self->role == KM_WRITER];
    const kmi_feed_plan_t *plan = &mover.plan;
    mover.plan = feed->plan;
    mover.noc = self->noc;
    mover.role = self->role;
    mover.chain = &kmi_desk()->chains[plan->operand];
    mover.previous_xy = kmi_on_core(plan->previous, NULL).xy;
    mover.next_xy = kmi_on_core(plan->next, NULL).xy;
    mover.layer_bytes = kmi_layer_bytes(&plan->cut);
    mover.batch_layers = choose_batch(plan, mover.layer_bytes);
    mover.unasked = (uint64_t)plan->passes * plan->cut.panels * plan->depth;
    mover.asked = mover.arrived = mover.slot = mover.started = mover.landed = mover.additions = 0;
    mover.turn.group_start = mover.turn.place = mover.turn.layer = mover.pass = mover.layer = 0;
    mover.tiles = kmi_panel_tiles(plan, 0);
#pragma GCC unroll 8
    for (uint32_t bank = 0; bank < KMI_DRAM_BANKS; bank++) {
        mover.bank_xy[bank] = KMI_CORE->card.bank_xy[KMI_ROLE_NOC(mover.role)][bank];
    }
    if (plan->next != KMI_NO_CORE) {
        kmi_put_word(kmi_on_core(plan->next, &mover.chain->signature), plan->signature);
    }
    if (plan->previous == KMI_NO_CORE || agrees_with_previous(&mover)) {
        move_layers(&mover, mover.chain->accepted);
        mover.chain->accepted += plan->previous == KMI_NO_CORE ? 0 : mover.asked;
    } else {
        feed->differs = true; /* the compute processor makes the report, once the count below has woken it */
        kmi_fence();
        feed->arrived = 1;
    }
    kmi_noc_drain(&mover.noc, KMI_TRANSACTION(mover.role, KMI_ERRANDS));
    feed->busy = false;
}
