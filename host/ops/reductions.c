/* The calls of <komorebi/ops/reductions.h>. kernels/reduction.h says how the work is divided. */
#include <math.h>
#include <string.h>

#include "host/base/numbers.h"
#include "host/ops/kernels/reduction.h"
#include "host/ops/operator.h"

enum { ROW_AXIS = 2, COLUMN_AXIS = 3 };

/* Shorter lines are not worth a second launch, nor shorter parts a core. */
enum { LEAST_STEPS_TO_CUT = 24, LEAST_PART_STEPS = 4 };

/* A step of a folded row takes as long as so many of tiles. */
enum { LEAST_FOLDED_WIDTH = 256, FOLDED_STEP_COST = 4 };

static const char *const names[] = {
    [KM_OP_SUM] = "sum",   [KM_OP_MEAN] = "mean",     [KM_OP_MIN] = "min",
    [KM_OP_MAX] = "max",   [KM_OP_ARGMIN] = "argmin", [KM_OP_ARGMAX] = "argmax",
    [KM_OP_PROD] = "prod", [KM_OP_ANY] = "any",       [KM_OP_ALL] = "all"};

typedef struct {
    const char *name;
    km_tensor_t *out;
    const km_tensor_t *x;
    km_tensor_info_t out_info, x_info;
    kmi_op_tiling_t tiling; /* of x */
    bool is_reduced[4];     /* by the axes of that */
    uint32_t lines;
    reduce_plan_t plan;
} job_t;

static job_t job_of(const char *name, km_reduction_op_t function, km_tensor_t *out, const km_tensor_t *x) {
    job_t job = {.name = name, .out = out, .x = x, .out_info = kmi_op_info(out), .x_info = kmi_op_info(x)};
    job.tiling = kmi_op_tiling(&job.x_info);
    job.plan.function = function;
    return job;
}

static km_status_t refuse(const job_t *job, const char *why) {
    return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: %s: x is %s, and out is %s", job->name, why,
                     kmi_op_describe(job->x).text, kmi_op_describe(job->out).text);
}

static km_status_t take_axes(job_t *job, const int32_t *axes, uint32_t count) {
    int32_t rank = (int32_t)job->x_info.rank;
    for (int32_t axis = 4 - rank; axis < 4 && count == 0; axis++) {
        job->is_reduced[axis] = true;
    }
    for (uint32_t index = 0; index < count; index++) {
        int32_t axis = axes[index];
        if (axis < -rank || axis >= rank) {
            return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: x is %s, which has no axis %d", job->name,
                             kmi_op_describe(job->x).text, axis);
        }
        bool *is_reduced = &job->is_reduced[4 + (axis < 0 ? axis : axis - rank)];
        if (*is_reduced) {
            return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: axis %d of x, which is %s, is named twice", job->name,
                             axis, kmi_op_describe(job->x).text);
        }
        *is_reduced = true;
    }
    return KM_OK;
}

static km_status_t plan_kinds(job_t *job) {
    reduce_plan_t *plan = &job->plan;
    kind_t stored = kind_of(job->x_info.dtype), out = kind_of(job->out_info.dtype);
    plan->stored = stored;
    plan->dtype = job->out_info.dtype;
    if (plan->function == KM_OP_ANY || plan->function == KM_OP_ALL) {
        plan->work = TRUTHS;
        return KM_OK;
    }
    if (finds_index(plan->function)) {
        plan->work = stored;
        return out != FLOATS ? KM_OK : refuse(job, "indices need an out of int32 or uint32");
    }
    plan->work = out;
    if (out != FLOATS && (stored == FLOATS || plan->function == KM_OP_MEAN)) {
        return refuse(job, "the result is of floats, so out must be too");
    }
    return out == FLOATS || out == stored
               ? KM_OK
               : refuse(job, "out must have the dtype of the integers, or be of floats");
}

/* Gathering takes as long as it has values, so each core gets an equal share in equal steps. It numbers
 * elements with 31 bits. */
static void fold_single_rows(job_t *job, uint32_t cores) {
    const uint32_t *sizes = job->tiling.sizes;
    uint64_t rows = (uint64_t)sizes[0] * sizes[1], width = sizes[COLUMN_AXIS];
    if (job->x_info.rank == 1 || !job->is_reduced[COLUMN_AXIS] || sizes[ROW_AXIS] > 1 ||
        width < LEAST_FOLDED_WIDTH || rows * width > INT32_MAX) {
        return;
    }
    uint64_t share = kmi_most(LEAST_FOLDED_WIDTH, kmi_divide_up(width, kmi_most(1, cores / rows)));
    uint64_t step = kmi_divide_up(share, kmi_divide_up(share, KM_TILE_ELEMENTS));
    job->plan.folded_width = width;
    job->plan.folded_step = kmi_round_up(step, KM_TILE_SIDE);
    job->tiling.tiles[COLUMN_AXIS] = kmi_divide_up(width, job->plan.folded_step);
}

static bool is_as_vector(const job_t *job) { return job->x_info.rank == 1 || job->plan.folded_width != 0; }

/* An axis of size 1 needs no work within tiles. */
static void plan_within(job_t *job) {
    reduce_plan_t *plan = &job->plan;
    const uint32_t *sizes = job->tiling.sizes;
    if (is_as_vector(job)) {
        plan->within = WHOLE;
        plan->edges = ACROSS;
        return;
    }
    plan->within = (job->is_reduced[COLUMN_AXIS] && sizes[COLUMN_AXIS] > 1 ? ACROSS : 0) |
                   (job->is_reduced[ROW_AXIS] && sizes[ROW_AXIS] > 1 ? DOWN : 0);
    plan->edges = plan->within & ((sizes[COLUMN_AXIS] % KM_TILE_SIDE ? ACROSS : 0) |
                                  (sizes[ROW_AXIS] % KM_TILE_SIDE ? DOWN : 0));
    plan->turns_parts = plan->within == ACROSS && sizes[ROW_AXIS] > 1;
}

/* Parts that are whole tiles take as long to put together as steps do, so those are kept few. */
static void plan_lines(job_t *job, uint32_t cores) {
    reduce_plan_t *plan = &job->plan;
    plan_within(job);
    job->lines = plan->steps = 1;
    for (uint32_t axis = 0; axis < 4; axis++) {
        plan->reduced[axis] = job->is_reduced[axis] ? job->tiling.tiles[axis] : 1;
        plan->kept[axis] = job->tiling.tiles[axis] / plan->reduced[axis];
        plan->steps *= plan->reduced[axis];
        job->lines *= plan->kept[axis];
    }
    uint32_t cost = plan->steps * (plan->folded_width ? FOLDED_STEP_COST : 1);
    uint32_t most = plan->within ? cost / LEAST_PART_STEPS : (uint32_t)sqrt(cost);
    plan->parts = cost < LEAST_STEPS_TO_CUT ? 1 : kmi_most(1, kmi_least(most, cores / job->lines));
    plan->parts =
        kmi_divide_up(plan->steps, kmi_divide_up(plan->steps, plan->parts)); /* as quick with fewer */
}

/* Indices count through the reduced axes, by rows. */
static km_status_t plan_indices(job_t *job) {
    reduce_plan_t *plan = &job->plan;
    uint32_t element_steps[4];
    uint64_t count = 1;
    for (uint32_t axis = 4; axis-- > 0;) {
        element_steps[axis] = job->is_reduced[axis] ? count : 0;
        plan->index_steps[axis] = element_steps[axis] * (axis >= ROW_AXIS ? KM_TILE_SIDE : 1);
        count *= job->is_reduced[axis] ? job->tiling.sizes[axis] : 1;
    }
    plan->row_step = plan->within & DOWN ? element_steps[ROW_AXIS] : 0;
    plan->column_step = plan->within & ACROSS ? 1 : 0;
    if (is_as_vector(job)) {
        plan->row_step = KM_TILE_SIDE;
        plan->index_steps[COLUMN_AXIS] = plan->folded_width ? plan->folded_step : KM_TILE_ELEMENTS;
    }
    plan->count = (float)count;
    uint64_t padded = count + (uint64_t)KM_TILE_SIDE * (plan->row_step + 1);
    return !finds_index(plan->function) || padded <= INT32_MAX
               ? KM_OK
               : refuse(job, "there are too many values for an index of 31 bits");
}

static bool has_shape(const km_tensor_info_t *info, uint32_t rank, const uint32_t *shape) {
    return info->rank == rank && memcmp(info->shape, shape, rank * sizeof *shape) == 0;
}

static km_status_t plan_outlet(job_t *job) {
    reduce_plan_t *plan = &job->plan;
    uint32_t with_ones[4] = {0}, without[4] = {1}, rank = job->x_info.rank, left = 0;
    for (uint32_t axis = 0; axis < rank; axis++) {
        bool is_reduced = job->is_reduced[4 - rank + axis];
        with_ones[axis] = is_reduced ? 1 : job->x_info.shape[axis];
        if (!is_reduced) {
            without[left++] = with_ones[axis];
        }
    }
    if (has_shape(&job->out_info, rank, with_ones)) {
        plan->outlet = AS_TILE;
    } else if (has_shape(&job->out_info, kmi_most(left, 1), without)) {
        bool keeps_rows = !job->is_reduced[ROW_AXIS], keeps_columns = !job->is_reduced[COLUMN_AXIS];
        plan->outlet = keeps_rows && keeps_columns ? AS_TILE : keeps_rows ? AS_COLUMN : AS_ROW;
        plan->width = keeps_rows == keeps_columns ? 1 : without[left - 1];
    } else {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: out must have the shape %s or %s: x is %s, and out is %s",
                         job->name, kmi_op_shape(kmi_most(left, 1), without).text,
                         kmi_op_shape(rank, with_ones).text, kmi_op_describe(job->x).text,
                         kmi_op_describe(job->out).text);
    }
    return KM_OK;
}

static km_status_t take_parts(km_ops_t *ops, const job_t *job, kind_t kind, km_tensor_t **out) {
    uint32_t shape[] = {job->lines, job->plan.parts * (job->plan.within ? 1 : KM_TILE_SIDE), KM_TILE_SIDE};
    return kmi_op_scratch(ops, kind == FLOATS ? KM_FLOAT32 : KM_INT32, KM_TILED, 3, shape, out);
}

static km_status_t reduce_into(km_ops_t *ops, const job_t *job, km_tensor_t *out) {
    km_tensor_t *values = out;
    KMI_TRY(job->plan.parts > 1 ? take_parts(ops, job, job->plan.work, &values) : KM_OK);
    km_tensor_t *indices = values;
    KMI_TRY(job->plan.parts > 1 && finds_index(job->plan.function) ? take_parts(ops, job, SIGNED, &indices)
                                                                   : KM_OK);
    KMI_TRY(KMI_OP_LAUNCH(ops, "op_reduce", km_grid_2d(job->lines, job->plan.parts), values, indices, job->x,
                          KM_STRUCT(job->plan)));
    return job->plan.parts == 1 ? KM_OK
                                : KMI_OP_LAUNCH(ops, "op_reduce_parts", km_grid_1d(job->lines), out, values,
                                                indices, KM_STRUCT(job->plan));
}

static km_status_t reduce(km_ops_t *ops, job_t *job, const int32_t *axes, uint32_t count) {
    const km_tensor_info_t *out = &job->out_info;
    if (finds_index(job->plan.function) && count > 1 && count != job->x_info.rank) {
        return refuse(job, "it takes one axis, or all");
    }
    if (job->out == job->x) {
        return refuse(job, "out must not be x");
    }
    KMI_TRY(take_axes(job, axes, count));
    KMI_TRY(plan_kinds(job));
    KMI_TRY(plan_outlet(job));
    fold_single_rows(job, km_session_cores(kmi_op_session(ops)));
    plan_lines(job, km_session_cores(kmi_op_session(ops)));
    KMI_TRY(plan_indices(job));
    if (job->plan.outlet == AS_TILE || !kmi_is_block_float(out->dtype)) {
        return reduce_into(ops, job, job->out);
    }
    /* Block floats share exponents, so they are stored only as whole tiles. */
    km_tensor_t *wide;
    job->plan.dtype = KM_FLOAT32;
    KMI_TRY(kmi_op_scratch(ops, KM_FLOAT32, KM_TILED, out->rank, out->shape, &wide));
    KMI_TRY(reduce_into(ops, job, wide));
    return km_op_cast(ops, job->out, wide);
}

km_status_t km_op_reduce(km_ops_t *ops, km_tensor_t *out, km_reduction_op_t reduction, const km_tensor_t *x,
                         const int32_t *axes, uint32_t count) {
    KMI_REQUIRE(out);
    KMI_REQUIRE(x);
    if (count > 0) {
        KMI_REQUIRE(axes);
    }
    if ((size_t)reduction >= KMI_COUNT(names) || !names[reduction]) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "km_op_reduce: %d is no km_reduction_op_t", reduction);
    }
    job_t job = job_of(names[reduction], reduction, out, x);
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, reduce(ops, &job, axes, count));
}

static km_status_t cumulative_sum(km_ops_t *ops, job_t *job, int32_t axis) {
    km_tensor_t *totals = job->out;
    if (!has_shape(&job->out_info, job->x_info.rank, job->x_info.shape)) {
        return refuse(job, "out must have the shape of x");
    }
    KMI_TRY(take_axes(job, &axis, 1));
    KMI_TRY(plan_kinds(job));
    plan_lines(job, km_session_cores(kmi_op_session(ops)));
    km_grid_t grid = km_grid_2d(job->lines, job->plan.parts);
    if (job->plan.parts > 1) {
        KMI_TRY(take_parts(ops, job, job->plan.work, &totals));
        KMI_TRY(KMI_OP_LAUNCH(ops, "op_reduce", grid, totals, totals, job->x, KM_STRUCT(job->plan)));
    }
    return KMI_OP_LAUNCH(ops, "op_cumulative_sum", grid, job->out, job->x, totals, KM_STRUCT(job->plan));
}

km_status_t km_op_cumulative_sum(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, int32_t axis) {
    KMI_REQUIRE(out);
    KMI_REQUIRE(x);
    job_t job = job_of("cumulative_sum", KM_OP_SUM, out, x);
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, cumulative_sum(ops, &job, axis));
}
