#!/usr/bin/python3
"""stranger.py ACTION ...: what another user of the host can try. It runs inside a testbed, whose
namespaces show it no socket, process or memory but those of the test's own jobs.

    take NAME...      listens under these abstract names
    clog NAME...      the same, with a full queue
    crowd             holds idle connections to every socket of the host's jobs, and rings doorbells
    pry VERSION PID   prints what it could get from those sockets, that process and shared memory

All but the last print "ready", and go on until their input ends.
"""

import ctypes
import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

IDLE_CONNECTIONS = 150
SSH_PORT, LISTENING = 22, "0A"


def rows(table: str) -> list[list[str]]:
    return [line.split() for line in Path("/proc", table).read_text().splitlines()[1:]]


def abstract_names(kind: socket.SocketKind) -> set[str]:
    named = [row for row in rows("net/unix") if row[-1].startswith("@")]
    return {"\0" + row[-1][1:] for row in named if int(row[4], 16) == kind}


def tcp_ports() -> set[int]:
    listeners = [row for row in rows("net/tcp") + rows("net/tcp6") if row[3] == LISTENING]
    return {int(row[1].split(":")[1], 16) for row in listeners} - {SSH_PORT}


def call(name: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.connect(name)
    return connection


def take(names: list[str], clogs: bool) -> Iterator[socket.socket]:
    for name in names:
        listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        listener.bind("\0" + name)
        listener.listen(0 if clogs else 100)
        if clogs:
            call("\0" + name).close()
        yield listener


def crowd() -> Iterator[socket.socket]:
    names, ports = abstract_names(socket.SOCK_SEQPACKET), tcp_ports()
    doorbells = abstract_names(socket.SOCK_DGRAM)
    assert names and ports and doorbells
    for _ in range(IDLE_CONNECTIONS):
        yield from (call(name) for name in names)
        yield from (socket.create_connection(("127.0.0.1", port)) for port in ports)
        for doorbell in doorbells:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
                sender.sendto(b"x" * 100, socket.MSG_DONTWAIT, doorbell)


def pry(version: str, pid: int) -> Iterator[str]:
    claim = struct.pack("16sii", version.encode(), 0, 0)
    for name in abstract_names(socket.SOCK_SEQPACKET):
        with call(name) as connection, suppress(OSError):
            connection.send(claim)
            if connection.recv(4096):
                yield "an answer"
    for path in [f"/proc/{pid}/environ", f"/proc/{pid}/fd"]:
        with suppress(PermissionError):
            os.close(os.open(path, os.O_RDONLY))
            yield os.path.basename(path)
    for row in rows("sysvipc/shm"):
        if ctypes.CDLL(None).shmat(int(row[1]), None, 0o10000) != -1:  # to read only
            yield "memory"


def main() -> None:
    action, *words = sys.argv[1:]
    if action == "pry":
        print(", ".join(sorted(set(pry(words[0], int(words[1]))))))
        return
    held = list(crowd() if action == "crowd" else take(words, action == "clog"))
    print("ready", len(held), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
