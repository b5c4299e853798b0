/* The tables that the OSU micro-benchmarks print, in versions 4 to 7. */
#include "calibrate/reader.h"

static const benchmark_t benchmarks[] = {
    {"MPI Latency Test", "osu_latency", COMMAND_SEND, PATTERN_LATENCY, 0},
    {"MPI Bandwidth Test", "osu_bw", COMMAND_SEND, PATTERN_BANDWIDTH, 0},
    {"MPI Bi-Directional Bandwidth Test", "osu_bibw", COMMAND_SEND, PATTERN_BANDWIDTH, BENCHMARK_BOTH_WAYS},
    {"MPI Multiple Bandwidth / Message Rate Test", "osu_mbw_mr", COMMAND_SEND, PATTERN_BANDWIDTH, BENCHMARK_MANY_RANKS},
    {"MPI_Put Latency Test", "osu_put_latency", COMMAND_PUT, PATTERN_LATENCY, 0},
    {"MPI_Get Latency Test", "osu_get_latency", COMMAND_GET, PATTERN_LATENCY, 0},
    {"MPI_Accumulate Latency Test", "osu_acc_latency", COMMAND_ACCUMULATE, PATTERN_LATENCY, 0},
    {"MPI_Get_accumulate Latency Test", "osu_get_acc_latency", COMMAND_GET_ACCUMULATE, PATTERN_LATENCY, 0},
    {"MPI_Fetch_and_op Latency Test", "osu_fop_latency", COMMAND_FETCH_AND_OP, PATTERN_LATENCY, 0},
    {"MPI_Compare_and_swap Latency Test", "osu_cas_latency", COMMAND_COMPARE_AND_SWAP, PATTERN_LATENCY, 0},
    {"MPI_Put Bandwidth Test", "osu_put_bw", COMMAND_PUT, PATTERN_BANDWIDTH, 0},
    {"MPI_Get Bandwidth Test", "osu_get_bw", COMMAND_GET, PATTERN_BANDWIDTH, 0},
    {"MPI_Put Bi-directional Bandwidth Test", "osu_put_bibw", COMMAND_PUT, PATTERN_BANDWIDTH, BENCHMARK_BOTH_WAYS},
#define COLLECTIVE(name, program, kind) \
    { \
        "MPI " name " Latency Test", program, COMMAND_##kind, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS \
    }
    COLLECTIVE("Barrier", "osu_barrier", BARRIER),
    COLLECTIVE("Broadcast", "osu_bcast", BCAST),
    COLLECTIVE("Reduce", "osu_reduce", REDUCE),
    COLLECTIVE("Allreduce", "osu_allreduce", ALLREDUCE),
    COLLECTIVE("Gather", "osu_gather", GATHER),
    COLLECTIVE("Scatter", "osu_scatter", SCATTER),
    COLLECTIVE("Allgather", "osu_allgather", ALLGATHER),
    COLLECTIVE("All-to-All Personalized Exchange", "osu_alltoall", ALLTOALL),
};

/* Before these, a one-sided benchmark has one kind of window and of epoch, and keeps half as many operations in flight.
 */
#define FIRST_WITH_CHOICES 4.3
#define FIRST_WITH_FULL_WINDOW 5.4

/* From this release on, the one-sided benchmarks time each turn inside the loop that they time as a whole. */
#define FIRST_WITH_GRAPHS 6.2

/* As a heading prints it, and its meaning. Each list ends with an empty entry. */
typedef struct {
    const char *printed;
    int value;
} term_t;

static const term_t syncs[] = {{"MPI_Win_lock/unlock", SYNC_LOCK},
                               {"MPI_Win_post/start/complete/wait", SYNC_PSCW},
                               {"MPI_Win_fence", SYNC_FENCE},
                               {"MPI_Win_flush", SYNC_FLUSH},
                               {"MPI_Win_flush_local", SYNC_FLUSH_LOCAL},
                               {"MPI_Win_lock_all/unlock_all", SYNC_LOCK_ALL},
                               {0}};
static const term_t flavors[] = {{"MPI_Win_create", WINDOW_CREATE},
                                 {"MPI_Win_allocate", WINDOW_ALLOCATE},
                                 {"MPI_Win_create_dynamic", WINDOW_DYNAMIC},
                                 {0}};
static const term_t elements[] = {{"MPI_CHAR", ELEMENT_INT8},       {"MPI_SIGNED_CHAR", ELEMENT_INT8},
                                  {"MPI_INT", ELEMENT_INT32},       {"MPI_FLOAT", ELEMENT_FLOAT},
                                  {"MPI_LONG_LONG", ELEMENT_INT64}, {0}};

/* Takes the first `part` out of the title, if it is there. */
static bool cut_out(char *title, const char *part)
{
    char *found = strstr(title, part);
    if (found)
        memmove(found, found + strlen(part), strlen(found + strlen(part)) + 1);
    return found != NULL;
}

static bool cut_out_gpu(char *title)
{
    return cut_out(title, "-CUDA") || cut_out(title, "-ROCM") || cut_out(title, "-OPENACC") || cut_out(title, "-SYCL");
}

/* Their titles say what later headings do. */
static void assume_early_choices(table_reader_t *reader, epoch_kind_t sync)
{
    experiment_t *experiment = &reader->table.experiment;
    experiment->flavor = WINDOW_CREATE;
    experiment->sync = sync;
    experiment->locks_exclusively = sync == SYNC_LOCK;
    if (experiment->benchmark->kind == COMMAND_ACCUMULATE)
        experiment->element = ELEMENT_INT32;
    reader->table.has_flavor = reader->table.has_sync = true;
}

void osu_begin_table(table_reader_t *reader, char *title)
{
    char *version = g_strrstr(title, " v");
    double release = version ? g_ascii_strtod(version + 2, NULL) : 0;
    if (version && g_ascii_isdigit(version[2]))
        *version = '\0';
    bool is_early = cut_out(title, "MPI One Sided ") || cut_out(title, "One Sided ") ||
                    (release > 0 && release < FIRST_WITH_CHOICES);
    epoch_kind_t early_sync = SYNC_PSCW;
    if (is_early && cut_out(title, " Passive"))
        early_sync = SYNC_LOCK;
    else if (is_early && cut_out(title, " with Flush"))
        early_sync = SYNC_FLUSH;
    bool names_gpu = cut_out_gpu(title);
    if (!reader_begin_table(reader, benchmarks, G_N_ELEMENTS(benchmarks), title))
        return;
    reader->table.may_be_on_gpu = names_gpu;

    /* What is not printed, or not by every release. */
    experiment_t *experiment = &reader->table.experiment;
    command_kind_t kind = experiment->benchmark->kind;
    if (command_has(kind, TRAIT_ONE_ELEMENT))
        experiment->element = ELEMENT_INT64;
    else if (experiment->pattern == PATTERN_COLLECTIVE && command_has(kind, TRAIT_REDUCES))
        experiment->element = ELEMENT_FLOAT;
    if (!command_is_operation(kind))
        return;
    experiment->reads_clock = release >= FIRST_WITH_GRAPHS;
    if (experiment->pattern == PATTERN_BANDWIDTH && (is_early || (release > 0 && release < FIRST_WITH_FULL_WINDOW)))
        experiment->window /= 2;
    if (is_early)
        assume_early_choices(reader, early_sync);
}

/* The value of that term, or -1 once the table has been passed over for it. */
static int read_term(table_reader_t *reader, const term_t *term, char *text)
{
    g_strstrip(g_strdelimit(text, ".", ' '));
    while (term->printed && !g_str_equal(term->printed, text))
        term++;
    if (!term->printed)
        reader_pass_over(reader, text);
    return term->printed ? term->value : -1;
}

static bool begin_rows(table_reader_t *reader, GError **error)
{
    const experiment_t *experiment = &reader->table.experiment;
    bool is_one_sided = command_is_operation(experiment->benchmark->kind);
    if (reader->table.may_be_on_gpu && experiment->benchmark->kind != COMMAND_BARRIER) {
        reader_pass_over(reader, "a GPU's memory. If it ran as 'H H', put '# Buffers on HOST (H)' below its title");
        return true;
    }
    if (is_one_sided && !(reader->table.has_flavor && reader->table.has_sync))
        return lines_refuse(reader->lines, error, "the table lacks its line '# %s: ...'",
                            reader->table.has_flavor ? "Synchronization" : "Window creation");
    if (is_one_sided && experiment_has(experiment, BENCHMARK_BOTH_WAYS) && experiment->sync != SYNC_PSCW &&
        experiment->sync != SYNC_FENCE)
        return lines_refuse(reader->lines, error, "osu_put_bibw synchronizes by pscw or fence only");
    return reader_begin_rows(reader, error);
}

/* A table whose title was lost must not count as more of the one before. */
static bool name_columns(table_reader_t *reader, const char *heading, GError **error)
{
    bool is_bandwidth = reader->table.experiment.pattern == PATTERN_BANDWIDTH;
    return strstr(heading, is_bandwidth ? "Latency" : "MB/s")
               ? lines_refuse(reader->lines, error,
                              "these are not the columns of %s, from line %d: is a title missing?",
                              reader->table.experiment.benchmark->program, reader->table.title_line)
               : begin_rows(reader, error);
}

static bool read_pairs(table_reader_t *reader, const char *heading, GError **error)
{
    experiment_t *experiment = &reader->table.experiment;
    int pairs = 1;
    bool is_read = reader_count(reader, heading, "pairs:", TABLES_MAX_PAIRS, &pairs, error) &&
                   reader_count(reader, heading, "window size:", TABLES_MAX_WINDOW, &experiment->window, error);
    experiment->ranks = 2 * pairs;
    return is_read;
}

/* A heading that follows rows begins another table of the same benchmark, once its columns are named. */
static bool read_heading(table_reader_t *reader, char *heading, GError **error)
{
    experiment_t *experiment = &reader->table.experiment;
    command_kind_t kind = experiment->benchmark->kind;
    char *flavor = text_after(heading, "Window creation:"), *sync = text_after(heading, "Synchronization:"),
         *element = text_after(heading, "Datatype:");
    /* Release 7.1 names its columns only once, above the rows of all datatypes. */
    if (element)
        reader->table.last_bytes = -1;
    if (flavor) {
        experiment->flavor = read_term(reader, flavors, flavor);
        reader->table.has_flavor = true;
        reader->table.has_columns = false;
    } else if (sync) {
        experiment->sync = read_term(reader, syncs, sync);
        reader->table.has_sync = true;
        reader->table.has_columns = false;
    } else if (element && (command_has(kind, TRAIT_ACCUMULATES) || command_has(kind, TRAIT_REDUCES))) {
        experiment->element = read_term(reader, elements, element);
    } else if (strstr(heading, " on DEVICE (") || strstr(heading, " on MANAGED (")) {
        reader_pass_over(reader, "buffers in a GPU's memory");
    } else if (strstr(heading, " on HOST (")) {
        reader->table.may_be_on_gpu = false;
    } else if (strstr(heading, "window size: varied")) {
        reader_pass_over(reader, "a varied window size");
    } else if (strstr(heading, "Transmit Size")) {
        reader_pass_over(reader, "derived datatypes");
    } else if (text_after(heading, "[ pairs:") && kind == COMMAND_SEND &&
               experiment_has(experiment, BENCHMARK_MANY_RANKS)) {
        reader->table.has_columns = false;
        return read_pairs(reader, heading, error);
    } else if (text_after(heading, "Size") || text_after(heading, "Avg Latency")) {
        return name_columns(reader, heading, error);
    }
    return true;
}

static bool read_value(table_reader_t *reader, int64_t bytes, const char *word, GError **error)
{
    row_t row = {.bytes = bytes};
    return reader_figure(reader, word, &row.value, error) && reader_add_row(reader, row, error);
}

static bool is_figure(const char *word)
{
    return text_is_made_of(word, "0123456789.,-") && strpbrk(word, ".,") && strpbrk(word, "0123456789");
}

/* It has one figure and no size, and in release 7.1 no line that names its columns. */
static bool read_barrier(table_reader_t *reader, char **words, GError **error)
{
    if (!is_figure(words[0]))
        return true;
    if (!reader->table.has_columns && !begin_rows(reader, error))
        return false;
    if (reader->table.last_bytes < 0)
        return read_value(reader, 0, words[0], error);
    reader_leave_out(reader, OMITTED_STRAY);
    return true;
}

/* In a log, other text may come between the rows and after them. Past such text, a row must have one of the sizes that
 * are still to come, which are powers of two. */
static bool read_row(table_reader_t *reader, char **words, GError **error)
{
    int64_t last = reader->table.last_bytes;
    int64_t bytes = text_is_made_of(words[0], "0123456789") ? g_ascii_strtoll(words[0], NULL, 10) : -1;
    bool is_next = last >= 0 && bytes == MAX(1, 2 * last);
    bool is_to_come = bytes > last && (bytes & (bytes - 1)) == 0;
    bool has_figure = bytes >= 0 && is_figure(words[1]),
         is_whole = bytes >= 0 && text_is_made_of(words[1], "0123456789");
    bool in_sequence = !reader->table.interrupted || last < 0;
    if (has_figure && !in_sequence && is_to_come && !is_next)
        reader_note(reader, lines_number(reader->lines),
                    "other text has taken the place of the rows from %" G_GINT64_FORMAT " bytes to this one",
                    MAX(1, 2 * last));
    if ((has_figure && (is_to_come || is_next || in_sequence)) || (is_whole && is_to_come && in_sequence) ||
        (is_next && in_sequence && words[1] && !words[2]))
        return read_value(reader, bytes, words[1], error);
    if (has_figure || is_whole || is_next)
        reader_leave_out(reader, has_figure || is_whole ? OMITTED_STRAY : OMITTED_BROKEN);
    reader->table.interrupted = true;
    return true;
}

bool osu_read_line(table_reader_t *reader, char *line, GError **error)
{
    if (*line == '#')
        return read_heading(reader, g_strchug(line + 1), error);
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    if (reader->table.experiment.benchmark->kind == COMMAND_BARRIER)
        return read_barrier(reader, words, error);
    return !reader->table.has_columns || read_row(reader, words, error);
}
