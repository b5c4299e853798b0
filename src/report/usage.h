/* What the network carried while the meter ran. */
#ifndef RMASIM_REPORT_USAGE_H
#define RMASIM_REPORT_USAGE_H

#include "engine/job.h"

typedef struct {
    int host;
    nic_usage_t usage;
} host_usage_t;

typedef struct {
    const job_t *job;
    GArray *links; /* of link_usage_t: by number, and after usage_finish those in use, the busiest first */
    GArray *nics;  /* of host_usage_t, for each host of the job: after usage_finish, the busiest first */
    int64_t messages, message_bytes;
    int shared_links; /* with a background job; set by usage_finish */
    bool running;
    simtime_t since, time;
} usage_t;

/* It starts running. */
usage_t *usage_new(const job_t *job);
void usage_free(usage_t *usage);

void usage_run(usage_t *usage, bool running);

/* Stops it, and sorts. */
void usage_finish(usage_t *usage, simtime_t end);

/* How long the meter has run. */
static inline simtime_t usage_clock(const usage_t *usage)
{
    return usage->time + (usage->running ? usage->job->events->now - usage->since : 0);
}

/* The share of that time. */
static inline double usage_load(const usage_t *usage, simtime_t busy)
{
    return usage->time > 0 ? (double)busy / (double)usage->time : 0;
}

static inline bool link_is_shared(const link_usage_t *link)
{
    return link->bytes > 0 && link->background_bytes > 0;
}

#endif
