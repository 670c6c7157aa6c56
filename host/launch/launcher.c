#include "host/launch/launcher.h"

#include "host/debugger/debugger.h"
#include "host/execute/cores.h"
#include "host/launch/cores.h"
#include "host/schedule/recovery.h"
#include "host/toolchain/span.h"

static const char *const built_in_names[KMI_BUILT_INS] = {
    [KMI_FILL] = "kmi_fill_tensor", [KMI_COPY] = "kmi_copy_tensor", [KMI_REDUCE] = "kmi_reduce_tensor"};

void kmi_want_code(kmi_launcher_t *launcher, kmi_code_t *code) {
    if (kmi_list_empty(&code->link)) {
        kmi_list_append(&launcher->codes, &kmi_code_retain(code)->link);
    }
}

/* A submitted launch refers to both a code and its executable. A code that only such launches and the
 * launcher refer to can never be launched again, and goes with the last of them. */
static void drop_unreachable_codes(kmi_launcher_t *launcher) {
    KMI_LIST_EACH (kmi_code_t, code, &launcher->codes, link) {
        if (code->references == code->executable->references) {
            code->executable->present = false;
            kmi_list_remove(&code->link);
            kmi_code_release(code);
        }
    }
}

static km_status_t admit_launcher(km_session_t *session) {
    kmi_launcher_t *launcher = kmi_launcher(session);
    if (!launcher->executable) {
        kmi_image_t *image = NULL;
        KMI_TRY(kmi_launcher_image(&image));
        KMI_TRY(kmi_executable_create(image, &launcher->executable));
        for (size_t index = 0; index < KMI_BUILT_INS; index++) {
            launcher->built_ins[index] = kmi_executable_function(launcher->executable, built_in_names[index]);
        }
    }
    return launcher->executable->residency ? KM_OK
                                           : kmi_residency_admit(&session->residency, launcher->executable);
}

static km_status_t admit_code(km_session_t *session, kmi_code_t *code) {
    if (!code->executable->residency) {
        KMI_TRY(kmi_residency_admit(&session->residency, code->executable));
        code->entry = kmi_executable_function(code->executable, code->image->name);
    }
    return KM_OK;
}

/* Kernels that were built ahead of their first launch join too, and all count as one load. One that finds no
 * room says so when it is launched. */
static km_status_t admit_codes(km_session_t *session, kmi_code_t *needed) {
    drop_unreachable_codes(kmi_launcher(session));
    KMI_TRY(needed ? admit_code(session, needed) : KM_OK);
    kmi_mute_errors(true);
    KMI_LIST_EACH (kmi_code_t, code, &kmi_launcher(session)->codes, link) {
        if (code != needed && code->entry == 0 && admit_code(session, code) == KM_OK) {
            kmi_residency_note_use(code->executable);
        }
    }
    kmi_mute_errors(false);
    return KM_OK;
}

static km_status_t admit(km_session_t *session, kmi_code_t *code) {
    kmi_begin_change(session);
    km_status_t status = admit_launcher(session);
    const kmi_executable_t *newcomer = status == KM_OK ? kmi_launcher(session)->executable : NULL;
    status = kmi_note_access(session, status == KM_OK ? admit_codes(session, code) : status);
    km_status_t started = kmi_end_change(session, newcomer);
    kmi_debugger_begin(session->debugger);
    return started != KM_OK ? started : status;
}

/* GDB must know a kernel before it runs, and can be told only while the cores are idle. */
static km_status_t admit_when_idle(km_session_t *session, kmi_code_t *code) {
    KMI_TRY(kmi_hold_card(session));
    km_status_t status = admit(session, code);
    kmi_let_card_go(session);
    return status;
}

static km_status_t join(km_session_t *session, void *code) {
    KMI_TRY(kmi_check_usable(session));
    return (kmi_debugger_wanted() ? admit_when_idle : admit)(session, *(kmi_code_t **)code);
}

static void let_code_go(km_session_t *session, void *code, km_status_t status) {
    (void)session, (void)status;
    kmi_code_release(*(kmi_code_t **)code);
}

/* It may start the cores. */
static km_status_t join_as_errand(km_session_t *session, kmi_code_t *code) {
    kmi_errand_t errand = {join, let_code_go, &code, sizeof(kmi_code_t *), false};
    km_status_t status = kmi_run_errand(session, &errand);
    if (errand.left && code) {
        kmi_code_retain(code);
    }
    return status;
}

km_status_t kmi_ready_launch(km_session_t *session, kmi_dispatch_t *launch) {
    kmi_launcher_t *launcher = NULL;
    kmi_launch_plan_t *plan = kmi_launch_plan(launch);
    kmi_code_t *code = plan->points > 0 ? launch->code : NULL;
    KMI_TRY(kmi_check_usable(session));
    KMI_TRY(kmi_launcher_of(session, &launcher));
    while (!session->residency.launcher || !kmi_cores_run(&session->residency) ||
           (code && !code->executable->residency)) {
        KMI_TRY(join_as_errand(session, code));
    }
    kmi_executable_t *earlier = launch->executable;
    launch->executable = kmi_executable_retain(code ? code->executable : launcher->executable);
    kmi_executable_release(earlier);
    plan->entry = code ? code->entry : launcher->built_ins[launch->built_in];
    return KM_OK;
}

void kmi_launcher_free(kmi_launcher_t *launcher) {
    if (launcher) {
        KMI_LIST_EACH (kmi_code_t, code, &launcher->codes, link) {
            kmi_code_release(code);
        }
        kmi_executable_release(launcher->executable);
        free(launcher);
    }
}

km_status_t kmi_launcher_of(km_session_t *session, kmi_launcher_t **out) {
    if (!session->launcher) {
        kmi_launcher_t *launcher = session->launcher = calloc(1, sizeof *launcher);
        if (!launcher) {
            return KMI_OUT_OF_MEMORY("launches");
        }
        kmi_list_start(&launcher->codes);
        kmi_list_start(&launcher->kernels);
        kmi_list_start(&launcher->lists);
        kmi_list_start(&launcher->downloads);
    }
    *out = session->launcher;
    return KM_OK;
}

km_status_t km_launch_counts(km_session_t *session, km_launch_counts_t *out) {
    KMI_REQUIRE(out);
    *out = (km_launch_counts_t){0};
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    if (session->launcher) {
        *out = session->launcher->counts;
        out->loads = session->residency.loads;
        out->evictions = session->residency.evictions;
        out->resident = kmi_residency_kernels(&session->residency);
    }
    return kmi_leave(session, KM_OK);
}
