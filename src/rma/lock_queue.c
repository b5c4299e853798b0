/* Locks that the target's software hands out, first come first served. The head of the queue is granted if nobody
 * holds the lock, or if it and the holders all share it, so a reader never overtakes a writer.
 *
 *   queue                        lazy                           piggyback
 *   O -- lock ----> T            O -- lock ----> T              O -- lock, operations, unlock --> T
 *   O <-- grant --- T  (waits)   O <-- grant --- T              O <----------- answer ----------- T
 *   O <-- operations --> T       O -- operations, unlock --> T
 *   O -- unlock --> T            O <-------- answer -------- T
 *   O <-- answer -- T  (waits)
 *
 * The unlock is piggybacked on the operations only under rma.completion=flush.
 * Otherwise it follows their answers. */
#include "rma/lock_protocol.h"

/* A window's state is one of these for each rank. */
typedef struct {
    int readers, writers, waiting;
    bool granting;
    message_t *first, *last; /* the requests that wait */
} lock_queue_t;

static void *new_state(const window_t *window)
{
    return g_new0(lock_queue_t, window->size);
}

static lock_queue_t *queue_of(const part_t *target)
{
    return (lock_queue_t *)target->window->lock_state + target->membership.rank;
}

static bool can_grant(const lock_queue_t *queue, const sync_message_t *request)
{
    return queue->writers == 0 && (!request->exclusive || queue->readers == 0);
}

static void grant(lock_queue_t *queue, sync_message_t *request)
{
    *(request->exclusive ? &queue->writers : &queue->readers) += 1;
    sync_serve(request);
}

static void serve_request(sync_message_t *request)
{
    const part_t *target = request->control.target;
    lock_queue_t *queue = queue_of(target);
    if (!queue->first && can_grant(queue, request)) {
        grant(queue, request);
        return;
    }
    message_t *message = &request->control.message;
    /* The grant adds its own time, which leaves the wait. */
    message->delays.lock -= actor_now(target->actor);
    message->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = message;
    queue->last = message;
    lock_report_queue(target, ++queue->waiting);
}

static void serve_release(part_t *target, bool exclusive)
{
    lock_queue_t *queue = queue_of(target);
    *(exclusive ? &queue->writers : &queue->readers) -= 1;
    /* A request that brings its own unlock comes back here. */
    if (queue->granting)
        return;
    queue->granting = true;
    for (message_t *head; (head = queue->first) && can_grant(queue, (sync_message_t *)head);) {
        queue->first = head->next;
        head->delays.lock += actor_now(target->actor);
        ((sync_message_t *)head)->control.origin->actor->lock_holder = target->released_by;
        lock_report_queue(target, --queue->waiting);
        grant(queue, (sync_message_t *)head);
    }
    queue->granting = false;
}

static bool keeps_readers_out(const part_t *target)
{
    return queue_of(target)->writers || queue_of(target)->waiting;
}

/* The three differ only at the origin. */
#define QUEUE_OPERATIONS \
    .new_state = new_state, .free_state = g_free, .request = sync_send_lock, .release = sync_send_unlock, \
    .serve_request = serve_request, .serve_release = serve_release, .keeps_readers_out = keeps_readers_out

const lock_ops_t lock_queue_ops = {QUEUE_OPERATIONS};
const lock_ops_t lock_lazy_ops = {QUEUE_OPERATIONS, .is_lazy = true, .piggybacks_unlock = true};
const lock_ops_t lock_piggyback_ops = {QUEUE_OPERATIONS, .is_lazy = true, .piggybacks_request = true,
                                       .piggybacks_unlock = true};
