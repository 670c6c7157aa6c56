/* Whole tiles between L1 and the registers. Values of 32 bits move as integers, which no unit alters. */
#include "device/tile/moves.h"

#include "device/tile/snapshot.h"

/* Dst takes only 32-bit values straight from the unpacker, and none transposed. The rest go through SrcA. */
static inline kmi_route_t route_of(kmi_format_t format, bool transposed) {
    kmi_route_t through = transposed ? KMI_INTO_SOURCE_TRANSPOSED : KMI_INTO_SOURCE;
    return format == KMI_FORMAT_INT32 ? KMI_INTO_DST : through;
}

__attribute__((noinline)) kmi_route_t kmi_prepare_load(kmi_format_t format, bool transposed) {
    kmi_route_t route = route_of(format, transposed);
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    kmi_aim_unpacker(0, format, route);
    if (route != KMI_INTO_DST) {
        kmi_move_exactly(true);
    }
    return route;
}

/* The unpacker has transposed each face by itself, so two of them still have to change places. */
static inline __attribute__((always_inline)) void move_source_to(uint32_t to, bool transposed) {
    uint32_t exchange = transposed ? 3 * KMI_FACE_ROWS : 0;
#pragma GCC unroll 8
    for (uint32_t row = 0; row < KMI_TILE_ROWS; row += 8) {
        bool is_off_diagonal = row >= KMI_FACE_ROWS && row < 3 * KMI_FACE_ROWS;
        kmi_push(KMI_MOVA2D(row, 0) + kmi_first_row(to) + (is_off_diagonal ? row ^ exchange : row));
    }
    KMI_ISSUE(KMI_REWIND(KMI_SOURCE_A));
}

void kmi_move_source_to(uint32_t to, bool transposed) { move_source_to(to, transposed); }

/* With the unpacker aimed. On the way to Dst it is set while the other units finish with that register. */
static inline __attribute__((always_inline)) void unpack_tile(uint32_t to, uint32_t address,
                                                              kmi_route_t route) {
    kmi_set_scalar(0, KMI_L1_UNITS(address));
    if (route == KMI_INTO_DST) {
        kmi_push(KMI_SETDMAREG(2, KMI_UNPACK_POSITION(kmi_first_row(to))));
        KMI_ISSUE(KMI_SETDMAREG(3, 0));
        KMI_ISSUE(KMI_HOLD_SETTINGS(KMI_WAIT_UNPACK_A));
        KMI_ISSUE(KMI_WRCFG(KMI_CONFIG_UNPACK_ADDRESS, 0));
        KMI_ISSUE(KMI_WRCFG(KMI_CONFIG_UNPACK_POSITION, 1));
        KMI_ISSUE(KMI_FIRST_TILES);
        KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
        KMI_ISSUE(KMI_UNPACR(0, 0));
        kmi_self()->unpacking = to;
    } else {
        KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_SCALAR | KMI_WAIT_ALL));
        KMI_ISSUE(KMI_WRCFG(KMI_CONFIG_UNPACK_ADDRESS, 0));
        KMI_ISSUE(KMI_FIRST_TILES);
        KMI_ISSUE(KMI_UNPACR(0, 1));
        move_source_to(to, route == KMI_INTO_SOURCE_TRANSPOSED);
    }
}

__attribute__((noinline)) void kmi_load_tile(uint32_t to, uint32_t address, kmi_format_t format,
                                             bool transposed) {
    unpack_tile(to, address, kmi_prepare_load(format, transposed));
}

static inline __attribute__((always_inline)) void pack_tile(uint32_t a, uint32_t units) {
    kmi_point_packer(kmi_first_row(a), units);
    KMI_ISSUE(KMI_PACK_TILE);
}

static void prepare_store(kmi_format_t format) {
    KMI_ISSUE(KMI_STALLWAIT(KMI_WAIT_ALL));
    kmi_aim_packer(format);
}

__attribute__((noinline)) void kmi_store_tile(uint32_t a, uint32_t address, kmi_format_t format) {
    prepare_store(format);
    pack_tile(a, KMI_L1_UNITS(address));
}

__attribute__((noinline)) void kmi_note_store(uint32_t a, uint32_t index, uint32_t page, uint32_t count,
                                              uint32_t address) {
    uint32_t state = kmi_self()->tile_kinds[a];
    kmi_self()->window_end = 0; /* its run may change */
    if (state & KMI_AS_LOADED) {
        return;
    }
    if (state & KMI_MISTYPED) {
        kmi_pass_mistyped(a, index, page, count);
    } else {
        kmi_extend_run(&KMI_PRESENT->contents[index].computed, index, page, count);
    }
    if (!(kmi_self()->unsealed >> index & 1)) {
        kmi_offer_seal(index, page, address);
    }
}

/* ---- The calls ----
 * Each has a form for any arguments, right or wrong, and a quick one that calls nothing. */

static __attribute__((noinline)) void load_checked(uint32_t to, uint32_t buffer, uint32_t page) {
    kmi_end_call();
    kmi_check_target(to);
    const kmi_buffer_t *tiles = kmi_buffer_of_tiles(buffer);
    uint32_t address = kmi_check_pages(buffer, KMI_CONSUMER, page, 1);
    kmi_enter_engine();
    kmi_load_tile(to, address, kmi_carrier_of(tiles), false);
    KMI_TILE_SHORTCUTS->loads |= 1U << buffer;
    kmi_end_call_setting(to, kmi_kind_of_load(buffer, page, 1));
}

void km_tile_load(uint32_t to, uint32_t buffer, uint32_t page) {
    KMI_NOTE_CALLER_FIRST();
    if (buffer >= KM_BUFFERS || to >= KM_TILE_REGISTERS) {
        load_checked(to, buffer, page);
        return;
    }
    kmi_mark_busy();
    kmi_held_tiles_t tiles = kmi_held_tiles(buffer, KMI_CONSUMER);
    uint32_t kind = KMI_FLOATS + kmi_holds_integers(tiles.dtype);
    uint32_t obstacles =
        (~KMI_TILE_SHORTCUTS->loads >> buffer & 1) | kmi_may_be_mistyped(buffer) | kmi_must_stop();
    uint32_t setting = KMI_SCRATCH->settings.unpackers[0];
    uint32_t address = kmi_tile_address(tiles, page);
    kmi_start_loads();
    if (page >= tiles.held || obstacles) {
        load_checked(to, buffer, page);
        return;
    }
    unpack_tile(to, address, setting & KMI_INTO_DST ? KMI_INTO_DST : KMI_INTO_SOURCE);
    kmi_self()->engine_working = true;
    kmi_end_call_setting(to, kind + KMI_AS_LOADED);
}

static __attribute__((noinline)) void store_checked(uint32_t a, uint32_t buffer, uint32_t page) {
    const kmi_buffer_t *tiles = kmi_buffer_of_tiles(buffer);
    kmi_check_storable(a, buffer, tiles);
    uint32_t address = kmi_check_pages(buffer, KMI_PRODUCER, page, 1);
    kmi_note_store(a, buffer, page, 1, address);
    kmi_begin_call();
    kmi_store_tile(a, address, kmi_carrier_of(tiles));
    KMI_TILE_SHORTCUTS->stores |= 1U << buffer;
    kmi_end_call();
}

/* The window takes in the reserved pages from the start of their run of results on. */
static __attribute__((noinline)) void store_and_open_window(uint32_t a, uint32_t buffer, uint32_t page) {
    if (buffer >= KM_BUFFERS || a >= KM_TILE_REGISTERS) {
        store_checked(a, buffer, page);
        return;
    }
    kmi_self_t *self = kmi_self();
    kmi_store_window_t *window = &KMI_SCRATCH->window;
    kmi_run_t *run = &KMI_PRESENT->contents[buffer].computed;
    kmi_held_tiles_t tiles = kmi_held_tiles(buffer, KMI_PRODUCER);
    uint32_t state = self->tile_kinds[a];
    uint32_t obstacles = (~KMI_TILE_SHORTCUTS->stores >> buffer & 1) |
                         ((state & ~KMI_AS_LOADED) ^ kmi_kind_in(&KMI_PRESENT->program.buffers[buffer]));
    kmi_start_loads();
    if (page >= tiles.held || obstacles) {
        store_checked(a, buffer, page);
        return;
    }
    uint32_t address = kmi_tile_address(tiles, page);
    uint32_t first = 0;
    uint32_t end = tiles.held;
    pack_tile(a, KMI_L1_UNITS(address));
    if (!(state & KMI_AS_LOADED)) {
        kmi_run_t results = kmi_extended_run(*run, tiles.passed + page, 1);
        kmi_set_run(run, results);
        first = (int32_t)(results.first - tiles.passed) > 0 ? results.first - tiles.passed : 0;
        end = results.end - tiles.passed;
    }
    *window = (kmi_store_window_t){first,
                                   end - first,
                                   KMI_L1_UNITS(address - (page - first) * tiles.stride),
                                   tiles.stride / KMI_L1_UNIT,
                                   buffer,
                                   state,
                                   run};
    self->engine_working = true;
    self->window_end = tiles.held;
    if (!(state & KMI_AS_LOADED) && !(self->unsealed >> buffer & 1)) {
        kmi_offer_seal(buffer, page, address);
    }
}

/* One instruction packs the whole tile, so the host may reset the processor at any point. */
static inline __attribute__((always_inline)) void store(uint32_t a, uint32_t buffer, uint32_t page) {
    kmi_store_window_t *window = &KMI_SCRATCH->window;
    uint32_t end = kmi_self()->window_end;
    uint32_t state = kmi_self()->tile_kinds[a % KM_TILE_REGISTERS];
    uint32_t place = page - window->first;
    uint32_t noted = window->noted;
    uint32_t differences = (buffer ^ window->buffer) | (state ^ window->state);
    uint32_t units = window->units + place * window->stride_units;
    kmi_start_loads();
    if (__builtin_expect(a >= KM_TILE_REGISTERS || page >= end || place > noted || differences, false)) {
        store_and_open_window(a, buffer, page);
        return;
    }
    pack_tile(a, units);
    if (place == noted) {
        window->noted = place + 1;
        ++*(volatile uint32_t *)&window->run->end;
    }
}

KMI_IN_TILE_LOOP void km_tile_store(uint32_t a, uint32_t buffer, uint32_t page) {
    KMI_NOTE_CALLER_FIRST();
    store(a, buffer, page);
}

void km_tile_store_block(uint32_t first, km_tiles_t to, uint32_t rows, uint32_t columns) {
    KMI_NOTE_CALLER();
    uint32_t pitch = kmi_pitch_of(to, columns);
    kmi_check_registers(first, rows, columns);
    kmi_buffer(to.buffer);
    kmi_check_pages(to.buffer, KMI_PRODUCER, to.page, kmi_pages_spanned(rows, pitch, columns, 1));
    for (; rows > 0; rows--, to.page += pitch) {
        for (uint32_t column = 0; column < columns; column++) {
            store(first++, to.buffer, to.page + column);
        }
    }
}

const uint32_t *kmi_tile_snapshot(uint32_t a, bool *is_integer) {
    *is_integer = kmi_check_source(a, KMI_ANY_KIND) == KMI_INTEGERS;
    kmi_begin_call();
    kmi_store_tile(a, (uintptr_t)KMI_SCRATCH->tiles[0], KMI_FORMAT_INT32);
    kmi_finish_engine();
    kmi_end_call();
    return KMI_SCRATCH->tiles[0];
}
