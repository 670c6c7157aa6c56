/* The engine holds instructions back to execute them together. That must never show. */
#include <string.h>

#include "tests/tensix/driver.h"

TestSuite(batching, .fini = close_engine);

enum { MOST_WORDS = 4096 };

typedef struct {
    uint32_t words[MOST_WORDS];
    size_t count;
} stream_t;

static void add(stream_t *stream, const uint32_t *words, size_t count) {
    memcpy(stream->words + stream->count, words, count * sizeof *words);
    stream->count += count;
}

/* In batches of random sizes, against a finish wait after every word, which leaves nothing to hold back. */
static void expect_no_difference(const stream_t *stream, uint64_t *seed) {
    static uint32_t dst[KMI_DST_TILES * KMI_TILE_VALUES];
    uint32_t vectors[KMI_VECTOR_REGISTERS][KMI_VECTOR_LANES];
    open_engine();
    bool passed = true;
    for (size_t at = 0; at < stream->count && passed; at++) {
        passed = run_words(stream->words + at, 1);
    }
    memcpy(dst, engine->dst, sizeof dst);
    memcpy(vectors, engine->vectors, sizeof vectors);
    open_engine();
    for (size_t at = 0, count; at < stream->count && passed; at += count) {
        count = 1 + next_random(seed) % (stream->count - at);
        passed = kmi_tensix_run(engine, stream->words + at, count, &trap);
    }
    cr_assert(passed && kmi_tensix_finish(engine, &trap), "%s", trap.words);
    expect_same("Dst", engine->dst, dst, sizeof dst);
    expect_same("the vector registers", engine->vectors, vectors, sizeof vectors);
}

/* Registers are taken from those in `set`, so a round that starts with few seldom depends on the last. */
static uint32_t any_of(uint32_t set, uint64_t *seed) {
    uint32_t vector;
    do {
        vector = next_random(seed) % 16;
    } while (!(set >> vector & 1));
    return vector;
}

static void add_random_instruction(stream_t *round, uint32_t *set, uint64_t *seed) {
    uint32_t a = any_of(*set, seed);
    uint32_t b = any_of(*set, seed);
    uint32_t old = any_of(*set & 0xFF, seed);
    uint32_t to = next_random(seed) % KMI_VECTOR_REGISTERS;
    uint32_t address =
        next_random(seed) % 4 * KMI_TILE_ROWS + (next_random(seed) % 4 ? 0 : next_random(seed) % 12 * 2);
    switch (next_random(seed) % 48 / 4) {
    case 0: add(round, WORDS(KMI_SFPLOAD(to, STAY, address))); break;
    case 1: add(round, WORDS(KMI_SFPLOADI(to, KMI_LOADI_HIGH, 0x3F00 + address))); break;
    case 2:
        add(round,
            WORDS(KMI_VECTOR(SFPMAD, a << 4 | b, old, to, address & 2), KMI_VECTOR(SFPNOP, 0, 0, 0, 0)));
        break;
    case 3: add(round, WORDS(KMI_VECTOR(SFPSHFT2, 0, a, to, KMI_SHIFT2_ROTATE_LANES))); break;
    case 4: add(round, WORDS(KMI_VECTOR(SFPOR, a, b, to, 1))); break;
    case 5: add(round, WORDS(KMI_VECTOR(SFPSWAP, 0, a, old, KMI_SWAP_MINIMUM))); return;
    case 6:
        add(round, WORDS(address % 3 ? KMI_ENABLE_LANES : KMI_VECTOR(SFPGT, 0, a, old, 1),
                         KMI_SFPSTORE(old, STAY, address), KMI_ENABLE_LANES));
        return;
    case 7:
        add(round,
            WORDS(KMI_VECTOR(SFPGT, 0, a, old, 1), KMI_VECTOR(SFPIADD, 0, b, old, KMI_IADD_NOT_NEGATIVE),
                  KMI_VECTOR(SFPCOMPC, 0, 0, 0, 0), KMI_VECTOR(SFPNOT, 0, a, old, 0), KMI_ENABLE_LANES));
        return;
    case 8: add(round, WORDS(KMI_ENABLE_LANES, KMI_VECTOR(SFPTRANSP, 0, 0, 0, 0))); return;
    case 9: add(round, WORDS(KMI_VECTOR(SFPSHFT2, 0, a, to, KMI_SHIFT2_SLIDE_LANES))); break;
    case 10:
        add(round, WORDS(KMI_ENABLE_LANES, KMI_VECTOR(SFPCONFIG, 0, 0, KMI_VECTOR_FIRST_CONSTANT, 0),
                         KMI_SFPSTORE_FLUSHED(old, STAY, address)));
        *set |= 1U << KMI_VECTOR_FIRST_CONSTANT;
        return;
    default: add(round, WORDS(KMI_VECTOR(SFPXOR, 0, a, to, 0)));
    }
    *set |= 1U << to;
}

static void make_round(stream_t *round, uint64_t *seed) {
    uint32_t set = 1U << 0 | 1U << KMI_VECTOR_ONE | 1U << KMI_VECTOR_TWICE_LANE | 1U << next_random(seed) % 8;
    round->count = 0;
    add(round, WORDS(KMI_SFPLOAD(0, STAY, next_random(seed) % 3 * 2)));
    for (uint32_t count = next_random(seed) % 8; count > 0; count--) {
        add_random_instruction(round, &set, seed);
    }
    add(round, WORDS(KMI_ENABLE_LANES, KMI_SFPSTORE(any_of(set & 0xFF, seed),
                                                    next_random(seed) % 2 ? NEXT_VECTOR : NEXT_FOUR_ROWS,
                                                    next_random(seed) % 3 * KMI_TILE_ROWS)));
}

Test(batching, random_vector_loops_give_what_single_steps_give) {
    static stream_t stream;
    static stream_t round;
    uint64_t seed = 1;
    for (uint32_t trial = 0; trial < 600; trial++) {
        stream.count = 0;
        for (uint32_t loop = 0; loop < 2; loop++) {
            make_round(&round, &seed);
            bool replays = round.count <= KMI_REPLAY_WORDS && trial % 2;
            add(&stream,
                WORDS(KMI_REWIND(0), trial % 5 ? KMI_NOP : KMI_VECTOR(SFPSETCC, 0, 0, 0, KMI_TEST_NEGATIVE),
                      replays ? KMI_RECORD((uint32_t)round.count) : KMI_NOP));
            add(&stream, round.words, round.count);
            for (uint32_t rounds = next_random(&seed) % 40; rounds > 0; rounds--) {
                add(&stream, replays ? &(uint32_t){KMI_REPLAY((uint32_t)round.count)} : round.words,
                    replays ? 1 : round.count);
            }
            add(&stream, round.words, next_random(&seed) % round.count);
        }
        expect_no_difference(&stream, &seed);
    }
}

/* Fills the tile with 1, but for a few pairs of rounds. */
static void add_padding(stream_t *stream, uint32_t tile, uint64_t *seed) {
    add(stream, WORDS(KMI_REWIND(0), KMI_SFPLOADI(3, KMI_LOADI_HIGH, 0x3F80)));
    for (uint32_t vector = 0; vector < KMI_TILE_VECTORS; vector++) {
        bool kept = next_random(seed) % 16 == 0;
        add(stream, WORDS(KMI_SFPLOAD(4, STAY, tile * KMI_TILE_ROWS),
                          KMI_SFPSTORE(kept ? 4 : 3, NEXT_VECTOR, tile * KMI_TILE_ROWS)));
    }
}

Test(batching, loops_over_padding_give_what_single_steps_give) {
    static stream_t stream;
    uint64_t seed = 5;
    for (uint32_t trial = 0; trial < 120; trial++) {
        stream.count = 0;
        add_padding(&stream, 0, &seed);
        add_padding(&stream, 1, &seed);
        add(&stream, WORDS(KMI_REWIND(0)));
        for (uint32_t round = 0; round < KMI_TILE_VECTORS - trial % 5; round++) {
            add(&stream, WORDS(KMI_SFPLOAD(0, STAY, 0), KMI_SFPLOAD(1, STAY, KMI_TILE_ROWS),
                               KMI_VECTOR(SFPMAD, 0 << 4 | 1, 0, 2, 0), KMI_VECTOR(SFPNOP, 0, 0, 0, 0),
                               KMI_VECTOR(SFPXOR, 0, 2, 1, 0), KMI_VECTOR(SFPNOT, 0, 1, 5, 0),
                               KMI_SFPSTORE(trial % 4, NEXT_VECTOR, trial % 3 * KMI_TILE_ROWS)));
        }
        expect_no_difference(&stream, &seed);
    }
}

/* The library's loads have such a mode, and would otherwise be executed one by one. */
Test(batching, a_load_that_clears_the_sources_counters_ends_a_loop_only_if_they_are_set) {
    const uint32_t round[] = {KMI_SFPLOAD(0, STAY, 0), KMI_SFPSTORE(0, NEXT_VECTOR, KMI_TILE_ROWS)};
    open_engine();
    cr_assert(run_words(WORDS(KMI_SETC16(KMI_THREAD_SOURCE_STEP + STAY, KMI_STEP_REWIND_SOURCES))));
    engine->counters.rows = KMI_ROWS(0, 8, 0, 0);
    cr_assert(run_words(round, 2));
    cr_assert_eq(engine->counters.rows, KMI_ROWS(2, 0, 0, 0));
    for (uint32_t rounds = 1; rounds <= 3; rounds++) {
        cr_assert(kmi_tensix_run(engine, round, 2, &trap));
        cr_assert_eq(engine->loop.rounds, rounds);
    }
}

Test(batching, a_round_may_be_longer_than_the_engine_keeps) {
    static stream_t stream;
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 3; round++) {
        add(&stream, WORDS(KMI_SFPLOAD(0, STAY, 0)));
        for (uint32_t count = 0; count < 2 * KMI_LONGEST_LOOP; count++) {
            add(&stream, WORDS(KMI_VECTOR(SFPIADD, count, 0, 0, KMI_IADD_IMMEDIATE | KMI_IADD_NO_TEST)));
        }
        add(&stream, WORDS(KMI_SFPSTORE(0, NEXT_VECTOR, 0)));
    }
    expect_no_difference(&stream, &seed);
}

Test(batching, a_run_of_packs_gives_what_single_steps_give) {
    static stream_t stream;
    uint64_t seed = 4;
    for (uint32_t trial = 0; trial < 64; trial++) {
        stream.count = 0;
        add(&stream, WORDS(KMI_SETC16(KMI_THREAD_PACK_STEP, trial / 8 % 2 ? trial % 8 : trial % 3 * 4)));
        for (uint32_t count = 0; count < 14; count++) {
            add(&stream, WORDS(KMI_PACR(0, trial / 8 % 2,
                                        count == 13 || (count >= trial / 4 && count < trial / 4 + 3))));
        }
        /* What was packed comes back into Dst, where it is compared. */
        add(&stream,
            WORDS(KMI_STALLWAIT(KMI_WAIT_ALL), AIM_AT_DST,
                  CONFIGURE(KMI_CONFIG_UNPACK_ADDRESS, KMI_L1_UNITS(FREE_TILE)), KMI_NOP, KMI_UNPACR(0, 0)));
        expect_no_difference(&stream, &seed);
    }
}

enum { DOWN_8 = 3, DOWN_24, ACROSS, DOWN_AND_ACROSS, NEXT_PHASE };

Test(batching, products_that_stop_or_stray_give_what_single_steps_give) {
    static const uint32_t steps[] = {DOWN_8, DOWN_24, DOWN_8, ACROSS,
                                     DOWN_8, DOWN_24, DOWN_8, DOWN_AND_ACROSS};
    static stream_t stream;
    uint64_t seed = 3;
    for (uint32_t trial = 0; trial < 100; trial++) {
        stream.count = 0;
        add(&stream,
            WORDS(KMI_SETC16(KMI_THREAD_SOURCE_STEP + DOWN_8, KMI_SOURCE_STEP(0, 8)),
                  KMI_SETC16(KMI_THREAD_SOURCE_STEP + DOWN_24, KMI_SOURCE_STEP(0, 24)),
                  KMI_SETC16(KMI_THREAD_SOURCE_STEP + ACROSS, KMI_SOURCE_STEP(16, 24)),
                  KMI_SETC16(KMI_THREAD_SOURCE_STEP + DOWN_AND_ACROSS, KMI_SOURCE_STEP(trial % 4 * 16, 40)),
                  KMI_SETC16(KMI_THREAD_SOURCE_STEP + NEXT_PHASE, KMI_STEP_REWIND_SOURCES),
                  KMI_SETC16(KMI_THREAD_DST_STEP + NEXT_PHASE, KMI_STEP_NEXT_PHASE),
                  KMI_SETC16(KMI_THREAD_DST_OFFSET, trial % 3 * 40), KMI_UNPACR(0, 1), KMI_UNPACR(1, 1)));
        uint32_t stray = next_random(&seed) % 160;
        add(&stream, WORDS(trial % 2   ? KMI_ZERO_FACE(trial / 2 % 5)
                           : trial % 4 ? KMI_ZERO_HALF(0)
                                       : KMI_NOP));
        for (uint32_t place = 0; place <= trial; place++) {
            uint32_t row = (place & 1) * 8 + (place & 2) * 16 + (place & 4) * 4;
            add(&stream, WORDS(KMI_MVMUL(place % 16 == 15 ? NEXT_PHASE : steps[place % 8],
                                         place == stray ? row ^ 8 : row)));
            if (place % 15 == 0) {
                add(&stream,
                    WORDS(KMI_SET_Y(KMI_SOURCE_A, place), KMI_SETC16(KMI_THREAD_KEEP_BANKS, place % 4)));
            }
        }
        expect_no_difference(&stream, &seed);
    }
}

/* The library's products have these, and would otherwise end with a phase that is computed row by row. */
Test(batching, a_product_goes_on_past_counters_and_kept_banks) {
    open_engine();
    cr_assert(kmi_tensix_run(engine,
                             WORDS(KMI_SETC16(KMI_THREAD_SOURCE_STEP + DOWN_8, KMI_SOURCE_STEP(0, 8)),
                                   KMI_UNPACR(0, 1), KMI_UNPACR(1, 1), KMI_ZERO_HALF(0), KMI_MVMUL(DOWN_8, 0),
                                   KMI_SET_Y(KMI_SOURCE_A, 1), KMI_SETC16(KMI_THREAD_KEEP_BANKS, 1),
                                   KMI_MVMUL(DOWN_8, 8)),
                             &trap));
    cr_assert_eq(engine->product.count, 2);
}

Test(batching, a_replay_wraps_round_the_buffer) {
    enum { FIRST = 30 << 14 };
#define STEPS                                                                                 \
    KMI_SFPLOAD(0, STAY, 0), KMI_VECTOR(SFPNOT, 0, 0, 0, 0), KMI_VECTOR(SFPIADD, 5, 0, 0, 5), \
        KMI_SFPSTORE(0, NEXT_VECTOR, 0)
    static uint32_t dst[KMI_TILE_VALUES];
    PASSES(STEPS, STEPS, STEPS);
    memcpy(dst, engine->dst, sizeof dst);
    PASSES(KMI_RECORD(4) | FIRST, STEPS, KMI_REPLAY(4) | FIRST, KMI_REPLAY(2) | FIRST, KMI_REPLAY(2));
    expect_same("Dst", engine->dst, dst, sizeof dst);
}
