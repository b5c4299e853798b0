/* Time by call site: an MPI function, the path of calls that leads to it, and the window that it works on.
 *
 * A program may create windows without end, so those that it uses alike count as one. They are alike if they come from
 * the same line, and either have the same name, or have none and take each other's place after being freed. */
#ifndef RMASIM_REPORT_LEDGER_H
#define RMASIM_REPORT_LEDGER_H

#include "report/parts.h"

typedef struct {
    int index;              /* in ledger_windows */
    int first, count;       /* the engine's number of the first of these windows, and how many there were */
    const char *name;       /* or NULL */
    const char *created_at; /* or NULL */
} window_group_t;

typedef struct {
    int rank;
    double time;
} culprit_t;

typedef struct culprits culprits_t;

typedef struct {
    unsigned call;
    const char *source;           /* the user's own line, or NULL; equal lines are equal pointers */
    const char *function;         /* that has this line, or NULL */
    const call_path_t *path;      /* or NULL. Sites at one line may differ in it */
    const window_group_t *window; /* or NULL */
    int index;                    /* in ledger_sites */
    command_kind_t kind;          /* of its last command */
    bool polled;                  /* so there were more calls than `calls` */
    bool locks_exclusively;
    int64_t calls, operations;
    double bytes;  /* of the operations, or of the reads and writes of files */
    parts_t parts; /* the computation is that which led up to the call */
    double noise;  /* of the waits, what this machine's noise can explain */
    culprits_t *culprits[WAIT_COUNT];
} site_t;

typedef struct ledger ledger_t;

ledger_t *ledger_new(source_t *source, int ranks);
void ledger_free(ledger_t *ledger);

/* Finds the command's site. It must see every command, so that it can follow the windows. */
site_t *ledger_find(ledger_t *ledger, const record_t *record);
void ledger_count(const ledger_t *ledger, site_t *site, const record_t *record);

/* Forgets what was counted. */
void ledger_reset(ledger_t *ledger);

/* Of site_t and of window_group_t, in order of appearance. */
const GPtrArray *ledger_sites(const ledger_t *ledger);
const GPtrArray *ledger_windows(const ledger_t *ledger);

/* The group of a window that has not been freed, or NULL. */
const window_group_t *ledger_window(ledger_t *ledger, int number);

/* The ranks that these sites waited for, as culprit_t by falling time. Up to 257 ranks the times are exact. With more,
 * ranks that matter little are dropped, and the times are lower bounds. */
GArray *ledger_culprits(const site_t *const *sites, guint count, wait_t cause);

static inline bool site_is_used(const site_t *site)
{
    return site->calls || site->polled || parts_sum(&site->parts, 0) > 0;
}

#endif
