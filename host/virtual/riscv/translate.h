/* Turning a stretch of RISC-V code into host code. A translation never changes once it is made, and any
 * number of processors on any threads may run it. */
#ifndef KMI_RISCV_TRANSLATE_H
#define KMI_RISCV_TRANSLATE_H

#include <stddef.h>

#include "host/virtual/riscv/hart.h"

enum { KMI_STRETCH_WORDS = 4096, KMI_LARGEST_OFFSET = 0x800 };

/* All that a translation depends on. The end of the guarded code is not part of it. */
typedef struct {
    const kmi_guards_t *guards;
    uint32_t address, count;
    const uint32_t *words;
    const uint8_t *targets; /* for each word, nonzero if something in the image may jump to it */
} kmi_stretch_t;

/* None of the bounds that are looked up lies before this address, unless it is 0. */
static inline uint32_t kmi_lowest_bound(const kmi_guards_t *guards) {
    return guards->gap_end ? guards->gap_start : guards->store_start;
}

/* Where the part of L1 begins that translated code loads from. No offset reaches it by wrapping around. */
static inline uint32_t kmi_first_loaded(const kmi_guards_t *guards) {
    return guards->load_start < KMI_LARGEST_OFFSET ? KMI_LARGEST_OFFSET : (guards->load_start + 3) & ~3U;
}

/* Trusted code stays while other code comes and goes above it. So its translation looks up in the hart where
 * the gap and L1 end, how far the gap is open and where stores begin. It serves all guards that agree in the
 * rest. */
static inline bool kmi_looks_bounds_up(const kmi_stretch_t *stretch, bool timed) {
    const kmi_guards_t *guards = stretch->guards;
    return !timed && stretch->address + stretch->count * KMI_INSTRUCTION_BYTES <= guards->trusted_end &&
           guards->load_start < guards->code_start && kmi_first_loaded(guards) < kmi_lowest_bound(guards) &&
           guards->gap_end <= guards->store_start && guards->store_start <= kmi_guarded_l1_end(guards);
}

static inline bool kmi_has_open_gap(const kmi_guards_t *guards) {
    return guards->gap_end != 0 && guards->open_end > guards->gap_start;
}

typedef struct {
    uint8_t *code; /* executable, and no longer writable */
    size_t bytes;
    uint32_t users;     /* the cache counts them */
    uint32_t offsets[]; /* for each word, where the code that starts at it lies; 0 if none does */
} kmi_translation_t;

/* Whether this host can run translations. */
bool kmi_can_translate(void);

/* NULL if the host has no memory for it, or forbids making code. A timed one keeps the hart's clock too. */
kmi_translation_t *kmi_translate(const kmi_stretch_t *stretch, bool timed);
void kmi_translation_destroy(kmi_translation_t *translation);

/* Runs from `entry`, which is the code for the processor's pc, through this translation and any that the
 * processor's table of entries leads to. It returns between two instructions: with less fuel than a block may
 * need, with the processor no longer running, or before an instruction that it leaves to the interpreter. */
void kmi_translation_run(const kmi_translation_t *translation, kmi_hart_t *hart, const void *entry);

#endif
