/* One processor: its instructions, its traps, and its translations. */
#include <string.h>

#include "host/virtual/riscv/translate.h"
#include "tests/virtual/bare.h"

TestSuite(processor, .init = enter_scratch, .fini = close_bare);

static const char *const both_ways[] = {"virtual", "virtual:interpret"};

/* The assembler encodes these, and the answers follow from the RISC-V manual. */
Test(processor, computes_what_the_manual_says) {
    static const struct {
        const char *instruction;
        uint32_t left, right, answer;
    } cases[] = {
        // clang-format off
        {"sub %0,%1,%2", 1, 2, -1U}, {"slt %0,%1,%2", -1U, 0, 1}, {"sltu %0,%1,%2", -1U, 0, 0},
        {"sltiu %0,%1,-1", 5, 0, 1}, {"sll %0,%1,%2", 3, 33, 6}, {"srl %0,%1,%2", 1U << 31, 63, 1},
        {"srai %0,%1,31", 1U << 31, 0, -1U}, {"rol %0,%1,%2", 0x80000001, 1, 3}, {"rori %0,%1,4", 0x1F, 0, 0xF0000001},
        {"mulh %0,%1,%2", -2U, 3, -1U}, {"mulhsu %0,%1,%2", -1U, -1U, -1U}, {"mulhu %0,%1,%2", -1U, -1U, -2U},
        {"div %0,%1,%2", -7U, 2, -3U}, {"div %0,%1,%2", 7, 0, -1U}, {"div %0,%1,%2", 1U << 31, -1U, 1U << 31},
        {"divu %0,%1,%2", 7, 0, -1U}, {"rem %0,%1,%2", -7U, 2, -1U}, {"rem %0,%1,%2", 1U << 31, -1U, 0},
        {"remu %0,%1,%2", 7, 0, 7}, {"sh1add %0,%1,%2", 3, 1, 7}, {"sh3add %0,%1,%2", 3, 1, 25},
        {"andn %0,%1,%2", 7, 2, 5}, {"orn %0,%1,%2", 1, -3U, 3}, {"xnor %0,%1,%2", 1, 2, -4U},
        {"min %0,%1,%2", -1U, 1, -1U}, {"minu %0,%1,%2", -1U, 1, 1}, {"max %0,%1,%2", -1U, 1, 1},
        {"maxu %0,%1,%2", -1U, 1, -1U}, {"clz %0,%1", 0, 0, 32}, {"clz %0,%1", 2, 0, 30}, {"ctz %0,%1", 8, 0, 3},
        {"cpop %0,%1", 0xF1, 0, 5}, {"sext.b %0,%1", 0x180, 0, -128U}, {"sext.h %0,%1", 0x18000, 0, -32768U},
        {"zext.h %0,%1", -1U, 0, 0xFFFF}, {"orc.b %0,%1", 0x80000100, 0, 0xFF00FF00},
        {"rev8 %0,%1", 0x01020304, 0, 0x04030201}, {"sw %2,0(%1); lb %0,1(%1)", BARE_OTHER_DATA, 0x8000, -128U},
        {"sw %2,0(%1); lhu %0,2(%1)", KMI_PRIVATE_RAM, -1U, 0xFFFF},
        {"sw %2,0(%1); .insn r 0x2F,2,0x40,%0,%1,%1; lw %0,0(%1)", BARE_OTHER_DATA, -5U, -5U},             /* amomin */
        {"sw %2,0(%1); .insn r 0x2F,2,0x60,%0,%1,%1; lw %0,0(%1)", BARE_OTHER_DATA, -5U, BARE_OTHER_DATA}, /* amominu */
        // clang-format on
    };
    kmi_text_t body = {0};
    for (size_t index = 0; index < KMI_COUNT(cases); index++) {
        kmi_text_add(&body,
                     "{ uint32_t r; __asm__ volatile(\"%s\" : \"=&r\"(r) : \"r\"(DATA[%zu]), "
                     "\"r\"(DATA[%zu])); DATA[%zu] = r; }\n",
                     cases[index].instruction, 2 * index, 2 * index + 1, 2 * index);
    }
    const binary_t *binary = compile_with("", body.bytes);
    kmi_text_free(&body);
    for (size_t way = 0; way < KMI_COUNT(both_ways); way++) {
        open_bare(both_ways[way]);
        for (size_t index = 0; index < KMI_COUNT(cases); index++) {
            poke(HERE, BARE_DATA + 8 * index, cases[index].left);
            poke(HERE, BARE_DATA + 8 * index + 4, cases[index].right);
        }
        start(HERE, binary);
        expect_parked(HERE);
        for (size_t index = 0; index < KMI_COUNT(cases); index++) {
            cr_expect_eq(peek(HERE, BARE_DATA + 8 * index), cases[index].answer, "%s on %s",
                         cases[index].instruction, card->name);
        }
    }
}

Test(processor, traps_at_every_edge_of_its_memory) {
    enum { LOAD, STORE, STORE_BYTE, ATOMIC, CALL };
    static const struct {
        uint32_t action, address;
        kmi_trap_cause_t cause;
    } cases[] = {
        {LOAD, 0, KMI_TRAP_LOAD},
        {LOAD, BARE_PRIVATE - 4, KMI_TRAP_LOAD},
        {LOAD, BARE_PRIVATE, KMI_TRAP_NONE},
        {LOAD, KMI_L1_BYTES - 4, KMI_TRAP_NONE},
        {LOAD, KMI_L1_BYTES, KMI_TRAP_LOAD},
        {LOAD, -4U, KMI_TRAP_LOAD},
        {LOAD, BARE_DATA + 2, KMI_TRAP_MISALIGNED},
        {LOAD, KMI_PRIVATE_RAM - 4, KMI_TRAP_LOAD},
        {LOAD, KMI_PRIVATE_RAM + KMI_PRIVATE_RAM_LARGE, KMI_TRAP_LOAD},
        {LOAD, KMI_START_NC, KMI_TRAP_LOAD},
        {STORE, BARE_PRIVATE, KMI_TRAP_STORE},
        {STORE, BARE_CODE, KMI_TRAP_STORE},
        {STORE, BARE_DATA - 4, KMI_TRAP_STORE},
        {STORE, KMI_L1_BYTES - 2, KMI_TRAP_MISALIGNED},
        {STORE, 1U << 31, KMI_TRAP_STORE},
        {STORE, KMI_NIU(1) + KMI_NOC_EXCLUDE + 4, KMI_TRAP_STORE},
        {STORE_BYTE, KMI_L1_BYTES - 1, KMI_TRAP_NONE},
        {STORE_BYTE, KMI_L1_BYTES, KMI_TRAP_STORE},
        {STORE_BYTE, KMI_NIU(0), KMI_TRAP_STORE},
        {ATOMIC, KMI_PRIVATE_RAM, KMI_TRAP_STORE},
        {ATOMIC, BARE_CODE, KMI_TRAP_STORE},
        {CALL, 0, KMI_TRAP_FETCH},
        {CALL, BARE_DATA, KMI_TRAP_FETCH},
        {CALL, BARE_CODE + 2, KMI_TRAP_FETCH},
        {CALL, KMI_PRIVATE_RAM, KMI_TRAP_FETCH},
    };
    const binary_t *binary = COMPILE(volatile uint32_t *place = (void *)DATA[1]; switch (DATA[0]) {
        case 0: (void)*place; break;
        case 1: *place = 1; break;
        case 2: *(volatile char *)place = 1; break;
        case 3: kmi_atomic_add(place, 1); break;
        default: ((void (*)(void))place)();
    });
    for (size_t way = 0; way < KMI_COUNT(both_ways); way++) {
        open_bare(both_ways[way]);
        for (size_t index = 0; index < KMI_COUNT(cases); index++) {
            poke(HERE, BARE_DATA, cases[index].action);
            poke(HERE, BARE_DATA + 4, cases[index].address);
            start(HERE, binary);
            settle();
            const kmi_processor_view_t *view = view_of(HERE);
            cr_expect_eq(view->trap.cause, cases[index].cause, "case %zu on %s", index, card->name);
            cr_expect_eq(view->trap.address, cases[index].cause ? cases[index].address : 0);
            cr_expect_lt(view->pc - BARE_CODE, binary->size);
        }
    }
}

Test(processor, refuses_instructions_that_silicon_or_the_simulator_lacks) {
    static const uint32_t words[] = {0,
                                     0x0000100F /* fence.i */,
                                     0x0100000F /* pause */,
                                     0x1005202F /* lr.w */,
                                     0x00000073 /* ecall */,
                                     0xF1402573 /* mhartid */,
                                     0x00007053 /* fadd.s */,
                                     0x28001033 /* bset */};
    binary_t binary = {.size = 4};
    open_bare("virtual");
    for (size_t index = 0; index < KMI_COUNT(words); index++) {
        memcpy(binary.bytes, &words[index], 4);
        start(HERE, &binary);
        cr_expect_eq(expect_trap(HERE, KMI_TRAP_ILLEGAL, "")->trap.address, words[index]);
    }
    start(HERE, COMPILE(__builtin_trap();));
    expect_trap(HERE, KMI_TRAP_BREAK, "");
}

/* Every tile gets other bytes, half of them behind guards so that they are translated. */
Test(processor, random_bytes_harm_nothing) {
    binary_t guarding = *COMPILE(((void (*)(void))(BARE_CODE + 0x400))(););
    uint64_t seed = 1;
    open_bare("virtual");
    for (uint32_t index = 0; index < KMI_MOST_TILES; index++) {
        binary_t binary = guarding;
        for (binary.size = index % 2 * 0x400; binary.size < sizeof binary.bytes; binary.size++) {
            binary.bytes[binary.size] = next_random(&seed);
        }
        start(KMI_TENSIX_XY(index % KMI_TENSIX_COLUMNS, index / KMI_TENSIX_COLUMNS), &binary);
    }
    for (uint32_t index = 0; index < KMI_MOST_TILES; index++) {
        uint32_t xy = KMI_TENSIX_XY(index % KMI_TENSIX_COLUMNS, index / KMI_TENSIX_COLUMNS);
        while (view_of(xy)->pc == 0 && view_of(xy)->state == KMI_RUNNING) {
            card->table->kick(card);
        }
        poke(xy, KMI_SOFT_RESET, KMI_RESET_ALL);
    }
    start(HERE, COMPILE(DATA[0] = 42;));
    expect_parked(HERE);
    cr_assert_eq(peek(HERE, BARE_DATA), 42);
}

static void open_translating(void) {
    if (!kmi_can_translate()) {
        cr_skip_test("this host has no translator");
    }
    open_bare("virtual");
}

Test(processor, code_is_never_writable_and_executable) {
    char line[512];
    open_translating();
    start(HERE, COMPILE());
    expect_parked(HERE);
    cr_assert_gt(counters().translations, 0);
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert_not_null(maps);
    while (fgets(line, sizeof line, maps)) {
        cr_expect_null(strstr(line, " rwx"), "%s", line);
    }
    cr_assert_eq(fclose(maps), 0);
}

enum { FAR_CODE = BARE_CODE + 0x9000, LOAD_A0 = 0x513, RETURN = 0x8067 };

/* Calls code in another stretch each time that the host asks, after applying the guards again. */
static const binary_t *compile_caller(void) {
    return COMPILE(for (uint32_t asked = 0;; DATA[1] = ((uint32_t(*)(void))0x19000)()) {
        asked = kmi_await_change(DATA, asked);
        guard_up_to(BARE_DATA);
    });
}

static uint32_t call_code_that_gives(uint32_t xy, uint32_t value) {
    poke(xy, FAR_CODE, LOAD_A0 | value << 20);
    poke(xy, FAR_CODE + 4, RETURN);
    poke(xy, BARE_DATA, peek(xy, BARE_DATA) + 1);
    expect_parked(xy);
    return peek(xy, BARE_DATA + 4);
}

Test(processor, translates_only_code_that_is_new) {
    open_translating();
    const binary_t *binary = compile_caller();
    start(HERE, binary);
    cr_assert_eq(call_code_that_gives(HERE, 1), 1);
    cr_assert_eq(counters().translations, 2);
    start(THERE, binary);
    cr_assert_eq(call_code_that_gives(THERE, 1), 1);
    cr_assert_eq(counters().translations, 2, "another tile with the same image");
    cr_assert_eq(call_code_that_gives(HERE, 2), 2);
    cr_assert_eq(counters().translations, 3, "one stretch changed");
    cr_assert_eq(call_code_that_gives(HERE, 1), 1);
    cr_assert_eq(call_code_that_gives(THERE, 2), 2);
    cr_assert_eq(counters().translations, 3, "code that was seen before");
}

Test(processor, forgets_old_code) {
    open_translating();
    start(HERE, compile_caller());
    for (uint32_t value = 1; value <= 2 * KMI_MOST_SPARE_IMAGES; value++) {
        cr_assert_eq(call_code_that_gives(HERE, value), value);
    }
    uint64_t before = counters().translations;
    cr_assert_eq(call_code_that_gives(HERE, 1), 1);
    cr_assert_eq(counters().translations, before + 1);
}

Test(processor, counts_the_same_instructions_both_ways) {
    const binary_t *binary =
        COMPILE(for (uint32_t left = 100000; left > 0; left--) { DATA[left % 8] += left / (DATA[0] | 1); });
    uint64_t counts[KMI_COUNT(both_ways)];
    for (size_t way = 0; way < KMI_COUNT(both_ways); way++) {
        open_bare(both_ways[way]);
        start(HERE, binary);
        expect_parked(HERE);
        counts[way] = counters().tiles.instructions[KMI_PROCESSOR_B];
    }
    cr_assert_gt(counts[0], 500000);
    cr_assert_eq(counts[0], counts[1]);
}

/* Each sum is two words with its jump, so a processor that counted from the wrong start would miss one. */
Test(processor, goes_on_at_the_next_instruction_when_new_guards_move_the_start_of_the_code) {
    open_bare("virtual");
    // clang-format off
    start(HERE, COMPILE(
        kmi_guards_t *tables = (kmi_guards_t *)BARE_OTHER_DATA;
        uint32_t sums = 0;
        for (uint32_t index = 0; index < 2; index++) {
            tables[index].code_start = BARE_CODE - 8 * index;
            tables[index].code_end = BARE_CODE + 0x1000;
            tables[index].store_start = BARE_DATA;
        }
        for (uint32_t turn = 0; turn < 1000; turn++) {
            __asm__ volatile("slti x0, %1, %2; addi %0, %0, 1; j 1f; 1: addi %0, %0, 1; j 2f; 2:"
                             : "+r"(sums) : "r"(tables + turn % 2), "i"(KMI_GUARD_TABLE) : "memory");
        }
        DATA[0] = sums;));
    // clang-format on
    expect_parked(HERE);
    cr_assert_eq(peek(HERE, BARE_DATA), 2000);
}
