#include "carrier/process/affinity.h"

#include "base/real_clock.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

enum { TURNS_PER_REVIEW = 1024, MAX_PATIENCE = 64, QUICK_TURNS_TO_GATHER = 64, NO_CORE = -1 };

static struct {
    cpu_set_t given, allowed; /* to rmasim; in this run */
    cpu_set_t fewer;          /* of those, as a rank was last confined to */
    int home;                 /* the ranks' */
    int spare;
    bool takes_turns;  /* one rank runs at a time, throughout */
    bool has_gathered; /* if not */
    unsigned quick_turns;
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

/* Thread 0 is the engine. */
static void move_to(pid_t thread, int core)
{
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET(core, &chosen);
    sched_setaffinity(thread, sizeof chosen, &chosen);
}

void affinity_begin(cores_t share)
{
    if (!CPU_COUNT(&cores.given) && sched_getaffinity(0, sizeof cores.given, &cores.given) != 0)
        return;
    int count = CPU_COUNT(&cores.given);
    cores.allowed = cores.given;
    for (int core = 0, seen = 0; share != ALL_CORES && count > 1 && core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores.given) && (seen++ < count / 2) != (share == FIRST_HALF_OF_CORES))
            CPU_CLR(core, &cores.allowed);
    sched_setaffinity(0, sizeof cores.allowed, &cores.allowed);
    CPU_ZERO(&cores.fewer);
    cores.has_gathered = false;
    cores.quick_turns = 0;
}

int affinity_core_count(void)
{
    return CPU_COUNT(&cores.allowed);
}

static int find_home(void)
{
    if (cores.home == NO_CORE)
        cores.home = find_free_core(MAX(0, sched_getcpu()), true);
    return cores.home;
}

static bool move_home(void)
{
    bool has_home = find_home() != NO_CORE && CPU_ISSET(cores.home, &cores.allowed);
    if (has_home)
        move_to(0, cores.home);
    return has_home;
}

void affinity_choose_core(void)
{
    cores.takes_turns = true;
    move_home();
}

/* An engine that spins has its core throughout, unless it has been preempted, or has given up waiting for a rank. */
static void review(void)
{
    const double least_share = 0.6;
    double wall = real_clock_seconds(CLOCK_MONOTONIC), cpu = real_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    bool has_paid = cpu - cores.cpu >= least_share * (wall - cores.wall);
    cores.wall = wall;
    cores.cpu = cpu;
    if (cores.spare != NO_CORE)
        cores.reviews_left = cores.patience = has_paid ? 0 : MIN(2 * cores.patience + 1, MAX_PATIENCE);
    int spare = cores.reviews_left-- > 0 ? NO_CORE : find_free_core(cores.home, false);
    if (spare != cores.spare)
        move_to(0, spare == NO_CORE ? cores.home : spare);
    cores.spare = spare;
}

static bool is_first_thread_of_core(int core)
{
    g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", core);
    g_autofree char *siblings = NULL;
    return !g_file_get_contents(path, &siblings, NULL, NULL) || g_ascii_strtoll(siblings, NULL, 10) == core;
}

/* From the home core on, so that simulations keep apart, and with no two threads of one core while there are others. */
static const cpu_set_t *fewer_cores(int count)
{
    if (CPU_COUNT(&cores.fewer) == count)
        return &cores.fewer;
    CPU_ZERO(&cores.fewer);
    int first = find_home() != NO_CORE ? cores.home : MAX(0, sched_getcpu());
    for (int i = 0; i < 2 * CPU_SETSIZE && CPU_COUNT(&cores.fewer) < count; i++) {
        int core = (first + i) % CPU_SETSIZE;
        if (CPU_ISSET(core, &cores.allowed) && (i >= CPU_SETSIZE || is_first_thread_of_core(core)))
            CPU_SET(core, &cores.fewer);
    }
    return &cores.fewer;
}

/* Threads and children inherit their cores. A child's time does not count, so it gets them all. */
static void move_family(const char *pid, const cpu_set_t *chosen)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/task", pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        sched_setaffinity((pid_t)g_ascii_strtoll(name, NULL, 10), sizeof *chosen, chosen);
        g_autofree char *list_path = g_strdup_printf("%s/%s/children", path, name), *list = NULL;
        if (!g_file_get_contents(list_path, &list, NULL, NULL))
            continue;
        g_auto(GStrv) children = g_strsplit(g_strchomp(list), " ", -1);
        for (char **child = children; *child; child++)
            move_family(*child, &cores.allowed);
    }
}

static bool is_off_its_cores(const process_t *process)
{
    return process->is_gathered || process->cores != process->next_cores;
}

static void release(process_t *process)
{
    const cpu_set_t *chosen = process->next_cores ? fewer_cores(process->next_cores) : &cores.allowed;
    process->is_gathered = false;
    process->cores = process->next_cores;
    g_autofree char *pid = g_strdup_printf("%d", process->pid);
    move_family(pid, chosen);
}

void affinity_scatter(process_t *process)
{
    if (cores.has_gathered)
        sched_setaffinity(0, sizeof cores.allowed, &cores.allowed);
    cores.has_gathered = false;
    cores.quick_turns = 0;
    if (is_off_its_cores(process))
        release(process);
}

static void place_for_turn(process_t *process, bool last_turn)
{
    if (++cores.quick_turns == QUICK_TURNS_TO_GATHER)
        cores.has_gathered = move_home();
    bool gathers = cores.has_gathered && process->pid && !last_turn;
    if (gathers && !process->is_gathered)
        move_to(process->pid, cores.home);
    else if (!gathers && is_off_its_cores(process))
        release(process);
    process->is_gathered = gathers;
}

bool affinity_count_turn(process_t *process, bool last_turn)
{
    if (!cores.takes_turns)
        place_for_turn(process, last_turn);
    else if (++cores.turns % TURNS_PER_REVIEW == 0 && cores.home != NO_CORE)
        review();
    return cores.spare != NO_CORE;
}
