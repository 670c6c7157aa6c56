/* Looking into the card without disturbing it. */
#include <string.h>

#include "host/base/error.h"
#include "host/virtual/card.h"
#include "host/virtual/host.h"
#include "host/virtual/turn.h"

km_status_t kmi_virtual_survey(kmi_transport_t *transport, kmi_survey_t *out) {
    kmi_virtual_t *card = (kmi_virtual_t *)transport;
    *out = (kmi_survey_t){0};
    kmi_tiles_claim(card->tiles, card->tile_count);
    for (const kmi_tile_t *tile = card->tiles; tile < card->tiles + card->tile_count; tile++) {
        uint32_t bit = 1U << KMI_X(tile->xy);
        out->busy[KMI_Y(tile->xy)] |= kmi_tile_busy(tile) ? bit : 0;
        for (uint32_t left = tile->released; left != 0; left &= left - 1) {
            bool trapped = tile->processors[__builtin_ctz(left)].hart.state == KMI_TRAPPED;
            out->trapped[KMI_Y(tile->xy)] |= trapped ? bit : 0;
        }
    }
    kmi_tiles_release(card->tiles, card->tile_count);
    return KM_OK;
}

km_status_t kmi_virtual_inspect(kmi_transport_t *transport, uint32_t xy, uint32_t number,
                                kmi_processor_view_t *out) {
    kmi_tile_t *tile = kmi_tile_at((kmi_virtual_t *)transport, xy);
    if (!tile || number >= KMI_PROCESSORS) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the virtual card has no processor %u at (%u, %u)", number,
                         KMI_X(xy), KMI_Y(xy));
    }
    const kmi_processor_t *processor = &tile->processors[number];
    const kmi_hart_t *hart = &processor->hart;
    memset(out, 0, sizeof *out);
    kmi_tiles_claim(tile, 1);
    out->state = hart->state == KMI_PARKED && kmi_processor_roused(processor) ? KMI_RUNNING : hart->state;
    out->pc = hart->pc;
    memcpy(out->registers, hart->registers, sizeof out->registers);
    memcpy(out->private_ram, hart->private_ram, KMI_PRIVATE_RAM_BYTES(number));
    if (hart->state == KMI_TRAPPED) {
        out->trap = *hart->trap;
    }
    kmi_tiles_release(tile, 1);
    return KM_OK;
}

bool kmi_virtual_count_card(kmi_transport_t *transport, kmi_card_counters_t *out) {
    kmi_virtual_t *card = kmi_virtual_card(transport);
    if (!card) {
        return false;
    }
    *out = (kmi_card_counters_t){.host_dram_bytes_read = card->host_dram_bytes_read,
                                 .host_dram_bytes_written = card->host_dram_bytes_written,
                                 .translations = card->code.translations};
    kmi_tiles_claim(card->tiles, card->tile_count);
    for (const kmi_tile_t *tile = card->tiles; tile < card->tiles + card->tile_count; tile++) {
        kmi_counts_t counts;
        kmi_tile_count(tile, &counts);
        kmi_counts_gather(&out->tiles, &counts, false);
    }
    kmi_tiles_release(card->tiles, card->tile_count);
    return true;
}
