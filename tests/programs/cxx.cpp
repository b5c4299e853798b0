// Checks the C++ bindings, whose callbacks and exceptions pass through the rank's library. Prints "ok".
#include <mpi.h>

#include <cstdio>

namespace
{

int deletions;

void expect(bool condition, const char *what)
{
    if (!condition) {
        std::printf("fails: %s\n", what);
        MPI::COMM_WORLD.Abort(1);
    }
}

void keep_first(const void *in, void *inout, int count, const MPI::Datatype &type)
{
    expect(count == 1 && type == MPI::INT, "the arguments of an operation");
    *static_cast<int *>(inout) = *static_cast<const int *>(in);
}

int count_deletion(MPI::Comm &comm, int, void *value, void *)
{
    expect(comm.Get_size() == MPI::COMM_WORLD.Get_size(), "the communicator of an attribute's callback");
    deletions += *static_cast<int *>(value);
    return MPI::SUCCESS;
}

void throw_class(MPI::Comm &, int *code, ...)
{
    throw MPI::Get_error_class(*code);
}

void check_callbacks(int rank)
{
    MPI::Op op;
    int operand = rank + 5, first = 0;
    op.Init(keep_first, false);
    MPI::COMM_WORLD.Allreduce(&operand, &first, 1, MPI::INT, op);
    expect(first == 5, "an operation of the program");

    MPI::Intracomm copy = MPI::COMM_WORLD.Dup();
    copy.Set_attr(MPI::Comm::Create_keyval(MPI::Comm::NULL_COPY_FN, count_deletion, nullptr), &first);
    copy.Free();
    expect(deletions == 5, "an attribute's callback");
}

void check_exceptions()
{
    int caught = 0;
#if !defined(OPEN_MPI) || OMPI_HAVE_CXX_EXCEPTION_SUPPORT
    MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        MPI::COMM_WORLD.Send(&caught, 1, MPI::INT, 0, -5);
    } catch (MPI::Exception &error) {
        caught = error.Get_error_class();
    }
    expect(caught == MPI::ERR_TAG, "MPI::ERRORS_THROW_EXCEPTIONS");
#endif
    MPI::COMM_WORLD.Set_errhandler(MPI::Comm::Create_errhandler(throw_class));
    try {
        MPI::COMM_WORLD.Bcast(&caught, 1, MPI::INT, -5);
    } catch (int thrown) {
        caught = thrown;
    }
    expect(caught == MPI::ERR_ROOT, "a handler that throws");
    try {
        MPI::INT.Create_contiguous(-1);
    } catch (int thrown) {
        caught = thrown;
    }
    expect(caught == MPI::ERR_COUNT, "a handler that throws from a local call");
    MPI::COMM_WORLD.Barrier();
}

} // namespace

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    int rank = MPI::COMM_WORLD.Get_rank();
    check_callbacks(rank);
    check_exceptions();
    MPI::Finalize();
    if (rank == 0)
        std::puts("ok");
}
