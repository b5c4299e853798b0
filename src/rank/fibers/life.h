/* A rank from its constructors to its exit, as libc would run a process. */
#ifndef RMASIM_RANK_FIBERS_LIFE_H
#define RMASIM_RANK_FIBERS_LIFE_H

#include "command/fibers.h"

typedef int main_t(int argc, char **argv, char **environment);

_Noreturn void life_run(const fiber_start_t *start, main_t *program_main);

#endif
