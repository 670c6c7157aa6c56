#include "host/virtual/riscv/image.h"

#include <string.h>

static inline bool has_guards(const kmi_code_image_t *image, const void *guards) {
    return memcmp(&image->guards, guards, sizeof image->guards) == 0;
}

kmi_code_image_t *kmi_find_recent_image(const kmi_hart_t *hart, const kmi_guards_t *guards) {
    const kmi_recent_images_t *recent = &hart->recent;
    for (uint32_t index = 0; index < recent->count; index++) {
        if (recent->code_ends[index] == guards->code_end && has_guards(recent->images[index], guards)) {
            return recent->images[index];
        }
    }
    return NULL;
}

bool kmi_forget_recent_images(kmi_recent_images_t *recent) {
    bool unused = false;
    while (recent->count > 0) {
        unused |= --recent->images[--recent->count]->users == 0;
    }
    return unused;
}

bool kmi_add_recent_image(kmi_recent_images_t *recent, kmi_code_image_t *image) {
    bool full = recent->count == KMI_RECENT_IMAGES;
    uint32_t index = full ? recent->next++ % KMI_RECENT_IMAGES : recent->count++;
    image->users++;
    bool unused = full && --recent->images[index]->users == 0;
    recent->images[index] = image;
    recent->code_ends[index] = image->guards.code_end;
    return unused;
}

KMI_CARD_MEMORY bool kmi_hart_return_to_image(kmi_hart_t *hart, uint32_t address) {
    if (hart->code_changed || address > KMI_L1_BYTES - sizeof hart->guards ||
        address % KMI_INSTRUCTION_BYTES != 0) {
        return false;
    }
    const kmi_guards_t *table = (const kmi_guards_t *)(hart->l1 + address);
    if (table->code_start != hart->guards.code_start) {
        return false; /* the translation that is running would count the new entries from the old start */
    }
    kmi_code_image_t *image = hart->image_before;
    if (!image || !has_guards(image, table)) {
        if (has_guards(hart->image, table)) {
            return true;
        }
        image = kmi_find_recent_image(hart, table);
    }
    if (image) {
        hart->image_before = hart->image;
        hart->guards = image->guards;
        kmi_use_image(hart, image);
    }
    return image != NULL;
}
