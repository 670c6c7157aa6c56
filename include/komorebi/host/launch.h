/* Launching a kernel over a grid of programs or a range of indices. Part of <komorebi/komorebi.h>. */
#ifndef KOMOREBI_HOST_LAUNCH_H
#define KOMOREBI_HOST_LAUNCH_H

#include <komorebi/host/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Grids ---- */

/* start, start + step, ... short of stop, as Python's range. The step may be negative but not 0, and every
 * index must fit an int32_t. */
typedef struct {
    int64_t start, stop, step;
} km_axis_t;

/* Outermost first, like a shape. It may have up to 2^32 - 1 points in all. */
typedef struct {
    uint32_t dimensions; /* 1 to 3. A grid of four comes only from the calls below, and is opaque */
    km_axis_t axes[3];
} km_grid_t;

/* From 0, in steps of 1. These eight never fail: a grid that makes no sense is refused by the launch. */
KM_API km_grid_t km_grid_1d(int64_t count);
KM_API km_grid_t km_grid_2d(int64_t rows, int64_t columns);
KM_API km_grid_t km_grid_3d(int64_t planes, int64_t rows, int64_t columns);
KM_API km_grid_t km_grid_4d(int64_t batches, int64_t planes, int64_t rows, int64_t columns);

/* From 1 to 4 axes, which are copied. */
KM_API km_grid_t km_grid_of(const km_axis_t *axes, uint32_t count);

/* Every element of a tensor that is at least `margin` from each edge. */
KM_API km_grid_t km_grid_over(const km_tensor_t *tensor, uint32_t margin);

/* Enough programs to cover a tensor's tiles with blocks of `tiles` each, for KM_EACH_TILE. */
KM_API km_grid_t km_grid_blocks(const km_tensor_t *tensor, uint32_t tiles);

/* The grid whose programs best share a product with this result, for KM_EACH_PRODUCT_TILE: an axis for each
 * of its dimensions before the last two, and then two that divide each matrix. `cores` is the count of the
 * launch's group, or 0 for the whole card. */
KM_API km_grid_t km_grid_product(const km_tensor_t *result, uint32_t cores);

/* ---- Arguments ---- */

typedef struct {
    km_argument_kind_t kind;
    int64_t integer; /* or a struct's size */
    double real;
    const void *pointer; /* the tensor or the struct */
} km_argument_t;

/* An integer suits any integer parameter that can hold its value, and a float suits a float or a double. A
 * struct is read when it is launched or recorded; its tensors are pointers to km_tensor_t. */
KM_API km_argument_t km_argument_tensor(const km_tensor_t *tensor);
KM_API km_argument_t km_argument_integer(int64_t value);
KM_API km_argument_t km_argument_unsigned(uint64_t value);
KM_API km_argument_t km_argument_float(double value);
KM_API km_argument_t km_argument_struct(const void *value, size_t bytes);

/* ---- Launches ---- */

/* Queues the kernel to run once for each point of the grid. It sees all work submitted before it, and all
 * later work sees it. An empty grid is checked like any other, and does nothing. `out` is as for
 * km_run_submit, and `arguments` may be NULL if `count` is 0.
 *
 * The first launch of a variant blocks for the compiler, and one that must load its kernel may wait for a
 * served card's server. Otherwise it blocks only as km_run_submit does.
 * Errors: KM_ERROR_ARGUMENT, with the parameter's name; KM_ERROR_COMPILE; KM_ERROR_MEMORY, also if tensors
 * leave the kernel no room in L1; KM_ERROR_CARD_LOST. */
KM_API km_status_t km_launch(km_kernel_t *kernel, km_grid_t grid, const km_argument_t *arguments,
                             size_t count, km_handle_t *out);

/* The flag of a launch that waits only for earlier work on its own cores. */
enum { KM_UNORDERED = 16 };

/* Start from {0}, which is what km_launch does. */
typedef struct {
    km_range_t group;     /* its cores; with {0, 0}, as many from core 0 on as it has work for */
    uint32_t flags;       /* 0 or KM_UNORDERED */
    double deadline;      /* as for km_kernel_set_deadline; 0 for the kernel's */
    uint64_t reserved[4]; /* must be zero */
} km_launch_options_t;

/* km_launch with options, which may be NULL. A launch never shares a core with other work in flight. One that
 * names a group, or is unordered, holds up only later work that is ordered or needs one of its cores.
 * Other errors: KM_ERROR_ARGUMENT for a bad group, flag, deadline or reserved word. */
KM_API km_status_t km_launch_with(km_kernel_t *kernel, km_grid_t grid, const km_argument_t *arguments,
                                  size_t count, const km_launch_options_t *options, km_handle_t *out);

/* km_launch with no handle, and 1 to 16 plain arguments: KM_LAUNCH(saxpy, grid, 2.0f, x, y). Wrap a struct in
 * KM_STRUCT. These macros are for C; C++ passes an array. */
#define KM_LAUNCH(kernel, grid, ...) km_launch(kernel, grid, KM_ARGUMENTS(__VA_ARGS__), NULL)
#define KM_STRUCT(value) km_argument_struct(&(value), sizeof(value))

/* Two arguments of km_launch or km_list_launch: the array and its count. */
#define KM_ARGUMENTS(...) \
    (const km_argument_t[]){KMI_EACH(KMI_HOW_MANY(__VA_ARGS__), __VA_ARGS__)}, KMI_HOW_MANY(__VA_ARGS__)

/* Counts since the session opened. */
typedef struct {
    uint64_t launches;
    uint64_t hits;      /* launches whose variant was built already */
    uint64_t misses;    /* builds, by the compiler or from its cache on disk */
    uint64_t loads;     /* launches that had to bring kernels into L1 */
    uint64_t evictions; /* kernels that left L1 to make room */
    uint64_t resident;  /* kernels that have their room in L1 now */
    uint64_t reserved[4];
} km_launch_counts_t;

KM_API km_status_t km_launch_counts(km_session_t *session, km_launch_counts_t *out);

/* ---- The macros' workings ---- */

static inline km_argument_t kmi_same_argument(km_argument_t argument) { return argument; }

// clang-format off
#define KMI_ONE(value) _Generic((value),                                                                     \
    km_tensor_t *: km_argument_tensor, const km_tensor_t *: km_argument_tensor,                              \
    float: km_argument_float, double: km_argument_float, km_argument_t: kmi_same_argument,                   \
    bool: km_argument_integer, char: km_argument_integer, signed char: km_argument_integer,                  \
    short: km_argument_integer, int: km_argument_integer, long: km_argument_integer,                         \
    long long: km_argument_integer, unsigned char: km_argument_unsigned,                                     \
    unsigned short: km_argument_unsigned, unsigned: km_argument_unsigned,                                    \
    unsigned long: km_argument_unsigned, unsigned long long: km_argument_unsigned)(value)
// clang-format on
#define KMI_HOW_MANY(...) \
    KMI_SEVENTEENTH(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define KMI_SEVENTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define KMI_EACH(count, ...) KMI_EACH_OF(count, __VA_ARGS__)
#define KMI_EACH_OF(count, ...) KMI_EACH##count(__VA_ARGS__)
#define KMI_EACH1(value) KMI_ONE(value)
#define KMI_EACH2(value, ...) KMI_ONE(value), KMI_EACH1(__VA_ARGS__)
#define KMI_EACH3(value, ...) KMI_ONE(value), KMI_EACH2(__VA_ARGS__)
#define KMI_EACH4(value, ...) KMI_ONE(value), KMI_EACH3(__VA_ARGS__)
#define KMI_EACH5(value, ...) KMI_ONE(value), KMI_EACH4(__VA_ARGS__)
#define KMI_EACH6(value, ...) KMI_ONE(value), KMI_EACH5(__VA_ARGS__)
#define KMI_EACH7(value, ...) KMI_ONE(value), KMI_EACH6(__VA_ARGS__)
#define KMI_EACH8(value, ...) KMI_ONE(value), KMI_EACH7(__VA_ARGS__)
#define KMI_EACH9(value, ...) KMI_ONE(value), KMI_EACH8(__VA_ARGS__)
#define KMI_EACH10(value, ...) KMI_ONE(value), KMI_EACH9(__VA_ARGS__)
#define KMI_EACH11(value, ...) KMI_ONE(value), KMI_EACH10(__VA_ARGS__)
#define KMI_EACH12(value, ...) KMI_ONE(value), KMI_EACH11(__VA_ARGS__)
#define KMI_EACH13(value, ...) KMI_ONE(value), KMI_EACH12(__VA_ARGS__)
#define KMI_EACH14(value, ...) KMI_ONE(value), KMI_EACH13(__VA_ARGS__)
#define KMI_EACH15(value, ...) KMI_ONE(value), KMI_EACH14(__VA_ARGS__)
#define KMI_EACH16(value, ...) KMI_ONE(value), KMI_EACH15(__VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
