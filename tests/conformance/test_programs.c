/* Several programs at once, beside launches. Most tests run twice: with programs that fit in L1 together, and
 * with programs that must take turns there. */
#include <string.h>

#include "tests/conformance/resident_kernels/handlers.h"
#include "tests/support/rig.h"

TestSuite(programs, .init = open_rig, .fini = close_rig);

enum { CORES = 3, SMALL = 1, LARGE = 800 }; /* the sizes are pages of bulk */

static km_program_t *program_of(uint32_t salt, uint32_t pages) {
    char name[16], value[16];
    km_program_t *program;
    snprintf(name, sizeof name, "p%u", salt);
    snprintf(value, sizeof value, "%u", salt);
    rig.folder = "tests/conformance/resident_kernels";
    OK(km_program_create(name, rig.folder, &program));
    OK(km_program_define(program, "SALT", value));
    OK(km_program_buffer_bytes(program, KEPT, KM_UINT32, KEPT_WORDS * 4, 3));
    OK(km_program_buffer(program, TILE, KM_FLOAT32, 1));
    OK(km_program_buffer_bytes(program, INBOX, KM_UINT32, KEPT_WORDS * 4, 1));
    OK(km_program_buffer_bytes(program, BULK, KM_UINT32, BULK_WORDS * 4, pages));
    return program;
}

static km_run_t *run_of(uint32_t salt, uint32_t pages) {
    load(program_of(salt, pages));
    return rig.run;
}

static uint32_t ask(km_run_t *run, uint32_t handler, uint32_t core, uint32_t argument) {
    uint32_t result = 0;
    OK(km_run_call(run, &COMMAND(handler, core, 1, KM_RESULT, argument), &result));
    return result;
}

static void tell(km_run_t *run, uint32_t handler, uint32_t argument) {
    OK(km_run_submit(run, &COMMAND(handler, 0, CORES, 0, argument), NULL));
}

static void expect_count(km_run_t *run, uint32_t count) {
    uint32_t sum = 0;
    OK(km_run_call(run, &COMMAND(COUNT, 0, CORES, KM_RESULT_SUM), &sum));
    cr_assert_eq(sum, CORES * count, "the counts add up to %u, not to %u times %u", sum, CORES, count);
}

static void fill_and_sum(km_tensor_t *tensor, uint32_t elements, double value) {
    double sum = 0;
    OK(km_tensor_fill(tensor, value));
    OK(km_tensor_sum(tensor, &sum));
    cr_assert(sum == elements * value);
}

static void keep_their_state(uint32_t pages) {
    km_run_t *runs[] = {run_of(100, pages), run_of(200, pages), run_of(300, SMALL)};
    km_tensor_t *tensor = TENSOR(KM_FLOAT32, KM_TILED, 64, 64);
    uint32_t counts[3] = {0};
    for (uint32_t index = 0; index < 3; index++) {
        tell(runs[index], KEEP, 10 + index);
        tell(runs[index], KEEP, 20 + index);
    }
    for (const char *turn = "0120021f10f2"; *turn; turn++) {
        if (*turn == 'f') {
            fill_and_sum(tensor, 64 * 64, counts[0]);
        } else {
            tell(runs[*turn - '0'], COUNT, 0);
            counts[*turn - '0']++;
        }
    }
    for (uint32_t index = 0; index < 3; index++) {
        km_core_state_t state;
        OK(km_run_inspect(runs[index], 1, &state));
        cr_assert(state.buffers[KEPT].full == 2 && state.kernels[KM_WRITER].activity == KM_KERNEL_IDLE);
        expect_count(runs[index], counts[index] + 1);
        cr_assert_eq(ask(runs[index], TAKE, 1, 0), 10 + index);
    }
    cr_assert_eq(ask(runs[0], TAKE, 1, 0), 20);
    cr_assert_eq(ask(runs[1], COUNT, CORES, 0), 1);
}

Test(programs, keep_statics_frames_and_buffers_side_by_side) { keep_their_state(SMALL); }

Test(programs, keep_statics_frames_and_buffers_by_turns) { keep_their_state(LARGE); }

Test(programs, keep_them_when_one_takes_all_of_l1) {
    km_run_t *small = run_of(100, SMALL), *whole = NULL;
    for (uint32_t pages = 1340; !whole; pages--) {
        km_program_t *program = program_of(200, pages);
        km_status_t status = km_session_load(rig.session, program, &whole);
        cr_assert(status == KM_OK || (status == KM_ERROR_MEMORY && pages > 1320), "%s", km_last_error());
        km_program_destroy(program);
    }
    km_tensor_t *tensor = TENSOR(KM_FLOAT32, KM_TILED, 32, 32);
    tell(whole, KEEP, 7);
    for (uint32_t round = 1; round <= 3; round++) {
        tell(whole, SET_TILE, round);
        expect_count(whole, round);
        expect_count(small, round);
        cr_assert_eq(ask(whole, GET_TILE, 2, 0), round);
        fill_and_sum(tensor, 32 * 32, round);
    }
    cr_assert_eq(ask(whole, TAKE, 0, 0), 7);
}

Test(programs, keep_tile_registers_until_another_uses_the_engine) {
    km_run_t *one = run_of(100, SMALL), *other = run_of(200, SMALL);
    tell(one, SET_TILE, 5);
    expect_count(other, 1);
    cr_assert_eq(ask(one, GET_TILE, 0, 0), 5);
    FAILS(KM_ERROR_KERNEL, km_run_call(other, &COMMAND(FAIL, 0, CORES, 0, 1), NULL), "assert");
    cr_assert_eq(ask(one, GET_TILE, 1, 0), 5);

    OK(km_run_call(other, &COMMAND(SET_TILE, 1, 1, 0, 6), NULL));
    cr_assert_eq(ask(one, GET_TILE, 2, 0), 5);
    FAILS(KM_ERROR_KERNEL, km_run_call(one, &COMMAND(GET_TILE, 1, 1, 0), NULL), "another program or a launch",
          line_with("compute.c", "reads the register"));
    cr_assert_eq(ask(other, GET_TILE, 1, 0), 6);

    fill_and_sum(TENSOR(KM_FLOAT32, KM_TILED, 32, 32), 32 * 32, 1);
    FAILS(KM_ERROR_KERNEL, km_run_call(one, &COMMAND(GET_TILE, 0, 1, 0), NULL),
          "another program or a launch");
}

static void restart_only_the_one_that_failed(uint32_t pages) {
    km_run_t *failing = run_of(100, pages), *sound = run_of(200, pages);
    km_handle_t failed, cancelled;
    expect_count(failing, 1);
    cr_assert_eq(ask(failing, COUNT, CORES, 0), 1);
    expect_count(sound, 1);
    tell(sound, KEEP, 9);
    OK(km_run_submit(failing, &COMMAND(FAIL, 0, CORES, 0, 1), &failed));
    OK(km_run_submit(sound, &COMMAND(COUNT, 0, CORES, 0), &cancelled));
    FAILS(KM_ERROR_KERNEL, wait_for(failed), "of program \"p100\"", line_with("writer.c", "fails here"));
    cr_assert_eq(wait_for(cancelled), KM_ERROR_CANCELLED);
    expect_count(sound, 2);
    cr_assert_eq(ask(sound, TAKE, 1, 0), 9);
    expect_count(failing, 1);
    cr_assert_eq(ask(failing, COUNT, CORES, 0), 2);
}

Test(programs, restart_alone_side_by_side) { restart_only_the_one_that_failed(SMALL); }

Test(programs, restart_alone_by_turns) { restart_only_the_one_that_failed(LARGE); }

Test(programs, outlast_a_deadlock_and_a_failed_launch) {
    need_inspect();
    km_run_t *stuck = run_of(100, SMALL), *sound = run_of(200, LARGE);
    km_kernel_t *kernel;
    expect_count(sound, 1);
    FAILS(KM_ERROR_DEADLOCK, km_run_call(stuck, &COMMAND(SPIN, 0, CORES, 0), NULL), "p100", "buffer 2");
    expect_count(sound, 2);
    OK(km_kernel_from_string(rig.session,
                             "#include <komorebi/device/loop.h>\nvoid crash(int n) { km_assert(!n); }\n",
                             "crash", &kernel));
    OK(KM_LAUNCH(kernel, km_grid_1d(CORES), 1));
    FAILS(KM_ERROR_KERNEL, km_session_sync(rig.session, KM_FOREVER), "the launch of crash");
    expect_count(sound, 3);
    expect_count(stuck, 1);
}

Test(programs, outlast_the_stop_and_the_failed_load_of_another) {
    km_run_t *first = run_of(100, LARGE), *second = run_of(200, LARGE), *failed = NULL;
    km_program_t *broken = program_of(300, SMALL);
    expect_count(first, 1);
    expect_count(second, 1);
    OK(km_program_define(broken, "FAIL_SET_UP", "1"));
    FAILS(KM_ERROR_KERNEL, km_session_load(rig.session, broken, &failed), "set-up of program \"p300\"",
          "core 1");
    km_program_destroy(broken);
    expect_count(second, 2);
    expect_count(first, 2);
    OK(km_run_stop(first));
    expect_count(second, 3);
    expect_count(run_of(100, LARGE), 1);
    expect_count(second, 4);
}

/* A core writes into its neighbour's buffer at once, though that may not have gone over to the program yet,
 * nor have it in L1. */
static void talk_straight_after_a_change(uint32_t pages) {
    km_run_t *runs[] = {run_of(100, pages), run_of(200, pages)};
    for (uint32_t round = 0; round < 4; round++) {
        uint32_t sum = 0;
        OK(km_run_submit(runs[!(round % 2)], &COMMAND(COUNT, 1, CORES - 1, 0), NULL));
        OK(km_run_call(runs[round % 2],
                       &COMMAND(PASS_ROUND, 0, CORES, KM_EXCLUSIVE | KM_RESULT_SUM, 50 * round), &sum));
        cr_assert_eq(sum, CORES * 50 * round + CORES * (CORES - 1) / 2);
        OK(km_run_submit(runs[!(round % 2)], &COMMAND(COUNT, 1, CORES - 1, 0), NULL));
        OK(km_run_call(runs[round % 2], &COMMAND(COUNT, 0, 1, 0), NULL));
        OK(km_run_call(runs[round % 2], &COMMAND(PASS_ROUND, 0, CORES, KM_EXCLUSIVE | KM_RESULT_SUM, 7),
                       &sum));
        cr_assert_eq(sum, CORES * 7 + CORES * (CORES - 1) / 2);
    }
}

Test(programs, talk_straight_after_a_change_side_by_side) { talk_straight_after_a_change(SMALL); }

Test(programs, talk_straight_after_a_change_by_turns) { talk_straight_after_a_change(LARGE); }

Test(programs, have_a_control_thread_each) {
    km_run_t *runs[] = {run_of(100, SMALL), run_of(200, SMALL)};
    km_handle_t handles[6];
    for (uint32_t turn = 0; turn < 6; turn++) {
        OK(km_run_submit_thread(runs[turn % 2], &COMMAND(0, 0, CORES, KM_RESULT), &handles[turn]));
    }
    for (uint32_t turn = 0; turn < 6; turn++) {
        cr_assert_eq(result_behind(handles[turn]), 100 * (turn % 2 + 1) + 2 * (turn / 2 + 1));
    }
    OK(km_run_stop(runs[1]));
    expect_count(runs[0], 4);
}

Test(programs, keep_their_guards_to_themselves) {
    km_program_t *program = program_of(100, SMALL);
    OK(km_program_define(program, "RECURSIVE", NULL));
    load(program);
    km_run_t *deep = rig.run, *plain = run_of(200, SMALL);
    for (uint32_t round = 1; round <= 2; round++) {
        cr_assert_eq(ask(deep, DESCEND, 0, 20), 20);
        expect_count(plain, round);
        FAILS(KM_ERROR_KERNEL, km_run_call(deep, &COMMAND(DESCEND, CORES, 1, 0, 10000), NULL), "stack");
        expect_count(deep, round);
    }
}

Test(programs, leave_tensors_in_l1_alone) {
    static uint32_t values[CORES * 50 * KM_TILE_ELEMENTS];
    km_tensor_t *tensor;
    km_run_t *refused = NULL;
    OK(km_tensor_create_l1(rig.session, (km_range_t){0, CORES}, KM_UINT32, KM_TILED, 2,
                           (uint32_t[]){CORES * 50 * 32, 32}, &tensor));
    OK(km_tensor_fill(tensor, 77));
    km_run_t *one = run_of(100, LARGE), *other = run_of(200, LARGE);
    expect_count(one, 1);
    expect_count(other, 1);
    km_program_t *program = program_of(300, 1250);
    FAILS(KM_ERROR_MEMORY, km_session_load(rig.session, program, &refused), "program \"p300\"", "tensor");
    km_program_destroy(program);
    expect_count(one, 2);
    OK(km_tensor_read(tensor, values, sizeof values));
    for (size_t at = 0; at < sizeof values / sizeof *values; at++) {
        cr_assert_eq(values[at], 77);
    }
}

Test(programs, take_turns_without_counting_as_tensors_traffic) {
    km_counters_t counters;
    km_run_t *one = run_of(100, LARGE), *other = run_of(200, LARGE);
    expect_count(one, 1);
    expect_count(other, 1);
    if (km_session_counters(rig.session, &counters) != KM_OK) {
        skip_on_this_card("it has no counters");
    }
    cr_assert(counters.dram_read_bytes == 0 && counters.dram_write_bytes == 0);
    cr_assert_gt(counters.noc_bytes, (uint64_t)rig.cores * LARGE * BULK_WORDS * 4);
}

static void hear(const km_line_t *line, void *heard) {
    size_t length = strlen(heard);
    snprintf((char *)heard + length, 200 - length, "[%s|%s|%s]", line->program, line->kernel, line->text);
}

Test(programs, are_named_in_their_lines) {
    static char heard[200];
    km_kernel_t *kernel;
    OK(km_session_on_line(rig.session, hear, heard));
    OK(km_kernel_from_string(
        rig.session, "#include <komorebi/device/loop.h>\nvoid greet(int n) { km_printf(\"%d\", n); }\n",
        "greet", &kernel));
    km_run_t *first = run_of(100, SMALL);
    OK(km_run_call(first, &COMMAND(PRINT, 0, 1, 0), NULL));
    km_run_t *second = run_of(200, SMALL);
    OK(KM_LAUNCH(kernel, km_grid_1d(1), 4));
    OK(km_session_sync(rig.session, KM_FOREVER));
    OK(km_run_submit(second, &COMMAND(PRINT, 0, 1, 0), NULL));
    OK(km_run_submit(first, &COMMAND(PRINT, 0, 1, 0), NULL));
    OK(km_session_sync(rig.session, KM_FOREVER));
    cr_assert_str_eq(heard, "[||salt 100][|greet|4][p200||salt 200][p100||salt 100]");
}

Test(programs, have_their_own_lines_in_a_race) {
    km_program_t *program = program_in(NULL);
    km_tensor_t *tensor = TENSOR(KM_UINT32, KM_ROWS, KM_TILE_ELEMENTS);
    OK(km_session_check_races(rig.session, true));
    OK(km_program_source(program, KM_READER,
                         "#include <komorebi/device/reader.h>\n"
                         "static _Alignas(64) uint32_t page[1024];\n"
                         "static bool look(const km_command_t *command) {\n"
                         "    km_read_pages(command->args[0], 0, 1, page);\n"
                         "    return true;\n"
                         "}\n"
                         "void kernel_main(void) { km_reader_run(look); }\n"));
    load(program);
    km_run_t *reading = rig.run, *writing = run_of(100, SMALL);
    OK(km_run_submit(writing, &COMMAND(WRITE, 0, 1, 0, km_tensor_id(tensor)), NULL));
    OK(km_run_submit(reading, &COMMAND(0, 1, 1, 0, km_tensor_id(tensor)), NULL));
    FAILS(KM_ERROR_KERNEL, km_session_sync(rig.session, KM_FOREVER), "race", "reader.c:4",
          line_with("writer.c", "writes here"));
}

/* More than a core's table has places for. */
Test(programs, can_be_many) {
    static const char source[] = "#include <komorebi/device/writer.h>\n"
                                 "static uint32_t sum;\n"
                                 "static bool add(const km_command_t *command) {\n"
                                 "    km_writer_result(sum += command->args[0]);\n"
                                 "    return true;\n"
                                 "}\n"
                                 "void kernel_main(void) { km_writer_run(add); }\n";
    km_run_t *runs[140];
    uint32_t count = sized(140, 5);
    km_program_t *program = program_in(NULL);
    OK(km_program_source(program, KM_WRITER, source));
    for (uint32_t index = 0; index < count; index++) {
        OK(km_session_load(rig.session, program, &runs[index]));
    }
    km_program_destroy(program);
    for (uint32_t turn = 0; turn < 2 * count; turn++) {
        cr_assert_eq(ask(runs[turn % count], 0, 0, turn % count), turn % count * (turn / count + 1));
    }
}
