/* What the operators of layers.h and rearranging.h share: their kernels name elements by row-major numbers.
 */
#ifndef KMI_OPS_MOVING_H
#define KMI_OPS_MOVING_H

#include "host/ops/kernels/layer_jobs.h"
#include "host/ops/operator.h"

/* The values of a block float that share an exponent. */
enum { KMI_OP_BLOCK = 16 };

#define KMI_REFUSE(...) KMI_ERROR(KM_ERROR_ARGUMENT, __VA_ARGS__)

/* A tensor that an operator was given, with the name of its parameter. */
typedef struct {
    const km_tensor_t *tensor;
    km_tensor_info_t info;
    uint32_t size, width; /* its elements, and its last dimension */
    char text[112];       /* "x, float32 (3, 4)" */
} kmi_given_t;

/* Refuses NULL, and a tensor whose elements cannot be numbered. The second refuses integers too, and the
 * third floats. */
km_status_t kmi_op_given(const char *call, const char *name, const km_tensor_t *tensor, kmi_given_t *out);
km_status_t kmi_op_given_floats(const char *call, const char *name, const km_tensor_t *tensor,
                                kmi_given_t *out);
km_status_t kmi_op_given_integers(const char *call, const char *name, const km_tensor_t *tensor,
                                  kmi_given_t *out);

/* Refuses one tensor in both parts. */
km_status_t kmi_op_check_apart(const char *call, const kmi_given_t *written, const kmi_given_t *read);

/* The same, and dtypes that no copy can join. */
km_status_t kmi_op_check_copy(const char *call, const kmi_given_t *written, const kmi_given_t *read);

/* Counts a negative axis from the end, and refuses one that the tensor lacks. */
km_status_t kmi_op_find_axis(const char *call, const kmi_given_t *given, int32_t axis, uint32_t *out);

/* The product of the dimensions from `first` up to `end`. */
uint32_t kmi_op_span(const kmi_given_t *given, uint32_t first, uint32_t end);

/* Checks that a norm's weight or bias, unless it is NULL, has `size` floats. */
km_status_t kmi_op_check_gains(const char *call, const char *name, const km_tensor_t *gains,
                               const kmi_given_t *x, uint32_t size);
km_status_t kmi_op_check_epsilon(const char *call, float epsilon);

/* Whether a copy must round to nearest even first, as casts do. A store alone rounds ties away from zero. */
static inline bool kmi_op_rounds(const km_tensor_t *to, const km_tensor_t *from) {
    return kmi_op_info(to).dtype == KM_BFLOAT16 && kmi_op_info(from).dtype == KM_FLOAT32;
}

static inline bool kmi_op_has_blocks(const kmi_given_t *given) {
    return kmi_is_block_float(given->info.dtype);
}

/* Kernels write block floats only in whole blocks. If that is not so, the first call gives a scratch tensor
 * of float32 to write instead, with the values of `out` if it `keeps` them; and otherwise `out` itself. The
 * second copies such a stand-in back. */
km_status_t kmi_op_stand_in(km_ops_t *ops, const kmi_given_t *out, bool cuts_blocks, bool keeps,
                            km_tensor_t **target);
km_status_t kmi_op_put_back(km_ops_t *ops, const kmi_given_t *out, const km_tensor_t *target);

#endif
