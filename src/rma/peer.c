#include "rma/peer.h"

#include "engine/message.h"

peer_t *peer_get(part_t *origin, part_t *target)
{
    peer_t *peer = peer_lookup(origin, target);
    if (peer)
        return peer;
    peer = job_take(origin->window->job, POOL_PEER, sizeof *peer);
    *peer = (peer_t){.ranks = {NULL, origin->membership.rank, target->membership.rank},
                     .link.data = peer,
                     .origin = origin,
                     .target = target};
    pairs_add(&origin->window->peers, &peer->ranks);
    g_queue_push_tail_link(&origin->peers, &peer->link);
    return peer;
}

void peer_free_if_idle(peer_t *peer)
{
    if (peer->pending || peer->pending_local || peer->users || peer->locked || peer->holds || peer->fragment_bytes ||
        peer->applied < peer->launched || peer->access != ACCESS_OPEN)
        return;
    part_t *origin = peer->origin;
    pairs_remove(&origin->window->peers, &peer->ranks);
    g_queue_unlink(&origin->peers, &peer->link);
    pool_give(&origin->window->job->pools[POOL_PEER], peer);
}

void peer_add_pending(peer_t *peer, int64_t remote, int64_t local)
{
    peer->pending += remote;
    peer->origin->pending += remote;
    peer->pending_local += local;
    peer->origin->pending_local += local;
    if (peer->pending == 0)
        peer->accumulate_path = PATH_NONE;
}

void peer_set_access(peer_t *peer, access_t access)
{
    peer->origin->locks_requested += (access == ACCESS_REQUESTED) - (peer->access == ACCESS_REQUESTED);
    peer->access = access;
}
