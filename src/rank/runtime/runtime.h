/* The rank's end of the channel: all that the MPI functions know of the engine. */
#ifndef RMASIM_RANK_RUNTIME_RUNTIME_H
#define RMASIM_RANK_RUNTIME_RUNTIME_H

#include "command/command.h"

typedef struct {
    int rank, size;
    int64_t eager_limit; /* a standard send of up to this many bytes does not wait for its receive */
    const char *host_name;
} runtime_world_t;

/* Makes this process the rank, for MPI_Init; outside rmasim it exits with a message. Whenever the rank resumes,
 * `on_completion` gets each request that has completed, with its data already in place. It must not send commands. */
const runtime_world_t *runtime_open(void (*on_completion)(const completion_t *completion));

/* For MPI_Finalize. Returns when every rank has called it. */
void runtime_close(void);

int runtime_host(void);
bool runtime_shares_host(int world_rank);

/* Bracket each MPI function that may send commands: the time between them is not the program's computation. They nest,
 * and the outermost names the call. */
void runtime_enter(unsigned call, void *return_address);
void runtime_leave(void);

/* For MPI_THREAD_MULTIPLE, after runtime_open. Any function that sends a command may then let other threads make calls
 * before it returns. */
void runtime_allow_threads(void);
bool runtime_allows_threads(void);

/* Until the end of the block, the caller's sibling threads may call MPI. It is for a function of the program, which
 * may wait for them. */
#define RUNTIME_PAUSE __attribute__((cleanup(runtime_resume), unused)) runtime_pause_t paused = runtime_pause()

typedef struct {
    int depth, locks;
    unsigned call;
    void *return_address;
    bool has_sent;
    uint32_t site;
} runtime_pause_t;

runtime_pause_t runtime_pause(void);
void runtime_resume(const runtime_pause_t *paused);

/* Whether this process is a child that a rank has forked. */
bool runtime_is_forked(void);

/* Whether that may happen in this call. */
bool runtime_is_concurrent(void);

/* For a loop inside a call that waits for another thread. */
void runtime_yield(void);

/* Keeps other threads out of the library until the block ends, for a function that sends no command. */
#define RUNTIME_LOCK __attribute__((cleanup(runtime_unlock), unused)) bool is_locked = runtime_lock()
bool runtime_lock(void);
void runtime_unlock(const bool *is_locked);

/* Gives the result a caveat: the rank, the line of this call, and the text. */
void runtime_warn(const char *text);

bool runtime_is_lenient(void);

/* Whether this is the thread that last called MPI. */
bool runtime_was_called_here(void);

/* A command of that kind with NO_REQUEST and all else 0. The runtime fills in call, site and compute. */
static inline command_t runtime_command(command_kind_t kind)
{
    return (command_t){.kind = kind, .request = NO_REQUEST};
}

/* Queues a command whose return promises the program nothing, so the rank may run ahead. The list and the data are
 * copied before it returns. */
void runtime_post(const command_t *command, const int64_t *list, const void *data);

/* Sends the command, and stops the rank until the engine has done it. The reply lasts until the next command. */
const reply_t *runtime_ask(const command_t *command, const int64_t *list, const void *data);

/* For a call that has found nothing to do or report: a test, an empty flush, MPI_Win_sync. It serves messages and costs
 * time, so the caller should look again. Any command that follows ends the row, except a PROBE that finds nothing. */
void runtime_poll(void);

/* The same for an empty flush. Libraries flush all their windows at each barrier, and the rank need not stop for each.
 * The window keeps `*last_row_p`, which is 0 at first. */
void runtime_poll_window(uint64_t *last_row_p);

/* Before a look at requests: ends running ahead, so that the rank knows of all that are complete by now. */
void runtime_catch_up(void);

/* Whether a message had arrived without a receive when the rank last stopped. */
bool runtime_has_unmatched(void);

/* While it stays the same, a probe that has failed would fail again. */
uint64_t runtime_probe_epoch(void);

/* Simulated seconds since MPI_Init, for MPI_Wtime. Call it between runtime_enter and runtime_leave. */
double runtime_seconds(void);

/* Maps memory that a reply named, or returns NULL. The engine is told of a writable mapping, and then reaches it
 * without a system call. */
void *runtime_map(shared_span_t span, bool writable);
void runtime_unmap(void *address, shared_span_t span, bool writable);

/* Ends the run with that exit status. The engine prints the reason after the rank, call and source line. It also works
 * before runtime_open and after runtime_close. */
_Noreturn void runtime_abort(int status, const char *reason);

#endif
