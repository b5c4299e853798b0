/* Reads what live ranks note: see command/notes.h. Nothing in a note is trusted. */
#include "analysis/races/findings.h"
#include "analysis/races/windows.h"

/* So many of the words that one site has polled count as flags. */
enum { MOST_FLAGS_IN_RUN = 64 };

static void *key_of(uint64_t number)
{
    return GSIZE_TO_POINTER(number);
}

const note_t *notes_take_buffer(buffers_t *buffers, place_t *place_p)
{
    while (buffers->start < buffers->end) {
        const note_t *note = (const note_t *)buffers->start;
        size_t step_count = note->extra_bytes / sizeof(layout_step_t);
        layout_extent_t extent;
        buffers->start += sizeof *note + note->extra_bytes;
        *place_p = (place_t){note->address, step_count ? (const layout_step_t *)(note + 1) : NULL, step_count};
        if (note->kind == NOTE_BUFFER && (!step_count || layout_measure(place_p->steps, step_count, &extent)))
            return note;
    }
    return NULL;
}

static void free_ticks(void *ticks)
{
    ticks_clear((ticks_t **)&ticks);
}

static void add_tables_of_threads(race_rank_t *rank)
{
    if (rank->threads)
        return;
    rank->threads = g_hash_table_new(NULL, NULL);
    rank->objects = g_hash_table_new_full(NULL, NULL, NULL, free_ticks);
    g_hash_table_insert(rank->threads, NULL, &rank->main);
}

/* A thread that gets the stack of an ended one has its key too, and goes on with its strand. */
static strand_t *find_thread(races_t *races, race_rank_t *rank, uint64_t key)
{
    add_tables_of_threads(rank);
    strand_t *strand = g_hash_table_lookup(rank->threads, key_of(key));
    if (!strand) {
        races_add_strand(races, strand = g_new(strand_t, 1), rank->main.rank, (int)g_hash_table_size(rank->threads));
        strand->is_idle = true;
        g_hash_table_insert(rank->threads, key_of(key), strand);
    }
    return strand;
}

static void learn_from_sibling(void *key G_GNUC_UNUSED, void *sibling, void *strand)
{
    if (sibling != strand)
        strand_acquire(strand, strand_release(sibling));
}

static void teach_sibling(void *key, void *sibling, void *strand)
{
    learn_from_sibling(key, strand, sibling);
}

static void meet_siblings(race_rank_t *rank, bool teaches)
{
    if (rank->threads)
        g_hash_table_foreach(rank->threads, learn_from_sibling, rank->noting);
    if (rank->threads && teaches)
        g_hash_table_foreach(rank->threads, teach_sibling, rank->noting);
}

static void release(race_rank_t *rank, uint64_t object)
{
    add_tables_of_threads(rank);
    void *ticks = NULL;
    g_hash_table_steal_extended(rank->objects, key_of(object), NULL, &ticks);
    moment_add_to((ticks_t **)&ticks, strand_release(rank->noting));
    g_hash_table_insert(rank->objects, key_of(object), ticks);
}

/* 0 for none. */
static uint32_t site_of(const races_t *races, uint64_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(races->by_key, key_of(key)));
}

static void add_site(races_t *races, const note_t *note)
{
    if (site_of(races, note->key) || note->bytes <= 0 || note->bytes > note->extra_bytes)
        return;
    own_site_t site = {.site = races->source->add_site(races->source, (const char *)(note + 1), note->bytes)};
    g_hash_table_insert(races->by_key, key_of(note->key), GUINT_TO_POINTER(races_add_site(races, site)));
}

static void take_polling(races_t *races, const note_t *note)
{
    source_t *source = races->source;
    own_site_t *site = races_own_site(races, site_of(races, note->key));
    const own_site_t *in_loop = races_own_site(races, site_of(races, note->address));
    races->calls_sync = true;
    if (site && in_loop &&
        g_strcmp0(source->site_name(source, site->site), source->site_name(source, in_loop->site)) == 0)
        site->is_polling = true;
}

static void add_flags(races_t *races, int rank, const layout_step_t *words, int64_t address, int word_bytes)
{
    int64_t step = words->count > 1 ? words->stride : word_bytes, count = MAX(words->count, words->length / word_bytes);
    for (int64_t i = 0; i < MIN(count, MOST_FLAGS_IN_RUN); i++) {
        int64_t word = (int64_t)((uint64_t)address + (uint64_t)i * (uint64_t)step);
        const space_t *space = conflicts_resolve(races, rank, &word);
        g_hash_table_add(races->flags, key_of(findings_flag(space, word)));
    }
}

static const note_repeats_t *repeats_of(const note_t *note)
{
    return note->kind == NOTE_ACCESS && note->extra_bytes == sizeof(note_repeats_t) ? (const void *)(note + 1) : NULL;
}

static void take_access(races_t *races, race_rank_t *rank, const note_t *note)
{
    const note_repeats_t *repeats = repeats_of(note);
    layout_step_t step = {0, repeats ? repeats->count : 0, repeats ? repeats->stride : 0, note->bytes, 0};
    use_t use = {site_of(races, note->key), NO_WINDOW, rank->main.rank, .kind = note->detail & ~TOUCH_IN_WINDOW,
                 .word_bytes = note->size <= WORD_BYTES_AT_MOST ? note->size : 0};
    layout_extent_t extent;
    if (!repeats || use.kind >= TOUCH_KINDS || !layout_measure(&step, 1, &extent))
        return;
    bool is_in_window = note->detail & TOUCH_IN_WINDOW;
    bool polls = use.kind == USE_ATOMIC_LOAD || (use.site && races_own_site(races, use.site)->is_polling);
    if (is_in_window && use.word_bytes && use_only_reads(&use) && (polls || extent.bytes == use.word_bytes)) {
        int64_t address = (int64_t)note->address;
        notes_catch_up(races, conflicts_resolve(races, use.rank, &address), repeats->real_ns);
    }
    if (is_in_window && use.word_bytes && use.kind == USE_LOAD && polls)
        add_flags(races, use.rank, &step, (int64_t)note->address, use.word_bytes);
    conflicts_check_now(races, rank->noting, use, is_in_window, (place_t){note->address, &step, 1}, extent.bytes);
}

static void take_program(races_t *races, race_rank_t *rank, unsigned traits)
{
    rank->is_instrumented = traits & PROGRAM_IS_INSTRUMENTED;
    races->calls_sync |= (traits & PROGRAM_CALLS_SYNC) != 0;
    races->has_hidden_threads |= (traits & PROGRAM_HIDES_THREADS) != 0;
}

static void take_note(races_t *races, race_rank_t *rank, const note_t *note)
{
    if (note->kind == NOTE_THREAD) {
        rank->noting = find_thread(races, rank, note->key);
        return;
    }
    strand_t *strand = rank->noting;
    /* What has been swept away meanwhile came before whatever has woken it. */
    if (strand->is_idle)
        strand_learn(strand, races->horizon);
    strand->is_idle = note->kind == NOTE_IDLE;
    const side_t *side = note->kind == NOTE_FLUSH ? side_find(rank, (int64_t)note->key) : NULL;
    switch (note->kind) {
    case NOTE_PROGRAM:
        take_program(races, rank, note->detail);
        break;
    case NOTE_CHANGED:
        operations_take_change(races, rank, note);
        break;
    case NOTE_REQUEST:
        messages_finish_request(races, strand, (int64_t)note->key);
        break;
    case NOTE_FLUSH:
        strand_learn(strand, side ? side->ends : NULL);
        break;
    case NOTE_WINDOW:
        windows_take_note(rank, note);
        break;
    case NOTE_SITE:
        add_site(races, note);
        break;
    case NOTE_POLLING:
        take_polling(races, note);
        break;
    case NOTE_ACCESS:
        take_access(races, rank, note);
        break;
    case NOTE_RELEASE:
        release(rank, note->address);
        break;
    case NOTE_ACQUIRE:
        strand_learn(strand, rank->objects ? g_hash_table_lookup(rank->objects, key_of(note->address)) : NULL);
        break;
    case NOTE_STRANGER:
    case NOTE_LOSS:
        races->has_lost_notes |= note->kind == NOTE_LOSS;
        meet_siblings(rank, note->kind == NOTE_LOSS);
        break;
    default:
        break;
    }
}

/* NULL if there is none. It moves the notes only once all have been read. */
static const note_t *peek(races_t *races, race_rank_t *rank)
{
    if (!rank->notes)
        rank->notes = g_byte_array_new();
    if (rank->position == rank->notes->len) {
        rank->buffers = (buffers_t){0};
        g_byte_array_set_size(rank->notes, rank->position = 0);
        races->source->take_notes(races->source, rank->main.rank, rank->notes);
    }
    guint left = rank->notes->len - rank->position;
    const note_t *note = left < sizeof *note ? NULL : (const note_t *)(rank->notes->data + rank->position);
    if (note && note->extra_bytes <= left - sizeof *note && note->extra_bytes % sizeof(int64_t) == 0)
        return note;
    rank->position = rank->notes->len;
    return NULL;
}

static void take(races_t *races, race_rank_t *rank, const note_t *note)
{
    rank->position += sizeof *note + note->extra_bytes;
    rank->is_reading = true;
    take_note(races, rank, note);
    rank->is_reading = false;
}

void notes_read_to_command(races_t *races, race_rank_t *rank)
{
    if (rank->commands_passed) {
        rank->commands_passed--;
        return;
    }
    for (const note_t *note; (note = peek(races, rank));) {
        take(races, rank, note);
        if (note->kind == NOTE_COMMAND)
            return;
        if (note->kind == NOTE_BUFFER)
            rank->buffers = (buffers_t){rank->buffers.start ? rank->buffers.start : (const char *)note,
                                        (const char *)rank->notes->data + rank->position};
    }
}

/* A rank runs ahead through commands that only pass time, so a store after one may have been seen already. */
static bool comes_later(const note_t *note, int64_t real_ns)
{
    return (note->kind == NOTE_COMMAND && !note->detail) || note->kind == NOTE_BUFFER ||
           (repeats_of(note) && repeats_of(note)->real_ns >= real_ns);
}

static void read_ahead(races_t *races, race_rank_t *rank, int64_t real_ns)
{
    if (rank->is_reading || rank->is_in_command || !rank->is_instrumented)
        return;
    for (const note_t *note; (note = peek(races, rank)) && !comes_later(note, real_ns);) {
        rank->commands_passed += note->kind == NOTE_COMMAND;
        take(races, rank, note);
    }
}

void notes_catch_up(races_t *races, const space_t *space, int64_t real_ns)
{
    const race_window_t *window =
        space->rank == NO_RANK ? g_hash_table_lookup(races->windows, GINT_TO_POINTER(space->window)) : NULL;
    for (int i = 0; i < (window ? window->size : 1); i++)
        read_ahead(races, &races->ranks[window ? window->sides[i].rank : space->rank], real_ns);
}

void notes_clear(race_rank_t *rank)
{
    g_clear_pointer(&rank->notes, g_byte_array_unref);
    g_clear_pointer(&rank->threads, g_hash_table_unref);
    g_clear_pointer(&rank->objects, g_hash_table_unref);
}
