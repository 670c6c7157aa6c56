/* Launched products, against the host's. Their values are small integers, so the two agree exactly. */
#include <math.h>

#include "tests/launch/launches.h"

TestSuite(products, .init = open_rig, .fini = close_rig);

typedef struct {
    uint32_t matrices; /* 0 for tensors of two dimensions */
    uint32_t rows, depth, columns;
    km_dtype_t left, right;
    km_layout_t layout;
    bool transposed;
} shape_t;

typedef struct {
    shape_t shape;
    km_tensor_t *a, *b, *c;
} operands_t;

static double left_value(size_t index) { return fmod(pattern(index), 7) - 3; }
static double right_value(size_t index) { return fmod(pattern(index + 17), 5) - 2; }

static km_tensor_t *make_matrix(shape_t shape, km_dtype_t dtype, uint32_t rows, uint32_t columns) {
    return shape.matrices ? TENSOR(dtype, shape.layout, shape.matrices, rows, columns)
                          : TENSOR(dtype, shape.layout, rows, columns);
}

static operands_t make_operands(shape_t shape) {
    operands_t made = {shape, make_matrix(shape, shape.left, shape.rows, shape.depth),
                       shape.transposed ? make_matrix(shape, shape.right, shape.columns, shape.depth)
                                        : make_matrix(shape, shape.right, shape.depth, shape.columns),
                       make_matrix(shape, KM_FLOAT32, shape.rows, shape.columns)};
    put_values(made.a, left_value);
    put_values(made.b, right_value);
    return made;
}

static double sum_over(shape_t shape, size_t row, size_t column, km_range_t depths) {
    size_t matrix = row / shape.rows * shape.depth * shape.columns;
    double sum = 0;
    for (size_t at = depths.first; at < depths.first + depths.count; at++) {
        sum += left_value(row * shape.depth + at) *
               right_value(matrix +
                           (shape.transposed ? column * shape.depth + at : at * shape.columns + column));
    }
    return sum;
}

/* Each value has a weight that belongs to its column, so a row's sum shows any that is wrong or out of place,
 * in far less time than the whole product would take. */
static void expect_product(operands_t operands) {
    shape_t shape = operands.shape;
    const double *found = values_of(operands.c);
    double *weighted = calloc(shape.depth, sizeof *weighted);
    for (size_t row = 0; row < count_of(operands.c) / shape.columns; row++) {
        size_t matrix = row / shape.rows * shape.depth * shape.columns;
        for (size_t at = 0; at < shape.depth && row % shape.rows == 0; at++) {
            weighted[at] = 0;
            for (size_t column = 0; column < shape.columns; column++) {
                size_t index = shape.transposed ? column * shape.depth + at : at * shape.columns + column;
                weighted[at] += (double)(column + 1) * right_value(matrix + index);
            }
        }
        double expected = 0, sum = 0;
        for (size_t at = 0; at < shape.depth; at++) {
            expected += left_value(row * shape.depth + at) * weighted[at];
        }
        for (size_t column = 0; column < shape.columns; column++) {
            sum += (double)(column + 1) * found[row * shape.columns + column];
        }
        cr_assert_eq(sum, expected, "row %zu of %u x %u x %u", row, shape.rows, shape.depth, shape.columns);
    }
    free(weighted);
}

static void check_shared(km_kernel_t *kernel, operands_t operands, km_grid_t grid, uint32_t spare) {
    OK(km_tensor_fill(operands.c, NAN));
    OK(KM_LAUNCH(kernel, grid, operands.a, operands.b, operands.c, operands.shape.matrices ? 3 : 2,
                 operands.shape.transposed, spare));
    expect_product(operands);
}

static uint32_t up_to(uint64_t *seed, uint32_t most) { return 1 + next_random(seed) % most; }

Test(products, of_any_shape_on_any_grid) {
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    uint64_t seed = 16;
    for (uint32_t round = 0; round < sized(40, 4); round++) {
        uint32_t side = sized(500, 130);
        shape_t shape = {round % 5 == 3 ? up_to(&seed, 3) : 0,
                         round % 7 == 2 ? 1 : up_to(&seed, side),
                         up_to(&seed, side),
                         up_to(&seed, side),
                         next_random(&seed) % 2 ? KM_BFLOAT16 : KM_FLOAT32,
                         next_random(&seed) % 2 ? KM_BFLOAT16 : KM_FLOAT32,
                         round % 6 == 1 ? KM_ROWS : KM_TILED,
                         next_random(&seed) % 2};
        operands_t operands = make_operands(shape);
        uint32_t rows = up_to(&seed, round % 4 ? 4 : 14), columns = up_to(&seed, round % 4 ? 4 : 14);
        check_shared(kernel, operands, km_grid_product(operands.c, 0), 0);
        check_shared(kernel, operands,
                     shape.matrices ? km_grid_3d(shape.matrices, rows, columns) : km_grid_2d(rows, columns),
                     round % 3 ? 0 : next_random(&seed) % 8);
    }
}

/* With float32 these depths keep both operands in L1, then one panel, and then nothing. */
Test(products, whose_layers_go_round_the_rings) {
    static const uint32_t depths[] = {9, 30, 47, 110};
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    for (uint32_t which = sized(0, 3); which < 4; which++) {
        operands_t operands =
            make_operands((shape_t){0, sized(330, 100), depths[which] * KM_TILE_SIDE - 5, sized(470, 200),
                                    KM_FLOAT32, KM_FLOAT32, KM_TILED, which % 2});
        check_shared(kernel, operands, km_grid_2d(2, 3), sized(0, 6));
    }
}

/* Each share is too deep for its rings, so its blocks take turns, and more is packed than the results. */
Test(products, whose_sums_wait_in_l1_between_stretches) {
    enum { RESULTS = 11 * 9, PACKS_A_TILE = 16 };
    km_kernel_t *kernel = kernel_in("products.c", "crowded");
    OK(km_kernel_fidelity(kernel, 1));
    for (uint32_t round = sized(0, 1); round < 2; round++) {
        km_counters_t before = {0}, after;
        operands_t operands =
            make_operands((shape_t){0, 330, 85 * KM_TILE_SIDE - 5, 270, round ? KM_BFLOAT16 : KM_FLOAT32,
                                    KM_BFLOAT16, KM_TILED, round});
        bool counts = km_session_counters(rig.session, &before) == KM_OK;
        check_shared(kernel, operands, km_grid_3d(rig.cores / 2, 2 - round, 1 + round), round);
        if (counts) {
            OK(km_session_counters(rig.session, &after));
            cr_expect_gt(after.pack_instructions - before.pack_instructions, 3 * RESULTS * PACKS_A_TILE);
        }
    }
}

/* A left operand of up to 16 rows comes as strips, also where some programs have no share. */
Test(products, of_few_rows) {
    static const uint32_t rows[] = {1, 2, 5, 16};
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    for (uint32_t round = 0; round < sized(8, 2); round++) {
        operands_t operands = make_operands((shape_t){0, rows[round % 4], sized(1100, 300) + 7 * round, 330,
                                                      round % 3 ? KM_FLOAT32 : KM_BFLOAT16, KM_BFLOAT16,
                                                      KM_TILED, round / 2 % 2});
        check_shared(kernel, operands, round % 2 ? km_grid_2d(2, 9) : km_grid_1d(1), round % 3);
    }
}

Test(products, on_grids_that_start_anywhere_or_have_one_axis) {
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    operands_t operands =
        make_operands((shape_t){0, 70, 100, 200, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false});
    check_shared(kernel, operands, (km_grid_t){2, {{7, 1, -3}, {-4, 9, 5}}}, 0);
    check_shared(kernel, operands, km_grid_1d(25), 0);
}

Test(products, side_by_side_on_groups_and_from_l1) {
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    shape_t shape = {0, 150, 200, 170, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false};
    operands_t sets[2] = {make_operands(shape), make_operands(shape)};
    OK(km_tensor_create_l1(rig.session, (km_range_t){3, 9}, KM_BFLOAT16, KM_TILED, 2, (uint32_t[]){200, 170},
                           &sets[1].b));
    put_values(sets[1].b, right_value);
    for (uint32_t turn = 0; turn < 4; turn++) {
        km_launch_options_t options = {.group = {5 + turn % 2 * 14 + turn / 2, 13}, .flags = KM_UNORDERED};
        operands_t set = sets[turn % 2];
        OK(km_launch_with(kernel, km_grid_product(set.c, options.group.count),
                          KM_ARGUMENTS(set.a, set.b, set.c, 2, false, 0), &options, NULL));
    }
    expect_product(sets[0]);
    expect_product(sets[1]);
}

Test(products, of_few_rows_from_l1) {
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    for (uint32_t round = 0; round < 2; round++) {
        shape_t shape = {0,           1 + 4 * round, 1100, 70, round ? KM_BFLOAT16 : KM_FLOAT32,
                         KM_BFLOAT16, KM_TILED,      true};
        operands_t operands = make_operands(shape);
        OK(km_tensor_create_l1(rig.session, (km_range_t){5, 13}, shape.left, KM_TILED, 2,
                               (uint32_t[]){shape.rows, shape.depth}, &operands.a));
        put_values(operands.a, left_value);
        check_shared(kernel, operands, km_grid_2d(1, 3), 0);
    }
}

Test(products, read_each_operand_once) {
    need_inspect();
    km_kernel_t *kernel = kernel_in("products.c", "shared");
    operands_t operands =
        make_operands((shape_t){0, 256, 64, 512, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false});
    km_counters_t before, after;
    OK(km_session_counters(rig.session, &before));
    OK(KM_LAUNCH(kernel, km_grid_2d(2, 4), operands.a, operands.b, operands.c, 2, false, 0));
    OK(km_session_sync(rig.session, KM_FOREVER));
    OK(km_session_counters(rig.session, &after));
    cr_assert_eq(after.dram_read_bytes - before.dram_read_bytes, (256 + 512) * 64 * 2);
}

Test(products, of_single_blocks_have_zeros_beyond_the_edges) {
    km_kernel_t *kernel = kernel_in("products.c", "by_blocks");
    for (uint32_t round = 0; round < 4; round++) {
        shape_t shape = {0, 70, 90, 130, KM_BFLOAT16, KM_FLOAT32, round / 2 ? KM_ROWS : KM_TILED, round % 2};
        operands_t operands = make_operands(shape);
        km_tensor_t *larger = TENSOR(KM_FLOAT32, KM_TILED, 192, 192);
        OK(KM_LAUNCH(kernel, km_grid_2d(3, 2), operands.a, operands.b, larger, shape.transposed));
        EXPECT_VALUES(larger, 1 + (at / 192 < 70 && at % 192 < 130
                                       ? sum_over(shape, at / 192, at % 192, (km_range_t){0, 90})
                                       : 0));
    }
}

Test(products, follow_each_other_and_mix_with_other_calls) {
    shape_t shape = {0, 160, 130, 160, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false};
    operands_t operands = make_operands(shape);
    km_tensor_t *part = TENSOR(KM_FLOAT32, KM_TILED, 64, 96);
    km_tensor_t *ones = TENSOR(KM_INT32, KM_ROWS, 40, 1);
    OK(km_tensor_fill(ones, 1));
    OK(km_tensor_fill(operands.c, 3));
    OK(KM_LAUNCH(kernel_in("products.c", "twice"), km_grid_2d(3, 2), operands.a, operands.b, part, operands.c,
                 ones));
    EXPECT_VALUES(part, 5 + sum_over(shape, 96 + at / 96, 64 + at % 96, (km_range_t){32, 64}));
    EXPECT_VALUES(operands.c, 3 * 40 + sum_over(shape, at / 160, at % 160, (km_range_t){0, 130}));
}

Test(products, see_what_the_program_has_stored) {
    km_tensor_t *a = TENSOR(KM_FLOAT32, KM_TILED, 32, 32), *c = TENSOR(KM_FLOAT32, KM_TILED, 32, 32);
    OK(KM_LAUNCH(kernel_in("products.c", "square_of_twos"), km_grid_1d(1), a, c));
    EXPECT_VALUES(c, 2 + 4 * 32);
}

static double extreme_value(size_t index) {
    static const double values[] = {NAN, INFINITY, -INFINITY, 3e38, -3e38, 1e-38, -1e-38, -0.0};
    return index % 37 == 0 ? values[index / 37 % 8] : index / 32 % 4 == 0 ? -1e-30 : 0;
}

/* A sum goes to bfloat16 with no search for the values that the packer would change. */
Test(products, store_the_same_bits_either_way) {
    km_tensor_t *a = TENSOR(KM_BFLOAT16, KM_TILED, 64, 64);
    km_tensor_t *results[2] = {TENSOR(KM_BFLOAT16, KM_TILED, 64, 64), TENSOR(KM_BFLOAT16, KM_TILED, 64, 64)};
    uint16_t bits[2][64 * 64];
    put_values(a, extreme_value);
    OK(KM_LAUNCH(kernel_in("products.c", "shared"), km_grid_1d(1), a, a, results[0], 2, false, 0));
    OK(KM_LAUNCH(kernel_in("products.c", "by_tiles"), km_grid_2d(2, 2), a, a, results[1]));
    for (int which = 0; which < 2; which++) {
        OK(km_tensor_read(results[which], bits[which], sizeof *bits));
    }
    cr_assert_arr_eq(bits[0], bits[1], sizeof *bits);
}

Test(products, of_few_rows_tile_by_tile) {
    km_kernel_t *kernel = kernel_in("products.c", "by_tiles");
    static const uint32_t heights[] = {1, 16, 17, 39};
    for (uint32_t which = 0; which < 4; which++) {
        operands_t operands =
            make_operands((shape_t){0, heights[which], 40 * KM_TILE_SIDE + 3, 40,
                                    which % 2 ? KM_FLOAT32 : KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false});
        OK(KM_LAUNCH(kernel, km_grid_2d(2, 2), operands.a, operands.b, operands.c));
        expect_product(operands);
    }
}

static km_status_t slip(km_kernel_t *kernel, km_tensor_t *left, km_tensor_t *right, int32_t which) {
    OK(KM_LAUNCH(kernel, km_grid_1d(3), left, right, which));
    return km_session_sync(rig.session, KM_FOREVER);
}

#define LINE(marker) line_with("products.c", "/* " #marker " */")

Test(products, name_their_mistakes_and_work_again) {
    km_kernel_t *kernel = kernel_in("products.c", "slip");
    operands_t operands = make_operands((shape_t){0, 40, 70, 100, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false});
    km_tensor_t *a = operands.a, *b = operands.b;
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 0), LINE(BEGIN), "spare 8 registers");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 1), LINE(NOT_BEGUN), "no product running");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 2), LINE(NEVER_ENDED), "never ends");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 3), LINE(BEGIN), "before the last one has ended");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 4), LINE(NEXT), "other tensors, tiles or sizes");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 6), LINE(TOO_MANY), "2 x 4");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, b, 7), LINE(UNSET), "register 0");
    FAILS(KM_ERROR_KERNEL, slip(kernel, a, TENSOR(KM_INT32, KM_TILED, 70, 100), 8), LINE(BEGIN),
          "of b, which holds int32");
    if (can_inspect()) {
        FAILS(KM_ERROR_DEADLOCK, slip(kernel, a, b, 5), LINE(NEXT), "waits in a product");
    }
    check_shared(kernel_in("products.c", "shared"), operands, km_grid_2d(2, 3), 0);
}

Test(products, report_a_later_sum_that_is_overwritten_but_not_one_that_is_borrowed) {
    shape_t shape = {0, 64, 40, 128, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, false};
    operands_t operands = make_operands(shape);
    km_kernel_t *biased = kernel_in("products.c", "biased");
    km_tensor_t *bias = TENSOR(KM_FLOAT32, KM_TILED, 131);
    OK(km_tensor_fill(bias, 5));
    OK(KM_LAUNCH(biased, km_grid_1d(1), operands.a, operands.b, bias, operands.c, 0));
    FAILS(KM_ERROR_KERNEL, km_session_sync(rig.session, KM_FOREVER), LINE(BIASED),
          "overwritten tile register 7", ".spare");
    OK(KM_LAUNCH(biased, km_grid_1d(1), operands.a, operands.b, bias, operands.c, 1));
    EXPECT_VALUES(operands.c, 5 + sum_over(shape, at / 128, at % 128, (km_range_t){0, 40}));
    OK(KM_LAUNCH(kernel_in("products.c", "borrowing"), km_grid_1d(1), operands.a, operands.b, operands.c));
    expect_product(operands);
}

Test(products, report_inner_sizes_that_differ) {
    km_kernel_t *kernel = kernel_in("products.c", "borrowing");
    operands_t operands = make_operands((shape_t){0, 8, 40, 50, KM_BFLOAT16, KM_BFLOAT16, KM_TILED, true});
    OK(KM_LAUNCH(kernel, km_grid_1d(1), operands.a, operands.b, operands.c));
    FAILS(KM_ERROR_KERNEL, km_session_sync(rig.session, KM_FOREVER), LINE(BORROWING),
          "40 on the left and 50 on the right", ".transposed");
    OK(KM_LAUNCH(kernel, km_grid_1d(1), TENSOR(KM_BFLOAT16, KM_TILED, 50), operands.b, operands.c));
    FAILS(KM_ERROR_KERNEL, km_session_sync(rig.session, KM_FOREVER), LINE(BORROWING), "the shape (1, n)");
}
