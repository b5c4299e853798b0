/* Reads a trace's files into the spool, and checks that every rank is whole. */
#include "trace/format/bits.h"
#include "trace/replay/simgrid.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CAVEATS = 100 };

static bool check_requests(rank_state_t *state, const entry_t *entry, GError **error)
{
    const command_t *command = &entry->command;
    int64_t own = command->request;
    bool uses = command->kind == COMMAND_WAIT || command->kind == COMMAND_CANCEL;
    if (state->unnamed && state->names_requests)
        return refuse(error, "the rank has requests both with and without req=: keep to one way");
    if (!uses && own != NO_REQUEST) {
        if (!state->begun)
            state->begun = bits_new();
        bits_set(state->begun, own, true);
    }
    const int64_t *used = command->kind == COMMAND_CANCEL ? &own : entry->list;
    for (int64_t i = 0; uses && i < (command->kind == COMMAND_CANCEL ? 1 : command->list_count); i++)
        if (!state->begun || !bits_has(state->begun, used[i]))
            return refuse(error, "no earlier line of the rank starts request %" PRId64, used[i]);
    return true;
}

static bool check_phase(reader_t *reader, rank_state_t *state, int kind, GError **error)
{
    if (state->phase == RANK_FINALIZED)
        return refuse(error, "rank %d has a line after its finalize", reader->rank);
    if (state->phase == RANK_RUNNING && kind == COMMAND_INIT)
        return refuse(error, "rank %d has a second init", reader->rank);
    if (state->phase == RANK_BEFORE_INIT && kind != COMMAND_INIT)
        return kind == COMMAND_COMPUTE || kind == ENTRY_FLOPS || kind == COMMAND_SLEEP ||
               refuse(error, "rank %d must begin with init", reader->rank);
    state->phase = kind == COMMAND_FINALIZE ? RANK_FINALIZED : RANK_RUNNING;
    if (kind == COMMAND_FINALIZE)
        simgrid_end_rank(reader);
    return true;
}

/* A plain computation rides on the command after it, unless that is a computation too. */
static bool spool_command(const reader_t *reader, rank_state_t *state, entry_t *entry, GError **error)
{
    command_t *command = &entry->command;
    if (state->compute && (command->kind == COMMAND_COMPUTE || command->kind == ENTRY_FLOPS)) {
        entry_t earlier = entry_of(COMMAND_COMPUTE);
        earlier.command.compute = state->compute;
        earlier.line = entry->line;
        state->compute = 0;
        if (!spool_append(reader->trace->spool, reader->rank, &earlier, error))
            return false;
    }
    if (command->kind == COMMAND_COMPUTE && !(command->flags & FLAG_STATED) && !command->thread) {
        state->compute = command->compute;
        return true;
    }
    command->compute += state->compute;
    state->compute = 0;
    reader->trace->source.length++;
    return spool_append(reader->trace->spool, reader->rank, entry, error);
}

static bool emit(reader_t *reader, entry_t *entry, GError **error)
{
    rank_state_t *state = &reader->states[reader->rank];
    command_t *command = &entry->command;
    /* SMPI writes what a rank computes before MPI_Init and after MPI_Finalize. */
    if (command->kind == ENTRY_FLOPS && reader->is_simgrid && state->phase != RANK_RUNNING)
        return true;
    entry->line = lines_number(reader->lines);
    if (!check_phase(reader, state, command->kind, error) || !check_requests(state, entry, error))
        return false;
    control_flow_note(reader, entry);
    if (reader->is_simgrid) {
        simgrid_count_message(reader, entry);
        simgrid_count_collective(reader, entry);
    }

    command->flags &= ~FLAG_WILDCARD;
    command->site = command->site ? command->site : state->site;
    /* A mark that an edit has left behind counts for nothing. */
    const names_t *sites = reader->trace->sites;
    if (reader->marked_site && names_text(sites, reader->marked_site) == names_text(sites, command->site))
        command->site = reader->marked_site;
    return spool_command(reader, state, entry, error);
}

bool reader_emit(reader_t *reader, entry_t *entry, GError **error)
{
    entry->list = (const int64_t *)reader->list->data;
    return emit(reader, entry, error);
}

/* Cuts off the first word, and moves *line_p to the next. */
static char *take_word(char **line_p)
{
    char *word = *line_p, *next = word;
    while (*next && *next != ' ' && *next != '\t')
        next++;
    while (*next == ' ' || *next == '\t')
        *next++ = '\0';
    *line_p = next;
    return word;
}

static bool read_rank_line(reader_t *reader, char *line, GError **error)
{
    trace_t *trace = reader->trace;
    const guint most_words = reader->is_simgrid ? TRACE_MAX_RANKS : 2 * trace->ranks + 64;
    int64_t rank;
    if (!parse_integer(take_word(&line), "the rank", 0, trace->ranks - 1, &rank, error))
        return false;
    if (!*line)
        return refuse(error, "the line ends before its action");
    reader->rank = (int)rank;
    const entry_t *known = known_lines_find(reader->known, line);
    reader->words->len = reader->list->len = 0;
    while (!known && *line && reader->words->len < most_words)
        g_ptr_array_add(reader->words, take_word(&line));
    if (!known && *line)
        return refuse(error, "the line is past the limit of %u words", most_words);

    position_t *position = &trace->positions[rank];
    if (position->line && position->file != reader->file)
        return refuse(error, "rank %d has lines in %s too", reader->rank, (char *)trace->paths->pdata[position->file]);
    *position = (position_t){.file = reader->file, .line = lines_number(reader->lines)};
    if (!known)
        return parse_line(reader, error);
    entry_t entry = *known;
    return emit(reader, &entry, error);
}

static bool read_caveat(reader_t *reader, const char *text, GError **error)
{
    GPtrArray *caveats = reader->trace->source.caveats;
    if (caveats->len >= MAX_CAVEATS || strlen(text) > MAX_SITE_BYTES)
        return refuse(error, "a trace is limited to %d caveats of up to %d bytes", MAX_CAVEATS, MAX_SITE_BYTES);
    g_autofree char *plain = g_uri_unescape_string(text, NULL);
    g_ptr_array_add(caveats, g_utf8_make_valid(plain ? plain : text, -1));
    return true;
}

static bool starts_with_word(const char *line, const char *word)
{
    return g_str_has_prefix(line, word) && (!line[strlen(word)] || g_ascii_isspace(line[strlen(word)]));
}

static bool read_line(reader_t *reader, char *line, GError **error)
{
    char *comment = strchr(line, '#');
    reader->marked_site = 0;
    if (comment) {
        *comment++ = '\0';
        if (!path_labels_read(reader->labels, comment, reader->trace->sites, &reader->marked_site, error))
            return false;
        if (!*g_strchomp(line))
            return true;
    }
    if (g_ascii_isdigit(*line) || !starts_with_word(line, "caveat"))
        return read_rank_line(reader, line, error);
    take_word(&line);
    return read_caveat(reader, line, error);
}

static bool read_body(reader_t *reader, GError **error)
{
    for (char *line; (line = lines_next(reader->lines, error));)
        if (!read_line(reader, line, error))
            return lines_locate(reader->lines, error);
    return !*error;
}

static bool set_ranks(reader_t *reader, int ranks, GError **error)
{
    trace_t *trace = reader->trace;
    trace->positions = g_try_new0(position_t, ranks);
    reader->states = g_try_new0(rank_state_t, ranks);
    if (!trace->positions || !reader->states)
        return refuse(error, "there is not enough memory for %d ranks", ranks);
    trace->ranks = ranks;
    return (trace->spool = spool_new(ranks, error)) != NULL;
}

static bool read_header(reader_t *reader, char *line, GError **error)
{
    int64_t version, ranks;
    take_word(&line);
    if (!parse_integer(line, "the version", 1, INT32_MAX, &version, error))
        return lines_locate(reader->lines, error);
    if (version > TRACE_VERSION)
        return lines_refuse(reader->lines, error, "the trace has version %" PRId64 ", and this rmasim reads up to %d",
                            version, TRACE_VERSION);
    if (!(line = lines_next(reader->lines, error)) && *error)
        return false;
    if (!line || strcmp(take_word(&line), "ranks") != 0)
        return lines_refuse(reader->lines, error, "the version line must be followed by one such as \"ranks 4\"");
    lines_keep_comments(reader->lines);
    return (parse_integer(line, "the number of ranks", 1, TRACE_MAX_RANKS, &ranks, error) &&
            set_ranks(reader, (int)ranks, error)) ||
           lines_locate(reader->lines, error);
}

/* SMPI's list names files from the folder that it ran in, which is usually the list's own. */
static char *find_listed(const char *list, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(list), *parent = g_path_get_dirname(name);
    g_autofree char *parent_name = g_path_get_basename(parent), *base = g_path_get_basename(name);
    g_autofree char *beside = g_build_filename(folder, parent_name, base, NULL);
    g_autofree char *relative = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    const char *const choices[] = {relative, beside, name};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_file_test(choices[i], G_FILE_TEST_IS_REGULAR))
            return g_strdup(choices[i]);
    return NULL;
}

static bool read_list(reader_t *reader, char *line, GError **error)
{
    GPtrArray *paths = reader->trace->paths;
    g_ptr_array_set_size(paths, 0);
    for (; line; line = lines_next(reader->lines, error)) {
        char *path = find_listed(lines_path(reader->lines), line);
        if (!path && paths->len == 0)
            return lines_refuse(reader->lines, error,
                                "a trace begins with \"" TRACE_MAGIC " 1\", and " QUOTED
                                " is neither that, nor a line of SimGrid's format, nor a file that SimGrid lists",
                                line);
        if (!path)
            return lines_refuse(reader->lines, error, "there is no file \"%.300s\"", line);
        g_ptr_array_add(paths, path);
        if (paths->len > TRACE_MAX_RANKS)
            return lines_refuse(reader->lines, error, "the list is past the limit of %d files", TRACE_MAX_RANKS);
    }
    return !*error;
}

static bool open_file(reader_t *reader, int file, GError **error)
{
    lines_close(reader->lines);
    reader->file = file;
    return (reader->lines = lines_open(reader->trace->paths->pdata[file], error)) != NULL;
}

/* SimGrid's format does not state the ranks, and its lists need their number. */
static bool count_ranks(reader_t *reader, GError **error)
{
    int64_t highest = (int64_t)reader->trace->paths->len - 1, rank;
    for (guint file = 0; file < reader->trace->paths->len; file++) {
        if (!open_file(reader, (int)file, error))
            return false;
        for (char *line; (line = lines_next(reader->lines, error)); highest = MAX(highest, rank)) {
            if (!parse_integer(take_word(&line), "the rank", 0, TRACE_MAX_RANKS - 1, &rank, error))
                return lines_locate(reader->lines, error);
            simgrid_survey(reader, (int)rank, line);
        }
        if (*error)
            return false;
    }
    return set_ranks(reader, (int)highest + 1, error) || lines_locate(reader->lines, error);
}

static bool read_simgrid(reader_t *reader, char *first_line, GError **error)
{
    size_t digits = strspn(first_line, "0123456789");
    bool is_list = !digits || !g_ascii_isspace(first_line[digits]);
    reader->is_simgrid = true;
    reader->simgrid.is_list = is_list;
    if (!is_list && !g_file_test(lines_path(reader->lines), G_FILE_TEST_IS_REGULAR))
        return lines_refuse(reader->lines, error, "a trace without a version line is read twice, so it must be a file");
    if ((is_list && !read_list(reader, first_line, error)) || !count_ranks(reader, error))
        return false;
    for (guint file = 0; file < reader->trace->paths->len; file++)
        if (!open_file(reader, (int)file, error) || !read_body(reader, error))
            return false;
    return true;
}

static bool check_ends(const reader_t *reader, GError **error)
{
    trace_t *trace = reader->trace;
    for (int rank = 0; rank < trace->ranks; rank++) {
        const position_t *position = &trace->positions[rank];
        if (!position->line)
            return lines_refuse(reader->lines, error, "the trace ends with no line of rank %d: was it cut?", rank);
        if (reader->states[rank].phase != RANK_FINALIZED)
            return refuse(error, "%s:%d: rank %d ends here without finalize: was the trace cut?",
                          (char *)trace->paths->pdata[position->file], position->line, rank);
    }
    for (int rank = 0; rank < trace->ranks; rank++)
        if (!spool_rewind(trace->spool, rank, error))
            return false;
    return true;
}

static bool read_trace(reader_t *reader, GError **error)
{
    char *line = open_file(reader, 0, error) ? lines_next(reader->lines, error) : NULL;
    if (!line)
        return !*error && refuse(error, "%s:1: the trace is empty", lines_path(reader->lines));
    if (starts_with_word(line, TRACE_MAGIC) ? !read_header(reader, line, error) || !read_body(reader, error)
                                            : !read_simgrid(reader, line, error))
        return false;
    control_flow_warn(reader);
    simgrid_warn_of_requests(reader);
    simgrid_match_messages(reader);
    simgrid_warn_of_collectives(reader);
    return check_ends(reader, error);
}

static void reader_clear(reader_t *reader)
{
    for (int rank = 0; rank < reader->trace->ranks; rank++) {
        g_clear_pointer(&reader->states[rank].begun, g_array_unref);
        g_clear_pointer(&reader->states[rank].unnamed, g_array_unref);
    }
    g_free(reader->states);
    lines_close(reader->lines);
    g_hash_table_unref(reader->actions);
    g_hash_table_unref(reader->calls);
    g_free(reader->known);
    simgrid_clear_survey(reader);
    path_labels_free(reader->labels);
    g_ptr_array_unref(reader->words);
    g_array_unref(reader->list);
    g_string_free(reader->text, TRUE);
    g_string_free(reader->signs, TRUE);
}

static trace_t *open_trace(const char *path, bool waitall_takes_newest, GError **error)
{
    g_autoptr(trace_t) trace = g_new0(trace_t, 1);
    trace->waitall_takes_newest = waitall_takes_newest;
    trace->source.caveats = g_ptr_array_new_with_free_func(g_free);
    trace->paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(trace->paths, g_strdup(path));
    trace->sites = names_new();
    trace->last_tests = g_hash_table_new(NULL, NULL);

    reader_t reader = {.trace = trace,
                       .known = known_lines_new(),
                       .labels = path_labels_new(),
                       .words = g_ptr_array_new(),
                       .list = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                       .text = g_string_new(NULL),
                       .signs = g_string_new(NULL)};
    parse_prepare(&reader);
    GError *cause = NULL;
    bool done = read_trace(&reader, &cause);
    reader_clear(&reader);
    if (!done)
        g_propagate_error(error, cause);
    return done ? g_steal_pointer(&trace) : NULL;
}

trace_t *trace_open(const char *path, GError **error)
{
    return open_trace(path, false, error);
}

trace_t *trace_open_with_other_guess(const char *path, GError **error)
{
    return open_trace(path, true, error);
}

bool trace_assumes_world(const trace_t *trace)
{
    return trace->assumes_world;
}

bool trace_has_guessed(const trace_t *trace)
{
    return trace->has_guessed;
}

void trace_free(trace_t *trace)
{
    g_clear_pointer(&trace->messages, simgrid_free_messages);
    player_clear(trace);
    g_clear_pointer(&trace->spool, spool_free);
    names_free(trace->sites);
    g_hash_table_unref(trace->last_tests);
    g_ptr_array_unref(trace->paths);
    g_ptr_array_unref(trace->source.caveats);
    g_free(trace->positions);
    g_free(trace);
}

int trace_ranks(const trace_t *trace)
{
    return trace->ranks;
}
