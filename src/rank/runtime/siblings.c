#include "rank/runtime/siblings.h"

#include "rank/runtime/replacement.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void siblings_visit(void (*visit)(pid_t thread))
{
    DIR *folder = opendir("/proc/self/task");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            visit((pid_t)strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
}

/* A folder has two links, and one for each folder in it. */
int siblings_count(void)
{
    struct stat folder;
    return stat("/proc/self/task", &folder) == 0 ? (int)folder.st_nlink - 2 : 0;
}

/* The file has "running", or the number of a system call and its arguments. */
sibling_state_t sibling_state(pid_t thread)
{
    char path[64], text[256] = "", *next;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SIBLING_RUNS;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    long call = strtol(text, &next, 10);
    if (length <= 0 || next == text)
        return SIBLING_RUNS;
    if (call != SYS_futex)
        return call == SYS_clock_nanosleep ? SIBLING_AWAITS_TIME : SIBLING_AWAITS_SYSTEM;
    unsigned long limit = 0;
    for (int argument = 0; argument < 4; argument++)
        limit = strtoul(next, &next, 16);
    return limit ? SIBLING_AWAITS_TIME : SIBLING_AWAITS_SIBLING;
}

static _Thread_local int census[SIBLING_AWAITS_SYSTEM + 1]; /* by state */

static void count_sibling(pid_t thread)
{
    if (thread != gettid())
        census[sibling_state(thread)]++;
}

int siblings_running(void)
{
    memset(census, 0, sizeof census);
    siblings_visit(count_sibling);
    return census[SIBLING_RUNS];
}

bool siblings_are_idle(void)
{
    return siblings_running() == 0 && census[SIBLING_AWAITS_TIME] == 0;
}

enum { LIMIT_PLACES = 127 };
static struct {
    _Atomic pid_t thread;
    _Atomic simtime_t time;
} limits[LIMIT_PLACES];

void sibling_announce_limit(simtime_t limit)
{
    pid_t own = gettid(), expected = limit ? 0 : own;
    if (atomic_compare_exchange_strong(&limits[own % LIMIT_PLACES].thread, &expected, limit ? own : 0) && limit)
        limits[own % LIMIT_PLACES].time = limit;
}

simtime_t sibling_limit(pid_t thread)
{
    return limits[thread % LIMIT_PLACES].thread == thread ? limits[thread % LIMIT_PLACES].time : 0;
}

/* The clock's number is the kernel's, as pthread_getcpuclockid makes it. */
int64_t sibling_cpu_ns(pid_t thread)
{
    const unsigned of_thread = 6, shift = 3;
    struct timespec now;
    if (LIBC(clock_gettime)((clockid_t)(~(unsigned)thread << shift | of_thread), &now) != 0)
        return SIBLING_IS_GONE;
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
