/* Grids and arguments, as values. */
#include <inttypes.h>
#include <string.h>

#include "host/base/names.h"
#include "host/base/numbers.h"
#include "host/launch/launch.h"

/* km_grid_t has room for three axes. In a grid with this mark, the first holds two short ones. */
enum { FOUR_AXES = 0x4D34, PLAIN_AXES = 3, SHORT_AXES = 2 };

typedef struct {
    int32_t start, step;
    uint32_t count;
} short_axis_t;

_Static_assert(SHORT_AXES * sizeof(short_axis_t) == sizeof(km_axis_t), "two short axes fill a plain one");

/* Unsigned, so that no difference overflows. */
static uint64_t count_of(km_axis_t axis) {
    uint64_t start = axis.start, stop = axis.stop, step = axis.step;
    if (axis.step > 0) {
        return axis.start < axis.stop ? (stop - start - 1) / step + 1 : 0;
    }
    return axis.step < 0 && axis.start > axis.stop ? (start - stop - 1) / -step + 1 : 0;
}

static bool fits(int64_t index) { return index >= INT32_MIN && index <= INT32_MAX; }

static bool is_valid(km_axis_t axis) {
    uint64_t count = count_of(axis);
    int64_t last = (int64_t)((uint64_t)axis.start + (count - 1) * (uint64_t)axis.step);
    return axis.step != 0 && (count == 0 || (fits(axis.start) && fits(last)));
}

km_grid_t km_grid_1d(int64_t count) { return (km_grid_t){1, {{0, count, 1}}}; }

km_grid_t km_grid_2d(int64_t rows, int64_t columns) {
    return (km_grid_t){2, {{0, rows, 1}, {0, columns, 1}}};
}

km_grid_t km_grid_3d(int64_t planes, int64_t rows, int64_t columns) {
    return (km_grid_t){3, {{0, planes, 1}, {0, rows, 1}, {0, columns, 1}}};
}

km_grid_t km_grid_4d(int64_t batches, int64_t planes, int64_t rows, int64_t columns) {
    const km_axis_t axes[] = {{0, batches, 1}, {0, planes, 1}, {0, rows, 1}, {0, columns, 1}};
    return km_grid_of(axes, KMI_COUNT(axes));
}

static km_grid_t pack_four(const km_axis_t *axes) {
    short_axis_t outer[SHORT_AXES];
    for (uint32_t number = 0; number < SHORT_AXES; number++) {
        km_axis_t axis = axes[number];
        if (!is_valid(axis) || count_of(axis) > UINT32_MAX) {
            return (km_grid_t){SHORT_AXES,
                               {axes[0], axes[1]}}; /* which the launch refuses in the right words */
        }
        outer[number] = (short_axis_t){(int32_t)axis.start, (int32_t)axis.step, count_of(axis)};
    }
    km_grid_t grid = {FOUR_AXES, {{0}, axes[2], axes[3]}};
    memcpy(&grid.axes[0], outer, sizeof outer);
    return grid;
}

km_grid_t km_grid_of(const km_axis_t *axes, uint32_t count) {
    if (axes && count == KMI_AXES) {
        return pack_four(axes);
    }
    km_grid_t grid = {.dimensions = axes && count != FOUR_AXES ? count : 0};
    for (uint32_t number = 0; number < grid.dimensions && number < PLAIN_AXES; number++) {
        grid.axes[number] = axes[number];
    }
    return grid;
}

km_grid_t km_grid_over(const km_tensor_t *tensor, uint32_t margin) {
    km_axis_t axes[KMI_AXES];
    uint32_t rank = tensor ? tensor->info.rank : 0;
    for (uint32_t number = 0; number < rank; number++) {
        axes[number] = (km_axis_t){margin, (int64_t)tensor->info.shape[number] - margin, 1};
    }
    return km_grid_of(axes, rank);
}

kmi_array_t kmi_array_of(const km_tensor_t *tensor) {
    const km_tensor_info_t *info = &tensor->info;
    uint32_t width = info->shape[info->rank - 1];
    uint32_t height = info->rank > 1 ? info->shape[info->rank - 2] : 1;
    kmi_array_t array = {
        .id = tensor->id,
        .rank = info->rank,
        .dtype = info->dtype,
        .layout = info->layout,
        .shift = kmi_is_block_float(info->dtype) ? 0 : __builtin_ctz(kmi_value_bytes(info->dtype)),
        .holders = tensor->holders,
        .base = tensor->extent.start,
        .stride = info->stride,
        .page_bytes = info->page_bytes,
        .lines_per_page = kmi_divide_up(info->page_bytes, KMI_LINE_BYTES),
        .down = info->rank > 1 ? kmi_divide_up(height, KM_TILE_SIDE) : kmi_divide_up(width, KM_TILE_ELEMENTS),
        .across = info->rank > 1 ? kmi_divide_up(width, KM_TILE_SIDE) : 1,
    };
    array.ragged = info->rank > 1 ? (width | height) % KM_TILE_SIDE != 0 : width % KM_TILE_ELEMENTS != 0;
    memcpy(array.shape, info->shape, sizeof array.shape);
    array.tiles = array.down * array.across;
    for (uint32_t axis = 0; axis + 2 < info->rank; axis++) {
        array.tiles *= info->shape[axis];
    }
    return array;
}

km_grid_t km_grid_blocks(const km_tensor_t *tensor, uint32_t tiles) {
    return tensor && tiles > 0 ? km_grid_1d(kmi_divide_up(kmi_array_of(tensor).tiles, tiles))
                               : (km_grid_t){0};
}

static km_status_t plan_axis(const char *function, const km_grid_t *grid, uint32_t number,
                             kmi_launch_plan_t *plan, uint64_t *count) {
    bool packed = grid->dimensions == FOUR_AXES;
    if (packed && number < SHORT_AXES) {
        short_axis_t axis;
        memcpy(&axis, (const char *)grid->axes + number * sizeof axis, sizeof axis);
        plan->starts[number] = axis.start;
        plan->steps[number] = axis.step;
        *count = axis.count;
        return KM_OK;
    }
    km_axis_t axis = number < plan->dimensions ? grid->axes[number - packed] : (km_axis_t){0, 1, 1};
    if (!is_valid(axis)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "%s: axis %u of the grid goes from %" PRId64 " to %" PRId64 " in steps of %" PRId64
                         "; %s",
                         function, number, axis.start, axis.stop, axis.step,
                         axis.step == 0 ? "a step cannot be 0" : "every index must fit an int32_t");
    }
    plan->starts[number] = (int32_t)axis.start;
    plan->steps[number] = (int32_t)axis.step;
    *count = count_of(axis);
    return KM_OK;
}

static km_status_t check_dimensions(const char *function, uint32_t dimensions) {
    if (dimensions == KMI_AXES) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "%s: the grid has 4 dimensions, and km_grid_t has room for 3; make it with km_grid_4d "
            "or km_grid_of",
            function);
    }
    if (dimensions != FOUR_AXES && (dimensions < 1 || dimensions > KMI_AXES)) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "%s: the grid has %u dimensions, and must have 1 to %d. km_grid_over and "
                         "km_grid_product need a tensor, and km_grid_blocks a tensor and at least 1 tile",
                         function, dimensions, KMI_AXES);
    }
    return KM_OK;
}

km_status_t kmi_plan_grid(const char *function, const km_grid_t *grid, kmi_launch_plan_t *plan) {
    KMI_TRY(check_dimensions(function, grid->dimensions));
    plan->dimensions = grid->dimensions == FOUR_AXES ? KMI_AXES : grid->dimensions;
    uint64_t points = 1;
    for (uint32_t number = 0; number < KMI_AXES; number++) {
        uint64_t count = 0;
        KMI_TRY(plan_axis(function, grid, number, plan, &count));
        plan->counts[number] = kmi_most(count, 1); /* cores divide by it */
        points = count == 0 ? 0 : points > UINT32_MAX ? points : points * count;
    }
    if (points > UINT32_MAX) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "%s: the grid has more than %u points; launch it in parts",
                         function, UINT32_MAX);
    }
    plan->points = points;
    return KM_OK;
}

km_argument_t km_argument_tensor(const km_tensor_t *tensor) {
    return (km_argument_t){.kind = KM_ARGUMENT_TENSOR, .pointer = tensor};
}

km_argument_t km_argument_integer(int64_t value) {
    return (km_argument_t){.kind = KM_ARGUMENT_INTEGER, .integer = value};
}

km_argument_t km_argument_unsigned(uint64_t value) {
    return (km_argument_t){.kind = KM_ARGUMENT_UNSIGNED, .integer = (int64_t)value};
}

km_argument_t km_argument_float(double value) {
    return (km_argument_t){.kind = KM_ARGUMENT_FLOAT, .real = value};
}

km_argument_t km_argument_struct(const void *value, size_t bytes) {
    return (km_argument_t){.kind = KM_ARGUMENT_STRUCT, .integer = (int64_t)bytes, .pointer = value};
}
