"""recipes.py FOLDER [RECIPE]...: what each part of docs/logging.md gains.

FOLDER has the programs that scripts/recipes.sh builds.

`PROGRAM RECIPE standard|fastclock` answers each line with the ns that one operation takes.
`PROGRAM RECIPE show` does one with fastclock, on the mock clock, and prints what came of it.
"""

import os
import pathlib
import statistics
import subprocess
import sys

from rows import Figure, verdict
from turns import Worker, ratios, take_turns

STARTS = 4
# The program, the recipe, what one operation is, and the target for its ratio if there is one.
RECIPES = (
    ("cpp", "text", "the time as text, against Quill's formatter on our read", 0.45),
    ("cpp", "line", "a hand-written C line", 0.35),
    ("cpp", "quill", "a Quill statement, in the calling thread", 1.25),
    ("cpp", "spdlog", "a spdlog line: its default pattern", 1),
    ("cpp", "spdlog-nano", "  RFC 3339 in nanoseconds", 0.46),
    ("cpp", "spdlog-buffered", "  the same, to a file", 1),
    ("cpp", "spdlog-flushed", "  the same, flushed at each line", None),
    ("cpp", "spdlog-other", "  a pattern that is left to spdlog", 1),
    ("cpp", "opentelemetry", "an OpenTelemetry C++ span", None),
    ("go", "zerolog", "a zerolog line: its default, RFC3339", 1),
    ("go", "zerolog-nano", "  RFC3339Nano", 0.65),
    ("go", "zerolog-milli", "  RFC 3339 in milliseconds", 1),
    ("go", "zerolog-other", "  a layout that is left to zerolog", 1),
    ("go", "zap", "a zap line: its default, a number", 1),
    ("go", "zap-iso", "  ISO8601", 1),
    ("go", "zap-nano", "  RFC3339Nano", 0.85),
    ("java", "log4j", "a Log4j2 line: %d", 1),
    ("java", "log4j-nano", "  RFC 3339 in nanoseconds", 1),
    ("java", "micrometer", "a Micrometer timer's sample", None),
    ("java", "agrona", "Agrona's EpochNanoClock", None),
    ("rust", "tracing", "a tracing event: its default timer", 1),
    ("rust", "tracing-local", "  local milliseconds, against ChronoLocal", 0.45),
    ("rust", "chrono", "chrono's Utc::now", None),
    ("rust", "jiff", "jiff's Timestamp::now", None),
    ("python", "logging", "a line of Python's logging: its default", 0.82),
    ("python", "logging-iso", "  ISO 8601 with the offset", 1),
    ("python", "structlog", "a structlog line: its default layout", 1),
    ("python", "structlog-utc", "  ISO 8601 in UTC", 0.75),
    ("python", "structlog-zone", "  ISO 8601 in a named zone", 0.8),
)


def measure(
    program: pathlib.Path, recipe: str, what: str, target: float | None, *settings: str
) -> None:
    without, ratio, alone = Figure(), Figure(), Figure()
    command = (str(program), recipe)
    for _ in range(STARTS):
        with (
            Worker(*command, "standard") as standard,
            Worker("env", *settings, *command, "fastclock") as ours,
            Worker("env", "FASTCLOCK_SEGMENT=/nonexistent", *command, "fastclock") as no_daemon,
        ):
            timers = (worker.timer("") for worker in (standard, ours, no_daemon))
            theirs_ns, ours_ns, alone_ns = take_turns(*timers, rounds=20)
        without.add([statistics.median(theirs_ns)])
        ratio.add(ratios(ours_ns, theirs_ns))
        alone.add(ratios(alone_ns, theirs_ns))
    judged = f"target {target} {verdict(ratio.value <= target)}" if target else ""
    print(f"  {what:<58} {without.value:7.0f} ns  x {alone:.2f}  x {ratio:.2f} {judged}")


def main() -> None:
    folder = pathlib.Path(sys.argv[1])
    if (folder / "cpp").exists():
        subprocess.run([folder / "cpp", "quill", "agreement"], check=True)
    # The CPUs of a shared machine differ in speed from moment to moment.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("  Without fastclock; the ratio with it and no daemon; and with the daemon too:")
    for language, recipe, what, target in RECIPES:
        if (folder / language).exists() and recipe.startswith(tuple(sys.argv[2:] or [""])):
            measure(folder / language, recipe, what, target)
            if recipe == "quill":
                embedded = ("FASTCLOCK_SEGMENT=/nonexistent", "FASTCLOCK_TEST_EMBED=1")
                measure(folder / language, recipe, "  embedded, for the daemon", target, *embedded)


if __name__ == "__main__":
    main()
