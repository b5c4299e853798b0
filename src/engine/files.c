/* An access is a request to the storage: it takes storage.latency, and then its bytes stream, if it has any.
 *
 *   independent                       latency --> stream
 *   collective               barrier, latency --> stream, barrier
 *   non-blocking collective  once the last member has called, latency --> stream
 *   open, close, sync        barrier, latency
 *   shared pointer           latency, for one update of a file's pointer at a time
 *   ordered                  barrier, one such update for all
 *
 * An access needs no CPU, so one with a request goes on while its rank computes. A rank that blocks in one is in a
 * system call, and serves no messages. */
#include "engine/files.h"

#include "engine/chain.h"
#include "engine/collective.h"
#include "engine/request.h"
#include "storage/storage.h"

typedef struct files {
    storage_t *storage;
    simtime_t wake;       /* of the earliest event that will look at the storage, or SIMTIME_NEVER */
    GHashTable *pointers; /* by the communicator's context */
} files_t;

typedef struct {
    uint64_t value;
    simtime_t free_at;
} pointer_t;

typedef struct {
    actor_t *actor;
    ticket_t ticket;
    int64_t bytes;
} access_t;

/* What the members of a non-blocking collective access share. */
typedef struct {
    int count;
    access_t *accesses[];
} gathering_t;

/* Those of a collective call on the pointer. The first to leave the barrier turns each amount into a position. */
typedef struct {
    simtime_t updated_at;
    uint64_t amounts[];
} ordering_t;

static bool waits_for_requests(const actor_t *actor)
{
    command_kind_t kind = actor->order.command.kind;
    return actor->blocked && (kind == COMMAND_WAIT || kind == COMMAND_THREAD_WAIT);
}

/* A thread's command is carried on beside the rank's own, and must leave that one's state alone. */
static bool is_of_thread(const actor_t *actor)
{
    return actor->order.command.thread;
}

static bool is_awaited(const access_t *access)
{
    const order_t *order = &access->actor->order;
    for (int64_t i = 0; waits_for_requests(access->actor) && i < order->command.list_count; i++)
        if (order->list[i] == access->ticket.request)
            return true;
    return false;
}

/* It leaves the command's late rank as it is. */
static void note_storage(actor_t *actor)
{
    delays_t delays = {.began = actor_now(actor), .late = WAIT_STORAGE, .late_rank = actor->record.late_rank};
    actor_note(actor, &delays, NO_RANK);
}

static void finish(access_t *access)
{
    actor_t *actor = access->actor;
    events_t *events = actor->job->events;
    events->chain = chain_at_rank(actor, events_take_chain(events, access), events->now, ACTIVITY_STORAGE);
    if (access->ticket.request == NO_REQUEST || waits_for_requests(actor))
        note_storage(actor);
    request_complete(actor, access->ticket, NULL);
    job_disown(actor->job, access);
    actor_resume(actor);
}

static void serve_streams(void *argument)
{
    job_t *job = argument;
    files_t *files = job->files;
    simtime_t now = job->events->now;
    if (files->wake <= now)
        files->wake = SIMTIME_NEVER;
    for (access_t *access; (access = storage_take_ended(files->storage, now));)
        finish(access);
    if (storage_next_end(files->storage) < files->wake) {
        files->wake = storage_next_end(files->storage);
        job_schedule(job, files->wake, serve_streams, job);
    }
}

static void start_stream(void *argument)
{
    access_t *access = argument;
    job_t *job = access->actor->job;
    events_keep_chain(job->events, access);
    if (!access->bytes) {
        finish(access);
        return;
    }
    storage_start(job->files->storage, job->events->now, job->setup.host_of[access->actor->rank], access->bytes,
                  access);
    serve_streams(job);
}

static access_t *new_access(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    access_t *access = job_own(actor->job, g_new(access_t, 1), g_free);
    *access =
        (access_t){actor, request_open(actor), command_has(command->kind, TRAIT_MOVES_FILE_DATA) ? command->bytes : 0};
    actor->is_deaf |= command->request == NO_REQUEST;
    return access;
}

static void send_request(access_t *access)
{
    job_t *job = access->actor->job;
    job_schedule(job, job->events->now + job->profile->storage_latency, start_stream, access);
}

static bool pack(actor_t *actor)
{
    actor_charge_packing(actor, actor->order.command.bytes, actor->order.command.blocks);
    return true;
}

static bool start_access(actor_t *actor)
{
    send_request(new_access(actor));
    return true;
}

/* For a step after a wait, during which another thread may have freed the communicator. */
static bool fail_closed(actor_t *actor)
{
    return actor_fail(actor, "one thread closes a file that another is using");
}

static bool meet(actor_t *actor)
{
    collective_time(actor, comm_membership(actor), COMMAND_BARRIER, 0, WAIT_COLLECTIVE);
    return true;
}

/* Whom this barrier waits for is still at the storage, so the late rank stays that of the first barrier. */
static bool part(actor_t *actor)
{
    if (!comm_membership(actor))
        return fail_closed(actor);
    actor->is_deaf = false;
    actor->subject = GINT_TO_POINTER(actor->record.late_rank);
    collective_time(actor, comm_membership(actor), COMMAND_BARRIER, 0, WAIT_STORAGE);
    return true;
}

static bool restore_late_rank(actor_t *actor)
{
    if (!is_of_thread(actor))
        actor->record.late_rank = GPOINTER_TO_INT(actor->subject);
    return true;
}

static bool gather(actor_t *actor)
{
    instance_t *instance = instance_enter(actor, comm_membership(actor));
    if (!instance)
        return false;
    if (!instance->scratch)
        instance->scratch = g_malloc0(sizeof(gathering_t) + instance->size * sizeof(access_t *));
    gathering_t *gathering = instance->scratch;
    gathering->accesses[gathering->count++] = new_access(actor);
    for (int i = 0; gathering->count == instance->size && i < instance->size; i++) {
        access_t *access = gathering->accesses[i];
        if (is_awaited(access)) {
            actor_note(access->actor, &(delays_t){.began = actor_now(actor), .late = WAIT_COLLECTIVE}, actor->rank);
            actor_account(access->actor);
        }
        send_request(access);
    }
    instance_leave(instance);
    return true;
}

static bool choose_collective(actor_t *actor)
{
    static const step_t blocking[] = {meet, actor_await_due, start_access,      actor_await_due,
                                      part, actor_await_due, restore_late_rank, NULL},
                        started[] = {gather, NULL};
    return actor_branch(actor, actor->order.command.request == NO_REQUEST ? blocking : started);
}

static void *pointer_key(const actor_t *actor)
{
    return GSIZE_TO_POINTER(comm_membership(actor)->comm->context);
}

static pointer_t *pointer_of(const actor_t *actor)
{
    GHashTable *pointers = actor->job->files->pointers;
    pointer_t *pointer = g_hash_table_lookup(pointers, pointer_key(actor));
    if (!pointer)
        g_hash_table_insert(pointers, pointer_key(actor), pointer = g_new0(pointer_t, 1));
    return pointer;
}

static bool forget_pointer(actor_t *actor)
{
    if (!comm_membership(actor))
        return fail_closed(actor);
    g_hash_table_remove(actor->job->files->pointers, pointer_key(actor));
    return true;
}

/* Returns when the update is done. */
static simtime_t queue_update(const actor_t *actor, pointer_t *pointer)
{
    simtime_t start = CLAMP(pointer->free_at, actor_now(actor), 2 * SIMTIME_LIMIT);
    return pointer->free_at = start + actor->job->profile->storage_latency;
}

static void await_update(actor_t *actor, simtime_t done_at)
{
    job_schedule(actor->job, MAX(done_at, actor_now(actor)), start_stream, new_access(actor));
}

static bool move_pointer(actor_t *actor)
{
    pointer_t *pointer = pointer_of(actor);
    actor->reply.file_pointer = (int64_t)pointer->value;
    pointer->value += (uint64_t)actor->order.command.offset;
    await_update(actor, queue_update(actor, pointer));
    return true;
}

static bool enter_ordering(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    membership_t *membership = comm_membership(actor);
    instance_t *instance = actor->subject = instance_enter(actor, membership);
    if (!instance)
        return false;
    if (!instance->scratch)
        instance->scratch = g_malloc0(sizeof(ordering_t) + instance->size * sizeof(uint64_t));
    ((ordering_t *)instance->scratch)->amounts[membership->rank] =
        command_uses(command->kind, USES_OFFSET) ? (uint64_t)command->offset : 0;
    return meet(actor);
}

static bool leave_ordering(actor_t *actor)
{
    instance_t *instance = actor->subject;
    ordering_t *ordering = instance->scratch;
    if (!comm_membership(actor) || comm_membership(actor)->comm != instance->comm)
        return fail_closed(actor);
    bool updates = actor->order.command.kind == COMMAND_FILE_POINTER_ALL;
    if (instance->left == 0) {
        pointer_t *pointer = pointer_of(actor);
        for (int rank = 0; rank < instance->size; rank++) {
            uint64_t amount = ordering->amounts[rank];
            ordering->amounts[rank] = pointer->value;
            pointer->value += amount;
        }
        ordering->updated_at = updates ? queue_update(actor, pointer) : 0;
    }
    actor->reply.file_pointer = (int64_t)ordering->amounts[comm_membership(actor)->rank];
    if (updates)
        await_update(actor, ordering->updated_at);
    instance_leave(instance);
    return true;
}

static void explain(const actor_t *actor, GString *text)
{
    if (actor->is_deaf || !actor->last_collective)
        g_string_append(text, "for the storage");
    else
        collective_explain(actor, text);
}

static void free_files(void *argument)
{
    files_t *files = argument;
    storage_free(files->storage);
    g_hash_table_unref(files->pointers);
    g_free(files);
}

void files_install(job_t *job)
{
    job->files = job_own(job, g_new(files_t, 1), free_files);
    *job->files = (files_t){storage_new(job->profile->storage_host_bandwidth, job->profile->storage_bandwidth),
                            SIMTIME_NEVER, g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    static const step_t alone[] = {pack, start_access, actor_await_due, NULL};
    static const step_t together[] = {pack, choose_collective, NULL};
    static const step_t controlling[] = {meet, actor_await_due, start_access, actor_await_due, NULL};
    static const step_t closing[] = {meet, actor_await_due, forget_pointer, start_access, actor_await_due, NULL};
    static const step_t pointing[] = {move_pointer, actor_await_due, NULL};
    static const step_t ordering[] = {enter_ordering, actor_await_due, leave_ordering, actor_await_due, NULL};
    plan_t *plans = job->plans;
    plans[COMMAND_FILE_READ] = plans[COMMAND_FILE_WRITE] = plans[COMMAND_FILE_CONTROL] =
        (plan_t){alone, false, explain};
    plans[COMMAND_FILE_READ_ALL] = plans[COMMAND_FILE_WRITE_ALL] = (plan_t){together, true, explain};
    plans[COMMAND_FILE_OPEN] = plans[COMMAND_FILE_CONTROL_ALL] = (plan_t){controlling, true, explain};
    plans[COMMAND_FILE_CLOSE] = (plan_t){closing, true, explain};
    plans[COMMAND_FILE_POINTER] = (plan_t){pointing, false, explain};
    plans[COMMAND_FILE_POINTER_ALL] = plans[COMMAND_FILE_SET] = (plan_t){ordering, true, explain};
}
