#include "host/virtual/riscv/code.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/numbers.h"
#include "host/virtual/memory.h"
#include "host/virtual/riscv/arithmetic.h"
#include "host/virtual/riscv/image.h"

enum { WORD = KMI_INSTRUCTION_BYTES };

static void destroy(kmi_code_image_t *image) {
    kmi_list_remove(&image->link);
    for (uint32_t index = 0; index < KMI_MOST_STRETCHES; index++) {
        if (image->translations[index] && --image->translations[index]->users == 0) {
            kmi_translation_destroy(image->translations[index]);
        }
    }
    kmi_memory_unmap(image, image->mapped_bytes);
}

void kmi_code_cache_start(kmi_code_cache_t *cache, bool enabled, bool timed) {
    pthread_mutex_init(&cache->lock, NULL);
    kmi_list_start(&cache->images);
    cache->enabled = enabled && kmi_can_translate();
    cache->timed = timed;
    cache->translations = 0;
}

void kmi_code_cache_stop(kmi_code_cache_t *cache) {
    KMI_LIST_EACH (kmi_code_image_t, image, &cache->images, link) {
        destroy(image);
    }
    pthread_mutex_destroy(&cache->lock);
}

static uint32_t words_in_use(const kmi_code_image_t *image) {
    return image->count - (image->gap_end - image->gap_first);
}

static bool is_code(const kmi_code_image_t *image, uint32_t index) {
    return index < image->gap_first || (index >= image->gap_end && index < image->count);
}

static void mark_target(kmi_code_image_t *image, uint32_t address) {
    uint32_t index = kmi_rotate_right(address - image->guards.code_start, 2);
    if (is_code(image, index)) {
        image->targets[index] = true;
    }
}

/* A word that is an address in the code may belong to a jump table. A target that this misses still works:
 * it is interpreted up to the next block. */
static void take_words(kmi_code_image_t *image, const uint8_t *code, uint32_t first, uint32_t end) {
    kmi_memory_copy(image->words + first, code + (size_t)first * WORD, (size_t)(end - first) * WORD);
    for (uint32_t index = first; index < end; index++) {
        uint32_t word = image->words[index];
        mark_target(image, word);
        if (kmi_may_jump_directly(word)) {
            mark_target(image, kmi_decode(word, image->guards.code_start + index * WORD).immediate);
        }
    }
}

static kmi_code_image_t *create(const kmi_hart_t *hart, uint32_t count) {
    const kmi_guards_t *guards = &hart->guards;
    size_t bytes = sizeof(kmi_code_image_t) + count * (sizeof(void *) + WORD + 1);
    kmi_code_image_t *image = kmi_memory_map(bytes);
    if (image) {
        image->mapped_bytes = bytes;
        image->guards = *guards;
        image->count = count;
        image->entries = (const void *_Atomic *)(image + 1);
        image->words = (uint32_t *)(image->entries + count);
        image->targets = (uint8_t *)(image->words + count);
        image->gap_first = guards->gap_end ? (guards->gap_start - guards->code_start) / WORD : count;
        image->gap_end = guards->gap_end ? (guards->gap_end - guards->code_start) / WORD : count;
        uint32_t end = kmi_guarded_l1_end(guards);
        for (uint32_t scale = 0; scale < KMI_COUNT(image->loaded.units); scale++) {
            image->loaded.units[scale] = (end - kmi_least(kmi_first_loaded(guards), end)) >> scale;
        }
        kmi_list_start(&image->link);
        take_words(image, hart->l1 + guards->code_start, 0, image->gap_first);
        take_words(image, hart->l1 + guards->code_start, image->gap_end, count);
    }
    return image;
}

static kmi_code_image_t *image_of(kmi_link_t *link) { return (kmi_code_image_t *)link; }

static bool holds_part(const kmi_code_image_t *image, const uint8_t *l1, kmi_l1_view_t view, uint32_t start,
                       uint32_t end) {
    return kmi_l1_holds(view, l1, start, image->words + (start - image->guards.code_start) / WORD,
                        end - start);
}

/* The tiles' views overlap in all but a page at each end. */
static bool holds_before_gap(kmi_code_image_t *image, const uint8_t *l1, kmi_l1_view_t view) {
    uint32_t start = image->guards.code_start, end = start + image->gap_first * WORD;
    uint32_t first = kmi_most(view.start, image->agreed.start), last = kmi_least(view.end, image->agreed.end);
    if (first < last) {
        return holds_part(image, l1, view, start, first) && holds_part(image, l1, view, last, end);
    }
    bool same = holds_part(image, l1, view, start, end);
    if (same && view.bytes && view.start >= start && view.end <= end) {
        image->agreed = view;
    }
    return same;
}

static bool holds(kmi_code_image_t *image, const uint8_t *l1, kmi_l1_view_t view) {
    uint32_t start = image->guards.code_start;
    return holds_part(image, l1, view, start + image->gap_end * WORD, start + image->count * WORD) &&
           holds_before_gap(image, l1, view);
}

static bool protect_code(const kmi_guards_t *guards) {
    return guards->code_start % WORD == 0 && guards->code_start + WORD <= guards->code_end &&
           guards->store_start >= guards->code_end;
}

static kmi_code_image_t *find_or_create(kmi_code_cache_t *cache, const kmi_hart_t *hart, kmi_l1_view_t view) {
    const kmi_guards_t *guards = &hart->guards;
    if (!protect_code(guards)) {
        return NULL;
    }
    for (kmi_link_t *link = cache->images.earlier; link != &cache->images; link = link->earlier) {
        kmi_code_image_t *image = image_of(link);
        if (memcmp(&image->guards, guards, sizeof *guards) == 0 && holds(image, hart->l1, view)) {
            return image;
        }
    }
    return create(hart, (guards->code_end - guards->code_start) / WORD);
}

static void trim(kmi_code_cache_t *cache) {
    uint32_t spare = 0;
    uint64_t bytes = 0;
    for (kmi_link_t *link = cache->images.earlier; link != &cache->images;) {
        kmi_code_image_t *image = image_of(link);
        link = link->earlier;
        spare += image->users == 0;
        bytes += image->users == 0 ? words_in_use(image) * WORD : 0;
        if (image->users == 0 && (spare > KMI_MOST_SPARE_IMAGES || bytes > KMI_MOST_SPARE_CODE_BYTES)) {
            destroy(image);
        }
    }
}

static kmi_code_image_t *take_image(kmi_code_cache_t *cache, kmi_hart_t *hart, kmi_l1_view_t view) {
    pthread_mutex_lock(&cache->lock);
    bool unused = !hart->code_kept && kmi_forget_recent_images(&hart->recent);
    kmi_code_image_t *image = cache->enabled ? find_or_create(cache, hart, view) : NULL;
    if (image) {
        unused |= kmi_add_recent_image(&hart->recent, image);
        kmi_list_move(&cache->images, &image->link);
    }
    if (unused) {
        trim(cache);
    }
    pthread_mutex_unlock(&cache->lock);
    return image;
}

static kmi_l1_view_t view_of(const kmi_hart_t *hart) {
    return kmi_view_shared_pages(hart->ports->shared_pages, hart->l1);
}

/* A view costs a system call, so the caller gives one if it has it. */
static void change_image(kmi_code_cache_t *cache, kmi_hart_t *hart, const kmi_l1_view_t *view) {
    kmi_code_image_t *image = hart->code_kept ? kmi_find_recent_image(hart, &hart->guards) : NULL;
    if (!image) {
        kmi_l1_view_t none = {0};
        image = take_image(cache, hart, view ? *view : protect_code(&hart->guards) ? view_of(hart) : none);
    }
    hart->image_before = NULL;
    kmi_use_image(hart, image);
    hart->code_changed = hart->code_kept = false;
}

/* The stretches begin anew behind the gap. */
static uint32_t stretch_number(const kmi_code_image_t *image, uint32_t index) {
    return index < image->gap_first ? index / KMI_STRETCH_WORDS
                                    : kmi_divide_up(image->gap_first, KMI_STRETCH_WORDS) +
                                          (index - image->gap_end) / KMI_STRETCH_WORDS;
}

static kmi_stretch_t stretch_of(const kmi_code_image_t *image, uint32_t number) {
    uint32_t before_gap = stretch_number(image, image->gap_end);
    uint32_t first = number < before_gap ? number * KMI_STRETCH_WORDS
                                         : image->gap_end + (number - before_gap) * KMI_STRETCH_WORDS;
    uint32_t end = number < before_gap ? image->gap_first : image->count;
    return (kmi_stretch_t){&image->guards, image->guards.code_start + first * WORD,
                           kmi_least(end - first, KMI_STRETCH_WORDS), image->words + first,
                           image->targets + first};
}

/* What a translation of the stretch takes from its guards. */
static kmi_guards_t built_in_guards(const kmi_stretch_t *stretch, bool timed) {
    kmi_guards_t guards = *stretch->guards;
    guards.code_end = 0;
    if (kmi_looks_bounds_up(stretch, timed)) {
        guards.open_end = kmi_has_open_gap(stretch->guards);
        guards.gap_start = kmi_lowest_bound(stretch->guards);
        guards.gap_end = guards.store_start = guards.spare_bytes = 0;
    }
    return guards;
}

static bool are_alike(const kmi_stretch_t *one, const kmi_stretch_t *other, bool timed) {
    kmi_guards_t guards[] = {built_in_guards(one, timed), built_in_guards(other, timed)};
    return kmi_looks_bounds_up(one, timed) == kmi_looks_bounds_up(other, timed) &&
           memcmp(&guards[0], &guards[1], sizeof *guards) == 0 && one->address == other->address &&
           one->count == other->count && memcmp(one->words, other->words, (size_t)one->count * WORD) == 0;
}

static bool enters_at_targets(const kmi_translation_t *translation, const kmi_stretch_t *stretch) {
    bool all = true;
    for (uint32_t index = 0; index < stretch->count; index++) {
        all &= !stretch->targets[index] || translation->offsets[index] != 0;
    }
    return all;
}

static kmi_translation_t *share_or_translate(kmi_code_cache_t *cache, const kmi_stretch_t *stretch,
                                             uint32_t number) {
    KMI_LIST_EACH (kmi_code_image_t, image, &cache->images, link) {
        if (image->translations[number]) {
            kmi_stretch_t theirs = stretch_of(image, number);
            if (are_alike(stretch, &theirs, cache->timed) &&
                (cache->timed ? memcmp(stretch->targets, theirs.targets, stretch->count) == 0
                              : enters_at_targets(image->translations[number], stretch))) {
                return image->translations[number];
            }
        }
    }
    kmi_translation_t *translation = kmi_translate(stretch, cache->timed);
    cache->translations += translation != NULL;
    return translation;
}

static void add_stretch(kmi_code_cache_t *cache, kmi_code_image_t *image, uint32_t number) {
    kmi_stretch_t stretch = stretch_of(image, number);
    pthread_mutex_lock(&cache->lock);
    kmi_translation_t *translation =
        image->tried[number] ? NULL : share_or_translate(cache, &stretch, number);
    if (translation) {
        translation->users++;
        image->translations[number] = translation;
        for (uint32_t index = 0; index < stretch.count; index++) {
            if (translation->offsets[index] != 0) {
                atomic_store_explicit(&image->entries[stretch.words - image->words + index],
                                      translation->code + translation->offsets[index], memory_order_release);
            }
        }
    }
    image->tried[number] = true;
    pthread_mutex_unlock(&cache->lock);
}

/* Gives false if the interpreter has to take the next step. */
static bool run_translated(kmi_hart_t *hart, kmi_code_cache_t *cache) {
    kmi_code_image_t *image = hart->image;
    uint32_t index = kmi_rotate_right(hart->pc - hart->guards.code_start, 2);
    if (index >= hart->entry_count || !is_code(image, index)) {
        return false;
    }
    uint32_t number = stretch_number(image, index);
    if (!image->tried[number]) {
        add_stretch(cache, image, number);
    }
    const void *entry = image->entries[index];
    int64_t fuel = hart->fuel;
    if (entry) {
        kmi_translation_run(image->translations[number], hart, entry);
    }
    return hart->fuel != fuel || hart->state != KMI_RUNNING;
}

/* Many processors share the image, so its copy of the word is likelier to be in the host's cache. */
static void interpret(kmi_hart_t *hart) {
    uint32_t index = kmi_rotate_right(hart->pc - hart->guards.code_start, 2);
    if (index < hart->entry_count && kmi_guards_allow_fetch(&hart->guards, hart->pc)) {
        hart->execute(hart, kmi_decode(hart->image->words[index], hart->pc));
    } else {
        kmi_hart_step(hart);
    }
}

static bool may_run(const kmi_hart_t *hart) {
    return hart->fuel >= KMI_MOST_BLOCK_WORDS && hart->state == KMI_RUNNING;
}

/* Ends with the new image, unless the turn ends first. The steps may bring code in, and then invalidate
 * again. */
static void take_lone_steps(kmi_hart_t *hart, kmi_code_cache_t *cache) {
    kmi_l1_view_t view = view_of(hart);
    for (uint32_t left = hart->lone_steps; hart->lone_steps > 0; left--) {
        if (!may_run(hart) || hart->lone_steps != left) {
            return;
        }
        uint32_t pc = hart->pc;
        hart->lone_steps--;
        if (pc >= view.start && pc < view.end && kmi_guards_allow_fetch(&hart->guards, pc)) {
            hart->execute(hart, kmi_decode(kmi_memory_load(view.bytes + (pc - view.start), WORD), pc));
        } else {
            kmi_hart_step(hart);
        }
    }
    change_image(cache, hart, &view);
}

void kmi_hart_run(kmi_hart_t *hart, kmi_code_cache_t *cache) {
    while (may_run(hart)) {
        if (hart->code_changed && hart->lone_steps > 0) {
            take_lone_steps(hart, cache);
            continue;
        }
        if (hart->code_changed) {
            change_image(cache, hart, NULL);
        }
        if (!run_translated(hart, cache)) {
            interpret(hart);
        }
    }
}
