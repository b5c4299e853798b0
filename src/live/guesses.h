/* The commands of a loop in which the rank has guessed that its fetches bring nothing new: see rank/mpi/rma/spin.h.
 *
 * They run as they are until a guess is wrong. The rest wait, and what the rank does next decides their fate:
 *
 *   it stops for a later turn's value, and leaves the loop    they are dropped: it would have left at the change
 *   it stops for that value, and the loop goes on             they run after all: the loop may be counting its turns
 *   it leaves the loop without stopping                       likewise
 */
#ifndef RMASIM_LIVE_GUESSES_H
#define RMASIM_LIVE_GUESSES_H

#include "engine/source.h"

/* All 0 is the state at the start. */
typedef struct {
    GQueue waiting, owed; /* of order_t */
    bool wrong, forced;   /* a guess was wrong; but the rank has left the loop without hearing of it */
    bool in_turn;         /* between a fetch and its flush */
    bool polls;           /* the loop looks for messages or completions too */
    bool rank_stops;      /* for the last command that was taken from it */
    int turns_since_wrong;
    uint64_t address;
    char value[MAX_GUESSED_BYTES];
} guesses_t;

void guesses_clear(guesses_t *guesses);

/* Gives the next command to run. If it returns false, take one from the rank and offer it. */
bool guesses_next(guesses_t *guesses, const reply_t *reply, order_t *order_p);

/* Returns whether it keeps the order, which otherwise runs at once. */
bool guesses_offer(guesses_t *guesses, const order_t *order);

/* For every write to the rank's memory. */
void guesses_check(guesses_t *guesses, uint64_t address, const void *data, int64_t bytes);

#endif
