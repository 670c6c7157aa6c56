#include "tests/conformance/tiles.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/names.h"

#define SIGNATURE_OF_CALL(name, operands, result, ...) {#name, operands, result},
const signature_t signatures[CALLS] = {EACH_CALL(SIGNATURE_OF_CALL)};

enum { MOST_BLOCK_PAGES = 16 };

static uint32_t row_length;

void reload_tiles(uint32_t phases, uint32_t length) {
    if (rig.run) {
        OK(km_run_stop(rig.run));
    }
    km_program_t *program = program_in("tests/conformance/tile_kernels");
    for (km_dtype_t dtype = 0; dtype < (km_dtype_t)TYPES; dtype++) {
        OK(km_program_buffer(program, TILES_IN + dtype, dtype, MOST_BLOCK_PAGES));
        OK(km_program_buffer(program, RIGHT_IN + dtype, dtype, MOST_BLOCK_PAGES));
        OK(km_program_buffer(program, TILES_OUT + dtype, dtype, REGISTERS));
        OK(km_program_buffer_bytes(program, ROWS_IN + dtype, dtype, length * kmi_dtype_bytes(dtype),
                                   ROW_PAGES));
        OK(km_program_buffer_bytes(program, ROWS_OUT + dtype, dtype, length * kmi_dtype_bytes(dtype),
                                   ROW_PAGES));
    }
    OK(km_program_fidelity(program, phases));
    load(program);
    row_length = length;
}

void open_tiles(void) {
    open_rig();
    reload_tiles(4, USUAL_ROW_LENGTH);
}

void close_tiles(void) {
    free_values();
    close_rig();
}

/* A stream's tensor: `pages` tiles, or rows if the buffer has those. */
typedef struct {
    km_tensor_t *tensor;
    km_dtype_t dtype;
    size_t count;
} stream_t;

static stream_t open_stream(uint32_t buffer, size_t pages, const uint32_t *values) {
    bool has_rows = buffer >= ROWS_IN && buffer < RIGHT_IN;
    stream_t stream = {.dtype = buffer % TYPES, .count = pages * (has_rows ? row_length : TILE)};
    stream.tensor = has_rows ? TENSOR(stream.dtype, KM_ROWS, pages, row_length)
                             : TENSOR(stream.dtype, KM_TILED, pages * SIDE, SIDE);
    if (values && stream.dtype == KM_BFLOAT16) {
        uint16_t *halves = (uint16_t *)new_values(stream.count);
        for (size_t at = 0; at < stream.count; at++) {
            halves[at] = values[at] >> 16;
        }
        OK(km_tensor_write(stream.tensor, halves, stream.count * sizeof *halves));
    } else if (values) {
        OK(km_tensor_write(stream.tensor, values, stream.count * sizeof *values));
    }
    return stream;
}

static uint32_t *read_stream(stream_t stream) {
    uint32_t *values = new_values(stream.count);
    OK(km_tensor_read(stream.tensor, values, stream.count * kmi_dtype_bytes(stream.dtype)));
    for (size_t at = stream.count; stream.dtype == KM_BFLOAT16 && at-- > 0;) {
        uint16_t half;
        memcpy(&half, (const char *)values + at * sizeof half, sizeof half);
        values[at] = (uint32_t)half << 16;
    }
    return values;
}

static km_handle_t start(handler_t handler, const work_t *work, size_t rounds,
                         const uint32_t *const inputs[2], stream_t streams[STREAMS]) {
    km_command_t command = COMMAND(handler, 0, rounds < 16 ? 1 : 4, 0, 0);
    for (size_t at = 0; at < STREAMS; at++) {
        streams[at] = (stream_t){0};
        if (work->pages[at]) {
            streams[at] =
                open_stream(work->buffers[at], rounds * work->pages[at], at < FIRST_OUT ? inputs[at] : NULL);
            command.args[at] = km_tensor_id(streams[at].tensor);
        }
    }
    memcpy(command.args + STREAMS, work, sizeof *work);
    return submit(command);
}

/* Gives the first stream out, and the second in `other` if there is one. */
static uint32_t *run_work(handler_t handler, const work_t *work, size_t rounds, const uint32_t *first,
                          const uint32_t *second, uint32_t **other) {
    stream_t streams[STREAMS];
    OK(wait_for(start(handler, work, rounds, (const uint32_t *[]){first, second}, streams)));
    uint32_t *results = read_stream(streams[FIRST_OUT]);
    if (other) {
        *other = read_stream(streams[FIRST_OUT + 1]);
    }
    for (size_t at = 0; at < STREAMS; at++) {
        km_tensor_destroy(streams[at].tensor);
    }
    return results;
}

static work_t work_of_call(const call_t *call, uint32_t to) {
    work_t work = {
        .buffers = {TILES_IN + KM_FLOAT32, TILES_IN + KM_INT32, TILES_OUT + KM_FLOAT32,
                    TILES_OUT + KM_UINT32},
        .call = {to, 0, 1, 2, .bits = call->bits, .first = call->first, .second = call->second},
    };
    const signature_t *signature = &signatures[call->call];
    for (size_t at = 0; signature->operands[at]; at++) {
        work.call.integers_in |= (call->on_integers || signature->operands[at] == 'i') << at;
    }
    work.call.integers_out =
        (work.call.integers_in & ~(1 << to)) | (call->on_integers || signature->result == 'i') << to;
    return work;
}

uint32_t *apply(call_t call) {
    size_t count = strlen(signatures[call.call].operands);
    work_t work = work_of_call(&call, 6);
    uint32_t *inputs = new_values(call.tiles * count * TILE);
    for (size_t page = 0; page < call.tiles * count; page++) {
        memcpy(inputs + page * TILE, call.operands[page % count] + page / count * TILE,
               TILE * sizeof *inputs);
    }
    work.pages[0] = count;
    work.pages[1] = work.call.integers_in ? count : 0;
    work.pages[FIRST_OUT] = 1;
    work.buffers[FIRST_OUT] = work.buffers[FIRST_OUT + (work.call.integers_out >> 6)];
    work.call.integers_out = 0;
    work.call.first_stored = 6;
    return run_work(call.call, &work, call.tiles, inputs, inputs, NULL);
}

uint32_t *registers_after(call_t call, uint32_t to, const uint32_t *registers) {
    work_t work = work_of_call(&call, to);
    uint32_t *integers;
    memset(work.pages, REGISTERS, sizeof work.pages);
    uint32_t *after = run_work(call.call, &work, 1, registers, registers, &integers);
    for (size_t tile = 0; tile < REGISTERS; tile++) {
        if (work.call.integers_out >> tile & 1) {
            memcpy(after + tile * TILE, integers + tile * TILE, TILE * sizeof *after);
        }
    }
    return after;
}

uint32_t *convert_tiles(const uint32_t *values, size_t tiles, km_dtype_t from, km_dtype_t to) {
    work_t work = {.buffers = {TILES_IN + from, 0, TILES_OUT + to}, .pages = {1, 0, 1}};
    return run_work(MOVE, &work, tiles, values, NULL, NULL);
}

uint32_t *tile_from_rows(const uint32_t *values, km_dtype_t dtype, uint32_t rows, uint32_t column) {
    km_dtype_t wide = dtype == KM_BFLOAT16 ? KM_FLOAT32 : dtype;
    work_t work = {{ROWS_IN + dtype, 0, TILES_OUT + wide}, {ROW_PAGES, 0, 1}, .move = {rows, column}};
    return run_work(MOVE, &work, 1, values, NULL, NULL);
}

uint32_t *rows_from_tile(const uint32_t *values, km_dtype_t dtype, uint32_t rows, uint32_t column) {
    work_t work = {{TILES_IN + dtype, 0, ROWS_OUT + dtype}, {1, 0, ROW_PAGES}, .move = {rows, column}};
    return run_work(MOVE, &work, 1, values, NULL, NULL);
}

uint32_t *tile_from_column(const uint32_t *values, km_dtype_t dtype, uint32_t rows, int32_t column) {
    km_dtype_t wide = dtype == KM_BFLOAT16 ? KM_FLOAT32 : dtype;
    work_t work = {{ROWS_IN + dtype, 0, TILES_OUT + wide, TILES_OUT + KM_UINT32},
                   {ROW_PAGES, 0, 1, 1},
                   .move = {rows, column}};
    uint32_t *other;
    uint32_t *tile = run_work(LOAD_AT, &work, 1, values, NULL, &other);
    for (uint32_t at = 0; at < TILE; at++) {
        if (other[at] != 7 + at) {
            cr_assert_fail("the load has changed register 0");
        }
    }
    return tile;
}

uint32_t *tile_with_row(const uint32_t *values, km_dtype_t dtype, uint32_t row, uint32_t to_row) {
    work_t work = {{TILES_IN + dtype, 0, TILES_OUT + dtype}, {2, 0, 1}, .row = {row, to_row}};
    return run_work(STORE_ROW, &work, 1, values, NULL, NULL);
}

uint32_t *tile_of_row(const uint32_t *values, km_dtype_t dtype, uint32_t row) {
    work_t work = {{TILES_IN + dtype, 0, TILES_OUT + dtype}, {3, 0, 1}, .row = {.from = row}};
    return run_work(BROADCAST_ROW, &work, 1, values, NULL, NULL);
}

static work_t work_of_product(const product_t *product) {
    uint8_t results = product->rows * product->columns;
    return (work_t){
        .buffers = {TILES_IN + product->left_type, RIGHT_IN + product->right_type, TILES_OUT + KM_FLOAT32},
        .pages = {product->rows * product->depth, product->depth * product->columns, results},
        .product = {(REGISTERS - results) / 2, product->rows, product->depth, product->columns,
                    product->transposed, product->as_block, product->start},
    };
}

uint32_t *multiply(product_t product) {
    work_t work = work_of_product(&product);
    return run_work(PRODUCT, &work, 1, product.left, product.right, NULL);
}

km_handle_t start_endless(product_t product, uint32_t number) {
    work_t work = work_of_product(&product);
    stream_t streams[STREAMS];
    work.number = number;
    return start(ENDLESS, &work, 1, (const uint32_t *[]){product.left, product.right}, streams);
}

km_status_t make_mistake(mistake_t mistake) {
    stream_t streams[STREAMS];
    return wait_for(start(MISTAKE, &(work_t){.number = mistake}, 1, NULL, streams));
}
