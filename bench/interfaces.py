"""Muster through its other interfaces: the same kernels, reaching the library in another way."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import mpis
import report
from mpis import MUSTER, Mpi
from results import Result

FOREIGN = (("MPICH ABI", "mpich", "libmpi.so.12"), ("Open MPI ABI", "ompi", "libmpi.so.40"))
MODULES = ("mpi", "mpi_f08")
THROUGH_FORTRAN = ("MPI_Send", "MPI_Recv", "MPI_Allreduce")


def interfaces(build: Path) -> Iterator[Mpi]:
    native = mpis.muster(build)
    yield native
    for name, abi, library in FOREIGN:
        yield replace(
            native, name=name, flags=(f"-I{build}/abi/{abi}", f"{build}/lib/muster/{abi}/{library}")
        )
    compiler = shutil.which("mpifort", path=build / "bin")
    renamed = [f"-D{name}={name.lower().replace('mpi', 'fortran')}" for name in THROUGH_FORTRAN]
    for module in MODULES if compiler else ():
        calls, source = build / "bench" / f"{module}.o", mpis.HERE / "through_fortran.F90"
        options = ["-O2", f"-DUSE_{module.upper()}", "-c", str(source), "-o", str(calls)]
        subprocess.run([str(compiler), *options], cwd=calls.parent, check=True)
        flags = (*renamed, str(calls), "-lmpi_fortran", *native.flags)
        yield replace(native, name=f"Fortran {module}", flags=flags)


def heading(title: str, names: Sequence[str]) -> str:
    return f"\n### {title}\n\n{report.head(['Case', 'Size', 'Native C', *names])}"


def row(result: Result, names: Sequence[str]) -> str:
    """Each one's time, and how far it is above native C."""
    cells = [result.case.name, result.case.size_text, report.time_of(result, MUSTER)]
    for name in names:
        cells.append(report.time_of(result, name))
        if name in result.medians and MUSTER in result.medians:
            cells[-1] += f" ({result.medians[name] / result.medians[MUSTER] - 1:+.0%})"
    return report.line(cells)
