/* Tells whether a process is in a loop that only another process can end, as `while (!*flag);` is.
 *
 * It is stepped as by a debugger until it is back at the same instruction. If its registers and its stack are then as
 * they were, it will go round for ever. This needs x86-64 and ptrace; without them no loop is recognized. */
#ifndef RMASIM_CARRIER_PROCESS_STEPPING_H
#define RMASIM_CARRIER_PROCESS_STEPPING_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;  /* 0 if none is held */
    int signal; /* that it was about to get */
} stepping_t;

/* Stops the process until stepping_release. */
bool stepping_hold(stepping_t *held, pid_t pid);
bool stepping_is_spinning(stepping_t *held);
void stepping_release(stepping_t *held);

#endif
