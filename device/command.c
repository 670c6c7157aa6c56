/* The functions of <komorebi/command.h>. The host library is built from this file too, so that both sides
 * agree to the bit. */
#include "device/partition.h"

typedef union {
    float value;
    uint32_t bits;
} float_bits_t;

km_range_t km_partition(uint32_t items, uint32_t rank, uint32_t count) {
    return kmi_partition(items, rank, count);
}

uint16_t km_bf16_from_float(float value) {
    uint32_t bits = (float_bits_t){.value = value}.bits;
    if ((bits & 0x7FFFFFFF) > 0x7F800000) {
        return (uint16_t)(bits >> 16 | 0x40); /* the quiet bit keeps a low payload from becoming infinity */
    }
    return (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

float km_bf16_to_float(uint16_t bits) { return (float_bits_t){.bits = (uint32_t)bits << 16}.value; }

uint32_t km_tile_offset(uint32_t row, uint32_t column) {
    uint32_t face = row / 16 % 2 * 2 + column / 16 % 2;
    return face * 256 + row % 16 * 16 + column % 16;
}
