"""The fixture that pytest finds when this package is installed."""

from collections.abc import Iterator

import pytest

from .testing import DrivenClock, driven_clock_now


@pytest.fixture
def fastclock_clock() -> Iterator[DrivenClock]:
    """Stop fastclock's time at the present, for this test to drive."""
    with driven_clock_now() as clock:
        yield clock
