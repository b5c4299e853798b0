/* Locks as spinlocks, one at each target. The target's CPU takes no part.
 *
 *   O -- fetch-and-add, or compare-and-swap --> T's NIC
 *   O <------------- old value ---------------- T's NIC    on failure: undo the add, pause, and try again
 *   O -- add --> T's NIC                                   the release, which O does not wait for
 *
 * Under lock.all=leader, lock_all is one add on a word at rank 0, the leader. An exclusive lock then claims that word
 * first, gives it up when it fails at T, and releases both. */
#include "rma/lock_protocol.h"
#include "rma/spinlock.h"

typedef struct {
    spinlock_t lock;
    int retrying; /* origins whose attempts on it have failed so far */
} target_state_t;

typedef struct {
    spinlock_t leader; /* its readers are in lock_all, and its writers want an exclusive lock */
    target_state_t targets[];
} window_state_t;

/* For one target's lock. */
typedef struct {
    attempt_t attempt;
    bool exclusive;
    bool is_retrying;
} lock_request_t;

static void *new_state(const window_t *window)
{
    return g_malloc0(sizeof(window_state_t) + window->size * sizeof(target_state_t));
}

static target_state_t *state_of(const part_t *target)
{
    return &((window_state_t *)target->window->lock_state)->targets[target->membership.rank];
}

static claim_t target_claim(part_t *target, bool exclusive)
{
    return (claim_t){&state_of(target)->lock, target, exclusive ? CLAIM_EXCLUSIVE : CLAIM_SHARED};
}

static claim_t leader_claim(window_t *window, claim_kind_t kind)
{
    return (claim_t){&((window_state_t *)window->lock_state)->leader, &window->parts[0], kind};
}

static bool uses_leader(const window_t *window, bool exclusive)
{
    return exclusive && window->profile->lock_all == LOCK_ALL_LEADER;
}

static claim_t first_claim(part_t *target, bool exclusive)
{
    return uses_leader(target->window, exclusive) ? leader_claim(target->window, CLAIM_INTENT)
                                                  : target_claim(target, exclusive);
}

static void set_retrying(lock_request_t *request, bool is_retrying)
{
    const part_t *target = request->attempt.control.target;
    if (request->is_retrying == is_retrying)
        return;
    request->is_retrying = is_retrying;
    lock_report_queue(target, state_of(target)->retrying += is_retrying ? 1 : -1);
}

static void finish(rma_control_t *control, part_t *target)
{
    message_t *message = &control->message;
    actor_note(message->to, &message->delays, message->from->rank);
    lock_granted(control->origin, target, &message->delays);
    rma_control_free(control);
}

static void outcome_arrives(message_t *message)
{
    lock_request_t *request = (lock_request_t *)message;
    attempt_t *attempt = &request->attempt;
    part_t *target = attempt->control.target;
    if (!attempt->succeeded) {
        set_retrying(request, true);
        if (uses_leader(target->window, attempt->claim.kind == CLAIM_EXCLUSIVE))
            spinlock_release(attempt->control.origin, leader_claim(target->window, CLAIM_INTENT));
        spinlock_retry(attempt, first_claim(target, request->exclusive));
    } else if (attempt->claim.kind == CLAIM_INTENT) {
        spinlock_try_next(attempt, target_claim(target, true));
    } else {
        set_retrying(request, false);
        finish(&attempt->control, target);
    }
}

static void request_lock(part_t *origin, part_t *target, bool exclusive)
{
    lock_request_t *request = RMA_CONTROL_NEW(lock_request_t, origin, target);
    request->exclusive = exclusive;
    spinlock_try(&request->attempt, first_claim(target, exclusive), outcome_arrives);
}

static void release_lock(part_t *origin, part_t *target, bool exclusive)
{
    spinlock_release(origin, target_claim(target, exclusive));
    if (uses_leader(origin->window, exclusive))
        spinlock_release(origin, leader_claim(origin->window, CLAIM_INTENT));
}

static void leader_outcome_arrives(message_t *message)
{
    attempt_t *attempt = (attempt_t *)message;
    if (attempt->succeeded)
        finish(&attempt->control, NULL);
    else
        spinlock_retry(attempt, attempt->claim);
}

static void request_all(part_t *origin)
{
    claim_t claim = leader_claim(origin->window, CLAIM_SHARED);
    spinlock_try(RMA_CONTROL_NEW(attempt_t, origin, claim.home), claim, leader_outcome_arrives);
}

static void release_all(part_t *origin)
{
    spinlock_release(origin, leader_claim(origin->window, CLAIM_SHARED));
}

static bool keeps_readers_out(const part_t *target)
{
    return state_of(target)->lock.writers || state_of(target)->lock.parked.length;
}

const lock_ops_t lock_atomic_ops = {
    .new_state = new_state,
    .free_state = g_free,
    .request = request_lock,
    .release = release_lock,
    .request_all = request_all,
    .release_all = release_all,
    .keeps_readers_out = keeps_readers_out,
};
