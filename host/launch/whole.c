/* Filling and copying whole tensors, with functions that the runtime has. */
#include <math.h>
#include <string.h>

#include "host/base/names.h"
#include "host/base/numbers.h"
#include "host/execute/command_check.h"
#include "host/launch/launch.h"
#include "host/memory/block_floats.h"
#include "host/memory/shape.h"

/* Fewer tiles are not worth a core. */
enum { FEWEST_TILES = 16 };

uint32_t kmi_programs_for(const km_tensor_t *tensor) {
    return kmi_least(kmi_divide_up(kmi_array_of(tensor).tiles, FEWEST_TILES),
                     kmi_card_cores(&tensor->session->card));
}

static km_status_t bits_of(km_dtype_t dtype, double value, uint32_t *out) {
    float narrow = (float)value;
    if (!kmi_holds_integers(dtype)) {
        *out = kmi_is_block_float(dtype) ? kmi_uniform_block_floats(dtype, narrow)
               : dtype == KM_BFLOAT16    ? km_bf16_from_float(narrow)
                                         : km_word_from_float(narrow);
        if (isfinite(value) && isinf(dtype == KM_BFLOAT16 ? km_bf16_to_float(*out) : narrow)) {
            return KMI_ERROR(KM_ERROR_ARGUMENT,
                             "a tensor of %s cannot be filled with %g, which is beyond its range",
                             kmi_dtype_name(dtype), value);
        }
        return KM_OK;
    }
    double least = dtype == KM_INT32 ? INT32_MIN : 0;
    double most = least + UINT32_MAX;
    if (!(value >= least && value <= most) || value != floor(value)) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "a tensor of %s cannot be filled with %.17g: it holds whole numbers from %.0f to %.0f",
            kmi_dtype_name(dtype), value, least, most);
    }
    *out = (uint32_t)(int64_t)value;
    return KM_OK;
}

km_status_t kmi_bind_fill(km_tensor_t *tensor, double value, kmi_dispatch_t *out) {
    uint32_t bits = 0;
    KMI_TRY(bits_of(tensor->info.dtype, value, &bits));
    return kmi_bind_built_in(tensor->session, KMI_FILL, kmi_programs_for(tensor), tensor, NULL, bits, out);
}

km_status_t kmi_bind_copy(km_tensor_t *to, const km_tensor_t *from, kmi_dispatch_t *out) {
    if (to->session != from->session) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "a copy's tensors belong to different sessions; go through the host");
    }
    if (to->info.dtype != from->info.dtype ||
        memcmp(to->info.shape, from->info.shape, sizeof to->info.shape) != 0) {
        kmi_text_t text = {0};
        kmi_name_shape(&text, &from->info);
        kmi_text_add(&text, " to one ");
        kmi_name_shape(&text, &to->info);
        kmi_set_error("cannot copy a tensor %s: both need the same dtype and shape", kmi_text_string(&text));
        kmi_text_free(&text);
        return KM_ERROR_ARGUMENT;
    }
    return kmi_bind_built_in(to->session, KMI_COPY, to == from ? 0 : kmi_programs_for(to), to, from, 0, out);
}

km_status_t km_tensor_fill(km_tensor_t *tensor, double value) {
    kmi_dispatch_t launch;
    KMI_REQUIRE(tensor);
    km_session_t *session = tensor->session;
    KMI_TRY(kmi_enter(session));
    km_status_t status = kmi_bind_fill(tensor, value, &launch);
    return kmi_leave(session, status == KM_OK ? kmi_submit_launch(session, &launch, NULL) : status);
}

km_status_t km_tensor_copy(km_tensor_t *to, const km_tensor_t *from) {
    kmi_dispatch_t launch;
    KMI_REQUIRE(to);
    KMI_REQUIRE(from);
    km_session_t *session = to->session;
    KMI_TRY(kmi_enter(session));
    km_status_t status = kmi_bind_copy(to, from, &launch);
    return kmi_leave(session, status == KM_OK ? kmi_submit_launch(session, &launch, NULL) : status);
}

km_status_t km_session_set_deadline(km_session_t *session, double seconds) {
    KMI_REQUIRE(session);
    KMI_TRY(kmi_check_deadline(seconds));
    KMI_TRY(kmi_enter(session));
    session->queue.built_in_deadline = seconds;
    return kmi_leave(session, KM_OK);
}
