"""What the benchmark times. A new case is a row here, and a kernel in the C tables."""

from collections.abc import Iterator
from dataclasses import dataclass

K = 1 << 10
M = 1 << 20
START = "start"  # timed from outside, as a whole job


@dataclass(frozen=True)
class Row:
    name: str
    sizes: tuple[int, ...] = (0,)
    kernel: str = ""  # when it differs from the name
    unit: str = "B"  # of the size; empty when there is none
    threaded: bool = False  # needs MPI_THREAD_MULTIPLE; the rows of a set agree on this


@dataclass(frozen=True)
class Set:
    """Cases that share a geometric mean."""

    name: str
    hosts: int
    ranks: tuple[int, ...]
    rows: tuple[Row, ...]
    language: str = "C"  # or one of those in languages.py


@dataclass(frozen=True)
class Case:
    row: Row
    size: int
    ranks: int
    hosts: int

    @property
    def kernel(self) -> str:
        return self.row.kernel or self.row.name

    @property
    def size_text(self) -> str:
        if self.row.unit != "B":
            return f"{self.size} {self.row.unit}" if self.row.unit else ""
        for factor, unit in ((M, "MiB"), (K, "KiB")):
            if self.size >= factor and self.size % factor == 0:
                return f"{self.size // factor} {unit}"
        return f"{self.size} B"


START_UP = (Row("start-up", kernel=START, unit=""),)
WHOLE = (8, 16 * K, M)  # every rank has one block
PER_RANK = (8, 4 * K, 256 * K)  # some rank has a block for each rank
ONE_HOST = (
    Row("latency", (8, 256, 4 * K, 32 * K, 256 * K, 4 * M)),
    Row("bandwidth", (16 * K, M, 16 * M), kernel="stream"),
    Row("message rate", (8, 256), kernel="stream"),
    Row("posted queue", (128, 4096), kernel="posted", unit="deep"),
    Row("unexpected queue", (128, 4096), kernel="unexpected", unit="deep"),
    Row("strided", (K, 64 * K, M)),
    Row("strided blocks", (64 * K,), kernel="blocks"),
    Row("struct", (K, 64 * K, M)),
    Row("barrier", unit=""),
    *(Row(name, WHOLE) for name in ("bcast", "reduce", "allreduce", "scan")),
    *(
        Row(name, PER_RANK)
        for name in ("gather", "scatter", "allgather", "alltoall", "reduce_scatter")
    ),
)
NONBLOCKING = (
    Row("ibarrier", unit=""),
    *(Row(name, WHOLE) for name in ("ibcast", "ireduce", "iallreduce")),
    *(Row(name, PER_RANK) for name in ("iallgather", "ialltoall")),
)
THREADS = (
    Row("latency, one thread", (8, 32 * K), kernel="latency", threaded=True),
    Row("message rate, one thread", (8,), kernel="stream", threaded=True),
    Row("message rate, two threads", (8, 256), kernel="two_streams", threaded=True),
)
PIECES = (8, 256, 4 * K, 256 * K)  # of a file, which the ranks' views interleave
FILES = (
    Row("collective write", PIECES, kernel="file_write"),
    Row("collective read", PIECES, kernel="file_read"),
    Row("open and close", kernel="file_open", unit=""),
)
TWO_HOSTS = (
    Row("latency", (8, 4 * K, 64 * K, M)),
    Row("bandwidth", (64 * K, 4 * M), kernel="stream"),
    Row("message rate", (8, 256), kernel="stream"),
    Row("barrier", unit=""),
    Row("bcast", WHOLE),
    Row("allreduce", WHOLE),
    Row("alltoall", PER_RANK),
)
ONE_SIDED = tuple(
    Row(f"{name}, {window} window", sizes, kernel=f"{kernel}_{window}")
    for window in ("allocated", "created", "dynamic")
    for name, kernel, sizes in (
        ("put", "put", WHOLE),
        ("put rate", "burst", (8,)),
        ("get", "get", WHOLE),
        ("accumulate", "accumulate", WHOLE),
        ("fetch and add", "fetch_and_add", (8,)),
        ("compare and swap", "compare_and_swap", (8,)),
        ("lock", "lock", (8,)),
        ("fence", "fence", (8, M)),
        ("post and start", "post_start", (8, M)),
        ("creation", "make", (M,)),
    )
)
# Timed through Fortran and the foreign ABIs, beside native C, and on no peer.
INTERFACES = Set(
    "One host, Muster's interfaces",
    1,
    (2,),
    (
        Row("latency by interface", (8, 4 * K, M), kernel="latency"),
        Row("allreduce by interface", WHOLE, kernel="allreduce"),
    ),
)
PYTHON = tuple(Row(f"Python {name}", WHOLE, kernel=name) for name in ("latency", "allreduce"))
JAVA = tuple(
    Row(f"Java {name}, {buffer}", WHOLE, kernel=name + suffix)
    for name in ("latency", "allreduce")
    for buffer, suffix in (("direct buffer", ""), ("array", "_array"))
)

SETS = (
    Set("Start-up", 1, (2, 16, 64), START_UP),
    Set("One host, 2 ranks", 1, (2,), ONE_HOST),
    Set("One host, 8 ranks", 1, (8,), ONE_HOST),
    Set("One host, nonblocking collectives", 1, (2, 8), NONBLOCKING),
    Set("One host, MPI_THREAD_MULTIPLE", 1, (2,), THREADS),
    Set("One host, one-sided", 1, (2,), ONE_SIDED),
    Set("One host, files", 1, (2, 8), FILES),
    INTERFACES,
    Set("One host, spawning", 1, (2,), (Row("spawn", (1, 4), unit="children"),)),
    Set("One host, Java", 1, (2,), JAVA, "Java"),
    Set("One host, Python", 1, (2,), PYTHON, "Python"),
    Set("Two hosts, start-up", 2, (2,), START_UP),
    Set("Two hosts, TCP", 2, (2,), TWO_HOSTS),
    Set("Two hosts, nonblocking collectives", 2, (2,), NONBLOCKING),
    Set("Two hosts, one-sided", 2, (2,), ONE_SIDED),
)


def cases_of(group: Set) -> Iterator[Case]:
    for ranks in group.ranks:
        for row in group.rows:
            for size in row.sizes:
                yield Case(row, size, ranks, group.hosts)
