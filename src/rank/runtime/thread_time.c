/* Has the engine live through the threads' computation. */
#include "rank/runtime/siblings.h"
#include "rank/runtime/thread_table.h"

#include <stdlib.h>

enum { MOST_DOUBLINGS = 10 };

void thread_time_ask(command_t command)
{
    command.flags |= FLAG_AWAITED;
    polls_end_row();
    queue_send(&command, NULL, NULL);
}

void thread_time_start(thread_t *thread, int64_t ns, uint32_t flags)
{
    command_t command = runtime_command(COMMAND_COMPUTE);
    command.thread = number_of(thread);
    command.compute = ns * SIMTIME_NS;
    command.flags = flags;
    if (thread->phase == ARRIVED) {
        command.call = thread->call;
        command.site = thread->path ? sites_number_path(thread->path) : 0;
        command.flags |= FLAG_CONTINUED;
    }
    thread_time_ask(command);
    thread->has_timer = runtime->queue.reply.thread != 0;
}

void thread_time_recall(void)
{
    FOR_EACH (thread) {
        if (thread->runs_free) {
            thread->runs_free = runtime->threads->is_settled = false;
            thread->charged_ns = UNREAD;
        }
    }
}

void thread_time_keep_ticking(void)
{
    struct threads *threads = runtime->threads;
    simtime_t now = polls_last_time(), slice = ((int64_t)SLICE_NS << threads->doublings) * SIMTIME_NS,
              end = now + slice;
    bool is_needed = false;
    FOR_EACH (thread) {
        is_needed |= thread->runs_free || thread->alarm;
        end = thread->alarm && thread->alarm < end ? thread->alarm : end;
    }
    threads->doublings = is_needed ? threads->doublings : 0;
    int unused = -1;
    for (int i = 0; i < TICKERS; i++) {
        is_needed &= !threads->tickers[i] || threads->tickers[i] > end;
        unused = threads->tickers[i] ? unused : i;
    }
    if (!is_needed || unused < 0)
        return;
    command_t command = runtime_command(COMMAND_SLEEP);
    command.thread = (uint16_t)(MOST_THREADS + 1 + unused);
    command.duration = end > now ? end - now : 1;
    thread_time_ask(command);
    threads->tickers[unused] = now + command.duration;
}

void thread_time_await(void)
{
    thread_time_ask(runtime_command(COMMAND_THREAD_WAIT));
    unsigned number = runtime->queue.reply.thread;
    if (number == 0 || number > MAX_THREADS)
        runtime_abort(EXIT_FAILURE, "internal error: the rank waits for a thread, and none has a command");
    if (number > MOST_THREADS) {
        runtime->threads->tickers[number - MOST_THREADS - 1] = 0;
        runtime->threads->doublings += runtime->threads->doublings < MOST_DOUBLINGS;
        runtime->threads->is_settled = false;
        thread_time_recall();
        return;
    }
    thread_t *thread = &runtime->threads->all[number - 1];
    if (thread->has_timer) {
        thread->has_timer = false;
        runtime->threads->is_settled &= thread->phase != OUTSIDE;
    } else {
        thread->reply = runtime->queue.reply;
        make_ready(thread);
    }
}

/* The engine may have charged some of the computation so far, which it reads from the process's CPU clock. */
void thread_time_separate(void)
{
    struct threads *threads = runtime->threads;
    simtime_t before = runtime->queue.reply.time;
    thread_time_ask(runtime_command(COMMAND_COMPUTE));
    int64_t passed_ns =
        (int64_t)((double)(runtime->queue.reply.time - before) / runtime->channel->slowness) / SIMTIME_NS;
    FOR_EACH (thread) {
        if (!runtime->measures)
            continue;
        int64_t cpu_ns = thread->phase == OUTSIDE ? sibling_cpu_ns(thread->id) : thread->arrived_ns;
        thread->charged_ns += cpu_ns - thread->charged_ns < passed_ns ? cpu_ns - thread->charged_ns : passed_ns;
    }
    threads->owed_ns -= passed_ns;
    threads->is_concurrent = threads->has_been_concurrent = true;
}

/* It is spread over the rank's cores. A thread that has slept may have waited for it; any other has run beside it. */
static void bequeath_gone_time(void)
{
    thread_t *heir = NULL;
    FOR_EACH (thread) {
        if (thread->phase == ARRIVED && !thread->has_timer && (!heir || thread->has_slept > heir->has_slept))
            heir = thread;
    }
    if (!heir)
        return;
    int64_t ns = runtime->threads->owed_ns / runtime->roster->locations[runtime->rank].cores;
    ns -= heir->has_slept ? 0 : heir->arrived_ns - heir->charged_ns;
    heir->charged_ns -= ns > 0 ? ns : 0;
    runtime->threads->owed_ns = 0;
}

/* A thread that has slept since its last call may have waited for what a sleeping sibling did before. */
void thread_time_charge(void)
{
    bool sleepers_compute = false;
    if (runtime->threads->owed_ns)
        bequeath_gone_time();
    FOR_EACH (thread) {
        bool is_due = thread->phase == ARRIVED || (thread->phase == OUTSIDE && thread->sleeps);
        if (is_due && !thread->has_timer && runtime->measures) {
            int64_t cpu_ns = thread->phase == ARRIVED ? thread->arrived_ns : thread->seen_ns;
            int64_t ns = cpu_ns - thread->charged_ns;
            thread->charged_ns = cpu_ns;
            if (ns * SIMTIME_NS > POLL_LOOP_GAP)
                thread_time_start(thread, ns, 0);
            else if (ns > 0 && thread->phase == ARRIVED)
                thread->carried += ns * SIMTIME_NS;
        }
        sleepers_compute |= thread->phase == OUTSIDE && thread->sleeps && thread->has_timer;
    }
    for (thread_t *first = NULL;; make_ready(first), first = NULL) {
        FOR_EACH (thread) {
            if (thread->phase == ARRIVED && !thread->has_timer && !(thread->has_slept && sleepers_compute) &&
                (!first || thread->id < first->id))
                first = thread;
        }
        if (!first)
            return;
    }
}
