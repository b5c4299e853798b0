#include "base/exhaustion.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

void exhaustion_exit(void)
{
    struct rlimit space, data;
    bool limits_space = getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY;
    bool limits_data = getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur != RLIM_INFINITY;
    (void)fflush(stdout);
    (void)fputs("rmasim: out of memory: ", stderr);
    if (limits_space || limits_data)
        (void)fprintf(stderr,
                      "this needs more than the %llu MiB of `ulimit -%c`; raise that limit, or use fewer ranks\n",
                      (unsigned long long)(limits_space ? space : data).rlim_cur >> 20, limits_space ? 'v' : 'd');
    else
        (void)fputs("this needs more than the machine has; use fewer ranks\n", stderr);
    _exit(STATUS_REFUSED);
}

static void log_error(const char *domain, GLogLevelFlags level, const char *message, void *context)
{
    if (strstr(message, "failed to allocate"))
        exhaustion_exit();
    g_log_default_handler(domain, level, message, context);
}

/* GLib aborts where it cannot even format that message, and in its allocator of small objects. */
static void on_abort(int signal_number)
{
    if (errno == ENOMEM)
        exhaustion_exit();
    (void)raise(signal_number);
}

void exhaustion_install(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, log_error, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
}
