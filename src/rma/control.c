#include "rma/control.h"

control_t *control_new(size_t bytes, part_t *origin, part_t *target)
{
    control_t *control = memset(job_take(origin->window->job, POOL_CONTROL, CONTROL_MOST_BYTES), 0, bytes);
    control->origin = origin;
    control->target = target;
    message_init(&control->message, origin->actor, target->actor);
    origin->window->references++;
    return control;
}

void control_free(control_t *control)
{
    window_t *window = control->origin->window;
    if (control->peer) {
        control->peer->users--;
        peer_free_if_idle(control->peer);
    }
    pool_give(&window->job->pools[POOL_CONTROL], control);
    window_release(window);
}

void control_discard(message_t *message)
{
    control_free((control_t *)message);
}

void control_end_due(message_t *message)
{
    message->to->due--;
    actor_note(message->to, &message->delays, message->from->rank);
    control_free((control_t *)message);
}
