/* What ranks add to the chains of events, which base/chains.h explains. All of it does nothing unless the events have
 * chains. */
#ifndef RMASIM_ENGINE_CHAIN_H
#define RMASIM_ENGINE_CHAIN_H

#include "engine/actor.h"

/* Extends a chain by something that the rank's command does, or by what happens at the rank for another. */
static inline chain_t chain_of_command(const actor_t *actor, chain_t chain, simtime_t end, activity_t activity)
{
    const command_t *command = &actor->order.command;
    return events_extend(actor->job->events, chain, end,
                         (label_t){actor->job->setup.first_endpoint + actor->rank, .site = command->site,
                                   .call = command->call, .activity = activity, .has_site = true});
}

static inline chain_t chain_at_rank(const actor_t *actor, chain_t chain, simtime_t end, activity_t activity)
{
    return events_extend(actor->job->events, chain, end,
                         (label_t){actor->job->setup.first_endpoint + actor->rank, .activity = activity});
}

static inline chain_t chain_now(const actor_t *actor)
{
    return actor->job->events->chain;
}

/* Only for chain_of_work. */
chain_t chain_add_work(const actor_t *actor, simtime_t end);

/* The present chain, and then the CPU time that the rank has been charged up to `end`. */
static inline chain_t chain_of_work(const actor_t *actor, simtime_t end)
{
    return actor->job->events->chains && end > actor_now(actor) ? chain_add_work(actor, end) : chain_now(actor);
}

/* Only for the next two. */
void chain_keep_news(actor_t *actor);
void chain_take_news(actor_t *actor);

/* A loop of polls has no event that ends it. So what last reaches the rank meanwhile is taken to, and the rank goes on
 * with that chain between two commands. */
static inline void chain_note_news(actor_t *actor)
{
    if (actor->job->events->chains && (actor->has_polled || actor->order.command.kind == COMMAND_POLL))
        chain_keep_news(actor);
}

static inline void chain_follow_news(actor_t *actor)
{
    if (G_UNLIKELY(actor->has_news))
        chain_take_news(actor);
}

#endif
