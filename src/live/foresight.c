#include "live/foresight.h"

#include "live/neighbourhood.h"

void foresight_prepare(source_t *source, int rank)
{
    live_t *live = (live_t *)source;
    prefetch(&live->ranks[rank], offsetof(rank_t, accesses.own));
    prefetch(live->carrier->ops->channel(live->carrier, rank), 1);
}

static void prefetch_parts(const rank_t *rank)
{
    prefetch(rank->loop, offsetof(loop_t, history));
    prefetch(rank->home, sizeof *rank->home);
    prefetch(rank->regions, 1);
    prefetch(rank->writes, 1);
    prefetch(rank->completions, 1);
}

void foresight_expect(source_t *source, int rank, simtime_t time G_GNUC_UNUSED)
{
    live_t *live = (live_t *)source;
    foresight_prepare(source, rank);
    live->carrier->ops->prepare(live->carrier, rank);
    prefetch_parts(&live->ranks[rank]);
}

void foresight_resume(const rank_t *rank)
{
    CARRY(rank, prepare);
    prefetch_parts(rank);
    prefetch(rank->regions->data, 1);
    if (rank->loop) {
        prefetch(loop_past(rank->loop, 0), sizeof(past_command_t));
        prefetch(loop_past(rank->loop, -1), sizeof(past_command_t));
    }
    if (rank->home) {
        prefetch(rank->home->behind, 1);
        prefetch(rank->home->early, 1);
        prefetch(rank->home->watched.spots, 1);
    }
}
