#include "live/turns.h"

#include "engine/deadline.h"
#include "live/affinity.h"
#include "live/forecast.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

/* It is global because of the signal handler. */
static struct {
    rank_t *ranks, *first_failure;
    int count, running;
    bool has_threads;
    bool spins;      /* see live/affinity.h */
    rank_t *standby; /* since the last turn, or NULL */
    GQueue forecast;
    GHashTable *by_child;
    channel_t *volatile awaited;
    volatile sig_atomic_t has_deaths;
} watch;

/* Ringing the bell ends a wait that was just about to begin. */
static void note_death(int signal G_GNUC_UNUSED)
{
    watch.has_deaths = true;
    if (watch.awaited)
        watch.awaited->bell++;
}

void turns_watch(rank_t *ranks, int count)
{
    watch.ranks = ranks;
    watch.count = count;
    watch.by_child = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < count; rank++)
        g_hash_table_insert(watch.by_child, GINT_TO_POINTER(ranks[rank].child), &ranks[rank]);
    watch.has_deaths = true;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = note_death, .sa_flags = SA_NOCLDSTOP | SA_RESTART}, NULL);
}

static void bury(rank_t *rank, int status)
{
    g_hash_table_remove(watch.by_child, GINT_TO_POINTER(rank->child));
    rank->child = 0;
    rank->status = status;
    if (status != 0 && !watch.first_failure)
        watch.first_failure = rank;
}

static void reap(void)
{
    watch.has_deaths = false;
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        rank_t *rank = g_hash_table_lookup(watch.by_child, GINT_TO_POINTER(child));
        if (rank)
            bury(rank, status);
    }
}

rank_t *turns_first_failure(void)
{
    reap();
    return watch.first_failure;
}

void turns_expect(rank_t *rank, simtime_t time)
{
    if (watch.spins && rank->stopped && rank->taken == rank->channel->queued)
        forecast_add(&watch.forecast, rank, time);
}

static void wake(rank_t *rank, rank_t *standby)
{
    int32_t offer = RELAY_OFFERED, relay = RELAY_TO_RANK + (int32_t)(rank - watch.ranks);
    rank->doorbell->rings++;
    if (!standby || !atomic_compare_exchange_strong(&standby->doorbell->relay, &offer, relay))
        channel_wake(&rank->doorbell->rings);
}

void turns_resume(rank_t *rank)
{
    channel_t *channel = rank->channel;
    watch.running++;
    rank->stopped = false;
    rank->started = true;
    rank->taken = 0;
    atomic_store_explicit(&channel->queued, 0, memory_order_relaxed);
    watch.spins = affinity_count_turn(rank);
    rank_t *standby = watch.standby, *likely = forecast_after(&watch.forecast, rank);
    watch.standby = !watch.spins ? NULL : likely ? likely : rank;
    channel->standby = watch.standby ? (int32_t)(watch.standby - watch.ranks) : NO_STANDBY;
    atomic_store_explicit(&channel->engine_sleeps, false, memory_order_relaxed);
    atomic_store_explicit(&channel->turn, TURN_WAKING, memory_order_release);
    wake(rank, standby);
}

static bool spin_until_stopped(channel_t *channel)
{
    for (int spin = 0; spin < 2 * CHANNEL_SPINS && channel->turn != TURN_STOPPED; spin++)
        channel_pause();
    return channel->turn == TURN_STOPPED;
}

/* It relies neither on the relay, nor on the rank to see that the engine sleeps. */
static void sleep_after_spinning(rank_t *rank, uint32_t bell)
{
    const struct timespec timeout = {.tv_nsec = 10000000};
    channel_t *channel = rank->channel;
    channel->engine_sleeps = true;
    if (channel->turn == TURN_WAKING)
        channel_wake(&rank->doorbell->rings);
    if (channel->turn != TURN_STOPPED)
        channel_wait(&channel->bell, bell, &timeout);
}

awaited_t turns_await(rank_t *rank, long timeout_ns)
{
    channel_t *channel = watch.awaited = rank->channel;
    for (bool has_waited = false;; has_waited = true) {
        uint32_t bell = channel->bell;
        if (watch.has_deaths)
            reap();
        if (watch.first_failure)
            return AWAITED_FAILURE;
        if (!rank->child)
            return AWAITED_EXIT;
        uint32_t turn = channel->turn;
        if (turn == TURN_STOPPED) {
            watch.running -= !rank->stopped;
            watch.has_threads |= channel->threaded;
            rank->stopped = true;
            return AWAITED_STOP;
        }
        if (!deadline_check(NULL))
            return AWAITED_DEADLINE;
        /* While it takes its mail, the engine must not write to its memory. */
        if (has_waited && timeout_ns && turn != TURN_WAKING) {
            affinity_scatter(rank);
            return AWAITED_TIMEOUT;
        }
        if (!watch.spins)
            channel_wait(&channel->bell, bell, timeout_ns ? &(struct timespec){.tv_nsec = timeout_ns} : NULL);
        else if (has_waited || !spin_until_stopped(channel))
            sleep_after_spinning(rank, bell);
    }
}

bool turns_memory_rests(const rank_t *rank)
{
    return rank->stopped && !watch.has_threads && (rank->alone || watch.running == 0);
}

bool turns_await_exit(rank_t *rank)
{
    channel_wake(&rank->doorbell->rings); /* the standby may have been killed */
    int status = 0;
    while (rank->child && deadline_check(NULL))
        if (waitpid(rank->child, &status, 0) >= 0 || errno != EINTR)
            bury(rank, status);
    return !rank->child;
}

void turns_end(void)
{
    signal(SIGCHLD, SIG_DFL);
    for (int rank = 0; rank < watch.count; rank++)
        if (watch.ranks[rank].child)
            kill(watch.ranks[rank].child, SIGKILL);
    for (int rank = 0; rank < watch.count; rank++) {
        while (watch.ranks[rank].child && waitpid(watch.ranks[rank].child, NULL, 0) < 0 && errno == EINTR)
            ;
        watch.ranks[rank].child = 0;
    }
    g_clear_pointer(&watch.by_child, g_hash_table_unref);
    watch = (__typeof__(watch)){0};
}
