/* An image of guarded code, which code.c makes and runs, and the few that a processor has used lately. */
#ifndef KMI_RISCV_IMAGE_H
#define KMI_RISCV_IMAGE_H

#include "host/base/list.h"
#include "host/virtual/memory.h"
#include "host/virtual/riscv/translate.h"

enum { KMI_MOST_STRETCHES = KMI_L1_BYTES / KMI_INSTRUCTION_BYTES / KMI_STRETCH_WORDS + 1 };

/* Its arrays have an item for each word, and lie in the same mapping. Those of the gap are never touched. */
struct kmi_code_image {
    kmi_link_t link;
    size_t mapped_bytes;
    kmi_guards_t guards;
    kmi_reach_t loaded; /* of L1, from kmi_first_loaded on */
    uint32_t count, users;
    uint32_t gap_first, gap_end; /* as indices of words; both `count` if there is no gap */
    kmi_l1_view_t agreed; /* where its words are known to equal the card's shared pages, which never change */
    const void *_Atomic *entries;
    uint32_t *words;
    uint8_t *targets;
    _Atomic bool tried[KMI_MOST_STRETCHES];
    kmi_translation_t *translations[KMI_MOST_STRETCHES];
};

static inline void kmi_use_image(kmi_hart_t *hart, kmi_code_image_t *image) {
    hart->image = image;
    hart->entries = image ? image->entries : NULL;
    hart->entry_count = image ? image->count : 0;
    hart->loaded = image ? image->loaded : (kmi_reach_t){0};
}

/* NULL if the processor has none for those guards. */
kmi_code_image_t *kmi_find_recent_image(const kmi_hart_t *hart, const kmi_guards_t *guards);

/* Each of these two says whether an image has lost its last user. The caller holds the cache's lock. */
bool kmi_forget_recent_images(kmi_recent_images_t *recent);
bool kmi_add_recent_image(kmi_recent_images_t *recent, kmi_code_image_t *image);

/* Applies the table of guards at that address, if the processor has an image for them already. Translated
 * code may then go on through the new entries, so both images must start at the same address. */
bool kmi_hart_return_to_image(kmi_hart_t *hart, uint32_t address);

#endif
