#include "host/virtual/tile.h"

#include <string.h>

#include "host/base/numbers.h"
#include "host/virtual/card.h"
#include "host/virtual/memory.h"
#include "host/virtual/random.h"

/* Enough for a processor whose code was replaced to come to its new guards. */
enum { LONE_STEPS = 100 };

/* Silicon clears these and the vendor's simulator keeps them, so a program may count on neither. */
static void scramble(kmi_hart_t *hart, uint64_t *random) {
    for (uint32_t index = 1; index < KMI_REGISTERS; index++) {
        hart->registers[index] = kmi_random(random);
    }
    memset(hart->private_ram, (uint8_t)kmi_random(random), sizeof hart->private_ram);
}

kmi_processor_t *kmi_tile_processor(kmi_tile_t *tile, uint32_t number) {
    kmi_processor_t *processor = &tile->processors[number];
    if (tile->in_use >> number & 1) {
        return processor;
    }
    tile->in_use |= 1U << number;
    processor->tile = tile;
    processor->number = number;
    processor->hart.l1 = tile->l1;
    processor->hart.execute = tile->card->execute;
    processor->hart.ports = &tile->ports;
    for (uint32_t scale = 0; scale < KMI_COUNT(processor->hart.private_units); scale++) {
        processor->hart.private_units[scale] = KMI_PRIVATE_RAM_BYTES(number) >> scale;
    }
    processor->hart.queue_limit = number <= KMI_PROCESSOR_T0 ? KMI_ENGINE_QUEUE_WORDS : 0;
    processor->hart.trap = &tile->traps[number];
    return processor;
}

static void release(kmi_processor_t *processor) {
    kmi_tile_t *tile = processor->tile;
    kmi_hart_t *hart = &processor->hart;
    uint32_t number = processor->number;
    memset(hart->registers, 0, sizeof hart->registers);
    hart->pc = tile->starts_enabled >> number & 1 ? tile->starts[number] : KMI_DEFAULT_START(number);
    hart->state = KMI_RUNNING;
    hart->configuration = 0;
    hart->guards = processor->next_guards = KMI_NO_GUARDS;
    hart->code_changed = true;
    hart->code_kept = false;
    processor->hart.watch_count = 0;
    tile->released |= 1U << number;
    if (tile->card->options.shuffle) {
        scramble(hart, &(uint64_t){tile->card->options.seed ^ (tile->xy << 8 | number)});
    }
    if (tile->card->hooks.note_release) {
        tile->card->hooks.note_release(processor);
    }
}

/* What the processor had pushed is in the engine's hands, and nobody is left to hear of a mistake in it. */
static void hold(kmi_processor_t *processor) {
    kmi_tile_t *tile = processor->tile;
    if (processor->number <= KMI_PROCESSOR_T0) {
        kmi_tile_flush(tile, processor->hart.trap);
    }
    processor->hart.state = KMI_IN_RESET;
    tile->released &= ~(1U << processor->number);
    if (tile->released == 0) {
        kmi_ledger_note_reset(tile);
    }
}

static void reset_processors(kmi_tile_t *tile, uint32_t bits) {
    for (uint32_t number = 0; number < KMI_PROCESSORS; number++) {
        bool held = bits & KMI_RESET_BIT(number);
        if (held == (tile->released >> number & 1)) {
            (held ? hold : release)(kmi_tile_processor(tile, number));
        }
    }
}

static void invalidate(kmi_processor_t *processor) {
    processor->hart.code_changed = true;
    processor->hart.code_kept = false;
    processor->hart.lone_steps = LONE_STEPS;
    if (processor->tile->card->hooks.note_invalidation) {
        processor->tile->card->hooks.note_invalidation(processor);
    }
}

void kmi_tile_invalidate(kmi_tile_t *tile, uint32_t processors) {
    for (uint32_t left = processors & tile->in_use; left != 0; left &= left - 1) {
        invalidate(&tile->processors[__builtin_ctz(left)]);
    }
}

bool kmi_bus_watch(kmi_hart_t *hart, uint32_t address, uint32_t seen, bool wait) {
    kmi_processor_t *processor = kmi_processor_of(hart);
    if (processor->hart.watch_count < KMI_MOST_WATCHED_WORDS && address < KMI_L1_BYTES && address % 4 == 0) {
        processor->hart.watches[processor->hart.watch_count++] = (kmi_watched_word_t){address, seen};
    } else {
        processor->hart.watch_count = KMI_MOST_WATCHED_WORDS + 1;
    }
    if (!wait) {
        return true;
    }
    if (processor->hart.watch_count > KMI_MOST_WATCHED_WORDS) {
        processor->hart.watch_count = 0;
        return true;
    }
    hart->state = KMI_PARKED;
    return processor->number > KMI_PROCESSOR_T0 || kmi_tile_flush(processor->tile, hart->trap);
}

/* A gap that does not lie within the code in whole words is none. */
static void make_sound(kmi_guards_t *guards) {
    guards->code_end = kmi_least(guards->code_end, KMI_L1_BYTES);
    guards->spare_bytes = kmi_least(guards->spare_bytes, KMI_L1_BYTES);
    if (guards->gap_start <= guards->code_start || guards->gap_start >= guards->gap_end ||
        guards->gap_end > guards->code_end ||
        (guards->gap_start | guards->gap_end | guards->open_end) % 4 != 0) {
        guards->gap_start = guards->gap_end = 0;
    }
    guards->open_end = kmi_least(guards->open_end, guards->gap_end);
}

static bool take_guard_table(kmi_hart_t *hart, uint32_t address) {
    kmi_guards_t *next = &kmi_processor_of(hart)->next_guards;
    if (address > KMI_L1_BYTES - sizeof *next) {
        return kmi_trap_at(hart->trap, KMI_TRAP_LOAD, address, sizeof *next);
    }
    hart->lone_steps = 0;
    if (memcmp(&hart->guards, hart->l1 + address, sizeof *next) == 0) {
        return true;
    }
    memcpy(next, hart->l1 + address, sizeof *next);
    make_sound(next);
    hart->guards = *next;
    hart->code_kept |= !hart->code_changed;
    hart->code_changed = true;
    return true;
}

bool kmi_bus_guard(kmi_hart_t *hart, kmi_guard_t setting, uint32_t value) {
    if (setting == KMI_GUARD_TABLE) {
        return take_guard_table(hart, value);
    }
    kmi_guards_t *next = &kmi_processor_of(hart)->next_guards;
    uint32_t *const settings[KMI_GUARD_APPLY] = {&next->code_start, &next->code_end,    &next->trusted_end,
                                                 &next->load_start, &next->store_start, &next->loose_reads,
                                                 &next->spare_bytes};
    if (setting == KMI_GUARD_APPLY) {
        hart->guards = *next;
        hart->code_changed = true;
        hart->code_kept = false;
    } else {
        *settings[setting] = kmi_least(value, KMI_L1_BYTES);
    }
    return true;
}

bool kmi_tile_soft_reset(kmi_tile_t *tile, uint32_t bits, kmi_trap_t *trap) {
    uint32_t resets = kmi_tensix_modelled_resets(bits);
    uint32_t others = bits & ~resets & ~KMI_RESET_ALL;
    if (others) {
        return KMI_REFUSE(trap, KMI_TRAP_UNMODELLED, "bits 0x%x of the soft reset register are not modelled",
                          others);
    }
    reset_processors(tile, bits);
    if (tile->engine && (resets & ~tile->engine_resets)) {
        kmi_tensix_reset(tile->engine, resets & ~tile->engine_resets);
    }
    tile->engine_resets = resets;
    tile->past_engine_resets |= resets;
    return true;
}
