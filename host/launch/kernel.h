/* Kernels and their variants. Calls expect the session's lock unless they say otherwise. */
#ifndef KMI_LAUNCH_KERNEL_H
#define KMI_LAUNCH_KERNEL_H

#include "host/launch/launcher.h"
#include "host/toolchain/cache.h"

/* What a watched variant was last built from, and how that went. Guarded by its kernel's `building`. */
typedef struct {
    kmi_words_t inputs; /* the headers */
    kmi_text_t seen;    /* the fingerprints of those and of the file; empty before the first look */
    km_status_t status;
    kmi_text_t complaint;
} kmi_edition_t;

/* Lives as long as its kernel. */
typedef struct {
    kmi_link_t link;
    km_kernel_t *kernel;
    kmi_digest_t key;    /* of its defines */
    kmi_recipe_t recipe; /* never changes */
    kmi_code_t *code;    /* written with both locks held */
    kmi_edition_t edition;
} kmi_variant_t;

struct km_kernel {
    kmi_link_t link;
    km_session_t *session;
    uint32_t references;
    km_program_t *program; /* holds its name, folder, text, defines and fidelity */
    char *file;            /* in messages, and in the folder if there is one */
    double deadline;
    kmi_link_t variants;
    kmi_variant_t *present;   /* NULL until it is looked up again */
    pthread_mutex_t building; /* taken before the session's lock */
    bool watched, changed;
    km_edit_callback_t callback;
    void *context;
};

/* Takes the program over, after a failure too. It must not hold the lock. */
km_status_t kmi_kernel_of_program(km_session_t *session, km_program_t *program, const char *file,
                                  km_kernel_t **out);

/* The variant of the present constants. */
km_status_t kmi_present_variant(km_kernel_t *kernel, kmi_variant_t **out);

/* Sees that the variant has a code, and the newest if it is watched. Drops the lock if it must look or build,
 * so the caller holds a reference to the kernel. A broken edit is a failure only if `strict`, or if there is
 * no good build. `built` may be NULL. */
km_status_t kmi_update_variant(kmi_variant_t *variant, bool strict, bool *built);

void kmi_kernel_release(km_kernel_t *kernel);

/* Needs no lock. Errors: KM_ERROR_ARGUMENT. */
km_status_t kmi_read_kernel_file(const char *path, kmi_text_t *out);

/* With `building` and not the session's lock: if the variant's files have changed, builds them, keeps the
 * outcome in its edition and sets `rebuilt`. `out` stays NULL unless that worked. It fails only with
 * KM_ERROR_INTERRUPTED, and then the next look builds again. */
km_status_t kmi_follow_edits(kmi_variant_t *variant, bool *rebuilt, kmi_code_t **out);

void kmi_edition_free(kmi_edition_t *edition);

#endif
