"""The kernel's time at the cost of a counter read, the same in every process.

The functions stand in for those of the module `time`, and need no set-up. With no daemon they
answer from the kernel's clock; `status` says why.
"""

from typing import NamedTuple

from . import _native
from ._native import (
    is_fast,
    monotonic,
    monotonic_coarse_ns,
    monotonic_ns,
    time,
    time_coarse_ns,
    time_ns,
)

__all__ = [
    "Status",
    "is_fast",
    "monotonic",
    "monotonic_coarse_ns",
    "monotonic_ns",
    "status",
    "time",
    "time_coarse_ns",
    "time_ns",
]


class Status(NamedTuple):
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
