#include "carrier/fiber/probe.h"

#include "carrier/fiber/signals.h"
#include "carrier/fiber/turns.h"

enum { PAGE_BYTES = 4096, SOON_NS = 20000 };

typedef struct {
    stepper_t stepper;
    fiber_t *fiber;
} trapper_t;

static fiber_t *fiber_of(const stepper_t *stepper)
{
    return ((const trapper_t *)stepper)->fiber;
}

static bool read_registers(stepper_t *stepper, registers_t *registers_p)
{
    *registers_p = context_registers(fiber_of(stepper)->interrupted);
    return true;
}

static bool read_floating(stepper_t *stepper, char floating[FLOATING_BYTES])
{
    context_floating(fiber_of(stepper)->interrupted, floating);
    return true;
}

static int64_t read_memory(stepper_t *stepper, uint64_t address, void *copy, int64_t bytes)
{
    int rank = fiber_rank(fiber_of(stepper));
    if (signals_guard_copy(rank, FROM_RANK, &(piece_t){address, copy, bytes}, 1))
        return bytes;
    bytes = MIN(bytes, PAGE_BYTES - (int64_t)(address % PAGE_BYTES));
    return signals_guard_copy(rank, FROM_RANK, &(piece_t){address, copy, bytes}, 1) ? bytes : 0;
}

/* Not into the engine's services, from which the engine itself would go on in single steps. */
static bool step(stepper_t *stepper)
{
    uint64_t instruction = context_registers(fiber_of(stepper)->interrupted).instruction;
    return !fiber_is_service(instruction) && signals_step(fiber_of(stepper));
}

spin_t fiber_probe(carrier_t *carrier G_GNUC_UNUSED, int rank, int steps)
{
    fiber_t *fiber = &fibers.all[rank];
    if (!fiber->interrupted || fibers.has_failure)
        return (spin_t){0};
    fiber_move_in(fiber);
    trapper_t trapper = {{read_registers, read_floating, read_memory, step}, fiber};
    spin_t spin = spin_probe(&trapper.stepper, steps);
    /* It must not be left in the midst of what the ranks share. */
    if (fiber->interrupted && !signals_may_pause(fiber, context_registers(fiber->interrupted).instruction))
        fiber_run(fiber, SOON_NS);
    return fiber->interrupted ? spin : (spin_t){0};
}
