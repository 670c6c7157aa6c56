/* One RISC-V processor: its registers, the memory that it reaches directly, and what it needs from a tile. */
#ifndef KMI_RISCV_HART_H
#define KMI_RISCV_HART_H

#include "firmware/hints.h"
#include "host/virtual/riscv/decode.h"
#include "host/virtual/shared_pages.h"
#include "host/virtual/timed/pipeline.h"
#include "host/virtual/trap.h"

#define KMI_NO_GUARDS ((kmi_guards_t){.code_end = KMI_L1_BYTES})

enum { KMI_SLOT_WORDS = KMI_NOC_EXCLUDE / 4 + 1, KMI_ENGINE_QUEUE_WORDS = 512, KMI_MOST_BLOCK_WORDS = 200 };

/* The tile's busiest registers, which do no more than hold a value. Translated code reaches them directly. */
typedef struct {
    const kmi_shared_pages_t *_Atomic shared_pages; /* no register: those that L1 has, or NULL */
    uint32_t slots[KMI_NOCS][KMI_NIU_SLOTS][16];
    uint8_t outstanding[KMI_NOCS][KMI_NIU_TRANSACTIONS];
    uint32_t queued_words;
    /* Tensix instructions not yet handed to the engine. A translated block may add all its own at once. */
    uint32_t queue[KMI_ENGINE_QUEUE_WORDS + KMI_MOST_BLOCK_WORDS];
} kmi_ports_t;

typedef struct {
    uint32_t address, seen;
} kmi_watched_word_t;

/* One that holds zeros is right too: the word 0 is illegal. */
typedef struct {
    uint32_t pc, word;
    kmi_instruction_t instruction;
} kmi_decoded_t;

enum { KMI_DECODED_WORDS = 1024 };

typedef struct kmi_code_image kmi_code_image_t;

typedef struct {
    uint32_t units[3]; /* bytes, halves and words */
} kmi_reach_t;

/* The images that a processor has run since its code last changed. */
enum { KMI_RECENT_IMAGES = 64 };
typedef struct {
    uint32_t count, next;
    uint32_t code_ends[KMI_RECENT_IMAGES]; /* of their guards, which nearly always tells them apart */
    kmi_code_image_t *images[KMI_RECENT_IMAGES];
} kmi_recent_images_t;

/* A short turn touches the top of the stack and what follows it, which so mostly lie in one page of the
 * host's. */
typedef struct kmi_hart {
    kmi_decoded_t
        decoded[KMI_DECODED_WORDS]; /* spares the interpreter the decoding of a word that has not changed */
    int64_t clock;                  /* this and the next only on a timed card */
    kmi_pipeline_t pipeline;
    _Alignas(64) uint8_t private_ram[KMI_PRIVATE_RAM_LARGE];
    _Alignas(64) uint32_t registers[KMI_REGISTERS];
    uint32_t pc;
    kmi_processor_state_t state;
    int64_t fuel; /* instructions left in this turn */
    /* All that says whether it can run lies in the same cache line. */
    uint8_t *l1;
    const void *_Atomic *entries; /* for each word of the image, host code that starts there, or NULL */
    kmi_code_image_t *image;
    uint32_t entry_count;
    bool code_changed;   /* the guards or the code differ from what the image was made of */
    bool code_kept;      /* and it is only the guards */
    uint8_t lone_steps;  /* to be interpreted first, since new code is mostly followed by new guards */
    uint8_t watch_count; /* more than the array holds if the next wait cannot be trusted to end */
    kmi_watched_word_t watches[KMI_MOST_WATCHED_WORDS];
    /* For what translated code leaves to the interpreter: kmi_hart_execute, or something that ends in it. */
    void (*execute)(struct kmi_hart *hart, kmi_instruction_t instruction);
    kmi_ports_t *ports;
    kmi_trap_t *trap;
    kmi_code_image_t *image_before; /* one of the recent, or NULL */
    uint32_t private_units[3];      /* the size of private RAM in bytes, halves and words */
    uint32_t queue_limit;           /* 0 if the processor may not push Tensix instructions */
    uint32_t configuration;         /* the one CSR */
    kmi_reach_t loaded;             /* the image's */
    kmi_guards_t guards;
    kmi_recent_images_t recent;
} kmi_hart_t;

/* Executes the instruction at pc, for one unit of fuel. One that traps changes nothing but the state. */
void kmi_hart_step(kmi_hart_t *hart);

/* The same, given what the instruction is. */
void kmi_hart_execute(kmi_hart_t *hart, kmi_instruction_t instruction);

/* Steps until the fuel is gone or the processor stops running. */
void kmi_hart_interpret(kmi_hart_t *hart);

/* A whole number of words, so that an aligned access lies wholly on one side. */
static inline uint32_t kmi_guarded_l1_end(const kmi_guards_t *guards) {
    return (KMI_L1_BYTES - guards->spare_bytes) & ~3U;
}

static inline bool kmi_guards_in_gap(const kmi_guards_t *guards, uint32_t address) {
    return address - guards->gap_start < guards->gap_end - guards->gap_start;
}

static inline bool kmi_guards_allow_fetch(const kmi_guards_t *guards, uint32_t address) {
    return address >= guards->code_start && address < guards->code_end &&
           address % KMI_INSTRUCTION_BYTES == 0 && !kmi_guards_in_gap(guards, address);
}

static inline bool kmi_guards_trust(const kmi_guards_t *guards, uint32_t pc) {
    return pc < guards->trusted_end && pc >= guards->trusted_start;
}

/* Whether the code at pc may not load from the gap. */
static inline bool kmi_guards_hide_gap(const kmi_guards_t *guards, uint32_t pc) {
    return guards->gap_start < guards->gap_end && guards->open_end <= guards->gap_start &&
           !kmi_guards_trust(guards, pc);
}

/* Where the part of the gap ends that the code at pc may store to. */
static inline uint32_t kmi_guards_open_end(const kmi_guards_t *guards, uint32_t pc) {
    return kmi_guards_trust(guards, pc) ? guards->gap_end : guards->open_end;
}

/* What the word at pc means. */
static inline kmi_instruction_t kmi_hart_decode(kmi_hart_t *hart, uint32_t word) {
    kmi_decoded_t *decoded = &hart->decoded[hart->pc / KMI_INSTRUCTION_BYTES % KMI_DECODED_WORDS];
    if (decoded->pc != hart->pc || decoded->word != word) {
        *decoded = (kmi_decoded_t){hart->pc, word, kmi_decode(word, hart->pc)};
    }
    return decoded->instruction;
}

static inline bool kmi_in_niu(uint32_t address) { return address - KMI_NIU_FIRST < KMI_NOCS * KMI_NIU_BYTES; }

/* The tile provides these. Those that give false have filled in the trap. */
bool kmi_bus_load(kmi_hart_t *hart, uint32_t address, uint32_t *value);
bool kmi_bus_store(kmi_hart_t *hart, uint32_t address, uint32_t value);
bool kmi_bus_niu_store(kmi_hart_t *hart, uint32_t address, uint32_t value); /* where kmi_in_niu */
bool kmi_bus_watch(kmi_hart_t *hart, uint32_t address, uint32_t seen, bool wait);
bool kmi_bus_guard(kmi_hart_t *hart, kmi_guard_t setting, uint32_t value);
void kmi_bus_account(kmi_hart_t *hart, kmi_account_hint_t hint, uint32_t value);

#endif
