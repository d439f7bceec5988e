#!/usr/bin/env python3
"""Prints what a rank costs as its job grows: real ranks under a real Slurm, all on this machine.

Each job starts, does one allreduce and ends. Figures per rank are means.
With --memory it prints the memory of ranks on one host instead, which needs no Slurm.
"""

import argparse
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sites
from report import figure, print_cells

HERE = Path(__file__).resolve().parent
MIB = 1 << 20
RANKS_PER_HOST = 128
MOST_HOSTS = 250

# What a host and its ranks take of the machine, with Slurm's daemons and the kernel's share.
MEMORY_PER_HOST = 112 * MIB
TASKS_PER_HOST = RANKS_PER_HOST + 32
NEIGHBOURS_PER_HOST = 24  # all network namespaces share the kernel's table of them
MEMORY_RESERVE = 1024 * MIB
TASK_RESERVE = 1000

SLURM_SETTINGS = "MessageTimeout=100\nSlurmdTimeout=0\nTCPTimeout=60\nEioTimeout=600"
COLUMNS = (
    "Ranks",
    "Hosts",
    "CPU per rank, ms",
    "Of that before main, ms",
    "Private memory per rank, KiB",
    "Wire-up bytes per rank",
    "PMI calls per host",
    "Start to end, s",
    "Machine's memory, MiB",
)
BLOCKS = (8, 4096, 16384, 100000)
MEMORY_COLUMNS = ("Ranks", "Block, bytes", "Private per idle rank, KiB", "Shared per rank, KiB")


class Failed(Exception):
    """Says why a job gave no figures."""


@dataclass(frozen=True)
class Outcome:
    costs: list[list[int]]  # for each rank, what scale_main.c prints
    seconds: float
    least_memory: int


def number_in(path: str, pattern: str = r"(\d+)") -> int | None:
    match = re.search(pattern, Path(path).read_text()) if Path(path).exists() else None
    return int(match[1]) if match else None


def room_in_cgroup(*pairs: tuple[str, str]) -> Iterator[int]:
    for limit_file, use_file in pairs:
        limit, use = (number_in(f"/sys/fs/cgroup/{name}") for name in (limit_file, use_file))
        if limit is not None and use is not None:
            yield limit - use


def free_memory() -> int:
    available = (number_in("/proc/meminfo", r"MemAvailable: +(\d+)") or 0) * 1024
    files = ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes")
    return min([available, *room_in_cgroup(("memory.max", "memory.current"), files)])


def free_tasks() -> int:
    limits = [number_in(f"/proc/sys/kernel/{name}") or 0 for name in ("pid_max", "threads-max")]
    limits += [limit for limit in resource.getrlimit(resource.RLIMIT_NPROC)[:1] if limit > 0]
    room = min(limits) - (number_in("/proc/loadavg", r"/(\d+)") or 0)
    files = ("pids/pids.max", "pids/pids.current")
    return min([room, *room_in_cgroup(("pids.max", "pids.current"), files)])


def most_hosts() -> tuple[int, str]:
    neighbours = number_in("/proc/sys/net/ipv4/neigh/default/gc_thresh3") or 1024
    return min(
        (MOST_HOSTS, "the testbed's addresses"),
        ((free_memory() - 2 * MEMORY_RESERVE) // MEMORY_PER_HOST, "free memory"),
        ((free_tasks() - 2 * TASK_RESERVE) // TASKS_PER_HOST, "process ids"),
        (neighbours // NEIGHBOURS_PER_HOST, "net.ipv4.neigh.default.gc_thresh3"),
    )


def run_job(command: Sequence[str], limit: float) -> Outcome:
    """Gives up before the machine runs out. Taking the cluster down then ends every process."""
    with tempfile.TemporaryFile("w+") as output:
        start, least_memory = time.monotonic(), free_memory()
        job = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
        while job.poll() is None:
            least_memory = min(least_memory, free_memory())
            if least_memory < MEMORY_RESERVE or free_tasks() < TASK_RESERVE:
                raise Failed("the machine was running out of memory or process ids")
            if time.monotonic() - start > limit:
                raise Failed(f"the job took over {limit:.0f} s")
            time.sleep(0.02)
        seconds = time.monotonic() - start
        if job.returncode != 0:
            raise Failed(f"the job ended with status {job.returncode}")
        output.seek(0)
        return Outcome([list(map(int, line.split())) for line in output], seconds, least_memory)


def measure(ranks: int, hosts: int, options: argparse.Namespace) -> list[str]:
    settings = {"TESTBED_CPUS": str(RANKS_PER_HOST), "TESTBED_SLURM": SLURM_SETTINGS}
    memory_before = free_memory()
    with sites.slurm(options.build, HERE / "scale_main.c", hosts, settings) as user:
        srun = ["srun", f"--mpi={options.mpi}", f"-N{hosts}", f"-n{ranks}"]
        srun += [f"--ntasks-per-node={-(-ranks // hosts)}", "--kill-on-bad-exit"]
        patience = f"MUSTER_MEET_TIMEOUT={options.timeout}"
        outcome = run_job([*user, patience, *srun, "program", "report"], options.timeout)
    if len(outcome.costs) != ranks:
        raise Failed(f"only {len(outcome.costs)} ranks reported")
    cpu, loading, memory, wire, calls = map(statistics.fmean, zip(*outcome.costs, strict=True))
    cells = [f"{ranks:,}", str(hosts), figure(cpu / 1000), figure(loading / 1000), figure(memory)]
    cells += ["" if options.mpi == "pmix" else figure(wire)]  # libpmix's own calls pass us by
    cells += [figure(calls * ranks / hosts) if calls else "", figure(outcome.seconds)]
    return [*cells, figure((memory_before - outcome.least_memory) / MIB)]


def print_memory(build: Path, sizes: Sequence[int]) -> None:
    tests = HERE.parent / "tests"
    print_cells(MEMORY_COLUMNS)
    print_cells(["---:"] * len(MEMORY_COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        program, source = f"{folder}/footprint", tests / "programs/footprint.c"
        compiler = [str(build / "bin/mpicc"), "-O2", f"-I{tests}/support"]
        subprocess.run([*compiler, str(source), "-o", program], check=True)
        for ranks in sizes:
            for block in BLOCKS:
                command = [str(build / "bin/mpiexec"), "-n", str(ranks), program, str(block)]
                cells = map(int, subprocess.check_output(command).split())
                print_cells([f"{number:,}" for number in (ranks, block, *cells)])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=HERE.parent / "build", help="Muster's build folder")
    add("--ranks", type=int, nargs="+", metavar="N", help="the sizes of the jobs")
    add("--memory", action="store_true", help="memory on one host, after all-to-alls")
    add("--mpi", choices=("pmi2", "pmix", "none"), default="pmi2", help="srun's option")
    add("--timeout", type=int, default=900, help="seconds for one job (default 900)")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.memory:
        print_memory(options.build, options.ranks or [16, 256])
        return 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    print_cells(COLUMNS)
    print_cells(["---:"] * len(COLUMNS))
    for wanted in sorted(options.ranks or [64, 256, 1024, 4096, 20480]):
        room, reason = most_hosts()
        hosts = min(max(2, -(-wanted // RANKS_PER_HOST)), room)
        ranks = min(wanted, hosts * RANKS_PER_HOST)
        try:
            if hosts < 2:
                raise Failed(f"two hosts do not fit in {reason}")
            print_cells(measure(ranks, hosts, options))
        except (Failed, sites.Unavailable, subprocess.CalledProcessError, OSError) as error:
            print(f"scale.py: {wanted} ranks: {error}", file=sys.stderr)
            return 1
        if ranks < wanted:
            print(f"\n{wanted:,} ranks do not fit in {reason}.")
            break
    return 0


if __name__ == "__main__":
    sys.exit(main())
