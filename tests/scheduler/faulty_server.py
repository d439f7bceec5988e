#!/usr/bin/env python3
"""faulty_server.py FAULT COMMAND...: stands between one rank and its real PMI server.

PMI-2 has the fault. PMI-1 is passed on, but with short values, and each command is appended to
the file commands.RANK.
"""

import os
import re
import socket
import subprocess
import sys
from typing import BinaryIO

ACCEPTED = b"cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0\n"
ANSWERS = {
    "refuses": b"cmd=response_to_init rc=-1 pmi_version=1 pmi_subversion=1\n",
    "is-silent": b"",
    "says-alone": ACCEPTED,
    "babbles": ACCEPTED,
}
VALUE_LIMIT = 32


def mistreat(fault: str, rank: socket.socket, requests: BinaryIO) -> None:
    rank.sendall(ANSWERS[fault])
    if ANSWERS[fault] == ACCEPTED:
        requests.read(int(requests.read(6)))
        body = b"cmd=fullinit-response;rc=0;rank=0;size=1;appnum=0;"
        rank.sendall(b"what is this?\n" if fault == "babbles" else b"%-6d%s" % (len(body), body))


def serve(fault: str, rank: socket.socket, server: socket.socket, log: BinaryIO) -> None:
    requests, answers = rank.makefile("rb"), server.makefile("rb")
    while line := requests.readline():
        log.write(line)
        if b"pmi_version=2" in line:
            mistreat(fault, rank, requests)
        elif len(line.partition(b" value=")[2]) > VALUE_LIMIT:
            rank.sendall(b"cmd=put_result rc=-1\n")
        else:
            server.sendall(line)
            answer = answers.readline()
            rank.sendall(re.sub(rb"vallen_max=\d+", b"vallen_max=%d" % VALUE_LIMIT, answer))


def main() -> int:
    server = socket.socket(fileno=int(os.environ["PMI_FD"]))
    ours, theirs = socket.socketpair()
    environment = os.environ | {"PMI_FD": str(theirs.fileno())}
    with subprocess.Popen(sys.argv[2:], env=environment, pass_fds=[theirs.fileno()]) as child:
        theirs.close()
        with open(f"commands.{os.environ['PMI_RANK']}", "wb") as log:
            serve(sys.argv[1], ours, server, log)
    return child.returncode


if __name__ == "__main__":
    sys.exit(main())
