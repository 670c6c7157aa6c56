/* Room in DRAM, and that failures cost the host none. */
#include <malloc.h>

#include "host/memory/dram.h"
#include "host/schedule/failure.h"
#include "tests/support/commands.h"

TestSuite(memory, .init = load_commands, .fini = close_rig);

enum { TILE_BYTES = 4096 };

static km_status_t create_tiles(uint64_t tiles, km_tensor_t **out) {
    return km_tensor_create(rig.session, KM_FLOAT32, KM_TILED, 3, (uint32_t[]){tiles, 32, 32}, out);
}

Test(memory, fits_exactly_and_names_its_occupants) {
    km_card_info_t info;
    km_tensor_t *rest = NULL;
    km_tensor_t *small = TENSOR(KM_UINT32, KM_ROWS, 8, 1024);
    OK(km_session_info(rig.session, &info));
    uint64_t tiles = info.dram_bytes / TILE_BYTES - 8;
    FAILS(KM_ERROR_MEMORY, create_tiles(tiles + 1, &rest), "32768 more than",
          "uint32 [8, 1024] in rows: 32768 bytes");
    OK(create_tiles(tiles, &rest));
    FAILS(KM_ERROR_MEMORY, create_tiles(1, &(km_tensor_t *){NULL}), "0 are free", "float32");

    /* The room of a destroyed tensor comes free when the work that still has it ends. */
    km_handle_t handle = submit(COMMAND(STAMP, 0, 1, 0, km_tensor_id(small), 0, 9));
    km_tensor_destroy(small);
    OK(create_tiles(8, &small));
    OK(wait_for(handle));
    cr_assert_eq(result_of(COMMAND(PEEK, 0, 1, KM_RESULT, km_tensor_id(small))), 0);
}

Test(memory, comes_back_whole_in_any_order) {
    kmi_dram_t dram = {0};
    kmi_extent_t taken[200] = {{0}};
    uint64_t seed = 5;
    OK(kmi_dram_start(&dram, true));
    uint32_t all = kmi_dram_free_bytes(&dram);
    for (uint32_t round = 0; round < 20200; round++) {
        kmi_extent_t *extent = &taken[round < 20000 ? next_random(&seed) % 200 : round - 20000];
        if (extent->bytes > 0) {
            kmi_dram_give_back(&dram, *extent);
            extent->bytes = 0;
        } else if (round < 20000) {
            OK(kmi_dram_take(&dram, 64 * (1 + next_random(&seed) % 50), extent));
        }
        uint32_t overlaps = 0;
        for (const kmi_extent_t *other = taken; other < taken + 200 && extent->bytes > 0; other++) {
            overlaps += other != extent && other->bytes > 0 && other->start < extent->start + extent->bytes &&
                        extent->start < other->start + other->bytes;
        }
        cr_assert_eq(overlaps, 0);
    }
    cr_assert_eq(kmi_dram_largest_hole(&dram), all);
    kmi_dram_free(&dram);
}

static uint32_t depth_of(const kmi_holes_t *holes, const kmi_dram_block_t *hole) {
    uint32_t depth = 0;
    for (const kmi_dram_block_t *node = holes->root; node != hole; depth++) {
        bool before = hole->bytes != node->bytes ? hole->bytes < node->bytes : hole->start < node->start;
        node = before ? node->smaller : node->larger;
    }
    return depth;
}

Test(memory, finds_the_best_of_many_holes_in_few_steps) {
    enum { HOLES = 30000, LOGARITHM = 15 };
    static kmi_extent_t holes[HOLES];
    kmi_dram_t dram = {0};
    kmi_extent_t taken;
    uint32_t deepest = 0;
    OK(kmi_dram_start(&dram, true));
    for (uint32_t index = 0; index < HOLES; index++) {
        OK(kmi_dram_take(&dram, 128 * (1 + index % 100), &holes[index]));
        OK(kmi_dram_take(&dram, 64, &taken));
    }
    for (uint32_t index = 0; index < HOLES; index++) {
        kmi_dram_give_back(&dram, holes[index]);
    }
    cr_assert_eq(kmi_holes_best_fit(&dram.holes, 1), holes[0].block);
    for (uint32_t index = 0; index < HOLES; index++) {
        uint32_t depth = depth_of(&dram.holes, holes[index].block);
        deepest = depth > deepest ? depth : deepest;
    }
    cr_assert_lt(deepest, 4 * LOGARITHM);
    for (uint32_t index = 1; index < 100; index++) {
        OK(kmi_dram_take(&dram, holes[index].bytes - 64, &taken));
        cr_assert_eq(taken.start, holes[index].start);
    }
    kmi_dram_free(&dram);
}

Test(memory, never_lets_an_old_id_name_a_new_tensor) {
    km_tensor_t *first = closed_gate();
    uint32_t stale = km_tensor_id(first);
    km_tensor_destroy(first);
    for (int round = 0; round < 3000; round++) {
        km_tensor_t *tensor = closed_gate();
        cr_assert_neq(km_tensor_id(tensor), stale);
        km_tensor_destroy(tensor);
    }
    FAILS(KM_ERROR_KERNEL, run_command(COMMAND(PEEK, 0, 1, 0, stale)), "was destroyed");
}

static void fail_repeatedly(uint32_t count) {
    for (uint32_t round = 0; round < count; round++) {
        km_handle_t sound = submit(COMMAND(ECHO, 8, 2, KM_RESULT_SUM, round));
        km_handle_t failed = submit(COMMAND(round % 2 ? REFUSE : PEEK, 0, 2, 0));
        km_handle_t cancelled = submit(COMMAND(NOTHING, 1, 2, 0));
        cr_assert_eq(wait_for(failed), KM_ERROR_KERNEL);
        cr_assert_eq(wait_for(cancelled), KM_ERROR_CANCELLED);
        cr_assert_eq(result_behind(sound), 2 * round + 1);
    }
}

/* Sanitizers have an allocator of their own, which this does not see; they look for leaks themselves. */
Test(memory, stays_flat_through_a_thousand_failures) {
    fail_repeatedly(KMI_REMEMBERED_FAILURES + 10);
    size_t before = mallinfo2().uordblks;
    fail_repeatedly(1000);
    cr_assert_lt(mallinfo2().uordblks, before + 64 * 1024);
}
