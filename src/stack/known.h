/* What this process has found out about each frame that it has met. It holds for all ranks of the process, and is never
 * freed. */
#ifndef RMASIM_STACK_KNOWN_H
#define RMASIM_STACK_KNOWN_H

#include "stack/cfi.h"
#include "stack/python.h"

typedef struct known_frame {
    uint64_t id;                     /* a return address, or as in python_frame_t */
    struct known_frame *last_caller; /* or NULL. It is likely to be the next one too */
    frame_rule_t rule;
    uint64_t last_walk; /* that has put it on a path */
    verdict_t verdict;
    bool is_interpreter; /* its file has Python's own code */
    uint64_t key;
    caller_t caller; /* the file is NULL until it is described */
} known_frame_t;

/* These return NULL if memory is short. A native frame is described only on request. */
known_frame_t *known_native_frame(uintptr_t return_address);
known_frame_t *known_python_frame(const python_frame_t *frame);

void known_describe(known_frame_t *frame);

#endif
