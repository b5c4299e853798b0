/* What the user should know of the tables before they are fitted, and of the values afterwards. */
#include "calibrate/calibration.h"

#include "host/host.h"

/* Runs disagree if they differ by the first ratio at a third of their sizes, or by the second at one. */
#define WIDE_RATIO 1.5
#define WILD_RATIO 3.0
/* A direct put and its flush take less than one message, and otherwise two. */
#define MESSAGES_OF_A_PUT 1.5
/* Figures are printed with two decimals. */
#define ROUNDING 0.005

static void drop_costly_rows(table_t *table, double most, const char *name, GPtrArray *notes)
{
    guint kept = 0;
    while (kept < table->rows->len && bench_work(&table->experiment, table_row(table, kept)) <= most)
        kept++;
    if (kept == table->rows->len)
        return;
    g_ptr_array_add(notes, g_strdup_printf("%s: passed over from %" G_GINT64_FORMAT " bytes on, as a row has more than "
                                           "%.0f messages and packets to simulate",
                                           name, table_row(table, kept)->bytes, most));
    g_array_set_size(table->rows, kept);
}

typedef struct {
    const row_t *row; /* where they differ most; NULL if they agree */
    const sample_t *low, *high;
    double ratio;
} disagreement_t;

/* Between each size's two middle runs, or else between its quartiles. */
static disagreement_t find_disagreement(const table_t *table, bool of_middle)
{
    disagreement_t worst = {0};
    double surest = 0;
    int repeated = 0, wide = 0;
    for (guint i = 0; i < table->rows->len; i++) {
        const row_t *row = table_row(table, i);
        guint count = row->samples->len, skipped = of_middle ? (count - 1) / 2 : count / 4;
        const sample_t *low = row_sample(row, skipped), *high = row_sample(row, count - 1 - skipped);
        double at_least = (high->value - ROUNDING) / (low->value + ROUNDING);
        repeated += count > 1;
        wide += at_least >= WIDE_RATIO;
        if (at_least > surest) {
            surest = at_least;
            worst = (disagreement_t){row, low, high, high->value / low->value};
        }
    }
    return surest >= WILD_RATIO || (wide > 0 && 3 * wide >= repeated) ? worst : (disagreement_t){0};
}

/* Their mean would be a network that nobody has. Noise only slows, so the faster half is the likelier one. */
static void keep_faster_half(table_t *table)
{
    for (guint i = 0; i < table->rows->len; i++) {
        row_t *row = table_row(table, i);
        guint count = row->samples->len;
        row->value =
            row_sample(row, table->experiment.pattern == PATTERN_BANDWIDTH ? count / 2 : (count - 1) / 2)->value;
    }
}

static void question_runs(table_t *table, const char *name, GPtrArray *notes)
{
    disagreement_t halves = find_disagreement(table, true);
    disagreement_t found = halves.row ? halves : find_disagreement(table, false);
    if (!found.row)
        return;
    table->split = halves.ratio;
    if (halves.row)
        keep_faster_half(table);
    g_ptr_array_add(notes,
                    g_strdup_printf("%s: its runs differ %s at %" G_GINT64_FORMAT " bytes (%s:%d and %s:%d), and %s. "
                                    "If they are not all of one network and library, calibrate each by itself",
                                    name, calibration_fold(found.ratio).text, found.row->bytes, found.low->path,
                                    found.low->line, found.high->path, found.high->line,
                                    halves.row ? "the faster ones count" : "count by their median"));
}

unit_text_t calibration_fold(double ratio)
{
    unit_text_t fold;
    g_snprintf(fold.text, sizeof fold.text, "%.*f-fold", ratio < WILD_RATIO, ratio);
    return fold;
}

void calibration_screen(GPtrArray *tables, double most, GPtrArray *notes)
{
    for (guint i = 0; i < tables->len;) {
        table_t *table = tables->pdata[i];
        g_autofree char *name = experiment_describe(&table->experiment);
        question_runs(table, name, notes);
        drop_costly_rows(table, most, name, notes);
        if (table->rows->len)
            i++;
        else
            g_ptr_array_remove_index(tables, i);
    }
}

/* At its least size, in the quickest of those tables of two neighbouring ranks; or 0. */
static double least_latency(const GPtrArray *tables, command_kind_t kind)
{
    double least = 0;
    for (guint i = 0; i < tables->len; i++) {
        const table_t *table = tables->pdata[i];
        const experiment_t *experiment = &table->experiment;
        const row_t *row = table_row(table, 0);
        bool is_plain =
            kind == COMMAND_SEND || (experiment->sync == SYNC_FLUSH && experiment->flavor == WINDOW_ALLOCATE);
        if (experiment->benchmark->kind == kind && experiment->pattern == PATTERN_LATENCY && is_plain &&
            experiment_hosts(experiment) == 1 && experiment->apart <= APART_CORES && row->bytes <= HOST_LINE_BYTES &&
            (least == 0 || row->value < least))
            least = row->value;
    }
    return least;
}

bool calibration_rules_out_direct(const GPtrArray *tables)
{
    double message = least_latency(tables, COMMAND_SEND);
    return message > 0 && least_latency(tables, COMMAND_PUT) > MESSAGES_OF_A_PUT * message;
}

/* The ranges reach several times past the quickest hardware, and to the slowest link that MPI may be run over. */
const char *calibration_judge(const unknown_t *unknown, unit_kind_t unit, double value)
{
    bool is_link = unknown->key && g_str_has_prefix(unknown->key->name, "net.");
    if (unit == UNIT_TIME && is_link)
        return value < 100e-9 ? "less than a cable and a switch take"
               : value > 1    ? "more than any network takes"
                              : NULL;
    if (unit == UNIT_TIME && !unknown->key)
        return value < 2e-9 || value > 5e-6 ? "outside the 2 ns to 5 us that a cache line may take" : NULL;
    if (unit == UNIT_TIME)
        return value > 1e-3 ? "more than any one step of a library takes" : NULL;
    if (unit == UNIT_BANDWIDTH && value > (is_link ? 400e9 : unknown->key ? 2e12 : 20e12))
        return "more than any such hardware carries";
    if (unit == UNIT_BANDWIDTH)
        return value < 1e6 ? "less than any cluster carries" : NULL;
    return unit == UNIT_RATE && (value < 1e3 || value > 10e9) ? "outside the 1 kHz to 10 GHz of any NIC" : NULL;
}
