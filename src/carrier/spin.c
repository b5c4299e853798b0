#include "carrier/spin.h"

enum { FEW_STEPS = 32, LEAST_ROUNDS = 3, RED_ZONE_BYTES = 128, STACK_BYTES = 1024 };

typedef struct {
    registers_t registers;
    char floating[FLOATING_BYTES];
    char stack[STACK_BYTES];            /* unoptimized code counts there */
    uint64_t named[MAX_SPIN_ADDRESSES]; /* or anywhere else: these are the values of the loop's footprint */
} state_t;

static bool read_state(stepper_t *stepper, state_t *state)
{
    memset(state, 0, sizeof *state);
    return stepper->read_registers(stepper, &state->registers) && stepper->read_floating(stepper, state->floating) &&
           stepper->read_memory(stepper, state->registers.general[STACK_POINTER] - RED_ZONE_BYTES, state->stack,
                                STACK_BYTES) > RED_ZONE_BYTES;
}

/* The memory that a loop has named. */
typedef struct {
    spin_t spin;
    uint64_t values[MAX_SPIN_ADDRESSES];
    int last_new; /* the step that last named another address, or one that is not known */
} footprint_t;

static uint64_t peek(stepper_t *stepper, uint64_t address)
{
    uint64_t value = 0;
    stepper->read_memory(stepper, address, &value, sizeof value);
    return value;
}

static void note_operand(stepper_t *stepper, footprint_t *footprint, const uint8_t *code, const registers_t *before,
                         uint64_t next)
{
    spin_t *spin = &footprint->spin;
    uint64_t address = 0;
    operand_t operand = operand_address(code, before->general, next, &address);
    for (int i = 0; i < spin->address_count && operand == OPERAND_MEMORY; i++)
        if (spin->addresses[i] == address)
            return;
    if (operand != OPERAND_NONE)
        footprint->last_new = spin->steps;
    if (operand == OPERAND_MEMORY && spin->address_count < MAX_SPIN_ADDRESSES) {
        footprint->values[spin->address_count] = peek(stepper, address);
        spin->addresses[spin->address_count++] = address;
    }
}

/* Not over a system call, which may block. */
static bool step(stepper_t *stepper, registers_t *registers, footprint_t *footprint)
{
    uint8_t code[INSTRUCTION_BYTES] = {0};
    registers_t before = *registers;
    if (stepper->read_memory(stepper, registers->instruction, code, sizeof code) < 2 ||
        (code[0] == 0x0f && code[1] == 0x05) || !stepper->step(stepper) || !stepper->read_registers(stepper, registers))
        return false;
    footprint->spin.steps++;
    note_operand(stepper, footprint, code, &before, registers->instruction);
    return true;
}

static void drop_changed(stepper_t *stepper, footprint_t *footprint)
{
    spin_t *spin = &footprint->spin;
    int kept = 0;
    for (int i = 0; i < spin->address_count; i++)
        if (peek(stepper, spin->addresses[i]) == footprint->values[i])
            spin->addresses[kept++] = spin->addresses[i];
    spin->address_count = kept;
}

/* The state to come back to is taken after a whole round, since the registers may hold what was loaded long ago. A loop
 * over several flags needs more rounds for that, so it is taken anew from time to time. */
spin_t spin_probe(stepper_t *stepper, int most_steps)
{
    state_t first, later;
    footprint_t footprint = {0};
    if (!read_state(stepper, &first))
        return footprint.spin;
    registers_t registers = first.registers;
    int rounds = 0, last_return = 0;
    while (footprint.spin.steps < most_steps && (rounds < LEAST_ROUNDS || most_steps > FEW_STEPS)) {
        if (!step(stepper, &registers, &footprint))
            return (spin_t){0};
        if (registers.instruction != first.registers.instruction)
            continue;
        if (!read_state(stepper, &later))
            return (spin_t){0};
        for (int i = 0; i < footprint.spin.address_count; i++)
            later.named[i] = peek(stepper, footprint.spin.addresses[i]);
        last_return = footprint.spin.steps;
        if (++rounds > 1 && memcmp(&first, &later, sizeof first) == 0) {
            footprint.spin.kind = SPIN_STILL;
            return footprint.spin;
        }
        if ((rounds & (rounds - 1)) == 0)
            memcpy(&first, &later, sizeof first);
    }
    int half = footprint.spin.steps / 2;
    if (rounds < LEAST_ROUNDS || footprint.last_new > half || last_return <= half ||
        memcmp(first.floating, later.floating, sizeof first.floating) != 0)
        return (spin_t){0};
    drop_changed(stepper, &footprint);
    footprint.spin.kind = SPIN_COUNTS;
    return footprint.spin;
}
