#include "calibrate/osu.h"

#include "base/lines.h"

#include <gsl/gsl_statistics_double.h>

enum { DEFAULT_WINDOW = 64 };
#define LARGEST_VALUE 1e8

static const osu_benchmark_t benchmarks[] = {
    {"MPI Latency Test", "osu_latency", COMMAND_SEND, OSU_LATENCY},
    {"MPI Bandwidth Test", "osu_bw", COMMAND_SEND, OSU_BANDWIDTH},
    {"MPI Bi-Directional Bandwidth Test", "osu_bibw", COMMAND_SEND, OSU_BOTH_WAYS},
    {"MPI Multiple Bandwidth / Message Rate Test", "osu_mbw_mr", COMMAND_SEND, OSU_BANDWIDTH},
    {"MPI Barrier Latency Test", "osu_barrier", COMMAND_BARRIER, OSU_LATENCY},
    {"MPI_Put Latency Test", "osu_put_latency", COMMAND_PUT, OSU_LATENCY},
    {"MPI_Get Latency Test", "osu_get_latency", COMMAND_GET, OSU_LATENCY},
    {"MPI_Accumulate Latency Test", "osu_acc_latency", COMMAND_ACCUMULATE, OSU_LATENCY},
    {"MPI_Get_accumulate Latency Test", "osu_get_acc_latency", COMMAND_GET_ACCUMULATE, OSU_LATENCY},
    {"MPI_Fetch_and_op Latency Test", "osu_fop_latency", COMMAND_FETCH_AND_OP, OSU_LATENCY},
    {"MPI_Compare_and_swap Latency Test", "osu_cas_latency", COMMAND_COMPARE_AND_SWAP, OSU_LATENCY},
    {"MPI_Put Bandwidth Test", "osu_put_bw", COMMAND_PUT, OSU_BANDWIDTH},
    {"MPI_Get Bandwidth Test", "osu_get_bw", COMMAND_GET, OSU_BANDWIDTH},
    {"MPI_Put Bi-directional Bandwidth Test", "osu_put_bibw", COMMAND_PUT, OSU_BOTH_WAYS},
};

/* As a heading prints it, as an option names it, and its meaning. Each list ends with an empty entry. */
typedef struct {
    const char *printed, *option;
    int value;
} term_t;

static const term_t syncs[] = {{"MPI_Win_lock/unlock", "lock", OSU_LOCK},
                               {"MPI_Win_post/start/complete/wait", "pscw", OSU_PSCW},
                               {"MPI_Win_fence", "fence", OSU_FENCE},
                               {"MPI_Win_flush", "flush", OSU_FLUSH},
                               {"MPI_Win_flush_local", "flush_local", OSU_FLUSH_LOCAL},
                               {"MPI_Win_lock_all/unlock_all", "lock_all", OSU_LOCK_ALL},
                               {0}};
static const term_t flavors[] = {{"MPI_Win_create", "create", WINDOW_CREATE},
                                 {"MPI_Win_allocate", "allocate", WINDOW_ALLOCATE},
                                 {"MPI_Win_create_dynamic", "dynamic", WINDOW_DYNAMIC},
                                 {0}};
static const term_t elements[] = {{"MPI_CHAR", "mpi_char", ELEMENT_INT8}, {"MPI_SIGNED_CHAR", "mpi_char", ELEMENT_INT8},
                                  {"MPI_INT", "mpi_int", ELEMENT_INT32},  {"MPI_FLOAT", "mpi_float", ELEMENT_FLOAT},
                                  {"MPI_LONG_LONG", NULL, ELEMENT_INT64}, {0}};

typedef struct {
    lines_t *lines;
    GPtrArray *tables, *notes;
    osu_experiment_t experiment; /* its benchmark is NULL outside a table */
    bool has_sync, has_flavor;
    bool has_columns, interrupted; /* the heading has ended; other text has come since the last row */
    int64_t last_bytes;            /* -1 before the first row */
    int rows;
} reader_t;

static void clear_row(void *row)
{
    g_array_unref(((osu_row_t *)row)->samples);
}

static void free_table(void *table)
{
    g_array_unref(((osu_table_t *)table)->rows);
    g_free(table);
}

GPtrArray *osu_tables_new(void)
{
    return g_ptr_array_new_with_free_func(free_table);
}

static const char *option_of(const term_t *term, int value)
{
    while (term->value != value)
        term++;
    return term->option;
}

char *osu_describe(const osu_experiment_t *experiment)
{
    GString *text = g_string_new(experiment->benchmark->program);
    if (command_is_operation(experiment->benchmark->kind))
        g_string_append_printf(text, " -w %s -s %s", option_of(flavors, experiment->flavor),
                               option_of(syncs, experiment->sync));
    if (experiment->element == ELEMENT_INT32 || experiment->element == ELEMENT_FLOAT)
        g_string_append_printf(text, " -T %s", option_of(elements, experiment->element));
    if (experiment->pairs > 1)
        g_string_append_printf(text, " -p %d", experiment->pairs);
    if (experiment->window != DEFAULT_WINDOW)
        g_string_append_printf(text, " -W %d", experiment->window);
    return g_string_free(text, FALSE);
}

static bool is_same(const osu_experiment_t *one, const osu_experiment_t *other)
{
    return one->benchmark == other->benchmark && one->sync == other->sync && one->flavor == other->flavor &&
           one->element == other->element && one->pairs == other->pairs && one->window == other->window;
}

static osu_table_t *find_table(reader_t *reader)
{
    for (guint i = 0; i < reader->tables->len; i++)
        if (is_same(&((osu_table_t *)reader->tables->pdata[i])->experiment, &reader->experiment))
            return reader->tables->pdata[i];
    osu_table_t *table = g_new(osu_table_t, 1);
    *table = (osu_table_t){reader->experiment, g_array_new(FALSE, FALSE, sizeof(osu_row_t))};
    g_array_set_clear_func(table->rows, clear_row);
    g_ptr_array_add(reader->tables, table);
    return table;
}

static bool add_sample(reader_t *reader, int64_t bytes, double value, GError **error)
{
    osu_table_t *table = find_table(reader);
    guint at = 0;
    while (at < table->rows->len && osu_row(table, at)->bytes < bytes)
        at++;
    if (at == table->rows->len || osu_row(table, at)->bytes != bytes)
        g_array_insert_vals(table->rows, at, &(osu_row_t){bytes, 0, g_array_new(FALSE, FALSE, sizeof(double))}, 1);
    osu_row_t *row = osu_row(table, at);
    for (at = 0; at < row->samples->len && g_array_index(row->samples, double, at) < value;)
        at++;
    g_array_insert_val(row->samples, at, value);
    row->value = gsl_stats_median_from_sorted_data(&g_array_index(row->samples, double, 0), 1, row->samples->len);
    reader->rows++;
    if (reader->tables->len > OSU_MAX_EXPERIMENTS)
        return lines_refuse(reader->lines, error, "past the limit of %d experiments", OSU_MAX_EXPERIMENTS);
    if (table->rows->len > OSU_MAX_SIZES)
        return lines_refuse(reader->lines, error, "past the limit of %d sizes in an experiment", OSU_MAX_SIZES);
    return row->samples->len <= OSU_MAX_RUNS ||
           lines_refuse(reader->lines, error, "past the limit of %d runs of an experiment", OSU_MAX_RUNS);
}

static void pass_over(reader_t *reader, const char *what)
{
    g_ptr_array_add(reader->notes, g_strdup_printf("%s:%d: passed over, as calibration has no model of %.80s",
                                                   lines_path(reader->lines), lines_number(reader->lines), what));
    reader->experiment.benchmark = NULL;
}

static void begin_table(reader_t *reader, char *title)
{
    char *version = g_strrstr(title, " v");
    if (version && g_ascii_isdigit(version[2]))
        *version = '\0';
    *reader = (reader_t){reader->lines, reader->tables, reader->notes, .last_bytes = -1, .rows = reader->rows};
    for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++) {
        if (g_ascii_strcasecmp(title, benchmarks[i].title) == 0) {
            element_t element = command_has(benchmarks[i].kind, TRAIT_ONE_ELEMENT) ? ELEMENT_INT64 : ELEMENT_INT8;
            reader->experiment =
                (osu_experiment_t){&benchmarks[i], .element = element, .pairs = 1, .window = DEFAULT_WINDOW};
            return;
        }
    }
    pass_over(reader, title);
}

/* The value of that term, or -1 once the table has been passed over for it. */
static int read_term(reader_t *reader, const term_t *term, char *text)
{
    g_strstrip(g_strdelimit(text, ".", ' '));
    while (term->printed && !g_str_equal(term->printed, text))
        term++;
    if (!term->printed)
        pass_over(reader, text);
    return term->printed ? term->value : -1;
}

static bool read_count(reader_t *reader, const char *heading, const char *label, int most, int *count_p, GError **error)
{
    const char *found = strstr(heading, label);
    int64_t count = found ? g_ascii_strtoll(found + strlen(label), NULL, 10) : *count_p;
    *count_p = (int)CLAMP(count, 1, most);
    return count == *count_p || lines_refuse(reader->lines, error, "'%s' needs a number from 1 to %d", label, most);
}

static bool begin_rows(reader_t *reader, GError **error)
{
    const osu_experiment_t *experiment = &reader->experiment;
    reader->has_columns = true;
    reader->interrupted = false;
    reader->last_bytes = -1;
    if (command_is_operation(experiment->benchmark->kind) && !(reader->has_flavor && reader->has_sync))
        return lines_refuse(reader->lines, error, "the table lacks its line '# %s: ...'",
                            reader->has_flavor ? "Synchronization" : "Window creation");
    return experiment->benchmark->kind != COMMAND_PUT || experiment->benchmark->pattern != OSU_BOTH_WAYS ||
           experiment->sync == OSU_PSCW || experiment->sync == OSU_FENCE ||
           lines_refuse(reader->lines, error, "osu_put_bibw synchronizes by pscw or fence only");
}

static char *after(char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool read_heading(reader_t *reader, char *heading, GError **error)
{
    osu_experiment_t *experiment = &reader->experiment;
    char *flavor = after(heading, "Window creation:"), *sync = after(heading, "Synchronization:"),
         *element = after(heading, "Datatype:");
    if (flavor) {
        experiment->flavor = read_term(reader, flavors, flavor);
        reader->has_flavor = true;
    } else if (sync) {
        experiment->sync = read_term(reader, syncs, sync);
        reader->has_sync = true;
    } else if (element && command_has(experiment->benchmark->kind, TRAIT_ACCUMULATES)) {
        experiment->element = read_term(reader, elements, element);
    } else if (strstr(heading, "window size: varied")) {
        pass_over(reader, "a varied window size");
    } else if (strstr(heading, "Transmit Size")) {
        pass_over(reader, "derived datatypes");
    } else if (after(heading, "[ pairs:")) {
        return read_count(reader, heading, "pairs:", OSU_MAX_PAIRS, &experiment->pairs, error) &&
               read_count(reader, heading, "window size:", OSU_MAX_WINDOW, &experiment->window, error);
    } else if (after(heading, "Size") || after(heading, "Avg Latency")) {
        return begin_rows(reader, error);
    }
    return true;
}

static bool is_made_of(const char *word, const char *characters)
{
    return word && *word && word[strspn(word, characters)] == '\0';
}

static bool read_value(reader_t *reader, int64_t bytes, const char *word, GError **error)
{
    char *end;
    double value = g_ascii_strtod(word, &end);
    if (*end || !is_made_of(word, "0123456789.") || value > LARGEST_VALUE)
        return lines_refuse(reader->lines, error, "'%.40s' is not a number from 0 to %g%s", word, LARGEST_VALUE,
                            strchr(word, ',') ? " with a decimal point" : "");
    if (bytes > OSU_MAX_BYTES)
        return lines_refuse(reader->lines, error, "the size is past the limit of 1 GiB");
    if (bytes <= reader->last_bytes)
        return lines_refuse(reader->lines, error, "the sizes do not rise: is the output of two runs mixed?");
    reader->last_bytes = bytes;
    reader->interrupted = false;
    /* A figure that was rounded to 0.00 tells nothing. */
    bool is_empty = bytes == 0 && reader->experiment.benchmark->pattern != OSU_LATENCY;
    return value == 0 || is_empty || add_sample(reader, bytes, value, error);
}

/* In a log, other text may come in between rows and after them. Past such text, only the next size makes a row. */
static bool read_row(reader_t *reader, const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    if (reader->experiment.benchmark->kind == COMMAND_BARRIER) {
        bool is_row = reader->last_bytes < 0 && is_made_of(words[0], "0123456789.,") && strpbrk(words[0], ".,");
        return !is_row || read_value(reader, 0, words[0], error);
    }
    int64_t bytes = is_made_of(words[0], "0123456789") && words[1] ? g_ascii_strtoll(words[0], NULL, 10) : -1;
    bool is_next = bytes >= 0 && reader->last_bytes >= 0 && bytes == MAX(1, 2 * reader->last_bytes);
    bool has_figure = bytes >= 0 && is_made_of(words[1], "0123456789.,-") && strpbrk(words[1], ".,");
    bool in_sequence = !reader->interrupted || reader->last_bytes < 0;
    if ((has_figure && (is_next || in_sequence)) || (is_next && in_sequence && !words[2]))
        return read_value(reader, bytes, words[1], error);
    reader->interrupted = true;
    return true;
}

static void squeeze_blanks(char *line)
{
    char *to = line;
    for (const char *from = line; *from; from++)
        if (!g_ascii_isspace(*from) || !g_ascii_isspace(from[1]))
            *to++ = g_ascii_isspace(*from) ? ' ' : *from;
    *to = '\0';
}

/* Skips the rank that `srun --label`, `mpirun --tag-output` or `mpiexec -prepend-rank` puts first. */
static char *skip_label(char *line)
{
    char *end = line + strspn(line, "0123456789");
    if (end > line && *end == ':')
        return g_strchug(end + 1);
    end = line + strspn(line, "[0123456789,");
    if (*line != '[' || *end != ']')
        return line;
    return g_strchug(after(end, "]<stdout>:") ? after(end, "]<stdout>:") : end + 1);
}

static bool read_line(reader_t *reader, char *line, GError **error)
{
    squeeze_blanks(line);
    line = skip_label(line);
    char *title = strstr(line, "# OSU ");
    if (title && strstr(title, " Test"))
        begin_table(reader, title + strlen("# OSU "));
    else if (reader->experiment.benchmark && *line == '#')
        return read_heading(reader, g_strchug(line + 1), error);
    else if (reader->experiment.benchmark && reader->has_columns && *line)
        return read_row(reader, line, error);
    return true;
}

bool osu_read(const char *path, GPtrArray *tables, GPtrArray *notes, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return false;
    lines_keep_comments(lines);
    reader_t reader = {.lines = lines, .tables = tables, .notes = notes};
    GError *failure = NULL;
    for (char *line; (line = lines_next(lines, &failure));)
        if (!read_line(&reader, line, error))
            return false;
    if (failure)
        g_propagate_error(error, failure);
    else if (!reader.rows)
        g_ptr_array_add(notes, g_strdup_printf("%s: no table of an OSU benchmark that calibration can use", path));
    return !failure;
}
