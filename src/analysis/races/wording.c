/* Turns findings into JSON, and that into text. */
#include "analysis/races/findings.h"

#include "command/calls.h"

#include <inttypes.h>

enum { MOST_PRINTED = 50 };

static const struct {
    const char *deed;   /* unless a call has done it */
    const char *access; /* in the JSON */
    const char *verb;
} kinds[USE_KINDS] = {
    [USE_LOAD] = {"a load", "load", "reads them"},
    [USE_STORE] = {"a store", "store", "writes them"},
    [USE_ATOMIC_LOAD] = {"an atomic load", "atomic_load", "reads them"},
    [USE_ATOMIC_STORE] = {"an atomic store", "atomic_store", "writes them"},
    [USE_FREE] = {"a call", "free", "frees them"},
    [USE_CHANGE] = {"a store", "change", "has changed some of them; -fsanitize=thread shows its line"},
    [USE_ATTACH] = {"MPI_Win_attach", "attach", "attaches them"},
    [USE_DETACH] = {"MPI_Win_detach", "detach", "detaches them"},
    [USE_BUFFER_READ] = {"an operation", "buffer_read", "reads them as its origin buffer"},
    [USE_BUFFER_WRITE] = {"an operation", "buffer_write", "writes its result to them"},
    [USE_GET] = {"a get", "target_read", "reads them"},
    [USE_PUT] = {"a put", "target_write", "writes them"},
    [USE_ATOMIC_GET] = {"an accumulate", "target_atomic_read", "reads them atomically"},
    [USE_ACCUMULATE] = {"an accumulate", "target_accumulate", "updates them atomically"},
};

static unsigned source_site(const races_t *races, const party_t *party)
{
    const own_site_t *own = races_own_site(races, party->use.site);
    return own ? own->site : party->use.site;
}

const char *wording_place(const races_t *races, const party_t *party)
{
    const own_site_t *own = races_own_site(races, party->use.site);
    source_t *source = races->source;
    return own && own->line    ? own->line
           : source->site_name ? source->site_name(source, source_site(races, party))
                               : NULL;
}

const char *wording_deed(const party_t *party)
{
    return party->use.call ? call_name(party->use.call) : kinds[party->use.kind].deed;
}

/* Also without its line or offset, which leaves a file or a symbol. */
static void add_place(GPtrArray *names, const char *place)
{
    const char *end = place ? MAX(strrchr(place, ':'), strrchr(place, '+')) : NULL;
    if (place)
        g_ptr_array_add(names, g_strdup(place));
    if (end)
        g_ptr_array_add(names, g_strndup(place, end - place));
}

GPtrArray *wording_names(const races_t *races, const party_t *party)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const call_path_t *path = source_path(races->source, source_site(races, party));
    use_kind_t kind = party->use.kind == USE_CHANGE ? USE_STORE : party->use.kind;
    g_ptr_array_add(names, g_strdup(party->use.call ? call_name(party->use.call) : kinds[kind].access));
    add_place(names, wording_place(races, party));
    for (int i = 0; path && i < path->count; i++) {
        add_place(names, frame_place(&path->frames[i]));
        if (path->frames[i].function)
            g_ptr_array_add(names, g_strdup(path->frames[i].function));
    }
    return names;
}

static json_t *describe_party(const races_t *races, const party_t *party)
{
    const call_path_t *path = source_path(races->source, source_site(races, party));
    json_t *frames = json_array();
    for (int i = 0; path && i < path->count; i++)
        json_array_append_new(frames, json_pack("{s:s?, s:s?}", "function", path->frames[i].function, "source",
                                                frame_place(&path->frames[i])));
    g_autofree char *place = wording_place(races, party) ? g_utf8_make_valid(wording_place(races, party), -1) : NULL;
    return json_pack("{s:i, s:i, s:s, s:s?, s:s?, s:o}", "rank", party->rank, "thread", party->thread, "access",
                     kinds[party->use.kind].access, "call", party->use.call ? call_name(party->use.call) : NULL,
                     "source", place, "path", frames);
}

static const char *completion_of(const use_t *use)
{
    if (use->epoch == EPOCH_FENCE)
        return "MPI_Win_fence";
    if (use_is_of_buffer(use) || use_only_reads(use))
        return use->epoch == EPOCH_PSCW
                   ? "MPI_Win_complete"
                   : "MPI_Win_flush_local, MPI_Win_flush, MPI_Win_unlock or a wait for its request";
    return use->epoch == EPOCH_PSCW
               ? "MPI_Win_complete and then the target's MPI_Win_wait"
               : "MPI_Win_flush or MPI_Win_unlock (not MPI_Win_flush_local, nor a wait for a request)";
}

static void advise_accumulates(GString *text, const race_t *race)
{
    const use_t *first = &race->parties[0].use, *second = &race->parties[1].use;
    g_string_append(text, "Concurrent accumulates are atomic only ");
    if (race->clash == CLASH_WINDOWS)
        g_string_append_printf(text, "in one window, and these are in windows %d and %d. ", first->window,
                               second->window);
    else if (race->clash == CLASH_TYPES)
        g_string_append_printf(text, "on one type, and these have %s and %s. ", element_name(first->element),
                               element_name(second->element));
    else if (race->clash == CLASH_ALIGNMENT)
        g_string_append(text, "on the same elements, and these overlap in part. ");
    else
        g_string_append_printf(text, "with one operation%s, and these have %s and %s. ",
                               first->needs_same_op || second->needs_same_op ? " under accumulate_ops=same_op"
                                                                             : " or MPI_NO_OP",
                               reduction_name(first->reduction), reduction_name(second->reduction));
}

static bool ends_memory(const race_t *race)
{
    return race_has_kind(race, USE_FREE) || race_has_kind(race, USE_DETACH);
}

static bool is_incomplete(const race_t *race)
{
    return race->is_in_order && use_is_of_operation(&race->parties[0].use);
}

static void advise_order(GString *text, const race_t *race)
{
    const party_t *first = &race->parties[0], *second = &race->parties[1];
    const party_t *operation = use_is_of_operation(&first->use) ? first : second;
    epoch_t epoch = operation->use.epoch;
    if (ends_memory(race) && use_is_at_target(&operation->use))
        g_string_append_printf(text,
                               "Rank %d must first learn, by a message or a barrier, that the operation is complete.",
                               operation->use.rank);
    else if (race_has_kind(race, USE_ATTACH))
        g_string_append_printf(text, "Rank %d must first learn that the memory is attached.", operation->rank);
    else if (first->rank == second->rank && first->thread != second->thread)
        g_string_append(text,
                        "Nothing orders the two threads. They need a barrier, a lock or a join between the two, once "
                        "the earlier is complete.");
    else if (epoch == EPOCH_FENCE)
        g_string_append(text, "Nothing orders the two. They need an MPI_Win_fence between them.");
    else if (epoch == EPOCH_PSCW)
        g_string_append(text, "Nothing orders the two. One must come before the target's MPI_Win_post, or after its "
                              "MPI_Win_wait.");
    else
        g_string_append(text,
                        "Nothing orders the two. They need a message, a barrier or an atomic flag between them, once "
                        "the earlier is complete; or both need the target's lock, one of them exclusively.");
    if (epoch != EPOCH_FENCE && race_has_kind(race, USE_LOAD) && first->rank != second->rank &&
        (first->use.kind == USE_LOAD ? first : second)->use.word_bytes == race->bytes)
        g_string_append(text, " A loop that polls a flag must call MPI_Win_sync, or load it by a C11 atomic.");
}

static json_t *advise(const race_t *race)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const party_t *first = &race->parties[0];
    if (race->clash != CLASH_PLAIN)
        advise_accumulates(text, race);
    if (!is_incomplete(race))
        advise_order(text, race);
    else
        g_string_append_printf(text, "The first is not complete at its %s. That takes %s, before %s.",
                               use_is_of_buffer(&first->use) ? "origin" : "target", completion_of(&first->use),
                               first->rank == race->parties[1].rank ? "the second"
                                                                    : "whatever lets the second go ahead");
    return json_string(text->str);
}

static const char *name_kind(const race_t *race)
{
    if (race->clash != CLASH_PLAIN)
        return "accumulates";
    return ends_memory(race) || race_has_kind(race, USE_ATTACH) ? "lifetime"
           : is_incomplete(race)                                ? "incomplete"
                                                                : "unordered";
}

json_t *wording_describe(const races_t *races, const race_t *race)
{
    bool has_window = race->window != NO_WINDOW;
    return json_pack("{s:s, s:i, s:i, s:o?, s:s?, s:o?, s:b, s:I, s:[o, o], s:o}", "kind", name_kind(race), "count", 0,
                     "rank", race->owner, "window", has_window ? json_integer(race->window) : NULL, "window_name",
                     race->window_name, "offset", has_window ? json_integer(race->offset) : NULL, "dynamic",
                     race->is_dynamic, "bytes", (json_int_t)race->bytes, "accesses",
                     describe_party(races, &race->parties[0]), describe_party(races, &race->parties[1]), "missing",
                     advise(race));
}

void wording_warn(const races_t *races)
{
    source_t *source = races->source;
    if (!source->caveats)
        return;
    if (!source->wants_notes)
        source_warn(source,
                    "A trace has no loads, stores, buffers or values, so the race check has compared only the "
                    "targets of operations within each window. It cannot show overlapping windows or the offset "
                    "inside a datatype, and a flag may be read earlier than in the recorded run.");
    g_autofree char *unplaced = g_strdup_printf("The race check has left out %" PRId64
                                                " operations with a scattered target, which a trace does not place.",
                                                races->unplaced);
    if (races->unplaced)
        source_warn(source, unplaced);
    if (races->has_hidden_threads)
        source_warn(source, "The race check has not looked at loads and stores, since it cannot follow the threads of "
                            "LLVM's or Intel's OpenMP library. Build the program with GCC.");
    if (races->has_lost_notes)
        source_warn(source,
                    "A rank did more between two MPI calls than the race check can hold, and the rest went unseen.");
    if (races->has_thinned)
        source_warn(source,
                    "The race check has forgotten older accesses of ranks that went on for long without meeting. "
                    "It may have missed races with those.");
    if (races->has_left_out)
        source_warn(source, "The race check has found more pairs of lines than it keeps.");
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_of(const json_t *object, const char *key)
{
    return (int64_t)CLAMP(json_number_value(json_object_get(object, key)), -0x1p62, 0x1p62);
}

static void word_bytes(GString *text, const json_t *race)
{
    int64_t bytes = number_of(race, "bytes"), offset = number_of(race, "offset");
    g_string_append_printf(text, "%" PRId64 " byte%s ", bytes, bytes == 1 ? "" : "s");
    if (json_is_null(json_object_get(race, "window"))) {
        g_string_append_printf(text, "of a buffer of rank %" PRId64 "\n", number_of(race, "rank"));
        return;
    }
    if (json_is_true(json_object_get(race, "dynamic")))
        g_string_append_printf(text, "at address %#" PRIx64, offset);
    else
        g_string_append_printf(text, "from byte %" PRId64, offset);
    g_string_append_printf(text, " of window %" PRId64, number_of(race, "window"));
    if (text_of(race, "window_name"))
        g_string_append_printf(text, " (%s)", text_of(race, "window_name"));
    g_string_append_printf(text, " at rank %" PRId64 "\n", number_of(race, "rank"));
}

static void word_access(GString *text, const json_t *access)
{
    size_t kind = 0;
    while (kind < USE_KINDS && !g_str_equal(kinds[kind].access, text_of(access, "access")))
        kind++;
    /* A later release may have saved other kinds. */
    const char *deed = kind < USE_KINDS ? kinds[kind].deed : "an access";
    const char *call = text_of(access, "call"), *source = text_of(access, "source");
    const json_t *path = json_object_get(access, "path"), *frame;
    g_string_append_printf(text, "  rank %" PRId64, number_of(access, "rank"));
    if (number_of(access, "thread"))
        g_string_append_printf(text, ", thread %" PRId64, number_of(access, "thread"));
    g_string_append_printf(text, ": %s%s%s %s\n", call ? call : deed, source ? " at " : "", source ? source : "",
                           kind < USE_KINDS ? kinds[kind].verb : "uses them");
    size_t index;
    json_array_foreach(path, index, frame)
    {
        const char *function = text_of(frame, "function"), *place = text_of(frame, "source");
        /* Without debug information the place is the function and an offset. */
        if (function && place && g_str_has_prefix(place, function) && place[strlen(function)] == '+')
            function = NULL;
        if (json_array_size(path) > 1 || (function && !g_str_equal(function, "main")))
            g_string_append_printf(text, "      in %s%s%s\n", function ? function : "", function && place ? " at " : "",
                                   place ? place : "");
    }
}

static bool sees_loads(const races_t *races)
{
    for (int rank = 0; rank < races->job->setup.ranks; rank++)
        if (!races->ranks[rank].is_instrumented)
            return false;
    return true;
}

GString *races_word_list(const json_t *list)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(json_array_size(list), MOST_PRINTED); i++) {
        const json_t *race = json_array_get(list, i), *accesses = json_object_get(race, "accesses");
        g_string_append_printf(text, "\nRace %zu, ", i + 1);
        if (number_of(race, "count") > 1)
            g_string_append_printf(text, "%" PRId64 " times, first ", number_of(race, "count"));
        word_bytes(g_string_append(text, "on "), race);
        word_access(text, json_array_get(accesses, 0));
        word_access(text, json_array_get(accesses, 1));
        g_string_append_printf(text, "  %s\n", text_of(race, "missing"));
    }
    return text;
}

char *races_word(const races_t *races, bool is_brief)
{
    GString *text = races_word_list(races->report);
    size_t count = json_array_size(races->report);
    if (!count && is_brief)
        return g_string_free(text, FALSE);
    if (count)
        g_string_append_printf(text, "\nrmasim: found %zu race%s", count, count == 1 ? "" : "s");
    else
        g_string_append(text, "\nrmasim: found no race");
    if (races->suppressed)
        g_string_append_printf(text, ", besides %d suppressed", races->suppressed);
    if (count > MOST_PRINTED)
        g_string_append_printf(text, "; --json has more than these %d", MOST_PRINTED);
    if (!races->source->wants_notes)
        g_string_append(text, ". A trace cannot show loads, stores or buffers");
    else if (!sees_loads(races))
        g_string_append(text, ". Loads and stores are checked only in a build with -fsanitize=thread");
    return g_string_free(g_string_append(text, ".\n"), FALSE);
}
