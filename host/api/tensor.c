/* Creating, describing and destroying tensors. */
#include "host/execute/command_check.h"
#include "host/memory/shape.h"
#include "host/schedule/tensors.h"

km_status_t km_tensor_create(km_session_t *session, km_dtype_t dtype, km_layout_t layout, uint32_t rank,
                             const uint32_t *shape, km_tensor_t **out) {
    km_tensor_info_t info;
    KMI_REQUIRE(out);
    *out = NULL;
    KMI_REQUIRE(session);
    KMI_REQUIRE(shape);
    KMI_TRY(kmi_lay_out(dtype, layout, rank, shape, &info));
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, kmi_create_tensor(session, &info, (kmi_holders_t){0}, out));
}

km_status_t km_tensor_create_l1(km_session_t *session, km_range_t cores, km_dtype_t dtype, km_layout_t layout,
                                uint32_t rank, const uint32_t *shape, km_tensor_t **out) {
    km_tensor_info_t info;
    KMI_REQUIRE(out);
    *out = NULL;
    KMI_REQUIRE(session);
    KMI_REQUIRE(shape);
    KMI_TRY(kmi_check_group(cores, km_session_cores(session)));
    KMI_TRY(kmi_lay_out(dtype, layout, rank, shape, &info));
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session,
                     kmi_create_tensor(session, &info, (kmi_holders_t){cores.first, cores.count}, out));
}

void km_tensor_destroy(km_tensor_t *tensor) {
    if (!tensor || kmi_session_inherited(tensor->session)) {
        return;
    }
    km_session_t *session = tensor->session;
    kmi_enter(session);
    kmi_destroy_tensor(tensor);
    kmi_leave(session, KM_OK);
}

uint32_t km_tensor_id(const km_tensor_t *tensor) { return tensor ? tensor->id : 0; }

uint32_t km_tensor_pages(const km_tensor_t *tensor) { return tensor ? tensor->info.pages : 0; }

km_range_t km_tensor_cores(const km_tensor_t *tensor) {
    return tensor ? (km_range_t){tensor->holders.first_core, tensor->holders.cores} : (km_range_t){0};
}

km_status_t km_tensor_info(const km_tensor_t *tensor, km_tensor_info_t *out) {
    KMI_REQUIRE(out);
    *out = (km_tensor_info_t){0};
    KMI_REQUIRE(tensor);
    *out = tensor->info;
    return KM_OK;
}
