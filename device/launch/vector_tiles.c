/* A kernel that numbers a vector's tiles by a matrix's columns comes to the tile after the vector's last. But
 * so does any whose last block overhangs, and loading that tile is allowed. So its register is only marked,
 * the marks follow the values, and the store that they reach decides. */
#include "device/launch/vector_tiles.h"

#include "device/tile/engine.h"

__attribute__((cold)) void kmi_mark_if_past_vector(uint32_t to, km_tile_ref_t tile) {
    if (tile.array->rank == 1 && tile.number == tile.array->tiles) {
        if (KMI_BOOKS->overrun_vector != tile.array) { /* or another's marks would be judged by this length */
            kmi_self()->tile_state &= ~KMI_ALL_MARKS;
        }
        KMI_BOOKS->overrun_vector = tile.array;
        KMI_BOOKS->overrun_site = KMI_LAUNCH->front.progress.site;
        kmi_begin_call(); /* a fill of zeros that is written later would lose the mark */
        kmi_end_call_setting(to, kmi_kind_of(to) | KMI_PAST_VECTOR);
    }
}

/* A whole tile that meets several rows may be meant, as rows of 32 laid over the matrix's corner. */
void kmi_examine_marked_store(uint32_t marks, km_tile_ref_t tile) {
    const kmi_array_t *vector = KMI_BOOKS->overrun_vector, *matrix = tile.array;
    if (matrix->rank == 1 || matrix->shape[matrix->rank - 1] != vector->shape[0] ||
        tile.number % matrix->across != vector->tiles) {
        return;
    }
    if ((marks & KMI_SPREAD_PAST) || matrix->shape[matrix->rank - 2] == 1) {
        kmi_self()->status->site = KMI_BOOKS->overrun_site;
        KMI_FAIL(KMI_FAULT_VECTOR_TILE, (uintptr_t)vector, (uintptr_t)matrix);
    }
    if (kmi_checking_races() && !KMI_BOOKS->has_questioned_vector) {
        KMI_BOOKS->has_questioned_vector = true;
        km_printf("tile %u of a vector of %u values is all fill, since each tile holds 1024; to go with a "
                  "matrix's columns, use km_block_broadcast_row\n",
                  (unsigned)vector->tiles, (unsigned)vector->shape[0]);
    }
}
