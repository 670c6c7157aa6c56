#include "host/memory/holes.h"

static bool precedes(const kmi_dram_block_t *left, const kmi_dram_block_t *right) {
    return left->bytes != right->bytes ? left->bytes < right->bytes : left->start < right->start;
}

/* A block stands above those of lower priority. Scrambling the address keeps the tree shallow. */
static uint64_t priority(const kmi_dram_block_t *block) {
    uint64_t mixed = block->start * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

static kmi_dram_block_t **branch_towards(kmi_dram_block_t *node, const kmi_dram_block_t *block) {
    return precedes(block, node) ? &node->smaller : &node->larger;
}

/* The block takes the place of the first node that it outranks, and that subtree is split beneath it. */
static void sort_in(kmi_holes_t *holes, kmi_dram_block_t *block) {
    kmi_dram_block_t **place = &holes->root;
    while (*place && priority(*place) > priority(block)) {
        place = branch_towards(*place, block);
    }
    kmi_dram_block_t **smaller = &block->smaller;
    kmi_dram_block_t **larger = &block->larger;
    for (kmi_dram_block_t *node = *place; node; node = *branch_towards(node, block)) {
        if (precedes(block, node)) {
            *larger = node;
            larger = &node->smaller;
        } else {
            *smaller = node;
            smaller = &node->larger;
        }
    }
    *smaller = *larger = NULL;
    *place = block;
    block->is_sorted = true;
}

/* Its two subtrees are merged in its place. */
static void take_from_tree(kmi_holes_t *holes, kmi_dram_block_t *block) {
    kmi_dram_block_t **place = &holes->root;
    while (*place != block) {
        place = branch_towards(*place, block);
    }
    kmi_dram_block_t *smaller = block->smaller;
    kmi_dram_block_t *larger = block->larger;
    while (smaller && larger) {
        if (priority(smaller) > priority(larger)) {
            *place = smaller;
            place = &smaller->larger;
            smaller = *place;
        } else {
            *place = larger;
            place = &larger->smaller;
            larger = *place;
        }
    }
    *place = smaller ? smaller : larger;
}

void kmi_holes_start(kmi_holes_t *holes) {
    *holes = (kmi_holes_t){0};
    kmi_list_start(&holes->new_holes);
}

void kmi_holes_add(kmi_holes_t *holes, kmi_dram_block_t *block) {
    kmi_list_append(&holes->new_holes, &block->among_new);
    block->is_hole = true;
    holes->bytes += block->bytes;
}

void kmi_holes_remove(kmi_holes_t *holes, kmi_dram_block_t *block) {
    if (block->is_sorted) {
        take_from_tree(holes, block);
    } else {
        kmi_list_remove(&block->among_new);
    }
    block->is_hole = block->is_sorted = false;
    holes->bytes -= block->bytes;
}

kmi_dram_block_t *kmi_holes_best_fit(kmi_holes_t *holes, uint32_t bytes) {
    KMI_LIST_EACH (kmi_dram_block_t, hole, &holes->new_holes, among_new) {
        kmi_list_remove(&hole->among_new);
        sort_in(holes, hole);
    }
    kmi_dram_block_t *best = NULL;
    for (kmi_dram_block_t *node = holes->root; node; node = node == best ? node->smaller : node->larger) {
        best = node->bytes >= bytes ? node : best;
    }
    return best;
}

uint32_t kmi_holes_largest(const kmi_holes_t *holes) {
    uint32_t largest = 0;
    for (const kmi_dram_block_t *node = holes->root; node; node = node->larger) {
        largest = node->bytes;
    }
    KMI_LIST_EACH (kmi_dram_block_t, hole, &holes->new_holes, among_new) {
        largest = hole->bytes > largest ? hole->bytes : largest;
    }
    return largest;
}
