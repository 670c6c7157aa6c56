/* Brings in the strip's band of the input and the weights that it meets, a step at a time. */
#include <komorebi/device/reader.h>

#include "swiglu.h"

static void read_step(const km_command_t *command, strip_t strip, uint32_t done) {
    const uint32_t *args = command->args;
    uint32_t depth = step_depth(command, done), last = command->handler == EXPAND ? GATE : WEIGHTS;
    km_read_pages(args[INPUT], strip.band * args[DEPTH] + done, depth, km_buffer_reserve(INPUT, STEP));
    for (uint32_t matrix = WEIGHTS; matrix <= last; matrix++) {
        char *to = km_buffer_reserve(matrix, WEIGHTS_SLOT);
        uint32_t layer_bytes = STRIP * km_buffer_stride(matrix);
        for (uint32_t layer = done; layer < done + depth; layer++, to += layer_bytes) {
            km_read_pages(args[matrix], layer * args[ACROSS] + strip.column, strip.tiles, to);
        }
    }
    km_read_barrier();
    km_buffer_push(INPUT, STEP);
    for (uint32_t matrix = WEIGHTS; matrix <= last; matrix++) {
        km_buffer_push(matrix, WEIGHTS_SLOT);
    }
}

static bool read_strips(const km_command_t *command) {
    strip_t strip;
    for (uint32_t turn = 0; find_strip(command, km_rank(command), turn, &strip); turn++) {
        for (uint32_t done = 0; done < command->args[DEPTH]; done += STEP) {
            read_step(command, strip, done);
        }
    }
    return true;
}

void kernel_main(void) { km_reader_run(read_strips); }
