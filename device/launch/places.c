/* What the calls of <komorebi/device/block_places.h> need of the runtime. */
#include "device/launch/launch.h"
#include "device/launch/narrow.h"
#include "device/tile/borrow.h"
#include "device/tile/snapshot.h"

static inline uint32_t least(uint32_t left, uint32_t right) { return left < right ? left : right; }

/* The indices before the last two as one, once they are checked. */
static uint32_t matrix_of(const km_place_t *place) {
    const kmi_array_t *array = place->array;
    const int32_t *at = place->at;
    uint32_t matrix = 0;
    kmi_check_array(array);
    if (place->count != array->rank) {
        KMI_FAIL(KMI_FAULT_INDEX_COUNT, (uintptr_t)array, place->count);
    }
    for (uint32_t axis = 0; axis + 2 < place->count; axis++) {
        if ((uint32_t)at[axis] >= array->shape[axis]) {
            KMI_FAIL(KMI_FAULT_ELEMENT_RANGE, (uintptr_t)array, at[0], at[1], at[2], at[3]);
        }
        matrix = matrix * array->shape[axis] + at[axis];
    }
    return matrix;
}

/* A negative index wraps round to one beyond every tensor's edge. No tile out there has a number, so
 * vector_tiles.c suspects none. */
static inline km_tile_ref_t tile_near(const km_place_t *place, uint32_t down, uint32_t along) {
    uint32_t matrix = matrix_of(place);
    kmi_array_t *array = place->array;
    uint32_t last = place->at[array->rank - 1] + along;
    if (array->rank == 1) {
        uint32_t number = (last + down * KM_TILE_SIDE) / KM_TILE_ELEMENTS;
        return (km_tile_ref_t){array, number < array->tiles ? number : UINT32_MAX};
    }
    uint32_t row = (place->at[array->rank - 2] + down) / KM_TILE_SIDE;
    uint32_t column = last / KM_TILE_SIDE;
    bool inside = row < array->down && column < array->across;
    return (km_tile_ref_t){array,
                           inside ? (matrix * array->down + row) * array->across + column : UINT32_MAX};
}

km_tile_ref_t kmi_launch_tile_near(const km_place_t *place, uint32_t down, uint32_t along) {
    KMI_NOTE_CALLER();
    return tile_near(place, down, along);
}

kmi_launch_loan_t kmi_launch_borrow(uint32_t to, uint32_t other, uint32_t number) {
    KMI_NOTE_CALLER();
    kmi_check_target(to);
    kmi_begin_call();
    kmi_loan_t loan = kmi_borrow(1U << to | 1U << other, number);
    kmi_end_call();
    uint32_t kind = kmi_self()->tile_kinds[loan.tile] & (KMI_ANY_KIND | KMI_PLAIN_SUM);
    return (kmi_launch_loan_t){loan.tile, kind, loan.saved};
}

void kmi_launch_give_back(kmi_launch_loan_t loan) {
    kmi_begin_call();
    kmi_give_back((kmi_loan_t){loan.tile, loan.saved});
    kmi_end_call_setting(loan.tile, loan.kind);
}

static void check_row_store(uint32_t a, uint32_t row, const kmi_array_t *array) {
    KMI_LAUNCH->front.progress.array = (uintptr_t)array;
    if (!array->writable) {
        KMI_FAIL(KMI_FAULT_CONST_ARRAY, (uintptr_t)array);
    }
    if (row >= KM_TILE_SIDE) {
        KMI_FAIL(KMI_FAULT_TILE_ROW, row);
    }
    if ((kmi_check_source(a, KMI_EITHER) == KMI_INTEGERS) != kmi_holds_integers(array->dtype)) {
        KMI_FAIL(KMI_FAULT_TILE_STORE_FORMAT, array->dtype, array->dtype, a);
    }
}

static void store_row_of_blocks(uint32_t a, uint32_t row, const km_place_t *place) {
    kmi_array_t *array = place->array;
    uint32_t start = place->at[array->rank - 1], width = array->shape[array->rank - 1];
    if (start % KMI_BLOCK_VALUES != 0) {
        KMI_FAIL(KMI_FAULT_TILE_ROW_STORE_FORMAT, array->dtype, start);
    }
    kmi_block_place_t places[2];
    for (uint32_t half = 0, column = start; half < 2; half++, column += KMI_BLOCK_VALUES) {
        uint32_t line = array->rank == 1 ? column / KM_TILE_SIDE : (uint32_t)place->at[array->rank - 2];
        places[half] =
            (kmi_block_place_t){column < width ? tile_near(place, 0, column - start).number : UINT32_MAX,
                                km_tile_offset(line, column)};
    }
    kmi_store_row_of_blocks(a, row, array, places, least(width - start, KM_TILE_SIDE));
}

/* Through the cache of elements, which writes back only those that were changed. */
static void store_columns(uint32_t a, uint32_t row, const km_place_t *place, uint32_t first, uint32_t end) {
    matrix_of(place);
    kmi_array_t *array = place->array;
    check_row_store(a, row, array);
    uint32_t at[] = {place->at[0], place->at[1], place->at[2], place->at[3]};
    uint32_t last = (array->rank - 1U) % (sizeof at / sizeof *at);
    if (last > 0 && at[last - 1] >= array->shape[last - 1]) {
        return;
    }
    if (kmi_is_block_float(array->dtype)) {
        if (end - first < KM_TILE_SIDE) {
            KMI_FAIL(KMI_FAULT_PART_OF_BLOCKS, array->dtype);
        }
        store_row_of_blocks(a, row, place);
        return;
    }
    const uint32_t *values = kmi_tile_snapshot(a, &(bool){false}) + km_tile_offset(row, 0);
    kmi_fence();
    at[last] += first;
    for (uint32_t column = first, run; column < end; column += run, at[last] += run) {
        run = least(KMI_ELEMENT_RUN - at[last] % KMI_ELEMENT_RUN, end - column);
        uint32_t inside = at[last] < array->shape[last] ? least(run, array->shape[last] - at[last]) : 0;
        void *to = inside > 0 ? kmi_change_elements(array, at, inside) : NULL;
        for (uint32_t done = 0; done < inside; done++) {
            uint32_t bits = values[km_tile_offset(0, column + done)];
            if (array->dtype == KM_BFLOAT16) {
                ((uint16_t *)to)[done] = kmi_narrow_value(bits);
            } else {
                ((uint32_t *)to)[done] = bits;
            }
        }
    }
}

void kmi_launch_store_row(uint32_t a, uint32_t row, const km_place_t *place) {
    KMI_NOTE_CALLER();
    store_columns(a, row, place, 0, KM_TILE_SIDE);
}

void km_block_store_row_part(uint32_t a, uint32_t row, km_place_t place, km_range_t columns) {
    KMI_NOTE_CALLER();
    uint32_t first = least(columns.first, KM_TILE_SIDE);
    store_columns(a, row, &place, first, first + least(columns.count, KM_TILE_SIDE - first));
}

/* The slot is taken only afterwards, since reading an element may empty the slots. */
void km_block_load_row(uint32_t to, km_place_t place) {
    KMI_NOTE_BLOCK_CALLER();
    matrix_of(&place);
    kmi_array_t *array = place.array;
    uint32_t at[] = {place.at[0], place.at[1], place.at[2], place.at[3]}, values[KM_TILE_SIDE];
    uint32_t last = (array->rank - 1U) % (sizeof at / sizeof *at);
    bool has_row = last == 0 || at[last - 1] < array->shape[last - 1];
    for (uint32_t column = 0; column < KM_TILE_SIDE; column++, at[last]++) {
        values[column] = has_row && at[last] < array->shape[last] ? kmi_read_element(array, at) : 0;
    }
    uint32_t slot = kmi_blank_slot();
    for (uint32_t column = 0; column < KM_TILE_SIDE; column++) {
        ((uint32_t *)kmi_slot_bytes(slot))[km_tile_offset(0, column)] = values[column];
    }
    kmi_land_all_stores();
    KMI_BOOKS->slots[slot].engine_turn = KMI_BOOKS->engine_turn;
    km_tile_broadcast_row(to, kmi_holds_integers(array->dtype) ? KM_INT32 : KM_FLOAT32, slot, 0);
}
