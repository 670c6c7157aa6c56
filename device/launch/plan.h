/* What the host tells the cores about a launch. The plan goes with the command to the dispatcher's tile, and
 * each core reads it from there to KMI_LAUNCH_AREA, so the addresses in it are good on every core. */
#ifndef KMI_LAUNCH_PLAN_H
#define KMI_LAUNCH_PLAN_H

#include "firmware/holders.h"
#include "firmware/protocol.h"

enum {
    KMI_AXES = 4,
    KMI_REGISTER_WORDS = 8, /* of arguments, in the calling convention */
    KMI_ARGUMENT_WORDS = 24,
    KMI_LINE_BYTES = 1024, /* elements are cached in pieces of a page, this long */
    KMI_SLOT_BYTES = 4096, /* and tiles in slots, whatever their dtype */
    KMI_INPUT_SLOTS = 32,
    KMI_OUTPUT_SLOTS = 8,
    KMI_KEPT_SLOTS = 8,
    KMI_TILE_SLOTS = KMI_INPUT_SLOTS + KMI_OUTPUT_SLOTS + KMI_KEPT_SLOTS,
};

/* A tensor, as a kernel's parameter points to it. */
typedef struct kmi_array {
    uint32_t id, shape[4];
    uint8_t rank, dtype, layout;
    uint8_t shift; /* log2 of an element's size; 0 for block floats */
    uint32_t base, stride, page_bytes, lines_per_page;
    uint32_t down, across, tiles; /* the first two count within one matrix */
    kmi_holders_t holders;
    uint8_t writable, ragged; /* the second: some tile reaches beyond an edge */
    /* The rest is each core's own, and arrives as zeros. */
    uint8_t use;       /* kmi_use_t */
    uint8_t written;   /* since its use last changed */
    uint8_t quick_use; /* the same, unless each element must take the slow way */
    uint8_t streak;    /* loads of tiles that have taken `last_step` in a row, up to a limit */
    uint32_t last_tile, last_step;
    uint32_t stored_end; /* no tile from here on has been stored */
} kmi_array_t;

/* Arrays and structs follow it. */
typedef struct {
    uint32_t entry;
    uint32_t fidelity;
    uint32_t points, dimensions;
    int32_t starts[KMI_AXES], steps[KMI_AXES];
    uint32_t counts[KMI_AXES];
    /* A function may change the structs that it takes by value, so each call gets them afresh, just behind
     * the originals. */
    uint32_t copied, copied_bytes;
    uint32_t word_count;
    uint32_t words[KMI_ARGUMENT_WORDS];
} kmi_launch_plan_t;

/* Where a core is, for reports. */
typedef struct {
    int32_t index[KMI_AXES];
    uint32_t site;  /* of the kernel's latest block call, which may have gone on into a tile call */
    uint32_t array; /* and the address of what it named, or 0 for a kept tile */
} kmi_progress_t;

typedef struct {
    union {
        kmi_launch_plan_t plan;
        uint8_t plan_bytes[KMI_PAYLOAD_BYTES];
    };
    kmi_progress_t progress;
    /* Buffer d is these slots seen as dtype d. */
    _Alignas(64) uint8_t slots[KMI_TILE_SLOTS][KMI_SLOT_BYTES];
} kmi_launch_front_t;

#define KMI_LAUNCH_ADDRESS(member) (KMI_LAUNCH_AREA + offsetof(kmi_launch_front_t, member))

typedef enum {
    KMI_FAULT_ELEMENT_RANGE = 256, /* array, and four indices */
    KMI_FAULT_MATRIX_RANGE,        /* the same, of a tile */
    KMI_FAULT_INDEX_COUNT,         /* array, count */
    KMI_FAULT_ARRAY_AXIS,          /* array, axis */
    KMI_FAULT_ARRAY_SHAPE,         /* array, and the four sizes that were declared */
    KMI_FAULT_CONST_ARRAY,         /* array */
    KMI_FAULT_NOT_AN_ARRAY,        /* address */
    KMI_FAULT_GRID_AXIS,           /* axis */
    KMI_FAULT_KEPT_PLACE,          /* place, whether it exists */
    KMI_FAULT_KEPT_MISUSED,
    KMI_FAULT_VALUE_PLACE,    /* row, column */
    KMI_FAULT_VALUE_KIND,     /* register, whether it holds integers */
    KMI_FAULT_PART_OF_BLOCKS, /* dtype */
    KMI_FAULT_SAVED_TILE,     /* address, whether it is a good one that has had no save */
    KMI_FAULT_VECTOR_TILE,    /* the vector's array, the matrix's */
} kmi_launch_fault_t;

/* Sizes in a declared shape that are no numbers. */
enum { KMI_ANY_SIZE = INT32_MIN + 1, KMI_NO_AXIS };

/* What kmi_reduce_tensor makes of its share of the tiles, element by element. A sum of integers is two tiles:
 * their wrapping sum, and the sum of their high 16 bits. */
typedef enum { KMI_SUM, KMI_LEAST, KMI_MOST } kmi_reduction_t;

_Static_assert(sizeof(kmi_array_t) == 72, "the host and the card lay an array out alike");

#endif
