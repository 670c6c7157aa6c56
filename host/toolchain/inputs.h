/* Which files decided a kernel's binary: those that the compiler and the assembler read, and those that
 * they would have read instead, had they been there. */
#ifndef KMI_INPUTS_H
#define KMI_INPUTS_H

#include <time.h>

#include "host/toolchain/cache.h"
#include "host/toolchain/process.h"

typedef struct {
    const char *folder;                         /* the kernel folder, or NULL */
    const char *workshop;                       /* what lies there is in the key already */
    const char *file;                           /* the kernel's own name */
    const char *compiler_list, *assembler_list; /* files of make rules that name what each read */
    struct timespec started;                    /* of CLOCK_REALTIME_COARSE, as files' times are */
    const char *library; /* picolibc's headers, or NULL. They name __has_include but never use it */
} kmi_inputs_t;

void kmi_fingerprint_inputs(kmi_fingerprints_t *fingerprints, const kmi_inputs_t *inputs);

/* Adds the headers in the compiler's list that the user may edit: not ours, and not the system's. */
void kmi_list_headers(kmi_words_t *headers, const char *compiler_list, const char *workshop);

/* Whether the text asks for the time, or about files that it does not read. No list of files covers that. */
bool kmi_defies_caching(const kmi_text_t *text);

#endif
