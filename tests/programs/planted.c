/* Steps of computation and of exchange in a ring, with a fault that may be planted at rank 5.
 * Usage: planted fence|pscw|flush|messages none|late|lock|target [microseconds of computation a step]. */
#include <mpi.h>
#include <rmasim/rmasim.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 20, VICTIM = 5, FACE_BYTES = 65536 };

static int rank, left, right;
static char face[FACE_BYTES], received[FACE_BYTES];
static MPI_Win win;

static MPI_Group group_of(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static void put_face(void)
{
    MPI_Put(face, FACE_BYTES, MPI_BYTE, right, sizeof(long), FACE_BYTES, MPI_BYTE, win);
}

static void exchange(const char *way)
{
    if (strcmp(way, "fence") == 0) {
        MPI_Win_fence(0, win);
        put_face();
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (strcmp(way, "pscw") == 0) {
        MPI_Group origin = group_of(left), target = group_of(right);
        MPI_Win_post(origin, 0, win);
        MPI_Win_start(target, 0, win);
        put_face();
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        MPI_Group_free(&origin);
        MPI_Group_free(&target);
    } else if (strcmp(way, "flush") == 0) {
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
        put_face();
        MPI_Win_unlock_all(win);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        MPI_Sendrecv(face, FACE_BYTES, MPI_BYTE, right, 0, received, FACE_BYTES, MPI_BYTE, left, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static void update_under_lock(void)
{
    long value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, VICTIM, 0, win);
    MPI_Get(&value, 1, MPI_LONG, VICTIM, 0, 1, MPI_LONG, win);
    MPI_Win_flush(VICTIM, win);
    rmasim_compute(10e-6);
    MPI_Put(&value, 1, MPI_LONG, VICTIM, 0, 1, MPI_LONG, win);
    MPI_Win_unlock(VICTIM, win);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The others need the victim before they can compute, and it computes first. */
static void ask_busy_target(double seconds)
{
    double one = 1;
    if (rank == VICTIM)
        rmasim_compute(3 * seconds);
    MPI_Win_lock(MPI_LOCK_SHARED, VICTIM, 0, win);
    MPI_Accumulate(&one, 1, MPI_DOUBLE, VICTIM, 0, 1, MPI_DOUBLE, MPI_SUM, win);
    MPI_Win_unlock(VICTIM, win);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int ranks;
    char *memory;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    const char *fault = argv[2];
    double seconds = argc > 3 ? strtod(argv[3], NULL) * 1e-6 : 0;
    MPI_Win_allocate(sizeof(long) + FACE_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(fault, "lock") == 0)
            update_under_lock();
        if (strcmp(fault, "target") == 0)
            ask_busy_target(seconds);
        rmasim_compute(strcmp(fault, "late") == 0 && rank == VICTIM ? 3 * seconds : seconds);
        exchange(argv[1]);
    }
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
