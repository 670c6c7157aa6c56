/* Comparing and selecting. The unit orders values by sign and magnitude, so both kinds are brought into that
 * order first. The two comparisons that look the other way exchange their operands. */
#include "device/tile/vector.h"

/* Adding +0 makes all zeros and denormals +0, and every NaN the greatest value. So a NaN in V0 alone fails
 * the tests below by itself, and one in V1 is ruled out here. */
#define FLOATS ADD(V0, V0, ZERO), ADD(V1, V1, ZERO), SET_HIGH(V3, HIGH_INFINITY), IF_NOT_GREATER(V1, V3)
#define ORDER_INTEGER(d) SHIFT_SIGNED(V3, d, 31), SHIFT_RIGHT(V3, V3, 1), XOR(d, V3)
#define INTEGERS ORDER_INTEGER(V0), ORDER_INTEGER(V1)
#define IF_EQUAL XOR(V0, V1), IF_ZERO(V0)
#define COMPARISON(name, ...) KMI_PROGRAM(name, V2, MOVE(V2, ZERO), __VA_ARGS__, SET_SMALL(V2, 1), END_IF)
#define OPPOSITE(name, ...) KMI_PROGRAM(name, V2, SET_SMALL(V2, 1), __VA_ARGS__, MOVE(V2, ZERO), END_IF)

COMPARISON(floats_less, FLOATS, IF_GREATER(V1, V0));
COMPARISON(floats_at_most, FLOATS, IF_NOT_GREATER(V0, V1));
COMPARISON(floats_equal, FLOATS, IF_EQUAL);
OPPOSITE(floats_differ, FLOATS, IF_EQUAL);
COMPARISON(integers_less, INTEGERS, IF_GREATER(V1, V0));
COMPARISON(integers_at_most, INTEGERS, IF_NOT_GREATER(V0, V1));
COMPARISON(integers_equal, IF_EQUAL);
OPPOSITE(integers_differ, IF_EQUAL);

KMI_PROGRAM(choose, V1, IF_ZERO(V0), MOVE(V1, V2), END_IF);

static const kmi_vector_program_t *program_for(km_comparison_t comparison, kmi_kind_t kind) {
    static const kmi_vector_program_t *const programs[][2] = {
        [KM_LESS] = {&floats_less, &integers_less},
        [KM_LESS_EQUAL] = {&floats_at_most, &integers_at_most},
        [KM_EQUAL] = {&floats_equal, &integers_equal},
        [KM_NOT_EQUAL] = {&floats_differ, &integers_differ},
        [KM_GREATER_EQUAL] = {&floats_at_most, &integers_at_most},
        [KM_GREATER] = {&floats_less, &integers_less},
    };
    if ((uint32_t)comparison > KM_GREATER) {
        KMI_FAIL(KMI_FAULT_TILE_COMPARISON, comparison);
    }
    return programs[comparison][kind == KMI_INTEGERS];
}

static uint32_t first_vector(km_comparison_t comparison) { return comparison >= KM_GREATER_EQUAL ? V1 : V0; }
static uint32_t second_vector(km_comparison_t comparison) { return comparison >= KM_GREATER_EQUAL ? V0 : V1; }

static void compare_tiles(uint32_t to, uint32_t a, km_comparison_t comparison, uint32_t b, kmi_kind_t kind) {
    const kmi_vector_program_t *program = program_for(comparison, kind);
    uint32_t first = kmi_operand(first_vector(comparison), a, kind);
    kmi_map(program, to, KMI_INTEGERS, first, kmi_operand(second_vector(comparison), b, kind),
            KMI_NO_OPERAND);
}

static void compare_scalar(uint32_t to, uint32_t a, km_comparison_t comparison, uint32_t bits,
                           kmi_kind_t kind) {
    const kmi_vector_program_t *program = program_for(comparison, kind);
    kmi_map_with_scalar(program, to, KMI_INTEGERS, kmi_operand(first_vector(comparison), a, kind),
                        KMI_SCALAR_OPERAND(second_vector(comparison)), KMI_NO_OPERAND, bits);
}

void km_tile_compare(uint32_t to, uint32_t a, km_comparison_t comparison, uint32_t b) {
    KMI_NOTE_CALLER();
    compare_tiles(to, a, comparison, b, KMI_FLOATS);
}

void km_tile_compare_scalar(uint32_t to, uint32_t a, km_comparison_t comparison, float value) {
    KMI_NOTE_CALLER();
    compare_scalar(to, a, comparison, kmi_float_bits(value), KMI_FLOATS);
}

void km_tile_int_compare(uint32_t to, uint32_t a, km_comparison_t comparison, uint32_t b) {
    KMI_NOTE_CALLER();
    compare_tiles(to, a, comparison, b, KMI_INTEGERS);
}

void km_tile_int_compare_scalar(uint32_t to, uint32_t a, km_comparison_t comparison, int32_t value) {
    KMI_NOTE_CALLER();
    compare_scalar(to, a, comparison, (uint32_t)value, KMI_INTEGERS);
}

/* The mask may leave out every value that an operand's marks speak of. */
static inline void drop_marks(uint32_t to) { kmi_self()->tile_kinds[to] &= ~KMI_MARKS; }

void km_tile_select(uint32_t to, uint32_t mask, uint32_t a, uint32_t b) {
    KMI_NOTE_CALLER();
    uint32_t first = kmi_operand(V0, mask, KMI_INTEGERS);
    kmi_kind_t kind = kmi_check_pair(a, b, KMI_FAULT_TILE_MIXED);
    kmi_map(&choose, to, kind, first, KMI_TILE_OPERAND(V1, a), KMI_TILE_OPERAND(V2, b));
    drop_marks(to);
}

void km_tile_select_scalar(uint32_t to, uint32_t mask, uint32_t a, float value) {
    KMI_NOTE_CALLER();
    uint32_t first = kmi_operand(V0, mask, KMI_INTEGERS);
    kmi_map_with_scalar(&choose, to, KMI_FLOATS, first, kmi_operand(V1, a, KMI_FLOATS),
                        KMI_SCALAR_OPERAND(V2), kmi_float_bits(value));
    drop_marks(to);
}
