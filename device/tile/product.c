/* The calls for products on the matrix unit. */
#include "device/tile/layers.h"

static inline void record_phases(void) {
    if (!kmi_self()->replays_product) {
        kmi_record_phases();
    }
}

/* ---- Single tiles ---- */

static inline __attribute__((always_inline)) void multiply_banks(uint32_t to) {
    kmi_begin_product(KMI_INTO_REGISTER(to), kmi_replays());
    KMI_ISSUE(KMI_LAST_MVMUL(KMI_SOURCE_A | KMI_SOURCE_B));
    kmi_end_operands();
}

static __attribute__((noinline)) void multiply_tiles_checked(uint32_t to, uint32_t left_buffer,
                                                             uint32_t left_page, uint32_t right_buffer,
                                                             uint32_t right_page, kmi_pairing_t pairing) {
    kmi_end_call();
    kmi_check_source(to, KMI_FLOATS);
    kmi_begin_operands(left_buffer, left_page, 1, right_buffer, right_page, 1, pairing);
    if (kmi_self()->tile_kinds[to] & KMI_UNWRITTEN) {
        kmi_start_from_zero(1U << to);
    }
    record_phases();
    multiply_banks(to);
}

/* The quick way is for each product of a sum but its first. */
static __attribute__((noinline)) void multiply_tiles(uint32_t to, uint32_t left_buffer, uint32_t left_page,
                                                     uint32_t right_buffer, uint32_t right_page,
                                                     kmi_pairing_t pairing) {
    const kmi_operand_pair_t *pair = &KMI_SCRATCH->pairs[kmi_pair_slot(left_buffer, right_buffer)];
    uint32_t key = kmi_key_in_slot(left_buffer, right_buffer) & ~KMI_PAIR_UNCOUNTED;
    uint32_t state = kmi_self()->tile_kinds[to % KM_TILE_REGISTERS];
    if (kmi_is_key_of(key, left_buffer, right_buffer, pairing) && to < KM_TILE_REGISTERS &&
        (state & ~KMI_AS_LOADED) == KMI_FLOATS && kmi_self()->replays_product &&
        kmi_begin_known_operands(pair, left_page, 1, right_page, 1)) {
        multiply_banks(to);
    } else {
        multiply_tiles_checked(to, left_buffer, left_page, right_buffer, right_page, pairing);
    }
}

void km_tile_matmul(uint32_t to, uint32_t left_buffer, uint32_t left_page, uint32_t right_buffer,
                    uint32_t right_page) {
    KMI_NOTE_CALLER_FIRST();
    multiply_tiles(to, left_buffer, left_page, right_buffer, right_page, KMI_PAIR_PLAIN);
}

void km_tile_matmul_transposed(uint32_t to, uint32_t left_buffer, uint32_t left_page, uint32_t right_buffer,
                               uint32_t right_page) {
    KMI_NOTE_CALLER_FIRST();
    multiply_tiles(to, left_buffer, left_page, right_buffer, right_page, KMI_PAIR_TRANSPOSED);
}

/* ---- Blocks ---- */

/* From the walk's first page to its last. */
static inline uint32_t reach_of(const kmi_walk_t *walk, uint32_t layers) {
    return (walk->count - 1) * walk->next + (layers - 1) * walk->deeper;
}

static inline bool counters_reach(const kmi_block_t *block, uint32_t layers) {
    return (reach_of(&block->walks[KMI_LEFT], layers) | reach_of(&block->walks[KMI_RIGHT], layers)) <=
           KMI_HIGHEST_UNPACK_Y;
}

/* As many as the unpackers' counters reach, unless that leaves too few to be worth a fresh start. */
static uint32_t layers_at_once(const kmi_block_t *block) {
    enum { FEWEST = 12 };
    uint32_t layers = block->depth;
    while (layers > FEWEST && !counters_reach(block, layers)) {
        layers = (layers + 1) / 2;
    }
    return layers;
}

static inline uint32_t pages_of(const kmi_walk_t *walk, uint32_t depth) {
    return kmi_pages_spanned(walk->count, walk->next, depth, walk->deeper);
}

static inline kmi_walk_t in_units(kmi_walk_t walk) {
    uint32_t page = KMI_PRESENT->program.buffers[walk.buffer].stride / KMI_L1_UNIT;
    return (kmi_walk_t){walk.buffer, kmi_page_units(walk.buffer, walk.page), walk.count, walk.next * page,
                        walk.deeper * page};
}

static __attribute__((noinline)) void multiply_by_addresses(const kmi_block_t *block, uint32_t layers) {
    kmi_block_t placed = {{in_units(block->walks[0]), in_units(block->walks[1])}, .to = block->to};
    kmi_multiply_layers(&placed, layers, false);
}

/* `zeroed` has a bit for each result that starts from zero. */
static void multiply_blocks(kmi_block_t *block, uint32_t zeroed) {
    kmi_walk_t *left = &block->walks[KMI_LEFT];
    kmi_walk_t *right = &block->walks[KMI_RIGHT];
    for (;; zeroed = 0) {
        uint32_t layers = block->depth;
        uint32_t left_pages = pages_of(left, layers);
        uint32_t right_pages = pages_of(right, layers);
        bool counted = kmi_begin_operands(left->buffer, left->page, left_pages, right->buffer, right->page,
                                          right_pages, block->pairing);
        kmi_start_from_zero(zeroed);
        record_phases();
        if (((left_pages - 1) | (right_pages - 1)) > KMI_HIGHEST_UNPACK_Y) {
            layers = layers_at_once(block);
            counted &= counters_reach(block, layers);
        }
        if (counted) {
            kmi_multiply_layers(block, layers, true);
        } else {
            multiply_by_addresses(block, layers);
        }
        if ((block->depth -= layers) == 0) {
            return;
        }
        left->page += layers * left->deeper;
        right->page += layers * right->deeper;
    }
}

/* Gives a bit for each register of the results. */
static inline uint32_t check_shape(uint32_t to, uint32_t rows, uint32_t depth, uint32_t columns) {
    kmi_check_target(to);
    if (!kmi_block_fits(to, rows, columns) || depth == 0) {
        KMI_FAIL(KMI_FAULT_TILE_BLOCK, to, rows, depth, columns);
    }
    return kmi_registers_from(to, rows * columns);
}

/* Gives those of them whose zeros are not written yet. */
static inline uint32_t check_sums(uint32_t results) {
    uint32_t unfit = results & ~kmi_registers_with(KMI_FLOATS);
    if (unfit) {
        kmi_refuse_register(__builtin_ctz(unfit));
    }
    return results & kmi_registers_with(KMI_UNWRITTEN);
}

static __attribute__((noinline)) void add_block_product(kmi_block_t *block) {
    uint32_t results =
        check_shape(block->to, block->walks[KMI_LEFT].count, block->depth, block->walks[KMI_RIGHT].count);
    multiply_blocks(block, check_sums(results));
}

static __attribute__((noinline)) void multiply_plain_blocks(uint32_t to, uint32_t left_buffer,
                                                            uint32_t left_page, uint32_t right_buffer,
                                                            uint32_t right_page, uint32_t rows,
                                                            uint32_t depth, uint32_t columns) {
    kmi_end_call();
    kmi_block_t block = {{[KMI_LEFT] = {left_buffer, left_page, rows, depth, 1},
                          [KMI_RIGHT] = {right_buffer, right_page, columns, 1, columns}},
                         to,
                         depth,
                         KMI_PAIR_PLAIN};
    add_block_product(&block);
}

/* The arguments keep their places from function to function, and few are alive at once. */
static __attribute__((noipa)) KMI_IN_TILE_LOOP void
multiply_known_rows(uint32_t to, uint32_t left_buffer, uint32_t left_page, uint32_t right_buffer,
                    uint32_t right_page, uint32_t zeroed, uint32_t depth, uint32_t columns) {
    const kmi_operand_pair_t *pair = &KMI_SCRATCH->pairs[kmi_pair_slot(left_buffer, right_buffer)];
    if (!kmi_begin_known_operands(pair, left_page, 2 * depth, right_page, depth * columns)) {
        multiply_plain_blocks(to, left_buffer, left_page, right_buffer, right_page, 2, depth, columns);
        return;
    }
    uint32_t phases = KMI_PRESENT->program.fidelity;
    kmi_start_from_zero(zeroed);
    kmi_begin_pairs(to, depth, 1, phases);
    kmi_multiply_two_rows(columns, depth, depth, 1, 1, columns);
}

/* Shallow blocks of two rows come most often, and have least time in which to hide their checks. */
KMI_IN_TILE_LOOP void km_tile_matmul_block(uint32_t to, uint32_t left_buffer, uint32_t left_page,
                                           uint32_t right_buffer, uint32_t right_page, uint32_t rows,
                                           uint32_t depth, uint32_t columns) {
    KMI_NOTE_CALLER_FIRST();
    enum { DEEPEST = (KMI_HIGHEST_UNPACK_Y + 1) / 4 };
    bool is_recorded = kmi_self()->replays_product;
    uint32_t key = kmi_key_in_slot(left_buffer, right_buffer);
    kmi_start_loads();
    if (rows == 2 && columns - 2 <= 2 && depth - 1 < DEEPEST && to < KM_TILE_REGISTERS &&
        kmi_is_key_of(key, left_buffer, right_buffer, KMI_PAIR_PLAIN) && is_recorded) {
        uint32_t results = kmi_registers_from(to, 2 * columns);
        uint32_t zeroed = results & kmi_registers_with(KMI_UNWRITTEN);
        if (zeroed == results || !(results & ~kmi_registers_with(KMI_FLOATS))) {
            multiply_known_rows(to, left_buffer, left_page, right_buffer, right_page, zeroed, depth, columns);
            return;
        }
    }
    multiply_plain_blocks(to, left_buffer, left_page, right_buffer, right_page, rows, depth, columns);
}

void km_tile_matmul_block_transposed(uint32_t to, uint32_t left_buffer, uint32_t left_page,
                                     uint32_t right_buffer, uint32_t right_page, uint32_t rows,
                                     uint32_t depth, uint32_t columns) {
    KMI_NOTE_CALLER();
    kmi_block_t block = {{[KMI_LEFT] = {left_buffer, left_page, rows, depth, 1},
                          [KMI_RIGHT] = {right_buffer, right_page, columns, depth, 1}},
                         to,
                         depth,
                         KMI_PAIR_TRANSPOSED};
    add_block_product(&block);
}

void km_tile_product(uint32_t to, const km_product_t *product) {
    KMI_NOTE_CALLER();
    km_tiles_t left = product->left;
    km_tiles_t right = product->right;
    bool transposed = product->transposed;
    uint32_t results = check_shape(to, product->rows, product->depth, product->columns);
    uint32_t right_pitch = kmi_pitch_of(right, transposed ? product->depth : product->columns);
    kmi_block_t block = {
        {[KMI_LEFT] = {left.buffer, left.page, product->rows, kmi_pitch_of(left, product->depth), 1},
         [KMI_RIGHT] = {right.buffer, right.page, product->columns, transposed ? right_pitch : 1,
                        transposed ? 1 : right_pitch}},
        to,
        product->depth,
        transposed ? KMI_PAIR_TRANSPOSED : KMI_PAIR_PLAIN};
    multiply_blocks(&block, product->accumulates ? check_sums(results) : results);
}
