#include "host/execute/command_check.h"

#include "host/base/error.h"

enum { ALL_FLAGS = KM_RESULT | KM_RESULT_SUM | KM_EXCLUSIVE | KM_ORDERED };

km_status_t kmi_check_group(km_range_t group, uint32_t cores) {
    if (group.count == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "the group is empty: group.count is 0, and must be 1 to %u",
                         cores);
    }
    if (group.first >= cores || group.count > cores - group.first) {
        return KMI_ERROR(
            KM_ERROR_ARGUMENT,
            "the group of %u core%s from core %u goes past the grid: this card has %u cores, 0 to %u",
            group.count, kmi_plural(group.count), group.first, cores, cores - 1);
    }
    return KM_OK;
}

bool kmi_word_bad_command(kmi_text_t *text, const km_command_t *command) {
    if (command->handler >= KM_HANDLERS) {
        kmi_text_add(text, "handler %u is out of range: handlers are 0 to %d", command->handler,
                     KM_HANDLERS - 1);
    } else if (command->flags & ~ALL_FLAGS) {
        kmi_text_add(text,
                     "flags %u (0x%x) has the unknown bits 0x%x; the flags are KM_RESULT (1), KM_RESULT_SUM "
                     "(2), KM_EXCLUSIVE (4) and KM_ORDERED (8)",
                     command->flags, command->flags, command->flags & ~ALL_FLAGS);
    } else if ((command->flags & KM_RESULT) && (command->flags & KM_RESULT_SUM)) {
        kmi_text_add(
            text, "flags %u has both KM_RESULT and KM_RESULT_SUM; an event carries one result, so choose one",
            command->flags);
    } else if (command->reserved[0] != 0 || command->reserved[1] != 0) {
        kmi_text_add(text, "the command's reserved words are %u and %u, and must be zero",
                     command->reserved[0], command->reserved[1]);
    } else {
        return false;
    }
    return true;
}

km_status_t kmi_check_all_but_group(const km_command_t *command) {
    kmi_text_t text = {0};
    if (!kmi_word_bad_command(&text, command)) {
        return KM_OK;
    }
    kmi_set_error("%s", kmi_text_string(&text));
    kmi_text_free(&text);
    return KM_ERROR_ARGUMENT;
}

km_status_t kmi_check_deadline(double seconds) {
    return seconds > 0 ? KM_OK
                       : KMI_ERROR(KM_ERROR_ARGUMENT,
                                   "the deadline is %g s; it must be more than 0, or KM_FOREVER", seconds);
}
