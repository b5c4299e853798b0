/* Gathers a thread's loads and stores until something may order them, and then turns them into notes.
 *
 * A site is an instruction with its callers. A patch has a bit for each byte that one site has touched in one granule
 * of memory. So to touch bytes again costs no room, and an array or a column becomes one note. */
#ifndef RMASIM_RANK_SANITIZER_ACCESSES_H
#define RMASIM_RANK_SANITIZER_ACCESSES_H

#include "rank/sanitizer/thread.h"

typedef struct accesses accesses_t;

accesses_t *accesses_new(void);
void accesses_free(accesses_t *accesses);

/* By the instruction before `pc`. `size` is as in note_t. */
void accesses_add(uintptr_t pc, const volatile void *memory, size_t bytes, touch_t touch, unsigned size);

/* For an atomic store that others may wait for: in a window, it is noted at once. */
void accesses_add_signal(uintptr_t pc, const volatile void *memory, unsigned size);

void accesses_flush(thread_t *thread);

/* These tell the loops that wait from those that work. */
void accesses_follow_command(thread_t *thread, command_kind_t kind);
void accesses_follow_sync(thread_t *thread);

#endif
