/* The Tensix instructions and settings that the tile library uses: encodings only. The virtual card has
 * its own. An instruction is written here as it is stored to KMI_TENSIX_PUSH, with its opcode in bits 31:24.
 */
#ifndef KMI_TENSIX_H
#define KMI_TENSIX_H

#include "firmware/formats.h"

enum {
    KMI_OP_MOP = 0x01,
    KMI_OP_NOP = 0x02,
    KMI_OP_REPLAY = 0x04,
    KMI_OP_ZEROACC = 0x10,
    KMI_OP_MOVA2D = 0x12,
    KMI_OP_MVMUL = 0x26,
    KMI_OP_ELWMUL = 0x27,
    KMI_OP_ELWADD = 0x28,
    KMI_OP_ELWSUB = 0x30,
    KMI_OP_SETRWC = 0x37,
    KMI_OP_PACR = 0x41,
    KMI_OP_UNPACR = 0x42,
    KMI_OP_UNPACR_NOP = 0x43,
    KMI_OP_SETDMAREG = 0x45,
    KMI_OP_SETADC = 0x50,
    KMI_OP_SETADCXY = 0x51,
    KMI_OP_SETADCZW = 0x54,
    KMI_OP_SETADCXX = 0x5E,
    KMI_OP_SFPLOAD = 0x70,
    KMI_OP_SFPLOADI = 0x71,
    KMI_OP_SFPSTORE = 0x72,
    KMI_OP_SFPADDI = 0x75,
    KMI_OP_SFPEXEXP = 0x77,
    KMI_OP_SFPEXMAN = 0x78,
    KMI_OP_SFPIADD = 0x79,
    KMI_OP_SFPSHFT = 0x7A,
    KMI_OP_SFPSETCC = 0x7B,
    KMI_OP_SFPMOV = 0x7C,
    KMI_OP_SFPAND = 0x7E,
    KMI_OP_SFPOR = 0x7F,
    KMI_OP_SFPNOT = 0x80,
    KMI_OP_SFPSETEXP = 0x82,
    KMI_OP_SFPMAD = 0x84,
    KMI_OP_SFPSETSGN = 0x89,
    KMI_OP_SFPENCC = 0x8A,
    KMI_OP_SFPCOMPC = 0x8B,
    KMI_OP_SFPTRANSP = 0x8C,
    KMI_OP_SFPXOR = 0x8D,
    KMI_OP_SFPNOP = 0x8F,
    KMI_OP_SFPCAST = 0x90,
    KMI_OP_SFPCONFIG = 0x91,
    KMI_OP_SFPSWAP = 0x92,
    KMI_OP_SFPSHFT2 = 0x94,
    KMI_OP_SFPLE = 0x96,
    KMI_OP_SFPGT = 0x97,
    KMI_OP_SFPMUL24 = 0x98,
    KMI_OP_STALLWAIT = 0xA2,
    KMI_OP_WRCFG = 0xB0,
    KMI_OP_SETC16 = 0xB2,
};

#define KMI_INSTRUCTION(name, fields) ((uint32_t)KMI_OP_##name << 24 | (fields))

/* A tile is four faces of 16 rows of 16 values, in L1, in a Src bank and in Dst alike. A vector is the even
 * or the odd columns of four rows: those from `address & ~3` on, by bit 1 of the address. */
enum {
    KMI_ROW_VALUES = 16,
    KMI_FACE_ROWS = 16,
    KMI_TILE_ROWS = 64,
    KMI_TILE_VALUES = KMI_TILE_ROWS * KMI_ROW_VALUES,
    KMI_DST_TILES = 8, /* of 32-bit values */
    KMI_VECTOR_LANES = 32,
    KMI_TILE_VECTORS = KMI_TILE_VALUES / KMI_VECTOR_LANES,
    KMI_REPLAY_WORDS = 32,
    KMI_MOST_PHASES = 4,
};

/* ---- Order ---- */

/* A thread issues in order, but the units finish independently. A wait holds the thread until those named
 * are idle. */
enum {
    KMI_WAIT_SCALAR = 0x1,
    KMI_WAIT_UNPACK_A = 0x2,
    KMI_WAIT_UNPACK_B = 0x4,
    KMI_WAIT_PACK = 0x8,
    KMI_WAIT_MATRIX = 0x10,
    KMI_WAIT_VECTOR = 0x800,
    KMI_WAIT_ALL = 0x81E, /* but the scalar unit */
};
#define KMI_STALLWAIT(units) KMI_INSTRUCTION(STALLWAIT, 0x1FF << 15 | (units))

/* Holds back the next write of a setting until the scalar registers have their values, and those units
 * are idle. */
#define KMI_HOLD_SETTINGS(units) KMI_INSTRUCTION(STALLWAIT, 0x80 << 15 | KMI_WAIT_SCALAR | (units))
#define KMI_AWAIT_SCALARS KMI_HOLD_SETTINGS(0)
#define KMI_NOP KMI_INSTRUCTION(NOP, 0)

/* The next `count` instructions are executed and recorded; or the recorded ones are executed again. */
#define KMI_RECORD(count) KMI_INSTRUCTION(REPLAY, (count) << 4 | 3)
#define KMI_RECORD_ONLY(count) KMI_INSTRUCTION(REPLAY, (count) << 4 | 1)
#define KMI_REPLAY(count) KMI_INSTRUCTION(REPLAY, (count) << 4)

/* Expands to `count` instructions, each the one of the expander's two that its bit of the mask chooses. */
#define KMI_MASKED_MOP(count, mask) KMI_INSTRUCTION(MOP, ((count)-1) << 16 | (mask))
#define KMI_MOP_FLAGS 0xFFB80004
#define KMI_MOP_UNMASKED 0xFFB8000C
#define KMI_MOP_MASKED 0xFFB8001C

/* ---- Settings ---- */

/* A shared word is set by way of a scalar register, whose halves are numbered 2n and 2n + 1. */
#define KMI_SETDMAREG(half, value) KMI_INSTRUCTION(SETDMAREG, (value) << 8 | (half))
#define KMI_WRCFG(word, scalar) KMI_INSTRUCTION(WRCFG, (scalar) << 16 | (word))

enum {
    KMI_CONFIG_FORMATS = 1,
    KMI_CONFIG_KEEP_DENORMALS = 2, /* 1: MOVA2D does not flush them */
    KMI_CONFIG_PACK_ROW_BYTES = 12,
    KMI_CONFIG_PACK_READS_32 = 18,
    KMI_CONFIG_PACK_COLUMNS = 24,
    KMI_CONFIG_PACK_FACE = 28,
    KMI_CONFIG_UNPACK_COUNTING = 50,
    KMI_CONFIG_UNPACK_ROW_BYTES = 56,
    KMI_CONFIG_UNPACK_B_FACE_BYTES = 59, /* in SrcB, for each step of the output's Z counter */
    KMI_CONFIG_UNPACK_INPUT = 64,
    KMI_CONFIG_UNPACK_LINES = 65,
    KMI_CONFIG_PACK_SECTIONS = 68,
    KMI_CONFIG_PACK_ADDRESS = 69,
    KMI_CONFIG_PACK_FORMATS = 70,
    KMI_CONFIG_UNPACK_OUTPUT = 72,
    KMI_CONFIG_UNPACK_TARGET = 73,
    KMI_CONFIG_UNPACK_ADDRESS = 76,
    KMI_CONFIG_UNPACK_POSITION = 84, /* unpacker A alone has this one */
    KMI_CONFIG_UNPACK_LENGTH = 86,   /* and this, which B has in its input word */
    KMI_CONFIG_UNPACKER_B = 48,      /* what to add to a word of unpacker A */
    KMI_CONFIG_PACK_ROW = 180,
    KMI_CONFIG_WORDS = 224,
};

/* Words that bear on these instructions, and must stay zero. The host's preamble clears those that not every
 * card lets a kernel write. */
#define KMI_CONFIG_ZERO_WORDS 0, 13, 14, 15, 17, 20, 21, 25, 50, 56, 57, 59, 71, 92, 119, 180, 220

/* As what the packer reads Dst when it is to write `format`. Block floats are then rounded only once. */
#define KMI_PACKER_READS(format) (KMI_BLOCK_FORMATS >> (format)&1 ? KMI_FORMAT_FLOAT32 : (uint32_t)(format))

/* Dst holds 32-bit values, the packer is to write `format`, and MOVA2D can be told that SrcA is tf32. */
#define KMI_FORMATS(format) (0x60000000U | KMI_PACKER_READS(format) << 25 | KMI_FORMAT_TF32 << 17)
#define KMI_PACK_ROW_BYTES(format) (((format) == KMI_FORMAT_BFLOAT16 ? 32U : 64U) << 16)
#define KMI_PACK_FORMATS(format) (KMI_PACKER_READS(format) << 8 | (uint32_t)(format) << 4 | 1)

/* A tile is described as one line of all its values, from which an unpacker knows how many exponents lead. */
#define KMI_UNPACK_INPUT(format) (KMI_TILE_VALUES << 16 | 0x10U | (format))
#define KMI_UNPACK_OUTPUT(format) (0x20U | (format))
#define KMI_UNPACK_POSITION(row) (((row) + 4) * KMI_ROW_VALUES)
#define KMI_L1_UNIT 16
#define KMI_L1_UNITS(address) ((address) / KMI_L1_UNIT - 1)

enum {
    KMI_PACK_ALL_COLUMNS = 0xFFFF,
    KMI_PACK_WHOLE_FACES = KMI_FACE_ROWS << 8,
    KMI_PACK_TILE_EXPONENTS = KMI_TILE_EXPONENTS / 16 << 16, /* the room in front of block floats */
    KMI_UNPACK_TRANSPOSED = 0x100,  /* in the output word of unpacker A: each face by itself */
    KMI_UNPACK_COUNTS_ROWS = 0x100, /* the output's Y counter moves the position in SrcA, as it does in Dst */
    KMI_UNPACK_TO_SOURCE = 0x01,
    KMI_UNPACK_TO_DST = 0x11,
};

/* The thread's own words. */
#define KMI_SETC16(word, value) KMI_INSTRUCTION(SETC16, (word) << 16 | (value))

enum {
    KMI_THREAD_DST_OFFSET = 1,
    KMI_THREAD_STATED_FORMAT = 2, /* 1: SrcA has the format of KMI_FORMATS, not that of its unpack */
    KMI_THREAD_SOURCE_ROWS = 5,   /* KMI_ROWS_BY_POSITION to unpack into Src, 0 into Dst */
    KMI_THREAD_KEEP_BANKS = 7,    /* sources whose release only turns to the other bank */
    KMI_THREAD_SOURCE_STEP = 12,  /* eight of these */
    KMI_THREAD_DST_STEP = 28,     /* and of these */
    KMI_THREAD_PACK_STEP = 37,    /* four */
    KMI_THREAD_WORDS = 55,
};

#define KMI_THREAD_ZERO_WORDS 0, 3, 41, 47, 48, 49, 50, 51, 52, 53, 54

/* A matrix or vector instruction names one of eight steps, which then moves the row counters. */
#define KMI_SOURCE_STEP(a_rows, b_rows) ((b_rows) << 8 | (a_rows))
enum {
    KMI_STEPS = 8,
    KMI_PACK_STEPS = 4,
    KMI_ROWS_BY_POSITION = 4,
    KMI_STEP_REWIND_SOURCES = 0x8080,
    KMI_STEP_ROWS = 0x3FF,          /* of a Dst step; the counter wraps round within as many bits */
    KMI_STEP_NEXT_PHASE = 0x2000,   /* in a Dst step */
    KMI_STEP_REWIND_PHASE = 0x8000, /* likewise */
    KMI_STEP_REWIND_PACK = 0x20,    /* in a pack step, whose low four bits are rows */
};

/* ---- Unpackers, matrix unit and packer ---- */

enum { KMI_SOURCE_A = 1, KMI_SOURCE_B = 2, KMI_PACKER = 4 };

/* How many values one UNPACR moves, or one row of a PACR; and zeroing the other address counters. */
#define KMI_SET_COUNT(units, values) KMI_INSTRUCTION(SETADCXX, (units) << 21 | ((values)-1) << 10)
#define KMI_SET_X(units, first, last) KMI_INSTRUCTION(SETADCXX, (units) << 21 | (last) << 10 | (first))
#define KMI_ZERO_Y KMI_INSTRUCTION(SETADCXY, 7 << 21 | 0xA)
#define KMI_ZERO_Z_W KMI_INSTRUCTION(SETADCZW, 7 << 21 | 0xF)

/* The Y counter of the input counts tiles of L1 for an unpacker, which sees eight bits of it, and rows of Dst
 * for the packer. */
#define KMI_SET_Y(units, value) KMI_INSTRUCTION(SETADC, (units) << 21 | 1 << 18 | (value))
enum { KMI_HIGHEST_UNPACK_Y = 255 };

#define KMI_UNPACR(is_b, hand_over) KMI_INSTRUCTION(UNPACR, (is_b) << 23 | (hand_over) << 6 | 0x81)
#define KMI_UNPACR_AND_NEXT_TILE(is_b) (KMI_UNPACR(is_b, 1) | 1 << 17) /* the input's Y counter */
#define KMI_UNPACR_AND_STEP (KMI_UNPACR(0, 0) | 1 << 21 | 1 << 17)     /* both Y counters */
#define KMI_UNPACR_B_AND_NEXT_FACE (KMI_UNPACR(1, 0) | 1 << 19)

/* Fills a bank of SrcB with zeros, and hands it over. */
#define KMI_CLEAR_SOURCE_B KMI_INSTRUCTION(UNPACR_NOP, 1 << 23 | 1 << 8 | 1)
#define KMI_PACR(step, one_row, last) KMI_INSTRUCTION(PACR, (step) << 15 | (one_row) << 8 | (last))

/* Eight rows each. The product is Dst += SrcB x a face of SrcA. */
#define KMI_MOVA2D(source_row, row) KMI_INSTRUCTION(MOVA2D, (source_row) << 17 | 2 << 12 | (row))
#define KMI_MATRIX_OPERANDS(step, row) ((step) << 14 | (row))
#define KMI_MVMUL(step, row) KMI_INSTRUCTION(MVMUL, KMI_MATRIX_OPERANDS(step, row))

/* Dst = SrcA + SrcB, Dst = SrcA - SrcB and Dst += SrcA * SrcB; each still lacks its operands. */
#define KMI_ELWADD KMI_INSTRUCTION(ELWADD, 0)
#define KMI_ELWSUB KMI_INSTRUCTION(ELWSUB, 0)
#define KMI_ELWMUL KMI_INSTRUCTION(ELWMUL, 0)

/* With these bits any of them then releases those sources. */
#define KMI_RELEASING(sources) ((sources) << 22)

/* These flag rows of Dst, which the matrix unit then reads as zeros, and the vector unit must not touch. */
#define KMI_ZERO_FACE(face) KMI_INSTRUCTION(ZEROACC, 1 << 19 | 1 << 18 | (face))
#define KMI_ZERO_HALF(half) KMI_INSTRUCTION(ZEROACC, 2 << 19 | 1 << 18 | (half))

/* Zeroes the row counters and the phase, and gives the current bank of those sources back. */
#define KMI_REWIND(released) KMI_INSTRUCTION(SETRWC, KMI_RELEASING(released) | 0xF)
#define KMI_ZERO_STACK_POINTER KMI_INSTRUCTION(SETRWC, 0x10) /* its low bits shift every vector in Dst */

/* ---- The vector unit ---- */

/* Registers 0 to 7 are general; these hold constants. */
enum {
    KMI_VECTOR_REGISTERS = 8,
    KMI_VECTOR_ZERO = 9,
    KMI_VECTOR_ONE = 10,
    KMI_VECTOR_FIRST_CONSTANT = 11, /* SFPCONFIG sets four from here on, to register 0 */
    KMI_VECTOR_TWICE_LANE = 15,
};

/* These move all 32 bits, but for the flushed store, which turns a denormal into a zero. */
#define KMI_SFPLOAD(vector, step, address) \
    KMI_INSTRUCTION(SFPLOAD, (vector) << 20 | 4 << 16 | (step) << 13 | (address))
#define KMI_SFPSTORE(vector, step, address) \
    KMI_INSTRUCTION(SFPSTORE, (vector) << 20 | 4 << 16 | (step) << 13 | (address))
#define KMI_SFPSTORE_FLUSHED(vector, step, address) \
    KMI_INSTRUCTION(SFPSTORE, (vector) << 20 | 3 << 16 | (step) << 13 | (address))
#define KMI_SFPLOADI(vector, mode, value) KMI_INSTRUCTION(SFPLOADI, (vector) << 20 | (mode) << 16 | (value))

/* The common form. `upper` is an immediate, or the numbers of further registers. */
#define KMI_VECTOR(name, upper, c, d, mode) \
    KMI_INSTRUCTION(name, (0xFFFU & (uint32_t)(upper)) << 12 | (c) << 8 | (d) << 4 | (mode))

#define KMI_ENABLE_LANES KMI_VECTOR(SFPENCC, 3, 0, 0, 10)
#define KMI_PLAIN_LANES KMI_VECTOR(SFPCONFIG, 0, 0, 15, 1) /* no special mode in any lane */

enum { KMI_LOADI_HIGH = 0, KMI_LOADI_UNSIGNED = 2, KMI_LOADI_REPLACE_LOW = 10 };
enum { KMI_MAD_NEGATE_PRODUCT = 1, KMI_MAD_NEGATE_ADDEND = 2 };
enum { KMI_IADD_IMMEDIATE = 1, KMI_IADD_SUBTRACT = 2, KMI_IADD_NO_TEST = 4, KMI_IADD_NOT_NEGATIVE = 8 };
enum { KMI_SHIFT_BY_VECTOR = 0, KMI_SHIFT_LOGICAL = 5, KMI_SHIFT_SIGNED = 7 };
enum { KMI_TEST_NEGATIVE = 0, KMI_TEST_NOT_ZERO = 2, KMI_TEST_NOT_NEGATIVE = 4, KMI_TEST_ZERO = 6 };
enum { KMI_SWAP_MINIMUM = 1, KMI_SWAP_MAXIMUM = 9 };
enum { KMI_SHIFT2_ROTATE_LANES = 3, KMI_SHIFT2_SLIDE_LANES = 4 };

#endif
