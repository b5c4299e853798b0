/* Catches up with the turns of a loop that the engine has repeated for the rank: see command/channel.h. */
#ifndef RMASIM_RANK_RUNTIME_REPEATS_H
#define RMASIM_RANK_RUNTIME_REPEATS_H

#include "command/command.h"

/* For a rank that is behind. If this is the command that the engine gave next, does what that did and returns true. */
bool repeats_follow(const command_t *command);

#endif
