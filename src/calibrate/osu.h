/* The tables that the OSU micro-benchmarks print, in versions 5 to 7. */
#ifndef RMASIM_CALIBRATE_OSU_H
#define RMASIM_CALIBRATE_OSU_H

#include "base/error.h"
#include "command/command.h"

enum {
    OSU_MAX_BYTES = 1 << 30, /* of a message */
    OSU_MAX_SIZES = 64,      /* of one experiment */
    OSU_MAX_EXPERIMENTS = 256,
    OSU_MAX_RUNS = 10000, /* of one experiment */
    OSU_MAX_PAIRS = 4096,
    OSU_MAX_WINDOW = 1024
};

typedef enum { OSU_LATENCY, OSU_BANDWIDTH, OSU_BOTH_WAYS } osu_pattern_t;
typedef enum { OSU_LOCK, OSU_PSCW, OSU_FENCE, OSU_FLUSH, OSU_FLUSH_LOCAL, OSU_LOCK_ALL } osu_sync_t;

typedef struct {
    const char *title, *program;
    command_kind_t kind; /* a send, a barrier or an operation */
    osu_pattern_t pattern;
} osu_benchmark_t;

typedef struct {
    const osu_benchmark_t *benchmark;
    osu_sync_t sync;
    window_flavor_t flavor;
    element_t element;
    int pairs;  /* of senders and receivers */
    int window; /* messages in flight, for a bandwidth */
} osu_experiment_t;

typedef struct {
    int64_t bytes;
    double value;    /* in microseconds or MB/s: the median of the samples */
    GArray *samples; /* of double, in rising order */
} osu_row_t;

/* All runs of one experiment. */
typedef struct {
    osu_experiment_t experiment;
    GArray *rows; /* of osu_row_t, by rising size */
} osu_table_t;

/* An empty array of osu_table_t pointers, which owns them. */
GPtrArray *osu_tables_new(void);

/* Adds the file's tables, and a sentence to `notes` for each that it passes over. Other text is ignored. */
bool osu_read(const char *path, GPtrArray *tables, GPtrArray *notes, GError **error);

/* The command line of the benchmark, such as "osu_put_latency -w create -s lock", for g_free. */
char *osu_describe(const osu_experiment_t *experiment);

static inline osu_row_t *osu_row(const osu_table_t *table, guint index)
{
    return &g_array_index(table->rows, osu_row_t, index);
}

#endif
