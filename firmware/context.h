/* What an executable is, and what a core keeps for it from one command to the next. */
#ifndef KMI_FIRMWARE_CONTEXT_H
#define KMI_FIRMWARE_CONTEXT_H

#include <stdint.h>

#include <komorebi/command.h>

#include "firmware/hints.h"

enum { KMI_ROLES = 3 };

typedef enum { KMI_PRODUCER, KMI_CONSUMER } kmi_side_name_t;

/* One end of a circular buffer. Only its owner writes to it. */
typedef struct {
    uint32_t owner;     /* role + 1 of the kernel that first used this end */
    uint32_t passed;    /* pages pushed, or popped, since the load; wraps */
    uint32_t index;     /* of the next page to push, or pop */
    uint32_t held;      /* pages reserved, or awaited, from there on */
    uint32_t site;      /* return address of the last reserve or wait */
    uint32_t moving[2]; /* by kmi_traffic_t: lowest address with a transfer that no barrier has ended */
    uint32_t padding;
} kmi_side_t;

typedef struct {
    uint32_t address, pages; /* 0 pages: not declared */
    uint32_t page_bytes, stride;
    uint32_t dtype;
    uint32_t padding[3];
} kmi_buffer_t;

typedef struct {
    uint32_t entry; /* kernel_main; 0 if the role has no kernel */
    uint32_t constructors, constructors_end;
    uint32_t code, code_end; /* with its constants */
    uint32_t data, zeroed, data_end;
} kmi_kernel_t;

/* An executable, the same on every core. It lies in its span. */
typedef struct {
    kmi_guards_t guards;
    kmi_kernel_t kernels[KMI_ROLES];
    uint32_t kernel_count;
    uint32_t declared_buffers; /* a bit for each */
    uint32_t fidelity;
    uint32_t context;           /* the address of its kmi_context_t */
    uint32_t stacks[KMI_ROLES]; /* where a stack is put aside that is too deep for that */
    uint32_t memory_map;        /* the address of a kmi_memory_map_t, for the strict card; or 0 */
    uint32_t debugged;          /* GDB may look at any frame of its kernels */
    _Alignas(16) kmi_buffer_t buffers[KM_BUFFERS];
} kmi_program_t;

/* Pages of a buffer, counted as those that its ends have passed are. */
typedef struct {
    uint32_t first, end;
} kmi_run_t;

/* A few words of one page as the producer pushed it, to tell whether the consumer has converted it since. */
typedef struct {
    uint32_t end; /* the number of the page after it */
    uint32_t address, digest;
} kmi_seal_t;

/* What a buffer's pages hold, where its type does not say it all; see device/types.h. */
typedef struct {
    kmi_run_t mistyped;     /* pages with the values of a tensor of another type */
    uint32_t tensor, dtype; /* that tensor */
    /* A word of them, and its value; until they arrive, their address and bytes. */
    uint32_t sample_address, sample_value;
    uint32_t retired;   /* the consumer's: the end of a run that it has left behind */
    kmi_run_t computed; /* pages that tile calls have filled with results */
    kmi_seal_t seal;    /* on a page of either run */
} kmi_contents_t;

typedef struct {
    uint32_t buffer, tensor, dtype;
} kmi_mistyped_t;

enum { KMI_SHALLOW_STACK_BYTES = 256, KMI_LIGHT_FRAME_WORDS = 5 };

/* A kernel that has been put aside; see device/context.c. */
typedef struct {
    uint32_t registers[14]; /* ra, sp, s0 to s11 */
    uint32_t stack_bytes;
    uint32_t tile_words[2];
    uint32_t unconfirmed, unsealed;
    kmi_mistyped_t mistyped;
    _Alignas(16) uint8_t shallow_stack[KMI_SHALLOW_STACK_BYTES];
} kmi_saved_kernel_t;

/* A kernel is light if its kernel_main has the smallest frame, and nothing checks or inspects its stack. All
 * light kernels of a role wait in the same loop at the same depth, and differ only in what is here. */
typedef struct {
    uint16_t light;
    uint16_t quick;  /* it is light, and has left nothing in the runtime's state for its role */
    uint32_t server; /* the context's, so that a change reads one line of it */
    uint32_t handler;
    uint32_t frame[KMI_LIGHT_FRAME_WORDS]; /* the loop's return address, and the frame of kernel_main */
} kmi_light_kernel_t;

/* All that a core keeps for one executable. It stays where it is while others run, and register gp points to
 * the present one's. What is most used comes first, where one instruction reaches it. What a change of
 * executable uses comes last, beside the description and the code. */
typedef struct {
    _Alignas(64) uint32_t server; /* the executable's number */
    uint32_t roles;               /* as in the table of residents, but never 0 */
    uint32_t lost_tiles;          /* a bit for each register that it had set, and another executable took */
    uint32_t launched;            /* the launcher's: the number of the kernel that was launched last */
    _Alignas(64) kmi_program_t program; /* a copy; the launcher's has that kernel */
    kmi_side_t sides[KM_BUFFERS][2];
    kmi_contents_t contents[KM_BUFFERS];
    uint32_t told_pages[KM_BUFFERS][2]; /* how many each end has taken, as far as the race checker knows */
    kmi_saved_kernel_t saved[KMI_ROLES];
    _Alignas(32) kmi_light_kernel_t light[KMI_ROLES];
} kmi_context_t;

/* The loader's guards overwrite gp. They take it back from this offset to register tp. */
enum { KMI_OWN_CONTEXT_OFFSET = 0 };

#endif
