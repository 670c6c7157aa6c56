#include "host/toolchain/image.h"

#include <string.h>
#include <sys/mman.h>

#include "host/base/error.h"
#include "host/base/names.h"
#include "host/base/numbers.h"
#include "host/toolchain/debugged.h"
#include "host/toolchain/source.h"
#include "host/toolchain/span.h"
#include "host/toolchain/stack.h"

static km_status_t find_address(const kmi_binary_t *binary, const char *name, uint32_t *out) {
    kmi_symbol_t symbol = kmi_binary_find(binary, name);
    const kmi_segment_t *code = &binary->segments[KMI_CODE];
    *out = kmi_binary_address(binary, &symbol);
    if (!symbol.global || *out - code->placed > code->bytes) {
        return KMI_ERROR(KM_ERROR_COMPILE, "%s has no function %s", binary->name, name);
    }
    return KM_OK;
}

static void describe_segments(const kmi_binary_t *binary, kmi_kernel_t *out) {
    const kmi_segment_t *code = &binary->segments[KMI_CODE];
    const kmi_segment_t *data = &binary->segments[KMI_DATA];
    out->code = code->placed;
    out->code_end = code->placed + code->bytes;
    out->data = data->placed;
    out->zeroed = data->placed + data->filled;
    out->data_end = data->placed + data->bytes;
}

static km_status_t describe_kernel(const kmi_binary_t *binary, const kmi_unit_t *unit, kmi_kernel_t *out) {
    describe_segments(binary, out);
    KMI_TRY(find_address(binary, unit->entry, &out->entry));
    KMI_TRY(find_address(binary, "kmi_constructors", &out->constructors));
    return find_address(binary, "kmi_constructors_end", &out->constructors_end);
}

static bool has_thread_apart(const kmi_recipe_t *recipe) {
    const kmi_text_t *binaries = recipe->binaries;
    return binaries[KMI_THREAD_UNIT].length > 0 &&
           binaries[KM_READER].length + binaries[KM_COMPUTE].length + binaries[KM_WRITER].length > 0;
}

static km_status_t open_binaries(kmi_image_t *image, const kmi_embedded_t *resident) {
    kmi_sources_t *sources = image->sources;
    KMI_TRY(kmi_binary_open_embedded(&sources->binaries[KMI_RESIDENT], resident));
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        char name[32];
        snprintf(name, sizeof name, "kmi_enter_%s", kmi_role_name(role));
        KMI_TRY(find_address(&sources->binaries[KMI_RESIDENT], name, &image->entries[role]));
    }
    for (size_t unit = 0; unit < KMI_UNITS; unit++) {
        const kmi_text_t *file = &sources->recipe.binaries[unit];
        if (file->length > 0 && (unit != KMI_THREAD_UNIT || !has_thread_apart(&sources->recipe))) {
            KMI_TRY(kmi_binary_open(&sources->binaries[unit], kmi_unit_file(&sources->recipe, unit),
                                    file->bytes, file->length));
        }
    }
    return KM_OK;
}

/* A program's zeroed data at the end is left out: each kernel clears its own when it starts. */
static uint32_t filled_size(const kmi_image_t *image) {
    const kmi_sources_t *sources = image->sources;
    uint32_t end = kmi_most(image->program + sizeof image->settings, image->settings.guards.code_end);
    for (size_t index = 0; index < KMI_BINARIES; index++) {
        for (size_t name = 0; name < KMI_SEGMENTS; name++) {
            const kmi_segment_t *segment = &sources->binaries[index].segments[name];
            uint32_t bytes = image->launched ? segment->bytes : segment->filled;
            end = kmi_most(end, bytes > 0 ? segment->placed + bytes : 0);
        }
    }
    return kmi_round_up(end, KM_PAGE_ALIGNMENT) - KMI_CODE_START;
}

/* The runtime calls thread_main on the reader's processor, and the other two wait to help it. */
static km_status_t fill_thread(kmi_image_t *image) {
    const kmi_binary_t *thread = &image->sources->binaries[KMI_THREAD_UNIT];
    const kmi_binary_t *resident = &image->sources->binaries[KMI_RESIDENT];
    kmi_kernel_t *kernels = image->settings.kernels;
    KMI_TRY(kmi_binary_copy(thread, image->bytes));
    KMI_TRY(kmi_binary_relocate(thread, resident, image->bytes));
    KMI_TRY(describe_kernel(thread, &kmi_units[KMI_THREAD_UNIT], &kernels[KM_READER]));
    image->thread_main = kernels[KM_READER].entry;
    image->settings.kernel_count = 1;
    kmi_kernel_t helper = kernels[KM_READER];
    helper.zeroed = helper.data_end;
    helper.constructors = helper.constructors_end;
    KMI_TRY(find_address(resident, "kmi_thread_help", &helper.entry));
    kernels[KM_COMPUTE] = kernels[KM_WRITER] = helper;
    return find_address(resident, "kmi_thread_serve", &kernels[KM_READER].entry);
}

/* The launcher calls such a kernel, and does not start it, so its zeros are part of the image. */
static km_status_t fill_launched(kmi_image_t *image) {
    const kmi_binary_t *binary = &image->sources->binaries[KM_COMPUTE];
    kmi_kernel_t *kernel = &image->settings.kernels[KM_COMPUTE];
    describe_segments(binary, kernel);
    kernel->zeroed = kernel->data_end;
    KMI_TRY(kmi_binary_copy(binary, image->bytes));
    return kmi_binary_relocate(binary, &image->sources->binaries[KMI_RESIDENT], image->bytes);
}

/* An image is mostly the gap between the runtime and its span. calloc may write to all of that, and so take a
 * megabyte of the host's memory for each kernel. */
static uint8_t *map_bytes(uint32_t size) {
    void *bytes = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) {
        return NULL;
    }
    madvise(bytes, size + 1, MADV_NOHUGEPAGE);
    return bytes;
}

static void unmap_bytes(kmi_image_t *image) {
    if (image->bytes) {
        munmap(image->bytes, image->size + 1);
    }
}

km_status_t kmi_fill_image(kmi_image_t *image) {
    const kmi_binary_t *binaries = image->sources->binaries;
    unmap_bytes(image);
    image->size = filled_size(image);
    image->bytes = map_bytes(image->size);
    if (!image->bytes) {
        return KMI_OUT_OF_MEMORY("a program's image");
    }
    KMI_TRY(kmi_binary_copy(&binaries[KMI_RESIDENT], image->bytes));
    if (image->launched) {
        return binaries[KM_COMPUTE].elf ? fill_launched(image) : KM_OK;
    }
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        if (binaries[role].elf) {
            KMI_TRY(kmi_binary_copy(&binaries[role], image->bytes));
            KMI_TRY(kmi_binary_relocate(&binaries[role], &binaries[KMI_RESIDENT], image->bytes));
            KMI_TRY(describe_kernel(&binaries[role], &kmi_units[role], &image->settings.kernels[role]));
            image->settings.kernel_count++;
        }
    }
    return binaries[KMI_THREAD_UNIT].elf ? fill_thread(image) : KM_OK;
}

/* GDB takes an address to mean the same on every tile, so for it the thread lies beyond the launcher's code
 * and a program's that begins as low as it can. */
static km_status_t split_thread_off(kmi_image_t *image) {
    kmi_recipe_t recipe;
    km_status_t status = kmi_recipe_copy(&image->sources->recipe, &recipe);
    if (status != KM_OK) {
        kmi_recipe_free(&recipe);
        return status;
    }
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        kmi_text_free(&recipe.binaries[role]);
    }
    memset(recipe.buffers, 0, sizeof recipe.buffers);
    recipe.wished_start =
        kmi_debug_level() ? image->settings.guards.code_end + KMI_LAUNCH_AREA - KMI_CODE_START : 0;
    return kmi_recipe_image(&recipe, &image->thread);
}

static km_status_t assemble(kmi_image_t *image, const kmi_embedded_t *resident) {
    const kmi_recipe_t *recipe = &image->sources->recipe;
    KMI_TRY(open_binaries(image, resident));
    KMI_TRY(resident == &kmi_runtime_elf ? kmi_lay_out_tight(image) : kmi_fill_image(image));
    KMI_TRY(has_thread_apart(recipe) ? split_thread_off(image) : KM_OK);
    for (size_t unit = 0; unit < KMI_UNITS; unit++) {
        KMI_TRY(image->sources->binaries[unit].elf ? kmi_check_stack(kmi_placed_unit(image, unit)) : KM_OK);
    }
    return KM_OK;
}

km_status_t kmi_blank_image(kmi_recipe_t *recipe, kmi_image_t **out) {
    kmi_image_t *image = calloc(1, sizeof *image);
    kmi_sources_t *sources = calloc(1, sizeof *sources);
    char *name = strdup(recipe->name ? recipe->name : "the firmware");
    *out = NULL;
    if (!image || !sources || !name) {
        free(name);
        free(image);
        free(sources);
        kmi_recipe_free(recipe);
        return KMI_OUT_OF_MEMORY("a program's image");
    }
    pthread_mutex_init(&sources->lock, NULL);
    sources->recipe = *recipe;
    *recipe = (kmi_recipe_t){0};
    image->sources = sources;
    image->name = name;
    *out = image;
    return KM_OK;
}

static km_status_t create(kmi_recipe_t *recipe, const kmi_embedded_t *resident, kmi_image_t **out) {
    KMI_TRY(kmi_blank_image(recipe, out));
    km_status_t status = assemble(*out, resident);
    if (status != KM_OK) {
        kmi_image_destroy(*out);
        *out = NULL;
    }
    return status;
}

km_status_t kmi_recipe_image(kmi_recipe_t *recipe, kmi_image_t **out) {
    return create(recipe, &kmi_runtime_elf, out);
}

/* A restart writes it over cores that hold executables, so it ends where their room begins. */
km_status_t kmi_runtime_image(kmi_image_t **out) {
    KMI_TRY(create(&(kmi_recipe_t){0}, &kmi_runtime_elf, out));
    (*out)->size = kmi_resident_end(*out) - KMI_CODE_START;
    return KM_OK;
}

km_status_t kmi_dispatcher_image(kmi_image_t **out) {
    return create(&(kmi_recipe_t){0}, &kmi_dispatcher_elf, out);
}

void kmi_image_destroy(kmi_image_t *image) {
    if (!image) {
        return;
    }
    kmi_sources_t *sources = image->sources;
    kmi_image_destroy(image->thread);
    for (size_t index = 0; index < KMI_BINARIES; index++) {
        dwarf_cfi_end(sources->debugging[index].exception_frames);
        dwarf_end(sources->debugging[index].dwarf);
        kmi_binary_close(&sources->binaries[index]);
    }
    kmi_recipe_free(&sources->recipe);
    pthread_mutex_destroy(&sources->lock);
    free(sources);
    unmap_bytes(image);
    free(image->guards);
    free(image->name);
    free(image);
}
