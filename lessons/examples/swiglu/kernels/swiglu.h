/* What the host and the kernels agree on. */
#ifndef SWIGLU_H
#define SWIGLU_H

#include <komorebi/command.h>

enum { EXPAND, CONTRACT }; /* handlers */

/* Buffers, and the arguments that name their tensors. Only EXPAND has a GATE. */
enum { INPUT, WEIGHTS, GATE, OUTPUT };

/* Arguments, in tiles: the input is BANDS x DEPTH, and the output BANDS x ACROSS. */
enum { BANDS = OUTPUT + 1, DEPTH, ACROSS };

enum { STRIP = 4 }; /* tiles side by side; half the registers */

/* A push or a pop idles the engine, so the inner dimension is handed over in steps of several tiles. With two
 * slots a buffer, one fills while the other is used. */
enum { STEP = 8, WEIGHTS_SLOT = STEP * STRIP, SLOTS = 2 };

static inline uint32_t step_depth(const km_command_t *command, uint32_t done) {
    return command->args[DEPTH] - done < STEP ? command->args[DEPTH] - done : STEP;
}

typedef struct {
    uint32_t band, column, tiles;
} strip_t;

/* The strips are dealt to the cores in turn. Finds this core's next one, and is false if there is none. */
static inline bool find_strip(const km_command_t *command, uint32_t rank, uint32_t turn, strip_t *strip) {
    uint32_t index = rank + turn * command->group.count;
    uint32_t bands = command->args[BANDS], across = command->args[ACROSS];
    uint32_t column = index / bands * STRIP;
    *strip = (strip_t){index % bands, column, column + STRIP <= across ? STRIP : across - column};
    return column < across;
}

#endif
