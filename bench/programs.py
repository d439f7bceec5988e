"""Others' programs: how each is started, and how its report becomes seconds per operation."""

import math
import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cases import EIGHT, OVER_TCP, TWO, K, Place
from mpis import launchers
from runners import Failure

OSU_VARIABLE = "BENCH_OSU"
MPICH_ABI, OPEN_MPI_ABI = "mpich", "openmpi"
SIZES = (8, 4 * K, 256 * K)
HPCC_SAMPLE = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
LAMMPS_STEPS = 2000
LAMMPS_INPUT = f"""units lj
lattice fcc 0.85
region box block 0 CELLS 0 CELLS 0 CELLS
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.5 7 loop geom
pair_style lj/cut 2.0
pair_coeff 1 1 1 1
pair_modify shift yes
neigh_modify every 1 delay 0 check yes
fix 1 all nve
thermo_style custom step etotal
run {LAMMPS_STEPS}
"""

Figure = tuple[str, int, str, float]  # name, size, its unit, seconds per operation


@dataclass(frozen=True)
class Program:
    family: str
    files: dict[str, Path]  # by ABI; empty when it is missing
    arguments: Callable[[Path, int], list[str]]  # writes its input into a folder, for some ranks
    figures: Callable[[str, Path, int], Iterator[Figure]]  # from its output and that folder
    places: tuple[Place, ...]
    advice: str  # where to get it


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def fixed(arguments: str) -> Callable[[Path, int], list[str]]:
    return lambda _folder, _ranks: arguments.split()


def table_rows(text: str) -> list[list[float]]:
    lines = re.findall(r"^[ \t]*\d[\d. \t]*$", text, re.MULTILINE)
    return [list(map(float, line.split())) for line in lines]


def imb_arguments(tests: str) -> Callable[[Path, int], list[str]]:
    def write_input(folder: Path, ranks: int) -> list[str]:
        (folder / "sizes").write_text("".join(f"{size}\n" for size in SIZES))
        return f"-npmin {ranks} -msglen sizes -iter 500,10 {tests}".split()

    return write_input


def imb_figures(output: str, _folder: Path, ranks: int) -> Iterator[Figure]:
    require("All processes entering MPI_Finalize" in output, "IMB did not reach its end")
    require(f"#processes = {ranks}" in output, "the ranks did not form one job")
    for section in output.split("# Benchmarking ")[1:]:
        if "MODE: AGGREGATE" in section:  # too short for the two decimals that IMB prints
            continue
        _, columns, table = re.split(r"^(.*#repetitions.*)$", section, flags=re.MULTILINE)
        for row in table_rows(table):
            cells = dict(zip(columns.split(), row, strict=False))
            time = next(
                cells[name] for name in ("t_max[usec]", "t_pure[usec]", "t[usec]") if name in cells
            )
            if time:
                unit = "B" if "#bytes" in cells else ""
                yield section.split()[0], int(cells.get("#bytes", 0)), unit, time / 1e6


def netpipe_figures(_output: str, folder: Path, _ranks: int) -> Iterator[Figure]:
    for size, megabits, _ in table_rows((folder / "np.out").read_text()):
        if size in (*SIZES, 384, 48 * K):
            yield "ping-pong", int(size), "B", size * 8 / (megabits * K * K)


def osu_figures(name: str) -> Callable[[str, Path, int], Iterator[Figure]]:
    def read(output: str, _folder: Path, _ranks: int) -> Iterator[Figure]:
        for size, value, *_ in table_rows(output):
            if size in SIZES:
                yield name, int(size), "B", (size / value if "MB/s" in output else value) / 1e6

    return read


def hpcc_arguments(folder: Path, ranks: int) -> list[str]:
    text, rows = HPCC_SAMPLE.read_text(), 2 if ranks > 2 else 1
    for name, value in (("Ns", 500), ("Ps", rows), ("Qs", ranks // rows)):
        text = re.sub(rf"^\d+(?= +{name})", str(value), text, flags=re.MULTILINE)
    (folder / "hpccinf.txt").write_text(text)
    return []


def hpcc_figures(_output: str, folder: Path, ranks: int) -> Iterator[Figure]:
    text = (folder / "hpccoutf.txt").read_text()
    values = dict(re.findall(r"^(\w+)=(\S+)$", text, re.MULTILINE))
    require(values["Success"] == "1" and "FAILED" not in text, "HPCC's checks failed")
    require(values["CommWorldProcs"] == str(ranks), "the ranks did not form one job")
    for name, key in (("natural ring", "Naturally"), ("random ring", "Randomly")):
        yield name, 8, "B", float(values[f"{key}OrderedRingLatency_usec"]) / 1e6
        yield name, 2_000_000, "B", 2e-3 / float(values[f"{key}OrderedRingBandwidth_GBytes"])
    yield "RandomAccess, per update", 0, "", 1e-9 / float(values["MPIRandomAccess_GUPs"])
    yield "PTRANS, per MB", 0, "", 1e-3 / float(values["PTRANS_GBs"])
    yield "FFT, per Mflop", 0, "", 1e-3 / float(values["MPIFFT_Gflops"])


def lammps_arguments(folder: Path, ranks: int) -> list[str]:
    cells = round((ranks * 14) ** (1 / 3))  # of four atoms, so that a rank has about 60
    (folder / "input").write_text(LAMMPS_INPUT.replace("CELLS", str(cells)))
    return ["-in", "input", "-log", "none"]


def lammps_figures(output: str, _folder: Path, ranks: int) -> Iterator[Figure]:
    loops = re.findall(rf"Loop time of (\S+) on {ranks} procs .* with (\d+) atoms", output)
    require(loops, "the ranks did not form one job")
    energies = dict(re.findall(r"^ *(\d+) +(-[\d.]+) *$", output, re.MULTILINE))
    first, last = float(energies["0"]), float(energies[str(LAMMPS_STEPS)])
    require(math.isclose(first, last, rel_tol=0.01), "the energy was not conserved")
    yield "time step", int(loops[0][1]), "atoms", float(loops[0][0]) / LAMMPS_STEPS


def existing(**files: str | Path | None) -> dict[str, Path]:
    return {abi: Path(file) for abi, file in files.items() if file and Path(file).is_file()}


def all_programs() -> Iterator[Program]:
    folders = os.pathsep.join(str(launcher.parent) for launcher in launchers())
    everywhere: tuple[Place, ...] = (TWO, EIGHT, OVER_TCP)
    for name, tests, places in (
        (
            "MPI1",
            "PingPong Sendrecv Exchange Barrier Bcast Allreduce Allgather Alltoall",
            everywhere,
        ),
        ("NBC", "Ibcast_pure Iallreduce_pure Ialltoall_pure", (TWO,)),
        ("RMA", "Unidir_put Unidir_get Accumulate", (TWO,)),
    ):
        files = existing(mpich=shutil.which(f"IMB-{name}", path=folders))
        yield Program("IMB", files, imb_arguments(tests), imb_figures, places, "Intel MPI has it")

    files = existing(mpich=shutil.which("NPmpich2"), openmpi=shutil.which("NPopenmpi"))
    arguments = fixed(f"-n 100 -p 0 -l {SIZES[0]} -u {SIZES[-1]} -o np.out")
    advice = "Debian's netpipe-mpich2 and netpipe-openmpi have it"
    yield Program("NetPIPE", files, arguments, netpipe_figures, (TWO,), advice)

    osu = os.environ.get(OSU_VARIABLE)
    for name in ("latency", "bw", "bibw", "allreduce", "alltoall", "put_bw", "get_latency"):
        files = existing(
            **{abi: osu and f"{osu}/{abi}/osu_{name}" for abi in (MPICH_ABI, OPEN_MPI_ABI)}
        )
        counts = "-i 20 -x 4" if name.endswith("bw") else "-i 300 -x 30"
        arguments = fixed(f"-m {SIZES[0]}:{SIZES[-1]} {counts}")
        places = (TWO, EIGHT) if name == "allreduce" else (TWO,)
        advice = f"name its folder in {OSU_VARIABLE}"
        yield Program("OSU", files, arguments, osu_figures(f"osu_{name}"), places, advice)

    files = existing(openmpi=shutil.which("hpcc") if HPCC_SAMPLE.exists() else None)
    yield Program("HPCC", files, hpcc_arguments, hpcc_figures, (TWO, EIGHT), "Debian's hpcc has it")

    files = existing(openmpi=shutil.which("lmp"))
    advice = "Debian's lammps has it"
    yield Program("LAMMPS", files, lammps_arguments, lammps_figures, everywhere, advice)
