#include "host/diagnose/launch_report.h"

#include "firmware/talk.h"
#include "firmware/tile_faults.h"
#include "host/base/names.h"
#include "host/base/numbers.h"
#include "host/diagnose/check_rules.h"
#include "host/diagnose/product_rules.h"
#include "host/diagnose/report.h"
#include "host/memory/shape.h"
#include "host/schedule/session.h"

enum { MOST_LINES = 3 };

typedef struct {
    const kmi_dispatch_t *launch;
    kmi_core_view_t core_view;
    kmi_progress_t progress;
    kmi_processor_view_t view;
} inquiry_t;

typedef struct {
    const char *name;
    kmi_array_t array;
} suspect_t;

static suspect_t suspect_at(const kmi_dispatch_t *launch, uint32_t address) {
    uint32_t offset = address - KMI_LAUNCH_AREA - kmi_arrays_offset(launch);
    uint32_t index = offset / sizeof(kmi_array_t);
    if (index >= launch->payload->tensor_count || offset % sizeof(kmi_array_t) != 0) {
        return (suspect_t){0};
    }
    const kmi_array_t *arrays = (const kmi_array_t *)(launch->payload->data + kmi_arrays_offset(launch));
    return (suspect_t){kmi_tensor_name(launch, index), arrays[index]};
}

static void add_declared_shape(kmi_text_t *text, const uint32_t *sizes) {
    for (uint32_t axis = 0; axis < 4 && (int32_t)sizes[axis] != KMI_NO_AXIS; axis++) {
        kmi_text_add(text, axis == 0 ? "(" : ", ");
        if ((int32_t)sizes[axis] == KMI_ANY_SIZE) {
            kmi_text_add(text, "any");
        } else {
            kmi_text_add(text, "%d", (int32_t)sizes[axis]);
        }
    }
    kmi_text_add(text, ")");
}

static const char *word_array_rule(kmi_text_t *text, uint32_t fault, const uint32_t *values,
                                   suspect_t suspect) {
    const kmi_array_t *array = &suspect.array;
    const char *kind = "index-count";
    if (fault == KMI_FAULT_CONST_ARRAY) {
        kmi_text_add(text, "stores to %s, which is const; take that off its parameter", suspect.name);
        return "const-tensor";
    }
    if (fault == KMI_FAULT_INDEX_COUNT) {
        kmi_text_add(text, "gives %u ind%s, not %u, for", values[1], values[1] == 1 ? "ex" : "ices",
                     array->rank);
    } else if (fault == KMI_FAULT_ARRAY_AXIS) {
        kmi_text_add(text, "there is no axis %u in", values[1]);
        kind = "axis";
    } else if (fault == KMI_FAULT_ARRAY_SHAPE) {
        kmi_text_add(text, "declares the shape ");
        add_declared_shape(text, values + 1);
        kmi_text_add(text, " for");
        kind = "shape";
    } else if (fault == KMI_FAULT_INDEX_RANGE) {
        kmi_text_add(text, "index %d is out of bounds for axis %u of", (int32_t)values[2], values[1]);
        kind = "index-range";
    } else if (fault == KMI_FAULT_PART_OF_BLOCK) {
        kmi_text_add(text, "scatters %u value%s from column %u on, which is not a whole block of 16, to",
                     values[2], values[2] == 1 ? "" : "s", values[1]);
        kind = "tile-format";
    } else {
        kmi_text_add(text, fault == KMI_FAULT_ELEMENT_RANGE ? "index " : "the matrix of tile ");
        kmi_add_tuple(text, values + 1, array->rank, true);
        kmi_text_add(text, " is out of bounds for");
        kind = "index-range";
    }
    kmi_text_add(text, " %s, whose shape is ", suspect.name);
    kmi_add_tuple(text, array->shape, array->rank, false);
    return kind;
}

static const char *word_tile_rule(kmi_text_t *text, uint32_t fault, const uint32_t *values,
                                  suspect_t suspect) {
    bool to_integers = values[1] < KMI_DTYPES && kmi_holds_integers(values[1]);
    if (fault == KMI_FAULT_TILE_PRODUCT_FORMAT) {
        kmi_text_add(text,
                     "multiplies tiles of %s, which holds %s; a matrix product takes float32 or bfloat16, "
                     "or block floats",
                     suspect.name, kmi_dtype_name(values[1]));
    } else if (!suspect.name) {
        kmi_text_add(text, "keeps tile register %u, which holds integers; only floats can be kept",
                     values[2]);
    } else {
        kmi_text_add(
            text,
            "stores tile register %u, which holds %s, to %s, a tensor of %s; convert it first, as with %s",
            values[2], to_integers ? "floats" : "integers", suspect.name, kmi_dtype_name(values[1]),
            to_integers ? "km_tile_int32_from_float" : "km_tile_float_from_int32");
    }
    return "tile-format";
}

static const char *word_vector_tile(kmi_text_t *text, suspect_t vector, suspect_t matrix) {
    if (!vector.name || !matrix.name) {
        kmi_text_add(text, "loads a tile beyond a vector's end for a column of a matrix");
        return "vector-tile";
    }
    kmi_text_add(text,
                 "loads tile %u of %s for column %u of the tiles of %s, but it is all fill: a vector's tile "
                 "holds 1024 values, and %s has %u. For the 32 that go with a column, use "
                 "km_block_broadcast_row(to, km_place_of(%s, 32 * column), fill)",
                 vector.array.tiles, vector.name, vector.array.tiles, matrix.name, vector.name,
                 vector.array.shape[0], vector.name);
    return "vector-tile";
}

static const char *word_rule(kmi_text_t *text, const inquiry_t *inquiry) {
    uint32_t fault = inquiry->core_view.status->roles[KM_COMPUTE].fault;
    const uint32_t *values = inquiry->core_view.status->roles[KM_COMPUTE].values;
    suspect_t suspect = suspect_at(inquiry->launch, values[0]);
    switch (fault) {
    case KMI_FAULT_ELEMENT_RANGE ... KMI_FAULT_NOT_AN_ARRAY:
    case KMI_FAULT_INDEX_RANGE ... KMI_FAULT_PART_OF_BLOCK:
        if (suspect.name) {
            return word_array_rule(text, fault, values, suspect);
        }
        kmi_text_add(text, "uses the pointer 0x%x as a tensor, which is not one of this launch's", values[0]);
        return "tensor-unknown";
    case KMI_FAULT_GRID_AXIS:
        kmi_text_add(text, "asks for axis %u of the grid; the axes are 0 to 3", values[0]);
        return "axis";
    case KMI_FAULT_KEPT_PLACE:
        kmi_text_add(text, "names kept tile %u, %s", values[0],
                     values[1] ? "which this program has not kept" : "but the places are 0 to 7");
        return "kept-tile";
    case KMI_FAULT_KEPT_MISUSED:
        kmi_text_add(text, "needs a tile of a tensor, from km_tile_of, and was given a kept tile or NULL");
        return "kept-tile";
    case KMI_FAULT_SAVED_TILE:
        kmi_text_add(text,
                     values[1] ? "restores a tile from 0x%x, where none has been saved"
                               : "takes 0x%x for a km_saved_tile_t, which must be a static variable",
                     values[0]);
        return "kept-tile";
    case KMI_FAULT_VECTOR_TILE:
        return word_vector_tile(text, suspect, suspect_at(inquiry->launch, values[1]));
    case KMI_FAULT_VALUE_PLACE:
        kmi_text_add(text, "asks for element (%d, %d) of a tile, whose shape is (32, 32)", values[0],
                     values[1]);
        return "tile-argument";
    case KMI_FAULT_TRANSFER_COUNT:
        kmi_text_add(text, "gathers or scatters %u registers at once; the most is 8", values[0]);
        return "tile-argument";
    case KMI_FAULT_VALUE_KIND:
        kmi_text_add(text, "tile register %u holds %s; read it with %s", values[0],
                     values[1] ? "integers" : "floats", values[1] ? "km_block_int_value" : "km_block_value");
        return "tile-kind";
    case KMI_FAULT_PART_OF_BLOCKS:
        kmi_text_add(text,
                     "stores a part of a tile or a row as %s, whose values share exponents; store all of it",
                     values[0] < KMI_DTYPES ? kmi_dtype_name(values[0]) : "block floats");
        return "tile-format";
    case KMI_FAULT_PRODUCT_SPARE ... KMI_FAULT_PRODUCT_DIFFERS:
        return kmi_word_product_rule(text, fault, values);
    case KMI_FAULT_TILE_STORE_FORMAT:
    case KMI_FAULT_TILE_PRODUCT_FORMAT:
        return word_tile_rule(text, fault, values, suspect_at(inquiry->launch, inquiry->progress.array));
    default: return kmi_word_rule(text, &inquiry->core_view, KM_COMPUTE);
    }
}

/* A fault has noted its call. Anything else is best found by unwinding, where the card allows that. */
static kmi_location_t locate(const inquiry_t *inquiry) {
    const kmi_image_t *image = inquiry->core_view.image;
    const kmi_role_status_t *status = &inquiry->core_view.status->roles[KM_COMPUTE];
    const uint32_t sites[] = {status->site, inquiry->progress.site};
    kmi_location_t location = kmi_locate_caught(image, KM_COMPUTE, status);
    if (!status->fault && inquiry->view.state != KMI_IN_RESET) {
        location = kmi_locate_processor(image, KM_COMPUTE, &inquiry->view);
    }
    for (size_t index = 0; index < 2 && location.line == 0; index++) {
        location = kmi_locate_call(image, KM_COMPUTE, sites[index]);
    }
    return location.line != 0
               ? location
               : kmi_locate_function(image, KM_COMPUTE, kmi_launch_plan(inquiry->launch)->entry);
}

/* Leaves `out` alone unless the reader or the writer has trapped. */
static km_status_t find_trapped_helper(const kmi_core_view_t *core_view, km_role_t *out,
                                       kmi_processor_view_t *view) {
    for (km_role_t role = KM_READER; role <= KM_WRITER; role += KM_WRITER - KM_READER) {
        KMI_TRY(kmi_view_processor(core_view, role, view));
        if (view->state == KMI_TRAPPED) {
            *out = role;
            break;
        }
    }
    return KM_OK;
}

static km_status_t question(inquiry_t *inquiry, kmi_findings_t *findings) {
    const kmi_core_view_t *core_view = &inquiry->core_view;
    const kmi_dispatch_t *launch = inquiry->launch;
    kmi_card_t *card = &core_view->session->card;
    KMI_TRY(kmi_card_read(card, core_view->xy, KMI_LAUNCH_ADDRESS(progress), &inquiry->progress,
                          sizeof inquiry->progress));
    KMI_TRY(kmi_view_processor(core_view, KM_COMPUTE, &inquiry->view));
    kmi_text_t text = {0};
    const char *kind = "running";
    km_role_t helper = KM_COMPUTE;
    kmi_processor_view_t helpers_view;
    KMI_TRY(find_trapped_helper(core_view, &helper, &helpers_view));
    if (core_view->status->roles[KM_COMPUTE].fault) {
        kind = word_rule(&text, inquiry);
    } else if (inquiry->view.state == KMI_TRAPPED) {
        kind = kmi_word_memory_trap(&text, core_view, KM_COMPUTE, &inquiry->view);
    } else if (helper != KM_COMPUTE) {
        kmi_text_add(&text, "the %s, moving this launch's tiles: ", kmi_role_name(helper));
        kind = kmi_word_memory_trap(&text, core_view, helper, &helpers_view);
    } else if (core_view->status->roles[KM_COMPUTE].talk_wait == KMI_WAIT_OPERANDS) {
        kind = kmi_word_product_wait(&text);
    } else {
        kmi_text_add(&text, "is still running %s",
                     inquiry->view.state != KMI_IN_RESET ? "here" : "from here on");
    }
    kmi_text_add(&text, " [%s ", kmi_is_block_kernel(launch) ? "program" : "at");
    kmi_add_tuple(&text, (const uint32_t *)inquiry->progress.index, kmi_launch_plan(launch)->dimensions,
                  true);
    kmi_text_add(&text, "]");
    kmi_findings_add(findings, core_view->core, KM_COMPUTE, locate(inquiry), kind, kmi_text_string(&text));
    kmi_text_free(&text);
    return KM_OK;
}

void kmi_write_launch_lines(kmi_failure_t *failure) {
    const kmi_findings_t *findings = &failure->findings;
    for (uint32_t index = 0; index < findings->count && index < MOST_LINES; index++) {
        const km_finding_t *entry = &findings->entries[index];
        kmi_text_add(&failure->text, "\n  ");
        if (entry->line != 0) {
            kmi_text_add(&failure->text, "%s:%u: ", entry->file, entry->line);
        }
        kmi_text_add(&failure->text, "%s", entry->text);
    }
    if (findings->count > MOST_LINES) {
        kmi_text_add(&failure->text, "\n  and %u more, which km_last_finding lists",
                     findings->count - MOST_LINES);
    }
}

km_status_t kmi_report_launch(km_session_t *session, const kmi_dispatch_t *launch,
                              const kmi_snapshot_t *snapshot, kmi_failure_t *failure) {
    inquiry_t inquiry = {
        .launch = launch,
        .core_view = {.session = session, .image = launch->executable->image, .snapshot = snapshot}};
    KMI_EACH_CORE (core, snapshot->any_faulted ? &snapshot->faulted : &snapshot->unfinished) {
        inquiry.core_view.core = core;
        inquiry.core_view.xy = kmi_core_xy(&session->card, core);
        inquiry.core_view.status = &snapshot->statuses[core];
        KMI_TRY(question(&inquiry, &failure->findings));
    }
    kmi_write_launch_lines(failure);
    kmi_advise_on_deadline(failure, launch);
    kmi_text_add(&failure->text,
                 "\nits results are incomplete, and no launch that was queued behind it%s has run",
                 launch->holds_all_cores ? "" : " on its cores");
    return KM_OK;
}
