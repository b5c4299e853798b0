/* A set of ranks, whose memory and time follow its members and not the number of ranks. All 0 is the empty set. */
#ifndef RMASIM_COMMAND_PEER_SET_H
#define RMASIM_COMMAND_PEER_SET_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t *slots; /* a hash table of rank + 1, probed linearly, at most half full */
    uint32_t capacity;
    uint32_t count;
} peer_set_t;

bool peer_set_has(const peer_set_t *set, int rank);

/* Fails if memory is short. */
__attribute__((warn_unused_result)) bool peer_set_add(peer_set_t *set, int rank);

/* Returns whether it was a member. */
bool peer_set_remove(peer_set_t *set, int rank);

/* Returns whether it had any member. */
bool peer_set_clear(peer_set_t *set);

/* A member, of a set that is not empty. */
int peer_set_lowest(const peer_set_t *set);

void peer_set_destroy(peer_set_t *set);

#endif
