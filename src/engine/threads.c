#include "engine/threads.h"

#include "command/calls.h"
#include "engine/cores.h"
#include "engine/message.h"

/* What an actor has of its current command. */
#define OF_COMMAND(X) \
    X(order) X(reply) X(step) X(branch) X(cursor) X(due) X(subject) X(last_collective) X(working_set) X(is_deaf)
#define MEMBER(name) __typeof__(((actor_t *)NULL)->name)(name);

typedef struct {
    OF_COMMAND(MEMBER)
    int window; /* as in its record */
    bool is_done;
} parked_t;

struct threads {
    GArray *parked; /* of parked_t, the oldest first */
    int done;       /* how many of them are */
};

static parked_t *parked_at(const actor_t *actor, guint index)
{
    return &g_array_index(actor->threads->parked, parked_t, index);
}

static guint parked_count(const actor_t *actor)
{
    return actor->threads ? actor->threads->parked->len : 0;
}

static parked_t *parked_of(const actor_t *actor, unsigned thread)
{
    for (guint i = 0; i < parked_count(actor); i++)
        if (parked_at(actor, i)->order.command.thread == thread)
            return parked_at(actor, i);
    return NULL;
}

static void exchange(actor_t *actor, parked_t *parked)
{
    parked_t own = *parked;
#define EXCHANGE(name) parked->name = actor->name, actor->name = own.name;
    OF_COMMAND(EXCHANGE)
}

static void clear_parked(void *argument)
{
    parked_t *parked = argument;
    g_free(parked->order.list);
    g_free(parked->order.data);
}

static void free_threads(void *argument)
{
    struct threads *threads = argument;
    g_array_unref(threads->parked);
    g_free(threads);
}

static bool is_outside_mpi(const command_t *command)
{
    return command->kind == COMMAND_COMPUTE || command->kind == COMMAND_SLEEP;
}

static bool stay_outside(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const job_setup_t *setup = &actor->job->setup;
    if (!actor->cursor) {
        bool counts = setup->computes || command->flags & FLAG_STATED;
        simtime_t length = command->kind == COMMAND_SLEEP ? command->duration
                           : counts ? simtime_scaled(command->compute, cores_slowness(setup, actor->rank))
                                    : 0;
        actor->cursor = actor->record.began + length + 1; /* past its end, and so never 0 */
        actor_resume_after(actor, MAX(actor->cursor - 1, actor_now(actor)),
                           command->kind == COMMAND_SLEEP ? ACTIVITY_SLEEPING : ACTIVITY_COMPUTING);
    }
    return actor_now(actor) >= actor->cursor - 1;
}

const step_t *threads_begin(actor_t *actor, const step_t *steps)
{
    static const step_t outside[] = {stay_outside, NULL}, none[] = {NULL};
    const command_t *command = &actor->order.command;
    command_kind_t kind = command->kind;
    if (kind == COMMAND_INIT || kind == COMMAND_FINALIZE || kind == COMMAND_POLL || kind == COMMAND_THREAD_WAIT)
        actor_fail(actor, "that command is the whole rank's, and names no thread");
    else if (parked_of(actor, command->thread))
        actor_fail(actor, "thread %d is still in its last call: a thread_wait must come first", command->thread);
    return actor->job->error ? none : is_outside_mpi(command) ? outside : steps;
}

void threads_park(actor_t *actor)
{
    if (!actor->threads) {
        actor->threads = job_own(actor->job, g_new0(struct threads, 1), free_threads);
        actor->threads->parked = g_array_new(FALSE, FALSE, sizeof(parked_t));
        g_array_set_clear_func(actor->threads->parked, clear_parked);
    }
    const order_t *order = &actor->order;
    parked_t parked = {.order = {order->command, g_memdup2(order->list, order->command.list_count * sizeof(int64_t))},
                       .reply.thread = order->command.thread,
                       .window = actor->record.window};
    exchange(actor, &parked);
    g_array_append_val(actor->threads->parked, parked);
}

/* Returns whether the step is done. */
static bool take_step(actor_t *actor, parked_t *parked)
{
    if (!*parked->step) {
        source_t *source = actor->job->setup.source;
        parked->is_done = true;
        actor->threads->done++;
        if (source->thread_done)
            source->thread_done(source, actor->rank, parked->order.command.kind);
        return true;
    }
    exchange(actor, parked);
    bool is_done = (*actor->step)(actor);
    if (is_done) {
        actor->step = actor->branch ? g_steal_pointer(&actor->branch) : actor->step + 1;
        actor->cursor = 0;
    }
    exchange(actor, parked);
    return is_done;
}

bool threads_advance(actor_t *actor)
{
    bool is_in_mpi = false;
    for (guint i = 0; i < parked_count(actor); i++) {
        parked_t *parked = parked_at(actor, i);
        if (parked->is_done)
            continue;
        if (take_step(actor, parked) || actor->cpu_free > actor_now(actor))
            return true;
        is_in_mpi |= !is_outside_mpi(&parked->order.command) && !parked->is_deaf;
    }
    /* A batch has counted on the messages that wait. */
    bool serves = is_in_mpi && actor->inbox && !actor->batch && actor->job->profile->progress_mode == PROGRESS_MPI;
    if (serves)
        message_serve_next(actor);
    return serves;
}

bool threads_have_finished(const actor_t *actor)
{
    return actor->threads->done > 0;
}

reply_t *threads_end_due(actor_t *actor, unsigned thread)
{
    parked_t *parked = parked_of(actor, thread);
    parked->due--;
    return &parked->reply;
}

/* A rank of which one thread sleeps and another waits in MPI is waiting in MPI. */
static const parked_t *namesake(const actor_t *actor, const parked_t *ended)
{
    for (guint i = 0; ended->order.command.kind == COMMAND_SLEEP && i < parked_count(actor); i++)
        if (!is_outside_mpi(&parked_at(actor, i)->order.command))
            return parked_at(actor, i);
    return ended;
}

/* The wait goes by the call that it has waited for. */
static void collect(actor_t *actor, guint index)
{
    const parked_t *parked = parked_at(actor, index), *named = namesake(actor, parked);
    command_t *command = &actor->order.command;
    command->awaited_thread = parked->order.command.thread;
    command->call = named->order.command.call;
    command->site = named->order.command.site;
    command->flags |= FLAG_CONTINUED;
    actor->record.window = named->window;
    actor->record.outside = is_outside_mpi(&named->order.command);
    actor->reply = parked->reply;
    actor->reply.thread = parked->order.command.thread;
    actor->threads->done--;
    g_array_remove_index(actor->threads->parked, index);
}

static bool await_thread(actor_t *actor)
{
    int32_t wanted = actor->order.command.awaited_thread;
    bool has_any = false;
    actor->is_deaf = true; /* the parked commands serve */
    for (guint i = 0; i < parked_count(actor); i++) {
        const parked_t *parked = parked_at(actor, i);
        if (wanted && parked->order.command.thread != wanted)
            continue;
        if (parked->is_done) {
            collect(actor, i);
            return true;
        }
        has_any = true;
    }
    return !has_any;
}

static void explain(const actor_t *waiter, GString *text)
{
    actor_t *actor = &waiter->job->actors[waiter->rank];
    source_t *source = actor->job->setup.source;
    g_string_append(text, "for its threads");
    for (guint i = 0; i < parked_count(actor); i++) {
        parked_t *parked = parked_at(actor, i);
        const command_t command = parked->order.command;
        if (parked->is_done || is_outside_mpi(&command))
            continue;
        const char *site = source->site_name ? source->site_name(source, command.site) : NULL;
        g_string_append_printf(text, "; one in %s%s%s", call_name(command.call), site ? " at " : "", site ? site : "");
        exchange(actor, parked);
        if (actor->job->plans[command.kind].explain)
            actor->job->plans[command.kind].explain(actor, g_string_append(text, " waits "));
        exchange(actor, parked);
    }
}

void threads_install(job_t *job)
{
    static const step_t waiting[] = {await_thread, NULL};
    job->plans[COMMAND_THREAD_WAIT] = (plan_t){waiting, false, explain};
}
