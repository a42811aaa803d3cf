"""fast_path.py COUNT: checks that many functions in `objdump -dr` output.

Up to where it leaves for the slow path, none may call, lock, enter the kernel or loop.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter

FORBIDDEN = re.compile(r"call|bl\b|blr|lock|xchg.*\(|syscall|svc|lda?xr|cas|ldadd|swp")
NO_FALL_THROUGH = re.compile(r"(jmp|ret|b)\b(?!\.)")
SLOW_PATH = re.compile(r"fastclock_(missed_|snapshot_refresh)")
JUMP = re.compile(r"(j\w+|b|b\.\w+|cbn?z|tbn?z)\s.*?\b([0-9a-f]+) <")


def fault_in(listing: str) -> str:
    code = re.findall(r"^ *([0-9a-f]+):\t(.*)(\n\s+\w+: R_.*)?", listing, re.M)
    successors: dict[str, set[str]] = {address: set() for address, _, _ in code}
    for index, (address, text, relocation) in enumerate(code):
        if SLOW_PATH.search(relocation):
            continue
        jump = JUMP.match(text)
        if FORBIDDEN.match(text) or (jump and relocation):
            return str(text)
        if jump:
            successors[address].add(jump[2])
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
