/* A peer is what an origin has going on with one target. It exists only while there is something, so no part has a
 * table of all ranks, and a flush of all targets visits only those in use.
 *
 * An operation is launched when the origin issues it, applied when it has taken effect at the target, and pending until
 * the origin knows that. It is held while it waits at the origin for a lock or a post. A fragment is the operations
 * that the origin has gathered for one message. */
#ifndef RMASIM_RMA_PEER_H
#define RMASIM_RMA_PEER_H

#include "rma/window.h"

typedef struct operation operation_t;
typedef struct sync_message sync_message_t;

typedef enum {
    ACCESS_OPEN,
    ACCESS_DEFERRED, /* the lock will be asked for together with the first operations */
    ACCESS_REQUESTED /* operations are held until it is granted, or until the target has posted */
} access_t;

/* How an operation travels. Accumulates keep their order within one path. */
typedef enum {
    PATH_NONE,
    PATH_DIRECT,    /* loads and stores inside a host */
    PATH_NIC,       /* RDMA, or the NIC's atomics */
    PATH_SOFTWARE,  /* a message that the target's software serves */
    PATH_HANDSHAKE, /* likewise, after a round trip that announces it */
    PATH_EXCHANGE,  /* likewise, and that round trip announces its large result too */
    PATH_ORIGIN     /* lock, get, reduce, put */
} path_t;

typedef struct {
    operation_t *first, *last;
} operation_list_t;

typedef struct {
    pair_t ranks; /* in its window's peers */
    GList link;   /* in its origin's */
    part_t *origin, *target;
    int64_t pending, pending_local; /* not yet complete at the target, or at the origin */
    int64_t unconfirmed;            /* pending writes that get no answer of their own, and that no flush covers yet */
    bool unflushed;                 /* software has been sent something since the last flush request */
    int64_t launched, applied;      /* a flush request waits at the target until these are level */
    sync_message_t *postponed;      /* such requests */
    int users;                      /* control messages and commands that point to it */
    path_t accumulate_path;

    access_t access;
    bool locked, holds, exclusive; /* in a lock epoch; with a real lock, held or to come; of that kind */
    operation_list_t held, fragment;
    int64_t fragment_bytes;
} peer_t;

static inline peer_t *peer_lookup(const part_t *origin, const part_t *target)
{
    const window_t *window = origin->window;
    return pairs_find(&window->peers, origin->membership.rank, (int)(target - window->parts));
}

peer_t *peer_get(part_t *origin, part_t *target);

/* Frees it if nothing is going on any more. */
void peer_free_if_idle(peer_t *peer);

void peer_add_pending(peer_t *peer, int64_t remote, int64_t local);
void peer_set_access(peer_t *peer, access_t access);

#endif
