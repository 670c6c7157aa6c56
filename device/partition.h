/* km_partition, for a caller that cannot spare the stack that its result takes. */
#ifndef KMI_DEVICE_PARTITION_H
#define KMI_DEVICE_PARTITION_H

#include <komorebi/command.h>

static inline km_range_t kmi_partition(uint32_t items, uint32_t rank, uint32_t count) {
    if (rank >= count) {
        return (km_range_t){items, 0};
    }
    uint32_t share = items / count;
    uint32_t extra = items % count;
    return (km_range_t){rank * share + (rank < extra ? rank : extra), share + (rank < extra)};
}

#endif
