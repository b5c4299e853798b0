#include "report/timeline.h"

#include "report/history.h"

#include <math.h>

enum { MAX_CELLS = 1 << 19, MAX_COLUMNS = 1 << 16 };
/* Of a page's 20 MB. The ranks' history gets what the grid leaves. */
enum { MOST_GRID_BYTES = 7000000, MOST_BYTES = 14000000 };

enum { EPOCH_FENCE, EPOCH_EXPOSURE, EPOCH_ACCESS, EPOCH_LOCK_ALL, EPOCH_LOCK, EPOCH_COUNT };
enum { LAYER_EPOCHS = PART_COUNT, LAYER_COUNT = LAYER_EPOCHS + EPOCH_COUNT };

typedef struct {
    int open[EPOCH_COUNT];
    uint64_t fenced; /* a bit for each of the rank's window ids, modulo 64 */
} epochs_t;

/* The site at which a row's first rank spent the longest stretch of a cell. */
typedef struct {
    const site_t *site;
    simtime_t stretch;
} mark_t;

typedef struct {
    int waiting, longest;
} queues_t;

struct timeline {
    int ranks, ranks_per_row, rows, columns;
    int shift; /* a slice is 2^shift picoseconds */
    simtime_t start, length;
    /* NULL until used. A cell holds its time less that of the cell before, so that an interval of any length is added
     * in constant time. */
    double *layers[LAYER_COUNT];
    mark_t *marks;
    epochs_t *epochs; /* by rank */
    queues_t *peaks;  /* by column */
    queues_t queues;
    simtime_t queues_since;
    history_t *history;
};

timeline_t *timeline_new(int ranks, int ranks_per_row)
{
    timeline_t *timeline = g_new0(timeline_t, 1);
    timeline->ranks = ranks;
    timeline->ranks_per_row = ranks_per_row;
    timeline->rows = (ranks + ranks_per_row - 1) / ranks_per_row;
    timeline->columns = MIN(MAX_CELLS / timeline->rows / 2 * 2, MAX_COLUMNS);
    timeline->epochs = g_new0(epochs_t, ranks);
    timeline_restart(timeline, 0);
    return timeline;
}

static void free_grid(timeline_t *timeline)
{
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        g_clear_pointer(&timeline->layers[layer], g_free);
    g_free(timeline->marks);
    g_free(timeline->peaks);
    g_clear_pointer(&timeline->history, history_free);
}

void timeline_free(timeline_t *timeline)
{
    free_grid(timeline);
    g_free(timeline->epochs);
    g_free(timeline);
}

void timeline_restart(timeline_t *timeline, simtime_t now)
{
    free_grid(timeline);
    timeline->marks = g_new0(mark_t, timeline->rows * timeline->columns);
    timeline->peaks = g_new0(queues_t, timeline->columns);
    timeline->history = history_new(timeline->ranks, now);
    timeline->start = timeline->queues_since = now;
    timeline->length = 0;
    timeline->shift = 10;
}

static void halve_layer(double *row, int columns)
{
    double level = 0, merged_before = 0;
    for (int column = 0; column < columns; column += 2) {
        double first = level + row[column];
        level = first + row[column + 1];
        row[column] = row[column + 1] = 0;
        row[column / 2] = first + level - merged_before;
        merged_before = first + level;
    }
    row[columns / 2] = -merged_before;
}

static void double_slices(timeline_t *timeline)
{
    int columns = timeline->columns;
    for (int row = 0; row < timeline->rows; row++) {
        for (int layer = 0; layer < LAYER_COUNT; layer++)
            if (timeline->layers[layer])
                halve_layer(timeline->layers[layer] + row * columns, columns);
        mark_t *marks = timeline->marks + row * columns;
        for (int column = 0; column < columns; column += 2)
            marks[column / 2] = marks[column + (marks[column + 1].stretch > marks[column].stretch)];
        memset(marks + columns / 2, 0, columns / 2 * sizeof *marks);
    }
    queues_t *peaks = timeline->peaks;
    for (int column = 0; column < columns; column += 2)
        peaks[column / 2] = (queues_t){MAX(peaks[column].waiting, peaks[column + 1].waiting),
                                       MAX(peaks[column].longest, peaks[column + 1].longest)};
    memset(peaks + columns / 2, 0, columns / 2 * sizeof *peaks);
    timeline->shift++;
}

static void make_room(timeline_t *timeline, simtime_t time)
{
    while ((time - timeline->start) >> timeline->shift >= timeline->columns - 1)
        double_slices(timeline);
}

/* From `time` on, `change` more ranks of the row are in this layer. */
static void step(const timeline_t *timeline, double *row, simtime_t time, double change)
{
    simtime_t slice = (simtime_t)1 << timeline->shift, offset = time - timeline->start, before = offset & (slice - 1);
    row[offset >> timeline->shift] += change * (double)(slice - before);
    row[(offset >> timeline->shift) + 1] += change * (double)before;
}

/* A rank spends that share of the interval in the layer. */
static void paint(timeline_t *timeline, int layer, int row, simtime_t from, simtime_t to, double share)
{
    if (to <= from || share <= 0)
        return;
    if (!timeline->layers[layer])
        timeline->layers[layer] = g_new0(double, timeline->rows * timeline->columns);
    step(timeline, timeline->layers[layer] + row * timeline->columns, from, share);
    step(timeline, timeline->layers[layer] + row * timeline->columns, to, -share);
}

static void mark(timeline_t *timeline, int row, const site_t *site, simtime_t from, simtime_t to)
{
    for (simtime_t at = from - timeline->start, end = to - timeline->start; at < end;) {
        simtime_t column = at >> timeline->shift, until = MIN(end, (column + 1) << timeline->shift);
        mark_t *cell = &timeline->marks[row * timeline->columns + column];
        if (until - at > cell->stretch)
            *cell = (mark_t){site, until - at};
        at = until;
    }
}

/* The engine knows how long each part of a call took, but not when. Software is spread over the call, as a rank serves
 * others all along. The waits come before the transfer. */
static void draw_call(timeline_t *timeline, int row, const record_t *record)
{
    simtime_t length = record->ended - record->began, from = record->began, idle = 0;
    double software = (double)record->software / (double)length;
    paint(timeline, PART_SOFTWARE, row, from, record->ended, software);
    for (int cause = 0; record->waited && cause < WAIT_COUNT; cause++) {
        idle += record->waits[cause];
        simtime_t to = record->began + MIN(length, llround((double)idle / (1 - software)));
        paint(timeline, PART_WAITS + cause, row, from, to, 1 - software);
        from = to;
    }
    if (record->transfer)
        paint(timeline, PART_TRANSFER, row, from, record->ended, 1 - software);
}

static void draw(timeline_t *timeline, const record_t *record, const site_t *site)
{
    int row = record->rank / timeline->ranks_per_row;
    simtime_t from = record->began - record->computed, entered = record->outside ? record->ended : record->began;
    make_room(timeline, record->ended);
    timeline->length = MAX(timeline->length, record->ended - timeline->start);
    for (int epoch = 0; epoch < EPOCH_COUNT; epoch++)
        if (timeline->epochs[record->rank].open[epoch] > 0)
            paint(timeline, LAYER_EPOCHS + epoch, row, from, record->ended, 1);
    paint(timeline, PART_COMPUTATION, row, from, entered, 1);
    if (record->rank % timeline->ranks_per_row == 0) {
        mark(timeline, row, NULL, from, entered);
        mark(timeline, row, site, entered, record->ended);
    }
    if (record->ended > entered)
        draw_call(timeline, row, record);
}

/* An epoch runs from the return of the call that opens it to the return of the one that closes it. */
static void follow_epochs(epochs_t *epochs, const command_t *command)
{
    static const struct {
        int epoch, change;
    } effects[COMMAND_KIND_COUNT] = {
        [COMMAND_POST] = {EPOCH_EXPOSURE, 1},     [COMMAND_WIN_WAIT] = {EPOCH_EXPOSURE, -1},
        [COMMAND_START] = {EPOCH_ACCESS, 1},      [COMMAND_COMPLETE] = {EPOCH_ACCESS, -1},
        [COMMAND_LOCK] = {EPOCH_LOCK, 1},         [COMMAND_UNLOCK] = {EPOCH_LOCK, -1},
        [COMMAND_LOCK_ALL] = {EPOCH_LOCK_ALL, 1}, [COMMAND_UNLOCK_ALL] = {EPOCH_LOCK_ALL, -1}};
    command_kind_t kind = command->kind;
    if (!effects[kind].change && kind != COMMAND_FENCE && kind != COMMAND_WIN_FREE)
        return;
    uint64_t bit = UINT64_C(1) << (command->object % 64);
    epochs->open[effects[kind].epoch] += effects[kind].change;
    epochs->fenced &= ~bit;
    if (kind == COMMAND_FENCE && !(command->flags & ASSERT_NOSUCCEED))
        epochs->fenced |= bit;
    epochs->open[EPOCH_FENCE] = epochs->fenced != 0;
}

void timeline_add(timeline_t *timeline, const record_t *record, const site_t *site)
{
    if (site) {
        draw(timeline, record, site);
        history_add(timeline->history, record, site);
    }
    follow_epochs(&timeline->epochs[record->rank], &record->order->command);
}

void timeline_note_queues(timeline_t *timeline, simtime_t now, int waiting, int longest)
{
    if (timeline->queues.waiting && now > timeline->queues_since) {
        make_room(timeline, now);
        const queues_t *queues = &timeline->queues;
        simtime_t first = (timeline->queues_since - timeline->start) >> timeline->shift,
                  last = (now - 1 - timeline->start) >> timeline->shift;
        for (queues_t *peak = timeline->peaks + first; peak <= timeline->peaks + last; peak++)
            *peak = (queues_t){MAX(peak->waiting, queues->waiting), MAX(peak->longest, queues->longest)};
    }
    timeline->queues = (queues_t){waiting, longest};
    timeline->queues_since = now;
}

static json_t *encode(const void *bytes, size_t count)
{
    g_autofree char *text = g_base64_encode(bytes, count);
    return json_string_nocheck(text);
}

static json_t *encode_layer(const timeline_t *timeline, const double *layer, int used)
{
    g_autofree guint8 *shares = g_malloc(timeline->rows * used);
    for (int row = 0; row < timeline->rows; row++) {
        int ranks = MIN(timeline->ranks_per_row, timeline->ranks - row * timeline->ranks_per_row);
        double time = 0, rest = 0;
        for (int column = 0; column < used; column++) {
            time += layer[row * timeline->columns + column];
            /* What rounding drops goes to the next cell, so that a thinly spread part keeps its total. */
            double share = 255 * ldexp(time, -timeline->shift) / ranks, whole = CLAMP(round(share + rest), 0, 255);
            whole = share > 1e-6 ? whole : 0;
            rest += share - whole;
            shares[row * used + column] = (guint8)whole;
        }
    }
    return encode(shares, timeline->rows * used);
}

static json_t *encode_marks(const timeline_t *timeline, int used)
{
    g_autofree guint16 *sites = g_new(guint16, timeline->rows * used);
    for (int row = 0; row < timeline->rows; row++) {
        for (int column = 0; column < used; column++) {
            const site_t *site = timeline->marks[row * timeline->columns + column].site;
            sites[row * used + column] = GUINT16_TO_LE(site && site->index < G_MAXUINT16 ? site->index + 1 : 0);
        }
    }
    return encode(sites, timeline->rows * used * sizeof *sites);
}

static int used_columns(const timeline_t *timeline)
{
    return (int)(timeline->length >> timeline->shift) + 1;
}

/* As text: a byte a cell for each layer and two for the marks, in base64, and two numbers for each column. */
static size_t grid_bytes(const timeline_t *timeline)
{
    size_t of_cell = sizeof(guint16);
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        of_cell += timeline->layers[layer] != NULL;
    return (of_cell * timeline->rows * 4 / 3 + 8) * used_columns(timeline);
}

json_t *timeline_finish(timeline_t *timeline)
{
    static const char *const epoch_names[EPOCH_COUNT] = {"fence", "exposure", "access", "lock_all", "lock"};
    timeline_note_queues(timeline, timeline->start + timeline->length, 0, 0);
    while (grid_bytes(timeline) > MOST_GRID_BYTES)
        double_slices(timeline);
    int used = used_columns(timeline);
    json_t *parts = json_object(), *epochs = json_object(), *waiting = json_array(), *longest = json_array();
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        if (timeline->layers[layer])
            json_object_set_new(layer < LAYER_EPOCHS ? parts : epochs,
                                layer < LAYER_EPOCHS ? part_name(layer) : epoch_names[layer - LAYER_EPOCHS],
                                encode_layer(timeline, timeline->layers[layer], used));
    for (int column = 0; column < used; column++) {
        json_array_append_new(waiting, json_integer(timeline->peaks[column].waiting));
        json_array_append_new(longest, json_integer(timeline->peaks[column].longest));
    }
    return json_pack("{sf sf si si si so so so so so so}", "seconds", simtime_to_seconds(timeline->length),
                     "slice_seconds", simtime_to_seconds((simtime_t)1 << timeline->shift), "ranks_per_row",
                     timeline->ranks_per_row, "rows", timeline->rows, "columns", used, "parts", parts, "epochs", epochs,
                     "sites", encode_marks(timeline, used), "waiting", waiting, "longest", longest, "history",
                     history_finish(timeline->history, MOST_BYTES - grid_bytes(timeline)));
}
