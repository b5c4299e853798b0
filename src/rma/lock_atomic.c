/* Locks as words that origins update by remote atomics. There is no queue and no fairness, and the target's CPU takes
 * no part.
 *
 *   O -- fetch-and-add, or compare-and-swap --> T's NIC
 *   O <------------- old value ---------------- T's NIC    on failure: undo the add, pause, and try again
 *   O -- add --> T's NIC                                   the release, which O does not wait for
 *
 * Under lock.all=leader, lock_all is one add on a word at rank 0. An exclusive lock then claims that word first, gives
 * it up when it fails at T, and releases both. */
#include "rma/lock.h"

/* An origin that fails this often while the word stands still waits at the word for its next release, and then goes
 * on trying. That makes a long hold cheap to simulate, and lets a deadlock show. */
enum { PATIENCE = 64, WORD_BYTES = 8 };

enum { CLAIM_SHARED, CLAIM_EXCLUSIVE, CLAIM_INTENT /* shares with others of its kind, and keeps readers out */ };

static part_t *leader_of(const part_t *part)
{
    return &part->window->parts[0];
}

static bool uses_leader(const part_t *part, bool exclusive)
{
    return exclusive && part->window->job->profile->lock_all == LOCK_ALL_LEADER;
}

static void send_to_word(parcel_t *parcel, message_handler_t handler)
{
    window_t *window = parcel->origin->window;
    const part_t *home = parcel->word == &window->leader ? leader_of(parcel->origin) : parcel->target;
    delays_t delays = parcel->message.delays;
    message_init(&parcel->message, parcel->origin->actor, home->actor);
    parcel->message.delays = delays;
    message_post(&parcel->message, WORD_BYTES, BY_ATOMICS, handler);
}

static void outcome_arrives(message_t *message);

static void send_outcome(parcel_t *parcel)
{
    message_turn(&parcel->message);
    message_emit(&parcel->message, WORD_BYTES, BY_NIC, outcome_arrives);
}

static void release_word(parcel_t *parcel)
{
    lock_word_t *word = parcel->word;
    *(parcel->claim == CLAIM_SHARED ? &word->readers : &word->writers) -= 1;
    word->releases++;
    for (GList *link; (link = g_queue_pop_head_link(&word->waiting));)
        send_outcome(link->data);
}

static void release_arrives(message_t *message)
{
    release_word((parcel_t *)message);
    parcel_free((parcel_t *)message);
}

/* A failed attempt left nothing in the word here, but its undoing still loads the NIC. */
static void undo_arrives(message_t *message)
{
    parcel_free((parcel_t *)message);
}

static parcel_t *new_claim(part_t *origin, part_t *target, lock_word_t *word, int claim)
{
    parcel_t *parcel = parcel_new(origin, target);
    parcel->word = word;
    parcel->claim = claim;
    parcel->since = -1;
    return parcel;
}

static void release_intent(part_t *origin)
{
    send_to_word(new_claim(origin, origin, &origin->window->leader, CLAIM_INTENT), release_arrives);
}

static void attempt_arrives(message_t *message)
{
    parcel_t *parcel = (parcel_t *)message;
    lock_word_t *word = parcel->word;
    parcel->succeeded =
        (parcel->claim == CLAIM_INTENT || word->writers == 0) && (parcel->claim == CLAIM_SHARED || word->readers == 0);
    if (parcel->succeeded) {
        *(parcel->claim == CLAIM_SHARED ? &word->readers : &word->writers) += 1;
    } else {
        parcel->failures = parcel->releases == word->releases ? parcel->failures + 1 : 0;
        parcel->releases = word->releases;
    }
    if (!parcel->succeeded && parcel->failures >= PATIENCE)
        g_queue_push_tail_link(&word->waiting, &parcel->link);
    else
        send_outcome(parcel);
}

static void attempt(parcel_t *parcel)
{
    send_to_word(parcel, attempt_arrives);
}

static void start_over(parcel_t *parcel, simtime_t backoff)
{
    if (parcel->since < 0)
        parcel->since = actor_now(parcel->origin->actor);
    if (uses_leader(parcel->origin, parcel->exclusive)) {
        parcel->word = &parcel->origin->window->leader;
        parcel->claim = CLAIM_INTENT;
    }
    parcel->message.delays = (delays_t){.lock = actor_now(parcel->origin->actor) + backoff - parcel->since};
    attempt(parcel);
}

/* A parcel with `locks` is for the part's own lock, and counts once among those that wait for it. */
static void count_as_waiting(parcel_t *parcel, bool waiting)
{
    if (!parcel->locks || parcel->counted == waiting)
        return;
    parcel->counted = waiting;
    lock_report_queue(parcel->target, parcel->target->lock.retrying += waiting ? 1 : -1);
}

static void retry(parcel_t *parcel)
{
    part_t *origin = parcel->origin;
    count_as_waiting(parcel, true);
    if (parcel->claim != CLAIM_EXCLUSIVE)
        send_to_word(new_claim(origin, parcel->target, parcel->word, parcel->claim), undo_arrives);
    else if (uses_leader(origin, parcel->exclusive))
        release_intent(origin);
    simtime_t backoff = origin->window->job->profile->lock_backoff;
    actor_pause(origin->actor, backoff);
    start_over(parcel, backoff);
}

static void outcome_arrives(message_t *message)
{
    parcel_t *parcel = (parcel_t *)message;
    if (!parcel->succeeded) {
        retry(parcel);
    } else if (parcel->claim == CLAIM_INTENT) {
        parcel->word = &parcel->target->lock;
        parcel->claim = CLAIM_EXCLUSIVE;
        attempt(parcel);
    } else if (parcel->word == &parcel->target->accumulate_lock) {
        parcel_end_due(message);
    } else {
        count_as_waiting(parcel, false);
        actor_note(message->to, &message->delays, message->from->rank);
        lock_granted(parcel->origin, parcel->locks ? parcel->target : NULL, &message->delays);
        parcel_free(parcel);
    }
}

void lock_atomic_take(part_t *origin, part_t *target, bool exclusive)
{
    parcel_t *parcel = new_claim(origin, target, &target->lock, exclusive ? CLAIM_EXCLUSIVE : CLAIM_SHARED);
    parcel->locks = true;
    parcel->exclusive = exclusive;
    start_over(parcel, 0);
}

void lock_atomic_release(part_t *origin, part_t *target, bool exclusive)
{
    send_to_word(new_claim(origin, target, &target->lock, exclusive ? CLAIM_EXCLUSIVE : CLAIM_SHARED), release_arrives);
    if (uses_leader(origin, exclusive))
        release_intent(origin);
}

void lock_atomic_take_all(part_t *origin)
{
    start_over(new_claim(origin, leader_of(origin), &origin->window->leader, CLAIM_SHARED), 0);
}

void lock_atomic_release_all(part_t *origin)
{
    send_to_word(new_claim(origin, origin, &origin->window->leader, CLAIM_SHARED), release_arrives);
}

void lock_atomic_take_accumulate_lock(part_t *origin, part_t *target)
{
    origin->actor->due++;
    start_over(new_claim(origin, target, &target->accumulate_lock, CLAIM_EXCLUSIVE), 0);
}

static void awaited_release_arrives(message_t *message)
{
    release_word((parcel_t *)message);
    message_answer(message, WORD_BYTES, parcel_end_due);
}

void lock_atomic_release_accumulate_lock(part_t *origin, part_t *target)
{
    origin->actor->due++;
    send_to_word(new_claim(origin, target, &target->accumulate_lock, CLAIM_EXCLUSIVE), awaited_release_arrives);
}
