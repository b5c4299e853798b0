#include "base/deadline.h"

#include <math.h>
#include <signal.h>
#include <sys/time.h>

static double limit;
static volatile bool *volatile stop_flag;
static volatile sig_atomic_t passed;

static void expire(int signal G_GNUC_UNUSED)
{
    passed = true;
    if (stop_flag)
        *stop_flag = true;
}

void deadline_set(double seconds, bool *stopped)
{
    const double year = 365 * 86400.0;
    const long repeat_us = 50000; /* for a wait that began just after the signal */
    long microseconds = lround(ceil(MIN(seconds, year) * 1e6));
    struct itimerval timer = {.it_interval.tv_usec = repeat_us,
                              .it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC}};
    limit = seconds;
    stop_flag = stopped;
    passed = false;
    if (seconds > 0)
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = expire}, NULL);
    setitimer(ITIMER_REAL, &timer, NULL);
}

bool deadline_check(GError **error)
{
    if (passed)
        g_set_error(error, RMASIM_ERROR, STATUS_STUCK, "the limit of %g seconds of wall time was reached", limit);
    return !passed;
}
