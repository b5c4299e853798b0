/* What benchmarks have measured. An experiment is a benchmark with its options and the layout of its ranks, and a table
 * holds all runs of one. */
#ifndef RMASIM_CALIBRATE_TABLES_H
#define RMASIM_CALIBRATE_TABLES_H

#include "base/error.h"
#include "command/command.h"

enum {
    TABLES_MAX_BYTES = 1 << 30, /* of a message */
    TABLES_MAX_SIZES = 64,      /* of one experiment */
    TABLES_MAX_EXPERIMENTS = 256,
    TABLES_MAX_RUNS = 10000, /* of one experiment */
    TABLES_MAX_PAIRS = 4096,
    TABLES_MAX_RANKS = 2 * TABLES_MAX_PAIRS,
    TABLES_MAX_WINDOW = 1024,
    TABLES_DEFAULT_WINDOW = 64
};

typedef enum {
    PATTERN_LATENCY,   /* a ping-pong, or one operation and its synchronization */
    PATTERN_BANDWIDTH, /* a window of messages or operations, from the first half of the ranks to the second */
    PATTERN_AGGREGATE, /* the time of each operation, where one flush completes all of a row's repetitions */
    PATTERN_RING,      /* each rank sends to the next */
    PATTERN_EXCHANGE,  /* and to the one before */
    PATTERN_COLLECTIVE
} pattern_t;

typedef enum { SYNC_LOCK, SYNC_PSCW, SYNC_FENCE, SYNC_FLUSH, SYNC_FLUSH_LOCAL, SYNC_LOCK_ALL } epoch_kind_t;

enum {
    BENCHMARK_OF_IMB = 1 << 0, /* and else of OSU */
    BENCHMARK_BOTH_WAYS = 1 << 1,
    BENCHMARK_MANY_RANKS = 1 << 2, /* and else it has two */
    BENCHMARK_LOCAL_FLUSH = 1 << 3
};

typedef struct {
    const char *title, *program;
    command_kind_t kind; /* a send, a collective or an operation */
    pattern_t pattern;
    unsigned traits;
} benchmark_t;

/* What two ranks of a host have in common, as in platform/hardware.h. */
typedef enum { APART_UNSTATED, APART_CORES, APART_CACHES, APART_DOMAINS, APART_SOCKETS } apart_t;

/* Ranks fill one host after another. In what the user says of a file, a count of 0 is not stated. */
typedef struct {
    int hosts, ranks_per_host;
    apart_t apart;
} rank_layout_t;

typedef struct {
    const benchmark_t *benchmark;
    pattern_t pattern;
    epoch_kind_t sync;
    window_flavor_t flavor;
    element_t element;
    int window; /* messages in flight, for a bandwidth */
    int ranks, ranks_per_host;
    apart_t apart;
    bool reads_clock;       /* before and after each turn */
    bool locks_exclusively; /* where later releases take a shared lock */
} experiment_t;

/* One run's figure for one size. */
typedef struct {
    double value;
    const char *path; /* interned */
    int line;
} sample_t;

typedef struct {
    int64_t bytes;
    int repetitions; /* of IMB */
    double value;    /* in microseconds or MB/s: the median of the samples */
    GArray *samples; /* of sample_t, by rising value */
} row_t;

typedef struct {
    experiment_t experiment;
    GArray *rows; /* of row_t, by rising size */
    double split; /* 0, or how far apart the two halves of its runs are, of which the faster then counts */
} table_t;

/* An empty array of table_t pointers, which owns them. */
GPtrArray *tables_new(void);

/* The error, which is a limit, leaves file and line to the caller. */
bool tables_add(GPtrArray *tables, const experiment_t *experiment, row_t row, sample_t sample, GError **error);

static inline row_t *table_row(const table_t *table, guint index)
{
    return &g_array_index(table->rows, row_t, index);
}

static inline const sample_t *row_sample(const row_t *row, guint index)
{
    return &g_array_index(row->samples, sample_t, index);
}

static inline bool experiment_has(const experiment_t *experiment, unsigned trait)
{
    return experiment->benchmark->traits & trait;
}

static inline bool experiment_is_ring(const experiment_t *experiment)
{
    return experiment->pattern == PATTERN_RING || experiment->pattern == PATTERN_EXCHANGE;
}

static inline int experiment_hosts(const experiment_t *experiment)
{
    return (experiment->ranks + experiment->ranks_per_host - 1) / experiment->ranks_per_host;
}

/* The command line of the benchmark, such as "osu_put_latency -w create -s lock", and its layout, for g_free. */
char *experiment_describe(const experiment_t *experiment);

/* "HOSTSxRANKS", or where two ranks of one host were: "cache", "numa", "socket" or "cross-socket". */
bool rank_layout_parse(const char *text, rank_layout_t *layout_p, GError **error);

/* reader.c: adds the file's tables, and a sentence to `notes` for each table or row that it leaves out or doubts. Other
 * text is ignored. `barrier_ranks` is for an osu_barrier whose layout does not count the ranks. */
bool tables_read(const char *path, rank_layout_t layout, int barrier_ranks, GPtrArray *tables, GPtrArray *notes,
                 GError **error);

#endif
