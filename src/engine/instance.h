/* An instance of a collective: what the members of a communicator share for one collective call.
 *
 * Schedules time a collective with messages that have sizes but no contents. Each member's data, its contribution,
 * waits here. A rank takes its result when its schedule ends, by when every contribution that it depends on has come.
 * So reductions combine in rank order, and no algorithm changes a program's results. */
#ifndef RMASIM_ENGINE_INSTANCE_H
#define RMASIM_ENGINE_INSTANCE_H

#include "engine/communicator.h"
#include "engine/schedule.h"

typedef struct {
    void *data;
    int64_t bytes;
} contribution_t;

typedef struct {
    comm_t *comm;
    int size;
    int32_t sequence;
    command_t first; /* of the member that came first, which the others must agree with */
    int first_rank;
    int left;             /* how many members have */
    int combined;         /* the last contribution that is a reduced prefix */
    guint8 *present;      /* by rank */
    schedule_t *schedule; /* that of the first member, so all follow the same */
    int64_t *counts;      /* that member's list, or NULL */
    contribution_t *contributions;
    void *scratch; /* for g_free */
    void *product; /* what the call makes for all members, such as a communicator */
    GDestroyNotify release_product;
} instance_t;

/* Enters the member's next instance with the current command. Ends the run and returns NULL if others came with a
 * different one. */
instance_t *instance_enter(actor_t *actor, membership_t *membership);

/* The instance ends when all have left. */
void instance_leave(instance_t *instance);

/* Keeps `product` until then. */
void instance_hold(instance_t *instance, void *product, GDestroyNotify release);

/* Takes the current command's data as that member's contribution. */
void instance_contribute(instance_t *instance, actor_t *actor, int rank);

/* Writes that member's result at `address`. `counts` is its command's list, or NULL. */
void instance_deliver(instance_t *instance, actor_t *actor, int rank, uint64_t address, const int64_t *counts);

/* Names the members that have not come to the member's latest instance. Returns false if all have. */
bool instance_explain(const membership_t *membership, GString *text);

#endif
