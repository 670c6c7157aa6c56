/* Finding kernels that take tile j of a vector for the 32 values that go with column j of a matrix's tiles.
 */
#ifndef KMI_DEVICE_VECTOR_TILES_H
#define KMI_DEVICE_VECTOR_TILES_H

#include "device/launch/launch.h"
#include "device/tile/registers.h"

/* For a register that has just been filled in place of a tile beyond a tensor's edges. */
void kmi_mark_if_past_vector(uint32_t to, km_tile_ref_t tile);

__attribute__((cold)) void kmi_examine_marked_store(uint32_t marks, km_tile_ref_t tile);

/* Before the register is stored as that tile, which lies inside its tensor. */
static inline void kmi_check_marks(uint32_t a, km_tile_ref_t tile) {
    uint32_t marks = kmi_self()->tile_kinds[a % KM_TILE_REGISTERS] & KMI_MARKS;
    if (marks != 0) {
        kmi_examine_marked_store(marks, tile);
    }
}

#endif
