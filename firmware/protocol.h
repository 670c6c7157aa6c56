/* What the host, the dispatcher and the cores write into each other's memory. docs/internals.md follows
 * a command through it. The firmware and the runtime ship inside the library, so both ends always come
 * from one build; the magic and the version catch a card that did not take what was written to it. */
#ifndef KMI_PROTOCOL_H
#define KMI_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

#include <komorebi/command.h>

#include "firmware/context.h"
#include "firmware/executable.h"
#include "firmware/faults.h"
#include "firmware/hints.h"
#include "firmware/holders.h"
#include "firmware/layout.h"
#include "firmware/records.h"

enum {
    KMI_PROTOCOL_MAGIC = 0x4B4D5242,
    KMI_PROTOCOL_VERSION = 1,
    KMI_SLOTS = 64, /* commands on the card at once */
    KMI_MOST_CORES = (KMI_TENSIX_COLUMNS - 1) * KMI_TENSIX_ROWS,
    KMI_CACHED_TENSORS = 8,
};

#define KMI_ROLE_PROCESSOR(role) ((role) == KM_WRITER ? KMI_PROCESSOR_NC : (role))
#define KMI_ROLE_NOC(role) ((role) == KM_WRITER ? 1 : 0)

/* Each role counts its requests under transaction ids of its own, because the NIU's other counters are
 * shared by all who use that NoC. */
typedef enum { KMI_READS, KMI_WRITES, KMI_ERRANDS, KMI_TRAFFIC_KINDS } kmi_traffic_t;
#define KMI_TRANSACTION(role, traffic) (1 + KMI_TRAFFIC_KINDS * (role) + (traffic))

/* Executables move between L1 and DRAM under this one. */
enum { KMI_PAGING_TRANSACTION = 14 };

/* Multicasts that meet can hang a NoC. The dispatcher's go over NoC 0, and those of the cores, which take
 * turns, over NoC 1. A multicast leaves its id's counter wrong for other uses, so they have their own. */
enum { KMI_CORES_MULTICAST_NOC = 1, KMI_CORES_MULTICAST_SLOT = 1, KMI_MULTICAST_TRANSACTION = 15 };

/* A command travels with its two reserved words filled in, and a core clears them as it takes it. The
 * sequence number is never 0 and decides the slot: the host skips numbers whose slot is taken. The epoch
 * counts the tensors destroyed before the command was submitted. */
enum { KMI_SEQUENCE = 0, KMI_EPOCH = 1 };

/* Flags that mark the commands of a graph, a batch or a control thread, and which a core clears too.
 * KMI_INNER is also the distance from the host's queue to theirs in the dispatcher's L1. */
enum { KMI_PUBLIC_FLAGS = 0xFF, KMI_INNER = 1 << 18, KMI_FROM_BATCH = 1 << 19, KMI_FROM_THREAD = 1 << 20 };

/* The waiting half of KM_EXCLUSIVE: the command is issued only when no earlier one is on its cores. */
enum { KMI_AWAITS_CORES = 1 << 23 };

typedef enum { KMI_PAYLOAD_AT_DISPATCHER, KMI_PAYLOAD_ON_CORE, KMI_PAYLOAD_IN_DRAM } kmi_payload_source_t;

/* Where the bytes lie that go with a command, if it has any. */
typedef struct {
    uint32_t address;
    uint16_t bytes, source;
} kmi_payload_place_t;

/* A command as it travels. */
typedef struct {
    km_command_t command;
    uint32_t executable, placement; /* what serves it; the dispatcher only copies these */
    kmi_payload_place_t payload;
} kmi_inbox_slot_t;

/* One aligned 16-byte unit, so it arrives whole. */
typedef struct {
    uint32_t sequence; /* the newest whose slot is complete */
    uint32_t staged;   /* for a step of a batch, the address of its slot, outside the inbox; otherwise 0 */
    uint32_t padding[2];
} kmi_doorbell_t;

/* Commands arrive at the dispatcher and at a core alike: first the slot, then the doorbell. */
typedef struct {
    kmi_inbox_slot_t slots[KMI_SLOTS];
    kmi_doorbell_t doorbell;
    uint32_t padding[12];
} kmi_inbox_t;

/* What the host tells every tile about the card. */
typedef struct {
    uint32_t columns, rows; /* of cores; the service column is not counted */
    uint32_t clock_mhz;
    uint32_t banks;
    uint32_t bank_xy[KMI_NOCS][KMI_DRAM_BANKS];
    uint32_t dispatcher_xy;
    uint32_t host_low, host_high; /* NoC address of kmi_host_t */
    uint32_t session_key;
} kmi_card_facts_t;

static inline km_card_info_t kmi_card_info(const kmi_card_facts_t *card) {
    return (km_card_info_t){
        .cores = card->columns * card->rows,
        .columns = card->columns,
        .rows = card->rows,
        .l1_bytes = KMI_L1_BYTES,
        .program_bytes = KMI_PROGRAM_BYTES,
        .dram_banks = card->banks,
        .dram_bytes = (uint64_t)card->banks * (KMI_DRAM_BANK_BYTES - KMI_TENSOR_TABLE_BYTES),
        .clock_mhz = card->clock_mhz,
        .left_columns = card->columns < KMI_LEFT_COLUMNS ? card->columns : KMI_LEFT_COLUMNS,
    };
}

/* ---- Host memory that the card writes to ---- */

/* A completion is one aligned 16-byte unit, so it arrives whole. */
typedef struct {
    uint32_t value; /* the result, or the low word of the time in cycles */
    uint32_t time_high;
    uint32_t notes; /* KMI_NOTE_ counts */
    uint32_t sequence;
} kmi_completion_t;

/* Fields of the word that each core adds to when it is done. */
enum {
    KMI_NOTE_DONE = 1,
    KMI_NOTE_RESULT = 1 << 8,
    KMI_NOTE_PRINTED = 1 << 16,
    KMI_NOTE_TALKED = 1 << 24,
    KMI_NOTE_MASK = 0xFF
};

typedef struct {
    kmi_completion_t completions[KMI_SLOTS];
    _Alignas(16) uint32_t trouble; /* a kernel has left a fault in its status */
    _Alignas(16) uint32_t printed; /* a ring of records wants emptying */
} kmi_host_t;

/* ---- The dispatcher's tile ---- */

/* NoC atomics reach only the first word of a 16-byte unit. */
typedef struct {
    _Alignas(16) uint32_t value;
} kmi_counter_t;

/* What the cores of one command add to. */
typedef struct {
    kmi_counter_t notes, sum;
} kmi_tally_t;

typedef enum {
    KMI_REQUEST_HOLD,  /* issue none of these slots; answer which are issued already */
    KMI_REQUEST_DROP,  /* forget them: their cores are in reset */
    KMI_REQUEST_PAUSE, /* do nothing but serve requests, until told to resume; these two name no slots */
    KMI_REQUEST_RESUME,
} kmi_request_t;

typedef struct {
    kmi_inbox_t inbox;
    kmi_card_facts_t card;
    _Alignas(16) uint32_t magic, version; /* the dispatcher writes these once it runs */

    /* The host fills in a request, then advances its number; the dispatcher echoes that when done. */
    uint32_t request, request_number, answer_number;
    _Alignas(8) uint64_t request_slots, answer_slots;

    kmi_counter_t finished[2]; /* the last core of a command adds the slot's bit */
    kmi_tally_t tallies[KMI_SLOTS];
    _Alignas(16) kmi_completion_t outgoing[KMI_SLOTS];
    _Alignas(16) kmi_doorbell_t outgoing_doorbell;
} kmi_dispatcher_t;

/* ---- A core ---- */

/* A tensor's entry in the table in DRAM. Page p lies in bank p % banks, at base + p / banks * stride. */
typedef struct {
    uint32_t key;          /* the id xor the session's key, so that what other sessions left never matches */
    uint32_t destroyed_at; /* the epoch from which its id is a fault; 0 while it lives */
    uint32_t base;
    km_tensor_info_t info;
    kmi_holders_t holders;
} kmi_tensor_entry_t;

typedef enum { KMI_STARTING, KMI_IDLE, KMI_HANDLING } kmi_phase_t;

/* What the host reads to learn what a kernel is doing, with no help from the card. */
typedef struct {
    uint32_t phase;
    uint32_t site;    /* return address of the kernel's latest call into the runtime */
    uint32_t handler; /* address of the function that serves commands */
    uint32_t waiting; /* pages it waits for, or 0; the next two say where */
    uint32_t waiting_buffer, waiting_side;
    uint32_t talk_wait; /* kmi_talk_wait_t while it waits for other cores, or 0; `values` say more */
    /* Advances before and after each wait for something outside the command's group, such as the host. A
     * kernel in such a wait is not deadlocked. */
    uint32_t outside_waits;
    uint32_t calling; /* kmi_call_kind_t, while that wait is for the control thread */
    uint32_t fault;   /* kmi_fault_t, written after its values */
    uint32_t values[KMI_FAULT_VALUES];
    uint32_t server; /* the executable whose kernel it holds, or 0; it may lag behind the core's */
} kmi_role_status_t;

/* What engine_busy holds from a change of executable to the next tile call, which sets it to 1 and then 0. */
enum { KMI_ENGINE_UNTOUCHED = 2 };

typedef struct {
    uint32_t ready;   /* every kernel has reached its loop */
    uint32_t started; /* sequence numbers of the latest command begun, and done, on this core */
    uint32_t finished;
    uint32_t executable; /* the present one's number, or 0 for none */
    /* A reset in the middle of a tile call leaves the engine in a state that not every card can clear. So
     * the host sets engine_stop, which parks the next tile call, and waits for engine_busy to fall. The two
     * share a line of the read cache. */
    _Alignas(16) uint32_t engine_busy;
    uint32_t engine_stop;
    uint32_t switching; /* between executables: a reset now could lose what they have in L1 */
    uint32_t padding;
    kmi_role_status_t roles[KMI_ROLES];
} kmi_core_status_t;

/* Tensix instructions of the host's choice, which the tile library issues as it sets the engine up. */
enum { KMI_PREAMBLE_WORDS = 47 };
typedef struct {
    uint32_t count;
    uint32_t words[KMI_PREAMBLE_WORDS];
} kmi_preamble_t;

enum { KMI_NO_PAGER = KMI_ROLES };

/* What a core has found out about an executable that its kernels went over to, so that the next time it need
 * not. It holds until the pager has work. */
typedef struct {
    uint32_t number; /* 0 for none */
    uint32_t context, guards, roles;
} kmi_successor_t;

/* An executable's place among them is its number over KMI_LAUNCHED. */
enum { KMI_PROGRAM_SUCCESSOR, KMI_LAUNCHED_SUCCESSOR, KMI_SUCCESSORS };

/* What a core needs to change its executable. The host sets the first four. */
typedef struct {
    uint32_t pager;        /* the role that moves them; KMI_NO_PAGER on a tile that has one for good */
    uint32_t guards;       /* the address of those that a role applies before it does anything */
    uint32_t context;      /* and of the one that it then works in */
    uint32_t engine_owner; /* the executable whose values the tile registers hold */
    uint32_t transient;    /* the one in L1 that must leave before another runs, or 0 */
    kmi_piece_t unpatched; /* what is read when it does */
    uint32_t suspended, resumed;
    uint32_t working[KMI_ROLES]; /* the role is not idle */
    _Alignas(64) kmi_successor_t successors[KMI_SUCCESSORS];
    kmi_counter_t gathered, all_came;
    _Alignas(16) kmi_inbox_slot_t order;
    _Alignas(64) uint32_t words[16];
    kmi_backing_t coming, leaving;
} kmi_residency_state_t;

/* The host writes this at each start: its settings, and zeros for the rest. A pager fills in `spare` itself.
 */
typedef struct {
    kmi_inbox_t inbox;
    kmi_card_facts_t card;
    kmi_guards_t guards;             /* for the runtime alone */
    _Alignas(64) uint32_t observing; /* KMI_OBSERVE_ bits */
    _Alignas(32) kmi_core_status_t status;
    kmi_ring_t rings[KMI_ROLES];
    _Alignas(64) uint8_t runtime[3456]; /* device/runtime.h lays this out */
    _Alignas(64) kmi_preamble_t preamble;
    kmi_residency_state_t residency;
    kmi_context_t spare; /* for the launcher, or a program with no room for its own, or the tile for good */
} kmi_core_t;

#define KMI_CORE_ADDRESS(member) (KMI_CONTROL_BLOCK + offsetof(kmi_core_t, member))
#define KMI_SPARE_CONTEXT KMI_CORE_ADDRESS(spare)
#define KMI_DISPATCHER_ADDRESS(member) (KMI_CONTROL_BLOCK + offsetof(kmi_dispatcher_t, member))

/* The host is 64-bit and the card 32-bit; these hold only if both lay the structures out alike. */
_Static_assert(sizeof(kmi_inbox_slot_t) == 80, "every slot begins an aligned 16 bytes");
_Static_assert(sizeof(kmi_tensor_entry_t) == 64, "an entry is one aligned DRAM read");
_Static_assert(sizeof(kmi_completion_t) == 16, "a completion arrives whole");
_Static_assert(offsetof(kmi_dispatcher_t, finished) == 5328, "the dispatcher's layout moved");
_Static_assert(offsetof(kmi_core_t, status) == 5408, "a core's layout moved");
_Static_assert(KMI_CONTROL_BLOCK + sizeof(kmi_core_t) <= KMI_ROLE_SCRATCH, "the control block is too large");

#endif
