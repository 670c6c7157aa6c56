/* The feed-forward block of a transformer: (silu(x gate) * (x up)) down. */
#include <komorebi/komorebi.h>
#include <math.h>

#include "kernels/swiglu.h"

enum { LARGEST = 65536 };

/* Two roundings to bfloat16 come to about 0.003 of a value, and the largest are a few times the average. */
#define ALLOWED_ERROR 0.04

typedef struct {
    uint32_t rows, columns;
    km_tensor_t *tensor;
    uint16_t *values;
} matrix_t;

typedef struct {
    matrix_t x, gate, up, down, hidden, y;
} block_t;

static size_t bytes_of(matrix_t matrix) { return sizeof *matrix.values * matrix.rows * matrix.columns; }

static matrix_t zeros(km_session_t *session, uint32_t rows, uint32_t columns) {
    matrix_t matrix = {.rows = rows, .columns = columns};
    KM_CHECK(
        km_tensor_create(session, KM_BFLOAT16, KM_TILED, 2, (uint32_t[]){rows, columns}, &matrix.tensor));
    matrix.values = malloc(bytes_of(matrix));
    if (!matrix.values) {
        fprintf(stderr, "swiglu: the host has no memory for %u x %u values\n", rows, columns);
        exit(1);
    }
    return matrix;
}

/* With a variance of 1 / inputs, which keeps the size of a vector that has that many values. */
static matrix_t random_matrix(km_session_t *session, uint32_t rows, uint32_t columns, uint32_t inputs) {
    matrix_t matrix = zeros(session, rows, columns);
    float span = sqrtf(12.0F / (float)inputs);
    for (size_t at = 0; at < (size_t)rows * columns; at++) {
        matrix.values[at] =
            km_bf16_from_float(span * (km_random_float(km_tensor_id(matrix.tensor), at) - 0.5F));
    }
    KM_CHECK(km_tensor_write(matrix.tensor, matrix.values, bytes_of(matrix)));
    return matrix;
}

static uint32_t tiles(uint32_t values) { return (values + KM_TILE_SIDE - 1) / KM_TILE_SIDE; }

static km_command_t product(km_session_t *session, uint32_t handler, matrix_t input, matrix_t weights,
                            matrix_t output) {
    return (km_command_t){
        .handler = handler,
        .group = {0, km_session_cores(session)},
        .args = {[INPUT] = km_tensor_id(input.tensor),
                 [WEIGHTS] = km_tensor_id(weights.tensor),
                 [OUTPUT] = km_tensor_id(output.tensor),
                 [BANDS] = tiles(input.rows),
                 [DEPTH] = tiles(input.columns),
                 [ACROSS] = tiles(output.columns)},
    };
}

static void run_on_card(km_session_t *session, const block_t *block) {
    km_program_t *program;
    km_run_t *run;
    KM_CHECK(km_program_create("swiglu", "kernels", &program));
    const uint32_t slot_pages[] = {
        [INPUT] = STEP, [WEIGHTS] = WEIGHTS_SLOT, [GATE] = WEIGHTS_SLOT, [OUTPUT] = STRIP};
    for (uint32_t buffer = INPUT; buffer <= OUTPUT; buffer++) {
        KM_CHECK(km_program_buffer(program, buffer, KM_BFLOAT16, SLOTS * slot_pages[buffer]));
    }
    KM_CHECK(km_session_load(session, program, &run));
    km_program_destroy(program);

    km_command_t expand = product(session, EXPAND, block->x, block->up, block->hidden);
    km_command_t contract = product(session, CONTRACT, block->hidden, block->down, block->y);
    expand.args[GATE] = km_tensor_id(block->gate.tensor);
    contract.flags = KM_ORDERED;
    KM_CHECK(km_run_set_deadline(run, KM_FOREVER));
    KM_CHECK(km_run_submit(run, &expand, NULL));
    KM_CHECK(km_run_submit(run, &contract, NULL));
    KM_CHECK(km_tensor_read(block->y.tensor, block->y.values, bytes_of(block->y)));
}

static void multiply_on_host(double *to, const double *vector, matrix_t matrix) {
    for (size_t column = 0; column < matrix.columns; column++) {
        to[column] = 0;
    }
    for (size_t row = 0; row < matrix.rows; row++) {
        for (size_t column = 0; column < matrix.columns; column++) {
            to[column] += vector[row] * km_bf16_to_float(matrix.values[row * matrix.columns + column]);
        }
    }
}

/* Relative to the token's hidden values, which its results are sums of. A NaN counts as infinite. */
static double token_error(const block_t *block, size_t token) {
    static double vector[LARGEST], gates[LARGEST], hidden[LARGEST];
    size_t width = block->x.columns;
    double squares = 0, worst = 0;
    for (size_t at = 0; at < width; at++) {
        vector[at] = km_bf16_to_float(block->x.values[token * width + at]);
    }
    multiply_on_host(gates, vector, block->gate);
    multiply_on_host(hidden, vector, block->up);
    for (size_t at = 0; at < block->hidden.columns; at++) {
        hidden[at] *= gates[at] / (1 + exp(-gates[at]));
        squares += hidden[at] * hidden[at];
    }
    multiply_on_host(vector, hidden, block->down);
    for (size_t at = 0; at < width; at++) {
        double error = fabs(km_bf16_to_float(block->y.values[token * width + at]) - vector[at]);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst / fmax(sqrt(squares / block->hidden.columns), 0.5);
}

int main(int count, char **words) {
    long sizes[] = {200, 300, 800};
    for (int at = 1; at < count; at++) {
        char *rest;
        long size = strtol(words[at], &rest, 10);
        if (at > 3 || *rest || size < 1 || size > LARGEST) {
            fprintf(stderr,
                    "swiglu: cannot use '%s'\nusage: swiglu [TOKENS [WIDTH [HIDDEN]]], each from 1 to %d\n",
                    words[at], LARGEST);
            return 2;
        }
        sizes[at - 1] = size;
    }
    uint32_t tokens = sizes[0], width = sizes[1], hidden = sizes[2];
    km_session_t *session;
    KM_CHECK(km_session_open(NULL, &session));
    block_t block;
    block.x = random_matrix(session, tokens, width, 1);
    block.gate = random_matrix(session, width, hidden, width);
    block.up = random_matrix(session, width, hidden, width);
    block.down = random_matrix(session, hidden, width, hidden);
    block.hidden = zeros(session, tokens, hidden);
    block.y = zeros(session, tokens, width);
    run_on_card(session, &block);
    km_session_close(session);

    double worst = 0;
    for (size_t token = 0; token < tokens; token++) {
        worst = fmax(worst, token_error(&block, token));
    }
    printf("%u tokens of %u values through %u hidden ones: relative error at worst %.1e, of %.1e allowed\n",
           tokens, width, hidden, worst, ALLOWED_ERROR);
    const matrix_t all[] = {block.x, block.gate, block.up, block.down, block.hidden, block.y};
    for (size_t at = 0; at < sizeof all / sizeof *all; at++) {
        free(all[at].values);
    }
    return worst <= ALLOWED_ERROR ? 0 : 1;
}
