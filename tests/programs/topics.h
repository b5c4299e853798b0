/* For a test program that checks one topic a run. It gives MPI_Init and MPI_Finalize, and prints "ok". */
#ifndef RMASIM_TESTS_TOPICS_H
#define RMASIM_TESTS_TOPICS_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define EXPECT(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))
/* The communicators return errors while the call runs. */
#define EXPECT_ERROR(class, call) \
    (set_errhandlers(MPI_ERRORS_RETURN), EXPECT(class_of(call) == (class)), set_errhandlers(MPI_ERRORS_ARE_FATAL))

typedef struct {
    const char *name;
    void (*check)(void);
} topic_t;

static int rank, size, next, previous;

static inline _Noreturn void give_up(int line, const char *condition)
{
    printf("rank %d, line %d: not %s\n", rank, line, condition);
    fflush(stdout);
    MPI_Abort(WORLD, 1);
    exit(1);
}

static inline void set_errhandlers(MPI_Errhandler handler)
{
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

static inline int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline int run_topic(int argc, char **argv, const topic_t *topics, int count)
{
    int chosen = 0, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    while (argc == 2 && chosen < count && strcmp(topics[chosen].name, argv[1]) != 0)
        chosen++;
    EXPECT(argc == 2 && chosen < count);
    topics[chosen].check();
    MPI_Finalize();
    if (rank == 0)
        puts("ok");
    return 0;
}

#endif
