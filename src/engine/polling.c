#include "engine/polling.h"

#include "engine/chain.h"

/* The values of the actor's cursor. */
enum { UNDER_WAY, OVER };

static int endpoint_of(const actor_t *actor)
{
    return actor->job->setup.first_endpoint + actor->rank;
}

static void end_poll(void *argument)
{
    actor_t *actor = argument;
    actor->cursor = OVER;
    actor_resume(actor);
}

static void reach_end(void *argument)
{
    actor_t *actor = argument;
    events_schedule_last(actor->job->events, endpoint_of(actor), end_poll, actor);
}

static void schedule_end(actor_t *actor)
{
    simtime_t end =
        actor->record.began + profile_time_of(actor->job->profile->progress_poll, actor->order.command.polls);
    end = MAX(end, actor_now(actor));
    job_schedule_after(actor->job, end, reach_end, actor,
                       chain_of_command(actor, chain_now(actor), end, ACTIVITY_POLLING));
}

void polling_end_at(actor_t *actor, simtime_t time)
{
    command_t *command = &actor->order.command;
    simtime_t each = actor->job->profile->progress_poll;
    command->polls = (time - actor->record.began + each - 1) / each;
    command->flags &= ~FLAG_OPEN_ENDED;
    schedule_end(actor);
}

bool polling_turn_has_passed(const actor_t *actor)
{
    return events_has_passed(actor->job->events, endpoint_of(actor));
}

static bool begin(actor_t *actor)
{
    uint32_t flags = actor->order.command.flags;
    actor->record.outside = flags & FLAG_OUTSIDE_MPI;
    actor->is_deaf = flags & FLAGS_OF_DEAF_POLL;
    if (!actor->is_deaf)
        actor_serve_waiting(actor);
    if (actor->order.command.kind == COMMAND_POLL && actor->order.command.polls > 0 && !(flags & FLAG_OPEN_ENDED))
        schedule_end(actor);
    return true;
}

static bool await_end(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    if (!actor->record.outside)
        actor->delays = (delays_t){.began = actor_now(actor), .late = WAIT_POLLING, .late_rank = NO_RANK};
    return actor->cursor == OVER || (command->polls == 0 && !(command->flags & FLAG_OPEN_ENDED));
}

void polling_install(job_t *job)
{
    static const step_t clock[] = {begin, NULL}, polling[] = {begin, await_end, NULL};
    job->plans[COMMAND_CLOCK] = (plan_t){.steps = clock};
    job->plans[COMMAND_POLL] = (plan_t){.steps = polling};
}
