/* A large multicast is held once, and each tile still has an L1 of its own. */
#include <string.h>

#include "tests/virtual/bare.h"

TestSuite(shared_pages, .init = enter_scratch, .fini = close_bare);

enum { ADDRESS = 0x20010, BYTES = KMI_LEAST_SHARED_BYTES + 100, TILES = 2 * KMI_L1_STAGGERS };

static uint8_t sent[BYTES];

static kmi_tile_t *tile_at(uint32_t index) { return &kmi_virtual_card(card)->tiles[index]; }

static bool tile_holds(uint32_t index, const uint8_t *bytes) {
    const kmi_tile_t *tile = tile_at(index);
    return kmi_l1_holds(kmi_view_shared_pages(tile->ports.shared_pages, tile->l1), tile->l1, ADDRESS, bytes,
                        BYTES);
}

static void multicast(uint8_t salt) {
    for (size_t index = 0; index < BYTES; index++) {
        sent[index] = (uint8_t)(index * 7 + index / 251 + salt);
    }
    uint32_t last = kmi_virtual_card(card)->tile_count - 1;
    OK(card->table->multicast(card, tile_at(0)->xy, tile_at(last)->xy, ADDRESS, sent, BYTES));
}

Test(shared_pages, a_write_changes_one_tile_and_is_seen) {
    static uint8_t changed[BYTES], read[BYTES];
    open_bare("virtual");
    multicast(0);
    for (uint32_t index = 0; index < TILES; index++) {
        size_t offset = (size_t)index * (BYTES - 1) / (TILES - 1);
        memcpy(changed, sent, BYTES);
        changed[offset] ^= 1;
        cr_assert(tile_holds(index, sent) && !tile_holds(index, changed));
        OK(card->table->write(card, tile_at(index)->xy, ADDRESS + offset, &changed[offset], 1));
        cr_assert(tile_holds(index, changed) && !tile_holds(index, sent));
        OK(card->table->read(card, tile_at(index)->xy, ADDRESS, read, BYTES));
        cr_assert_arr_eq(read, changed, BYTES);
    }
    multicast(1);
    cr_assert(tile_holds(0, sent) && tile_holds(TILES, sent));
}

static bool is_shared(uint32_t index) {
    return kmi_view_shared_pages(tile_at(index)->ports.shared_pages, tile_at(index)->l1).bytes != NULL;
}

Test(shared_pages, writing_the_same_bytes_again_keeps_them_shared) {
    static uint8_t changed[BYTES], read[BYTES];
    open_bare("virtual");
    multicast(0);
    if (!is_shared(0)) {
        cr_skip_test("this host cannot share pages");
    }
    static const size_t offsets[] = {0, BYTES - 1, BYTES / 2};
    for (uint32_t index = 0; index < 3; index++) {
        memcpy(changed, sent, BYTES);
        changed[offsets[index]] ^= 1;
        OK(card->table->write(card, tile_at(index)->xy, ADDRESS, changed, BYTES));
        cr_assert_eq(is_shared(index), offsets[index] != BYTES / 2, "only the ends are the tile's own");
        OK(card->table->read(card, tile_at(index)->xy, ADDRESS, read, BYTES));
        cr_assert_arr_eq(read, changed, BYTES);
    }
}
