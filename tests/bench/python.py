"""The Python binding beside the module time. The cases take turns, round by round."""

import os
import statistics
import sys
import time
import timeit
from collections.abc import Callable

import fastclock

ROUNDS, CALLS = 400, 10000

want_fast = os.environ.get("FASTCLOCK_SEGMENT") != "/nonexistent"
cases: dict[str, Callable[[], object]] = {
    "time_ns": fastclock.time_ns,
    "time.time_ns": time.time_ns,
    "monotonic_ns": fastclock.monotonic_ns,
    "time.monotonic_ns": time.monotonic_ns,
    "rfc3339": fastclock.rfc3339,
}
timers = {name: timeit.Timer(read) for name, read in cases.items()}
timers["isoformat"] = timeit.Timer(
    "datetime.now(UTC).isoformat()", "from datetime import UTC, datetime"
)
ZONED = "import datetime, fastclock, zoneinfo; zone = zoneinfo.ZoneInfo('Europe/Berlin')"
timers["rfc3339 in a named zone"] = timeit.Timer("fastclock.rfc3339(digits=6, tz=zone)", ZONED)
timers["isoformat in one"] = timeit.Timer(
    "now(zone).isoformat()", ZONED + "; now = datetime.datetime.now"
)
ns: dict[str, list[float]] = {name: [] for name in timers}
slow_rounds = 0
for _ in range(ROUNDS):
    for name, timer in timers.items():
        ns[name].append(timer.timeit(CALLS) * 1e9 / CALLS)
    slow_rounds += fastclock.is_fast() != want_fast
if slow_rounds > ROUNDS / 20:
    sys.exit("reads were not from the expected source")

for name, costs in ns.items():
    print(f"  {name:<58} {statistics.median(costs):9.3f} ns")
targets = [("time_ns", "time.time_ns", 0.65), ("monotonic_ns", "time.monotonic_ns", 1)]
targets += [("rfc3339", "isoformat", 0.2), ("rfc3339 in a named zone", "isoformat in one", 0.4)]
for name, peer, target in targets:
    target = target if want_fast else 0.9 if name == "time_ns" else 1.25
    ratio = statistics.median(ours / its for ours, its in zip(ns[name], ns[peer]))
    verdict = "met" if ratio <= target else "MISSED"
    print(f"  {name + ' / ' + peer:<58} {ratio:9.3f} x   target {target:<5} {verdict}")
