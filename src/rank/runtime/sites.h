/* Numbers for the paths by which the program calls MPI. */
#ifndef RMASIM_RANK_RUNTIME_SITES_H
#define RMASIM_RANK_RUNTIME_SITES_H

#include "stack/walk.h"

enum { FIRST_SITE_SLOTS = 32 };

typedef struct {
    uint64_t id;     /* as in stack_path_t */
    uint32_t number; /* 0 in a free slot */
} site_t;

/* An open hash table, at most half full. It starts beside the runtime's other data, which saves touching a page. */
typedef struct {
    site_t *slots;
    uint32_t slot_count, count;
    site_t first_slots[FIRST_SITE_SLOTS];
} sites_t;

/* The number of the site of this thread's current call. The engine is told of each new one. */
uint32_t sites_number(void *return_address);

/* The same in two steps, of which another thread may take the second. */
void sites_find_path(stack_path_t *path, void *return_address);
uint32_t sites_number_path(const stack_path_t *path);

#endif
