/* An open Blackhole card: what it has, and the plain ways to reach its tiles. */
#ifndef KMI_CARD_H
#define KMI_CARD_H

#include "firmware/core_set.h"
#include "host/blackhole/telemetry.h"
#include "host/transport/transport.h"

typedef struct kmi_dma kmi_dma_t;

typedef struct {
    kmi_transport_t *transport;
    kmi_card_facts_t facts;
    kmi_host_t *host; /* pinned; the card writes to it */
    kmi_dma_t *dma;   /* NULL unless the transport wants it */
    uint32_t request_number;
    bool powered;
    double patience; /* seconds that opening waits for the firmware; 0 for as long as it may need */
    kmi_telemetry_t telemetry;
} kmi_card_t;

static inline uint32_t kmi_card_cores(const kmi_card_t *card) {
    return card->facts.columns * card->facts.rows;
}

static inline uint32_t kmi_core_xy(const kmi_card_t *card, uint32_t core) {
    return KMI_TENSIX_XY(core % card->facts.columns, core / card->facts.columns);
}

static inline bool kmi_card_can_inspect(const kmi_card_t *card) { return card->transport->table->inspect; }

/* Like the transport's, but long runs go by DMA where that is faster. */
km_status_t kmi_card_read(kmi_card_t *card, uint32_t xy, uint64_t address, void *to, size_t bytes);
km_status_t kmi_card_write(kmi_card_t *card, uint32_t xy, uint64_t address, const void *from, size_t bytes);

/* As many reads, but on a served card in one round trip. */
km_status_t kmi_card_read_many(kmi_card_t *card, const kmi_read_t *reads, size_t count);

/* The same bytes of each of these cores, into the array `to`, whose index is the core. */
km_status_t kmi_card_read_cores(kmi_card_t *card, const kmi_core_set_t *cores, uint64_t address, void *to,
                                uint32_t bytes);

static inline km_status_t kmi_card_read_word(kmi_card_t *card, uint32_t xy, uint64_t address, uint32_t *out) {
    return card->transport->table->read(card->transport, xy, address, out, sizeof *out);
}

static inline km_status_t kmi_card_write_word(kmi_card_t *card, uint32_t xy, uint64_t address,
                                              uint32_t value) {
    return card->transport->table->write(card->transport, xy, address, &value, sizeof value);
}

/* For a long write, before each part. Only before the first can it be interrupted, so that a write is done
 * wholly or not at all: the rest of one that has begun waits in memory. */
km_status_t kmi_card_pace(kmi_card_t *card, bool first);

/* Lets the card run for a moment: longer, the longer the caller has been waiting since `since`. */
km_status_t kmi_card_pause(kmi_card_t *card, uint64_t since);

/* Blocks until a word has that value, or until the card has had the time that `patience` gives, in
 * thousandths of its default deadline. Then it is KM_ERROR_TIMEOUT, which callers word themselves. */
km_status_t kmi_card_await(kmi_card_t *card, uint32_t xy, uint64_t address, uint32_t value,
                           uint32_t patience);

/* The same, for what only a broken card fails to do: KM_ERROR_CARD_LOST with `what` it did not. */
km_status_t kmi_card_expect(kmi_card_t *card, uint32_t xy, uint64_t address, uint32_t value,
                            const char *what);

/* Where clearing is cheap it is done when room in DRAM is given back, which also gives a virtual card's
 * memory back to the host. */
static inline bool kmi_card_clears_freed_dram(const kmi_card_t *card) {
    return card->transport->table->zero && card->transport->dram_starts_zeroed;
}

/* Clears part of a DRAM bank. */
km_status_t kmi_card_zero(kmi_card_t *card, uint32_t bank, uint32_t address, uint32_t bytes);
km_status_t kmi_card_zero_at(kmi_card_t *card, uint32_t xy, uint64_t address, uint32_t bytes);

/* Host windows use NoC 0, so they must use its port. */
static inline uint32_t kmi_bank_xy(const kmi_card_t *card, uint32_t bank) {
    return card->facts.bank_xy[0][bank];
}

#endif
