! An accumulate between fences, through one of Fortran's three bindings.
program recorded
#if defined(USE_MPI_F08)
    use mpi_f08
    type(MPI_Win) :: win
#elif defined(USE_MPI)
    use mpi
    integer :: win
#else
    include 'mpif.h'
    integer :: win
#endif
    double precision :: cells(4), out(2) = 1
    integer(kind=MPI_ADDRESS_KIND) :: bytes = 32, place = 1
    integer :: error
    call MPI_Init(error)
    call MPI_Win_create(cells, bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
    call MPI_Win_fence(0, win, error)
    call MPI_Accumulate(out, 2, MPI_DOUBLE_PRECISION, 0, place, 2, MPI_DOUBLE_PRECISION, MPI_SUM, win, error)
    call MPI_Win_fence(0, win, error)
    call MPI_Win_free(win, error)
    call MPI_Finalize(error)
end program
