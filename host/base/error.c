#include "host/base/error.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static _Thread_local kmi_error_t last;
static _Thread_local int mutings;
static pthread_key_t cleanup_key;
static bool have_cleanup_key;

static void forget(void *unused) {
    (void)unused;
    free(last.long_form);
    free(last.findings);
    last.long_form = NULL;
    last.findings = NULL;
    last.finding_count = 0;
}

static void create_cleanup_key(void) { have_cleanup_key = pthread_key_create(&cleanup_key, forget) == 0; }

static void free_at_thread_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_cleanup_key);
    if (have_cleanup_key) {
        pthread_setspecific(cleanup_key, &last);
    }
}

KMI_PRINTF(1, 0) static void set_error(const char *format, va_list arguments) {
    if (mutings) {
        return;
    }
    char short_form[sizeof last.short_form];
    kmi_text_t long_form = {0};
    va_list again;
    va_copy(again, arguments);
    if (kmi_format(short_form, sizeof short_form, format, again) >= (int)sizeof short_form) {
        kmi_text_add_list(&long_form, format, arguments);
        free_at_thread_exit();
    }
    va_end(again);
    forget(NULL);
    memcpy(last.short_form, short_form, strlen(short_form) + 1);
    last.long_form = long_form.bytes;
}

void kmi_mute_errors(bool muted) { mutings += muted ? 1 : -1; }

void kmi_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(format, arguments);
    va_end(arguments);
}

void kmi_set_system_error(const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    set_error(format, arguments);
    va_end(arguments);
    const char *words = strerrordesc_np(number); /* strerror's would be in the locale's language */
    kmi_set_error("%s: %s", km_last_error(), words ? words : "Unknown error");
}

static const char *keep_string(char **room, const char *string) {
    char *kept = *room;
    *room = stpcpy(kept, string) + 1;
    return kept;
}

void kmi_set_findings(const km_finding_t *findings, uint32_t count) {
    if (mutings) {
        return;
    }
    size_t bytes = count * sizeof *findings;
    for (uint32_t index = 0; index < count; index++) {
        bytes += strlen(findings[index].file) + strlen(findings[index].text) + 2;
    }
    free(last.findings);
    last.findings = count > 0 ? malloc(bytes) : NULL;
    last.finding_count = last.findings ? count : 0;
    if (!last.findings) {
        return;
    }
    free_at_thread_exit();
    char *room = (char *)(last.findings + count);
    for (uint32_t index = 0; index < count; index++) {
        last.findings[index] = findings[index];
        last.findings[index].file = keep_string(&room, findings[index].file);
        last.findings[index].text = keep_string(&room, findings[index].text);
    }
}

kmi_error_t kmi_take_error(void) {
    kmi_error_t error = last;
    last = (kmi_error_t){0};
    return error;
}

void kmi_settle_error(kmi_error_t error, bool adopt) {
    if (adopt && !mutings) {
        forget(NULL);
        free_at_thread_exit();
        last = error;
    } else {
        free(error.long_form);
        free(error.findings);
    }
}

const char *km_last_error(void) { return last.long_form ? last.long_form : last.short_form; }

const km_finding_t *km_last_finding(uint32_t index) {
    return index < last.finding_count ? &last.findings[index] : NULL;
}
