#include "engine/request.h"

#include "engine/chain.h"

ticket_t request_open(actor_t *actor)
{
    int32_t request = actor->order.command.request;
    if (request == NO_REQUEST) {
        actor->due++;
        return (ticket_t){NO_REQUEST, actor->order.command.thread};
    }
    if (request >= actor->request_capacity) {
        int32_t old = actor->request_capacity;
        actor->request_capacity = MAX(request + 1, 2 * old);
        actor->requests = g_renew(request_slot_t, actor->requests, actor->request_capacity);
        memset(actor->requests + old, 0, (actor->request_capacity - old) * sizeof(request_slot_t));
    }
    /* In a replay on a slower network, a request that the program freed may be active when its number returns. */
    request_slot_t *slot = &actor->requests[request];
    *slot = (request_slot_t){.generation = slot->generation + 1, .active = true};
    return (ticket_t){request, slot->generation};
}

static void publish(actor_t *actor, ticket_t ticket, const completion_t *outcome)
{
    completion_t completion = outcome ? *outcome : (completion_t){.source = ANY_PEER, .tag = ANY_TAG};
    completion.request = ticket.request;
    if (ticket.request == NO_REQUEST) {
        reply_t *reply = actor_end_due(actor, ticket.generation);
        if (outcome) {
            reply->status = completion;
            reply->fault = completion.fault;
        }
        return;
    }
    request_slot_t *slot = &actor->requests[ticket.request];
    if (slot->generation != ticket.generation)
        return;
    slot->active = false;
    actor->completions++;
    source_t *source = actor->job->setup.source;
    if (source->completed)
        source->completed(source, actor->rank, &completion);
    for (observer_t *observer = actor->job->observers; observer; observer = observer->next)
        if (observer->request_done)
            observer->request_done(observer, actor->rank, &completion);
}

typedef struct {
    actor_t *actor;
    ticket_t ticket;
    bool has_outcome;
    completion_t outcome;
} delayed_t;

static void publish_delayed(void *argument)
{
    delayed_t *delayed = argument;
    actor_t *actor = delayed->actor;
    publish(actor, delayed->ticket, delayed->has_outcome ? &delayed->outcome : NULL);
    job_disown(actor->job, delayed);
    actor_resume(actor);
}

void request_complete(actor_t *actor, ticket_t ticket, const completion_t *outcome)
{
    /* The rank cannot look before its own CPU is free, but it can before a background server has done its work. */
    if (actor->server_free == &actor->cpu_free || *actor->server_free <= actor_now(actor)) {
        publish(actor, ticket, outcome);
        return;
    }
    delayed_t *delayed = job_own(actor->job, g_new(delayed_t, 1), g_free);
    *delayed = (delayed_t){actor, ticket, outcome != NULL, outcome ? *outcome : (completion_t){0}};
    job_schedule_after(actor->job, *actor->server_free, publish_delayed, delayed,
                       chain_of_work(actor, *actor->server_free));
}

request_slot_t *request_find(const actor_t *actor, int64_t request)
{
    return request >= 0 && request < actor->request_capacity && actor->requests[request].active
               ? &actor->requests[request]
               : NULL;
}
