/* The loop over a tile's vectors. The first round is recorded, so each later one costs the processor one
 * store, and whatever did not fit in the replay buffer. */
#include "device/tile/vector.h"

const kmi_vector_program_t kmi_identity = {0, V0, NULL, {KMI_RETURN}};

kmi_kind_t kmi_check_pair(uint32_t a, uint32_t b, kmi_tile_fault_t fault) {
    kmi_kind_t kind = kmi_check_source(a, KMI_ANY_KIND);
    if (kmi_check_source(b, KMI_ANY_KIND) != kind) {
        kmi_check_source(a, KMI_EITHER);
        kmi_check_source(b, KMI_EITHER);
        KMI_FAIL(fault, kind == KMI_FLOATS ? a : b, kind == KMI_FLOATS ? b : a);
    }
    return kind;
}

static inline void fetch(uint32_t operand) {
    if (operand != KMI_NO_OPERAND) {
        kmi_push(operand);
    }
}

/* A bit for the tile register that the operand loads. The scalar gives one that no register has. */
static inline uint32_t register_of(uint32_t operand) {
    return (uint32_t)(operand != KMI_NO_OPERAND) << operand / KMI_TILE_ROWS % 32;
}

_Static_assert(KMI_SCALAR_OPERAND(V0) / KMI_TILE_ROWS % 32 >= KM_TILE_REGISTERS, "a scalar is no register");

/* The vendor's simulator holds the processor back only at instructions in its code, not at stores, and its
 * queue would overflow without the NOPs. */
static inline void push_replays(uint32_t length) {
#pragma GCC unroll 32
    for (uint32_t round = 1; round < KMI_TILE_VECTORS; round++) {
        kmi_push(KMI_REPLAY(length));
        if (round % 8 == 0) {
            KMI_ISSUE(KMI_NOP);
        }
    }
}

/* The shortest programs are the commonest, and have their replays in code, which needs no NOPs. */
enum { SHORTEST_ROUND = 2, LONGEST_SHORT_ROUND = 5 };
#define FIVE_TIMES(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define LATER_ROUNDS(word) word, FIVE_TIMES(word, word, word, word, word, word)
#define REPLAYS(length) LATER_ROUNDS(KMI_AS_CODE(KMI_REPLAY(length)))
KMI_PROGRAM(short_replays, V0, REPLAYS(2), KMI_RETURN, REPLAYS(3), KMI_RETURN, REPLAYS(4), KMI_RETURN,
            REPLAYS(5));

__attribute__((noinline)) void kmi_sweep(const kmi_vector_program_t *program, uint32_t to, uint32_t first,
                                         uint32_t second, uint32_t third) {
    uint32_t operands = (first != KMI_NO_OPERAND) + (second != KMI_NO_OPERAND) + (third != KMI_NO_OPERAND);
    uint32_t length = operands + program->length + 1;
    uint32_t recorded = length <= KMI_REPLAY_WORDS ? length : KMI_REPLAY_WORDS - 1;
    uint32_t store = KMI_SFPSTORE((uint32_t)program->result, KMI_NEXT_VECTOR, kmi_first_row(to));
    if (program->prologue) {
        kmi_issue_from(program->prologue, 0); /* while the other units finish */
    }
    kmi_await_registers(1U << to | register_of(first) | register_of(second) | register_of(third));
    kmi_push(KMI_RECORD(recorded));
    fetch(first);
    fetch(second);
    fetch(third);
    kmi_issue_from(program, 0);
    kmi_push(store);
    if (length <= LONGEST_SHORT_ROUND) {
        kmi_issue_from(&short_replays, (length - SHORTEST_ROUND) * KMI_TILE_VECTORS);
    } else if (recorded == length) {
        push_replays(length);
    } else {
        for (uint32_t round = 1; round < KMI_TILE_VECTORS; round++) {
            KMI_ISSUE(KMI_REPLAY(KMI_REPLAY_WORDS - 1));
            kmi_issue_from(program, KMI_REPLAY_WORDS - 1 - operands);
            kmi_push(store);
        }
    }
    KMI_ISSUE(KMI_REWIND(0));
}

/* The call has begun. Its result's kind is noted first, so that nothing need be kept across the sweep. */
static inline void map(const kmi_vector_program_t *program, uint32_t to, kmi_kind_t kind, uint32_t first,
                       uint32_t second, uint32_t third) {
    kmi_self()->tile_kinds[to] = kind;
    kmi_sweep(program, to, first, second, third);
    kmi_end_call();
}

static __attribute__((noinline)) void map_with_obstacles(const kmi_vector_program_t *program, uint32_t to,
                                                         kmi_kind_t kind, uint32_t first, uint32_t second,
                                                         uint32_t third, uint32_t scalar) {
    kmi_begin_call();
    kmi_set_vector(V7, scalar);
    uint8_t sources = register_of(first) | register_of(second) | register_of(third);
    for (; sources != 0; sources &= sources - 1) {
        kind |= kmi_self()->tile_kinds[__builtin_ctz(sources)] & KMI_MARKS;
    }
    map(program, to, kind, first, second, third);
}

void kmi_map(const kmi_vector_program_t *program, uint32_t to, kmi_kind_t kind, uint32_t first,
             uint32_t second, uint32_t third) {
    kmi_check_target(to);
    if (kmi_try_begin_call()) {
        map(program, to, kind, first, second, third);
    } else {
        map_with_obstacles(program, to, kind, first, second, third, 0);
    }
}

void kmi_map_with_scalar(const kmi_vector_program_t *program, uint32_t to, kmi_kind_t kind, uint32_t first,
                         uint32_t second, uint32_t third, uint32_t scalar) {
    kmi_check_target(to);
    if (kmi_try_begin_call()) {
        kmi_set_vector(V7, scalar);
        map(program, to, kind, first, second, third);
    } else {
        map_with_obstacles(program, to, kind, first, second, third, scalar);
    }
}

void kmi_map_one(uint32_t to, uint32_t a, kmi_kind_t kind, const kmi_vector_program_t *program) {
    kmi_map(program, to, kind, kmi_operand(V0, a, kind), KMI_NO_OPERAND, KMI_NO_OPERAND);
}

void kmi_map_two(uint32_t to, uint32_t a, uint32_t b, kmi_kind_t kind, const kmi_vector_program_t *program) {
    uint32_t first = kmi_operand(V0, a, kind);
    kmi_map(program, to, kind, first, kmi_operand(V1, b, kind), KMI_NO_OPERAND);
}

void kmi_map_one_and_scalar(uint32_t to, uint32_t a, uint32_t scalar, kmi_kind_t kind,
                            const kmi_vector_program_t *program) {
    kmi_map_with_scalar(program, to, kind, kmi_operand(V0, a, kind), KMI_SCALAR_OPERAND(V1), KMI_NO_OPERAND,
                        scalar);
}

static __attribute__((noinline)) void fill_at_once(uint32_t to, float value) {
    kmi_map_with_scalar(&kmi_identity, to, KMI_FLOATS, KMI_SCALAR_OPERAND(V0), KMI_NO_OPERAND, KMI_NO_OPERAND,
                        kmi_float_bits(value));
}

KMI_IN_TILE_LOOP void km_tile_fill(uint32_t to, float value) {
    KMI_NOTE_CALLER_FIRST();
    if (kmi_float_bits(value) != 0 || to >= KM_TILE_REGISTERS) {
        fill_at_once(to, value);
    } else {
        kmi_self()->tile_kinds[to] = KMI_FLOATS | KMI_UNWRITTEN;
    }
}

void km_tile_int_fill(uint32_t to, int32_t value) {
    KMI_NOTE_CALLER();
    kmi_map_with_scalar(&kmi_identity, to, KMI_INTEGERS, KMI_SCALAR_OPERAND(V0), KMI_NO_OPERAND,
                        KMI_NO_OPERAND, (uint32_t)value);
}

void km_tile_copy(uint32_t to, uint32_t a) {
    KMI_NOTE_CALLER();
    kmi_map_one(to, a, kmi_check_source(a, KMI_ANY_KIND), &kmi_identity);
}
