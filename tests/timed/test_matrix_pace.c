/* The figures of docs/tiles.md for the matrix unit. */
#include "tests/support/rig.h"
#include "tests/timed/matrix_pace.h"

static void open_timed(void) {
    setenv("KOMOREBI_CARD", "virtual:timed", true);
    open_rig();
}

TestSuite(matrix_pace, .init = open_timed, .fini = close_rig);

/* No call can be faster than the unit, which takes 16 cycles a phase, or than an unpacker. */
static void expect_pace(matrix_loop_t loop, double most) {
    double least = loop.handler <= PRODUCT ? 16 * loop.phases : 32;
    double pace = matrix_pace(rig.session, loop);
    cr_expect(pace >= least && pace <= most,
              "handler %u takes %.2f cycles in %u x %u x %u at %u phases, not %g to %g", loop.handler, pace,
              loop.rows, loop.depth, loop.columns, loop.phases, least, most);
}

Test(matrix_pace, of_a_shallow_block_with_its_fills_and_stores) {
    expect_pace((matrix_loop_t){BLOCK, 2, 2, 4, 2, KM_BFLOAT16, false}, 54);
    expect_pace((matrix_loop_t){BLOCK, 4, 2, 4, 2, KM_BFLOAT16, false}, 85);
}

Test(matrix_pace, of_a_deep_block) {
    expect_pace((matrix_loop_t){PRODUCT, 1, 2, 64, 4, KM_BFLOAT16, false}, 21);
    expect_pace((matrix_loop_t){PRODUCT, 2, 2, 64, 4, KM_BFLOAT16, false}, 38);
    expect_pace((matrix_loop_t){PRODUCT, 4, 2, 64, 4, KM_BFLOAT16, false}, 70);
    expect_pace((matrix_loop_t){PRODUCT, 2, 4, 64, 2, KM_BFLOAT16, false}, 38);
    expect_pace((matrix_loop_t){PRODUCT, 2, 1, 32, 8, KM_BFLOAT16, false}, 44);
    expect_pace((matrix_loop_t){PRODUCT, 2, 2, 64, 4, KM_BFLOAT8_B, false}, 41);
    expect_pace((matrix_loop_t){PRODUCT, 1, 2, 64, 4, KM_BFLOAT8_B, false}, 26);
}

Test(matrix_pace, of_sums_of_elements) {
    expect_pace((matrix_loop_t){MATRIX_ADD, 4, 1, 1, 8, KM_BFLOAT16, false}, 100);
}
