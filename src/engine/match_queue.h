/* A rank's posted receives, or its unexpected messages, in the order in which they came.
 *
 * Most searches end at one of the first entries. When one does not, the queue gets an index, until it is empty again.
 */
#ifndef RMASIM_ENGINE_MATCH_QUEUE_H
#define RMASIM_ENGINE_MATCH_QUEUE_H

#include <glib.h>
#include <stdint.h>

/* What a send and a receive must agree on. */
typedef struct {
    int64_t context; /* a communicator's, or its negation for that communicator's collectives */
    int32_t source;  /* a rank of that communicator, or ANY_PEER */
    int32_t tag;
} address_t;

typedef struct match_entry {
    struct match_entry *next, *previous;
    address_t address;
    int64_t number; /* rises along the queue */
} match_entry_t;

typedef enum { MATCH_RECEIVES, MATCH_SENDS } match_side_t;

/* Zeroed, it is empty. It does not own its entries. */
typedef struct {
    match_entry_t *first, *last;
    GTree *index;
} match_queue_t;

void match_queue_clear(match_queue_t *queue);

/* `side` says what the queue holds. Only the addresses of receives have wildcards. */
void match_queue_add(match_queue_t *queue, match_side_t side, match_entry_t *entry);
void match_queue_remove(match_queue_t *queue, match_side_t side, match_entry_t *entry);

/* The first entry that matches an address of the other side, or NULL. */
match_entry_t *match_queue_find(match_queue_t *queue, match_side_t side, const address_t *address);

#endif
