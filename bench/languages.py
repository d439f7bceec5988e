"""The command that runs the benchmark's Java or Python program on an MPI, where one can."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mpis import HERE, MUSTER, Mpi, output_of

JAR_VARIABLE = "BENCH_OPEN_MPI_4_JAR"  # Debian has the C side of this binding, but no jar
SYSTEM_PYTHON = Path("/usr/bin/python3")

Command = tuple[str, ...]  # empty when the MPI cannot take part


def java(mpi: Mpi, folder: Path) -> Command:
    given = os.environ.get(JAR_VARIABLE) if mpi.name == "Open MPI 4" else None
    jar = Path(given) if given else mpi.prefix / "lib/mpi.jar"
    if not jar.exists():
        return ()
    classes = folder / f"java-{mpi.name.lower().replace(' ', '-')}"
    subprocess.run(["javac", "-cp", jar, "-d", classes, HERE / "Serve.java"], check=True)
    return ("java", "-cp", f"{jar}:{classes}", "Serve")


def has_mpi4py(python: Path) -> bool:
    return bool(output_of(python, "-c", "import mpi4py; print(mpi4py.__version__)"))


def python(mpi: Mpi, _folder: Path) -> Command:
    """Debian's mpi4py, which has Open MPI's ABI; for another ABI, the one in the peer's folder."""
    program, own = str(HERE / "serve_python.py"), mpi.prefix / "bin/python3"
    if (mpi.name == MUSTER or mpi.name.startswith("Open MPI")) and has_mpi4py(SYSTEM_PYTHON):
        return ("env", f"LD_LIBRARY_PATH={mpi.prefix}/lib", str(SYSTEM_PYTHON), program)
    return (str(own), program) if own != SYSTEM_PYTHON and has_mpi4py(own) else ()


def commands(language: str, contenders: Sequence[Mpi], folder: Path) -> dict[Mpi, Command]:
    """Those of the contenders that can take part; none if Muster cannot."""
    command_for = {"Java": java, "Python": python}[language]
    found = {mpi: command for mpi in contenders if (command := command_for(mpi, folder))}
    return found if any(mpi.name == MUSTER for mpi in found) else {}
