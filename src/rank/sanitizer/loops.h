/* Reads the program's code to find the loops that wait with MPI_Win_sync. It knows x86-64 alone. */
#ifndef RMASIM_RANK_SANITIZER_LOOPS_H
#define RMASIM_RANK_SANITIZER_LOOPS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_LOADS_IN_LOOP = 16 };

/* Learns the imports of the modules that are loaded. */
void loops_open(void);

/* Follows the code from `pc` to the nearest calls of MPI_Win_sync, and from each the shortest way round to it again. No
 * way may pass a call that a waiting loop has no use for. Gives the loads of those loops, by the addresses that their
 * hooks return to, and returns how many there are. */
int loops_find_waiting_loads(uintptr_t pc, uintptr_t loads[MAX_LOADS_IN_LOOP]);

/* Whether the load before `pc` is on the shortest way through its function, and such a loop calls that function. */
bool loops_caller_waits(uintptr_t pc, uintptr_t return_address);

#endif
