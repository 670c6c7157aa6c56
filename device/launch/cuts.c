/* Cutting a program's share of a product into blocks, and dividing the rings' memory. */
#include "device/launch/feed.h"

/* A ring through which panels only pass has at least this many layers. With less than PASSING_BYTES its mover
 * cannot run far enough ahead, which costs more than keeping the other operand saves. */
enum { LEAST_LAYERS = 6, PASSING_BYTES = 128 * 1024 };

/* Unpacking a tile once more costs about as much as fetching this many bytes. */
enum { UNPACK_WORTH_BYTES = 512 };

_Static_assert(LEAST_LAYERS *(KM_TILE_REGISTERS + 1) * KMI_SLOT_BYTES <= KMI_RING_BYTES, "any block fits");
_Static_assert(LEAST_LAYERS *KM_TILE_REGISTERS *KMI_SLOT_BYTES <= KMI_RING_BYTES - KMI_MOST_FLAT_BYTES,
               "any row of tiles fits beside a flat operand");

/* `count` is not 0. */
static uint32_t divide_up(uint32_t count, uint32_t size) { return (count - 1) / size + 1; }

static uint32_t passing_bytes(uint32_t layer_bytes) {
    return LEAST_LAYERS * layer_bytes > PASSING_BYTES ? LEAST_LAYERS * layer_bytes : PASSING_BYTES;
}

/* Keeps the outer operand's panel if there is room, and then all the inner one's. */
static void choose_reuse(kmi_cut_t *outer, kmi_cut_t *inner, uint32_t depth) {
    uint32_t outer_bytes = kmi_layer_bytes(outer);
    uint32_t inner_bytes = kmi_layer_bytes(inner);
    outer->outer = true;
    outer->reused = inner->panels > 1 && depth <= (KMI_RING_BYTES - passing_bytes(inner_bytes)) / outer_bytes;
    outer->capacity = outer->reused ? depth : LEAST_LAYERS;
    outer->stretch = inner->stretch = depth;
    outer->group = 1;
    inner->group = outer->reused ? inner->panels : 1;
    uint32_t room =
        (KMI_RING_BYTES - (outer->reused ? depth * outer_bytes : passing_bytes(outer_bytes))) / inner_bytes;
    inner->outer = false;
    inner->reused = outer->panels > 1 && (uint64_t)depth * inner->panels <= room;
    inner->capacity = inner->reused ? depth * inner->panels : LEAST_LAYERS;
}

/* Of one operand at one depth. */
static uint64_t cost_of(const kmi_cut_t *cut, uint32_t side, uint32_t uses) {
    return (uint64_t)side *
           ((cut->reused ? 1 : uses) * (uint64_t)cut->tile_bytes + uses * (uint64_t)UNPACK_WORTH_BYTES);
}

/* What is left over lets the movers run further ahead. */
static void spread_rest(kmi_cut_t *outer, kmi_cut_t *inner) {
    uint32_t outer_bytes = kmi_layer_bytes(outer);
    uint32_t inner_bytes = kmi_layer_bytes(inner);
    uint32_t rest = KMI_RING_BYTES - outer->capacity * outer_bytes - inner->capacity * inner_bytes;
    uint32_t more = rest / (outer_bytes + (inner->reused ? 0 : inner_bytes));
    outer->capacity += more;
    inner->capacity += inner->reused ? 0 : more;
}

static void cut_side(kmi_cut_t *cut, uint32_t side, uint32_t most) {
    cut->panels = divide_up(side, most);
    cut->width = divide_up(side, cut->panels);
}

/* The cut whose blocks each run through the whole depth at once. */
static void cut_whole(kmi_cut_t cuts[2], const uint32_t sides[2], uint32_t depth, uint32_t registers) {
    kmi_cut_t trial[2] = {cuts[0], cuts[1]};
    uint64_t least = UINT64_MAX;
    /* Each width is the greatest that goes with its height. */
    for (uint32_t width = kmi_fewer(registers, sides[1]); width > 0;) {
        uint32_t most[2] = {registers / width, width};
        for (uint32_t operand = 0; operand < 2; operand++) {
            cut_side(&trial[operand], sides[operand], most[operand]);
        }
        for (uint32_t outer = 0; outer < 2; outer++) {
            choose_reuse(&trial[outer], &trial[!outer], depth);
            uint64_t cost =
                cost_of(&trial[0], sides[0], trial[1].panels) + cost_of(&trial[1], sides[1], trial[0].panels);
            if (cost < least) {
                least = cost;
                cuts[0] = trial[0];
                cuts[1] = trial[1];
            }
            if (trial[0].panels * trial[1].panels == 1) {
                break;
            }
        }
        width = trial[0].panels == 1 ? 0 : registers / (most[0] + 1);
    }
    spread_rest(&cuts[!cuts[0].outer], &cuts[cuts[0].outer]);
}

/* ---- Stretches ---- */

/* Cycles: that a tile product takes besides its phases, that a sum takes to leave and come back, and that a
 * turn takes to start. DRAM is taken to be a fifth below its peak. */
enum { PHASE_CYCLES = 16, PRODUCT_CYCLES = 5, SUM_CYCLES = 90, TURN_CYCLES = 300, DRAM_BYTES_A_CYCLE = 300 };

/* Stretches are at least so long. The rings hold so many layers more, which cover the way along a chain. */
enum { LEAST_STRETCH = 8, OUTER_LEAD = 6, INNER_LAYERS = 24, INNER_BYTES = 96 * 1024 };

/* So long a stretch gives its first layers back early enough to need no lead. A ring of whole stretches is
 * better then, since its end cuts no turn in two. */
enum { LONG_STRETCH = 32 };

/* A guess at the cycles of one layer of the share. Fetching hides behind multiplying, but not wholly. */
static uint32_t cycles_of(const kmi_cut_t cuts[2], const kmi_share_t *share) {
    uint32_t results = share->sides[0] * share->sides[1];
    uint32_t multiplying = results * (PHASE_CYCLES * KMI_PLAN->fidelity + PRODUCT_CYCLES);
    uint32_t cores = kmi_fewer(KMI_PLAN->points, KMI_RUNTIME->command->group.count);
    uint32_t fetching = 0;
    if (cuts[0].stretch < share->depth) {
        multiplying +=
            (results * SUM_CYCLES + cuts[0].panels * cuts[1].panels * TURN_CYCLES) / cuts[0].stretch;
    }
    for (uint32_t operand = 0; operand < 2; operand++) {
        fetching += share->sides[operand] * kmi_passes_of(cuts, operand) *
                    (cuts[operand].tile_bytes * cores / (share->sharers[operand] * DRAM_BYTES_A_CYCLE));
    }
    return multiplying > fetching ? multiplying + fetching / 4 : fetching + multiplying / 4;
}

/* False if that many waiting blocks leave the rings too little. */
static bool cut_stretches(kmi_cut_t *outer, kmi_cut_t *inner, uint32_t group, const kmi_share_t *share) {
    uint32_t depth = share->depth;
    uint32_t sums = group * outer->width * inner->width * KMI_SLOT_BYTES;
    sums = kmi_waits_in_slots(share->has_slots, sums) ? 0 : sums;
    uint32_t taken = sums + kmi_fewer(INNER_LAYERS * kmi_layer_bytes(inner), INNER_BYTES);
    uint32_t layers = taken < KMI_RING_BYTES ? (KMI_RING_BYTES - taken) / kmi_layer_bytes(outer) : 0;
    if (layers < LEAST_STRETCH + OUTER_LEAD) {
        return false;
    }
    outer->outer = outer->reused = true;
    inner->outer = inner->reused = false;
    outer->group = 1;
    inner->group = group;
    outer->stretch = inner->stretch = divide_up(depth, divide_up(depth, layers - OUTER_LEAD));
    outer->capacity = layers = outer->stretch + (outer->stretch < LONG_STRETCH ? OUTER_LEAD : 0);
    inner->capacity = (KMI_RING_BYTES - sums - layers * kmi_layer_bytes(outer)) / kmi_layer_bytes(inner);
    if (inner->stretch >= LONG_STRETCH && inner->capacity > inner->stretch) {
        inner->capacity -= inner->capacity % inner->stretch;
    }
    return true;
}

/* The outer operand's panels are the wider, and the inner one's have two tiles. */
static void try_stretches(kmi_cut_t cuts[2], const kmi_share_t *share) {
    enum { MOST_GROUP = 8 };
    uint32_t least = cycles_of(cuts, share);
    kmi_cut_t trial[2] = {cuts[0], cuts[1]};
    for (uint32_t outer = 0; outer < 2; outer++) {
        kmi_cut_t *inner = &trial[!outer];
        cut_side(&trial[outer], share->sides[outer], share->registers / 2);
        cut_side(inner, share->sides[!outer], 2);
        for (uint32_t group = kmi_fewer(inner->panels, MOST_GROUP); group > 1; group--) {
            group = divide_up(inner->panels, divide_up(inner->panels, group));
            uint32_t cycles =
                cut_stretches(&trial[outer], inner, group, share) ? cycles_of(trial, share) : least;
            if (cycles < least) {
                least = cycles;
                cuts[0] = trial[0];
                cuts[1] = trial[1];
            }
        }
    }
}

void kmi_cut_product(kmi_cut_t cuts[2], const kmi_share_t *share) {
    enum { LONGEST_SIDE = 512 }; /* up to which the guesses fit their words */
    cuts[0].batch = cuts[1].batch = 0;
    cut_whole(cuts, share->sides, share->depth, share->registers);
    if (kmi_passes_of(cuts, 0) + kmi_passes_of(cuts, 1) > 2 && share->registers >= 4 &&
        (share->sides[0] | share->sides[1]) < LONGEST_SIDE) {
        try_stretches(cuts, share);
    }
}

/* The left operand stays, and every core reads DRAM. They all finish at about the same time only if each has
 * few tiles under way, from different banks: so from along the right tensor's rows. The more
 * cores there are, the fewer tiles each needs to keep DRAM busy. The left ring is a whole number of slots,
 * which km_product_left_squares loads. */
void kmi_cut_flat_product(kmi_cut_t cuts[2], const kmi_share_t *share) {
    enum { LEFT_LAYERS = 16, RIGHT_TILES = 4, TRANSPOSED_TILES = 6, MANY_CORES = 80 };
    kmi_cut_t *left = &cuts[KMI_LEFT_OPERAND];
    kmi_cut_t *right = &cuts[KMI_RIGHT_OPERAND];
    cut_side(right, share->sides[KMI_RIGHT_OPERAND], share->transposed ? 1 : share->registers);
    left->panels = left->width = left->group = 1;
    left->stretch = right->stretch = share->depth;
    left->capacity = share->depth + -(share->depth * left->tile_bytes) % KMI_SLOT_BYTES / left->tile_bytes;
    left->outer = left->reused = true;
    right->capacity = passing_bytes(kmi_layer_bytes(right)) / kmi_layer_bytes(right);
    right->group = right->panels;
    right->outer = right->reused = false;
    left->batch = LEFT_LAYERS;
    right->batch = share->transposed && KMI_PLAN->points < MANY_CORES ? TRANSPOSED_TILES
                                                                      : divide_up(RIGHT_TILES, right->width);
}

bool kmi_next_turn(kmi_turn_t *turn, const kmi_cut_t *cut, uint32_t depth) {
    if (!kmi_ends_group(turn, cut)) {
        turn->place++;
        return false;
    }
    turn->place = 0;
    if ((turn->layer += cut->stretch) < depth) {
        return false;
    }
    turn->layer = 0;
    turn->group_start = turn->group_start + cut->group < cut->panels ? turn->group_start + cut->group : 0;
    return turn->group_start == 0;
}
