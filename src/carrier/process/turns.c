#include "carrier/process/turns.h"

#include "base/deadline.h"
#include "carrier/process/affinity.h"
#include "carrier/process/forecast.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

enum { NS_PER_SECOND = 1000000000 };

/* It is global because of the signal handler. */
static struct {
    process_t *processes;
    failure_t first_failure;
    bool has_failure;
    int count, running;
    bool has_threads;
    bool spins;         /* see affinity.h */
    process_t *standby; /* since the last turn, or NULL */
    GQueue forecast;
    GHashTable *by_child;
    handover_t *volatile awaited;
    volatile sig_atomic_t has_deaths;
} watch;

/* Ringing the bell ends a wait that was just about to begin. */
static void note_death(int signal G_GNUC_UNUSED)
{
    watch.has_deaths = true;
    if (watch.awaited)
        watch.awaited->bell++;
}

void turns_watch(process_t *processes, int count)
{
    watch.processes = processes;
    watch.count = count;
    watch.by_child = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < count; rank++)
        g_hash_table_insert(watch.by_child, GINT_TO_POINTER(processes[rank].child), &processes[rank]);
    watch.has_deaths = true;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = note_death, .sa_flags = SA_NOCLDSTOP | SA_RESTART}, NULL);
}

static void bury(process_t *process, int status)
{
    g_hash_table_remove(watch.by_child, GINT_TO_POINTER(process->child));
    process->child = 0;
    if (status == 0 || watch.has_failure)
        return;
    watch.has_failure = true;
    watch.first_failure = (failure_t){.rank = (int)(process - watch.processes),
                                      .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                      .exit_status = WEXITSTATUS(status),
                                      .called_init = process->handover->pid != 0};
}

static void reap(void)
{
    watch.has_deaths = false;
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        process_t *process = g_hash_table_lookup(watch.by_child, GINT_TO_POINTER(child));
        if (process)
            bury(process, status);
    }
}

const failure_t *turns_first_failure(carrier_t *carrier G_GNUC_UNUSED)
{
    reap();
    return watch.has_failure ? &watch.first_failure : NULL;
}

void turns_expect(carrier_t *carrier, int rank, simtime_t time)
{
    if (watch.spins)
        forecast_add(&watch.forecast, process_of(carrier, rank), time);
}

static void wake(process_t *process, process_t *standby)
{
    int32_t offer = RELAY_OFFERED, relay = RELAY_TO_RANK + (int32_t)(process - watch.processes);
    process->doorbell->rings++;
    if (!standby || !atomic_compare_exchange_strong(&standby->doorbell->relay, &offer, relay))
        handover_wake(&process->doorbell->rings);
}

void turns_resume(carrier_t *carrier, int rank, bool last_turn)
{
    process_t *process = process_of(carrier, rank);
    handover_t *handover = process->handover;
    watch.running++;
    process->stopped = false;
    atomic_store_explicit(&process_channel(process)->queued, 0, memory_order_relaxed);
    watch.spins = affinity_count_turn(process, last_turn);
    process_t *standby = watch.standby, *likely = forecast_after(&watch.forecast, process);
    watch.standby = !watch.spins ? NULL : likely ? likely : process;
    handover->standby = watch.standby ? (int32_t)(watch.standby - watch.processes) : NO_STANDBY;
    atomic_store_explicit(&handover->engine_sleeps, false, memory_order_relaxed);
    atomic_store_explicit(&handover->turn, TURN_WAKING, memory_order_release);
    wake(process, standby);
}

static bool spin_until_stopped(handover_t *handover)
{
    for (int spin = 0; spin < 2 * HANDOVER_SPINS && handover->turn != TURN_STOPPED; spin++)
        handover_pause();
    return handover->turn == TURN_STOPPED;
}

/* It relies neither on the relay, nor on the rank to see that the engine sleeps. */
static void sleep_after_spinning(process_t *process, uint32_t bell, long timeout_ns)
{
    const long longest_ns = 10000000;
    const struct timespec timeout = {.tv_nsec = timeout_ns ? MIN(timeout_ns, longest_ns) : longest_ns};
    handover_t *handover = process->handover;
    handover->engine_sleeps = true;
    if (handover->turn == TURN_WAKING)
        handover_wake(&process->doorbell->rings);
    if (handover->turn != TURN_STOPPED)
        handover_wait(&handover->bell, bell, &timeout);
}

awaited_t turns_await(carrier_t *carrier, int rank, long timeout_ns)
{
    process_t *process = process_of(carrier, rank);
    handover_t *handover = watch.awaited = process->handover;
    for (bool has_waited = false;; has_waited = true) {
        uint32_t bell = handover->bell;
        if (watch.has_deaths)
            reap();
        if (watch.has_failure)
            return AWAITED_FAILURE;
        if (!process->child)
            return AWAITED_EXIT;
        uint32_t turn = handover->turn;
        if (turn == TURN_STOPPED) {
            watch.running -= !process->stopped;
            watch.has_threads |= handover->threaded;
            process->stopped = true;
            return AWAITED_STOP;
        }
        if (!deadline_check(NULL))
            return AWAITED_DEADLINE;
        /* While it takes its mail, the engine must not write to its memory. */
        if (has_waited && timeout_ns && turn != TURN_WAKING) {
            affinity_scatter(process);
            return AWAITED_TIMEOUT;
        }
        if (!watch.spins)
            handover_wait(&handover->bell, bell,
                          timeout_ns ? &(struct timespec){timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND}
                                     : NULL);
        else if (has_waited || !spin_until_stopped(handover))
            sleep_after_spinning(process, bell, timeout_ns);
    }
}

bool turns_memory_rests(carrier_t *carrier, int rank)
{
    process_t *process = process_of(carrier, rank);
    return process->stopped && !watch.has_threads && (process->alone || watch.running == 0);
}

bool turns_await_exit(carrier_t *carrier, int rank)
{
    process_t *process = process_of(carrier, rank);
    handover_wake(&process->doorbell->rings); /* the standby may have been killed */
    int status = 0;
    while (process->child && deadline_check(NULL))
        if (waitpid(process->child, &status, 0) >= 0 || errno != EINTR)
            bury(process, status);
    return !process->child;
}

void turns_end(carrier_t *carrier G_GNUC_UNUSED)
{
    signal(SIGCHLD, SIG_DFL);
    for (int rank = 0; rank < watch.count; rank++)
        if (watch.processes[rank].child)
            kill(watch.processes[rank].child, SIGKILL);
    for (int rank = 0; rank < watch.count; rank++) {
        while (watch.processes[rank].child && waitpid(watch.processes[rank].child, NULL, 0) < 0 && errno == EINTR)
            ;
        watch.processes[rank].child = 0;
    }
    g_clear_pointer(&watch.by_child, g_hash_table_unref);
    watch = (__typeof__(watch)){0};
}
