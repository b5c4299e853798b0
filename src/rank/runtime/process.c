/* The library is initialized before all others, libc included. So the template forks when no code of the program has
 * run, and the ranks share nothing but the work of loading it. */
#include "rank/runtime/process.h"

#include "command/handover.h"
#include "rank/runtime/loading.h"
#include "rank/runtime/state.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>

#ifdef __SANITIZE_ADDRESS__
/* What a program leaves allocated is its own affair. */
__attribute__((visibility("default"))) const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "detect_leaks=0:handle_segv=0";
}
#endif

/* glibc's name for where the first thread's stack begins. */
extern const char *stack_start __asm__("__libc_stack_end");

static struct {
    handover_t *handover;
    doorbell_t *doorbells;
    launch_t launch;
    int32_t standby; /* to name when it stops */
    int32_t pid;     /* the proof */
    char shared_path[64];
} process = {.standby = NO_STANDBY};

void *process_map(void *address, shared_span_t span, bool writable)
{
    /* No descriptor is kept, since programs close those that they do not know. */
    int file = open(process.shared_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    address = mmap(address, span.bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED | (address ? MAP_FIXED : 0),
                   file, span.offset);
    close(file);
    return address == MAP_FAILED ? NULL : address;
}

bool process_claim_rank(void)
{
    handover_t *handover = process.handover;
    int32_t nobody = 0;
    process.pid = getpid();
    if (!atomic_compare_exchange_strong(&handover->pid, &nobody, process.pid))
        return false;
    handover->proof_address = (uintptr_t)&process.pid;
    handover->single_threaded_address = (uintptr_t)&__libc_single_threaded;
    return true;
}

static void stand_by(doorbell_t *doorbell)
{
    for (int spin = 0; spin < HANDOVER_SPINS && doorbell->relay == RELAY_OFFERED; spin++)
        handover_pause();
    int64_t next = (int64_t)atomic_exchange(&doorbell->relay, RELAY_NONE) - RELAY_TO_RANK;
    if (next >= 0 && next < process.launch.ranks && next != runtime->rank)
        handover_wake(&process.doorbells[next].rings);
}

static void await_turn(void)
{
    doorbell_t *doorbell = &process.doorbells[runtime->rank];
    for (uint32_t rings; rings = doorbell->rings, process.handover->turn == TURN_STOPPED;) {
        if (doorbell->relay == RELAY_NONE)
            handover_wait(&doorbell->rings, rings, NULL);
        else
            stand_by(doorbell);
    }
}

void process_stop(void)
{
    handover_t *handover = process.handover;
    int32_t standby = process.standby;
    bool has_standby = standby >= 0 && standby < process.launch.ranks;
    doorbell_t *doorbell = &process.doorbells[has_standby ? standby : 0];
    handover->threaded = !__libc_single_threaded;
    if (has_standby)
        atomic_store_explicit(&doorbell->relay, RELAY_OFFERED, memory_order_relaxed);
    handover->turn = TURN_STOPPED;
    if (!has_standby || handover->engine_sleeps) {
        handover->bell++;
        handover_wake(&handover->bell);
    }
    if (has_standby && standby != runtime->rank) {
        doorbell->rings++;
        handover_wake(&doorbell->rings);
    }
    await_turn();
    process.standby = handover->standby;
}

void process_run_on(void)
{
    atomic_store_explicit(&process.handover->turn, TURN_RUNNING, memory_order_release);
}

static void die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void detach_child(void)
{
    die_with_parent();
    runtime->roster = NULL;
    runtime->channel = NULL;
    runtime->measures = false;
    notes_close();
}

/* Returns in each rank. The template exits with 0, or with the errno of a failed fork. */
static int fork_ranks(void)
{
    for (int rank = 0; rank < process.launch.ranks; rank++) {
        int32_t pid = _Fork();
        if (pid == 0)
            return rank;
        if (pid < 0)
            _exit(errno);
        process.doorbells[rank].forked = pid;
    }
    _exit(0);
}

static void become_rank(int rank, char **environment)
{
    static char rank_entry[32], threads_entry[32];
    char byte;
    while (read(process.launch.gate, &byte, 1) < 0 && errno == EINTR)
        ;
    close(process.launch.gate);
    die_with_parent();
    if (getppid() != process.launch.engine_pid)
        _exit(EXIT_FAILURE);

    snprintf(rank_entry, sizeof rank_entry, RANK_VARIABLE "=%d", rank);
    *loading_find_variable(environment, RANK_VARIABLE) = rank_entry;
    if (process.launch.sets_threads) {
        snprintf(threads_entry, sizeof threads_entry, "OMP_NUM_THREADS=%d", runtime->roster->locations[rank].cores);
        *loading_find_variable(environment, "OMP_NUM_THREADS") = threads_entry;
    }
    if (rank > 0) {
        close(STDIN_FILENO);
        open("/dev/null", O_RDONLY);
    }
}

__attribute__((constructor)) static void attach(int argc, char **argv, char **environment)
{
    (void)argc;
    char **path = loading_find_variable(environment, CHANNEL_VARIABLE),
         **rank = loading_find_variable(environment, RANK_VARIABLE);
    if (!path || !rank)
        return;
    loading_correct(argv, environment);
    die_with_parent();
    snprintf(process.shared_path, sizeof process.shared_path, "%s", strchr(*path, '=') + 1);
    launch_t *launch = &process.launch;
    int file = open(process.shared_path, O_RDWR | O_CLOEXEC);
    if (file < 0 || pread(file, launch, sizeof *launch, 0) != sizeof *launch)
        _exit(EXIT_FAILURE); /* the engine is gone */
    close(file);
    const char *head = process_map(NULL, (shared_span_t){0, launch->doorbells_offset}, false);
    process.doorbells = process_map(
        NULL, (shared_span_t){launch->doorbells_offset, launch->processes_offset - launch->doorbells_offset}, true);
    if (!head || !process.doorbells)
        _exit(errno);
    runtime->roster = (const roster_t *)(head + ROSTER_OFFSET);
    runtime->measures = runtime->roster->measures;
    warmth_init(stack_start);
    runtime->links_mpi = loading_links_mpi();
    pthread_atfork(NULL, NULL, detach_child);
    /* As on a terminal, so that ranks' lines neither mix nor wait for the end. */
    if (runtime->links_mpi)
        setvbuf(stdout, NULL, _IOLBF, 0);

    const char *number = strchr(*rank, '=') + 1;
    for (const char *digit = number; *digit >= '0' && *digit <= '9' && runtime->rank < launch->ranks; digit++)
        runtime->rank = 10 * runtime->rank + (*digit - '0');
    if (strcmp(number, RANK_OF_TEMPLATE) == 0)
        become_rank(runtime->rank = fork_ranks(), environment);

    shared_span_t span = {launch->processes_offset + (int64_t)runtime->rank * PROCESS_STRIDE, PROCESS_STRIDE};
    process_memory_t *memory = runtime->rank < launch->ranks ? process_map(NULL, span, true) : NULL;
    if (!memory)
        _exit(EXIT_FAILURE);
    process.handover = &memory->handover;
    runtime->channel = &memory->channel;
    /* A child of the rank has no turns. */
    if (!process.handover->pid)
        await_turn();
}
