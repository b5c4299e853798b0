/* Which of this machine's cores a run uses while its ranks take turns.
 *
 * All ranks keep to one core, because to wake a process on an idle one takes several times as long. The engine shares
 * that core, and then each turn takes two process switches. Or it spins on a spare core, where its caches stay warm,
 * while the rank that has just stopped wakes the one that is likely to be next: one switch, beside the engine's work.
 * That pays only while nothing else wants the two cores.
 *
 * Ranks whose computation is measured may use all cores, unless they are confined to fewer. They gather on one, with
 * the engine, only while none of them computes for long. */
#ifndef RMASIM_CARRIER_PROCESS_AFFINITY_H
#define RMASIM_CARRIER_PROCESS_AFFINITY_H

#include "carrier/process/process.h"

/* Before the other functions, for each run. */
void affinity_begin(cores_t share);
int affinity_core_count(void);

/* Moves this process, and so the ranks that it will start, to a core that no other simulation has. With none left, the
 * kernel chooses. */
void affinity_choose_core(void);

/* Call it before each turn. Returns whether the engine is now on a spare core. */
bool affinity_count_turn(process_t *process, bool last_turn);

/* The rank has been running for long: lets it, and those after it, use their cores, which may have changed. */
void affinity_scatter(process_t *process);

#endif
