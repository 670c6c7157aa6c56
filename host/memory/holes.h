/* The holes in DRAM, sorted by size so that the best fit is found in logarithmic time. It is a treap whose
 * nodes are the blocks themselves, so nothing here allocates or fails. New holes are sorted in only at the
 * next search, since many have joined their neighbours by then. */
#ifndef KMI_HOLES_H
#define KMI_HOLES_H

#include <stdint.h>

#include "host/base/list.h"

/* A stretch that is taken, or a hole. Two holes are never neighbours. */
typedef struct kmi_dram_block {
    kmi_link_t by_address;
    union {
        struct {
            struct kmi_dram_block *smaller, *larger;
        };
        kmi_link_t among_new; /* until it is sorted */
    };
    uint32_t start, bytes; /* neither may change while it is a hole */
    bool is_hole, is_sorted;
} kmi_dram_block_t;

typedef struct {
    kmi_dram_block_t *root;
    kmi_link_t new_holes;
    uint32_t bytes; /* of all */
} kmi_holes_t;

void kmi_holes_start(kmi_holes_t *holes);
void kmi_holes_add(kmi_holes_t *holes, kmi_dram_block_t *block);
void kmi_holes_remove(kmi_holes_t *holes, kmi_dram_block_t *block);

/* The smallest hole of at least that size, and of those the lowest; or NULL. */
kmi_dram_block_t *kmi_holes_best_fit(kmi_holes_t *holes, uint32_t bytes);

/* Its size; 0 if there is none. */
uint32_t kmi_holes_largest(const kmi_holes_t *holes);

#endif
