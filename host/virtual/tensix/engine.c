/* The engine's front end: the two expanders, the gate at which instructions wait, and each to its unit. */
#include <string.h>

#include "host/virtual/tensix/instructions.h"

static inline bool is_vector(uint32_t word) { return kmi_isa_kind(word) == KMI_ENGINE_VECTOR; }

static inline bool holds_work_back(const kmi_tensix_t *engine) {
    return engine->product.count | engine->loop.length;
}

static bool settle(kmi_tensix_t *engine) {
    if (engine->product.count > 0) {
        kmi_tensix_settle_product(engine);
    }
    return engine->loop.length == 0 || kmi_tensix_settle_loop(engine);
}

static inline bool passes_gate(kmi_tensix_t *engine, const instruction_t *instruction, uint32_t word) {
    if (word & ~instruction->bits) {
        return kmi_tensix_unmodelled(engine, word, instruction->execute ? word & ~instruction->bits : 0);
    }
    return !(engine->activity.blocks & instruction->blocks) || kmi_tensix_end_wait(engine);
}

static inline bool execute(kmi_tensix_t *engine, const instruction_t *instruction, uint32_t word) {
    if (!passes_gate(engine, instruction, word) || !instruction->execute(engine, word)) {
        return false;
    }
    engine->activity.config_is_fresh = kmi_isa_opcode(word) == KMI_ISA_WRCFG;
    engine->counts[instruction->kind]++;
    return true;
}

static size_t count_repeats(const uint32_t *words, size_t count) {
    size_t repeats = 1;
    while (repeats < count && words[repeats] == words[0]) {
        repeats++;
    }
    return repeats;
}

/* How many of the words go on with the waiting loop. Those are only counted. */
static inline __attribute__((always_inline)) size_t follow_loop(kmi_loop_t *loop, const uint32_t *words,
                                                                size_t count) {
    size_t expected = loop->length - loop->matched;
    size_t taken = count < expected ? count : expected;
    if (loop->rounds == 0 || words[0] != loop->words[loop->matched]) {
        return 0;
    }
    if (loop->length == 1) {
        taken = count_repeats(words, count);
        loop->rounds += taken;
        return taken;
    }
    if (memcmp(words, loop->words + loop->matched, taken * sizeof *words) != 0) {
        taken = 1;
    }
    loop->matched += taken;
    if (loop->matched == loop->length) {
        loop->matched = 0;
        loop->rounds++;
    }
    return taken;
}

static inline size_t pack(kmi_tensix_t *engine, const uint32_t *words, size_t count) {
    size_t taken = passes_gate(engine, &instructions[KMI_ISA_PACR], words[0])
                       ? kmi_tensix_pack_many(engine, words[0], count_repeats(words, count))
                       : 0;
    engine->counts[KMI_ENGINE_PACK] += taken;
    return taken;
}

static inline bool is_modelled(uint32_t word, kmi_opcode_t opcode) {
    return (word & (~instructions[opcode].bits | ~(uint32_t)KMI_ISA_OPERANDS)) == (uint32_t)opcode << 24;
}

/* Whether the words set a scalar register, wait for only that, and write a setting. Much of what a tile
 * call sends comes in such runs. */
static inline bool sets_one_word(const kmi_tensix_t *engine, const uint32_t *words, size_t count) {
    return count >= KMI_SETTING_RUN && engine->activity.blocks == 0 &&
           is_modelled(words[0], KMI_ISA_SETDMAREG) && is_modelled(words[1], KMI_ISA_SETDMAREG) &&
           is_modelled(words[2], KMI_ISA_STALLWAIT) &&
           kmi_field(words[2], KMI_STALLWAIT_CONDITIONS) == KMI_UNTIL_SCALAR_IDLE &&
           (kmi_field(words[2], KMI_STALLWAIT_BLOCKS) & KMI_BLOCK_CONFIG) &&
           is_modelled(words[3], KMI_ISA_WRCFG);
}

/* These bear only on unpacks, on releases and on the rows of later MVMULs, so they may come in the middle of
 * a product. */
static inline bool leaves_product_alone(uint32_t word) {
    uint32_t index = kmi_field(word, KMI_SETC16_INDEX);
    return kmi_isa_opcode(word) == KMI_ISA_SETADC ||
           (kmi_isa_opcode(word) == KMI_ISA_SETC16 &&
            (index == KMI_OWN_KEEP_BANKS || index - KMI_OWN_DST_MODES < KMI_ADDRESS_MODES));
}

/* Executes one word or more, and says how many: 0 at a trap. Work that is held back ends at the first word
 * that is no NOP and cannot go on with it. */
static inline __attribute__((always_inline)) size_t advance(kmi_tensix_t *engine, const uint32_t *words,
                                                            size_t count) {
    kmi_opcode_t opcode = kmi_isa_opcode(words[0]);
    if (is_vector(words[0])) {
        size_t taken = follow_loop(&engine->loop, words, count);
        engine->counts[KMI_ENGINE_VECTOR] += taken;
        if (engine->product.count > 0) {
            kmi_tensix_settle_product(engine);
        }
        return taken > 0 ? taken : execute(engine, &vector_instruction, words[0]);
    }
    if (holds_work_back(engine) && opcode != KMI_ISA_NOP) {
        if (opcode == KMI_ISA_MVMUL && engine->product.count > 0) {
            size_t taken = kmi_tensix_follow_product(engine, words, count);
            engine->counts[KMI_ENGINE_MATRIX] += taken;
            return taken > 0 ? taken : execute(engine, &instructions[opcode], words[0]);
        }
        if (!(engine->product.count > 0 && leaves_product_alone(words[0])) && !settle(engine)) {
            return 0;
        }
    }
    if (opcode == KMI_ISA_SETDMAREG && sets_one_word(engine, words, count)) {
        return kmi_tensix_set_word(engine, words) ? KMI_SETTING_RUN : 0;
    }
    return opcode == KMI_ISA_PACR ? pack(engine, words, count)
                                  : execute(engine, &instructions[opcode], words[0]);
}

static bool play(kmi_tensix_t *engine, const uint32_t *words, size_t count) {
    size_t taken = 1;
    for (size_t at = 0; at < count && taken > 0; at += taken) {
        taken = advance(engine, words + at, count - at);
    }
    return taken > 0;
}

/* Takes a REPLAY, and its repeats if each is a whole round of the waiting loop. Says how many: 0 at a trap.
 */
static size_t replay(kmi_tensix_t *engine, const uint32_t *words, size_t count) {
    kmi_replay_t *buffer = &engine->replay;
    kmi_loop_t *loop = &engine->loop;
    uint32_t first = kmi_field(words[0], KMI_REPLAY_INDEX);
    uint32_t length = kmi_isa_replay_count(words[0]);
    uint32_t reserved = words[0] & KMI_ISA_OPERANDS & ~REPLAY_FIELDS;
    if (reserved || length > KMI_REPLAY_SLOTS) {
        return kmi_tensix_unmodelled(engine, words[0], reserved ? reserved : KMI_REPLAY_COUNT);
    }
    if (words[0] & KMI_REPLAY_LOAD) {
        buffer->next = first;
        buffer->missing = length;
        buffer->executes = words[0] & KMI_REPLAY_EXECUTE;
        return 1;
    }
    if (first + length > KMI_REPLAY_SLOTS) {
        return play(engine, buffer->words + first, KMI_REPLAY_SLOTS - first) &&
               play(engine, buffer->words, first + length - KMI_REPLAY_SLOTS);
    }
    if (loop->rounds > 0 && loop->matched == 0 && loop->length == length &&
        memcmp(loop->words, buffer->words + first, length * sizeof *words) == 0) {
        size_t repeats = count_repeats(words, count);
        loop->rounds += repeats;
        engine->counts[KMI_ENGINE_VECTOR] += repeats * length;
        return repeats;
    }
    return play(engine, buffer->words + first, length);
}

static inline bool is_for_mop_expander(uint32_t word) {
    return kmi_isa_opcode(word) == KMI_ISA_MOP || kmi_isa_opcode(word) == KMI_ISA_MOP_CFG;
}

static size_t record(kmi_tensix_t *engine, const uint32_t *words, size_t count) {
    kmi_replay_t *buffer = &engine->replay;
    size_t taken = 0;
    do {
        buffer->words[buffer->next++ % KMI_REPLAY_SLOTS] = words[taken++];
    } while (--buffer->missing > 0 && taken < count && !is_for_mop_expander(words[taken]));
    return !buffer->executes || play(engine, words, taken) ? taken : 0;
}

/* The replay expander, which comes after that of MOPs. Says how many words it has taken: 0 at a trap. */
static inline __attribute__((always_inline)) size_t take(kmi_tensix_t *engine, const uint32_t *words,
                                                         size_t count) {
    if (engine->replay.missing > 0) {
        return record(engine, words, count);
    }
    return kmi_isa_opcode(words[0]) == KMI_ISA_REPLAY ? replay(engine, words, count)
                                                      : advance(engine, words, count);
}

static __attribute__((noinline)) bool expand_mop(kmi_tensix_t *engine, uint32_t word) {
    if (kmi_isa_opcode(word) == KMI_ISA_MOP_CFG) {
        engine->mop.mask_high = kmi_field(word, KMI_MOP_CFG_MASK_HIGH);
        return true;
    }
    size_t all = 0;
    uint32_t words[KMI_MOP_ROOM];
    uint32_t round = 0;
    for (size_t count; (count = kmi_mop_expand(&engine->mop, word, &round, words)) > 0;) {
        for (size_t at = 0, taken; at < count; at += taken) {
            if (!(taken = take(engine, words + at, count - at))) {
                return false;
            }
        }
        all += count;
    }
    return all > 0 ||
           kmi_tensix_stop(engine, KMI_TRAP_TENSIX,
                           "a MOP expands to nothing, after which the processor may stall for ever");
}

/* Vector instructions that were held back behind a trap are dropped with the rest. */
static bool give_up(kmi_tensix_t *engine) {
    kmi_tensix_settle_product(engine);
    engine->loop.length = engine->loop.rounds = engine->loop.matched = 0;
    return false;
}

bool kmi_tensix_run(kmi_tensix_t *engine, const uint32_t *words, size_t count, kmi_trap_t *trap) {
    engine->trap = trap;
    for (const uint32_t *end = words + count; words < end;) {
        size_t taken =
            is_for_mop_expander(*words) ? expand_mop(engine, *words) : take(engine, words, end - words);
        if (taken == 0) {
            return give_up(engine);
        }
        words += taken;
    }
    return true;
}

bool kmi_tensix_settle(kmi_tensix_t *engine, kmi_trap_t *trap) {
    engine->trap = trap;
    return settle(engine) || give_up(engine);
}

bool kmi_tensix_finish(kmi_tensix_t *engine, kmi_trap_t *trap) {
    if (!kmi_tensix_settle(engine, trap) || (engine->activity.blocks && !kmi_tensix_end_wait(engine))) {
        return false;
    }
    kmi_tensix_make_idle(engine, ~0U);
    engine->activity.scalars = 0;
    engine->activity.config_is_fresh = false;
    return true;
}
