/* What a live source keeps, for its own files. */
#ifndef RMASIM_LIVE_RANK_H
#define RMASIM_LIVE_RANK_H

#include "base/sites.h"
#include "carrier/carrier.h"
#include "live/guesses.h"
#include "live/live.h"

/* Of computing.c. */
typedef struct {
    simtime_t advance; /* CPU time that has been charged, or excused, before the rank has queued it */
    simtime_t poll;    /* progress.poll */
    int64_t polls;     /* for which it has been held */
    int looks_to_probe, probe_spacing;
    bool is_held, has_window, shares_memory, has_spun;
} computing_t;

typedef struct {
    carrier_t *carrier;
    channel_t *channel;
    int number;
    int cores;     /* as in its location */
    bool alone;    /* on its host */
    bool started;  /* it has had its first turn */
    bool attached; /* it has called MPI_Init */
    bool stopped;  /* and has been seen to */
    bool finalized;

    int64_t taken; /* bytes of its queue */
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

/* Calls an operation of the rank's carrier for it. */
#define CARRY(rank, operation, ...) ((rank)->carrier->ops->operation((rank)->carrier, (rank)->number, ##__VA_ARGS__))

struct live {
    source_t source;
    carrier_t *carrier;
    int rank_count;
    bool measures;
    rank_t *ranks;
    sites_t *sites;
    rank_t *culprit; /* which made the run fail */
};

#endif
