#include "rank/runtime/repeats.h"

#include "rank/runtime/state.h"

#include <string.h>

/* Less than this may be an interrupt. */
#define MOST_UNSEEN_WORK (100 * SIMTIME_US)

static bool is_as_given(const command_t *command, const repeated_t *given)
{
    if (!command_repeats(command, &given->command))
        return false;
    if (command->compute - given->command.compute > (command->flags & FLAG_STATED ? 0 : MOST_UNSEEN_WORK))
        return false;
    /* The program may itself have stored to what it fetches. */
    return !given->in_reach || memcmp((const void *)given->in_reach, given->result, command->bytes) == 0;
}

bool repeats_follow(const command_t *command)
{
    allowance_t *allowance = &runtime->queue.allowance;
    const repeated_t *given = &runtime->channel->turn[allowance->next_in_turn];
    if (!allowance->repeated || !is_as_given(command, given))
        return false;
    if (command_has(command->kind, TRAIT_FETCHES))
        memcpy((void *)command->address, given->result, command->bytes);
    runtime->queue.reply.status.source = ANY_PEER;
    allowance->next_in_turn = (allowance->next_in_turn + 1) % allowance->turn_length;
    queue_count_call_behind();
    if (--allowance->repeated == 0) {
        runtime->channel->caught_up = (caught_up_t){.is_done = true};
        queue_stop();
    }
    return true;
}
