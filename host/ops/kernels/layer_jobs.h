/* What the host tells the kernels of layers and of rearranging. Elements are named by their row-major
 * numbers, as km_block_gather takes them, so no kernel depends on a tensor's rank or layout. */
#ifndef KMI_OPS_LAYER_JOBS_H
#define KMI_OPS_LAYER_JOBS_H

#include <komorebi/parameters.h>

static inline uint32_t kmi_tiles_for(uint32_t count) { return (count + KM_TILE_SIDE - 1) / KM_TILE_SIDE; }

/* ---- Rearranging ---- */

typedef struct {
    uint32_t first;
    int32_t steps[4];
} kmi_strides_t;

/* The last two axes go through the registers, and the grid has the same axes. */
typedef struct {
    uint32_t shape[4];
    kmi_strides_t to, from;
    uint32_t transposes;  /* the source's neighbours lie along the third axis, so it is read that way */
    uint32_t rounds;      /* to bfloat16; likewise below */
    uint32_t window_rank; /* of the source, if the last two axes step through its tiles as its own do; or 0 */
} kmi_copy_job_t;

/* The table is (outer, length, inner), and the other tensor (outer, count, inner). */
typedef struct {
    uint32_t outer, length, count, inner;
    uint32_t width; /* of the table's rows, if `inner` is made of them; or else 0, and `inner` is 1 */
    uint32_t axis, index_rank, counts_from_end, rounds;
} kmi_index_job_t;

/* ---- Softmax and norms ---- */

enum { KMI_SOFTMAX, KMI_LAYER_NORM, KMI_RMS_NORM };

/* A line is the elements that are normalised together. A program has up to 32 lines in the rows of a
 * register, or in its columns, or one line folded into rows of 32. */
enum { KMI_LINES_ACROSS, KMI_LINES_DOWN, KMI_LINE_FOLDED };

/* Each part of a line leaves its maximum or mean, its total, and its count. */
enum { KMI_CENTRE, KMI_TOTAL, KMI_COUNT, KMI_SUMMARIES };

/* The grid is (matrices, bands, columns, shares of a line). */
typedef struct {
    uint32_t kind, direction;
    uint32_t length, pieces; /* of a line: elements, and the registers that they fill */
    uint32_t height, width;  /* of a matrix; down, `height` is the rows from one element to the next */
    uint32_t parts, lines;   /* the columns and rows of a tile of summaries; no parts if there are none */
    uint32_t has_weight, has_bias;
    float epsilon, inverse_length;
} kmi_lines_job_t;

/* ---- Tokens and heads ---- */

typedef struct {
    uint32_t first, batch_step, head_step, row_step;
} kmi_heads_t;

typedef struct {
    int32_t offset;
    uint32_t rank; /* of the tensor, or 0 if there is none */
    uint32_t step; /* from one sequence's value to the next */
    uint32_t drops;
} kmi_position_job_t;

/* The grid is (batch, heads, bands of tokens, tiles across). */
typedef struct {
    kmi_heads_t to, from;
    kmi_position_job_t position;
    uint32_t tokens, size, cache_axis, rounds;
} kmi_rows_job_t;

typedef struct {
    kmi_heads_t to, from;
    uint32_t programs, pieces; /* for all its heads, and for each */
    uint32_t rotated, has_norm;
    uint32_t cache_axis;
} kmi_rope_part_t;

/* The grid is (batch, bands of tokens, the programs of the queries, the keys and the values). */
typedef struct {
    kmi_rope_part_t parts[3];
    kmi_position_job_t position;
    uint32_t tokens, size, in_pairs;
    uint32_t table_width; /* 0 if there are no tables */
    float exponent;       /* the logarithm of the ratio of one pair's frequency to the one before */
    float epsilon, inverse_size;
} kmi_rope_job_t;

/* A program's result is at most so many tiles wide. */
enum { KMI_CHUNK_TILES = 4 };

/* The grid is (batch x heads, chunks of a head, bands of rows, splits of the keys). For a lone token, the
 * queries that share their keys may count as the rows of one head. With several splits, each leaves a row
 * in a matrix for its query: its sums, and then a tile each for its maximum and its total. */
typedef struct {
    kmi_heads_t out, queries, keys, values, mask;
    kmi_heads_t key_tiles, value_tiles; /* the same in tiles, if `is_aligned` */
    kmi_position_job_t position;
    uint32_t heads, group, rows, size, capacity;
    uint32_t splits, key_axis;
    uint32_t is_aligned, is_causal, has_mask, mask_column_step;
    uint32_t advance; /* positions from one row to the next */
    float scale;
} kmi_attention_job_t;

static inline uint32_t kmi_partial_width(uint32_t size) { return (kmi_tiles_for(size) + 2) * KM_TILE_SIDE; }

#endif
