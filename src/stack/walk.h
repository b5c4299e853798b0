/* Finds the callers of the current MPI call, for the rank's library and the recorder. Only one thread at a time may use
 * it. */
#ifndef RMASIM_STACK_WALK_H
#define RMASIM_STACK_WALK_H

#include "stack/known.h"

/* A recursion's frames are there once, so that its depth makes no new paths. */
typedef struct {
    /* Stands for the path in this process. If the verdict on the first caller ends it, this is that return address. */
    uint64_t id;
    int count;
    const known_frame_t *frames[MAX_CALLERS]; /* innermost first */
} stack_path_t;

/* From the frame that `return_address` is in, out to where the verdicts end the path. They may be NULL. Should that
 * frame not be on this thread's stack, it is the only one. */
void stack_walk(stack_path_t *path, const void *return_address, const verdicts_t *verdicts);

/* The two ways in which that is done. The first returns false where it cannot tell. */
bool stack_walk_by_rules(stack_path_t *path, const void *return_address, const verdicts_t *verdicts);
void stack_walk_by_libgcc(stack_path_t *path, const void *return_address, const verdicts_t *verdicts);

/* The data of a COMMAND_SITE, for free(). It is NULL if the path is empty, or memory is short. */
char *stack_encode(const stack_path_t *path, int64_t *bytes_p);

#endif
