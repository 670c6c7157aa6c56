/* What an operator is written with. Its public call has this form:
 *
 *     KMI_TRY(kmi_op_begin(ops, __func__));
 *     return kmi_op_end(ops, softmax(ops, out, x));
 *
 * Between the two it checks its operands, takes scratch tensors, launches kernels, and may call other
 * operators. The end submits or records all of that, or after a failure nothing. */
#ifndef KMI_OPS_OPERATOR_H
#define KMI_OPS_OPERATOR_H

#include <komorebi/komorebi.h>

#include "host/base/error.h"
#include "host/base/names.h"

/* Refuses a NULL handle, and takes its lock. */
km_status_t kmi_op_begin(km_ops_t *ops, const char *call);
km_status_t kmi_op_end(km_ops_t *ops, km_status_t status);

km_session_t *kmi_op_session(const km_ops_t *ops);

typedef struct {
    const char *kernel; /* the function NAME of host/ops/kernels/NAME.c */
    km_grid_t grid;
    uint32_t fidelity;   /* 0 for all four phases */
    km_range_t group;    /* as in km_launch_options_t */
    uint64_t more_bytes; /* its deadline is as if it had these besides its tensor arguments */
} kmi_op_launch_t;

/* Both copy their arguments. */
km_status_t kmi_op_launch(km_ops_t *ops, const kmi_op_launch_t *launch, const km_argument_t *arguments,
                          size_t count);
#define KMI_OP_LAUNCH(ops, name, points, ...) \
    kmi_op_launch(ops, &(kmi_op_launch_t){.kernel = (name), .grid = (points)}, KM_ARGUMENTS(__VA_ARGS__))

/* Lends a tensor in DRAM until the outermost operator ends. Its values, and its padding, are whatever an
 * earlier operator left. Operators share these, which is safe because each is queued whole and in order. */
km_status_t kmi_op_scratch(km_ops_t *ops, km_dtype_t dtype, km_layout_t layout, uint32_t rank,
                           const uint32_t *shape, km_tensor_t **out);

/* ---- Operands ---- */

/* Of a tensor that is not NULL. */
km_tensor_info_t kmi_op_info(const km_tensor_t *tensor);

static inline bool kmi_op_is_float(km_dtype_t dtype) { return !kmi_holds_integers(dtype); }

/* A tensor as four axes, with ones in front. A vector has 1,024 values to a tile. */
typedef struct {
    uint32_t sizes[4], tiles[4];
} kmi_op_tiling_t;

kmi_op_tiling_t kmi_op_tiling(const km_tensor_info_t *info);

/* For messages: kmi_op_describe(a).text is "float32 (3, 4)", and kmi_op_shape(...).text is "(3, 4)". */
typedef struct {
    char text[80];
} kmi_op_words_t;

kmi_op_words_t kmi_op_describe(const km_tensor_t *tensor);
kmi_op_words_t kmi_op_shape(uint32_t rank, const uint32_t *shape);

#endif
