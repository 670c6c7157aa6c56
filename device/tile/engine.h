/* Driving the engine from one thread, which the processor runs ahead of by up to a queue of instructions.
 *
 * Between two calls the row counters are zero, all lanes are enabled and the unpackers own every bank, so
 * nothing but settings outlasts a call. Any unit may still be busy: a call waits for the units that it could
 * disturb, which costs two cycles when they are idle. */
#ifndef KMI_TILE_ENGINE_H
#define KMI_TILE_ENGINE_H

#include "device/tile/pages.h"

enum { KMI_TILE_SIDE = 32, KMI_SPARE_TILES = 3 };

/* Which settings the engine has, so that only changes are sent. They count only while `engine_ready`. */
typedef struct {
    uint8_t unpackers[2];
    uint8_t pack_format;
    uint8_t moves_exactly;
    uint8_t pairing;
} kmi_settings_t;

/* Reserved pages that a store has checked, so that the next stores need not. They go from `first` to
 * `window_end`, which becomes 0 when the engine is waited for or the packer's format changes. */
typedef struct {
    uint32_t first;
    uint32_t noted; /* how many of them `run` has, or need not have */
    uint32_t units, stride_units;
    uint32_t buffer, state; /* and the byte of the registers that may go there */
    kmi_run_t *run;
} kmi_store_window_t;

/* Two buffers that the matrix unit has taken its operands from. Each array has the right one first. */
typedef struct {
    const kmi_side_t *sides[2];
    const kmi_contents_t *contents[2];
    uint32_t units[2], stride_units[2];
} kmi_operand_pair_t;

typedef struct {
    uint32_t tiles[KMI_SPARE_TILES][KMI_TILE_VALUES];
    kmi_operand_pair_t pairs[KMI_OPERAND_PAIRS]; /* those that have a key among the shortcuts */
    kmi_store_window_t window;
    kmi_settings_t settings;
} kmi_tile_scratch_t;

_Static_assert(sizeof(kmi_tile_scratch_t) <= KMI_TILE_SCRATCH_BYTES,
               "the tile library's scratch is too large");
#define KMI_SCRATCH ((kmi_tile_scratch_t *)KMI_TILE_SCRATCH)

/* The steps by which instructions move the counters. */
enum {
    KMI_STAY, /* in Dst; it rewinds the sources and the phase */
    KMI_DOWN_IN_FACE,
    KMI_DOWN_TO_NEXT_FACE,
    KMI_RIGHT_FACE_ACROSS, /* these two depend on kmi_pairing_t */
    KMI_RIGHT_FACE_DOWN,
    KMI_NEXT_PHASE,
    KMI_NEXT_FOUR_ROWS,
    KMI_NEXT_VECTOR,
    KMI_NEXT_EIGHT_ROWS = KMI_RIGHT_FACE_ACROSS, /* of both sources, with KMI_PAIR_ELEMENTS */
    KMI_OTHER_STAYING_TILE = KMI_NEXT_FOUR_ROWS, /* a block product borrows these two while it runs */
    KMI_NEXT_PASSING_TILE = KMI_NEXT_VECTOR,
};
enum { KMI_PACK_ON, KMI_PACK_REWIND };

/* ---- Instructions ---- */

static inline void kmi_push(uint32_t word) { KMI_REGISTER(KMI_TENSIX_PUSH) = word; }

/* A constant instruction can stand in the processor's own code, rotated. It then costs one cycle. */
#define KMI_AS_CODE(word) ((uint32_t)(word) << 2 | (uint32_t)(word) >> 30)
#define KMI_ISSUE(word) __asm__ volatile(".word %0" : : "i"(KMI_AS_CODE(word)) : "memory")

static inline void kmi_set_scalar(uint32_t scalar, uint32_t value) {
    uint32_t low = value & 0xFFFF;
    __asm__("" : "+r"(low)); /* or the compiler shifts first, and then needs a mask */
    kmi_push(KMI_SETDMAREG(2 * scalar, low));
    kmi_push(KMI_SETDMAREG(2 * scalar + 1, value >> 16));
}

/* The new value needs one more instruction before it is used. */
static inline void kmi_configure(uint32_t config_word, uint32_t value) {
    kmi_push(KMI_SETDMAREG(0, value & 0xFFFF));
    kmi_push(KMI_SETDMAREG(1, value >> 16));
    KMI_ISSUE(KMI_AWAIT_SCALARS);
    kmi_push(KMI_WRCFG(config_word, 0));
}

static inline void kmi_set_vector_steps(void) {
    KMI_ISSUE(KMI_SETC16(KMI_THREAD_DST_STEP + KMI_NEXT_FOUR_ROWS, 4));
    KMI_ISSUE(KMI_SETC16(KMI_THREAD_DST_STEP + KMI_NEXT_VECTOR, 2));
}

/* The MOP expander is set up for this alone: the PACRs of a tile, of which the last is the masked one. */
enum { KMI_TILE_PACRS = KMI_TILE_ROWS / 4 };
#define KMI_PACK_TILE KMI_MASKED_MOP(KMI_TILE_PACRS, 1 << (KMI_TILE_PACRS - 1))

/* ---- A call's frame ----
 * Its checks come first. Between kmi_begin_call and kmi_end_call it may not fail or block, and the host will
 * not reset it: the host sets engine_stop and then reads engine_busy. There is no fence, since only a
 * simulator that keeps all accesses in order depends on that; elsewhere the host cleans up after a call that
 * it has cut short. The store drops the line that has both words from the read cache. */

_Static_assert(KMI_CORE_ADDRESS(status.engine_busy) / 16 == KMI_CORE_ADDRESS(status.engine_stop) / 16,
               "a call may miss engine_stop");

/* For what a loop of shallow products runs. Side by side, these functions cannot push each other out of the
 * instruction cache or the branch predictor. */
#define KMI_IN_TILE_LOOP __attribute__((section(".tile_loop")))

/* KMI_NOTE_CALLER with no load, and without the stack frame that the compiler makes for it. Only as a call's
 * first statement. */
#define KMI_NOTE_CALLER_FIRST() __asm__ volatile("sw ra, %0" : "=m"(KMI_CORE->status.roles[KM_COMPUTE].site))

static inline void kmi_mark_busy(void) { *(volatile uint32_t *)&KMI_CORE->status.engine_busy = true; }

static inline uint32_t kmi_must_stop(void) { return *(volatile uint32_t *)&KMI_CORE->status.engine_stop; }

/* Begins a call that sees to the KMI_UNWRITTEN registers and to `replays_product` by itself. */
void kmi_enter_engine(void);

/* Begins any other. It finds all registers in Dst, and may use the replay buffer. */
void kmi_begin_call(void);

/* kmi_begin_call where nothing stands in the way, and no register has KMI_MARKS to pass on. After false,
 * kmi_begin_call must follow. */
static inline bool kmi_try_begin_call(void) {
    kmi_self_t *self = kmi_self();
    kmi_mark_busy();
    uint32_t unusual =
        (self->tile_words[0] | self->tile_words[1]) & (KMI_UNWRITTEN | KMI_MARKS) * KMI_EACH_BYTE;
    uint32_t obstacles = unusual | !self->engine_ready | kmi_must_stop();
    self->engine_working = true;
    self->replays_product = false;
    return !obstacles;
}

static inline void kmi_end_call(void) { *(volatile uint32_t *)&KMI_CORE->status.engine_busy = false; }

static inline void kmi_end_call_setting(uint32_t to, kmi_kind_t kind) {
    kmi_self()->tile_kinds[to] = kind;
    kmi_end_call();
}

/* ---- Settings that change ----
 * The unit must be idle. A change drops the shortcuts that count on the setting. */

typedef enum { KMI_INTO_SOURCE, KMI_INTO_SOURCE_TRANSPOSED, KMI_INTO_DST } kmi_route_t;

void kmi_aim_unpacker(uint32_t is_b, kmi_format_t format, kmi_route_t route);
void kmi_aim_packer(kmi_format_t format);

/* Whether MOVA2D keeps every bit, which MVMUL cannot work with. Waits by itself. */
void kmi_move_exactly(bool exactly);

/* Which rows of SrcA meet which of SrcB. The matrix unit may be busy. */
typedef enum { KMI_PAIR_PLAIN, KMI_PAIR_TRANSPOSED, KMI_PAIR_ELEMENTS } kmi_pairing_t;

void kmi_pair_sources(kmi_pairing_t pairing);

/* Makes each of the above send its setting the next time. */
void kmi_forget_settings(void);

/* Products leave the unpackers' Y counters anywhere. This also gives a new address the time that it needs. */
#define KMI_FIRST_TILES KMI_SET_Y(KMI_SOURCE_A | KMI_SOURCE_B, 0)

static inline __attribute__((always_inline)) void kmi_unpack(uint32_t is_b, uint32_t address,
                                                             bool hand_over) {
    kmi_configure(KMI_CONFIG_UNPACK_ADDRESS + is_b * KMI_CONFIG_UNPACKER_B, KMI_L1_UNITS(address));
    KMI_ISSUE(KMI_FIRST_TILES);
    kmi_push(KMI_UNPACR(is_b, (uint32_t)hand_over));
}

#endif
