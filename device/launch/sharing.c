/* Planning a launched product: this program's share of it, and the cores with which it shares each operand.
 */
#include "device/launch/feed.h"
#include "device/talk/talk.h"
#include "firmware/tensix.h"
#include "firmware/tile_faults.h"

enum { LEFT = KMI_LEFT_OPERAND, RIGHT = KMI_RIGHT_OPERAND };

/* An operand from its first tile to the edges of its matrix. A side is the rows of the left operand, or the
 * columns of the right. */
typedef struct {
    kmi_array_t *array;
    uint32_t first;
    uint32_t side, depth; /* in tiles */
    bool side_is_down;
} operand_t;

/* A program's place on the axis that divides a side, and the cores from one place to the next. */
typedef struct {
    uint32_t place, count, step;
} axis_t;

static uint32_t limited(uint32_t tiles, uint32_t most) { return most == 0 ? tiles : kmi_fewer(tiles, most); }

static operand_t operand_of(km_tile_ref_t tile, bool side_is_down, uint32_t most) {
    kmi_array_t *array = kmi_tensor_of(tile);
    if (kmi_holds_integers(array->dtype)) {
        KMI_FAIL(KMI_FAULT_TILE_PRODUCT_FORMAT, 0, array->dtype);
    }
    if (array->written) {
        kmi_change_use(array,
                       KMI_USE_TILES); /* the movers read the tensor, and not this processor's caches */
    }
    bool inside = tile.number < array->tiles;
    uint32_t down = inside ? array->down - tile.number / array->across % array->down : 0;
    uint32_t across = inside ? array->across - tile.number % array->across : 0;
    return (operand_t){array, tile.number, limited(side_is_down ? down : across, most),
                       side_is_down ? across : down, side_is_down};
}

/* From the operand's first tile to its edge. A vector's tile is a matrix with rows of 32. */
static uint32_t elements_deep(const operand_t *operand) {
    const kmi_array_t *array = operand->array;
    if (array->rank == 1) {
        uint32_t length = array->shape[0] - operand->first * KM_TILE_ELEMENTS;
        return operand->side_is_down ? kmi_fewer(length, KM_TILE_SIDE) : (length - 1) / KM_TILE_SIDE + 1;
    }
    uint32_t extent = array->shape[array->rank - 2 + operand->side_is_down];
    return (operand->depth - 1) * KM_TILE_SIDE + (extent - 1) % KM_TILE_SIDE + 1;
}

static void check_depths(const operand_t operands[2]) {
    uint32_t left = elements_deep(&operands[LEFT]);
    uint32_t right = elements_deep(&operands[RIGHT]);
    if (left != right) {
        KMI_FAIL(KMI_FAULT_PRODUCT_DEPTHS, left, right,
                 operands[LEFT].array->rank == 1 || operands[RIGHT].array->rank == 1);
    }
}

/* `from_end` is 1 for the grid's last axis. */
static axis_t grid_axis(uint32_t from_end) {
    const kmi_launch_plan_t *plan = KMI_PLAN;
    if (from_end > plan->dimensions) {
        return (axis_t){0, 1, 0};
    }
    uint32_t axis = plan->dimensions - from_end;
    uint32_t gone = KMI_LAUNCH->front.progress.index[axis] - (uint32_t)plan->starts[axis];
    uint32_t step = plan->steps[axis];
    return (axis_t){plan->steps[axis] > 0 ? gone / step : -gone / -step, plan->counts[axis],
                    from_end == 1 ? 1 : plan->counts[axis + 1]};
}

/* A chain is no longer than a row of the card, or its last core would wait too long. The heads of
 * neighbouring chains lie on a diagonal, so that their reads come in over different links. */
static void join_chain(kmi_feed_t *feed, axis_t along, uint32_t line) {
    uint32_t longest = KMI_CORE->card.columns;
    uint32_t place = along.place % longest;
    uint32_t count = kmi_fewer(along.count - (along.place - place), longest);
    if (count == 1) {
        feed->plan.previous = feed->plan.next = KMI_NO_CORE;
        return;
    }
    uint32_t head = (line + along.place / longest) % count;
    uint32_t first = km_core() - place * along.step;
    kmi_neighbours_t neighbours = kmi_neighbours(kmi_role_of(feed), place, count);
    feed->plan.previous = place == head ? KMI_NO_CORE : first + neighbours.previous * along.step;
    feed->plan.next = neighbours.next == head ? KMI_NO_CORE : first + neighbours.next * along.step;
}

static uint32_t sign(uint32_t signature, uint32_t word) {
    signature = (signature ^ word) * 0x9E3779B1U;
    return signature ^ signature >> 15;
}

static uint32_t signature_of(const operand_t operands[2], uint32_t depth, uint32_t spare) {
    uint32_t signature = sign(sign(1, depth), 2 * spare + operands[RIGHT].side_is_down);
    for (const operand_t *operand = operands; operand < operands + 2; operand++) {
        signature = sign(sign(sign(signature, (uintptr_t)operand->array), operand->first), operand->side);
    }
    return signature;
}

static void aim_feed(kmi_feed_t *feed, const operand_t *operand, km_range_t share) {
    const kmi_array_t *array = operand->array;
    feed->taken = feed->arrived = feed->released = feed->differs = 0;
    feed->plan.array = array;
    feed->plan.step = operand->side_is_down ? array->across : 1;
    feed->plan.deeper = operand->side_is_down ? 1 : array->across;
    feed->plan.first = operand->first + share.first * feed->plan.step;
    feed->plan.count = share.count;
    feed->plan.ragged_depth =
        array->rank == 1 || array->shape[array->rank - 2 + operand->side_is_down] % KM_TILE_SIDE != 0;
}

static __attribute__((noinline)) void record_reads(const kmi_feed_t *feed) {
    for (uint32_t place = 0; place < feed->plan.count; place++) {
        for (uint32_t layer = 0; layer < feed->plan.depth; layer++) {
            kmi_record_tile(KMI_EFFECT_READ, feed->plan.array,
                            feed->plan.first + place * feed->plan.step + layer * feed->plan.deeper);
        }
    }
}

/* NoC 0 brings twice as much from DRAM as NoC 1 does, so the reader takes the operand with more bytes. */
static uint32_t readers_operand(const kmi_cut_t cuts[2], const operand_t operands[2]) {
    uint64_t bytes[2];
    for (uint32_t which = LEFT; which <= RIGHT; which++) {
        bytes[which] = (uint64_t)operands[which].side * kmi_passes_of(cuts, which) * cuts[which].tile_bytes;
    }
    return bytes[RIGHT] >= bytes[LEFT];
}

/* Of both strips of a layer, or 0 if the operand cannot be flat. A read from DRAM has at least 64 bytes, and
 * no strip may cross the end of an unpacker's line. */
static uint32_t flat_layer_bytes(const kmi_array_t *array, uint32_t depth) {
    uint32_t rows = array->rank > 1 ? array->shape[array->rank - 2] : KM_TILE_SIDE;
    if (rows > KMI_FACE_ROWS || array->layout != KM_TILED || kmi_is_block_float(array->dtype)) {
        return 0;
    }
    uint32_t bytes = KM_PAGE_ALIGNMENT;
    while (bytes < rows * KMI_ROW_VALUES << array->shift) {
        bytes *= 2;
    }
    return depth <= KMI_MOST_FLAT_BYTES / (2 * bytes) ? 2 * bytes : 0;
}

static void start_feed(kmi_feed_t *feed) {
    if (kmi_checking_races()) {
        record_reads(feed);
    }
    feed->busy = feed->plan.depth > 0;
    if (feed->plan.depth > 0) {
        kmi_dismiss_assistant(kmi_role_of(feed));
        kmi_land_all_stores(); /* none may land on what the mover brings, or on what other cores tell it */
        kmi_lend_role(kmi_role_of(feed), kmi_run_feed);
    }
}

void kmi_start_feeds(kmi_product_state_t *product, const km_shared_product_t *description, bool shared) {
    const operand_t operands[2] = {
        operand_of(description->left, true, description->rows),
        operand_of(description->right, description->transposed, description->columns)};
    const axis_t alone = {0, 1, 0};
    const axis_t axes[2] = {shared ? grid_axis(2) : alone, shared ? grid_axis(1) : alone};
    bool chained = KMI_PLAN->points <= KMI_RUNTIME->command->group.count;
    uint32_t depth = limited(kmi_fewer(operands[LEFT].depth, operands[RIGHT].depth), description->depth);
    kmi_share_t largest;
    kmi_cut_t cuts[2];
    product->blocks = 0;
    if (operands[LEFT].side == 0 || operands[RIGHT].side == 0) {
        return;
    }
    if (description->depth == 0) {
        check_depths(operands);
    }
    largest.depth = depth;
    largest.transposed = description->transposed;
    largest.has_slots = product->has_slots;
    largest.registers = KM_TILE_REGISTERS - description->spare;
    for (uint32_t which = LEFT; which <= RIGHT; which++) {
        largest.sides[which] = (operands[which].side - 1) / axes[which].count + 1;
        largest.sharers[which] = chained ? kmi_fewer(axes[!which].count, KMI_CORE->card.columns) : 1;
        cuts[which].tile_bytes = kmi_format_of(operands[which].array->dtype)->tile_bytes;
    }
    uint32_t flat_bytes = shared ? flat_layer_bytes(operands[LEFT].array, depth) : 0;
    cuts[LEFT].tile_bytes = flat_bytes > 0 ? flat_bytes : cuts[LEFT].tile_bytes;
    (flat_bytes > 0 ? kmi_cut_flat_product : kmi_cut_product)(cuts, &largest);
    kmi_lend_lines(KMI_LINES - KMI_LINES_BESIDE_PRODUCT);
    product->blocks = cuts[LEFT].panels * cuts[RIGHT].panels;
    product->depth = depth;
    uint32_t signature = signature_of(operands, depth, description->spare);
    uint32_t readers = readers_operand(cuts, operands);
    for (uint32_t mover = 0; mover < 2; mover++) {
        uint32_t which = readers ^ mover;
        kmi_feed_t *feed = &KMI_FEEDS->feeds[mover];
        km_range_t share = km_partition(operands[which].side, axes[which].place, axes[which].count);
        aim_feed(feed, &operands[which], share);
        join_chain(feed, chained ? axes[!which] : alone, axes[which].place);
        feed->plan.cut = cuts[which];
        feed->plan.depth = depth;
        feed->plan.passes = kmi_passes_of(cuts, which);
        feed->plan.ring =
            KMI_FEEDS->rings + (which == LEFT ? 0 : cuts[LEFT].capacity * kmi_layer_bytes(&cuts[LEFT]));
        feed->plan.signature = signature;
        feed->plan.operand = which;
        feed->plan.flat = which == LEFT && flat_bytes > 0;
        feed->plan.padded = feed->plan.array->ragged && (!shared || feed->plan.array->layout != KM_TILED);
        start_feed(feed);
        product->intakes[which].feed = feed;
        product->intakes[which].start = share.first;
    }
}
