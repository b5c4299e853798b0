/* A put, get or accumulate on its way. */
#ifndef RMASIM_RMA_OPERATION_H
#define RMASIM_RMA_OPERATION_H

#include "engine/message.h"
#include "rma/peer.h"

enum { SMALL_RESULT_BYTES = 16 };

struct operation {
    message_t message; /* its `next` links it in lists */
    peer_t *peer;
    uint8_t kind, element, reduction, path;
    bool accumulates, fetches; /* its kind's traits, which every step asks for */
    bool complete_locally, has_request;
    bool in_fence_epoch;
    bool writes_back;  /* to a cache line that its origin has just got: see direct.c */
    bool is_lent;      /* its `operand` is still a loan_t */
    bool is_unchanged; /* see unchanged.h */
    uint8_t fault;     /* for its request to report */
    ticket_t ticket;
    uint32_t label; /* of its order, until it is applied */
    int64_t bytes, target_blocks, origin_blocks;
    int64_t offset; /* in the target's part, or an address in a dynamic window */
    layout_step_t *steps;
    size_t step_count;
    void *operand, *result; /* for g_free, unless the result is in `small` */
    uint64_t result_address;
    char small[SMALL_RESULT_BYTES];
};

static inline const profile_t *operation_profile(const operation_t *operation)
{
    return operation->peer->origin->window->profile;
}

static inline bool operation_accumulates(const operation_t *operation)
{
    return operation->accumulates;
}

static inline bool operation_fetches(const operation_t *operation)
{
    return operation->fetches;
}

/* The bytes that go to the target. */
static inline int64_t operation_operand_bytes(const operation_t *operation)
{
    if (operation->kind == COMMAND_COMPARE_AND_SWAP)
        return 2 * operation->bytes;
    bool only_reads =
        operation->kind == COMMAND_GET || (operation_accumulates(operation) && operation->reduction == REDUCE_NO_OP);
    return only_reads ? 0 : operation->bytes;
}

/* The bytes that come back. */
static inline int64_t operation_result_bytes(const operation_t *operation)
{
    return operation_fetches(operation) ? operation->bytes : 0;
}

static inline bool operation_combines(const operation_t *operation)
{
    return operation_accumulates(operation) && operation->reduction != REDUCE_NO_OP &&
           operation->reduction != REDUCE_REPLACE;
}

static inline int64_t operation_elements(const operation_t *operation)
{
    return operation->bytes / (int64_t)element_size(operation->element);
}

/* Whether it is complete at its origin only once the target has answered, and not already when its buffer is free. */
static inline bool operation_awaits_answer(const operation_t *operation)
{
    const profile_t *profile = operation_profile(operation);
    bool by_nic = operation->path == PATH_NIC;
    if (operation_fetches(operation))
        return true;
    /* Under flush.local=remote, flush_local waits as a flush does. A fence need not wait for software. */
    if (!operation->has_request || profile->flush_request == REQUEST_AS_FLUSH_LOCAL)
        return profile->flush_local == FLUSH_LOCAL_REMOTE && (by_nic || operation->has_request);
    return profile->flush_request == REQUEST_REMOTE || (profile->flush_request == REQUEST_SOFTWARE && !by_nic);
}

static inline void operation_list_append(operation_list_t *list, operation_t *operation)
{
    operation->message.next = NULL;
    if (list->first)
        list->last->message.next = &operation->message;
    else
        list->first = operation;
    list->last = operation;
}

static inline operation_t *operation_list_take(operation_list_t *list)
{
    operation_t *operation = list->first;
    if (operation)
        list->first = (operation_t *)operation->message.next;
    return operation;
}

/* path.c: which way the profile sends it, once its message has its two ends. */
path_t operation_choose_path(const operation_t *operation);

/* Whether it is direct only by way of the kernel, which copies between the two ranks' memory. */
bool operation_needs_kernel(const operation_t *operation);
/* Whether the NIC has an atomic for this accumulate, be it allowed to use that or not. */
bool operation_suits_atomics(const operation_t *operation);

/* memory.c: does it to the target's memory, all at once, and keeps what it fetches. */
void operation_apply(operation_t *operation);
/* Copies a lent operand, if it has not landed yet. */
void operation_end_loan(operation_t *operation);
/* Writes that into the origin's memory. */
void operation_deliver(operation_t *operation);
/* Both for a get, with a single copy where it can. */
void operation_copy_through(operation_t *operation);

/* operation.c: the origin's buffer is free, or holds the result. */
void operation_complete_locally(operation_t *operation);
/* The origin knows that it is done. Frees it. */
void operation_complete(operation_t *operation);
/* Frees one whose completion a flush will tell. */
void operation_free(operation_t *operation);
/* The CPU time of combining its elements. */
simtime_t operation_reduction_time(const operation_t *operation);
/* Sends it by the NIC's or a software path, or holds it while its peer's access is under way. */
void operation_launch(operation_t *operation);
/* Opens that access, and launches what was held, with the delays of the message that opened it. */
void operation_launch_held(peer_t *peer, const delays_t *delays);
/* At the target: counts one launched operation as applied, and tells those that wait there for it. */
void operation_count_applied(peer_t *peer, bool in_fence_epoch, const delays_t *delays);
/* Tells the observers that it has reached its target's memory. */
void operation_tell_landing(const operation_t *operation);
/* Applies and counts it, and tells them. */
void operation_land(operation_t *operation);

/* rdma.c */
void rdma_launch(operation_t *operation);
/* Makes due the answer to a get that moves no data. */
void rdma_read(const peer_t *peer, int64_t bytes);
/* A step: reads the table of attached regions, if the operation that is the actor's subject needs it. */
bool rdma_look_up(actor_t *actor);

/* software.c: with room for `fragment_capacity` bytes in a fragment, or 0 for a message of its own. */
void software_launch(operation_t *operation, int64_t fragment_capacity);
/* At the target, for one that came in a fragment. */
void software_unpack(operation_t *operation);

/* origin_accumulate.c: the rest of the plan for PATH_ORIGIN, with the operation as the actor's subject. */
extern const step_t origin_accumulate_steps[];

#endif
