/* The signals that take control away from a fiber: its crashes, a timer, and the trap after a single step. */
#ifndef RMASIM_CARRIER_FIBER_SIGNALS_H
#define RMASIM_CARRIER_FIBER_SIGNALS_H

#include "carrier/fiber/state.h"

bool signals_install(GError **error);

/* It may be called twice. */
void signals_uninstall(void);

/* Has the fiber that is about to run paused after half that time at the earliest, or never for 0. */
void signals_pause_after(int64_t now, long timeout_ns);

/* Whether other ranks may run while the fiber is at that instruction. */
bool signals_may_pause(const fiber_t *fiber, uint64_t instruction);

/* Runs one instruction of a fiber that a signal has paused, in no CPU time. Returns whether it is paused so again. */
bool signals_step(fiber_t *fiber);

/* As the carrier's `copy`. */
bool signals_guard_copy(int rank, direction_t direction, const piece_t *pieces, size_t count);

#endif
