// A member function calls MPI through a template of the C++ library, and through MPI's C++ bindings.
#include <algorithm>
#include <mpi.h>
#include <unistd.h>

namespace mesh
{
struct Grid {
    int rank;
    void exchange(int microseconds) const;
};

void Grid::exchange(int microseconds) const
{
    const MPI_Comm comms[] = {MPI_COMM_WORLD};
    usleep(microseconds * rank);
    std::for_each(comms, comms + 1, MPI_Barrier); // [template]
    usleep(microseconds * rank);
    MPI::COMM_WORLD.Barrier(); // [bindings]
}
} // namespace mesh

int main()
{
    MPI::Init();
    mesh::Grid{MPI::COMM_WORLD.Get_rank()}.exchange(1000);
    MPI::Finalize();
}
