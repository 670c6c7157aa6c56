#include "host/virtual/dram.h"

#include <sys/mman.h>

#include "host/base/numbers.h"
#include "host/virtual/memory.h"

enum { CHUNK = KMI_DRAM_CHUNK_BYTES, RETURNED_BYTES = 1 << 16 };
enum { CACHE_LINE = 64, SMALLEST_FETCH = 1024, LARGEST_FETCH = 4096 };

static uint8_t *chunk_at(kmi_bank_t *bank, uint32_t address) {
    return atomic_load_explicit(&bank->chunks[address / CHUNK], memory_order_acquire);
}

static uint32_t filled_bytes(kmi_bank_t *bank, uint32_t address) {
    return atomic_load_explicit(&bank->filled[address / CHUNK], memory_order_relaxed);
}

static size_t part_in_chunk(uint32_t address, size_t bytes) {
    return kmi_least(bytes, CHUNK - address % CHUNK);
}

/* Aligned, so that one huge page can back it. */
static uint8_t *map_chunk(void) {
    uint8_t *wide = kmi_memory_map(2 * (size_t)CHUNK);
    if (!wide) {
        return NULL;
    }
    size_t skipped = -(uintptr_t)wide % CHUNK;
    kmi_memory_unmap(skipped ? wide : NULL, skipped);
    kmi_memory_unmap(wide + skipped + CHUNK, CHUNK - skipped);
    return wide + skipped;
}

/* A chunk that continues its neighbour is probably about to be filled, and a huge page spares it 511 faults.
 */
static uint8_t *add_chunk(kmi_bank_t *bank, uint32_t address, size_t bytes) {
    uint8_t *chunk = map_chunk();
    uint8_t *rival = NULL;
    if (chunk && (bytes >= CHUNK / 2 || (address >= CHUNK && chunk_at(bank, address - CHUNK)))) {
        madvise(chunk, CHUNK, MADV_HUGEPAGE);
    }
    if (chunk && !atomic_compare_exchange_strong(&bank->chunks[address / CHUNK], &rival, chunk)) {
        kmi_memory_unmap(chunk, CHUNK);
        return rival;
    }
    return chunk;
}

/* A kernel that has moved a page usually comes back for the bank's next one. The host cannot foresee that
 * across a boundary of its own pages, and would wait for its memory then. But it is slow to find
 * that a page was never written. Unless this is inlined, GCC drops
 * it as having no effect. */
static inline __attribute__((always_inline)) void fetch_ahead(kmi_bank_t *bank, const uint8_t *chunk,
                                                              uint32_t address, size_t bytes) {
    size_t start = address % CHUNK + bytes;
    if (chunk && bytes >= SMALLEST_FETCH && bytes <= LARGEST_FETCH &&
        start + bytes <= filled_bytes(bank, address)) {
        for (size_t at = start; at < start + bytes; at += CACHE_LINE) {
            __builtin_prefetch(chunk + at);
        }
    }
}

void kmi_bank_read(kmi_bank_t *bank, uint32_t address, uint8_t *to, size_t bytes) {
    for (size_t part = 0; bytes > 0; address += part, to += part, bytes -= part) {
        const uint8_t *chunk = chunk_at(bank, address);
        part = part_in_chunk(address, bytes);
        kmi_memory_copy(to, chunk ? chunk + address % CHUNK : NULL, part);
        fetch_ahead(bank, chunk, address, part);
    }
}

bool kmi_bank_write(kmi_bank_t *bank, uint32_t address, const uint8_t *from, size_t bytes) {
    for (size_t part = 0; bytes > 0; address += part, from += part, bytes -= part) {
        uint8_t *chunk = chunk_at(bank, address);
        part = part_in_chunk(address, bytes);
        if (!chunk && !(chunk = add_chunk(bank, address, part))) {
            return false;
        }
        kmi_memory_copy(chunk + address % CHUNK, from, part);
        if (address % CHUNK + part > filled_bytes(bank, address)) {
            atomic_store_explicit(&bank->filled[address / CHUNK], address % CHUNK + part,
                                  memory_order_relaxed);
        }
        fetch_ahead(bank, chunk, address, part);
    }
    return true;
}

/* Whole stretches go back to the host, and only the ends are written. */
static void zero_in_chunk(uint8_t *chunk, size_t start, size_t end) {
    size_t first = kmi_round_up(start, RETURNED_BYTES);
    size_t last = end - end % RETURNED_BYTES;
    if (first < last && madvise(chunk + first, last - first, MADV_DONTNEED) == 0) {
        kmi_memory_copy(chunk + start, NULL, first - start);
        start = last;
    }
    kmi_memory_copy(chunk + start, NULL, end - start);
}

void kmi_bank_zero(kmi_bank_t *bank, uint32_t address, size_t bytes) {
    for (size_t part = 0; bytes > 0; address += part, bytes -= part) {
        uint8_t *chunk = chunk_at(bank, address);
        part = part_in_chunk(address, bytes);
        if (chunk) {
            zero_in_chunk(chunk, address % CHUNK, address % CHUNK + part);
        }
    }
}

void kmi_bank_free(kmi_bank_t *bank) {
    for (size_t index = 0; index < KMI_COUNT(bank->chunks); index++) {
        kmi_memory_unmap(bank->chunks[index], CHUNK);
    }
}
