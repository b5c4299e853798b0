#include "engine/actor.h"

#include "engine/backlog.h"
#include "engine/chain.h"
#include "engine/cores.h"
#include "engine/message.h"
#include "engine/threads.h"
#include "engine/validate.h"

#include <inttypes.h>

static void resume_event(void *actor)
{
    actor_resume(actor);
}

void actor_init(actor_t *actor, job_t *job, int rank)
{
    *actor = (actor_t){.job = job,
                       .rank = rank,
                       .server_free = &actor->cpu_free,
                       .last_post = -1,
                       .last_emission = -1,
                       .lock_holder = NO_RANK};
    actor_resume_at(actor, job->events->now);
}

static void clear_order(order_t *order)
{
    g_clear_pointer(&order->list, g_free);
    g_clear_pointer(&order->data, g_free);
}

void actor_clear(actor_t *actor)
{
    clear_order(&actor->order);
    for (int32_t id = 0; id <= actor->memberships.capacity; id++)
        g_free(id_table_get(&actor->memberships, id));
    g_free(actor->memberships.others);
    g_free(actor->windows.others);
    g_free(actor->set_aside.others);
    g_free(actor->requests);
    g_free(actor->backlog);
    match_queue_clear(&actor->posted);
    match_queue_clear(&actor->unexpected);
}

void id_table_set(id_table_t *table, int32_t id, void *value)
{
    if (id > table->capacity) {
        int32_t capacity = MAX(id, 2 * table->capacity);
        table->others = g_renew(void *, table->others, capacity);
        memset(table->others + table->capacity, 0, (capacity - table->capacity) * sizeof(void *));
        table->capacity = capacity;
    }
    *(id == 0 ? &table->first : &table->others[id - 1]) = value;
}

void actor_resume_at(actor_t *actor, simtime_t time)
{
    job_schedule(actor->job, time, resume_event, actor);
}

void actor_resume_after(actor_t *actor, simtime_t time, activity_t activity)
{
    job_schedule_after(actor->job, time, resume_event, actor,
                       chain_of_command(actor, chain_now(actor), time, activity));
}

void actor_pause(actor_t *actor, simtime_t time)
{
    if (time > 0)
        actor_tell(actor, NEWS_OF_WORK);
    actor->cpu_free = MAX(actor->cpu_free, actor_now(actor)) + time;
}

void actor_charge_packing(actor_t *actor, int64_t bytes, int64_t blocks)
{
    const profile_t *profile = actor->job->profile;
    if (blocks > 1)
        actor_charge(actor, profile_time_at(profile->datatype_pack_bandwidth, bytes) +
                                profile_time_of(profile->datatype_block, blocks));
}

void actor_note(actor_t *actor, const delays_t *delays, int rank)
{
    actor->delays = *delays;
    actor->delays_rank = rank;
    if (rank != NO_RANK)
        actor->delays.late_rank = rank;
}

static bool awaits_messages(command_kind_t kind)
{
    return kind == COMMAND_SEND || kind == COMMAND_RECEIVE || kind == COMMAND_WAIT ||
           command_family(kind) == FAMILY_COLLECTIVE;
}

void actor_serve_waiting(actor_t *actor)
{
    const profile_t *profile = actor->job->profile;
    if (profile->progress_mode != PROGRESS_MPI)
        return;
    actor->batch = actor->inbox_length;
    if (profile->progress_batch && actor->batch > profile->progress_batch && awaits_messages(actor->order.command.kind))
        actor->batch = (int)profile->progress_batch;
}

bool actor_branch(actor_t *actor, const step_t *steps)
{
    actor->branch = steps;
    return true;
}

reply_t *actor_end_due(actor_t *actor, unsigned thread)
{
    if (G_UNLIKELY(thread != actor->order.command.thread))
        return threads_end_due(actor, thread);
    actor->due--;
    return &actor->reply;
}

bool actor_await_due(actor_t *actor)
{
    return actor->due == 0;
}

bool actor_fail(actor_t *actor, const char *format, ...)
{
    job_t *job = actor->job;
    if (job->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    source_t *source = job->setup.source;
    if (source->locate) {
        g_autofree char *location = source->locate(source, actor->rank);
        job_fail(job, g_error_new(RMASIM_ERROR, STATUS_REFUSED, "%s: rank %d: %s", location, actor->rank, cause));
    } else {
        job_add_finding(job, actor, g_steal_pointer(&cause));
        job_fail(job, g_error_new(RMASIM_ERROR, EXIT_FAILURE, "the program is in error"));
    }
    return false;
}

static void fail_access(actor_t *actor, const char *verb, place_t place, int64_t bytes)
{
    actor_fail(actor,
               "cannot %s %" PRId64 " bytes of its memory at %#" PRIx64 ": was a buffer or window freed too soon?",
               verb, bytes, place.address);
}

void actor_read(actor_t *actor, place_t place, void *packed, int64_t bytes)
{
    source_t *source = actor->job->setup.source;
    if (packed && bytes && !source->memory->read(source, actor->rank, place, packed, bytes))
        fail_access(actor, "read", place, bytes);
}

void actor_write(actor_t *actor, place_t place, const void *packed, int64_t bytes, bool exposed)
{
    source_t *source = actor->job->setup.source;
    if (packed && bytes && !source->memory->write(source, actor->rank, place, packed, bytes, exposed))
        fail_access(actor, "write", place, bytes);
}

void *actor_buffer(actor_t *actor, int64_t bytes)
{
    if (!job_has_data(actor->job) || bytes == 0)
        return NULL;
    void *buffer = g_try_malloc(bytes);
    if (!buffer)
        actor_fail(actor, "rmasim has no memory for %" PRId64 " bytes of data", bytes);
    return buffer;
}

static inline void begin_step(actor_t *actor, const events_t *events, const step_t *step)
{
    actor->step = step;
    actor->cursor = 0;
    actor->step_began = MAX(events->now, actor->cpu_free);
    actor->step_software = actor->record.software;
    actor->delays = (delays_t){0};
}

/* Moves as much of the delay to the record as the idle time allows. */
static simtime_t blame(record_t *record, wait_t cause, simtime_t *delay, simtime_t *idle)
{
    simtime_t time = CLAMP(*delay, 0, *idle);
    record->waits[cause] += time;
    record->waited += time;
    *delay -= time;
    *idle -= time;
    return time;
}

/* The time for which the step left the CPU idle is split among the noted delays. The rest is transfer. */
void actor_account(actor_t *actor)
{
    record_t *record = &actor->record;
    delays_t *delays = &actor->delays;
    simtime_t now = MAX(actor_now(actor), actor->cpu_free), lateness = delays->began - actor->step_began;
    simtime_t idle = MAX(0, now - actor->step_began - (record->software - actor->step_software));
    actor->step_began = now;
    actor->step_software = record->software;
    if (idle == 0)
        return;

    /* A command names one rank of each kind: that of a wait that outweighs those before it. */
    simtime_t before = record->waits[delays->late];
    if (blame(record, delays->late, &lateness, &idle) > before)
        record->late_rank = delays->late_rank;
    before = record->waits[WAIT_LOCK] + record->waits[WAIT_PROGRESS] + record->waits[WAIT_TARGET_BUSY] +
             record->waits[WAIT_QUEUEING];
    simtime_t held_up = blame(record, WAIT_LOCK, &delays->lock, &idle);
    if (held_up)
        record->holder = actor->lock_holder;
    held_up += blame(record, WAIT_PROGRESS, &delays->progress, &idle);
    held_up += blame(record, WAIT_TARGET_BUSY, &delays->target_busy, &idle);
    held_up += blame(record, WAIT_QUEUEING, &delays->queueing, &idle);
    if (held_up > before)
        record->slow_rank = actor->delays_rank;
}

static void finish_command(actor_t *actor)
{
    record_t *record = &actor->record;
    record->ended = actor_now(actor);
    record->transfer = record->outside ? 0 : record->ended - record->began - record->software - record->waited;
    chain_note_command(actor);
    chain_follow_news(actor);
    for (observer_t *observer = actor->job->observers; observer; observer = observer->next)
        if (observer->command_done)
            observer->command_done(observer, record);
    actor->is_deaf = actor->has_more_to_send = false;
    clear_order(&actor->order);
    actor->order.command.thread = 0;
    actor->state = ACTOR_FETCHING;
}

static void end_rank(actor_t *actor)
{
    job_t *job = actor->job;
    actor->state = ACTOR_ENDED;
    if (actor->initialized && !actor->finalized)
        actor_fail(actor, "was its last MPI call: it ended without MPI_Finalize");
    if (++job->ended == job->setup.ranks)
        job->events->stopped = true;
}

static void fetch_command(actor_t *actor)
{
    job_t *job = actor->job;
    source_t *source = job->setup.source;
    GError *error = NULL;
    order_t order = {0};
    actor->reply.time = actor_now(actor);
    actor->reply.has_unmatched = actor->unexpected_count > 0;
    actor->reply.unexpected_arrivals = actor->unexpected_arrivals;
    actor->reply.has_finished_thread = actor->threads && threads_have_finished(actor);
    next_t next = source->next(source, actor->rank, &actor->reply, &order, &error);
    if (next == NEXT_END) {
        end_rank(actor);
        return;
    }
    if (next == NEXT_FAILED) {
        job_fail(job, error);
        return;
    }
    actor->order = order;
    actor->reply = (reply_t){0};
    actor->record = (record_t){.rank = actor->rank,
                               .order = &actor->order,
                               .reply = &actor->reply,
                               .began = actor_now(actor),
                               .window = NO_WINDOW,
                               .peer = NO_RANK,
                               .late_rank = NO_RANK,
                               .slow_rank = NO_RANK,
                               .holder = NO_RANK};
    if (!validate_order(actor))
        return;
    actor->state = ACTOR_ENTERING;
    if (order.command.compute > 0 && (job->setup.computes || (order.command.flags & FLAG_STATED)) &&
        !(order.command.thread && order.command.kind == COMMAND_COMPUTE)) {
        actor->state = ACTOR_OUTSIDE;
        cores_compute(actor, order.command.compute);
    }
}

void actor_enter(void *argument)
{
    actor_t *actor = argument;
    actor->state = ACTOR_ENTERING;
    actor_resume(actor);
}

static void begin_command(actor_t *actor)
{
    const plan_t *plan = &actor->job->plans[actor->order.command.kind];
    actor->record.computed = actor_now(actor) - actor->record.began;
    actor->record.began = actor_now(actor);
    actor->state = ACTOR_STEPPING;
    actor->job->events->chain = chain_of_command(actor, chain_now(actor), actor_now(actor), ACTIVITY_COMPUTING);
    chain_follow_news(actor);
    actor->has_polled = false;
    source_t *source = actor->job->setup.source;
    if (source->entered)
        source->entered(source, actor->rank);
    for (observer_t *observer = actor->job->observers; observer; observer = observer->next)
        if (observer->command_begins)
            observer->command_begins(observer, actor->rank, &actor->order);
    if (plan->serves && actor->inbox)
        actor_serve_waiting(actor);
    begin_step(actor, actor->job->events,
               actor->order.command.thread ? threads_begin(actor, plan->steps) : plan->steps);
}

static inline bool may_step(const actor_t *actor, const events_t *events)
{
    return !events->stopped && actor->cpu_free <= events->now;
}

/* Returns false if the rank must wait for a message. */
static inline bool take_steps(actor_t *actor, const events_t *events)
{
    do {
        actor->is_serving = false;
        if (G_UNLIKELY(actor->threads) && threads_advance(actor))
            continue;
        if (actor->batch > 0) {
            actor->batch--;
            message_serve_next(actor);
        } else if (!*actor->step) {
            finish_command(actor);
            return true;
        } else if ((*actor->step)(actor)) {
            if (actor->blocked)
                actor_account(actor);
            actor->blocked = false;
            begin_step(actor, events, G_UNLIKELY(actor->branch) ? g_steal_pointer(&actor->branch) : actor->step + 1);
        } else if (G_UNLIKELY(actor->order.command.thread) && !actor->job->error) {
            threads_park(actor);
            finish_command(actor);
            return true;
        } else {
            actor->blocked = true;
            if (actor->inbox && !actor->is_deaf)
                actor_serve_waiting(actor);
            if (actor->batch == 0)
                return actor->cpu_free > events->now;
        }
    } while (may_step(actor, events) && actor->state == ACTOR_STEPPING);
    return true;
}

static void prepare_to_go_on(void *argument)
{
    const actor_t *actor = argument;
    prefetch(&actor->delays, offsetof(actor_t, thread_free) - offsetof(actor_t, delays));
    if (actor->inbox)
        prefetch(actor->inbox, SMALL_MESSAGE_BYTES + CACHE_LINE_BYTES);
    if (actor->backlog)
        backlog_prepare_take(actor);
    if (actor->windows.first)
        prefetch(actor->windows.first, 3 * CACHE_LINE_BYTES);
    source_t *source = actor->job->setup.source;
    if (source->prepare && !actor->blocked)
        source->prepare(source, actor->rank);
    for (observer_t *observer = actor->job->observers; observer; observer = observer->next)
        if (observer->prepare)
            observer->prepare(observer, actor->rank);
}

void actor_go_on(void *argument)
{
    actor_t *actor = argument;
    job_t *job = actor->job;
    const events_t *events = job->events;
    if (G_UNLIKELY(events->now > job->setup.time_limit))
        job_fail_at_limit(job);
    actor->will_go_on = true;
    while (!events->stopped && actor->state != ACTOR_OUTSIDE && actor->state != ACTOR_ENDED) {
        if (actor->cpu_free > events->now) {
            job_schedule_prepared(job, actor->cpu_free, actor_go_on, actor, prepare_to_go_on,
                                  chain_of_work(actor, actor->cpu_free));
            return;
        }
        if (actor->state == ACTOR_FETCHING)
            fetch_command(actor);
        else if (actor->state == ACTOR_ENTERING)
            begin_command(actor);
        else if (!take_steps(actor, events))
            break;
    }
    actor->will_go_on = false;
}
