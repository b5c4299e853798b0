/* Passes control between the engine and a fiber. carrier.h describes the functions that take the carrier. */
#ifndef RMASIM_CARRIER_FIBER_TURNS_H
#define RMASIM_CARRIER_FIBER_TURNS_H

#include "carrier/fiber/state.h"

void fiber_resume(carrier_t *carrier, int rank, bool last_turn);
awaited_t fiber_await(carrier_t *carrier, int rank, long timeout_ns);
bool fiber_await_exit(carrier_t *carrier, int rank);

/* Puts its variables and its frames in place. */
void fiber_move_in(fiber_t *fiber);

/* Runs a fiber that is in its turn until it comes back. It is paused after about `timeout_ns`, unless that is 0. */
void fiber_run(fiber_t *fiber, long timeout_ns);

/* Whether it is the first of a function in fiber_services_t. */
bool fiber_is_service(uint64_t instruction);

/* For the running fiber: goes back to the engine, and returns when it is next run. */
void fiber_leave(fiber_state_t state);

/* Likewise, for good. The failure need not have its rank. */
_Noreturn void fiber_fail(failure_t failure);

#endif
