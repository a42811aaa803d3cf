"""The kernel's time at the cost of a counter read, the same in every process.

The functions stand in for those of the module `time`, and need no set-up. With no daemon they
answer from the kernel's clock; `status` says why.
"""

import enum
import math
import typing

from . import _native
from ._conversion import UNKNOWN_NS, Calibration, Run, counters_to_ns
from ._format import rfc3339
from ._native import (
    boottime_ns,
    counter,
    embed,
    is_fast,
    monotonic,
    monotonic_coarse_ns,
    monotonic_ns,
    tai_ns,
    tai_ordered_ns,
    time,
    time_coarse_ns,
    time_ns,
    time_ordered,
    time_ordered_ns,
)

__version__: str = _native.version()

__all__ = [
    "UNKNOWN_NS",
    "Calibration",
    "Interval",
    "Run",
    "Status",
    "SyncState",
    "attach",
    "boottime_ns",
    "counter",
    "counters_to_ns",
    "embed",
    "is_fast",
    "monotonic",
    "monotonic_coarse_ns",
    "monotonic_ns",
    "rfc3339",
    "status",
    "tai_ns",
    "tai_ordered_ns",
    "time",
    "time_coarse_ns",
    "time_ns",
    "time_ordered",
    "time_ordered_ns",
    "true_time",
    "wait_until_past",
]


class Status(typing.NamedTuple):
    """Which source this process reads, and why."""

    fast: bool
    reason: str  # a stable word, such as "segment_missing"
    explanation: str
    detail: str  # the daemon's verdict on the counter
    distance_ns: int  # our monotonic time minus the kernel's
    error_bound_ns: int
    counter_hz: int


def status() -> Status:
    """Say which source this process reads, and why."""
    return Status(*_native.status())


def attach(*, retry: bool = True) -> Status:
    """Look for the daemon's segment now, even where a read would not.

    With `retry=False`, no other call opens or maps a file. That is for a program which is about to
    forbid system calls.
    """
    if retry:
        _native.attach()
    else:
        _native.attach_last_time()
    return status()


class SyncState(enum.IntEnum):
    """How well the host knows UTC."""

    UNKNOWN = 0  # the interval is unbounded
    SYNCHRONIZED = 1
    FREE_RUNNING = 2  # the time daemon has lost its sources; the interval holds, and widens


class Interval(typing.NamedTuple):
    """An interval that holds UTC, in nanoseconds since 1970. Both ends are included."""

    earliest_ns: int
    latest_ns: int
    state: SyncState


_STATES = tuple(SyncState)
_LONGEST_NS = 2**63 - 1


def true_time() -> Interval:
    """Give the earliest and the latest that UTC can be, at a moment within the call."""
    earliest_ns, latest_ns, state = _native.true_time()
    return Interval(earliest_ns, latest_ns, _STATES[state])


def wait_until_past(realtime_ns: int, timeout: float | None = None) -> bool:
    """Wait until UTC is certainly later than that; or return False after `timeout` seconds."""
    left_ns = _LONGEST_NS if timeout is None else math.ceil(min(max(timeout, 0), 1e10) * 1e9)
    deadline_ns = monotonic_ns() + left_ns
    # In slices, so that signal handlers run. The mock clock does not sleep, and needs none.
    while not _native.is_driven():
        if _native.wait_until_past(realtime_ns, min(left_ns, 50_000_000)):
            return True
        left_ns = deadline_ns - monotonic_ns()
        if left_ns <= 0:
            return False
    return _native.wait_until_past(realtime_ns, min(left_ns, _LONGEST_NS))
