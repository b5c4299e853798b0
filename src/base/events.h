/* The simulated clock and its queue of future events.
 *
 * Events fire in order of time, and those of one time in the order in which they were scheduled. None can be
 * cancelled: a handler that may be overtaken checks whether it still has work. */
#ifndef RMASIM_BASE_EVENTS_H
#define RMASIM_BASE_EVENTS_H

#include "base/chains.h"

#include <stdbool.h>
#include <stddef.h>

typedef void (*event_handler_t)(void *argument);
typedef struct event_store event_store_t;

typedef struct {
    simtime_t now;
    bool stopped;  /* set by a handler: no further event fires */
    chain_t chain; /* of the event that fires, which its handler may change */
    event_store_t *store;
    chains_t *chains; /* NULL until events_add_chains, and once they have reached their bound */
} events_t;

events_t *events_new(void);
void events_free(events_t *events);

/* `time` is not before now. While many events are pending, the first bytes at `argument` are fetched into the cache
 * shortly before it. `prepare` may then be called too, to fetch what else the handler will read. It changes nothing. */
void events_schedule_after(events_t *events, simtime_t time, event_handler_t handler, void *argument,
                           event_handler_t prepare, chain_t chain);

static inline void events_schedule_prepared(events_t *events, simtime_t time, event_handler_t handler, void *argument,
                                            event_handler_t prepare)
{
    events_schedule_after(events, time, handler, argument, prepare, events->chain);
}

static inline void events_schedule(events_t *events, simtime_t time, event_handler_t handler, void *argument)
{
    events_schedule_prepared(events, time, handler, argument, NULL);
}

/* For the present time, after all events that are not scheduled so. Among themselves they fire in order of `key`. */
void events_schedule_last(events_t *events, int key, event_handler_t handler, void *argument);

/* Whether one of those with a greater key has fired at the present time. */
bool events_has_passed(const events_t *events, int key);

/* The time of the earliest event, or SIMTIME_NEVER. */
simtime_t events_next_time(const events_t *events);

/* Fires events in order, until `most` have fired, none is left, or the queue is stopped. */
void events_fire(events_t *events, int64_t most);

/* From now on each event knows its critical path. The functions below do nothing before that. */
void events_add_chains(events_t *events, int ranks);
void events_drop_chains(events_t *events);

static inline chain_t events_extend(const events_t *events, chain_t chain, simtime_t end, label_t label)
{
    return events->chains ? chains_extend(events->chains, chain, end, label) : EMPTY_CHAIN;
}

/* For something whose end is scheduled together with that of others: its chain is kept under a key until then. */
static inline void events_keep_chain(const events_t *events, const void *key)
{
    if (events->chains)
        chains_keep(events->chains, key, events->chain);
}

static inline chain_t events_take_chain(const events_t *events, const void *key)
{
    if (!events->chains)
        return EMPTY_CHAIN;
    chain_t chain = chains_kept(events->chains, key, events->chain);
    chains_forget(events->chains, key);
    return chain;
}

#endif
