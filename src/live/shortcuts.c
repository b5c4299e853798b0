#include "live/shortcuts.h"

#include "base/arrays.h"
#include "live/accesses.h"
#include "live/loop.h"
#include "live/neighbourhood.h"

enum { COMMANDS_AHEAD = 64 };

/* In polls. A shorter row is cheap as it is. */
enum { LEAST_LEASING_ROW = 16, LEAST_LEASE = 32, LEAST_STORING_LEASE = 4, LEAST_STATELESS_HORIZON = 256 };
enum { LEAST_HORIZON_TURNS = 16 };

/* A loop that counts may do something else in every so many turns. */
enum { LEAST_STATEFUL_MATCHES = 4096 };

/* A shortcut that may miss waits until its site has cost so many stops, and has had a chance to show how its loops end.
 * While neighbours wait, each stop of a rank costs one of each of them too. */
enum { STATELESS_PROBATION = 32, PROBATION = 20000, PROBATION_AMONG_WAITERS = 2048 };

/* Timed loops that have cost so many stops get guessed leases whatever reaches them, unless most of them seem to end by
 * news. It takes some ends to tell. */
enum { TIMED_PROBATION = 100000, TIMED_ENDS_TO_TELL = 8 };

/* The part of a loop's time that a lease, a horizon or a guess may take. It bounds the error of a miss. */
enum { LEASE_PARTS = 8, STATELESS_PARTS = 32, STATEFUL_PARTS = 128, GUESS_PARTS = 128 };

enum { MAX_NAMED_SITES = 3, MAX_RANKS_TO_SURVEY = 64 };

typedef struct {
    int64_t stops;
    int64_t timed_stops, timed_ends, late_ends; /* of the timed loops that it names */
    bool ends_by_news, ends_by_itself;          /* some loop has */
    bool missed_behind, is_named;
} site_record_t;

struct shortcuts {
    GArray *sites;              /* of site_record_t */
    GHashTable *missed_guesses; /* by guess_key */
    GString *named;
    int missed_sites;
};

void shortcuts_init(live_t *live)
{
    live->shortcuts = g_new(struct shortcuts, 1);
    *live->shortcuts = (struct shortcuts){.sites = g_array_new(FALSE, TRUE, sizeof(site_record_t)),
                                          .missed_guesses = g_hash_table_new(NULL, NULL),
                                          .named = g_string_new(NULL)};
}

void shortcuts_clear(live_t *live)
{
    g_array_unref(live->shortcuts->sites);
    g_hash_table_unref(live->shortcuts->missed_guesses);
    g_string_free(live->shortcuts->named, TRUE);
    g_free(live->shortcuts);
}

/* One site stands for a loop: the least of its turn's. */
static uint32_t site_of(const rank_t *rank)
{
    const loop_t *loop = rank->loop;
    if (!loop || !loop->is_looping)
        return rank->last_site;
    uint32_t site = loop_past(loop, 0)->command.site;
    for (int age = 1; age < loop->turn_length; age++)
        site = MIN(site, loop_past(loop, age)->command.site);
    return site;
}

static site_record_t *record_at(const rank_t *rank, uint32_t site)
{
    return ARRAY_REACH(&rank->live->shortcuts->sites, site_record_t, site);
}

static site_record_t *record_of(const rank_t *rank)
{
    return record_at(rank, site_of(rank));
}

/* A guess depends on what reaches one rank, so another may go on guessing. */
static void *guess_key(const rank_t *rank)
{
    return GSIZE_TO_POINTER((gsize)site_of(rank) << 32 | (gsize)(rank->number + 1));
}

static simtime_t polls(const rank_t *rank, int64_t count)
{
    return count * rank->live->job->profile->progress_poll;
}

static simtime_t loop_time(const rank_t *rank)
{
    return live_now(rank->live) - rank->loop->began;
}

/* Its stores would wake ranks that have no event for that. */
static bool is_among_waiters(const rank_t *rank)
{
    return rank->home && rank->home->is_shared && rank->home->behind->len > 0;
}

static bool has_unserved(const rank_t *rank)
{
    return rank->actor->inbox && rank->live->job->profile->progress_mode == PROGRESS_MPI;
}

/* Nothing can reach the rank, or see what it does, before the engine's next event. */
static simtime_t sure_lease(const rank_t *rank)
{
    if (is_among_waiters(rank))
        return 0;
    simtime_t most = MAX(polls(rank, LEAST_STATELESS_HORIZON), loop_time(rank) / LEASE_PARTS);
    return MIN(events_next_time(rank->live->job->events) - live_now(rank->live), most);
}

/* What such a rank does when its time is up may be to take a lock, which it would hold for the rest of its lease. */
static bool may_store_early(const rank_t *rank)
{
    return rank->loop->timed.site_count && rank->accesses.stored;
}

/* A timed loop may be the last of many in one row of polls. */
static simtime_t longest_guess(const rank_t *rank)
{
    const timed_loop_t *timed = &rank->loop->timed;
    simtime_t time = timed->site_count ? live_now(rank->live) - timed->began : loop_time(rank);
    return MAX(polls(rank, may_store_early(rank) ? LEAST_STORING_LEASE : LEAST_LEASE), time / GUESS_PARTS);
}

static simtime_t guessed_lease(const rank_t *rank, const site_record_t *site)
{
    const loop_t *loop = rank->loop;
    if (rank->has_threads || site->ends_by_news || !(site->ends_by_itself || loop_reads_clock(loop)) ||
        !loop_is_quiet(loop) || site->stops < (is_among_waiters(rank) ? PROBATION_AMONG_WAITERS : PROBATION) ||
        g_hash_table_contains(rank->live->shortcuts->missed_guesses, guess_key(rank)))
        return 0;
    return MIN(live_now(rank->live) - loop->quiet_since, longest_guess(rank));
}

/* Counts the stop. Ranks that pause in a timed loop while others work are never left alone for long. */
static bool insists_on_guess(rank_t *rank)
{
    timed_loop_t *timed = &rank->loop->timed;
    if (!timed->site_count)
        return false;
    site_record_t *site = record_at(rank, timed->name);
    timed->leased = 0;
    timed->is_guessed =
        ++site->timed_stops > TIMED_PROBATION && site->late_ends <= TIMED_ENDS_TO_TELL + site->timed_ends / 2;
    return timed->is_guessed;
}

allowance_t shortcuts_allow(rank_t *rank)
{
    const loop_t *loop = rank->loop;
    allowance_t allowance = {.wants_fingerprint = loop && loop->wants_fingerprint};
    if (rank->live->exact)
        return allowance;
    if (!rank->home || !(rank->home->is_shared || rank->home->is_awaited))
        allowance.commands_ahead = COMMANDS_AHEAD;
    if (!loop || !loop->is_looping)
        return allowance;
    bool insists = !rank->has_threads && insists_on_guess(rank);
    site_record_t *site = record_of(rank);
    site->stops++;
    if (!rank->last_was_paid_poll || loop->polls < LEAST_LEASING_ROW ||
        (!insists && (accesses_may_end_loop(rank) || loop_may_have_left_clock(loop))))
        return allowance;
    allowance.only_deaf_polls = loop_named_poll(rank).flags & FLAGS_OF_DEAF_POLL;
    if (has_unserved(rank) && !allowance.only_deaf_polls)
        return allowance;
    simtime_t sure = sure_lease(rank), guessed = insists ? longest_guess(rank) : guessed_lease(rank, site);
    /* A short lease saves little, and hides the turns by which a loop shows that it is stateless. */
    bool may_prove_stateless =
        !rank->has_threads && loop->changes < MAX_TURN_LENGTH && !loop_reads_clock(loop) && !site->missed_behind;
    /* A loop that starves a message can be told from a hang only if it is stateless. */
    if (may_prove_stateless && has_unserved(rank))
        return allowance;
    if (may_prove_stateless && sure < polls(rank, LEAST_STATELESS_HORIZON) / 2)
        sure = 0;
    rank->guesses = guessed > 2 * sure;
    allowance.lease = rank->guesses ? guessed : sure;
    return allowance;
}

simtime_t shortcuts_horizon(const rank_t *rank)
{
    const loop_t *loop = rank->loop;
    bool is_stateless = loop_is_stateless(loop);
    simtime_t least = polls(rank, is_stateless ? LEAST_STATELESS_HORIZON : LEAST_LEASE);
    if (loop->polls < loop->turn_length)
        least = LEAST_HORIZON_TURNS * (loop_past(loop, 0)->time - loop_past(loop, loop->turn_length)->time);
    return MAX(least, loop_time(rank) / (is_stateless ? STATELESS_PARTS : STATEFUL_PARTS));
}

static bool is_likely_to_end_by_news(const rank_t *rank)
{
    const loop_t *loop = rank->loop;
    if (rank->live->exact || rank->has_threads || !loop || !loop->is_waiting || !loop_is_quiet(loop))
        return false;
    const site_record_t *site = record_of(rank);
    if (site->missed_behind)
        return false;
    if (loop_reads_clock(loop))
        return site->ends_by_news && !site->ends_by_itself && site->stops >= PROBATION;
    return loop_is_stateless(loop) ? site->stops >= STATELESS_PROBATION
                                   : !site->ends_by_itself && site->stops >= PROBATION;
}

simtime_t shortcuts_may_park(rank_t *rank)
{
    if (!is_likely_to_end_by_news(rank) || accesses_under_way(rank) || loop_may_have_left_clock(rank->loop))
        return 0;
    const loop_t *loop = rank->loop;
    uint32_t flags = rank->actor->order.command.flags, named = loop_named_poll(rank).flags;
    bool is_row = loop->polls > (loop_is_stateless(loop) ? loop->turn_length : 2 * MAX_TURN_LENGTH);
    bool may_serve = !(named & FLAGS_OF_DEAF_POLL) || !loop_is_stateless(loop);
    if (!is_row || (flags & FLAGS_OF_DEAF_POLL) != named || (has_unserved(rank) && may_serve) || !loop_is_tight(loop))
        return 0;
    simtime_t horizon = shortcuts_horizon(rank);
    return !has_unserved(rank) && sure_lease(rank) >= horizon / 2 ? 0 : horizon;
}

/* If all others wait in a collective or for a message, only the rank itself can end its loop. */
static bool others_may_act(const rank_t *rank)
{
    const job_t *job = rank->live->job;
    for (int other = 0; other < MIN(job->setup.ranks, MAX_RANKS_TO_SURVEY); other++) {
        const actor_t *actor = &job->actors[other];
        command_kind_t kind = actor->order.command.kind;
        bool waits = command_has(kind, TRAIT_ON_COMM | TRAIT_FREES) || kind == COMMAND_FINALIZE;
        if (other != rank->number && !(actor->blocked && waits))
            return true;
    }
    return job->setup.ranks > MAX_RANKS_TO_SURVEY;
}

simtime_t shortcuts_may_repeat(rank_t *rank)
{
    const loop_t *loop = rank->loop;
    if (!is_likely_to_end_by_news(rank) || !loop_is_harmless(loop) ||
        (!loop_is_stateless(loop) && loop->matched < LEAST_STATEFUL_MATCHES) || !loop_is_tight(loop) ||
        rank->timeless >= loop->turn_length || !others_may_act(rank))
        return 0;
    return shortcuts_horizon(rank);
}

void shortcuts_note_end(rank_t *rank)
{
    const loop_t *loop = rank->loop;
    site_record_t *site = record_of(rank);
    if (loop->is_unsure)
        shortcuts_miss(rank, MISSED_GUESS);
    if (loop_is_quiet(loop))
        site->ends_by_itself = true;
    else if (loop->quiet_since > loop->began)
        site->ends_by_news = true;
}

/* A loop that the clock ends may do so anywhere in a lease. One that news ends does so as soon as it is resumed. */
void shortcuts_note_timed_end(rank_t *rank)
{
    const loop_t *loop = rank->loop;
    if (!loop->timed.is_guessed)
        return;
    site_record_t *site = record_at(rank, loop->timed.name);
    site->timed_ends++;
    site->late_ends += loop->is_unsure && !may_store_early(rank) && loop->timed.leased <= 2L * loop->timed.site_count;
    if (loop->is_unsure)
        shortcuts_miss(rank, MISSED_GUESS);
}

void shortcuts_miss(rank_t *rank, miss_kind_t kind)
{
    struct shortcuts *shortcuts = rank->live->shortcuts;
    site_record_t *site = record_of(rank);
    site->missed_behind |= kind == MISSED_BEHIND;
    if (kind == MISSED_GUESS)
        g_hash_table_add(shortcuts->missed_guesses, guess_key(rank));
    if (site->is_named)
        return;
    site->is_named = true;
    const char *name = sites_name(rank->live->sites, site_of(rank));
    if (shortcuts->missed_sites++ < MAX_NAMED_SITES && name)
        g_string_append_printf(shortcuts->named, "%s%s", shortcuts->named->len ? ", " : " at ", name);
}

void shortcuts_add_caveat(live_t *live)
{
    const struct shortcuts *shortcuts = live->shortcuts;
    if (shortcuts->missed_sites)
        g_ptr_array_add(live->source.caveats,
                        g_strdup_printf("A shortcut%s%s made a rank a little early or late, which may have changed the "
                                        "result. --exact takes none.",
                                        shortcuts->named->str,
                                        shortcuts->missed_sites > MAX_NAMED_SITES ? " and elsewhere" : ""));
}
