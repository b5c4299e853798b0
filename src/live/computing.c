#include "live/computing.h"

#include "base/units.h"
#include "live/bursts.h"
#include "live/neighbourhood.h"
#include "live/turn.h"

enum { SHORTEST_LOOK_NS = 20000, USUAL_LOOK_NS = 100000, LONGEST_LOOK_NS = 4000000, LEAST_ADVANCE_NS = 20000 };
enum { FIRST_UNMEASURED_LOOK_NS = 10000000, LONGEST_UNMEASURED_LOOK_NS = 200000000 };

/* The part of its burst so far that a rank may get ahead: where a loop has waited for its memory, and elsewhere. */
enum { AWAITED_PARTS = 32, EXPOSED_PARTS = 4, LEAST_EXPOSED_LEAD_NS = 400000 };

enum { MAX_LOOKS_PER_PROBE = 32, SHALLOW_STEPS = 32, DEEP_STEPS = 512, FIRST_DEEP_PROBE_NS = 8000000 };

/* Under --compute none, a loop with a long back-off ends only once it is recognized. */
enum { DEEPEST_STEPS = 1 << 17, NS_PER_DEEPER_STEP = 20000 };

/* Of the rank's CPU time. More than this is computation that went on while the engine was interrupted. */
#define MOST_HOLDING_COST (10 * SIMTIME_US)

static long burst_ns(const rank_t *rank)
{
    return rank->computing.burst / SIMTIME_NS;
}

static long allowed_lead_ns(const rank_t *rank)
{
    return MAX(LEAST_EXPOSED_LEAD_NS, burst_ns(rank) / EXPOSED_PARTS);
}

/* Ranks that cannot run side by side gain nothing from a look, and would only take each other's caches. */
static long first_look_ns(const rank_t *rank)
{
    if (!rank->live->carrier->is_in_process)
        return USUAL_LOOK_NS;
    return neighbourhood_is_exposed(rank) ? allowed_lead_ns(rank) : FIRST_UNMEASURED_LOOK_NS;
}

long computing_patience(rank_t *rank, long previous_ns)
{
    const live_t *live = rank->live;
    long asked = rank->computing.next_patience_ns;
    rank->computing.next_patience_ns = 0;
    if (asked)
        return asked;
    if (!live->measures && !rank->home)
        return 0;
    if (previous_ns)
        return MIN(2 * previous_ns, live->measures ? LONGEST_LOOK_NS : LONGEST_UNMEASURED_LOOK_NS);
    if (!live->measures)
        return live->spin_steps ? USUAL_LOOK_NS : FIRST_UNMEASURED_LOOK_NS;
    bool takes_turns = neighbourhood_takes_turns(rank);
    long early = CLAMP(burst_ns(rank), SHORTEST_LOOK_NS, USUAL_LOOK_NS);
    if (!takes_turns)
        return live->spin_steps && rank->home ? early : first_look_ns(rank);
    return MAX(early, burst_ns(rank) / (rank->home->is_awaited || live->exact ? AWAITED_PARTS : EXPOSED_PARTS));
}

/* `since` is one reading of computing_since, which a running rank changes at any time. */
static bool was_outside_mpi(const rank_t *rank, int64_t since)
{
    return rank->attached && (!rank->live->measures || since > -(INT64_C(1) << 60)) && !rank_has_queued(rank);
}

static bool is_outside_mpi(const rank_t *rank)
{
    return was_outside_mpi(rank, rank->channel->computing_since);
}

int64_t computing_cpu_ns(rank_t *rank)
{
    int64_t ns;
    return CARRY(rank, cpu_time, &ns) ? ns : 0;
}

/* What the rank has computed, and neither queued nor been charged for. It is never too much. */
static simtime_t uncharged(rank_t *rank)
{
    int64_t since = rank->channel->computing_since, now = rank->live->measures ? computing_cpu_ns(rank) : 0;
    if (!now || !was_outside_mpi(rank, since) || rank->channel->computing_since != since)
        return 0;
    double seconds = ((double)now - (double)since) / 1e9;
    int cores = rank->cores > 1 && CARRY(rank, has_threads) ? rank->cores : 1;
    return MAX(0, simtime_from_seconds(MAX(0, seconds) / cores) - rank->computing.advance);
}

static void excuse(rank_t *rank, simtime_t time)
{
    rank->computing.advance += MAX(0, time);
    rank->channel->excused_ns += MAX(0, time) / SIMTIME_NS;
}

static void stop_running_freely(rank_t *rank)
{
    if (rank->computing.overdue_ns)
        g_ptr_array_remove_fast(rank->live->running_freely, rank);
    rank->computing.overdue_ns = 0;
    rank->computing.runs_freely = false;
}

bool computing_hold(rank_t *rank)
{
    if (!rank->is_held && !rank->stopped) {
        simtime_t computed = uncharged(rank);
        rank->is_held = CARRY(rank, hold);
        excuse(rank, MIN(uncharged(rank) - computed, MOST_HOLDING_COST));
    }
    bool rests = rank->is_held || rank->stopped;
    if (rests)
        stop_running_freely(rank);
    return rests;
}

static void set_overdue(rank_t *rank, long in_ns)
{
    live_t *live = rank->live;
    if (!rank->computing.overdue_ns)
        g_ptr_array_add(live->running_freely, rank);
    rank->computing.overdue_ns = g_get_monotonic_time() * 1000 + in_ns;
    live->first_overdue_ns = MIN(live->first_overdue_ns, rank->computing.overdue_ns);
}

void computing_hold_overdue(live_t *live)
{
    int64_t now = live->running_freely->len ? g_get_monotonic_time() * 1000 : 0;
    if (!now || now < live->first_overdue_ns)
        return;
    live->first_overdue_ns = INT64_MAX;
    for (guint i = live->running_freely->len; i-- > 0;) {
        rank_t *rank = live->running_freely->pdata[i];
        long left_ns = (long)(rank->computing.overdue_ns - now);
        if (left_ns <= 0)
            left_ns = allowed_lead_ns(rank) - uncharged(rank) / SIMTIME_NS;
        if (left_ns > 0 || !computing_hold(rank))
            set_overdue(rank, MAX(left_ns, USUAL_LOOK_NS));
    }
}

/* A probe is slow, so they grow rare until some rank has spun. Returns the steps that it may take, or 0. */
static int due_probe(rank_t *rank)
{
    computing_t *computing = &rank->computing;
    int steps = MAX(SHALLOW_STEPS, rank->live->spin_steps);
    if (!rank->home)
        return 0;
    if (computing->real_ns >= MAX(FIRST_DEEP_PROBE_NS, computing->deep_probe_ns)) {
        computing->deep_probe_ns = 2 * computing->real_ns;
        bool goes_deeper = !rank->live->measures && neighbourhood_has_flags(rank);
        return goes_deeper ? (int)CLAMP(computing->real_ns / NS_PER_DEEPER_STEP, MAX(DEEP_STEPS, steps),
                                        MAX(DEEPEST_STEPS, steps))
                           : DEEP_STEPS;
    }
    if (rank->live->spin_steps || !rank->live->measures)
        return steps;
    if (computing->looks_to_probe-- > 0)
        return 0;
    computing->looks_to_probe = computing->probe_spacing = MIN(2 * computing->probe_spacing + 1, MAX_LOOKS_PER_PROBE);
    return steps;
}

/* Grows with each call that a shortcut lets the rank make. */
static int64_t calls_without_stop(const rank_t *rank)
{
    const channel_t *channel = rank->channel;
    return channel->leased_polls + channel->calls_behind + channel->queued;
}

/* A thread of its own may end a loop on other memory than a window's, and a loop that counts may be computation. */
static bool probe(rank_t *rank, int steps)
{
    int64_t calls = calls_without_stop(rank);
    spin_t spin = CARRY(rank, probe, steps);
    if (calls_without_stop(rank) != calls)
        return false;
    bool is_on_window = false;
    for (int i = 0; i < spin.address_count; i++)
        is_on_window |= watch_is_in_window(rank, spin.addresses[i]);
    if (spin.kind == SPIN_NONE || (!is_on_window && (spin.kind != SPIN_STILL || CARRY(rank, has_threads))))
        return false;
    rank->computing.counts_turns = spin.kind == SPIN_COUNTS;
    rank->live->has_counted_spin |= spin.kind == SPIN_COUNTS;
    if (spin.kind == SPIN_STILL || !rank->live->spin_steps)
        rank->live->spin_steps = MAX(rank->live->spin_steps, spin.kind == SPIN_STILL ? 2 * spin.steps : SHALLOW_STEPS);
    return true;
}

static command_t spinning(rank_t *rank)
{
    computing_t *computing = &rank->computing;
    if (!computing->is_spinning && !computing->spinning_since)
        computing->spinning_since = live_now(rank->live);
    computing->is_spinning = true;
    neighbourhood_note_waiter(rank->home);
    return (command_t){.kind = COMMAND_POLL, .request = NO_REQUEST, .flags = FLAG_OPEN_ENDED | FLAG_OUTSIDE_MPI};
}

simtime_t computing_spin_horizon(const rank_t *rank)
{
    simtime_t spun = live_now(rank->live) - rank->computing.spinning_since;
    if (rank->computing.counts_turns)
        return MAX(USUAL_LOOK_NS * SIMTIME_NS, spun / AWAITED_PARTS);
    return MAX(SIMTIME_SECOND / 1000, spun);
}

static command_t charge(rank_t *rank, simtime_t computed)
{
    rank->computing.advance += computed;
    rank->computing.burst += computed;
    rank->computing.spinning_since = 0;
    return (command_t){.kind = COMMAND_COMPUTE, .request = NO_REQUEST, .compute = bursts_advance(rank, computed)};
}

/* They come before whatever the rank is at now. */
static bool take_leased_polls(rank_t *rank, command_t *command_p)
{
    int64_t polls = atomic_exchange(&rank->channel->leased_polls, 0);
    *command_p = (command_t){.kind = COMMAND_POLL, .request = NO_REQUEST, .flags = FLAG_LEASED, .polls = polls};
    return polls != 0;
}

bool computing_owes(rank_t *rank, command_t *command_p)
{
    if (take_leased_polls(rank, command_p))
        return true;
    simtime_t computed = uncharged(rank);
    if (computed > SIMTIME_US)
        *command_p = charge(rank, computed);
    return computed > SIMTIME_US;
}

bool computing_spins_on(rank_t *rank, command_t *command_p)
{
    computing_t *computing = &rank->computing;
    /* A count may be a limit, so such a loop runs for as long as it has waited. */
    if (computing->counts_turns && live_now(rank->live) >= rank->behind.horizon) {
        computing->next_patience_ns = MIN(rank->last_took / SIMTIME_NS, LONGEST_UNMEASURED_LOOK_NS);
        return computing->is_spinning = false;
    }
    computing->is_spinning = probe(rank, MAX(SHALLOW_STEPS, rank->live->spin_steps));
    /* Being stepped is no computation, and nor is being let go. */
    simtime_t stepped = uncharged(rank);
    computing->advance += stepped + (computing->is_spinning ? 0 : MIN(stepped, MOST_HOLDING_COST));
    if (computing->is_spinning)
        *command_p = spinning(rank);
    else
        computing->burst = computing->spinning_since = 0;
    return computing->is_spinning;
}

/* Returns whether it spins. Neither that nor being stepped is computation. */
static bool probe_running(rank_t *rank, int steps)
{
    simtime_t computed = uncharged(rank);
    bool spins = is_outside_mpi(rank) && probe(rank, steps);
    excuse(rank, uncharged(rank) - (spins ? 0 : computed));
    rank->live->hidden_by_spins += spins ? computed : 0;
    return spins;
}

bool computing_look(rank_t *rank, long waited_ns, command_t *command_p)
{
    live_t *live = rank->live;
    if (!is_outside_mpi(rank))
        return false;
    /* The CPU clock of a process on another core stands still until that is interrupted. */
    bool takes_turns = live->measures && neighbourhood_takes_turns(rank);
    if (takes_turns && !live->could_not_hold)
        computing_hold(rank);
    /* One that does not run may sleep on a futex in a shared window. */
    bool is_idle = live->measures && uncharged(rank) < LEAST_ADVANCE_NS * SIMTIME_NS / 2;
    if (is_idle && !(rank->home && rank->home->is_shared && waited_ns >= LONGEST_LOOK_NS))
        return false;
    rank->computing.real_ns += waited_ns;
    int steps = due_probe(rank);
    if ((steps || takes_turns) && !computing_hold(rank))
        live->could_not_hold |= takes_turns && !rank_has_queued(rank);
    if (steps && rank->is_held && probe_running(rank, steps)) {
        command_t spin = spinning(rank);
        if (!take_leased_polls(rank, command_p))
            *command_p = spin;
        return true;
    }
    if (!live->measures || rank_has_queued(rank))
        return false;
    bool owes = computing_owes(rank, command_p);
    if (!takes_turns || !rank->is_held) {
        turn_release(rank);
        rank->computing.runs_freely = true;
        if (neighbourhood_is_exposed(rank) && !live->could_not_hold)
            set_overdue(rank, allowed_lead_ns(rank));
    }
    return owes;
}

bool computing_is_elsewhere(rank_t *rank, int64_t cpu_ns)
{
    const int64_t least_ns = 2000000;
    if (computing_cpu_ns(rank) - cpu_ns < least_ns)
        return false;
    return rank->live->measures || (rank->home && computing_hold(rank) && probe(rank, DEEP_STEPS));
}

void computing_settle(rank_t *rank, command_t *command)
{
    computing_t *computing = &rank->computing;
    simtime_t charged = command->flags & FLAG_STATED ? 0 : MIN(computing->advance, MAX(0, command->compute));
    command->compute -= charged;
    computing->burst = computing->spinning_since = 0;
    computing->real_ns = computing->deep_probe_ns = 0;
    computing->is_spinning = false;
    /* All computation is queued by the time that it waits, so what is left was sampled in error. */
    computing->advance = command->flags & FLAG_AWAITED ? 0 : computing->advance - charged;
    if (command->flags & FLAG_AWAITED || rank->stopped)
        stop_running_freely(rank);
}

void computing_add_caveats(live_t *live)
{
    GPtrArray *caveats = live->source.caveats;
    if (live->spin_steps && live->measures)
        g_ptr_array_add(
            caveats, g_strdup_printf("Ranks spun on memory, which may have hidden up to %s of computation around those "
                                     "loops. Call MPI_Win_sync in them to have it measured.",
                                     units_format(simtime_to_seconds(live->hidden_by_spins), UNIT_TIME).text));
    if (live->has_counted_spin)
        g_ptr_array_add(caveats, g_strdup("A loop on a window's memory counted its turns without calling MPI, and was "
                                          "taken for waiting. Its count means nothing, with or without --exact."));
    if (live->could_not_hold)
        g_ptr_array_add(caveats, g_strdup("A rank could not be held while it computed, since that needs ptrace. Others "
                                          "may have seen its stores too early."));
}
