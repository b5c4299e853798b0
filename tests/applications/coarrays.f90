! Uses coarray Fortran's remote access, atomics, locks, events and collectives. Prints "ok" and the number of images.
program coarrays
  use iso_fortran_env, only: atomic_int_kind, event_type, lock_type
  implicit none
  type :: bag
    integer, allocatable :: items(:)
  end type
  integer, parameter :: n = 6, rounds = 10
  integer :: grid(n, n)[*], counter[*]
  integer(atomic_int_kind) :: tickets[*], ticket
  real(8), allocatable :: line(:)[:]
  type(bag) :: ragged[*]
  type(lock_type) :: guard[*]
  type(event_type) :: ready[*]
  integer :: me, images, next, previous, i, total, row(n)

  me = this_image()
  images = num_images()
  next = mod(me, images) + 1
  previous = mod(me + images - 2, images) + 1
  grid = me
  counter = 0
  call atomic_define(tickets, 0)
  allocate (line(1000)[*])
  allocate (ragged%items(me))
  ragged%items(:) = [(100*me + i, i=1, me)]
  sync all

  ! A row is strided in memory.
  grid(2, :)[next] = [(me*i, i=1, n)]
  sync all
  row = grid(2, :)[next]
  if (any(row /= [(me*i, i=1, n)]) .or. any(grid(3, :) /= me)) error stop "strided access"

  ! An allocatable component lives in a dynamic window.
  if (ragged[next]%items(next) /= 101*next) error stop "allocatable component"

  line(:)[next] = real(me, 8)
  event post (ready[next])
  event wait (ready)
  if (any(nint(line) /= previous)) error stop "events"

  do i = 1, rounds
    lock (guard[1])
    counter[1] = counter[1] + 1
    unlock (guard[1])
  end do
  call atomic_add(tickets[1], me)
  sync images (*)
  if (counter[1] /= rounds*images) error stop "locks"

  call atomic_ref(ticket, tickets[1])
  total = me
  call co_sum(total)
  if (total /= images*(images + 1)/2 .or. ticket /= total) error stop "atomics and collectives"
  if (me == 1) print '(a, i0)', "ok ", images
end program
