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

/* The rank goes on with the present chain after its command, unless it is at work. The events must have chains. */
void chain_keep_news(actor_t *actor);

/* Only for chain_follow_news. */
void chain_take_news(actor_t *actor);

/* A loop of polls has no event that ends it. So what last reaches the rank meanwhile is taken to, and the rank goes on
 * with that chain between two commands. A replay makes as many polls as were recorded, whatever reaches it. */
static inline void chain_note_news(actor_t *actor)
{
    if (actor->job->events->chains && (actor->has_polled || actor->order.command.kind == COMMAND_POLL) &&
        job_has_data(actor->job))
        chain_keep_news(actor);
}

/* For a request that the rank's software is to serve. Its sender must not take on the chain of a loop of fetches. */
static inline void chain_note_request(actor_t *actor)
{
    if (G_UNLIKELY(actor->watches_itself) && actor->job->events->chains)
        chain_keep_news(actor);
}

/* For a command that has ended. */
static inline void chain_note_command(actor_t *actor)
{
    command_kind_t kind = actor->order.command.kind;
    actor->has_polled = kind == COMMAND_POLL;
    actor->meetings += command_family(kind) == FAMILY_COLLECTIVE || kind == COMMAND_FENCE;
    if (!command_is_operation(kind) && kind != COMMAND_FLUSH && kind != COMMAND_POLL)
        actor->watches_itself = false;
}

static inline void chain_follow_news(actor_t *actor)
{
    if (G_UNLIKELY(actor->has_news))
        chain_take_news(actor);
}

#endif
