/* The vector unit. An instruction has 32 lanes, so decoding it would cost more than computing it. But code
 * for a tile repeats a few instructions while the Dst counter moves on. A store that moves the counter
 * therefore closes a round, the following words are compared with it, and rounds that do not depend on
 * each other are then executed side by side, one instruction at a time. */
#include <string.h>

#include "host/virtual/tensix/vector_plan.h"

enum { MOST_ROUNDS = KMI_BANK_VALUES / KMI_LANES, GROUP_LANES = 8, VECTOR_ROWS = 4 };
enum { MOST_COMPARED_LOADS = 8, MULTIPLY_ADD_STEPS = 4 /* what one costs the host, in other steps */ };

/* The general registers, then the places from the flags on. */
enum { WRITABLE_PLACES = KMI_GENERAL_VECTORS + KMI_VECTOR_PLACES - KMI_VECTOR_FLAGS };

/* A register that is the same in all rounds stays in the engine, and has a stride of 0. */
typedef struct {
    kmi_series_t registers[KMI_VECTOR_PLACES];
    bool in_dst_order; /* see ignores_lanes */
    uint32_t repeats;  /* a bit for each round that is left out, as it loads what the one before does */
    _Alignas(64) uint32_t values[WRITABLE_PLACES][MOST_ROUNDS * KMI_LANES];
} rounds_t;

static bool is_access(const kmi_lane_step_t *step) {
    return step->operation == KMI_LANES_LOAD || step->operation == KMI_LANES_STORE;
}

/* How many rounds pass before one touches the vector of Dst that another stores to. */
static uint32_t rounds_clear_of(const kmi_vector_plan_t *plan, const kmi_lane_step_t *store, uint32_t most) {
    for (const kmi_lane_step_t *step = plan->steps; step < plan->steps + plan->count; step++) {
        if (is_access(step) && step->constant != store->constant) {
            uint32_t apart = step->constant > store->constant ? step->constant - store->constant
                                                              : store->constant - step->constant;
            if (apart < most * plan->dst_step && apart % plan->dst_step == 0) {
                most = apart / plan->dst_step;
            }
        }
    }
    return most;
}

static uint32_t independent_rounds(const kmi_vector_plan_t *plan, uint32_t rounds) {
    uint32_t most = rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS;
    bool may_skip_flagged_rows = plan->engine->undefined_tiles && plan->dst_step > VECTOR_ROWS;
    if ((plan->inherited & plan->written) || may_skip_flagged_rows) {
        return 1;
    }
    for (size_t at = 0; at < plan->count && most > 1; at++) {
        if (plan->steps[at].operation == KMI_LANES_STORE) {
            most = rounds_clear_of(plan, &plan->steps[at], most);
        }
    }
    return most;
}

/* In each four registers, group j of register i changes places with group i of register j. */
static void transpose_groups(kmi_tensix_t *engine) {
    uint32_t before[KMI_GENERAL_VECTORS][KMI_LANES];
    memcpy(before, engine->vectors, sizeof before);
    for (size_t vector = 0; vector < KMI_GENERAL_VECTORS; vector++) {
        for (size_t group = 0; group < 4; group++) {
            memcpy(engine->vectors[vector] + group * GROUP_LANES,
                   before[vector / 4 * 4 + group] + vector % 4 * GROUP_LANES, sizeof(uint32_t) * GROUP_LANES);
        }
    }
}

static uint32_t *place_result(kmi_tensix_t *engine, rounds_t *rounds, size_t to, bool varies) {
    size_t place = to < KMI_GENERAL_VECTORS ? to : to - KMI_VECTOR_FLAGS + KMI_GENERAL_VECTORS;
    uint32_t *values = varies ? rounds->values[place] : engine->vectors[to];
    rounds->registers[to] = (kmi_series_t){values, varies ? KMI_LANES : 0};
    return values;
}

static uint32_t address_of(const kmi_tensix_t *engine, const kmi_lane_step_t *step) {
    return (step->constant + kmi_dst_offset(engine) + engine->stack_offset) & KMI_ACCESS_ADDRESS & ~1U;
}

/* Two rounds take the even and the odd values of the same four rows. If all lanes are treated alike, the
 * values may as well stay in the order of Dst, and a load need not move them. Only the last step may store.
 */
static bool ignores_lanes(const kmi_vector_plan_t *plan, uint32_t count) {
    const kmi_lane_step_t *last = plan->steps + plan->count - 1;
    if (count % 2 != 0 || plan->dst_step != 2 || last->operation != KMI_LANES_STORE) {
        return false;
    }
    for (const kmi_lane_step_t *step = plan->steps; step <= last; step++) {
        if (step->operation == KMI_LANES_ROTATE || step->operation == KMI_LANES_TRANSPOSE ||
            (step->operation == KMI_LANES_STORE && step != last) ||
            (is_access(step) && address_of(plan->engine, step) % 4 != 0)) {
            return false;
        }
    }
    for (uint32_t rest = plan->inherited & ~(1U << KMI_CONSTANT_ZERO); rest; rest &= rest - 1) {
        const uint32_t *lanes = plan->engine->vectors[__builtin_ctz(rest)];
        if (memcmp(lanes, lanes + 1, (KMI_LANES - 1) * sizeof *lanes) != 0) {
            return false;
        }
    }
    return true;
}

static bool loads_repeat(const uint32_t *const *loads, size_t count, size_t round) {
    for (size_t at = 0; at < count; at++) {
        const uint32_t *values = loads[at] + round * KMI_LANES;
        if (values[0] != values[-KMI_LANES] ||
            memcmp(values, values - KMI_LANES, KMI_LANES * sizeof *values) != 0) {
            return false;
        }
    }
    return true;
}

/* A tile that holds a vector or a few rows is mostly padding, which is worth computing only once. For rounds
 * in the order of Dst. The last two are never left out, since the registers keep their values. */
static uint32_t find_repeats(const kmi_vector_plan_t *plan, uint32_t count) {
    const uint32_t *loads[MOST_COMPARED_LOADS];
    size_t load_count = 0, work = 0;
    for (const kmi_lane_step_t *step = plan->steps; step < plan->steps + plan->count; step++) {
        work += step->operation == KMI_LANES_MULTIPLY_ADD ? MULTIPLY_ADD_STEPS : !is_access(step);
        if (step->operation == KMI_LANES_LOAD) {
            uint32_t address = address_of(plan->engine, step);
            if (load_count == MOST_COMPARED_LOADS || address + count * plan->dst_step > KMI_DST_ROWS) {
                return 0;
            }
            loads[load_count++] = kmi_dst_rows(plan->engine, address);
        }
    }
    /* Comparing and gathering cost about as much as a step for each load. */
    if (work <= load_count) {
        return 0;
    }
    uint32_t repeats = 0;
    for (uint32_t round = 1, kept = 3; round + 2 < count; round++) {
        if (loads_repeat(loads, load_count, round)) {
            repeats |= 1U << round;
        } else if (++kept > count / 2) {
            return 0;
        }
    }
    return repeats;
}

static void gather(uint32_t *to, const uint32_t *rows, uint32_t repeats, uint32_t count) {
    for (size_t round = 0; round < count; round++) {
        if (!(repeats >> round & 1)) {
            memcpy(to, rows + round * KMI_LANES, KMI_LANES * sizeof *to);
            to += KMI_LANES;
        }
    }
}

static void scatter(uint32_t *rows, const uint32_t *from, uint32_t repeats, uint32_t count) {
    for (size_t round = 0; round < count; round++) {
        from += round > 0 && !(repeats >> round & 1) ? KMI_LANES : 0;
        memcpy(rows + round * KMI_LANES, from, KMI_LANES * sizeof *rows);
    }
}

static uint32_t computed_rounds(const rounds_t *rounds, uint32_t count) {
    return rounds->repeats ? count - __builtin_popcount(rounds->repeats) : count;
}

/* The engine's registers get the values of the last round. */
static void keep_last_round(const kmi_vector_plan_t *plan, const rounds_t *rounds, uint32_t count) {
    kmi_tensix_t *engine = plan->engine;
    for (uint32_t rest = count > 1 ? plan->written : 0; rest; rest &= rest - 1) {
        int place = __builtin_ctz(rest);
        kmi_series_t series = rounds->registers[place];
        if (series.stride != 0 && rounds->in_dst_order) {
            engine->arithmetic->load(engine->vectors[place], series.values + (count - 2) * series.stride, 2,
                                     0, 1);
        } else if (series.stride != 0) {
            memcpy(engine->vectors[place], series.values + (count - 1) * series.stride,
                   sizeof *engine->vectors);
        }
    }
}

static bool access_dst(const kmi_vector_plan_t *plan, const kmi_lane_step_t *step, rounds_t *rounds,
                       uint32_t count) {
    kmi_tensix_t *engine = plan->engine;
    bool stores = step->operation == KMI_LANES_STORE;
    uint32_t address = address_of(engine, step);
    uint32_t last = address + (count - 1) * plan->dst_step;
    if (!kmi_tensix_use_dst(engine, KMI_UNIT_VECTOR, address & ~3U, (last | 3) + 1 - (address & ~3U),
                            stores)) {
        return false;
    }
    uint32_t *rows = kmi_dst_rows(engine, address);
    kmi_series_t source = rounds->registers[step->x];
    if (stores && rounds->in_dst_order) {
        /* Some may lie in the rows that now change. */
        keep_last_round(plan, rounds, computed_rounds(rounds, count));
    }
    if (stores && rounds->repeats && source.stride != 0) {
        scatter(rows, source.values, rounds->repeats, count);
    } else if (stores && rounds->in_dst_order && source.stride != 0) {
        memmove(rows, source.values, count * sizeof *engine->vectors);
    } else if (stores) {
        engine->arithmetic->store(engine->dst, source, address, plan->dst_step, count);
    } else if (rounds->repeats) {
        gather(place_result(engine, rounds, step->to, true), rows, rounds->repeats, count);
    } else if (rounds->in_dst_order) {
        rounds->registers[step->to] = (kmi_series_t){rows, KMI_LANES};
    } else {
        engine->arithmetic->load(place_result(engine, rounds, step->to, count > 1), engine->dst, address,
                                 plan->dst_step, count);
    }
    return true;
}

static bool execute_rounds(const kmi_vector_plan_t *plan, uint32_t count) {
    kmi_tensix_t *engine = plan->engine;
    rounds_t rounds;
    kmi_series_t *registers = rounds.registers;
    rounds.in_dst_order = ignores_lanes(plan, count);
    rounds.repeats = rounds.in_dst_order ? find_repeats(plan, count) : 0;
    uint32_t computed = computed_rounds(&rounds, count);
    for (size_t place = 0; place < KMI_VECTOR_PLACES; place++) {
        registers[place] = (kmi_series_t){engine->vectors[place], 0};
    }
    for (const kmi_lane_step_t *step = plan->steps; step < plan->steps + plan->count; step++) {
        if (step->operation < KMI_LANES_LOAD) {
            kmi_series_t operands[] = {registers[step->x], registers[step->y], registers[step->z]};
            bool varies = operands[0].stride | operands[1].stride | operands[2].stride;
            engine->arithmetic->lanes(step, place_result(engine, &rounds, step->to, varies), operands,
                                      varies ? computed : 1);
        } else if (step->operation == KMI_LANES_TRANSPOSE) {
            transpose_groups(engine);
        } else if (!access_dst(plan, step, &rounds, count)) {
            return false;
        }
    }
    if (!rounds.in_dst_order) {
        keep_last_round(plan, &rounds, count);
    }
    engine->counters.rows =
        (engine->counters.rows + (count * plan->dst_step & KMI_ACCESS_ADDRESS)) & KMI_ROW_WIDTHS;
    return true;
}

static bool execute_loop(kmi_tensix_t *engine, uint32_t length, uint32_t rounds) {
    kmi_vector_plan_t plan;
    bool planned = false;
    for (uint32_t count; rounds > 0; rounds -= count) {
        if (!planned && !kmi_tensix_plan(&plan, engine, engine->loop.words, length)) {
            return false;
        }
        /* The plan holds for the next round too if that starts with the same lanes enabled. */
        planned = plan.mode.conditional == engine->vector_mode.conditional &&
                  plan.mode.has_flags == engine->vector_mode.has_flags;
        count = planned && rounds > 1 ? independent_rounds(&plan, rounds) : 1;
        engine->vector_mode = plan.mode;
        if (!execute_rounds(&plan, count)) {
            return false;
        }
    }
    return true;
}

/* Executes the whole rounds. What has come of another stays, as the start of a new one. */
static bool end_loop(kmi_tensix_t *engine) {
    kmi_loop_t *loop = &engine->loop;
    bool done = execute_loop(engine, loop->length, loop->rounds > 0 ? loop->rounds : 1);
    loop->length = loop->matched;
    loop->rounds = loop->matched = 0;
    return done;
}

bool kmi_tensix_settle_loop(kmi_tensix_t *engine) {
    return end_loop(engine) && (engine->loop.length == 0 || end_loop(engine));
}

/* An access whose address mode a plan cannot follow ends what is held back. It leaves the phase alone. */
static __attribute__((cold)) bool move_after_access(kmi_tensix_t *engine, uint32_t mode) {
    if (!kmi_tensix_settle_loop(engine)) {
        return false;
    }
    kmi_row_mode_t move = kmi_row_mode(engine->thread[KMI_OWN_SOURCE_MODES + mode],
                                       engine->thread[KMI_OWN_DST_MODES + mode] & ~KMI_PHASE_MOVES);
    kmi_move_rows(&engine->counters, &move);
    return true;
}

bool kmi_tensix_add_vector(kmi_tensix_t *engine, uint32_t word) {
    kmi_loop_t *loop = &engine->loop;
    kmi_opcode_t opcode = kmi_isa_opcode(word);
    if (loop->length == 0 && !kmi_tensix_start_unit(engine, KMI_UNIT_VECTOR, word)) {
        return false;
    }
    if ((loop->rounds > 0 || loop->length == KMI_LONGEST_LOOP) && !end_loop(engine)) {
        return false;
    }
    loop->words[loop->length++] = word;
    if (opcode != KMI_ISA_SFPLOAD && opcode != KMI_ISA_SFPSTORE) {
        return true;
    }
    int32_t step = kmi_plain_dst_step(engine, word);
    loop->rounds = opcode == KMI_ISA_SFPSTORE && step > 0;
    return step >= 0 || move_after_access(engine, kmi_field(word, KMI_ACCESS_ADDRESS_MODE));
}
