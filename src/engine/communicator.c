/* A new communicator costs what it does in MPICH: an allreduce to agree on its context, after an allgather of colors
 * and keys for a split. */
#include "engine/communicator.h"

#include "engine/collective.h"

enum { COLOR_AND_KEY_BYTES = 8 };

static void free_comm(void *argument)
{
    comm_t *comm = argument;
    if (comm->instances)
        g_hash_table_unref(comm->instances);
    g_clear_pointer(&comm->host_map, host_map_release);
    g_free(comm);
}

static comm_t *new_comm(job_t *job, members_t members, const int32_t *table)
{
    comm_t *comm = job_own(job, g_new(comm_t, 1), free_comm);
    *comm = (comm_t){.job = job, .context = ++job->contexts, .members = members, .table = table};
    return comm;
}

static int host_of_member(const void *context, int rank)
{
    const comm_t *comm = context;
    return comm->job->setup.host_of[comm_world_rank(comm, rank)];
}

host_map_t *comm_host_map(comm_t *comm)
{
    if (!comm->host_map)
        comm->host_map = host_map_new(comm_size(comm), host_of_member, comm);
    return comm->host_map;
}

comm_t *comm_duplicate(comm_t *comm)
{
    comm_t *duplicate = new_comm(comm->job, comm->members, comm->table);
    duplicate->host_map = g_rc_box_acquire(comm_host_map(comm));
    return duplicate;
}

comm_t *comm_reference(comm_t *comm)
{
    comm->references++;
    return comm;
}

void comm_release(comm_t *comm)
{
    if (--comm->references == 0)
        job_disown(comm->job, comm);
}

/* Equal member lists share one table, here and in the ranks. */
static comm_t *comm_of_ranks(actor_t *actor, const int32_t *ranks, int size)
{
    job_t *job = actor->job;
    members_t members = {.size = size, .first = ranks[0], .stride = size > 1 ? ranks[1] - ranks[0] : 1};
    int in_range = 1;
    while (in_range < size && ranks[in_range] == ranks[in_range - 1] + members.stride)
        in_range++;
    if (in_range == size)
        return new_comm(job, members, NULL);

    size_t bytes = size * sizeof *ranks;
    g_autoptr(GBytes) key = g_bytes_new(ranks, bytes);
    void *table, *span;
    if (!g_hash_table_lookup_extended(job->groups, key, &table, &span)) {
        g_hash_table_insert(job->groups, table = g_bytes_ref(key), span = g_new0(shared_span_t, 1));
        source_t *source = job->setup.source;
        void *shared = source->memory ? source->memory->share(source, (int64_t)bytes, span) : NULL;
        if (shared)
            memcpy(shared, ranks, bytes);
        else if (source->memory)
            actor_fail(actor, "rmasim has no memory for another communicator");
    }
    members.table = *(shared_span_t *)span;
    return new_comm(job, members, g_bytes_get_data(table, NULL));
}

static membership_t *admit(actor_t *actor, int32_t id, comm_t *comm, int rank)
{
    membership_t *membership = g_new(membership_t, 1);
    *membership = (membership_t){comm_reference(comm), rank, 0};
    id_table_set(&actor->memberships, id, membership);
    return membership;
}

static bool free_membership(actor_t *actor)
{
    membership_t *membership = comm_membership(actor);
    id_table_set(&actor->memberships, actor->order.command.object, NULL);
    comm_release(membership->comm);
    g_free(membership);
    return true;
}

static void agree_on_context(actor_t *actor, membership_t *membership)
{
    collective_time(actor, membership, COMMAND_ALLREDUCE, CONTEXT_MASK_BYTES, WAIT_COLLECTIVE);
}

static bool duplicate(actor_t *actor)
{
    membership_t *parent = comm_membership(actor);
    instance_t *instance = instance_enter(actor, parent);
    if (!instance)
        return false;
    if (!instance->product)
        instance_hold(instance, comm_reference(comm_duplicate(parent->comm)), (GDestroyNotify)comm_release);
    admit(actor, actor->order.command.new_object, instance->product, parent->rank);
    agree_on_context(actor, parent);
    instance_leave(instance);
    return true;
}

typedef struct {
    int64_t color;
    int host, key, old_rank;
    comm_t *comm;
    int new_rank;
} candidate_t;

static bool enter_split(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    membership_t *parent = comm_membership(actor);
    instance_t *instance = actor->subject = instance_enter(actor, parent);
    if (!instance)
        return false;
    if (!instance->scratch)
        instance->scratch = g_new(candidate_t, comm_size(parent->comm));
    int host = command->flags & FLAG_BY_HOST ? actor->job->setup.host_of[actor->rank] : 0;
    ((candidate_t *)instance->scratch)[parent->rank] =
        (candidate_t){.color = command->color, .host = host, .key = command->key, .old_rank = parent->rank};
    collective_time(actor, parent, COMMAND_ALLGATHER, COLOR_AND_KEY_BYTES, WAIT_COLLECTIVE);
    return true;
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate_t *a = *(candidate_t *const *)left, *b = *(candidate_t *const *)right;
    if (a->color != b->color)
        return a->color < b->color ? -1 : 1;
    if (a->host != b->host)
        return a->host - b->host;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->old_rank - b->old_rank;
}

/* Each candidate holds a reference until it is admitted. */
static void sort_into_communicators(actor_t *actor, const comm_t *parent, candidate_t *candidates)
{
    int size = comm_size(parent);
    g_autofree candidate_t **sorted = g_new(candidate_t *, size);
    g_autofree int32_t *ranks = g_new(int32_t, size);
    for (int i = 0; i < size; i++)
        sorted[i] = &candidates[i];
    qsort(sorted, size, sizeof *sorted, compare_candidates);

    for (int first = 0, count; first < size; first += count) {
        candidate_t **run = sorted + first;
        ranks[0] = comm_world_rank(parent, run[0]->old_rank);
        for (count = 1; first + count < size && run[count]->color == run[0]->color && run[count]->host == run[0]->host;
             count++)
            ranks[count] = comm_world_rank(parent, run[count]->old_rank);
        comm_t *comm = run[0]->color == NO_COLOR ? NULL : comm_of_ranks(actor, ranks, count);
        for (int i = 0; comm && i < count; i++) {
            run[i]->comm = comm_reference(comm);
            run[i]->new_rank = i;
        }
    }
}

static bool finish_split(actor_t *actor)
{
    membership_t *parent = comm_membership(actor);
    instance_t *instance = actor->subject;
    candidate_t *candidates = instance->scratch;
    if (instance->left == 0)
        sort_into_communicators(actor, parent->comm, candidates);
    const candidate_t *own = &candidates[parent->rank];
    if (own->comm) {
        admit(actor, actor->order.command.new_object, own->comm, own->new_rank);
        actor->reply.comm.rank = own->new_rank;
        actor->reply.comm.members = own->comm->members;
        comm_release(own->comm);
    }
    instance_leave(instance);
    agree_on_context(actor, parent);
    return true;
}

/* A member cannot join twice before all have joined once, so the member list and the tag are key enough. */
static bool join(actor_t *actor)
{
    const order_t *order = &actor->order;
    job_t *job = actor->job;
    int size = (int)order->command.list_count, own_rank = -1;
    g_autofree int32_t *ranks = g_new(int32_t, size + 1);
    ranks[size] = order->command.tag;
    for (int i = 0; i < size; i++) {
        ranks[i] = (int32_t)order->list[i];
        own_rank = ranks[i] == actor->rank ? i : own_rank;
    }
    if (own_rank < 0)
        return actor_fail(actor, "is not among the members of its new communicator");

    g_autoptr(GBytes) key = g_bytes_new(ranks, (size + 1) * sizeof *ranks);
    comm_t *comm = g_hash_table_lookup(job->joins, key);
    if (!comm)
        g_hash_table_insert(job->joins, g_bytes_ref(key), comm = comm_of_ranks(actor, ranks, size));
    if (++comm->joined == size)
        g_hash_table_remove(job->joins, key);
    agree_on_context(actor, admit(actor, order->command.new_object, comm, own_rank));
    return true;
}

void communicator_install(job_t *job)
{
    GDestroyNotify free_table = (GDestroyNotify)g_hash_table_unref, free_key = (GDestroyNotify)g_bytes_unref;
    job->groups = job_own(job, g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, g_free), free_table);
    job->joins = job_own(job, g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, NULL), free_table);
    comm_t *world = new_comm(job, (members_t){.size = job->setup.ranks, .stride = 1}, NULL);
    for (int rank = 0; rank < job->setup.ranks; rank++) {
        admit(&job->actors[rank], COMM_WORLD_ID, world, rank);
        admit(&job->actors[rank], COMM_SELF_ID, new_comm(job, (members_t){.size = 1, .first = rank, .stride = 1}, NULL),
              0);
    }

    static const step_t duplicating[] = {duplicate, actor_await_due, NULL},
                        splitting[] = {enter_split, actor_await_due, finish_split, actor_await_due, NULL},
                        joining[] = {join, actor_await_due, NULL}, freeing[] = {free_membership, NULL};
    job->plans[COMMAND_COMM_DUP] = (plan_t){duplicating, true, collective_explain};
    job->plans[COMMAND_COMM_SPLIT] = (plan_t){splitting, true, collective_explain};
    job->plans[COMMAND_COMM_JOIN] = (plan_t){joining, true, collective_explain};
    job->plans[COMMAND_COMM_FREE] = (plan_t){.steps = freeing};
}
