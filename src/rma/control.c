#include "rma/control.h"

void rma_control_free(rma_control_t *control)
{
    window_t *window = control->origin->window;
    if (control->peer) {
        control->peer->users--;
        peer_free_if_idle(control->peer);
    }
    pool_give(&window->job->pools[control->message.is_large ? POOL_RMA_CONTROL : POOL_MESSAGE], control);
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
