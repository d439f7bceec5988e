"""What an entry point tells --check and --profile (src/tool/watch.h), read off its row."""

from __future__ import annotations

from .model import Direction, Parameter, Row
from .syntax import references

# A call that takes none of these neither communicates nor waits.
_COMMUNICATING = {
    "comm",
    "intracomm",
    "topology_comm",
    "request",
    "optional_request",
    "message",
    "window",
    "file",
    "closed_file",
}
_COMMUNICATORS = {"comm", "intracomm", "topology_comm"}
_MADE_TOGETHER = {"comm", "window", "file"}
_BLOCKS = {"block", "blocks", "typed_blocks"}
_OPERANDS = {"operands", "scattered_operands"}
_FLOWS = {
    "MPI_Bcast": "FLOW_BROADCAST",
    "MPI_Gather": "FLOW_GATHER",
    "MPI_Gatherv": "FLOW_GATHER",
    "MPI_Allgather": "FLOW_ALLGATHER",
    "MPI_Allgatherv": "FLOW_ALLGATHER",
}


def is_watched(row: Row) -> bool:
    is_local = "anytime" in row.options or "returns" in row.options
    return not is_local and any(p.kind.name in _COMMUNICATING for p in row.parameters)


def _find(row: Row, kinds: set[str], *directions: Direction) -> Parameter | None:
    wanted = directions or tuple(Direction)
    return next((p for p in row.parameters if p.kind.name in kinds and p.direction in wanted), None)


def _data(buffer: Parameter) -> str:
    count, datatype = (name for _, name in references(buffer.arguments))
    return f"@{count}, find_datatype(@{datatype})"


def _collective(row: Row) -> str | None:
    """The members of a struct collective, if every rank of a communicator makes this call."""
    comm = _find(row, _COMMUNICATORS, Direction.IN)
    if not comm:
        return None
    if "collective" not in row.options:
        if not _find(row, _MADE_TOGETHER, Direction.OUT) or row.name == "MPI_Comm_create_group":
            return None
        blocks = "false" if _find(row, {"request"}) else "true"
        return f"{comm.name}, .blocks = {blocks}"
    members = [comm.name, ".blocks = !@form"]
    if _find(row, {"root"}):
        members.append(".has_root = true, root")
    if operands := _find(row, _OPERANDS):
        members.append(f".operands = &{operands.name}")
    if sent := _find(row, _BLOCKS, Direction.IN, Direction.INOUT):
        members.append(f".sent = &{sent.name}")
    if received := _find(row, _BLOCKS, Direction.OUT, Direction.INOUT):
        members.append(f".received = &{received.name}")
    if _find(row, _BLOCKS - {"block"}):
        members.append(".varies = true")
    if comm.kind.name == "topology_comm":
        members.append(f".neighbors = neighbors_of({comm.name})")
    if row.name in _FLOWS:
        members.append(f".flow = {_FLOWS[row.name]}")
    return ", ".join(members)


def steps_before(row: Row) -> list[str]:
    """In the language of the table's steps. They run once the arguments have been checked."""
    steps = []
    sent = _find(row, {"buffer"}, Direction.IN, Direction.INOUT)
    received = _find(row, {"buffer"}, Direction.OUT, Direction.INOUT)
    if sent and (destination := _find(row, {"destination"})):
        steps.append(f"watch_send(&visit, {_data(sent)}, &{destination.name})")
    if received and (source := _find(row, {"source"})):
        steps.append(f"watch_receive(&visit, {_data(received)}, &{source.name})")
    if target := _find(row, {"target"}):
        name = target.name
        size = f"{name}.type ? {name}.count * {name}.type->size : 0"
        steps.append(f"watch_access(&visit, win->context, {name}.rank, {size})")
    if members := _collective(row):
        steps.append(f"watch_collective(&visit, &(struct collective){{{members}}})")
    return steps


def steps_after(row: Row) -> list[str]:
    """These run only if the call has succeeded."""
    if "collective" in row.options:
        return ["watch_request(&visit, &form.request)"]
    if row.name == "MPI_Start":
        return ["watch_restart(&visit, request)"]
    if row.name == "MPI_Startall":
        each = "watch_restart(&visit, find_request(@array_of_requests[i]))"
        return [f"for (int i = 0; i < count; i++) {each}"]
    if request := _find(row, {"request"}, Direction.OUT):
        return [f"watch_request(&visit, &{request.name})"]
    if _find(row, {"source"}) and _find(row, {"buffer"}):
        return ["watch_received(&visit, &status)"]
    return []
