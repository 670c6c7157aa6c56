/* The short ways between resident programs, mixed with the long one. */
#include "host/schedule/session.h"
#include "tests/conformance/switching_kernels/handlers.h"
#include "tests/support/costs.h"
#include "tests/support/rig.h"

/* The last program has a writer only. */
enum { CORES = 2, DEEP = 3, LONE = 4, PROGRAMS = 5, PASSED = 7000000 };

static km_run_t *runs[PROGRAMS];
static uint32_t served[PROGRAMS];
static km_tensor_t *page;

static uint32_t salt_of(uint32_t index) { return 1000 * (index + 1); }

static km_program_t *lone_writer(void) {
    km_program_t *program = NULL;
    char *folder = realpath("tests/conformance/switching_kernels", NULL);
    OK(km_program_create("lone", NULL, &program));
    OK(km_program_source(program, KM_WRITER, kmi_path("#include \"%s/writer.c\"\n", folder).text));
    free(folder);
    return program;
}

/* The buffers differ in length, so that each program's ends wrap at their own place. */
static void load_programs(void) {
    open_rig();
    for (uint32_t index = 0; index < PROGRAMS; index++) {
        km_program_t *program =
            index == LONE ? lone_writer() : program_in("tests/conformance/switching_kernels");
        OK(km_program_define(program, "SALT", kmi_path("%u", salt_of(index)).text));
        OK(km_program_define(program, index == DEEP ? "DEEP" : "SHALLOW", "1"));
        OK(km_program_buffer_bytes(program, 0, KM_UINT32, PAGE_WORDS * sizeof(uint32_t), 2 + index));
        load(program);
        runs[index] = rig.run;
    }
    uint32_t words[PAGE_WORDS] = {PASSED};
    page = TENSOR(KM_UINT32, KM_ROWS, 1, PAGE_WORDS);
    OK(km_tensor_write(page, words, sizeof words));
}

TestSuite(switching, .init = load_programs, .fini = close_rig);

static void call(uint32_t index, uint32_t handler) {
    uint32_t sum = 0;
    OK(km_run_call(runs[index], &COMMAND(handler, 0, CORES, KM_RESULT_SUM, km_tensor_id(page)), &sum));
    uint32_t each = salt_of(index) + ++served[index] + (handler == PASS ? PASSED : 0);
    cr_assert_eq(sum, CORES * each, "program %u gave %u, and not %u", index, sum, CORES * each);
}

/* Long enough for the launcher to borrow the reader and the writer. */
static void copy_many_tiles(void) {
    enum { ROWS = 64 * KM_TILE_SIDE };
    static const char source[] = "#include <komorebi/device/block.h>\n"
                                 "void copy(km_float32_tensor_t *to, const km_float32_tensor_t *from) {\n"
                                 "    km_block_load(0, km_tile_of(from, km_index(0)), 0);\n"
                                 "    km_block_store(0, km_tile_of(to, km_index(0)));\n"
                                 "}\n";
    km_tensor_t *to = TENSOR(KM_FLOAT32, KM_TILED, ROWS, KM_TILE_SIDE);
    km_tensor_t *from = TENSOR(KM_FLOAT32, KM_TILED, ROWS, KM_TILE_SIDE);
    km_kernel_t *kernel = NULL;
    double sum = 0;
    OK(km_tensor_fill(from, 2));
    OK(km_kernel_from_string(rig.session, source, "copy", &kernel));
    call(LONE, COUNT);
    OK(km_launch_with(kernel, km_grid_1d(ROWS / KM_TILE_SIDE), KM_ARGUMENTS(to, from),
                      &(km_launch_options_t){.group = {0, CORES}}, NULL));
    call(LONE, COUNT);
    OK(km_tensor_sum(to, &sum));
    cr_assert(sum == 2 * ROWS * KM_TILE_SIDE);
}

/* A digit is a program's command, a letter one that moves a page, and a dash a launch. */
static void take_turns(const char *turns) {
    for (; *turns; turns++) {
        if (*turns == '-') {
            OK(km_tensor_fill(TENSOR(KM_FLOAT32, KM_ROWS, 1, 1), 1));
        } else {
            call(*turns - (*turns >= 'a' ? 'a' : '0'), *turns >= 'a' ? PASS : COUNT);
        }
    }
}

static bool is_quick(uint32_t context, km_role_t role) {
    kmi_card_t *card = &rig.session->card;
    kmi_light_kernel_t kernel;
    OK(kmi_card_read(card, kmi_core_xy(card, 0), context + offsetof(kmi_context_t, light[role]), &kernel,
                     sizeof kernel));
    return kernel.quick;
}

/* Or these tests would not reach the quickest way. */
static void expect_quick_writer(uint32_t index, bool quick) {
    const kmi_program_t *settings = &runs[index]->executable->image->settings;
    cr_assert_eq(is_quick(settings->context, KM_WRITER), quick && settings->memory_map == 0);
}

Test(switching, keeps_frames_and_buffers_whichever_way_it_goes) {
    take_turns("012012102101");
    expect_quick_writer(0, true);
    expect_quick_writer(DEEP, false);
    take_turns("a1b0c2a1abcab0120"
               "3031d2d0a3"
               "01-0120-1b-a-012");
}

Test(switching, keeps_them_when_the_roles_change) {
    take_turns("4040-4-4-0-0-4");
    expect_quick_writer(LONE, true);
    cr_assert(is_quick(KMI_SPARE_CONTEXT, KM_COMPUTE) || rig.session->card.transport->checks_memory);
    take_turns("a4b4-c-4341-3-04-14-2");
    copy_many_tiles();
    take_turns("4-0-4a-3");
}

/* A program's guards forbid all that lies above it in L1, as these kernels do. */
Test(switching, reaches_kernels_that_came_before_the_program) {
    km_kernel_t *kernels[] = {empty_launched_kernel(rig.session), empty_launched_kernel(rig.session)};
    launch_and_wait(rig.session, kernels[0], CORES);
    launch_and_wait(rig.session, kernels[1], CORES);
    km_program_t *program = lone_writer();
    OK(km_program_define(program, "SALT", kmi_path("%u", salt_of(LONE)).text));
    load(program);
    runs[LONE] = rig.run;
    for (uint32_t turn = 0; turn < 6; turn++) {
        call(LONE, COUNT);
        launch_and_wait(rig.session, kernels[turn % 2], CORES);
    }
}

Test(switching, a_failure_straight_after_it_spares_the_others) {
    for (uint32_t round = 0; round < 3; round++) {
        take_turns(round == 0 ? "0120b1" : round == 1 ? "4-04-4" : "0-4-0-");
        FAILS(KM_ERROR_KERNEL, km_run_call(runs[2], &COMMAND(FAIL, 0, CORES, KM_RESULT), &(uint32_t){0}),
              line_with("reader.c", "!= FAIL"));
        served[2] = 0;
    }
    take_turns("10a2103-4");
}
