/* A handler that pauses a fiber runs on the fiber's stack, and switches to the engine from there. So no signal is ever
 * blocked, and the handler returns when the fiber is next run. */
#include "carrier/fiber/signals.h"

#include "base/deadline.h"
#include "base/real_clock.h"
#include "carrier/fiber/turns.h"

#include <errno.h>
#include <setjmp.h>
#include <unistd.h>

enum { TICK_SIGNAL = SIGVTALRM, TICK_NS = 10000000, FIRST_RETRY_NS = 20000, LAST_RETRY_NS = 1000000 };

/* Those that a rank's own deeds raise, and that would end its process. */
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPIPE, SIGXFSZ};

static struct {
    bool is_installed;
    struct sigaction before[G_N_ELEMENTS(fatal_signals)];
    timer_t timer;
    volatile int64_t next_tick, pause_from; /* on the monotonic clock */
    long retry_ns;
    volatile bool steps;
    sigjmp_buf *volatile failed_copy;
} signals;

static void set_timer(int64_t now, long ns)
{
    signals.next_tick = now + ns;
    timer_settime(signals.timer, 0, &(struct itimerspec){.it_interval.tv_nsec = TICK_NS, .it_value.tv_nsec = ns}, NULL);
}

/* Setting the timer takes longer than many turns, so it is left alone while its tick is about right. */
void signals_pause_after(int64_t now, long timeout_ns)
{
    long ns = timeout_ns ? MIN(timeout_ns, TICK_NS) : TICK_NS;
    signals.pause_from = timeout_ns ? now + timeout_ns - ns / 2 : INT64_MAX;
    signals.retry_ns = FIRST_RETRY_NS;
    if (!signals.steps && (signals.next_tick < now + ns / 2 || signals.next_tick > now + ns))
        set_timer(now, ns);
}

static const code_t *code_at(uint64_t instruction)
{
    for (const code_t *code = fibers.program->code; code < fibers.program->code + fibers.program->code_count; code++)
        if (instruction - (uintptr_t)code->extent.start < code->extent.bytes)
            return code;
    return NULL;
}

bool signals_may_pause(const fiber_t *fiber, uint64_t instruction)
{
    return !fiber->is_unpausable && code_at(instruction);
}

/* The engine may be about to switch to the running fiber, or just back from it. */
static bool is_in_fiber(const registers_t *registers)
{
    return fibers.running && stacks_hold(&fibers.stacks, registers->general[STACK_POINTER]);
}

static void pause_at(ucontext_t *interrupted)
{
    fibers.running->interrupted = interrupted;
    fiber_leave(FIBER_IN_TURN);
}

static _Noreturn void crash(int signal, const registers_t *registers)
{
    /* The kernel also gives up if a signal's frame does not fit. */
    uint64_t lowest = registers->general[STACK_POINTER] - SIGSTKSZ;
    bool overflowed =
        signal == SIGSEGV && lowest < (uintptr_t)stacks_bottom(&fibers.stacks, fiber_rank(fibers.running));
    const code_t *code = code_at(registers->instruction);
    fiber_fail((failure_t){.signal = signal,
                           .overflowed = overflowed,
                           .path = code ? code->path : NULL,
                           .offset = code ? registers->instruction - code->base : 0});
}

static void on_tick(int signal G_GNUC_UNUSED, siginfo_t *info G_GNUC_UNUSED, void *interrupted)
{
    registers_t registers = context_registers(interrupted);
    if (!is_in_fiber(&registers) || fibers.is_serving)
        return;
    /* No rank will run again, so it does not matter what this one is in the midst of. */
    if (!deadline_check(NULL))
        fiber_leave(FIBER_ABANDONED);
    int64_t now = real_clock_ns(CLOCK_MONOTONIC);
    if (now < signals.pause_from)
        return;
    if (signals_may_pause(fibers.running, registers.instruction)) {
        pause_at(interrupted);
    } else if (!fibers.running->is_unpausable) {
        set_timer(now, signals.retry_ns);
        signals.retry_ns = MIN(signals.retry_ns + signals.retry_ns / 4, LAST_RETRY_NS);
    }
}

/* The engine also aborts when its memory runs out, and has its own handler for that. */
static void die_of(int number, bool is_own_fault)
{
    static const char note[] =
        "rmasim: the engine has crashed. A rank may have written over its memory, since the ranks "
        "ran as fibers: try --carrier process\n";
    bool is_exhausted = number == SIGABRT && errno == ENOMEM;
    if (is_own_fault && number != SIGPIPE && number != SIGXFSZ && !is_exhausted)
        (void)!write(STDERR_FILENO, note, sizeof note - 1);
    signals_uninstall();
    raise(number);
}

static void on_fatal_signal(int signal, siginfo_t *info, void *interrupted)
{
    bool is_from_outside = info->si_code <= 0 && info->si_pid != getpid();
    registers_t registers = context_registers(interrupted);
    if (!is_from_outside && signals.failed_copy)
        siglongjmp(*signals.failed_copy, true);
    if (is_from_outside || !fibers.running) {
        die_of(signal, !is_from_outside);
    } else if (signal == SIGTRAP && signals.steps) {
        context_set_stepping(interrupted, false);
        pause_at(interrupted);
    } else {
        crash(signal, &registers);
    }
}

bool signals_step(fiber_t *fiber)
{
    context_set_stepping(fiber->interrupted, true);
    int64_t cpu_ns = fiber->cpu_ns;
    signals.steps = true;
    fiber_run(fiber, 0);
    fiber->cpu_ns = cpu_ns;
    signals.steps = false;
    return fiber->interrupted;
}

static __attribute__((noinline)) void copy_pieces(int rank, direction_t direction, const piece_t *pieces, size_t count)
{
    bool has_stored_frames = fibers.stacks.is_shared && rank != fibers.variables.resident;
    for (size_t i = 0; i < count; i++)
        if (has_stored_frames && stacks_hold(&fibers.stacks, pieces[i].address))
            stacks_copy(&fibers.stacks, fibers.all[rank].context, &fibers.all[rank].frames, direction, pieces[i]);
        else
            variables_copy(&fibers.variables, rank, direction, pieces[i]);
}

bool signals_guard_copy(int rank, direction_t direction, const piece_t *pieces, size_t count)
{
    sigjmp_buf failed;
    if (sigsetjmp(failed, false)) {
        signals.failed_copy = NULL;
        return false;
    }
    signals.failed_copy = &failed;
    copy_pieces(rank, direction, pieces, count);
    signals.failed_copy = NULL;
    return true;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    sigaction(signal,
              &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | flags},
              NULL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

bool signals_install(GError **error)
{
    static char spare_stack[64 << 10];
    struct sigevent tick = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL};
    if (timer_create(CLOCK_MONOTONIC, &tick, &signals.timer) < 0)
        return refuse(error, "cannot create a timer: %s; use --carrier process", g_strerror(errno));
    signals.is_installed = true;
    signals.next_tick = 0;
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    handle(TICK_SIGNAL, on_tick, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        int signal = fatal_signals[i];
        sigaction(signal, NULL, &signals.before[i]);
        if (signals.before[i].sa_handler != SIG_IGN || (signal != SIGPIPE && signal != SIGXFSZ))
            handle(signal, on_fatal_signal, signal == SIGTRAP ? 0 : SA_ONSTACK);
    }
    return true;
}

void signals_uninstall(void)
{
    if (!signals.is_installed)
        return;
    signals.is_installed = false;
    timer_delete(signals.timer);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &signals.before[i], NULL);
}
