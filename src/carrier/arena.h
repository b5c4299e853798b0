/* The file in memory that the engine shares with the ranks. It has no name, so it is gone with the last process. */
#ifndef RMASIM_CARRIER_ARENA_H
#define RMASIM_CARRIER_ARENA_H

#include "base/error.h"
#include "command/command.h"

typedef struct arena arena_t;

/* Zeroed memory. No offset is ever given out twice. */
typedef struct {
    shared_span_t span;
    char *memory;
    int references;
} block_t;

arena_t *arena_new(GError **error);
void arena_free(arena_t *arena);

/* By which the user's other processes open it, for g_free. */
char *arena_path(const arena_t *arena);

/* For ranks inside this process: later blocks are plain memory, which is quicker to get. */
void arena_keep_private(arena_t *arena);

/* Returns a block with one reference, or NULL if memory or mappings are short. The first is at offset 0. */
block_t *arena_allocate(arena_t *arena, int64_t bytes);
void arena_release(arena_t *arena, block_t *block);

/* The block that holds the whole span, or NULL. */
block_t *arena_find(const arena_t *arena, shared_span_t span);

/* Whether a block that the program can do without should be left to its own heap. */
bool arena_is_crowded(const arena_t *arena);

#endif
