#include "host/schedule/cancel.h"

#include "host/schedule/session.h"

km_status_t kmi_consequence(const kmi_failure_t *failure, const kmi_operation_t *later,
                            const kmi_submission_t *named) {
    if (later->kind == KMI_OPERATION_MARK) {
        return KM_OK;
    }
    if (kmi_goes_to_card(later)) {
        bool depends = later->number <= failure->doomed_up_to ||
                       (later->dispatch.command.flags & KM_ORDERED) ||
                       kmi_core_set_meets(&failure->tainted, kmi_held_cores(&later->dispatch));
        return depends ? KM_ERROR_CANCELLED : KM_OK;
    }
    km_status_t of_handle = named ? named->ending.status : KM_OK;
    if (kmi_is_read(later)) { /* it gives the failure in place of values that may follow from it */
        return of_handle != KM_OK                      ? of_handle
               : named || !later->transfer.out_of_turn ? failure->status
                                                       : KM_OK;
    }
    if (of_handle == KM_ERROR_CARD_LOST) {
        return of_handle;
    }
    return of_handle != KM_OK || later->submission->is_list ? KM_ERROR_CANCELLED : KM_OK;
}

/* Every later command waits for a write that takes its turn. */
void kmi_doom_and_taint(kmi_operation_t *operation, kmi_failure_t *failure, km_status_t status) {
    if (kmi_goes_to_card(operation)) {
        kmi_core_set_add(&failure->tainted, kmi_held_cores(&operation->dispatch));
    } else if (!operation->transfer.out_of_turn &&
               (!kmi_is_read(operation) || operation->number == failure->operation_number)) {
        kmi_core_set_add(&failure->tainted, (km_range_t){0, KMI_MOST_CORES});
    }
    failure->doomed_up_to = kmi_most(failure->doomed_up_to, operation->submission->last);
    kmi_doom(operation, failure, status);
}

bool kmi_inherit_failure(kmi_failure_t *failure, kmi_operation_t *later, const kmi_submission_t *named) {
    km_status_t status = kmi_consequence(failure, later, named);
    bool was_sound = !later->ending.failure;
    if (later->kind == KMI_OPERATION_MARK) {
        kmi_doom(later, failure, KM_OK);
    } else if (status != KM_OK) {
        kmi_doom_and_taint(later, failure, status);
    }
    return was_sound && status != KM_OK;
}
