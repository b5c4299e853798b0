/* The heap, for the library itself. These end the run if memory is short, and never return NULL. Release with free. */
#ifndef RMASIM_RANK_RUNTIME_HEAP_H
#define RMASIM_RANK_RUNTIME_HEAP_H

#include <stddef.h>

__attribute__((malloc, returns_nonnull)) void *heap_alloc(size_t bytes);
__attribute__((malloc, returns_nonnull)) void *heap_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *heap_resize(void *memory, size_t count, size_t size);
__attribute__((malloc, returns_nonnull)) void *heap_copy(const void *memory, size_t bytes);
__attribute__((malloc, returns_nonnull)) char *heap_string(const char *text);

/* The MPI library defines it, since the exit status is one of its error classes. */
_Noreturn void heap_exhausted(void);

#endif
