#include "host/execute/code.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/execute/card_shapes.h"
#include "host/toolchain/build.h"
#include "host/toolchain/checks.h"
#include "host/toolchain/files.h"
#include "host/toolchain/warnings.h"

#define SHAPE_PREFIX "kmi_shape_"

#define BLOCK_CALLS "km_block_load, km_block_store, km_block_matmul and km_extent"

/* The program's calls that wait on buffers or commands, which a launch has not. The first match counts. */
static const struct {
    const char *prefix, *instead;
} foreign_calls[] = {
    {"km_tile_broadcast_row", "km_block_broadcast_row"},
    {"km_tile_load_at", "km_block_load_at"},
    {"km_tile_store_row", "km_block_store_row or km_block_store"},
    {"km_tile_product", "km_block_matmul_block or KM_EACH_PRODUCT_TILE"},
    {"km_buffer_", BLOCK_CALLS},
    {"km_tile_load", BLOCK_CALLS},
    {"km_tile_store", BLOCK_CALLS},
    {"km_tile_matmul", BLOCK_CALLS},
    {"km_tile_matrix_", BLOCK_CALLS},
    {"km_compute_run", BLOCK_CALLS},
    {"km_tensor_describe", BLOCK_CALLS},
};

uint64_t kmi_code_bytes(const kmi_code_t *code) {
    uint64_t bytes = 0;
    for (size_t name = 0; name < KMI_SEGMENTS; name++) {
        const kmi_segment_t *segment = &kmi_code_binary(code)->segments[name];
        bytes += (uint64_t)segment->bytes + segment->alignment;
    }
    return bytes;
}

static km_status_t check_loadable(const kmi_code_t *code) {
    const kmi_binary_t *binary = kmi_code_binary(code);
    if (kmi_code_bytes(code) > KMI_KERNEL_ROOM) {
        return KMI_ERROR(
            KM_ERROR_MEMORY,
            "%s has %u bytes of code and constants and %u of static data, which with their alignment "
            "is %" PRIu64 " more than the %d of L1 that a launched kernel may take; keep large "
            "arrays in a tensor",
            code->image->name, binary->segments[KMI_CODE].bytes, binary->segments[KMI_DATA].bytes,
            kmi_code_bytes(code) - KMI_KERNEL_ROOM, KMI_KERNEL_ROOM);
    }
    if (kmi_binary_find(binary, "kmi_constructors").value !=
        kmi_binary_find(binary, "kmi_constructors_end").value) {
        return KMI_ERROR(KM_ERROR_COMPILE,
                         "%s cannot be launched: its source has a constructor, which would never run",
                         code->image->name);
    }
    return KM_OK;
}

static km_status_t check_call(const kmi_code_t *code, const kmi_symbol_t *symbol) {
    for (size_t index = 0; index < KMI_COUNT(foreign_calls) && symbol->value == KMI_RUNTIME_STAND_IN;
         index++) {
        if (strncmp(symbol->name, foreign_calls[index].prefix, strlen(foreign_calls[index].prefix)) == 0) {
            return KMI_ERROR(
                KM_ERROR_COMPILE,
                "%s cannot be launched: its source calls %s, which is for a program's three kernels. Use %s",
                code->image->name, symbol->name, foreign_calls[index].instead);
        }
    }
    return KM_OK;
}

/* The compiler sees a shape only as a string, and so takes a constant that is named there for unused. */
static void excuse_unused(kmi_code_t *code, const char *shape) {
    for (const char *at = shape; *(at += strspn(at, " (),")); at += strcspn(at, " (),")) {
        int length = (int)strcspn(at, " (),");
        kmi_drop_warning(kmi_code_warnings(code), kmi_path("unused variable '%.*s'", length, at).text);
        kmi_drop_warning(kmi_code_warnings(code), kmi_path("'%.*s' defined but not used", length, at).text);
    }
}

/* `constants` is the code segment as linked, with zeros behind it. A declaration is three strings. */
static km_status_t read_declaration(kmi_code_t *code, const char *constants, const kmi_symbol_t *symbol) {
    uint32_t bytes = kmi_code_binary(code)->segments[KMI_CODE].bytes;
    uint32_t addresses[3];
    const char *strings[KMI_COUNT(addresses)];
    memcpy(addresses, constants + kmi_least(symbol->value - KMI_CODE_STAND_IN, bytes), sizeof addresses);
    for (size_t index = 0; index < KMI_COUNT(addresses); index++) {
        strings[index] = constants + kmi_least(addresses[index] - KMI_CODE_STAND_IN, bytes);
    }
    kmi_shape_declaration_t declared = {
        .order = strtoul(symbol->name + strlen(SHAPE_PREFIX), NULL, 10),
        .function = strings[0],
        .tensor = strings[1],
        .shape = strings[2],
        .scope = {.binary = kmi_code_binary(code), .constants = constants},
    };
    if (!kmi_find_scope(kmi_debugging(code->image->sources, KM_COMPUTE)->dwarf,
                        kmi_path(SHAPE_PREFIX "%u", declared.order).text, &declared.scope)) {
        return KMI_ERROR(
            KM_ERROR_COMPILE,
            "%s declares the shape of %s where it cannot be checked; put that at the top of the function",
            declared.function, declared.tensor);
    }
    excuse_unused(code, declared.shape);
    return kmi_add_shape_rule(&code->signature, &declared);
}

static km_status_t read_symbols(kmi_code_t *code, const char *constants) {
    const kmi_binary_t *binary = kmi_code_binary(code);
    for (size_t index = 0; index < binary->symbol_count; index++) {
        kmi_symbol_t symbol = kmi_binary_symbol(binary, index);
        code->signature.blocks |= strcmp(symbol.name, "kmi_block_kernel") == 0;
        KMI_TRY(check_call(code, &symbol));
        if (strncmp(symbol.name, SHAPE_PREFIX, strlen(SHAPE_PREFIX)) == 0) {
            KMI_TRY(read_declaration(code, constants, &symbol));
        }
    }
    kmi_sort_shape_rules(&code->signature);
    return KM_OK;
}

static km_status_t copy_alone(kmi_code_t *code, kmi_placed_kernel_t *out) {
    kmi_binary_t *binary = kmi_code_binary(code);
    const kmi_binary_t *runtime = &code->image->sources->binaries[KMI_RESIDENT];
    uint32_t start = KMI_CODE_START + runtime->segments[KMI_CODE].bytes;
    uint32_t size = start - KMI_CODE_START + kmi_code_bytes(code) + KM_PAGE_ALIGNMENT;
    binary->segments[KMI_CODE].placed = start;
    binary->segments[KMI_DATA].placed = start + binary->segments[KMI_CODE].bytes + KM_PAGE_ALIGNMENT;
    *out = (kmi_placed_kernel_t){code->image, KM_COMPUTE, true, calloc(size, 1), size};
    KMI_TRY(out->bytes ? kmi_binary_copy(runtime, out->bytes) : KMI_OUT_OF_MEMORY("a kernel"));
    return kmi_binary_copy(binary, out->bytes);
}

static km_status_t relocate(const kmi_code_t *code, uint8_t *bytes) {
    return kmi_binary_relocate(kmi_code_binary(code), &code->image->sources->binaries[KMI_RESIDENT], bytes);
}

km_status_t kmi_code_place_alone(kmi_code_t *code, kmi_placed_kernel_t *out) {
    KMI_TRY(copy_alone(code, out));
    return relocate(code, out->bytes);
}

/* Whatever would keep it from being placed or from running must show now, not when others are placed with it.
 */
static km_status_t place_on_trial(kmi_code_t *code, kmi_placed_kernel_t *placed) {
    KMI_TRY(copy_alone(code, placed));
    uint32_t offset = kmi_code_binary(code)->segments[KMI_CODE].placed - KMI_CODE_START;
    KMI_TRY(read_symbols(code, (const char *)placed->bytes + offset));
    KMI_TRY(relocate(code, placed->bytes));
    return kmi_check_stack(*placed);
}

static km_status_t study(kmi_code_t *code) {
    kmi_sources_t *sources = code->image->sources;
    const kmi_text_t *file = &sources->recipe.binaries[KM_COMPUTE];
    KMI_TRY(kmi_binary_open_embedded(&sources->binaries[KMI_RESIDENT], &kmi_launcher_elf));
    KMI_TRY(kmi_binary_open(kmi_code_binary(code), code->image->name, file->bytes, file->length));
    KMI_TRY(check_loadable(code));
    KMI_TRY(
        kmi_read_signature(kmi_debugging(sources, KM_COMPUTE)->dwarf, code->image->name, &code->signature));
    kmi_placed_kernel_t placed;
    km_status_t status = place_on_trial(code, &placed);
    free(placed.bytes);
    return status;
}

static km_status_t build(kmi_code_t *code, kmi_recipe_t *recipe, const char *file, kmi_words_t *inputs) {
    KMI_TRY(recipe->bundled ? KM_OK : kmi_build_launched(recipe, file, recipe->name, inputs));
    KMI_TRY(kmi_blank_image(recipe, &code->image));
    code->image->launched = true;
    KMI_TRY(kmi_executable_create(code->image, &code->executable));
    return study(code);
}

static km_status_t build_copy(const kmi_recipe_t *recipe, const char *file, kmi_words_t *inputs,
                              kmi_code_t **out) {
    kmi_code_t *code = calloc(1, sizeof *code);
    if (!code) {
        return KMI_OUT_OF_MEMORY("a kernel");
    }
    code->references = 1;
    kmi_list_start(&code->link);
    kmi_recipe_t copy;
    km_status_t status = kmi_recipe_copy(recipe, &copy);
    status = status == KM_OK ? build(code, &copy, file, inputs) : status;
    kmi_recipe_free(&copy);
    if (status != KM_OK) {
        kmi_code_release(code);
        return status;
    }
    *out = code;
    return KM_OK;
}

static km_status_t build_what_fits(kmi_recipe_t *recipe, const char *file, kmi_words_t *inputs,
                                   kmi_code_t **out) {
    km_status_t status;
    *out = NULL;
    do {
        status = build_copy(recipe, file, inputs, out);
    } while (status != KM_OK && kmi_lower_checks(&recipe->checks));
    return status;
}

km_status_t kmi_code_build(kmi_recipe_t *recipe, const char *file, kmi_words_t *inputs, kmi_code_t **out) {
    km_status_t status = build_what_fits(recipe, file, inputs, out);
    if (status == KM_OK && !recipe->bundled && (*out)->signature.card_shapes.length > 0) {
        status = kmi_define_card_shapes(&(*out)->signature, recipe);
        kmi_code_release(*out);
        *out = NULL;
        status = status == KM_OK ? build_what_fits(recipe, file, inputs, out) : status;
    }
    if (status == KM_OK && !recipe->bundled) {
        kmi_offer_warnings(kmi_code_warnings(*out));
    }
    kmi_recipe_free(recipe);
    return status;
}

bool kmi_codes_equal(const kmi_code_t *left, const kmi_code_t *right) {
    const kmi_text_t *first = &left->image->sources->recipe.binaries[KM_COMPUTE];
    const kmi_text_t *second = &right->image->sources->recipe.binaries[KM_COMPUTE];
    return first->length == second->length && memcmp(first->bytes, second->bytes, first->length) == 0;
}

kmi_code_t *kmi_code_retain(kmi_code_t *code) {
    if (code) {
        code->references++;
    }
    return code;
}

void kmi_code_release(kmi_code_t *code) {
    if (code && --code->references == 0) {
        kmi_signature_free(&code->signature);
        kmi_executable_release(code->executable);
        free(code);
    }
}
