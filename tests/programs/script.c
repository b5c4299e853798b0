/* Makes the MPI calls that its arguments spell out, and prints the microseconds that they took.
 * Usage: script [create|allocate|dynamic] [HINT=VALUE...] CALLS...
 *
 * Rank i makes the i-th list of calls, and the last list serves all further ranks. A list is words and numbers:
 *
 *   put T BYTES, get T BYTES, strided T BLOCKS     T is a rank, or `next` or `previous` in a ring
 *   sum, max, xor, replace, real, fetch T BYTES    accumulates of longs; `real` sums doubles, `fetch` gets and sums
 *   fop T, cas T, rput T BYTES, rsum T BYTES       the last two wait for their request
 *   shared T, exclusive T, unlock T, lock-all, unlock-all, flush T, flush-local T, sync
 *   fence, post T, start T, complete, wait         T may also be `both` neighbours
 *   nocheck, noprecede, nosucceed                  an assertion for the next call
 *   send T BYTES, receive T BYTES, barrier, bcast BYTES, allreduce BYTES
 *   sleep MICROSECONDS, times N                    `times` repeats the next call
 *   [ and ]                                        start and stop this rank's clock; the longest time is printed
 *
 * Ranks begin 1000 us after MPI_Init, all at once. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WORDS = 256, START_MICROSECONDS = 1000 };

static MPI_Win win;
static MPI_Aint *base_of;
static char *buffer, *result, **word;
static int rank, size, assertion;
static double elapsed;

#define IS(text) (strcmp(name, text) == 0)

static int number(void)
{
    assert(*word);
    const char *name = *word++;
    return IS("next") ? (rank + 1) % size : IS("previous") ? (rank + size - 1) % size : atoi(name);
}

static MPI_Group group(void)
{
    assert(*word);
    int both = strcmp(*word, "both") == 0, ranks[] = {(rank + 1) % size, (rank + size - 1) % size};
    MPI_Group world, members;
    if (both)
        word++;
    else
        ranks[0] = number();
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1 + both, ranks, &members);
    return members;
}

static int take_assertion(void)
{
    int taken = assertion;
    assertion = 0;
    return taken;
}

static void move_data(const char *name, int target, int bytes)
{
    MPI_Aint at = base_of[target];
    MPI_Request request;
    MPI_Datatype type = IS("real") ? MPI_DOUBLE : MPI_LONG;
    MPI_Op op = IS("max") ? MPI_MAX : IS("xor") ? MPI_BXOR : IS("replace") ? MPI_REPLACE : MPI_SUM;
    if (IS("put")) {
        MPI_Put(buffer, bytes, MPI_BYTE, target, at, bytes, MPI_BYTE, win);
    } else if (IS("get")) {
        MPI_Get(result, bytes, MPI_BYTE, target, at, bytes, MPI_BYTE, win);
    } else if (IS("rput")) {
        MPI_Rput(buffer, bytes, MPI_BYTE, target, at, bytes, MPI_BYTE, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (IS("rsum")) {
        MPI_Raccumulate(buffer, bytes / 8, type, target, at, bytes / 8, type, op, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (IS("strided")) {
        MPI_Type_vector(bytes, 1, 2, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        MPI_Put(buffer, bytes, MPI_BYTE, target, at, 1, type, win);
    } else if (IS("fetch")) {
        MPI_Get_accumulate(buffer, bytes / 8, type, result, bytes / 8, type, target, at, bytes / 8, type, op, win);
    } else if (IS("send")) {
        MPI_Send(buffer, bytes, MPI_BYTE, target, 0, MPI_COMM_WORLD);
    } else if (IS("receive")) {
        MPI_Recv(result, bytes, MPI_BYTE, target, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (IS("sum") || IS("max") || IS("xor") || IS("replace") || IS("real")) {
        MPI_Accumulate(buffer, bytes / 8, type, target, at, bytes / 8, type, op, win);
    } else {
        fprintf(stderr, "script: no call is named '%s'\n", name);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
}

static void call_with_number(const char *name, int first)
{
    if (IS("shared") || IS("exclusive"))
        MPI_Win_lock(IS("shared") ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, first, take_assertion(), win);
    else if (IS("unlock"))
        MPI_Win_unlock(first, win);
    else if (IS("flush"))
        MPI_Win_flush(first, win);
    else if (IS("flush-local"))
        MPI_Win_flush_local(first, win);
    else if (IS("fop"))
        MPI_Fetch_and_op(buffer, result, MPI_LONG, first, base_of[first], MPI_SUM, win);
    else if (IS("cas"))
        MPI_Compare_and_swap(buffer, buffer + 8, result, MPI_LONG, first, base_of[first], win);
    else if (IS("bcast"))
        MPI_Bcast(buffer, first, MPI_BYTE, 0, MPI_COMM_WORLD);
    else if (IS("allreduce"))
        MPI_Allreduce(buffer, result, first / 8, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    else if (IS("sleep"))
        usleep(first);
    else
        move_data(name, first, number());
}

static void call(void)
{
    const char *name = *word++;
    if (IS("times")) {
        int times = number();
        for (char **repeated = word; times > 0; times--) {
            word = repeated;
            call();
        }
    } else if (IS("[") || IS("]")) {
        elapsed += IS("[") ? -MPI_Wtime() : MPI_Wtime();
    } else if (IS("nocheck") || IS("noprecede") || IS("nosucceed")) {
        assertion |= IS("nocheck") ? MPI_MODE_NOCHECK : IS("noprecede") ? MPI_MODE_NOPRECEDE : MPI_MODE_NOSUCCEED;
    } else if (IS("post") || IS("start")) {
        (IS("post") ? MPI_Win_post : MPI_Win_start)(group(), take_assertion(), win);
    } else if (IS("fence") || IS("lock-all")) {
        (IS("fence") ? MPI_Win_fence : MPI_Win_lock_all)(take_assertion(), win);
    } else if (IS("complete") || IS("wait")) {
        (IS("wait") ? MPI_Win_wait : MPI_Win_complete)(win);
    } else if (IS("unlock-all") || IS("sync")) {
        (IS("sync") ? MPI_Win_sync : MPI_Win_unlock_all)(win);
    } else if (IS("barrier")) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        call_with_number(name, number());
    }
}

static void open_window(const char *name, MPI_Info hints, MPI_Aint bytes)
{
    char *memory = calloc(1, bytes);
    base_of = calloc(size, sizeof *base_of);
    if (IS("create")) {
        MPI_Win_create(memory, bytes, 1, hints, MPI_COMM_WORLD, &win);
    } else if (IS("dynamic")) {
        MPI_Aint base = (MPI_Aint)memory;
        MPI_Win_create_dynamic(hints, MPI_COMM_WORLD, &win);
        MPI_Win_attach(win, memory, bytes);
        MPI_Allgather(&base, 1, MPI_AINT, base_of, 1, MPI_AINT, MPI_COMM_WORLD);
    } else {
        MPI_Win_allocate(bytes, 1, hints, MPI_COMM_WORLD, &memory, &win);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *name = argv[1];
    int first = 1 + (IS("create") || IS("allocate") || IS("dynamic"));
    MPI_Info hints;
    MPI_Info_create(&hints);
    for (char *equals; (equals = strchr(argv[first], '=')); first++) {
        *equals = '\0';
        MPI_Info_set(hints, argv[first], equals + 1);
    }
    MPI_Aint bytes = size > 16 ? 4096 : 1 << 20;
    buffer = calloc(1, bytes);
    result = calloc(1, bytes);
    open_window(name, hints, bytes);

    char *words[MAX_WORDS + 1] = {strtok(argv[first + rank < argc ? first + rank : argc - 1], " ")};
    for (int i = 1; i < MAX_WORDS && words[i - 1]; i++)
        words[i] = strtok(NULL, " ");
    struct timespec pause = {0, START_MICROSECONDS * 1000L - (long)(MPI_Wtime() * 1e9)};
    nanosleep(&pause, NULL);
    for (word = words; *word;)
        call();

    MPI_Win_free(&win);
    double longest;
    MPI_Reduce(&elapsed, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f\n", longest * 1e6);
    MPI_Finalize();
    return 0;
}
