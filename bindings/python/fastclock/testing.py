"""A clock that tests drive."""

import contextlib
from collections.abc import Iterator

from . import SyncState, _native

__all__ = ["DrivenClock", "driven_clock"]


class DrivenClock:
    """What `driven_clock` gives. Its time stands still between calls."""

    def advance(self, ns: int) -> None:
        """Let time pass, on every clock. A negative time is ignored."""
        _native.move_test_clock(ns, 0)

    def step(self, ns: int) -> None:
        """Set the wall clock forward or back. The monotonic clock does not move."""
        _native.move_test_clock(0, ns)

    def set_sync(self, state: SyncState, error_ns: int = 0) -> None:
        """Make `true_time` give that state, and the wall clock give or take `error_ns`.

        `wait_until_past` advances this clock instead of sleeping.
        """
        _native.set_test_sync(SyncState(state), error_ns)


@contextlib.contextmanager
def driven_clock(time_ns: int = 0, monotonic_ns: int = 0) -> Iterator[DrivenClock]:
    """Make every read of this module in the process give the test's time, for a `with` block.

    True time starts as synchronized, with no error. The module `time` is not affected.
    """
    _native.start_test_clock(time_ns, monotonic_ns)
    try:
        yield DrivenClock()
    finally:
        _native.stop_test_clock()
