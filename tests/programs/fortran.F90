! Checks one of the three Fortran bindings: define MPIF_H, USE_MPI or USE_MPI_F08. Prints "ok".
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

    ! Open MPI's bindings look into the objects for these.
    subroutine check_objects()
        integer :: sent(ranks), received(ranks), ones(ranks), places(ranks), i, members, keyval
        integer(MPI_ADDRESS_KIND) :: value
        logical :: found
        character(8) :: text
        HANDLE(MPI_Datatype) :: types(ranks), matched
        HANDLE(MPI_Group) :: world, part
        HANDLE(MPI_Comm) :: comms(2)
        HANDLE(MPI_Request) :: request, persistent
        HANDLE(MPI_Info) :: info
        call MPI_Comm_group(MPI_COMM_WORLD, world, error)
        call MPI_Group_excl(world, 1, [0], part, error)
        call MPI_Group_size(part, members, error)
        call expect(members == ranks - 1, 'a new group')
        call MPI_Group_difference(part, world, part, error)
        call expect(part == MPI_GROUP_EMPTY, 'the empty group')

        comms = MPI_COMM_WORLD
        call MPI_Comm_dup(MPI_COMM_WORLD, comms(2), error)
        sent = rank
        ones = 1
        places = [(4 * i, i = 0, ranks - 1)]
        types = MPI_INTEGER
        do i = 1, 2
            received = -1
            call MPI_Ialltoallw(sent, ones, places, types, received, ones, places, types, comms(i), request, error)
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
            call expect(all(4 * received == places) .and. request == MPI_REQUEST_NULL, 'a datatype for each rank')
        end do
        call MPI_Send_init(sent, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, persistent, error)
        request = persistent
        call MPI_Start(request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        call expect(request == persistent, 'a persistent request')

        call MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, matched, error)
        call expect(matched == MPI_REAL8, 'a datatype by its size')
        value = 7
        call MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, keyval, value, error)
        call MPI_Type_set_attr(matched, keyval, value + 1, error)
        call MPI_Type_get_attr(matched, keyval, value, found, error)
        call expect(found .and. value == 8, 'an attribute of a predefined datatype')

        call MPI_Info_create(info, error)
        call MPI_Info_set(info, ' key ', 'value', error)
        call MPI_Info_get_nthkey(info, 0, text, error)
        call expect(text == 'key', 'an info key')
        call MPI_Info_get(info, 'key', 8, text, found, error)
        call expect(found .and. text == 'value', 'an info value')
    end subroutine

    subroutine query(state, status, code)
        integer(MPI_ADDRESS_KIND) :: state
        integer :: code
#ifdef USE_MPI_F08
        type(MPI_Status) :: status
#else
        integer :: status(MPI_STATUS_SIZE)
#endif
        call MPI_Status_set_cancelled(status, .false., code)
        state = state + 1
    end subroutine

    subroutine release(state, code)
        integer(MPI_ADDRESS_KIND) :: state
        integer :: code
        handled = int(state)
        code = MPI_SUCCESS
    end subroutine

    subroutine cancel(state, complete, code)
        integer(MPI_ADDRESS_KIND) :: state
        logical :: complete
        integer :: code
        if (.not. complete) state = state + 10
        code = MPI_SUCCESS
    end subroutine

    subroutine check_generalized()
        integer(MPI_ADDRESS_KIND), save :: state = 100
        HANDLE(MPI_Request) :: request
        call MPI_Grequest_start(query, release, cancel, state, request, error)
        call MPI_Cancel(request, error)
        call MPI_Grequest_complete(request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        call expect(error == MPI_SUCCESS .and. handled == 111, 'a generalized request')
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
    call check_objects()
    call check_generalized()
    call check_errors()
    call MPI_Finalize(error)
    if (rank == 0) print '(a)', 'ok'
end program
