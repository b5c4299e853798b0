/* One wait of a known length for each cause that a report names. Usage: waits NAME.
 * Only the experiment is in the region of interest. A comment marks each line that tests/system/waits.sh expects to be
 * blamed. usleep stands for computation. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20, LATE_US = 500, LATE_RANK = 1 };

static MPI_Win win;
static int rank, size;
static char *buffer, *result;
static long one = 1;

static void be_late(void)
{
    if (rank == LATE_RANK)
        usleep(LATE_US);
}

static MPI_Group only(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static void fence(void)
{
    be_late();
    MPI_Win_fence(0, win); /* fence */
}

/* Nobody is late, but one rank has much to send. */
static void fence_with_data(void)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (rank == 1)
        MPI_Put(buffer, MIB, MPI_BYTE, 0, 0, MIB, MPI_BYTE, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void late_complete(void)
{
    MPI_Group other = only(1 - rank);
    if (rank == 0) {
        MPI_Win_post(other, 0, win);
        MPI_Win_wait(win); /* late-complete */
    } else {
        MPI_Win_start(other, 0, win);
        be_late();
        MPI_Put(buffer, MIB, MPI_BYTE, 0, 0, MIB, MPI_BYTE, win);
        MPI_Win_complete(win);
    }
    MPI_Group_free(&other);
}

static void window_life(void)
{
    MPI_Win another;
    be_late();
    MPI_Win_create(buffer, MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &another); /* create */
    be_late();
    MPI_Win_free(&another); /* free */
}

static void late_sender(void)
{
    be_late();
    if (rank == LATE_RANK)
        MPI_Send(buffer, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, MIB, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* late-sender */
}

static void late_receiver(void)
{
    be_late();
    if (rank == LATE_RANK)
        MPI_Recv(buffer, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(buffer, MIB, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD); /* late-receiver */
}

/* The receive is there in time, but its rank is not. */
static void absent_receiver(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == LATE_RANK)
        MPI_Irecv(buffer, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Send(buffer, MIB, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD); /* absent-receiver */
    be_late();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void absent_sender(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == LATE_RANK)
        MPI_Isend(buffer, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Recv(buffer, MIB, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* absent-sender */
    be_late();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void barrier(void)
{
    be_late();
    MPI_Barrier(MPI_COMM_WORLD); /* barrier */
}

static void absent_from_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    be_late();
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* absent-from-barrier */
}

static void large_allreduce(void)
{
    MPI_Allreduce(buffer, result, MIB / sizeof(long), MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static void incast(void)
{
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank != 0) {
        MPI_Put(buffer, MIB, MPI_BYTE, 0, (MPI_Aint)rank * MIB, MIB, MPI_BYTE, win);
        MPI_Win_flush(0, win); /* incast */
    }
    MPI_Win_unlock_all(win);
}

/* Rank 0 stays in MPI, in the barrier. */
static void crowd(void)
{
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank != 0) {
        MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(0, win); /* crowd */
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 serves rank 1's requests from 10 us on, steps out, and only then finds rank 2's, which came meanwhile. */
static void backlog(void)
{
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank == 0) {
        usleep(10);
        MPI_Win_sync(win);
        usleep(50);
    } else {
        usleep(rank == 2 ? 20 : 1);
        for (int i = 0; i < (rank == 2 ? 1 : 10); i++)
            MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(0, win); /* backlog */
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 1 has its own lock for 500 us. Rank 0 wants it after 100 us, and has much to put. */
static void held_lock(void)
{
    usleep(rank == 0 ? 100 : 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, LATE_RANK, 0, win);
    if (rank == 0)
        MPI_Put(buffer, MIB, MPI_BYTE, LATE_RANK, 0, MIB, MPI_BYTE, win);
    be_late();
    MPI_Win_unlock(LATE_RANK, win);
}

static void held_lock_all(void)
{
    if (rank == LATE_RANK) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
        be_late();
        MPI_Win_unlock(rank, win);
    } else if (rank == 0) {
        usleep(100);
        MPI_Win_lock_all(0, win); /* held-lock-all */
        MPI_Win_unlock_all(win);
    }
}

static void polling(void)
{
    MPI_Request request;
    be_late();
    if (rank == LATE_RANK) {
        MPI_Send(&one, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(buffer, 1, MPI_LONG, LATE_RANK, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* polling */
}

static void finalize(void)
{
    be_late();
    MPI_Finalize(); /* finalize */
    usleep(LATE_US);
    exit(0);
}

static const struct {
    const char *name;
    void (*run)(void);
} experiments[] = {{"fence", fence},
                   {"fence-with-data", fence_with_data},
                   {"late-complete", late_complete},
                   {"window-life", window_life},
                   {"late-sender", late_sender},
                   {"late-receiver", late_receiver},
                   {"absent-receiver", absent_receiver},
                   {"absent-sender", absent_sender},
                   {"barrier", barrier},
                   {"absent-from-barrier", absent_from_barrier},
                   {"large-allreduce", large_allreduce},
                   {"incast", incast},
                   {"crowd", crowd},
                   {"backlog", backlog},
                   {"held-lock", held_lock},
                   {"held-lock-all", held_lock_all},
                   {"polling", polling},
                   {"finalize", finalize}};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char *base;
    buffer = calloc(1, MIB);
    result = calloc(1, MIB);
    MPI_Win_allocate((MPI_Aint)size * MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    for (size_t i = 0; argc > 1 && i < sizeof experiments / sizeof *experiments; i++) {
        if (strcmp(argv[1], experiments[i].name) == 0) {
            MPI_Pcontrol(1);
            experiments[i].run();
            MPI_Pcontrol(0);
            MPI_Win_free(&win);
            return MPI_Finalize();
        }
    }
    fprintf(stderr, "waits: no such experiment\n");
    return MPI_Abort(MPI_COMM_WORLD, 2);
}
