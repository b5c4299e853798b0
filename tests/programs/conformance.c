/* Whether an origin waits for a target that is busy, for each kind of window, operation, completion and thing that the
 * target does meanwhile. Two ranks. Prints a line for each case, which ends in "waits" or "goes-on".
 *
 * Usage: conformance MILLISECONDS [WINDOW OPERATION COMPLETION TARGET]...
 * The target is busy for that long. With no case given, it runs them all. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 8, TRIALS = 3 };

static const char *const windows[] = {"allocate", "create", "dynamic", "shared", NULL};
static const char *const operations[] = {"put", "get", "accumulate", "fetch_and_op", "compare_and_swap", NULL};
static const char *const completions[] = {"flush", "flush_local", "request", "unlock", NULL};
static const char *const occupations[] = {"sleep", "wtime", "sync", "probe", NULL};

static int rank;
static double busy_seconds;
static MPI_Win window;
static MPI_Aint displacement;

static int is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

/* Returns 0 if the ranks cannot have such a window. */
static int make_window(const char *kind)
{
    static _Alignas(64) long words[WORDS];
    long *base;
    displacement = 0;
    if (is(kind, "shared")) {
        MPI_Comm host;
        int neighbours;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        MPI_Comm_size(host, &neighbours);
        MPI_Comm_free(&host);
        if (neighbours < 2)
            return 0;
        MPI_Win_allocate_shared(sizeof words, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    } else if (is(kind, "allocate")) {
        MPI_Win_allocate(sizeof words, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    } else if (is(kind, "create")) {
        MPI_Win_create(words, sizeof words, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_attach(window, words, sizeof words);
        MPI_Get_address(words, &displacement);
        MPI_Bcast(&displacement, 1, MPI_AINT, 1, MPI_COMM_WORLD);
    }
    return 1;
}

static void operate_by_request(const char *operation)
{
    int one = 1, result;
    MPI_Request request;
    if (is(operation, "put"))
        MPI_Rput(&one, 1, MPI_INT, 1, displacement, 1, MPI_INT, window, &request);
    else if (is(operation, "get"))
        MPI_Rget(&result, 1, MPI_INT, 1, displacement, 1, MPI_INT, window, &request);
    else if (is(operation, "accumulate"))
        MPI_Raccumulate(&one, 1, MPI_INT, 1, displacement, 1, MPI_INT, MPI_SUM, window, &request);
    else
        MPI_Rget_accumulate(&one, 1, MPI_INT, &result, 1, MPI_INT, 1, displacement, 1, MPI_INT, MPI_SUM, window,
                            &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it knows no MPI_Rput */
}

static void operate(const char *operation)
{
    static int one = 1, zero, result;
    if (is(operation, "put"))
        MPI_Put(&one, 1, MPI_INT, 1, displacement, 1, MPI_INT, window);
    else if (is(operation, "get"))
        MPI_Get(&result, 1, MPI_INT, 1, displacement, 1, MPI_INT, window);
    else if (is(operation, "accumulate"))
        MPI_Accumulate(&one, 1, MPI_INT, 1, displacement, 1, MPI_INT, MPI_SUM, window);
    else if (is(operation, "fetch_and_op"))
        MPI_Fetch_and_op(&one, &result, MPI_INT, 1, displacement, MPI_SUM, window);
    else
        MPI_Compare_and_swap(&one, &zero, &result, MPI_INT, 1, displacement, window);
}

/* "unlock" is a whole epoch. The others are inside one that is open already. */
static double time_origin(const char *operation, const char *completion)
{
    double start = MPI_Wtime();
    if (is(completion, "unlock"))
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    (is(completion, "request") ? operate_by_request : operate)(operation);
    if (is(completion, "unlock"))
        MPI_Win_unlock(1, window);
    else if (is(completion, "flush"))
        MPI_Win_flush(1, window);
    else if (is(completion, "flush_local"))
        MPI_Win_flush_local(1, window);
    return MPI_Wtime() - start;
}

static void be_busy(const char *occupation)
{
    const int naps = 50;
    int found;
    for (int nap = 0; nap < naps; nap++) {
        usleep((useconds_t)(busy_seconds * 1e6 / naps));
        if (is(occupation, "wtime"))
            MPI_Wtime();
        else if (is(occupation, "sync"))
            MPI_Win_sync(window);
        else if (is(occupation, "probe"))
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

static int waits_once(const char *operation, const char *completion, const char *occupation)
{
    int has_epoch = rank == 1 || !is(completion, "unlock"), waits = 0;
    /* The target's epoch is for MPI_Win_sync, and must not keep the origin's exclusive lock out. */
    if (has_epoch)
        MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
    if (has_epoch && rank == 0) {
        operate("get");
        MPI_Win_flush(1, window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        usleep((useconds_t)(busy_seconds * 1e6 / 5));
        waits = time_origin(operation, completion) > busy_seconds / 2;
    } else {
        be_busy(occupation);
    }
    if (has_epoch)
        MPI_Win_unlock(1 - rank, window);
    MPI_Bcast(&waits, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return waits;
}

/* A real machine may hold up either rank, so the majority of the trials counts. */
static void try_case(const char *kind, const char *operation, const char *completion, const char *occupation)
{
    if ((is(operation, "compare_and_swap") && is(completion, "request")) || !make_window(kind))
        return;
    int waits = 0, trials = 0;
    for (; waits <= TRIALS / 2 && trials - waits <= TRIALS / 2; trials++)
        waits += waits_once(operation, completion, occupation);
    MPI_Win_free(&window);
    if (rank == 0)
        printf("%s %s %s %s %s\n", kind, operation, completion, occupation, waits > TRIALS / 2 ? "waits" : "goes-on");
}

static void try_all(void)
{
    for (const char *const *kind = windows; *kind; kind++)
        for (const char *const *operation = operations; *operation; operation++)
            for (const char *const *completion = completions; *completion; completion++)
                for (const char *const *occupation = occupations; *occupation; occupation++)
                    try_case(*kind, *operation, *completion, *occupation);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    busy_seconds = strtod(argv[1], NULL) / 1e3;
    if (argc == 2)
        try_all();
    for (int word = 2; word + 3 < argc; word += 4)
        try_case(argv[word], argv[word + 1], argv[word + 2], argv[word + 3]);
    MPI_Finalize();
    return 0;
}
