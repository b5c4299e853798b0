#include "engine/instance.h"

#include "command/calls.h"

#include <inttypes.h>

static void free_instance(void *argument)
{
    instance_t *instance = argument;
    for (int rank = 0; instance->contributions && rank < instance->size; rank++)
        g_free(instance->contributions[rank].data);
    g_free(instance->contributions);
    g_clear_pointer(&instance->schedule, schedule_free);
    g_free(instance->counts);
    g_free(instance->scratch);
    g_free(instance->present);
    g_free(instance);
}

static bool agrees(actor_t *actor, const instance_t *instance)
{
    const command_t *own = &actor->order.command, *first = &instance->first;
    const char *call = first->call ? call_name(first->call) : "another collective";
    if (own->kind != first->kind)
        return actor_fail(actor, "meets rank %d in %s: all members must make the same collective calls in order",
                          instance->first_rank, call);
    if (own->kind == COMMAND_WIN_CREATE && own->flavor != first->flavor)
        return actor_fail(actor, "meets rank %d in %s, which makes another kind of window", instance->first_rank, call);
    if (command_family(own->kind) != FAMILY_COLLECTIVE || own->kind == COMMAND_BARRIER || own->kind == COMMAND_EXCHANGE)
        return true;
    if (command_has_root(own->kind) && own->root != first->root)
        return actor_fail(actor, "names the root %d, where rank %d names %d", own->root, instance->first_rank,
                          first->root);
    if (own->list_count != first->list_count || (!own->list_count && own->bytes != first->bytes))
        return actor_fail(actor, "MPI_ERR_TRUNCATE: it has %" PRId64 " bytes, where rank %d has %" PRId64, own->bytes,
                          instance->first_rank, first->bytes);
    if (command_reduces(own->kind) && own->reduction != first->reduction)
        return actor_fail(actor, "names the operation %s, where rank %d names %s", reduction_name(own->reduction),
                          instance->first_rank, reduction_name(first->reduction));
    return true;
}

instance_t *instance_enter(actor_t *actor, membership_t *membership)
{
    comm_t *comm = membership->comm;
    int32_t sequence = membership_next_sequence(membership);
    if (!comm->instances)
        comm->instances = g_hash_table_new(NULL, NULL);
    instance_t *instance = g_hash_table_lookup(comm->instances, GINT_TO_POINTER(sequence));
    if (!instance) {
        instance = job_own(actor->job, g_new(instance_t, 1), free_instance);
        *instance = (instance_t){.comm = comm_reference(comm),
                                 .size = comm_size(comm),
                                 .sequence = sequence,
                                 .first = actor->order.command,
                                 .first_rank = actor->rank,
                                 .present = g_new0(guint8, comm_size(comm))};
        g_hash_table_insert(comm->instances, GINT_TO_POINTER(sequence), instance);
    }
    instance->present[membership->rank] = true;
    return agrees(actor, instance) ? instance : NULL;
}

void instance_leave(instance_t *instance)
{
    if (++instance->left < instance->size)
        return;
    comm_t *comm = instance->comm;
    if (instance->product)
        instance->release_product(instance->product);
    g_hash_table_remove(comm->instances, GINT_TO_POINTER(instance->sequence));
    job_disown(comm->job, instance);
    comm_release(comm);
}

void instance_hold(instance_t *instance, void *product, GDestroyNotify release)
{
    instance->product = product;
    instance->release_product = release;
}

void instance_contribute(instance_t *instance, actor_t *actor, int rank)
{
    if (!actor->order.data)
        return;
    if (!instance->contributions)
        instance->contributions = g_new0(contribution_t, instance->size);
    instance->contributions[rank] =
        (contribution_t){g_steal_pointer(&actor->order.data), actor->order.command.data_bytes};
}

/* Where the next piece of a rank's result goes. */
typedef struct {
    actor_t *actor;
    uint64_t address;
} result_cursor_t;

static void write_piece(result_cursor_t *result, const contribution_t *contribution, int64_t offset, int64_t bytes)
{
    if (offset + bytes > contribution->bytes)
        actor_fail(result->actor, "MPI_ERR_TRUNCATE: the members disagree on the sizes of their data");
    else if (bytes)
        actor_write(result->actor, (place_t){.address = result->address}, (char *)contribution->data + offset, bytes,
                    false);
    result->address += bytes;
}

/* A prefix reduction, in place, up to `last`: each contribution becomes the combination of itself and those before. */
static const contribution_t *combine_up_to(instance_t *instance, actor_t *actor, int last)
{
    const command_t *command = &instance->first;
    contribution_t *contributions = instance->contributions;
    bool scans = command->kind == COMMAND_SCAN || command->kind == COMMAND_EXSCAN;
    for (; instance->combined < last; instance->combined++) {
        contribution_t *earlier = &contributions[instance->combined], *later = earlier + 1;
        if (earlier->bytes != later->bytes) {
            actor_fail(actor, "MPI_ERR_TRUNCATE: the members disagree on the sizes of their data");
            break;
        }
        element_reduce(command->element, command->reduction, earlier->data, later->data,
                       later->bytes / element_size(command->element));
        if (!scans) {
            g_free(earlier->data);
            *earlier = (contribution_t){0};
        }
    }
    return &contributions[last];
}

static void write_reduction(instance_t *instance, result_cursor_t *result, int last, int64_t offset, int64_t bytes)
{
    if (instance->first.reduction != REDUCE_USER && last >= 0)
        write_piece(result, combine_up_to(instance, result->actor, last), offset, bytes);
    else
        for (int member = 0; member <= last; member++)
            write_piece(result, &instance->contributions[member], offset, bytes);
}

void instance_deliver(instance_t *instance, actor_t *actor, int rank, uint64_t address, const int64_t *counts)
{
    const command_t *command = &instance->first;
    const contribution_t *contributions = instance->contributions;
    result_cursor_t result = {actor, address};
    int64_t bytes = command->bytes, offset = rank * bytes;
    bool is_root = rank == command->root;
    if (!contributions || ((command->kind == COMMAND_REDUCE || command->kind == COMMAND_GATHER) && !is_root))
        return;

    switch (command->kind) {
    case COMMAND_BCAST:
        write_piece(&result, &contributions[command->root], 0, is_root ? 0 : bytes);
        break;
    case COMMAND_SCATTER:
        /* A root that scatters in place names no address. */
        write_piece(&result, &contributions[command->root], offset, address ? bytes : 0);
        break;
    case COMMAND_GATHER:
    case COMMAND_ALLGATHER:
    case COMMAND_ALLTOALL:
        for (int member = 0; member < instance->size; member++)
            write_piece(&result, &contributions[member], command->kind == COMMAND_ALLTOALL ? offset : 0,
                        counts ? counts[member] : bytes);
        break;
    case COMMAND_SCAN:
    case COMMAND_EXSCAN:
        write_reduction(instance, &result, command->kind == COMMAND_SCAN ? rank : rank - 1, 0, bytes);
        break;
    case COMMAND_REDUCE_SCATTER:
        offset = counts ? 0 : offset;
        for (int member = 0; counts && member < rank; member++)
            offset += counts[member];
        write_reduction(instance, &result, instance->size - 1, offset, counts ? counts[rank] : bytes);
        break;
    default:
        write_reduction(instance, &result, instance->size - 1, 0, bytes);
    }
}

bool instance_explain(const membership_t *membership, GString *text)
{
    const comm_t *comm = membership->comm;
    const instance_t *instance =
        comm->instances ? g_hash_table_lookup(comm->instances, GINT_TO_POINTER(membership->sequence - 1)) : NULL;
    g_autoptr(GArray) absent = g_array_new(FALSE, FALSE, sizeof(int));
    for (int rank = 0; instance && rank < instance->size; rank++)
        if (!instance->present[rank])
            g_array_append_vals(absent, &(int){comm_world_rank(comm, rank)}, 1);
    if (absent->len)
        job_list_ranks(g_string_append(text, "for "), absent);
    return absent->len > 0;
}
