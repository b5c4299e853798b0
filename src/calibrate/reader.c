#include "calibrate/reader.h"

#include "calibrate/labels.h"

#define LARGEST_VALUE 1e10

/* No network delivers a message in less time, nor carries more from one core. */
#define LEAST_NETWORK_MICROSECONDS 0.5
#define MOST_MEGABYTES_OF_A_PAIR 110e3
#define MOST_MILLION_MESSAGES_OF_A_PAIR 40.0

void reader_note(table_reader_t *reader, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(reader->notes, g_strdup_printf("%s:%d: %s", lines_path(reader->lines), line, text));
}

void reader_leave_out(table_reader_t *reader, omission_t why)
{
    if (reader->table.omitted[why].count++ == 0)
        reader->table.omitted[why].line = lines_number(reader->lines);
}

static void note_omissions(table_reader_t *reader)
{
    static const char *const reasons[] = {
        [OMITTED_EMPTY] = "libraries return at once from such a call of 0 bytes",
        [OMITTED_ZERO] = "a figure of 0.00 tells nothing",
        [OMITTED_BROKEN] = "a size has no figure: the row was cut short, mixed with other text, or given up",
        [OMITTED_STRAY] = "the numbers do not continue the table above"};
    for (omission_t why = 0; why < OMISSION_COUNT; why++) {
        int count = reader->table.omitted[why].count;
        g_autofree char *rows = count > 1 ? g_strdup_printf("this row and %d more are", count - 1) : NULL;
        if (count)
            reader_note(reader, reader->table.omitted[why].line, "%s left out, as %s", rows ? rows : "this row is",
                        reasons[why]);
        reader->table.omitted[why].count = 0;
    }
}

static void leave_table(table_reader_t *reader, const char *reason)
{
    note_omissions(reader);
    reader_note(reader, lines_number(reader->lines), "passed over, as %s", reason);
    reader->table.experiment.benchmark = NULL;
}

void reader_end_table(table_reader_t *reader)
{
    note_omissions(reader);
    if (reader->table.experiment.benchmark && (!reader->table.has_columns || reader->table.last_bytes < 0))
        reader_note(reader, reader->table.title_line, "passed over, as the table has %s",
                    reader->table.has_columns ? "no rows" : "no line that names its columns");
    memset(&reader->table, 0, sizeof reader->table);
}

void reader_pass_over(table_reader_t *reader, const char *what)
{
    g_autofree char *reason = g_strdup_printf("calibration has no model of %.100s", what);
    leave_table(reader, reason);
}

bool reader_begin_table(table_reader_t *reader, const benchmark_t *benchmarks, size_t count, const char *title)
{
    /* OSU 7.1's osu_mbw_mr prints its title twice. */
    const benchmark_t *before = reader->table.experiment.benchmark;
    if (before && reader->table.title_line + 1 == lines_number(reader->lines) &&
        g_ascii_strcasecmp(title, before->title) == 0)
        reader->table.experiment.benchmark = NULL;
    reader_end_table(reader);
    reader->table.title_line = lines_number(reader->lines);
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
            reader_note(reader, lines_number(reader->lines),
                        "the table has %d ranks, so it counts as %dx%d, and not as %dx%d", experiment->ranks, hosts,
                        experiment->ranks_per_host, layout.hosts, layout.ranks_per_host);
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
    note_omissions(reader);
    reader->table.has_columns = true;
    reader->table.interrupted = reader->table.has_rows = reader->table.is_questioned = false;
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

static bool has_data_to_time(const experiment_t *experiment, const row_t *row)
{
    command_kind_t kind = experiment->benchmark->kind;
    return row->bytes > 0 || kind == COMMAND_BARRIER ||
           (kind == COMMAND_SEND && experiment->pattern != PATTERN_BANDWIDTH);
}

static bool is_too_quick_for_network(const experiment_t *experiment, const row_t *row)
{
    if (experiment->pattern == PATTERN_BANDWIDTH) {
        int senders = experiment_has(experiment, BENCHMARK_BOTH_WAYS) ? experiment->ranks : experiment->ranks / 2;
        return row->value / senders >
               MIN(MOST_MEGABYTES_OF_A_PAIR, MOST_MILLION_MESSAGES_OF_A_PAIR * (double)row->bytes);
    }
    bool waits_for_network = experiment->pattern == PATTERN_LATENCY
                                 ? experiment->sync != SYNC_FLUSH_LOCAL
                                 : experiment_is_ring(experiment) || experiment->benchmark->kind == COMMAND_BARRIER;
    return waits_for_network && row->value < LEAST_NETWORK_MICROSECONDS;
}

/* A time leaves no doubt, so its table moves into one host, unless the user has said where the ranks were. */
static void question_hosts(table_reader_t *reader, const row_t *row)
{
    experiment_t *experiment = &reader->table.experiment;
    bool is_rate = experiment->pattern == PATTERN_BANDWIDTH;
    bool has_far_partners = experiment->ranks_per_host == 1 || (is_rate && experiment_hosts(experiment) == 2);
    if (reader->table.is_questioned || !has_far_partners || !is_too_quick_for_network(experiment, row))
        return;
    reader->table.is_questioned = true;
    bool moves = !is_rate && !reader->layout.hosts && !reader->table.has_rows;
    if (moves)
        experiment->ranks_per_host = experiment->ranks;
    reader_note(reader, lines_number(reader->lines), "%.2f %s is too quick for a network%s", row->value,
                is_rate ? "MB/s" : "us",
                moves
                    ? ", so both ranks shared a host. This table counts as one of --one-host, and says nothing of the "
                      "links. If the whole file was measured so, give it as --one-host"
                    : ": if the ranks shared a host, give the file as --one-host");
}

bool reader_add_row(table_reader_t *reader, row_t row, GError **error)
{
    if (row.bytes > TABLES_MAX_BYTES)
        return lines_refuse(reader->lines, error, "the size is past the limit of 1 GiB");
    if (row.bytes <= reader->table.last_bytes)
        return lines_refuse(reader->lines, error, "the sizes do not rise: is the output of two runs mixed?");
    reader->table.last_bytes = row.bytes;
    reader->table.interrupted = false;
    bool has_data = has_data_to_time(&reader->table.experiment, &row);
    if (!has_data || row.value == 0) {
        reader_leave_out(reader, has_data ? OMITTED_ZERO : OMITTED_EMPTY);
        return true;
    }
    question_hosts(reader, &row);
    reader->table.has_rows = true;
    reader->rows++;
    sample_t sample = {row.value, g_intern_string(lines_path(reader->lines)), lines_number(reader->lines)};
    return tables_add(reader->tables, &reader->table.experiment, row, sample, error) ||
           lines_locate(reader->lines, error);
}

static bool is_column_heading(const char *line)
{
    return g_str_has_prefix(line, "# Size") || g_str_has_prefix(line, "#bytes") ||
           g_str_has_prefix(line, "#repetitions") || g_str_has_prefix(line, "# Avg Latency");
}

static bool read_line(table_reader_t *reader, char *line, GError **error)
{
    labels_squeeze_blanks(line);
    char *of_osu = strstr(line, "# OSU "), *of_imb = strstr(line, "# Benchmarking "), *mark = strchr(line, '#');
    of_osu = of_osu && strstr(of_osu, " Test") ? of_osu : NULL;
    /* The rows will have the label of the last heading before them. */
    if (mark && (of_osu || of_imb || !reader->table.has_columns))
        g_string_append_len(g_string_truncate(reader->label, 0), line, mark - line);
    if (mark && !imb_read_preamble(reader, mark, error))
        return false;
    const experiment_t *experiment = &reader->table.experiment;
    if (of_osu) {
        osu_begin_table(reader, of_osu + strlen("# OSU "));
    } else if (of_imb) {
        imb_begin_table(reader, of_imb + strlen("# Benchmarking "));
    } else if (experiment->benchmark) {
        line = labels_skip(line, reader->label->str);
        return !*line ||
               (experiment_has(experiment, BENCHMARK_OF_IMB) ? imb_read_line : osu_read_line)(reader, line, error);
    } else if (mark && is_column_heading(mark) && !reader->table.title_line) {
        leave_table(reader, "its title is missing: keep the line '# OSU ... Test' or '# Benchmarking ...'");
    }
    return true;
}

bool tables_read(const char *path, rank_layout_t layout, int barrier_ranks, GPtrArray *tables, GPtrArray *notes,
                 GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return false;
    lines_keep_comments(lines);
    g_autoptr(GString) label = g_string_new(NULL);
    table_reader_t reader = {lines, layout, barrier_ranks, tables, .notes = notes, .label = label};
    GError *failure = NULL;
    for (char *line; (line = lines_next(lines, &failure));)
        if (!read_line(&reader, line, error))
            return false;
    reader_end_table(&reader);
    if (failure)
        g_propagate_error(error, failure);
    else if (!reader.rows)
        g_ptr_array_add(notes, g_strdup_printf("%s: no table of OSU or IMB that calibration can use", path));
    return !failure;
}
