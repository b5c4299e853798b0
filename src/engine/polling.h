/* Polls and reads of the clock.
 *
 * A poll that takes time ends after all other events of its instant, and those of several ranks end in rank order. So
 * what a rank sees does not depend on whether it sent its polls one by one or many at once. */
#ifndef RMASIM_ENGINE_POLLING_H
#define RMASIM_ENGINE_POLLING_H

#include "engine/actor.h"

void polling_install(job_t *job);

/* Ends the current command, a poll with FLAG_OPEN_ENDED, with the first whole poll that reaches `time`. */
void polling_end_at(actor_t *actor, simtime_t time);

/* Whether a poll of that rank that ended just now would have had its turn already. */
bool polling_turn_has_passed(const actor_t *actor);

#endif
