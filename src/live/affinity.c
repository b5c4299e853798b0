#include "live/affinity.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { TURNS_PER_REVIEW = 1024, MAX_PATIENCE = 64, NO_CORE = -1 };

static struct {
    cpu_set_t allowed;
    int home; /* the ranks' */
    int spare;
    unsigned turns;
    int patience, reviews_left; /* before the next attempt on a spare core */
    double wall, cpu;           /* at the last review */
} cores = {.home = NO_CORE, .spare = NO_CORE};

/* A simulation holds a lock on its home core, so that several spread out. Returns the descriptor, or -1. */
static int lock_core(int core)
{
    g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%d", core);
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0) {
        close(lock);
        return -1;
    }
    return lock;
}

static int find_free_core(int first, bool keeps_lock)
{
    for (int i = 0; i < CPU_SETSIZE; i++) {
        int core = (first + i) % CPU_SETSIZE, lock = CPU_ISSET(core, &cores.allowed) ? lock_core(core) : -1;
        if (lock >= 0 && !keeps_lock)
            close(lock);
        if (lock >= 0)
            return core;
    }
    return NO_CORE;
}

static void move_to(int core)
{
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET(core, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

void affinity_choose_core(void)
{
    if (sched_getaffinity(0, sizeof cores.allowed, &cores.allowed) == 0)
        cores.home = find_free_core(MAX(0, sched_getcpu()), true);
    if (cores.home != NO_CORE)
        move_to(cores.home);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* An engine that spins has its core throughout, unless it has been preempted, or has given up waiting for a rank. */
static void review(void)
{
    const double least_share = 0.6;
    double wall = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    bool has_paid = cpu - cores.cpu >= least_share * (wall - cores.wall);
    cores.wall = wall;
    cores.cpu = cpu;
    if (cores.spare != NO_CORE)
        cores.reviews_left = cores.patience = has_paid ? 0 : MIN(2 * cores.patience + 1, MAX_PATIENCE);
    int spare = cores.reviews_left-- > 0 ? NO_CORE : find_free_core(cores.home, false);
    if (spare != cores.spare)
        move_to(spare == NO_CORE ? cores.home : spare);
    cores.spare = spare;
}

bool affinity_count_turn(void)
{
    if (++cores.turns % TURNS_PER_REVIEW == 0 && cores.home != NO_CORE)
        review();
    return cores.spare != NO_CORE;
}
