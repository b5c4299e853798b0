/* Misuses windows in every way, and checks each error's class and a word of its detail. Run it on two hosts, one rank
 * each. Prints "ok". With the argument "fatal", it leaves one error to the default handler. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define REFUSED(class, detail, call) expect(__LINE__, MPI_ERR_##class, detail, call)
#define ACCEPTED(call) expect(__LINE__, MPI_SUCCESS, "", call)

enum { CELLS = 8 };

static int rank, other, failures, cells[CELLS], in[2 * CELLS], out[2 * CELLS];
static MPI_Win win;
static MPI_Group everyone, partner;
static MPI_Request request;

static void expect(int line, int expected, const char *detail, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;
    MPI_Error_class(code, &class);
    MPI_Error_string(code, text, &length);
    if (class != expected || !strstr(text, detail)) {
        printf("rank %d, line %d: got \"%s\"\n", rank, line, text);
        failures++;
    }
}

static int put(int target, MPI_Aint displacement, int count)
{
    return MPI_Put(in, count, MPI_INT, target, displacement, count, MPI_INT, win);
}

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

static void creation(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    void *base;
    REFUSED(SIZE, "-1", MPI_Win_create(cells, -1, 1, MPI_INFO_NULL, world, &win));
    REFUSED(DISP, "unit", MPI_Win_allocate(4, 0, MPI_INFO_NULL, world, &base, &win));
    REFUSED(BASE, "null", MPI_Win_create(NULL, 4, 1, MPI_INFO_NULL, world, &win));
    REFUSED(COMM, "", MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &win));
    REFUSED(INFO, "", MPI_Win_create_dynamic(12345, world, &win));
    REFUSED(ARG, "win", MPI_Win_create_dynamic(MPI_INFO_NULL, world, NULL));
    REFUSED(RMA_SHARED, "another host", MPI_Win_allocate_shared(4, 1, MPI_INFO_NULL, world, &base, &win));
    REFUSED(NO_MEM, "memory", MPI_Win_allocate(rank ? 8 : INT64_MAX, 1, MPI_INFO_NULL, world, &base, &win));
    REFUSED(WIN, "", MPI_Win_fence(0, MPI_WIN_NULL));

    REFUSED(SIZE, "-8", MPI_Alloc_mem(-8, MPI_INFO_NULL, &base));
    REFUSED(NO_MEM, "bytes", MPI_Alloc_mem(INT64_MAX, MPI_INFO_NULL, &base));
    REFUSED(BASE, "MPI_Alloc_mem", MPI_Free_mem(cells));
    ACCEPTED(MPI_Alloc_mem(1 << 16, MPI_INFO_NULL, &base));
    ACCEPTED(MPI_Free_mem(base));
    REFUSED(BASE, "freed", MPI_Free_mem(base));
}

static void arguments(void)
{
    MPI_Datatype loose, pair, mixed;
    MPI_Aint bytes;
    void *base;
    MPI_Type_contiguous(2, MPI_INT, &loose);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &mixed);
    pair = committed(pair);
    mixed = committed(mixed);
    REFUSED(RMA_FLAVOR, "MPI_Win_create_dynamic", MPI_Win_attach(win, in, 4));
    REFUSED(RANK, "rank 2", MPI_Win_shared_query(win, 2, &bytes, out, &base));
    REFUSED(LOCKTYPE, "7", MPI_Win_lock(7, other, 0, win));
    REFUSED(RANK, "rank 2", MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win));
    REFUSED(ASSERT, "MPI_MODE_NOPUT", MPI_Win_lock_all(MPI_MODE_NOPUT, win));
    REFUSED(ASSERT, "1", MPI_Win_fence(1, win));
    REFUSED(GROUP, "", MPI_Win_post(MPI_GROUP_NULL, 0, win));

    ACCEPTED(MPI_Win_lock_all(0, win));
    REFUSED(RANK, "rank -2", put(MPI_ANY_SOURCE, 0, 1));
    REFUSED(RANK, "rank -2", MPI_Win_flush(MPI_ANY_SOURCE, win));
    REFUSED(DISP, "-1", put(other, -1, 1));
    REFUSED(COUNT, "", put(other, 0, -1));
    REFUSED(BUFFER, "", MPI_Get(NULL, 1, MPI_INT, other, 0, 1, MPI_INT, win));
    REFUSED(TYPE, "", MPI_Put(in, 2, MPI_INT, other, 0, 1, loose, win));
    REFUSED(TRUNCATE, "8 bytes", MPI_Put(in, 2, MPI_INT, other, 0, 1, MPI_INT, win));
    REFUSED(TRUNCATE, "8 bytes", MPI_Get(out, 1, MPI_INT, other, 0, 2, MPI_INT, win));
    REFUSED(COUNT, "4 bytes", MPI_Get_accumulate(in, 1, MPI_INT, out, 2, MPI_INT, other, 0, 2, MPI_INT, MPI_SUM, win));
    REFUSED(ARG, "request", MPI_Rput(in, 1, MPI_INT, other, 0, 1, MPI_INT, win, NULL));
    REFUSED(OP, "", MPI_Accumulate(in, 1, MPI_INT, other, 0, 1, MPI_INT, MPI_NO_OP, win));
    REFUSED(OP, "", MPI_Accumulate(in, 1, MPI_FLOAT, other, 0, 1, MPI_FLOAT, MPI_BXOR, win));
    REFUSED(TYPE, "float", MPI_Accumulate(in, 1, MPI_FLOAT, other, 0, 1, MPI_INT, MPI_SUM, win));
    REFUSED(TYPE, "more than one", MPI_Accumulate(in, 1, mixed, other, 0, 1, mixed, MPI_SUM, win));
    REFUSED(TYPE, "predefined", MPI_Fetch_and_op(in, out, pair, other, 0, MPI_SUM, win));
    REFUSED(TYPE, "float", MPI_Compare_and_swap(in, in, out, MPI_FLOAT, other, 0, win));
    REFUSED(BUFFER, "compare", MPI_Compare_and_swap(in, NULL, out, MPI_INT, other, 0, win));
    ACCEPTED(MPI_Win_unlock_all(win));
}

/* Rank 0 has one cell less than rank 1. */
static void ranges(void)
{
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -2, MPI_INT, &backwards);
    backwards = committed(backwards);
    int theirs = CELLS - 1 + other;
    ACCEPTED(MPI_Win_lock_all(0, win));
    ACCEPTED(put(other, theirs - 1, 1));
    REFUSED(RMA_RANGE, other ? "bytes 32 to 35" : "bytes 28 to 31", put(other, theirs, 1));
    REFUSED(RMA_RANGE, other ? "has 32" : "has 28", put(other, 0, theirs + 1));
    REFUSED(RMA_RANGE, "beyond", put(other, INT64_MAX / 2 + 1, 1));
    REFUSED(RMA_RANGE, "bytes -4", MPI_Get(out, 2, MPI_INT, other, 1, 1, backwards, win));
    ACCEPTED(MPI_Get(out, 2, MPI_INT, other, 2, 1, backwards, win));
    ACCEPTED(MPI_Win_unlock_all(win));
}

static void no_epoch(void)
{
    REFUSED(RMA_SYNC, "no access epoch", put(other, 0, 1));
    REFUSED(RMA_SYNC, "MPI_Win_lock", MPI_Win_unlock(other, win));
    REFUSED(RMA_SYNC, "MPI_Win_lock_all", MPI_Win_unlock_all(win));
    REFUSED(RMA_SYNC, "MPI_Win_lock", MPI_Win_flush_local_all(win));
    REFUSED(RMA_SYNC, "MPI_Win_lock", MPI_Win_sync(win));
    REFUSED(RMA_SYNC, "MPI_Win_start", MPI_Win_complete(win));
    REFUSED(RMA_SYNC, "MPI_Win_post", MPI_Win_wait(win));
    REFUSED(RMA_SYNC, "MPI_Win_post", MPI_Win_test(win, out));
}

/* No other access epoch may open, and the window may not go. */
static void expect_busy(const char *remedy)
{
    REFUSED(RMA_SYNC, remedy, MPI_Win_lock_all(0, win));
    REFUSED(RMA_SYNC, remedy, MPI_Win_start(partner, 0, win));
    REFUSED(RMA_SYNC, remedy, MPI_Win_free(&win));
}

static void passive(void)
{
    ACCEPTED(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win));
    expect_busy("MPI_Win_unlock");
    REFUSED(RMA_SYNC, "already holds", MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win));
    REFUSED(RMA_SYNC, "not locked", put(other, 0, 1));
    REFUSED(RMA_SYNC, "not locked", MPI_Win_flush(other, win));
    REFUSED(RMA_SYNC, "not locked", MPI_Win_unlock(other, win));
    REFUSED(RMA_SYNC, "MPI_Win_lock_all", MPI_Win_unlock_all(win));
    REFUSED(RMA_SYNC, "MPI_Win_unlock", MPI_Win_fence(0, win));
    REFUSED(RMA_SYNC, "expose", MPI_Win_post(partner, 0, win));
    ACCEPTED(MPI_Win_unlock(rank, win));

    ACCEPTED(MPI_Win_lock_all(0, win));
    expect_busy("MPI_Win_unlock_all");
    REFUSED(RMA_SYNC, "MPI_Win_unlock_all", MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win));
    REFUSED(RMA_SYNC, "MPI_Win_unlock_all", MPI_Win_unlock(other, win));
    ACCEPTED(MPI_Win_unlock_all(win));
}

static void fences(void)
{
    ACCEPTED(MPI_Win_fence(0, win));
    REFUSED(RMA_SYNC, "MPI_Win_lock", MPI_Rput(in, 1, MPI_INT, other, 0, 1, MPI_INT, win, &request));
    ACCEPTED(put(other, 0, 1));
    expect_busy("MPI_Win_fence");
    REFUSED(RMA_SYNC, "MPI_Win_fence", MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win));
    REFUSED(RMA_SYNC, "MPI_Win_fence", MPI_Win_post(partner, 0, win));
    REFUSED(RMA_SYNC, "MPI_Win_fence", MPI_Win_flush(other, win));
    REFUSED(RMA_SYNC, "MPI_MODE_NOPRECEDE", MPI_Win_fence(MPI_MODE_NOPRECEDE, win));
    ACCEPTED(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    no_epoch();

    ACCEPTED(MPI_Win_fence(0, win));
    ACCEPTED(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win));
    ACCEPTED(MPI_Win_unlock(other, win));
    no_epoch();
}

static void pscw(void)
{
    ACCEPTED(MPI_Win_post(partner, 0, win));
    REFUSED(RMA_SYNC, "MPI_Win_wait", MPI_Win_post(partner, 0, win));
    REFUSED(RMA_SYNC, "MPI_Win_wait", MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win));
    REFUSED(RMA_SYNC, "MPI_Win_wait", MPI_Win_fence(0, win));
    REFUSED(RMA_SYNC, "MPI_Win_wait", MPI_Win_free(&win));
    ACCEPTED(MPI_Win_start(partner, 0, win));
    expect_busy("MPI_Win_complete");
    REFUSED(RMA_SYNC, "not in the group", put(rank, 0, 1));
    ACCEPTED(MPI_Win_complete(win));
    ACCEPTED(MPI_Win_wait(win));
    no_epoch();
}

static void alone(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Win_create(cells, sizeof cells, 1, info, MPI_COMM_SELF, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    REFUSED(GROUP, "not in the window", MPI_Win_start(partner, 0, win));
    REFUSED(RMA_SYNC, "no_locks", MPI_Win_lock_all(0, win));
    MPI_Win stale = win;
    ACCEPTED(MPI_Win_free(&win));
    REFUSED(WIN, "", MPI_Win_free(&stale));
}

static void dynamic(void)
{
    MPI_Aint own, theirs;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    ACCEPTED(MPI_Win_attach(win, &cells[2], 8));
    REFUSED(RMA_ATTACH, "overlap", MPI_Win_attach(win, &cells[1], 5));
    REFUSED(RMA_ATTACH, "overlap", MPI_Win_attach(win, &cells[3], 8));
    REFUSED(SIZE, "-4", MPI_Win_attach(win, cells, -4));
    REFUSED(BASE, "starts at", MPI_Win_detach(win, &cells[3]));
    cells[4] = 42;
    MPI_Get_address(&cells[2], &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, other, 0, &theirs, 1, MPI_AINT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    ACCEPTED(MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win));
    ACCEPTED(put(other, theirs, 3));
    REFUSED(RMA_RANGE, "attached", MPI_Win_flush(other, win));
    ACCEPTED(put(other, theirs, 2));
    ACCEPTED(MPI_Win_flush(other, win));
    ACCEPTED(MPI_Rget(out, 1, MPI_INT, other, theirs - 4, 1, MPI_INT, win, &request));
    REFUSED(RMA_RANGE, "attached", MPI_Wait(&request, MPI_STATUS_IGNORE));
    ACCEPTED(MPI_Get(out, 1, MPI_INT, other, theirs + 8, 1, MPI_INT, win));
    REFUSED(RMA_RANGE, "attached", MPI_Win_unlock(other, win));
    MPI_Barrier(MPI_COMM_WORLD);

    ACCEPTED(MPI_Win_detach(win, &cells[2]));
    ACCEPTED(MPI_Win_fence(0, win));
    ACCEPTED(put(other, theirs, 1));
    REFUSED(RMA_RANGE, "attached", MPI_Win_fence(0, win));
    failures += cells[4] != 42;
    ACCEPTED(MPI_Win_free(&win));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Group_incl(everyone, 1, &other, &partner);
    creation();

    MPI_Win_create(cells, (CELLS - 1 + rank) * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (argc == 2 && rank == 1)
        MPI_Win_unlock(0, win); /* fatal */
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    void (*const steps[])(void) = {no_epoch, arguments, ranges, passive, fences, pscw};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        steps[i]();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    ACCEPTED(MPI_Win_free(&win));
    alone();
    dynamic();

    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && !failures)
        puts("ok");
    MPI_Finalize();
    return failures != 0;
}
