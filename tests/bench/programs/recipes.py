"""recipes.py FOLDER: what each recipe of docs/logging.md gains, from scripts/recipes.sh's programs.

`PROGRAM RECIPE standard|fastclock` answers each line with the ns that one operation takes.
`PROGRAM RECIPE show` does one with fastclock, on the tests' clock, and prints what came of it.
"""

import os
import pathlib
import statistics
import subprocess
import sys

from rows import Figure, verdict
from turns import Worker, ratios, take_turns

STARTS = 5
# The program, the recipe, what one operation is, and the target for its ratio if there is one.
RECIPES = (
    ("cpp", "text", "the time as text, against Quill's formatter on our read", 0.45),
    ("cpp", "line", "a hand-written C line", 0.35),
    ("cpp", "quill", "a Quill statement, in the calling thread", None),
    ("cpp", "spdlog", "a spdlog line", None),
    ("cpp", "opentelemetry", "an OpenTelemetry C++ span", None),
    ("go", "zerolog", "a zerolog line", 0.65),
    ("go", "zap", "a zap line", 0.9),
    ("java", "log4j", "a Log4j2 line", None),
    ("java", "micrometer", "a Micrometer timer's sample", None),
    ("java", "agrona", "Agrona's EpochNanoClock", None),
    ("rust", "tracing", "a tracing event", None),
    ("rust", "chrono", "chrono's Utc::now", None),
    ("rust", "jiff", "jiff's Timestamp::now", None),
    ("python", "logging", "a line of Python's logging", None),
)


def measure(program: pathlib.Path, recipe: str, what: str, target: float | None) -> None:
    without, ratio = Figure(), Figure()
    for _ in range(STARTS):
        with Worker(str(program), recipe, "standard") as standard:
            with Worker(str(program), recipe, "fastclock") as ours:
                theirs_ns, ours_ns = take_turns(standard.timer(""), ours.timer(""), rounds=40)
        without.add([statistics.median(theirs_ns)])
        ratio.add(ratios(ours_ns, theirs_ns))
    judged = f"target {target} {verdict(ratio.value <= target)}" if target else ""
    print(f"  {what:<58} {without.value:7.0f} ns  x {ratio:.2f} {judged}")


def main() -> None:
    folder = pathlib.Path(sys.argv[1])
    if (folder / "cpp").exists():
        subprocess.run([folder / "cpp", "quill", "agreement"], check=True)
    # The CPUs of a shared machine differ in speed from moment to moment.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("  Without fastclock, and the ratio with it:")
    for language, recipe, what, target in RECIPES:
        if (folder / language).exists():
            measure(folder / language, recipe, what, target)


if __name__ == "__main__":
    main()
