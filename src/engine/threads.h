/* Commands of a rank's threads, which may wait at the same time.
 *
 * A rank has one stream of commands and one CPU. A command that names a thread begins like any other. But where it
 * would wait, it is parked: it counts as done, the stream goes on, and its remaining steps are taken whenever they can
 * be. COMMAND_THREAD_WAIT waits for a parked command, and gives its reply. A thread's computation or sleep is parked
 * too, and takes none of the rank's CPU. */
#ifndef RMASIM_ENGINE_THREADS_H
#define RMASIM_ENGINE_THREADS_H

#include "engine/actor.h"

void threads_install(job_t *job);

/* The steps of the current command, which names a thread. `steps` are those of its plan. */
const step_t *threads_begin(actor_t *actor, const step_t *steps);

/* Takes over the rest of the current command, whose step has to wait. */
void threads_park(actor_t *actor);

/* Takes one step of a parked command, or serves one message for it. Returns false if there is nothing to do. */
bool threads_advance(actor_t *actor);

bool threads_have_finished(const actor_t *actor);

/* actor_end_due for a command that is not the current one. */
reply_t *threads_end_due(actor_t *actor, unsigned thread);

#endif
