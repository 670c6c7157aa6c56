/* How arguments reach a kernel, and which are refused. */
#include "tests/launch/kernels/world.h"
#include "tests/launch/launches.h"

TestSuite(arguments, .init = open_rig, .fini = close_rig);

#define ONE km_grid_1d(1)

Test(arguments, of_every_width_arrive) {
    km_kernel_t *kernel = kernel_in("loops.c", "numbers");
    km_tensor_t *out = TENSOR(KM_UINT32, KM_ROWS, 13);
    OK(KM_LAUNCH(kernel, km_grid_1d(13), out, -128, 65535, true, -6.0F, INT32_MIN, UINT32_MAX, -0x200000003LL,
                 -9, 10, 2.75, UINT64_MAX - 1));
    const uint32_t expected[] = {-128, 65535, 1, -6, 1U << 31, ~0U, -3, -3, -9, 10, 11, -2, ~0U};
    EXPECT_VALUES(out, expected[at]);

    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, out, 128, 0, 0, 0.0, 0, 0, 0, 0, 0, 0.0, 0),
          "numbers: parameter a (int8_t) holds -128 to 127, and was given 128");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, out, 0, 0, 2, 0.0, 0, 0, 0, 0, 0, 0.0, 0), "parameter c",
          "0 to 1");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, out, 0, 0, 0, 1e39, 0, 0, 0, 0, 0, 0.0, 0), "parameter d",
          "1e+39");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, out, 0, 0, 0, 0.0, 0, -1, 0, 0, 0, 0.0, 0), "parameter f",
          "given -1");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, out, 0, 0, 0, 0.0, 0, 0, UINT64_MAX, 0, 0, 0.0, 0),
          "parameter g");
}

Test(arguments, in_structs_arrive) {
    km_tensor_t *x = TENSOR(KM_FLOAT32, KM_TILED, 100);
    km_tensor_t *sum = TENSOR(KM_FLOAT32, KM_ROWS, 100);
    put_values(x, pattern);
    world_t world = {-5, {{2, x}, {3, x}}, 0.5, km_vec3(1, 2, 4), sum, 7LL << 32};
    km_kernel_t *kernel = kernel_in("loops.c", "by_pointer");
    OK(KM_LAUNCH(kernel, km_grid_1d(100), KM_STRUCT(world)));
    world.scale = 0; /* the launch has its own copy */
    EXPECT_VALUES(sum, (5 * pattern(at) + 6) / 2);

    pair_t pair = {20, TENSOR(KM_INT32, KM_ROWS, 70)};
    OK(KM_LAUNCH(kernel_in("loops.c", "by_value"), km_grid_1d(70), KM_STRUCT(pair), KM_STRUCT(world)));
    EXPECT_VALUES(pair.out, 16);

    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, KM_STRUCT(pair)), "parameter world (const world_t *) has",
          "given 16");
    world.sources[1].values = NULL;
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, KM_STRUCT(world)),
          "parameter world->sources[1].values was given NULL");
    world.sources[1].values = TENSOR(KM_FLOAT32, KM_TILED, 100, 1);
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, KM_STRUCT(world)),
          "world->sources[1].values has the shape (100, 1)", "that of world->sum, which is (100)");
}

Test(arguments, of_a_wrong_count_or_type_are_refused) {
    km_kernel_t *kernel = kernel_in("loops.c", "scale_add");
    km_tensor_t *x = TENSOR(KM_INT32, KM_ROWS, 4);
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1),
          "scale_add(int32_t amount, km_int32_tensor_t *x) takes 2 arguments", "none for x");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1, x, 2), "was given 3");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1.0, x), "parameter amount",
          "takes an integer, and was given a float");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, x, x), "parameter amount", "a tensor");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1, km_tensor_id(x)), "parameter x", "takes a tensor");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1, (km_tensor_t *)NULL), "parameter x", "NULL");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1, TENSOR(KM_UINT32, KM_ROWS, 4)), "parameter x", "int32",
          "uint32");
    FAILS(KM_ERROR_ARGUMENT, km_launch(kernel, ONE, (km_argument_t[2]){0}, 2, NULL), "parameter amount",
          "no kind");
    FAILS(KM_ERROR_ARGUMENT, km_launch(kernel, ONE, NULL, 2, NULL), "arguments is NULL");

    km_session_t *other;
    km_tensor_t *foreign;
    OK(km_session_open("virtual", &other));
    OK(km_tensor_create(other, KM_INT32, KM_ROWS, 1, (uint32_t[]){4}, &foreign));
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 1, foreign), "parameter x", "another session");
    FAILS(KM_ERROR_ARGUMENT, km_tensor_copy(x, foreign), "different sessions");
    km_session_close(other);
    cr_assert_eq(counts().launches, 0);

    km_parameter_t parameters[2];
    size_t count;
    OK(km_kernel_parameters(kernel, parameters, 2, &count));
    cr_assert(count == 2 && parameters[0].kind == KM_ARGUMENT_INTEGER && parameters[0].bytes == 4);
    cr_assert_str_eq(parameters[1].name, "x");
}

Test(arguments, of_a_wrong_shape_are_refused) {
    km_kernel_t *kernel = kernel_in("loops.c", "shaped");
    km_tensor_t *a = TENSOR(KM_FLOAT32, KM_ROWS, 4, 5);
    OK(KM_LAUNCH(kernel, ONE, 4, a, TENSOR(KM_INT32, KM_ROWS, 5, 1)));
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 3, a, a), "parameter a has the shape (4, 5)",
          "(length, inner)", "length is 3");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 4, a, a), "parameter b", "inner is 5 in a");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 4, a, TENSOR(KM_INT32, KM_ROWS, 5, 2)), "parameter b",
          "(inner, 1)");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ONE, 4, a, TENSOR(KM_INT32, KM_ROWS, 5)),
          "parameter b has the shape (5)");
}

Test(arguments, with_an_empty_grid_do_nothing) {
    km_kernel_t *kernel = kernel_in("loops.c", "scale_add");
    km_tensor_t *x = TENSOR(KM_INT32, KM_ROWS, 4);
    km_handle_t handle;
    OK(KM_LAUNCH(kernel, km_grid_1d(0), 1, x));
    OK(KM_LAUNCH(kernel, km_grid_3d(INT32_MAX, INT32_MAX, -1), 1, x));
    OK(km_launch(kernel, km_grid_over(x, 2), KM_ARGUMENTS(1, x), &handle));
    OK(km_session_wait(rig.session, handle, KM_FOREVER, NULL));
    EXPECT_VALUES(x, 0);

    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_1d(0), 1.5, x), "parameter amount");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ((km_grid_t){1, {{0, 4, 0}}}), 1, x), "step cannot be 0");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_1d(INT64_MAX), 1, x), "int32_t");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_3d(1 << 30, 1 << 30, 1 << 30), 1, x),
          "more than 4294967295");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, ((km_grid_t){.dimensions = 4}), 1, x), "km_grid_4d");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_of((km_axis_t[5]){0}, 5), 1, x), "5 dimensions");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_of(NULL, 4), 1, x), "0 dimensions");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_4d(1, INT64_MAX, 1, 1), 1, x), "axis 1", "int32_t");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_4d(1, 1, 1, INT64_MAX), 1, x), "axis 3", "int32_t");
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_4d(256, 256, 256, 256), 1, x), "more than 4294967295");
    OK(KM_LAUNCH(kernel, km_grid_4d(0, 5, 5, 5), 1, x));
    FAILS(KM_ERROR_ARGUMENT, KM_LAUNCH(kernel, km_grid_blocks(x, 0), 1, x), "at least 1 tile");
}

Test(arguments, that_no_launch_could_give_are_refused_at_the_build) {
    static const char *const cases[][3] = {
        {"void f(float *x) {}", "parameter x (float *)", "km_float32_tensor_t"},
        {"struct s { size_t n; }; void f(struct s x) {}", "parameter x (struct s)", "size_t"},
        {"struct s { int n; }; void f(struct s *x) {}", "parameter x", "make it const"},
        {"struct __attribute__((packed)) s { char c; km_tensor_t *t; }; void f(struct s x) {}", "parameter x",
         "packed"},
        {"struct s { int n[2000]; }; void f(const struct s *x) {}", "limit is 4096", "tensor"},
        {"int f(void) { return 1; }", "f cannot be launched", "void"},
        {"static void f(void) {}", "must define void f(...)", "not static"},
        {"void f(km_tensor_t *x) { KM_SHAPE(x, 2 * n); }", "shape of x as (2 * n)", "plain number"},
        {"void f(const km_int32_tensor_t *x) {\nkm_set(x, 0, 1); }", "f.c:3", "tensor is const"},
        {"void f(km_tensor_t *x) { km_get(x, 0); }", "f.c:2", "with a dtype"},
        {"void f(void) { km_buffer_wait(0, 1); }", "km_buffer_wait", "km_block_load"},
        {"#include <komorebi/device/block.h>\nvoid f(void) { km_tile_broadcast_row(0, 0, 0, 0); }",
         "km_tile_broadcast_row", "Use km_block_broadcast_row"},
        {"void f(void) { nonsense }", "f.c:2", "kernel \"f\" did not build"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        km_kernel_t *kernel = kernel_of(kmi_path(LOOP_HEADER "%s", cases[index][0]).text, "f");
        FAILS(KM_ERROR_COMPILE, km_kernel_build(kernel), cases[index][1], cases[index][2]);
    }
    FAILS(KM_ERROR_MEMORY, km_kernel_build(kernel_of("char big[600000]; void f(void) {}", "f")), "600000",
          "tensor");
    km_kernel_t *kernel;
    FAILS(KM_ERROR_ARGUMENT, km_kernel_from_string(rig.session, "", "f()", &kernel), "\"f()\"");
    FAILS(KM_ERROR_ARGUMENT, km_kernel_from_file(rig.session, "no/such.c", "f", &kernel), "no/such.c");
}
