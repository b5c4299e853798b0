/* Turns the signals that end a sweep into an error, within the default main loop. */
#ifndef RMASIM_SWEEP_INTERRUPT_H
#define RMASIM_SWEEP_INTERRUPT_H

#include "base/error.h"

/* Between these two calls, a signal ends the main loop's iteration instead of the process. The second returns false
 * if there was one, with an error whose code is 128 + the signal. */
void sweep_interrupts_catch(void);
bool sweep_interrupts_release(GError **error);

/* How many have come. */
int sweep_interrupts(void);

#endif
