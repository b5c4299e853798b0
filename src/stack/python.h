/* The frames of the Python code that this thread is running.
 *
 * mpi4py gives up the interpreter's lock before it calls MPI, and CPython's functions for frames need that lock. To
 * take it here could deadlock, or run a finalizer that calls MPI. But a thread's own frames stand still while it is in
 * a call, so they are read directly, by the layout of each version. */
#ifndef RMASIM_STACK_PYTHON_H
#define RMASIM_STACK_PYTHON_H

#include "command/callers.h"

typedef struct {
    uint64_t id; /* of its instruction. No return address equals it */
    const char *code, *outer;
    int offset;
} python_frame_t;

/* An address in the interpreter's code, or 0 if the process has none. */
uintptr_t python_address(void);

/* These return false if there is no such frame, or if the version is not known. */
bool python_innermost_frame(python_frame_t *frame);
bool python_next_frame(python_frame_t *frame);

/* The texts are never freed. Returns false if memory is short. */
bool python_describe(const python_frame_t *frame, caller_t *caller);

#endif
