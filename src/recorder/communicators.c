/* A new communicator is noted by what came out, so that a replay has the same members under any placement. */
#include "recorder/wrap.h"

#include <stdlib.h>

static handles_t comms;
static handles_t extra_references; /* by number: how many hold it besides one */
static ids_t comm_ids;
static MPI_Group world_group;

int64_t *group_translate(MPI_Group group, MPI_Group other, int64_t *count_p)
{
    int count;
    PMPI_Group_size(group, &count);
    int *ranks = allocate(2 * (size_t)count, sizeof *ranks);
    int64_t *list = allocate(count, sizeof *list);
    for (int i = 0; i < count; i++)
        ranks[i] = i;
    PMPI_Group_translate_ranks(group, count, ranks, other, ranks + count);
    for (int i = 0; i < count; i++)
        list[i] = ranks[count + i];
    free(ranks);
    *count_p = count;
    return list;
}

static int32_t admit(MPI_Comm handle, comm_t comm)
{
    comm_t *own = handles_get(&comms, HANDLE_KEY(handle));
    if (!own)
        handles_set(&comms, HANDLE_KEY(handle), own = allocate(1, sizeof *own));
    *own = comm;
    return own->id = ids_take(&comm_ids);
}

static comm_t describe(MPI_Comm handle)
{
    comm_t comm = {0};
    int is_inter;
    PMPI_Comm_rank(handle, &comm.rank);
    PMPI_Comm_size(handle, &comm.size);
    PMPI_Comm_test_inter(handle, &is_inter);
    comm.is_inter = is_inter;
    return comm;
}

void comms_begin(void)
{
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    admit(MPI_COMM_WORLD, describe(MPI_COMM_WORLD));
    admit(MPI_COMM_SELF, describe(MPI_COMM_SELF));
}

const comm_t *comm_of(MPI_Comm handle)
{
    static const comm_t unknown = {.is_inter = true};
    const comm_t *comm = handles_get(&comms, HANDLE_KEY(handle));
    if (!comm)
        part_give_up("it uses a communicator from a call that the recorder does not know");
    return comm ? comm : &unknown;
}

static void note_dup(MPI_Comm parent, MPI_Comm handle, form_t form)
{
    entry_t entry = entry_of(COMMAND_COMM_DUP);
    entry.command.object = comm_of(parent)->id;
    entry.command.new_object = admit(handle, *comm_of(parent));
    request_note(&entry, form, 0);
}

static int64_t *list_members(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm handle, int64_t *count_p)
{
    MPI_Group group;
    get_group(handle, &group);
    int64_t *members = group_translate(group, world_group, count_p);
    PMPI_Group_free(&group);
    return members;
}

/* Of two groups, the one whose first member has the lower world rank comes first. */
static void note_join(MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL)
        return;
    comm_t comm = describe(handle);
    int64_t size, remote_size = 0, *local = list_members(PMPI_Comm_group, handle, &size);
    int64_t *remote = comm.is_inter ? list_members(PMPI_Comm_remote_group, handle, &remote_size) : NULL;
    int64_t *members = allocate(size + remote_size, sizeof *members);
    comm.remote_start = remote && local[0] < remote[0] ? (int)size : 0;
    memcpy(members + (comm.remote_start ? 0 : remote_size), local, size * sizeof *members);
    if (remote)
        memcpy(members + comm.remote_start, remote, remote_size * sizeof *members);

    entry_t entry = entry_of(COMMAND_COMM_JOIN);
    entry.list = members;
    entry.command.list_count = size + remote_size;
    entry.command.new_object = admit(handle, comm);
    call_note(&entry);
    free(members);
    free(local);
    free(remote);
}

static void note_split(MPI_Comm parent, MPI_Comm handle)
{
    if (comm_of(parent)->is_inter) {
        note_join(handle);
        return;
    }
    entry_t entry = entry_of(COMMAND_COMM_SPLIT);
    entry.command.object = comm_of(parent)->id;
    entry.command.color = NO_COLOR;
    if (handle != MPI_COMM_NULL) {
        comm_t comm = describe(handle);
        MPI_Group group;
        int first;
        PMPI_Comm_group(handle, &group);
        PMPI_Group_translate_ranks(group, 1, &(int){0}, world_group, &first);
        PMPI_Group_free(&group);
        entry.command.color = first;
        entry.command.new_rank = entry.command.key = comm.rank;
        entry.command.new_object = admit(handle, comm);
    }
    call_note(&entry);
}

int32_t comm_keep(int32_t id, bool is_private)
{
    if (!is_private) {
        handles_set(&extra_references, id, (void *)((uintptr_t)handles_get(&extra_references, id) + 1));
        return id;
    }
    entry_t entry = entry_of(COMMAND_COMM_DUP);
    entry.command.object = id;
    entry.command.new_object = ids_take(&comm_ids);
    call_note(&entry);
    return entry.command.new_object;
}

void comm_release(int32_t id)
{
    uintptr_t others = (uintptr_t)handles_get(&extra_references, id);
    if (others) {
        handles_set(&extra_references, id, (void *)(others - 1));
        return;
    }
    entry_t entry = entry_of(COMMAND_COMM_FREE);
    entry.command.object = id;
    call_note(&entry);
    ids_give(&comm_ids, id);
}

AROUND(Comm_free, , (MPI_Comm * handle), (handle))
{
    uintptr_t key = HANDLE_KEY(*handle);
    int result = real(handle);
    comm_t *comm = handles_get(&comms, key);
    if (result != MPI_SUCCESS || !comm)
        return result;
    comm_release(comm->id);
    handles_set(&comms, key, NULL);
    free(comm);
    return result;
}

#define SPLIT(name, parameters, arguments) \
    AFTER(name, , (MPI_Comm comm, SPREAD parameters, MPI_Comm * made), (comm, SPREAD arguments, made), \
          note_split(comm, *made))
#define JOIN(name, parameters, arguments) \
    AFTER(name, , (MPI_Comm comm, SPREAD parameters, MPI_Comm * made), (comm, SPREAD arguments, made), note_join(*made))

/* clang-format off */
AFTER(Comm_dup, , (MPI_Comm comm, MPI_Comm *made), (comm, made), note_dup(comm, *made, BLOCKING))
AFTER(Comm_dup_with_info, , (MPI_Comm comm, MPI_Info info, MPI_Comm *made), (comm, info, made),
      note_dup(comm, *made, BLOCKING))
AFTER(Comm_idup, , (MPI_Comm comm, MPI_Comm *made, MPI_Request *request), (comm, made, request),
      note_dup(comm, *made, STARTED(request)))
SINCE_MPI_4(AFTER(Comm_idup_with_info, , (MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request),
                  (comm, info, made, request), note_dup(comm, *made, STARTED(request))))
SPLIT(Comm_split, (int color, int key), (color, key))
SPLIT(Comm_split_type, (int type, int key, MPI_Info info), (type, key, info))
SPLIT(Comm_create, (MPI_Group group), (group))
SPLIT(Cart_create, (int count, const int sizes[], const int periods[], int reorder), (count, sizes, periods, reorder))
SPLIT(Cart_sub, (const int remain[]), (remain))
SPLIT(Graph_create, (int count, const int ends[], const int edges[], int reorder), (count, ends, edges, reorder))
SPLIT(Dist_graph_create,
      (int count, const int sources[], const int degrees[], const int targets[], const int weights[], MPI_Info info,
       int reorder),
      (count, sources, degrees, targets, weights, info, reorder))
SPLIT(Dist_graph_create_adjacent,
      (int in, const int sources[], const int in_weights[], int out, const int targets[], const int out_weights[],
       MPI_Info info, int reorder),
      (in, sources, in_weights, out, targets, out_weights, info, reorder))
JOIN(Comm_create_group, (MPI_Group group, int tag), (group, tag))
JOIN(Intercomm_create, (int leader, MPI_Comm bridge, int remote_leader, int tag), (leader, bridge, remote_leader, tag))
JOIN(Intercomm_merge, (int high), (high))
/* clang-format on */
