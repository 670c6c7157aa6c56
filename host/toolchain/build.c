#include "host/toolchain/build.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/toolchain/binary.h"
#include "host/toolchain/compiler.h"
#include "host/toolchain/diagnostics.h"
#include "host/toolchain/inputs.h"
#include "host/toolchain/options.h"
#include "host/toolchain/picolibc.h"
#include "host/toolchain/process.h"
#include "host/toolchain/source.h"
#include "host/toolchain/subscripts.h"
#include "host/toolchain/warnings.h"

typedef struct {
    const kmi_unit_t *unit;
    const char *file;
    kmi_text_t source;
    kmi_words_t options; /* those that hold no temporary path */
    kmi_digest_t key;
    kmi_text_t result; /* the binary, the warnings, and the binary's size in four bytes */
    kmi_path_t bench;  /* where the copy of the source lies, and what is made from it */
    pid_t process, subscript_process;
    bool with_picolibc;
} job_t;

typedef struct {
    kmi_recipe_t *recipe;
    const kmi_unit_t *alone; /* a launched kernel, in the compute unit's place; or NULL */
    kmi_words_t *headers;
    kmi_picolibc_t picolibc;
    kmi_workshop_t workshop;
    kmi_compiler_t compiler;
    struct timespec started;
    job_t jobs[KMI_UNITS];
    kmi_text_t complaints;
    bool interrupted;
} build_t;

/* The cores of a program that has only a thread still need one kernel, to finish commands. */
static const char idle_writer[] = "#include <komorebi/device/writer.h>\n"
                                  "static bool idle(const km_command_t *command) { return command; }\n"
                                  "void kernel_main(void) { km_writer_run(idle); }\n";

static km_status_t read_sources(build_t *build) {
    kmi_recipe_t *recipe = build->recipe;
    bool any = false;
    if (recipe->folder && access(recipe->folder, X_OK) != 0) {
        kmi_set_system_error("program \"%s\" has lost its kernel folder %s", recipe->name, recipe->folder);
        return KM_ERROR_ARGUMENT;
    }
    if (build->alone) {
        build->jobs[KM_COMPUTE].unit = build->alone;
        build->jobs[KM_COMPUTE].file = build->alone->file;
        return kmi_read_source(recipe, KM_COMPUTE, &build->jobs[KM_COMPUTE].source);
    }
    for (size_t unit = 0; unit < KMI_UNITS; unit++) {
        build->jobs[unit].unit = &kmi_units[unit];
        KMI_TRY(kmi_read_source(recipe, unit, &build->jobs[unit].source));
        build->jobs[unit].file = kmi_unit_file(recipe, unit);
        any |= unit < KMI_ROLES && build->jobs[unit].source.bytes != NULL;
    }
    if (!any && build->jobs[KMI_THREAD_UNIT].source.bytes) {
        kmi_text_add(&build->jobs[KM_WRITER].source, "%s", idle_writer);
        return build->jobs[KM_WRITER].source.cut_short ? KMI_OUT_OF_MEMORY("a kernel's source") : KM_OK;
    }
    if (!any) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "program \"%s\" has no kernel: put reader.c, compute.c or writer.c in %s, or call "
                         "km_program_source",
                         recipe->name, recipe->folder ? recipe->folder : "a kernel folder");
    }
    return KM_OK;
}

/* The key leaves out the folder, so that a copy of it finds the same entry. If the entry there was made with
 * other headers, this folder gets one of its own rather than take turns with the other. */
static km_status_t look_up(const build_t *build, job_t *job, kmi_digest_t key) {
    const kmi_recipe_t *recipe = build->recipe;
    kmi_choose_options(&job->options, recipe, job->unit, recipe->cpp[job - build->jobs]);
    if (job->options.packed.cut_short) {
        return KMI_OUT_OF_MEMORY("the compiler's options");
    }
    kmi_digest_add(&key, job->options.packed.bytes, job->options.packed.length);
    kmi_digest_add_string(&key, job->file);
    kmi_digest_add(&key, job->source.bytes, job->source.length);
    if (kmi_cache_get(key, recipe->folder, &job->result) == KMI_CACHE_OUTDATED) {
        kmi_digest_add_string(&key, recipe->folder ? recipe->folder : "");
        kmi_cache_get(key, recipe->folder, &job->result);
    }
    job->key = key;
    if (build->headers) {
        kmi_text_free(&job->result);
    }
    return KM_OK;
}

static kmi_path_t bench_file(const job_t *job, const char *ending) {
    return kmi_path("%s/%s%s", job->bench.text, job->file, ending);
}

/* The compiler looks for "../x.h" beside the copy before it tries the kernel folder. So the copy lies as deep
 * in the workshop as that folder lies under the root, and no such name leads out to a stranger's file. */
static km_status_t set_bench(const build_t *build, job_t *job) {
    kmi_path_t name = kmi_path("%zu", (size_t)(job - build->jobs));
    for (const char *at = build->recipe->folder; at && (at = strchr(at, '/')); at++) {
        name = kmi_path("%s/_", name.text);
    }
    job->bench = kmi_workshop_file(&build->workshop, name.text);
    name = kmi_path("%s/%s", name.text, job->file);
    return kmi_workshop_put(&build->workshop, name.text, job->source.bytes, job->source.length);
}

/* What both runs of the compiler begin with. */
static kmi_words_t common_words(const build_t *build, const job_t *job) {
    const char *workshop = build->workshop.path.text;
    kmi_words_t words = {0};
    kmi_words_add(&words, "%s", build->compiler.driver.text);
    for (const char *option = NULL; (option = kmi_words_next(&job->options, option));) {
        kmi_words_add(&words, "%s", option);
    }
    kmi_words_add(&words, "-I%s/include", workshop);
    kmi_words_add(&words, "-idirafter%s/include/komorebi/device/cpp", workshop);
    kmi_words_add(&words, "-idirafter%s/include/komorebi/device/libc", workshop);
    if (job->with_picolibc) {
        kmi_words_add(&words, "-idirafter%s", build->picolibc.headers.text);
    }
    kmi_words_add(&words, "-include%s/include/prelude.h", workshop);
    kmi_words_add(&words, "%s", bench_file(job, "").text);
    return words;
}

/* Frees the words. */
static km_status_t start_compiler(const build_t *build, const job_t *job, kmi_words_t *words,
                                  const char *log_ending, pid_t *out) {
    const char *folder = build->recipe->folder ? build->recipe->folder : job->bench.text;
    kmi_path_t log = bench_file(job, log_ending);
    km_status_t status =
        kmi_process_start(words, (kmi_surroundings_t){folder, build->workshop.path.text, log.text}, out);
    kmi_words_free(words);
    return status;
}

static km_status_t start_listing(const build_t *build, job_t *job) {
    kmi_words_t words = common_words(build, job);
    kmi_add_subscript_options(&words, bench_file(job, ".checks").text);
    return start_compiler(build, job, &words, ".checks.log", &job->subscript_process);
}

static km_status_t start(const build_t *build, job_t *job) {
    KMI_TRY(job->with_picolibc ? KM_OK : set_bench(build, job));
    const char *workshop = build->workshop.path.text;
    kmi_path_t source = bench_file(job, "");
    kmi_words_t words = common_words(build, job);
    kmi_words_add(&words, "-ffile-prefix-map=%s/include=" KMI_OWN_HEADERS, workshop);
    kmi_words_add(&words, "-ffile-prefix-map=%s/=", job->bench.text);
    kmi_words_add(&words, "-MD");
    kmi_words_add(&words, "-MTkernel");
    kmi_words_add(&words, "-MF%s.read", source.text);
    kmi_words_add(&words, "-Xassembler");
    kmi_words_add(&words, "--MD=%s.assembled", source.text);
    kmi_words_add(&words, "-L%s", workshop);
    kmi_words_add(&words, "-T%s/kernel.ld", workshop);
    kmi_words_add(&words, "-o%s.elf", source.text);
    kmi_words_add(&words, "-xnone");
    if (job->with_picolibc) {
        kmi_words_add(&words, "%s", build->picolibc.archive.text);
    }
    kmi_words_add(&words, "%s", build->compiler.libgcc.text);
    KMI_TRY(start_compiler(build, job, &words, ".log", &job->process));
    return kmi_has_subscripts(job->source.bytes) ? start_listing(build, job) : KM_OK;
}

static void keep(const build_t *build, const job_t *job) {
    kmi_path_t read = bench_file(job, ".read");
    kmi_path_t assembled = bench_file(job, ".assembled");
    kmi_fingerprints_t fingerprints = {
        .doubtful = kmi_defies_caching(&job->source) || kmi_defies_caching(&job->options.packed),
    };
    kmi_fingerprint_inputs(&fingerprints,
                           &(kmi_inputs_t){build->recipe->folder, build->workshop.path.text, job->file,
                                           read.text, assembled.text, build->started,
                                           job->with_picolibc ? build->picolibc.headers.text : NULL});
    if (job->with_picolibc) {
        kmi_fingerprint_file(&fingerprints, KMI_BY_STAMP, NULL, build->picolibc.archive.text);
    }
    kmi_cache_put(job->key, &fingerprints, &job->result);
    kmi_text_free(&fingerprints.records);
}

static void complain(build_t *build, const job_t *job, const kmi_text_t *words, int ending) {
    kmi_text_t *complaints = &build->complaints;
    kmi_text_add(complaints, "%s%s of %s \"%s\" did not build:%s", complaints->length > 0 ? "\n" : "",
                 job->file, build->alone ? "kernel" : "program", build->recipe->name, kmi_text_string(words));
    if (WIFSIGNALED(ending)) {
        kmi_text_add(complaints, "\n%s was ended by signal %d", build->compiler.driver.text,
                     WTERMSIG(ending));
    } else if (words->length == 0) {
        kmi_text_add(complaints, "\n%s made no RISC-V binary, and did not say why",
                     build->compiler.driver.text);
    }
    if (kmi_wants_picolibc(kmi_text_string(words))) {
        kmi_text_add(complaints,
                     "\nKernels take <math.h> and <string.h> from picolibc: " KMI_PICOLIBC_REMEDY ".");
    } else if (build->alone && strstr(kmi_text_string(words), "required symbol")) {
        kmi_text_add(complaints, "\nThe source must define void %s(...), not static or inline.",
                     job->unit->entry);
    } else {
        kmi_add_remedies(complaints, kmi_text_string(words));
    }
}

/* Whether the job runs again, now with picolibc. */
static bool retry(build_t *build, job_t *job, const kmi_text_t *words) {
    if (job->with_picolibc || !kmi_wants_picolibc(kmi_text_string(words)) ||
        !kmi_find_picolibc(&build->picolibc)) {
        return false;
    }
    job->with_picolibc = true;
    start(build, job);
    return job->process > 0;
}

static void finish(build_t *build, job_t *job) {
    int ending = kmi_process_finish(job->process);
    kmi_path_t log = bench_file(job, ".log");
    kmi_path_t made = bench_file(job, ".elf");
    kmi_text_t output = {0};
    kmi_text_t words = {0};
    kmi_read_file(log.text, &output, NULL);
    if (job->subscript_process == 0 && kmi_warnings_need_listing(kmi_text_string(&output))) {
        start_listing(build, job); /* without it, the warning stays one */
    }
    if (job->subscript_process > 0 && kmi_process_finish(job->subscript_process) == KMI_PROCESS_INTERRUPTED) {
        ending = KMI_PROCESS_INTERRUPTED;
    }
    build->interrupted |= ending == KMI_PROCESS_INTERRUPTED;
    job->process = job->subscript_process = 0;
    if (build->headers) {
        kmi_path_t read = bench_file(job, ".read");
        kmi_list_headers(build->headers, read.text, build->workshop.path.text);
    }
    kmi_path_t listing = bench_file(job, ".checks");
    bool fatal =
        kmi_promote_warnings(&output, listing.text) || kmi_add_subscript_errors(&output, listing.text);
    kmi_add_compiler_words(&words, kmi_text_string(&output), build->workshop.path.text, job->bench.text);
    if (ending == 0 && !fatal && kmi_read_file(made.text, &job->result, NULL) &&
        kmi_is_binary(job->result.bytes, job->result.length)) {
        uint32_t size = job->result.length;
        kmi_text_append(&job->result, kmi_text_string(&words), words.length);
        kmi_text_append(&job->result, &size, sizeof size);
        keep(build, job);
    } else if (!build->interrupted && !retry(build, job, &words)) {
        complain(build, job, &words, ending);
    }
    kmi_text_free(&output);
    kmi_text_free(&words);
}

static km_status_t compile_misses(build_t *build) {
    km_status_t status = KM_OK;
    bool equipped = false;
    for (job_t *job = build->jobs; job < build->jobs + KMI_UNITS && status == KM_OK; job++) {
        if (job->source.bytes && !job->result.bytes) {
            if (!equipped) {
                KMI_TRY(kmi_workshop_equip(&build->workshop,
                                           build->alone ? &kmi_launcher_elf : &kmi_runtime_elf));
                clock_gettime(CLOCK_REALTIME_COARSE, &build->started);
                equipped = true;
            }
            status = start(build, job);
        }
    }
    for (job_t *job = build->jobs; job < build->jobs + KMI_UNITS; job++) {
        while (job->process > 0) {
            finish(build, job);
        }
    }
    if (status == KM_OK && build->interrupted) {
        return KM_ERROR_INTERRUPTED;
    }
    if (status == KM_OK && (build->complaints.length > 0 || build->complaints.cut_short)) {
        return KMI_ERROR(KM_ERROR_COMPILE, "%s", kmi_text_string(&build->complaints));
    }
    return status;
}

static km_status_t hand_over(job_t *job, kmi_text_t *binary, kmi_text_t *warnings) {
    uint32_t size;
    if (job->result.cut_short || job->result.length < sizeof size) {
        return KMI_OUT_OF_MEMORY("a kernel's binary");
    }
    size_t end = job->result.length - sizeof size;
    memcpy(&size, job->result.bytes + end, sizeof size);
    size = kmi_least(size, end);
    if (end > size) {
        kmi_text_append(warnings, job->result.bytes + size, end - size);
    }
    *binary = job->result;
    binary->length = size;
    binary->bytes[size] = '\0';
    job->result = (kmi_text_t){0};
    return KM_OK;
}

static km_status_t run(build_t *build) {
    KMI_TRY(read_sources(build));
    KMI_TRY(kmi_compiler_find(&build->workshop, &build->compiler));
    kmi_digest_t common = kmi_equipment_digest();
    kmi_digest_add(&common, &build->compiler.identity, sizeof build->compiler.identity);
    for (size_t unit = 0; unit < KMI_UNITS; unit++) {
        if (build->jobs[unit].source.bytes) {
            KMI_TRY(look_up(build, &build->jobs[unit], common));
        }
    }
    KMI_TRY(compile_misses(build));
    for (size_t unit = 0; unit < KMI_UNITS; unit++) {
        if (build->jobs[unit].source.bytes) {
            KMI_TRY(hand_over(&build->jobs[unit], &build->recipe->binaries[unit], &build->recipe->warnings));
        }
    }
    return KM_OK;
}

static km_status_t build_units(kmi_recipe_t *recipe, const kmi_unit_t *alone, kmi_words_t *headers) {
    build_t *build = calloc(1, sizeof *build);
    if (!build) {
        return KMI_OUT_OF_MEMORY("a kernel build");
    }
    build->recipe = recipe;
    build->alone = alone;
    build->headers = headers;
    km_status_t status = run(build);
    kmi_workshop_close(&build->workshop);
    for (job_t *job = build->jobs; job < build->jobs + KMI_UNITS; job++) {
        kmi_text_free(&job->source);
        kmi_words_free(&job->options);
        kmi_text_free(&job->result);
    }
    kmi_text_free(&build->complaints);
    free(build);
    return status;
}

km_status_t kmi_build(kmi_recipe_t *recipe) {
    return recipe->bundled ? KM_OK : build_units(recipe, NULL, NULL);
}

km_status_t kmi_build_launched(kmi_recipe_t *recipe, const char *file, const char *entry,
                               kmi_words_t *headers) {
    kmi_unit_t unit = {.name = "launched", .file = file, .macro = "KM_LAUNCHED", .entry = entry};
    kmi_path_t entry_macro = kmi_path("-DKMI_ENTRY=\"%s\"", entry ? entry : "");
    const char *const options[] = {
        "-ftrack-macro-expansion=0", /* errors point at the user's line, not into our macros */
        "-Werror=incompatible-pointer-types",
        /* A constant may have no use but in KM_SHAPE, which does not count as one. */
        "-fno-eliminate-unused-debug-types", "-fno-eliminate-unused-debug-symbols", entry_macro.text,
        "-xc", /* the file may have any ending */
        NULL};
    recipe->further_options = options;
    km_status_t status = build_units(recipe, &unit, headers);
    recipe->further_options = NULL;
    return status;
}
