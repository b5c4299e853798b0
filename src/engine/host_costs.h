/* What ranks pay for their host's memory. Under shm.memory=flat cache lines are free, and copies take their own time.
 * The same holds for a rank that is alone on its host. */
#ifndef RMASIM_ENGINE_HOST_COSTS_H
#define RMASIM_ENGINE_HOST_COSTS_H

#include "engine/actor.h"

static inline bool actor_shares_memory(const actor_t *actor)
{
    return !actor->alone_on_host && actor->job->setup.hosts;
}

static inline int actor_endpoint(const actor_t *actor)
{
    return actor->job->setup.first_endpoint + actor->rank;
}

/* When the CPU that pays for its software is next free. */
static inline simtime_t actor_ready(const actor_t *actor)
{
    return MAX(*actor->server_free, actor_now(actor));
}

/* The time in which a cache line moves between two ranks of one host. */
simtime_t actor_line_latency(const actor_t *actor, const actor_t *other);

/* The time in which the lines of `bytes`, after the first, move between the two ranks' caches. */
simtime_t actor_stream_time(const actor_t *actor, const actor_t *other, int64_t bytes);

/* As actor_charge, but the time counts as that wait. */
simtime_t actor_stall(actor_t *actor, simtime_t time, wait_t cause);

/* Spends the time of a load or a store. Returns how long the line itself took to come. */
simtime_t actor_charge_line(actor_t *actor, line_name_t name, bool writes);

/* A load, from `start` on, in a loop that the rank waits in. Returns when it ends, and charges nothing. */
simtime_t actor_poll_line(const actor_t *actor, line_name_t name, simtime_t start);

/* The same for a store of the program's own. */
simtime_t actor_store_line(const actor_t *actor, line_name_t name, simtime_t start);

/* Spends the time of a copy or a reduction of `bytes`, which is `cached_time` at best. */
void actor_charge_memory(actor_t *actor, int64_t bytes, host_traffic_t traffic, simtime_t cached_time);

/* The same for bytes that another rank of the host has just written, and that come from its cache line by line. */
void actor_charge_fetch(actor_t *actor, const actor_t *writer, int64_t bytes, host_traffic_t traffic,
                        simtime_t cached_time);

#endif
