#include "host/observe/observer.h"

#include <string.h>

#include "firmware/thread_protocol.h"
#include "host/base/standard_streams.h"
#include "host/blackhole/rings.h"
#include "host/execute/cores.h"
#include "host/schedule/recovery.h"
#include "host/schedule/session.h"

static void hand_over(km_session_t *session, const kmi_record_t *record) {
    kmi_observer_t *observer = session->observer;
    if (record->kind <= KMI_RECORD_LINE_END) {
        kmi_lines_take(session, record);
    } else if (record->kind <= KMI_RECORD_SPAN_END && observer->trace) {
        kmi_trace_take(session, record);
    } else if (record->kind >= KMI_RECORD_ACCESS && observer->races) {
        kmi_races_take(session, record);
    }
}

/* On a card without guards a wild store can leave anything in a ring, so no length is trusted. */
static void take_apart(km_session_t *session, uint32_t core, km_role_t role, const uint32_t *words,
                       uint32_t count) {
    for (uint32_t at = 0; at < count; at += KMI_RECORD_WORDS(words[at])) {
        uint32_t values = KMI_RECORD_VALUES(words[at]);
        if (values > KMI_RECORD_MOST_VALUES || KMI_RECORD_WORDS(words[at]) > count - at) {
            return;
        }
        kmi_record_t record = {core,
                               role,
                               KMI_RECORD_KIND(words[at]),
                               {0},
                               (const char *)&words[at + 1 + values],
                               KMI_RECORD_TEXT_BYTES(words[at])};
        memcpy(record.values, &words[at + 1], values * sizeof *words);
        hand_over(session, &record);
    }
}

static uint32_t source_xy(const kmi_card_t *card, uint32_t source) {
    return source == KMI_THREAD_SOURCE ? KMI_THREAD_XY(&card->facts) : kmi_core_xy(card, source);
}

static km_status_t read_ring(km_session_t *session, uint32_t core, km_role_t role, kmi_ring_t ring) {
    kmi_card_t *card = &session->card;
    uint32_t xy = source_xy(card, core);
    uint32_t words[KMI_RING_WORDS];
    uint32_t base = KMI_PRINT_RINGS + role * sizeof words;
    uint32_t count = kmi_least(ring.written - ring.read, KMI_RING_WORDS);
    uint32_t start = ring.read % KMI_RING_WORDS;
    uint32_t before_end = kmi_least(count, KMI_RING_WORDS - start);
    uint32_t counts = KMI_CORE_ADDRESS(rings) + role * sizeof ring;
    KMI_TRY(kmi_card_read(card, xy, base + start * sizeof *words, words, before_end * sizeof *words));
    if (count > before_end) {
        KMI_TRY(kmi_card_read(card, xy, base, words + before_end, (count - before_end) * sizeof *words));
    }
    KMI_TRY(kmi_card_write_word(card, xy, counts + offsetof(kmi_ring_t, read), ring.written));
    uint32_t written_now = 0;
    KMI_TRY(kmi_card_read_word(card, xy, counts + offsetof(kmi_ring_t, written), &written_now));
    session->observer->pending |= written_now != ring.written;
    session->queue.wants_kick = true;
    take_apart(session, core, role, words, count);
    return KM_OK;
}

static km_status_t count_records(kmi_card_t *card, uint32_t source, kmi_ring_t rings[KMI_ROLES]) {
    return kmi_card_read(card, source_xy(card, source), KMI_CORE_ADDRESS(rings), rings,
                         KMI_ROLES * sizeof *rings);
}

static km_status_t read_counted(km_session_t *session, uint32_t source, const kmi_ring_t rings[KMI_ROLES]) {
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        KMI_TRY(rings[role].written != rings[role].read ? read_ring(session, source, role, rings[role])
                                                        : KM_OK);
    }
    return KM_OK;
}

/* Several sources are always cores, and those are counted together. */
static km_status_t read_rings(km_session_t *session, km_range_t sources) {
    kmi_ring_t rings[KMI_MOST_CORES][KMI_ROLES];
    kmi_core_set_t cores = {0};
    if (sources.count == 1) {
        KMI_TRY(count_records(&session->card, sources.first, rings[0]));
        return read_counted(session, sources.first, rings[0]);
    }
    kmi_core_set_add(&cores, sources);
    KMI_TRY(kmi_card_read_cores(&session->card, &cores, KMI_CORE_ADDRESS(rings), rings, sizeof *rings));
    KMI_EACH_CORE (core, &cores) {
        KMI_TRY(read_counted(session, core, rings[core]));
    }
    return KM_OK;
}

/* The thread's records are counted first and read last, so none passes a line that a core printed before it.
 */
static km_status_t read_rings_with_thread(km_session_t *session, km_range_t cores) {
    kmi_ring_t rings[KMI_ROLES] = {0};
    KMI_TRY(session->flows.thread_program ? count_records(&session->card, KMI_THREAD_SOURCE, rings) : KM_OK);
    KMI_TRY(read_rings(session, cores));
    return read_counted(session, KMI_THREAD_SOURCE, rings);
}

km_status_t kmi_observe_announced(km_session_t *session) {
    kmi_observer_t *observer = session->observer;
    if (observer->profile) {
        kmi_profile_collect(session);
    }
    observer->pending |= kmi_ring_take_flag(&session->card.host->printed);
    if (!observer->pending || !kmi_cores_run(&session->residency) || kmi_printer_pace(&observer->printer)) {
        return KM_OK;
    }
    observer->pending = false;
    KMI_TRY(read_rings_with_thread(session, (km_range_t){0, kmi_card_cores(&session->card)}));
    if (observer->pending) {
        kmi_wake_waiters(session); /* so that the next wait, the caller's too, ends at once */
    }
    return KM_OK;
}

km_status_t kmi_observe_cores(km_session_t *session, km_range_t cores) {
    KMI_TRY(read_rings(session, cores));
    kmi_printer_mark(&session->observer->printer);
    return KM_OK;
}

km_status_t kmi_observe_operation(km_session_t *session, const kmi_operation_t *operation) {
    km_range_t cores = operation->dispatch.command.group;
    KMI_TRY(operation->dispatch.command.flags & KMI_RUNS_THREAD ? read_rings_with_thread(session, cores)
                                                                : read_rings(session, cores));
    kmi_printer_mark(&session->observer->printer);
    return KM_OK;
}

km_status_t kmi_observe_halted(km_session_t *session, km_range_t cores) {
    if (session->observer->profile && cores.count == kmi_card_cores(&session->card)) {
        kmi_profile_note_halt(session); /* only the end of a run does all cores in one call */
    }
    KMI_TRY(read_rings(session, cores));
    for (uint32_t core = cores.first; core < cores.first + cores.count; core++) {
        kmi_lines_finish(session, core);
        kmi_trace_finish(session, core);
    }
    return KM_OK;
}

void kmi_observer_flush(km_session_t *session) {
    kmi_trace_flush(session->observer->trace);
    kmi_printer_flush(session);
}

uint32_t kmi_observed(const km_session_t *session) {
    return (session->observer->trace ? KMI_OBSERVE_TIMES : 0) |
           (session->observer->races ? KMI_OBSERVE_PAGES : 0);
}

static km_status_t tell(km_session_t *session, uint32_t source) {
    kmi_card_t *card = &session->card;
    return kmi_note_access(session, kmi_card_write_word(card, source_xy(card, source),
                                                        KMI_CORE_ADDRESS(observing), kmi_observed(session)));
}

static km_status_t tell_cores(km_session_t *session) {
    for (uint32_t core = 0; kmi_cores_run(&session->residency) && core < kmi_card_cores(&session->card);
         core++) {
        KMI_TRY(tell(session, core));
    }
    return session->flows.thread_program ? tell(session, KMI_THREAD_SOURCE) : KM_OK;
}

static km_status_t change_trace(km_session_t *session, void *context) {
    const char *path = *(char **)context;
    kmi_progress(session);
    km_status_t status = kmi_trace_end(session);
    if (status == KM_OK && path) {
        kmi_occupy_standard_streams();
        status = kmi_trace_start(session, path);
    }
    KMI_TRY(tell_cores(session));
    return status;
}

static void free_path(km_session_t *session, void *context, km_status_t status) {
    (void)session, (void)status;
    free(*(char **)context);
}

km_status_t km_session_trace(km_session_t *session, const char *path) {
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    char *copy = path ? strdup(path) : NULL;
    kmi_errand_t errand = {change_trace, free_path, &copy, sizeof copy, false};
    km_status_t status =
        path && !copy ? KMI_OUT_OF_MEMORY("the trace's path") : kmi_run_errand(session, &errand);
    if (!errand.left) {
        free(copy);
    }
    return kmi_leave(session, status);
}

static km_status_t change_races(km_session_t *session, void *context) {
    bool on = *(bool *)context;
    kmi_races_t **races = &session->observer->races;
    if (on && !*races) {
        KMI_TRY(kmi_races_create(races));
    } else if (!on) {
        kmi_races_destroy(*races);
        *races = NULL;
    }
    return tell_cores(session);
}

km_status_t km_session_check_races(km_session_t *session, bool on) {
    KMI_REQUIRE(session);
    KMI_TRY(kmi_enter(session));
    return kmi_leave(session,
                     kmi_run_errand(session, &(kmi_errand_t){change_races, NULL, &on, sizeof on, false}));
}

/* Each session that is open at the same time gets a file of its own: PATH, PATH.2 and so on. */
static km_status_t trace_as_asked(km_session_t *session, const char *path) {
    km_status_t status = kmi_trace_start(session, path);
    for (unsigned number = 2; status == KM_ERROR_BUSY; number++) {
        kmi_text_t other = {0};
        kmi_text_add(&other, "%s.%u", path, number);
        status = kmi_trace_start(session, kmi_text_string(&other));
        kmi_text_free(&other);
    }
    return status == KM_OK ? KM_OK : KMI_ERROR(status, "KOMOREBI_TRACE: %s", km_last_error());
}

km_status_t kmi_observer_start(km_session_t *session) {
    const char *races = getenv("KOMOREBI_RACES");
    const char *trace = getenv("KOMOREBI_TRACE");
    if (races && *races && strcmp(races, "0") != 0 && strcmp(races, "1") != 0) {
        return KMI_ERROR(KM_ERROR_ARGUMENT, "KOMOREBI_RACES is \"%s\"; it must be 0 or 1", races);
    }
    KMI_TRY(change_races(session, &(bool){races && *races == '1'}));
    KMI_TRY(kmi_profile_start(session));
    return trace && *trace ? trace_as_asked(session, trace) : KM_OK;
}

void kmi_observer_end(km_session_t *session) {
    kmi_printer_end(session);
    kmi_trace_end(session);
    kmi_profile_end(session);
    kmi_races_destroy(session->observer->races);
    kmi_lines_free(&session->observer->lines);
    free(session->observer->totals);
}
