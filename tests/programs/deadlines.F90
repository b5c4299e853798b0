! Prints the seconds that a sleep of 1000 takes by system_clock and by date_and_time.
program deadlines
    use mpi
    implicit none
    integer :: error, before(8), after(8)
    integer(8) :: first, last, rate

    call MPI_Init(error)
    call system_clock(first, rate)
    call date_and_time(values=before)
    call sleep(1000)
    call system_clock(last)
    call date_and_time(values=after)
    print '(i0, 1x, i0)', (last - first) / rate, sum((after(5:7) - before(5:7)) * [3600, 60, 1])
    call MPI_Finalize(error)
end program
