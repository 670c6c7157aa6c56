#include <komorebi/device/block.h>

/* Any rank: each axis of the grid before the last two picks a matrix. */
static km_tile_ref_t tile_in(const km_tensor_t *x, uint32_t rank, int32_t row, int32_t column) {
    return rank == 2 ? km_tile_of(x, row, column) : km_tile_of(x, km_program_id(0), row, column);
}

void shared(const km_tensor_t *a, const km_tensor_t *b, km_tensor_t *c, uint32_t rank, bool transposed,
            uint32_t spare) {
    KM_EACH_PRODUCT_TILE (sum, tile_in(a, rank, 0, 0), tile_in(b, rank, 0, 0), .spare = spare,
                          .transposed = transposed) {
        km_block_store(sum.in, tile_in(c, rank, sum.row, sum.column));
    }
}

void by_tiles(const km_tensor_t *a, const km_tensor_t *b, km_tensor_t *c) {
    int32_t row = km_program_id(0), column = km_program_id(1);
    km_tile_fill(0, 0);
    for (int32_t depth = 0; depth < km_tiles_across(a); depth++) {
        km_block_matmul(0, km_tile_of(a, row, depth), km_tile_of(b, depth, column));
    }
    km_block_store(0, km_tile_of(c, row, column));
}

/* c = 1 + a x b in blocks of 2 x 3 tiles, in two halves of the depth. `c` may be the larger. */
void by_blocks(const km_tensor_t *a, const km_tensor_t *b, km_tensor_t *c, bool transposed) {
    int32_t top = 2 * km_program_id(0), left = 3 * km_program_id(1), half = km_tiles_across(a) / 2 + 1;
    for (uint32_t place = 0; place < 6; place++) {
        km_tile_fill(1 + place, 1);
    }
    for (int32_t depth = 0; depth < 2 * half; depth += half) {
        if (transposed) {
            km_block_matmul_block_transposed(1, km_tile_of(a, top, depth), km_tile_of(b, left, depth), 2,
                                             half, 3);
        } else {
            km_block_matmul_block(1, km_tile_of(a, top, depth), km_tile_of(b, depth, left), 2, half, 3);
        }
    }
    for (uint32_t place = 0; place < 6; place++) {
        km_block_store(1 + place, km_tile_of(c, top + place / 3, left + place % 3));
    }
}

/* The last 2 x 3 tiles of the product, over the second and third tiles of the depth, and then all of it. The
 * loops use a spare register, loads and more elements than the cache then holds. */
void twice(const km_tensor_t *a, const km_tensor_t *b, km_tensor_t *part, km_tensor_t *whole,
           const km_int32_tensor_t *ones) {
    enum { SPARE = 7 };
    km_tile_fill(SPARE, 5);
    KM_EACH_PRODUCT_TILE (sum, km_tile_of(a, km_tiles_down(a) - 2, 1),
                          km_tile_of(b, 1, km_tiles_across(b) - 3), .depth = 2, .spare = 1) {
        km_tile_add(sum.in, sum.in, SPARE);
        km_block_store(sum.in, km_tile_of(part, sum.row, sum.column));
    }
    KM_EACH_PRODUCT_TILE (sum, km_tile_of(a, 0, 0), km_tile_of(b, 0, 0), .spare = 1) {
        int32_t total = 0;
        for (int32_t row = 0; row < km_extent(ones, 0); row++) {
            total += km_get(ones, row, 0);
        }
        km_block_load(SPARE, km_tile_of(whole, sum.row, sum.column), 0);
        km_tile_scale_add(sum.in, SPARE, (float)total, sum.in);
        km_block_store(sum.in, km_tile_of(whole, sum.row, sum.column));
    }
}

/* The operand has only just been stored. */
void square_of_twos(km_tensor_t *a, km_tensor_t *c) {
    km_tile_fill(0, 2);
    km_block_store(0, km_tile_of(a, 0, 0));
    km_block_matmul_block(0, km_tile_of(a, 0, 0), km_tile_of(a, 0, 0), 1, 1, 1);
    km_block_store(0, km_tile_of(c, 0, 0));
}

/* One program's eight sums fill the registers, unless some are spare. */
void biased(const km_tensor_t *a, const km_tensor_t *b, const km_tensor_t *bias, km_tensor_t *c,
            uint32_t spare) {
    KM_EACH_PRODUCT_TILE (sum, km_tile_of(a, 0, 0), km_tile_of(b, 0, 0), .spare = spare) { /* BIASED */
        km_block_broadcast_row(7, km_place_of(bias, 32 * sum.column + 3), 0);
        km_tile_add(sum.in, sum.in, 7);
        km_block_store(sum.in, km_tile_of(c, sum.row, sum.column));
    }
}

/* The load borrows two registers that hold later sums. */
void borrowing(const km_tensor_t *a, const km_tensor_t *b, km_tensor_t *c) {
    KM_EACH_PRODUCT_TILE (sum, km_tile_of(a, 0), km_tile_of(b, 0), .depth = 0) { /* BORROWING */
        km_block_store(sum.in, km_tile_of(c, sum.row, sum.column));
        km_block_load_at(sum.in, km_place_of(b, 1, 1), 0);
    }
}

void slip(const km_tensor_t *a, const km_tensor_t *b, int32_t which) {
    km_shared_product_t product = {.left = km_tile_of(a, 0, 0), .right = km_tile_of(b, 0, 0)};
    km_product_tile_t tile;
    bool is_odd = km_program_id(0) == 1;
    switch (which) {
    case 0: product.spare = 8; break;
    case 1: km_product_next(&tile); break;      /* NOT_BEGUN */
    case 2: km_product_begin(&product); return; /* NEVER_ENDED */
    case 3: km_product_begin(&product); break;
    case 4: product.depth = is_odd ? 1 : 0; break;
    case 5:
        if (is_odd) {
            return;
        }
        break;
    case 6: km_block_matmul_block(2, product.left, product.right, 2, 1, 4); break; /* TOO_MANY */
    case 7: km_block_matmul_block(0, product.left, product.right, 1, 1, 1); break; /* UNSET */
    default: break;
    }
    km_product_begin(&product);      /* BEGIN */
    while (km_product_next(&tile)) { /* NEXT */
    }
}

/* Only the first programs multiply, but they expect to compete for DRAM with all the others. */
void crowded(const km_tensor_t *a, const km_tensor_t *b, km_tensor_t *c, uint32_t rank, bool transposed,
             uint32_t spare) {
    if (km_program_id(0) == 0) {
        shared(a, b, c, rank, transposed, spare);
    }
}
