/* A bias that is loaded by a matrix's columns of tiles is reported, and programs that look like it are not.
 */
#include "tests/launch/launches.h"

TestSuite(vector_tiles, .init = open_rig, .fini = close_rig);

enum { ADD, ADD_INTEGERS, COPY, FUNCTIONS, STORE_NEAREST };

static km_kernel_t *kernel(const char *entry) { return kernel_in("vector_tiles.c", entry); }

static km_tensor_t *with_pattern(km_tensor_t *tensor) {
    put_values(tensor, pattern);
    return tensor;
}

#define FLOATS(...) with_pattern(TENSOR(KM_FLOAT32, KM_TILED, __VA_ARGS__))

static void expect_report(const char *tile, const char *length) {
    FAILS(KM_ERROR_KERNEL, km_session_sync(rig.session, KM_FOREVER), line_with("vector_tiles.c", "BY_COLUMN"),
          tile, length, "km_block_broadcast_row(to, km_place_of(bias, 32 * column), fill)");
    cr_expect_str_eq(km_last_finding(0)->kind, "vector-tile");
}

Test(vector_tiles, a_spread_bias_is_reported_whatever_is_made_of_it) {
    static const km_dtype_t dtypes[] = {KM_FLOAT32, KM_INT32, KM_BFLOAT8_B, KM_FLOAT32, KM_BFLOAT16};
    km_kernel_t *spread = kernel("spread");
    for (int how = ADD; how <= STORE_NEAREST; how++) {
        km_layout_t layout = how == FUNCTIONS ? KM_ROWS : KM_TILED;
        OK(KM_LAUNCH(spread, km_grid_2d(2, 2), how, TENSOR(dtypes[how], layout, 64),
                     TENSOR(dtypes[how], layout, 40, 64)));
        expect_report("tile 1 of bias for column 1 of the tiles of x", "bias has 64");
    }
    OK(KM_LAUNCH(spread, km_grid_2d(1, 4), ADD, FLOATS(2100), FLOATS(3, 2100)));
    expect_report("tile 3 of bias", "bias has 2100");
}

Test(vector_tiles, and_wherever_it_is_loaded) {
    OK(KM_LAUNCH(kernel("loaded_first"), km_grid_1d(1), FLOATS(33), FLOATS(5, 33)));
    expect_report("tile 1 of bias", "bias has 33");
    OK(KM_LAUNCH(kernel("in_a_product"), km_grid_1d(1), FLOATS(8, 8), FLOATS(8, 64), FLOATS(64),
                 FLOATS(8, 64)));
    expect_report("the tiles of c", "bias has 64");
}

Test(vector_tiles, one_row_needs_no_spread_to_be_reported) {
    OK(KM_LAUNCH(kernel("not_spread"), km_grid_1d(1), FLOATS(64), FLOATS(2, 1, 64)));
    expect_report("tile 1 of bias", "bias has 64");
}

static void keep_line(const km_line_t *line, void *lines) { kmi_text_add(lines, "%s;", line->text); }

Test(vector_tiles, a_whole_tile_over_several_rows_is_only_questioned_while_races_are_checked) {
    km_kernel_t *not_spread = kernel("not_spread");
    kmi_text_t lines = {0};
    OK(km_session_on_line(rig.session, keep_line, &lines));
    for (uint32_t round = 0; round < 3; round++) {
        OK(km_session_check_races(rig.session, round > 0));
        OK(KM_LAUNCH(not_spread, km_grid_1d(1), FLOATS(round == 1 ? 50 : 64), FLOATS(70, 64)));
        OK(km_session_sync(rig.session, KM_FOREVER));
        cr_expect_eq(lines.length > 0, round == 2);
    }
    OK(km_session_on_line(rig.session, NULL, NULL));
    cr_expect_str_eq(kmi_text_string(&lines),
                     "tile 1 of a vector of 64 values is all fill, since each tile holds 1024; to go with a "
                     "matrix's columns, use km_block_broadcast_row;");
    kmi_text_free(&lines);
}

Test(vector_tiles, a_vector_that_is_not_as_long_as_a_row_may_have_a_tile_for_each_column) {
    km_kernel_t *spread = kernel("spread");
    km_tensor_t *x = FLOATS(3, 64);
    OK(KM_LAUNCH(spread, km_grid_2d(1, 3), COPY, FLOATS(2048), x));
    EXPECT_VALUES(x, pattern(at % 64 / 32 * 1024 + at % 32));
    OK(KM_LAUNCH(spread, km_grid_2d(1, 2), COPY, FLOATS(32), x));
    EXPECT_VALUES(x, at % 64 < 32 ? pattern(at % 64) : 0);
}

Test(vector_tiles, fill_that_does_not_reach_the_matrix_is_no_mistake) {
    km_tensor_t *x = FLOATS(3, 64);
    OK(KM_LAUNCH(kernel("by_rows_of_tiles"), km_grid_1d(1), FLOATS(64), x));
    EXPECT_VALUES(x, pattern(at) + pattern(at % 64));
    km_tensor_t *vector = FLOATS(64), *row = FLOATS(1, 64);
    OK(KM_LAUNCH(kernel("side_by_side"), km_grid_1d(1), vector, row));
    EXPECT_VALUES(vector, 2 * pattern(at));
    EXPECT_VALUES(row, pattern(at) + 1);
}

Test(vector_tiles, the_fill_of_one_vector_is_not_taken_for_that_of_another) {
    km_tensor_t *x = FLOATS(3, 64);
    OK(KM_LAUNCH(kernel("two_vectors"), km_grid_1d(1), FLOATS(32), FLOATS(64), x));
    EXPECT_VALUES(x, at % 64 < 32 ? pattern(at % 64) : 0);
}

Test(vector_tiles, a_place_beyond_the_end_is_no_mistake) {
    km_tensor_t *x = FLOATS(2, 1024);
    OK(KM_LAUNCH(kernel("shifted"), km_grid_1d(1), FLOATS(1024), x));
    EXPECT_VALUES(x, at % 1024 < 32 ? pattern(992 + at % 1024) : 7);
}

Test(vector_tiles, fill_that_a_mask_leaves_out_is_no_mistake) {
    km_tensor_t *x = FLOATS(1, 64);
    OK(KM_LAUNCH(kernel("selected"), km_grid_1d(1), TENSOR(KM_FLOAT32, KM_TILED, 64), x));
    EXPECT_VALUES(x, at < 32 ? 0 : pattern(at));
}
