/* Where a job's commands come from: rank processes, a trace, or a benchmark that the calibration imitates. */
#ifndef RMASIM_ENGINE_SOURCE_H
#define RMASIM_ENGINE_SOURCE_H

#include "base/error.h"
#include "command/command.h"
#include "command/layout.h"

/* An order is a command with the list and the data that it carries. The engine frees `list` and `data` with g_free. */
typedef struct {
    command_t command;
    int64_t *list;
    void *data;
} order_t;

/* Memory of a rank: a layout from `address`, or contiguous bytes if there are no steps. */
typedef struct {
    uint64_t address;
    const layout_step_t *steps;
    size_t step_count;
} place_t;

typedef enum { NEXT_ORDER, NEXT_END, NEXT_FAILED } next_t;

typedef struct source source_t;

/* A source that moves no data leaves this out. The functions return false if the rank has no such memory. */
typedef struct {
    bool (*read)(source_t *source, int rank, place_t place, void *packed, int64_t bytes);
    /* `exposed`: it is window memory, which others may see before the rank resumes. */
    bool (*write)(source_t *source, int rank, place_t place, const void *packed, int64_t bytes, bool exposed);
    /* Zeroed memory that ranks can map, or NULL. */
    void *(*share)(source_t *source, int64_t bytes, shared_span_t *span_p);
    void (*unshare)(source_t *source, shared_span_t span);
} source_memory_t;

struct source {
    /* Gives a rank's next command. `reply` answers the one before, and has the time. */
    next_t (*next)(source_t *source, int rank, const reply_t *reply, order_t *order_p, GError **error);
    /* The others may be NULL. */
    void (*completed)(source_t *source, int rank, const completion_t *completion);
    /* A hint: an answer reaches the rank at about that time, and may end the command that it waits in. */
    void (*expect)(source_t *source, int rank, simtime_t time);
    /* "FILE:LINE" of the rank's current command, for g_free. */
    char *(*locate)(source_t *source, int rank);
    /* What a command's `site` stands for, such as "halo.c:41", or NULL. It lasts as long as the source. */
    const char *(*site_name)(source_t *source, unsigned site);
    const source_memory_t *memory;
    /* Sentences that the reader of the result must see. They may be added until the job ends. */
    GPtrArray *caveats;
};

#endif
