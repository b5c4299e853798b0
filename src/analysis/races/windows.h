/* Windows, epochs and operations, as the race check follows them. A side is one rank's part in a window, and a link is
 * what an origin has open at one target. */
#ifndef RMASIM_ANALYSIS_RACES_WINDOWS_H
#define RMASIM_ANALYSIS_RACES_WINDOWS_H

#include "analysis/races/state.h"
#include "base/pairs.h"

typedef struct {
    int64_t *ranks, count;
} group_t;

typedef struct {
    race_window_t *window;
    int rank; /* in the world */

    /* As a target. */
    int64_t base, bytes, unit;
    space_t *space; /* NULL if `base` is an address of its rank */
    space_t own_space;
    ticks_t *released;        /* by exclusive locks, and by all before the latest of them */
    ticks_t *shared_released; /* since */
    bool has_had_exclusive_lock;
    moment_t posted;
    group_t origins;
    GHashTable *attached; /* sizes by address; NULL before the first */

    /* As an origin. */
    ticks_t *opened; /* as in access_t */
    ticks_t *ends;   /* of the calls in which its threads have completed operations */
    GQueue links;
    group_t targets;
    epoch_t epoch;   /* for a target that it has not locked */
    bool is_checked; /* that epoch lacks MPI_MODE_NOCHECK */
    bool needs_same_op;
    uint8_t unordered;
    int64_t meetings;
    struct {
        uint32_t site;
        int32_t peer;
        int64_t displacement;
    } last_read;
} side_t;

struct race_window {
    int number, size, users;
    window_flavor_t flavor;
    int64_t context, unlanded;
    bool has_operations;
    char *name;
    pairs_t links;
    space_t space;        /* of a shared window */
    knowledge_t released; /* by MPI_Win_unlock_all */
    knowledge_t done;     /* by the ranks of a shared window whose stores nobody sees */
    side_t sides[];
};

/* An access epoch that has ended at its origin, and not yet at its target. */
typedef struct {
    moment_t moment;
    ending_t *ending;
} completion_note_t;

void completion_note_free(void *completion);

typedef struct {
    pair_t pair;
    GList node;
    side_t *origin;
    GQueue operations;  /* not yet complete at the origin */
    ending_t *ending;   /* of the updates that are not yet complete at the target, or NULL */
    moment_t gate;      /* of the latest that has landed */
    moment_t unlocking; /* waits for the last of them to land */
    GSList *completions;
    int32_t unlanded, posts;
    bool is_locked, is_exclusive, is_checked, is_held, is_unlocking;
} link_t;

static inline side_t *link_target(const link_t *link)
{
    return &link->origin->window->sides[link->pair.destination];
}

static inline int side_index(const side_t *side)
{
    return (int)(side - side->window->sides);
}

/* windows.c */
/* NULL unless the rank has the window. */
static inline side_t *side_find(const race_rank_t *rank, int64_t window)
{
    return id_table_get(&rank->sides, window);
}

link_t *link_get(side_t *origin, int target);
link_t *link_find(const side_t *origin, int target);
void link_free_if_idle(link_t *link);

/* For the commands of FAMILY_WINDOW. */
void windows_begin(races_t *races, race_rank_t *rank, const order_t *order);
void windows_end(races_t *races, const begun_t *begun);
void windows_take_note(race_rank_t *rank, const note_t *note);
void windows_free(races_t *races, race_window_t *window);

/* epochs.c, for those of FAMILY_SYNCHRONIZATION */
void epochs_begin(races_t *races, begun_t *begun);
void epochs_end(races_t *races, const begun_t *begun);
/* What a lock lets an operation come after, as that lands. */
moment_t epochs_hold_lock(link_t *link);
void epochs_note_landed(link_t *link);

/* operations.c */
void operations_begin(races_t *races, race_rank_t *rank, order_t *order);
void operations_land(races_t *races, uint32_t label, bool changed, const void *result);
void operations_take_change(races_t *races, const race_rank_t *rank, const note_t *note);
/* Those that began before the command end with that stamp at their origin; and then are done with. */
void operations_stamp(link_t *link, const begun_t *begun, stamp_t stamp);
void operations_finish(races_t *races, link_t *link, const begun_t *begun);
/* For its request. */
void operation_await(races_t *races, race_operation_t *operation, strand_t *strand);
race_operation_t *race_operation_keep(race_operation_t *operation);
void race_operation_release(race_operation_t *operation);
/* For a job that has failed: checks those on their way, unless a lock or a post might yet have ordered them. */
void operations_check_unlanded(races_t *races);
/* Lowers the horizon to what those on their way know. */
void operations_hold_back(const races_t *races, ticks_t **horizon);
/* Before the window, or one of its links, is freed. */
void operations_abandon_unlanded(races_t *races, const race_window_t *window);
void operations_abandon(races_t *races, link_t *link);

#endif
