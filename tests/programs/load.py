"""Loads the standard-ABI library at the given path, privately, and prints the sum of rank + 1."""

import ctypes
import sys

COMM_WORLD, INT, SUM = (ctypes.c_void_p(value) for value in (0x101, 0x209, 0x21))

mpi = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_LOCAL)
rank, total = ctypes.c_int(), ctypes.c_int()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(COMM_WORLD, ctypes.byref(rank))
own = ctypes.c_int(rank.value + 1)
mpi.MPI_Allreduce(ctypes.byref(own), ctypes.byref(total), 1, INT, SUM, COMM_WORLD)
print(total.value)
mpi.MPI_Finalize()
