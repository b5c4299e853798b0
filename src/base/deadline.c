#include "base/deadline.h"

#include <math.h>
#include <signal.h>
#include <sys/time.h>

enum { REPEAT_US = 50000 }; /* for a wait that began just after the signal */
/* `timeout` sends each signal twice, which must count as one. */
enum { SAME_INTERRUPT_US = G_USEC_PER_SEC / 2, PATIENCE_US = 10 * G_USEC_PER_SEC };

static const int interrupts[] = {SIGINT, SIGTERM};

static double limit;
static volatile bool *volatile stop_flag;
static volatile sig_atomic_t passed, interrupt;
static volatile gint64 interrupted_at;
static struct sigaction before[G_N_ELEMENTS(interrupts)];

void deadline_die_of(int number)
{
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void expire(int signal G_GNUC_UNUSED)
{
    passed = true;
    if (stop_flag)
        *stop_flag = true;
    if (interrupt && g_get_monotonic_time() - interrupted_at > PATIENCE_US)
        deadline_die_of(interrupt);
}

static void set_timer(long microseconds)
{
    struct itimerval timer = {.it_interval.tv_usec = REPEAT_US,
                              .it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC}};
    if (microseconds > 0)
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = expire}, NULL);
    setitimer(ITIMER_REAL, &timer, NULL);
}

void deadline_set(double seconds, bool *stopped)
{
    const double year = 365 * 86400.0;
    limit = seconds;
    stop_flag = stopped;
    passed = false;
    set_timer(lround(ceil(MIN(seconds, year) * 1e6)));
}

bool deadline_was_interrupted(void)
{
    return interrupt != 0;
}

const char *deadline_describe_interrupt(int number)
{
    return number == SIGINT ? "interrupted by SIGINT" : "interrupted by SIGTERM";
}

bool deadline_check(GError **error)
{
    if (passed && interrupt)
        g_set_error_literal(error, RMASIM_ERROR, STATUS_STUCK, deadline_describe_interrupt(interrupt));
    else if (passed)
        g_set_error(error, RMASIM_ERROR, STATUS_STUCK, "the limit of %g seconds of wall time was reached", limit);
    return !passed;
}

static void on_interrupt(int number)
{
    if (interrupt) {
        if (g_get_monotonic_time() - interrupted_at > SAME_INTERRUPT_US)
            deadline_die_of(number);
        return;
    }
    interrupted_at = g_get_monotonic_time();
    interrupt = number;
    if (!stop_flag)
        return;
    expire(number);
    set_timer(REPEAT_US);
}

void deadline_catch_interrupts(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++) {
        sigaction(interrupts[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN) /* as in a shell's background job */
            sigaction(interrupts[i], &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    }
}

int deadline_release_interrupts(void)
{
    for (size_t i = 0; !interrupt && i < G_N_ELEMENTS(interrupts); i++)
        sigaction(interrupts[i], &before[i], NULL);
    return interrupt;
}
