/* An executable is what a group of cores can be asked to run: a loaded program, a launched kernel, or the
 * launcher with the built-in operations. Once it is admitted, the session's lock guards it. */
#ifndef KMI_EXECUTABLE_H
#define KMI_EXECUTABLE_H

#include "firmware/core_set.h"
#include "host/memory/dram.h"
#include "host/memory/l1.h"
#include "host/toolchain/image.h"

typedef struct kmi_residency kmi_residency_t;

typedef struct {
    kmi_link_t link; /* among the admitted */
    uint32_t references;
    kmi_image_t *image;
    kmi_text_t title;           /* for instance `program "solver"` */
    uint8_t *thread_memory;     /* its control thread's code and data, while another's has the tile */
    kmi_residency_t *residency; /* NULL unless it is admitted; then the rest holds too */
    kmi_occupant_t occupant;
    kmi_backing_t backing;
    kmi_extent_t backing_room, home_room;
    bool present; /* no command since its last has been for one that it takes turns with */
    /* Cores that are sure to have it in L1, and started, once they have run the commands so far. */
    kmi_core_set_t settled;
} kmi_executable_t;

/* With one reference. Takes the image over, after a failure too. Needs no lock. */
km_status_t kmi_executable_create(kmi_image_t *image, kmi_executable_t **out);

/* Both accept NULL. Whatever may still run on the card must hold a reference. */
kmi_executable_t *kmi_executable_retain(kmi_executable_t *executable);
void kmi_executable_release(kmi_executable_t *executable);

/* What the cores know it by, while it is admitted. */
static inline uint32_t kmi_executable_number(const kmi_executable_t *executable) {
    return executable->backing.resident.number;
}

/* Whether it is a launched kernel, as against a program or the launcher. */
bool kmi_is_kernel(const kmi_executable_t *executable);

/* Where one of its functions lies, or one of the runtime's, while it is admitted. */
uint32_t kmi_executable_function(const kmi_executable_t *executable, const char *name);

#endif
