/* Two-sided messages, for the program and for collectives.
 *
 *   eager                eager and synchronous    rendezvous               single copy, inside a host
 *   S --- data ---> R    S ---- data ----> R      S ---- envelope ---> R   S -- envelope --> R
 *                        S <---- ack ----- R      S <- clear-to-send - R                     R copies from S's buffer
 *                                                 S ------ data -----> R   S <---- ack ----- R
 *
 * R answers an envelope once a receive matches it.
 * A send is complete when its data has left or its ack is back, a receive when the data is in place. */
#ifndef RMASIM_ENGINE_MATCHING_H
#define RMASIM_ENGINE_MATCHING_H

#include "engine/message.h"
#include "engine/request.h"

typedef struct envelope envelope_t;

/* The part that a send and a receive have in common. */
struct envelope {
    match_entry_t entry; /* for the receiver's queue of posted receives, or of unexpected messages */
    bool sends;
    bool is_flag;   /* see message_flag */
    bool is_lent;   /* a send's `data` is still a loan_t */
    int partner;    /* the world rank at the other end, or NO_RANK */
    uint32_t label; /* of its order */
    actor_t *owner;
    int64_t bytes, blocks;
    /* Called at the owner on completion. `outcome` is NULL for a send that was not cancelled. */
    void (*on_complete)(envelope_t *envelope, const delays_t *delays, const completion_t *outcome);
    ticket_t ticket; /* these two are for on_complete */
    void *subject;
};

typedef struct {
    message_t message;
    envelope_t envelope;
    void *data;
    struct receive *receive;
    bool rendezvous, wants_ack, completes_late;
    bool queued, set_aside; /* as unexpected; by a matched probe */
    bool cancelling;        /* a request to withdraw it is under way, and owns it */
    bool delivered, is_withdrawn;
} send_t;

typedef struct receive {
    envelope_t envelope;
    uint64_t buffer;
    simtime_t posted;  /* when it counts as posted, for a sender that waits */
    int32_t late_rank; /* who made it that late */
} receive_t;

/* Both take the envelope's contents from `model`. A send takes `data`, and knows FLAG_SYNCHRONOUS and FLAG_BUFFERED. */
void matching_send(const envelope_t *model, const delays_t *delays, void *data, uint32_t flags);
/* `send` is NULL, or one that matching_take gave. `delays` is NULL, or says who kept the receive from being posted. */
void matching_receive(const envelope_t *model, const delays_t *delays, uint64_t buffer, send_t *send);

/* The first unexpected message that fits, or NULL. */
send_t *matching_find(actor_t *actor, const address_t *address);
/* Tells the observers that the receive or the probe with that label has found it. */
void matching_tell(const send_t *send, uint32_t label);
/* Hides it from other receives. */
void matching_take(send_t *send);

/* Completes an unmatched send or receive as cancelled, if it can still be withdrawn. */
void matching_cancel(envelope_t *envelope);

void matching_explain(const envelope_t *envelope, GString *text);

#endif
