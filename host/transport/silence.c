#include "host/transport/silence.h"

#include "host/base/error.h"

_Thread_local kmi_lender_t *kmi_lender;

km_status_t kmi_give_up_on(const char *card) {
    return KMI_ERROR(KM_ERROR_INTERRUPTED, "the call was interrupted while card %s was not answering", card);
}
