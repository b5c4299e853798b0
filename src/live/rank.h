/* What the engine keeps for a rank's process. */
#ifndef RMASIM_LIVE_RANK_H
#define RMASIM_LIVE_RANK_H

#include "command/channel.h"
#include "live/guesses.h"
#include "live/stepping.h"

#include <glib.h>

/* Of computing.c. */
typedef struct {
    simtime_t advance; /* CPU time that has been charged, or excused, before the rank has queued it */
    simtime_t poll;    /* progress.poll */
    int64_t polls;     /* for which it has been held */
    stepping_t held;
    int looks_to_probe, probe_spacing;
    bool has_window, shares_memory, has_spun;
} computing_t;

/* Of forecast.c. */
typedef struct {
    GList link; /* its data is NULL while no turn is expected */
    simtime_t time;
    int times_named;
} expected_t;

typedef struct {
    channel_t *channel;
    doorbell_t *doorbell;
    pid_t child;  /* the engine's; 0 once it has been reaped */
    pid_t pid;    /* the one that called MPI_Init; 0 before */
    int status;   /* of the child, as waitpid gives it */
    int cores;    /* as in its seat */
    bool alone;   /* on its host */
    bool started; /* it has had its first turn */
    bool stopped; /* and has been seen to */
    bool finalized;
    bool is_gathered; /* see live/affinity.h */

    int64_t taken; /* bytes of its queue */
    expected_t expected;
    computing_t computing;
    uint16_t last_call;
    uint32_t last_site;
    GArray *sites; /* the run's number for each of the rank's */
    guesses_t guesses;

    GArray *regions;     /* of memory.c, as are the others */
    GByteArray *writes;  /* mail_t records */
    GArray *completions; /* of completion_t */
    guint completions_sent;
} rank_t;

#endif
