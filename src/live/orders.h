/* Takes a rank's commands from its queue, and does those that only concern the source. */
#ifndef RMASIM_LIVE_ORDERS_H
#define RMASIM_LIVE_ORDERS_H

#include "live/rank.h"

/* The queue must not be empty. */
bool orders_take(rank_t *rank, order_t *order_p, GError **error);

/* For a command with TRAIT_HOUSEKEEPING. It answers in the rank's reply, and frees the order. */
bool orders_keep_house(rank_t *rank, order_t *order, GError **error);

/* Takes what a dead rank has left in its queue, to learn its last call. */
void orders_drain(rank_t *rank);

/* Blames the rank, and returns false. */
bool orders_fail(rank_t *rank, GError **error, const char *cause);

void orders_free(order_t *order);

#endif
