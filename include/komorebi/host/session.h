/* A session holds one card, alone. Part of <komorebi/komorebi.h>. */
#ifndef KOMOREBI_HOST_SESSION_H
#define KOMOREBI_HOST_SESSION_H

#include <komorebi/host/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct km_session km_session_t;

/* Timeouts and deadlines are in seconds of wall-clock time. A timeout of 0 polls, and this has no limit.
 * A negative one, or NaN, is KM_ERROR_ARGUMENT. */
#define KM_FOREVER (__builtin_inf())

/* Opens the card of that name; if `card` is NULL or blank, the one in KOMOREBI_CARD, else "virtual".
 * docs/cards.md lists the names. Blocks while the card starts. The caller owns the session and closes it.
 * Errors: KM_ERROR_NO_CARD, KM_ERROR_BUSY, KM_ERROR_CARD_LOST, KM_ERROR_SYSTEM; KM_ERROR_ARGUMENT for a bad
 * environment variable. */
KM_API km_status_t km_session_open(const char *card, km_session_t **out);

/* How many cores programs have on this card; 0 for NULL. */
KM_API uint32_t km_session_cores(const km_session_t *session);

/* The card's name in its usual spelling, lent until the session closes; empty for NULL. */
KM_API const char *km_session_card(const km_session_t *session);

/* The card's grid, L1 and DRAM. */
KM_API km_status_t km_session_info(const km_session_t *session, km_card_info_t *out);

/* Blocks until all that was submitted before the call has finished. Returns the oldest unreported failure
 * of work that has no handle, or whose handle was released; that reports the others like it too.
 * Other errors: KM_ERROR_TIMEOUT, KM_ERROR_CARD_LOST. */
KM_API km_status_t km_session_sync(km_session_t *session, double timeout_s);

/* What a sync would return now if it did not wait, which reports that failure. Never blocks. */
KM_API km_status_t km_session_check(km_session_t *session);

/* The first half of a close, for a session that other threads may be about to use: calls that are blocked
 * in it, and later ones that would submit or wait, return KM_ERROR_CANCELLED. Nothing is freed, so they may
 * still be made. It cannot be undone. NULL is ignored. */
KM_API void km_session_cancel(km_session_t *session);

/* Cancels all work, and frees the session with its runs and tensors. Calls that are blocked in it return
 * KM_ERROR_CANCELLED; this blocks until they have. Both halves give a silent server up after 3 s, or sooner
 * if km_interrupt_on says so. NULL is ignored. */
KM_API void km_session_close(km_session_t *session);

#ifdef __cplusplus
}
#endif

#endif
