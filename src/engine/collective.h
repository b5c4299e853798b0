/* Runs a collective's schedule for one rank, as two-sided messages. */
#ifndef RMASIM_ENGINE_COLLECTIVE_H
#define RMASIM_ENGINE_COLLECTIVE_H

#include "engine/instance.h"

void collective_install(job_t *job);

/* The messages of a collective that the MPI library runs for itself, with no data. The current command's request
 * completes when they are done, or else they are due. `late` names the wait for the other members. */
void collective_time(actor_t *actor, membership_t *membership, command_kind_t kind, int64_t bytes, wait_t late);

/* Likewise, as one collective among the members on each host. All members must call it. */
void collective_time_on_hosts(actor_t *actor, membership_t *membership, command_kind_t kind, int64_t bytes,
                              wait_t late);

/* For any command that waits in a collective. */
void collective_explain(const actor_t *actor, GString *text);

#endif
