/* The engine's side of resuming a process, waiting for it, and noticing its death. carrier.h describes the functions.
 */
#ifndef RMASIM_CARRIER_PROCESS_TURNS_H
#define RMASIM_CARRIER_PROCESS_TURNS_H

#include "carrier/process/process.h"

/* Watches the deaths of these processes, which must have started. */
void turns_watch(process_t *processes, int count);

void turns_resume(carrier_t *carrier, int rank, bool last_turn);
awaited_t turns_await(carrier_t *carrier, int rank, long timeout_ns);
bool turns_await_exit(carrier_t *carrier, int rank);
void turns_expect(carrier_t *carrier, int rank, simtime_t time);
bool turns_memory_rests(carrier_t *carrier, int rank);
const failure_t *turns_first_failure(carrier_t *carrier);
void turns_end(carrier_t *carrier);

#endif
