/* What the parts of the x86-64 translator share.
 *
 * Translated code does only what is common and plainly allowed. Anything else, every trap included, it
 * hands to the interpreter with the processor's state exact, so the rules stand in one place. */
#ifndef KMI_X86_WRITER_H
#define KMI_X86_WRITER_H

#include "host/virtual/riscv/translate.h"
#include "host/virtual/x86/encode.h"

/* RAX and RDX are scratch. The other registers hold guest registers, always zero-extended. */
enum { KMI_HART = KMI_RBP, KMI_FUEL = KMI_R14, KMI_L1 = KMI_R15 };

/* KMI_HART points to the hart's registers, which one byte then reaches. */
#define KMI_HART_OFFSET(member) ((uint32_t)(offsetof(kmi_hart_t, member) - offsetof(kmi_hart_t, registers)))
#define KMI_IN_HART(member) kmi_at(KMI_HART, KMI_HART_OFFSET(member))

/* Makes the hart the first argument of a call into C. */
static inline void kmi_write_hart_argument(kmi_x86_t *code) {
    kmi_x86(code, KMI_X86_LEA | KMI_WIDE, KMI_RDI,
            kmi_at(KMI_HART, -(uint32_t)offsetof(kmi_hart_t, registers)));
}

/* Code that each translation has once. All take a ticket in EAX. */
typedef struct {
    const uint8_t *leave;     /* returns to C before the ticket's instruction */
    const uint8_t *interpret; /* called: interprets the instruction in RDX, then comes back or returns to C */
    const uint8_t *account, *niu_store, *guard_table; /* the same in short, for those hints and that store */
    const uint8_t *wait; /* interprets a wait and returns to C. It is not called, or the host would mispredict
                            every return after it */
} kmi_routines_t;

/* A ticket is an instruction's address, and above it the fuel that was taken for it and those after it. */
enum { KMI_TICKET_SHIFT = 24 };

typedef struct {
    const kmi_guards_t *guards;
    kmi_x86_t hot, cold; /* the usual path, and the detours from it */
    kmi_routines_t routines;
    kmi_instruction_t instruction; /* the one in hand */
    uint32_t pc, prepaid;          /* for its ticket */
    /* A bit for each guest register. Only the first is knowledge; the others choose which check comes first.
     */
    uint32_t known, on_stack, in_gap, at_port, at_niu;
    uint32_t values[KMI_REGISTERS]; /* of those that are known */
    bool timed, looks_bounds_up;
    uint32_t settled; /* a bit for each guest register that cannot make an instruction stall */
} kmi_writer_t;

static inline bool kmi_is_known(const kmi_writer_t *writer, uint32_t guest) {
    return writer->known >> guest & 1;
}

/* Where a guest register lives. x0 is a word of the hart that stays 0. */
kmi_operand_t kmi_guest(uint32_t guest);

/* A host register that holds the guest register: its own, or else `scratch`. */
uint32_t kmi_fetch(kmi_x86_t *code, uint32_t guest, uint32_t scratch);

/* to = the guest register + addend. */
void kmi_write_sum(kmi_x86_t *code, uint32_t to, uint32_t guest, uint32_t addend);

/* Writes the routines. The code that C calls comes first. */
kmi_routines_t kmi_write_routines(kmi_x86_t *code, bool timed);

/* These hand the instruction in hand to the interpreter. Only the last comes back. */
void kmi_write_leaving(const kmi_writer_t *writer, kmi_x86_t *code);
void kmi_write_waiting(const kmi_writer_t *writer, kmi_x86_t *code); /* for a wait, which ends its block */
void kmi_write_interpreting(const kmi_writer_t *writer, kmi_x86_t *code);

/* The same, through one of the routines for a kind of instruction. */
void kmi_write_calling(const kmi_writer_t *writer, kmi_x86_t *code, const uint8_t *routine);

/* The detour for an instruction whose usual path has just been written: interprets it, and rejoins. */
void kmi_write_detour(kmi_writer_t *writer);

void kmi_write_arithmetic(kmi_writer_t *writer, kmi_instruction_t instruction);

/* Takes room in the engine's queue for a run of at most a block's words, of which the first `skipped` will
 * not be stored, and points RDX to where the run starts. Gives the jump that is taken if the queue is full.
 */
uint8_t *kmi_write_queueing(kmi_x86_t *code, uint32_t skipped, uint32_t count);

/* Loads, stores and atomics. */
void kmi_write_access(kmi_writer_t *writer, kmi_instruction_t instruction);

/* timing.c, for the instruction in hand: its fetch and operands; and what follows for each kind. A jump's is
 * written once the jump is certain, and keeps RDX. */
void kmi_write_issue_time(kmi_writer_t *writer, bool starts_block);
void kmi_write_arithmetic_time(kmi_writer_t *writer);
void kmi_write_branch_time(kmi_writer_t *writer, bool taken);
void kmi_write_jump_time(kmi_writer_t *writer);

/* Before an access to L1 or private RAM that is certain; keeps RAX. Gives a jump that is taken if the
 * interpreter has to make the access after all, or NULL. */
uint8_t *kmi_write_access_time(const kmi_writer_t *writer, kmi_x86_t *code, bool in_l1);

/* A Tensix word, or a store of one. Gives such a jump too. */
uint8_t *kmi_write_timed_push(const kmi_writer_t *writer, kmi_x86_t *code);

#endif
