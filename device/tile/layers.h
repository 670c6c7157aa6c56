/* The instructions of products whose operands have been checked, and whose first tiles are being unpacked.
 * The left operand goes to SrcB and the right to SrcA. */
#ifndef KMI_TILE_LAYERS_H
#define KMI_TILE_LAYERS_H

#include "device/tile/product.h"

enum { KMI_PHASE_WORDS = 16 };

/* Fills the replay buffer with two phases. All that follows needs them. */
void kmi_record_phases(void);

/* All of a tile product but its last MVMUL. The first is 0 if the second is enough. */
typedef struct {
    uint32_t first, second;
} kmi_replays_t;

static inline kmi_replays_t kmi_replays_for(uint32_t phases) {
    uint32_t words = phases * KMI_PHASE_WORDS;
    return words > KMI_REPLAY_WORDS
               ? (kmi_replays_t){KMI_REPLAY(words - KMI_REPLAY_WORDS), KMI_REPLAY(KMI_REPLAY_WORDS - 1)}
               : (kmi_replays_t){0, KMI_REPLAY(words - 1)};
}

static inline kmi_replays_t kmi_replays(void) { return kmi_replays_for(KMI_PRESENT->program.fidelity); }

/* The last MVMUL rewinds the counters, and turns to the other bank of those sources. */
#define KMI_LAST_MVMUL_AND(step, turned) (KMI_MVMUL(step, KMI_TILE_ROWS - 8) | KMI_RELEASING(turned))
#define KMI_LAST_MVMUL(turned) KMI_LAST_MVMUL_AND(KMI_STAY, turned)
#define KMI_INTO_REGISTER(to) KMI_SETC16(KMI_THREAD_DST_OFFSET, kmi_first_row(to))

static inline void kmi_replay_product(kmi_replays_t replays) {
    if (replays.first) {
        kmi_push(replays.first);
    }
    kmi_push(replays.second);
}

static inline void kmi_begin_product(uint32_t into_register, kmi_replays_t replays) {
    kmi_push(into_register);
    kmi_replay_product(replays);
}

/* Multiplies that many layers of the block, and ends the call. `counted` says that the Y counters reach all
 * their pages; otherwise the walks have KMI_L1_UNITS in place of pages. */
void kmi_multiply_layers(const kmi_block_t *block, uint32_t layers, bool counted);

/* ---- Its two steps for counted blocks of two rows or two columns, and at least four results ---- */

static inline __attribute__((always_inline)) void kmi_unpack_counted(uint32_t side, uint32_t set_y) {
    kmi_push(set_y);
    KMI_ISSUE(KMI_UNPACR_AND_NEXT_TILE(side));
}

/* Gives the engine work for the time that the loop takes to start. */
static inline __attribute__((always_inline)) void kmi_begin_pairs(uint32_t to, uint32_t left_next,
                                                                  uint32_t right_next, uint32_t phases) {
    kmi_unpack_counted(KMI_LEFT, KMI_SET_Y(KMI_SOURCE_B, 0) + left_next);
    kmi_unpack_counted(KMI_RIGHT, KMI_SET_Y(KMI_SOURCE_A, 0) + right_next);
    kmi_begin_product(KMI_INTO_REGISTER(to), kmi_replays_for(phases));
}

/* The side with two tiles stays, and `count` is the other's. */
void kmi_multiply_two_rows(uint32_t count, uint32_t layers, uint32_t staying_next, uint32_t staying_deeper,
                           uint32_t passing_next, uint32_t passing_deeper);

#endif
