! Checks one of MPICH's three Fortran bindings: define MPIF_H, USE_MPI or USE_MPI_F08. Prints "ok".
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module checks
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    use iso_c_binding
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer :: rank, ranks, next, previous, error, handled = 0

contains
    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print *, 'rank', rank, 'fails: ', what
        call MPI_Abort(MPI_COMM_WORLD, 1, error)
    end subroutine

    subroutine check_messages()
        integer :: matrix(3, 4), row(4), i, count
        HANDLE(MPI_Datatype) :: strided
        HANDLE(MPI_Request) :: requests(1)
#ifdef USE_MPI_F08
        type(MPI_Status) :: status
#else
        integer :: status(MPI_STATUS_SIZE)
#endif
        matrix = reshape([(100 * rank + i, i = 1, 12)], [3, 4])
        call MPI_Type_vector(4, 1, 3, MPI_INTEGER, strided, error)
        call MPI_Type_commit(strided, error)
        call MPI_Isend(matrix, 1, strided, next, 0, MPI_COMM_WORLD, requests(1), error)
        call MPI_Recv(row, 4, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, status, error)
        call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
        call MPI_Get_count(status, MPI_INTEGER, count, error)
        call expect(count == 4 .and. all(row == 100 * previous + [1, 4, 7, 10]), 'a row of a matrix')
    end subroutine

#ifdef USE_MPI_F08
    subroutine keep_first(in, inout, count, datatype)
        type(c_ptr), value :: in, inout
        integer :: count
        type(MPI_Datatype) :: datatype
        integer, pointer :: from(:), to(:)
        call c_f_pointer(in, from, [count])
        call c_f_pointer(inout, to, [count])
        if (datatype == MPI_INTEGER) to = from
    end subroutine
#else
    subroutine keep_first(in, inout, count, datatype)
        integer :: count, in(count), inout(count), datatype
        if (datatype == MPI_INTEGER) inout = in
    end subroutine
#endif

    subroutine check_reductions()
        complex(kind(1d0)) :: total
        double precision :: largest(2)
        logical :: everyone
        integer :: first
        HANDLE(MPI_Op) :: op
        total = cmplx(1, -1, kind(1d0))
        call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD, error)
        call expect(nint(aimag(total)) == -ranks, 'a complex sum')
        largest = [-abs(rank - 1), rank]
        call MPI_Allreduce(MPI_IN_PLACE, largest, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD, error)
        call expect(nint(largest(2)) == 1, 'the place of a maximum')
        call MPI_Allreduce(rank > 0, everyone, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
        call expect(.not. everyone, 'a logical and')
        call MPI_Op_create(keep_first, .false., op, error)
        call MPI_Allreduce(rank + 5, first, 1, MPI_INTEGER, op, MPI_COMM_WORLD, error)
        call expect(first == 5, 'an operation of the program')
    end subroutine

    subroutine check_attributes()
        integer(MPI_ADDRESS_KIND) :: value
        integer :: keyval, length
        logical :: found
        character(MPI_MAX_OBJECT_NAME) :: name
        HANDLE(MPI_Comm) :: copy
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, error)
        call expect(found .and. value >= 32767 .and. value <= huge(0), 'the largest tag')
        value = 2_MPI_ADDRESS_KIND**40
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, value, error)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, value + 1, error)
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
        call MPI_Comm_get_attr(copy, keyval, value, found, error)
        call expect(found .and. value == 2_MPI_ADDRESS_KIND**40 + 1, 'a copied attribute')
        call MPI_Comm_set_name(copy, 'copy', error)
        call MPI_Comm_get_name(copy, name, length, error)
        call expect(name == 'copy' .and. length == 4, 'a name')
        call MPI_Comm_free(copy, error)
    end subroutine

    subroutine check_graph()
        integer :: sources, destinations
        logical :: weighted
        HANDLE(MPI_Comm) :: ring
        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [previous], MPI_UNWEIGHTED, 1, [next], MPI_UNWEIGHTED, &
                                            MPI_INFO_NULL, .false., ring, error)
        call MPI_Dist_graph_neighbors_count(ring, sources, destinations, weighted, error)
        call expect(sources == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
    end subroutine

    subroutine note_error(comm, code)
        HANDLE(MPI_Comm) :: comm
        integer :: code, ignored
        if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, handled, ignored)
    end subroutine

    subroutine check_errors()
        HANDLE(MPI_Errhandler) :: handler
        call MPI_Comm_create_errhandler(note_error, handler, error)
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, error)
        call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, error)
        call expect(error /= MPI_SUCCESS .and. handled == MPI_ERR_RANK, 'an error handler')
    end subroutine

    subroutine check_window()
        integer, volatile :: cell(1)
        integer(MPI_ADDRESS_KIND) :: bytes
        logical :: found
        HANDLE(MPI_Win) :: win
        call MPI_Win_create(cell, 4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
        call MPI_Win_fence(0, win, error)
        call MPI_Put(rank, 1, MPI_INTEGER, next, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win, error)
        call MPI_Win_fence(0, win, error)
        call MPI_Win_get_attr(win, MPI_WIN_SIZE, bytes, found, error)
        call expect(cell(1) == previous .and. found .and. bytes == 4, 'a window')
        call MPI_Win_free(win, error)
    end subroutine
end module

program bindings
    use checks
    implicit none
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
    call check_messages()
    call check_reductions()
    call check_attributes()
    call check_graph()
    call check_window()
    call check_errors()
    call MPI_Finalize(error)
    if (rank == 0) print '(a)', 'ok'
end program
