! Array sections as buffers of mpi_f08, and its large counts, on 2 ranks.
#define STYLE_F08
#include "style.inc"

program sections
  use checks
  use mpi_f08
  implicit none
  integer, asynchronous, target :: a(12, 4), b(12, 4), flat(16)
  integer :: start(12, 4), rank, other, i, j
  type(MPI_Request) :: request

  CHECK(MPI_SUBARRAYS_SUPPORTED)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  other = 1 - rank
  start = reshape([((100 * j + i, i=1, 12), j=1, 4)], shape(start))
  a = start
  call nonblocking_send()
  call every_count()
  call items_across_gaps()
  call reductions()
  call one_sided()
  call mistakes()
  call large_counts()
  call MPI_Finalize()

contains
  subroutine nonblocking_send()
    if (rank == 0) then
      call MPI_Isend(a(1:12:3, :), 16, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
    else
      call MPI_Recv(flat, 16, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      print '(*(i0, :, 1x))', flat, sum(flat)
    end if
  end subroutine

  ! A count may end anywhere in a section, and a stride may be negative.
  subroutine every_count()
    integer, asynchronous :: cube(4, 5, 3)
    integer :: expected(4, 5, 3), count, got
    type(MPI_Status) :: status
    do count = 0, 12
      cube = 0
      expected = 0
      expected(2:3, 5:1:-2, ::2) = reshape([(merge(i, 0, i <= count), i=1, 12)], [2, 3, 2])
      call MPI_Irecv(cube(2:3, 5:1:-2, ::2), count, MPI_INTEGER, other, 1, MPI_COMM_WORLD, request)
      call MPI_Send([(i, i=1, 12)], count, MPI_INTEGER, other, 1, MPI_COMM_WORLD)
      call MPI_Wait(request, status)
      call MPI_Get_count(status, MPI_INTEGER, got)
      CHECK(got == count .and. all(cube == expected))
    end do
  end subroutine

  subroutine items_across_gaps()
    type(MPI_Datatype) :: triple
    type(MPI_Request) :: requests(2)
    call MPI_Type_contiguous(3, MPI_INTEGER, triple)
    call MPI_Type_commit(triple)
    b = 0
    call MPI_Irecv(b(2::2, 2), 2, triple, other, 2, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(a(::2, 1), 2, triple, other, 2, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(all(b(2::2, 2) == a(::2, 1)) .and. count(b /= 0) == 6)
    call MPI_Type_free(triple)
  end subroutine

  subroutine reductions()
    logical :: done
    b = start
    call MPI_Allreduce(MPI_IN_PLACE, b(3, :), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    CHECK(all(b(3, :) == 2 * start(3, :)) .and. count(b /= start) == 4)
    b = 0
    call MPI_Iallreduce(a(1, :), b(2, :), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
    done = .false.
    do while (.not. done)
      call MPI_Test(request, done, MPI_STATUS_IGNORE)
    end do
    CHECK(all(b(2, :) == 2 * start(1, :)) .and. count(b /= 0) == 4)
    call MPI_Allreduce_init(a(1, :), b(2, :), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                            MPI_INFO_NULL, request)
    do i = 1, 3
      a(1, :) = i + rank
      call MPI_Start(request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      CHECK(all(b(2, :) == 2 * i + 1))
    end do
    call MPI_Request_free(request)
    a = start
  end subroutine

  subroutine one_sided()
    type(MPI_Win) :: window
    call MPI_Win_create(flat, 64_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
    call MPI_Win_fence(0, window)
    call MPI_Put(a(5, :), 4, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 4, MPI_INTEGER, window)
    call MPI_Win_fence(0, window)
    call MPI_Win_free(window)
    CHECK(all(flat(1:4) == start(5, :)))
  end subroutine

  subroutine mistakes()
    type(MPI_Win) :: window
    integer :: code
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Send(a(1, :), 5, MPI_INTEGER, other, 0, MPI_COMM_WORLD, code)
    CHECK(code == MPI_ERR_BUFFER)
    call MPI_Win_create(a(1, :), 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, code)
    CHECK(code == MPI_ERR_BUFFER)
  end subroutine

  subroutine large_counts()
    integer(MPI_COUNT_KIND), parameter :: many = 3 * 2_MPI_COUNT_KIND**30, four = 4
    integer(MPI_COUNT_KIND) :: size
    type(MPI_Datatype) :: huge_type
    call MPI_Type_contiguous(many, MPI_INTEGER, huge_type)
    call MPI_Type_size(huge_type, size)
    call MPI_Type_free(huge_type)
    CHECK(size == 4 * many)
    b = rank
    call MPI_Bcast(b(7, :), four, MPI_INTEGER, 1, MPI_COMM_WORLD)
    CHECK(all(b(7, :) == 1) .and. all(b(8, :) == rank))
  end subroutine
end program
