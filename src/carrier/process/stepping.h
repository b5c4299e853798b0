/* Holds a process as a debugger does, and steps it for spin.h. Holding needs ptrace, and stepping x86-64 too. */
#ifndef RMASIM_CARRIER_PROCESS_STEPPING_H
#define RMASIM_CARRIER_PROCESS_STEPPING_H

#include "carrier/carrier.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;  /* 0 if none is held */
    int signal; /* that it was about to get */
} stepping_t;

/* Stops the process until stepping_release. */
bool stepping_hold(stepping_t *held, pid_t pid);
spin_t stepping_probe(stepping_t *held, int most_steps);
void stepping_release(stepping_t *held);

#endif
