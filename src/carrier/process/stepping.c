#include "carrier/process/stepping.h"

#include "carrier/spin.h"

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
typedef struct {
    stepper_t stepper;
    stepping_t *held;
} tracer_t;

static pid_t pid_of(const stepper_t *stepper)
{
    return ((const tracer_t *)stepper)->held->pid;
}

static bool read_registers(stepper_t *stepper, registers_t *registers_p)
{
    struct user_regs_struct all;
    if (ptrace(PTRACE_GETREGS, pid_of(stepper), NULL, &all) < 0)
        return false;
    *registers_p = (registers_t){{all.rax, all.rcx, all.rdx, all.rbx, all.rsp, all.rbp, all.rsi, all.rdi, all.r8,
                                  all.r9, all.r10, all.r11, all.r12, all.r13, all.r14, all.r15},
                                 all.rip};
    return true;
}

static bool read_floating(stepper_t *stepper, char floating[FLOATING_BYTES])
{
    struct user_fpregs_struct all;
    if (ptrace(PTRACE_GETFPREGS, pid_of(stepper), NULL, &all) < 0)
        return false;
    memcpy(floating, &all, FLOATING_BYTES);
    return true;
}

static int64_t read_memory(stepper_t *stepper, uint64_t address, void *copy, int64_t bytes)
{
    struct iovec own = {copy, bytes}, other = {(void *)address, bytes};
    return process_vm_readv(pid_of(stepper), &own, 1, &other, 1, 0);
}

static bool step(stepper_t *stepper)
{
    return ptrace(PTRACE_SINGLESTEP, pid_of(stepper), NULL, NULL) == 0 && await_stop(((tracer_t *)stepper)->held);
}

/* Being held has taken it out of the futex's queue. Once let go it compares the word again, so it misses no wake-up. */
static spin_t probe_system_call(pid_t pid, const struct user_regs_struct *call)
{
    int operation = (int)call->rsi & ~FUTEX_CLOCK_REALTIME;
    bool waits = call->orig_rax == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
    if (!waits || call->r10 || (int64_t)call->rax >= 0 ||
        (uint32_t)ptrace(PTRACE_PEEKDATA, pid, (void *)call->rdi, NULL) != (uint32_t)call->rdx)
        return (spin_t){0};
    return (spin_t){SPIN_SLEEPS, .address_count = 1, .addresses = {call->rdi}};
}

spin_t stepping_probe(stepping_t *held, int most_steps)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, held->pid, NULL, &registers) < 0)
        return (spin_t){0};
    if ((int64_t)registers.orig_rax >= 0)
        return probe_system_call(held->pid, &registers);
    tracer_t tracer = {{read_registers, read_floating, read_memory, step}, held};
    return spin_probe(&tracer.stepper, most_steps);
}
#else
spin_t stepping_probe(stepping_t *held, int most_steps)
{
    return (void)held, (void)most_steps, (spin_t){0};
}
#endif
