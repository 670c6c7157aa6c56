#include "host/toolchain/inputs.h"

#include <string.h>

#include "host/base/numbers.h"
#include "host/toolchain/process.h"

bool kmi_defies_caching(const kmi_text_t *text) {
    static const char *const words[] = {"__has_include", "__DATE__", "__TIME"};
    for (size_t index = 0; index < KMI_COUNT(words); index++) {
        if (memmem(kmi_text_string(text), text->length, words[index], strlen(words[index]))) {
            return true;
        }
    }
    return false;
}

static void add_once(kmi_words_t *words, const char *word) {
    if (!kmi_words_have(words, word)) {
        kmi_words_add(words, "%s", word);
    }
}

/* Undoes make's quoting. A name that this gets wrong names no file, and then nothing is cached. */
static const char *take_name(const char *at, kmi_text_t *name) {
    for (; *at && *at != ' ' && *at != '\n' && strncmp(at, "\\\n", 2) != 0; at++) {
        at += (at[0] == '\\' && at[1] && strchr(" \t#", at[1])) || (at[0] == '$' && at[1] == '$');
        kmi_text_append(name, at, 1);
    }
    return *at ? at + 1 : at;
}

static bool read_prerequisites(const char *list, kmi_words_t *names) {
    kmi_text_t rule = {0};
    const char *at = kmi_read_file(list, &rule, NULL) ? strstr(rule.bytes, ": ") : NULL;
    bool sound = at != NULL;
    for (at = at ? at + 1 : ""; *at;) {
        kmi_text_t name = {0};
        at = take_name(at, &name);
        if (name.length > 0) {
            add_once(names, name.bytes);
        }
        sound &= !name.cut_short;
        kmi_text_free(&name);
    }
    kmi_text_free(&rule);
    return sound && !names->packed.cut_short;
}

static const char *after_prefix(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

void kmi_list_headers(kmi_words_t *headers, const char *compiler_list, const char *workshop) {
    kmi_words_t read = {0};
    read_prerequisites(compiler_list, &read);
    for (const char *path = NULL; (path = kmi_words_next(&read, path));) {
        if (!after_prefix(path, workshop) && !after_prefix(path, "/usr/lib")) {
            add_once(headers, path);
        }
    }
    kmi_words_free(&read);
}

static bool changed_since(struct timespec changed, struct timespec started) {
    if (changed.tv_nsec == 0) {
        return changed.tv_sec + 2 >= started.tv_sec; /* some file systems count in steps of two seconds */
    }
    return changed.tv_sec != started.tv_sec ? changed.tv_sec > started.tv_sec
                                            : changed.tv_nsec >= started.tv_nsec;
}

/* The file is looked at after the compiler has run, so it counts only if it is older than that run. */
static void fingerprint_input(kmi_fingerprints_t *fingerprints, const kmi_inputs_t *inputs, const char *path,
                              bool was_read) {
    kmi_fingerprint_file(fingerprints, KMI_BY_CONTENT, inputs->folder, path);
    if (path[0] != '/' && !inputs->folder) {
        fingerprints->doubtful |= was_read;
        return;
    }
    kmi_path_t whole = path[0] == '/' ? kmi_path("%s", path) : kmi_path("%s/%s", inputs->folder, path);
    kmi_text_t content = {0};
    struct stat facts, link;
    bool may_defy = was_read && !(inputs->library && after_prefix(path, inputs->library));
    if (kmi_read_file(whole.text, &content, &facts)) {
        fingerprints->doubtful |=
            changed_since(facts.st_ctim, inputs->started) || lstat(whole.text, &link) != 0 ||
            changed_since(link.st_ctim, inputs->started) || (may_defy && kmi_defies_caching(&content));
    } else {
        fingerprints->doubtful |= was_read;
    }
    kmi_text_free(&content);
}

/* A quoted name is looked for beside the file that includes it, then in the kernel folder, and last among
 * our headers and the compiler's. So a file found in a later place is shadowed by one in an earlier. */
typedef struct {
    kmi_words_t places;    /* of the user's headers; each is empty or ends in a slash */
    kmi_words_t spellings; /* what an #include may have said */
} searches_t;

static void note_search(searches_t *searches, const char *path, const kmi_inputs_t *inputs) {
    const char *own = after_prefix(path, inputs->workshop);
    const char *standard = path[0] == '/' ? strstr(own ? own - 1 : path, "/include") : NULL;
    const char *spelling = standard ? strchr(standard + 1, '/') : NULL;
    if (spelling) {
        add_once(&searches->spellings, spelling + 1);
    }
    if (path[0] != '/') {
        add_once(&searches->spellings, path);
    }
    const char *slash = strrchr(path, '/');
    if (slash && !own && !(standard && strstr(path, "/gcc/"))) {
        kmi_path_t place = kmi_path("%.*s", (int)(slash + 1 - path), path);
        add_once(&searches->places, place.text);
    }
}

static void fingerprint_shadows(kmi_fingerprints_t *fingerprints, const kmi_inputs_t *inputs,
                                const kmi_words_t *read) {
    searches_t searches = {0};
    kmi_words_add(&searches.places, "%s", "");
    for (const char *path = NULL; (path = kmi_words_next(read, path));) {
        note_search(&searches, path, inputs);
    }
    for (const char *place = NULL; (place = kmi_words_next(&searches.places, place));) {
        for (const char *spelling = NULL; (spelling = kmi_words_next(&searches.spellings, spelling));) {
            kmi_path_t shadow = kmi_path("%s%s", place, spelling);
            if (!kmi_words_have(read, shadow.text)) {
                fingerprint_input(fingerprints, inputs, shadow.text, false);
            }
        }
    }
    fingerprints->doubtful |= searches.places.packed.cut_short || searches.spellings.packed.cut_short;
    kmi_words_free(&searches.places);
    kmi_words_free(&searches.spellings);
}

void kmi_fingerprint_inputs(kmi_fingerprints_t *fingerprints, const kmi_inputs_t *inputs) {
    kmi_words_t read = {0};
    fingerprints->doubtful |= !read_prerequisites(inputs->compiler_list, &read);
    fingerprint_shadows(fingerprints, inputs, &read);
    fingerprints->doubtful |= !read_prerequisites(inputs->assembler_list, &read);
    for (const char *path = NULL; (path = kmi_words_next(&read, path));) {
        /* The assembler lists the source's name whether or not it opened a file of that name. */
        if (strcmp(path, inputs->file) == 0) {
            kmi_fingerprint_file(fingerprints, KMI_BY_CONTENT, inputs->folder, path);
        } else if (!after_prefix(path, inputs->workshop)) {
            fingerprint_input(fingerprints, inputs, path, true);
        }
    }
    kmi_words_free(&read);
}
