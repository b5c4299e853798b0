#include "carrier/process/process.h"

#include "carrier/limits.h"
#include "carrier/process/affinity.h"
#include "carrier/process/launch.h"
#include "carrier/process/turns.h"

#include <limits.h>
#include <sys/prctl.h>
#include <sys/uio.h>

static bool start(carrier_t *carrier, const program_t *program, GError **error)
{
    processes_t *all = (processes_t *)carrier;
    all->program = program->command[0];
    for (int rank = 0; rank < all->count; rank++)
        all->processes[rank].alone = carrier->roster->locations[rank].alone;
    bool launched = launch_ranks(all, program, error);
    carrier->cores = affinity_core_count();
    turns_watch(all->processes, all->count);
    prctl(PR_SET_TIMERSLACK, 1000); /* in ns; the default is longer than the shortest wait for a rank */
    return launched;
}

static channel_t *channel(carrier_t *carrier, int rank)
{
    return process_channel(process_of(carrier, rank));
}

/* Pieces that go in one system call. */
typedef struct {
    size_t own_count, other_count;
    ssize_t bytes;
    struct iovec own[IOV_MAX], other[IOV_MAX];
} batch_t;

static bool run_batch(batch_t *batch, pid_t pid, direction_t direction)
{
    size_t own_count = batch->own_count, other_count = batch->other_count;
    ssize_t bytes = batch->bytes;
    batch->own_count = batch->other_count = batch->bytes = 0;
    return own_count == 0 || (direction == TO_RANK ? process_vm_writev : process_vm_readv)(
                                 pid, batch->own, own_count, batch->other, other_count, 0) == bytes;
}

static bool copy(carrier_t *carrier, int rank, direction_t direction, const piece_t *pieces, size_t count)
{
    const int64_t most = 1 << 29; /* the kernel moves under 2 GiB at a time */
    batch_t batch;                /* too large to clear for each copy */
    batch.own_count = batch.other_count = batch.bytes = 0;
    pid_t pid = process_of(carrier, rank)->pid;
    for (const piece_t *piece = pieces; piece < pieces + count; piece++) {
        for (int64_t done = 0, bytes; done < piece->bytes; done += bytes) {
            bytes = MIN(piece->bytes - done, most);
            batch.own[batch.own_count++] = (struct iovec){(char *)piece->own + done, bytes};
            struct iovec *last = batch.other_count ? &batch.other[batch.other_count - 1] : NULL;
            if (last && (uintptr_t)last->iov_base + last->iov_len == piece->address + done)
                last->iov_len += bytes;
            else
                batch.other[batch.other_count++] = (struct iovec){(void *)(piece->address + done), bytes};
            batch.bytes += bytes;
            if ((batch.own_count == IOV_MAX || batch.bytes >= most) && !run_batch(&batch, pid, direction))
                return false;
        }
    }
    return run_batch(&batch, pid, direction);
}

/* The engine will write to the process that the rank names, so that must be the rank. */
static attached_t attach(carrier_t *carrier, int rank, GError **error)
{
    process_t *process = process_of(carrier, rank);
    int32_t proof = 0;
    process->pid = process->handover->pid;
    errno = 0;
    if (copy(carrier, rank, FROM_RANK, &(piece_t){process->handover->proof_address, &proof, sizeof proof}, 1) &&
        proof == process->pid)
        return ATTACHED;
    if (errno != EPERM && errno != ENOSYS)
        return ATTACH_DAMAGED;
    (void)refuse(error, "the system forbids reading a rank's memory: rmasim needs kernel.yama.ptrace_scope of 0 or 1, "
                        "and process_vm_readv in a container");
    return ATTACH_REFUSED;
}

static bool cpu_time(carrier_t *carrier, int rank, int64_t *ns_p)
{
    clockid_t clock;
    struct timespec now;
    if (clock_getcpuclockid(process_of(carrier, rank)->pid, &clock) != 0 || clock_gettime(clock, &now) != 0)
        return false;
    *ns_p = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    return true;
}

/* A thread may have been created since the rank's last call. */
static bool has_threads(carrier_t *carrier, int rank)
{
    char is_single = 0;
    uint64_t address = process_of(carrier, rank)->handover->single_threaded_address;
    copy(carrier, rank, FROM_RANK, &(piece_t){address, &is_single, 1}, 1);
    return !is_single;
}

static void confine(carrier_t *carrier, int rank, int cores)
{
    process_of(carrier, rank)->next_cores = cores;
}

static bool hold(carrier_t *carrier, int rank)
{
    process_t *process = process_of(carrier, rank);
    return stepping_hold(&process->held, process->pid);
}

static spin_t probe(carrier_t *carrier, int rank, int steps)
{
    return stepping_probe(&process_of(carrier, rank)->held, steps);
}

static void release(carrier_t *carrier, int rank)
{
    stepping_release(&process_of(carrier, rank)->held);
}

static void free_carrier(carrier_t *carrier)
{
    turns_end(carrier);
    arena_free(carrier->arena);
    g_free(((processes_t *)carrier)->processes);
    g_free(carrier);
}

static const carrier_ops_t ops = {.start = start,
                                  .channel = channel,
                                  .resume = turns_resume,
                                  .await = turns_await,
                                  .await_exit = turns_await_exit,
                                  .expect = turns_expect,
                                  .confine = confine,
                                  .attach = attach,
                                  .copy = copy,
                                  .memory_rests = turns_memory_rests,
                                  .cpu_time = cpu_time,
                                  .has_threads = has_threads,
                                  .hold = hold,
                                  .probe = probe,
                                  .release = release,
                                  .first_failure = turns_first_failure,
                                  .end = turns_end,
                                  .free = free_carrier};

/* Which is a whole number of pages of any size. */
static int64_t whole_strides(size_t bytes)
{
    return ((int64_t)bytes / PROCESS_STRIDE + 1) * PROCESS_STRIDE;
}

carrier_t *carrier_of_processes(int ranks, GError **error)
{
    arena_t *arena = limits_check_processes(ranks, error) ? arena_new(error) : NULL;
    if (!arena)
        return NULL;
    launch_t launch = {.ranks = ranks,
                       .engine_pid = getpid(),
                       .doorbells_offset = whole_strides(ROSTER_OFFSET + offsetof(roster_t, locations[ranks]))};
    launch.processes_offset = launch.doorbells_offset + whole_strides(ranks * sizeof(doorbell_t));
    block_t *block = arena_allocate(arena, launch.processes_offset + (int64_t)ranks * PROCESS_STRIDE);
    if (!block) {
        arena_free(arena);
        (void)refuse(error, "cannot map the queues of %d ranks; see `ulimit -v`", ranks);
        return NULL;
    }
    processes_t *all = g_new(processes_t, 1);
    *all = (processes_t){.carrier = {&ops, arena, (roster_t *)(block->memory + ROSTER_OFFSET)},
                         .launch = (launch_t *)block->memory,
                         .count = ranks,
                         .processes = g_new(process_t, ranks)};
    *all->launch = launch;
    for (int64_t rank = 0; rank < ranks; rank++)
        all->processes[rank] =
            (process_t){.handover = (handover_t *)(block->memory + launch.processes_offset + rank * PROCESS_STRIDE),
                        .doorbell = (doorbell_t *)(block->memory + launch.doorbells_offset) + rank};
    return &all->carrier;
}
