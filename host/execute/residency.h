/* Which executables a card has, and where each lies in L1. The cores move them in and out by themselves, as
 * firmware/executable.h describes, so nothing here waits for work. The session's lock guards it. */
#ifndef KMI_RESIDENCY_H
#define KMI_RESIDENCY_H

#include "host/blackhole/card.h"
#include "host/execute/backing.h"

struct kmi_residency {
    kmi_card_t *card;
    kmi_l1_t *l1;
    kmi_store_t store;
    kmi_link_t executables;
    kmi_executable_t *launcher; /* lent; NULL unless it is admitted */
    uint32_t latest_number;
    uint32_t place_users[KMI_RESIDENT_PLACES];
    kmi_image_t *runtime; /* NULL unless the cores run */
    uint32_t roles;       /* a bit for each whose processors do */
    km_role_t pager;
    uint32_t latest[KMI_MOST_CORES]; /* the server of each core's latest command, or 0 if that is not sure */
    uint64_t loads, evictions;       /* of launched kernels */
};

/* The other three must outlast it. Errors: KM_ERROR_MEMORY. */
km_status_t kmi_residency_start(kmi_residency_t *residency, kmi_card_t *card, kmi_l1_t *l1, kmi_dram_t *dram);

/* When every executable is gone. Also accepts one that is all zeros. */
void kmi_residency_free(kmi_residency_t *residency);

/* Gives the executable its addresses and its backing. A launched kernel needs the launcher first. Errors:
 * KM_ERROR_MEMORY if tensors leave no room in L1 or DRAM; KM_ERROR_ARGUMENT; KM_ERROR_CARD_LOST. */
km_status_t kmi_residency_admit(kmi_residency_t *residency, kmi_executable_t *executable);

/* Undoes that, unless it is not admitted. No core may run it again, and a program must have been forgotten.
 */
void kmi_residency_withdraw(kmi_executable_t *executable);

/* NULL if none that is admitted has that number. */
kmi_executable_t *kmi_residency_find(const kmi_residency_t *residency, uint32_t number);

size_t kmi_residency_count(const kmi_residency_t *residency);

/* Then what is said of one must name it. */
bool kmi_has_several_programs(const kmi_residency_t *residency);

/* What a command's slot says. */
typedef struct {
    uint32_t executable, placement;
} kmi_address_t;

/* For each command, in the order in which they will run. */
kmi_address_t kmi_residency_address(kmi_executable_t *executable, km_range_t group, bool exclusive);

/* For commands that run in any order: first call this for each, and then the above with an empty group. */
void kmi_residency_expect(const kmi_executable_t *executable);

/* When cores have been reset, or commands dropped on their way: nothing is sure of any core. */
void kmi_residency_doubt(kmi_residency_t *residency);

/* Counts it as having its room in L1. Says whether it had not. */
bool kmi_residency_note_use(kmi_executable_t *executable);

/* Of launched kernels that have. */
uint64_t kmi_residency_kernels(const kmi_residency_t *residency);

#endif
