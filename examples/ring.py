"""Passes a list round the ranks, and each adds its own: mpiexec -n 4 python3 ring.py"""

from mpi4py import MPI

world = MPI.COMM_WORLD
visited = [] if world.rank == 0 else world.recv(source=world.rank - 1)
sending = world.isend([*visited, world.rank], dest=(world.rank + 1) % world.size)
if world.rank == 0:
    print("the list visited ranks", *world.recv(source=world.size - 1))
sending.wait()
