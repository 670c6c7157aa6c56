/* The end of operations, submissions and handles. */
#ifndef KMI_FINISH_H
#define KMI_FINISH_H

#include "host/schedule/submission.h"

/* The one way out for an operation, wherever it is and however it ends. With the last of them goes the
 * submission, which may be gone afterwards. A cancelled one is put aside until the one that failed has ended.
 */
void kmi_finish(km_session_t *session, kmi_operation_t *operation);

/* Ends the marks before which nothing is unfinished. */
void kmi_end_marks(km_session_t *session);

/* km_session_release. */
km_status_t kmi_release_handle(km_session_t *session, km_handle_t handle);

#endif
