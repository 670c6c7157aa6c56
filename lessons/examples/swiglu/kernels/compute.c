/* One product or two for each strip, and the activation while they are still in the registers. */
#include <komorebi/device/compute.h>

#include "swiglu.h"

enum { GATES = 0, SUMS = STRIP }; /* the first tile register of each product */

static void multiply_step(uint32_t first, uint32_t matrix, km_product_t product) {
    product.right = (km_tiles_t){.buffer = matrix, .pitch = STRIP};
    km_buffer_wait(matrix, WEIGHTS_SLOT);
    km_tile_product(first, &product);
}

static void multiply_strip(const km_command_t *command, uint32_t tiles) {
    km_product_t product = {.left = {.buffer = INPUT}, .rows = 1, .columns = tiles};
    for (uint32_t done = 0; done < command->args[DEPTH]; done += STEP) {
        product.depth = step_depth(command, done);
        product.accumulates = done > 0;
        km_buffer_wait(INPUT, STEP);
        multiply_step(SUMS, WEIGHTS, product);
        if (command->handler == EXPAND) {
            multiply_step(GATES, GATE, product);
            km_buffer_pop(GATE, WEIGHTS_SLOT);
        }
        km_buffer_pop(WEIGHTS, WEIGHTS_SLOT);
        km_buffer_pop(INPUT, STEP);
    }
}

static void finish_strip(uint32_t tiles, bool gated) {
    km_buffer_reserve(OUTPUT, STRIP);
    for (uint32_t tile = 0; tile < tiles; tile++) {
        if (gated) {
            km_tile_silu(GATES + tile, GATES + tile);
            km_tile_mul(SUMS + tile, SUMS + tile, GATES + tile);
        }
        km_tile_store(SUMS + tile, OUTPUT, tile);
    }
    km_buffer_push(OUTPUT, STRIP);
}

static bool compute_strips(const km_command_t *command) {
    strip_t strip;
    for (uint32_t turn = 0; find_strip(command, km_rank(command), turn, &strip); turn++) {
        multiply_strip(command, strip.tiles);
        finish_strip(strip.tiles, command->handler == EXPAND);
    }
    return true;
}

void kernel_main(void) { km_compute_run(compute_strips); }
