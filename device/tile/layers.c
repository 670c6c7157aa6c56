/* With eight results at most, one side of a block has no more tiles in a layer than there are banks. Those
 * stay there while the other side's tiles pass by. Whenever a bank is released, the tile that comes two later
 * is unpacked into it. */
#include "device/tile/layers.h"

#define INLINED static inline __attribute__((always_inline))

/* Eight rows of the left operand at a time meet a face of the right. */
#define MULTIPLY_BY_FACE(row, last_step)                    \
    KMI_ISSUE(KMI_MVMUL(KMI_DOWN_IN_FACE, (row)));          \
    KMI_ISSUE(KMI_MVMUL(KMI_DOWN_TO_NEXT_FACE, (row) + 8)); \
    KMI_ISSUE(KMI_MVMUL(KMI_DOWN_IN_FACE, (row) + 32));     \
    KMI_ISSUE(KMI_MVMUL(last_step, (row) + 40))

void kmi_record_phases(void) {
    KMI_ISSUE(KMI_RECORD_ONLY(KMI_REPLAY_WORDS));
    for (uint32_t words = 0; words < KMI_REPLAY_WORDS; words += KMI_PHASE_WORDS) {
        MULTIPLY_BY_FACE(0, KMI_RIGHT_FACE_ACROSS);
        MULTIPLY_BY_FACE(KMI_FACE_ROWS, KMI_RIGHT_FACE_DOWN);
        MULTIPLY_BY_FACE(0, KMI_RIGHT_FACE_ACROSS);
        MULTIPLY_BY_FACE(KMI_FACE_ROWS, KMI_NEXT_PHASE);
    }
    kmi_self()->replays_product = true;
}

/* While a source is kept, a release only turns to its other bank. That setting changes just before a last
 * MVMUL, when the one before has long left the unit. */
#define KEEP_BANKS(sources) KMI_SETC16(KMI_THREAD_KEEP_BANKS, sources)

/* ---- Blocks of one row or one column ---- */

/* The tiles of a walk that are still to be unpacked. `place` is the instruction that sets the Y counter to
 * the latest one, which needs no wait; or else its KMI_L1_UNITS. */
typedef struct {
    uint32_t place, next, next_layer;
    uint32_t count, left_in_layer, left;
} stream_t;

INLINED stream_t open_stream(const kmi_walk_t *walk, uint32_t side, uint32_t layers, bool counted) {
    return (stream_t){.place = counted ? KMI_SET_Y(1U << side, 0) : walk->page,
                      .next = walk->next,
                      .next_layer = walk->deeper - (walk->count - 1) * walk->next,
                      .count = walk->count,
                      .left_in_layer = walk->count,
                      .left = walk->count * layers - 1};
}

INLINED void unpack_next(stream_t *stream, uint32_t side, bool counted) {
    if (stream->left == 0) {
        return;
    }
    uint32_t turns = -(uint32_t)(stream->left_in_layer == 1); /* a branch would often be mispredicted */
    stream->left--;
    stream->left_in_layer += (stream->count & turns) - 1;
    stream->place += (stream->next_layer & turns) | (stream->next & ~turns);
    if (counted) {
        kmi_unpack_counted(side, stream->place);
    } else {
        kmi_unpack_at(side, stream->place);
    }
}

INLINED void multiply_streams(const kmi_block_t *block, uint32_t stays, uint32_t layers, bool counted) {
    kmi_replays_t replays = kmi_replays();
    stream_t staying = open_stream(&block->walks[stays], stays, layers, counted);
    stream_t passing = open_stream(&block->walks[!stays], !stays, layers, counted);
    uint32_t into_first = KMI_INTO_REGISTER(block->to);
    uint32_t into_last = into_first + kmi_first_row(passing.count - 1);
    for (; layers > 0; layers--) {
        unpack_next(&staying, stays, counted);
        for (uint32_t into = into_first;; into += kmi_first_row(1)) {
            unpack_next(&passing, !stays, counted);
            kmi_begin_product(into, replays);
            if (into == into_last) {
                break;
            }
            KMI_ISSUE(KMI_LAST_MVMUL(1 << !stays));
        }
        KMI_ISSUE(KMI_LAST_MVMUL(KMI_SOURCE_A | KMI_SOURCE_B));
    }
    kmi_end_operands();
}

static __attribute__((noinline)) void multiply_wide(const kmi_block_t *block, uint32_t layers, bool counted) {
    multiply_streams(block, KMI_LEFT, layers, counted);
}

static __attribute__((noinline)) void multiply_tall(const kmi_block_t *block, uint32_t layers, bool counted) {
    multiply_streams(block, KMI_RIGHT, layers, counted);
}

/* ---- The fastest blocks, in which two tiles stay ---- */

/* Any instruction between two products takes a cycle from the matrix unit. So the last MVMUL of a product
 * steps to the next one's register, an UNPACR steps to the next page, and the rest is done at the turn from
 * one layer to the next, where the unit waits for the staying tiles anyway. */
typedef struct {
    uint32_t count; /* of the passing tiles */
    uint32_t staying_next, staying_deeper, passing_next, passing_deeper;
    kmi_replays_t replays;
    bool counted; /* a constant */
} pairs_t;

INLINED void set_tile_step(uint32_t step, uint32_t tiles) {
    kmi_push(KMI_SETC16(KMI_THREAD_DST_STEP + step, KMI_STEP_REWIND_PHASE) |
             (kmi_first_row(tiles) & KMI_STEP_ROWS));
}

INLINED void borrow_steps(pairs_t pairs, uint32_t stays) {
    uint32_t other_staying = stays == KMI_LEFT ? pairs.count : 1;
    uint32_t next_passing = stays == KMI_LEFT ? 1 : 2;
    set_tile_step(KMI_OTHER_STAYING_TILE, other_staying);
    set_tile_step(KMI_NEXT_PASSING_TILE, next_passing - other_staying);
}

INLINED void end_pairs(void) {
    kmi_set_vector_steps();
    kmi_end_operands();
}

/* A place is as in stream_t. A counter can be set ahead of its unpack, but an address only once the unpacker
 * has finished the tile before. */
INLINED void aim_at(pairs_t pairs, uint32_t place) {
    if (pairs.counted) {
        kmi_push(place);
    }
}

INLINED void unpack_aimed(pairs_t pairs, uint32_t side, uint32_t place) {
    if (pairs.counted) {
        KMI_ISSUE(KMI_UNPACR_AND_NEXT_TILE(side));
    } else {
        kmi_unpack_at(side, place);
    }
}

INLINED void unpack_from(pairs_t pairs, uint32_t side, uint32_t place) {
    aim_at(pairs, place);
    unpack_aimed(pairs, side, place);
}

/* For a passing tile that is not the first of its layer. */
INLINED void unpack_following(pairs_t pairs, uint32_t side, uint32_t place) {
    if (pairs.passing_next != 1) {
        aim_at(pairs, place);
    }
    unpack_aimed(pairs, side, place);
}

/* `staying` and `passing` are the places of this layer's first tiles. Its first product has been begun. */
INLINED void multiply_layer(pairs_t pairs, uint32_t stays, uint32_t staying, uint32_t passing, bool is_last) {
    uint32_t ahead = passing + pairs.passing_next;
    KMI_ISSUE(KEEP_BANKS(1 << stays));
    if (!is_last) {
        aim_at(pairs, staying + pairs.staying_deeper);
    }
    for (uint32_t left = pairs.count - 2;; left--) {
        KMI_ISSUE(KMI_LAST_MVMUL_AND(KMI_OTHER_STAYING_TILE, 1 << stays));
        kmi_replay_product(pairs.replays);
        KMI_ISSUE(KMI_LAST_MVMUL_AND(KMI_NEXT_PASSING_TILE, KMI_SOURCE_A | KMI_SOURCE_B));
        if (left == 0) {
            break;
        }
        unpack_following(pairs, !stays, ahead += pairs.passing_next);
        kmi_replay_product(pairs.replays);
    }
    if (!is_last) {
        unpack_from(pairs, !stays, passing + pairs.passing_deeper);
    }
    kmi_replay_product(pairs.replays);
    KMI_ISSUE(KEEP_BANKS(0));
    KMI_ISSUE(KMI_LAST_MVMUL_AND(KMI_OTHER_STAYING_TILE, 1 << stays));
    if (!is_last) {
        unpack_aimed(pairs, stays, staying + pairs.staying_deeper);
        aim_at(pairs, staying + pairs.staying_deeper + pairs.staying_next);
    }
    kmi_replay_product(pairs.replays);
    KMI_ISSUE(KMI_LAST_MVMUL(KMI_SOURCE_A | KMI_SOURCE_B));
    if (!is_last) {
        unpack_aimed(pairs, stays, staying + pairs.staying_deeper + pairs.staying_next);
        unpack_following(pairs, !stays, passing + pairs.passing_deeper + pairs.passing_next);
    }
    KMI_ISSUE(KMI_REWIND(0));
    if (!is_last) {
        kmi_replay_product(pairs.replays);
    }
}

INLINED void multiply_pairs(pairs_t pairs, uint32_t stays, uint32_t layers) {
    uint32_t staying = KMI_SET_Y(1 << stays, 0);
    uint32_t passing = KMI_SET_Y(1 << !stays, 0);
    borrow_steps(pairs, stays);
    for (; layers > 1; layers--, staying += pairs.staying_deeper, passing += pairs.passing_deeper) {
        multiply_layer(pairs, stays, staying, passing, false);
    }
    multiply_layer(pairs, stays, staying, passing, true);
    end_pairs();
}

__attribute__((noinline)) KMI_IN_TILE_LOOP void
kmi_multiply_two_rows(uint32_t count, uint32_t layers, uint32_t staying_next, uint32_t staying_deeper,
                      uint32_t passing_next, uint32_t passing_deeper) {
    multiply_pairs(
        (pairs_t){count, staying_next, staying_deeper, passing_next, passing_deeper, kmi_replays(), true},
        KMI_LEFT, layers);
}

static __attribute__((noinline)) void multiply_two_columns(uint32_t count, uint32_t layers,
                                                           uint32_t staying_next, uint32_t staying_deeper,
                                                           uint32_t passing_next, uint32_t passing_deeper) {
    multiply_pairs(
        (pairs_t){count, staying_next, staying_deeper, passing_next, passing_deeper, kmi_replays(), true},
        KMI_RIGHT, layers);
}

/* For a block whose walks have addresses. One copy of the layer serves the last too, which keeps it small. */
INLINED void multiply_placed_pairs(const kmi_block_t *block, uint32_t stays, uint32_t layers) {
    const kmi_walk_t *stay = &block->walks[stays];
    const kmi_walk_t *pass = &block->walks[!stays];
    pairs_t pairs = {pass->count, stay->next, stay->deeper, pass->next, pass->deeper, kmi_replays(), false};
    uint32_t staying = stay->page, passing = pass->page;
    kmi_unpack_at(stays, staying + pairs.staying_next);
    kmi_unpack_at(!stays, passing + pairs.passing_next);
    kmi_begin_product(KMI_INTO_REGISTER(block->to), pairs.replays);
    borrow_steps(pairs, stays);
    for (; layers > 0; layers--, staying += pairs.staying_deeper, passing += pairs.passing_deeper) {
        multiply_layer(pairs, stays, staying, passing, layers == 1);
    }
    end_pairs();
}

static __attribute__((noinline)) void multiply_placed(const kmi_block_t *block, uint32_t stays,
                                                      uint32_t layers) {
    if (stays == KMI_LEFT) {
        multiply_placed_pairs(block, KMI_LEFT, layers);
    } else {
        multiply_placed_pairs(block, KMI_RIGHT, layers);
    }
}

/* ---- And for one result, whose every product needs two new tiles ---- */

static __attribute__((noinline)) void multiply_chain(const kmi_block_t *block, uint32_t layers) {
    kmi_replays_t replays = kmi_replays();
    uint32_t left = KMI_SET_Y(KMI_SOURCE_B, 0), left_step = block->walks[KMI_LEFT].deeper;
    uint32_t right = KMI_SET_Y(KMI_SOURCE_A, 0), right_step = block->walks[KMI_RIGHT].deeper;
    kmi_push(KMI_INTO_REGISTER(block->to));
    for (; layers > 0; layers--) {
        if (layers > 1) {
            kmi_unpack_counted(KMI_LEFT, left += left_step);
            kmi_unpack_counted(KMI_RIGHT, right += right_step);
        }
        kmi_replay_product(replays);
        KMI_ISSUE(KMI_LAST_MVMUL(KMI_SOURCE_A | KMI_SOURCE_B));
    }
    kmi_end_operands();
}

void kmi_multiply_layers(const kmi_block_t *block, uint32_t layers, bool counted) {
    uint32_t stays = block->walks[KMI_LEFT].count <= block->walks[KMI_RIGHT].count ? KMI_LEFT : KMI_RIGHT;
    const kmi_walk_t *staying = &block->walks[stays];
    const kmi_walk_t *passing = &block->walks[!stays];
    if (passing->count == 1 && counted) {
        multiply_chain(block, layers);
        return;
    }
    if (staying->count == 2 && !counted) {
        multiply_placed(block, stays, layers);
        return;
    }
    if (staying->count == 1) {
        if (stays == KMI_LEFT) {
            multiply_wide(block, layers, counted);
        } else {
            multiply_tall(block, layers, counted);
        }
        return;
    }
    kmi_begin_pairs(block->to, block->walks[KMI_LEFT].next, block->walks[KMI_RIGHT].next,
                    KMI_PRESENT->program.fidelity);
    if (stays == KMI_LEFT) {
        kmi_multiply_two_rows(passing->count, layers, staying->next, staying->deeper, passing->next,
                              passing->deeper);
    } else {
        multiply_two_columns(passing->count, layers, staying->next, staying->deeper, passing->next,
                             passing->deeper);
    }
}
