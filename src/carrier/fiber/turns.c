#include "carrier/fiber/turns.h"

#include "base/deadline.h"
#include "base/real_clock.h"
#include "carrier/fiber/signals.h"

#include <sys/mman.h>

/* For ranks outside MPI that may be waiting for each other. */
enum { OUTSIDER_SLICE_NS = 10000000 };

void fiber_leave(fiber_state_t state)
{
    fiber_t *fiber = fibers.running;
    fiber->state = state;
    context_switch(&fiber->context, fibers.engine);
}

void fiber_fail(failure_t failure)
{
    failure.rank = fiber_rank(fibers.running);
    failure.called_init = fibers.running->called_init;
    failure.shares_heap = true;
    if (!fibers.has_failure)
        fibers.first_failure = failure;
    fibers.has_failure = true;
    fiber_leave(FIBER_ENDED);
    abort();
}

static int64_t read_slice_clock(void)
{
    return real_clock_ns(fibers.reads_cpu_clock ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

static void serve_stop(void)
{
    fibers.running->stops++;
    fiber_leave(FIBER_STOPPED);
}

static void serve_pause(void)
{
    fiber_leave(FIBER_IN_TURN);
}

static void serve_set_pausable(bool is_pausable)
{
    fibers.running->is_unpausable = !is_pausable;
}

static void serve_end(int exit_status)
{
    if (exit_status)
        fiber_fail((failure_t){.exit_status = exit_status});
    fiber_leave(FIBER_ENDED);
}

/* A mapping of a process would outlast the engine's, so the rank holds a reference. */
static void *serve_map(void *address, shared_span_t span)
{
    block_t *block = arena_find(fibers.carrier.arena, span);
    if (!block)
        return NULL;
    char *memory = block->memory + (span.offset - block->span.offset);
    if (address)
        return mremap(memory, 0, span.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED ? NULL : address;
    block->references++;
    return memory;
}

static void serve_unmap(shared_span_t span)
{
    fibers.is_serving = true;
    block_t *block = arena_find(fibers.carrier.arena, span);
    if (block)
        arena_release(fibers.carrier.arena, block);
    fibers.is_serving = false;
}

static void *serve_allocate(size_t bytes)
{
    fibers.is_serving = true;
    void *memory = g_try_malloc(bytes);
    fibers.is_serving = false;
    return memory;
}

static int64_t serve_cpu_ns(void)
{
    if (!fibers.reads_cpu_clock) {
        fibers.running->cpu_ns += read_slice_clock() - fibers.slice_began;
        fibers.reads_cpu_clock = true;
        fibers.slice_began = read_slice_clock();
    }
    return fibers.running->cpu_ns + read_slice_clock() - fibers.slice_began;
}

static int64_t serve_stops(void)
{
    return fibers.running->stops;
}

static const fiber_services_t services = {serve_stop,  serve_pause,    serve_set_pausable, serve_end,  serve_map,
                                          serve_unmap, serve_allocate, serve_cpu_ns,       serve_stops};

bool fiber_is_service(uint64_t instruction)
{
    uintptr_t entries[sizeof services / sizeof(uintptr_t)];
    memcpy(entries, &services, sizeof entries);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (entries[i] == instruction)
            return true;
    return false;
}

static void begin(void)
{
    int rank = fiber_rank(fibers.running);
    fibers.program->run_rank(&(fiber_start_t){&services, fibers.carrier.roster, fiber_channel(rank), rank,
                                              fibers.command, fibers.sets_threads, stacks_top(&fibers.stacks, rank)});
}

void fiber_move_in(fiber_t *fiber)
{
    int rank = fiber_rank(fiber), resident = fibers.variables.resident;
    if (rank == resident)
        return;
    if (fibers.stacks.is_shared && resident >= 0 && fibers.all[resident].state != FIBER_ENDED)
        stacks_store(&fibers.stacks, fibers.all[resident].context, &fibers.all[resident].frames);
    variables_switch(&fibers.variables, rank, !fiber->context);
    if (!fiber->context)
        fiber->context = context_new(stacks_top(&fibers.stacks, rank), begin);
    else if (fibers.stacks.is_shared)
        stacks_load(&fibers.stacks, fiber->context, &fiber->frames);
}

void fiber_run(fiber_t *fiber, long timeout_ns)
{
    fiber_move_in(fiber);
    int64_t now = real_clock_ns(CLOCK_MONOTONIC);
    signals_pause_after(now, timeout_ns);
    fibers.slice_began = fibers.reads_cpu_clock ? read_slice_clock() : now;
    fiber->interrupted = NULL;
    fibers.running = fiber;
    context_switch(&fibers.engine, fiber->context);
    fibers.running = NULL;
    fiber->cpu_ns += read_slice_clock() - fibers.slice_began;
    if (fiber->state == FIBER_ENDED && ++fibers.ended == fibers.count)
        signals_uninstall();
}

void fiber_resume(carrier_t *carrier G_GNUC_UNUSED, int rank, bool last_turn)
{
    fiber_t *fiber = &fibers.all[rank];
    atomic_store_explicit(&fiber_channel(rank)->queued, 0, memory_order_relaxed);
    fiber->has_last_turn = last_turn;
    if (fiber->state == FIBER_STOPPED)
        fiber->state = FIBER_IN_TURN;
}

static bool is_outsider(const fiber_t *fiber)
{
    return fiber->state == FIBER_IN_TURN && (!fiber->called_init || fiber->has_last_turn);
}

/* Where computation is measured, the engine lets all ranks run before MPI_Init and after MPI_Finalize, and awaits only
 * one. That one may be waiting for another's file. */
static void run_another_outsider(const fiber_t *awaited)
{
    for (int i = 0; i < fibers.count; i++) {
        fiber_t *fiber = &fibers.all[fibers.next_outsider];
        fibers.next_outsider = (fibers.next_outsider + 1) % fibers.count;
        if (fiber != awaited && is_outsider(fiber)) {
            fiber_run(fiber, OUTSIDER_SLICE_NS);
            return;
        }
    }
}

static void run_awaited(fiber_t *fiber, long timeout_ns)
{
    bool shares_time = fibers.measures && is_outsider(fiber);
    fiber_run(fiber, shares_time ? OUTSIDER_SLICE_NS : timeout_ns);
    if (shares_time && is_outsider(fiber))
        run_another_outsider(fiber);
}

awaited_t fiber_await(carrier_t *carrier G_GNUC_UNUSED, int rank, long timeout_ns)
{
    fiber_t *fiber = &fibers.all[rank];
    for (bool has_run = false;; has_run = true) {
        if (fibers.has_failure)
            return AWAITED_FAILURE;
        if (fiber->state == FIBER_ENDED)
            return AWAITED_EXIT;
        if (fiber->state == FIBER_STOPPED)
            return AWAITED_STOP;
        if (fiber->state == FIBER_ABANDONED || !deadline_check(NULL))
            return AWAITED_DEADLINE;
        if (has_run && timeout_ns)
            return AWAITED_TIMEOUT;
        run_awaited(fiber, timeout_ns);
    }
}

bool fiber_await_exit(carrier_t *carrier G_GNUC_UNUSED, int rank)
{
    fiber_t *fiber = &fibers.all[rank];
    while (fiber->state == FIBER_IN_TURN && deadline_check(NULL))
        run_awaited(fiber, 0);
    return fiber->state == FIBER_ENDED;
}
