! Heat spreads into a plate from its top edge. Each rank owns a band of rows, and swaps its edge
! rows with its neighbours. A row is not contiguous in Fortran; mpi_f08 sends it as it is.
!   mpifort -O2 halo.f90 -o halo && mpiexec -n 4 ./halo
program halo
  use mpi_f08
  implicit none
  integer, parameter :: side = 48, steps = 500
  double precision, allocatable :: plate(:, :)
  double precision :: total
  integer :: rank, ranks, rows, above, below, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (ranks > side) error stop 'there are more ranks than rows'
  rows = (rank + 1) * side / ranks - rank * side / ranks
  above = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  below = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
  allocate (plate(0:rows + 1, 0:side + 1), source=0d0)
  if (rank == 0) plate(0, :) = 100

  do step = 1, steps
    call MPI_Sendrecv(plate(1, :), side + 2, MPI_DOUBLE_PRECISION, above, 0, &
                      plate(rows + 1, :), side + 2, MPI_DOUBLE_PRECISION, below, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(plate(rows, :), side + 2, MPI_DOUBLE_PRECISION, below, 0, &
                      plate(0, :), side + 2, MPI_DOUBLE_PRECISION, above, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    plate(1:rows, 1:side) = (plate(:rows - 1, 1:side) + plate(2:, 1:side) &
                             + plate(1:rows, :side - 1) + plate(1:rows, 2:)) / 4
  end do

  call MPI_Reduce(sum(plate(1:rows, 1:side)), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, &
                  MPI_COMM_WORLD)
  if (rank == 0) print '(a, i0, a, f0.4, a)', 'after ', steps, ' steps the plate averages ', &
    total / side**2, ' degrees'
  call MPI_Finalize()
end program
