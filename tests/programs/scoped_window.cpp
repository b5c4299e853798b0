// Windows that destructors free: at the end of a scope, while an exception unwinds, and after main. Prints "ok".
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace
{

class Session
{
  public:
    Session()
    {
        MPI_Init(nullptr, nullptr);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    }
    ~Session()
    {
        if (rank == 0)
            std::printf("%s\n", windows_freed == 3 ? "ok" : "a window was not freed");
        MPI_Finalize();
    }
    int rank = 0, size = 0, windows_freed = 0;
};

Session session;

class Counter
{
  public:
    Counter()
    {
        MPI_Errhandler handler;
        MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
        MPI_Win_create_errhandler(raise, &handler);
        MPI_Win_set_errhandler(win, handler);
        MPI_Errhandler_free(&handler);
        *cell = 0;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock_all(0, win);
    }
    Counter(const Counter &) = delete;
    ~Counter()
    {
        MPI_Win_unlock_all(win);
        MPI_Win_free(&win);
        session.windows_freed += win == MPI_WIN_NULL;
    }
    int add(int amount, MPI_Aint displacement = 0) const
    {
        int old;
        MPI_Fetch_and_op(&amount, &old, MPI_INT, 0, displacement, MPI_SUM, win);
        MPI_Win_flush(0, win);
        return old;
    }

  private:
    static void raise(MPI_Win * /*window*/, int *code, ...)
    {
        int kind;
        MPI_Error_class(*code, &kind);
        if (kind == MPI_ERR_RMA_RANGE)
            throw std::out_of_range("displacement");
        std::abort();
    }
    MPI_Win win = MPI_WIN_NULL;
    int *cell = nullptr;
};

Counter outlives_main;

bool counts_all(const Counter &counter)
{
    counter.add(1);
    MPI_Barrier(MPI_COMM_WORLD);
    return counter.add(0) == session.size;
}

} // namespace

int main()
{
    try {
        Counter().add(1, 1);
        return 1;
    } catch (const std::out_of_range &) {
        return counts_all(Counter()) && counts_all(outlives_main) ? 0 : 1;
    }
}
