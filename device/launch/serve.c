/* The launcher's compute kernel: calls a launched function for this core's share of a grid. */
#include "device/launch/launch.h"
#include "device/partition.h"
#include "device/payload.h"
#include "device/tile/engine.h"
#include "firmware/dispatcher_protocol.h"

#define EIGHT_WORDS uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t
#define EIGHT_FROM(words) \
    (words)[0], (words)[1], (words)[2], (words)[3], (words)[4], (words)[5], (words)[6], (words)[7]

void kmi_serve_launches(void);

/* Not under the id of the caches' reads, which may meet other cores' writes. */
void kmi_read_locked(const kmi_array_t *array, uint32_t page, uint32_t offset, void *to, uint32_t bytes) {
    const kmi_noc_t *noc = &kmi_self()->noc;
    kmi_lock_card();
    kmi_land_all_stores();
    kmi_noc_read(noc, kmi_transaction(KMI_ERRANDS),
                 kmi_page_place(array->holders, array->base + offset, array->stride, page), to, bytes);
    kmi_noc_drain(noc, kmi_transaction(KMI_ERRANDS));
}

static void settle(void) {
    kmi_settle_tiles();
    kmi_settle_lines();
}

void kmi_change_use(kmi_array_t *array, kmi_use_t use) {
    if (array->written || use == KMI_USE_ADD) {
        settle();
    }
    array->use = use;
    array->quick_use = KMI_USE_TILES;
    array->written = false;
}

/* The host has laid the arguments out as the calling convention would, so any function takes them as words.
 */
static inline void call(const kmi_launch_plan_t *plan) {
    const uint32_t *words = plan->words;
    if (plan->copied_bytes > 0) {
        memcpy((void *)(plan->copied + plan->copied_bytes), (const void *)plan->copied, plan->copied_bytes);
    }
    if (plan->word_count <= KMI_REGISTER_WORDS) {
        ((void (*)(EIGHT_WORDS))plan->entry)(EIGHT_FROM(words));
    } else {
        ((void (*)(EIGHT_WORDS, EIGHT_WORDS, EIGHT_WORDS))plan->entry)(
            EIGHT_FROM(words), EIGHT_FROM(words + 8), EIGHT_FROM(words + 16));
    }
}

static void run_share(const kmi_launch_plan_t *plan, km_range_t share) {
    uint32_t *index = (uint32_t *)KMI_LAUNCH->front.progress.index;
    uint32_t left[KMI_AXES];
    for (uint32_t axis = KMI_AXES, rest = share.first; axis-- > 0; rest /= plan->counts[axis]) {
        left[axis] = plan->counts[axis] - rest % plan->counts[axis];
        index[axis] = plan->starts[axis] + rest % plan->counts[axis] * plan->steps[axis];
    }
    for (; share.count > 0; share.count--) {
        KMI_BOOKS->kept = 0;
        kmi_self()->tile_state = 0; /* no program may count on what another left */
        call(plan);
        uint32_t axis = plan->dimensions - 1;
        for (; --left[axis] == 0 && axis > 0; axis--) {
            left[axis] = plan->counts[axis];
            index[axis] = plan->starts[axis];
        }
        index[axis] += plan->steps[axis];
    }
}

static void add_registers(const km_command_t *command) {
    const uint8_t *fed_words = (const uint8_t *)&command->args[KMI_FED_WORDS];
    uint32_t *words = (uint32_t *)KMI_LAUNCH_ADDRESS(plan.words);
    for (uint32_t index = 0; index < KMI_FED_WORDS && fed_words[index] != 0; index++) {
        words[fed_words[index] - 1] += command->args[index];
    }
}

static bool serve_launch(const km_command_t *command) {
    kmi_fetch_payload((void *)KMI_LAUNCH_AREA);
    if (command->args[KMI_FED_WORDS] != 0) {
        add_registers(command);
    }
    KMI_PRESENT->program.fidelity = KMI_PLAN->fidelity;
    KMI_LAUNCH->front.progress.site = 0;
    KMI_HINT_MEMORY(KMI_MEMORY_ENTER, KMI_PLAN->entry);
    run_share(KMI_PLAN, kmi_partition(KMI_PLAN->points, km_rank(command), command->group.count));
    if (KMI_BOOKS->product.site != 0) {
        kmi_refuse_unfinished_product();
    }
    settle();
    if (KMI_BOOKS->assistants[0].calls != 0) {
        kmi_dismiss_assistant(KM_READER);
    }
    KMI_BOOKS->streams = 0;
    return true;
}

/* Holding every slot at both ends of each buffer for good lets tile calls name any of them. It keeps its
 * frame, as a kernel_main does, and so is a light kernel. */
void kmi_serve_launches(void) {
    memset(KMI_BOOKS, 0, sizeof *KMI_BOOKS);
    KMI_BOOKS->read_turn = KMI_BOOKS->engine_turn = 1;
    for (uint32_t buffer = 0; buffer < KMI_DTYPES; buffer++) {
        for (uint32_t side = KMI_PRODUCER; side <= KMI_CONSUMER; side++) {
            KMI_PRESENT->sides[buffer][side].owner = KM_COMPUTE + 1;
            KMI_PRESENT->sides[buffer][side].held = KMI_TILE_SLOTS;
        }
    }
    km_compute_run(serve_launch);
    __builtin_unreachable();
}

#define CHECK_GRID_AXIS(axis)                    \
    do {                                         \
        if ((axis) >= KMI_AXES) {                \
            KMI_NOTE_CALLER();                   \
            KMI_FAIL(KMI_FAULT_GRID_AXIS, axis); \
        }                                        \
    } while (0)

int32_t km_index(uint32_t axis) {
    CHECK_GRID_AXIS(axis);
    return KMI_LAUNCH->front.progress.index[axis];
}

uint32_t km_index_count(uint32_t axis) {
    CHECK_GRID_AXIS(axis);
    return KMI_PLAN->counts[axis];
}

int32_t kmi_launch_extent(kmi_array_t *array, uint32_t axis) {
    KMI_NOTE_CALLER();
    kmi_check_array(array);
    if (axis >= array->rank) {
        KMI_FAIL(KMI_FAULT_ARRAY_AXIS, (uintptr_t)array, axis);
    }
    return array->shape[axis];
}

static int32_t size_on(const kmi_array_t *array, uint32_t axis) {
    return axis < array->rank ? (int32_t)array->shape[axis] : KMI_NO_AXIS;
}

static void require_shape(kmi_array_t *array, int32_t i, int32_t j, int32_t k, int32_t l) {
    const int32_t sizes[] = {i, j, k, l};
    kmi_check_array(array);
    for (uint32_t axis = 0; axis < sizeof sizes / sizeof *sizes; axis++) {
        if (sizes[axis] == KMI_ANY_SIZE ? axis >= array->rank : sizes[axis] != size_on(array, axis)) {
            KMI_FAIL(KMI_FAULT_ARRAY_SHAPE, (uintptr_t)array, i, j, k, l);
        }
    }
}

void kmi_launch_require_shape(kmi_array_t *array, int32_t i, int32_t j, int32_t k, int32_t l) {
    KMI_NOTE_CALLER();
    require_shape(array, i, j, k, l);
}

void kmi_launch_require_same_shape(kmi_array_t *array, kmi_array_t *other) {
    KMI_NOTE_CALLER();
    kmi_check_array(other);
    require_shape(array, size_on(other, 0), size_on(other, 1), size_on(other, 2), size_on(other, 3));
}
