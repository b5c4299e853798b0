/* Checks what windows do, one topic a run. Usage: windows TOPIC, on an even number of ranks. Prints "ok". */
#include "topics.h"

#include <pthread.h>
#include <rmasim/ampi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CELLS = 16 };

static MPI_Win win;
static long *cells;

/* Cell i of rank r starts as 100 r + i. */
static void allocate(void)
{
    MPI_Win_allocate(CELLS * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    for (int i = 0; i < CELLS; i++)
        cells[i] = 100 * rank + i;
    MPI_Barrier(MPI_COMM_WORLD);
}

static MPI_Info info_of(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static MPI_Group group_of(int member)
{
    MPI_Group all, group;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &member, &group);
    MPI_Group_free(&all);
    return group;
}

static void *attribute(int key)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    EXPECT(found);
    return value;
}

static void expect_described_and_free(void *base, MPI_Aint bytes, int unit, int flavor)
{
    EXPECT(attribute(MPI_WIN_BASE) == base && *(MPI_Aint *)attribute(MPI_WIN_SIZE) == bytes);
    EXPECT(*(int *)attribute(MPI_WIN_DISP_UNIT) == unit && *(int *)attribute(MPI_WIN_CREATE_FLAVOR) == flavor);
    EXPECT(*(int *)attribute(MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
    MPI_Win_free(&win);
    EXPECT(win == MPI_WIN_NULL);
}

static int count_deletion(MPI_Win window, int key, void *value, void *count)
{
    (void)key;
    EXPECT(window == win && value == &rank);
    ++*(int *)count;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    char bytes[24], name[MPI_MAX_OBJECT_NAME];
    MPI_Win_create(bytes, 24, 3, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    expect_described_and_free(bytes, 24, 3, MPI_WIN_FLAVOR_CREATE);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    expect_described_and_free(MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC);
    MPI_Win_allocate_shared_c(8, 4, MPI_INFO_NULL, MPI_COMM_SELF, &cells, &win);
    expect_described_and_free(cells, 8, 4, MPI_WIN_FLAVOR_SHARED);

    allocate();
    int length, key, deletions = 0;
    MPI_Win_set_name(win, "grid");
    MPI_Win_get_name(win, name, &length);
    EXPECT(length == 4 && strcmp(name, "grid") == 0);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, &deletions);
    MPI_Win_set_attr(win, key, &rank);
    EXPECT(attribute(key) == &rank);
    expect_described_and_free(cells, CELLS * sizeof(long), sizeof(long), MPI_WIN_FLAVOR_ALLOCATE);
    EXPECT(deletions == 1);
}

/* An empty value stands for no such key. */
static void expect_hint(const char *key, const char *expected)
{
    MPI_Info info;
    char value[64] = "";
    int found;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    EXPECT(strcmp(value, expected) == 0);
    MPI_Info_free(&info);
}

static void hints(void)
{
    MPI_Win_create(NULL, 0, 1, info_of("no_locks", "true"), MPI_COMM_WORLD, &win);
    expect_hint("accumulate_ops", "same_op_no_op");
    expect_hint("accumulate_ordering", "rar,raw,war,waw");
    static const char *const changes[][3] = {{"accumulate_ops", "same_op", "same_op"},
                                             {"accumulate_ops", "nonsense", "same_op"},
                                             {"accumulate_ordering", "waw,rar", "rar,waw"},
                                             {"accumulate_ordering", "none", "none"},
                                             {"same_size", "true", "true"},
                                             {"same_size", "false", "false"},
                                             {"colour", "blue", ""}};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        MPI_Win_set_info(win, info_of(changes[i][0], changes[i][1]));
        expect_hint(changes[i][0], changes[i][2]);
    }
    expect_hint("no_locks", "true");
    MPI_Win_free(&win);
}

/* Rank r of the host has r longs, so the first has none. */
static void share(MPI_Comm host, int contiguous)
{
    int own, count, unit;
    MPI_Aint bytes;
    long *base, *end = NULL;
    MPI_Comm_rank(host, &own);
    MPI_Comm_size(host, &count);
    MPI_Win_allocate_shared(own * sizeof(long), own + 1,
                            info_of("alloc_shared_noncontig", contiguous ? "false" : "true"), host, &cells, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int i = 0; i < own; i++)
        cells[i] = own;
    MPI_Win_sync(win);
    MPI_Barrier(host);
    MPI_Win_sync(win);
    for (int other = 1; other < count; other++) {
        long fetched;
        MPI_Win_shared_query(win, other, &bytes, &unit, &base);
        EXPECT(bytes == other * (MPI_Aint)sizeof(long) && unit == other + 1 && base[other - 1] == other);
        EXPECT(!contiguous || other == 1 || base == end);
        end = base + other;
        MPI_Get(&fetched, 1, MPI_LONG, other, 0, 1, MPI_LONG, win);
        MPI_Win_flush_local(other, win);
        EXPECT(fetched == other);
    }
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &base);
    EXPECT(count == 1 ? bytes == 0 : bytes == sizeof(long) && *base == 1);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &base);
    EXPECT(bytes == 0 && !base);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void shared(void)
{
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    share(host, 1);
    share(host, 0);
}

/* One put, whose datatype spans many regions. */
static void dynamic(void)
{
    enum { REGIONS = 500 };
    static long regions[REGIONS][2], values[REGIONS];
    static MPI_Aint own[REGIONS], theirs[REGIONS];
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, regions, 0);
    MPI_Win_attach(win, regions, sizeof regions);
    MPI_Win_detach(win, regions);
    MPI_Win_detach(win, regions);
    for (int i = 0; i < REGIONS; i++) {
        long *region = regions[i * 7 % REGIONS];
        MPI_Win_attach(win, region, sizeof(long));
        MPI_Get_address(region, &own[i]);
        values[i] = rank + i;
    }
    MPI_Sendrecv(own, REGIONS, MPI_AINT, previous, 0, theirs, REGIONS, MPI_AINT, next, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Datatype scattered;
    MPI_Type_create_hindexed_block(REGIONS, 1, theirs, MPI_LONG, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Win_fence(0, win);
    MPI_Put(values, REGIONS, MPI_LONG, next, (MPI_Aint)MPI_BOTTOM, 1, scattered, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < REGIONS; i++) {
        EXPECT(regions[i * 7 % REGIONS][0] == previous + i && regions[i][1] == 0);
        MPI_Win_detach(win, regions[i]);
    }
    MPI_Win_free(&win);
}

/* Odd sizes and units over unaligned stack memory, from MPI_BOTTOM, and seen through a second window. */
static void overlapping(void)
{
    char bytes[64] = "", text[] = "abc", seen[4] = "";
    MPI_Win whole;
    MPI_Aint address;
    MPI_Datatype absolute;
    MPI_Get_address(text, &address);
    MPI_Type_create_hindexed_block(1, 3, &address, MPI_CHAR, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Win_create(bytes + 1, 13 + rank % 2, 5 + rank % 2, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_create(bytes, sizeof bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &whole);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, whole);
    MPI_Put(MPI_BOTTOM, 1, absolute, next, 1, 3, MPI_CHAR, win);
    MPI_Win_flush(next, win);
    MPI_Get(seen, 3, MPI_CHAR, next, 6 + next % 2, 3, MPI_CHAR, whole);
    MPI_Win_unlock(next, whole);
    MPI_Win_unlock(next, win);
    EXPECT(strcmp(seen, text) == 0);
    MPI_Win_free(&whole);
    MPI_Win_free(&win);
}

static void large_counts(void)
{
    long one = 1, got[4];
    MPI_Request requests[4];
    allocate();
    MPI_Win_lock_all(0, win);
    MPI_Put_c(&one, 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    MPI_Rput_c(&one, 1, MPI_LONG, next, 1, 1, MPI_LONG, win, &requests[0]);
    MPI_Accumulate_c(&one, 1, MPI_LONG, next, 2, 1, MPI_LONG, MPI_SUM, win);
    MPI_Raccumulate_c(&one, 1, MPI_LONG, next, 2, 1, MPI_LONG, MPI_SUM, win, &requests[1]);
    MPI_Get_accumulate_c(&one, 1, MPI_LONG, &got[0], 1, MPI_LONG, next, 2, 1, MPI_LONG, MPI_SUM, win);
    MPI_Rget_accumulate_c(NULL, 0, MPI_DATATYPE_NULL, &got[1], 1, MPI_LONG, next, 2, 1, MPI_LONG, MPI_NO_OP, win,
                          &requests[2]);
    MPI_Win_flush_all(win);
    MPI_Get_c(&got[2], 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    MPI_Rget_c(&got[3], 1, MPI_LONG, next, 1, 1, MPI_LONG, win, &requests[3]);
    MPI_Waitall(4, requests, (MPI_Status[4]){{0}});
    MPI_Win_unlock_all(win);
    EXPECT(got[0] == 100 * next + 4 && got[1] == got[0] + 1 && got[2] == 1 && got[3] == 1);
    MPI_Win_free(&win);
}

static void nothing(void)
{
    long value = -1;
    int done;
    MPI_Request request;
    allocate();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, MPI_PROC_NULL, 0, win);
    MPI_Get(&value, 1, MPI_LONG, MPI_PROC_NULL, 1000, 1, MPI_LONG, win);
    MPI_Win_flush(MPI_PROC_NULL, win);
    MPI_Win_unlock(MPI_PROC_NULL, win);
    MPI_Win_lock_all(0, win);
    MPI_Fetch_and_op(&value, &value, MPI_LONG, MPI_PROC_NULL, 0, MPI_SUM, win);
    MPI_Put(NULL, 0, MPI_LONG, next, 1000, 0, MPI_LONG, win);
    MPI_Rget(&value, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win, &request);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    EXPECT(done && value == -1);
    MPI_Win_free(&win);
}

/* Data may be shorter than where it goes, as in a send and its receive. */
static void short_data(void)
{
    long values[] = {-1, -1, -1, -1, -1, -1};
    MPI_Datatype alternate;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &alternate);
    MPI_Type_commit(&alternate);
    allocate();
    MPI_Win_fence(0, win);
    MPI_Put(values, 2, MPI_LONG, next, 0, 1, alternate, win);
    MPI_Accumulate(values, 2, MPI_LONG, next, 1, 1, alternate, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Get(values, 1, alternate, next, 8, 2, MPI_LONG, win);
    MPI_Win_fence(0, win);
    EXPECT(cells[2] == -1 && cells[3] == 100 * rank + 2 && cells[4] == 100 * rank + 4 && cells[5] == 100 * rank + 5);
    EXPECT(values[2] == 100 * next + 9 && values[4] == -1);
    MPI_Win_free(&win);
}

/* The C structure of a pair has a gap, which the packed form lacks. */
static void pairs(void)
{
    struct {
        short value;
        int index;
    } best[2] = {{-1, -1}, {-1, -1}}, own[2] = {{rank % 2, rank}, {rank, rank}}, old;
    MPI_Win_create(best, sizeof best, sizeof *best, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(own, 2, MPI_SHORT_INT, 0, 0, 2, MPI_SHORT_INT, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    MPI_Fetch_and_op(NULL, &old, MPI_SHORT_INT, 0, 1, MPI_NO_OP, win);
    MPI_Win_fence(0, win);
    EXPECT(old.value == size - 1 && old.index == size - 1 && (rank || (best[0].value == 1 && best[0].index == 1)));
    MPI_Win_free(&win);
}

/* A get is complete after a flush, though nothing has waited for its request and its datatype is gone. */
static void flushed_request(void)
{
    long values[3] = {0};
    MPI_Datatype alternate;
    MPI_Request request;
    MPI_Type_vector(2, 1, 2, MPI_LONG, &alternate);
    MPI_Type_commit(&alternate);
    allocate();
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    MPI_Rget(values, 1, alternate, next, 1, 2, MPI_LONG, win, &request);
    MPI_Type_free(&alternate);
    MPI_Win_flush_local(next, win);
    EXPECT(values[0] == 100 * next + 1 && values[1] == 0 && values[2] == 100 * next + 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(next, win);
    MPI_Win_free(&win);
}

/* Even ranks are late, and odd ones wait for them in loops. */
static void waiting(void)
{
    long flag = -1, seen = 0;
    int done, partner = rank ^ 1;
    allocate();
    MPI_Win_lock_all(0, win);
    for (int cell = 0; cell < 2 && rank % 2 == 0; cell++) {
        usleep(1000);
        MPI_Accumulate(&flag, 1, MPI_LONG, partner, cell, 1, MPI_LONG, MPI_REPLACE, win);
        MPI_Win_flush(partner, win);
    }
    while (rank % 2 && *(volatile long *)cells != flag)
        MPI_Win_sync(win);
    while (rank % 2 && seen != flag) {
        MPI_Fetch_and_op(NULL, &seen, MPI_LONG, rank, 1, MPI_NO_OP, win);
        MPI_Win_flush(rank, win);
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank % 2) {
        MPI_Win_post(group_of(partner), 0, win);
        MPI_Win_test(win, &done);
        EXPECT(!done);
        while (!done)
            MPI_Win_test(win, &done);
        EXPECT(cells[2] == flag);
    } else {
        usleep(1000);
        MPI_Win_start(group_of(partner), 0, win);
        MPI_Put(&flag, 1, MPI_LONG, partner, 2, 1, MPI_LONG, win);
        MPI_Win_complete(win);
    }
    MPI_Win_free(&win);
}

/* An odd rank flushes a put to the next rank, and only then raises a flag in its own memory with a store. Whoever sees
 * the flag must find the data, though the flush is slow. */
static void publishing(void)
{
    enum { LONGS = 1 << 17 };
    static long data[LONGS];
    int writer = rank | 1, holder = (writer + 1) % size;
    long seen = 0;
    MPI_Win_allocate(sizeof data + sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    cells[LONGS - 1] = cells[LONGS] = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    if (rank == writer) {
        data[LONGS - 1] = 7;
        MPI_Put(data, LONGS, MPI_LONG, holder, 0, LONGS, MPI_LONG, win);
        MPI_Win_flush(holder, win);
        cells[LONGS] = 1;
        MPI_Win_sync(win);
    } else {
        while (!seen) {
            MPI_Fetch_and_op(NULL, &seen, MPI_LONG, writer, LONGS, MPI_NO_OP, win);
            MPI_Win_flush(writer, win);
        }
        MPI_Get(&seen, 1, MPI_LONG, holder, LONGS - 1, 1, MPI_LONG, win);
        MPI_Win_flush(holder, win);
        EXPECT(seen == 7);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void alloc_mem(void)
{
    enum { BLOCKS = 24 };
    char *blocks[BLOCKS];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < BLOCKS; i++) {
            MPI_Alloc_mem(i * i * (100 + round), MPI_INFO_NULL, &blocks[i]);
            memset(blocks[i], i, i * i * (100 + round));
        }
        for (int i = 0; i < BLOCKS; i++) {
            EXPECT(i == 0 || (blocks[i][0] == i && blocks[i][i * i * (100 + round) - 1] == i));
            MPI_Free_mem(blocks[i]);
        }
    }
    MPI_Alloc_mem(5000, info_of("mpi_minimum_memory_alignment", "65536"), &blocks[0]);
    EXPECT((uintptr_t)blocks[0] % 65536 == 0);
    MPI_Free_mem(blocks[0]);
}

static void split_get(void)
{
    enum { GETS = 40 };
    MPI_Request requests[GETS];
    MPI_Status status;
    MPI_Datatype backwards;
    long *data;
    MPI_Type_vector(2, 1, -3, MPI_LONG, &backwards);
    MPI_Type_commit(&backwards);
    allocate();
    MPI_Win_fence(0, win);
    for (int i = 0; i < GETS; i++)
        AMPI_Iget(0, 2 - i % 2, i % 2 ? backwards : MPI_LONG, next, i % 8, 2, MPI_LONG, win, &requests[i]);
    for (int i = GETS - 1; i >= 0; i--) {
        AMPI_Iget_wait(&requests[i], &status, win);
        EXPECT(AMPI_Iget_data(&data, status) == MPI_SUCCESS);
        EXPECT(data[0] == 100 * next + i % 8 && data[i % 2 ? -3 : 1] == data[0] + 1);
        AMPI_Iget_free(&requests[i], &status, win);
        EXPECT(requests[i] == MPI_REQUEST_NULL);
    }
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

enum { COLUMN = 4000 };
static volatile long matrix[COLUMN][2];
static atomic_bool counting = true;

static void *count_in_gaps(void *rounds)
{
    for (; counting; ++*(long *)rounds) {
        for (int i = 0; i < COLUMN; i++)
            matrix[i][1]++;
    }
    return NULL;
}

/* Puts into one column must not undo a thread's stores to the other. */
static void gaps(void)
{
    static long values[COLUMN];
    long rounds = 0;
    pthread_t thread = {0};
    MPI_Datatype column;
    MPI_Type_vector(COLUMN, 1, 2, MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_Win_create((void *)matrix, sizeof matrix, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == 1)
        pthread_create(&thread, NULL, count_in_gaps, &rounds);
    MPI_Win_fence(0, win);
    for (int put = 0; rank == 0 && put < 20; put++)
        MPI_Accumulate(values, COLUMN, MPI_LONG, 1, 0, 1, column, MPI_REPLACE, win);
    MPI_Win_fence(0, win);
    counting = false;
    if (rank == 1)
        pthread_join(thread, NULL);
    for (int i = 0; i < COLUMN; i++)
        EXPECT(matrix[i][1] == rounds);
    MPI_Win_free(&win);
}

/* Between the regions of a dynamic window lies a page that cannot be written, and then one that cannot be read. */
static void holes(void)
{
    enum { PAGE = 4096, HALF = 128 };
    static _Alignas(PAGE) long pages[3][PAGE / sizeof(long)];
    long values[2 * HALF];
    MPI_Aint own, theirs;
    MPI_Datatype alternate, both;
    MPI_Type_vector(HALF, 1, 2, MPI_LONG, &alternate);
    MPI_Type_create_hvector(2, 1, 2 * sizeof *pages, alternate, &both);
    MPI_Type_commit(&both);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, pages[0], PAGE);
    MPI_Win_attach(win, pages[2], PAGE);
    MPI_Get_address(pages, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, previous, 0, &theirs, 1, MPI_AINT, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2 * HALF; i++)
        values[i] = i;
    for (int round = 1; round <= 2; round++) {
        mprotect(pages[1], PAGE, round == 1 ? PROT_READ : PROT_NONE);
        MPI_Win_fence(0, win);
        MPI_Accumulate(values, 2 * HALF, MPI_LONG, next, theirs, 1, both, MPI_SUM, win);
        MPI_Win_fence(0, win);
        EXPECT(pages[0][2] == round && pages[2][2] == round * (HALF + 1L) && pages[2][3] == 0);
    }
    mprotect(pages[1], PAGE, PROT_READ | PROT_WRITE);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {{"attributes", attributes},
                                     {"hints", hints},
                                     {"shared", shared},
                                     {"dynamic", dynamic},
                                     {"overlapping", overlapping},
                                     {"large_counts", large_counts},
                                     {"nothing", nothing},
                                     {"short_data", short_data},
                                     {"pairs", pairs},
                                     {"flushed_request", flushed_request},
                                     {"waiting", waiting},
                                     {"publishing", publishing},
                                     {"alloc_mem", alloc_mem},
                                     {"split_get", split_get},
                                     {"gaps", gaps},
                                     {"holes", holes}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
