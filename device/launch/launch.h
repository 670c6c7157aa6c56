/* What the resident part of launches keeps on a core. A launched kernel runs on the compute processor. The
 * calls that it makes read ahead and write behind. They start a few transfers themselves, and hand long
 * streams (assist.c) and the operands of products (feed.h) to the reader and the writer. */
#ifndef KMI_DEVICE_LAUNCH_H
#define KMI_DEVICE_LAUNCH_H

#include <komorebi/device/block.h>

#include "device/launch/plan.h"
#include "device/order.h"

enum { KMI_LINES = 464, KMI_LINE_HASH_BITS = 9, KMI_SLOT_HINT_BITS = 10 };

typedef struct kmi_line {
    kmi_array_t *array;
    uint32_t key; /* counts lines through the tensor's pages */
    struct kmi_line *next;
    uint8_t *bytes;
    uint8_t changed; /* whether `marks` is in use */
    uint8_t summing; /* it holds what this core has to add, not what the tensor has */
    uint32_t marks[KMI_LINE_BYTES / sizeof(uint16_t) / 32]; /* a bit for each element that was changed */
} kmi_line_t;

typedef struct {
    kmi_array_t *array; /* NULL if it holds nothing */
    uint32_t tile;
    uint32_t read_turn, engine_turn; /* it is busy while either equals the core's */
    uint32_t ticket;                 /* of the job that fills it, while it is `with_reader` */
    uint32_t fill;
    bool ragged, filled, with_reader;
    uint32_t
        clean_below; /* 0, or it has `fill` below so many rows of that dtype: rows * KMI_DTYPES + dtype */
} kmi_slot_t;

/* A tile on its way into a slot, or out of one. */
typedef struct {
    const kmi_array_t *array;
    uint32_t tile, slot, fill;
} kmi_slot_job_t;

/* A mover's queue. Each count has one writer, and a job's ticket is its place in them, from 1. */
typedef struct {
    kmi_slot_job_t jobs[KMI_INPUT_SLOTS];
    uint32_t written, calls; /* jobs, and times that the mover was woken */
    volatile uint32_t queued, done, answers;
} kmi_assistant_t;

/* How far the compute processor is with one operand of a product. */
typedef struct {
    struct kmi_feed *feed;
    uint32_t start;       /* of this program's share, along the whole product's side */
    km_range_t tiles;     /* of the present panel, within that share */
    uint32_t taken, slot; /* the next layer, and its place in the ring */
    uint32_t used;        /* layers that no later block needs */
    uint32_t most;        /* layers to take, or to give back, at once */
} kmi_intake_t;

typedef struct {
    uint32_t site; /* of the call that began it; 0 if none is running */
    kmi_intake_t intakes[2];
    uint32_t depth;
    uint32_t blocks, blocks_done;
    uint32_t results, given; /* tiles of the present block */
    bool transposed;
    bool has_slots;    /* no body loads tiles, so unfinished sums may wait in the input slots */
    bool sends_stores; /* another block follows, during which the stored tiles leave */
} kmi_product_state_t;

/* Cleared at each start. */
typedef struct {
    kmi_line_t *chains[1 << KMI_LINE_HASH_BITS];
    uint32_t lines_used, next_line;
    uint32_t lines_lent; /* the last ones, whose bytes serve a product */
    kmi_product_state_t product;
    kmi_assistant_t assistants[2]; /* the reader and the writer */
    uint32_t streams;              /* tensors that the reader has fetched for */
    bool locked, is_writer_sending, has_questioned_vector;
    const kmi_array_t *overrun_vector; /* that KMI_PAST_VECTOR last came from */
    uint32_t overrun_site;
    kmi_slot_t slots[KMI_INPUT_SLOTS + KMI_OUTPUT_SLOTS];
    uint8_t hints[1 << KMI_SLOT_HINT_BITS]; /* where a tile was last put */
    uint32_t slots_used, next_slot, pinned[2];
    uint32_t stored, sent,
        landed; /* tiles that have gone into output slots, on from there, and all the way */
    uint32_t read_turn, engine_turn;
    uint32_t kept;                                  /* a bit for each place that this program has filled */
    _Alignas(16) uint8_t zeros[KMI_SLOT_BYTES / 4]; /* as many as a face has */
} kmi_books_t;

typedef struct {
    kmi_launch_front_t front;
    _Alignas(64) uint8_t staging[KMI_ROLES][KMI_SLOT_BYTES];
    kmi_books_t books;
    kmi_line_t lines[KMI_LINES];
    _Alignas(64) uint8_t line_bytes[KMI_LINES][KMI_LINE_BYTES];
} kmi_launch_area_t;

_Static_assert(KMI_LAUNCH_AREA + sizeof(kmi_launch_area_t) <= KMI_LAUNCH_AREA_END,
               "the launch area is too large");
_Static_assert((int)KM_KEPT_TILES == KMI_KEPT_SLOTS, "each place has a slot");
#define KMI_LAUNCH ((kmi_launch_area_t *)KMI_LAUNCH_AREA)
#define KMI_BOOKS (&KMI_LAUNCH->books)
#define KMI_PLAN (&KMI_LAUNCH->front.plan)

static inline bool kmi_is_array(const kmi_array_t *array) {
    return (uintptr_t)array - KMI_LAUNCH_AREA < KMI_PAYLOAD_BYTES;
}

static inline void kmi_check_array(const kmi_array_t *array) {
    if (!kmi_is_array(array)) {
        KMI_FAIL(KMI_FAULT_NOT_AN_ARRAY, (uintptr_t)array);
    }
}

/* The tile calls that block calls make note their own caller, so a report needs the kernel's from elsewhere.
 */
#define KMI_NOTE_BLOCK_CALLER() (KMI_LAUNCH->front.progress.site = KMI_NOTE_CALLER())

/* Starts moving bytes of a page. The local side agrees with `offset` modulo 64. */
static inline void kmi_move(kmi_traffic_t direction, const kmi_array_t *array, uint32_t page, uint32_t offset,
                            const void *local, uint32_t bytes) {
    kmi_remote_t remote = kmi_page_place(array->holders, array->base + offset, array->stride, page);
    kmi_start_transfer(direction, remote, (uintptr_t)local, bytes);
}

/* Takes the lock, and blocks for such bytes. */
void kmi_read_locked(const kmi_array_t *array, uint32_t page, uint32_t offset, void *to, uint32_t bytes);

/* One way of using a tensor must see what another has written, so a change may empty the caches. */
void kmi_change_use(kmi_array_t *array, kmi_use_t use);

/* Where `count` elements from that one on lie in the cache, until the next call, for the caller to set them
 * all. They must be inside the tensor, and within one aligned run along its last dimension. */
enum { KMI_ELEMENT_RUN = 16 };
void *kmi_change_elements(kmi_array_t *array, const uint32_t at[4], uint32_t count);

/* An element inside the tensor, through the cache, as the 32 bits that a register would have. */
uint32_t kmi_read_element(kmi_array_t *array, const uint32_t at[4]);

/* A tile's tensor, ready for use by tiles; or a fault. */
static inline kmi_array_t *kmi_tensor_of(km_tile_ref_t tile) {
    if (!tile.array) {
        KMI_FAIL(KMI_FAULT_KEPT_MISUSED);
    }
    kmi_check_array(tile.array);
    KMI_LAUNCH->front.progress.array = (uintptr_t)tile.array;
    if (tile.array->use != KMI_USE_TILES) {
        kmi_change_use(tile.array, KMI_USE_TILES);
    }
    return tile.array;
}

/* Keeps the cache of elements out of that many of its last lines, until `lines_lent` is cleared. */
void kmi_lend_lines(uint32_t count);

/* For a launch that ends while `product` is running. */
_Noreturn void kmi_refuse_unfinished_product(void);

/* Each writes back all that its cache holds, and empties it. */
void kmi_settle_lines(void);
void kmi_settle_tiles(void);

/* One lock for the whole card. Taking it blocks, and does nothing if this core holds it. Giving it up
 * first waits for this core's writes. */
void kmi_lock_card(void);
void kmi_unlock_card(void);

/* The slot that holds a tile inside the tensor, with `fill` beyond the edges. It stays for one more call. */
uint32_t kmi_fetch_tile(kmi_array_t *array, uint32_t tile, uint32_t fill);

/* The slot for the engine to store that tile in. It is sent on later. */
uint32_t kmi_claim_tile(kmi_array_t *array, uint32_t tile);

/* Stores `rows` x `columns` registers, from the first on, as the tiles from that one on. They must be plain
 * sums, and no input slot may hold a tile of the tensor, whose dtype is bfloat16 or float32. */
void kmi_store_sums(kmi_array_t *array, uint32_t tile, uint32_t rows, uint32_t columns);

/* Starts sending that many of the stored tiles, which the engine must have done with. */
void kmi_send_stored(uint32_t count);

static inline uint32_t kmi_unsent_tiles(void) { return KMI_BOOKS->stored - KMI_BOOKS->sent; }

/* The slot that was claimed last. */
static inline uint32_t kmi_claimed_slot(void) {
    return KMI_INPUT_SLOTS + (KMI_BOOKS->stored - 1) % KMI_OUTPUT_SLOTS;
}

/* km_block_store, within another block call. */
void kmi_store_tile_of(uint32_t a, km_tile_ref_t tile);

/* An input slot that nothing else is using. */
uint32_t kmi_blank_slot(void);

/* Blocks until the engine has done with every slot. */
void kmi_await_engine(void);

static inline uint8_t *kmi_slot_bytes(uint32_t slot) { return KMI_LAUNCH->front.slots[slot]; }

/* The part of a tile that lies inside its tensor. */
typedef struct {
    uint32_t rows, columns;
    uint32_t last_columns; /* of the last row; fewer only in a tensor of one dimension */
} kmi_inside_t;

kmi_inside_t kmi_inside(const kmi_array_t *array, uint32_t tile);

static inline bool kmi_is_ragged(const kmi_array_t *array, uint32_t tile) {
    if (!array->ragged) {
        return false;
    }
    kmi_inside_t inside = kmi_inside(array, tile);
    return inside.rows < KM_TILE_SIDE || inside.last_columns < KM_TILE_SIDE;
}

/* Sets the rest of a tile to `bits`, in elements of 1 << `shift` bytes. */
void kmi_fill_outside(uint8_t *bytes, uint32_t shift, kmi_inside_t inside, uint32_t bits);

/* The same for a tile of that tensor. Block floats are always padded with zeros. */
void kmi_pad_tile(const kmi_array_t *array, uint32_t tile, uint8_t *bytes, uint32_t bits);

/* A tile's page is 64 runs, each half of a row. How many of that run's values lie inside. */
uint32_t kmi_inside_of_run(kmi_inside_t inside, uint32_t run);

/* For block floats. `bits` has the byte of each exponent above that of all magnitudes. */
void kmi_fill_block_floats(uint8_t *bytes, uint32_t dtype, uint32_t bits);
void kmi_clear_block_floats_outside(uint8_t *bytes, uint32_t dtype, kmi_inside_t inside);

/* km_tile_store into a claimed slot, such that no value beyond the edges decides an exponent. */
void kmi_store_block_floats(uint32_t a, const kmi_array_t *array, uint32_t tile, uint32_t slot);

typedef struct {
    uint32_t tile;  /* beyond the tensor's if the block lies outside it */
    uint32_t first; /* by km_tile_offset */
} kmi_block_place_t;

/* Stores the halves of a register's row as those blocks, and blocks until they have landed. Only the first
 * `columns` values count. */
void kmi_store_row_of_blocks(uint32_t a, uint32_t row, kmi_array_t *array, const kmi_block_place_t places[2],
                             uint32_t columns);

/* Sets the rest of a register of floats. Blocks for the engine. */
void kmi_pad_register(uint32_t a, kmi_inside_t inside, float fill);

/* The race checker tells a core's calls of the launched function apart only in a small launch. In a large
 * one the host must be able to join the accesses of neighbours. */
static inline bool kmi_calls_are_told_apart(void) { return KMI_PLAN->points <= 16384; }

static inline uint32_t kmi_call_number(void) {
    const uint32_t *index = (const uint32_t *)KMI_LAUNCH->front.progress.index;
    uint32_t number = 0;
    for (uint32_t axis = 0; axis < KMI_AXES && kmi_calls_are_told_apart(); axis++) {
        number = number * 0x9E3779B1U + index[axis];
    }
    return number;
}

/* For the race checker: the kernel loads or stores that tile. */
void kmi_record_tile(kmi_access_effect_t effect, const kmi_array_t *array, uint32_t tile);

static inline void kmi_note_tile(kmi_access_effect_t effect, const kmi_array_t *array, uint32_t tile) {
    if (kmi_checking_races()) {
        kmi_record_tile(effect, array, tile);
    }
}

/* Start moving a tile between a slot and a tensor of either layout. A write zeroes the slot's padding. */
void kmi_read_tile(const kmi_array_t *array, uint32_t tile, uint8_t *bytes);
void kmi_write_tile(const kmi_array_t *array, uint32_t tile, uint8_t *bytes);

/* Starts reading only that many whole rows of a tiled tensor's tile. Not for block floats. */
void kmi_read_top_rows(const kmi_array_t *array, uint32_t tile, uint8_t *bytes, uint32_t rows);

/* Starts bringing a tile into an input slot, and notes there what its edges need. For any role. */
void kmi_start_filling(const kmi_slot_job_t *job);

/* ---- The reader and the writer as assistants ---- */

/* Not while it feeds a product. */
bool kmi_can_assist(km_role_t role);

/* Gives the job's ticket. The mover sees its jobs once it is woken. */
uint32_t kmi_queue_job(km_role_t role, kmi_slot_job_t job);
void kmi_wake_assistant(km_role_t role);

/* The first blocks until that job is done, and the second until the mover is idle again. */
void kmi_await_job(km_role_t role, uint32_t ticket);
void kmi_dismiss_assistant(km_role_t role);

#endif
