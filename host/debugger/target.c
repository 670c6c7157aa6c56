#include "host/debugger/target.h"

#include "host/base/numbers.h"
#include "host/virtual/memory.h"

static void add_threads(kmi_target_t *target, uint32_t core, uint32_t xy, const kmi_image_t *image) {
    kmi_tile_t *tile = kmi_tile_at(target->card, xy);
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        if (image->settings.kernels[role].entry != 0) {
            kmi_gdb_thread_t *thread = &target->threads[core * KMI_ROLES + role];
            *thread =
                (kmi_gdb_thread_t){kmi_tile_processor(tile, KMI_ROLE_PROCESSOR(role)), core, .role = role};
            target->by_processor[tile - target->card->tiles][KMI_ROLE_PROCESSOR(role)] = thread;
        }
    }
}

/* In the order in which GDB will hear of them, so that its own numbers are the same. */
static void number_threads(kmi_target_t *target) {
    uint32_t count = 0;
    for (int watched = true; watched >= false; watched--) {
        KMI_EACH_THREAD (thread, target) {
            thread->id = kmi_thread_is_watched(target, thread) == watched ? ++count : thread->id;
        }
    }
}

void kmi_target_add_image(kmi_target_t *target, const kmi_image_t *image) {
    uint32_t columns = target->card->columns - 1;
    for (uint32_t core = 0; core < target->cores; core++) {
        add_threads(target, core, KMI_TENSIX_XY(core % columns, core / columns), image);
    }
    if (image->thread) {
        add_threads(target, KMI_CONTROL_CORE, kmi_control_xy(columns), image->thread);
    }
    for (km_role_t role = KM_READER; role <= KM_WRITER && target->kernel_count < KMI_MOST_KNOWN_KERNELS;
         role++) {
        const kmi_kernel_t *kernel = &image->settings.kernels[role];
        target->kernels[target->kernel_count] = (kmi_kernel_code_t){kernel->code, kernel->code_end, role};
        target->kernel_count += kernel->code < kernel->code_end;
    }
    number_threads(target);
    target->selected = kmi_thread_with_id(target, 1);
    target->stop = (kmi_stop_t){target->selected, .signal = KMI_SIGNAL_TRAP};
}

bool kmi_target_start(kmi_target_t *target, kmi_virtual_t *card, const kmi_image_t *image,
                      const char *watched) {
    target->card = card;
    target->cores = (card->columns - 1) * KMI_TENSIX_ROWS;
    bool understood = kmi_parse_cores(watched, target->cores, &target->watched);
    kmi_target_add_image(target, image);
    return understood;
}

kmi_gdb_thread_t *kmi_thread_with_id(kmi_target_t *target, uint32_t id) {
    KMI_EACH_THREAD (thread, target) {
        if (thread->id == id) {
            return thread;
        }
    }
    return NULL;
}

kmi_gdb_thread_t *kmi_thread_of(kmi_target_t *target, uint32_t core, uint32_t role) {
    bool possible = core <= KMI_CONTROL_CORE && role < KMI_ROLES;
    kmi_gdb_thread_t *thread = possible ? &target->threads[core * KMI_ROLES + role] : NULL;
    return thread && thread->processor ? thread : NULL;
}

static uint32_t word_of(const kmi_gdb_thread_t *thread, uint32_t address) {
    return kmi_memory_load(thread->processor->hart.l1 + address, sizeof(uint32_t));
}

KMI_CARD_MEMORY bool kmi_thread_has_failed(const kmi_gdb_thread_t *thread) {
    kmi_processor_state_t state = __atomic_load_n(&thread->processor->hart.state, __ATOMIC_RELAXED);
    uint32_t fault = KMI_CORE_ADDRESS(status.roles[0].fault) + thread->role * sizeof(kmi_role_status_t);
    return state == KMI_TRAPPED || (state != KMI_IN_RESET && word_of(thread, fault) != 0);
}

bool kmi_thread_is_doomed(kmi_target_t *target, const kmi_gdb_thread_t *thread) {
    uint32_t sequence = KMI_CORE_ADDRESS(status.started);
    KMI_EACH_THREAD (other, target) {
        if (other != thread && kmi_thread_has_failed(other) &&
            word_of(other, sequence) == word_of(thread, sequence)) {
            return true;
        }
    }
    return false;
}

uint8_t *kmi_thread_memory(const kmi_gdb_thread_t *thread, uint32_t address, uint32_t *bytes) {
    kmi_hart_t *hart = &thread->processor->hart;
    uint32_t offset = address - KMI_PRIVATE_RAM;
    if (address < KMI_L1_BYTES) {
        *bytes = kmi_least(*bytes, KMI_L1_BYTES - address);
        return hart->l1 + address;
    }
    if (offset < hart->private_units[0]) {
        *bytes = kmi_least(*bytes, hart->private_units[0] - offset);
        return hart->private_ram + offset;
    }
    return NULL;
}

void kmi_remove_point(kmi_target_t *target, kmi_point_t point) {
    for (kmi_point_t *other = target->points; other < target->points + target->point_count; other++) {
        if (other->kind == point.kind && other->address == point.address && other->bytes == point.bytes) {
            *other = target->points[--target->point_count];
            return;
        }
    }
}

bool kmi_add_point(kmi_target_t *target, kmi_point_t point) {
    kmi_remove_point(target, point);
    for (uint32_t index = 0; target->point_count == KMI_MOST_POINTS && index < KMI_MOST_POINTS; index++) {
        if (target->points[index].inherited) {
            kmi_remove_point(target, target->points[index]);
        }
    }
    if (target->point_count == KMI_MOST_POINTS) {
        return false;
    }
    target->points[target->point_count++] = point;
    return true;
}
