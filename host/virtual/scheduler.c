#include "host/virtual/scheduler.h"

#include "host/base/clock.h"
#include "host/base/numbers.h"
#include "host/base/thread.h"
#include "host/virtual/card.h"
#include "host/virtual/random.h"
#include "host/virtual/turn.h"

enum {
    VISIT_WORK = 200,          /* what a look at a tile is worth */
    WORK_PER_CLOCK = 8000,     /* between two looks at the clock */
    TILE_QUANTUM = 4000000,    /* about a millisecond, after which others get the thread and its caches */
    WOKEN_IN_A_ROW = 256,      /* so that tiles which keep waking each other cannot starve the rest */
    REPEATABLE_VISITS = 20000, /* that a waiter makes before it looks at its time limit */
    ADVANCE_VISITS = 2000,     /* what a mode's `advance` is worth */
};

/* How long a kick runs the card; how long it or a waiter stays on, as finishing the last bits is cheaper than
 * waking a worker for them; how long work lasts before each call for help; and how long a card that
 * repeats its runs stands still. */
#define KICK_TIME (50 * KMI_MICROSECOND)
#define GRACE_TIME (20 * KMI_MICROSECOND)
#define SUMMONS_TIME (100 * KMI_MICROSECOND)
#define QUIET_TIME (10 * KMI_MILLISECOND)

/* One thread's time in a seat. */
typedef struct {
    kmi_scheduler_t *scheduler;
    uint64_t until, length; /* it ends at that moment, or that long after its first look at the clock */
    const uint32_t *seen;   /* if not NULL, it ends soon after the beacon differs from this */
    uint64_t work;          /* since the last look at the clock */
    uint64_t summon_at;
    uint32_t seat, visits;
    uint32_t tiles; /* that it has taken from the queues */
    bool over, wants_help;
    bool may_overrun; /* a kick's, until it has */
} shift_t;

static bool has_tiles(const kmi_scheduler_t *scheduler) {
    return kmi_tile_queue_length(&scheduler->woken) + kmi_tile_queue_length(&scheduler->preempted) > 0;
}

static bool has_work(const kmi_scheduler_t *scheduler) { return has_tiles(scheduler) || scheduler->advances; }

static void shuffle(kmi_scheduler_t *scheduler) {
    kmi_tile_queue_t *queue = &scheduler->woken;
    kmi_tile_t **chosen =
        &queue->tiles[(queue->first + kmi_random_below(&scheduler->random, kmi_tile_queue_length(queue))) %
                      KMI_MOST_TILES];
    kmi_tile_t *first = queue->tiles[queue->first];
    queue->tiles[queue->first] = *chosen;
    *chosen = first;
}

static kmi_tile_t *pop(kmi_scheduler_t *scheduler) {
    if (scheduler->shuffles) {
        shuffle(scheduler);
    }
    bool fair_turn =
        ++scheduler->turns % WOKEN_IN_A_ROW == 0 && kmi_tile_queue_length(&scheduler->preempted) > 0;
    kmi_tile_queue_t *queue = kmi_tile_queue_length(&scheduler->woken) > 0 && !fair_turn
                                  ? &scheduler->woken
                                  : &scheduler->preempted;
    kmi_tile_t *tile = queue->tiles[queue->first];
    queue->first = (queue->first + 1) % KMI_MOST_TILES;
    atomic_store_explicit(&queue->count, kmi_tile_queue_length(queue) - 1, memory_order_relaxed);
    return tile;
}

/* A run repeats only if the host's writes find the card in the same state each time. So a waiter stops
 * right at the step that tells it something, and otherwise tries to leave the card idle. */
static void note_repeatable_work(shift_t *shift, uint32_t visits) {
    shift->visits += visits;
    shift->over |=
        (shift->seen && kmi_beacon_read(shift->scheduler->beacon) != *shift->seen) ||
        shift->scheduler->closing ||
        (shift->visits > REPEATABLE_VISITS && shift->visits % 64 < visits && kmi_now() >= shift->until);
}

/* At the end of a kick: whether what is left should take no more than the grace time, at the pace so far. */
static bool is_nearly_done(const shift_t *shift) {
    uint32_t left = kmi_tile_queue_length(&shift->scheduler->woken);
    return left > 0 && left * KICK_TIME <= shift->tiles * GRACE_TIME &&
           kmi_tile_queue_length(&shift->scheduler->preempted) == 0;
}

/* The shortest shifts never read the clock. */
static void note_work(shift_t *shift, uint64_t work) {
    shift->work += work;
    if (shift->scheduler->repeats) {
        note_repeatable_work(shift, 1);
        return;
    }
    if (shift->work < WORK_PER_CLOCK) {
        return;
    }
    uint64_t now = kmi_now();
    shift->work = 0;
    if (shift->seen && kmi_beacon_read(shift->scheduler->beacon) != *shift->seen) {
        shift->seen = NULL;
        shift->length = GRACE_TIME;
    }
    if (shift->length != 0) {
        shift->until = kmi_least(shift->until, now + shift->length);
        shift->length = 0;
    }
    if (now >= shift->summon_at) {
        shift->wants_help = shift->summon_at != 0 && has_tiles(shift->scheduler);
        shift->summon_at = now + SUMMONS_TIME;
    }
    if (now >= shift->until && shift->may_overrun) {
        shift->may_overrun = false;
        shift->until += is_nearly_done(shift) ? 2 * GRACE_TIME : 0;
    }
    shift->over = now >= shift->until || shift->scheduler->closing;
}

/* Runs a tile until it rests or should make way, and gives the queue for it, or NULL. Where requests take
 * time, it makes way after each turn, so that others can meet them. */
static kmi_tile_queue_t *visit(shift_t *shift, kmi_tile_t *tile) {
    kmi_scheduler_t *scheduler = shift->scheduler;
    uint64_t spent = 0;
    kmi_tile_take(tile);
    tile->seat = shift->seat;
    atomic_exchange(&tile->schedule, KMI_ACTIVE);
    note_work(shift, VISIT_WORK);
    /* A tile that was poked nearly always has work, and a run of one that has none does nothing. */
    bool busy = tile->flights ? kmi_tile_busy(tile) : kmi_arc_powers(&scheduler->card->arc, KMI_POWER_TENSIX);
    while (busy) {
        uint64_t work = kmi_tile_run(tile) + VISIT_WORK;
        spent += work;
        note_work(shift, work);
        busy = kmi_tile_busy(tile);
        bool others_wait = spent >= WORK_PER_CLOCK && kmi_tile_queue_length(&scheduler->woken) > 0;
        if (shift->over || shift->wants_help || others_wait || spent >= TILE_QUANTUM ||
            kmi_tile_is_claimed(tile) || tile->flights) {
            break;
        }
    }
    bool had_its_turn = busy && (spent >= WORK_PER_CLOCK || tile->flights);
    kmi_tiles_release(tile, 1);
    uint32_t unpoked = KMI_ACTIVE;
    if (!busy && atomic_compare_exchange_strong(&tile->schedule, &unpoked, 0)) {
        return NULL;
    }
    return had_its_turn && !scheduler->shuffles ? &scheduler->preempted : &scheduler->woken;
}

static void *run_worker(void *argument);

/* If no thread can be started, the card still runs whenever somebody waits for it. */
static void summon(kmi_scheduler_t *scheduler) {
    if (scheduler->closing || scheduler->seated + scheduler->summoned >= scheduler->seats) {
        return;
    }
    if (scheduler->resting > scheduler->summoned) {
        scheduler->summoned++;
        pthread_cond_signal(&scheduler->summons);
    } else if (scheduler->workers < scheduler->seats &&
               kmi_thread_start(&scheduler->threads[scheduler->workers], "komorebi-card", run_worker,
                                scheduler) == KM_OK) {
        scheduler->workers++;
        scheduler->resting++;
        scheduler->summoned++;
    }
}

/* For a mode that decides what runs when. It hears of all pokes first. The caller holds the lock. */
static void let_mode_work(shift_t *shift) {
    kmi_scheduler_t *scheduler = shift->scheduler;
    const kmi_mode_hooks_t *hooks = &scheduler->card->hooks;
    kmi_tile_t *tile = has_tiles(scheduler) ? pop(scheduler) : NULL;
    bool advances = true;
    pthread_mutex_unlock(&scheduler->lock);
    if (tile) {
        atomic_exchange(&tile->schedule, 0);
        hooks->notice(tile);
    } else {
        advances = hooks->advance(scheduler->card);
        note_repeatable_work(shift, ADVANCE_VISITS);
    }
    pthread_mutex_lock(&scheduler->lock);
    scheduler->advances = advances;
}

/* Takes a free seat, if there is one. The caller holds the lock. */
static void work(shift_t *shift) {
    kmi_scheduler_t *scheduler = shift->scheduler;
    if (scheduler->seated == scheduler->seats) {
        return;
    }
    scheduler->seated++;
    shift->seat = __builtin_ctzll(~scheduler->taken_seats);
    scheduler->taken_seats |= UINT64_C(1) << shift->seat;
    while (!shift->over && has_work(scheduler)) {
        if (scheduler->card->hooks.advance) {
            let_mode_work(shift);
            continue;
        }
        kmi_tile_t *tile = pop(scheduler);
        if (shift->wants_help && has_work(scheduler)) {
            summon(scheduler);
        }
        shift->wants_help = false;
        shift->tiles++;
        pthread_mutex_unlock(&scheduler->lock);
        kmi_tile_queue_t *queue = visit(shift, tile);
        pthread_mutex_lock(&scheduler->lock);
        if (queue) {
            kmi_tile_queue_push(queue, tile);
        }
    }
    scheduler->seated--;
    scheduler->taken_seats &= ~(UINT64_C(1) << shift->seat);
    if (has_work(scheduler) && scheduler->seated + scheduler->summoned == 0) {
        summon(scheduler);
    }
}

/* A card that repeats its runs goes on by itself only once the host has been quiet for a while. */
static void await_quiet(kmi_scheduler_t *scheduler) {
    uint64_t since = kmi_now();
    while (!scheduler->closing &&
           (scheduler->seated > 0 || kmi_now() < kmi_most(since, scheduler->left_at) + QUIET_TIME)) {
        pthread_mutex_unlock(&scheduler->lock);
        nanosleep(&(struct timespec){.tv_nsec = KMI_MILLISECOND}, NULL);
        pthread_mutex_lock(&scheduler->lock);
    }
}

static void *run_worker(void *argument) {
    kmi_scheduler_t *scheduler = argument;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->closing) {
        if (scheduler->summoned == 0) {
            pthread_cond_wait(&scheduler->summons, &scheduler->lock);
            continue;
        }
        if (scheduler->repeats) {
            await_quiet(scheduler);
        }
        scheduler->summoned--;
        scheduler->resting--;
        work(&(shift_t){scheduler, .until = KMI_NEVER});
        scheduler->resting++;
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

void kmi_scheduler_kick(kmi_scheduler_t *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    /* Whoever is at work already will find what is new. */
    if (scheduler->seated + scheduler->summoned == 0) {
        work(&(shift_t){scheduler, .until = KMI_NEVER, .length = KICK_TIME, .over = scheduler->repeats,
                        .may_overrun = true});
    }
    pthread_mutex_unlock(&scheduler->lock);
}

void kmi_scheduler_wait(kmi_scheduler_t *scheduler, uint32_t seen, uint64_t until) {
    shift_t shift = {scheduler, .until = until, .seen = &seen};
    pthread_mutex_lock(&scheduler->lock);
    work(&shift);
    if (shift.visits > 0) {
        scheduler->left_at = kmi_now();
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (!shift.over && kmi_beacon_read(scheduler->beacon) == seen) {
        kmi_beacon_sleep(scheduler->beacon, seen, until);
    }
}

void kmi_scheduler_start(kmi_scheduler_t *scheduler, kmi_virtual_t *card) {
    const kmi_virtual_options_t *options = &card->options;
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->summons, NULL);
    scheduler->seats = options->threads;
    scheduler->card = card;
    scheduler->beacon = &card->beacon;
    scheduler->repeats = options->shuffle || options->timed;
    scheduler->shuffles = options->shuffle;
    scheduler->random = options->seed;
}

void kmi_scheduler_stop(kmi_scheduler_t *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->closing = true;
    pthread_cond_broadcast(&scheduler->summons);
    pthread_mutex_unlock(&scheduler->lock);
    for (uint32_t index = 0; index < scheduler->workers; index++) {
        pthread_join(scheduler->threads[index], NULL);
    }
    pthread_cond_destroy(&scheduler->summons);
    pthread_mutex_destroy(&scheduler->lock);
}
