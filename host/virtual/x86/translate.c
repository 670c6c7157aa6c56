/* Cutting a stretch into blocks, and joining them. A block pays for all its instructions when it starts. */
#include "host/virtual/riscv/translate.h"

#include <stdlib.h>
#include <sys/mman.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "host/base/numbers.h"
#include "host/virtual/memory.h"
#include "host/virtual/riscv/arithmetic.h"
#include "host/virtual/x86/writer.h"

/* More than any one instruction needs, with the start and end of its block. Pages cost only when used. */
enum {
    HOT_BYTES_PER_WORD = 128,
    COLD_BYTES_PER_WORD = 320,
    TIMED_FACTOR = 2,
    SPARE_BYTES = 4096,
    WORD = KMI_INSTRUCTION_BYTES
};

enum { GLOBAL_POINTER = 3 };

typedef struct {
    kmi_instruction_t instruction;
    bool starts_block, starts_loop;
    uint8_t *jump; /* that still has to be aimed at word `target` */
    uint32_t target;
} word_t;

typedef struct {
    kmi_writer_t writer;
    const kmi_stretch_t *stretch;
    kmi_translation_t *translation;
    uint8_t *cold_start;
    bool overflowed;
    word_t words[KMI_STRETCH_WORDS + 1];
} job_t;

bool kmi_can_translate(void) {
#if defined(__x86_64__)
    uint32_t unused = 0;
    uint32_t features = 0;
    __builtin_cpu_init();
    return __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("popcnt") &&
           __get_cpuid(0x80000001, &unused, &unused, &features, &unused) && (features & bit_LZCNT);
#else
    return false;
#endif
}

static bool is_jump(uint32_t operation) { return operation >= KMI_RV_BEQ && operation <= KMI_RV_JALR; }

static bool always_traps(uint32_t operation) {
    return operation == KMI_RV_ILLEGAL || operation == KMI_RV_EBREAK;
}

/* The index of the word at that address, or the stretch's count if it has none. */
static uint32_t index_of(const kmi_stretch_t *stretch, uint32_t address) {
    return kmi_least(kmi_rotate_right(address - stretch->address, 2), stretch->count);
}

/* A processor that was parked, has new guards, or has waited at a fence, comes back at the next instruction.
 */
static void find_blocks(job_t *job) {
    const kmi_stretch_t *stretch = job->stretch;
    uint32_t length = KMI_MOST_BLOCK_WORDS;
    for (uint32_t index = 0; index < stretch->count; index++) {
        word_t *word = &job->words[index];
        word->instruction = kmi_decode(stretch->words[index], stretch->address + index * WORD);
        uint32_t operation = word->instruction.operation;
        word->starts_block |= stretch->targets[index] || length == KMI_MOST_BLOCK_WORDS;
        length = word->starts_block ? 1 : length + 1;
        word[1].starts_block = is_jump(operation) || always_traps(operation) || operation == KMI_RV_WAIT ||
                               operation == KMI_RV_GUARD || (job->writer.timed && operation == KMI_RV_FENCE);
        if (kmi_is_branch(operation) && index_of(stretch, word->instruction.immediate) <= index) {
            job->words[index_of(stretch, word->instruction.immediate)].starts_loop = true;
        }
    }
    job->words[stretch->count].starts_block = true;
}

/* What a jump does besides jumping. */
static void write_link(kmi_writer_t *writer, kmi_x86_t *code) {
    if (writer->timed) {
        kmi_write_jump_time(writer);
    }
    if (writer->instruction.rd != 0) {
        kmi_x86_set(code, kmi_guest(writer->instruction.rd), writer->pc + WORD);
    }
}

/* Jumps to the guest register plus the offset, through the table of entries, or else leaves. */
static void write_table_jump(kmi_writer_t *writer, kmi_x86_t *code, kmi_instruction_t jump) {
    kmi_write_sum(code, KMI_RAX, jump.rs1, jump.immediate - writer->guards->code_start);
    kmi_x86_rotate_right(code, KMI_RAX, kmi_in(KMI_RAX), 2);
    kmi_x86_combine(code, KMI_CMP, KMI_RAX, KMI_IN_HART(entry_count));
    uint8_t *outside = kmi_x86_jump(code, KMI_NOT_BELOW, NULL);
    kmi_x86(code, KMI_X86_LOAD | KMI_WIDE, KMI_RDX, KMI_IN_HART(entries));
    kmi_x86(code, KMI_X86_LOAD | KMI_WIDE, KMI_RDX, kmi_indexed(KMI_RDX, KMI_RAX, 3, 0));
    kmi_x86(code, KMI_X86_TEST | KMI_WIDE, KMI_RDX, kmi_in(KMI_RDX));
    uint8_t *missing = kmi_x86_jump(code, KMI_EQUAL, NULL);
    if (jump.operation != KMI_RV_ILLEGAL) {
        write_link(writer, code);
    }
    kmi_x86(code, KMI_X86_INDIRECT, KMI_JUMP, kmi_in(KMI_RDX));
    kmi_x86_aim(outside, writer->cold.at);
    kmi_x86_aim(missing, writer->cold.at);
    kmi_write_leaving(writer, &writer->cold);
}

/* To the instruction after the one in hand, which has been carried out. */
static void write_jump_past(kmi_writer_t *writer) {
    writer->pc += WORD;
    writer->prepaid--;
    write_table_jump(writer, &writer->hot, (kmi_instruction_t){.immediate = writer->pc});
    writer->pc -= WORD;
    writer->prepaid++;
}

static uint32_t write_condition(kmi_writer_t *writer, kmi_instruction_t branch) {
    static const uint8_t conditions[] = {KMI_EQUAL,    KMI_NOT_EQUAL, KMI_LESS,
                                         KMI_NOT_LESS, KMI_BELOW,     KMI_NOT_BELOW};
    kmi_x86_t *code = &writer->hot;
    if (kmi_is_known(writer, branch.rs2)) {
        kmi_x86_combine_value(code, KMI_CMP, kmi_guest(branch.rs1), writer->values[branch.rs2]);
    } else {
        kmi_x86_combine(code, KMI_CMP, kmi_fetch(code, branch.rs1, KMI_RAX), kmi_guest(branch.rs2));
    }
    return conditions[branch.operation - KMI_RV_BEQ];
}

static void write_jump(job_t *job, word_t *word) {
    kmi_writer_t *writer = &job->writer;
    kmi_instruction_t jump = word->instruction;
    uint32_t condition = KMI_ALWAYS;
    if (kmi_is_branch(jump.operation)) {
        condition = write_condition(writer, jump);
        jump.rs1 = 0;
    } else if (jump.operation == KMI_RV_JALR && kmi_is_known(writer, jump.rs1)) {
        jump.immediate += writer->values[jump.rs1];
        jump.rs1 = 0;
    }
    uint8_t *not_taken = NULL;
    if (writer->timed && condition != KMI_ALWAYS) {
        not_taken = kmi_x86_jump(&writer->hot, condition ^ 1, NULL);
        condition = KMI_ALWAYS;
    }
    word->target = index_of(job->stretch, jump.immediate);
    if (jump.rs1 == 0 && word->target < job->stretch->count && job->words[word->target].starts_block) {
        write_link(writer, &writer->hot);
        word->jump = kmi_x86_jump(&writer->hot, condition, NULL);
    } else if (condition != KMI_ALWAYS) {
        kmi_x86_jump(&writer->hot, condition, writer->cold.at);
        write_table_jump(writer, &writer->cold, jump);
    } else {
        write_table_jump(writer, &writer->hot, jump);
    }
    if (not_taken) {
        kmi_x86_aim(not_taken, writer->hot.at);
        kmi_write_branch_time(writer, false);
    }
}

static uint32_t with_bit(uint32_t bits, uint32_t index, bool value) {
    return (bits & ~(1U << index)) | (uint32_t)value << index;
}

/* Guesses follow the order of the words, across blocks, until a function returns. */
static void note_result(kmi_writer_t *writer, kmi_instruction_t instruction, bool known, uint32_t value) {
    uint32_t operation = instruction.operation;
    uint32_t rd = instruction.rd;
    bool sum = operation == KMI_RV_ADD || (operation >= KMI_RV_SH1ADD && operation <= KMI_RV_SH3ADD);
    uint32_t inputs = 1U << instruction.rs1 | 1U << instruction.rs2;
    if (rd != 0) {
        writer->known = with_bit(writer->known, rd, known);
        writer->values[rd] = value;
        writer->on_stack =
            with_bit(writer->on_stack, rd, rd == KMI_REGISTER_SP || (sum && (writer->on_stack & inputs)));
        writer->in_gap =
            with_bit(writer->in_gap, rd, rd == GLOBAL_POINTER || (sum && (writer->in_gap & inputs)));
        writer->at_port = with_bit(writer->at_port, rd, known && value == KMI_TENSIX_PUSH);
        writer->at_niu = with_bit(writer->at_niu, rd, known && kmi_in_niu(value));
    } else if (operation == KMI_RV_JALR) {
        writer->on_stack = 1U << KMI_REGISTER_SP;
        writer->in_gap = 1U << GLOBAL_POINTER;
        writer->at_port = writer->at_niu = 0;
    }
}

static void write_word(job_t *job, word_t *word) {
    kmi_writer_t *writer = &job->writer;
    kmi_instruction_t instruction = writer->instruction = word->instruction;
    uint32_t operation = instruction.operation;
    bool known = kmi_is_arithmetic(operation) && kmi_is_known(writer, instruction.rs1) &&
                 kmi_is_known(writer, instruction.rs2);
    uint32_t value = 0;
    /* The host keeps loads and stores in the order that a fence asks for, as far as another tile can tell.
     * And only a timed card reads labels. */
    if (operation == KMI_RV_FENCE ||
        (operation == KMI_RV_ACCOUNT && instruction.immediate == KMI_ACCOUNT_LABEL) ||
        (kmi_is_arithmetic(operation) && instruction.rd == 0)) {
        return;
    }
    if (known) {
        value = kmi_calculate(operation, writer->values[instruction.rs1],
                              instruction.has_immediate ? instruction.immediate
                                                        : writer->values[instruction.rs2]);
        kmi_x86_set(&writer->hot, kmi_guest(instruction.rd), value);
    } else if (kmi_is_arithmetic(operation)) {
        kmi_write_arithmetic(writer, instruction);
    } else if (is_jump(operation)) {
        write_jump(job, word);
    } else if (instruction.bytes != 0) {
        kmi_write_access(writer, instruction);
    } else if (operation == KMI_RV_WAIT) {
        kmi_write_waiting(writer, &writer->hot);
    } else if (operation == KMI_RV_ACCOUNT) {
        kmi_write_calling(writer, &writer->hot, writer->routines.account);
    } else if (operation == KMI_RV_GUARD && instruction.immediate == KMI_GUARD_TABLE && !writer->timed) {
        kmi_write_calling(writer, &writer->hot, writer->routines.guard_table);
        write_jump_past(writer);
    } else {
        kmi_write_interpreting(writer, &writer->hot);
    }
    note_result(writer, instruction, known, value);
}

/* Only an arithmetic result or a jump's is sure to be there in the next cycle. */
static void write_timed_word(job_t *job, word_t *word) {
    kmi_writer_t *writer = &job->writer;
    kmi_instruction_t instruction = writer->instruction = word->instruction;
    uint32_t operation = instruction.operation;
    bool is_quick = (kmi_is_arithmetic(operation) && !kmi_is_multiplication(operation)) || is_jump(operation);
    kmi_write_issue_time(writer, word->starts_block);
    if (kmi_is_division(operation) || operation == KMI_RV_FENCE || operation == KMI_RV_ACCOUNT) {
        kmi_write_interpreting(writer, &writer->hot);
        note_result(writer, instruction, false, 0);
    } else if (operation == KMI_RV_TENSIX) {
        kmi_x86_aim(kmi_write_timed_push(writer, &writer->hot), writer->cold.at);
        kmi_write_detour(writer);
    } else {
        if (kmi_is_arithmetic(operation)) {
            kmi_write_arithmetic_time(writer);
        }
        write_word(job, word);
    }
    writer->settled = with_bit(writer->settled, instruction.rd, is_quick);
}

static void write_payment(const kmi_writer_t *writer, kmi_x86_t *code) {
    kmi_x86_combine_value(code, KMI_SUB | KMI_WIDE, kmi_in(KMI_FUEL), writer->prepaid);
}

/* Should the sizes above ever be too small, the rest is written over the start, and all of it thrown away. */
static void advance(job_t *job) {
    kmi_writer_t *writer = &job->writer;
    uint8_t *code = job->translation->code;
    if (writer->hot.at + SPARE_BYTES / 4 > job->cold_start ||
        writer->cold.at + SPARE_BYTES / 4 > code + job->translation->bytes) {
        job->overflowed = true;
        writer->hot.at = writer->cold.at = code;
    }
    writer->pc += WORD;
    writer->prepaid--;
}

/* Tensix words come in runs, which are queued as a whole. Tables of them are entered anywhere, so each word
 * after the first gets an entry of its own. */
static void write_tensix_run(job_t *job, uint32_t first) {
    kmi_writer_t *writer = &job->writer;
    uint32_t count = 1;
    while (count < writer->prepaid && job->words[first + count].instruction.operation == KMI_RV_TENSIX) {
        count++;
    }
    kmi_x86_aim(kmi_write_queueing(&writer->hot, 0, count), writer->cold.at);
    kmi_write_leaving(writer, &writer->cold);
    for (uint32_t index = 0; index < count; index++, advance(job)) {
        if (index > 0) {
            job->translation->offsets[first + index] = writer->cold.at - job->translation->code;
            write_payment(writer, &writer->cold);
            uint8_t *spent = kmi_x86_jump(&writer->cold, KMI_LESS, NULL);
            uint8_t *full = kmi_write_queueing(&writer->cold, index, count);
            kmi_x86_jump(&writer->cold, KMI_ALWAYS, writer->hot.at);
            kmi_x86_aim(spent, writer->cold.at);
            kmi_x86_aim(full, writer->cold.at);
            kmi_write_leaving(writer, &writer->cold);
            writer->known = 1;
        }
        kmi_x86_set(&writer->hot, kmi_at(KMI_RDX, index * WORD),
                    job->words[first + index].instruction.immediate);
    }
}

/* Every loop has a jump that does not go forwards, so only its block needs to look at the fuel. */
static void write_block(job_t *job, uint32_t first, uint32_t length) {
    kmi_writer_t *writer = &job->writer;
    kmi_instruction_t last = job->words[first + length - 1].instruction;
    writer->pc = job->stretch->address + first * WORD;
    writer->prepaid = length;
    writer->known = 1;
    write_payment(writer, &writer->hot);
    if (last.operation == KMI_RV_JALR ||
        (is_jump(last.operation) && last.immediate < writer->pc + length * WORD)) {
        kmi_x86_jump(&writer->hot, KMI_LESS, writer->cold.at);
        kmi_write_leaving(writer, &writer->cold);
    }
    while (writer->prepaid > 0) {
        uint32_t index = first + length - writer->prepaid;
        if (job->words[index].instruction.operation == KMI_RV_TENSIX && !writer->timed) {
            write_tensix_run(job, index);
        } else {
            (writer->timed ? write_timed_word : write_word)(job, &job->words[index]);
            advance(job);
        }
    }
}

static void write_stretch(job_t *job) {
    kmi_translation_t *translation = job->translation;
    kmi_writer_t *writer = &job->writer;
    uint32_t count = job->stretch->count;
    writer->routines = kmi_write_routines(&writer->hot, writer->timed);
    for (uint32_t first = 0, end = 1; first < count; first = end++) {
        while (!job->words[end].starts_block) {
            end++;
        }
        kmi_x86_align(&writer->hot, job->words[first].starts_loop ? 32 : 1);
        translation->offsets[first] = writer->hot.at - translation->code;
        write_block(job, first, end - first);
    }
    write_table_jump(writer, &writer->hot, (kmi_instruction_t){.immediate = writer->pc});
    for (const word_t *word = job->words; word < job->words + count; word++) {
        if (word->jump) {
            kmi_x86_aim(word->jump, translation->code + translation->offsets[word->target]);
        }
    }
}

kmi_translation_t *kmi_translate(const kmi_stretch_t *stretch, bool timed) {
    size_t words = (size_t)stretch->count * (timed ? TIMED_FACTOR : 1);
    size_t hot_bytes = kmi_round_up(words * HOT_BYTES_PER_WORD + SPARE_BYTES, SPARE_BYTES);
    size_t bytes = hot_bytes + words * COLD_BYTES_PER_WORD + SPARE_BYTES;
    job_t *job = calloc(1, sizeof *job);
    kmi_translation_t *translation = calloc(1, sizeof *translation + stretch->count * sizeof(uint32_t));
    uint8_t *code = kmi_memory_map(bytes);
    if (job && translation && code) {
        *translation = (kmi_translation_t){.code = code, .bytes = bytes};
        job->stretch = stretch;
        job->translation = translation;
        job->cold_start = code + hot_bytes;
        job->writer = (kmi_writer_t){stretch->guards,
                                     {code},
                                     {job->cold_start},
                                     .on_stack = 1U << KMI_REGISTER_SP,
                                     .in_gap = 1U << GLOBAL_POINTER,
                                     .timed = timed,
                                     .looks_bounds_up = kmi_looks_bounds_up(stretch, timed)};
        find_blocks(job);
        write_stretch(job);
    }
    if (!job || !translation || !code || job->overflowed ||
        mprotect(code, bytes, PROT_READ | PROT_EXEC) != 0) {
        kmi_memory_unmap(code, bytes);
        free(translation);
        translation = NULL;
    }
    free(job);
    return translation;
}

void kmi_translation_destroy(kmi_translation_t *translation) {
    kmi_memory_unmap(translation->code, translation->bytes);
    free(translation);
}

void kmi_translation_run(const kmi_translation_t *translation, kmi_hart_t *hart, const void *entry) {
    ((void (*)(kmi_hart_t *, const void *))(void *)translation->code)(hart, entry);
}
