/* Checks groups, communicators, topologies, attributes and the environment. Usage: communicators TOPIC, on 6 ranks. */
#include "topics.h"

#include <pthread.h>

/* The group has those world ranks, in that order. */
#define EXPECT_GROUP(group, ...) EXPECT(has_members(group, (int[]){__VA_ARGS__}, LENGTH(((int[]){__VA_ARGS__}))))

static MPI_Group group_of(MPI_Comm comm)
{
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    return group;
}

static int has_members(MPI_Group group, const int members[], int count)
{
    int group_size, world_ranks[6];
    MPI_Group_size(group, &group_size);
    MPI_Group_translate_ranks(group, group_size, (int[]){0, 1, 2, 3, 4, 5}, group_of(WORLD), world_ranks);
    return group_size == count && memcmp(world_ranks, members, count * sizeof(int)) == 0;
}

static void groups(void)
{
    MPI_Group all = group_of(WORLD), listed, falling, result;
    int order;
    MPI_Group_incl(all, 3, (int[]){4, 0, 1}, &listed);
    MPI_Group_range_incl(all, 1, (int[][3]){{5, 0, -2}}, &falling);
    EXPECT_GROUP(falling, 5, 3, 1);
    MPI_Group_union(listed, falling, &result);
    EXPECT_GROUP(result, 4, 0, 1, 5, 3);
    MPI_Group_intersection(listed, falling, &result);
    EXPECT_GROUP(result, 1);
    MPI_Group_difference(falling, listed, &result);
    EXPECT_GROUP(result, 5, 3);
    MPI_Group_range_excl(all, 2, (int[][3]){{2, 3, 1}, {5, 5, 1}}, &result);
    MPI_Group_compare(result, listed, &order);
    EXPECT(order == MPI_SIMILAR);
    EXPECT_ERROR(MPI_ERR_RANK, MPI_Group_incl(all, 2, (int[]){1, 1}, &result));
}

static void constructors(void)
{
    MPI_Comm comm, copy;
    MPI_Group chosen;
    MPI_Request request;
    int total, order;
    MPI_Comm_split(WORLD, rank == 2 ? MPI_UNDEFINED : 7, rank % 3, &comm);
    EXPECT((comm == MPI_COMM_NULL) == (rank == 2));
    if (rank != 2) {
        EXPECT_GROUP(group_of(comm), 0, 3, 1, 4, 5);
        MPI_Comm_idup(comm, &copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_compare(comm, copy, &order);
        MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, copy);
        EXPECT(order == MPI_CONGRUENT && total == 13);
    }
    MPI_Group_incl(group_of(WORLD), 3, (int[]){4, 0, 1}, &chosen);
    MPI_Comm_create(WORLD, chosen, &comm);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_create_group(WORLD, chosen, 0, &copy);
        total = rank;
        MPI_Bcast(&total, 1, MPI_INT, 0, copy);
        EXPECT(total == 4);
    }
}

/* Run with two ranks a host. */
static void hosts(void)
{
    MPI_Comm comm;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm);
    EXPECT_GROUP(group_of(comm), rank | 1, rank & ~1);
}

static void intercommunicators(void)
{
    MPI_Comm half, both, part, merged;
    MPI_Group remote;
    MPI_Status status;
    int odd = rank % 2, other;
    MPI_Comm_split(WORLD, odd, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, !odd, 1, &both);
    MPI_Sendrecv(&rank, 1, MPI_INT, rank / 2, 0, &other, 1, MPI_INT, MPI_ANY_SOURCE, 0, both, &status);
    EXPECT(other == (rank ^ 1) && status.MPI_SOURCE == rank / 2);
    MPI_Intercomm_merge(both, !odd, &merged);
    EXPECT_GROUP(group_of(merged), 1, 3, 5, 0, 2, 4);
    MPI_Comm_split(both, rank < 5 ? 0 : 1, -rank, &part);
    EXPECT((part == MPI_COMM_NULL) == (rank == 5));
    if (rank == 1) {
        MPI_Comm_remote_group(part, &remote);
        EXPECT_GROUP(remote, 4, 2, 0);
    }
}

static void grids(void)
{
    MPI_Comm grid, row;
    int lengths[3] = {0}, coordinates[2], source, destination;
    MPI_Dims_create(size, 2, lengths);
    EXPECT(lengths[0] == 3 && lengths[1] == 2);
    MPI_Cart_create(WORLD, 2, lengths, (int[]){1, 0}, 1, &grid);
    MPI_Cart_coords(grid, rank, 2, coordinates);
    EXPECT(coordinates[0] == rank / 2 && coordinates[1] == rank % 2);
    MPI_Cart_shift(grid, 0, -4, &source, &destination);
    EXPECT(source == (rank + 2) % 6 && destination == (rank + 4) % 6);
    MPI_Cart_shift(grid, 1, 1, &source, &destination);
    EXPECT(destination == (rank % 2 ? MPI_PROC_NULL : rank + 1));
    MPI_Cart_rank(grid, (int[]){-1, 1}, &source);
    EXPECT(source == 5);
    MPI_Cart_sub(grid, (int[]){1, 0}, &row);
    EXPECT_GROUP(group_of(row), rank % 2, rank % 2 + 2, rank % 2 + 4);

    /* Handing out prime factors greedily would give 12 x 6 and 12 x 6 x 6. */
    int plane[2] = {0}, space[3] = {0};
    MPI_Dims_create(72, 2, plane);
    MPI_Dims_create(432, 3, space);
    EXPECT(plane[0] == 9 && plane[1] == 8 && space[0] == 9 && space[1] == 8 && space[2] == 6);
    /* 20 x 18 x 14 is as even, but MPICH chooses this. */
    int tied[3] = {0};
    MPI_Dims_create(5040, 3, tied);
    EXPECT(tied[0] == 21 && tied[1] == 16 && tied[2] == 15);
    EXPECT_ERROR(MPI_ERR_DIMS, MPI_Dims_create(7, 2, (int[]){2, 0}));
}

static void graphs(void)
{
    MPI_Comm star, ring;
    int heard[5], source, destination, weight_in, weight_out;
    MPI_Graph_create(WORLD, 4, (int[]){3, 4, 5, 6}, (int[]){3, 1, 2, 0, 0, 0}, 0, &star);
    EXPECT((star == MPI_COMM_NULL) == (rank >= 4));
    if (rank < 4) {
        MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, star);
        EXPECT(rank ? heard[0] == 0 : heard[0] == 3 && heard[1] == 1 && heard[2] == 2);
    }
    /* Each rank gives an edge between two others. */
    MPI_Dist_graph_create(WORLD, 1, &next, (int[]){1}, (int[]){(rank + 2) % size}, &next, MPI_INFO_NULL, 0, &ring);
    MPI_Dist_graph_neighbors(ring, 1, &source, &weight_in, 1, &destination, &weight_out);
    EXPECT(source == previous && weight_in == previous && destination == next && weight_out == rank);
    MPI_Neighbor_alltoall(&rank, 1, MPI_INT, heard, 1, MPI_INT, ring);
    EXPECT(heard[0] == previous);
}

static int copy_next(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)keyval, (void)state;
    *(char **)copy = (char *)value + 1;
    *flag = 1;
    return MPI_SUCCESS;
}

static int note_deletion(MPI_Comm comm, int keyval, void *value, void *deleted)
{
    (void)comm, (void)keyval;
    *(char *)deleted = *(char *)value;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    MPI_Comm comm;
    static char letters[] = "ab", deleted;
    char *value;
    int keyval, found, *tag_limit;
    MPI_Comm_create_keyval(copy_next, note_deletion, &keyval, &deleted);
    MPI_Comm_set_attr(WORLD, keyval, letters);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    EXPECT(found && *value == 'b');
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free(&comm);
    EXPECT(deleted == 'b');
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag_limit, &found);
    EXPECT(found && *tag_limit >= 32767);
    MPI_Sendrecv_replace(&found, 1, MPI_INT, next, *tag_limit, previous, *tag_limit, WORLD, MPI_STATUS_IGNORE);
}

static int handled;

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static void note_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled = class_of(*code);
}

static void handlers(void)
{
    MPI_Comm parent, child;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_free(&parent);
    EXPECT(class_of(MPI_Bcast(NULL, 0, MPI_INT, -9, child)) == MPI_ERR_ROOT && handled == MPI_ERR_ROOT);
}

static void *take_turn(void *total)
{
    int is_main;
    MPI_Is_thread_main(&is_main);
    EXPECT(!is_main);
    MPI_Allreduce(&rank, total, 1, MPI_INT, MPI_SUM, WORLD);
    return NULL;
}

static void threads(void)
{
    pthread_t thread;
    int level, total;
    MPI_Query_thread(&level);
    EXPECT(level == MPI_THREAD_MULTIPLE);
    pthread_create(&thread, NULL, take_turn, &total);
    pthread_join(thread, NULL);
    EXPECT(total == 15);
}

static int broadcasts;

/* As a profiling tool would. */
int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    broadcasts++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

/* The tool sees the program's calls, and none that the library makes for itself. */
static void profiling(void)
{
    int value = rank;
    MPI_Pcontrol(1);
    intercommunicators();
    MPI_Bcast(&value, 1, MPI_INT, 3, WORLD);
    EXPECT(value == 3 && broadcasts == 1);
}

static void unsupported(void)
{
    MPI_Comm server;
    char port[MPI_MAX_PORT_NAME];
    EXPECT_ERROR(MPI_ERR_UNSUPPORTED_OPERATION, MPI_Open_port(MPI_INFO_NULL, port));
    MPI_Comm_connect("port", MPI_INFO_NULL, 0, WORLD, &server);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {{"groups", groups},
                                     {"constructors", constructors},
                                     {"hosts", hosts},
                                     {"intercommunicators", intercommunicators},
                                     {"grids", grids},
                                     {"graphs", graphs},
                                     {"attributes", attributes},
                                     {"handlers", handlers},
                                     {"threads", threads},
                                     {"profiling", profiling},
                                     {"unsupported", unsupported}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
