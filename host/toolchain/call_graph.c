#include "host/toolchain/call_graph.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/toolchain/source.h"

/* The runtime's functions that lie on the stack under a kernel's entry. Some may have been inlined.
 * tests/guards/refused.c checks the sums to the byte. */
static const char *const under_all[] = {"run_kernel", NULL};
static const char *const under_thread[] = {"kmi_thread_serve", "run_loop", "open_envelope", NULL};
static const char *const under_launch[] = {"kmi_serve_launches", "run_loop", "serve_launch", "run_share",
                                           NULL};

/* The C library's functions have libgcc save their registers: a routine that returns with the stack grown. */
static const char saver_prefix[] = "__riscv_save_";
enum { MOST_SAVED_BYTES = 64 };

kmi_symbol_t kmi_placed_symbol(const kmi_binary_t *binary, size_t index) {
    kmi_symbol_t symbol = kmi_binary_symbol(binary, index);
    symbol.value = kmi_binary_address(binary, &symbol);
    symbol.function &= symbol.size >= KMI_INSTRUCTION_BYTES &&
                       kmi_segment_holds(&binary->segments[KMI_CODE], symbol.value) &&
                       kmi_segment_holds(&binary->segments[KMI_CODE], symbol.value + symbol.size - 1);
    return symbol;
}

uint32_t kmi_placed_word(const kmi_placed_kernel_t *kernel, uint32_t address) {
    uint32_t word = 0;
    if (address - KMI_CODE_START <= kernel->size - sizeof word) {
        memcpy(&word, kernel->bytes + (address - KMI_CODE_START), sizeof word);
    }
    return word;
}

static void add_functions(kmi_call_graph_t *graph, const kmi_binary_t *binary, bool resident) {
    for (size_t index = 0; (index = kmi_binary_next_function(binary, index)) < binary->symbol_count;
         index++) {
        kmi_symbol_t symbol = kmi_placed_symbol(binary, index);
        if (symbol.function &&
            (uint64_t)(symbol.value - KMI_CODE_START) + symbol.size <= graph->kernel.size) {
            graph->functions[graph->count++] = (kmi_function_t){
                symbol.name, symbol.value, symbol.size / KMI_INSTRUCTION_BYTES, .resident = resident};
        }
    }
}

static int by_address(const void *left, const void *right) {
    uint32_t first = ((const kmi_function_t *)left)->address,
             second = ((const kmi_function_t *)right)->address;
    return (first > second) - (first < second);
}

/* Of several names for one function, the last stands for all. */
kmi_function_t *kmi_function_at(const kmi_call_graph_t *graph, uint32_t address) {
    size_t low = 0, high = graph->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (graph->functions[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    kmi_function_t *function = low > 0 ? &graph->functions[low - 1] : NULL;
    return function && (address - function->address) / KMI_INSTRUCTION_BYTES < function->length ? function
                                                                                                : NULL;
}

kmi_function_t *kmi_runtime_function(const kmi_call_graph_t *graph, const char *name) {
    for (size_t index = 0; index < graph->count; index++) {
        if (graph->functions[index].resident && strcmp(graph->functions[index].name, name) == 0) {
            return kmi_function_at(graph, graph->functions[index].address);
        }
    }
    return NULL;
}

static bool is_saver(const kmi_function_t *function) {
    return function && strncmp(function->name, saver_prefix, strlen(saver_prefix)) == 0;
}

/* A saver's sub gives back what it took too much, so it is no variable frame. */
static void sum_up(const kmi_call_graph_t *graph, kmi_function_t *function) {
    uint64_t frame = 0;
    for (kmi_effect_t *effect = function->effects; effect < function->effects + function->length; effect++) {
        if (effect->kind == KMI_EFFECT_GROW_BY_SOME && is_saver(function)) {
            effect->kind = KMI_EFFECT_PLAIN;
        }
        frame += effect->kind == KMI_EFFECT_GROW ? effect->value : 0;
        frame += effect->kind == KMI_EFFECT_CALL && is_saver(kmi_function_at(graph, effect->value))
                     ? MOST_SAVED_BYTES
                     : 0;
        function->variable |= effect->kind == KMI_EFFECT_GROW_BY_SOME || effect->kind == KMI_EFFECT_SET_STACK;
        function->returns |= effect->kind == KMI_EFFECT_RETURN;
    }
    function->frame = kmi_least(frame, INT32_MAX);
}

kmi_function_t *kmi_read_function(kmi_call_graph_t *graph, kmi_function_t *function) {
    if (!function || function->effects) {
        return function;
    }
    function->effects = calloc(function->length, sizeof *function->effects);
    if (!function->effects) {
        graph->out_of_memory = true;
        return NULL;
    }
    kmi_read_effects(graph->kernel.bytes + (function->address - KMI_CODE_START), function->address,
                     function->length, function->effects);
    sum_up(graph, function);
    return function;
}

uint32_t kmi_frame_bytes(kmi_call_graph_t *graph, kmi_function_t *function) {
    return kmi_read_function(graph, function) ? function->frame : 0;
}

static uint32_t frames_of(kmi_call_graph_t *graph, const char *const *names) {
    uint32_t bytes = 0;
    for (; *names; names++) {
        bytes += kmi_frame_bytes(graph, kmi_runtime_function(graph, *names));
    }
    return bytes;
}

static void find_entry(kmi_call_graph_t *graph, const kmi_binary_t *binary) {
    const kmi_placed_kernel_t *kernel = &graph->kernel;
    kmi_symbol_t entry =
        kmi_binary_find(binary, kernel->launched ? kernel->image->name : kmi_units[kernel->unit].entry);
    graph->entry = kmi_function_at(graph, kmi_binary_address(binary, &entry));
    graph->loop = kmi_runtime_function(graph, "run_loop");
    graph->stack_bytes = kernel->unit == KM_COMPUTE ? KMI_PRIVATE_RAM_SMALL : KMI_PRIVATE_RAM_LARGE;
    graph->entry_depth = graph->startup_depth = frames_of(graph, under_all);
    if (kernel->launched || kernel->unit == KMI_THREAD_UNIT) {
        graph->entry_depth += frames_of(graph, kernel->launched ? under_launch : under_thread);
    }
}

km_status_t kmi_call_graph_open(kmi_call_graph_t *graph, kmi_placed_kernel_t kernel) {
    kmi_sources_t *sources = kernel.image->sources;
    const kmi_binary_t *binary = &sources->binaries[kernel.unit], *runtime = &sources->binaries[KMI_RESIDENT];
    *graph = (kmi_call_graph_t){
        .kernel = kernel,
        .functions = reallocarray(NULL, binary->symbol_count + runtime->symbol_count, sizeof(kmi_function_t)),
    };
    graph->out_of_memory = !graph->functions;
    if (graph->out_of_memory) {
        return KM_ERROR_MEMORY;
    }
    pthread_mutex_lock(&sources->lock);
    add_functions(graph, runtime, true);
    add_functions(graph, binary, false);
    qsort(graph->functions, graph->count, sizeof *graph->functions, by_address);
    find_entry(graph, binary);
    pthread_mutex_unlock(&sources->lock);
    return KM_OK;
}

km_status_t kmi_call_graph_close(kmi_call_graph_t *graph) {
    for (size_t index = 0; index < graph->count; index++) {
        free(graph->functions[index].effects);
    }
    free(graph->functions);
    return graph->out_of_memory ? KMI_OUT_OF_MEMORY("a kernel's call graph") : KM_OK;
}

/* A C++ lambda has no line but that of its code, and its symbol's name is unreadable. */
static kmi_location_t locate(const kmi_call_graph_t *graph, const kmi_function_t *function) {
    km_role_t role = (km_role_t)graph->kernel.unit;
    kmi_location_t place = kmi_locate_function(graph->kernel.image, role, function->address);
    if (place.line == 0) {
        place = kmi_locate_call(graph->kernel.image, role, function->address + KMI_INSTRUCTION_BYTES);
    }
    if (!*place.function) {
        place.function = place.line != 0 ? "the lambda's caller" : function->name;
    }
    return place;
}

void kmi_add_chain(kmi_text_t *text, const kmi_call_graph_t *graph, const kmi_chain_t *chain,
                   uint64_t total) {
    for (uint32_t index = 0; index < chain->length; index++) {
        const kmi_function_t *function = chain->functions[index];
        if (function->resident) {
            continue;
        }
        kmi_location_t place = locate(graph, function);
        kmi_text_add(text, "\n  ");
        if (place.line != 0) {
            kmi_text_add(text, "%s:%u: ", place.file, place.line);
        }
        kmi_text_add(text, "%s takes %u bytes", place.function, function->frame);
        total -= kmi_least(function->frame, total);
    }
    kmi_text_add(text, "\n  the runtime takes %" PRIu64 " bytes", total);
}
