// Static objects, streams and exceptions of each rank. With -DLIBRARY it is the program's own shared library.
#include <mpi.h>

#include <cstdio>

int next_ticket();

#ifdef LIBRARY
namespace
{
struct counter_t {
    int value = 10;
    counter_t()
    {
        std::puts("the library begins");
    }
    ~counter_t()
    {
        std::printf("the library ends at %d\n", value);
    }
} counter;
} // namespace

int next_ticket()
{
    return counter.value++;
}
#else
#include <iostream>
#include <vector>

namespace
{
struct tickets_t {
    std::vector<int> all{next_ticket()};
    ~tickets_t()
    {
        std::cout << "the program ends with " << all.size() << std::endl;
    }
} tickets;
} // namespace

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < rank; i++)
        tickets.all.push_back(next_ticket());
    std::cout.precision(rank + 1);
    try {
        try {
            throw int{rank};
        } catch (int) {
            MPI_Barrier(MPI_COMM_WORLD);
            throw;
        }
    } catch (int thrown) {
        std::cout << rank << ": caught " << thrown << ", " << 1 / 3.0 << ", ticket " << tickets.all.back() << std::endl;
    }
    MPI_Finalize();
}
#endif
