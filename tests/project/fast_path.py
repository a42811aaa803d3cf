"""fast_path.py COUNT: checks that many functions in `objdump -dr` output.

Each may leave by a jump to the slow path, which the object file has as a relocation.
It may not call, lock, enter the kernel, or have a cycle among its own jumps.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter

FORBIDDEN = re.compile(r"call|bl\b|blr|lock|xchg.*\(|syscall|svc|lda?xr|cas|ldadd|swp")
NO_FALL_THROUGH = re.compile(r"(jmp|ret|b)\b(?!\.)")
JUMP = re.compile(r"(j\w+|b|b\.\w+|cbn?z|tbn?z)\s.*?\b([0-9a-f]+) <")


def fault_in(listing: str) -> str:
    code = re.findall(r"^ *([0-9a-f]+):\t(.*)(\n\s+\w+: R_.*)?", listing, re.M)
    successors: dict[str, set[str]] = {address: set() for address, _, _ in code}
    for index, (address, text, relocation) in enumerate(code):
        if FORBIDDEN.match(text):
            return text
        if jump := JUMP.match(text):
            if not relocation:
                successors[address].add(jump[2])
            elif "fastclock_slow_" not in relocation:
                return text
        if not NO_FALL_THROUGH.match(text) and index + 1 < len(code):
            successors[address].add(code[index + 1][0])
    try:
        TopologicalSorter(successors).prepare()
    except CycleError as cycle:
        return f"a loop through {cycle.args[1]}"
    return "" if any(text.startswith("ret") for _, text, _ in code) else "no return"


functions = re.findall(r"<(read_\w+)>:\n(.*?)(?:\n\n|\Z)", sys.stdin.read(), re.S)
assert len(functions) == int(sys.argv[1]), f"found {len(functions)} functions"
for name, body in functions:
    if fault := fault_in(body):
        sys.exit(f"{name}: {fault}")
