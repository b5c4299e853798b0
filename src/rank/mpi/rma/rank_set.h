/* A set of ranks, whose memory and time follow its members and not the number of ranks. All 0 is the empty set. */
#ifndef RMASIM_RANK_MPI_RMA_RANK_SET_H
#define RMASIM_RANK_MPI_RMA_RANK_SET_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t *slots; /* a hash table of rank + 1, probed linearly, at most half full */
    uint32_t capacity;
    uint32_t count;
} rank_set_t;

bool rank_set_has(const rank_set_t *set, int rank);
void rank_set_add(rank_set_t *set, int rank);

/* Returns whether it was a member. */
bool rank_set_remove(rank_set_t *set, int rank);

/* Returns whether it had any member. */
bool rank_set_clear(rank_set_t *set);

/* A member, of a set that is not empty. */
int rank_set_lowest(const rank_set_t *set);

void rank_set_destroy(rank_set_t *set);

#endif
