#include "calibrate/tables.h"

static const char *const apart_words[] = {
    [APART_CORES] = "cache", [APART_CACHES] = "numa", [APART_DOMAINS] = "socket", [APART_SOCKETS] = "cross-socket"};

static void clear_row(void *row)
{
    g_array_unref(((row_t *)row)->samples);
}

static void free_table(void *table)
{
    g_array_unref(((table_t *)table)->rows);
    g_free(table);
}

GPtrArray *tables_new(void)
{
    return g_ptr_array_new_with_free_func(free_table);
}

static bool is_same(const experiment_t *one, const experiment_t *other)
{
    return one->benchmark == other->benchmark && one->pattern == other->pattern && one->sync == other->sync &&
           one->flavor == other->flavor && one->element == other->element && one->window == other->window &&
           one->ranks == other->ranks && one->ranks_per_host == other->ranks_per_host && one->apart == other->apart &&
           one->locks_exclusively == other->locks_exclusively;
}

static table_t *find_table(GPtrArray *tables, const experiment_t *experiment)
{
    for (guint i = 0; i < tables->len; i++)
        if (is_same(&((table_t *)tables->pdata[i])->experiment, experiment))
            return tables->pdata[i];
    table_t *table = g_new(table_t, 1);
    *table = (table_t){*experiment, .rows = g_array_new(FALSE, FALSE, sizeof(row_t))};
    g_array_set_clear_func(table->rows, clear_row);
    g_ptr_array_add(tables, table);
    return table;
}

bool tables_add(GPtrArray *tables, const experiment_t *experiment, row_t row, sample_t sample, GError **error)
{
    table_t *table = find_table(tables, experiment);
    guint at = 0;
    while (at < table->rows->len && table_row(table, at)->bytes < row.bytes)
        at++;
    if (at == table->rows->len || table_row(table, at)->bytes != row.bytes) {
        row.samples = g_array_new(FALSE, FALSE, sizeof(sample_t));
        g_array_insert_val(table->rows, at, row);
    }
    row_t *kept = table_row(table, at);
    for (at = 0; at < kept->samples->len && row_sample(kept, at)->value < sample.value;)
        at++;
    guint count = g_array_insert_val(kept->samples, at, sample)->len;
    kept->value = (row_sample(kept, (count - 1) / 2)->value + row_sample(kept, count / 2)->value) / 2;
    if (tables->len > TABLES_MAX_EXPERIMENTS)
        return refuse(error, "past the limit of %d experiments", TABLES_MAX_EXPERIMENTS);
    if (table->rows->len > TABLES_MAX_SIZES)
        return refuse(error, "past the limit of %d sizes in an experiment", TABLES_MAX_SIZES);
    return kept->samples->len <= TABLES_MAX_RUNS ||
           refuse(error, "past the limit of %d runs of an experiment", TABLES_MAX_RUNS);
}

static void describe_osu_options(GString *text, const experiment_t *experiment)
{
    static const char *const flavors[] = {
        [WINDOW_CREATE] = "create", [WINDOW_ALLOCATE] = "allocate", [WINDOW_DYNAMIC] = "dynamic"};
    static const char *const syncs[] = {
        [SYNC_LOCK] = "lock",   [SYNC_PSCW] = "pscw",         [SYNC_FENCE] = "fence",
        [SYNC_FLUSH] = "flush", [SYNC_LOCK_ALL] = "lock_all", [SYNC_FLUSH_LOCAL] = "flush_local"};
    if (command_is_operation(experiment->benchmark->kind))
        g_string_append_printf(text, " -w %s -s %s", flavors[experiment->flavor], syncs[experiment->sync]);
    if (experiment->locks_exclusively)
        g_string_append(text, " (exclusive)");
    if (experiment->element == ELEMENT_INT32 || experiment->element == ELEMENT_FLOAT)
        g_string_append(text, experiment->element == ELEMENT_FLOAT ? " -T mpi_float" : " -T mpi_int");
    if (experiment->pattern == PATTERN_BANDWIDTH && experiment->ranks > 2)
        g_string_append_printf(text, " -p %d", experiment->ranks / 2);
    if (experiment->window != TABLES_DEFAULT_WINDOW)
        g_string_append_printf(text, " -W %d", experiment->window);
}

char *experiment_describe(const experiment_t *experiment)
{
    GString *text = g_string_new(experiment->benchmark->program);
    if (!experiment_has(experiment, BENCHMARK_OF_IMB))
        describe_osu_options(text, experiment);
    else
        g_string_append_printf(text, " %s%s", experiment->benchmark->title,
                               experiment->pattern == PATTERN_AGGREGATE ? " (aggregate)" : "");
    if (experiment_has(experiment, BENCHMARK_OF_IMB) && experiment->window != TABLES_DEFAULT_WINDOW)
        g_string_append_printf(text, " -window_size %d", experiment->window);
    if (experiment->apart)
        g_string_append_printf(text, " @%s", apart_words[experiment->apart]);
    else if (experiment->ranks > 2 || experiment->ranks_per_host > 1)
        g_string_append_printf(text, " @%dx%d", experiment_hosts(experiment), experiment->ranks_per_host);
    if (experiment->ranks % experiment->ranks_per_host)
        g_string_append_printf(text, " on %d ranks", experiment->ranks);
    return g_string_free(text, FALSE);
}

bool rank_layout_parse(const char *text, rank_layout_t *layout_p, GError **error)
{
    for (apart_t apart = APART_CORES; apart <= APART_SOCKETS; apart++) {
        if (g_str_equal(text, apart_words[apart])) {
            *layout_p = (rank_layout_t){1, 2, apart};
            return true;
        }
    }
    g_auto(GStrv) counts = g_strsplit(text, "x", 2);
    guint64 hosts, each;
    if (g_strv_length(counts) != 2 || !g_ascii_string_to_unsigned(counts[0], 10, 1, G_MAXINT, &hosts, NULL) ||
        !g_ascii_string_to_unsigned(counts[1], 10, 1, G_MAXINT, &each, NULL))
        return refuse(error,
                      "'%.40s' is no layout: give HOSTSxRANKS, such as 2x56, or cache, numa, socket or cross-socket",
                      text);
    if (hosts * each < 2 || hosts * each > TABLES_MAX_RANKS)
        return refuse(error, "a layout must have from 2 to %d ranks in all", TABLES_MAX_RANKS);
    *layout_p = (rank_layout_t){(int)hosts, (int)each, APART_UNSTATED};
    return true;
}
