/* Rank 0 computes for 1 ms and sets a flag at rank TARGET. Rank 1 fetches it until then, and computes for 1 ms.
 * Usage: fetch_loop read|add|swap|pair|store|greet TARGET. With `pair` the loop fetches two words, with `store` the
 * target computes and sets the flag itself, and with `greet` rank 0 first waits for rank 1 to serve a request. */
#include <mpi.h>
#include <rmasim/rmasim.h>
#include <stdlib.h>
#include <string.h>

static const long zero = 0, one = 1;
static MPI_Win win;

static void write_word(int target, int word)
{
    MPI_Accumulate(&one, 1, MPI_LONG, target, word, 1, MPI_LONG, MPI_REPLACE, win);
    MPI_Win_flush(target, win);
}

static long fetch(const char *way, int target)
{
    long values[2] = {0};
    if (strcmp(way, "add") == 0) {
        MPI_Fetch_and_op(&zero, values, MPI_LONG, target, 0, MPI_SUM, win);
    } else if (strcmp(way, "swap") == 0) {
        MPI_Compare_and_swap(&zero, &one, values, MPI_LONG, target, 0, win);
    } else if (strcmp(way, "pair") == 0 || strcmp(way, "store") == 0) {
        for (int word = 0; word < 2; word++)
            MPI_Get(values + word, 1, MPI_LONG, target, word, 1, MPI_LONG, win);
    } else {
        MPI_Fetch_and_op(NULL, values, MPI_LONG, target, 0, MPI_NO_OP, win);
    }
    MPI_Win_flush(target, win);
    return values[0];
}

int main(int argc, char **argv)
{
    int rank;
    long *words;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *way = argv[1];
    int target = (int)strtol(argv[2], NULL, 10), writer = strcmp(way, "store") == 0 ? target : 0;
    MPI_Win_allocate(2 * sizeof *words, sizeof *words, MPI_INFO_NULL, MPI_COMM_WORLD, &words, &win);
    words[0] = words[1] = 0;
    MPI_Win_lock_all(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    if (rank == 1) {
        while (!fetch(way, target)) {
        }
        rmasim_compute(1e-3);
    } else if (rank == writer) {
        rmasim_compute(1e-3);
        if (strcmp(way, "greet") == 0)
            write_word(1, 1);
        if (writer == target)
            words[0] = 1;
        else
            write_word(target, 0);
        MPI_Win_sync(win);
    }
    MPI_Pcontrol(0);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
