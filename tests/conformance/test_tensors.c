/* Tensors as the host and kernels see them, and the buffers that their pages go through. */
#include <string.h>

#include "host/base/names.h"
#include "tests/conformance/tensor_kernels/handlers.h"
#include "tests/support/rig.h"

enum { MOST_VALUES = 1 << 16 };

static uint32_t counting[MOST_VALUES];
static uint32_t found[MOST_VALUES];

static void load_copier(void) {
    open_rig();
    km_program_t *program = program_in("tests/conformance/tensor_kernels");
    for (uint32_t second = 0; second < 2; second++) {
        OK(km_program_buffer(program, WORD_TILES + second, KM_UINT32, 3 + 2 * second));
        OK(km_program_buffer(program, HALF_TILES + second, KM_BFLOAT16, 4));
        OK(km_program_buffer_bytes(program, ROWS + second, KM_INT32, ROW_WORDS * sizeof(uint32_t), 7));
    }
    OK(km_program_buffer_bytes(program, LEFTOVERS, KM_UINT32, sizeof(uint32_t), 5));
    load(program);
    for (uint32_t index = 0; index < MOST_VALUES; index++) {
        counting[index] = index + 1;
    }
}

TestSuite(tensors, .init = load_copier, .fini = close_rig);

static size_t bytes_of(const km_tensor_t *tensor) {
    km_tensor_info_t info;
    OK(km_tensor_info(tensor, &info));
    size_t bytes = kmi_dtype_bytes(info.dtype);
    for (uint32_t axis = 0; axis < info.rank; axis++) {
        bytes *= info.shape[axis];
    }
    return bytes;
}

static km_tensor_t *filled(km_tensor_t *tensor) {
    OK(km_tensor_write(tensor, counting, bytes_of(tensor)));
    return tensor;
}

static km_tensor_t *like(const km_tensor_t *tensor) {
    km_tensor_info_t info;
    OK(km_tensor_info(tensor, &info));
    return make_tensor(info.dtype, info.layout, info.rank, info.shape);
}

static km_command_t copy(const km_tensor_t *from, const km_tensor_t *to, uint32_t buffer, uint32_t added) {
    return COMMAND(COPY, 1, 5, 0, km_tensor_id(from), km_tensor_id(to), buffer, 3, added);
}

static uint32_t word_at(const km_tensor_t *tensor, uint32_t page, uint32_t word) {
    return result_of(COMMAND(WORD, 0, 1, KM_RESULT, km_tensor_id(tensor), page, word));
}

static void expect_copy(km_tensor_t *from, uint32_t buffer) {
    km_tensor_t *to = like(filled(from));
    OK(km_run_submit(rig.run, (km_command_t[]){copy(from, to, buffer, 0)}, NULL));
    memset(found, 0, sizeof found);
    OK(km_tensor_read(to, found, bytes_of(to)));
    cr_assert_arr_eq(found, counting, bytes_of(to));
}

Test(tensors, of_every_kind_pass_through_three_kernels) {
    expect_copy(TENSOR(KM_FLOAT32, KM_TILED, 96, 160), WORD_TILES);
    expect_copy(TENSOR(KM_INT32, KM_TILED, 2, 2, 33, 47), WORD_TILES);
    expect_copy(TENSOR(KM_UINT32, KM_TILED, 1), WORD_TILES);
    expect_copy(TENSOR(KM_UINT32, KM_ROWS, 5000), WORD_TILES);
    expect_copy(TENSOR(KM_BFLOAT16, KM_TILED, 3, 40, 70), HALF_TILES);
    expect_copy(TENSOR(KM_BFLOAT16, KM_TILED, 3001), HALF_TILES);
    expect_copy(TENSOR(KM_INT32, KM_ROWS, 4, 31, ROW_WORDS), ROWS);
}

Test(tensors, lie_in_pages_as_the_model_says) {
    km_tensor_t *tiled = filled(TENSOR(KM_UINT32, KM_TILED, 2, 40, 50));
    cr_assert_eq(km_tensor_pages(tiled), 8);
    cr_assert_eq(km_tile_offset(17, 18), 3 * 256 + 16 + 2);
    cr_assert_eq(word_at(tiled, 0, km_tile_offset(17, 18)), 17 * 50 + 18 + 1);
    cr_assert_eq(word_at(tiled, 1, 256), 48 + 1);
    cr_assert_eq(word_at(tiled, 7, 16), 2000 + 33 * 50 + 32 + 1);
    cr_assert_eq(word_at(tiled, 1, 256 + 2), 0);

    km_tensor_t *flat = filled(TENSOR(KM_UINT32, KM_TILED, 1100));
    cr_assert_eq(word_at(flat, 1, km_tile_offset(2, 11)), 1100);
    cr_assert_eq(word_at(flat, 1, km_tile_offset(2, 12)), 0);
    cr_assert_eq(word_at(filled(TENSOR(KM_UINT32, KM_ROWS, 1100)), 1, 75), 1100);

    km_tensor_t *rows = filled(TENSOR(KM_INT32, KM_ROWS, 3, 7, ROW_WORDS));
    const uint32_t described[] = {KM_INT32, KM_ROWS, 3, 3, 7, ROW_WORDS, 0, 21, 100, 128};
    cr_assert_eq(word_at(rows, 20, 24), 21 * ROW_WORDS);
    for (uint32_t word = 0; word < 10; word++) {
        cr_assert_eq(result_of(COMMAND(DESCRIBE, 0, 1, KM_RESULT, km_tensor_id(rows), word)),
                     described[word]);
    }
}

Test(tensors, start_as_zeros_and_get_their_padding_zeroed_again) {
    static const uint32_t zeros[40 * 40];
    km_tensor_t *source = filled(TENSOR(KM_UINT32, KM_TILED, 40, 40));
    km_tensor_t *tensor = like(source);
    OK(run_command(copy(source, tensor, WORD_TILES, 5)));
    cr_assert_eq(word_at(tensor, 3, 1023), 5);
    cr_assert_eq(word_at(filled(tensor), 3, 1023), 0);
    km_tensor_destroy(source);
    OK(km_tensor_read(like(tensor), found, sizeof zeros));
    cr_assert_arr_eq(found, zeros, sizeof zeros);
}

Test(tensors, outlive_runs_and_live_until_earlier_commands_finish) {
    km_tensor_t *source = filled(TENSOR(KM_UINT32, KM_TILED, 64, 64));
    km_tensor_t *target = like(source);
    km_command_t command = copy(source, target, WORD_TILES, 0);
    for (int round = 0; round < 3; round++) {
        OK(km_run_submit(rig.run, &command, NULL));
    }
    km_tensor_destroy(source);
    km_handle_t late = submit(command);
    like(target);
    FAILS(KM_ERROR_KERNEL, wait_for(late), "was destroyed");
    FAILS(KM_ERROR_KERNEL, run_command(command), "was destroyed");
    OK(km_run_stop(rig.run));
    OK(km_tensor_read(target, found, bytes_of(target)));
    cr_assert_arr_eq(found, counting, bytes_of(target));
}

Test(tensors, move_byte_ranges_at_any_alignment) {
    enum { ROW = 2800 };
    static uint8_t source[2 * ROW];
    static uint8_t expected[2 * ROW];
    uint64_t seed = 3;
    km_tensor_t *from = TENSOR(KM_UINT32, KM_ROWS, 2, ROW / 4);
    km_tensor_t *to = like(from);
    for (size_t index = 0; index < sizeof source; index++) {
        source[index] = next_random(&seed);
    }
    OK(km_tensor_write(from, source, sizeof source));
    for (uint32_t round = 0; round < sized(400, 24); round++) {
        uint32_t bytes = next_random(&seed) % (round % 4 == 0 ? MOST_BYTES - 64 : 40);
        uint32_t start = next_random(&seed) % (ROW - bytes + 1);
        uint32_t end = round % 3 == 0 ? start : next_random(&seed) % (ROW - bytes + 1);
        uint32_t middle = (round % 3 == 0 ? start : next_random(&seed)) % 64;
        memcpy(expected + ROW + end, source + ROW + start, bytes);
        submit(COMMAND(BYTES, 0, 1, 0, km_tensor_id(from), km_tensor_id(to), start, end, bytes, round % 2,
                       middle));
    }
    OK(km_tensor_read(to, found, sizeof expected));
    cr_assert_arr_eq(found, expected, sizeof expected);
}

Test(tensors, leave_pages_in_a_buffer_for_the_next_command) {
    OK(run_command(COMMAND(PRODUCE, 0, 1, 0, 5)));
    cr_assert_eq(result_of(COMMAND(CONSUME, 0, 1, KM_RESULT, 2)), 1 + 2);
    OK(run_command(COMMAND(PRODUCE, 0, 1, 0, 2)));
    cr_assert_eq(result_of(COMMAND(CONSUME, 0, 1, KM_RESULT, 5)), 3 + 4 + 5 + 6 + 7);
}

static void expect_ranges(km_tensor_t *tensor, uint32_t rows, uint64_t seed) {
    static uint8_t expected[sizeof found];
    size_t row_bytes = bytes_of(tensor) / rows;
    km_handle_t handle = 0;
    memset(expected, 0, sizeof expected);
    for (uint32_t round = 0; round < sized(40, 4); round++) {
        uint32_t first = next_random(&seed) % rows;
        km_range_t range = {first, next_random(&seed) % (rows - first + 1)};
        const uint8_t *values = (const uint8_t *)counting + round;
        memcpy(expected + first * row_bytes, values, range.count * row_bytes);
        OK(km_tensor_write_async(tensor, range, values, range.count * row_bytes, NULL, 0, NULL));
        range.first = next_random(&seed) % (rows - range.count + 1);
        OK(km_tensor_read_async(tensor, range, found, range.count * row_bytes, NULL, 0, &handle));
        OK(wait_for(handle));
        cr_assert_arr_eq(found, expected + range.first * row_bytes, range.count * row_bytes);
    }
    OK(km_tensor_read(tensor, found, bytes_of(tensor)));
    cr_assert_arr_eq(found, expected, bytes_of(tensor));
}

Test(tensors, take_and_give_ranges_of_rows) {
    expect_ranges(TENSOR(KM_FLOAT32, KM_TILED, 3, 70, 45), 210, 1);
    expect_ranges(TENSOR(KM_BFLOAT16, KM_TILED, 128, 64), 128, 2);
    expect_ranges(TENSOR(KM_BFLOAT16, KM_TILED, 5001), 5001, 3);
    expect_ranges(TENSOR(KM_INT32, KM_ROWS, 5001), 5001, 4);
    expect_ranges(TENSOR(KM_INT32, KM_ROWS, 90, 13), 90, 5);
    expect_ranges(TENSOR(KM_INT32, KM_ROWS, 3, 20000), 3, 6);
}

Test(tensors, transfer_in_turn_or_after_named_handles) {
    km_tensor_t *source = TENSOR(KM_INT32, KM_ROWS, 8, ROW_WORDS);
    km_tensor_t *target = like(source);
    size_t bytes = bytes_of(source);
    km_range_t all = {0, 8};
    km_handle_t read = 0;
    OK(km_tensor_write_async(source, all, counting, bytes, NULL, 0, NULL));
    km_handle_t copied = submit(copy(source, target, ROWS, 10));
    OK(km_tensor_read_async(target, all, found, bytes, &copied, 1, &read));
    OK(wait_for(read));
    cr_assert_arr_eq(found, counting + 10, bytes);
    OK(km_run_wait(rig.run, copied, 0, NULL));

    km_handle_t written = 0;
    km_handle_t failed = submit(COMMAND(WORD, 0, 1, 0, 77));
    OK(km_tensor_write_async(target, all, counting, bytes, &failed, 1, &written));
    OK(km_tensor_read_async(target, all, found, bytes, &failed, 1, &read));
    FAILS(KM_ERROR_CANCELLED, wait_for(written), "transfer 5 was cancelled");
    FAILS(KM_ERROR_KERNEL, wait_for(read), "77");
    OK(km_tensor_read(target, found, bytes));
    cr_assert_arr_eq(found, counting + 10, bytes);
}

/* A served card's reads of this size go in two halves at once. */
Test(tensors, of_several_mebibytes_come_back_whole) {
    enum { HEIGHT = 1030, WIDTH = 1024 };
    static uint32_t written[HEIGHT * WIDTH], read[HEIGHT * WIDTH];
    km_tensor_t *tensor = TENSOR(KM_UINT32, KM_TILED, HEIGHT, WIDTH);
    for (uint32_t index = 0; index < HEIGHT * WIDTH; index++) {
        written[index] = ~index;
    }
    OK(km_tensor_write(tensor, written, sizeof written));
    OK(km_tensor_read(tensor, read, sizeof read));
    cr_assert_eq(memcmp(read, written, sizeof read), 0);
}
