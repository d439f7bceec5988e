! Prints the sum of rank + 1.
program add
  use mpi
  implicit none
  integer :: rank, total, code
  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Reduce(rank + 1, total, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, code)
  if (rank == 0) print '(i0)', total
  call MPI_Finalize(code)
end program
