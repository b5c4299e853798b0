/* Finds how long an x86-64 instruction is, and where it may lead. */
#ifndef RMASIM_RANK_SANITIZER_X86_H
#define RMASIM_RANK_SANITIZER_X86_H

#include <stdbool.h>
#include <stdint.h>

/* No instruction is longer, and no more bytes are read. */
enum { X86_READ_BYTES = 32 };

/* FLOW_UNKNOWN is for traps, jumps through registers, and whatever compilers do not write. */
typedef enum { FLOW_ON, FLOW_BRANCH, FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_UNKNOWN } flow_t;

typedef struct {
    flow_t flow;
    uintptr_t next, target;
    bool is_indirect; /* `target` holds the address */
} instruction_t;

instruction_t x86_decode(uintptr_t address);

#endif
