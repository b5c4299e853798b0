#include "engine/meeting.h"

#include "channel/calls.h"

#include <inttypes.h>

static void free_meeting(void *argument)
{
    meeting_t *meeting = argument;
    for (int rank = 0; meeting->offerings && rank < meeting->size; rank++)
        g_free(meeting->offerings[rank].data);
    g_free(meeting->offerings);
    g_free(meeting->scratch);
    g_free(meeting->present);
    g_free(meeting);
}

static bool agrees(actor_t *actor, const meeting_t *meeting)
{
    const command_t *own = &actor->order.command, *first = &meeting->first;
    const char *call = first->call ? call_name(first->call) : "another collective";
    if (own->kind != first->kind)
        return actor_fail(actor, "meets rank %d in %s: all members must make the same collective calls in order",
                          meeting->first_rank, call);
    if (own->kind == COMMAND_WIN_CREATE && own->tag != first->tag)
        return actor_fail(actor, "meets rank %d in %s, which makes another kind of window", meeting->first_rank, call);
    if (own->kind <= COMMAND_BARRIER || own->kind >= COMMAND_EXCHANGE)
        return true;
    if (command_has_root(own->kind) && own->peer != first->peer)
        return actor_fail(actor, "names the root %d, where rank %d names %d", own->peer, meeting->first_rank,
                          first->peer);
    if (own->list_count != first->list_count || (!own->list_count && own->bytes != first->bytes))
        return actor_fail(actor, "MPI_ERR_TRUNCATE: it has %" PRId64 " bytes, where rank %d has %" PRId64, own->bytes,
                          meeting->first_rank, first->bytes);
    if (command_reduces(own->kind) && own->reduction != first->reduction)
        return actor_fail(actor, "names the operation %s, where rank %d names %s", reduction_name(own->reduction),
                          meeting->first_rank, reduction_name(first->reduction));
    return true;
}

meeting_t *meeting_enter(actor_t *actor, membership_t *membership)
{
    comm_t *comm = membership->comm;
    int32_t sequence = membership_next_sequence(membership);
    if (!comm->meetings)
        comm->meetings = g_hash_table_new(NULL, NULL);
    meeting_t *meeting = g_hash_table_lookup(comm->meetings, GINT_TO_POINTER(sequence));
    if (!meeting) {
        meeting = job_own(actor->job, g_new(meeting_t, 1), free_meeting);
        *meeting = (meeting_t){.comm = comm_reference(comm),
                               .size = comm_size(comm),
                               .sequence = sequence,
                               .first = actor->order.command,
                               .first_rank = actor->rank,
                               .present = g_new0(guint8, comm_size(comm))};
        g_hash_table_insert(comm->meetings, GINT_TO_POINTER(sequence), meeting);
    }
    meeting->present[membership->rank] = true;
    return agrees(actor, meeting) ? meeting : NULL;
}

void meeting_leave(meeting_t *meeting)
{
    if (++meeting->left < meeting->size)
        return;
    comm_t *comm = meeting->comm;
    if (meeting->product)
        meeting->release_product(meeting->product);
    g_hash_table_remove(comm->meetings, GINT_TO_POINTER(meeting->sequence));
    job_disown(comm->job, meeting);
    comm_release(comm);
}

void meeting_hold(meeting_t *meeting, void *product, GDestroyNotify release)
{
    meeting->product = product;
    meeting->release_product = release;
}

void meeting_offer(meeting_t *meeting, actor_t *actor, int rank)
{
    if (!actor->order.data)
        return;
    if (!meeting->offerings)
        meeting->offerings = g_new0(offering_t, meeting->size);
    meeting->offerings[rank] = (offering_t){g_steal_pointer(&actor->order.data), actor->order.command.data_bytes};
}

/* Where results go, piece after piece. */
typedef struct {
    actor_t *actor;
    uint64_t address;
} outlet_t;

static void pour(outlet_t *outlet, const offering_t *offering, int64_t offset, int64_t bytes)
{
    if (offset + bytes > offering->bytes)
        actor_fail(outlet->actor, "MPI_ERR_TRUNCATE: the members disagree on the sizes of their data");
    else if (bytes)
        actor_write(outlet->actor, (place_t){.address = outlet->address}, (char *)offering->data + offset, bytes,
                    false);
    outlet->address += bytes;
}

/* Turns the offerings up to `last` into prefixes: each becomes the combination of those up to it. */
static const offering_t *combine_up_to(meeting_t *meeting, actor_t *actor, int last)
{
    const command_t *command = &meeting->first;
    offering_t *offerings = meeting->offerings;
    bool scans = command->kind == COMMAND_SCAN || command->kind == COMMAND_EXSCAN;
    for (; meeting->combined < last; meeting->combined++) {
        offering_t *earlier = &offerings[meeting->combined], *later = earlier + 1;
        if (earlier->bytes != later->bytes) {
            actor_fail(actor, "MPI_ERR_TRUNCATE: the members disagree on the sizes of their data");
            break;
        }
        element_reduce(command->element, command->reduction, earlier->data, later->data,
                       later->bytes / element_size(command->element));
        if (!scans) {
            g_free(earlier->data);
            *earlier = (offering_t){0};
        }
    }
    return &offerings[last];
}

static void pour_reduction(meeting_t *meeting, outlet_t *outlet, int last, int64_t offset, int64_t bytes)
{
    if (meeting->first.reduction != REDUCE_USER && last >= 0)
        pour(outlet, combine_up_to(meeting, outlet->actor, last), offset, bytes);
    else
        for (int member = 0; member <= last; member++)
            pour(outlet, &meeting->offerings[member], offset, bytes);
}

void meeting_deliver(meeting_t *meeting, actor_t *actor, int rank, uint64_t address, const int64_t *counts)
{
    const command_t *command = &meeting->first;
    const offering_t *offerings = meeting->offerings;
    outlet_t outlet = {actor, address};
    int64_t bytes = command->bytes, offset = rank * bytes;
    bool is_root = rank == command->peer;
    if (!offerings || ((command->kind == COMMAND_REDUCE || command->kind == COMMAND_GATHER) && !is_root))
        return;

    switch (command->kind) {
    case COMMAND_BCAST:
        pour(&outlet, &offerings[command->peer], 0, is_root ? 0 : bytes);
        break;
    case COMMAND_SCATTER:
        /* A root that scatters in place names no address. */
        pour(&outlet, &offerings[command->peer], offset, address ? bytes : 0);
        break;
    case COMMAND_GATHER:
    case COMMAND_ALLGATHER:
    case COMMAND_ALLTOALL:
        for (int member = 0; member < meeting->size; member++)
            pour(&outlet, &offerings[member], command->kind == COMMAND_ALLTOALL ? offset : 0,
                 counts ? counts[member] : bytes);
        break;
    case COMMAND_SCAN:
    case COMMAND_EXSCAN:
        pour_reduction(meeting, &outlet, command->kind == COMMAND_SCAN ? rank : rank - 1, 0, bytes);
        break;
    case COMMAND_REDUCE_SCATTER:
        offset = counts ? 0 : offset;
        for (int member = 0; counts && member < rank; member++)
            offset += counts[member];
        pour_reduction(meeting, &outlet, meeting->size - 1, offset, counts ? counts[rank] : bytes);
        break;
    default:
        pour_reduction(meeting, &outlet, meeting->size - 1, 0, bytes);
    }
}

bool meeting_explain(const membership_t *membership, GString *text)
{
    const comm_t *comm = membership->comm;
    const meeting_t *meeting =
        comm->meetings ? g_hash_table_lookup(comm->meetings, GINT_TO_POINTER(membership->sequence - 1)) : NULL;
    g_autoptr(GArray) absent = g_array_new(FALSE, FALSE, sizeof(int));
    for (int rank = 0; meeting && rank < meeting->size; rank++)
        if (!meeting->present[rank])
            g_array_append_vals(absent, &(int){comm_world_rank(comm, rank)}, 1);
    if (absent->len)
        job_list_ranks(g_string_append(text, "for "), absent);
    return absent->len > 0;
}
