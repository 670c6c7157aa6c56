#include "host/memory/dram.h"

#include "firmware/layout.h"
#include "host/base/error.h"

/* Puts a block that is taken just before `later`. */
static km_status_t add_block(kmi_link_t *later, uint32_t start, uint32_t bytes, kmi_dram_block_t **out) {
    *out = malloc(sizeof **out);
    if (!*out) {
        return KMI_OUT_OF_MEMORY("the map of DRAM");
    }
    **out = (kmi_dram_block_t){.start = start, .bytes = bytes};
    kmi_list_append(later, &(*out)->by_address);
    return KM_OK;
}

km_status_t kmi_dram_start_within(kmi_dram_t *dram, uint32_t start, uint32_t end) {
    kmi_dram_block_t *all = NULL;
    kmi_list_start(&dram->blocks);
    kmi_holes_start(&dram->holes);
    dram->untouched = end;
    KMI_TRY(add_block(&dram->blocks, start, end - start, &all));
    kmi_holes_add(&dram->holes, all);
    return KM_OK;
}

km_status_t kmi_dram_start(kmi_dram_t *dram, bool starts_zeroed) {
    KMI_TRY(kmi_dram_start_within(dram, KMI_TENSOR_TABLE_BYTES, KMI_DRAM_BANK_BYTES));
    dram->untouched = starts_zeroed ? 0 : KMI_DRAM_BANK_BYTES;
    return KM_OK;
}

void kmi_dram_free(kmi_dram_t *dram) {
    if (dram->blocks.later) {
        KMI_LIST_EACH (kmi_dram_block_t, block, &dram->blocks, by_address) {
            free(block);
        }
    }
}

km_status_t kmi_dram_take(kmi_dram_t *dram, uint32_t bytes, kmi_extent_t *out) {
    kmi_dram_block_t *hole = kmi_holes_best_fit(&dram->holes, bytes);
    kmi_dram_block_t *taken = hole;
    if (!hole) {
        return KM_ERROR_BUSY;
    }
    KMI_TRY(hole->bytes > bytes ? add_block(&hole->by_address, hole->start, bytes, &taken) : KM_OK);
    kmi_holes_remove(&dram->holes, hole);
    if (taken != hole) {
        hole->start += bytes;
        hole->bytes -= bytes;
        kmi_holes_add(&dram->holes, hole);
    }
    dram->taken_count++;
    *out = (kmi_extent_t){taken->start, bytes, taken};
    return KM_OK;
}

/* Widens the block over that neighbour, if it is a hole. */
static void absorb(kmi_dram_t *dram, kmi_dram_block_t *block, kmi_link_t *neighbour) {
    kmi_dram_block_t *hole = kmi_list_item(&dram->blocks, neighbour, offsetof(kmi_dram_block_t, by_address));
    if (hole && hole->is_hole) {
        kmi_holes_remove(&dram->holes, hole);
        block->start = hole->start < block->start ? hole->start : block->start;
        block->bytes += hole->bytes;
        kmi_list_remove(&hole->by_address);
        free(hole);
    }
}

void kmi_dram_give_back(kmi_dram_t *dram, kmi_extent_t extent) {
    absorb(dram, extent.block, extent.block->by_address.earlier);
    absorb(dram, extent.block, extent.block->by_address.later);
    kmi_holes_add(&dram->holes, extent.block);
    dram->taken_count--;
}

uint32_t kmi_dram_free_bytes(const kmi_dram_t *dram) { return dram->holes.bytes; }

uint32_t kmi_dram_largest_hole(const kmi_dram_t *dram) { return kmi_holes_largest(&dram->holes); }
