/* Starts the ranks' processes. They are the engine's children, and die with it. */
#ifndef RMASIM_CARRIER_PROCESS_LAUNCH_H
#define RMASIM_CARRIER_PROCESS_LAUNCH_H

#include "carrier/process/process.h"

/* Sets each process's `child`, also if it fails on a later one. */
bool launch_ranks(processes_t *all, const program_t *program, GError **error);

#endif
