/* The calls of <komorebi/device/block.h>. */
#include "device/launch/launch.h"
#include "device/launch/narrow.h"
#include "device/launch/vector_tiles.h"
#include "device/tile/snapshot.h"

enum { FIRST_KEPT = KMI_INPUT_SLOTS + KMI_OUTPUT_SLOTS };

typedef struct {
    uint32_t buffer, page;
} operand_t;

static inline bool holds_integers(const kmi_array_t *array) { return kmi_holds_integers(array->dtype); }

static inline bool is_outside(km_tile_ref_t tile) {
    return tile.array && tile.number >= kmi_tensor_of(tile)->tiles;
}

static inline operand_t fetch(km_tile_ref_t tile, uint32_t fill) {
    if (tile.array) {
        kmi_note_tile(KMI_EFFECT_READ, tile.array, tile.number);
        return (operand_t){tile.array->dtype, kmi_fetch_tile(tile.array, tile.number, fill)};
    }
    if (tile.number >= KM_KEPT_TILES || !(KMI_BOOKS->kept >> tile.number & 1)) {
        KMI_FAIL(KMI_FAULT_KEPT_PLACE, tile.number, tile.number < KM_KEPT_TILES);
    }
    return (operand_t){KM_FLOAT32, FIRST_KEPT + tile.number};
}

/* Just before the tile call that reads it. */
static inline void lend_to_engine(operand_t operand) {
    if (operand.page < KMI_INPUT_SLOTS) {
        KMI_BOOKS->slots[operand.page].engine_turn = KMI_BOOKS->engine_turn;
    }
}

int32_t kmi_launch_tiles(kmi_array_t *array, uint32_t which) {
    KMI_NOTE_CALLER();
    kmi_check_array(array);
    return which == 0 ? array->tiles : which == 1 ? array->down : array->across;
}

km_tile_ref_t kmi_launch_tile(kmi_array_t *array, int32_t i, int32_t j, int32_t k, int32_t l,
                              uint32_t count) {
    KMI_NOTE_CALLER();
    const uint32_t at[] = {i, j, k, l};
    uint32_t matrix = 0;
    kmi_check_array(array);
    if (count != array->rank || count < 2 || count > 4) {
        KMI_FAIL(KMI_FAULT_INDEX_COUNT, (uintptr_t)array, count);
    }
    for (uint32_t axis = 0; axis + 2 < count; axis++) {
        if (at[axis] >= array->shape[axis]) {
            KMI_FAIL(KMI_FAULT_MATRIX_RANGE, (uintptr_t)array, i, j, k, l);
        }
        matrix = matrix * array->shape[axis] + at[axis];
    }
    uint32_t row = at[count - 2];
    uint32_t column = at[count - 1];
    bool inside = row < array->down && column < array->across;
    return (km_tile_ref_t){array,
                           inside ? (matrix * array->down + row) * array->across + column : UINT32_MAX};
}

static __attribute__((noinline)) void load_filled(uint32_t to, km_tile_ref_t tile, float fill,
                                                  int64_t integer_fill) {
    bool outside = is_outside(tile);
    uint32_t bits = integer_fill;
    if (tile.array && tile.array->dtype == KM_BFLOAT16) {
        bits = km_bf16_from_float(fill);
        fill = km_bf16_to_float(bits);
    } else if (tile.array && tile.array->dtype == KM_FLOAT32) {
        __builtin_memcpy(&bits, &fill, sizeof bits);
    } else if (tile.array && kmi_is_block_float(tile.array->dtype)) {
        bits = 0;
    } else if (tile.array && tile.array->dtype == KM_INT32) {
        bits = integer_fill > INT32_MAX ? INT32_MAX : bits;
    } else {
        bits = integer_fill < 0 ? 0 : bits;
    }
    if (!outside) {
        operand_t operand = fetch(tile, bits);
        lend_to_engine(operand);
        km_tile_load(to, operand.buffer, operand.page);
        if (kmi_is_block_float(operand.buffer) && km_word_from_float(fill) != 0 &&
            kmi_is_ragged(tile.array, tile.number)) {
            kmi_pad_register(to, kmi_inside(tile.array, tile.number), fill);
        }
        return;
    }
    if (holds_integers(tile.array)) {
        km_tile_int_fill(to, bits);
    } else {
        km_tile_fill(to, fill);
    }
    kmi_mark_if_past_vector(to, tile);
}

/* Most loads are of a tensor's tile with a fill of zero, which is the same bits in every dtype. */
void kmi_launch_load(uint32_t to, km_tile_ref_t tile, float fill, int64_t integer_fill) {
    KMI_NOTE_BLOCK_CALLER();
    kmi_array_t *array = tile.array;
    if (!kmi_is_array(array) || km_word_from_float(fill) != 0 || array->use != KMI_USE_TILES ||
        tile.number >= array->tiles || kmi_checking_races()) {
        load_filled(to, tile, fill, integer_fill);
        return;
    }
    KMI_LAUNCH->front.progress.array = (uintptr_t)array;
    uint32_t slot = kmi_fetch_tile(array, tile.number, 0);
    KMI_BOOKS->slots[slot].engine_turn = KMI_BOOKS->engine_turn;
    km_tile_load(to, array->dtype, slot);
}

__attribute__((noinline)) void kmi_store_tile_of(uint32_t a, km_tile_ref_t tile) {
    kmi_array_t *array = kmi_tensor_of(tile);
    if (!array->writable) {
        KMI_FAIL(KMI_FAULT_CONST_ARRAY, (uintptr_t)array);
    }
    if (tile.number < array->tiles) {
        kmi_check_marks(a, tile);
        kmi_note_tile(KMI_EFFECT_WRITE, array, tile.number);
        uint32_t slot = kmi_claim_tile(array, tile.number);
        if (kmi_is_block_float(array->dtype)) {
            kmi_store_block_floats(a, array, tile.number, slot);
        } else if (array->dtype != KM_BFLOAT16 ||
                   !kmi_narrow_special_tile(a, (uint16_t *)kmi_slot_bytes(slot))) {
            km_tile_store(a, array->dtype, slot);
        }
    }
}

void km_block_store(uint32_t a, km_tile_ref_t tile) {
    KMI_NOTE_BLOCK_CALLER();
    kmi_store_tile_of(a, tile);
}

/* Gives false if a value needs more than the packer does. Each tile's books are kept while the vector unit
 * works on it, so that is known only afterwards. */
static bool pack_to_nearest(uint32_t first, uint32_t count, km_tile_ref_t tile) {
    kmi_start_search();
    for (uint32_t a = first; a < first + count && tile.number < tile.array->tiles; a++, tile.number++) {
        kmi_check_marks(a, tile);
        kmi_break_ties(a);
        kmi_note_tile(KMI_EFFECT_WRITE, tile.array, tile.number);
        km_tile_store(a, KM_BFLOAT16, kmi_claim_tile(tile.array, tile.number));
    }
    return !kmi_found_special(first);
}

void km_block_store_nearest(uint32_t first, uint32_t count, km_tile_ref_t tile) {
    KMI_NOTE_BLOCK_CALLER();
    const kmi_array_t *array = kmi_tensor_of(tile);
    kmi_check_registers(first, 1, count);
    if (tile.number >= array->tiles) {
        count = 1; /* only for the store's checks */
    } else if (array->dtype == KM_BFLOAT16 && array->writable && pack_to_nearest(first, count, tile)) {
        return;
    }
    for (uint32_t a = first; a < first + count; a++, tile.number++) {
        kmi_store_tile_of(a, tile);
    }
}

static void multiply(uint32_t to, km_tile_ref_t left, km_tile_ref_t right, bool transposed) {
    if (is_outside(left) || is_outside(right)) {
        return;
    }
    operand_t first = fetch(left, 0);
    operand_t second = fetch(right, 0);
    if (left.array && holds_integers(left.array)) {
        KMI_LAUNCH->front.progress.array = (uintptr_t)left.array; /* the one that the tile call will refuse */
    }
    lend_to_engine(first);
    lend_to_engine(second);
    (transposed ? km_tile_matmul_transposed : km_tile_matmul)(to, first.buffer, first.page, second.buffer,
                                                              second.page);
}

void km_block_matmul(uint32_t to, km_tile_ref_t left, km_tile_ref_t right) {
    KMI_NOTE_BLOCK_CALLER();
    multiply(to, left, right, false);
}

void km_block_matmul_transposed(uint32_t to, km_tile_ref_t left, km_tile_ref_t right) {
    KMI_NOTE_BLOCK_CALLER();
    multiply(to, left, right, true);
}

/* The engine's units run side by side: the old tile must have been read, and the new one must be there. */
km_tile_ref_t km_block_keep(uint32_t place, uint32_t a) {
    KMI_NOTE_BLOCK_CALLER();
    if (place >= KM_KEPT_TILES) {
        KMI_FAIL(KMI_FAULT_KEPT_PLACE, place, false);
    }
    KMI_LAUNCH->front.progress.array = 0;
    kmi_await_engine();
    km_tile_store(a, KM_FLOAT32, FIRST_KEPT + place);
    kmi_await_engine();
    KMI_BOOKS->kept |= 1U << place;
    return (km_tile_ref_t){NULL, place};
}

/* A tile beyond the edges has no place, so all its indices are beyond the shape. */
void km_block_index(uint32_t to, km_tile_ref_t tile, uint32_t axis) {
    KMI_NOTE_BLOCK_CALLER();
    const kmi_array_t *array = kmi_tensor_of(tile);
    if (axis >= array->rank) {
        KMI_FAIL(KMI_FAULT_ARRAY_AXIS, (uintptr_t)array, axis);
    }
    uint32_t inner_axes = array->rank - 1 - axis;
    uint32_t band = tile.number / array->across;
    if (tile.number >= array->tiles) {
        km_tile_int_fill(to, array->shape[axis]);
    } else if (array->rank == 1) {
        km_tile_linear_index(to, tile.number * KM_TILE_ELEMENTS);
    } else if (inner_axes == 0) {
        km_tile_column_index(to, tile.number % array->across * KM_TILE_SIDE);
    } else if (inner_axes == 1) {
        km_tile_row_index(to, band % array->down * KM_TILE_SIDE);
    } else {
        km_tile_int_fill(to,
                         band / array->down / (inner_axes == 3 ? array->shape[1] : 1) % array->shape[axis]);
    }
}

void km_block_mask(uint32_t to, km_tile_ref_t tile) {
    KMI_NOTE_BLOCK_CALLER();
    const kmi_array_t *array = kmi_tensor_of(tile);
    if (tile.number >= array->tiles || !kmi_is_ragged(array, tile.number)) {
        km_tile_int_fill(to, tile.number < array->tiles);
        return;
    }
    operand_t mask = {KM_INT32, kmi_blank_slot()};
    kmi_fill_outside(kmi_slot_bytes(mask.page), 2, (kmi_inside_t){0}, 1);
    kmi_fill_outside(kmi_slot_bytes(mask.page), 2, kmi_inside(array, tile.number), 0);
    lend_to_engine(mask);
    km_tile_load(to, mask.buffer, mask.page);
}

static const void *value_of(uint32_t a, uint32_t row, uint32_t column, bool integer) {
    bool is_integer = false;
    if (row >= KM_TILE_SIDE || column >= KM_TILE_SIDE) {
        KMI_FAIL(KMI_FAULT_VALUE_PLACE, row, column);
    }
    const uint32_t *values = kmi_tile_snapshot(a, &is_integer);
    if (is_integer != integer) {
        KMI_FAIL(KMI_FAULT_VALUE_KIND, a, is_integer);
    }
    return &values[km_tile_offset(row, column)];
}

float km_block_value(uint32_t a, uint32_t row, uint32_t column) {
    KMI_NOTE_BLOCK_CALLER();
    return *(const float *)value_of(a, row, column, false);
}

int32_t km_block_int_value(uint32_t a, uint32_t row, uint32_t column) {
    KMI_NOTE_BLOCK_CALLER();
    return *(const int32_t *)value_of(a, row, column, true);
}
