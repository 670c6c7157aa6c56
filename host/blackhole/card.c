#include "host/blackhole/card.h"

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/blackhole/dma.h"

km_status_t kmi_card_read(kmi_card_t *card, uint32_t xy, uint64_t address, void *to, size_t bytes) {
    return kmi_dma_suits(card, xy, address, bytes)
               ? kmi_dma_read(card, xy, address, to, bytes)
               : card->transport->table->read(card->transport, xy, address, to, bytes);
}

km_status_t kmi_card_read_many(kmi_card_t *card, const kmi_read_t *reads, size_t count) {
    if (card->transport->table->read_many) {
        return card->transport->table->read_many(card->transport, reads, count);
    }
    for (const kmi_read_t *read = reads; read < reads + count; read++) {
        KMI_TRY(kmi_card_read(card, read->xy, read->address, read->to, read->bytes));
    }
    return KM_OK;
}

km_status_t kmi_card_read_cores(kmi_card_t *card, const kmi_core_set_t *cores, uint64_t address, void *to,
                                uint32_t bytes) {
    kmi_read_t reads[KMI_MOST_CORES];
    size_t count = 0;
    KMI_EACH_CORE (core, cores) {
        reads[count++] =
            (kmi_read_t){kmi_core_xy(card, core), bytes, address, (uint8_t *)to + (size_t)core * bytes};
    }
    return count > 0 ? kmi_card_read_many(card, reads, count) : KM_OK;
}

km_status_t kmi_card_write(kmi_card_t *card, uint32_t xy, uint64_t address, const void *from, size_t bytes) {
    return kmi_dma_suits(card, xy, address, bytes)
               ? kmi_dma_write(card, xy, address, from, bytes)
               : card->transport->table->write(card->transport, xy, address, from, bytes);
}

km_status_t kmi_card_pace(kmi_card_t *card, bool first) {
    kmi_transport_t *transport = card->transport;
    if (!transport->table->drain) {
        return KM_OK;
    }
    if (first) {
        return transport->table->drain(transport);
    }
    kmi_mute_errors(true);
    transport->table->drain(transport); /* if the card is lost, the next write says so */
    kmi_mute_errors(false);
    return KM_OK;
}

km_status_t kmi_card_zero_at(kmi_card_t *card, uint32_t xy, uint64_t address, uint32_t bytes) {
    static const uint8_t zeros[16384];
    if (card->transport->table->zero) {
        return card->transport->table->zero(card->transport, xy, address, bytes);
    }
    if (kmi_dma_suits(card, xy, address, bytes)) {
        return kmi_dma_write(card, xy, address, NULL, bytes);
    }
    for (uint64_t done = 0; done < bytes; done += sizeof zeros) {
        KMI_TRY(kmi_card_write(card, xy, address + done, zeros, kmi_least(bytes - done, sizeof zeros)));
    }
    return KM_OK;
}

km_status_t kmi_card_zero(kmi_card_t *card, uint32_t bank, uint32_t address, uint32_t bytes) {
    return kmi_card_zero_at(card, kmi_bank_xy(card, bank), address, bytes);
}
