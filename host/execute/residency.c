#include "host/execute/residency.h"

#include <string.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/toolchain/debugged.h"
#include "host/toolchain/guards.h"
#include "host/toolchain/span.h"

km_status_t kmi_residency_start(kmi_residency_t *residency, kmi_card_t *card, kmi_l1_t *l1,
                                kmi_dram_t *dram) {
    residency->card = card;
    residency->l1 = l1;
    kmi_list_start(&residency->executables);
    return kmi_store_start(&residency->store, card, dram);
}

void kmi_residency_free(kmi_residency_t *residency) {
    kmi_store_free(&residency->store);
    kmi_image_destroy(residency->runtime);
}

kmi_executable_t *kmi_residency_find(const kmi_residency_t *residency, uint32_t number) {
    KMI_LIST_EACH (kmi_executable_t, executable, &residency->executables, link) {
        if (kmi_executable_number(executable) == number) {
            return executable;
        }
    }
    return NULL;
}

size_t kmi_residency_count(const kmi_residency_t *residency) {
    size_t count = 0;
    for (uint32_t place = 0; place < KMI_RESIDENT_PLACES; place++) {
        count += residency->place_users[place];
    }
    return count;
}

bool kmi_has_several_programs(const kmi_residency_t *residency) {
    uint32_t count = 0;
    KMI_LIST_EACH (kmi_executable_t, executable, &residency->executables, link) {
        count += !executable->image->launched;
    }
    return count > 1;
}

/* ---- A place in L1 ---- */

/* A kernel that nothing is about to run can be placed again later. */
static void give_way(kmi_occupant_t *occupant) {
    kmi_executable_t *kernel = (kmi_executable_t *)((char *)occupant - offsetof(kmi_executable_t, occupant));
    if (kernel->references == 1) {
        kernel->residency->evictions += kernel->present;
        kmi_residency_withdraw(kernel);
    }
}

static km_status_t take_span_as_it_is(kmi_l1_t *l1, kmi_executable_t *executable) {
    const kmi_image_t *image = executable->image;
    executable->occupant.bytes = image->end - image->start;
    return kmi_l1_place(l1, &executable->occupant, (kmi_bounds_t){image->start, image->start, 1});
}

static bool try_span_below(kmi_l1_t *l1, kmi_executable_t *executable, uint32_t highest,
                           kmi_span_size_t size) {
    kmi_bounds_t bounds = {kmi_lowest_start(executable->image), highest, size.alignment};
    executable->occupant.bytes = size.bytes;
    kmi_mute_errors(true);
    km_status_t status = kmi_l1_place(l1, &executable->occupant, bounds);
    kmi_mute_errors(false);
    return status == KM_OK;
}

/* GDB takes an address to mean one thing. So for it a span that overlaps others has its code below theirs. */
static uint32_t below_overlapped_code(const kmi_residency_t *residency, const kmi_executable_t *executable,
                                      kmi_span_size_t size) {
    uint32_t highest = KMI_L1_BYTES;
    KMI_LIST_EACH (kmi_executable_t, other, &residency->executables, link) {
        if (other != residency->launcher && kmi_occupants_overlap(&other->occupant, &executable->occupant)) {
            uint32_t code = other->image->program;
            highest = kmi_least(highest, code - kmi_least(code, size.up_to_data));
        }
    }
    return highest;
}

static bool try_span(kmi_residency_t *residency, kmi_executable_t *executable, kmi_span_size_t size) {
    bool placed = try_span_below(residency->l1, executable, KMI_L1_BYTES, size);
    if (placed && kmi_debug_level()) {
        uint32_t apart = below_overlapped_code(residency, executable, size);
        kmi_l1_leave(&executable->occupant);
        placed = try_span_below(residency->l1, executable, apart, size) ||
                 try_span_below(residency->l1, executable, KMI_L1_BYTES, size);
    }
    return placed;
}

static km_status_t take_span(kmi_residency_t *residency, kmi_executable_t *executable, bool guarded) {
    kmi_image_t *image = executable->image;
    if (image->launched && !kmi_is_kernel(executable)) {
        return take_span_as_it_is(residency->l1, executable);
    }
    if (try_span(residency, executable, kmi_measure_span(image, guarded))) {
        return kmi_lay_out_span(image, executable->occupant.address, guarded);
    }
    KMI_TRY(kmi_lay_out_tight(image));
    return take_span_as_it_is(residency->l1, executable);
}

/* A control thread has its tile to itself, so its span needs nobody's leave. */
static km_status_t make_room_for_guards(kmi_image_t *thread) {
    kmi_span_size_t size = kmi_measure_span(thread, true);
    uint64_t start = kmi_round_up(kmi_lowest_start(thread), size.alignment);
    return start + size.bytes <= KMI_L1_BYTES ? kmi_lay_out_span(thread, start, true)
                                              : kmi_lay_out_tight(thread);
}

static km_status_t add_guards(const kmi_card_t *card, kmi_image_t *image) {
    const char *wish = getenv("KOMOREBI_GUARD_POINTERS");
    bool chosen = wish && *wish;
    if (chosen && strcmp(wish, "0") != 0 && strcmp(wish, "1") != 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "KOMOREBI_GUARD_POINTERS is \"%s\"; it must be 0 or 1", wish);
    }
    KMI_TRY(image->thread ? make_room_for_guards(image->thread) : KM_OK);
    return kmi_guard_image(image, chosen ? *wish == '1' : card->transport->dies_of_wild_access);
}

/* ---- Taking turns ---- */

/* Numbers are not used twice, since a core may still hold an executable that is gone. Place 0 is the
 * launcher's. */
static uint32_t choose_number(kmi_residency_t *residency, const kmi_executable_t *executable) {
    if (executable->image->launched && !kmi_is_kernel(executable)) {
        return KMI_LAUNCHER;
    }
    uint32_t best = 0;
    for (uint32_t step = 1; step <= KMI_RESIDENT_PLACES; step++) {
        uint32_t number = (residency->latest_number + step) % KMI_LAUNCHED;
        if (kmi_resident_place(number) != 0 &&
            (best == 0 || residency->place_users[kmi_resident_place(number)] <
                              residency->place_users[kmi_resident_place(best)])) {
            best = number;
        }
    }
    residency->latest_number = best;
    return best | (executable->image->launched ? KMI_LAUNCHED : 0);
}

/* Whether running the first puts the second out of L1. */
static bool displaces(const kmi_executable_t *one, const kmi_executable_t *other) {
    return one != other &&
           (other->backing.transient || kmi_occupants_overlap(&one->occupant, &other->occupant) ||
            kmi_resident_place(kmi_executable_number(one)) ==
                kmi_resident_place(kmi_executable_number(other)));
}

/* A home is as large as a program's buffers on every core, so only those get one that may need it. */
static km_status_t give_homes(kmi_residency_t *residency, kmi_executable_t *newcomer) {
    KMI_LIST_EACH (kmi_executable_t, other, &residency->executables, link) {
        KMI_TRY(displaces(newcomer, other) ? kmi_give_homes(&residency->store, other) : KM_OK);
        KMI_TRY(displaces(other, newcomer) ? kmi_give_homes(&residency->store, newcomer) : KM_OK);
    }
    return KM_OK;
}

static km_status_t admit(kmi_residency_t *residency, kmi_executable_t *executable, uint32_t number) {
    bool is_kernel = kmi_is_kernel(executable);
    bool guarded = !kmi_card_can_inspect(residency->card) && number != KMI_LAUNCHER;
    executable->occupant = (kmi_occupant_t){.name = kmi_text_string(&executable->title),
                                            .cores = {0, kmi_card_cores(residency->card)},
                                            .give_way = is_kernel ? give_way : NULL};
    KMI_TRY(take_span(residency, executable, guarded));
    KMI_TRY(guarded ? add_guards(residency->card, executable->image) : KM_OK);
    KMI_TRY(kmi_write_backing(&residency->store, executable, is_kernel ? residency->launcher : NULL));
    return give_homes(residency, executable);
}

km_status_t kmi_residency_admit(kmi_residency_t *residency, kmi_executable_t *executable) {
    uint32_t number = choose_number(residency, executable);
    executable->backing = (kmi_backing_t){.resident.number = number};
    executable->residency = residency;
    residency->place_users[kmi_resident_place(number)]++;
    km_status_t status = admit(residency, executable, number);
    if (status != KM_OK) {
        kmi_residency_withdraw(executable);
        return status;
    }
    kmi_list_append(&residency->executables, &executable->link);
    residency->launcher = number == KMI_LAUNCHER ? executable : residency->launcher;
    return KM_OK;
}

void kmi_residency_withdraw(kmi_executable_t *executable) {
    kmi_residency_t *residency = executable->residency;
    if (residency) {
        kmi_list_remove(&executable->link);
        kmi_l1_leave(&executable->occupant);
        kmi_drop_backing(&residency->store, executable);
        residency->place_users[kmi_resident_place(kmi_executable_number(executable))]--;
        residency->launcher = residency->launcher == executable ? NULL : residency->launcher;
        executable->residency = NULL;
        executable->present = false;
        executable->settled = (kmi_core_set_t){0};
    }
}

/* ---- Commands ---- */

static void unsettle_displaced(const kmi_executable_t *executable) {
    KMI_LIST_EACH (kmi_executable_t, other, &executable->residency->executables, link) {
        if (displaces(executable, other)) {
            other->settled = (kmi_core_set_t){0};
        }
    }
}

bool kmi_residency_note_use(kmi_executable_t *executable) {
    kmi_residency_t *residency = executable->residency;
    kmi_l1_note_use(residency->l1, &executable->occupant);
    if (executable->present) {
        return false;
    }
    KMI_LIST_EACH (kmi_executable_t, other, &residency->executables, link) {
        if (other->present && displaces(executable, other)) {
            residency->evictions += kmi_is_kernel(other);
            other->present = false;
        }
    }
    unsettle_displaced(executable);
    executable->present = true;
    return true;
}

static kmi_executable_t *server_of(kmi_executable_t *executable) {
    return kmi_executable_number(executable) & KMI_LAUNCHED ? executable->residency->launcher : executable;
}

void kmi_residency_doubt(kmi_residency_t *residency) {
    memset(residency->latest, 0, sizeof residency->latest);
    KMI_LIST_EACH (kmi_executable_t, executable, &residency->executables, link) {
        executable->settled = (kmi_core_set_t){0};
    }
}

void kmi_residency_expect(const kmi_executable_t *executable) {
    uint32_t *latest = executable->residency->latest;
    unsettle_displaced(executable);
    if (kmi_is_kernel(executable)) {
        unsettle_displaced(executable->residency->launcher);
    }
    for (uint32_t core = 0; core < KMI_MOST_CORES; core++) {
        latest[core] = latest[core] == kmi_server_of(kmi_executable_number(executable)) ? latest[core] : 0;
    }
}

/* An exclusive command starts only when the earlier ones have left its cores. A core that then has the server
 * in L1 may be written to before it has gone over to it. */
static bool all_have(const kmi_executable_t *server, km_range_t group) {
    const kmi_residency_t *residency = server->residency;
    uint32_t end = group.count > 0 ? group.first + group.count : kmi_card_cores(residency->card);
    for (uint32_t core = group.count > 0 ? group.first : 0; core < end; core++) {
        if (residency->latest[core] != kmi_executable_number(server) &&
            !kmi_core_set_has(&server->settled, core)) {
            return false;
        }
    }
    return true;
}

kmi_address_t kmi_residency_address(kmi_executable_t *executable, km_range_t group, bool exclusive) {
    kmi_residency_t *residency = executable->residency;
    uint32_t number = kmi_executable_number(executable);
    bool loads = number & KMI_LAUNCHED && kmi_residency_note_use(residency->launcher);
    loads |= kmi_residency_note_use(executable) && number & KMI_LAUNCHED;
    residency->loads += loads;
    kmi_executable_t *server = server_of(executable);
    bool gathers = exclusive && !all_have(server, group);
    if (!server->backing.transient) {
        kmi_core_set_add(&server->settled, group);
    }
    for (uint32_t core = group.first; core < group.first + group.count; core++) {
        residency->latest[core] = kmi_server_of(number);
    }
    return (kmi_address_t){number | (gathers ? KMI_GATHER : 0), executable->backing.resident.placement};
}

uint64_t kmi_residency_kernels(const kmi_residency_t *residency) {
    uint64_t count = 0;
    KMI_LIST_EACH (kmi_executable_t, executable, &residency->executables, link) {
        count += executable->present && kmi_is_kernel(executable);
    }
    return count;
}
