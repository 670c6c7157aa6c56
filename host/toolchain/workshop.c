#include "host/toolchain/workshop.h"

#include <signal.h>
#include <string.h>

#include "host/base/error.h"
#include "host/base/numbers.h"
#include "host/toolchain/binary.h"
#include "host/toolchain/embedded.h"

/* Comes before each kernel. Bare-metal GCC makes uint32_t a long, which would refuse "%u" and pointers to
 * unsigned in code that the host accepts. Both types are 32 bits wide, so calls are the same either way. */
static const char prelude[] =
    "#undef __INT32_TYPE__\n#define __INT32_TYPE__ int\n"
    "#undef __UINT32_TYPE__\n#define __UINT32_TYPE__ unsigned int\n"
    "#undef __INT32_MAX__\n#define __INT32_MAX__ 0x7fffffff\n"
    "#undef __UINT32_MAX__\n#define __UINT32_MAX__ 0xffffffffU\n"
    "#undef __INT32_C\n#define __INT32_C(value) value\n"
    "#undef __UINT32_C\n#define __UINT32_C(value) value##U\n"
    "#define __thread _Pragma(\"GCC error \\\"kernels have no thread-local variables\\\"\")\n"
    "#define _Thread_local __thread\n"
    "#ifdef __cplusplus\n#include <komorebi/device/cpp/support.hpp>\n#endif\n";

km_status_t kmi_workshop_open(kmi_workshop_t *workshop) {
    const char *candidates[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t index = 0; index < KMI_COUNT(candidates) && !workshop->path.text[0]; index++) {
        kmi_path_t parent;
        if (candidates[index] && realpath(candidates[index], parent.text)) {
            workshop->path = kmi_path("%s/komorebi-XXXXXX", parent.text);
            if (!mkdtemp(workshop->path.text)) {
                workshop->path.text[0] = '\0';
            }
        }
    }
    if (!workshop->path.text[0]) {
        return KMI_SYSTEM_ERROR("cannot create a folder to build kernels in; set TMPDIR to a writable one");
    }
    return KM_OK;
}

km_status_t kmi_workshop_put(const kmi_workshop_t *workshop, const char *name, const void *bytes,
                             size_t size) {
    kmi_path_t path = kmi_workshop_file(workshop, name);
    if (!kmi_create_file(path.text, bytes, size)) {
        return KMI_SYSTEM_ERROR("cannot write %s for a kernel build; set TMPDIR to a folder with room",
                                path.text);
    }
    return KM_OK;
}

static km_status_t put_stand_ins(const kmi_workshop_t *workshop, const kmi_embedded_t *resident) {
    kmi_binary_t runtime;
    KMI_TRY(kmi_binary_open_embedded(&runtime, resident));
    kmi_text_t script = {0};
    kmi_text_add(&script,
                 "kmi_code_stand_in = %#x;\nkmi_data_stand_in = %#x;\nkmi_unloaded_stand_in = %#x;\n",
                 KMI_CODE_STAND_IN, KMI_DATA_STAND_IN, KMI_UNLOADED_STAND_IN);
    for (size_t index = 0; index < runtime.symbol_count; index++) {
        kmi_symbol_t symbol = kmi_binary_symbol(&runtime, index);
        if (kmi_is_runtime_export(&symbol)) {
            kmi_text_add(&script, "PROVIDE(%s = %#x);\n", symbol.name, KMI_RUNTIME_STAND_IN);
        }
    }
    kmi_binary_close(&runtime);
    km_status_t status = script.cut_short
                             ? KMI_OUT_OF_MEMORY("a linker script")
                             : kmi_workshop_put(workshop, "stand-ins.ld", script.bytes, script.length);
    kmi_text_free(&script);
    return status;
}

km_status_t kmi_workshop_equip(kmi_workshop_t *workshop, const kmi_embedded_t *resident) {
    KMI_TRY(kmi_workshop_open(workshop));
    for (const kmi_embedded_t *header = kmi_kernel_headers; header->name; header++) {
        kmi_path_t name = kmi_path("include/%s", header->name);
        KMI_TRY(kmi_workshop_put(workshop, name.text, header->bytes, kmi_embedded_size(header)));
    }
    KMI_TRY(kmi_workshop_put(workshop, "include/prelude.h", prelude, strlen(prelude)));
    KMI_TRY(kmi_workshop_put(workshop, kmi_kernel_script.name, kmi_kernel_script.bytes,
                             kmi_embedded_size(&kmi_kernel_script)));
    return put_stand_ins(workshop, resident);
}

kmi_digest_t kmi_equipment_digest(void) {
    kmi_digest_t digest = kmi_digest(prelude, sizeof prelude);
    kmi_digest_add(&digest, kmi_kernel_script.bytes, kmi_embedded_size(&kmi_kernel_script));
    for (const kmi_embedded_t *header = kmi_kernel_headers; header->name; header++) {
        kmi_digest_add_string(&digest, header->name);
        kmi_digest_add(&digest, header->bytes, kmi_embedded_size(header));
    }
    return digest;
}

static kmi_path_t log_of(const kmi_workshop_t *workshop, size_t index) {
    return kmi_workshop_file(workshop, kmi_path("output-%zu", index).text);
}

km_status_t kmi_workshop_run_all(kmi_workshop_t *workshop, kmi_words_t *commands, kmi_text_t *outputs,
                                 size_t count) {
    km_status_t status = kmi_workshop_open(workshop);
    const char *folder = workshop->path.text;
    pid_t processes[KMI_MOST_AT_ONCE];
    size_t started = 0;
    for (size_t index = 0; index < count; index++) {
        kmi_path_t log = log_of(workshop, index);
        if (status == KM_OK) {
            status = kmi_process_start(&commands[index], (kmi_surroundings_t){folder, folder, log.text},
                                       &processes[index]);
            started += status == KM_OK;
        }
        kmi_words_free(&commands[index]);
    }
    for (size_t index = 0; index < started; index++) {
        kmi_path_t log = log_of(workshop, index);
        if (status == KM_ERROR_INTERRUPTED) {
            kill(processes[index], SIGKILL);
        }
        if (kmi_process_finish(processes[index]) == KMI_PROCESS_INTERRUPTED) {
            status = KM_ERROR_INTERRUPTED;
        } else if (status == KM_OK && !kmi_read_file(log.text, &outputs[index], NULL)) {
            status = KMI_SYSTEM_ERROR("cannot read %s", log.text);
        }
    }
    return status;
}

km_status_t kmi_workshop_run(kmi_workshop_t *workshop, kmi_words_t *words, kmi_text_t *output) {
    return kmi_workshop_run_all(workshop, words, output, 1);
}

void kmi_workshop_close(kmi_workshop_t *workshop) {
    if (workshop->path.text[0]) {
        kmi_remove_tree(workshop->path.text);
        workshop->path.text[0] = '\0';
    }
}
