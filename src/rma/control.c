#include "rma/control.h"

rma_control_t *rma_control_new(size_t bytes, part_t *origin, part_t *target)
{
    rma_control_t *control = memset(job_take(origin->window->job, POOL_RMA_CONTROL, RMA_CONTROL_MOST_BYTES), 0, bytes);
    control->origin = origin;
    control->target = target;
    message_init(&control->message, origin->actor, target->actor);
    origin->window->references++;
    return control;
}

void rma_control_free(rma_control_t *control)
{
    window_t *window = control->origin->window;
    if (control->peer) {
        control->peer->users--;
        peer_free_if_idle(control->peer);
    }
    pool_give(&window->job->pools[POOL_RMA_CONTROL], control);
    window_release(window);
}

void rma_control_discard(message_t *message)
{
    rma_control_free((rma_control_t *)message);
}

void rma_control_end_due(message_t *message)
{
    actor_end_due(message->to, message->thread);
    actor_note(message->to, &message->delays, message->from->rank);
    rma_control_free((rma_control_t *)message);
}

void rma_control_charge_signal(const message_t *message)
{
    if (message->handling == BY_SOFTWARE && !message->is_local)
        actor_charge(message->to, message->to->job->profile->rma_signal);
}
