/* The probes of the Tensix engine. A round of a stream is 32 instructions or pairs. */
#include "device/tile/engine.h"
#include "firmware/probe/probe.h"

/* Instructions that the tile library has no use for. */
enum { ELWMUL = 0x27 << 24, ELWADD = 0x28 << 24, ADDDMAREG = 0x58 << 24 };

enum { BLOCK_ROWS = 8, OTHER_TILE = 2 * KMI_TILE_ROWS, OTHER_HALF = 4 * KMI_TILE_ROWS, ONE = KMI_VECTOR_ONE };

#define TIMES_4(step, first) step(first) step((first) + 1) step((first) + 2) step((first) + 3)
#define TIMES_8(step, first) TIMES_4(step, first) TIMES_4(step, (first) + 4)
#define TIMES_16(step, first) TIMES_8(step, first) TIMES_8(step, (first) + 8)
#define TIMES_32(step, first) TIMES_16(step, first) TIMES_16(step, (first) + 16)
#define TIMES_64(step, first) TIMES_32(step, first) TIMES_32(step, (first) + 32)

#define LOOP(name, body)                    \
    void kmi_loop_##name(uint32_t rounds) { \
        do {                                \
            body                            \
        } while (--rounds > 0);             \
    }

/* The first round is recorded and the rest replayed, so that the processor's loop costs no time. */
#define STREAM(name, step)                           \
    void kmi_loop_##name(uint32_t rounds) {          \
        KMI_ISSUE(KMI_RECORD(KMI_REPLAY_WORDS));     \
        TIMES_32(step, 0)                            \
        while (--rounds > 0) {                       \
            KMI_ISSUE(KMI_REPLAY(KMI_REPLAY_WORDS)); \
        }                                            \
    }

#define NOTHING(index) KMI_ISSUE(KMI_NOP);
#define SCALAR(index) KMI_ISSUE(ADDDMAREG | 1 << 12 | 1 << 6 | 1);
#define PRODUCT(index) KMI_ISSUE(KMI_MVMUL(KMI_STAY, (index)*BLOCK_ROWS));
#define FIRST_PRODUCT(index) PRODUCT(0)
#define FIRST_SUM(index) KMI_ISSUE(ELWADD);
#define MOVE(index) KMI_ISSUE(KMI_MOVA2D(0, (index)*BLOCK_ROWS));
#define UNPACK(index) KMI_ISSUE(KMI_UNPACR(0, 0)); /* into the bank that the matrix unit does not hold */
#define MULTIPLY_ADD(to) KMI_ISSUE(KMI_VECTOR(SFPMAD, (to) << 4 | ONE, KMI_VECTOR_ZERO, (to), 0));
#define DEPENDENT_MULTIPLY_ADD(index) MULTIPLY_ADD(0)
#define INDEPENDENT_MULTIPLY_ADD(index) MULTIPLY_ADD((index) % 4)
#define INTEGER_SUM(index) KMI_ISSUE(KMI_VECTOR(SFPIADD, 0, 1, 0, KMI_IADD_NO_TEST));
#define INTEGER_PRODUCT(index) KMI_ISSUE(KMI_VECTOR(SFPMUL24, 1, KMI_VECTOR_ZERO, 0, 0));
#define TRANSPOSE(index) KMI_ISSUE(KMI_VECTOR(SFPTRANSP, 0, 0, 0, 0));
#define SWAP(index) KMI_ISSUE(KMI_VECTOR(SFPSWAP, 0, 1, 0, KMI_SWAP_MINIMUM));
#define SHUFFLE(index) KMI_ISSUE(KMI_VECTOR(SFPSHFT2, 0, 1, 0, KMI_SHIFT2_ROTATE_LANES));
#define LOAD_FROM(row, index) KMI_ISSUE(KMI_SFPLOAD((index) % 4, KMI_STAY, (row) + (index) % 32 * 2));
#define LOAD(index) LOAD_FROM(OTHER_TILE, index)
#define STORE(index) KMI_ISSUE(KMI_SFPSTORE((index) % 4, KMI_STAY, (index)*2));
#define MULTIPLY(index) KMI_ISSUE(ELWMUL | (index) % 8 * BLOCK_ROWS);
#define PAIRS_OF_1(index) MULTIPLY(index) LOAD(index)
#define PAIRS_OF_4 TIMES_4(MULTIPLY, 0) TIMES_4(LOAD, 0) TIMES_4(MULTIPLY, 4) TIMES_4(LOAD, 4)
#define PAIRS_OF_8 TIMES_8(MULTIPLY, 0) TIMES_8(LOAD, 0)
#define PAIRS_APART(index) MULTIPLY(index) LOAD_FROM(OTHER_HALF, index)

// clang-format off
LOOP(engine_nothing, TIMES_64(NOTHING, 0))
LOOP(engine_scalars, TIMES_16(SCALAR, 0))
LOOP(product_on_same_rows, TIMES_64(FIRST_PRODUCT, 0))
LOOP(sum_on_same_rows, TIMES_64(FIRST_SUM, 0))
STREAM(product_on_all_rows, PRODUCT)
STREAM(moves_to_dst, MOVE)
STREAM(unpacks_of_tiles, UNPACK)
STREAM(dependent_multiply_adds, DEPENDENT_MULTIPLY_ADD)
STREAM(independent_multiply_adds, INDEPENDENT_MULTIPLY_ADD)
STREAM(dependent_integer_sums, INTEGER_SUM)
STREAM(dependent_integer_products, INTEGER_PRODUCT)
STREAM(transposes, TRANSPOSE)
STREAM(swaps, SWAP)
STREAM(lane_shuffles, SHUFFLE)
STREAM(vector_loads, LOAD)
STREAM(vector_stores, STORE)
LOOP(one_half_by_1, TIMES_32(PAIRS_OF_1, 0))
LOOP(one_half_by_4, PAIRS_OF_4 PAIRS_OF_4 PAIRS_OF_4 PAIRS_OF_4)
LOOP(one_half_by_8, PAIRS_OF_8 PAIRS_OF_8 PAIRS_OF_8 PAIRS_OF_8)
LOOP(one_half_by_32, TIMES_32(MULTIPLY, 0) TIMES_32(LOAD, 0))
LOOP(both_halves, TIMES_32(PAIRS_APART, 0))
// clang-format on

void kmi_probe_await_engine(void) {
    KMI_REGISTER(KMI_TENSIX_FINISH) = 0;
    __asm__ volatile("addi x0, %0, 0" : : "r"(KMI_REGISTER(KMI_TENSIX_FINISH)) : "memory");
}

/* Dst and the vector registers get zeros, so that every instruction has values to work on. */
void kmi_probe_prepare_engine(void) {
    for (uint32_t offset = 0; offset < KMI_TILE_VALUES * sizeof(uint16_t); offset += sizeof(uint32_t)) {
        KMI_REGISTER(KMI_PROBE_DATA + offset) = 0;
    }
    kmi_begin_call();
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    kmi_move_exactly(KMI_JOB->loop == KMI_LOOP_moves_to_dst);
    for (uint32_t vector = 0; vector < KMI_VECTOR_REGISTERS; vector++) {
        kmi_push(KMI_SFPLOADI(vector, KMI_LOADI_UNSIGNED, 0));
    }
    for (uint32_t address = 0; address < KMI_DST_TILES * KMI_TILE_ROWS; address += 2) {
        kmi_push(KMI_SFPSTORE(0, KMI_STAY, address));
    }
    for (uint32_t is_b = 0; is_b < 2; is_b++) {
        kmi_aim_unpacker(is_b, KMI_FORMAT_BFLOAT16, KMI_INTO_SOURCE);
        kmi_unpack(is_b, KMI_PROBE_DATA, true);
    }
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
}

void kmi_probe_release_engine(void) {
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    KMI_ISSUE(KMI_REWIND(KMI_SOURCE_A | KMI_SOURCE_B));
    kmi_probe_await_engine();
    kmi_end_call();
}
