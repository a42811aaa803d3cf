"""Whole programs with and without fastclock. scripts/bench-programs.sh prepares the folder."""

from collections.abc import Callable, Iterator
import contextlib
import functools
import json
import os
import pathlib

import servers
from rows import Figure, Row, verdict
from turns import Measure, Series, Worker, differences, ratios, take_turns

CHOICES = ("plain", "mixed")
RUN = ["ctl/fastclockctl", "run"]
BARE_COUNTER = ["env", f"LD_PRELOAD={pathlib.Path('libbare_counter.so').resolve()}"]
STARTS = 12
# Enough to dwarf the calls of starting and stopping.
REPORTED_TURNS = 100
LOG_LINES = 10_000

# Starts a program, given a name for its files and a command to put before it.
Start = Callable[[str, list[str]], contextlib.AbstractContextManager[Measure]]


def wrappers(choices: tuple[str, ...]) -> dict[str, list[str]]:
    ours = {reads: [*RUN, "--reads", reads] for reads in choices}
    return {"libc": [], "bare": BARE_COUNTER, **ours}


def reported_ns(start: Start, reads: str, operations_a_turn: int) -> Series:
    reporting = [*RUN, "--reads", reads, "--report", "--json", "--output", "report"]
    with start("reported", reporting) as measure:
        for _ in range(REPORTED_TURNS):
            measure()
    report = json.loads(pathlib.Path("report").read_text())
    return [report["choices"][reads]["saves_ms"] * 1e6 / (REPORTED_TURNS * operations_a_turn)]


def over_starts(
    start: Start, forms: dict[str, list[str]], starts: int, rounds: int
) -> Iterator[dict[str, Series]]:
    """Starts the program in every form, that many times, and gives each form's rounds."""
    for _ in range(starts):
        with contextlib.ExitStack() as stack:
            measures = [stack.enter_context(start(*form)) for form in forms.items()]
            times = dict(zip(forms, take_turns(*measures, rounds=rounds)))
        yield times


def bench_unmodified(
    name: str, start: Start, operations_a_turn: int, choices: tuple[str, ...], starts: int
) -> None:
    bare_saves = Figure()
    rows = {reads: Row(f"{name}, --reads {reads}") for reads in choices}

    for number, times in enumerate(over_starts(start, wrappers(choices), starts, rounds=40)):
        bare_saves.add(differences(times["libc"], times["bare"]))
        for reads, row in rows.items():
            row.add(times["libc"], times[reads])
            # A report varies less from start to start, and takes longer.
            if number < STARTS:
                row.expected.add(reported_ns(start, reads, operations_a_turn))
    for row in rows.values():
        row.show()
    print(f"  ns that the bare counter saves: {bare_saves:.1f}")


@contextlib.contextmanager
def timed_scan(name: str, wrapper: list[str]) -> Iterator[Measure]:
    with servers.postgres(name, wrapper) as scan:
        yield functools.partial(scan, "on")


@contextlib.contextmanager
def timing_overhead(name: str, wrapper: list[str]) -> Iterator[Measure]:
    with servers.postgres(name, wrapper) as scan:
        yield lambda: scan("on") - scan("off")


def bench_timing_overhead() -> None:
    forms = wrappers(CHOICES)
    shares = {form: Figure() for form in forms}

    for overheads in over_starts(timing_overhead, forms, STARTS, rounds=60):
        for form, share in shares.items():
            share.add(ratios(overheads[form], overheads["libc"]))
    plain = shares["plain"]
    print("\nPostgreSQL's timing overhead / libc's")
    print(f"  --reads plain:    {plain:.2f}, target 0.4: {verdict(plain.value <= 0.4)}")
    print(f"  --reads mixed:    {shares['mixed']:.2f}")
    print(f"  the bare counter: {shares['bare']:.2f}")


@contextlib.contextmanager
def logger(_name: str, wrapper: list[str]) -> Iterator[Measure]:
    with Worker(*wrapper, "./logging") as worker:
        yield worker.timer(str(LOG_LINES))


def bench_binding(name: str, command: list[str], other_forms: dict[str, str]) -> None:
    """The program has both forms, and can also time an operation's clock calls alone."""
    row, added = Row(name), {form: Figure() for form in other_forms}
    forms = ["standard", "fastclock", "standard calls", "fastclock calls", *other_forms]

    for _ in range(STARTS // 2):
        with Worker(*command) as worker:
            without, ours, standard_calls, our_calls, *others = take_turns(
                *map(worker.timer, forms), rounds=60
            )
        row.add(without, ours)
        row.expected.add(differences(standard_calls, our_calls))
        for figure, series in zip(added.values(), others):
            figure.add(differences(series, without))
    row.show()
    for form, meaning in other_forms.items():
        print(f"  ns added by {meaning}: {added[form]:.0f}")


def main() -> None:
    print("Each program is started several times. Figures are the mean of each start's median")
    print("round, give or take two standard errors.")
    # The CPUs of a shared machine differ in speed from moment to moment.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    scan = "PostgreSQL, a row under EXPLAIN ANALYZE"
    bench_unmodified(scan, timed_scan, servers.ROWS, CHOICES, 2 * STARTS)
    bench_timing_overhead()
    # These two gain little beside the noise, and so need more starts.
    bench_unmodified("Redis, a pipelined SET", servers.redis, servers.REQUESTS, CHOICES, 8 * STARTS)
    bench_unmodified("spdlog, a formatted line", logger, LOG_LINES, ("mixed",), 4 * STARTS)
    bench_binding(
        "OpenTelemetry Go, a recorded span",
        ["./spans"],
        {
            "fixed times": "passing two fixed times, with no clock read",
            "prebuilt options": "the same, with the options built beforehand",
        },
    )
    java = ["java", "-cp", "jars/*", "Spans.java"]
    bench_binding("OpenTelemetry Java, a recorded span", java, {})


if __name__ == "__main__":
    main()
