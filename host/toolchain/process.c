#include "host/toolchain/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/error.h"
#include "host/base/interrupt.h"
#include "host/base/numbers.h"

void kmi_words_add(kmi_words_t *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kmi_text_add_list(&words->packed, format, arguments);
    va_end(arguments);
    kmi_text_append(&words->packed, "", 1);
    words->count++;
}

const char *kmi_words_next(const kmi_words_t *words, const char *word) {
    size_t offset = word ? word - words->packed.bytes + strlen(word) + 1 : 0;
    return offset < words->packed.length ? words->packed.bytes + offset : NULL;
}

bool kmi_words_have(const kmi_words_t *words, const char *word) {
    const char *at = kmi_words_next(words, NULL);
    while (at && strcmp(at, word) != 0) {
        at = kmi_words_next(words, at);
    }
    return at != NULL;
}

void kmi_words_free(kmi_words_t *words) {
    kmi_text_free(&words->packed);
    words->count = 0;
}

static char **as_array(const kmi_words_t *words) {
    char **array = words->packed.cut_short ? NULL : calloc(words->count + 1, sizeof *array);
    for (size_t index = 0; array && index < words->count; index++) {
        array[index] = (char *)kmi_words_next(words, index > 0 ? array[index - 1] : NULL);
    }
    return array;
}

static bool is_withheld(const char *variable) {
    static const char *const beginnings[] = {
        "CPATH=",
        "C_INCLUDE_PATH=",
        "CPLUS_INCLUDE_PATH=",
        "COMPILER_PATH=",
        "LIBRARY_PATH=",
        "GCC_",
        "GNUTARGET=",
        "DEPENDENCIES_OUTPUT=",
        "SUNPRO_DEPENDENCIES=",
        "LDEMULATION=",
        "LD_PRELOAD=",
        "LC_ALL=",
        "LANGUAGE=",
        "TMPDIR=",
        "PWD=",
    };
    for (size_t index = 0; index < KMI_COUNT(beginnings); index++) {
        if (strncmp(variable, beginnings[index], strlen(beginnings[index])) == 0) {
            return true;
        }
    }
    return false;
}

static kmi_words_t make_environment(const char *scratch) {
    kmi_words_t variables = {0};
    for (char **variable = environ; variable && *variable; variable++) {
        if (!is_withheld(*variable)) {
            kmi_words_add(&variables, "%s", *variable);
        }
    }
    kmi_words_add(&variables, "LC_ALL=C");
    kmi_words_add(&variables, "TMPDIR=%s", scratch);
    /* GCC records this name of its directory, so a binary does not depend on where its folder is. */
    kmi_words_add(&variables, "PWD=/proc/self/cwd");
    return variables;
}

/* The child opens its own descriptors, so it does not matter which of ours are closed. */
static int spawn(char **arguments, char **variables, kmi_surroundings_t surroundings, pid_t *out) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    bool prepared = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
                    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, surroundings.log,
                                                     O_WRONLY | O_CREAT | O_TRUNC, 0600) == 0 &&
                    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0 &&
                    posix_spawn_file_actions_addchdir_np(&actions, surroundings.folder) == 0;
    int number =
        prepared ? posix_spawn(out, arguments[0], &actions, &attributes, arguments, variables) : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

km_status_t kmi_process_start(const kmi_words_t *words, kmi_surroundings_t surroundings, pid_t *out) {
    kmi_words_t environment = make_environment(surroundings.scratch);
    char **arguments = as_array(words);
    char **variables = as_array(&environment);
    int number =
        arguments && arguments[0] && variables ? spawn(arguments, variables, surroundings, out) : ENOMEM;
    free(arguments);
    free(variables);
    kmi_words_free(&environment);
    if (number == 0) {
        return KM_OK;
    }
    if (number == E2BIG) {
        return KMI_ERROR(KM_ERROR_COMPILE, "the program's defines do not fit on the compiler's command line; "
                                           "put the long ones in a header");
    }
    errno = number;
    kmi_set_system_error("cannot start %s", kmi_text_string(&words->packed));
    return number == ENOMEM ? KM_ERROR_MEMORY : number == ENOEXEC ? KM_ERROR_COMPILE : KM_ERROR_SYSTEM;
}

/* False if the thread is interrupted first. Without a descriptor for the process it cannot be. */
static bool await_end(pid_t process) {
    if (!kmi_interrupt_flag()) {
        return true;
    }
    struct pollfd ending = {.fd = (int)syscall(SYS_pidfd_open, process, 0), .events = POLLIN};
    bool interrupted = false;
    while (ending.fd >= 0 && !interrupted && poll(&ending, 1, KMI_INTERRUPT_MILLISECONDS) <= 0) {
        interrupted = kmi_check_interrupt() != KM_OK;
    }
    if (ending.fd >= 0) {
        close(ending.fd);
    }
    return !interrupted;
}

int kmi_process_finish(pid_t process) {
    int status = 0;
    bool interrupted = !await_end(process);
    if (interrupted) {
        kill(process, SIGKILL);
    }
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return interrupted ? KMI_PROCESS_INTERRUPTED : status;
}
