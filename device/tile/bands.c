/* The loops over a tile's bands, and the calls that spread one row or column. */
#include "device/tile/bands.h"

#define OR_INTO(d, a) OR(d, d, a)

/* V7 is the wanted lane's column in the face, and V6 becomes the mask of that lane in each group. */
KMI_PROGRAM(mask_lane, V6, LANE_COLUMNS(V0), XOR(V0, V7), MOVE(V6, ZERO), IF_ZERO(V0), NOT(V6, ZERO), END_IF);
KMI_PROGRAM(spread_lane, V0, AND(V0, V0, V6), ACROSS_LANES(OR_INTO));
KMI_PROGRAM(spread_groups, V0, GROUPS_TO_BAND);

kmi_kind_t kmi_begin_band_call(uint32_t to, uint32_t a, kmi_kind_t kinds) {
    kmi_kind_t kind = kmi_check_source(a, kinds);
    kmi_check_target(to);
    kmi_begin_call();
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    return kind;
}

void kmi_sweep_bands(const kmi_vector_program_t *program, uint32_t to, uint32_t a) {
    for (uint32_t row = 0; row < KMI_TILE_SIDE; row += KMI_BAND_ROWS) {
        if (!kmi_replays_band(row, program->length + 2 * KMI_BAND_VECTORS)) {
            kmi_load_band(V0, kmi_counted_address(a, row), KMI_STAY);
            kmi_issue_from(program, 0);
            kmi_store_band(kmi_counted_address(to, row), KMI_NEXT_FOUR_ROWS);
        }
    }
    KMI_ISSUE(KMI_REWIND(0));
}

void kmi_fill_with_band(uint32_t to) {
    KMI_ISSUE(KMI_REWIND(0));
    for (uint32_t row = 0; row < KMI_TILE_SIDE; row += KMI_BAND_ROWS) {
        if (!kmi_replays_band(row, KMI_BAND_VECTORS)) {
            kmi_store_band(kmi_counted_address(to, row), KMI_NEXT_FOUR_ROWS);
        }
    }
    KMI_ISSUE(KMI_REWIND(0));
}

void kmi_spread_row(uint32_t to, uint32_t a, uint32_t row) {
    kmi_load_band(V0, kmi_band_address(a, row), KMI_STAY);
    KMI_ISSUE(KMI_INSTRUCTION(SFPTRANSP, 0));
    kmi_push(KMI_VECTOR(SFPMOV, 0, row % KMI_BAND_ROWS, V0, 0));
    kmi_issue_from(&spread_groups, 0);
    kmi_fill_with_band(to);
}

void km_tile_spread_row(uint32_t to, uint32_t a, uint32_t row) {
    KMI_NOTE_CALLER();
    if (row >= KMI_TILE_SIDE) {
        KMI_FAIL(KMI_FAULT_TILE_SPREAD, row, false);
    }
    kmi_kind_t kind = kmi_begin_band_call(to, a, KMI_ANY_KIND);
    bool spreads_past = row == 0 && (kmi_self()->tile_kinds[a] & KMI_PAST_VECTOR);
    kmi_spread_row(to, a, row);
    kmi_end_call_setting(to, spreads_past ? kind | KMI_MARKS : kind);
}

void km_tile_spread_column(uint32_t to, uint32_t a, uint32_t column) {
    KMI_NOTE_CALLER();
    if (column >= KMI_TILE_SIDE) {
        KMI_FAIL(KMI_FAULT_TILE_SPREAD, column, true);
    }
    kmi_kind_t kind = kmi_begin_band_call(to, a, KMI_ANY_KIND);
    uint32_t offset = kmi_vector_offset(column / KMI_ROW_VALUES * 2 + column % 2);
    kmi_push(KMI_SFPLOADI(V7, KMI_LOADI_UNSIGNED, column % KMI_ROW_VALUES & ~1U));
    kmi_issue_from(&mask_lane, 0);
    KMI_ISSUE(KMI_REWIND(0));
    for (uint32_t row = 0; row < KMI_TILE_SIDE; row += KMI_BAND_ROWS) {
        if (!kmi_replays_band(row, 1 + spread_lane.length + KMI_BAND_VECTORS)) {
            kmi_push(KMI_SFPLOAD(V0, KMI_STAY, kmi_counted_address(a, row) + offset));
            kmi_issue_from(&spread_lane, 0);
            kmi_store_across_band(kmi_counted_address(to, row));
        }
    }
    KMI_ISSUE(KMI_REWIND(0));
    kmi_end_call_setting(to, kind);
}
