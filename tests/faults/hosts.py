"""Looks into the hosts of the test's own testbed, each through its own /proc."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

TESTBED = Path(os.environ["TESTBED_DIR"])
USER = (TESTBED / "home/tbuser").stat().st_uid
NAMES = ["tb0", *(TESTBED / "nodes").read_text().strip().split(",")]


def root_of(host: str) -> Path:
    return Path("/proc", (TESTBED / host / "pid").read_text().strip(), "root")


@dataclass(frozen=True)
class Process:
    host: str
    pid: int
    parent: int
    name: str

    def folder(self) -> Path:
        return root_of(self.host) / "proc" / str(self.pid)

    def variable(self, name: str) -> str | None:
        with suppress(OSError):
            for entry in (self.folder() / "environ").read_text().split("\0"):
                if entry.startswith(f"{name}="):
                    return entry.partition("=")[2]
        return None

    def kill(self, number: signal.Signals) -> bool:
        try:
            folder = os.open(self.folder(), os.O_DIRECTORY)
            try:
                signal.pidfd_send_signal(folder, number)
            finally:
                os.close(folder)
        except (FileNotFoundError, ProcessLookupError):
            return False
        return True


def _processes_on(host: str) -> Iterator[Process]:
    for folder in (root_of(host) / "proc").glob("[0-9]*"):
        with suppress(OSError):
            lines = (folder / "status").read_text().splitlines()
            status = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
            if int(status["Uid"].split()[0]) == USER and status["State"][0] not in "ZX":
                yield Process(host, int(folder.name), int(status["PPid"]), status["Name"])


def processes() -> set[Process]:
    """The user's. A host that was cut off keeps its sshd, which is not the job's."""
    return {each for host in NAMES for each in _processes_on(host) if each.name != "sshd"}


def temporary_files(roots: list[Path]) -> list[Path]:
    found = []
    for root in roots:
        for path in [*(root / "tmp").iterdir(), *(root / "dev/shm").iterdir()]:
            with suppress(OSError):
                if path.lstat().st_uid == USER:
                    found.append(path)
    return found


def testbed(*arguments: str) -> None:
    subprocess.run([Path(__file__).parent.parent / "cluster/testbed", *arguments], check=True)


def cut(host: str) -> None:
    testbed("link", host, "down")


def mend(host: str) -> None:
    testbed("link", host, "up")
    for name in NAMES:  # or they would go on believing that it cannot be reached
        testbed("on", name, "ip", "neighbour", "flush", "all")
