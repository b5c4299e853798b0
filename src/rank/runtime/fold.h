/* Folded memory: the large allocations of all ranks, on the same pages.
 *
 * One rank's allocations lie side by side on those pages, as far as they fit. So a loop over them misses the caches as
 * it would on memory of its own, and its measured time is still right. */
#ifndef RMASIM_RANK_RUNTIME_FOLD_H
#define RMASIM_RANK_RUNTIME_FOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct folded *all;
    int count;
    int64_t next_offset;
} folding_t;

bool fold_takes(size_t bytes);

/* Returns NULL on failure. */
void *fold_map(size_t bytes);

/* Returns false, with nothing done, unless the address is from fold_map. */
bool fold_unmap(void *address);

/* Takes the page faults of all the rank's folded memory now. */
void fold_touch_all(void);

/* For libfold.so. `allocate` returns NULL for memory that stays as it is, and `size` 0. */
typedef struct {
    void *(*allocate)(size_t bytes, const void *caller);
    size_t (*size)(const void *address);
    bool (*release)(void *address);
} folder_t;

extern const folder_t rmasim_folder;

#endif
