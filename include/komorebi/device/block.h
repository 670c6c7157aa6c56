/* For block kernels: a plain C function that km_launch calls once for each program of a grid, and that works
 * on whole tiles of 32x32 values.
 *
 *     void saxpy(float a, const km_float32_tensor_t *x, km_float32_tensor_t *y) {
 *         KM_EACH_TILE (tile, BLOCK) {
 *             km_block_load(0, km_tile_of(x, tile), 0);
 *             km_block_load(1, km_tile_of(y, tile), 0);
 *             km_tile_scale_add(1, 0, a, 1);
 *             km_block_store(1, km_tile_of(y, tile));
 *         }
 *     }
 *
 * All that loop.h says and declares holds here too, with programs for indices and tiles for elements. So do
 * the registers and calls of tile.h, except those that name a buffer: the calls below take their place. A
 * program must set a register before it reads it. There is nothing to wait for and no barrier to write. */
#ifndef KOMOREBI_DEVICE_BLOCK_H
#define KOMOREBI_DEVICE_BLOCK_H

#include <komorebi/device/loop.h>
#include <komorebi/device/tile.h>

#ifdef __cplusplus
extern "C" {
#endif

/* This program's place on an axis of the grid, 0 to 3, and how many places that axis has. */
KMI_INLINE int32_t km_program_id(uint32_t axis) { return km_index(axis); }
KMI_INLINE uint32_t km_program_count(uint32_t axis) { return km_index_count(axis); }

/* Declares `tile`, and runs it through this program's block of `size` consecutive tile numbers. */
// NOLINTBEGIN(bugprone-macro-parentheses): a new variable's name cannot be parenthesised
#define KM_EACH_TILE(tile, size) \
    for (int32_t tile = km_program_id(0) * (size), tile##_end = tile + (size); tile < tile##_end; tile++)
// NOLINTEND(bugprone-macro-parentheses)

/* ---- Naming tiles ----
 * A tensor of either layout is seen as tiles over its last two dimensions; one of a single dimension has
 * 1,024 consecutive values in each, by rows, so a bias goes with a matrix through km_block_broadcast_row and
 * not through these; it is a fault to store the fill that it would get instead. KM_TILED is the faster. */

/* A plain value, good until the program ends. Its members are the library's. */
typedef struct {
    kmi_array_t *array;
    uint32_t number;
} km_tile_ref_t;

/* km_tile_of(x, number) counts through all of a tensor's tiles, by rows. km_tile_of(x, ..., row, column)
 * takes one index for each dimension, of which the last two count tiles. It is no fault to name a tile
 * beyond an edge: all of it is masked. But an index before the last two must lie inside the shape. */
#define km_tile_of(tensor, ...) kmi_tile_of(KMI_ARRAY(tensor), KMI_INDICES(__VA_ARGS__))

/* How many tiles a tensor has in all, down its rows, and across its columns, each as an int32_t. */
#define km_tiles(tensor) kmi_launch_tiles(KMI_ARRAY(tensor), 0)
#define km_tiles_down(tensor) kmi_launch_tiles(KMI_ARRAY(tensor), 1)
#define km_tiles_across(tensor) kmi_launch_tiles(KMI_ARRAY(tensor), 2)

/* ---- Between tensors and registers ----
 * Tensors of int32 and uint32 give and take integers; all others, floats. */

/* Elements beyond the tensor's edges become `fill`, or the nearest that the tensor's dtype has: 0 suits a
 * sum, and -KM_INFINITY a maximum. With block floats it is kept as a float32. */
KMI_INLINE void km_block_load(uint32_t to, km_tile_ref_t tile, double fill);

/* Elements beyond the edges are left out. A fault if the tensor is const. To bfloat16 it rounds ties
 * away from zero as km_tile_store does, but it keeps NaN, -0 and denormals; a tile with one is slower. To
 * block floats it rounds as km_tile_store does, and what lies beyond the edges decides no exponent. */
void km_block_store(uint32_t a, km_tile_ref_t tile);

/* Stores `count` registers from `first` on, as that tile and those with the next numbers. To bfloat16 it
 * rounds ties to even, as the host does, and is quicker than single stores; a tie in a register moves by one
 * place of a float32. Otherwise it is km_block_store. */
void km_block_store_nearest(uint32_t first, uint32_t count, km_tile_ref_t tile);

/* to += left x right, or left x the transpose of right, as km_tile_matmul. Beyond the edges are zeros. */
void km_block_matmul(uint32_t to, km_tile_ref_t left, km_tile_ref_t right);
void km_block_matmul_transposed(uint32_t to, km_tile_ref_t left, km_tile_ref_t right);

/* Puts a register of floats aside, in place of what was kept under that number. The tile can be loaded
 * again, or be a factor of a product. */
enum { KM_KEPT_TILES = 8 };
km_tile_ref_t km_block_keep(uint32_t place, uint32_t a);

/* The index tile: each element becomes its own index on that axis of the tensor, as an integer. */
void km_block_index(uint32_t to, km_tile_ref_t tile, uint32_t axis);

/* Each element becomes the integer 1 if it lies inside the tensor and 0 if not, for km_tile_select. */
void km_block_mask(uint32_t to, km_tile_ref_t tile);

/* One element of a register of floats, or of integers, such as the result of km_tile_whole_sum. */
float km_block_value(uint32_t a, uint32_t row, uint32_t column);
int32_t km_block_int_value(uint32_t a, uint32_t row, uint32_t column);

/* ---- The library's own ---- */

km_tile_ref_t kmi_launch_tile(kmi_array_t *array, int32_t i, int32_t j, int32_t k, int32_t l, uint32_t count);
int32_t kmi_launch_tiles(kmi_array_t *array, uint32_t which);
void kmi_launch_load(uint32_t to, km_tile_ref_t tile, float fill, int64_t integer_fill);

KMI_INLINE km_tile_ref_t kmi_tile_of(kmi_array_t *array, int32_t i, int32_t j, int32_t k, int32_t l,
                                     uint32_t count) {
    km_tile_ref_t numbered = {array, (uint32_t)i};
    return count == 1 ? numbered : kmi_launch_tile(array, i, j, k, l, count);
}

KMI_INLINE void km_block_load(uint32_t to, km_tile_ref_t tile, double fill) {
    int64_t whole = fill > UINT32_MAX ? (int64_t)UINT32_MAX : fill > INT32_MIN ? (int64_t)fill : INT32_MIN;
    kmi_launch_load(to, tile, (float)fill, whole);
}

/* How the host knows a block kernel. */
static const char kmi_block_kernel __attribute__((used)) = 1;

#ifdef __cplusplus
}
#endif

#include <komorebi/device/block_gather.h>
#include <komorebi/device/block_parts.h>
#include <komorebi/device/block_places.h>
#include <komorebi/device/block_products.h>

#endif
