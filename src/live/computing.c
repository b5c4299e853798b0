#include "live/computing.h"

enum { FIRST_LOOK_NS = 100000, FIRST_LOOK_AT_SPINNER_NS = 20000, LAST_LOOK_NS = 4000000, LEAST_ADVANCE_NS = 20000 };
enum { MAX_LOOKS_PER_PROBE = 32, LEAST_POLLS = 8 };

long computing_patience(const rank_t *rank, long previous_ns)
{
    return previous_ns                ? MIN(2 * previous_ns, LAST_LOOK_NS)
           : rank->computing.has_spun ? FIRST_LOOK_AT_SPINNER_NS
                                      : FIRST_LOOK_NS;
}

/* `since` is one reading of computing_since, which a running rank changes at any time. */
static bool was_outside_mpi(const rank_t *rank, int64_t since)
{
    return rank->attached && since > -(INT64_C(1) << 60) && rank->channel->queued == rank->taken;
}

static bool is_outside_mpi(const rank_t *rank)
{
    return was_outside_mpi(rank, rank->channel->computing_since);
}

/* What the rank has computed, and neither queued nor been charged for. It is never too much. */
static simtime_t uncharged(rank_t *rank)
{
    int64_t since = rank->channel->computing_since;
    int64_t now;
    if (!CARRY(rank, cpu_time, &now) || !was_outside_mpi(rank, since) || rank->channel->computing_since != since)
        return 0;
    double seconds = ((double)now - (double)since) / 1e9;
    int cores = rank->cores > 1 && CARRY(rank, has_threads) ? rank->cores : 1;
    return MAX(0, simtime_from_seconds(MAX(0, seconds) / cores) - rank->computing.advance);
}

/* A probe is slow, so they grow rare for a rank that has never spun. */
static bool is_probe_due(rank_t *rank)
{
    computing_t *computing = &rank->computing;
    if (!computing->has_window || (!computing->has_spun && computing->looks_to_probe-- > 0))
        return false;
    computing->looks_to_probe = computing->probe_spacing = MIN(2 * computing->probe_spacing + 1, MAX_LOOKS_PER_PROBE);
    return !CARRY(rank, has_threads);
}

/* A neighbour's store to shared memory is no news to the engine, so such a rank looks again often. */
static command_t wait_for_news(rank_t *rank)
{
    computing_t *computing = &rank->computing;
    simtime_t poll = computing->poll;
    int64_t polls = computing->shares_memory ? MAX(LEAST_POLLS, computing->polls / 8)
                                             : MAX(SIMTIME_SECOND / 1000 / poll + 1, computing->polls);
    computing->polls = MIN(computing->polls + polls, SIMTIME_LIMIT / poll);
    computing->has_spun = true;
    return (command_t){.kind = COMMAND_POLL,
                       .request = NO_REQUEST,
                       .polls = polls,
                       .flags = FLAG_AWAITED | FLAG_UNTIL_NEWS | FLAG_OUTSIDE_MPI};
}

bool computing_look(rank_t *rank, command_t *command_p)
{
    computing_t *computing = &rank->computing;
    bool was_held = computing->is_held;
    if (!was_held && !is_outside_mpi(rank))
        return false;
    if (!was_held && is_probe_due(rank))
        computing->is_held = CARRY(rank, hold);
    simtime_t computed = was_held ? 0 : uncharged(rank);
    if (computing->is_held) {
        bool spins = is_outside_mpi(rank) && CARRY(rank, is_spinning);
        /* Being stepped is no computation, and nor is spinning. Being let go takes about as long as the last steps. */
        simtime_t excused = uncharged(rank) - (spins || !is_outside_mpi(rank) ? 0 : computed);
        computing->advance += was_held && !spins ? 2 * excused : excused;
        if (spins) {
            *command_p = wait_for_news(rank);
            return true;
        }
        computing->polls = 0;
        computing->is_held = false;
        CARRY(rank, release);
    }
    if (computed < LEAST_ADVANCE_NS * SIMTIME_NS)
        return false;
    computing->advance += computed;
    *command_p = (command_t){.kind = COMMAND_COMPUTE, .request = NO_REQUEST, .compute = computed};
    return true;
}

void computing_settle(rank_t *rank, command_t *command)
{
    computing_t *computing = &rank->computing;
    computing->has_window |= command->kind == COMMAND_WIN_CREATE;
    computing->shares_memory |= command->kind == COMMAND_WIN_CREATE && command->flavor == WINDOW_SHARED;
    simtime_t charged = MIN(computing->advance, MAX(0, command->compute));
    command->compute -= charged;
    /* All computation is queued by the time that it waits, so what is left was sampled in error. */
    computing->advance = command->flags & FLAG_AWAITED ? 0 : computing->advance - charged;
}
