/* Reshape, permutation, slices and concatenation. Each is a copy from one strided view to another. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/ops/moving.h"

enum { AXES = 4, ROWS = 2, COLUMNS = 3 };

/* ---- Copying a view ---- */

static km_view_t whole_view(const kmi_given_t *given) {
    km_view_t view = {0};
    for (uint32_t axis = 0; axis < given->info.rank; axis++) {
        view.steps[axis] = (int32_t)kmi_op_span(given, axis + 1, given->info.rank);
    }
    return view;
}

/* With axes of size 1 in front. Such an axis gets steps of 0, whatever it was given. */
static kmi_copy_job_t job_for(const km_view_t *to, const km_view_t *from, uint32_t rank,
                              const uint32_t *shape) {
    kmi_copy_job_t job = {.shape = {1, 1, 1, 1}, .to.first = to->first, .from.first = from->first};
    for (uint32_t axis = 0, place = AXES - rank; axis < rank; axis++, place++) {
        job.shape[place] = shape[axis];
        job.to.steps[place] = shape[axis] > 1 ? to->steps[axis] : 0;
        job.from.steps[place] = shape[axis] > 1 ? from->steps[axis] : 0;
    }
    return job;
}

static void exchange_axes(kmi_copy_job_t *job, uint32_t one, uint32_t other) {
    const kmi_copy_job_t before = *job;
    for (uint32_t turn = 0; turn < 2; turn++) {
        uint32_t to = turn ? one : other;
        uint32_t from = turn ? other : one;
        job->shape[to] = before.shape[from];
        job->to.steps[to] = before.to.steps[from];
        job->from.steps[to] = before.from.steps[from];
    }
}

/* The registers' rows go along the axis on which the source has its neighbours, if that is not the last. So
 * both sides move runs and not single elements. Otherwise any axis that fills them will do. */
static void choose_rows(kmi_copy_job_t *job) {
    uint32_t best = ROWS;
    for (uint32_t axis = 0; axis < COLUMNS; axis++) {
        if (abs(job->from.steps[axis]) == 1 && abs(job->from.steps[COLUMNS]) > 1) {
            job->transposes = true;
            best = axis;
            break;
        }
        if (job->shape[ROWS] == 1 && job->shape[axis] > job->shape[best]) {
            best = axis;
        }
    }
    exchange_axes(job, best, ROWS);
}

static uint32_t window_rank(const km_tensor_t *x, const kmi_copy_job_t *job) {
    km_tensor_info_t info = kmi_op_info(x);
    bool is_window = info.rank > 1 && info.layout == KM_TILED && !kmi_is_block_float(info.dtype) &&
                     job->from.steps[COLUMNS] == 1 &&
                     job->from.steps[ROWS] == (int32_t)info.shape[info.rank - 1];
    return is_window ? info.rank : 0;
}

static km_status_t launch_copy(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, kmi_copy_job_t job) {
    choose_rows(&job);
    job.rounds = kmi_op_rounds(out, x);
    job.window_rank = window_rank(x, &job);
    km_grid_t grid = km_grid_4d(job.shape[0], job.shape[1], kmi_tiles_for(job.shape[ROWS]),
                                kmi_tiles_for(job.shape[COLUMNS]));
    return KMI_OP_LAUNCH(ops, "op_copy_view", grid, out, x, KM_STRUCT(job));
}

/* A vector's tiles have rows of 32, so a long run into one is folded likewise, and its rest copied apart. */
static km_status_t copy(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, kmi_copy_job_t job) {
    uint32_t rows = job.shape[COLUMNS] / KM_TILE_SIDE;
    if (kmi_op_info(out).rank > 1 || job.shape[0] * job.shape[1] * job.shape[ROWS] > 1 || rows < 2) {
        return launch_copy(ops, out, x, job);
    }
    kmi_copy_job_t folded = job;
    folded.shape[ROWS] = rows;
    folded.shape[COLUMNS] = KM_TILE_SIDE;
    folded.to.steps[ROWS] = job.to.steps[COLUMNS] * KM_TILE_SIDE;
    folded.from.steps[ROWS] = job.from.steps[COLUMNS] * KM_TILE_SIDE;
    KMI_TRY(launch_copy(ops, out, x, folded));
    job.shape[COLUMNS] %= KM_TILE_SIDE;
    job.to.first += rows * (uint32_t)folded.to.steps[ROWS];
    job.from.first += rows * (uint32_t)folded.from.steps[ROWS];
    return job.shape[COLUMNS] > 0 ? launch_copy(ops, out, x, job) : KM_OK;
}

static bool cuts_blocks(const kmi_given_t *out, const kmi_copy_job_t *job) {
    uint32_t left = job->to.first % out->width;
    uint32_t end = left + job->shape[COLUMNS];
    bool cuts = left % KMI_OP_BLOCK != 0 || end > out->width ||
                (end < out->width && end % KMI_OP_BLOCK != 0) ||
                (job->shape[COLUMNS] > 1 && job->to.steps[COLUMNS] != 1);
    for (uint32_t axis = 0; axis < COLUMNS; axis++) {
        cuts |= job->to.steps[axis] % (int32_t)out->width != 0;
    }
    return cuts;
}

static km_status_t copy_into(km_ops_t *ops, const kmi_given_t *out, const kmi_given_t *x,
                             kmi_copy_job_t job) {
    km_tensor_t *target = NULL;
    KMI_TRY(kmi_op_stand_in(ops, out, cuts_blocks(out, &job), true, &target));
    KMI_TRY(copy(ops, target, x->tensor, job));
    return kmi_op_put_back(ops, out, target);
}

static km_status_t take_pair(const char *call, const km_tensor_t *out, const km_tensor_t *x,
                             kmi_given_t *written, kmi_given_t *read) {
    KMI_TRY(kmi_op_given(call, "out", out, written));
    KMI_TRY(kmi_op_given(call, "x", x, read));
    return kmi_op_check_copy(call, written, read);
}

static km_status_t check_inside(const kmi_given_t *given, const kmi_strides_t *view, const uint32_t *shape) {
    double ends[2] = {view->first, view->first}; /* the products may exceed 64 bits together */
    for (uint32_t axis = 0; axis < AXES; axis++) {
        ends[view->steps[axis] > 0] += (double)view->steps[axis] * (shape[axis] - 1);
    }
    if (ends[0] < 0 || ends[1] >= given->size) {
        return KMI_REFUSE("km_op_copy_view: the view of %s, reaches element %.0f of its %u", given->text,
                          ends[ends[0] >= 0], given->size);
    }
    return KM_OK;
}

/* No two indices meet if each step is longer than all that the shorter ones span. */
static bool may_overlap(const kmi_copy_job_t *job) {
    for (uint32_t axis = 0; axis < AXES; axis++) {
        int64_t step = llabs(job->to.steps[axis]);
        int64_t span = 0;
        for (uint32_t other = 0; other < AXES; other++) {
            int64_t shorter = llabs(job->to.steps[other]);
            span += other != axis && shorter <= step ? shorter * (job->shape[other] - 1) : 0;
        }
        if (job->shape[axis] > 1 && step <= span) {
            return true;
        }
    }
    return false;
}

static km_status_t copy_view(km_ops_t *ops, km_tensor_t *out, const km_view_t *to, const km_tensor_t *x,
                             const km_view_t *from, uint32_t rank, const uint32_t *shape) {
    const char *call = "km_op_copy_view";
    kmi_given_t written, read;
    KMI_TRY(take_pair(call, out, x, &written, &read));
    KMI_REQUIRE_FOR(call, to);
    KMI_REQUIRE_FOR(call, from);
    KMI_REQUIRE_FOR(call, shape);
    if (rank < 1 || rank > AXES) {
        return KMI_REFUSE("%s: a view has 1 to 4 dimensions, not %u", call, rank);
    }
    kmi_copy_job_t job = job_for(to, from, rank, shape);
    if (!job.shape[0] || !job.shape[1] || !job.shape[ROWS] || !job.shape[COLUMNS]) {
        return KM_OK;
    }
    KMI_TRY(check_inside(&written, &job.to, job.shape));
    KMI_TRY(check_inside(&read, &job.from, job.shape));
    if (may_overlap(&job)) {
        return KMI_REFUSE(
            "%s: in the view of %s, each step must be longer than all that the shorter ones span", call,
            written.text);
    }
    return copy_into(ops, &written, &read, job);
}

km_status_t km_op_copy_view(km_ops_t *ops, km_tensor_t *out, const km_view_t *to, const km_tensor_t *x,
                            const km_view_t *from, uint32_t rank, const uint32_t *shape) {
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, copy_view(ops, out, to, x, from, rank, shape));
}

/* ---- Reshaping and permuting ---- */

static km_status_t fill_from(km_ops_t *ops, const kmi_given_t *out, const kmi_given_t *x, km_view_t from) {
    km_view_t to = whole_view(out);
    return copy_into(ops, out, x, job_for(&to, &from, out->info.rank, out->info.shape));
}

static km_status_t reshape(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x) {
    kmi_given_t written, read;
    KMI_TRY(take_pair("km_op_reshape", out, x, &written, &read));
    if (written.size != read.size) {
        return KMI_REFUSE("km_op_reshape: %s, has %u elements, but %s, has %u", written.text, written.size,
                          read.text, read.size);
    }
    return fill_from(ops, &written, &read, whole_view(&written));
}

km_status_t km_op_reshape(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x) {
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, reshape(ops, out, x));
}

/* With no axes it exchanges the last two. */
static km_status_t permute(km_ops_t *ops, const char *call, km_tensor_t *out, const km_tensor_t *x,
                           const int32_t *axes) {
    kmi_given_t written, read;
    KMI_TRY(take_pair(call, out, x, &written, &read));
    uint32_t rank = read.info.rank;
    km_view_t whole = whole_view(&read);
    km_view_t from = {0};
    uint32_t shape[AXES] = {0};
    for (uint32_t place = 0, seen = 0, axis; place < rank; place++, seen |= 1U << axis) {
        int32_t named = axes ? axes[place] : place + 1 == rank ? -2 : place + 2 == rank ? -1 : (int32_t)place;
        KMI_TRY(kmi_op_find_axis(call, &read, named, &axis));
        if (seen >> axis & 1) {
            return KMI_REFUSE("%s: axis %u of %s, is named twice", call, axis, read.text);
        }
        shape[place] = read.info.shape[axis];
        from.steps[place] = whole.steps[axis];
    }
    if (memcmp(shape, written.info.shape, sizeof shape) != 0) {
        return KMI_REFUSE("%s: %s, becomes %s, which is not the shape of %s", call, read.text,
                          kmi_op_shape(rank, shape).text, written.text);
    }
    return fill_from(ops, &written, &read, from);
}

km_status_t km_op_transpose(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x) {
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, permute(ops, __func__, out, x, NULL));
}

km_status_t km_op_permute(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, const int32_t *axes) {
    KMI_REQUIRE(axes);
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, permute(ops, __func__, out, x, axes));
}

/* ---- Slices ---- */

/* The view of `whole` that has the shape of `part`. */
static km_status_t find_slice(const char *call, const kmi_given_t *whole, const kmi_given_t *part,
                              const uint32_t *starts, const int32_t *steps, km_view_t *view) {
    KMI_REQUIRE_FOR(call, starts);
    if (whole->info.rank != part->info.rank) {
        return KMI_REFUSE("%s: %s, must have as many dimensions as %s", call, part->text, whole->text);
    }
    *view = whole_view(whole);
    for (uint32_t axis = 0; axis < whole->info.rank; axis++) {
        int32_t step = steps ? steps[axis] : 1;
        uint32_t count = part->info.shape[axis];
        int64_t last = starts[axis] + (int64_t)step * (count - 1);
        if (step == 0) {
            return KMI_REFUSE("%s: the step on axis %u is 0", call, axis);
        }
        if (starts[axis] >= whole->info.shape[axis] || last < 0 || last >= whole->info.shape[axis]) {
            return KMI_REFUSE("%s: on axis %u, %s, goes from index %u to %lld, which is outside %s", call,
                              axis, part->text, starts[axis], (long long)last, whole->text);
        }
        view->first += starts[axis] * (uint32_t)view->steps[axis];
        view->steps[axis] *= count > 1 ? step : 0;
    }
    return KM_OK;
}

static km_status_t slice(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, const uint32_t *starts,
                         const int32_t *steps) {
    kmi_given_t written, read;
    km_view_t from;
    KMI_TRY(take_pair("km_op_slice", out, x, &written, &read));
    KMI_TRY(find_slice("km_op_slice", &read, &written, starts, steps, &from));
    return fill_from(ops, &written, &read, from);
}

km_status_t km_op_slice(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, const uint32_t *starts,
                        const int32_t *steps) {
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, slice(ops, out, x, starts, steps));
}

static km_status_t assign_slice(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, const uint32_t *starts,
                                const int32_t *steps) {
    kmi_given_t written, read;
    km_view_t to;
    KMI_TRY(take_pair("km_op_assign_slice", out, x, &written, &read));
    KMI_TRY(find_slice("km_op_assign_slice", &written, &read, starts, steps, &to));
    km_view_t from = whole_view(&read);
    return copy_into(ops, &written, &read, job_for(&to, &from, read.info.rank, read.info.shape));
}

km_status_t km_op_assign_slice(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *x, const uint32_t *starts,
                               const int32_t *steps) {
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, assign_slice(ops, out, x, starts, steps));
}

/* ---- Concatenation ---- */

/* Also gives whether some part ends within a block. */
static km_status_t check_parts(const kmi_given_t *out, const km_tensor_t *const *parts, uint32_t count,
                               uint32_t axis, bool *cuts) {
    const char *call = "km_op_concatenate";
    uint64_t total = 0;
    for (uint32_t number = 0; number < count; number++) {
        char name[24];
        kmi_given_t part;
        snprintf(name, sizeof name, "parts[%u]", number);
        KMI_TRY(kmi_op_given(call, name, parts[number], &part));
        KMI_TRY(kmi_op_check_copy(call, out, &part));
        *cuts |= axis + 1 == out->info.rank && total % KMI_OP_BLOCK != 0;
        total += part.info.shape[axis];
        part.info.shape[axis] = out->info.shape[axis];
        if (part.info.rank != out->info.rank ||
            memcmp(part.info.shape, out->info.shape, sizeof part.info.shape) != 0) {
            return KMI_REFUSE("%s: %s, and %s, may differ only on axis %u", call, part.text, out->text, axis);
        }
    }
    if (total != out->info.shape[axis]) {
        return KMI_REFUSE("%s: on axis %u the %u parts have %llu in all, which does not suit %s", call, axis,
                          count, (unsigned long long)total, out->text);
    }
    return KM_OK;
}

static km_status_t concatenate(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *const *parts,
                               uint32_t count, int32_t named_axis) {
    const char *call = "km_op_concatenate";
    kmi_given_t written;
    km_tensor_t *target = NULL;
    uint32_t axis = 0;
    bool cuts = false;
    KMI_REQUIRE_FOR(call, parts);
    KMI_TRY(kmi_op_given(call, "out", out, &written));
    KMI_TRY(kmi_op_find_axis(call, &written, named_axis, &axis));
    KMI_TRY(check_parts(&written, parts, count, axis, &cuts));
    KMI_TRY(kmi_op_stand_in(ops, &written, cuts, false, &target));
    uint32_t starts[AXES] = {0};
    for (uint32_t number = 0; number < count; number++) {
        KMI_TRY(assign_slice(ops, target, parts[number], starts, NULL));
        starts[axis] += kmi_op_info(parts[number]).shape[axis];
    }
    return kmi_op_put_back(ops, &written, target);
}

km_status_t km_op_concatenate(km_ops_t *ops, km_tensor_t *out, const km_tensor_t *const *parts,
                              uint32_t count, int32_t axis) {
    KMI_TRY(kmi_op_begin(ops, __func__));
    return kmi_op_end(ops, concatenate(ops, out, parts, count, axis));
}
