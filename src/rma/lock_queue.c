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
 * The unlock rides with the operations only under rma.completion=flush. Otherwise it follows their answers. */
#include "rma/lock.h"

static bool can_grant(const lock_word_t *lock, bool exclusive)
{
    return lock->writers == 0 && (!exclusive || lock->readers == 0);
}

static void grant(parcel_t *request)
{
    lock_word_t *lock = &request->target->lock;
    *(request->exclusive ? &lock->writers : &lock->readers) += 1;
    parcel_open(request);
}

void lock_queue_enter(parcel_t *request)
{
    lock_word_t *lock = &request->target->lock;
    if (lock->waiting.length == 0 && can_grant(lock, request->exclusive)) {
        grant(request);
        return;
    }
    request->since = actor_now(request->target->actor);
    g_queue_push_tail_link(&lock->waiting, &request->link);
    lock_report_queue(request->target, (int)lock->waiting.length);
}

void lock_queue_release(part_t *target, bool exclusive)
{
    lock_word_t *lock = &target->lock;
    *(exclusive ? &lock->writers : &lock->readers) -= 1;
    /* A request that brings its own unlock comes back here. */
    if (lock->granting)
        return;
    lock->granting = true;
    for (parcel_t *head; (head = g_queue_peek_head(&lock->waiting)) && can_grant(lock, head->exclusive);) {
        g_queue_pop_head_link(&lock->waiting);
        head->message.delays.lock += actor_now(target->actor) - head->since;
        lock_report_queue(target, (int)lock->waiting.length);
        grant(head);
    }
    lock->granting = false;
}
