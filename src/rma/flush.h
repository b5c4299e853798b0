/* Completing operations, for a flush and for every call that ends an epoch. */
#ifndef RMASIM_RMA_FLUSH_H
#define RMASIM_RMA_FLUSH_H

#include "rma/sync.h"

/* Sends what the peer has held back, if anything: its deferred lock request and its fragment, with `action`. A
 * SYNC_FLUSH is left out unless software owes one. The peer's lock must not be under way. */
void flush_peer(peer_t *peer, sync_action_t action);

/* Steps. They concern the command's peer if it has one, and else the whole window. */
bool flush_await_grants(actor_t *actor);
bool flush_send(actor_t *actor);
bool flush_await(actor_t *actor);

/* Counts the writes that no answer confirms as complete, where the targets see to that themselves. */
void flush_forget_unconfirmed(part_t *origin);

void flush_explain(const actor_t *actor, GString *text);
/* For a call that flushes, and then meets the other ranks. */
void flush_explain_or_meet(const actor_t *actor, GString *text);

#endif
