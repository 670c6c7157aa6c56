#include "tests/launch/launches.h"

#include <string.h>

#include "host/base/names.h"

void open_rig_in_scratch(void) {
    open_rig();
    enter_scratch();
}

void close_rig_in_scratch(void) {
    close_rig();
    leave_scratch();
}

/* Long enough for any card on a busy machine. */
static km_kernel_t *patient(km_kernel_t *kernel) {
    OK(km_kernel_set_deadline(kernel, 300));
    return kernel;
}

km_kernel_t *kernel_in(const char *file, const char *entry) {
    km_kernel_t *kernel = NULL;
    rig.folder = "tests/launch/kernels";
    OK(km_kernel_from_file(rig.session, kmi_path("%s/%s", rig.folder, file).text, entry, &kernel));
    return patient(kernel);
}

km_kernel_t *kernel_of(const char *source, const char *entry) {
    km_kernel_t *kernel = NULL;
    OK(km_kernel_from_string(rig.session, source, entry, &kernel));
    return patient(kernel);
}

static km_tensor_info_t info_of(const km_tensor_t *tensor) {
    km_tensor_info_t info;
    OK(km_tensor_info(tensor, &info));
    return info;
}

size_t count_of(const km_tensor_t *tensor) {
    km_tensor_info_t info = info_of(tensor);
    size_t count = 1;
    for (uint32_t axis = 0; axis < info.rank; axis++) {
        count *= info.shape[axis];
    }
    return count;
}

void put_values(km_tensor_t *tensor, double (*value_at)(size_t index)) {
    km_dtype_t dtype = info_of(tensor).dtype;
    size_t count = count_of(tensor);
    void *raw = calloc(count, sizeof(uint32_t));
    for (size_t at = 0; at < count; at++) {
        switch (dtype) {
        case KM_FLOAT32: ((float *)raw)[at] = (float)value_at(at); break;
        case KM_BFLOAT16: ((uint16_t *)raw)[at] = km_bf16_from_float((float)value_at(at)); break;
        default: ((uint32_t *)raw)[at] = (int64_t)value_at(at);
        }
    }
    OK(km_tensor_write(tensor, raw, count * kmi_dtype_bytes(dtype)));
    free(raw);
}

const double *values_of(km_tensor_t *tensor) {
    static double *lent[4];
    static size_t turn;
    km_dtype_t dtype = info_of(tensor).dtype;
    size_t count = count_of(tensor);
    void *raw = calloc(count, sizeof(uint32_t));
    free(lent[++turn % 4]);
    double *values = lent[turn % 4] = calloc(count, sizeof *values);
    OK(km_tensor_read(tensor, raw, count * kmi_dtype_bytes(dtype)));
    for (size_t at = 0; at < count; at++) {
        switch (dtype) {
        case KM_FLOAT32: values[at] = ((float *)raw)[at]; break;
        case KM_BFLOAT16: values[at] = km_bf16_to_float(((uint16_t *)raw)[at]); break;
        case KM_INT32: values[at] = ((int32_t *)raw)[at]; break;
        default: values[at] = ((uint32_t *)raw)[at];
        }
    }
    free(raw);
    return values;
}

double pattern(size_t index) { return (double)((index * 2654435761U >> 7) % 101); }

km_launch_counts_t counts(void) {
    km_launch_counts_t now;
    OK(km_launch_counts(rig.session, &now));
    return now;
}
