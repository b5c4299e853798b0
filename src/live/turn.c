#include "live/turn.h"

#include "live/bursts.h"
#include "live/memory.h"

void turn_release(rank_t *rank)
{
    if (rank->is_held)
        CARRY(rank, release);
    rank->is_held = false;
}

awaited_t turn_await(rank_t *rank, long timeout_ns)
{
    turn_release(rank);
    awaited_t outcome = CARRY(rank, await, timeout_ns);
    rank->stopped |= outcome == AWAITED_STOP;
    return outcome;
}

awaited_t turn_begin(rank_t *rank, const reply_t *reply, const allowance_t *allowance)
{
    if (rank->live->measures)
        bursts_begin_turn(rank);
    for (bool has_mail = true; has_mail;) {
        awaited_t outcome = rank->started && (!rank->stopped || rank->is_held) ? turn_await(rank, 0) : AWAITED_STOP;
        if (outcome != AWAITED_STOP)
            return outcome;
        rank->channel->reply = *reply;
        rank->channel->allowance = *allowance;
        rank->channel->is_revoked = false;
        rank->channel->fingerprint = 0;
        has_mail = memory_fill_mail(rank);
        rank->stopped = false;
        rank->started = true;
        rank->taken = 0;
        CARRY(rank, resume, rank->finalized);
    }
    return AWAITED_TIMEOUT;
}
