/* Switches between stacks, and looks into a signal's frame. All that depends on the processor is here. */
#ifndef RMASIM_CARRIER_FIBER_CONTEXT_H
#define RMASIM_CARRIER_FIBER_CONTEXT_H

#include "carrier/spin.h"

#include <ucontext.h>

#ifdef __x86_64__
enum { CONTEXT_IS_SUPPORTED = true };
#else
enum { CONTEXT_IS_SUPPORTED = false };
#endif

/* A context is the stack pointer of code that waits in context_switch. A new one calls `begin`, which must not return.
 */
void *context_new(char *stack_top, void (*begin)(void));
void context_switch(void **own_p, void *other);

/* These are for a handler's third argument. */
registers_t context_registers(const ucontext_t *interrupted);
void context_floating(const ucontext_t *interrupted, char floating[FLOATING_BYTES]);

/* Whether the code gets SIGTRAP after each instruction, once the handler has returned. */
void context_set_stepping(ucontext_t *interrupted, bool steps);

#endif
