#include "engine/chain.h"

/* A loop that computes for longer between its polls is at work, and does not wait. */
static const simtime_t LONGEST_IDLE_GAP = 2 * SIMTIME_US;

chain_t chain_add_work(const actor_t *actor, simtime_t end)
{
    simtime_t now = actor_now(actor), stalled = actor->stalled_at == now ? MIN(actor->stalled, end - now) : 0;
    chain_t chain = actor->is_serving ? chain_at_rank(actor, chain_now(actor), end - stalled, ACTIVITY_SERVING)
                                      : chain_of_command(actor, chain_now(actor), end - stalled, ACTIVITY_SOFTWARE);
    return stalled ? chain_at_rank(actor, chain, end, actor->stalls_at_lock ? ACTIVITY_LOCKING : ACTIVITY_MEMORY)
                   : chain;
}

void chain_keep_news(actor_t *actor)
{
    chains_keep(actor->job->events->chains, &actor->has_news, chain_now(actor));
    actor->has_news = true;
}

void chain_take_news(actor_t *actor)
{
    events_t *events = actor->job->events;
    chain_t news = events_take_chain(events, &actor->has_news);
    actor->has_news = false;
    if (!events->chains)
        return;
    simtime_t came = events->chains->nodes[news].end;
    bool came_in_poll = actor->order.command.kind == COMMAND_POLL && came >= actor->record.began;
    bool has_worked = actor->record.computed > LONGEST_IDLE_GAP ||
                      (actor->order.command.kind == COMMAND_COMPUTE && actor->record.ended > came);
    if (!has_worked || (came_in_poll && actor->order.command.polls > 1))
        events->chain = chain_of_command(actor, news, events->now, ACTIVITY_POLLING);
}
