"""Ping-pong and allreduce through mpi4py, for two ranks. serve.h describes the protocol."""

import os
import sys
import time
from array import array
from collections.abc import Callable
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.rank


def make_step(kernel: str, size: int) -> Callable[[int], bool]:
    """A step says whether its result was right. Python can afford to mark only the last value."""
    out, into = array("d", bytes(size)), array("d", bytes(size))

    def latency(step: int) -> bool:
        out[-1] = step
        if rank == 0:
            world.Send(out, 1)
        world.Recv(into, 1 - rank)
        if rank == 1:
            world.Send(out, 0)
        return into[-1] == step

    def allreduce(step: int) -> bool:
        out[-1] = step
        world.Allreduce(out, into)
        return into[-1] == 2 * step

    return {"latency": latency, "allreduce": allreduce}[kernel]


def measure(kernel: str, size: int, steps: int) -> str:
    step = make_step(kernel, size)
    right = all(map(step, range(-steps // 8 - 1, 0)))
    world.Barrier()
    start = time.monotonic()
    right = right and all(map(step, range(1, steps + 1)))
    end = time.monotonic()
    if not right:
        print("bench: a payload arrived wrong", file=sys.stderr, flush=True)
        world.Abort(1)
    world.Barrier()
    return f"{start:.9f} {end:.9f} {2 if kernel == 'latency' else 1}\n"


def serve(folder: Path, cpus: str) -> None:
    if cpus != "any":
        os.sched_setaffinity(0, {int(cpus.split(",")[rank])})
    with (folder / str(rank)).open() as commands, (folder / "results").open("w", 1) as results:
        results.write(f"ready {world.size}\n")
        for kernel, size, steps in map(str.split, commands):
            results.write(measure(kernel, int(size), int(steps)))


if __name__ == "__main__":
    serve(Path(sys.argv[2]), sys.argv[3])
