"""Finds the MPIs on this machine, builds the benchmark for each, and knows how to start them."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cases import FABRIC, MEMORY, TCP

PEERS_VARIABLE = "BENCH_PEERS"
LIBFABRIC_VARIABLE = "BENCH_LIBFABRIC"
MUSTER = "Muster"
TUNED = "Open MPI 5 tuned"
EXPECTED = ("Open MPI 4", "Open MPI 5", TUNED, "MPICH 4", "MPICH 5", "Intel MPI")

HERE = Path(__file__).resolve().parent
FLOOR_SOURCES = [HERE / "floor_main.c", HERE / "serve.c"]
MPI_SOURCES = [HERE / "mpi_main.c", *sorted(set(HERE.glob("*.c")) - set(HERE.glob("*_main.c")))]
TUNING = "--mca pml ob1 --mca btl sm,self --mca smsc ^cma --mca coll_xhc_priority 90"
OPEN_MPI_FABRIC = (
    "-x FI_PROVIDER=tcp --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include tcp,tcp;ofi_rxm"
)


@dataclass(frozen=True)
class Mpi:
    name: str
    prefix: Path
    flags: tuple[str, ...]  # that compile and link a program
    one_host: tuple[str, ...]  # the command, up to the rank count
    over_tcp: tuple[str, ...]  # the same, up to the list of hosts; empty if it takes no part
    over_fabric: tuple[str, ...]  # the same, through libfabric's TCP provider

    def _command(self, network: str) -> tuple[str, ...]:
        return {MEMORY: self.one_host, TCP: self.over_tcp, FABRIC: self.over_fabric}[network]

    def speaks(self, network: str) -> bool:
        return bool(self._command(network))

    def launcher(self, network: str, ranks: int, hosts: Sequence[str]) -> list[str]:
        """Ranks are dealt out to the hosts in turn."""
        return [*self._command(network), *([",".join(hosts)] if hosts else []), "-n", str(ranks)]


def output_of(*command: str | Path) -> str:
    """Empty when the command is missing or fails."""
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return result.stdout


def flags_of(launcher: Path, query: str) -> tuple[str, ...]:
    """The flags of the compiler wrapper beside a launcher, without its choice of compiler."""
    wrapper = launcher.with_name(launcher.name.replace("mpiexec", "mpicc"))
    return tuple(shlex.split(output_of(wrapper, query))[1:])


def muster(build: Path) -> Mpi:
    launcher = build / "bin" / "mpiexec"
    tcp = (str(launcher), "--map-by", "node", "--oversubscribe", "--host")
    folder = os.environ.get(LIBFABRIC_VARIABLE)
    library = (f"LD_LIBRARY_PATH={folder}",) if folder else ()
    fabric = ("env", *library, "MUSTER_NET=ofi", "FI_PROVIDER=tcp", *tcp)
    return Mpi(MUSTER, build, flags_of(launcher, "-show"), (str(launcher),), tcp, fabric)


def open_mpi(launcher: Path, major: str) -> Iterator[Mpi]:
    command: tuple[str, ...] = (str(launcher), "--allow-run-as-root", "--oversubscribe")
    # Debian's settings forbid the only one-sided component of version 4 that works over TCP.
    hosts = ("--mca", "osc", "^ucx", "--map-by", "node", "--host")
    memory = "vader" if major == "4" else "sm"
    tcp = (*command, *f"--mca pml ob1 --mca btl tcp,{memory},self".split(), *hosts)
    fabric = (*command, *OPEN_MPI_FABRIC.split(), *hosts)
    # It reaches spawned processes over TCP, and one-host jobs may have only the loopback.
    command = (*command, "--mca", "btl_tcp_if_include", "lo")
    flags = flags_of(launcher, "--showme")
    mpi = Mpi(f"Open MPI {major}", launcher.parents[1], flags, command, tcp, fabric)
    yield mpi
    if major == "5":
        tuned = (*command, *TUNING.split())
        yield replace(mpi, name=TUNED, one_host=tuned, over_tcp=(), over_fabric=())


def mpich(launcher: Path, major: str) -> Mpi:
    tcp = ("env", "UCX_TLS=tcp,self", "FI_PROVIDER=tcp", str(launcher), "-hosts")
    has_fabric = re.search(r"Device:.*ofi", output_of(launcher.with_name("mpichversion")))
    fabric = ("env", "MPIR_CVAR_CH4_NETMOD=ofi", *tcp) if has_fabric else ()
    prefix, flags = launcher.parents[1], flags_of(launcher, "-show")
    if flags and (prefix / "lib/libmpi.so.12").exists():  # conda's wrapper sets no search path
        flags = (*flags, f"-Wl,-rpath,{prefix}/lib")
    return Mpi(f"MPICH {major}", prefix, flags, (str(launcher),), tcp, fabric)


def intel_mpi(launcher: Path, others: Sequence[Mpi]) -> Mpi:
    """Its run-time package has no header, but it has the ABI of MPICH, whose header serves."""
    prefix = launcher.parents[1]
    flags = flags_of(launcher, "-show")
    theirs = next((mpi.flags for mpi in others if mpi.name.startswith("MPICH")), ())
    if theirs and not flags:
        headers = (flag for flag in theirs if flag.startswith("-I"))
        flags = (*headers, f"{prefix}/lib/libmpi.so.12", f"-Wl,-rpath,{prefix}/lib")
    command = ("env", f"I_MPI_ROOT={prefix}", f"FI_PROVIDER_PATH={prefix}/lib")
    shm = (*command, "I_MPI_FABRICS=shm", str(launcher))
    tcp = (
        *command,
        "I_MPI_FABRICS=shm:ofi",
        "FI_PROVIDER=tcp",
        str(launcher),
        "-ppn",
        "1",
        "-hosts",
    )
    return Mpi("Intel MPI", prefix, flags, shm, tcp, tcp)


def launchers() -> Iterator[Path]:
    prefixes = filter(None, os.environ.get(PEERS_VARIABLE, "").split(":"))
    folders = [Path(prefix) / "bin" for prefix in prefixes] + list(map(Path, os.get_exec_path()))
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        for name in ("mpiexec.openmpi", "mpiexec.mpich", "mpiexec"):
            if os.access(folder / name, os.X_OK):
                yield folder / name


def find_peers() -> list[Mpi]:
    """The first of each name that has what it takes to build a program."""
    found: list[Mpi] = []
    versions = {launcher: output_of(launcher, "--version") for launcher in launchers()}
    for launcher, version in versions.items():
        if match := re.search(r"\((?:Open MPI|OpenRTE)\) (\d+)", version):
            found += open_mpi(launcher, match[1])
        elif match := re.search(r"HYDRA build details:\s+Version:\s+(\d+)", version):
            found.append(mpich(launcher, match[1]))
    for launcher, version in versions.items():
        if "Intel(R) MPI" in version:
            found.append(intel_mpi(launcher, found))
    first = {mpi.name: mpi for mpi in reversed(found) if mpi.flags}
    return sorted(first.values(), key=lambda mpi: mpi.name)


def compile_program(program: Path, sources: Sequence[Path], flags: Sequence[str]) -> Path:
    """Every program gets the same compiler and optimisation. One that is up to date is kept."""
    command = ["cc", "-O2", "-g", "-D_GNU_SOURCE", "-o", str(program), *map(str, sources), *flags]
    record = program.with_suffix(".command")
    state = f"{command} {max(source.stat().st_mtime for source in HERE.glob('*.[chF]*'))}"
    if not (program.exists() and record.exists() and record.read_text() == state):
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(command, check=True, capture_output=True, text=True)
        record.write_text(state)
    return program
