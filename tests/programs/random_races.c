/* Random programs in which ranks hand memory to each other. Usage: random_races SEED [FLAW], on 3 to 8 ranks.
 *
 * In each step two ranks make conflicting accesses to one column of a matrix, with a random synchronization between
 * them. That is legal, and all steps' columns interleave. FLAW breaks the synchronization of one step, whose column is
 * printed. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { STEPS = 32, ROWS = 4, MAX_RANKS = 8 };
enum { PASSIVE, LOCKED, FENCED, EXPOSED, FLAGS, WINDOWS };
enum { PUT, GET, ACCUMULATE, STORE, LOAD };
/* Those before ONE_WAY give no order in the other direction. */
enum {
    SEND,
    PROBE,
    BCAST,
    REDUCE,
    ALLTOALLV,
    FLAG,
    ONE_WAY,
    SSEND = ONE_WAY,
    IRECV,
    BARRIER,
    IALLREDUCE,
    SCAN,
    RELAY,
    WAYS
};
enum { SOUND, NO_ORDER, WRONG_WAY, LATE_COMPLETION, FLAWS };

#ifdef __SANITIZE_THREAD__
enum { SEES_LOADS = true };
#else
enum { SEES_LOADS = false };
#endif

typedef struct {
    int column, target, ranks[2], accesses[2], way, flaw;
    bool flips;
} step_t;

static uint64_t state;
static int rank, size, *memory[WINDOWS], given[ROWS], got[STEPS][ROWS];
static MPI_Win windows[WINDOWS];
static MPI_Datatype column_type;

static int draw(int limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 32) * limit >> 32);
}

static void touch(const step_t *step, int turn, int window)
{
    int *result = got[step->column];
    volatile int *column = memory[window] + step->column;
    if (rank != step->ranks[turn])
        return;
    if (step->accesses[turn] == PUT)
        MPI_Put(given, ROWS, MPI_INT, step->target, step->column, 1, column_type, windows[window]);
    if (step->accesses[turn] == GET)
        MPI_Get(result, ROWS, MPI_INT, step->target, step->column, 1, column_type, windows[window]);
    if (step->accesses[turn] == ACCUMULATE)
        MPI_Accumulate(given, ROWS, MPI_INT, step->target, step->column, 1, column_type, MPI_SUM, windows[window]);
    for (int row = 0; step->accesses[turn] == STORE && row < ROWS; row++)
        column[row * STEPS] = row;
    for (int row = 0; step->accesses[turn] == LOAD && row < ROWS; row++)
        result[row] = column[row * STEPS];
}

static void order_by_message(int way, int from, int to, int tag)
{
    MPI_Request request;
    if (rank == (way == SSEND ? to : from))
        (way == SSEND ? MPI_Ssend : MPI_Send)(NULL, 0, MPI_INT, way == SSEND ? from : to, tag, WORLD);
    if (rank != (way == SSEND ? from : to))
        return;
    if (way == PROBE)
        MPI_Probe(from, tag, WORLD, IGNORE);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &request);
    for (int is_done = 0; way == IRECV && !is_done;)
        MPI_Request_get_status(request, &is_done, IGNORE);
    MPI_Wait(&request, IGNORE);
}

static void order_by_flag(int from, int to, int cell)
{
    int one = 1, flag = 0;
    if (rank == from) {
        MPI_Accumulate(&one, 1, MPI_INT, to, cell, 1, MPI_INT, MPI_REPLACE, windows[FLAGS]);
        MPI_Win_flush(to, windows[FLAGS]);
    }
    while (rank == to && !flag) {
        MPI_Fetch_and_op(NULL, &flag, MPI_INT, to, cell, MPI_NO_OP, windows[FLAGS]);
        MPI_Win_flush(to, windows[FLAGS]);
        MPI_Iprobe(MPI_ANY_SOURCE, STEPS, WORLD, &one, IGNORE);
    }
}

static void order(int way, int from, int to, int column)
{
    int in = 0, out, sends[MAX_RANKS] = {0}, receives[MAX_RANKS] = {0}, places[MAX_RANKS] = {0}, third = 0;
    MPI_Request request;
    sends[to] = rank == from;
    receives[from] = rank == to;
    while (third == from || third == to)
        third++;
    if (way == BCAST) {
        MPI_Bcast(&in, 1, MPI_INT, from, WORLD);
    } else if (way == REDUCE) {
        MPI_Reduce(&in, &out, 1, MPI_INT, MPI_SUM, to, WORLD);
    } else if (way == ALLTOALLV) {
        MPI_Alltoallv(&in, sends, places, MPI_INT, &out, receives, places, MPI_INT, WORLD);
    } else if (way == FLAG) {
        order_by_flag(from, to, column);
    } else if (way == IALLREDUCE) {
        MPI_Iallreduce(&in, &out, 1, MPI_INT, MPI_SUM, WORLD, &request);
        MPI_Wait(&request, IGNORE);
    } else if (way == SCAN && from < to) {
        MPI_Scan(&in, &out, 1, MPI_INT, MPI_SUM, WORLD);
    } else if (way == BARRIER || way == SCAN) {
        MPI_Barrier(WORLD);
    } else if (way == RELAY) {
        order_by_flag(from, third, column);
        order_by_message(SEND, third, to, column);
    } else {
        order_by_message(way, from, to, column);
    }
}

static void step_passively(const step_t *step)
{
    int first = step->ranks[0], second = step->ranks[1];
    bool is_late = step->flaw == LATE_COMPLETION && step->accesses[0] < STORE, only_reads = step->accesses[0] == GET;
    touch(step, 0, PASSIVE);
    if (rank == first && !(is_late && only_reads))
        (is_late || (only_reads && step->flips) ? MPI_Win_flush_local : MPI_Win_flush)(step->target, windows[PASSIVE]);
    if (step->flaw == SOUND || is_late)
        order(step->way, first, second, step->column);
    else if (step->flaw == WRONG_WAY)
        order(step->way % ONE_WAY, second, first, step->column);
    touch(step, 1, PASSIVE);
    MPI_Win_flush_all(windows[PASSIVE]);
}

static void step_with_locks(const step_t *step)
{
    /* Or a late rank's exclusive lock of an earlier step might come between the two, and order them. */
    if (step->flaw)
        MPI_Barrier(WORLD);
    for (int turn = 0; turn < 2; turn++) {
        if (rank != step->ranks[turn])
            continue;
        MPI_Win_lock(!step->flaw && turn == step->flips ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, step->target, 0,
                     windows[LOCKED]);
        touch(step, turn, LOCKED);
        MPI_Win_unlock(step->target, windows[LOCKED]);
    }
}

static void step_with_fences(const step_t *step)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, windows[FENCED]);
    touch(step, 0, FENCED);
    if (!step->flaw)
        MPI_Win_fence(0, windows[FENCED]);
    touch(step, 1, FENCED);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, windows[FENCED]);
}

static MPI_Group group_of(const int *ranks, int count)
{
    MPI_Group all, group;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, count, ranks, &group);
    MPI_Group_free(&all);
    return group;
}

static void step_with_posts(const step_t *step)
{
    int count = step->flaw ? 2 : 1;
    for (int first = 0; first < 2; first += count) {
        MPI_Group origins = group_of(step->ranks + first, count), target = group_of(&step->target, 1);
        if (rank == step->target)
            MPI_Win_post(origins, 0, windows[EXPOSED]);
        for (int turn = first; turn < first + count; turn++) {
            if (rank != step->ranks[turn])
                continue;
            MPI_Win_start(target, 0, windows[EXPOSED]);
            touch(step, turn, EXPOSED);
            MPI_Win_complete(windows[EXPOSED]);
        }
        if (rank == step->target)
            MPI_Win_wait(windows[EXPOSED]);
        MPI_Group_free(&origins);
        MPI_Group_free(&target);
    }
}

static bool conflict(int one, int other)
{
    bool both_read = (one == GET || one == LOAD) && (other == GET || other == LOAD);
    return !both_read && !(one == ACCUMULATE && other == ACCUMULATE);
}

static step_t draw_step(int column, bool is_flawed)
{
    step_t step = {.column = column};
    step.target = draw(size);
    step.ranks[0] = draw(size);
    step.ranks[1] = (step.ranks[0] + 1 + draw(size - 1)) % size;
    do {
        for (int turn = 0; turn < 2; turn++)
            step.accesses[turn] = draw(SEES_LOADS && step.ranks[turn] == step.target ? LOAD + 1 : STORE);
    } while (!conflict(step.accesses[0], step.accesses[1]));
    step.way = draw(WAYS);
    step.flips = draw(2);
    step.flaw = (1 + draw(FLAWS - 1)) * is_flawed;
    return step;
}

int main(int argc, char **argv)
{
    static void (*const steps[])(const step_t *step) = {step_passively,  step_passively,   step_passively,
                                                        step_with_locks, step_with_fences, step_with_posts};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15U;
    int flawed = draw(STEPS);
    MPI_Type_vector(ROWS, 1, STEPS, MPI_INT, &column_type);
    MPI_Type_commit(&column_type);
    for (int window = 0; window < WINDOWS; window++) {
        memory[window] = calloc(ROWS * STEPS, sizeof(int));
        MPI_Win_create(memory[window], sizeof(int) * ROWS * STEPS, sizeof(int), MPI_INFO_NULL, WORLD, &windows[window]);
    }
    MPI_Win_lock_all(0, windows[PASSIVE]);
    MPI_Win_lock_all(0, windows[FLAGS]);
    for (int column = 0; column < STEPS; column++) {
        step_t step = draw_step(column, argc > 2 && column == flawed);
        steps[draw(sizeof steps / sizeof *steps)](&step);
        /* Or a later lock or flag might order the two by chance. */
        if (step.flaw)
            MPI_Barrier(WORLD);
    }
    MPI_Win_unlock_all(windows[PASSIVE]);
    MPI_Win_unlock_all(windows[FLAGS]);
    for (int window = 0; window < WINDOWS; window++) {
        MPI_Win_free(&windows[window]);
        free(memory[window]);
    }
    MPI_Type_free(&column_type);
    if (rank == 0)
        printf("%d\n", flawed);
    MPI_Finalize();
    return 0;
}
