#if 0
/* Lets one program use any of the three bindings: define STYLE_MPIFH, STYLE_MPI or STYLE_F08. */
#endif
#if defined(STYLE_F08)
#define USE_MPI use mpi_f08
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define FIELD(status, field) status%field
#define FIELD_AT(statuses, at, field) statuses(at)%field
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define FIELD(status, field) status(field)
#define FIELD_AT(statuses, at, field) statuses(field, at)
#endif
#if defined(STYLE_MPI)
#define USE_MPI use mpi
#elif defined(STYLE_MPIFH)
#define USE_MPI use from_include_file
module from_include_file
  implicit none
  include 'mpif.h'
end module
#endif

#define CHECK(condition) call check(condition, __LINE__)

module checks
  implicit none
contains
  subroutine check(holds, line)
    logical, intent(in) :: holds
    integer, intent(in) :: line
    if (holds) return
    write (0, '(a, i0)') 'failed on line ', line
    error stop 1
  end subroutine
end module
