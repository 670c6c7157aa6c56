/* Statuses, and what the library has to say about a failure. Part of <komorebi/komorebi.h>. */
#ifndef KOMOREBI_HOST_STATUS_H
#define KOMOREBI_HOST_STATUS_H

#include <stdio.h>
#include <stdlib.h>

#include <komorebi/command.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KM_VERSION "0.3.0"

typedef enum {
    KM_OK,
    KM_ERROR_ARGUMENT,   /* the call was refused and changed nothing */
    KM_ERROR_NO_CARD,    /* the name is not that of a card that can be opened */
    KM_ERROR_BUSY,       /* the card, the session or the queue is taken */
    KM_ERROR_COMPILE,    /* a kernel did not build */
    KM_ERROR_MEMORY,     /* L1, DRAM or host memory is too small */
    KM_ERROR_TIMEOUT,    /* the wait ended; the work goes on */
    KM_ERROR_DEADLINE,   /* the command ran for too long */
    KM_ERROR_DEADLOCK,   /* none of the command's kernels can go on */
    KM_ERROR_KERNEL,     /* a handler returned false, or a kernel faulted or broke a rule */
    KM_ERROR_CANCELLED,  /* work that it depends on failed, or the session closed */
    KM_ERROR_STOPPED,    /* the run has stopped, or the session belongs to another process */
    KM_ERROR_CARD_LOST,  /* the card stopped answering; close the session */
    KM_ERROR_SYSTEM,     /* the operating system refused something */
    KM_ERROR_INTERRUPTED /* see km_interrupt_on */
} km_status_t;

/* The version of the library that is running, in the form of KM_VERSION. The string is static. */
KM_API const char *km_version(void);

/* The status's name, such as "KM_ERROR_BUSY". The string is static, and never NULL. */
KM_API const char *km_status_name(km_status_t status);

/* This thread's last failure in full: values, limit, remedy. Empty before the first. The library owns the
 * string, which lasts until this thread's next failing call. */
KM_API const char *km_last_error(void);

/* One entry of a failed command's report. Later releases may add fields at the end. */
typedef struct {
    km_range_t cores; /* all of these did the same */
    km_role_t role;
    uint32_t line;    /* 0 if it is not known */
    const char *file; /* the user's source file; empty if it is not known */
    const char *kind; /* a fixed name, such as "page-range" or "waiting"; docs/errors.md lists them */
    const char *text; /* the entry's words, without the core, role and place */
} km_finding_t;

/* The report of this thread's last failure, as data: entry `index`, or NULL past the last. Only failures
 * that kernels caused have entries; a call that reports several gives those of all, the oldest first. They
 * last as long as the string of km_last_error. */
KM_API const km_finding_t *km_last_finding(uint32_t index);

/* Lets Ctrl-C, or another thread, end the calling thread's waits. While `*flag` is not zero, a call of this
 * thread that waits for work, for room, for a program's set-up or for the compiler returns
 * KM_ERROR_INTERRUPTED within some 20 ms. It has then queued nothing and used no handle up, and may be made
 * again; earlier work goes on. Only a reduction stays queued, and its answer is dropped. A call that need not
 * wait succeeds as ever. It also ends a wait for a served card's server that has been silent for 0.2 s;
 * docs/serving.md says what becomes of a call that had begun. The library only reads the flag, which must
 * last until this is called with NULL, or the thread ends. Never blocks. */
KM_API void km_interrupt_on(const volatile int *flag);

/* For small programs: if the call fails, prints the file, the line and km_last_error(), and exits with 1. */
#define KM_CHECK(call) km_check_status((call), __FILE__, __LINE__)

static inline void km_check_status(km_status_t status, const char *file, int line) {
    if (status != KM_OK) {
        fflush(stdout);
        fprintf(stderr, "%s:%d: %s: %s\n", file, line, km_status_name(status), km_last_error());
        exit(1);
    }
}

#ifdef __cplusplus
}
#endif

#endif
