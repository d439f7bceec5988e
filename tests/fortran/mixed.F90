! Shares handles, statuses and attributes with C, and has all three bindings in one file.
#define STYLE_F08
#include "style.inc"

subroutine put_in_mpi_1(keyval)
  implicit none
  include 'mpif.h'
  integer :: keyval, code
  call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, keyval, 0, code)
  call MPI_Attr_put(MPI_COMM_SELF, keyval, -7, code)
end subroutine

! Outside mpi_f08, MPI_Buffer_detach does not write to its first argument.
subroutine detach_buffer()
  use checks
  use mpi
  implicit none
  integer :: buffer(1000), size, code
  buffer = 1
  call MPI_Buffer_attach(buffer, 4000, code)
  call MPI_Buffer_detach(buffer, size, code)
  CHECK(size == 4000 .and. all(buffer(1:2) == 1))
end subroutine

program mixed
  use checks
  use mpi_f08
  implicit none
  interface
    logical(1) function agrees_in_c(comm, status, ignored, integer_key, address_key) bind(c)
      import
      type(MPI_Comm) :: comm
      type(MPI_Status) :: status, ignored
      integer :: integer_key, address_key
    end function
  end interface
  type(MPI_Status) :: status, copy
  integer(MPI_ADDRESS_KIND) :: value = 2_MPI_ADDRESS_KIND**33
  integer :: integer_key, address_key, words(MPI_STATUS_SIZE), sent(3) = 0, got(3)
  logical :: found

  call MPI_Init()
  call put_in_mpi_1(integer_key)
  call detach_buffer()
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, address_key, value)
  call MPI_Comm_set_attr(MPI_COMM_SELF, address_key, value)
  call MPI_Sendrecv(sent, 3, MPI_INTEGER, 0, 9, got, 3, MPI_INTEGER, 0, 9, MPI_COMM_SELF, status)
  call MPI_Status_f082f(status, words)
  CHECK(words(MPI_TAG) == 9)
  call MPI_Status_f2f08(words, copy)
  found = agrees_in_c(MPI_COMM_SELF, copy, MPI_STATUS_IGNORE, integer_key, address_key)
  CHECK(found)
  call MPI_Comm_get_attr(MPI_COMM_SELF, address_key, value, found)
  CHECK(found .and. value == 42)
  call MPI_Finalize()
end program
