#include "calibrate/reader.h"

#define LARGEST_VALUE 1e10

static void leave_table(table_reader_t *reader, const char *reason)
{
    g_ptr_array_add(reader->notes, g_strdup_printf("%s:%d: passed over, as %s", lines_path(reader->lines),
                                                   lines_number(reader->lines), reason));
    reader->table.experiment.benchmark = NULL;
}

void reader_pass_over(table_reader_t *reader, const char *what)
{
    g_autofree char *reason = g_strdup_printf("calibration has no model of %.80s", what);
    leave_table(reader, reason);
}

bool reader_begin_table(table_reader_t *reader, const benchmark_t *benchmarks, size_t count, const char *title)
{
    memset(&reader->table, 0, sizeof reader->table);
    for (const benchmark_t *benchmark = benchmarks; benchmark < benchmarks + count; benchmark++) {
        if (g_ascii_strcasecmp(title, benchmark->title) == 0) {
            reader->table.experiment =
                (experiment_t){benchmark, benchmark->pattern, .element = ELEMENT_INT8, .window = TABLES_DEFAULT_WINDOW};
            return true;
        }
    }
    reader_pass_over(reader, title);
    return false;
}

bool reader_count(table_reader_t *reader, const char *heading, const char *label, int most, int *count_p,
                  GError **error)
{
    const char *found = strstr(heading, label);
    if (!found)
        return true;
    int64_t count = g_ascii_strtoll(found + strlen(label), NULL, 10);
    *count_p = (int)CLAMP(count, 1, most);
    return count == *count_p || lines_refuse(reader->lines, error, "'%s' needs a number from 1 to %d", label, most);
}

/* IMB runs on the first ranks of its job, and the others wait. */
static bool place_part_of_job(table_reader_t *reader, GError **error)
{
    experiment_t *experiment = &reader->table.experiment;
    rank_layout_t layout = reader->layout;
    int job = experiment->ranks + reader->table.idle_ranks;
    if (!layout.ranks_per_host && (layout.hosts == 1 || job == 2))
        layout = (rank_layout_t){layout.hosts == 1 ? 1 : 2, layout.hosts == 1 ? job : 1, APART_UNSTATED};
    experiment->ranks_per_host = MIN(layout.ranks_per_host, experiment->ranks);
    return !layout.ranks_per_host || layout.hosts * layout.ranks_per_host == job ||
           lines_refuse(reader->lines, error, "the job had %d processes, but the layout has %d", job,
                        layout.hosts * layout.ranks_per_host);
}

/* OSU runs on all ranks of its job, and one log may have jobs of several sizes. */
static bool place_whole_job(table_reader_t *reader, GError **error)
{
    experiment_t *experiment = &reader->table.experiment;
    rank_layout_t layout = reader->layout;
    if (experiment->pattern != PATTERN_COLLECTIVE) {
        experiment->ranks = MAX(experiment->ranks, 2);
        int hosts = MIN(layout.hosts ? layout.hosts : 2, experiment->ranks);
        experiment->ranks_per_host = experiment->ranks / hosts;
        if (layout.ranks_per_host && !layout.apart && experiment->ranks != layout.hosts * layout.ranks_per_host)
            g_ptr_array_add(reader->notes,
                            g_strdup_printf("%s:%d: the table has %d ranks, so it counts as %dx%d, and not as %dx%d",
                                            lines_path(reader->lines), lines_number(reader->lines), experiment->ranks,
                                            hosts, experiment->ranks_per_host, layout.hosts, layout.ranks_per_host));
        return experiment->ranks % hosts == 0 ||
               lines_refuse(reader->lines, error, "%d ranks do not fill the layout's %d hosts evenly",
                            experiment->ranks, hosts);
    }
    if (layout.ranks_per_host) {
        experiment->ranks = layout.hosts * layout.ranks_per_host;
        experiment->ranks_per_host = layout.ranks_per_host;
    } else if (experiment->benchmark->kind == COMMAND_BARRIER) {
        experiment->ranks = reader->barrier_ranks;
        experiment->ranks_per_host = layout.hosts == 1 ? reader->barrier_ranks : 1;
    }
    return true;
}

bool reader_begin_rows(table_reader_t *reader, GError **error)
{
    experiment_t *experiment = &reader->table.experiment;
    reader->table.has_columns = true;
    reader->table.interrupted = false;
    reader->table.last_bytes = -1;
    if (!(experiment_has(experiment, BENCHMARK_OF_IMB) ? place_part_of_job : place_whole_job)(reader, error))
        return false;
    experiment->apart = reader->layout.apart;
    if (experiment->apart && experiment->ranks != 2)
        return lines_refuse(reader->lines, error, "the table has %d ranks, but the layout has 2", experiment->ranks);
    if (!experiment->ranks_per_host)
        leave_table(reader, "it does not say where its ranks were: give that as FILE@HOSTSxRANKS");
    return true;
}

bool reader_figure(table_reader_t *reader, const char *word, double *value_p, GError **error)
{
    char *end;
    *value_p = g_ascii_strtod(word, &end);
    return (!*end && text_is_made_of(word, "0123456789.") && *value_p <= LARGEST_VALUE) ||
           lines_refuse(reader->lines, error, "'%.40s' is not a number from 0 to %g%s", word, LARGEST_VALUE,
                        strchr(word, ',') ? " with a decimal point" : "");
}

/* A figure that was rounded to 0.00 tells nothing. Libraries return at once from most calls that move no data. */
static bool is_telling(const experiment_t *experiment, const row_t *row)
{
    command_kind_t kind = experiment->benchmark->kind;
    return row->value > 0 && (row->bytes > 0 || kind == COMMAND_BARRIER ||
                              (kind == COMMAND_SEND && experiment->pattern != PATTERN_BANDWIDTH));
}

bool reader_add_row(table_reader_t *reader, row_t row, GError **error)
{
    if (row.bytes > TABLES_MAX_BYTES)
        return lines_refuse(reader->lines, error, "the size is past the limit of 1 GiB");
    if (row.bytes <= reader->table.last_bytes)
        return lines_refuse(reader->lines, error, "the sizes do not rise: is the output of two runs mixed?");
    reader->table.last_bytes = row.bytes;
    reader->table.interrupted = false;
    if (!is_telling(&reader->table.experiment, &row))
        return true;
    reader->rows++;
    return tables_add(reader->tables, &reader->table.experiment, row, error) || lines_locate(reader->lines, error);
}

/* Tables that were copied from a web page have no-break spaces. */
static void squeeze_blanks(char *line)
{
    char *to = line;
    for (char *from = line; *from; from++) {
        bool is_no_break = text_after(from, "\xc2\xa0") != NULL;
        if (!is_no_break && !g_ascii_isspace(*from))
            *to++ = *from;
        else if (to > line && to[-1] != ' ')
            *to++ = ' ';
        from += is_no_break;
    }
    *to = '\0';
    g_strchomp(line);
}

/* Skips what `srun --label`, `mpiexec -prepend-rank`, or mpirun's --tag-output and --timestamp-output put first. */
static char *skip_label(char *line)
{
    char *end = strstr(line, "<stdout>:");
    if (end)
        return g_strchug(end + strlen("<stdout>:"));
    end = line + strspn(line, "0123456789");
    if (end > line && *end == ':')
        return g_strchug(end + 1);
    end = line + strspn(line, "[0123456789,");
    return *line == '[' && *end == ']' ? g_strchug(end + 1) : line;
}

static bool read_line(table_reader_t *reader, char *line, GError **error)
{
    squeeze_blanks(line);
    line = skip_label(line);
    char *of_osu = strstr(line, "# OSU "), *of_imb = strstr(line, "# Benchmarking ");
    const experiment_t *experiment = &reader->table.experiment;
    if (of_osu && strstr(of_osu, " Test"))
        osu_begin_table(reader, of_osu + strlen("# OSU "));
    else if (of_imb)
        imb_begin_table(reader, of_imb + strlen("# Benchmarking "));
    else if (experiment->benchmark && *line)
        return (experiment_has(experiment, BENCHMARK_OF_IMB) ? imb_read_line : osu_read_line)(reader, line, error);
    return true;
}

bool tables_read(const char *path, rank_layout_t layout, int barrier_ranks, GPtrArray *tables, GPtrArray *notes,
                 GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return false;
    lines_keep_comments(lines);
    table_reader_t reader = {lines, layout, barrier_ranks, tables, .notes = notes};
    GError *failure = NULL;
    for (char *line; (line = lines_next(lines, &failure));)
        if (!read_line(&reader, line, error))
            return false;
    if (failure)
        g_propagate_error(error, failure);
    else if (!reader.rows)
        g_ptr_array_add(notes, g_strdup_printf("%s: no table of OSU or IMB that calibration can use", path));
    return !failure;
}
