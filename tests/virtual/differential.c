/* Random instruction streams, run by the translator and the interpreter side by side. Addresses crowd around
 * every edge, so this is also the test that translated code stays inside the card's memory. */
#include <string.h>

#include "host/backend/open.h"
#include "host/virtual/riscv/translate.h"
#include "host/virtual/timed/state.h"
#include "tests/virtual/bare.h"

enum { ROUNDS = 400, WORD = 4, EDGE_BYTES = 0x2000 };

static uint64_t seed;
static kmi_guards_t guards;

static uint32_t below(uint32_t limit) { return next_random(&seed) % limit; }

#define ONE_OF(...) ((const uint32_t[]){__VA_ARGS__})[below(sizeof((uint32_t[]){__VA_ARGS__}) / WORD)]

static uint32_t any_value(void) {
    uint32_t edge = ONE_OF(
        0, 0x800, 0x80000000, guards.load_start, guards.code_start, guards.store_start, guards.code_end,
        guards.gap_start, guards.gap_end, kmi_guarded_l1_end(&guards), KMI_L1_BYTES, KMI_PRIVATE_RAM,
        KMI_PRIVATE_RAM + KMI_PRIVATE_RAM_SMALL, KMI_PRIVATE_RAM + KMI_PRIVATE_RAM_LARGE, KMI_TENSIX_PUSH,
        KMI_NIU(below(2)) + below(5) * KMI_NIU_SLOT_BYTES + 32, KMI_NIU(below(2)) + KMI_NIU_OUTSTANDING(0));
    return ONE_OF(next_random(&seed), edge, edge + below(9) - 4, edge + below(32) * WORD - 64,
                  edge + below(32) * WORD - 64,
                  guards.code_start + below(guards.code_end - guards.code_start) / WORD * WORD);
}

/* Few registers, so that instructions depend on each other: some that live in host registers, some not. */
static uint32_t any_register(void) { return below(4) == 0 ? below(32) : ONE_OF(0, 5, 10, 14, 15, 28); }

/* These start out pointing to memory, so that most accesses succeed and runs are long. */
static const uint32_t private_pointers[] = {2, 13};
static const uint32_t l1_pointers[] = {11, 18};

static uint32_t any_offset(void) {
    return ONE_OF(0, below(9) - 4, below(16) * WORD - 32, below(4096), KMI_NOC_START, 0x7FC, 0x800) % 4096;
}

static uint32_t encode(uint32_t opcode, uint32_t rd, uint32_t function, uint32_t rs1, uint32_t top) {
    return opcode | rd << 7 | function << 12 | rs1 << 15 | top << 20;
}

static uint32_t any_branch(void) {
    uint32_t offset = (below(64) - 16) * ONE_OF(4, 4, 4, 4, 4, 32, 2);
    return encode(0x63, (offset & 0x1E) | (offset >> 11 & 1), below(8), any_register(),
                  any_register() | (offset & 0x7E0) | (offset >> 12 & 1) << 11);
}

static uint32_t any_jump(void) {
    uint32_t offset = (below(64) - 8) * ONE_OF(4, 4, 4, 256);
    return 0x6F | any_register() << 7 | (offset & 0xFF000) | (offset >> 11 & 1) << 20 |
           (offset & 0x7FE) << 20 | (offset & 1U << 31);
}

static uint32_t any_word(uint32_t base) {
    uint32_t rd = any_register();
    uint32_t offset = any_offset();
    uint32_t tops = ONE_OF(0, 0, 1, 1, 4, 5, 0x10, 0x20, 0x30) << 5;
    uint32_t kind = below(40);
    if (kind >= 8 && kind <= 14 && below(8) != 0) {
        base = (below(2) || kind == 14 ? l1_pointers : private_pointers)[below(2)];
        offset &= ~3U;
    }
    switch (kind < 20 ? kind : kind % 8) {
    case 0 ... 4: return encode(0x33, rd, below(8), base, tops | any_register());
    case 5 ... 6: return encode(0x13, rd, below(8), base, offset);
    case 7:
        return encode(0x13, rd, ONE_OF(1, 5), base,
                      ONE_OF(tops | below(32), tops | below(32), 0x600 | below(6), 0x287, 0x698));
    case 8 ... 10: return encode(0x03, rd, ONE_OF(0, 1, 2, 2, 4, 5, below(8)), base, offset);
    case 11 ... 13:
        return encode(0x23, offset % 32, ONE_OF(0, 1, 2, 2, below(8)), base,
                      (offset & 0xFE0) | any_register());
    case 14: return encode(0x2F, rd, 2, base, ONE_OF(0, 1, below(8) * 4) << 7 | any_register());
    case 15 ... 16: return any_branch();
    case 17: return ONE_OF(any_jump(), encode(0x67, rd, 0, base, offset), 0x17 | rd << 7);
    case 18: return next_random(&seed);
    default: return ONE_OF(0x0FF0000F, encode(0x73, rd, below(4), base, KMI_CSR_CONFIGURATION), 0x08000000);
    }
}

/* Constants are followed by their use, and Tensix words come in runs. */
static void write_stream(uint32_t *words, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        uint32_t base = any_register();
        uint32_t value = any_value();
        for (uint32_t run = below(100) == 0 ? below(12) : 0; run > 0 && index + 1 < count; run--) {
            words[index++] = next_random(&seed) << 2 | below(3);
        }
        if (below(6) == 0 && index + 2 < count) {
            words[index++] = 0x37 | base << 7 | ((value + 0x800) & ~0xFFFU);
            words[index++] = encode(0x13, base, 0, base, value);
        }
        do {
            words[index] = any_word(base);
        } while (kmi_decode(words[index], 0).operation == KMI_RV_ILLEGAL && below(20) != 0);
    }
}

static int64_t retired(const kmi_processor_t *processor, int64_t fuel) {
    return fuel - processor->hart.fuel + (int64_t)processor->tile->counters.instructions[processor->number];
}

static bool have_same_registers(const kmi_ports_t *one, const kmi_ports_t *other) {
    return memcmp(one->slots, other->slots, sizeof one->slots) == 0 &&
           memcmp(one->outstanding, other->outstanding, sizeof one->outstanding) == 0 &&
           one->queued_words == other->queued_words &&
           memcmp(one->queue, other->queue, sizeof one->queue) == 0;
}

static void compare(const kmi_hart_t *fast, const kmi_hart_t *plain, uint32_t stream, uint32_t from) {
    bool trapped = plain->state == KMI_TRAPPED;
    bool same =
        fast->pc == plain->pc && fast->state == plain->state &&
        (fast->execute == kmi_hart_execute || fast->clock - fast->fuel == plain->clock - plain->fuel) &&
        fast->pipeline.depth == plain->pipeline.depth && fast->configuration == plain->configuration &&
        memcmp(fast->registers, plain->registers, sizeof fast->registers) == 0 &&
        memcmp(fast->private_ram, plain->private_ram, sizeof fast->private_ram) == 0 &&
        have_same_registers(fast->ports, plain->ports) &&
        (!trapped ||
         (fast->trap->cause == plain->trap->cause && fast->trap->address == plain->trap->address));
    if (!same) {
        cr_assert_fail("stream %u differs after 0x%x: the translator is at 0x%x, the interpreter at 0x%x",
                       stream, from, fast->pc, plain->pc);
    }
}

/* Mostly where translated code starts. */
static uint32_t choose_start(const kmi_hart_t *hart) {
    uint32_t index = 0;
    do {
        index = below((guards.code_end - guards.code_start) / WORD);
    } while (index < hart->entry_count && !hart->entries[index] && below(32) != 0);
    return guards.code_start + index * WORD;
}

/* Both go on from a fresh place and fresh registers, so that a trap or a loop does not end the stream. */
static int64_t run_round(kmi_processor_t *const pair[2], uint32_t stream) {
    kmi_hart_t *fast = &pair[0]->hart;
    kmi_hart_t *plain = &pair[1]->hart;
    uint32_t from = choose_start(fast);
    int64_t fuel = KMI_MOST_BLOCK_WORDS + below(100);
    for (uint32_t index = 1; index < KMI_REGISTERS; index++) {
        fast->registers[index] = plain->registers[index] = any_value();
    }
    for (size_t index = 0; index < 2; index++) {
        fast->registers[private_pointers[index]] = plain->registers[private_pointers[index]] =
            KMI_PRIVATE_RAM + 0x800;
        fast->registers[l1_pointers[index]] = plain->registers[l1_pointers[index]] = KMI_L1_BYTES - 0x800;
    }
    for (int side = 0; side < 2; side++) {
        kmi_hart_t *hart = &pair[side]->hart;
        hart->pc = from;
        hart->state = KMI_RUNNING;
        hart->clock += fuel - hart->fuel;
        hart->fuel = fuel;
        hart->pipeline.engine =
            pair[side]->tile->card->timed ? &kmi_timed_tile(pair[side]->tile)->engine : NULL;
        hart->code_changed |= memcmp(&hart->guards, &guards, sizeof guards) != 0;
        hart->guards = pair[side]->next_guards = guards;
        hart->watch_count = hart->ports->queued_words = 0;
        hart->ports->outstanding[stream % KMI_NOCS][from / WORD % KMI_NIU_TRANSACTIONS] = from;
        pair[side]->tile->counters.instructions[pair[side]->number] = 0;
    }
    kmi_hart_run(fast, &pair[0]->tile->card->code);
    /* Translated code may have timed the start of an instruction that it then left to the interpreter. */
    if (fast->state == KMI_RUNNING && fast->execute != kmi_hart_execute) {
        kmi_hart_step(fast);
    }
    while (plain->state == KMI_RUNNING &&
           (retired(pair[1], fuel) < retired(pair[0], fuel) ||
            (fast->state != KMI_RUNNING && retired(pair[1], fuel) == retired(pair[0], fuel)))) {
        kmi_hart_step(plain);
    }
    compare(fast, plain, stream, from);
    return retired(pair[1], fuel);
}

static void choose_guards(void) {
    guards.load_start = ONE_OF(0, 0x1000, 0x1002);
    guards.code_start = ONE_OF(0x2000, 0x10000);
    guards.code_end = guards.code_start + WORD * ONE_OF(30, 300, 300, KMI_STRETCH_WORDS + 100);
    guards.trusted_end =
        ONE_OF(guards.code_start + below(guards.code_end - guards.code_start), guards.code_end);
    guards.store_start = guards.code_end + ONE_OF(0, 1, 0x1000);
    guards.spare_bytes = ONE_OF(0, 0, 3, 0x100000);
    guards.trusted_start = ONE_OF(0, guards.code_start + 10 * WORD);
    guards.gap_start = guards.gap_end = guards.open_end = 0;
    if (below(3) == 0) {
        guards.gap_start = guards.code_start + WORD * ONE_OF(12, 20);
        guards.gap_end = guards.gap_start + WORD * ONE_OF(2, 8);
        guards.open_end = ONE_OF(0, guards.gap_start + WORD);
    }
}

static int64_t run_stream(kmi_virtual_t *const cards[2], uint32_t stream) {
    kmi_processor_t *pair[2];
    int64_t instructions = 0;
    seed = stream;
    choose_guards();
    for (int side = 0; side < 2; side++) {
        pair[side] = kmi_tile_processor(&cards[side]->tiles[1], stream % KMI_PROCESSORS);
        pair[side]->hart.code_changed = true;
    }
    uint8_t *code = pair[0]->hart.l1 + guards.code_start;
    write_stream((uint32_t *)code, (guards.code_end - guards.code_start) / WORD);
    memcpy(pair[1]->hart.l1 + guards.code_start, code, guards.code_end - guards.code_start);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 2) { /* trusted code may keep its translation */
            guards.gap_end -= guards.gap_end ? WORD : 0;
            guards.store_start += 0x800;
            guards.spare_bytes += 0x7F0;
        }
        instructions += run_round(pair, stream);
    }
    cr_assert_eq(
        memcmp(pair[0]->hart.l1 - EDGE_BYTES, pair[1]->hart.l1 - EDGE_BYTES, KMI_L1_BYTES + 2 * EDGE_BYTES),
        0, "stream %u leaves different memory", stream);
    return instructions;
}

/* KOMOREBI_TEST_STREAMS asks for a longer run. */
static void compare_cards(const char *translating, const char *interpreting) {
    static const uint8_t untouched[EDGE_BYTES];
    const char *asked = getenv("KOMOREBI_TEST_STREAMS");
    uint32_t streams = asked ? strtoul(asked, NULL, 10) : 200;
    kmi_transport_t *transports[2];
    int64_t instructions = 0;
    if (!kmi_can_translate()) {
        cr_skip_test("this host has no translator");
    }
    OK(kmi_transport_open(translating, &transports[0]));
    OK(kmi_transport_open(interpreting, &transports[1]));
    kmi_virtual_t *const cards[2] = {kmi_virtual_card(transports[0]), kmi_virtual_card(transports[1])};
    for (uint32_t stream = 0; stream < streams; stream++) {
        instructions += run_stream(cards, stream);
    }
    cr_log_info("%jd instructions in %u streams", (intmax_t)instructions, streams);
    cr_assert_gt(instructions, (int64_t)streams * ROUNDS * 4);
    cr_assert_geq(cards[0]->code.translations, streams);
    cr_assert_arr_eq(cards[0]->tiles[1].l1 - EDGE_BYTES, untouched, EDGE_BYTES);
    cr_assert_arr_eq(cards[0]->tiles[1].l1 + KMI_L1_BYTES, untouched, EDGE_BYTES);
    kmi_transport_close(transports[0]);
    kmi_transport_close(transports[1]);
}

Test(differential, translator_agrees_with_interpreter) { compare_cards("virtual", "virtual:interpret"); }

Test(differential, they_agree_on_time_too) { compare_cards("virtual:timed", "virtual:timed,interpret"); }
