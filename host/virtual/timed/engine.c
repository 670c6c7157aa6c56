#include "host/virtual/timed/engine.h"

#include "host/base/numbers.h"

enum { TILE_VALUES = 1024, TILE_ROWS = 64, BLOCK_ROWS = 8, DST_ROWS = KMI_DST_BLOCKS * BLOCK_ROWS };
enum { SOURCE_A = 1, SOURCE_B = 2, SELECT_DST = 4, SHUFFLE_MODES = 1 << 2 | 1 << 3 | 1 << 4 };

/* The store, the load and its use, which the processor's own model times. */
enum { FINISH_INSTRUCTIONS = 2 + KMI_NEAR_LOAD_LATENCY };

static const kmi_cause_t causes[KMI_TIMED_UNITS] = {KMI_CAUSE_UNPACK, KMI_CAUSE_UNPACK, KMI_CAUSE_PACK,
                                                    KMI_CAUSE_MATRIX, KMI_CAUSE_VECTOR};

/* Keeps the instruction at the gate until that cycle. */
static inline void hold(kmi_engine_time_t *engine, uint64_t until, kmi_cause_t cause) {
    if (until > engine->gate) {
        engine->gate = until;
        engine->holder = cause;
    }
}

static inline void occupy(kmi_engine_time_t *engine, kmi_timed_unit_t unit, uint64_t start, uint32_t cycles,
                          uint32_t latency) {
    engine->units[unit].free_at = start + cycles;
    engine->units[unit].done_at = kmi_most(engine->units[unit].done_at, start + latency);
    engine->units[unit].busy += cycles;
}

/* The thread obeys the latest STALLWAIT, and then waits for the unit. */
static inline void approach(kmi_engine_time_t *engine, kmi_timed_unit_t unit, uint32_t blocks,
                            uint32_t early) {
    engine->holder = causes[unit];
    hold(engine, engine->wait_blocks & blocks ? engine->wait_ends : 0, engine->wait_cause);
    hold(engine, engine->units[unit].free_at - kmi_least(early, engine->units[unit].free_at), causes[unit]);
}

static inline uint32_t use_dst(kmi_engine_time_t *engine, uint32_t address, uint32_t mode,
                               bool by_vector_unit) {
    uint32_t row = (address + engine->dst_offset + engine->dst_counter) % DST_ROWS;
    uint32_t step = engine->dst_steps[mode];
    typeof(*engine->halves) *half = &engine->halves[row / (DST_ROWS / 2)];
    if (half->by_vector_unit != by_vector_unit) {
        hold(engine, half->used_at + 1 + KMI_DST_HALF_SWITCH,
             by_vector_unit ? KMI_CAUSE_MATRIX : KMI_CAUSE_VECTOR);
    }
    half->used_at = engine->gate;
    half->by_vector_unit = by_vector_unit;
    engine->dst_counter = step & (KMI_DST_MODE_CLEAR | KMI_DST_MODE_FROM_MARK)
                              ? 0
                              : engine->dst_counter + kmi_field(step, KMI_DST_MODE_STEP);
    return row;
}

static void release(kmi_engine_time_t *engine, uint32_t word) {
    uint32_t sources = kmi_field(word, KMI_MATRIX_RELEASE);
    uint32_t kept = kmi_isa_opcode(word) == KMI_ISA_CLEARDVALID ? 0 : engine->kept_banks;
    for (uint32_t index = 0; index < 2; index++) {
        kmi_source_time_t *source = &engine->sources[index];
        if (sources >> index & 1) {
            source->released[source->matrix_bank] = kept >> index & 1 ? 0 : engine->gate + 1;
            source->matrix_bank ^= 1;
        }
    }
}

static inline void await_sources(kmi_engine_time_t *engine, uint32_t sources) {
    for (uint32_t index = 0; index < 2; index++) {
        const kmi_source_time_t *source = &engine->sources[index];
        hold(engine, sources >> index & 1 ? source->filled[source->matrix_bank] : 0, KMI_CAUSE_UNPACK);
    }
}

static void time_matrix(kmi_engine_time_t *engine, uint32_t word) {
    kmi_opcode_t opcode = kmi_isa_opcode(word);
    bool computes = opcode >= KMI_ISA_MVMUL;
    approach(engine, KMI_TIMED_MATRIX, KMI_BLOCK_MATRIX, 0);
    await_sources(engine, computes ? SOURCE_A | SOURCE_B : opcode == KMI_ISA_MOVA2D ? SOURCE_A : 0);
    uint32_t row =
        use_dst(engine, kmi_field(word, KMI_MATRIX_DST_ROW), kmi_field(word, KMI_MATRIX_ADDRESS_MODE), false);
    if (computes) {
        hold(engine, engine->rows_written[row / BLOCK_ROWS], KMI_CAUSE_MATRIX);
        engine->rows_written[row / BLOCK_ROWS] = engine->gate + KMI_SAME_ROWS_AGAIN;
        occupy(engine, KMI_TIMED_MATRIX, engine->gate, 1, KMI_MATRIX_LATENCY);
        release(engine, word);
        return;
    }
    engine->move_halves += opcode == KMI_ISA_MOVA2D ? KMI_TWO_WIDE_MOVES : 2;
    occupy(engine, KMI_TIMED_MATRIX, engine->gate, engine->move_halves / 2, KMI_MOVE_LATENCY);
    engine->move_halves %= 2;
}

/* A bit for each register that the instruction may read. */
static inline uint32_t vectors_read(uint32_t word) {
    uint32_t c = 1U << kmi_field(word, KMI_SFP_VC);
    switch (kmi_isa_opcode(word)) {
    case KMI_ISA_SFPLOAD:
    case KMI_ISA_SFPLOADI:
    case KMI_ISA_SFPNOP: return 0;
    case KMI_ISA_SFPSTORE: return 1U << kmi_field(word, KMI_ACCESS_VD);
    case KMI_ISA_SFPADDI:
    case KMI_ISA_SFPMULI: return 1U << kmi_field(word, KMI_SFP_VD);
    case KMI_ISA_SFPMAD:
    case KMI_ISA_SFPADD:
    case KMI_ISA_SFPMUL:
    case KMI_ISA_SFPMUL24: return c | 1U << kmi_field(word, KMI_SFP_VA) | 1U << kmi_field(word, KMI_SFP_VB);
    default: return c | 1U << kmi_field(word, KMI_SFP_VD);
    }
}

static inline bool is_vector_product(kmi_opcode_t opcode) {
    return (opcode >= KMI_ISA_SFPMAD && opcode <= KMI_ISA_SFPMUL) || opcode == KMI_ISA_SFPMUL24 ||
           opcode == KMI_ISA_SFPADDI || opcode == KMI_ISA_SFPMULI;
}

/* Only the instruction just before can be late with its result. */
static void time_vector(kmi_engine_time_t *engine, uint32_t word) {
    kmi_opcode_t opcode = kmi_isa_opcode(word);
    bool shuffles = opcode == KMI_ISA_SFPSWAP ||
                    (opcode == KMI_ISA_SFPSHFT2 && SHUFFLE_MODES >> kmi_field(word, KMI_SFP_MODE) & 1);
    approach(engine, KMI_TIMED_VECTOR, KMI_BLOCK_VECTOR, 0);
    if (engine->late_vector != 0 && (engine->late_vector & vectors_read(word))) {
        hold(engine, engine->units[KMI_TIMED_VECTOR].done_at, KMI_CAUSE_VECTOR);
    }
    if (opcode == KMI_ISA_SFPLOAD || opcode == KMI_ISA_SFPSTORE) {
        use_dst(engine, kmi_field(word, KMI_ACCESS_ADDRESS), kmi_field(word, KMI_ACCESS_ADDRESS_MODE), true);
    }
    uint32_t cycles = shuffles ? KMI_VECTOR_SHUFFLE : 1;
    engine->late_vector = is_vector_product(opcode) ? 1U << kmi_field(word, KMI_SFP_VD) : 0;
    occupy(engine, KMI_TIMED_VECTOR, engine->gate, cycles,
           engine->late_vector ? KMI_VECTOR_PRODUCT_LATENCY : cycles);
}

/* The unpacker, and not the thread, waits for the matrix unit to give a bank back. */
static void time_unpack(kmi_engine_time_t *engine, uint32_t word) {
    kmi_timed_unit_t unit = kmi_field(word, KMI_UNPACR_UNPACKER);
    kmi_source_time_t *source = &engine->sources[unit];
    bool moves = kmi_isa_opcode(word) == KMI_ISA_UNPACR;
    uint32_t per_tile = source->writes_dst                    ? KMI_UNPACK_TILE_TO_DST
                        : kmi_data_bits(source->format) == 32 ? KMI_UNPACK_TILE_WIDE
                                                              : KMI_UNPACK_TILE_NARROW;
    uint32_t cycles = moves ? kmi_divide_up((uint64_t)source->values * per_tile, TILE_VALUES) : 1;
    approach(engine, unit, KMI_BLOCK_UNPACK | KMI_BLOCK_DMA, KMI_UNPACK_START);
    uint64_t start = kmi_most(engine->gate + KMI_UNPACK_START, source->released[source->unpack_bank]);
    occupy(engine, unit, start, cycles, cycles + (moves ? KMI_MOVER_LATENCY : 0));
    if (word & (moves ? KMI_UNPACR_HAND_OVER : KMI_UNPACR_NOP_HAND_OVER)) {
        source->filled[source->unpack_bank] = engine->units[unit].done_at;
        source->unpack_bank ^= 1;
    }
    engine->gate += moves ? KMI_UNPACK_START - 1 : 0;
}

static void time_pack(kmi_engine_time_t *engine, uint32_t word) {
    uint32_t interfaces = kmi_field(word, KMI_PACR_INTERFACES);
    uint32_t rows = interfaces == 0 ? 4 : __builtin_popcount(interfaces);
    uint32_t per_tile = kmi_data_has_blocks(engine->pack_format)   ? KMI_PACK_TILE_BLOCKS
                        : kmi_data_bits(engine->pack_format) == 32 ? KMI_PACK_TILE_WIDE
                                                                   : KMI_PACK_TILE_NARROW;
    approach(engine, KMI_TIMED_PACKER, KMI_BLOCK_PACK | KMI_BLOCK_DMA, 0);
    engine->pack_parts += kmi_most(rows * per_tile, TILE_ROWS);
    uint32_t cycles = engine->pack_parts / TILE_ROWS;
    engine->pack_parts %= TILE_ROWS;
    occupy(engine, KMI_TIMED_PACKER, engine->gate, cycles, cycles + KMI_MOVER_LATENCY);
}

static void latch_wait(kmi_engine_time_t *engine, uint32_t word) {
    static const uint32_t conditions[KMI_TIMED_UNITS] = {
        KMI_UNTIL_UNPACK_A_IDLE, KMI_UNTIL_UNPACK_B_IDLE, KMI_UNTIL_PACK_IDLE,  KMI_UNTIL_MATRIX_IDLE,
        KMI_UNTIL_VECTOR_IDLE,   KMI_UNTIL_SCALAR_IDLE,   KMI_UNTIL_CONFIG_IDLE};
    uint32_t blocks = kmi_field(word, KMI_STALLWAIT_BLOCKS);
    hold(engine, engine->wait_ends, engine->wait_cause);
    engine->wait_blocks = blocks != 0 ? blocks : KMI_BLOCK_MATRIX;
    engine->wait_ends = engine->gate + 1;
    engine->wait_cause = KMI_CAUSE_PROCESSOR;
    for (kmi_timed_unit_t unit = 0; unit < KMI_TIMED_UNITS; unit++) {
        if ((word & conditions[unit]) && engine->units[unit].done_at > engine->wait_ends) {
            engine->wait_ends = engine->units[unit].done_at;
            engine->wait_cause = causes[unit];
        }
    }
    engine->wait_ends += KMI_WAIT_RELEASE;
}

static void note_setting(kmi_engine_time_t *engine, uint32_t index, uint32_t value) {
    if (index == KMI_CFG_SECTION_A || index == KMI_CFG_SECTION_B) {
        engine->sources[index == KMI_CFG_SECTION_B].format = kmi_field(value, KMI_TILE_FORMAT);
    } else if (index == KMI_CFG_SECTION_A + KMI_SECTION_CONTEXTS) {
        engine->sources[0].writes_dst = value & KMI_CONTEXT_TO_DST;
    } else if (index == KMI_CFG_PACK_FORMATS) {
        engine->pack_format = kmi_field(value, KMI_PACK_OUTPUT_FORMAT);
    }
}

static void note_thread_setting(kmi_engine_time_t *engine, uint32_t index, uint32_t value) {
    if (index == KMI_OWN_DST_OFFSET) {
        engine->dst_offset = value;
    } else if (index == KMI_OWN_KEEP_BANKS) {
        engine->kept_banks = value;
    } else if (index - KMI_OWN_DST_MODES < KMI_ADDRESS_MODES) {
        engine->dst_steps[index - KMI_OWN_DST_MODES] = value;
    }
}

static void time_configuration(kmi_engine_time_t *engine, uint32_t word) {
    approach(engine, KMI_TIMED_CONFIGURATION, KMI_BLOCK_CONFIG, 0);
    occupy(engine, KMI_TIMED_CONFIGURATION, engine->gate, 1, KMI_CONFIGURATION_LATENCY);
    if (kmi_isa_opcode(word) == KMI_ISA_SETC16) {
        note_thread_setting(engine, kmi_field(word, KMI_SETC16_INDEX), kmi_field(word, KMI_SETC16_VALUE));
    } else if (kmi_isa_opcode(word) == KMI_ISA_WRCFG) {
        note_setting(engine, kmi_field(word, KMI_WRCFG_INDEX),
                     engine->scalars[kmi_field(word, KMI_WRCFG_SCALAR)]);
    }
}

/* The scalar unit keeps the thread for as long as it works. */
static void time_scalar(kmi_engine_time_t *engine, uint32_t word) {
    uint32_t cycles = KMI_SCALAR_ARITHMETIC;
    approach(engine, KMI_TIMED_SCALAR, KMI_BLOCK_SCALAR | KMI_BLOCK_DMA, 0);
    if (kmi_isa_opcode(word) == KMI_ISA_SETDMAREG) {
        uint32_t half = kmi_field(word, KMI_SETDMAREG_HALF);
        uint32_t *scalar = &engine->scalars[half / 2];
        uint32_t shift = half % 2 * 16;
        *scalar = (*scalar & ~(0xFFFFU << shift)) | kmi_field(word, KMI_SETDMAREG_VALUE) << shift;
        cycles = 1;
    }
    occupy(engine, KMI_TIMED_SCALAR, engine->gate, cycles, cycles);
    engine->gate += cycles - 1;
}

static void time_row_counters(kmi_engine_time_t *engine, uint32_t word) {
    approach(engine, KMI_TIMED_MATRIX, KMI_BLOCK_MATRIX, 0);
    if (kmi_isa_opcode(word) == KMI_ISA_INCRWC) {
        engine->dst_counter += kmi_field(word, KMI_RWC_DST);
        return;
    }
    if (kmi_isa_opcode(word) == KMI_ISA_SETRWC && (word & SELECT_DST)) {
        engine->dst_counter = kmi_field(word, KMI_RWC_DST);
    }
    release(engine, word);
}

static void time_control(kmi_engine_time_t *engine, uint32_t word) {
    kmi_opcode_t opcode = kmi_isa_opcode(word);
    engine->holder = KMI_CAUSE_PROCESSOR;
    if (opcode == KMI_ISA_STALLWAIT) {
        latch_wait(engine, word);
    } else if (opcode >= KMI_ISA_WRCFG) {
        time_configuration(engine, word);
    } else if (opcode == KMI_ISA_SETDMAREG || (opcode >= KMI_ISA_ADDDMAREG && opcode <= KMI_ISA_CMPDMAREG)) {
        time_scalar(engine, word);
    } else if (opcode >= KMI_ISA_CLEARDVALID && opcode <= KMI_ISA_INCRWC) {
        time_row_counters(engine, word);
    } else if (opcode == KMI_ISA_NOP ? engine->wait_blocks == KMI_BLOCK_ALL
                                     : engine->wait_blocks & KMI_BLOCK_DMA) {
        hold(engine, engine->wait_ends, engine->wait_cause);
    }
    for (uint32_t index = 0; opcode == KMI_ISA_SETADCXX && index < 2; index++) {
        if (kmi_field(word, KMI_ADC_UNITS) >> index & 1) {
            engine->sources[index].values =
                (kmi_field(word, KMI_ADCXX_LAST) - kmi_field(word, KMI_ADCXX_FIRST)) % TILE_VALUES + 1;
        }
    }
}

static inline void issue(kmi_engine_time_t *engine, uint32_t word) {
    switch (kmi_isa_kind(word)) {
    case KMI_ENGINE_MATRIX: time_matrix(engine, word); break;
    case KMI_ENGINE_VECTOR: time_vector(engine, word); break;
    case KMI_ENGINE_UNPACK: time_unpack(engine, word); break;
    case KMI_ENGINE_PACK: time_pack(engine, word); break;
    default: time_control(engine, word);
    }
    engine->gate++;
}

static void replay_or_issue(kmi_engine_time_t *engine, uint32_t word) {
    if (engine->recording > 0) {
        engine->recording--;
        engine->recorded[engine->record_index++ % KMI_REPLAY_SLOTS] = word;
        issue(engine, engine->runs_while_recording ? word : KMI_ISA_NOP << 24);
    } else if (kmi_isa_opcode(word) != KMI_ISA_REPLAY) {
        issue(engine, word);
    } else if (word & KMI_REPLAY_LOAD) {
        engine->recording = kmi_isa_replay_count(word);
        engine->record_index = kmi_field(word, KMI_REPLAY_INDEX);
        engine->runs_while_recording = word & KMI_REPLAY_EXECUTE;
    } else {
        for (uint32_t count = 0; count < kmi_isa_replay_count(word); count++) {
            issue(engine, engine->recorded[(kmi_field(word, KMI_REPLAY_INDEX) + count) % KMI_REPLAY_SLOTS]);
        }
    }
}

static void expand(kmi_engine_time_t *engine, uint32_t word) {
    if (kmi_isa_opcode(word) == KMI_ISA_MOP_CFG) {
        engine->mop.mask_high = kmi_field(word, KMI_MOP_CFG_MASK_HIGH);
    } else if (kmi_isa_opcode(word) == KMI_ISA_MOP) {
        uint32_t words[KMI_MOP_ROOM];
        uint32_t round = 0;
        for (size_t count; (count = kmi_mop_expand(&engine->mop, word, &round, words)) > 0;) {
            for (size_t at = 0; at < count; at++) {
                replay_or_issue(engine, words[at]);
            }
        }
    } else {
        engine->gate += engine->after_mop ? KMI_AFTER_MOP : 0;
        replay_or_issue(engine, word);
    }
    engine->after_mop = kmi_isa_opcode(word) == KMI_ISA_MOP;
}

kmi_engine_stall_t kmi_engine_time_push(kmi_engine_time_t *engine, uint32_t word, uint64_t cycle) {
    typeof(*engine->queue) *place = &engine->queue[engine->pushed++ % KMI_ENGINE_QUEUE];
    uint64_t pushed_at = kmi_most(cycle, place->left_at);
    kmi_engine_stall_t stall = {pushed_at - cycle, place->cause};
    engine->gate = kmi_most(engine->gate, pushed_at + KMI_ENGINE_FRONT);
    expand(engine, word);
    place->left_at = engine->gate - 1;
    place->cause = engine->holder;
    return stall;
}

void kmi_engine_time_finish(const kmi_engine_time_t *engine, uint64_t cycle, uint32_t *cycles) {
    uint64_t reached = cycle + KMI_FINISH_WAIT - FINISH_INSTRUCTIONS;
    cycles[KMI_CAUSE_PROCESSOR] += reached - cycle;
    for (uint32_t index = 0; index < KMI_ENGINE_QUEUE; index++) {
        typeof(*engine->queue) *place = &engine->queue[(engine->pushed + index) % KMI_ENGINE_QUEUE];
        cycles[place->cause] += place->left_at - kmi_least(place->left_at, reached);
        reached = kmi_most(reached, place->left_at);
    }
    for (kmi_timed_unit_t unit = 0; unit < KMI_TIMED_UNITS; unit++) {
        cycles[causes[unit]] += engine->units[unit].done_at - kmi_least(engine->units[unit].done_at, reached);
        reached = kmi_most(reached, engine->units[unit].done_at);
    }
}

void kmi_engine_time_take_busy(kmi_engine_time_t *engine, uint64_t *out) {
    out[KMI_ENGINE_MATRIX] = engine->units[KMI_TIMED_MATRIX].busy;
    out[KMI_ENGINE_VECTOR] = engine->units[KMI_TIMED_VECTOR].busy;
    out[KMI_ENGINE_UNPACK] =
        kmi_most(engine->units[KMI_TIMED_UNPACKER_A].busy, engine->units[KMI_TIMED_UNPACKER_B].busy);
    out[KMI_ENGINE_PACK] = engine->units[KMI_TIMED_PACKER].busy;
    out[KMI_ENGINE_CONTROL] =
        engine->units[KMI_TIMED_SCALAR].busy + engine->units[KMI_TIMED_CONFIGURATION].busy;
    for (kmi_timed_unit_t unit = 0; unit < KMI_TIMED_UNITS; unit++) {
        engine->units[unit].busy = 0;
    }
}
