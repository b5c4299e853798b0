#include "rank/runtime/runtime.h"

#include "command/calls.h"
#include "rank/runtime/carrier.h"
#include "rank/runtime/fold.h"
#include "rank/runtime/state.h"
#include "rank/runtime/threads.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <unistd.h>

static runtime_t only_rank;
runtime_t *runtime = &only_rank;

/* Another thread may be in one of libc's functions when this one calls MPI. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static _Thread_local __attribute__((tls_model("initial-exec"))) int depth;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool has_turn; /* from threads.h */
static int *_Atomic last_caller;                                               /* its `depth` */

bool runtime_is_inside(void)
{
    return depth > 0;
}

static void begin_call(unsigned call, void *return_address)
{
    runtime->current.call = call;
    runtime->current.return_address = return_address;
    runtime->current.has_sent = false;
    if (runtime->opened && runtime->measures)
        runtime->current.unqueued += stopwatch_stop(return_address);
}

static bool has_siblings(void)
{
    return runtime->threads && !__libc_single_threaded;
}

static void take_turn(unsigned call, void *return_address)
{
    simtime_t carried = threads_enter(call, return_address);
    runtime->current = (current_call_t){.call = call, .return_address = return_address, .unqueued = carried};
    has_turn = true;
}

void runtime_enter(unsigned call, void *return_address)
{
    if (depth > 0 && runtime->current.is_sample) {
        runtime->current = (current_call_t){.call = call, .return_address = return_address};
        runtime_abort(EXIT_FAILURE, "a statement under RMASIM_SAMPLE has called MPI, or was left by a jump");
    }
    if (depth++ > 0)
        return;
    while (!has_siblings() && !__libc_single_threaded && atomic_flag_test_and_set(&busy))
        sched_yield();
    /* The call that this one has waited for may have opened a session. */
    if (has_siblings()) {
        atomic_flag_clear_explicit(&busy, memory_order_release);
        take_turn(call, return_address);
        return;
    }
    atomic_store_explicit(&last_caller, &depth, memory_order_relaxed);
    begin_call(call, return_address);
}

static bool take_turn_from_libc(void *return_address)
{
    if (!runtime_is_open() || depth > 0 || !threads_know_caller())
        return false;
    runtime_enter(CALL_NONE, return_address);
    if (runtime_is_open())
        return true;
    runtime_leave();
    return false;
}

bool runtime_enter_from_libc(void *return_address)
{
    if (has_siblings())
        return take_turn_from_libc(return_address);
    if (!runtime_is_open() || depth > 0 || last_caller != &depth ||
        (!__libc_single_threaded && atomic_flag_test_and_set(&busy)))
        return false;
    depth = 1;
    begin_call(CALL_NONE, return_address);
    return true;
}

bool runtime_was_called_here(void)
{
    return last_caller == &depth;
}

bool runtime_enter_to_pass_time(void *return_address)
{
    if (has_siblings())
        threads_admit_caller();
    return runtime_enter_from_libc(return_address);
}

void runtime_leave(void)
{
    if (depth == 1 && has_turn) {
        has_turn = false;
        threads_leave();
    } else if (depth == 1) {
        if (runtime->opened && runtime->measures)
            stopwatch_start(runtime->current.unqueued);
        atomic_flag_clear_explicit(&busy, memory_order_release);
    }
    depth--;
}

void runtime_allow_threads(void)
{
    /* A fiber can have no second thread. */
    if (!runtime->fiber && !runtime->threads)
        threads_open();
}

bool runtime_allows_threads(void)
{
    return has_siblings();
}

bool runtime_is_forked(void)
{
    return !runtime->channel;
}

bool runtime_lock(void)
{
    bool locks = has_siblings();
    if (locks)
        threads_lock();
    return locks;
}

void runtime_unlock(const bool *is_locked)
{
    if (*is_locked)
        threads_unlock();
}

bool runtime_is_concurrent(void)
{
    return has_turn && threads_are_concurrent();
}

runtime_pause_t runtime_pause(void)
{
    runtime_pause_t paused = {0};
    if (has_turn) {
        const current_call_t *current = &runtime->current;
        paused = (runtime_pause_t){depth, 0, current->call, current->return_address, current->has_sent, current->site};
        has_turn = false;
        threads_leave();
        depth = 0;
    }
    paused.locks = has_siblings() ? threads_unlock_all() : 0;
    return paused;
}

void runtime_resume(const runtime_pause_t *paused)
{
    if (paused->depth) {
        depth = paused->depth;
        take_turn(paused->call, paused->return_address);
        runtime->current.has_sent = paused->has_sent;
        runtime->current.site = paused->site;
    }
    for (int i = 0; i < paused->locks; i++)
        threads_lock();
}

void runtime_yield(void)
{
    RUNTIME_PAUSE;
}

/* It never waits for another rank. */
static bool is_of_whole_rank(const command_t *command)
{
    return command->kind == COMMAND_POLL || command->kind == COMMAND_CLOCK || command->kind == COMMAND_ABORT ||
           command->flags & FLAG_IMMEDIATE;
}

void runtime_send(command_t command, const int64_t *list, const void *data)
{
    if (!runtime->current.has_sent)
        runtime->current.site = sites_number(runtime->current.return_address);
    command.call = runtime->current.call;
    command.site = runtime->current.site;
    command.flags |= runtime->current.has_sent ? FLAG_CONTINUED : 0;
    command.compute = runtime->current.unqueued;
    runtime->current.unqueued = 0;
    runtime->current.has_sent = true;
    if (runtime_is_concurrent() && !is_of_whole_rank(&command))
        threads_send(&command, list, data);
    else
        queue_send(&command, list, data);
}

void runtime_warn(const char *text)
{
    command_t command = runtime_command(COMMAND_WARN);
    command.site = sites_number(runtime->current.return_address);
    command.data_bytes = (int64_t)strlen(text);
    runtime_post(&command, NULL, text);
}

bool runtime_is_lenient(void)
{
    return runtime->roster->is_lenient;
}

void runtime_post(const command_t *command, const int64_t *list, const void *data)
{
    if (!runtime->channel)
        runtime_abort(EXIT_FAILURE, "a process that a rank has forked cannot call MPI");
    if (command_has(command->kind, TRAIT_HOUSEKEEPING)) {
        polls_queue_leased();
        queue_send(command, list, data);
    } else {
        polls_end_row();
        runtime_send(*command, list, data);
    }
}

const reply_t *runtime_ask(const command_t *command, const int64_t *list, const void *data)
{
    command_t awaited = *command;
    awaited.flags |= FLAG_AWAITED;
    if (command->kind == COMMAND_PROBE && (command->flags & FLAG_IMMEDIATE)) {
        polls_queue_leased();
        runtime_send(awaited, list, data);
        if (runtime->queue.reply.status.source != ANY_PEER)
            polls_end_row();
    } else {
        runtime_post(&awaited, list, data);
    }
    return &runtime->queue.reply;
}

static int64_t children_cpu_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000 +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

const runtime_world_t *runtime_open(void (*on_completion)(const completion_t *completion))
{
    channel_t *channel = runtime->channel;
    if (!channel)
        runtime_abort(EXIT_FAILURE, "this MPI library works only in a program that `rmasim run` has started");
    if (!carrier_claim_rank())
        runtime_abort(EXIT_FAILURE, "this rank has called MPI_Init before; it can run only one MPI program");
    runtime->queue.on_completion = on_completion;
    if (runtime->measures)
        stopwatch_calibrate();
    runtime->children_before_ns = children_cpu_ns();
    clock_open();
    runtime->opened = true;
    notes_open();

    command_t command = runtime_command(COMMAND_INIT);
    runtime_ask(&command, NULL, NULL);
    runtime->world =
        (runtime_world_t){runtime->rank, runtime->roster->ranks, runtime->roster->eager_limit, channel->host_name};
    notes_warn_of_sanitizer();
    return &runtime->world;
}

void runtime_close(void)
{
    command_t command = runtime_command(COMMAND_FINALIZE);
    if (runtime->sampling.has_missed_thread)
        runtime_warn("rmasim_compute was ignored in a thread other than the one that had last called MPI. "
                     "With MPI_THREAD_MULTIPLE it counts in any thread.");
    if (runtime->threads)
        threads_close();
    if (runtime->channel)
        runtime->channel->children_ns = children_cpu_ns() - runtime->children_before_ns;
    runtime_ask(&command, NULL, NULL);
    notes_close();
    runtime->opened = false;
}

int runtime_host(void)
{
    return runtime->roster->locations[runtime->rank].host;
}

bool runtime_shares_host(int world_rank)
{
    return runtime->roster->locations[world_rank].host == runtime_host();
}

bool runtime_has_unmatched(void)
{
    return runtime->queue.reply.has_unmatched;
}

void runtime_catch_up(void)
{
    if (runtime->queue.bytes && !runtime->queue.allowance.lease)
        queue_stop();
}

void *runtime_map(shared_span_t span, bool writable)
{
    void *address = writable && fold_takes(span.bytes) ? fold_map(span.bytes) : carrier_map(NULL, span, writable);
    if (address && writable) {
        command_t command = runtime_command(COMMAND_MAP);
        warmth_note_mapping(address, span.bytes);
        command.address = (uintptr_t)address;
        command.bytes = span.bytes;
        command.offset = span.offset;
        runtime_post(&command, NULL, NULL);
    }
    return address;
}

void runtime_unmap(void *address, shared_span_t span, bool writable)
{
    if (!fold_unmap(address))
        carrier_unmap(address, span);
    if (writable && runtime_is_open()) {
        command_t command = runtime_command(COMMAND_UNMAP);
        command.address = (uintptr_t)address;
        runtime_post(&command, NULL, NULL);
    }
}

void runtime_abort(int status, const char *reason)
{
    fflush(NULL);
    if (runtime_is_open()) {
        command_t command = runtime_command(COMMAND_ABORT);
        command.exit_status = status;
        command.data_bytes = (int64_t)strlen(reason);
        runtime_ask(&command, NULL, reason);
    } else if (runtime->channel) {
        fprintf(stderr, "rmasim: rank %d: %s\n", runtime->rank, reason);
    } else {
        fprintf(stderr, "rmasim: %s\n", reason);
    }
    _exit((status & 0xff) ? status : EXIT_FAILURE);
}
