/* Programs whose reports are easy to work out. Usage: reported queue [NAME] | marks STEP... | windows COUNT | hot |
 * endless. usleep stands for computation. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static long cells[8];

static MPI_Win create(const char *name)
{
    MPI_Win win;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (name)
        MPI_Win_set_name(win, name);
    return win;
}

/* In the region, every rank but `target` holds that one's lock for 100 us, and puts 16 bytes. */
static void take_turns(MPI_Win win, int target)
{
    static long data[2];
    if (rank == target)
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Put(data, 2, MPI_LONG, target, 0, 2, MPI_LONG, win);
    MPI_Win_flush(target, win);
    usleep(100);
    MPI_Win_unlock(target, win);
}

static void queue(const char *name, int target)
{
    MPI_Win win = create(name);
    MPI_Pcontrol(1);
    take_turns(win, target);
    MPI_Pcontrol(0);
    MPI_Win_free(&win);
}

/* A step is a level for MPI_Pcontrol, "=LEVEL" for one on rank 0 alone, or "+US" to sleep (rank + 1) times that. */
static void marks(char **steps)
{
    for (; *steps; steps++) {
        if (**steps == '+')
            usleep((rank + 1) * atoi(*steps));
        else if (**steps != '=' || rank == 0)
            MPI_Pcontrol(atoi(*steps + (**steps == '=')));
    }
}

/* Each round has two windows with names, and two without. */
static void windows(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        const char *names[] = {"left", "right", NULL, NULL};
        MPI_Win wins[4];
        for (int i = 0; i < 4; i++) {
            wins[i] = create(names[i]);
            MPI_Win_fence(0, wins[i]);
            MPI_Put(&cells[0], 1, MPI_LONG, (rank + 1) % size, 1 + i, 1, MPI_LONG, wins[i]);
            MPI_Win_fence(MPI_MODE_NOSUCCEED, wins[i]);
        }
        for (int i = 0; i < 4; i++)
            MPI_Win_free(&wins[i]);
    }
}

/* Rank 0 waits for a message that never comes, while ranks 1 and 2 exchange theirs for ever. */
static void endless(void)
{
    if (rank == 0)
        MPI_Recv(cells, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (long round = 0;; round++) {
        MPI_Sendrecv_replace(cells, 1, MPI_LONG, 3 - rank, 0, 3 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (round == 100)
            fputs("under way\n", stderr);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "queue") == 0)
        queue(argc > 2 ? argv[2] : "queue", 0);
    else if (strcmp(argv[1], "hot") == 0)
        queue("queue", size - 1);
    else if (strcmp(argv[1], "endless") == 0)
        endless();
    else if (strcmp(argv[1], "marks") == 0)
        marks(argv + 2);
    else
        windows(atoi(argv[2]));
    MPI_Finalize();
    return 0;
}
