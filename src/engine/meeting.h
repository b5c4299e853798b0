/* What the members of one collective call share.
 *
 * Schedules time a collective with messages that have sizes but no contents. The data waits here, and a rank takes its
 * result when its schedule ends, by when everything that it depends on has been given. So reductions combine in rank
 * order, and no algorithm changes a program's results. */
#ifndef RMASIM_ENGINE_MEETING_H
#define RMASIM_ENGINE_MEETING_H

#include "engine/communicator.h"

typedef struct {
    void *data;
    int64_t bytes;
} offering_t;

typedef struct {
    comm_t *comm;
    int size;
    int32_t sequence;
    command_t first; /* of the member that came first, which the others must agree with */
    int first_rank;
    int left, combined;
    guint8 *present; /* by rank */
    offering_t *offerings;
    void *scratch; /* for g_free */
    void *product;
    GDestroyNotify release_product;
} meeting_t;

/* Enters the member's next meeting with the current command. Ends the run and returns NULL if others came with a
 * different one. */
meeting_t *meeting_enter(actor_t *actor, membership_t *membership);

/* The meeting ends when all have left. */
void meeting_leave(meeting_t *meeting);

/* Keeps `product` until then. */
void meeting_hold(meeting_t *meeting, void *product, GDestroyNotify release);

/* Takes the current command's data. */
void meeting_offer(meeting_t *meeting, actor_t *actor, int rank);

/* Writes that member's result at `address`. `counts` is its command's list, or NULL. */
void meeting_deliver(meeting_t *meeting, actor_t *actor, int rank, uint64_t address, const int64_t *counts);

/* Names the members that have not come to the member's latest meeting. Returns false if all have. */
bool meeting_explain(const membership_t *membership, GString *text);

#endif
