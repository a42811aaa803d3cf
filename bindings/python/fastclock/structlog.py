"""A time stamper for structlog."""

import datetime
import time
from typing import Any

import structlog.processors
from structlog.typing import EventDict, WrappedLogger

from ._native import stamp_within, time_ns

__all__ = ["TimeStamper"]

_DEFAULT_LAYOUT = "%Y-%m-%d %H:%M:%S"


class TimeStamper:
    """Writes what `structlog.processors.TimeStamper` writes, from a plain read.

    For a `fmt` other than "iso" or that of structlog's default configuration, you get structlog's
    own stamper. With "iso", `tz` names a zone, and the text is `datetime.now(tz).isoformat()`.
    """

    def __new__(
        cls,
        fmt: str | None = None,
        utc: bool = True,
        key: str = "timestamp",
        *,
        tz: datetime.tzinfo | None = None,
    ) -> Any:
        is_iso = (fmt or "").upper() == "ISO"
        if tz is not None and not is_iso:
            raise ValueError(f'tz needs fmt="iso", not {fmt!r}')
        if is_iso or fmt == _DEFAULT_LAYOUT:
            return super().__new__(cls)
        return structlog.processors.TimeStamper(fmt, utc, key)

    def __init__(
        self,
        fmt: str | None = None,
        utc: bool = True,
        key: str = "timestamp",
        *,
        tz: datetime.tzinfo | None = None,
    ) -> None:
        self.fmt, self.utc, self.key, self.tz = fmt, utc, key, tz
        # The last second's start and its text. `time.tzset` makes a new `time.tzname`.
        self._kept: tuple[object, int, bytes] = (None, 0, b"")

    def __getnewargs__(self) -> tuple[str | None]:
        return (self.fmt,)

    def __call__(self, logger: WrappedLogger, name: str, event_dict: EventDict) -> EventDict:
        tzname, second_ns, text = self._kept
        event_dict[self.key] = (
            tzname is time.tzname and stamp_within(second_ns, text) or self._stamp_and_keep()
        )
        return event_dict

    def _stamp_and_keep(self) -> str:
        second, microsecond = divmod(time_ns() // 1000, 10**6)
        zone = self.tz or (datetime.UTC if self.utc else None)
        now = datetime.datetime.fromtimestamp(second, zone).replace(microsecond=microsecond)
        text = now.strftime(_DEFAULT_LAYOUT) if self.fmt == _DEFAULT_LAYOUT else now.isoformat()
        if self.tz is None:
            text = text.replace("+00:00", "Z")
        # isoformat leaves out a fraction of zero, and that text has no place for another.
        if microsecond:
            self._kept = (time.tzname, second * 10**9, text.encode())
        return text
