/* Where a job's commands come from: rank processes, a trace, or a benchmark that the calibration imitates. */
#ifndef RMASIM_ENGINE_SOURCE_H
#define RMASIM_ENGINE_SOURCE_H

#include "base/call_path.h"
#include "base/error.h"
#include "command/command.h"
#include "command/layout.h"

/* How much of a time may be this machine's noise: in all, and in what is not shared with other runs as kept
 * computation.
 */
typedef struct {
    simtime_t all, fresh;
} doubt_t;

/* What a source knows of its computation. */
typedef struct {
    bool has_doubts; /* its orders tell them */
    int passes;
    bool reuses;              /* kept times, and so has one pass */
    bool has_least_times;     /* of several passes, in this run or in the one that kept them; known at the end */
    double recalled_share;    /* had been measured before, in another pass or run; known at the end */
    double ratio_to_measured; /* of what counts, before its factors, to what this pass has measured; likewise */
} measured_t;

/* An order is a command with the list and the data that it carries. The engine frees `list` and `data` with g_free. */
typedef struct {
    command_t command;
    int64_t *list;
    void *data;
    doubt_t doubt;  /* of all the computation since the rank's last call */
    uint32_t label; /* 0, or an observer's name for the operation or the message that it starts */
    bool is_noted;  /* a NOTE_COMMAND stands for it: see command/notes.h */
} order_t;

/* Memory of a rank: a layout from `address`, or contiguous bytes if there are no steps. */
typedef struct {
    uint64_t address;
    const layout_step_t *steps;
    size_t step_count;
} place_t;

typedef enum { NEXT_ORDER, NEXT_END, NEXT_FAILED } next_t;

typedef struct source source_t;

/* An operation's bytes at its target. */
typedef struct {
    int origin, target; /* world ranks */
    int window;
    const char *mapped; /* in the engine, or NULL if `address` has them in the target */
    uint64_t address;
    int64_t bytes;
    int64_t room_before, room_after; /* more of the window that is known to be there */
    bool is_scattered;               /* so the place is only where its datatype counts from */
    bool is_passive;
    bool writes_back; /* what the origin has just got, so it is no signal to the target */
    uint64_t result_address;
} target_bytes_t;

/* News is anything that reaches a rank, and that may change what a loop of polls does next or when. */
typedef enum {
    NEWS_OF_MEMORY,  /* a write or a store that it may look for */
    NEWS_OF_MESSAGE, /* a completion or an unexpected message */
    NEWS_TO_SERVE,   /* the first message in its inbox */
    NEWS_OF_WORK     /* its CPU gets something to do */
} news_t;

/* A source that moves no data leaves this out. The functions return false if the rank has no such memory. */
typedef struct {
    bool (*read)(source_t *source, int rank, place_t place, void *packed, int64_t bytes);
    /* `exposed`: it is window memory, which others may see before the rank resumes. */
    bool (*write)(source_t *source, int rank, place_t place, const void *packed, int64_t bytes, bool exposed);
    /* Zeroed memory that ranks can map, or NULL. */
    void *(*share)(source_t *source, int64_t bytes, shared_span_t *span_p);
    void (*unshare)(source_t *source, shared_span_t span);
    /* These may be NULL. They come around what a one-sided operation does to its target. */
    void (*before_fetch)(source_t *source, const target_bytes_t *bytes);
    void (*before_update)(source_t *source, const target_bytes_t *bytes);
    void (*after_update)(source_t *source, const target_bytes_t *bytes);
} source_memory_t;

struct source {
    /* Gives a rank's next command. `reply` answers the one before, and has the time. */
    next_t (*next)(source_t *source, int rank, const reply_t *reply, order_t *order_p, GError **error);
    /* The others may be NULL. */
    void (*completed)(source_t *source, int rank, const completion_t *completion);
    /* The computation before the rank's command is over, and the command begins. */
    void (*entered)(source_t *source, int rank);
    /* A parked command of that kind is done. */
    void (*thread_done)(source_t *source, int rank, command_kind_t kind);
    /* Before the news has any effect, for an actor that `wants_news`. Operations and completions have their own calls.
     */
    void (*news)(source_t *source, int rank, news_t news);
    /* A hint: an answer reaches the rank at about that time, and may end the command that it waits in. */
    void (*expect)(source_t *source, int rank, simtime_t time);
    /* A hint: the rank may soon want its next command, so what that reads should be in the cache. */
    void (*prepare)(source_t *source, int rank);
    /* "FILE:LINE" of the rank's current command, for g_free. */
    char *(*locate)(source_t *source, int rank);
    /* The user's own line behind a command's `site`, such as "halo.c:41", or NULL. It lasts as long as the source. */
    const char *(*site_name)(source_t *source, unsigned site);
    /* The frames that led to it, or NULL. They last as long, and equal paths are equal pointers. */
    const call_path_t *(*site_path)(source_t *source, unsigned site);
    /* If it `wants_notes`: appends the rank's new ones. The other gives the site of a NOTE_SITE's callers, or 0. */
    void (*take_notes)(source_t *source, int rank, GByteArray *notes);
    unsigned (*add_site)(source_t *source, const char *callers, size_t bytes);
    const source_memory_t *memory;
    /* Sentences that the reader of the result must see. They may be added until the job ends. */
    GPtrArray *caveats;
    measured_t measured;
    int64_t length;        /* in commands, or 0 if that is not known beforehand */
    bool is_lenient;       /* misuse that MPICH lets pass gets a caveat */
    bool wants_notes;      /* set before its ranks start */
    bool has_shared_flags; /* ranks have had a shared window that is small enough to hold locks */
};

static inline const call_path_t *source_path(source_t *source, unsigned site)
{
    return source->site_path ? source->site_path(source, site) : NULL;
}

/* Adds a caveat, unless it is there. */
static inline void source_warn(source_t *source, const char *sentence)
{
    if (!g_ptr_array_find_with_equal_func(source->caveats, sentence, g_str_equal, NULL))
        g_ptr_array_add(source->caveats, g_strdup(sentence));
}

#endif
