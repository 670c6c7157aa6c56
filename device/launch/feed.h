/* An operand of a launched product on its way from a mover to the compute processor.
 *
 * The result is cut into blocks that fit the registers. A block's rows of the left operand, or its columns of
 * the right, are a panel, and a panel's tiles at one depth are a layer. Layers pass through a ring in L1.
 * Cores that need the same layers form a chain: its head reads the tensor, and each other core the one before
 * it.
 *
 * A panel of the outer operand stays in its ring while it meets a group of the inner one's panels. If it is
 * too deep for that, it comes in stretches, and the group's blocks wait in L1 from one stretch to the next.
 *
 * A left operand of few rows is flat: its layers are only the top rows of the two upper faces, two strips. */
#ifndef KMI_LAUNCH_FEED_H
#define KMI_LAUNCH_FEED_H

#include "device/launch/launch.h"
#include "device/launch/product_faults.h"

enum { KMI_LEFT_OPERAND, KMI_RIGHT_OPERAND, KMI_NO_CORE = UINT8_MAX };

/* How the blocks cut one operand. It is the same on every core, and so each layer has one address on all. */
typedef struct {
    uint32_t panels;
    uint32_t width;    /* the most tiles in a layer */
    uint32_t capacity; /* of the ring, in layers */
    uint32_t tile_bytes;
    uint32_t group;   /* panels that take turns; 1 for the outer operand */
    uint32_t stretch; /* layers in each turn */
    uint8_t batch;    /* layers that the head asks for at once; 0 leaves that to it */
    bool outer;       /* all the other operand's panels meet one of these before the next */
    bool reused;      /* the outer one's layers serve a whole group; the inner one is fetched only once */
} kmi_cut_t;

/* A program's share, or the largest if they differ. Each array has the left operand first. */
typedef struct {
    uint32_t sides[2];   /* in tiles */
    uint32_t sharers[2]; /* cores that each tile from DRAM goes to */
    uint32_t depth, registers;
    bool transposed, has_slots; /* as in kmi_product_state_t */
} kmi_share_t;

/* The caller has set each cut's `tile_bytes`. The second needs a flat operand of KMI_MOST_FLAT_BYTES at most.
 */
void kmi_cut_product(kmi_cut_t cuts[2], const kmi_share_t *share);
void kmi_cut_flat_product(kmi_cut_t cuts[2], const kmi_share_t *share);

/* Whether a group's waiting blocks, of that many bytes, lie in the input slots and not behind the rings. */
static inline bool kmi_waits_in_slots(bool has_slots, uint32_t bytes) {
    return has_slots && bytes <= KMI_INPUT_SLOTS * KMI_SLOT_BYTES;
}

/* How many times each panel of that operand is fetched. */
static inline uint32_t kmi_passes_of(const kmi_cut_t cuts[2], uint32_t operand) {
    const kmi_cut_t *other = &cuts[!operand];
    if (cuts[operand].outer) {
        return (other->panels + other->group - 1) / other->group;
    }
    return cuts[operand].reused ? 1 : other->panels;
}

/* A stretch of one panel. All zeros are the first. */
typedef struct {
    uint32_t group_start, place; /* their sum is the panel */
    uint32_t layer;              /* the stretch's first */
} kmi_turn_t;

static inline bool kmi_ends_group(const kmi_turn_t *turn, const kmi_cut_t *cut) {
    return turn->place + 1 == cut->group || turn->group_start + turn->place + 1 == cut->panels;
}

/* Gives whether it has come round to the first again. */
bool kmi_next_turn(kmi_turn_t *turn, const kmi_cut_t *cut, uint32_t depth);

typedef struct {
    kmi_cut_t cut;
    const kmi_array_t *array;
    uint32_t first, count; /* this program's share of the side: the number of its first tile, and how many */
    uint32_t step, deeper; /* from a tile's number to that of the next in its layer, and in the next layer */
    uint32_t depth;
    uint32_t passes; /* how many times each panel is fetched */
    uint8_t *ring;
    uint32_t signature; /* of the whole product */
    uint8_t operand;
    uint8_t previous, next; /* cores of the chain, or KMI_NO_CORE */
    bool flat;
    bool padded;       /* every ragged tile gets its zeros, and not only those at the last depth */
    bool ragged_depth; /* the matrix ends within a tile, along the depth */
} kmi_feed_plan_t;

/* Layers are counted from the product's start, and the counts wrap. */
typedef struct kmi_feed {
    _Alignas(16) volatile uint32_t taken; /* layers that the next core has; it adds to this */
    volatile uint32_t arrived;            /* layers that have come into the ring */
    volatile uint32_t released;           /* layers that the engine has done with */
    volatile uint32_t differs;            /* the core before this one describes another product */
    volatile uint32_t busy;               /* until the mover has fetched and handed on all */
    kmi_feed_plan_t plan;
} kmi_feed_t;

/* While a product runs, the cache of elements keeps only its first lines and the rest of its memory is this.
 */
enum {
    KMI_LINES_BESIDE_PRODUCT = 16,
    KMI_RING_BYTES = (KMI_LINES - KMI_LINES_BESIDE_PRODUCT - 1) * KMI_LINE_BYTES,
    KMI_MOST_FLAT_BYTES = KMI_RING_BYTES / 2,
};

typedef struct {
    kmi_feed_t feeds[2]; /* the reader's and the writer's */
    kmi_turn_t turn;     /* the compute processor's, among the inner operand's panels */
    uint32_t outer_panel;
    _Alignas(64) uint8_t rings[KMI_RING_BYTES]; /* waiting blocks may lie at the end */
} kmi_feed_area_t;

_Static_assert(sizeof(kmi_feed_area_t) <= (KMI_LINES - KMI_LINES_BESIDE_PRODUCT) * KMI_LINE_BYTES,
               "the feeds take more than the lines give up");
#define KMI_FEEDS ((kmi_feed_area_t *)KMI_LAUNCH->line_bytes[KMI_LINES_BESIDE_PRODUCT])

static inline km_role_t kmi_role_of(const kmi_feed_t *feed) {
    return feed == KMI_FEEDS->feeds ? KM_READER : KM_WRITER;
}

static inline uint32_t kmi_layer_bytes(const kmi_cut_t *cut) { return cut->width * cut->tile_bytes; }

/* A panel's tiles, counted within the program's share. */
static inline km_range_t kmi_panel_tiles(const kmi_feed_plan_t *plan, uint32_t panel) {
    return km_partition(plan->count, panel, plan->cut.panels);
}

static inline uint32_t kmi_fewer(uint32_t one, uint32_t other) { return one < other ? one : other; }

/* Checks the operands, fills in the product's `blocks`, `depth` and intakes' places, and starts both feeds.
 * With no blocks there are no feeds. If it is not `shared`, the whole product is this program's. */
void kmi_start_feeds(kmi_product_state_t *product, const km_shared_product_t *description, bool shared);

/* The task of a mover whose feed is ready and `busy`. */
void kmi_run_feed(void);

/* ---- The engine's part ---- */

/* Blocks until the next block is finished, and sets the intakes' `tiles` to its panels. It is added to the
 * registers from `to` on, whose rows lie `pitch` apart; or with 0 for both, it replaces the first registers.
 */
void kmi_multiply_block(kmi_product_state_t *product, uint32_t to, uint32_t pitch);

static inline void kmi_check_agreement(const kmi_feed_t *feed) {
    if (kmi_poll(&feed->differs)) {
        KMI_FAIL(KMI_FAULT_PRODUCT_DIFFERS);
    }
}

#endif
