/* A sync in two halves that do not block. */
#include "host/schedule/session.h"

static km_status_t place_mark(km_session_t *session, km_handle_t *out) {
    kmi_submission_t *mark = NULL;
    KMI_TRY(kmi_submission_create(&session->pool, 1, &mark));
    km_status_t status = kmi_submit(session, mark, out);
    kmi_submission_release(&session->pool, mark);
    return status;
}

km_status_t km_session_mark(km_session_t *session, km_handle_t *out) {
    KMI_REQUIRE(out);
    *out = 0;
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, place_mark(session, out));
}

km_status_t km_session_check(km_session_t *session) {
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    kmi_progress(session);
    return kmi_leave(session, session->closing ? kmi_check_usable(session)
                                               : kmi_report_outstanding(&session->failures, true));
}
