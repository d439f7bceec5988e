#!/usr/bin/env python3
"""Times a ping-pong over one provider of libfabric: Muster, fi_pingpong and MPICH, in turns."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import mpis
import sites
from report import figure, print_cells

HERE = Path(__file__).resolve().parent
FLOOR = "fi_pingpong"
SIZES = "8,1024,16384,65536,262144,1048576,4194304"
CONTROL_PORT = 47592
PATIENCE = 300
ISOLATED = "BENCH_IS_ISOLATED"

Player = Callable[[int, int], float]  # from a size and a number of trips to seconds one way


def pinned(cpu: int, command: Sequence[str]) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[cpu]), *command]


def output_of(command: Sequence[str]) -> str:
    return subprocess.check_output(command, text=True, timeout=PATIENCE)


def is_listening() -> bool:
    return f":{CONTROL_PORT:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


def play_floor(provider: str, size: int, trips: int) -> float:
    """It has no warm-up, so its time for connecting is taken out by a run of one trip."""

    def total(count: int) -> float:
        command = [FLOOR, "-p", provider, "-e", "rdm", "-S", str(size), "-I", str(count)]
        with subprocess.Popen(pinned(1, command), stdout=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None and not is_listening():
                    time.sleep(0.01)
                row = output_of(pinned(0, [*command, "127.0.0.1"])).splitlines()[-1].split()
            finally:
                server.kill()
        return float(row[-2]) * 1e-6 * count

    return (total(trips + 1) - total(1)) / trips


def play_mpi(launcher: Sequence[str], program: Path, size: int, trips: int) -> float:
    rank = [str(program), str(size), str(trips)]
    ranks = ["-n", "1", *pinned(0, rank), ":", "-n", "1", *pinned(1, rank)]
    return float(output_of([*launcher, *ranks]))


def player_of(mpi: mpis.Mpi, settings: Sequence[str], build: Path) -> Player:
    program = build / "bench" / f"fabric-{mpi.name.replace(' ', '-')}"
    mpis.compile_program(program, [HERE / "fabric_main.c"], mpi.flags)
    return partial(play_mpi, ["env", *settings, *mpi.one_host], program)


def find_players(build: Path, provider: str) -> dict[str, Player]:
    players: dict[str, Player] = {
        mpis.MUSTER: player_of(mpis.muster(build), ["MUSTER_NET=ofi"], build),
        FLOOR: partial(play_floor, provider),
    }
    for mpi in mpis.find_peers():
        if mpi.name.startswith("MPICH") and mpi.over_fabric:
            settings = ["MPIR_CVAR_CH4_NETMOD=ofi", "MPIR_CVAR_NOLOCAL=1"]
            players[mpi.name] = player_of(mpi, settings, build)
    return players


def compare(players: dict[str, Player], size: int, rounds: int, seconds: float) -> None:
    trips = max(10, int(seconds / (2 * (5e-6 + size / 4e9))))
    times: dict[str, list[float]] = {name: [] for name in players}
    for _ in range(rounds):
        for name, play in players.items():
            times[name].append(play(size, trips))
    own, *others = medians = [statistics.median(each) for each in times.values()]
    ratios = [f"{own / other:.2f}" for other in others]
    print_cells([f"{size:,}", *(figure(median * 1e6) for median in medians), *ratios])


def isolate() -> None:
    """Starts again where the loopback is the only interface."""
    entry = sites.this_machine().entries[0]
    if not entry:
        sys.exit("bench/fabric.py needs root, for a network namespace")
    os.execvpe(entry[0], [*entry, sys.executable, *sys.argv], {**os.environ, ISOLATED: "1"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--provider", default="tcp")
    parser.add_argument("--libfabric", help="a libfabric.so.1 for all, in place of their own")
    parser.add_argument("--size", default=SIZES, help="bytes, separated by commas")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.4, help="of each run, roughly")
    options = parser.parse_args()
    if ISOLATED not in os.environ:
        isolate()
    players = find_players(options.build.resolve(), options.provider)
    os.environ["FI_PROVIDER"] = options.provider
    if options.libfabric:
        os.environ["LD_PRELOAD"] = options.libfabric
    ratios = [f"{mpis.MUSTER} / {name}" for name in list(players)[1:]]
    print_cells(["Bytes", *(f"{name} (µs)" for name in players), *ratios])
    print_cells(["---:"] * (1 + len(players) + len(ratios)))
    for size in options.size.split(","):
        compare(players, int(size), options.rounds, options.seconds)


if __name__ == "__main__":
    main()
