/* Tells whether a held rank is in a loop that only another can end.
 *
 * It is stepped until it is back at the same instruction. If its registers, its stack and the memory that it has
 * named are then as they were, it will go round for ever. This knows x86-64 alone. */
#ifndef RMASIM_CARRIER_SPIN_H
#define RMASIM_CARRIER_SPIN_H

#include "carrier/carrier.h"
#include "carrier/operand.h"

typedef struct {
    uint64_t general[REGISTER_COUNT]; /* in the order of their encoding */
    uint64_t instruction;
} registers_t;

enum { STACK_POINTER = 4 };

/* The x87 and SSE registers, as FXSAVE stores them. */
enum { FLOATING_BYTES = 416 };

/* How a carrier reaches the rank. */
typedef struct stepper {
    bool (*read_registers)(struct stepper *stepper, registers_t *registers_p);
    bool (*read_floating)(struct stepper *stepper, char floating[FLOATING_BYTES]);
    /* Returns how many bytes there were. */
    int64_t (*read_memory)(struct stepper *stepper, uint64_t address, void *copy, int64_t bytes);
    /* Runs one instruction, which is no system call. */
    bool (*step)(struct stepper *stepper);
} stepper_t;

spin_t spin_probe(stepper_t *stepper, int most_steps);

#endif
