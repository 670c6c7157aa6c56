/* What the timed engine charges for unpacking and packing. */
#include <criterion/criterion.h>

#include "firmware/tensix.h"
#include "host/virtual/timed/engine.h"

static void configure(kmi_engine_time_t *engine, uint32_t word, uint32_t value) {
    kmi_engine_time_push(engine, KMI_SETDMAREG(0, value & 0xFFFF), 0);
    kmi_engine_time_push(engine, KMI_SETDMAREG(1, value >> 16), 0);
    kmi_engine_time_push(engine, KMI_WRCFG(word, 0), 0);
}

Test(unpackers, and_the_packer_move_narrow_tiles_at_the_published_rates) {
    for (kmi_format_t format = KMI_FORMAT_BFLOAT16; format <= KMI_FORMAT_BFLOAT4; format++) {
        kmi_engine_time_t engine = {0};
        uint64_t busy[KMI_ENGINE_KINDS] = {0};
        configure(&engine, KMI_CONFIG_UNPACK_INPUT, KMI_UNPACK_INPUT(format));
        configure(&engine, KMI_CONFIG_PACK_FORMATS, KMI_PACK_FORMATS(format));
        kmi_engine_time_push(&engine, KMI_SET_COUNT(KMI_SOURCE_A, KMI_TILE_VALUES), 0);
        kmi_engine_time_push(&engine, KMI_UNPACR(0, 1), 0);
        for (uint32_t row = 0; row < KMI_TILE_ROWS; row += 4) {
            kmi_engine_time_push(&engine, KMI_PACR(0, 0, 0), 0);
        }
        kmi_engine_time_take_busy(&engine, busy);
        cr_expect_eq(busy[KMI_ENGINE_UNPACK], 19);
        cr_expect_eq(busy[KMI_ENGINE_PACK], format == KMI_FORMAT_BFLOAT16 ? 27 : 28);
    }
}

Test(unpackers, hold_their_thread_for_two_cycles) {
    kmi_engine_time_t engine = {0};
    kmi_engine_time_push(&engine, KMI_SET_COUNT(KMI_SOURCE_A | KMI_SOURCE_B, KMI_TILE_VALUES), 0);
    uint64_t before = engine.gate;
    kmi_engine_time_push(&engine, KMI_UNPACR(0, 1), 0);
    kmi_engine_time_push(&engine, KMI_UNPACR(1, 1), 0);
    cr_expect_eq(engine.gate - before, 4);
}
