/* The parts of programs that reach MPI in different ways. Define one of TOOL, MODULE and HOST, or none for a program.
 */
#if defined(HOST)
/* Loads each library that is named, and calls the last one's `work`. It links to no MPI itself. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = NULL;
    for (int i = 1; i < argc; i++) {
        if (!(library = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL))) {
            puts(dlerror());
            return 1;
        }
    }
    return ((int (*)(int))dlsym(library, "work"))(1);
}
#else
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined(TOOL)
int MPI_Barrier(MPI_Comm comm)
{
    puts("the tool saw a barrier");
    return PMPI_Barrier(comm);
}
#else
int work(int argc);

int work(int argc)
{
    int size;
    MPI_Comm children;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1)
        MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    nanosleep(&(struct timespec){.tv_sec = 1000}, NULL);
    MPI_Barrier(MPI_COMM_WORLD); /* the line of the barrier */
    printf("%d ranks slept %.0f s, and preload %s\n", size, MPI_Wtime(), getenv("LD_PRELOAD"));
    return MPI_Finalize();
}

#if !defined(MODULE)
int main(int argc, char **argv)
{
    (void)argv;
    return work(argc);
}
#endif
#endif
#endif
