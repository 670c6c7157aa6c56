/* What can be wrong with a command, wherever it comes from. Nothing here needs the lock. Each check gives
 * KM_ERROR_ARGUMENT, with the value and the valid range. */
#ifndef KMI_COMMAND_CHECK_H
#define KMI_COMMAND_CHECK_H

#include <komorebi/komorebi.h>

#include "host/base/text.h"

km_status_t kmi_check_group(km_range_t group, uint32_t cores);
km_status_t kmi_check_all_but_group(const km_command_t *command);
km_status_t kmi_check_deadline(double seconds);

/* Adds the words of kmi_check_all_but_group, if that would refuse the command. */
bool kmi_word_bad_command(kmi_text_t *text, const km_command_t *command);

#endif
