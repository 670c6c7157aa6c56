/* Kernels that load the tile after a vector's last: by mistake, and with good reason. */
#include <komorebi/device/block.h>

enum { SIDE = KM_TILE_SIDE };

/* ---- Mistakes ---- */

static void load_bias(uint32_t to, const km_tensor_t *bias, int32_t column) {
    km_block_load(to, km_tile_of(bias, column), 0); /* BY_COLUMN */
}

void spread(int how, const km_tensor_t *bias, km_tensor_t *x) {
    km_tile_ref_t tile = km_tile_of(x, km_program_id(0), km_program_id(1));
    load_bias(1, bias, km_program_id(1));
    km_tile_spread_row(2, 1, 0);
    km_block_load(0, tile, 0);
    switch (how) {
    case 0: km_tile_add(0, 0, 2); break;
    case 1: km_tile_int_add(0, 2, 0); break;
    case 2: km_tile_copy(0, 2); break;
    case 3:
        km_tile_fill(3, 0);
        km_tile_mul_add(2, 0, 0, 2);
        km_tile_gelu(1, 2);
        km_tile_scale(0, 1, 2);
        break;
    default:
        km_tile_add(0, 0, 2);
        km_block_store_nearest(0, 1, tile);
        return;
    }
    km_block_store(0, tile);
}

void in_a_product(const km_tensor_t *a, const km_tensor_t *b, const km_tensor_t *bias, km_tensor_t *c) {
    KM_EACH_PRODUCT_TILE (sum, km_tile_of(a, 0, 0), km_tile_of(b, 0, 0), .spare = 1) {
        load_bias(7, bias, sum.column);
        km_tile_spread_row(7, 7, 0);
        km_tile_add(sum.in, sum.in, 7);
        km_block_store(sum.in, km_tile_of(c, sum.row, sum.column));
    }
}

/* The stores come long after the loads, and a right one comes between. */
void loaded_first(const km_tensor_t *bias, km_tensor_t *x) {
    for (int32_t column = 0; column < 2; column++) {
        load_bias(4 + column, bias, column);
        km_tile_spread_row(4 + column, 4 + column, 0);
    }
    for (int32_t column = 0; column < 2; column++) {
        km_block_load(0, km_tile_of(x, 0, column), 0);
        km_tile_add(0, 0, 4 + column);
        km_block_store(0, km_tile_of(x, 0, column));
    }
}

void not_spread(const km_tensor_t *bias, km_tensor_t *x) {
    for (int32_t tile = 0; tile < km_tiles(x); tile++) {
        km_block_load(0, km_tile_of(x, tile), 0);
        load_bias(1, bias, tile % km_tiles_across(x));
        km_tile_add(0, 0, 1);
        km_block_store(0, km_tile_of(x, tile));
    }
}

/* ---- Right programs ---- */

/* A bias with no call for it, in a block that overhangs. The columns go from the right, so that the store to
 * column 1 follows the spread of tile 1's first row. */
void by_rows_of_tiles(const km_tensor_t *bias, km_tensor_t *x) {
    for (int32_t column = SIDE; column >= 0; column--) {
        km_block_load(1, km_tile_of(bias, column / SIDE), 0);
        km_tile_spread_row(column == SIDE ? 2 : 1, 1, column % SIDE);
        if (column < km_tiles_across(x)) {
            km_block_load(0, km_tile_of(x, 0, column), 0);
            km_tile_add(0, 0, 1);
            km_block_store(0, km_tile_of(x, 0, column));
        }
    }
}

/* One loop serves a matrix and a vector, which never meet. The registers change places at each turn. */
void side_by_side(km_tensor_t *vector, km_tensor_t *x) {
    for (int32_t tile = 0; tile < km_tiles(x); tile++) {
        uint32_t of_vector = tile % 2, of_x = 1 - of_vector;
        km_block_load(of_x, km_tile_of(x, tile), 0);
        km_block_load(of_vector, km_tile_of(vector, tile), 0);
        km_tile_scale_add(of_vector, of_vector, 1, of_vector);
        km_block_store(of_vector, km_tile_of(vector, tile));
        km_tile_add_scalar(of_vector, of_x, 1);
        km_tile_max_scalar(of_vector, of_vector, 0);
        km_block_store(of_vector, km_tile_of(x, tile));
    }
}

/* The matrix takes a vector that ends early, and meanwhile one of its own width is copied with overhang. */
void two_vectors(const km_tensor_t *early, km_tensor_t *wide, km_tensor_t *x) {
    for (int32_t column = 0; column < km_tiles_across(x); column++) {
        km_block_load(0, km_tile_of(early, column), 0);
        km_tile_spread_row(0, 0, 0);
        km_block_load(1, km_tile_of(wide, column), 0);
        km_block_store(1, km_tile_of(wide, column));
        km_block_store(0, km_tile_of(x, 0, column));
    }
}

/* The place of column 1 lies at the start of the tile after the vector's last. */
void shifted(const km_tensor_t *bias, km_tensor_t *x) {
    for (int32_t column = 0; column < km_tiles_across(x); column++) {
        km_block_broadcast_row(0, km_place_of(bias, SIDE * column + KM_TILE_ELEMENTS - SIDE), 7);
        km_block_store(0, km_tile_of(x, 0, column));
    }
}

/* Only the first column of tiles takes the vector. */
void selected(const km_tensor_t *bias, km_tensor_t *x) {
    for (int32_t column = 0; column < km_tiles_across(x); column++) {
        km_block_load(0, km_tile_of(x, 0, column), 0);
        km_block_load(1, km_tile_of(bias, column), 0);
        km_tile_int_fill(2, column == 0);
        km_tile_select(0, 2, 1, 0);
        km_block_store(0, km_tile_of(x, 0, column));
    }
}
