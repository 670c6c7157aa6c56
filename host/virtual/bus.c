/* A tile's registers: what a processor reaches beyond L1 and its private RAM. */
#include "host/virtual/noc.h"
#include "host/virtual/tensix/mop.h"

/* A Tensix instruction takes the host about as long as this many RISC-V ones. */
enum { TENSIX_WORTH = 32, T_START_BITS = 7 };

static uint32_t reset_bits(const kmi_tile_t *tile) {
    uint32_t bits = tile->engine_resets;
    for (uint32_t number = 0; number < KMI_PROCESSORS; number++) {
        bits |= tile->released >> number & 1 ? 0 : KMI_RESET_BIT(number);
    }
    return bits;
}

bool kmi_tile_load(kmi_tile_t *tile, uint32_t address, uint32_t *value, kmi_trap_t *trap) {
    uint64_t now = 0;
    switch (address) {
    case KMI_SOFT_RESET: *value = reset_bits(tile); return true;
    case KMI_CLOCK_LOW:
        now = kmi_card_cycles(tile->card, tile);
        tile->latched_clock = now >> 32;
        *value = (uint32_t)now;
        return true;
    case KMI_CLOCK_HIGH: *value = kmi_card_cycles(tile->card, tile) >> 32; return true;
    case KMI_CLOCK_HIGH_LATCHED: *value = tile->latched_clock; return true;
    default:
        return (kmi_in_niu(address) && kmi_niu_load(tile, address, value)) ||
               kmi_trap_at(trap, KMI_TRAP_LOAD, address, 4);
    }
}

static void enable_starts(kmi_tile_t *tile, uint32_t first, uint32_t mask, uint32_t value) {
    tile->starts_enabled = (tile->starts_enabled & ~(mask << first)) | (value & mask) << first;
}

bool kmi_tile_store(kmi_tile_t *tile, uint32_t address, uint32_t value, kmi_trap_t *trap) {
    switch (address) {
    case KMI_SOFT_RESET: return kmi_tile_soft_reset(tile, value, trap);
    case KMI_START_T0:
    case KMI_START_T1:
    case KMI_START_T2: tile->starts[KMI_PROCESSOR_T0 + (address - KMI_START_T0) / 4] = value; return true;
    case KMI_START_NC: tile->starts[KMI_PROCESSOR_NC] = value; return true;
    case KMI_START_T_ENABLE: enable_starts(tile, KMI_PROCESSOR_T0, T_START_BITS, value); return true;
    case KMI_START_NC_ENABLE: enable_starts(tile, KMI_PROCESSOR_NC, 1, value); return true;
    case KMI_DST_CLOCK_GATING: return true;
    default:
        return kmi_in_niu(address) ? kmi_niu_store(tile, address, value, trap)
                                   : kmi_trap_at(trap, KMI_TRAP_STORE, address, 4);
    }
}

static bool flush_own_words(kmi_processor_t *processor) {
    kmi_processor_charge(processor, processor->tile->ports.queued_words * TENSIX_WORTH);
    return kmi_tile_flush(processor->tile, processor->hart.trap);
}

static bool has_engine(kmi_processor_t *processor) {
    return processor->hart.queue_limit > 0 ||
           KMI_REFUSE(processor->hart.trap, KMI_TRAP_UNMODELLED,
                      "only Tensix thread 0 is modelled, which processors B and T0 drive");
}

static bool push(kmi_processor_t *processor, uint32_t word) {
    kmi_tile_t *tile = processor->tile;
    if (!has_engine(processor) ||
        (tile->ports.queued_words >= KMI_ENGINE_QUEUE_WORDS && !flush_own_words(processor))) {
        return false;
    }
    tile->ports.queue[tile->ports.queued_words++] = word;
    return !tile->card->hooks.note_engine || flush_own_words(processor);
}

static bool finish(kmi_processor_t *processor) {
    kmi_tile_t *tile = processor->tile;
    if (tile->card->hooks.note_finish) {
        tile->card->hooks.note_finish(tile);
    }
    return has_engine(processor) && flush_own_words(processor) &&
           (!tile->engine || kmi_tensix_finish(tile->engine, processor->hart.trap));
}

static bool configure_mop(kmi_processor_t *processor, uint32_t index, uint32_t value) {
    kmi_tile_t *tile = processor->tile;
    if (!flush_own_words(processor) || !kmi_tile_ready_engine(tile, processor->hart.trap)) {
        return false;
    }
    kmi_tensix_configure_mop(tile->engine, index, value);
    return true;
}

static bool invalidate_code(kmi_processor_t *processor, uint32_t bits) {
    if (processor->number == KMI_PROCESSOR_NC) {
        return KMI_REFUSE(processor->hart.trap, KMI_TRAP_SILICON_RULE,
                          "processor NC cannot invalidate instruction caches");
    }
    kmi_tile_invalidate(processor->tile, bits);
    return true;
}

bool kmi_bus_load(kmi_hart_t *hart, uint32_t address, uint32_t *value) {
    kmi_processor_t *processor = kmi_processor_of(hart);
    if (address == KMI_TENSIX_FINISH) {
        *value = 0;
        return finish(processor);
    }
    return kmi_tile_load(processor->tile, address, value, hart->trap);
}

bool kmi_bus_store(kmi_hart_t *hart, uint32_t address, uint32_t value) {
    kmi_processor_t *processor = kmi_processor_of(hart);

    switch (address) {
    case KMI_TENSIX_PUSH: return push(processor, value);
    case KMI_TENSIX_FINISH: return has_engine(processor);
    case KMI_INVALIDATE_CODE: return invalidate_code(processor, value);
    default:
        return address - KMI_MOP_ADDRESS < KMI_MOP_WORDS * sizeof value &&
                       processor->number == KMI_PROCESSOR_T0
                   ? configure_mop(processor, (address - KMI_MOP_ADDRESS) / sizeof value, value)
                   : kmi_tile_store(processor->tile, address, value, hart->trap);
    }
}
