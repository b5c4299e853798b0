/* The region of interest, which a program marks with MPI_Pcontrol.
 *
 * Level 1 opens it on the calling rank, and 0 or -1 closes it. Other levels, and a level that is in force already, do
 * nothing. It may be opened any number of times, and MPI_Finalize closes it.
 *
 * Ranks start inside, so a program that never opens the region is reported from its start. But the first opening in
 * the job voids all that went before, on every rank: from then on a rank is inside only after it has opened the region
 * itself. The region's length is the longest time that any rank spent inside. */
#ifndef RMASIM_ENGINE_REGION_H
#define RMASIM_ENGINE_REGION_H

#include "command/command.h"

/* A command's `compute` went before it: that of an opening is outside, and that of a closing inside. */
static inline bool region_opens(const command_t *command)
{
    return command->kind == COMMAND_REGION && command->level == 1;
}

static inline bool region_closes(const command_t *command)
{
    return command->kind == COMMAND_REGION && (command->level == 0 || command->level == -1);
}

#endif
