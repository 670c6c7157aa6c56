/* A private temporary folder that holds what the compiler needs for one build. */
#ifndef KMI_WORKSHOP_H
#define KMI_WORKSHOP_H

#include <komorebi/host/status.h>

#include "host/toolchain/digest.h"
#include "host/toolchain/embedded.h"
#include "host/toolchain/files.h"
#include "host/toolchain/process.h"

/* What messages and line tables call the folder of our own headers. */
#define KMI_OWN_HEADERS "<built-in>"

/* Starts as {0}, which is closed. */
typedef struct {
    kmi_path_t path;
} kmi_workshop_t;

/* Creates the empty folder, unless it is open already. */
km_status_t kmi_workshop_open(kmi_workshop_t *workshop);

/* Writes the headers under include/, and prelude.h, kernel.ld and stand-ins.ld, which has the names of
 * that runtime. Once for each workshop. */
km_status_t kmi_workshop_equip(kmi_workshop_t *workshop, const kmi_embedded_t *resident);

/* Of all that kmi_workshop_equip writes, but the runtime's names, which the loader binds. */
kmi_digest_t kmi_equipment_digest(void);

km_status_t kmi_workshop_put(const kmi_workshop_t *workshop, const char *name, const void *bytes,
                             size_t size);

static inline kmi_path_t kmi_workshop_file(const kmi_workshop_t *workshop, const char *name) {
    return kmi_path("%s/%s", workshop->path.text, name);
}

/* Runs a program there to its end, frees the words, and gives all that it printed. */
km_status_t kmi_workshop_run(kmi_workshop_t *workshop, kmi_words_t *words, kmi_text_t *output);

/* The same for a few programs, side by side. */
enum { KMI_MOST_AT_ONCE = 4 };
km_status_t kmi_workshop_run_all(kmi_workshop_t *workshop, kmi_words_t *commands, kmi_text_t *outputs,
                                 size_t count);

/* Removes the folder, if there is one. */
void kmi_workshop_close(kmi_workshop_t *workshop);

#endif
