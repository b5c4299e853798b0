#include "rank/sanitizer/accesses.h"

#include "command/callers.h"
#include "rank/sanitizer/loops.h"

#include <search.h>
#include <stdlib.h>

enum { GRANULE_BYTES = 512, MASK_BITS = 64, MASKS = GRANULE_BYTES / MASK_BITS };
enum { SLOT_BITS = 9, MOST_PATCHES = 1 << 20, LARGE_BYTES = 4096, NO_PATCH = -1 };

/* Others may see a store before its thread's next call. So the first few after a call or a poll are noted at once, as
 * one of them may be a flag. Likewise the first few polls begin with a flush, so that they order only what follows
 * them. */
enum { PROMPT_ACCESSES = 4 };

/* Counts of what a thread has called. */
typedef struct {
    uint64_t syncs, operations;
    uint64_t waits; /* messages, collectives, epochs and polls of flags */
} calls_t;

typedef struct {
    uint64_t id;           /* a hash of its frames and its touch */
    uint64_t key;          /* in notes */
    uint64_t flush, order; /* when it was first used since that flush */
    uint16_t size;
    uint8_t touch;
    bool is_poll, is_examined;
    /* Of its first load from a window since the last call that counts. */
    uintptr_t address;
    uint64_t value;
    calls_t calls;
    bool is_scattered; /* it has gone on to other addresses */
} site_t;

typedef struct {
    site_t *site;
    uintptr_t granule; /* its first address */
    uint32_t place;    /* in the index */
    bool is_in_window;
    uint64_t masks[MASKS];
} patch_t;

/* What an instruction has used last. */
typedef struct {
    uint64_t id, era;
    uintptr_t granule;
    site_t *site;
    int32_t patch;
} slot_t;

struct accesses {
    uint64_t era; /* rises whenever a slot's patch may no longer hold */
    patch_t *patches;
    int32_t count, capacity;
    int32_t *index; /* an open hash table of twice that capacity, with each patch's number plus 1 */
    uint64_t flushes, orders;
    bool has_polls, has_others, has_stores;
    int prompt_stores, prompt_polls;
    calls_t calls;
    void *sites; /* a tsearch tree */
    slot_t slots[1 << SLOT_BITS];
};

accesses_t *accesses_new(void)
{
    accesses_t *all = checked(calloc(1, sizeof *all));
    all->era = all->flushes = 1;
    return all;
}

void accesses_free(accesses_t *all)
{
    tdestroy(all->sites, free);
    free(all->patches);
    free(all->index);
    free(all);
}

/* Blocks of one length and stride, and the bytes after them that may yet grow into another. */
typedef struct {
    site_t *site;
    bool is_in_window;
    uintptr_t first, open, open_end;
    int64_t length;
    note_repeats_t repeats;
} run_t;

static void end_run(run_t *run)
{
    site_t *site = run->site;
    if (!run->repeats.count)
        return;
    site->is_scattered |= run->repeats.count > 1 || run->length > site->size || run->first != site->address;
    taker->add((note_t){NOTE_ACCESS, site->touch | (run->is_in_window ? TOUCH_IN_WINDOW : 0), site->size,
                        sizeof run->repeats, site->key, run->first, run->length},
               &run->repeats);
    run->repeats.count = 0;
}

static void end_block(run_t *run)
{
    note_repeats_t *repeats = &run->repeats;
    int64_t length = (int64_t)(run->open_end - run->open), distance = (int64_t)(run->open - run->first);
    if (!length)
        return;
    if (length != run->length || (repeats->count > 1 && distance != repeats->count * repeats->stride))
        end_run(run);
    if (repeats->count == 0) {
        run->first = run->open;
        run->length = length;
    }
    repeats->stride = repeats->count == 0 ? 0 : repeats->count == 1 ? distance : repeats->stride;
    repeats->count++;
    run->open = run->open_end;
}

static void add_mask(run_t *run, uintptr_t address, uint64_t mask)
{
    while (mask) {
        int first = __builtin_ctzll(mask);
        uint64_t carried = mask + (UINT64_C(1) << first);
        if (address + first != run->open_end) {
            end_block(run);
            run->open = address + first;
        }
        run->open_end = address + (carried ? __builtin_ctzll(carried) : MASK_BITS);
        mask &= carried;
    }
}

/* Polls come first, since what they have seen may order the rest. */
static int compare_patches(const void *left, const void *right)
{
    const patch_t *one = left, *other = right;
    if (one->site->is_poll != other->site->is_poll)
        return one->site->is_poll ? -1 : 1;
    if (one->site != other->site)
        return one->site->order < other->site->order ? -1 : 1;
    return one->granule < other->granule ? -1 : 1;
}

static void note_patches(accesses_t *all)
{
    qsort(all->patches, all->count, sizeof(patch_t), compare_patches);
    run_t run = {.repeats.real_ns = taker->real_ns()};
    for (const patch_t *patch = all->patches; patch < all->patches + all->count; patch++) {
        if (patch->site != run.site || patch->is_in_window != run.is_in_window) {
            end_block(&run);
            end_run(&run);
            run.site = patch->site;
            run.is_in_window = patch->is_in_window;
        }
        for (int i = 0; i < MASKS; i++)
            add_mask(&run, patch->granule + (uintptr_t)i * MASK_BITS, patch->masks[i]);
        all->index[patch->place] = 0;
    }
    end_block(&run);
    end_run(&run);
}

void accesses_flush(thread_t *thread)
{
    accesses_t *all = thread->accesses;
    all->era++;
    if (!all->count)
        return;
    bool was_busy = thread->is_busy;
    thread->is_busy = thread->has_news = true;
    note_patches(all);
    thread->is_busy = was_busy;
    all->count = 0;
    all->flushes++;
    all->has_polls = all->has_others = all->has_stores = false;
}

void accesses_follow_command(thread_t *thread, command_kind_t kind)
{
    accesses_t *all = thread->accesses;
    all->prompt_stores = all->prompt_polls = PROMPT_ACCESSES;
    if (command_is_operation(kind))
        all->calls.operations++;
    else if (!command_has(kind, TRAIT_PASSES_TIME) && kind != COMMAND_PROBE && kind != COMMAND_FLUSH &&
             kind != COMMAND_THREAD_WAIT)
        all->calls.waits++;
}

void accesses_follow_sync(thread_t *thread)
{
    accesses_t *all = thread->accesses;
    if (all->has_stores)
        accesses_flush(thread);
    all->prompt_stores = all->prompt_polls = PROMPT_ACCESSES;
    all->calls.syncs++;
    all->era++;
}

/* A recursion's frames are there once. */
static int list_frames(const thread_t *thread, uintptr_t pc, uintptr_t frames[MAX_NOTED_FRAMES])
{
    int count = 1;
    frames[0] = pc;
    for (int depth = thread->depth <= KEPT_FRAMES ? thread->depth : 0; depth > 0 && count < MAX_NOTED_FRAMES; depth--) {
        int known = 0;
        frames[count] = thread->frames[depth - 1].return_address;
        while (frames[known] != frames[count])
            known++;
        count += known == count;
    }
    return count;
}

static int compare_sites(const void *left, const void *right)
{
    uint64_t one = ((const site_t *)left)->id, other = ((const site_t *)right)->id;
    return (one > other) - (one < other);
}

static site_t *find_site(const thread_t *thread, uintptr_t pc, touch_t touch, unsigned size)
{
    uintptr_t frames[MAX_NOTED_FRAMES];
    int count = list_frames(thread, pc, frames);
    site_t wanted = {.id = touch, .size = size, .touch = touch, .is_poll = touch == TOUCH_ATOMIC_LOAD};
    for (int i = 0; i < count; i++)
        wanted.id = callers_mix(wanted.id, frames[i]);
    site_t **found = tfind(&wanted, &thread->accesses->sites, compare_sites);
    if (found)
        return *found;
    site_t *site = checked(malloc(sizeof *site));
    *site = wanted;
    site->key = taker->add_site(frames, count);
    checked(tsearch(site, &thread->accesses->sites, compare_sites));
    return site;
}

static void note_polling(site_t *site)
{
    site->is_poll = true;
    taker->add((note_t){NOTE_POLLING, .key = site->key, .address = site->key}, NULL);
}

/* A loop that waits may find its flag set, and never turn. So the code tells. A compiler may also have copied the
 * loop's first test, which only the engine can see, by its line. */
static void examine_code(const thread_t *thread, site_t *site, uintptr_t pc)
{
    uintptr_t loads[MAX_LOADS_IN_LOOP], frames[MAX_NOTED_FRAMES];
    int load_count = loops_find_waiting_loads(pc, loads), frame_count = list_frames(thread, pc, frames);
    for (int i = 0; i < load_count; i++) {
        frames[0] = loads[i];
        site->is_poll |= loads[i] == pc;
        taker->add((note_t){NOTE_POLLING, .key = site->key, .address = taker->add_site(frames, frame_count)}, NULL);
    }
    if (!site->is_poll && frame_count > 1 && loops_caller_waits(pc, frames[1]))
        note_polling(site);
    site->is_examined = true;
}

/* A load polls if it comes back to its address after MPI_Win_sync, and the thread has waited for nothing else. If it
 * has been at work meanwhile, it must also have found just one word, and the same. */
static void examine_course(const accesses_t *all, site_t *site, uintptr_t address)
{
    const calls_t *now = &all->calls, *then = &site->calls;
    if (site->address && now->syncs == then->syncs && now->waits == then->waits)
        return;
    uint64_t value = 0;
    memcpy(&value, (const void *)address, site->size);
    if (site->address == address && now->waits == then->waits &&
        (now->operations == then->operations || (value == site->value && !site->is_scattered)))
        note_polling(site);
    site->address = address;
    site->value = value;
    site->calls = *now;
    site->is_scattered = false;
}

static uint32_t place_of(const accesses_t *all, const site_t *site, uintptr_t granule)
{
    uint32_t mask = 2 * all->capacity - 1, place = callers_mix(site->id, granule) & mask;
    while (all->index[place] &&
           (all->patches[all->index[place] - 1].site != site || all->patches[all->index[place] - 1].granule != granule))
        place = (place + 1) & mask;
    return place;
}

static void grow(accesses_t *all)
{
    all->capacity = all->capacity ? 2 * all->capacity : 64;
    all->patches = checked(reallocarray(all->patches, all->capacity, sizeof(patch_t)));
    free(all->index);
    all->index = checked(calloc(2 * all->capacity, sizeof *all->index));
    for (int32_t i = 0; i < all->count; i++)
        all->index[all->patches[i].place = place_of(all, all->patches[i].site, all->patches[i].granule)] = i + 1;
}

static int32_t add_patch(thread_t *thread, site_t *site, uintptr_t granule, bool is_in_window)
{
    accesses_t *all = thread->accesses;
    bool polls = site->is_poll && is_in_window;
    if (all->count == MOST_PATCHES || (polls && all->has_others && all->prompt_polls-- > 0))
        accesses_flush(thread);
    if (polls) {
        all->prompt_stores = PROMPT_ACCESSES;
        all->calls.waits++;
    }
    if (all->count == all->capacity)
        grow(all);
    if (site->flush != all->flushes) {
        site->flush = all->flushes;
        site->order = ++all->orders;
    }
    all->has_polls |= polls;
    all->has_others |= !polls;
    all->has_stores |= is_in_window && (site->touch == TOUCH_STORE || site->touch == TOUCH_ATOMIC_STORE);
    all->patches[all->count] = (patch_t){site, granule, place_of(all, site, granule), .is_in_window = is_in_window};
    all->index[all->patches[all->count].place] = all->count + 1;
    return all->count++;
}

/* Of at most MASK_BITS bytes that lie in one mask. */
static inline void mark(patch_t *patch, uintptr_t address, size_t bytes)
{
    patch->masks[address % GRANULE_BYTES / MASK_BITS] |= UINT64_MAX >> (MASK_BITS - bytes) << address % MASK_BITS;
}

typedef struct {
    uintptr_t pc, address;
    size_t bytes;
    touch_t touch;
    unsigned size;
    bool is_signal;
} access_t;

static site_t *site_of(const thread_t *thread, slot_t *slot, const access_t *access)
{
    return slot->site ? slot->site : (slot->site = find_site(thread, access->pc, access->touch, access->size));
}

/* For bytes in one mask. */
static void add_piece(thread_t *thread, slot_t *slot, const access_t *access, uintptr_t address, size_t bytes)
{
    accesses_t *all = thread->accesses;
    uintptr_t granule = address - address % GRANULE_BYTES;
    int32_t patch = slot->site && all->count ? all->index[place_of(all, slot->site, granule)] - 1 : NO_PATCH;
    watched_t watched = patch == NO_PATCH                  ? taker->watch(granule, GRANULE_BYTES)
                        : all->patches[patch].is_in_window ? WATCHED_AS_WINDOW
                                                           : WATCHED_FOR_NOW;
    bool may_be_flag = watched == WATCHED_AS_WINDOW && access->size && access->size <= WORD_BYTES_AT_MOST;
    bool stores = access->touch == TOUCH_STORE || access->touch == TOUCH_ATOMIC_STORE;
    bool is_prompt = may_be_flag && stores && (access->is_signal || (patch == NO_PATCH && all->prompt_stores > 0));
    if (is_prompt)
        accesses_flush(thread);
    if (watched != WATCHED_NOT) {
        site_t *site = site_of(thread, slot, access);
        if (may_be_flag && access->touch == TOUCH_LOAD && !site->is_examined)
            examine_code(thread, site, access->pc);
        if (may_be_flag && !stores && !site->is_poll)
            examine_course(all, site, access->address);
        patch = all->count ? all->index[place_of(all, site, granule)] - 1 : NO_PATCH;
        patch = patch == NO_PATCH ? add_patch(thread, site, granule, watched == WATCHED_AS_WINDOW) : patch;
        mark(&all->patches[patch], address, bytes);
    }
    *slot = (slot_t){slot->id, all->era, granule, slot->site, patch};
    if (is_prompt) {
        all->prompt_stores -= !access->is_signal;
        accesses_flush(thread);
    }
}

static void add_large(thread_t *thread, slot_t *slot, const access_t *access)
{
    watched_t watched = taker->watch(access->address, (int64_t)access->bytes);
    if (watched == WATCHED_NOT)
        return;
    if (thread->accesses->has_polls)
        accesses_flush(thread);
    thread->has_news = true;
    end_run(&(run_t){site_of(thread, slot, access), watched == WATCHED_AS_WINDOW, access->address,
                     .length = (int64_t)access->bytes, .repeats.count = 1});
}

static inline uint64_t id_of(const thread_t *thread, uintptr_t pc, touch_t touch)
{
    return (pc * TOUCH_KINDS + touch) ^ thread->context;
}

static inline slot_t *slot_of(const thread_t *thread, uint64_t id)
{
    return &thread->accesses->slots[id * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
}

__attribute__((noinline)) static void add_slowly(thread_t *thread, access_t access)
{
    uint64_t id = id_of(thread, access.pc, access.touch);
    slot_t *slot = slot_of(thread, id);
    if (slot->id != id)
        *slot = (slot_t){.id = id};
    thread->is_busy = true;
    if (access.bytes > LARGE_BYTES)
        add_large(thread, slot, &access);
    for (size_t done = 0, bytes; access.bytes <= LARGE_BYTES && done < access.bytes; done += bytes) {
        bytes = MASK_BITS - (access.address + done) % MASK_BITS;
        bytes = bytes < access.bytes - done ? bytes : access.bytes - done;
        add_piece(thread, slot, &access, access.address + done, bytes);
    }
    thread->is_busy = false;
}

void accesses_add(uintptr_t pc, const volatile void *memory, size_t bytes, touch_t touch, unsigned size)
{
    thread_t *thread = thread_current();
    if (!thread || !bytes)
        return;
    uintptr_t address = (uintptr_t)memory;
    uint64_t id = id_of(thread, pc, touch);
    const slot_t *slot = slot_of(thread, id);
    if (slot->id != id || slot->era != thread->accesses->era || address - slot->granule >= GRANULE_BYTES ||
        address % MASK_BITS + bytes > MASK_BITS)
        add_slowly(thread, (access_t){pc, address, bytes, touch, size, false});
    else if (slot->patch != NO_PATCH)
        mark(&thread->accesses->patches[slot->patch], address, bytes);
}

void accesses_add_signal(uintptr_t pc, const volatile void *memory, unsigned size)
{
    thread_t *thread = thread_current();
    if (thread)
        add_slowly(thread, (access_t){pc, (uintptr_t)memory, size, TOUCH_ATOMIC_STORE, size, true});
}
