#include "host/virtual/x86/encode.h"

#include <string.h>

#include "host/base/numbers.h"

static uint32_t map_of(uint32_t opcode) { return opcode >> 8 & 3; }
static uint32_t prefix_of(uint32_t opcode) { return opcode >> 10 & 3; }
static bool is_small(int32_t value) { return value >= INT8_MIN && value <= INT8_MAX; }

/* The fourth bits of the three register numbers. */
static uint32_t extension_of(uint32_t field, kmi_operand_t operand) {
    return field / 8 << 2 | operand.index / 8U << 1 | operand.base / 8U;
}

void kmi_x86_word(kmi_x86_t *code, uint32_t word) {
    memcpy(code->at, &word, sizeof word);
    code->at += sizeof word;
}

static inline __attribute__((always_inline)) void put_operand(kmi_x86_t *code, uint32_t field,
                                                              kmi_operand_t operand) {
    enum { PLAIN, SMALL, LARGE, REGISTER };
    uint32_t base = operand.base % 8;
    bool plain = operand.displacement == 0 && base != KMI_RBP;
    uint32_t mode = !operand.memory                  ? REGISTER
                    : plain                          ? PLAIN
                    : is_small(operand.displacement) ? SMALL
                                                     : LARGE;
    bool scaled = operand.memory && (operand.index != KMI_NO_INDEX || base == KMI_RSP);
    kmi_x86_byte(code, mode << 6 | field % 8 << 3 | (scaled ? KMI_RSP : base));
    if (scaled) {
        kmi_x86_byte(code, (uint32_t)operand.scale << 6 | operand.index % 8U << 3 | base);
    }
    if (mode == SMALL) {
        kmi_x86_byte(code, operand.displacement);
    } else if (mode == LARGE) {
        kmi_x86_word(code, operand.displacement);
    }
}

static inline __attribute__((always_inline)) void put_opcode(kmi_x86_t *code, uint32_t opcode,
                                                             uint32_t extension) {
    static const uint8_t prefixes[] = {0, 0x66, 0xF3, 0xF2};
    if (opcode & KMI_LOCKED) {
        kmi_x86_byte(code, 0xF0);
    }
    if (prefix_of(opcode) != 0) {
        kmi_x86_byte(code, prefixes[prefix_of(opcode)]);
    }
    if (extension != 0 || (opcode & (KMI_WIDE | KMI_BYTE_REGISTER))) {
        kmi_x86_byte(code, 0x40 | (opcode & KMI_WIDE ? 8 : 0) | extension);
    }
    if (map_of(opcode) != 0) {
        kmi_x86_byte(code, 0x0F);
    }
    kmi_x86_byte(code, opcode);
}

void kmi_x86(kmi_x86_t *code, uint32_t opcode, uint32_t field, kmi_operand_t operand) {
    kmi_x86_t here = *code; /* which no byte can overwrite, so it stays in a register */
    put_opcode(&here, opcode, extension_of(field, operand));
    put_operand(&here, field, operand);
    *code = here;
}

void kmi_x86_vex(kmi_x86_t *code, uint32_t opcode, uint32_t field, uint32_t third, kmi_operand_t operand) {
    kmi_x86_t here = *code;
    kmi_x86_byte(&here, 0xC4);
    kmi_x86_byte(&here, (extension_of(field, operand) ^ 7) << 5 | map_of(opcode));
    kmi_x86_byte(&here, (third ^ 15) << 3 | prefix_of(opcode));
    kmi_x86_byte(&here, opcode);
    put_operand(&here, field, operand);
    *code = here;
}

void kmi_x86_short(kmi_x86_t *code, uint32_t opcode, uint32_t host_register) {
    put_opcode(code, opcode + host_register % 8, host_register / 8);
}

void kmi_x86_combine(kmi_x86_t *code, uint32_t operation, uint32_t to, kmi_operand_t from) {
    kmi_x86(code, (operation & KMI_WIDE) | operation % 8 << 3 | 3, to, from);
}

void kmi_x86_combine_value(kmi_x86_t *code, uint32_t operation, kmi_operand_t to, uint32_t value) {
    bool small = is_small((int32_t)value);
    kmi_x86(code, (operation & KMI_WIDE) | (small ? 0x83 : 0x81), operation % 8, to);
    (small ? kmi_x86_byte : kmi_x86_word)(code, value);
}

void kmi_x86_load(kmi_x86_t *code, uint32_t to, kmi_operand_t from) {
    if (from.memory || from.base != to) {
        kmi_x86(code, KMI_X86_LOAD, to, from);
    }
}

void kmi_x86_store(kmi_x86_t *code, kmi_operand_t to, uint32_t from) {
    if (to.memory || to.base != from) {
        kmi_x86(code, KMI_X86_STORE, from, to);
    }
}

void kmi_x86_set(kmi_x86_t *code, kmi_operand_t to, uint32_t value) {
    if (to.memory) {
        kmi_x86(code, KMI_X86_STORE_IMMEDIATE, 0, to);
    } else {
        kmi_x86_short(code, KMI_X86_SET_REGISTER, to.base);
    }
    kmi_x86_word(code, value);
}

void kmi_x86_set_wide(kmi_x86_t *code, uint32_t to, uint64_t value) {
    kmi_x86_short(code, KMI_X86_SET_REGISTER | KMI_WIDE, to);
    kmi_x86_word(code, (uint32_t)value);
    kmi_x86_word(code, value >> 32);
}

void kmi_x86_rotate_right(kmi_x86_t *code, uint32_t to, kmi_operand_t from, uint32_t bits) {
    kmi_x86_vex(code, KMI_X86_RORX, to, 0, from);
    kmi_x86_byte(code, bits % 32);
}

uint8_t *kmi_x86_jump(kmi_x86_t *code, uint32_t condition, const uint8_t *target) {
    put_opcode(code,
               condition == KMI_ALWAYS    ? 0xE9
               : condition == KMI_CALLING ? 0xE8
                                          : KMI_MAP_0F | 0x80 | condition,
               0);
    kmi_x86_word(code, 0);
    if (target) {
        kmi_x86_aim(code->at, target);
    }
    return code->at;
}

void kmi_x86_aim(uint8_t *jump_end, const uint8_t *target) {
    kmi_x86_word(&(kmi_x86_t){jump_end - sizeof(uint32_t)}, (uint32_t)(target - jump_end));
}

void kmi_x86_align(kmi_x86_t *code, uint32_t bytes) {
    static const uint8_t fillers[8][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0F, 0x1F},
        {0x0F, 0x1F, 0x40},
        {0x0F, 0x1F, 0x44},
        {0x66, 0x0F, 0x1F, 0x44},
        {0x0F, 0x1F, 0x80},
        {0x0F, 0x1F, 0x84},
    };
    while ((uintptr_t)code->at % bytes != 0) {
        size_t length = kmi_least(-(uintptr_t)code->at % bytes, KMI_COUNT(fillers));
        memcpy(code->at, fillers[length - 1], length);
        code->at += length;
    }
}
