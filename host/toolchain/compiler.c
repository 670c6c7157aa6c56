#include "host/toolchain/compiler.h"

#include <string.h>
#include <unistd.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/toolchain/cache.h"
#include "host/toolchain/process.h"

#define REMEDY \
    "install the package gcc-riscv64-unknown-elf (on Debian: sudo apt-get install gcc-riscv64-unknown-elf)"

static bool take_if_runnable(kmi_path_t path, kmi_path_t *out) {
    struct stat facts;
    kmi_path_t here;
    if (stat(path.text, &facts) != 0 || !S_ISREG(facts.st_mode) || access(path.text, X_OK) != 0) {
        return false;
    }
    /* Links stay as they are: some wrappers go by the name they are called by. */
    *out = path.text[0] != '/' && getcwd(here.text, sizeof here.text)
               ? kmi_path("%s/%s", here.text, path.text)
               : path;
    return true;
}

static bool search_path(const char *const *names, size_t count, kmi_path_t *out) {
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/local/bin:/usr/bin:/bin"; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        for (size_t index = 0; index < count && length > 0; index++) {
            if (take_if_runnable(kmi_path("%.*s/%s", length, at, names[index]), out)) {
                return true;
            }
        }
        at += length;
    }
    return false;
}

bool kmi_find_program(const char *name, kmi_path_t *out) {
    return strchr(name, '/') ? take_if_runnable(kmi_path("%s", name), out) : search_path(&name, 1, out);
}

static km_status_t find_driver(kmi_path_t *out) {
    static const char *const names[] = {"riscv64-unknown-elf-gcc", "riscv32-unknown-elf-gcc",
                                        "riscv64-elf-gcc", "riscv32-elf-gcc", "riscv-none-elf-gcc"};
    const char *chosen = getenv("KOMOREBI_CC");
    if (chosen && chosen[0]) {
        return kmi_find_program(chosen, out)
                   ? KM_OK
                   : KMI_ERROR(
                         KM_ERROR_COMPILE,
                         "KOMOREBI_CC is \"%s\", which is no program that can be run; give the path of a "
                         "RISC-V GCC with no options, or unset it and " REMEDY,
                         chosen);
    }
    return search_path(names, KMI_COUNT(names), out)
               ? KM_OK
               : KMI_ERROR(KM_ERROR_COMPILE,
                           "kernels need a RISC-V cross compiler, and none is on PATH; " REMEDY
                           ", or name one in KOMOREBI_CC");
}

/* libgcc is not built for the kernels' whole -march, so the questions are about the part that it has. */
static km_status_t ask_all(kmi_workshop_t *workshop, const kmi_compiler_t *compiler,
                           const char *const *options, kmi_path_t *answers, size_t count) {
    kmi_words_t commands[KMI_MOST_AT_ONCE] = {0};
    kmi_text_t outputs[KMI_MOST_AT_ONCE] = {0};
    for (size_t index = 0; index < count; index++) {
        kmi_words_add(&commands[index], "%s", compiler->driver.text);
        kmi_words_add(&commands[index], "-march=rv32im");
        kmi_words_add(&commands[index], "-mabi=ilp32");
        kmi_words_add(&commands[index], "%s", options[index]);
    }
    km_status_t status = kmi_workshop_run_all(workshop, commands, outputs, count);
    for (size_t index = 0; index < count; index++) {
        const char *text = kmi_text_string(&outputs[index]);
        answers[index] = kmi_path("%.*s", (int)strcspn(text, "\n"), text);
        kmi_text_free(&outputs[index]);
    }
    return status;
}

km_status_t kmi_compiler_ask(kmi_workshop_t *workshop, const kmi_compiler_t *compiler, const char *option,
                             kmi_path_t *answer) {
    return ask_all(workshop, compiler, &option, answer, 1);
}

static km_status_t refuse(const kmi_compiler_t *compiler, const char *part, const kmi_path_t *answer) {
    return KMI_ERROR(KM_ERROR_COMPILE,
                     "%s is not a GCC for 32-bit RISC-V: asked for its %s, it said \"%s\"; " REMEDY
                     ", or name another in KOMOREBI_CC",
                     compiler->driver.text, part, answer->text);
}

km_status_t kmi_compiler_tool(kmi_workshop_t *workshop, const kmi_compiler_t *compiler, const char *name,
                              kmi_path_t *out) {
    kmi_path_t option = kmi_path("-print-prog-name=%s", name);
    kmi_path_t answer;
    KMI_TRY(kmi_compiler_ask(workshop, compiler, option.text, &answer));
    return kmi_find_program(answer.text, out) ? KM_OK : refuse(compiler, name, &answer);
}

/* The answers are the identity, and then the path of libgcc. */
static km_status_t interview(kmi_workshop_t *workshop, kmi_compiler_t *compiler, kmi_fingerprints_t *parts,
                             kmi_text_t *answers) {
    static const char *const questions[KMI_MOST_AT_ONCE] = {"-print-libgcc-file-name", "-print-prog-name=cc1",
                                                            "-print-prog-name=as", "-print-prog-name=ld"};
    kmi_path_t said[KMI_COUNT(questions)];
    KMI_TRY(ask_all(workshop, compiler, questions, said, KMI_COUNT(questions)));
    compiler->libgcc = said[0];
    if (compiler->libgcc.text[0] != '/' || access(compiler->libgcc.text, R_OK) != 0) {
        return refuse(compiler, "libgcc", &compiler->libgcc);
    }
    kmi_fingerprint_file(parts, KMI_BY_STAMP, NULL, compiler->libgcc.text);
    for (size_t index = 1; index < KMI_COUNT(questions); index++) {
        kmi_path_t tool;
        if (!kmi_find_program(said[index].text, &tool)) {
            return refuse(compiler, strchr(questions[index], '=') + 1, &said[index]);
        }
        kmi_fingerprint_file(parts, KMI_BY_STAMP, NULL, tool.text);
    }
    kmi_digest_t identity = compiler->identity;
    kmi_digest_add(&identity, parts->records.bytes, parts->records.length);
    kmi_text_append(answers, &identity, sizeof identity);
    kmi_text_add(answers, "%s", compiler->libgcc.text);
    return parts->records.cut_short || answers->cut_short ? KMI_OUT_OF_MEMORY("a kernel build") : KM_OK;
}

km_status_t kmi_compiler_find(kmi_workshop_t *workshop, kmi_compiler_t *out) {
    KMI_TRY(find_driver(&out->driver));
    out->identity = kmi_digest(out->driver.text, strlen(out->driver.text));
    kmi_digest_add_stamp(&out->identity, out->driver.text);

    /* A wrapper may look for the real compiler on PATH, so the answers hold for this PATH only. */
    kmi_digest_t key = out->identity;
    const char *folders = getenv("PATH");
    kmi_digest_add_string(&key, folders ? folders : "");
    kmi_text_t answers = {0};
    km_status_t status = KM_OK;
    if (kmi_cache_get(key, NULL, &answers) != KMI_CACHE_HIT || answers.length <= sizeof out->identity) {
        kmi_fingerprints_t parts = {0};
        kmi_text_free(&answers);
        status = interview(workshop, out, &parts, &answers);
        if (status == KM_OK) {
            kmi_cache_put(key, &parts, &answers);
        }
        kmi_text_free(&parts.records);
    }
    if (status == KM_OK) {
        memcpy(&out->identity, answers.bytes, sizeof out->identity);
        out->libgcc = kmi_path("%s", answers.bytes + sizeof out->identity);
    }
    kmi_text_free(&answers);
    return status;
}
