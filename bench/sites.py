"""Where jobs run: this machine, or two hosts of the tests' cluster."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TESTBED = Path(__file__).resolve().parents[1] / "tests/cluster/testbed"


class Unavailable(Exception):
    """Says why a site cannot be had."""


@dataclass(frozen=True)
class Site:
    hosts: tuple[str, ...]  # empty for this machine
    entries: tuple[tuple[str, ...], ...]  # for each host, what goes before a command to run there
    remark: str = ""


def this_machine() -> Site:
    """In a network namespace, peers find no interface to probe and no name server to wait for."""
    isolate = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    if subprocess.run([*isolate, "true"], capture_output=True, check=False).returncode == 0:
        return Site((), (isolate,))
    return Site((), ((),), "Jobs ran outside a network namespace, which takes root.")


@contextmanager
def two_hosts(shared_folders: Sequence[Path]) -> Iterator[Site]:
    testbed = ("env", f"TESTBED_NAME=bench{os.getpid()}", str(TESTBED))
    environment = os.environ | {"TESTBED_SHARE": " ".join(map(str, shared_folders))}
    if os.geteuid() != 0:
        raise Unavailable("the test cluster needs root")
    try:
        command = [*testbed, "up", "1", "ssh"]
        up = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if up.returncode != 0:
            raise Unavailable(up.stderr.strip())
        hosts = ("tb0", "tb1")
        yield Site(hosts, tuple((*testbed, "on", host) for host in hosts))
    finally:
        subprocess.run([*testbed, "down"], check=True)
