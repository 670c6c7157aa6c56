#include "host/schedule/submission.h"

#include <inttypes.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/base/error.h"
#include "host/base/standard_streams.h"
#include "host/schedule/failure.h"
#include "host/schedule/flow.h"

enum { INDEX_BITS = 24, BLOCK_SIZE = 256, MOST_BLOCKS = (1 << INDEX_BITS) / BLOCK_SIZE };
#define HANDLE_MARK (UINT64_C(1) << 63)

void kmi_pool_start(kmi_pool_t *pool) {
    kmi_list_start(&pool->free);
    kmi_list_start(&pool->spares);
    kmi_list_start(&pool->uncollected);
    pool->descriptor = -1;
    pool->salt = (kmi_now() ^ (uintptr_t)pool) * UINT64_C(0x9E3779B97F4A7C15);
}

static void free_operations(kmi_pool_t *pool, kmi_submission_t *submission) {
    if (!submission->operations) {
        return;
    }
    KMI_EACH_OPERATION (operation, submission) {
        kmi_failure_release(operation->ending.failure);
        if (operation->kind == KMI_OPERATION_TRANSFER) {
            kmi_payload_release(operation->transfer.values);
            free(operation->transfer.dependencies);
        } else if (kmi_goes_to_card(operation)) {
            kmi_dispatch_release(&operation->dispatch);
            kmi_flow_free(operation->flow);
        }
    }
    if (submission->count == 1) {
        kmi_list_append(&pool->spares, &submission->operations->order);
    } else {
        free(submission->operations);
    }
    submission->operations = NULL;
}

void kmi_pool_free(kmi_pool_t *pool) {
    for (uint32_t block = 0; block < pool->block_count; block++) {
        for (uint32_t index = 0; index < BLOCK_SIZE; index++) {
            free_operations(pool, &pool->blocks[block][index]);
        }
        free(pool->blocks[block]);
    }
    KMI_LIST_EACH (kmi_operation_t, spare, &pool->spares, order) {
        free(spare);
    }
    free(pool->blocks);
    if (pool->descriptor >= 0) {
        close(pool->descriptor);
    }
}

km_status_t kmi_pool_descriptor(kmi_pool_t *pool, int *out) {
    if (pool->descriptor < 0) {
        kmi_occupy_standard_streams();
        pool->descriptor = eventfd(!kmi_list_empty(&pool->uncollected), EFD_CLOEXEC | EFD_NONBLOCK);
    }
    *out = pool->descriptor;
    return pool->descriptor >= 0 ? KM_OK : KMI_SYSTEM_ERROR("could not make the session's descriptor");
}

static km_status_t add_block(kmi_pool_t *pool) {
    if (pool->block_count == MOST_BLOCKS) {
        return KMI_ERROR(KM_ERROR_MEMORY,
                         "the session holds %u handles, which is the limit; wait for them or release them",
                         1U << INDEX_BITS);
    }
    kmi_submission_t **blocks = reallocarray(pool->blocks, pool->block_count + 1, sizeof(kmi_submission_t *));
    pool->blocks = blocks ? blocks : pool->blocks;
    kmi_submission_t *block = blocks ? calloc(BLOCK_SIZE, sizeof *block) : NULL;
    if (!block) {
        return KMI_OUT_OF_MEMORY("more work");
    }
    for (uint32_t index = 0; index < BLOCK_SIZE; index++) {
        block[index].index = pool->block_count * BLOCK_SIZE + index;
        kmi_list_append(&pool->free, &block[index].link);
    }
    blocks[pool->block_count++] = block;
    return KM_OK;
}

/* The latest freed is the likeliest to be in the cache, here and among the submissions. */
static kmi_operation_t *new_operations(kmi_pool_t *pool, size_t count) {
    if (count > 1 || kmi_list_empty(&pool->spares)) {
        return calloc(count, sizeof(kmi_operation_t));
    }
    kmi_link_t *spare = pool->spares.earlier;
    kmi_list_remove(spare);
    return memset(spare, 0, sizeof(kmi_operation_t));
}

km_status_t kmi_submission_create(kmi_pool_t *pool, size_t count, kmi_submission_t **out) {
    KMI_TRY(kmi_list_empty(&pool->free) ? add_block(pool) : KM_OK);
    kmi_submission_t *submission = (kmi_submission_t *)pool->free.earlier;
    kmi_operation_t *operations = new_operations(pool, count);
    if (!operations) {
        return KMI_OUT_OF_MEMORY("more work");
    }
    kmi_list_remove(&submission->link);
    *submission = (kmi_submission_t){
        .index = submission->index, .holders = 1, .count = count, .operations = operations};
    kmi_list_start(&submission->link);
    *out = submission;
    return KM_OK;
}

void kmi_submission_release(kmi_pool_t *pool, kmi_submission_t *submission) {
    if (--submission->holders == 0) {
        free_operations(pool, submission);
        kmi_list_append(&pool->free, &submission->link);
    } else if (submission->holders == 1 && submission->handle != 0 && !submission->ending.failure) {
        free_operations(pool, submission); /* a program may keep millions of handles */
    }
}

km_handle_t kmi_give_handle(kmi_pool_t *pool, kmi_submission_t *submission) {
    submission->handle = ((++pool->handles << INDEX_BITS | submission->index) ^ pool->salt) | HANDLE_MARK;
    submission->holders++;
    return submission->handle;
}

void kmi_offer_handle(kmi_pool_t *pool, kmi_submission_t *submission) {
    if (pool->descriptor >= 0) {
        eventfd_write(pool->descriptor, 1);
    }
    kmi_list_append(&pool->uncollected, &submission->link);
}

void kmi_end_handle(kmi_pool_t *pool, kmi_submission_t *submission) {
    kmi_list_remove(&submission->link);
    if (submission->finished && pool->descriptor >= 0 && kmi_list_empty(&pool->uncollected)) {
        eventfd_read(pool->descriptor, &(eventfd_t){0});
    }
    submission->handle = 0;
    kmi_submission_release(pool, submission);
}

static uint32_t index_in(const kmi_pool_t *pool, km_handle_t handle) {
    return (handle ^ pool->salt) % (1U << INDEX_BITS);
}

uint64_t kmi_handle_serial(const kmi_pool_t *pool, km_handle_t handle) {
    uint64_t serial = ((handle ^ pool->salt) & ~HANDLE_MARK) >> INDEX_BITS;
    bool given = (handle & HANDLE_MARK) && index_in(pool, handle) / BLOCK_SIZE < pool->block_count &&
                 serial <= pool->handles;
    return given ? serial : 0;
}

km_status_t kmi_find_handle(const kmi_pool_t *pool, km_handle_t handle, kmi_submission_t **out) {
    if (kmi_handle_serial(pool, handle) == 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "handle %" PRIu64 " (0x%" PRIx64 ") is unknown: no submit on this session gave it",
                         handle, handle);
    }
    *out = &pool->blocks[index_in(pool, handle) / BLOCK_SIZE][index_in(pool, handle) % BLOCK_SIZE];
    if ((*out)->handle != handle) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "handle %" PRIu64 " (0x%" PRIx64
                         ") is already used: a handle is waited for, collected or released once",
                         handle, handle);
    }
    return KM_OK;
}

void kmi_name_operation(kmi_text_t *text, const kmi_operation_t *operation) {
    switch (operation->kind) {
    case KMI_OPERATION_MARK:
        kmi_text_add(text, "the work up to submission %" PRIu64, operation->number);
        break;
    case KMI_OPERATION_TRANSFER: kmi_text_add(text, "transfer %" PRIu64, operation->number); break;
    case KMI_OPERATION_DISPATCH: kmi_name_dispatch(text, &operation->dispatch, operation->number); break;
    case KMI_OPERATION_GRAPH:
    case KMI_OPERATION_THREAD: kmi_name_flow(text, operation); break;
    }
}

void kmi_name_submission(kmi_text_t *text, const kmi_submission_t *submission) {
    kmi_text_add(text, "%s", submission->is_list ? "the list that begins with " : "");
    kmi_name_operation(text, submission->operations);
}
