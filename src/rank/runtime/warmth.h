/* A rank on a core of its own finds its data in the caches after a call. Here other ranks have used the core meanwhile.
 * So before a short burst of computation is measured, the rank's memory is fetched again, if there is little of it. */
#ifndef RMASIM_RANK_RUNTIME_WARMTH_H
#define RMASIM_RANK_RUNTIME_WARMTH_H

#include <stdint.h>

enum { WARMED_MAPPINGS = 4 };

typedef struct {
    const char *start;
    int64_t bytes;
} range_t;

typedef struct {
    range_t data, heap, mappings[WARMED_MAPPINGS];
    const char *stack_top;
    unsigned mapped;
    int64_t recent_ns; /* of the short bursts between two stops */
    int64_t since_stop_ns;
} warmth_t;

/* Before the program can have allocated anything. */
void warmth_init(const char *stack_top);

/* Of a window, or of MPI_Alloc_mem. It need not stay mapped. */
void warmth_note_mapping(const void *start, int64_t bytes);

/* After a stop. */
void warmth_restore(void);

#endif
