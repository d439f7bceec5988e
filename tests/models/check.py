#!/usr/bin/env python3
"""Checks a model with Spin, in the current folder: it must hold, and fail with each of its flaws.

Two kinds of line in the model's opening comment define macros for it:

    Order: NAME FILE FUNCTION OPERATION WORD
        The memory order of the atomic_OPERATION on WORD in that function of src/FILE. So the model
        follows the code. Making this order relaxed is one of the flaws.
    Flaw: NAME
        True in the run that has this flaw.
"""

import re
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]


def order_in_code(file: str, function: str, operation: str, word: str) -> str:
    """The strongest, where the function also takes a relaxed first look."""
    source = (SOURCES / file).read_text()
    body = re.search(rf"^\w[^;{{}}\n]*\b{function}\([^;{{]*\{{\n.*?^\}}", source, re.M | re.S)
    call = rf"atomic_{operation}(_explicit)?\((?=[^;]*{word})(?:[^;]*?memory_order_(\w+))?"
    orders: list[str] = [
        order if explicit or operation == "thread_fence" else "seq_cst"
        for explicit, order in re.findall(call, body[0] if body else "")
    ]
    if not orders:
        sys.exit(f"{function} in src/{file} has no atomic_{operation} on {word}: update the model")
    return max(orders, key=ORDERS.index).upper()


def build(model: Path) -> list[str]:
    """Compiles the verifier, and returns the names of the flaws that it can put in."""
    flaws, macros = [], []
    for kind, text in re.findall(r"^ \* (Order|Flaw): ([\w/. ]*\w)", model.read_text(), re.M):
        name, *place = text.split()
        flaws.append(f"{name} relaxed" if kind == "Order" else name)
        choice = f" -> RELAXED : {order_in_code(*place)}" if kind == "Order" else ""
        macros.append(f"#define {name} (flaw == {len(flaws)}{choice})\n")
    Path("model.pml").write_text("".join(macros) + f'#include "{model}"\n')
    subprocess.run(["spin", "-a", "model.pml"], check=True)
    subprocess.run(["cc", "-w", "-DSAFETY", "-DNOBOUNDCHECK", "pan.c", "-o", "pan"], check=True)
    return flaws


def search(flaw: int) -> str:
    command = ["./pan", "-E", "-n", "-w20", "-m100000"]
    return subprocess.run(command, env={"FLAW": str(flaw)}, capture_output=True, text=True).stdout


def main() -> None:
    model = Path(sys.argv[1]).resolve()
    flaws = build(model)
    report = search(0)
    states = re.search(r"(\S+) states, stored", report)
    if "errors: 0" not in report or re.search("too small|not completed", report) or not states:
        sys.exit(f"{model.name} does not hold:\n{report}")
    unnoticed = [
        name for number, name in enumerate(flaws, 1) if "assertion violated" not in search(number)
    ]
    if unnoticed:
        sys.exit(f"{model.name} does not notice: {', '.join(unnoticed)}")
    print(f"{model.name} holds in {states[1]} states, and fails with each of {len(flaws)} flaws")


if __name__ == "__main__":
    main()
