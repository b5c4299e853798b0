/* Programs that hang in one-sided synchronization. Usage: window_deadlocks KIND, on three ranks. */
#include <mpi.h>
#include <string.h>

static int rank, cell;
static MPI_Win win;

static MPI_Group group_of(int member)
{
    MPI_Group all, group;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &member, &group);
    return group;
}

/* A lock may be lazy, and this one must be held. */
static void acquire(int type, int target)
{
    MPI_Win_lock(type, target, 0, win);
    MPI_Get(&cell, 1, MPI_INT, target, 0, 1, MPI_INT, win);
    MPI_Win_flush(target, win);
}

static void crossed(void)
{
    if (rank < 2)
        acquire(MPI_LOCK_EXCLUSIVE, rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < 2)
        acquire(MPI_LOCK_EXCLUSIVE, 1 - rank);
}

static void readers(void)
{
    if (rank == 1)
        acquire(MPI_LOCK_SHARED, 0);
    if (rank == 2) {
        MPI_Win_lock_all(0, win);
        MPI_Get(&cell, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        acquire(MPI_LOCK_EXCLUSIVE, 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void writer(void)
{
    if (rank == 2)
        acquire(MPI_LOCK_EXCLUSIVE, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_lock_all(0, win);
        MPI_Get(&cell, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
        MPI_Win_unlock_all(win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void no_post(void)
{
    if (rank == 0) {
        MPI_Win_start(group_of(2), 0, win);
        MPI_Win_complete(win);
    }
}

static void no_start(void)
{
    if (rank == 0) {
        MPI_Win_post(group_of(2), 0, win);
        MPI_Win_wait(win);
    }
}

static void no_fence(void)
{
    if (rank < 2)
        MPI_Win_fence(0, win);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {{"crossed", crossed}, {"readers", readers},   {"writer", writer},
                 {"no_post", no_post}, {"no_start", no_start}, {"no_fence", no_fence}};
    int *base;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_name(win, "table");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (argc == 2 && strcmp(argv[1], kinds[i].name) == 0)
            kinds[i].run();
    MPI_Finalize();
    return 0;
}
