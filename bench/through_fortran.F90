! Takes the place of three C functions in the kernels, and makes each call from Fortran instead.
! USE_MPI_F08 chooses that module over mpi. Handles arrive as C passes them, in the standard ABI.
#ifdef USE_MPI_F08
#define HANDLE(kind, bits) kind(int(bits))
#else
#define HANDLE(kind, bits) int(bits)
#endif

module through_fortran
  use, intrinsic :: iso_c_binding
#ifdef USE_MPI_F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
contains
  integer(c_int) function fortran_send(buffer, count, datatype, peer, tag, comm) bind(c) result(code)
    integer(c_int), value :: count, peer, tag
    integer(c_intptr_t), value :: datatype, comm
    integer(c_int8_t) :: buffer(count)
    call MPI_Send(buffer, count, HANDLE(MPI_Datatype, datatype), peer, tag, &
                  HANDLE(MPI_Comm, comm), code)
  end function

  ! The kernels ignore the status, which is C's last argument.
  integer(c_int) function fortran_recv(buffer, count, datatype, peer, tag, comm) bind(c) result(code)
    integer(c_int), value :: count, peer, tag
    integer(c_intptr_t), value :: datatype, comm
    integer(c_int8_t) :: buffer(count)
    call MPI_Recv(buffer, count, HANDLE(MPI_Datatype, datatype), peer, tag, &
                  HANDLE(MPI_Comm, comm), MPI_STATUS_IGNORE, code)
  end function

  integer(c_int) function fortran_allreduce(in, out, count, datatype, op, comm) bind(c) result(code)
    integer(c_int), value :: count
    integer(c_intptr_t), value :: datatype, op, comm
    real(c_double) :: in(count), out(count)
    call MPI_Allreduce(in, out, count, HANDLE(MPI_Datatype, datatype), HANDLE(MPI_Op, op), &
                       HANDLE(MPI_Comm, comm), code)
  end function
end module
