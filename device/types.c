/* Only the latest run of such pages is remembered for each buffer. An earlier one may go unnoticed, but no
 * page is ever taken for what it is not. */
#include "device/types.h"

/* Whether the run has any of these pages, which count from the first that the consumer has not popped. */
static bool run_meets(const volatile kmi_run_t *run, uint32_t index, uint32_t page, uint32_t count) {
    uint32_t first = KMI_PRESENT->sides[index][KMI_CONSUMER].passed + page;
    uint32_t end = kmi_poll(&run->end);
    uint32_t start = kmi_poll(&run->first);
    return (int32_t)(end - start) > 0 && (int32_t)(end - first) > 0 && (int32_t)(first + count - start) > 0;
}

/* UINT32_MAX if the caller does not hold that address at that end. */
static uint32_t held_page(uint32_t index, kmi_side_name_t name, uint32_t address) {
    uint32_t page = (address - kmi_held_address(index, name)) / KMI_PRESENT->program.buffers[index].stride;
    return page < kmi_held_pages(index, name) ? page : UINT32_MAX;
}

static void add_mistyped(kmi_mistyped_t source, uint32_t index, uint32_t page, uint32_t count) {
    kmi_contents_t *contents = &KMI_PRESENT->contents[index];
    contents->tensor = source.tensor;
    contents->dtype = source.dtype;
    kmi_extend_run(&contents->mistyped, index, page, count);
}

/* A kernel may convert the values where they lie, or overwrite them, before it pushes them. So one word that
 * has arrived is kept as a sample. */
void kmi_note_mistyped_read(uint32_t index, uint32_t id, uint32_t dtype, uint32_t address, uint32_t bytes) {
    const kmi_buffer_t *buffer = &KMI_PRESENT->program.buffers[index];
    kmi_contents_t *contents = &KMI_PRESENT->contents[index];
    kmi_self_t *self = kmi_self();
    uint32_t page = held_page(index, KMI_PRODUCER, address);
    if (page == UINT32_MAX || !kmi_types_clash(dtype, buffer->dtype) ||
        KMI_PRESENT->program.kernels[KM_COMPUTE].entry == 0) {
        return;
    }
    add_mistyped((kmi_mistyped_t){index, id, dtype}, index, page,
                 held_page(index, KMI_PRODUCER, address + bytes - 1) - page + 1);
    if (!(self->unconfirmed >> index & 1)) {
        contents->sample_address = address;
        contents->sample_value = bytes;
        self->unsampled |= 1U << index;
        self->unconfirmed |= 1U << index;
    }
}

/* Zeros are the same in every type, so they prove nothing. */
static void sample(kmi_contents_t *contents, const kmi_buffer_t *buffer) {
    uint32_t offset = (contents->sample_address - buffer->address) % buffer->stride;
    uint32_t left = offset < buffer->page_bytes ? buffer->page_bytes - offset : 0;
    uint32_t end = contents->sample_address + (contents->sample_value < left ? contents->sample_value : left);
    contents->sample_value = 0;
    for (uint32_t at = (contents->sample_address + 3) & ~3U; at + 4 <= end && contents->sample_value == 0;
         at += 4) {
        contents->sample_address = at;
        contents->sample_value = *(const uint32_t *)at;
    }
}

void kmi_sample_mistyped(void) {
    for (uint32_t left = kmi_self()->unsampled; left != 0; left &= left - 1) {
        sample(&KMI_PRESENT->contents[__builtin_ctz(left)],
               &KMI_PRESENT->program.buffers[__builtin_ctz(left)]);
    }
    kmi_self()->unsampled = 0;
}

void kmi_confirm_mistyped(uint32_t index, uint32_t pages) {
    kmi_contents_t *contents = &KMI_PRESENT->contents[index];
    uint32_t page = held_page(index, KMI_PRODUCER, contents->sample_address);
    if (page != UINT32_MAX && page >= pages) {
        return;
    }
    kmi_self()->unconfirmed &= ~(1U << index);
    if (page == UINT32_MAX || contents->sample_value == 0 ||
        kmi_poll((const uint32_t *)contents->sample_address) != contents->sample_value) {
        uint32_t pushed = KMI_PRESENT->sides[index][KMI_PRODUCER].passed;
        volatile kmi_run_t *run = &contents->mistyped;
        run->end = (int32_t)(pushed - run->first) > 0 ? pushed : run->first;
    } else {
        kmi_offer_seal(index, page, contents->sample_address);
    }
}

/* 0 for zeros. Even the shortest store of a tile call fills this many words. */
static uint32_t digest_at(uint32_t index, uint32_t address) {
    enum { SEALED_WORDS = 8, MIXER = 31 };
    const kmi_buffer_t *buffer = &KMI_PRESENT->program.buffers[index];
    uint32_t words = (buffer->page_bytes - (address - buffer->address) % buffer->stride) / sizeof(uint32_t);
    const uint32_t *values = (const uint32_t *)address;
    uint32_t digest = 0;
    if (words >= SEALED_WORDS) { /* unrolled, so that the loads overlap */
#pragma GCC unroll 8
        for (uint32_t word = 0; word < SEALED_WORDS; word++) {
            digest = digest * MIXER + values[word];
        }
        return digest;
    }
    for (uint32_t word = 0; word < words; word++) {
        digest = digest * MIXER + values[word];
    }
    return digest;
}

/* Zeros prove nothing, so the seal is then free for a later page. */
void kmi_close_seal(uint32_t index, uint32_t pages) {
    volatile kmi_seal_t *seal = &KMI_PRESENT->contents[index].seal;
    if (seal->end - KMI_PRESENT->sides[index][KMI_PRODUCER].passed <= pages) {
        kmi_self()->unsealed &= ~(1U << index);
        kmi_fence(); /* the engine has stored the page */
        seal->digest = digest_at(index, seal->address);
        if (seal->digest == 0) {
            seal->end = KMI_PRESENT->sides[index][KMI_CONSUMER].passed;
        }
    }
}

/* Whether the seal is on one of these awaited pages, and they are as they were pushed. */
static bool is_sealed(uint32_t index, uint32_t page, uint32_t count) {
    const volatile kmi_seal_t *seal = &KMI_PRESENT->contents[index].seal;
    uint32_t sealed = kmi_poll(&seal->end) - 1 - KMI_PRESENT->sides[index][KMI_CONSUMER].passed;
    return sealed - page < count && digest_at(index, seal->address) == seal->digest;
}

bool kmi_find_mistyped(uint32_t index, uint32_t page, uint32_t count) {
    kmi_contents_t *contents = &KMI_PRESENT->contents[index];
    uint32_t end = kmi_poll(&contents->mistyped.end);
    if ((int32_t)(end - KMI_PRESENT->sides[index][KMI_CONSUMER].passed) <= 0) {
        contents->retired = end;
    }
    bool found = run_meets(&contents->mistyped, index, page, count) && is_sealed(index, 0, page + count);
    if (found) {
        kmi_self()->mistyped = (kmi_mistyped_t){index, contents->tensor, contents->dtype};
    }
    return found;
}

void kmi_pass_mistyped(uint32_t tile, uint32_t index, uint32_t page, uint32_t count) {
    kmi_mistyped_t source = kmi_self()->mistyped;
    uint32_t dtype = KMI_PRESENT->program.buffers[index].dtype;
    uint32_t loaded_as = KMI_PRESENT->program.buffers[source.buffer].dtype;
    if (kmi_format_of(dtype)->carrier != kmi_format_of(loaded_as)->carrier || kmi_is_block_float(dtype)) {
        kmi_refuse_mistyped(tile);
    }
    if (kmi_types_clash(source.dtype, dtype)) {
        add_mistyped(source, index, page, count);
    }
}

void kmi_check_mistyped_write(uint32_t index, uint32_t id, uint32_t dtype, uint32_t address, uint32_t pages) {
    uint32_t page = held_page(index, KMI_CONSUMER, address);
    if (page != UINT32_MAX && kmi_types_clash(dtype, KMI_PRESENT->program.buffers[index].dtype) &&
        run_meets(&KMI_PRESENT->contents[index].computed, index, page, pages) &&
        is_sealed(index, page, pages)) {
        KMI_FAIL(KMI_FAULT_TYPE_WRITTEN, index, id, dtype);
    }
}
