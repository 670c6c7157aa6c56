/* Setting the engine up, and the handshake that lets the host reset the compute kernel. */
#include "device/tile/engine.h"

void kmi_refuse_register(uint32_t tile) {
    if (tile >= KM_TILE_REGISTERS) {
        KMI_FAIL(KMI_FAULT_TILE_REGISTER, tile);
    }
    if (kmi_kind_of(tile) == KMI_MISTYPED) {
        kmi_refuse_mistyped(tile);
    }
    KMI_FAIL(kmi_kind_of(tile) ? KMI_FAULT_TILE_KIND : KMI_FAULT_TILE_UNSET, tile,
             kmi_kind_of(tile) == KMI_INTEGERS, KMI_PRESENT->lost_tiles >> tile & 1);
}

static void set_step(uint32_t step, uint32_t sources, uint32_t dst) {
    kmi_push(KMI_SETC16(KMI_THREAD_SOURCE_STEP + step, sources));
    kmi_push(KMI_SETC16(KMI_THREAD_DST_STEP + step, dst));
}

static void set_thread_words(void) {
    static const uint8_t zeros[] = {KMI_THREAD_ZERO_WORDS, KMI_THREAD_DST_OFFSET, KMI_THREAD_KEEP_BANKS};
    for (size_t at = 0; at < sizeof zeros; at++) {
        kmi_push(KMI_SETC16((uint32_t)zeros[at], 0));
    }
    set_step(KMI_STAY, KMI_STEP_REWIND_SOURCES, KMI_STEP_REWIND_PHASE);
    set_step(KMI_DOWN_IN_FACE, KMI_SOURCE_STEP(0, 8), 0);
    set_step(KMI_DOWN_TO_NEXT_FACE, KMI_SOURCE_STEP(0, 24), 0);
    set_step(KMI_RIGHT_FACE_ACROSS, 0, 0); /* kmi_pair_sources completes these two */
    set_step(KMI_RIGHT_FACE_DOWN, 0, 0);
    set_step(KMI_NEXT_PHASE, KMI_STEP_REWIND_SOURCES, KMI_STEP_NEXT_PHASE);
    set_step(KMI_OTHER_STAYING_TILE, KMI_STEP_REWIND_SOURCES, 0);
    set_step(KMI_NEXT_PASSING_TILE, KMI_STEP_REWIND_SOURCES, 0);
    kmi_set_vector_steps();
    kmi_push(KMI_SETC16(KMI_THREAD_PACK_STEP + KMI_PACK_ON, 4));
    kmi_push(KMI_SETC16(KMI_THREAD_PACK_STEP + KMI_PACK_REWIND, KMI_STEP_REWIND_PACK));
}

/* The thread's words come first, since one of them says which bank the others go to. */
static void clear_settings(void) {
    static const uint8_t zeros[] = {KMI_CONFIG_ZERO_WORDS};
    set_thread_words();
    for (uint32_t at = 0; at < KMI_CORE->preamble.count; at++) {
        kmi_push(KMI_CORE->preamble.words[at]);
    }
    kmi_configure(zeros[0], 0);
    for (size_t at = 1; at < sizeof zeros; at++) {
        kmi_push(KMI_WRCFG(zeros[at], 0)); /* the scalar register still holds 0 */
    }
}

/* These words bear on no other format. */
static void describe_block_floats(void) {
    kmi_configure(KMI_CONFIG_PACK_SECTIONS, KMI_PACK_TILE_EXPONENTS);
    kmi_configure(KMI_CONFIG_UNPACK_LENGTH, KMI_TILE_VALUES);
    kmi_configure(KMI_CONFIG_UNPACK_LINES, 1);
    kmi_push(KMI_WRCFG(KMI_CONFIG_UNPACKER_B + KMI_CONFIG_UNPACK_LINES, 0));
}

/* The expander is idle, and is never set again, so no MOP can see these words change. */
static void set_up_mop(void) {
    KMI_REGISTER(KMI_MOP_FLAGS) = 0;
    KMI_REGISTER(KMI_MOP_UNMASKED) = KMI_PACR(KMI_PACK_ON, 0, 0);
    KMI_REGISTER(KMI_MOP_MASKED) = KMI_PACR(KMI_PACK_REWIND, 0, 1);
}

/* The first UNPACR after power-on goes wrong, and older firmware does not send it. Unpacker B also has a row
 * counter that only handing a bank over sets. Each of these reads one row, which may be any. */
static void unpack_in_vain(void) {
    KMI_ISSUE(KMI_SET_COUNT(KMI_SOURCE_B, KMI_ROW_VALUES));
    kmi_aim_unpacker(0, KMI_FORMAT_BFLOAT16, KMI_INTO_SOURCE);
    kmi_aim_unpacker(1, KMI_FORMAT_BFLOAT16, KMI_INTO_SOURCE);
    kmi_configure(KMI_CONFIG_UNPACKER_B + KMI_CONFIG_UNPACK_ADDRESS,
                  KMI_L1_UNITS(KMI_CORE_ADDRESS(preamble)));
    KMI_ISSUE(KMI_NOP);
    KMI_ISSUE(KMI_UNPACR(1, 0));
    KMI_ISSUE(KMI_UNPACR(1, 1));
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_UNPACK_B));
    KMI_ISSUE(KMI_REWIND(KMI_SOURCE_B));
}

/* Assumes nothing of what was left in the engine, but that the host has reset its banks, its packer and the
 * flags of Dst. A recording that was begun may swallow as many instructions as the replay buffer holds. */
static __attribute__((noinline, cold)) void set_up_engine(void) {
    for (uint32_t count = 0; count < KMI_REPLAY_WORDS; count++) {
        KMI_ISSUE(KMI_NOP);
    }
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    clear_settings();
    kmi_configure(KMI_CONFIG_PACK_READS_32, 1);
    kmi_configure(KMI_CONFIG_PACK_COLUMNS, KMI_PACK_ALL_COLUMNS);
    kmi_configure(KMI_CONFIG_PACK_FACE, KMI_PACK_WHOLE_FACES);
    describe_block_floats();
    set_up_mop();
    kmi_forget_settings();
    kmi_aim_packer(KMI_FORMAT_INT32);
    kmi_move_exactly(false); /* its word also turns the packer's ReLU off */
    KMI_ISSUE(KMI_ZERO_Y);
    KMI_ISSUE(KMI_ZERO_Z_W);
    unpack_in_vain();
    KMI_ISSUE(KMI_SET_COUNT(KMI_SOURCE_A | KMI_SOURCE_B, KMI_TILE_VALUES));
    KMI_ISSUE(KMI_SET_COUNT(KMI_PACKER, KMI_ROW_VALUES));
    KMI_ISSUE(KMI_ENABLE_LANES);
    KMI_ISSUE(KMI_PLAIN_LANES);
    kmi_self()->replays_product = false;
    kmi_self()->engine_ready = true;
}

static __attribute__((noinline, cold)) _Noreturn void park(void) {
    kmi_finish_engine();
    kmi_end_call();
    kmi_halt(&KMI_RUNTIME->still);
}

void kmi_enter_engine(void) {
    kmi_mark_busy();
    if (kmi_must_stop()) {
        park();
    }
    kmi_self()->engine_working = true;
    if (!kmi_self()->engine_ready) {
        set_up_engine();
    }
}

static void write_zeros(uint32_t tiles) {
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    for (; tiles != 0; tiles &= tiles - 1) {
        uint32_t store = KMI_SFPSTORE(KMI_VECTOR_ZERO, KMI_NEXT_VECTOR, kmi_first_row(__builtin_ctz(tiles)));
        kmi_self()->tile_kinds[__builtin_ctz(tiles)] = KMI_FLOATS;
#pragma GCC unroll 8
        for (uint32_t vector = 0; vector < KMI_TILE_VECTORS; vector++) {
            kmi_push(store);
        }
        KMI_ISSUE(KMI_REWIND(0));
    }
}

static __attribute__((noinline)) void begin_with_obstacles(void) {
    kmi_enter_engine();
    write_zeros(kmi_registers_with(KMI_UNWRITTEN));
}

void kmi_begin_call(void) {
    if (!kmi_try_begin_call()) {
        begin_with_obstacles();
    }
}

void km_tile_barrier(void) {
    KMI_NOTE_CALLER();
    kmi_finish_engine();
    kmi_fence(); /* the kernel's next loads see what the packer wrote */
}
