/* What MPICH lets pass, on two ranks. A topic that is misuse needs --lenient. */
#include "topics.h"

static MPI_Win win;
static int *cell, one = 1;

static void allocate(const char *hint)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, hint, "true");
    MPI_Win_allocate(sizeof *cell, sizeof *cell, info, WORLD, &cell, &win);
    MPI_Info_free(&info);
    *cell = 0;
    MPI_Barrier(WORLD);
}

static void expect_and_free(int value)
{
    MPI_Barrier(WORLD);
    EXPECT(*cell == value);
    MPI_Win_free(&win);
}

static void put_one(void)
{
    MPI_Put(&one, 1, MPI_INT, next, 0, 1, MPI_INT, win);
}

static void no_locks(void)
{
    allocate("no_locks");
    MPI_Win_lock_all(0, win);
    put_one();
    MPI_Win_unlock_all(win);
    expect_and_free(1);
}

static void noprecede(void)
{
    allocate("plain");
    MPI_Win_fence(0, win);
    put_one();
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    expect_and_free(1);
}

static void request_in_fence(void)
{
    MPI_Request request;
    allocate("plain");
    MPI_Win_fence(0, win);
    MPI_Rput(&one, 1, MPI_INT, next, 0, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_Win_fence(0, win);
    expect_and_free(1);
}

static void flush_unlocked(void)
{
    allocate("plain");
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    put_one();
    MPI_Win_flush(rank, win);
    MPI_Win_unlock(next, win);
    expect_and_free(1);
}

static void put_unlocked(void)
{
    int got = 0;
    allocate("plain");
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    put_one();
    MPI_Win_flush(next, win);
    MPI_Get(&got, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Win_unlock(rank, win);
    EXPECT(got == 1);
    expect_and_free(1);
}

static void other_sign(void)
{
    allocate("plain");
    MPI_Win_fence(0, win);
    MPI_Accumulate(&one, 1, MPI_INT, next, 0, 1, MPI_UNSIGNED, MPI_SUM, win);
    MPI_Win_fence(0, win);
    expect_and_free(1);
}

static void lock_exposed(void)
{
    allocate("plain");
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    MPI_Win_unlock(rank, win);
    MPI_Win_wait(win);
    expect_and_free(0);
}

static MPI_Aint attach(int *word)
{
    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, word, sizeof *word);
    MPI_Get_address(word, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    return address;
}

static void detach_early(void)
{
    static int word;
    MPI_Aint address = attach(&word);
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Accumulate(&one, 1, MPI_INT, 0, address, 1, MPI_INT, MPI_SUM, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_detach(win, &word);
    MPI_Win_free(&win);
    EXPECT(word == (rank == 0));
}

static void attach_twice(void)
{
    attach(&one);
    MPI_Win_attach(win, &one, sizeof one);
    MPI_Win_detach(win, &one);
    MPI_Win_detach(win, &one);
    MPI_Win_free(&win);
}

static void sum_of_bytes(void)
{
    unsigned char hundred = 100;
    allocate("plain");
    MPI_Win_fence(0, win);
    for (int i = 0; i < 3; i++)
        MPI_Accumulate(&hundred, 1, MPI_BYTE, next, 0, 1, MPI_BYTE, MPI_SUM, win);
    MPI_Win_fence(0, win);
    expect_and_free(300 % 256);
}

/* Only ranks of one host meet. */
static void split_inter(void)
{
    MPI_Comm inter, split, host;
    int is_inter = 0, neighbours;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &neighbours);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, next, 0, &inter);
    MPI_Comm_split_type(inter, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &split);
    if (split != MPI_COMM_NULL)
        MPI_Comm_test_inter(split, &is_inter);
    EXPECT(is_inter == (neighbours == 2));
}

static void own_issend(void)
{
    MPI_Request request;
    MPI_Status status;
    int got = 0, is_done, is_cancelled;
    MPI_Issend(&one, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Recv(&got, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    EXPECT(is_done && got == 1);
    for (int has_arrived = 0; has_arrived <= 1; has_arrived++) {
        MPI_Issend(&one, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
        if (has_arrived)
            MPI_Probe(0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Cancel(&request);
        MPI_Test(&request, &is_done, &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        EXPECT(is_done && is_cancelled);
        MPI_Barrier(WORLD);
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &is_done, MPI_STATUS_IGNORE);
        EXPECT(!is_done);
    }
}

int main(int argc, char **argv)
{
    const topic_t topics[] = {{"no_locks", no_locks},
                              {"noprecede", noprecede},
                              {"request_in_fence", request_in_fence},
                              {"flush_unlocked", flush_unlocked},
                              {"put_unlocked", put_unlocked},
                              {"other_sign", other_sign},
                              {"lock_exposed", lock_exposed},
                              {"detach_early", detach_early},
                              {"attach_twice", attach_twice},
                              {"sum_of_bytes", sum_of_bytes},
                              {"split_inter", split_inter},
                              {"own_issend", own_issend}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
