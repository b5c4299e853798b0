#include "carrier/process/stepping.h"

#include "carrier/process/operand.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

/* Returns whether it has stopped for us. Its death is left for the one who reaps it. */
static bool await_stop(stepping_t *held)
{
    siginfo_t news = {0};
    while (waitid(P_PID, held->pid, &news, WSTOPPED | WEXITED | WNOWAIT | __WALL) < 0 && errno == EINTR)
        ;
    if (news.si_code != CLD_TRAPPED)
        return false;
    int signal = news.si_status & 0xff, event = news.si_status >> 8;
    waitid(P_PID, held->pid, &news, WSTOPPED | WNOHANG | __WALL);
    if (signal != SIGTRAP && event == 0)
        held->signal = signal;
    return signal == SIGTRAP;
}

void stepping_release(stepping_t *held)
{
    ptrace(PTRACE_DETACH, held->pid, NULL, (void *)(intptr_t)held->signal);
    *held = (stepping_t){0};
}

bool stepping_hold(stepping_t *held, pid_t pid)
{
    if (ptrace(PTRACE_SEIZE, pid, NULL, NULL) < 0)
        return false;
    *held = (stepping_t){.pid = pid};
    if (ptrace(PTRACE_INTERRUPT, pid, NULL, NULL) < 0 || !await_stop(held))
        stepping_release(held);
    return held->pid != 0;
}

#ifdef __x86_64__
enum { FEW_STEPS = 32, LEAST_ROUNDS = 3, RED_ZONE_BYTES = 128, STACK_BYTES = 1024 };

typedef struct {
    struct user_regs_struct registers;
    struct user_fpregs_struct floating;
    char stack[STACK_BYTES]; /* unoptimized code counts there */
} state_t;

static bool read_state(pid_t pid, state_t *state)
{
    memset(state, 0, sizeof *state);
    if (ptrace(PTRACE_GETREGS, pid, NULL, &state->registers) < 0 ||
        ptrace(PTRACE_GETFPREGS, pid, NULL, &state->floating) < 0)
        return false;
    struct iovec own = {state->stack, STACK_BYTES},
                 other = {(void *)(state->registers.rsp - RED_ZONE_BYTES), STACK_BYTES};
    state->registers.eflags = 0; /* stepping changes them */
    return process_vm_readv(pid, &own, 1, &other, 1, 0) > RED_ZONE_BYTES;
}

/* The memory that a loop has named. */
typedef struct {
    spin_t spin;
    long values[MAX_SPIN_ADDRESSES];
    int last_new; /* the step that last named another address, or one that is not known */
} footprint_t;

static long peek(pid_t pid, uint64_t address)
{
    return ptrace(PTRACE_PEEKDATA, pid, (void *)address, NULL);
}

static void note_operand(pid_t pid, footprint_t *footprint, const uint8_t *code, const struct user_regs_struct *before,
                         uint64_t next)
{
    const uint64_t registers[REGISTER_COUNT] = {
        before->rax, before->rcx, before->rdx, before->rbx, before->rsp, before->rbp, before->rsi, before->rdi,
        before->r8,  before->r9,  before->r10, before->r11, before->r12, before->r13, before->r14, before->r15};
    spin_t *spin = &footprint->spin;
    uint64_t address = 0;
    operand_t operand = operand_address(code, registers, next, &address);
    for (int i = 0; i < spin->address_count && operand == OPERAND_MEMORY; i++)
        if (spin->addresses[i] == address)
            return;
    if (operand != OPERAND_NONE)
        footprint->last_new = spin->steps;
    if (operand == OPERAND_MEMORY && spin->address_count < MAX_SPIN_ADDRESSES) {
        footprint->values[spin->address_count] = peek(pid, address);
        spin->addresses[spin->address_count++] = address;
    }
}

/* Not over a system call, which may block. */
static bool step(stepping_t *held, struct user_regs_struct *registers, footprint_t *footprint)
{
    uint8_t code[INSTRUCTION_BYTES] = {0};
    struct iovec own = {code, sizeof code}, other = {(void *)registers->rip, sizeof code};
    struct user_regs_struct before = *registers;
    if (process_vm_readv(held->pid, &own, 1, &other, 1, 0) < 2 || (code[0] == 0x0f && code[1] == 0x05) ||
        ptrace(PTRACE_SINGLESTEP, held->pid, NULL, NULL) < 0 || !await_stop(held) ||
        ptrace(PTRACE_GETREGS, held->pid, NULL, registers) < 0)
        return false;
    footprint->spin.steps++;
    note_operand(held->pid, footprint, code, &before, registers->rip);
    return true;
}

static void drop_changed(pid_t pid, footprint_t *footprint)
{
    spin_t *spin = &footprint->spin;
    int kept = 0;
    for (int i = 0; i < spin->address_count; i++)
        if (peek(pid, spin->addresses[i]) == footprint->values[i])
            spin->addresses[kept++] = spin->addresses[i];
    spin->address_count = kept;
}

/* Being held has taken it out of the futex's queue. Once let go it compares the word again, so it misses no wake-up. */
static spin_t probe_system_call(pid_t pid, const struct user_regs_struct *call)
{
    int operation = (int)call->rsi & ~FUTEX_CLOCK_REALTIME;
    bool waits = call->orig_rax == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
    if (!waits || call->r10 || (int64_t)call->rax >= 0 || (uint32_t)peek(pid, call->rdi) != (uint32_t)call->rdx)
        return (spin_t){0};
    return (spin_t){SPIN_SLEEPS, .address_count = 1, .addresses = {call->rdi}};
}

/* The state to come back to is taken after a whole round, since the registers may hold what was loaded long ago. A loop
 * over several flags needs more rounds for that, so it is taken anew from time to time. */
spin_t stepping_probe(stepping_t *held, int most_steps)
{
    state_t first, later;
    footprint_t footprint = {0};
    if (!read_state(held->pid, &first))
        return footprint.spin;
    if ((int64_t)first.registers.orig_rax >= 0)
        return probe_system_call(held->pid, &first.registers);
    struct user_regs_struct registers = first.registers;
    int rounds = 0, last_return = 0;
    while (footprint.spin.steps < most_steps && (rounds < LEAST_ROUNDS || most_steps > FEW_STEPS)) {
        if (!step(held, &registers, &footprint))
            return (spin_t){0};
        if (registers.rip != first.registers.rip)
            continue;
        if (!read_state(held->pid, &later))
            return (spin_t){0};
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
        memcmp(&first.floating, &later.floating, sizeof first.floating) != 0)
        return (spin_t){0};
    drop_changed(held->pid, &footprint);
    footprint.spin.kind = SPIN_COUNTS;
    return footprint.spin;
}
#else
spin_t stepping_probe(stepping_t *held, int most_steps)
{
    return (void)held, (void)most_steps, (spin_t){0};
}
#endif
