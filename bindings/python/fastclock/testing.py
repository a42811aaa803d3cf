"""A clock that tests drive."""

import contextlib
import datetime
import threading
from collections.abc import Iterator
from typing import Callable

from . import SyncState, _native

__all__ = ["DrivenClock", "driven_clock", "driven_clock_now"]

# The wall clock, the monotonic one, the state and the error.
_State = tuple[int, int, int, int]


def _save() -> _State:
    earliest_ns, latest_ns, state = _native.true_time()
    now_ns = _native.time_ns()
    # An end stops at the edge of the range, but never the one on the side of 1970.
    error_ns = latest_ns - now_ns if now_ns < 0 else now_ns - earliest_ns
    return now_ns, _native.monotonic_ns(), state, error_ns if state else 0


def _restore(saved: _State) -> None:
    _native.start_test_clock(*saved[:2])
    _native.set_test_sync(*saved[2:])


def _in_ns(time: int | datetime.timedelta) -> int:
    if isinstance(time, datetime.timedelta):
        return time // datetime.timedelta(microseconds=1) * 1000
    return time


class DrivenClock:
    """What `driven_clock` gives. Its time stands still between calls."""

    def advance(self, ns: int | datetime.timedelta) -> None:
        """Let time pass, on every clock. A number is nanoseconds. A negative time is ignored."""
        self._drive(_native.move_test_clock, _in_ns(ns), 0)

    def step(self, ns: int | datetime.timedelta) -> None:
        """Set the wall clock forward or back. The monotonic clock does not move."""
        self._drive(_native.move_test_clock, 0, _in_ns(ns))

    def set_sync(self, state: SyncState, error_ns: int | datetime.timedelta = 0) -> None:
        """Make `true_time` give that state, and the wall clock give or take `error_ns`.

        `wait_until_past` does not sleep, but moves this clock to the wait's end or its timeout.
        """
        self._drive(_native.set_test_sync, SyncState(state), _in_ns(error_ns))

    def _drive(self, change: Callable[[int, int], None], first: int, second: int) -> None:
        with _lock:
            if self not in _hidden:
                return change(first, second)
            # The library has one clock, so a hidden one borrows it for the change.
            shown = _save()
            try:
                _restore(_hidden[self])
                change(first, second)
                _hidden[self] = _save()
            finally:
                _restore(shown)


_lock = threading.RLock()
_clocks: list[DrivenClock] = []  # the innermost is last
_hidden: dict[DrivenClock, _State] = {}  # all the others


@contextlib.contextmanager
def driven_clock(time_ns: int = 0, monotonic_ns: int = 0) -> Iterator[DrivenClock]:
    """Make every read of this module in the process give the test's time, for a `with` block.

    True time starts as synchronized, with no error. Leaving the block brings back any outer clock.
    The module `time` is not affected.
    """
    clock = DrivenClock()
    with _lock:
        outer = {outer: _save() for outer in _clocks[-1:]}
        _native.start_test_clock(time_ns, monotonic_ns)
        _hidden.update(outer)
        _clocks.append(clock)
    try:
        yield clock
    finally:
        with _lock:
            _clocks.remove(clock)
            if _hidden.pop(clock, None) is None and _clocks:
                _restore(_hidden.pop(_clocks[-1]))
            elif not _clocks:
                _native.stop_test_clock()


@contextlib.contextmanager
def driven_clock_now() -> Iterator[DrivenClock]:
    """Do the same at the present, so that a time from before the block keeps its meaning."""
    with driven_clock(_native.time_ordered_ns(), _native.monotonic_ns()) as clock:
        yield clock
