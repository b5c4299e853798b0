/* The tables that the Intel MPI Benchmarks print, IMB-MPI1 and IMB-RMA, from version 2018 on. */
#include "calibrate/reader.h"

#define MPI1(title, kind, pattern, traits) \
    { \
        title, "IMB-MPI1", COMMAND_##kind, pattern, BENCHMARK_OF_IMB | (traits) \
    }
#define RMA(title, kind, traits) \
    { \
        title, "IMB-RMA", COMMAND_##kind, PATTERN_LATENCY, BENCHMARK_OF_IMB | (traits) \
    }

static const benchmark_t benchmarks[] = {
    MPI1("PingPong", SEND, PATTERN_LATENCY, 0),
    MPI1("PingPongSpecificSource", SEND, PATTERN_LATENCY, 0),
    MPI1("PingPing", SEND, PATTERN_RING, 0),
    MPI1("PingPingSpecificSource", SEND, PATTERN_RING, 0),
    MPI1("Sendrecv", SEND, PATTERN_RING, BENCHMARK_MANY_RANKS),
    MPI1("Exchange", SEND, PATTERN_EXCHANGE, BENCHMARK_MANY_RANKS),
    MPI1("Uniband", SEND, PATTERN_BANDWIDTH, BENCHMARK_MANY_RANKS),
    MPI1("Biband", SEND, PATTERN_BANDWIDTH, BENCHMARK_MANY_RANKS | BENCHMARK_BOTH_WAYS),
    MPI1("Barrier", BARRIER, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Bcast", BCAST, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Reduce", REDUCE, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Allreduce", ALLREDUCE, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Gather", GATHER, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Scatter", SCATTER, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Allgather", ALLGATHER, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    MPI1("Alltoall", ALLTOALL, PATTERN_COLLECTIVE, BENCHMARK_MANY_RANKS),
    RMA("Unidir_put", PUT, 0),
    RMA("Unidir_get", GET, 0),
    RMA("Bidir_put", PUT, BENCHMARK_BOTH_WAYS),
    RMA("Bidir_get", GET, BENCHMARK_BOTH_WAYS),
    RMA("Put_local", PUT, BENCHMARK_LOCAL_FLUSH),
    RMA("Get_local", GET, BENCHMARK_LOCAL_FLUSH),
    RMA("Accumulate", ACCUMULATE, 0),
    RMA("Get_accumulate", GET_ACCUMULATE, 0),
    RMA("Fetch_and_op", FETCH_AND_OP, 0),
    RMA("Compare_and_swap", COMPARE_AND_SWAP, 0),
};

void imb_begin_table(table_reader_t *reader, const char *title)
{
    if (!reader_begin_table(reader, benchmarks, G_N_ELEMENTS(benchmarks), title))
        return;
    /* Without the preamble, a capital letter still tells IMB-EXT's puts and gets. */
    const char *other = strstr(title, "_Put") || strstr(title, "_Get") ? IMB_EXT : reader->imb.other_program;
    if (other || reader->imb.is_on_gpu) {
        reader_pass_over(reader, other ? other : "buffers in a GPU's memory: run with -mem_alloc_type cpu");
        return;
    }
    experiment_t *experiment = &reader->table.experiment;
    command_kind_t kind = experiment->benchmark->kind;
    if (experiment->pattern == PATTERN_BANDWIDTH && reader->imb.window)
        experiment->window = reader->imb.window;
    experiment->flavor = WINDOW_CREATE;
    experiment->sync = experiment_has(experiment, BENCHMARK_LOCAL_FLUSH) ? SYNC_FLUSH_LOCAL : SYNC_FLUSH;
    if (kind == COMMAND_COMPARE_AND_SWAP)
        experiment->element = ELEMENT_INT32;
    else if (command_has(kind, TRAIT_ACCUMULATES) || command_has(kind, TRAIT_REDUCES))
        experiment->element = ELEMENT_FLOAT;
}

static bool read_heading(table_reader_t *reader, char *heading, GError **error)
{
    experiment_t *experiment = &reader->table.experiment;
    const char *mode = text_after(heading, "MODE: ");
    if (strstr(heading, "rank order")) {
        reader_pass_over(reader, "ranks in the order of -map");
    } else if (strstr(heading, "running simultaneous")) {
        reader_pass_over(reader, "the groups of -multi");
    } else if (mode && command_is_operation(experiment->benchmark->kind)) {
        experiment->pattern = g_str_equal(mode, "AGGREGATE") ? PATTERN_AGGREGATE : PATTERN_LATENCY;
        reader->table.has_sync = true;
    } else if (strstr(heading, "waiting in MPI_Barrier")) {
        return reader_count(reader, heading, "(", TABLES_MAX_RANKS, &reader->table.idle_ranks, error);
    } else {
        return reader_count(reader, heading, "#processes =", TABLES_MAX_RANKS, &experiment->ranks, error);
    }
    return true;
}

static bool can_have_its_ranks(const experiment_t *experiment)
{
    if (!experiment_has(experiment, BENCHMARK_MANY_RANKS))
        return experiment->ranks == 2;
    return experiment->ranks > 1 && (experiment->pattern != PATTERN_BANDWIDTH || experiment->ranks % 2 == 0);
}

/* The rate of messages gives a bandwidth with more digits than its own column has. */
static bool read_columns(table_reader_t *reader, const char *line, GError **error)
{
    const experiment_t *experiment = &reader->table.experiment;
    const char *wanted = experiment->pattern == PATTERN_BANDWIDTH ? "Msg/sec" : "t_avg[usec]";
    g_auto(GStrv) names = g_strsplit(line, " ", 16);
    reader->table.columns = (int)g_strv_length(names);
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], wanted) || (*wanted == 't' && g_str_equal(names[i], "t[usec]")))
            reader->table.value_column = i;
    if (!reader->table.value_column)
        return lines_refuse(reader->lines, error, "the table lacks its column '%s'", wanted);
    if (!experiment->ranks)
        return lines_refuse(reader->lines, error, "the table lacks its line '# #processes = ...'");
    if (command_is_operation(experiment->benchmark->kind) && !reader->table.has_sync)
        return lines_refuse(reader->lines, error, "the table lacks its line '# MODE: ...'");
    if (can_have_its_ranks(experiment))
        return reader_begin_rows(reader, error);
    reader_pass_over(reader, "this benchmark on that number of processes");
    return true;
}

/* A row begins with whole numbers and has every column. IMB puts words in place of a size that it gave up. */
static bool read_row(table_reader_t *reader, const char *line, GError **error)
{
    const experiment_t *experiment = &reader->table.experiment;
    g_auto(GStrv) words = g_strsplit(line, " ", reader->table.columns + 1);
    bool has_size = experiment->benchmark->kind != COMMAND_BARRIER;
    if (!text_is_made_of(words[0], "0123456789"))
        return true;
    bool is_whole =
        (int)g_strv_length(words) >= reader->table.columns && text_is_made_of(words[has_size], "0123456789");
    if (!is_whole || (!has_size && reader->table.last_bytes >= 0)) {
        reader_leave_out(reader, is_whole ? OMITTED_STRAY : OMITTED_BROKEN);
        return true;
    }
    int64_t repetitions = g_ascii_strtoll(words[has_size], NULL, 10);
    row_t row = {.bytes = has_size ? g_ascii_strtoll(words[0], NULL, 10) : 0,
                 .repetitions = (int)CLAMP(repetitions, 1, TABLES_MAX_WINDOW)};
    if (!reader_figure(reader, words[reader->table.value_column], &row.value, error))
        return false;
    if (experiment->pattern == PATTERN_BANDWIDTH)
        row.value *= (double)row.bytes / 1e6;
    return reader_add_row(reader, row, error);
}

bool imb_read_line(table_reader_t *reader, char *line, GError **error)
{
    if (strstr(line, "All processes entering MPI_Finalize"))
        reader_end_table(reader);
    else if (reader->table.has_columns)
        return *line == '#' || read_row(reader, line, error);
    else if (strstr(line, "#repetitions"))
        return read_columns(reader, line, error);
    else if (*line == '#')
        return read_heading(reader, g_strchug(line + 1), error);
    return true;
}
