! Writes and reads a file through a view, with each of Fortran's bindings.
program files
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_File) :: file
  type(MPI_Datatype) :: column
  type(MPI_Request) :: request
  type(MPI_Status) :: status
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: file, column, request, status(MPI_STATUS_SIZE)
#endif
  integer :: rank, ranks, error, class, count, i
  integer, volatile :: values(3), whole(30)
  integer(kind=MPI_OFFSET_KIND) :: offset

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_File_open(MPI_COMM_WORLD, 'absent', MPI_MODE_RDONLY, MPI_INFO_NULL, file, error)
  call MPI_Error_class(error, class, i)
  if (class /= MPI_ERR_NO_SUCH_FILE) error stop 'a missing file'

  call MPI_File_open(MPI_COMM_WORLD, 'fortran.data  ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                     MPI_INFO_NULL, file, error)
  call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL, error)
  call MPI_Type_vector(3, 1, ranks, MPI_INTEGER, column, error)
  call MPI_Type_commit(column, error)
  offset = 4 * rank
  call MPI_File_set_view(file, offset, MPI_INTEGER, column, 'external32', MPI_INFO_NULL, error)
  values = [(rank + i * ranks, i = 0, 2)]
  call MPI_File_write_all(file, values, 3, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  offset = 0
  call MPI_File_set_view(file, offset, MPI_INTEGER, MPI_INTEGER, 'external32', MPI_INFO_NULL, error)
  call MPI_File_iread_at(file, offset, whole, 30, MPI_INTEGER, request, error)
  call MPI_Wait(request, status, error)
  call MPI_Get_count(status, MPI_INTEGER, count, error)
  if (count /= 3 * ranks .or. any(whole(1:count) /= [(i, i = 0, count - 1)])) error stop 'what was read'
  call MPI_File_get_size(file, offset, error)
  if (offset /= 12 * ranks) error stop 'the size'
  call MPI_File_close(file, error)
  if (file /= MPI_FILE_NULL) error stop 'the closed file'
  call MPI_Type_free(column, error)
  call MPI_Finalize(error)
  if (rank == 0) print '(a)', 'ok'
end program
