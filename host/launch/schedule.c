/* Scheduling command lists. All their steps become one submission. */
#include "host/launch/list.h"

typedef struct {
    kmi_recorded_step_t *step;
    size_t list, number; /* for messages */
} item_t;

static km_status_t make_operation(const km_session_t *session, const item_t *item, kmi_operation_t *out) {
    kmi_recorded_step_t *step = item->step;
    km_status_t status = kmi_step_check(session, step);
    if (status != KM_OK) {
        return KMI_ERROR(status, "step %zu of list %zu (counting from 0), %s, %s; record the list again",
                         item->number, item->list, kmi_step_kind(step), km_last_error());
    }
    KMI_TRY(kmi_step_rebind(step));
    if (step->recording.kind == KMI_RECORDS_UPLOAD) {
        out->kind = KMI_OPERATION_TRANSFER;
        out->transfer =
            (kmi_transfer_t){.copy = step->upload, .values = kmi_payload_retain(step->dispatch.payload)};
        return KM_OK;
    }
    out->kind = KMI_OPERATION_DISPATCH;
    out->dispatch = kmi_dispatch_copy(&step->dispatch);
    out->dispatch.command.flags |= step->recording.kind == KMI_RECORDS_COMMAND ? KM_ORDERED : 0;
    return KM_OK;
}

static km_status_t submit(km_session_t *session, const item_t *items, size_t count, km_handle_t *out) {
    if (count == 0) { /* the handle still ends in its turn */
        kmi_dispatch_t nothing;
        KMI_TRY(kmi_bind_built_in(session, KMI_FILL, 0, NULL, NULL, 0, &nothing));
        return kmi_submit_launch(session, &nothing, out);
    }
    for (size_t index = 0; index < count; index++) {
        KMI_TRY(kmi_step_look_for_edits(items[index].step));
    }
    kmi_submission_t *submission = NULL;
    KMI_TRY(kmi_submission_create(&session->pool, count, &submission));
    submission->is_list = true;
    km_status_t status = KM_OK;
    for (size_t index = 0; index < count && status == KM_OK; index++) {
        status = make_operation(session, &items[index], &submission->operations[index]);
    }
    status = status == KM_OK ? kmi_submit_launches(session, submission, out) : status;
    kmi_submission_release(&session->pool, submission);
    return status;
}

/* The lock is dropped at times, so the steps are taken out of their lists first. */
static km_status_t schedule(km_list_t *const *lists, size_t list_count, km_handle_t *out) {
    size_t count = 0;
    for (size_t list = 0; list < list_count; list++) {
        count += lists[list]->count;
    }
    item_t *items = calloc(count + 1, sizeof *items);
    if (!items) {
        return KMI_OUT_OF_MEMORY("a list's steps");
    }
    for (size_t list = 0, index = 0; list < list_count; list++) {
        for (size_t number = 0; number < lists[list]->count; number++) {
            items[index++] = (item_t){lists[list]->steps[number], list, number};
            lists[list]->steps[number]->references++;
        }
    }
    km_status_t status = submit(lists[0]->session, items, count, out);
    for (item_t *item = items; item->step; item++) {
        kmi_step_release(item->step);
    }
    free(items);
    return status;
}

km_status_t km_list_schedule_all(km_list_t *const *lists, size_t count, km_handle_t *out) {
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE(lists);
    if (count == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "km_list_schedule_all needs at least 1 list, and count is 0");
    }
    for (size_t index = 0; index < count; index++) {
        if (!lists[index] || lists[index]->session != lists[0]->session) {
            return KMI_ERROR(KM_ERROR_ARGUMENT, "list %zu %s", index,
                             lists[index] ? "belongs to another session than list 0" : "is NULL");
        }
    }
    km_session_t *session = lists[0]->session;
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session, schedule(lists, count, out));
}

km_status_t km_list_schedule(km_list_t *list, km_handle_t *out) {
    if (out) {
        *out = 0;
    }
    KMI_REQUIRE(list);
    return km_list_schedule_all(&list, 1, out);
}
