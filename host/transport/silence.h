/* What a thread does while a card's server keeps it waiting for an answer.
 *
 * A thread that asks with a lock held has a lender. It lends the lock out until the answer has come, and
 * never gives a question up, since its work would be left half done. Any other thread gives up with
 * KM_ERROR_INTERRUPTED if it is interrupted and the server is silent. */
#ifndef KMI_SILENCE_H
#define KMI_SILENCE_H

#include <stdbool.h>

#include <komorebi/host/status.h>

#include "host/base/clock.h"

#define KMI_LEND_AFTER (10 * KMI_MILLISECOND)

/* Far longer than a busy server takes, since a thread that cleans up after Ctrl-C is still interrupted. */
#define KMI_SILENT_AFTER (200 * KMI_MILLISECOND)

typedef struct kmi_lender {
    void (*set_lent)(struct kmi_lender *lender, bool lent);
} kmi_lender_t;

extern _Thread_local kmi_lender_t *kmi_lender; /* or NULL */

/* Words the error, and gives KM_ERROR_INTERRUPTED. */
km_status_t kmi_give_up_on(const char *card);

#endif
