/* Numbers for the places from which the program calls MPI. */
#ifndef RMASIM_RANK_RUNTIME_SITES_H
#define RMASIM_RANK_RUNTIME_SITES_H

#include <stddef.h>
#include <stdint.h>

enum { FIRST_SITE_SLOTS = 32 };

typedef struct {
    uintptr_t address; /* 0 in a free slot */
    uint16_t number;
} site_t;

/* An open hash table, at most half full. It starts beside the runtime's other data, which saves touching a page. */
typedef struct {
    site_t *slots;
    size_t slot_count;
    uint16_t count;
    site_t first_slots[FIRST_SITE_SLOTS];
} sites_t;

/* The number of the current call's site. The engine is told of each new one. Where a language's binding library made
 * the call, the site is its caller's. */
uint32_t sites_number(void *return_address);

#endif
