! Spends its time on reading single elements of a coarray.
program many_gets
  implicit none
  integer :: values(500)[*], total

  values = 1
  sync all
  call gather_values(mod(this_image(), num_images()) + 1)
  sync all
  if (total /= 501) error stop "wrong total"
contains
  subroutine gather_values(next)
    integer, intent(in) :: next
    integer :: i
    total = values(1)[next]
    do i = 1, size(values)
      total = total + values(i)[next] ! [costly]
    end do
  end subroutine
end program
