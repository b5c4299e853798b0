/* The rank's library as one of many ranks in a process: see command/fibers.h. */
#ifndef RMASIM_RANK_RUNTIME_FIBER_H
#define RMASIM_RANK_RUNTIME_FIBER_H

#include "command/fibers.h"

#include <time.h>

/* Points `runtime` at a new state for that rank. */
void fiber_begin(const fiber_start_t *start);

/* Sleeps in real time. Other ranks may run meanwhile. */
void fiber_sleep(int64_t ns);

/* Ends the run, since the rank does what only a process can. `deed` follows "the program". */
_Noreturn void fiber_give_up(const char *deed);

/* For libfibers.so. */
typedef struct {
    void *state_pointers[2]; /* their addresses. Besides these, only its thread-local variables are a rank's own */
    void (*begin)(const fiber_start_t *start);
    void (*give_up)(const char *deed);
} rank_library_t;

extern __attribute__((visibility("default"))) const rank_library_t rmasim_rank_library;

#endif
