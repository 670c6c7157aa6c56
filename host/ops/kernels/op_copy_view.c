/* Copies up to 32 x 32 elements from one view to another. */
#include "patterns.h"

static km_pattern_t pattern_in(const kmi_strides_t *view, const kmi_copy_job_t *job) {
    uint32_t top = km_program_id(2) * SIDE;
    uint32_t left = km_program_id(3) * SIDE;
    uint32_t first = view->first + (uint32_t)km_program_id(0) * view->steps[0] +
                     (uint32_t)km_program_id(1) * view->steps[1] + top * view->steps[2] +
                     left * view->steps[3];
    return (km_pattern_t){first,
                          view->steps[2],
                          view->steps[3],
                          up_to_tile(top, job->shape[2]),
                          up_to_tile(left, job->shape[3]),
                          NULL};
}

/* Shifting up to four whole tiles together is quicker than gathering more than a few rows. Gives false if the
 * elements are no rectangle of one matrix. */
static bool load_window(const km_tensor_t *x, uint32_t rank, const km_pattern_t *from) {
    enum { FEW_ROWS = 4 };
    if (rank == 0 || from->rows <= FEW_ROWS) {
        return false;
    }
    uint32_t width = km_extent(x, rank - 1), height = km_extent(x, rank - 2);
    uint32_t column = from->first % width, row = from->first / width % height;
    uint32_t matrix = from->first / width / height;
    if (column + from->columns > width || row + from->rows > height) {
        return false;
    }
    km_place_t corner = rank == 2 ? km_place_of(x, row, column)
                        : rank == 3
                            ? km_place_of(x, matrix, row, column)
                            : km_place_of(x, matrix / km_extent(x, 1), matrix % km_extent(x, 1), row, column);
    km_block_load_at(0, corner, 0);
    return true;
}

void op_copy_view(km_tensor_t *out, const km_tensor_t *x, const kmi_copy_job_t *job) {
    km_pattern_t from = pattern_in(&job->from, job);
    km_pattern_t to = pattern_in(&job->to, job);
    if (job->transposes) {
        km_block_gather(
            0, x,
            &(km_pattern_t){from.first, from.column_step, from.row_step, from.columns, from.rows, NULL});
        km_tile_transpose(0, 0);
    } else if (!load_window(x, job->window_rank, &from)) {
        km_block_gather(0, x, &from);
    }
    scatter_copy(out, &to, job->rounds);
}
