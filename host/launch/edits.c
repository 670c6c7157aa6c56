/* Noticing that a watched kernel's files have changed. Each look reads them, because a time stamp can miss
 * an edit that follows another closely. */
#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "host/base/saved_text.h"
#include "host/launch/kernel.h"

void kmi_edition_free(kmi_edition_t *edition) {
    kmi_words_free(&edition->inputs);
    kmi_text_free(&edition->seen);
    kmi_text_free(&edition->complaint);
}

km_status_t kmi_read_kernel_file(const char *path, kmi_text_t *out) {
    if (!kmi_read_file(path, out, NULL)) {
        int number = errno;
        kmi_set_system_error("cannot read the kernel file \"%s\"", path);
        return number == ENOMEM ? KM_ERROR_MEMORY : KM_ERROR_ARGUMENT;
    }
    if (!kmi_decode_utf16(out) || strlen(kmi_text_string(out)) != out->length) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the kernel file \"%s\" is not text; save it as UTF-8", path);
    }
    return KM_OK;
}

/* A build that stops at a missing header lists nothing, so any header nearby may be the one to mend it. */
static void fingerprint_neighbours(kmi_fingerprints_t *fingerprints, const char *folder, const char *path) {
    const char *slash = strrchr(path, '/');
    kmi_path_t place =
        kmi_path("%s/%.*s", path[0] == '/' ? "" : folder, slash ? (int)(slash - path) : 0, path);
    DIR *listing = opendir(place.text);
    for (const struct dirent *item; listing && (item = readdir(listing));) {
        const char *ending = strrchr(item->d_name, '.');
        if (ending && (strcmp(ending, ".h") == 0 || strcmp(ending, ".c") == 0)) {
            kmi_fingerprint_file(fingerprints, KMI_BY_STAMP, place.text, item->d_name);
        }
    }
    if (listing) {
        closedir(listing);
    }
}

/* First all that counts for a good build, whose length is returned; then what counts for a broken one too. */
static size_t take_fingerprints(const kmi_variant_t *variant, bool broken, kmi_text_t *out) {
    const char *folder = variant->recipe.folder;
    const kmi_words_t *inputs = &variant->edition.inputs;
    kmi_fingerprints_t fingerprints = {0};
    kmi_fingerprint_file(&fingerprints, KMI_BY_CONTENT, folder, variant->kernel->file);
    for (const char *path = NULL; (path = kmi_words_next(inputs, path));) {
        kmi_fingerprint_file(&fingerprints, KMI_BY_CONTENT, folder, path);
    }
    size_t length = fingerprints.records.length;
    if (broken) {
        fingerprint_neighbours(&fingerprints, folder, "");
        for (const char *path = NULL; (path = kmi_words_next(inputs, path));) {
            fingerprint_neighbours(&fingerprints, folder, path);
        }
    }
    kmi_text_free(out);
    *out = fingerprints.records;
    return length;
}

static bool is_edited(const kmi_variant_t *variant) {
    const kmi_text_t *seen = &variant->edition.seen;
    kmi_text_t now = {0};
    take_fingerprints(variant, variant->edition.status != KM_OK, &now);
    bool same =
        now.length > 0 && now.length == seen->length && memcmp(now.bytes, seen->bytes, now.length) == 0;
    kmi_text_free(&now);
    return !same;
}

static km_status_t build_from_file(const kmi_variant_t *variant, kmi_words_t *read, kmi_code_t **out) {
    kmi_path_t path = kmi_path("%s/%s", variant->recipe.folder, variant->kernel->file);
    kmi_text_t text = {0};
    kmi_recipe_t recipe;
    km_status_t status = kmi_recipe_copy(&variant->recipe, &recipe);
    if (status == KM_OK && kmi_read_kernel_file(path.text, &text) != KM_OK) {
        status = KM_ERROR_COMPILE;
    }
    kmi_text_append(&text, "", 0);
    if (status != KM_OK || !text.bytes) {
        kmi_text_free(&text);
        kmi_recipe_free(&recipe);
        return status != KM_OK ? status : KMI_OUT_OF_MEMORY("a kernel's source");
    }
    free(recipe.texts[KM_COMPUTE]);
    recipe.texts[KM_COMPUTE] = text.bytes;
    return kmi_code_build(&recipe, variant->kernel->file, read, out);
}

/* The compiler's "FILE:1:2: fatal error: NAME: No such file" is all that there is to say where a missing
 * header is looked for, and which file asks for it. */
static void add_missing_header(const char *complaint, kmi_words_t *read) {
    static const char fatal[] = ": fatal error: ";
    const char *name = strstr(complaint, fatal);
    const char *end = name ? strstr(name, ": No such file") : NULL;
    const char *file = end ? memrchr(complaint, '\n', name - complaint) : NULL;
    if (!file) {
        return;
    }
    file++;
    name += strlen(fatal);
    int file_length = (int)strcspn(file, ":");
    const char *slash = memrchr(file, '/', file_length);
    kmi_words_add(read, "%.*s", file_length, file);
    kmi_words_add(read, "%.*s", (int)(end - name), name);
    kmi_words_add(read, "%.*s%.*s", slash ? (int)(slash + 1 - file) : 0, file, (int)(end - name), name);
}

/* Whether any was new. */
static bool add_inputs(kmi_words_t *inputs, const kmi_words_t *read) {
    size_t before = inputs->count;
    for (const char *path = NULL; (path = kmi_words_next(read, path));) {
        if (!kmi_words_have(inputs, path)) {
            kmi_words_add(inputs, "%s", path);
        }
    }
    return inputs->count != before && !inputs->packed.cut_short;
}

/* Files are fingerprinted before the compiler reads them, so that an edit made meanwhile shows at the next
 * look. A build that read a header which nobody fingerprinted is therefore made again. */
km_status_t kmi_follow_edits(kmi_variant_t *variant, bool *rebuilt, kmi_code_t **out) {
    kmi_edition_t *edition = &variant->edition;
    *rebuilt = is_edited(variant);
    if (!*rebuilt) {
        return KM_OK;
    }
    size_t good_length = 0;
    for (bool again = true; again;) {
        kmi_words_t read = {0};
        kmi_code_release(*out);
        *out = NULL;
        good_length = take_fingerprints(variant, true, &edition->seen);
        km_status_t status = build_from_file(variant, &read, out);
        if (status == KM_ERROR_INTERRUPTED) {
            edition->seen.length = 0;
            kmi_words_free(&read);
            return status;
        }
        edition->status = status;
        if (edition->status == KM_ERROR_COMPILE) {
            add_missing_header(km_last_error(), &read);
        }
        again = add_inputs(&edition->inputs, &read);
        kmi_words_free(&read);
    }
    kmi_text_free(&edition->complaint);
    if (edition->status == KM_OK) {
        edition->seen.length = good_length;
    } else {
        kmi_text_add(&edition->complaint, "%s", km_last_error());
    }
    return KM_OK;
}
