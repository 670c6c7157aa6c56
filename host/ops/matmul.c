/* km_op_matmul: from NumPy's shapes to a plan for its kernels. */
#include <string.h>

#include "host/base/numbers.h"
#include "host/ops/kernels/matmul_plan.h"
#include "host/ops/operator.h"

enum { MOST_PHASES = 4, MOST_BATCH_AXES = 2, SIDE = KM_TILE_SIDE };

/* Tiles of each tensor that a core may load ahead, and still find in L1. */
enum { MOST_AHEAD = 4 };

/* An operand as matrices. Its side is the rows of the left operand, or the columns of the right. */
typedef struct {
    const km_tensor_t *tensor;
    km_tensor_info_t info;
    uint32_t batch_axes, side, depth;
    bool depth_is_across; /* as it is stored */
} factor_t;

static factor_t factor_of(const km_tensor_t *tensor, bool depth_is_across) {
    km_tensor_info_t info = kmi_op_info(tensor);
    if (info.rank == 1) {
        return (factor_t){tensor, info, 0, 1, info.shape[0], true};
    }
    const uint32_t *sizes = info.shape + info.rank - 2;
    return (factor_t){tensor,         info, info.rank - 2, sizes[!depth_is_across], sizes[depth_is_across],
                      depth_is_across};
}

/* On that one of the result's `axes` batch axes. */
static uint32_t batch_size(const factor_t *factor, uint32_t axis, uint32_t axes) {
    return axis + factor->batch_axes < axes ? 1 : factor->info.shape[axis + factor->batch_axes - axes];
}

static bool is_block_float(const factor_t *factor) { return kmi_is_block_float(factor->info.dtype); }

static uint32_t tiles_along(uint32_t size) { return kmi_divide_up(size, SIDE); }

/* ---- Checks ---- */

typedef struct {
    uint32_t rank, sizes[4];
} shape_t;

static bool has_shape(const km_tensor_t *tensor, shape_t shape) {
    km_tensor_info_t info = kmi_op_info(tensor);
    return info.rank == shape.rank && memcmp(info.shape, shape.sizes, shape.rank * sizeof *shape.sizes) == 0;
}

/* These word only what is wrong; the caller names the operands. */
static km_status_t find_shape(const factor_t *a, const factor_t *b, shape_t *out) {
    uint32_t axes = kmi_most(a->batch_axes, b->batch_axes);
    if (a->depth != b->depth) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "their inner sizes are %u and %u", a->depth, b->depth);
    }
    *out = (shape_t){.sizes = {1}};
    for (uint32_t axis = 0; axis < axes; axis++) {
        uint32_t left = batch_size(a, axis, axes);
        uint32_t right = batch_size(b, axis, axes);
        if (left != right && left != 1 && right != 1) {
            return KMI_ERROR(KM_ERROR_ARGUMENT, "batches of %u and of %u cannot be broadcast", left, right);
        }
        out->sizes[out->rank++] = kmi_most(left, right);
    }
    if (a->info.rank > 1) {
        out->sizes[out->rank++] = a->side;
    }
    if (b->info.rank > 1) {
        out->sizes[out->rank++] = b->side;
    }
    out->rank = kmi_most(out->rank, 1);
    return KM_OK;
}

static km_status_t check_beside(const char *name, const km_tensor_t *tensor, shape_t shape) {
    if (tensor && (!has_shape(tensor, shape) || !kmi_op_is_float(kmi_op_info(tensor).dtype))) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "%s must be floats of the shape %s, and is %s", name,
                         kmi_op_shape(shape.rank, shape.sizes).text, kmi_op_describe(tensor).text);
    }
    return KM_OK;
}

static km_status_t check_integers(const km_tensor_t *out, const factor_t *a, const factor_t *b,
                                  const km_matmul_options_t *options) {
    if (a->info.dtype != b->info.dtype) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "both must be floats, or have one integer dtype");
    }
    if (kmi_op_info(out).dtype != a->info.dtype) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "out must have their dtype, and is %s",
                         kmi_op_describe(out).text);
    }
    if (options->bias || options->activation || options->multiplier || options->residual ||
        options->rms_norm) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "integers take no norm, bias, activation, multiplier or residual");
    }
    return KM_OK;
}

static km_status_t check_tensors(const km_tensor_t *out, const factor_t *a, const factor_t *b,
                                 const km_matmul_options_t *options) {
    shape_t shape;
    KMI_TRY(find_shape(a, b, &shape));
    if (!has_shape(out, shape)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "out must have the shape %s, and is %s",
                         kmi_op_shape(shape.rank, shape.sizes).text, kmi_op_describe(out).text);
    }
    if (!kmi_op_is_float(a->info.dtype) || !kmi_op_is_float(b->info.dtype)) {
        return check_integers(out, a, b, options);
    }
    KMI_TRY(check_beside("out", out, shape));
    KMI_TRY(check_beside("the bias", options->bias, (shape_t){1, {shape.sizes[shape.rank - 1]}}));
    KMI_TRY(check_beside("the multiplier", options->multiplier, shape));
    return check_beside("the residual", options->residual, shape);
}

static km_status_t name_operands(const factor_t *a, const factor_t *b) {
    return KMI_ERROR(KM_ERROR_ARGUMENT, "km_op_matmul cannot multiply %s%s by %s%s: %s",
                     a->depth_is_across ? "" : "the transpose of ", kmi_op_describe(a->tensor).text,
                     b->depth_is_across && b->info.rank > 1 ? "the transpose of " : "",
                     kmi_op_describe(b->tensor).text, km_last_error());
}

static km_status_t find_activation(km_unary_t function, uint8_t *out) {
    static const km_unary_t functions[] = {
        [MATMUL_RELU] = KM_OP_RELU, [MATMUL_SIGMOID] = KM_OP_SIGMOID, [MATMUL_TANH] = KM_OP_TANH,
        [MATMUL_SILU] = KM_OP_SILU, [MATMUL_GELU] = KM_OP_GELU,       [MATMUL_GELU_TANH] = KM_OP_GELU_TANH};
    for (*out = 0; *out < KMI_COUNT(functions); ++*out) {
        if (functions[*out] == function) {
            return KM_OK;
        }
    }
    return KMI_ERROR(
        KM_ERROR_ARGUMENT,
        "km_op_matmul's activation must be 0, KM_OP_RELU, KM_OP_SIGMOID, KM_OP_TANH, KM_OP_SILU, "
        "KM_OP_GELU or KM_OP_GELU_TANH, not %d",
        (int)function);
}

static km_status_t check_options(const km_matmul_options_t *options) {
    static const uint64_t zeros[KMI_COUNT(options->reserved)];
    if (options->fidelity > MOST_PHASES && options->fidelity != KM_FIDELITY_FLOAT32) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "km_op_matmul's fidelity must be 1 to 4 phases, or KM_FIDELITY_FLOAT32, not %u",
                         options->fidelity);
    }
    if (options->rms_norm && !(options->epsilon >= 0)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "km_op_matmul's epsilon must be 0 or more, not %g",
                         options->epsilon);
    }
    if (memcmp(options->reserved, zeros, sizeof zeros) != 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the reserved words of km_op_matmul's options must be zero");
    }
    return KM_OK;
}

/* ---- Operands as the kernels take them ---- */

/* Replaces the factor by a tiled copy whose depth runs as given. A side that runs across is rounded up to
 * whole tiles if `widened`. */
static km_status_t copy_factor(km_ops_t *ops, factor_t *factor, bool depth_is_across, bool widened) {
    km_dtype_t dtype =
        is_block_float(factor) ? KM_BFLOAT16 : factor->info.dtype; /* which holds them in any order */
    uint32_t shape[4];
    km_tensor_t *copy;
    memcpy(shape, factor->info.shape, sizeof shape);
    shape[factor->batch_axes + depth_is_across] = factor->depth;
    shape[factor->batch_axes + !depth_is_across] =
        widened && !depth_is_across ? kmi_round_up(factor->side, SIDE) : factor->side;
    KMI_TRY(kmi_op_scratch(ops, dtype, KM_TILED, factor->batch_axes + 2, shape, &copy));
    KMI_TRY(KMI_OP_LAUNCH(ops, "op_matmul_operand", km_grid_blocks(copy, 1), copy, factor->tensor,
                          (bool)(factor->info.rank == 1),
                          (bool)(depth_is_across != factor->depth_is_across)));
    factor->tensor = copy;
    factor->depth_is_across = depth_is_across;
    return KM_OK;
}

/* Few cores read an operand, so all gather one that is in rows beforehand. */
static km_status_t prepare(km_ops_t *ops, const km_tensor_t *out, factor_t *factor, bool depth_is_across,
                           bool widened) {
    bool is_ready = factor->info.rank > 1 && factor->info.layout == KM_TILED && factor->tensor != out &&
                    factor->depth_is_across == depth_is_across;
    return is_ready ? KM_OK : copy_factor(ops, factor, depth_is_across, widened);
}

/* Programs that store rows of one tile must not also load it. */
static km_status_t detach(km_ops_t *ops, const matmul_plan_t *plan, bool is_used,
                          const km_tensor_t **tensor) {
    km_tensor_info_t info = kmi_op_info(plan->out);
    km_tensor_t *copy;
    if (!plan->is_row || !is_used || *tensor != plan->out) {
        return KM_OK;
    }
    KMI_TRY(kmi_op_scratch(ops, KM_FLOAT32, KM_TILED, info.rank, info.shape, &copy));
    *tensor = copy;
    return KMI_OP_LAUNCH(ops, "op_matmul_operand", km_grid_blocks(copy, 1), copy, plan->out, false, false);
}

/* The kernel itself takes the norm of one row. Any other is a launch of its own. */
static km_status_t plan_norm(km_ops_t *ops, matmul_plan_t *plan, factor_t *a, bool stays_left,
                             const km_matmul_options_t *options) {
    enum { MOST_SQUARES = 32768 };
    km_tensor_t *normed;
    plan->inverse_depth = 1 / (float)a->depth;
    plan->epsilon = options->epsilon;
    plan->has_norm = stays_left && a->side == 1 && a->depth <= MOST_SQUARES && !is_block_float(a) &&
                     options->fidelity != KM_FIDELITY_FLOAT32;
    if (plan->has_norm) {
        return KM_OK;
    }
    KMI_TRY(a->depth_is_across ? KM_OK : copy_factor(ops, a, true, false));
    km_tensor_info_t info = kmi_op_info(a->tensor);
    KMI_TRY(kmi_op_scratch(ops, KM_FLOAT32, KM_TILED, info.rank, info.shape, &normed));
    KMI_TRY(km_op_rms_norm(ops, normed, a->tensor, NULL, options->epsilon, 0));
    *a = factor_of(normed, true);
    return KM_OK;
}

static void find_steps(const factor_t *factor, uint32_t axes, uint32_t *steps) {
    uint32_t step = tiles_along(factor->side) * tiles_along(factor->depth);
    for (uint32_t axis = axes; axis-- > 0; step *= batch_size(factor, axis, axes)) {
        steps[axis] = batch_size(factor, axis, axes) == 1 ? 0 : step;
    }
}

/* ---- The launch ---- */

static km_grid_t grid_of(km_ops_t *ops, const matmul_plan_t *plan, uint32_t columns, bool by_tiles) {
    if (!plan->is_row && !by_tiles) {
        return km_grid_product(plan->out, 0);
    }
    km_tensor_info_t info = kmi_op_info(plan->out);
    km_axis_t axes[MOST_BATCH_AXES + 2];
    uint64_t cores = km_session_cores(kmi_op_session(ops));
    for (uint32_t axis = 0; axis < plan->batch_axes; axis++) {
        axes[axis] = (km_axis_t){0, info.shape[axis], 1};
        cores = kmi_most(cores / info.shape[axis], 1);
    }
    uint64_t share = by_tiles ? 1 : kmi_divide_up(tiles_along(columns), cores);
    axes[plan->batch_axes] = (km_axis_t){0, tiles_along(plan->rows), 1};
    axes[plan->batch_axes + 1] = (km_axis_t){0, (int64_t)kmi_divide_up(tiles_along(columns), share), 1};
    return km_grid_of(axes, plan->batch_axes + 2);
}

/* As the bytes that an element-wise operator would get through in the same time. */
static uint64_t work_of(const matmul_plan_t *plan, const factor_t *right, bool on_vector_unit) {
    enum { BYTES_A_STEP = 4096 };
    km_tensor_info_t info = kmi_op_info(plan->out);
    uint64_t steps = on_vector_unit ? plan->rows : tiles_along(plan->rows);
    for (uint32_t axis = 0; axis < plan->batch_axes; axis++) {
        steps *= info.shape[axis];
    }
    return steps * tiles_along(right->side) * (tiles_along(right->depth) + 1) * BYTES_A_STEP;
}

static km_status_t launch(km_ops_t *ops, matmul_plan_t *plan, factor_t *left, factor_t *right,
                          uint32_t fidelity) {
    bool on_vector_unit = plan->of_integers || fidelity == KM_FIDELITY_FLOAT32;
    KMI_TRY(prepare(ops, plan->out, right, right->depth_is_across, false));
    KMI_TRY(prepare(ops, plan->out, left, !on_vector_unit || right->depth_is_across, true));
    factor_t result = {
        .info = kmi_op_info(plan->out), .batch_axes = plan->batch_axes, left->side, right->side};
    plan->left = left->tensor;
    plan->right = right->tensor;
    plan->transposed = right->depth_is_across;
    plan->rows = left->side;
    plan->loads_ahead = (plan->has_bias || plan->has_multiplier || plan->has_residual) && !plan->is_row &&
                        left->side <= SIDE && plan->batch_axes == 0 &&
                        tiles_along(right->side) <= MOST_AHEAD * km_session_cores(kmi_op_session(ops));
    plan->stores_sums = !plan->has_norm && !plan->has_bias && !plan->has_multiplier && !plan->has_residual &&
                        plan->activation == MATMUL_LINEAR && !plan->is_row && !is_block_float(&result);
    find_steps(left, plan->batch_axes, plan->left_steps);
    find_steps(right, plan->batch_axes, plan->right_steps);
    find_steps(&result, plan->batch_axes, plan->out_steps);
    kmi_op_launch_t product = {.kernel = on_vector_unit ? "op_matmul_vector" : "op_matmul",
                               .grid = grid_of(ops, plan, right->side, on_vector_unit),
                               .fidelity = on_vector_unit ? 0 : fidelity,
                               .more_bytes = work_of(plan, right, on_vector_unit)};
    return kmi_op_launch(ops, &product, KM_ARGUMENTS(KM_STRUCT(*plan)));
}

static km_status_t multiply(km_ops_t *ops, km_tensor_t *out, factor_t a, factor_t b,
                            const km_matmul_options_t *options) {
    matmul_plan_t plan = {
        .out = out,
        .bias = options->bias ? options->bias : out,
        .multiplier = options->multiplier ? options->multiplier : out,
        .residual = options->residual ? options->residual : out,
        .batch_axes = kmi_most(a.batch_axes, b.batch_axes),
        .has_bias = options->bias,
        .has_multiplier = options->multiplier,
        .has_residual = options->residual,
        .is_row = a.info.rank == 1 || b.info.rank == 1,
        .of_integers = !kmi_op_is_float(a.info.dtype),
    };
    KMI_TRY(check_options(options));
    KMI_TRY(find_activation(options->activation, &plan.activation));
    if (check_tensors(out, &a, &b, options) != KM_OK) {
        return name_operands(&a, &b);
    }
    KMI_TRY(detach(ops, &plan, plan.has_bias, &plan.bias));
    KMI_TRY(detach(ops, &plan, plan.has_multiplier, &plan.multiplier));
    KMI_TRY(detach(ops, &plan, plan.has_residual, &plan.residual));
    /* A vector on the right goes to the left, so that its results are rows too. */
    bool swapped = b.info.rank == 1 && a.info.rank > 1;
    KMI_TRY(options->rms_norm ? plan_norm(ops, &plan, &a, !swapped, options) : KM_OK);
    return launch(ops, &plan, swapped ? &b : &a, swapped ? &a : &b, options->fidelity);
}

km_status_t km_op_matmul(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *a, const km_tensor_t *b,
                         const km_matmul_options_t *options) {
    static const km_matmul_options_t plain;
    KMI_REQUIRE(out);
    KMI_REQUIRE(a);
    KMI_REQUIRE(b);
    KMI_TRY(kmi_op_begin(ops, __func__));
    options = options ? options : &plain;
    return kmi_op_end(ops, multiply(ops, out, factor_of(a, !options->transposed_a),
                                    factor_of(b, options->transposed_b), options));
}
