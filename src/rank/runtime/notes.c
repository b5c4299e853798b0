#include "rank/runtime/notes.h"

#include "command/callers.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/modules.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#pragma weak rmasim_sanitizer

enum { FIRST_JOURNAL_BYTES = 512, MOST_UNREAD_BYTES = 256 << 20, KNOWN_FREEING_SITES = 31 };

typedef struct buffer {
    struct buffer *older; /* which the engine may still be reading */
    int64_t first, capacity;
    char bytes[];
} buffer_t;

typedef struct {
    uintptr_t start, end;
    uintptr_t reach; /* the highest end of this range and those before it */
} exposure_t;

typedef struct {
    uintptr_t caller;
    uint64_t key;
} freeing_site_t;

struct notes {
    const sanitizer_t *sanitizer; /* NULL unless it shows loads and stores */
    pthread_t first_thread;
    _Atomic int64_t pending;
    _Atomic uint64_t frees;
    char *staged; /* only the thread in MPI has these */
    size_t staged_bytes, staged_capacity;

    atomic_flag is_locked; /* for the rest */
    buffer_t *buffer;
    uint64_t writer;
    bool is_losing;
    freeing_site_t freeing_sites[KNOWN_FREEING_SITES];
    exposure_t *windows; /* by their start */
    size_t window_count, window_capacity;
};

static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_noting;

/* A thread that slept here would seem to wait for a sibling. */
static void lock(notes_t *notes)
{
    is_noting = true;
    while (!__libc_single_threaded && atomic_flag_test_and_set_explicit(&notes->is_locked, memory_order_acquire))
        LIBC(sched_yield)();
}

static void unlock(notes_t *notes)
{
    atomic_flag_clear_explicit(&notes->is_locked, memory_order_release);
    is_noting = false;
}

static void free_buffers(buffer_t *buffer)
{
    for (buffer_t *older; buffer; buffer = older) {
        older = buffer->older;
        free(buffer);
    }
}

static void append(notes_t *notes, const void *data, int64_t bytes, const void *more, int64_t more_bytes)
{
    journal_t *journal = &runtime->channel->journal;
    int64_t written = journal->written, taken = journal->taken, end = written + bytes + more_bytes;
    buffer_t *buffer = notes->buffer;
    if (taken == written) {
        free_buffers(buffer->older);
        buffer->older = NULL;
        buffer->first = written;
    }
    if (end - buffer->first > buffer->capacity) {
        notes->buffer = heap_alloc(sizeof *buffer + 2 * (end - taken));
        *notes->buffer = (buffer_t){buffer, taken, 2 * (end - taken)};
        memcpy(notes->buffer->bytes, buffer->bytes + (taken - buffer->first), written - taken);
        buffer = notes->buffer;
    }
    memcpy(buffer->bytes + (written - buffer->first), data, bytes);
    if (more)
        memcpy(buffer->bytes + (written - buffer->first) + bytes, more, more_bytes);
    atomic_store_explicit(&journal->origin, (uintptr_t)buffer->bytes - buffer->first, memory_order_release);
    atomic_store_explicit(&journal->written, end, memory_order_release);
}

static void append_note(notes_t *notes, note_t note, const void *extra)
{
    append(notes, &note, sizeof note, extra, note.extra_bytes);
}

/* Without the sanitizer nothing tells how threads meet, so they count as one. */
static void name_writer(notes_t *notes)
{
    bool is_first = !notes->sanitizer || pthread_equal(pthread_self(), notes->first_thread);
    uint64_t writer = is_first ? 0 : (uintptr_t)pthread_self();
    if (writer != notes->writer)
        append_note(notes, (note_t){NOTE_THREAD, .key = notes->writer = writer}, NULL);
}

static void add(note_t note, const void *extra)
{
    notes_t *notes = runtime->notes;
    if (!notes || is_noting)
        return;
    const journal_t *journal = &runtime->channel->journal;
    bool is_needed = note.kind == NOTE_SITE || note.kind == NOTE_WINDOW || note.kind == NOTE_REQUEST;
    lock(notes);
    notes->is_losing |= journal->written - journal->taken > MOST_UNREAD_BYTES;
    if (is_needed || !notes->is_losing) {
        name_writer(notes);
        append_note(notes, note, extra);
    }
    unlock(notes);
}

static bool flush_accesses(const notes_t *notes)
{
    return !notes->sanitizer || notes->sanitizer->flush();
}

void notes_add(note_t note)
{
    if (runtime->notes && flush_accesses(runtime->notes))
        add(note, NULL);
}

void notes_stage(note_t note, const void *layout)
{
    notes_t *notes = runtime->notes;
    size_t end = notes->staged_bytes + sizeof note + note.extra_bytes;
    if (end > notes->staged_capacity)
        notes->staged = heap_resize(notes->staged, notes->staged_capacity = 2 * end, 1);
    memcpy(notes->staged + notes->staged_bytes, &note, sizeof note);
    if (note.extra_bytes)
        memcpy(notes->staged + notes->staged_bytes + sizeof note, layout, note.extra_bytes);
    notes->staged_bytes = end;
}

void notes_mark(const command_t *command)
{
    notes_t *notes = runtime->notes;
    if (command_has(command->kind, TRAIT_HOUSEKEEPING))
        return;
    if (notes->sanitizer)
        notes->sanitizer->follow_command(command->kind);
    /* Polls and computation may be queued ahead of the command that has the buffers. */
    size_t staged_bytes = command_family(command->kind) == FAMILY_LOCAL ? 0 : notes->staged_bytes;
    lock(notes);
    if (notes->is_losing)
        append_note(notes, (note_t){.kind = NOTE_LOSS}, NULL);
    notes->is_losing = false;
    name_writer(notes);
    if (staged_bytes)
        append(notes, notes->staged, (int64_t)staged_bytes, &(note_t){.kind = NOTE_COMMAND}, sizeof(note_t));
    else
        append_note(notes, (note_t){.kind = NOTE_COMMAND, .detail = command_has(command->kind, TRAIT_PASSES_TIME)},
                    NULL);
    unlock(notes);
    notes->staged_bytes -= staged_bytes;
}

void notes_skip(void)
{
    if (runtime->notes)
        runtime->notes->staged_bytes = 0;
}

void notes_sync(void)
{
    if (runtime->notes && runtime->notes->sanitizer)
        runtime->notes->sanitizer->follow_sync();
}

/* How many ranges start below the address. */
static size_t ranges_below(const notes_t *notes, uintptr_t address)
{
    size_t low = 0, high = notes->window_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (notes->windows[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void renew_reaches(notes_t *notes, size_t first)
{
    for (exposure_t *range = notes->windows + first; range < notes->windows + notes->window_count; range++) {
        uintptr_t reach = range > notes->windows && range[-1].reach > range->end ? range[-1].reach : range->end;
        if (reach == range->reach)
            break;
        range->reach = reach;
    }
}

void notes_expose(uintptr_t address, int64_t bytes)
{
    notes_t *notes = runtime->notes;
    if (!notes || !bytes)
        return;
    lock(notes);
    if (notes->window_count == notes->window_capacity)
        notes->windows =
            heap_resize(notes->windows, notes->window_capacity += notes->window_count + 1, sizeof(exposure_t));
    size_t place = ranges_below(notes, address);
    memmove(&notes->windows[place + 1], &notes->windows[place], (notes->window_count++ - place) * sizeof(exposure_t));
    notes->windows[place] = (exposure_t){address, address + bytes, 0};
    renew_reaches(notes, place);
    unlock(notes);
}

void notes_conceal(uintptr_t address, int64_t bytes)
{
    notes_t *notes = runtime->notes;
    if (!notes || !bytes)
        return;
    lock(notes);
    size_t place = ranges_below(notes, address);
    while (place < notes->window_count && notes->windows[place].end != address + bytes)
        place++;
    if (place < notes->window_count) {
        memmove(&notes->windows[place], &notes->windows[place + 1],
                (--notes->window_count - place) * sizeof(exposure_t));
        renew_reaches(notes, place);
    }
    unlock(notes);
    notes->frees++;
}

void notes_count_pending(int change)
{
    runtime->notes->pending += change;
}

watched_t notes_watch(uintptr_t address, int64_t bytes)
{
    notes_t *notes = runtime->notes;
    if (!notes || is_noting)
        return WATCHED_NOT;
    lock(notes);
    size_t below = ranges_below(notes, address + bytes);
    bool is_exposed = below > 0 && notes->windows[below - 1].reach > address;
    unlock(notes);
    if (is_exposed)
        return WATCHED_AS_WINDOW;
    return notes->pending || (notes->sanitizer && !__libc_single_threaded) ? WATCHED_FOR_NOW : WATCHED_NOT;
}

static caller_t describe(uintptr_t return_address, const char *program)
{
    Dl_info symbol;
    struct link_map *module;
    /* A return address may belong to the next line already. */
    if (!dladdr1((void *)(return_address - 1), &symbol, (void **)&module, RTLD_DL_LINKMAP))
        return (caller_t){CALLER_IN_SHARED_LIBRARY, "", "", 0};
    return (caller_t){*module->l_name ? CALLER_IN_SHARED_LIBRARY : CALLER_IN_PROGRAM,
                      *module->l_name ? module->l_name : program, "", return_address - 1 - module->l_addr};
}

static uint64_t add_site(const uintptr_t *frames, int count)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return 0;
    caller_t callers[MAX_NOTED_FRAMES];
    note_t note = {.kind = NOTE_SITE};
    size_t bound = sizeof(int64_t);
    for (int i = 0; i < count; i++) {
        callers[i] = describe(frames[i], program);
        bound += caller_bound(&callers[i]);
        note.key = callers_mix(note.key, caller_key(&callers[i]));
    }
    char list[bound], *end = memset(list, 0, bound);
    for (int i = 0; i < count; i++)
        end = caller_encode(end, &callers[i], i ? &callers[i - 1] : NULL);
    note.bytes = end - list;
    note.extra_bytes = channel_padded(note.bytes);
    add(note, list);
    return note.key;
}

static uint64_t freeing_site(notes_t *notes, uintptr_t caller)
{
    freeing_site_t *known = &notes->freeing_sites[caller % KNOWN_FREEING_SITES];
    lock(notes);
    freeing_site_t site = *known;
    unlock(notes);
    if (site.caller == caller)
        return site.key;
    site = (freeing_site_t){caller, add_site(&caller, 1)};
    lock(notes);
    *known = site;
    unlock(notes);
    return site.key;
}

void notes_free(const void *memory, size_t bytes, const void *caller)
{
    notes_t *notes = runtime->notes;
    watched_t watched = notes_watch((uintptr_t)memory, (int64_t)bytes);
    if (watched == WATCHED_NOT || !bytes || !flush_accesses(notes))
        return;
    notes->frees++;
    uint64_t site = freeing_site(notes, (uintptr_t)(caller ? caller : runtime->current.return_address));
    add((note_t){NOTE_ACCESS, TOUCH_FREE | (watched == WATCHED_AS_WINDOW ? TOUCH_IN_WINDOW : 0),
                 .extra_bytes = sizeof(note_repeats_t), .key = site, .address = (uintptr_t)memory,
                 .bytes = (int64_t)bytes},
        &(note_repeats_t){.count = 1});
}

uint64_t notes_frees(void)
{
    return runtime->notes->frees;
}

static bool is_library(const void *object)
{
    return is_noting || (runtime_is_inside() && !runtime->current.is_sample) || (object && object == runtime->threads);
}

static void hand_in(void *return_address)
{
    if (!runtime->notes || is_noting || !runtime_enter_from_libc(return_address))
        return;
    command_t command = runtime_command(COMMAND_CLOCK);
    runtime_ask(&command, NULL, NULL);
    runtime_leave();
}

static int64_t real_ns(void)
{
    return stopwatch_read(CLOCK_MONOTONIC);
}

REPLACEMENT const note_taker_t rmasim_note_taker = {add,        add_site, notes_watch, is_library,
                                                    notes_free, hand_in,  real_ns};

static bool imports_sync(void)
{
    FOR_EACH_MODULE(module)
    if ((module_mentions(module, "MPI_Win_sync") || module_mentions(module, "mpi_win_sync")) &&
        !module_is_binding(module->l_name))
        return true;
    return false;
}

void notes_open(void)
{
    if (!runtime->roster->wants_notes)
        return;
    notes_t *notes = heap_zeroed(1, sizeof *notes);
    notes->first_thread = pthread_self();
    notes->buffer = heap_zeroed(1, sizeof(buffer_t) + FIRST_JOURNAL_BYTES);
    notes->buffer->capacity = FIRST_JOURNAL_BYTES;
    runtime->notes = notes;
    unsigned traits = &rmasim_sanitizer ? rmasim_sanitizer.start(&rmasim_note_taker) : 0;
    notes->sanitizer = traits & PROGRAM_IS_INSTRUMENTED ? &rmasim_sanitizer : NULL;
    add((note_t){NOTE_PROGRAM, .detail = traits | (runtime->rank == 0 && imports_sync() ? PROGRAM_CALLS_SYNC : 0)},
        NULL);
}

void notes_warn_of_sanitizer(void)
{
    if (&rmasim_sanitizer && runtime->measures && runtime->rank == 0)
        runtime_warn(
            "the program was built with -fsanitize=thread, which makes its computation several times too long. "
            "Take its time from a plain build.");
}

/* Other threads may still be at work on it. */
void notes_close(void)
{
    runtime->notes = NULL;
}

bool notes_are_wanted(void)
{
    return runtime->notes;
}
