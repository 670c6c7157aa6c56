/* A DRAM bank. It takes host memory, and address space too, only where it has been written. Any thread may
 * use it, and ranges lie within the bank. */
#ifndef KMI_VIRTUAL_DRAM_H
#define KMI_VIRTUAL_DRAM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "firmware/registers.h"

enum { KMI_DRAM_CHUNK_BYTES = 1 << 21 };

/* Starts as zeros. */
typedef struct {
    uint8_t *_Atomic chunks[KMI_DRAM_BANK_BYTES / KMI_DRAM_CHUNK_BYTES];
    _Atomic uint32_t filled[KMI_DRAM_BANK_BYTES / KMI_DRAM_CHUNK_BYTES]; /* about how far each was written */
} kmi_bank_t;

void kmi_bank_read(kmi_bank_t *bank, uint32_t address, uint8_t *to, size_t bytes);

/* False if the host has no memory for it. */
bool kmi_bank_write(kmi_bank_t *bank, uint32_t address, const uint8_t *from, size_t bytes);

void kmi_bank_zero(kmi_bank_t *bank, uint32_t address, size_t bytes);
void kmi_bank_free(kmi_bank_t *bank);

#endif
