/* Where things lie in a tile's L1 and in DRAM. Linker scripts include this, so it holds only macros. */
#ifndef KMI_LAYOUT_H
#define KMI_LAYOUT_H

#include "firmware/registers.h"

/* Processor B starts at address 0, where the host puts a jump. The rest of the first page stays empty so
 * that the virtual card can catch null pointers. */
#define KMI_CONTROL_BLOCK 0x1000 /* kmi_core_t on a core, kmi_dispatcher_t on the dispatcher's tile */
#define KMI_ROLE_SCRATCH 0x5000  /* for each role, KMI_ROLE_SCRATCH_BYTES that the host never clears */
#define KMI_ROLE_SCRATCH_BYTES 0x800
#define KMI_RESIDENTS 0x6800 /* a core's table of executables, which outlasts a restart */
#define KMI_RESIDENTS_BYTES 0x800
#define KMI_TILE_SCRATCH 0x7000 /* the tile library's, never cleared either */
#define KMI_TILE_SCRATCH_BYTES 0x5000
#define KMI_PRINT_RINGS 0xC000
#define KMI_STAGING 0xF000 /* two steps of a batch, each with its payload if that fits */
#define KMI_STAGED_BYTES 0x800
#define KMI_STAGED(step) (KMI_STAGING + (step) % 2 * KMI_STAGED_BYTES)
#define KMI_TALK_STATE 0x10000 /* kmi_talk_area_t on a core, kmi_token_t on the dispatcher's tile */
#define KMI_TALK_STATE_BYTES 0x2000

/* A program with no room for its stacks leaves them in scratch memory, on their way to DRAM. */
#define KMI_SPARE_STACKS KMI_TILE_SCRATCH

#define KMI_GUARDS 0x12000 /* instructions that the host adds where it cannot inspect the card */
#define KMI_GUARDS_BYTES 0x1000

/* The resident runtime (or the dispatcher) comes next. The rest of L1 is for executables and tensors. A
 * program's share is fixed, so that a larger runtime in a later release cannot push out a program that fits
 * today. */
#define KMI_CODE_START 0x13000
#define KMI_PROGRAM_BYTES (1344 * 1024)
#define KMI_RUNTIME_LIMIT (KMI_L1_BYTES - KMI_PROGRAM_BYTES)
#define KMI_PROGRAM_HEAD_BYTES 0x800 /* before that limit, for what describes a program that takes it all */

/* The launcher is an executable too, straight behind the runtime: its code, its description, and the plan,
 * the caches and their books. Launched kernels lie beyond that. */
#define KMI_LAUNCH_CODE_LIMIT 0x3D500
#define KMI_LAUNCH_AREA 0x3DC00
#define KMI_LAUNCH_AREA_END (KMI_LAUNCH_AREA + 717 * 1024)

/* On the dispatcher's tile: for each slot, what goes with a command that needs more than ten words. */
#define KMI_PAYLOAD_BYTES 4096
#define KMI_PAYLOAD(sequence) (KMI_L1_BYTES - ((sequence) % KMI_SLOTS + 1) * KMI_PAYLOAD_BYTES)

/* Bank 0 begins with the table of tensors; every bank leaves that much free. */
#define KMI_TENSOR_INDEX_BITS 18
#define KMI_TENSOR_TABLE_BYTES (64 << KMI_TENSOR_INDEX_BITS)

/* In bank 1 that room holds the steps of batches and the payloads of graphs. */
#define KMI_FLOW_STORE_BANK 1
#define KMI_FLOW_STORE_BYTES KMI_TENSOR_TABLE_BYTES

#endif
