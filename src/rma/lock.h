/* Passive-target locks. lock.c and lock_all.c have the calls, which leave the messages to the window's protocol. */
#ifndef RMASIM_RMA_LOCK_H
#define RMASIM_RMA_LOCK_H

#include "rma/lock_protocol.h"

/* Gives a new window the profile's protocol, and that one's state. */
void lock_init_window(window_t *window);

/* Starts to take the lock for that peer. Its operations are held until then. */
void lock_peer(peer_t *peer, bool exclusive);

/* Steps before and after an unlock's flush. They concern the actor's subject, or all its peers if that is NULL. */
bool lock_send_piggybacked_unlocks(actor_t *actor);
bool lock_send_unlocks(actor_t *actor);

/* Says who holds that part's lock. */
void lock_explain_wait(const part_t *target, GString *text);

#endif
