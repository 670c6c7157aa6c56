/* Results of the toolchain, kept on disk and shared between processes. An entry is found by a key, and is
 * good only while each file that went into it still has the same fingerprint. Trouble with the cache
 * is never an error: it is a miss, or a result that is not kept. */
#ifndef KMI_CACHE_H
#define KMI_CACHE_H

#include "host/toolchain/digest.h"
#include "host/toolchain/files.h"

enum { KMI_CACHE_BYTES = 256 << 20 };

typedef enum {
    KMI_BY_CONTENT, /* the file's bytes, or that there is no such file */
    KMI_BY_STAMP,   /* its inode, size and times: for the compiler's own large files */
} kmi_fingerprint_kind_t;

/* Starts as {0}. */
typedef struct {
    kmi_text_t records;
    bool doubtful; /* a file could not be read, or may have changed while it was in use */
} kmi_fingerprints_t;

/* Records a file as it is now. A relative path starts at `folder`; if that is NULL, there is no such file. */
void kmi_fingerprint_file(kmi_fingerprints_t *fingerprints, kmi_fingerprint_kind_t kind, const char *folder,
                          const char *path);

/* Adds a file's stamp to a digest. False if it has none. */
bool kmi_digest_add_stamp(kmi_digest_t *digest, const char *path);

/* KOMOREBI_CACHE, else komorebi in the XDG cache folder; empty if there is no home. */
kmi_path_t kmi_cache_folder(void);

typedef enum { KMI_CACHE_EMPTY, KMI_CACHE_OUTDATED, KMI_CACHE_HIT } kmi_lookup_t;

/* On a hit, replaces `result`. KMI_CACHE_OUTDATED is a sound entry whose fingerprints have changed. */
kmi_lookup_t kmi_cache_get(kmi_digest_t key, const char *folder, kmi_text_t *result);

/* Keeps the result unless its fingerprints are doubtful, and drops the entries that were used longest ago. */
void kmi_cache_put(kmi_digest_t key, const kmi_fingerprints_t *fingerprints, const kmi_text_t *result);

#endif
