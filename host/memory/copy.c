#include "host/memory/copy.h"

#include <string.h>

#include "host/base/error.h"
#include "host/base/interrupt.h"
#include "host/base/names.h"
#include "host/base/numbers.h"
#include "host/base/thread.h"
#include "host/memory/block_floats.h"

enum { FACE_SIDE = 16, CACHED_RUN_BYTES = 16 << 10, HALVED_BYTES = 4 << 20 };

static inline void move(bool reading, uint8_t *in_page, uint8_t *on_host, size_t bytes) {
    memcpy(reading ? on_host : in_page, reading ? in_page : on_host, bytes);
}

/* With `size` and `reading` constant, each piece is a few vector moves. */
static inline __attribute__((always_inline)) void move_tile_of(size_t size, bool reading, uint8_t *tile,
                                                               uint8_t *corner, uint64_t pitch) {
    size_t piece = FACE_SIDE * size;
    size_t face = FACE_SIDE * piece;
    for (size_t row = 0; row < KM_TILE_SIDE; row++) {
        uint8_t *left = tile + row / FACE_SIDE * 2 * face + row % FACE_SIDE * piece;
        move(reading, left, corner + row * pitch * size, piece);
        move(reading, left + face, corner + row * pitch * size + piece, piece);
    }
}

static void move_full_tile(const kmi_copy_t *copy, const kmi_page_t *page, uint8_t *tile) {
    size_t size = kmi_dtype_bytes(copy->info.dtype);
    uint8_t *corner = copy->values + (page->first - copy->span.begin) * size;
    if (size == sizeof(uint16_t)) {
        copy->reading ? move_tile_of(sizeof(uint16_t), true, tile, corner, page->pitch)
                      : move_tile_of(sizeof(uint16_t), false, tile, corner, page->pitch);
    } else {
        copy->reading ? move_tile_of(sizeof(uint32_t), true, tile, corner, page->pitch)
                      : move_tile_of(sizeof(uint32_t), false, tile, corner, page->pitch);
    }
}

/* Places that follow each other in memory too. */
typedef struct {
    size_t offset, bytes; /* in the page */
    uint8_t *values;      /* on the host */
    size_t value_bytes;   /* the rest is padding */
    uint32_t next_place;
} piece_t;

static piece_t piece_at(const kmi_copy_t *copy, const kmi_page_t *page, uint32_t place, uint32_t end) {
    size_t size = kmi_dtype_bytes(copy->info.dtype);
    bool tiled = copy->info.layout == KM_TILED;
    uint32_t line = place / page->side;
    uint32_t column = place % page->side;
    uint32_t count = tiled ? kmi_least(FACE_SIDE - column % FACE_SIDE, end - place) : end - place;
    uint64_t value = page->first + line * page->pitch + column;
    piece_t piece = {(tiled ? km_tile_offset(line, column) : column) * size, count * size, copy->values, 0,
                     place + count};
    if (line < page->lines && column < page->length && value < page->total) {
        piece.values += (value - copy->span.begin) * size;
        piece.value_bytes = kmi_least(kmi_least(count, page->length - column), page->total - value) * size;
    }
    return piece;
}

static bool is_covered(const kmi_copy_t *copy, const kmi_page_t *page) {
    return page->first >= copy->span.begin && kmi_place_from(page, copy->span.end) == page->places;
}

static bool is_full_tile(const kmi_copy_t *copy, const kmi_page_t *page) {
    return copy->info.layout == KM_TILED && page->lines == KM_TILE_SIDE && page->length == KM_TILE_SIDE &&
           page->first >= copy->span.begin &&
           page->first + (KM_TILE_SIDE - 1) * page->pitch + KM_TILE_SIDE <= copy->span.end;
}

/* Between the host's values and an image of the page, of that many bytes, with values of the same type. */
static void move_values(const kmi_copy_t *copy, uint32_t number, uint8_t *image, size_t bytes) {
    kmi_page_t page = kmi_page_at(&copy->info, number);
    if (is_full_tile(copy, &page)) {
        move_full_tile(copy, &page, image);
        return;
    }
    if (!copy->reading) {
        memset(image, 0, bytes);
    }
    uint32_t end = kmi_place_from(&page, copy->span.end);
    for (uint32_t place = kmi_place_from(&page, copy->span.begin); place < end;) {
        piece_t piece = piece_at(copy, &page, place, end);
        move(copy->reading, image + piece.offset, piece.values, piece.value_bytes);
        place = piece.next_place;
    }
}

static void move_block_floats(const kmi_copy_t *copy, uint32_t number, uint8_t *image) {
    uint32_t floats[KM_TILE_ELEMENTS];
    if (copy->reading) {
        kmi_decode_block_floats(copy->info.dtype, image, floats);
    }
    move_values(copy, number, (uint8_t *)floats, sizeof floats);
    if (!copy->reading) {
        kmi_encode_block_floats(copy->info.dtype, floats, image);
    }
}

static void move_page(const kmi_copy_t *copy, uint32_t number, uint8_t *image) {
    kmi_is_block_float(copy->info.dtype) ? move_block_floats(copy, number, image)
                                         : move_values(copy, number, image, copy->info.stride);
}

static uint32_t holder_count(const kmi_card_t *card, const kmi_copy_t *copy) {
    return copy->holders.cores > 0 ? copy->holders.cores : card->facts.banks;
}

static uint32_t page_xy(const kmi_card_t *card, const kmi_copy_t *copy, uint32_t number) {
    uint32_t holder = number % holder_count(card, copy);
    return copy->holders.cores > 0 ? kmi_core_xy(card, copy->holders.first_core + holder)
                                   : kmi_bank_xy(card, holder);
}

static uint64_t page_address(const kmi_card_t *card, const kmi_copy_t *copy, uint32_t number) {
    return copy->base + (uint64_t)(number / holder_count(card, copy)) * copy->info.stride;
}

static km_status_t access_page(kmi_card_t *card, const kmi_copy_t *copy, uint32_t number, size_t offset,
                               void *local, size_t bytes) {
    uint32_t xy = page_xy(card, copy, number);
    uint64_t address = page_address(card, copy, number) + offset;
    return copy->reading ? kmi_card_read(card, xy, address, local, bytes)
                         : kmi_card_write(card, xy, address, local, bytes);
}

/* A write's span cuts through no block. */
static km_status_t access_blocks(kmi_card_t *card, const kmi_copy_t *copy, uint32_t number) {
    uint8_t image[KMI_TILE_EXPONENTS + KM_TILE_ELEMENTS];
    km_dtype_t dtype = copy->info.dtype;
    KMI_TRY(copy->reading ? access_page(card, copy, number, 0, image, copy->info.page_bytes) : KM_OK);
    move_block_floats(copy, number, image);
    kmi_page_t page = kmi_page_at(&copy->info, number);
    uint32_t end = copy->reading ? 0 : kmi_place_from(&page, copy->span.end);
    for (uint32_t place = kmi_place_from(&page, copy->span.begin); place < end; place += KMI_BLOCK_VALUES) {
        uint32_t first = km_tile_offset(place / KM_TILE_SIDE, place);
        uint32_t exponent = first / KMI_BLOCK_VALUES;
        uint32_t magnitudes = kmi_magnitude_offset(dtype, first);
        KMI_TRY(access_page(card, copy, number, exponent, image + exponent, 1));
        KMI_TRY(access_page(card, copy, number, magnitudes, image + magnitudes,
                            kmi_magnitude_offset(dtype, first + KMI_BLOCK_VALUES) - magnitudes));
    }
    return KM_OK;
}

/* For a page that is shared with rows outside the span, or is too large to gather. */
static km_status_t access_pieces(kmi_card_t *card, const kmi_copy_t *copy, uint32_t number) {
    static const uint8_t zeros[KM_TILE_ELEMENTS * sizeof(uint32_t)];
    if (kmi_is_block_float(copy->info.dtype)) {
        return access_blocks(card, copy, number);
    }
    kmi_page_t page = kmi_page_at(&copy->info, number);
    uint32_t end = kmi_place_from(&page, copy->span.end);
    for (uint32_t place = kmi_place_from(&page, copy->span.begin); place < end;) {
        piece_t piece = piece_at(copy, &page, place, end);
        if (piece.value_bytes > 0) {
            KMI_TRY(access_page(card, copy, number, piece.offset, piece.values, piece.value_bytes));
        }
        if (!copy->reading && piece.value_bytes < piece.bytes) {
            KMI_TRY(access_page(card, copy, number, piece.offset + piece.value_bytes, (void *)zeros,
                                piece.bytes - piece.value_bytes));
        }
        place = piece.next_place;
    }
    return KM_OK;
}

/* In the batch, the pages of each holder lie together. */
static km_status_t access_batch(kmi_card_t *card, const kmi_copy_t *copy, km_range_t pages, uint8_t *batch) {
    uint32_t holders = holder_count(card, copy);
    size_t stride = copy->info.stride;
    size_t run = kmi_divide_up(pages.count, holders) * stride;
    for (uint32_t index = 0; index < pages.count && !copy->reading; index++) {
        move_page(copy, pages.first + index, batch + index % holders * run + index / holders * stride);
    }
    kmi_read_t runs[KMI_MOST_CORES];
    uint32_t lanes = kmi_least(holders, pages.count);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        runs[lane] = (kmi_read_t){page_xy(card, copy, pages.first + lane),
                                  kmi_divide_up(pages.count - lane, holders) * stride,
                                  page_address(card, copy, pages.first + lane), batch + lane * run};
        KMI_TRY(copy->reading ? KM_OK
                              : kmi_card_write(card, runs[lane].xy, runs[lane].address, runs[lane].to,
                                               runs[lane].bytes));
    }
    KMI_TRY(copy->reading && lanes > 0 ? kmi_card_read_many(card, runs, lanes) : KM_OK);
    for (uint32_t index = 0; index < pages.count && copy->reading; index++) {
        move_page(copy, pages.first + index, batch + index % holders * run + index / holders * stride);
    }
    return KM_OK;
}

/* How many pages from `first` on can go as one batch. Only a span's first and last pages can be shared. */
static uint32_t batch_size(const kmi_copy_t *copy, uint32_t first, uint32_t most) {
    bool whole_tensor = copy->span.begin == 0 && copy->span.end == kmi_value_count(&copy->info);
    for (uint32_t count = 0; count < most && !copy->reading && !whole_tensor; count++) {
        kmi_page_t page = kmi_page_at(&copy->info, first + count);
        if (!is_covered(copy, &page)) {
            return count;
        }
    }
    return most;
}

/* Pages are gathered holder by holder into runs. Where an access costs nothing, it is best that the batch
 * stays in the processor's cache. */
static uint32_t run_bytes(const kmi_card_t *card, bool reading) {
    return kmi_most(reading ? card->transport->read_run_bytes : card->transport->write_run_bytes,
                    CACHED_RUN_BYTES);
}

static km_status_t copy_pages(kmi_card_t *card, const kmi_copy_t *copy, km_range_t left) {
    uint32_t holders = holder_count(card, copy);
    uint32_t most =
        kmi_least(run_bytes(card, copy->reading) / copy->info.stride, kmi_divide_up(left.count, holders)) *
        holders;
    /* Without memory for a batch the copy is slow, but it works. */
    uint8_t *batch = most > 0 ? aligned_alloc(KM_PAGE_ALIGNMENT, (size_t)most * copy->info.stride) : NULL;
    km_status_t status = KM_OK;
    while (left.count > 0 && status == KM_OK) {
        uint32_t count = batch ? batch_size(copy, left.first, kmi_least(most, left.count)) : 0;
        status = count > 0 ? access_batch(card, copy, (km_range_t){left.first, count}, batch)
                           : access_pieces(card, copy, left.first);
        if (!copy->reading && left.count > kmi_most(count, 1)) {
            kmi_card_pace(card, false);
        }
        left.first += kmi_most(count, 1);
        left.count -= kmi_most(count, 1);
    }
    free(batch);
    return status;
}

typedef struct {
    kmi_card_t *card;
    const kmi_copy_t *copy;
    km_range_t pages;
    const volatile int *interrupt_flag;
    bool done;
} half_t;

static void *copy_half(void *argument) {
    half_t *half = argument;
    km_interrupt_on(half->interrupt_flag);
    half->done = copy_pages(half->card, half->copy, half->pages) == KM_OK;
    return NULL;
}

/* A served card and the host would take turns, one idle while the other works. With two halves under way, one
 * is untiled while the other travels. */
static km_status_t copy_in_halves(kmi_card_t *card, const kmi_copy_t *copy, km_range_t pages) {
    half_t second = {card,
                     copy,
                     {pages.first + pages.count / 2, pages.count - pages.count / 2},
                     kmi_interrupt_flag(),
                     false};
    pthread_t thread;
    kmi_mute_errors(true);
    bool started = kmi_thread_start(&thread, "km-copy", copy_half, &second) == KM_OK;
    kmi_mute_errors(false);
    km_status_t status = copy_pages(card, copy, (km_range_t){pages.first, pages.count / 2});
    if (started) {
        pthread_join(thread, NULL);
    }
    /* If it failed, doing it again here gives this thread the reason. */
    return status != KM_OK || second.done ? status : copy_pages(card, copy, second.pages);
}

km_status_t kmi_copy(kmi_card_t *card, const kmi_copy_t *copy) {
    if (copy->span.begin == copy->span.end) {
        return KM_OK;
    }
    KMI_TRY(copy->reading ? KM_OK : kmi_card_pace(card, true));
    km_range_t pages = kmi_pages_of(&copy->info, copy->span);
    bool halves = card->transport->is_remote && copy->reading &&
                  (uint64_t)pages.count * copy->info.stride >= HALVED_BYTES;
    return halves ? copy_in_halves(card, copy, pages) : copy_pages(card, copy, pages);
}
