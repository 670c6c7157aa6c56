#include "host/execute/cores.h"

#include "firmware/thread_protocol.h"
#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/blackhole/boot.h"
#include "host/blackhole/token.h"

enum { ALL_ROLES = (1 << KMI_ROLES) - 1 };

static km_range_t all_cores(const kmi_card_t *card) { return (km_range_t){0, kmi_card_cores(card)}; }

static kmi_core_set_t set_of(km_range_t cores) {
    kmi_core_set_t set = {0};
    kmi_core_set_add(&set, cores);
    return set;
}

static km_status_t read_statuses(kmi_card_t *card, const kmi_core_set_t *cores, kmi_core_status_t *statuses) {
    return kmi_card_read_cores(card, cores, KMI_CORE_ADDRESS(status), statuses, sizeof *statuses);
}

/* ---- Starting ---- */

static kmi_tile_start_t how_to_start(const kmi_residency_t *residency, uint32_t observing) {
    return (kmi_tile_start_t){residency->runtime, observing, .roles = residency->roles,
                              .pager = residency->pager};
}

/* The launcher borrows the two roles that it has no kernel for. */
static uint32_t roles_of(const kmi_image_t *image) {
    return image->launched ? ALL_ROLES : kmi_roles_of(image);
}

km_status_t kmi_start_cores(const kmi_executable_t *executable, uint32_t observing, uint32_t sequence) {
    kmi_residency_t *residency = executable->residency;
    uint32_t roles = roles_of(executable->image);
    if (kmi_cores_run(residency)) {
        bool more = roles & ~residency->roles;
        residency->roles |= roles;
        return more ? kmi_release_roles(residency->card, residency->roles) : KM_OK;
    }
    KMI_TRY(kmi_runtime_image(&residency->runtime));
    residency->pager = roles >> KM_COMPUTE & 1 ? KM_COMPUTE : KM_READER;
    residency->roles = roles | 1U << residency->pager;
    return kmi_boot_cores(residency->card, how_to_start(residency, observing), sequence);
}

km_status_t kmi_halt_all_cores(kmi_residency_t *residency, bool lost) {
    km_status_t status = kmi_cores_run(residency) && !lost ? kmi_halt_run(residency->card) : KM_OK;
    kmi_image_destroy(residency->runtime);
    residency->runtime = NULL;
    kmi_residency_doubt(residency);
    kmi_store_note_idle(&residency->store);
    return status;
}

/* A transient program is left to the cores, which must know that it is one. */
km_status_t kmi_preload(const kmi_executable_t *program) {
    kmi_card_t *card = program->residency->card;
    const kmi_image_t *image = program->image;
    const kmi_resident_t *resident = &program->backing.resident;
    uint32_t offset = image->program - KMI_CODE_START;
    for (uint32_t core = 0; core < kmi_card_cores(card) && !program->backing.transient; core++) {
        uint32_t xy = kmi_core_xy(card, core);
        KMI_TRY(kmi_card_write(card, xy, image->program, image->bytes + offset, image->size - offset));
        KMI_TRY(kmi_card_write(card, xy, kmi_resident_address(resident->number), resident, sizeof *resident));
    }
    return KM_OK;
}

/* ---- Orders ---- */

/* A core hears an order as it does a command: by a number in its doorbell that is not its last. */
static km_status_t choose_sequence(kmi_card_t *card, const kmi_core_set_t *cores, uint32_t *out) {
    uint32_t started[KMI_MOST_CORES];
    KMI_TRY(kmi_card_read_cores(card, cores, KMI_CORE_ADDRESS(status.started), started, sizeof *started));
    *out = 0;
    for (bool taken = true; taken;) {
        taken = false;
        --*out;
        KMI_EACH_CORE (core, cores) {
            taken |= started[core] == *out;
        }
    }
    return KM_OK;
}

static km_status_t send_order(kmi_card_t *card, const kmi_core_set_t *cores, kmi_inbox_slot_t order) {
    kmi_doorbell_t doorbell = {.staged = KMI_CORE_ADDRESS(residency.order)};
    KMI_TRY(choose_sequence(card, cores, &doorbell.sequence));
    order.command.reserved[KMI_SEQUENCE] = doorbell.sequence;
    order.executable |= KMI_ORDER;
    KMI_EACH_CORE (core, cores) {
        uint32_t xy = kmi_core_xy(card, core);
        KMI_TRY(kmi_card_write(card, xy, doorbell.staged, &order, sizeof order));
        KMI_TRY(kmi_card_write_word(card, xy, KMI_CORE_ADDRESS(inbox.doorbell.staged), doorbell.staged));
        KMI_TRY(kmi_card_write_word(card, xy, KMI_CORE_ADDRESS(inbox.doorbell.sequence), doorbell.sequence));
    }
    return KM_OK;
}

km_status_t kmi_order_cores(kmi_executable_t *program, kmi_order_t order, uint32_t epoch) {
    kmi_residency_t *residency = program->residency;
    kmi_card_t *card = residency->card;
    kmi_core_set_t cores = set_of(all_cores(card));
    const kmi_resident_t *resident = &program->backing.resident;
    kmi_residency_note_use(program);
    KMI_EACH_CORE (core, &cores) {
        residency->latest[core] = order == KMI_ORDER_SET_UP ? resident->number : 0;
        KMI_TRY(kmi_card_write_word(card, kmi_core_xy(card, core), KMI_CORE_ADDRESS(status.ready), false));
    }
    return send_order(card, &cores,
                      (kmi_inbox_slot_t){{.handler = order, .reserved[KMI_EPOCH] = epoch},
                                         .executable = resident->number,
                                         .placement = resident->placement});
}

/* ---- After a failure ---- */

km_status_t kmi_ask_cores_to_stop(kmi_residency_t *residency, const kmi_core_set_t *cores) {
    KMI_TRY(kmi_stop_engines(residency->card, cores));
    return send_order(residency->card, cores, (kmi_inbox_slot_t){.command.handler = KMI_ORDER_FORGET});
}

static bool is_in_a_kernel(const kmi_core_status_t *status) {
    bool any = false;
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        any |= status->roles[role].phase != KMI_IDLE || status->roles[role].fault != 0;
    }
    return any;
}

/* Kernels that go straight from one program to the next do so each in its own time. */
static bool is_switching(const kmi_core_status_t *status) {
    bool any = status->switching;
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        uint32_t server = status->roles[role].server;
        any |= server != 0 && server != kmi_server_of(status->executable);
    }
    return any;
}

/* Only a core that has trapped in the runtime takes as long as a command may. */
km_status_t kmi_cores_may_be_reset(kmi_residency_t *residency, const kmi_core_set_t *cores, uint64_t waited,
                                   bool *out) {
    kmi_card_t *card = residency->card;
    kmi_core_status_t statuses[KMI_MOST_CORES];
    KMI_TRY(kmi_engines_stopped(card, cores, waited, out));
    if (!*out || waited > kmi_after(0, card->transport->default_deadline)) {
        return KM_OK;
    }
    KMI_TRY(read_statuses(card, cores, statuses));
    KMI_EACH_CORE (core, cores) {
        *out &= !is_switching(&statuses[core]) &&
                (statuses[core].executable == 0 || is_in_a_kernel(&statuses[core]));
    }
    return KM_OK;
}

/* Zeroes a word on each of these cores where it has that value. */
static km_status_t clear_where(kmi_card_t *card, const kmi_core_set_t *cores, uint32_t address,
                               uint32_t value) {
    uint32_t words[KMI_MOST_CORES];
    KMI_TRY(kmi_card_read_cores(card, cores, address, words, sizeof *words));
    KMI_EACH_CORE (core, cores) {
        KMI_TRY(words[core] == value ? kmi_card_write_word(card, kmi_core_xy(card, core), address, 0)
                                     : KM_OK);
    }
    return KM_OK;
}

static km_status_t forget(kmi_residency_t *residency, km_range_t group, uint32_t number) {
    kmi_card_t *card = residency->card;
    kmi_core_set_t cores = set_of(group);
    KMI_TRY(clear_where(card, &cores, kmi_resident_address(number), number));
    KMI_TRY(clear_where(card, &cores, KMI_CORE_ADDRESS(residency.engine_owner), number));
    const kmi_executable_t *executable = kmi_residency_find(residency, number);
    KMI_TRY(executable ? kmi_disown_homes(card, executable, group) : KM_OK);
    return kmi_server_of(number) != number ? forget(residency, group, kmi_server_of(number)) : KM_OK;
}

km_status_t kmi_forget_failed(kmi_residency_t *residency, km_range_t group, const kmi_executable_t *suspect) {
    kmi_core_set_t cores = set_of(group);
    uint32_t numbers[KMI_MOST_CORES], forgotten = 0;
    KMI_TRY(kmi_card_read_cores(residency->card, &cores, KMI_CORE_ADDRESS(status.executable), numbers,
                                sizeof *numbers));
    KMI_EACH_CORE (core, &cores) {
        if (numbers[core] != 0 && numbers[core] != forgotten) {
            forgotten = numbers[core];
            KMI_TRY(forget(residency, group, forgotten));
        }
    }
    return forgotten == 0 && suspect ? forget(residency, group, kmi_executable_number(suspect)) : KM_OK;
}

km_status_t kmi_restart_after_failure(kmi_residency_t *residency, const kmi_core_set_t *cores,
                                      uint32_t observing) {
    kmi_card_t *card = residency->card;
    kmi_core_status_t statuses[KMI_MOST_CORES];
    uint32_t owners[KMI_MOST_CORES];
    /* Commands that were dropped before they reached their cores had been counted on. */
    kmi_residency_doubt(residency);
    KMI_TRY(read_statuses(card, cores, statuses));
    KMI_TRY(
        kmi_card_read_cores(card, cores, KMI_CORE_ADDRESS(residency.engine_owner), owners, sizeof *owners));
    KMI_TRY(kmi_revoke_token(card, cores));
    KMI_EACH_CORE (core, cores) {
        kmi_tile_start_t start = how_to_start(residency, observing);
        bool kept =
            statuses[core].engine_busy == KMI_ENGINE_UNTOUCHED && kmi_residency_find(residency, owners[core]);
        start.engine_owner = kept ? owners[core] : 0;
        KMI_TRY(kmi_start_tile_with(card, start, kmi_core_xy(card, core)));
    }
    return KM_OK;
}

/* ---- The control thread's tile ---- */

static uint32_t thread_bytes(const kmi_image_t *thread) { return thread->end - KMI_CODE_START; }

km_status_t kmi_save_thread(kmi_executable_t *program) {
    kmi_card_t *card = program->residency->card;
    const kmi_image_t *thread = program->image->thread;
    program->thread_memory = malloc(thread_bytes(thread));
    return program->thread_memory ? kmi_card_read(card, KMI_THREAD_XY(&card->facts), KMI_CODE_START,
                                                  program->thread_memory, thread_bytes(thread))
                                  : KMI_OUT_OF_MEMORY("a control thread's static data");
}

km_status_t kmi_start_thread(kmi_executable_t *program, uint32_t observing) {
    kmi_image_t image = *program->image->thread;
    if (program->thread_memory) {
        kmi_kernel_t *kernel = &image.settings.kernels[KM_READER];
        kernel->zeroed = kernel->data_end;
        kernel->constructors = kernel->constructors_end;
        image.bytes = program->thread_memory;
        image.size = thread_bytes(&image);
    }
    km_status_t status =
        kmi_start_thread_tile(program->residency->card, &image, observing, kmi_executable_number(program));
    free(program->thread_memory);
    program->thread_memory = NULL;
    return status;
}
