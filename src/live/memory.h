/* A rank's memory, as the engine reaches it.
 *
 * Windows and MPI_Alloc_mem are mapped in the engine too. The rest may take a system call for each access, which costs
 * as much as many messages do, so small writes wait as mail that the rank applies when it resumes. */
#ifndef RMASIM_LIVE_MEMORY_H
#define RMASIM_LIVE_MEMORY_H

#include "engine/source.h"
#include "live/rank.h"

void memory_init(rank_t *rank);
void memory_clear(rank_t *rank);

/* The rank has mapped the span at that address. These fail if it cannot have. */
bool memory_map(rank_t *rank, arena_t *arena, uint64_t address, shared_span_t span);
bool memory_unmap(rank_t *rank, arena_t *arena, uint64_t address);

/* As in source_memory_t. */
bool memory_read(rank_t *rank, place_t place, void *packed, int64_t bytes);
bool memory_write(rank_t *rank, place_t place, const void *packed, int64_t bytes, bool exposed);

bool memory_read_spot(spot_t spot, void *copy);

/* The rank's address for the engine's, or for another rank's. It is 0 if the rank has not mapped that memory. */
uint64_t memory_address_of(const rank_t *rank, const char *mapped);
uint64_t memory_address_in(const rank_t *rank, spot_t spot);

/* Moves waiting writes, and then completions, to the rank's channel. Returns whether some did not fit. */
bool memory_fill_mail(rank_t *rank);

#endif
