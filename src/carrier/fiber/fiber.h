/* Runs all ranks as fibers in the program's own process, into which the engine is loaded too. */
#ifndef RMASIM_CARRIER_FIBER_FIBER_H
#define RMASIM_CARRIER_FIBER_FIBER_H

#include "carrier/carrier.h"
#include "command/fibers.h"

/* Replaces this process with the program at `path`, which libfibers.so keeps from starting. Instead it loads the
 * engine, and calls that with `arguments`. Returns only on failure. */
bool fibers_enter_program(const program_t *program, const char *path, int ranks, bool measures, bool folds,
                          char **arguments, GError **error);

/* For that engine. No rank starts yet. A process may have one such carrier at a time. */
carrier_t *carrier_of_fibers(const fiber_program_t *loaded, int ranks, GError **error);

#endif
