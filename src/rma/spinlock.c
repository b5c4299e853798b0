#include "rma/spinlock.h"

#include "engine/chain.h"

/* An origin that fails this often while the word stands still waits at the word for its next release, and then goes
 * on trying. That makes a long hold cheap to simulate, and lets a deadlock show. */
enum { PATIENCE = 64, WORD_BYTES = 8 };

/* Real origins drift against each other. In perfect lock step, two of them can keep a third out for ever. So after this
 * many retries, each is later by a random part of the try before. */
enum { STEADY_RETRIES = 8 };

typedef struct {
    rma_control_t control;
    claim_t claim;
} release_t;

static int *holders_of(const claim_t *claim)
{
    return claim->kind == CLAIM_SHARED ? &claim->lock->readers : &claim->lock->writers;
}

static void send_outcome(attempt_t *attempt)
{
    message_turn(&attempt->control.message);
    message_emit(&attempt->control.message, WORD_BYTES, BY_NIC, attempt->on_outcome);
}

/* An attempt that succeeds after failures owes that to the last release, and not to its own tries. */
static void follow_release(const attempt_t *attempt)
{
    actor_t *actor = attempt->control.origin->actor;
    events_t *events = actor->job->events;
    actor->lock_holder = attempt->claim.lock->released_by;
    if (events->chains)
        events->chain = chain_of_command(actor, chains_kept(events->chains, attempt->claim.lock, events->chain),
                                         events->now, ACTIVITY_LOCKING);
}

static void attempt_arrives(message_t *message)
{
    attempt_t *attempt = (attempt_t *)message;
    spinlock_t *lock = attempt->claim.lock;
    claim_kind_t kind = attempt->claim.kind;
    attempt->succeeded = (kind == CLAIM_INTENT || lock->writers == 0) && (kind == CLAIM_SHARED || lock->readers == 0);
    if (attempt->succeeded) {
        *holders_of(&attempt->claim) += 1;
        if (attempt->has_failed && attempt->releases != lock->releases)
            follow_release(attempt);
        attempt->has_failed = false;
    } else {
        attempt->has_failed = lock->is_contended = message->to->job->has_retries = true;
        attempt->failures = attempt->releases == lock->releases ? MIN(attempt->failures + 1, PATIENCE) : 0;
        attempt->releases = lock->releases;
    }
    if (!attempt->succeeded && attempt->failures >= PATIENCE)
        g_queue_push_tail_link(&lock->parked, &attempt->link);
    else
        send_outcome(attempt);
}

static void send_attempt(attempt_t *attempt, const claim_t *claim, delays_t delays)
{
    message_t *message = &attempt->control.message;
    attempt->claim = *claim;
    attempt->tried = MAX(actor_now(attempt->control.origin->actor), attempt->control.origin->actor->cpu_free);
    uint16_t thread = message->thread;
    message_init(message, attempt->control.origin->actor, claim->home->actor);
    message->thread = thread;
    message->delays = delays;
    message_post(message, WORD_BYTES, BY_ATOMICS, attempt_arrives);
}

void spinlock_try(attempt_t *attempt, claim_t claim, message_handler_t on_outcome)
{
    attempt->link.data = attempt;
    attempt->on_outcome = on_outcome;
    attempt->since = actor_now(attempt->control.origin->actor);
    send_attempt(attempt, &claim, (delays_t){0});
}

void spinlock_try_next(attempt_t *attempt, claim_t claim)
{
    send_attempt(attempt, &claim, attempt->control.message.delays);
}

static simtime_t drift(attempt_t *attempt)
{
    const actor_t *actor = attempt->control.origin->actor;
    uint64_t state = actor_random_state(actor);
    /* One that was parked has lasted as long as the hold. */
    simtime_t last_try = attempt->failures < PATIENCE ? MAX(0, actor_now(actor) - attempt->tried) : 0;
    if (attempt->retries == STEADY_RETRIES)
        return (simtime_t)(random_fraction(&state) * (double)last_try / 2);
    attempt->retries++;
    return 0;
}

void spinlock_retry(attempt_t *attempt, claim_t claim)
{
    part_t *origin = attempt->control.origin;
    /* A failed add left nothing in the word here, but its undoing still loads the NIC. */
    if (attempt->claim.kind != CLAIM_EXCLUSIVE)
        message_post(&RMA_CONTROL_NEW(rma_control_t, origin, attempt->claim.home)->message, WORD_BYTES, BY_ATOMICS,
                     rma_control_discard);
    simtime_t backoff = origin->window->job->profile->lock_backoff + drift(attempt);
    actor_pause(origin->actor, backoff);
    send_attempt(attempt, &claim, (delays_t){.lock = actor_now(origin->actor) + backoff - attempt->since});
}

static void apply_release(const release_t *release)
{
    spinlock_t *lock = release->claim.lock;
    *holders_of(&release->claim) -= 1;
    lock->releases++;
    lock->released_by = release->control.origin->actor->rank;
    if (lock->is_contended)
        events_keep_chain(release->claim.home->window->job->events, lock);
    for (GList *link; (link = g_queue_pop_head_link(&lock->parked));)
        send_outcome(link->data);
}

static void release_arrives(message_t *message)
{
    apply_release((release_t *)message);
    rma_control_free((rma_control_t *)message);
}

static void awaited_release_arrives(message_t *message)
{
    apply_release((release_t *)message);
    message_answer(message, WORD_BYTES, rma_control_end_due);
}

static void send_release(part_t *origin, const claim_t *claim, message_handler_t handler)
{
    release_t *release = RMA_CONTROL_NEW(release_t, origin, claim->home);
    release->claim = *claim;
    message_post(&release->control.message, WORD_BYTES, BY_ATOMICS, handler);
}

void spinlock_release(part_t *origin, claim_t claim)
{
    send_release(origin, &claim, release_arrives);
}

void spinlock_release_awaited(part_t *origin, claim_t claim)
{
    origin->actor->due++;
    send_release(origin, &claim, awaited_release_arrives);
}
