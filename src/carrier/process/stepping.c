#include "carrier/process/stepping.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/ptrace.h>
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
enum { MAX_LOOP_STEPS = 16, RED_ZONE_BYTES = 128, STACK_BYTES = 1024 };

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

/* Not over a system call, which may block. Gives the next instruction's address. */
static bool step(stepping_t *held, uint64_t *address)
{
    const uint16_t syscall_opcode = 0x050f;
    if ((uint16_t)ptrace(PTRACE_PEEKTEXT, held->pid, (void *)*address, NULL) == syscall_opcode ||
        ptrace(PTRACE_SINGLESTEP, held->pid, NULL, NULL) < 0 || !await_stop(held))
        return false;
    *address = ptrace(PTRACE_PEEKUSER, held->pid, (void *)offsetof(struct user, regs.rip), NULL);
    return true;
}

static bool go_round(stepping_t *held, uint64_t start)
{
    uint64_t address = start;
    for (int steps = 0; steps < MAX_LOOP_STEPS && step(held, &address); steps++)
        if (address == start)
            return true;
    return false;
}

/* Two rounds, since one that starts between a comparison and its jump takes the old way. */
bool stepping_is_spinning(stepping_t *held)
{
    state_t first, later;
    bool spins = read_state(held->pid, &first) && (int64_t)first.registers.orig_rax < 0;
    for (int round = 0; spins && round < 2; round++)
        spins = go_round(held, first.registers.rip) && read_state(held->pid, &later) &&
                memcmp(&first, &later, sizeof first) == 0;
    return spins;
}
#else
bool stepping_is_spinning(stepping_t *held)
{
    return (void)held, false;
}
#endif
