#include "live/starvation.h"

#include "base/units.h"
#include "engine/message.h"
#include "live/loop.h"

#define STATELESS_PATIENCE SIMTIME_SECOND
#define STATEFUL_PATIENCE (30 * SIMTIME_SECOND)
#define SURVEY_INTERVAL (SIMTIME_SECOND / 8)

/* A few long sleeps are no waiting loop. */
enum { LEAST_CALLS = 100000 };

static simtime_t starved_for(const rank_t *rank)
{
    const message_t *oldest = rank->actor->inbox;
    return oldest && rank->live->job->profile->progress_mode == PROGRESS_MPI ? live_now(rank->live) - oldest->arrived
                                                                             : 0;
}

/* A loop that may end by itself is left to the user's time limit, if there is one. */
static bool is_past_patience(const live_t *live, simtime_t since, bool is_stateless)
{
    if (!is_stateless && job_has_time_limit(live->job))
        return false;
    return live_now(live) - since >= (is_stateless ? STATELESS_PATIENCE : STATEFUL_PATIENCE);
}

static bool loops_in_vain(rank_t *rank)
{
    const computing_t *computing = &rank->computing;
    const loop_t *loop = rank->loop;
    if (computing->is_spinning)
        return !CARRY(rank, has_threads) &&
               is_past_patience(rank->live, computing->spinning_since, !computing->counts_turns);
    return loop && loop->quiet >= LEAST_CALLS &&
           is_past_patience(rank->live, loop->quiet_since, loop_is_stateless(loop) && !loop_reads_clock(loop));
}

static bool is_blocked(const actor_t *actor)
{
    return actor->state == ACTOR_ENDED ||
           (actor->blocked && !command_has(actor->order.command.kind, TRAIT_PASSES_TIME) &&
            actor_now(actor) - actor->record.began >= STATELESS_PATIENCE);
}

/* A transfer that is under way may yet end a wait, but loops that fetch always have one. */
static bool all_wait_in_vain(live_t *live)
{
    bool has_fetching_loop = false;
    for (rank_t *rank = live->ranks; rank < live->ranks + live->rank_count; rank++) {
        if (is_blocked(rank->actor))
            continue;
        if (!loops_in_vain(rank))
            return false;
        has_fetching_loop |= !rank->computing.is_spinning && loop_fetches(rank->loop);
    }
    return has_fetching_loop || !network_is_carrying(live->job->setup.network, false);
}

void starvation_check(rank_t *rank)
{
    live_t *live = rank->live;
    if (starved_for(rank) < STATELESS_PATIENCE || live_now(live) < live->next_survey)
        return;
    if (!loops_in_vain(rank))
        return;
    live->next_survey = live_now(live) + SURVEY_INTERVAL;
    if (all_wait_in_vain(live))
        job_fail(live->job, g_error_new(RMASIM_ERROR, STATUS_STUCK,
                                        "the program would hang under this MPI library: rank %d waits in a loop that "
                                        "makes no progress. Call MPI_Iprobe in that loop, or try a progress thread "
                                        "with --set progress.mode=thread",
                                        rank->number));
}

void starvation_explain(const rank_t *rank, finding_t *finding)
{
    simtime_t starved = starved_for(rank);
    if (!starved || !(rank->computing.is_spinning || loop_is_deaf(rank->loop)))
        return;
    g_autofree char *spinning = finding->text;
    finding->text = g_strdup_printf("%s. That makes no progress in this MPI library, and a message from rank %d has "
                                    "waited for %s",
                                    spinning, rank->actor->inbox->from->rank,
                                    units_format(simtime_to_seconds(starved), UNIT_TIME).text);
}
