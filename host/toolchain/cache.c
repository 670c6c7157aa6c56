#include "host/toolchain/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "host/base/numbers.h"

/* Entries lie in shelves, by their first hex digit, so that making room looks at a sixteenth of them. */
enum { FORMAT = 1, SHELF_BYTES = KMI_CACHE_BYTES / 16, NAME_LENGTH = 2 * KMI_DIGEST_BYTES, HOUR = 3600 };

/* An entry is the result, the fingerprints' records, and this. */
typedef struct {
    uint32_t format, result_bytes;
    kmi_digest_t key;
    kmi_digest_t checksum; /* of all before it */
} trailer_t;

/* A fingerprint's record is this and then its path, with a zero. */
typedef struct {
    uint8_t kind;
    kmi_digest_t state; /* zeros if there is no such file */
} record_t;

bool kmi_digest_add_stamp(kmi_digest_t *digest, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return false;
    }
    /* No inode number: it differs where the same file is seen through a network or a virtual machine. */
    uint64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec,
                        facts.st_ctim.tv_nsec};
    kmi_digest_add(digest, stamp, sizeof stamp);
    return true;
}

static bool observe(kmi_fingerprint_kind_t kind, const char *folder, const char *path, kmi_digest_t *state) {
    *state = (kmi_digest_t){0};
    if (path[0] != '/' && !folder) {
        return true;
    }
    kmi_path_t whole = path[0] == '/' ? kmi_path("%s", path) : kmi_path("%s/%s", folder, path);
    if (kind == KMI_BY_STAMP) {
        return kmi_digest_add_stamp(state, whole.text);
    }
    kmi_text_t content = {0};
    bool present = kmi_read_file(whole.text, &content, NULL);
    bool absent = !present && whole.text[0] && (errno == ENOENT || errno == ENOTDIR || errno == EISDIR);
    if (present) {
        *state = kmi_digest(content.bytes, content.length);
    }
    kmi_text_free(&content);
    return present || absent;
}

void kmi_fingerprint_file(kmi_fingerprints_t *fingerprints, kmi_fingerprint_kind_t kind, const char *folder,
                          const char *path) {
    record_t record = {.kind = kind};
    fingerprints->doubtful |= !observe(kind, folder, path, &record.state);
    kmi_text_append(&fingerprints->records, &record, sizeof record);
    kmi_text_append(&fingerprints->records, path, strlen(path) + 1);
}

static bool fingerprints_match(const char *records, const char *end, const char *folder) {
    while (records != end) {
        const char *path = records + sizeof(record_t);
        const char *zero = path < end ? memchr(path, '\0', end - path) : NULL;
        if (!zero) {
            return false;
        }
        record_t record;
        kmi_digest_t state;
        memcpy(&record, records, sizeof record);
        if (!observe(record.kind, folder, path, &state) || !kmi_digests_equal(state, record.state)) {
            return false;
        }
        records = zero + 1;
    }
    return true;
}

kmi_path_t kmi_cache_folder(void) {
    const char *own = getenv("KOMOREBI_CACHE");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (own && own[0]) {
        return kmi_path("%s", own);
    }
    if (caches && caches[0] == '/') {
        return kmi_path("%s/komorebi", caches);
    }
    return home && home[0] ? kmi_path("%s/.cache/komorebi", home) : (kmi_path_t){0};
}

/* Users who share a cache do not run each other's binaries, so each has names of their own. */
static kmi_path_t entry_path(kmi_digest_t key) {
    uint32_t owner[] = {FORMAT, geteuid()};
    char name[NAME_LENGTH + 1];
    kmi_digest_add(&key, owner, sizeof owner);
    for (size_t index = 0; index < KMI_DIGEST_BYTES; index++) {
        snprintf(name + 2 * index, 3, "%02x", key.bytes[index]);
    }
    kmi_path_t folder = kmi_cache_folder();
    return folder.text[0] ? kmi_path("%s/kernels-%c/%s", folder.text, name[0], name) : folder;
}

static bool is_sound(const kmi_text_t *entry, kmi_digest_t key, trailer_t *trailer) {
    if (entry->length < sizeof *trailer) {
        return false;
    }
    size_t body = entry->length - sizeof *trailer;
    memcpy(trailer, entry->bytes + body, sizeof *trailer);
    kmi_digest_t checksum = kmi_digest(entry->bytes, body + offsetof(trailer_t, checksum));
    return kmi_digests_equal(checksum, trailer->checksum) && kmi_digests_equal(key, trailer->key) &&
           trailer->format == FORMAT && trailer->result_bytes <= body;
}

kmi_lookup_t kmi_cache_get(kmi_digest_t key, const char *folder, kmi_text_t *result) {
    kmi_path_t path = entry_path(key);
    kmi_text_t entry = {0};
    struct stat facts;
    trailer_t trailer;
    if (!kmi_read_file(path.text, &entry, &facts) || facts.st_uid != geteuid() ||
        !is_sound(&entry, key, &trailer)) {
        kmi_text_free(&entry);
        return KMI_CACHE_EMPTY;
    }
    if (!fingerprints_match(entry.bytes + trailer.result_bytes, entry.bytes + entry.length - sizeof trailer,
                            folder)) {
        kmi_text_free(&entry);
        return KMI_CACHE_OUTDATED;
    }
    if (time(NULL) - facts.st_mtime > HOUR) {
        utimensat(AT_FDCWD, path.text, NULL, 0);
    }
    entry.length = trailer.result_bytes;
    entry.bytes[entry.length] = '\0';
    kmi_text_free(result);
    *result = entry;
    return KMI_CACHE_HIT;
}

typedef struct {
    struct timespec used;
    uint64_t bytes;
    char name[2 * NAME_LENGTH];
} shelved_t;

static int newest_first(const void *left, const void *right) {
    struct timespec first = ((const shelved_t *)left)->used;
    struct timespec second = ((const shelved_t *)right)->used;
    return first.tv_sec != second.tv_sec ? (first.tv_sec < second.tv_sec ? 1 : -1)
                                         : (int)(second.tv_nsec - first.tv_nsec);
}

/* Entries, and the drafts that killed processes left of them. Nothing else is ever removed. */
static kmi_text_t list_shelf(DIR *shelf) {
    kmi_text_t list = {0};
    for (const struct dirent *item = readdir(shelf); item; item = readdir(shelf)) {
        shelved_t shelved = {0};
        struct stat facts;
        size_t length = strlen(item->d_name);
        if (strspn(item->d_name, "0123456789abcdef") == NAME_LENGTH && length < sizeof shelved.name &&
            fstatat(dirfd(shelf), item->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0) {
            shelved.used = facts.st_mtim;
            shelved.bytes = kmi_round_up(facts.st_size, 4096);
            memcpy(shelved.name, item->d_name, length);
            kmi_text_append(&list, &shelved, sizeof shelved);
        }
    }
    return list;
}

static void make_room(kmi_path_t entry, uint64_t needed) {
    *strrchr(entry.text, '/') = '\0';
    DIR *shelf = opendir(entry.text);
    if (!shelf) {
        return;
    }
    kmi_text_t list = list_shelf(shelf);
    shelved_t *entries = (shelved_t *)list.bytes;
    size_t count = list.length / sizeof *entries;
    if (count > 0) {
        qsort(entries, count, sizeof *entries, newest_first);
    }
    for (size_t index = 0; index < count; index++) {
        needed += entries[index].bytes;
        if (needed > SHELF_BYTES) {
            unlinkat(dirfd(shelf), entries[index].name, 0);
        }
    }
    kmi_text_free(&list);
    closedir(shelf);
}

void kmi_cache_put(kmi_digest_t key, const kmi_fingerprints_t *fingerprints, const kmi_text_t *result) {
    kmi_path_t path = entry_path(key);
    if (fingerprints->doubtful || fingerprints->records.cut_short || result->cut_short || !path.text[0]) {
        return;
    }
    kmi_text_t entry = {0};
    trailer_t trailer = {.format = FORMAT, .result_bytes = result->length, .key = key};
    kmi_text_append(&entry, kmi_text_string(result), result->length);
    kmi_text_append(&entry, kmi_text_string(&fingerprints->records), fingerprints->records.length);
    kmi_text_append(&entry, &trailer, offsetof(trailer_t, checksum));
    trailer.checksum = kmi_digest(entry.bytes, entry.length);
    kmi_text_append(&entry, &trailer.checksum, sizeof trailer.checksum);
    if (!entry.cut_short && entry.length <= SHELF_BYTES && kmi_create_parents(path.text)) {
        make_room(path, entry.length);
        kmi_replace_file(path.text, entry.bytes, entry.length);
    }
    kmi_text_free(&entry);
}
