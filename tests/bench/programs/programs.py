"""Whole programs with and without fastclock. scripts/bench-programs.sh prepares the folder."""

import contextlib
import functools
import json
import os
import pathlib
import statistics

import servers
from turns import Worker, differences, print_row, spread, take_turns

CHOICES = ("plain", "mixed")
RUN = ["ctl/fastclockctl", "run"]
REPORTING = [*RUN, "--report", "--json", "--output", "report"]
LOG_LINES = 100_000


def predicted_ns(reads: str, operations: int) -> float:
    report = json.loads(pathlib.Path("report").read_text())
    return float(report["choices"][reads]["saves_ms"] * 1e6 / operations)


def bench_postgres() -> None:
    with contextlib.ExitStack() as stack:
        scans = [stack.enter_context(servers.postgres("libc", []))] + [
            stack.enter_context(servers.postgres(reads, [*RUN, "--reads", reads]))
            for reads in CHOICES
        ]
        results = take_turns(
            *(functools.partial(scan, timing) for scan in scans for timing in ("on", "off")),
            rounds=31,
        )
    with servers.postgres("counted", REPORTING) as scan:
        scan("on")

    timed, untimed = results[0::2], results[1::2]
    libcs_overhead = differences(timed[0], untimed[0])
    for index, reads in enumerate(CHOICES, 1):
        name = f"PostgreSQL, a row under EXPLAIN ANALYZE, --reads {reads}"
        print_row(name, timed[0], timed[index], predicted_ns(reads, servers.ROWS), True)
        ratios = [a / b for a, b in zip(differences(timed[index], untimed[index]), libcs_overhead)]
        verdict = ", target 0.4: " + ("met" if statistics.median(ratios) <= 0.4 else "MISSED")
        print(f"  timing overhead / libc's: {spread(ratios)}{verdict * (reads == 'plain')}")


def bench_redis() -> None:
    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(servers.redis("libc", []))] + [
            stack.enter_context(servers.redis(reads, [*RUN, "--reads", reads])) for reads in CHOICES
        ]
        without, *ours = take_turns(*loads)
    with servers.redis("counted", REPORTING) as requests:
        requests()
    for reads, series in zip(CHOICES, ours):
        name = f"Redis, a pipelined SET, --reads {reads}"
        print_row(name, without, series, predicted_ns(reads, servers.REQUESTS), True)


def bench_spdlog() -> None:
    with Worker("./logging") as libc, Worker(*RUN, "./logging") as preloaded:
        without, ours = take_turns(libc.timer(str(LOG_LINES)), preloaded.timer(str(LOG_LINES)))
    with Worker(*REPORTING, "./logging") as counted:
        counted.ask(str(LOG_LINES))
    name = "spdlog, a formatted line to /dev/null, under run"
    print_row(name, without, ours, predicted_ns("mixed", LOG_LINES), True)


def bench_binding(name: str, *command: str) -> None:
    """The program has both forms, and can also time an operation's clock calls alone."""
    with Worker(*command) as worker:
        without, ours, standard_calls, our_calls = take_turns(
            *map(worker.timer, ("standard", "fastclock", "standard calls", "fastclock calls"))
        )
    print_row(name, without, ours, statistics.median(differences(standard_calls, our_calls)), False)


def main() -> None:
    print("Medians of rounds that are taken in turn, with their middle half in brackets.")
    # The CPUs of a shared machine differ in speed from moment to moment.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    bench_postgres()
    bench_redis()
    bench_spdlog()
    bench_binding("Rust tracing, a formatted event", "./events")
    bench_binding("OpenTelemetry Go, a recorded span", "./spans")
    with Worker("./spans") as worker:
        standard, fixed = take_turns(worker.timer("standard"), worker.timer("options alone"))
    print(f"  ns that giving the SDK two fixed times adds: {spread(differences(fixed, standard))}")
    bench_binding("OpenTelemetry Java, a recorded span", "java", "-cp", "jars/*", "Spans.java")


if __name__ == "__main__":
    main()
