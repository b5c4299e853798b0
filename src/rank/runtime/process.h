/* The rank's half of the carrier that runs it as a process: see carrier/carrier.h. It fills in the runtime's roster,
 * channel and rank when the library is loaded, also in a script or a child of a rank. */
#ifndef RMASIM_RANK_RUNTIME_PROCESS_H
#define RMASIM_RANK_RUNTIME_PROCESS_H

#include "command/command.h"

/* Maps a stretch of the shared file, at `address` unless that is NULL. Returns NULL on failure. */
void *process_map(void *address, shared_span_t span, bool writable);

/* For MPI_Init: makes this process the one whose memory the engine reaches. Fails if another has been. */
bool process_claim_rank(void);

/* Hands the turn to the engine, and returns with the next. The engine leaves the rank's memory alone from then until
 * process_run_on, so that the rank can take its mail. */
void process_stop(void);
void process_run_on(void);

#endif
