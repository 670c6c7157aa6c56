/* The resident runtime's own state and helpers. One copy of its code serves all three kernels of a core,
 * each on its own processor; register tp points to the caller's part of the state. Kernels reach it by
 * the names in <komorebi/device/>, which the loader binds. */
#ifndef KMI_RUNTIME_H
#define KMI_RUNTIME_H

#include <komorebi/device/kernel.h>

#include "firmware/formats.h"
#include "firmware/holders.h"
#include "firmware/memory_hints.h"
#include "firmware/noc.h"
#include "firmware/protocol.h"

#define KMI_CORE ((kmi_core_t *)KMI_CONTROL_BLOCK)

/* The context of the executable that the caller serves. */
register kmi_context_t *kmi_present __asm__("gp");
#define KMI_PRESENT kmi_present

/* What a transfer of pages has found out, so that the next one like it need not; see device/pages.c. */
typedef struct {
    uint32_t id, stamp;
    uint32_t pages, base;
    uint16_t stride, page_bytes;
    uint16_t side; /* where in the context the end lies that the caller holds; 0 for its static data */
    uint8_t first_holder, holders; /* in the role's list of them */
    uint32_t start;                /* of that buffer or data */
    union {
        uint32_t bit;   /* the buffer's in `moving_buffers`, or 0 if the pages may be passed on at once */
        uint32_t bytes; /* of the static data */
    };
} kmi_shortcut_t;

/* In front of a role's shortcuts lies a list of the coordinates of all who may hold pages: banks, then cores.
 */
enum { KMI_SHORTCUTS = 16, KMI_LISTED_HOLDERS = KMI_DRAM_BANKS + KMI_MOST_CORES };

typedef struct {
    _Alignas(64) kmi_context_t *context; /* a copy of gp */
    km_role_t role;
    volatile kmi_role_status_t *status;
    volatile uint32_t task; /* the function that an idle role is to call, or 0 */
    /* The tile library's, in one line of the read cache. Zeroing `tile_state` unsets all registers. */
    _Alignas(16) union {
        uint64_t tile_state;
        uint32_t tile_words[2];
        uint8_t tile_kinds[8];
    };
    bool engine_working;  /* whoever is about to give pages away, or to end the command, first waits */
    bool replays_product; /* the replay buffer holds its MVMULs */
    uint16_t window_end;  /* see kmi_store_window_t */
    uint8_t unpacking;    /* the one register that the unpacker may still be writing */
    bool engine_ready;
    bool listed_banks;             /* see kmi_drop_shortcuts */
    bool line_open;                /* it has printed in this command */
    uint32_t unfinished[2];        /* by kmi_traffic_t: requests since the last barrier */
    uint32_t unsealed;             /* a bit for each buffer whose seal awaits a push */
    uint32_t unconfirmed;          /* a bit for each buffer whose sample awaits one */
    _Alignas(16) uint32_t message; /* source of one-word writes, and where atomics reply */
    kmi_shortcut_t *shortcuts;     /* KMI_SHORTCUTS, at the end of its scratch memory */
    uint32_t tags[2];              /* by kmi_traffic_t: its transaction id, as a request carries it */
    uint32_t moving_buffers[2][2]; /* by kmi_traffic_t and side: a bit for each buffer that they touch */
    kmi_noc_t noc;
    bool listed_cores;
    uint32_t unsampled;      /* a bit for each buffer whose sample awaits a barrier */
    uint32_t announced;      /* how much its ring of records held when the host was last asked to read it */
    uint32_t entry_stack;    /* the stack pointer with which kernel_main was called */
    kmi_mistyped_t mistyped; /* what it last took from pages of another type */
    _Alignas(16) uint32_t call[4], reply[4]; /* to and from the control thread */
    uint32_t window_command, window_start;   /* the sequence number and the offset of what follows */
    _Alignas(64) uint8_t window[256];        /* on a command's payload */
    uint32_t tensor_epoch, next_victim;
    uint32_t tensor_ids[KMI_CACHED_TENSORS]; /* of the entries below; 0 for none */
    _Alignas(64) kmi_tensor_entry_t tensors[KMI_CACHED_TENSORS];
} kmi_self_t;

enum { KMI_OPERAND_PAIRS = 4 };

/* The buffers of tiles that the compute kernel has used, and for which the engine is still set; see
 * device/tile/pages.h. */
typedef struct {
    uint32_t pair_keys[KMI_OPERAND_PAIRS]; /* kmi_pair_key, or 0 */
    uint32_t loads, stores;                /* a bit for each */
} kmi_tile_shortcuts_t;

typedef struct {
    uint32_t core;
    volatile uint32_t arrived;    /* kernels that are done with the current command */
    kmi_context_t *volatile next; /* for a command of another executable; see kmi_prepare_switch */
    kmi_context_t *previous;      /* and the one that the kernels last went over from by themselves */
    uint32_t previous_number;     /* of that; 0 once anything else has changed the executable */
    const km_command_t *volatile command;
    volatile uint32_t epoch;
    volatile uint32_t origin; /* the command's flags as they arrived */
    volatile uint32_t result, gave_result, printed, talked;
    uint32_t still; /* never written, for kmi_halt */
    _Alignas(64) kmi_tile_shortcuts_t tile_shortcuts;
    kmi_self_t selves[KMI_ROLES];
} kmi_runtime_t;

_Static_assert(offsetof(kmi_self_t, context) == KMI_OWN_CONTEXT_OFFSET, "guards would lose gp");
_Static_assert(sizeof(kmi_runtime_t) <= sizeof KMI_CORE->runtime, "the runtime's state is too large");
#define KMI_RUNTIME ((kmi_runtime_t *)KMI_CORE_ADDRESS(runtime))

static inline kmi_self_t *kmi_self(void) { return __builtin_thread_pointer(); }

static inline void kmi_take_context(kmi_context_t *context) { kmi_self()->context = kmi_present = context; }

/* The same pointer. The compiler then keeps it in a register, and does not work it out again for each use. */
static inline void *kmi_opaque(void *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
}

/* Opens each call that can fail or block, so that a report can name the kernel's line. The runtime never
 * calls such a function itself. */
#define KMI_NOTE_CALLER() (kmi_self()->status->site = (uintptr_t)__builtin_return_address(0))

static inline uint32_t kmi_transaction(kmi_traffic_t traffic) {
    return KMI_TRANSACTION(kmi_self()->role, traffic);
}

static inline void kmi_forget_unpacking_shortcuts(void) {
    kmi_tile_shortcuts_t *shortcuts = &KMI_RUNTIME->tile_shortcuts;
    for (uint32_t slot = 0; slot < KMI_OPERAND_PAIRS; slot++) {
        shortcuts->pair_keys[slot] = 0;
    }
    shortcuts->loads = 0;
}

/* Before the compute kernel runs with other buffers than it had, once it has waited for the engine. To have
 * the engine set up afresh as well, clear its `engine_ready`. */
static inline void kmi_forget_tile_shortcuts(void) {
    kmi_forget_unpacking_shortcuts();
    KMI_RUNTIME->tile_shortcuts.stores = 0;
}

/* The load returns once the thread is idle, and only a use of its value makes the processor wait for it. */
static inline void kmi_finish_engine(void) {
    if (kmi_self()->engine_working) {
        KMI_REGISTER(KMI_TENSIX_FINISH) = 0;
        __asm__ volatile("addi x0, %0, 0" : : "r"(KMI_REGISTER(KMI_TENSIX_FINISH)) : "memory");
        kmi_self()->engine_working = false;
        kmi_self()->window_end = 0;
    }
}

/* Leaves the values of a fault or a wait for the host, which may then reset the kernel. That is safe only
 * with the engine idle. */
static inline volatile kmi_role_status_t *kmi_note_values(uint32_t first, uint32_t second, uint32_t third,
                                                          uint32_t fourth) {
    volatile kmi_role_status_t *status = kmi_self()->status;
    kmi_finish_engine();
    status->values[0] = first;
    status->values[1] = second;
    status->values[2] = third;
    status->values[3] = fourth;
    return status;
}

/* Records a broken rule with up to five values, tells the host and halts: KMI_FAIL(fault, values...). */
#define KMI_FAIL(...) KMI_FAIL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define KMI_FAIL_PADDED(fault, a, b, c, d, e, ...) kmi_fail(fault, a, b, c, d, e)
__attribute__((cold)) _Noreturn void kmi_fail(uint32_t fault, uint32_t first, uint32_t second, uint32_t third,
                                              uint32_t fourth, uint32_t fifth);

/* Before a role runs with other buffers or other static data than it had. */
static inline void kmi_forget_shortcuts(kmi_self_t *self) {
    for (uint32_t place = 0; place < KMI_SHORTCUTS; place++) {
        self->shortcuts[place].id = self->shortcuts[place].stamp = self->shortcuts[place].pages = 0;
    }
}

/* What a role with no kernel runs. */
_Noreturn void kmi_idle(void);

/* Has such a role call `task`, and returns at once. The role must have begun its last task. */
void kmi_lend_role(km_role_t role, void (*task)(void));

/* Sets a flag of kmi_host_t, given by its offset, after all of the caller's stores have landed. */
void kmi_raise_host_flag(uint32_t offset);

/* A declared buffer, or a fault. */
static inline const kmi_buffer_t *kmi_buffer(uint32_t index) {
    if (index >= KM_BUFFERS || KMI_PRESENT->program.buffers[index].pages == 0) {
        KMI_FAIL(KMI_FAULT_BUFFER_UNDECLARED, index);
    }
    return &KMI_PRESENT->program.buffers[index];
}

/* How many pages the caller holds at one end of a declared buffer, and where the first lies. */
static inline uint32_t kmi_held_pages(uint32_t index, kmi_side_name_t name) {
    const kmi_side_t *side = &KMI_PRESENT->sides[index][name];
    return side->owner == kmi_self()->role + 1 ? side->held : 0;
}

static inline uint32_t kmi_held_address(uint32_t index, kmi_side_name_t name) {
    const kmi_buffer_t *buffer = &KMI_PRESENT->program.buffers[index];
    return buffer->address + KMI_PRESENT->sides[index][name].index * buffer->stride;
}

/* Tells the strict card that the caller holds at least that many pages at one end, and gives the first. */
static inline void *kmi_lease_pages(uint32_t index, kmi_side_name_t name, uint32_t pages) {
    return (void *)kmi_hint_lease(&KMI_PRESENT->sides[index][name], kmi_held_address(index, name), pages);
}

/* For an end whose pages are taken back with no push or pop. */
static inline void kmi_drop_pages(kmi_side_t *side) {
    kmi_hint_give_up(side, UINT32_MAX);
    side->held = 0;
}

/* A live tensor's entry, lent until the caller looks up another; or a fault. */
const kmi_tensor_entry_t *kmi_tensor(uint32_t id);

/* Makes the caller the owner of one end of a declared buffer that it does not own yet, or faults. */
void kmi_claim_side(uint32_t index, kmi_side_name_t name);

/* Reserve or wait, push or pop, and the page transfers, for a call that has noted its own caller. */
void *kmi_take_pages(uint32_t index, kmi_side_name_t name, uint32_t pages);
void kmi_pass_pages(uint32_t index, kmi_side_name_t name, uint32_t pages);
void kmi_move_pages(kmi_traffic_t direction, uint32_t id, uint32_t first, uint32_t count, uint32_t local);

/* Where a page lies, given its tensor's base and stride. */
static inline kmi_remote_t kmi_page_in_dram(uint32_t base, uint32_t stride, uint32_t page) {
    const kmi_card_facts_t *card = &KMI_CORE->card;
    uint32_t depth = page / card->banks;
    return (kmi_remote_t){card->bank_xy[KMI_ROLE_NOC(kmi_self()->role)][page - depth * card->banks],
                          base + depth * stride, 0};
}

static inline kmi_remote_t kmi_page_in_l1(kmi_holders_t holders, uint32_t base, uint32_t stride,
                                          uint32_t page) {
    uint32_t columns = KMI_CORE->card.columns;
    uint32_t depth = page / holders.cores;
    uint32_t core = holders.first_core + page - depth * holders.cores;
    uint32_t row = core / columns;
    return (kmi_remote_t){KMI_TENSIX_XY(core - row * columns, row), base + depth * stride, 0};
}

static inline kmi_remote_t kmi_page_place(kmi_holders_t holders, uint32_t base, uint32_t stride,
                                          uint32_t page) {
    return holders.cores == 0 ? kmi_page_in_dram(base, stride, page)
                              : kmi_page_in_l1(holders, base, stride, page);
}

static inline kmi_remote_t kmi_page_of(const kmi_tensor_entry_t *tensor, uint32_t page) {
    return kmi_page_place(tensor->holders, tensor->base, tensor->info.stride, page);
}

/* Starts a transfer that kmi_barrier ends, with no checks. The caller has landed its stores. */
void kmi_start_transfer(kmi_traffic_t direction, kmi_remote_t remote, uint32_t local, uint32_t bytes);

/* Checks the source of a write as those transfers do. Gives the buffer that it lies in, or KM_BUFFERS. */
uint32_t kmi_check_outgoing(uint32_t address, uint32_t bytes);

static inline bool kmi_within(uint32_t address, uint32_t bytes, uint32_t start, uint32_t end) {
    return address >= start && address <= end && bytes <= end - address;
}

static inline bool kmi_on_stack(uint32_t address, uint32_t bytes) {
    return kmi_within(address, bytes, KMI_PRIVATE_RAM, KMI_PRIVATE_RAM + KMI_PRIVATE_RAM_LARGE);
}

/* Blocks until all of the caller's stores to L1 have landed, so that the NoC sees them. */
static inline void kmi_land_all_stores(void) {
    kmi_self()->message = 0;
    kmi_land_stores(&kmi_self()->message);
}

/* Blocks until the caller's reads, or its writes, are complete. */
void kmi_barrier(kmi_traffic_t direction);

#endif
