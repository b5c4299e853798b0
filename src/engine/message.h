/* Messages between ranks, and who pays for them.
 *
 *   source's CPU      source's NIC      links        destination
 *   message_post ---> staging delay --> transfer --> BY_NIC:      the handler runs on arrival
 *   message_emit ---'                                BY_ATOMICS:  ...after the NIC's atomics unit
 *                                                    BY_SOFTWARE: ...once progress.mode's server gets to it
 *
 * To post a message is to send it from software, and to emit one is to send it from the NIC. To serve one is to run its
 * handler.
 *
 * Under shm.memory=host, software passes messages to other ranks of its host through shared memory, unless the host has
 * a loopback link. They have only latency on their way, and the destination's CPU fetches their bytes as it serves
 * them.
 *
 * A handler changes only the destination's state, and the destination resumes after it. Messages that one rank posts to
 * another with one handling arrive in order, and so do those that it emits. */
#ifndef RMASIM_ENGINE_MESSAGE_H
#define RMASIM_ENGINE_MESSAGE_H

#include "engine/actor.h"

typedef enum { BY_NIC, BY_ATOMICS, BY_SOFTWARE } handling_t;
typedef void (*message_handler_t)(message_t *message);

/* What tells a message from others of its kind, besides its size and its times. */
typedef struct {
    void *subject;
    int rank, variant;
} message_gist_t;

/* For a kind of message for software that sets out with no delays, and that nothing points to while it waits at a link
 * or in an inbox: see backlog.h. */
typedef struct {
    message_gist_t (*dissolve)(message_t *message); /* and frees it */
    message_t *(*rebuild)(message_gist_t gist);     /* with its two ends, its handler and `answers` */
} message_kind_t;

/* It is the first member of whatever it carries. The handler frees it, or sends it on. */
struct message {
    transfer_t transfer;
    actor_t *from, *to;
    message_handler_t handler;
    message_handler_t on_sent; /* NULL, or runs at the source once the buffer is free; cleared then */
    message_t *next;
    simtime_t arrived, served_before; /* in an inbox: since when, and the destination's `served` then */
    simtime_t stream_time;            /* of the destination's copy of data that was streamed */
    delays_t delays;
    const message_kind_t *kind; /* NULL if it must stay whole */
    int32_t atomics;            /* operations for the atomics unit */
    uint16_t thread;            /* of the command that made it */
    uint8_t handling;           /* handling_t */
    bool answers : 1;           /* so its destination has only itself to blame for serving it late */
    bool is_local : 1;          /* inside one host */
    bool is_flag : 1;           /* see message_flag */
    bool is_posted : 1;         /* by software, on its latest way */
    bool is_large : 1;          /* for a sender that has two pools */
};

/* A control message: it carries nothing but a pointer to what it is about. */
typedef struct {
    message_t message;
    void *subject;
} control_t;

/* The objects of POOL_MESSAGE. */
enum { SMALL_MESSAGE_BYTES = sizeof(message_t) + 64 };

static inline void message_init(message_t *message, actor_t *from, actor_t *to)
{
    message->from = from;
    message->to = to;
    message->on_sent = NULL;
    message->delays = (delays_t){0};
    message->kind = NULL;
    message->handling = BY_NIC;
    message->atomics = 1;
    message->thread = from->order.command.thread;
    message->stream_time = 0;
    message->answers = message->is_flag = false;
    const job_t *job = from->job;
    message->is_local = job_same_host(job, from->rank, (int)(to - job->actors));
}

static inline message_t *message_rebuild(const message_kind_t *kind, message_gist_t gist, uint16_t thread)
{
    message_t *message = kind->rebuild(gist);
    message->kind = kind;
    message->handling = BY_SOFTWARE;
    message->thread = thread;
    return message;
}

control_t *control_new(actor_t *from, actor_t *to, void *subject);
void control_free(control_t *control);

/* The source's software sends it, after the time that this costs. */
void message_post(message_t *message, int64_t bytes, handling_t handling, message_handler_t handler);

/* The source sets a flag in its host's memory, which the destination's software polls. It costs no send or receive. */
void message_flag(message_t *message, message_handler_t handler);

/* The source's NIC, which has just served it, sends it. */
void message_emit(message_t *message, int64_t bytes, handling_t handling, message_handler_t handler);

/* Swaps source and destination. */
void message_turn(message_t *message);

/* From a handler: sends it back, by software and for software if software served it, and else from NIC to NIC. */
void message_answer(message_t *message, int64_t bytes, message_handler_t handler);

/* The same with the data of a rendezvous. Inside a host, the sender copies that while the receiver takes it out. */
void message_answer_in_bulk(message_t *message, int64_t bytes, message_handler_t handler);

/* From the handler of a get that the NIC serves: answers with the data, at the costs of an RDMA read. */
void message_answer_read(message_t *message, int64_t bytes, message_handler_t handler);

/* Nothing is sent: the destination sees a change in its host's memory at that time. */
void message_appear_at(message_t *message, simtime_t time, message_handler_t handler);

/* Whether it goes through shared memory if it is for software. */
bool message_uses_shared_memory(const message_t *message);

/* Spend the time of copying eager data: into a message, and out of one at its destination. */
void message_charge_copy(const message_t *message, actor_t *actor, int64_t bytes);
void message_charge_copy_out(const message_t *message, int64_t bytes);

/* For network_config_t. */
void message_prepare_arrival(const transfer_t *transfer);
transfer_t *message_shrink(transfer_t *transfer);

/* Serves the first message of the inbox. */
void message_serve_next(actor_t *actor);

/* Takes an object from one of the job's pools. */
static inline void *job_take(job_t *job, job_pool_t pool, size_t size)
{
    job->pools[pool].object_size = size;
    return pool_take(&job->pools[pool]);
}

#endif
