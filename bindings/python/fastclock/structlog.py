"""A time stamper for structlog."""

import datetime
from typing import Any

import structlog.processors
from structlog.typing import EventDict, WrappedLogger

__all__ = ["TimeStamper"]

_DEFAULT_LAYOUT = "%Y-%m-%d %H:%M:%S"
_WHOLE_SECOND = len("2027-01-01T00:00:00")
_DIGITS = [f"{number:03d}" for number in range(1000)]


class TimeStamper(structlog.processors.TimeStamper):
    """Writes what structlog's own writes, from the same clock, but keeps each second's text.

    It does that for "iso", and for the layout of structlog's default configuration. With "iso",
    `tz` names a zone, and the text is `datetime.now(tz).isoformat()`.
    """

    # The first and last moments of the last second, and its text before and after the fraction.
    _kept: tuple[datetime.datetime, datetime.datetime, str, str] | None

    def __init__(
        self,
        fmt: str | None = None,
        utc: bool = True,
        key: str = "timestamp",
        *,
        tz: datetime.tzinfo | None = None,
    ) -> None:
        super().__init__(fmt, utc, key)
        self._prepare(tz)

    def _prepare(self, tz: datetime.tzinfo | None) -> None:
        self._is_iso = (self.fmt or "").upper() == "ISO"
        if tz is not None and not self._is_iso:
            raise ValueError(f'tz needs fmt="iso", not {self.fmt!r}')
        self.tz, self._zone = tz, tz or (datetime.UTC if self.utc else None)
        self._is_ours, self._key = self._is_iso or self.fmt == _DEFAULT_LAYOUT, self.key
        self._kept = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | ({} if self.tz is None else {"tz": self.tz})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._prepare(state.get("tz"))

    def __call__(self, logger: WrappedLogger, name: str, event_dict: EventDict) -> EventDict:
        if not self._is_ours:
            return super().__call__(logger, name, event_dict)
        now, kept = datetime.datetime.now(self._zone), self._kept
        # Times in one zone compare as equal though they lie in the two passes of a repeated hour.
        if kept is None or not kept[0] <= now <= kept[1] or now.fold != kept[0].fold:
            kept = self._kept = self._describe_second(now)
        if self._is_iso and (us := now.microsecond):
            event_dict[self._key] = f"{kept[2]}.{_DIGITS[us // 1000]}{_DIGITS[us % 1000]}{kept[3]}"
        else:
            event_dict[self._key] = kept[2] + kept[3]
        return event_dict

    def _describe_second(
        self, now: datetime.datetime
    ) -> tuple[datetime.datetime, datetime.datetime, str, str]:
        first = now.replace(microsecond=0)
        text = first.isoformat() if self._is_iso else first.strftime(_DEFAULT_LAYOUT)
        if self.tz is None:
            text = text.replace("+00:00", "Z")
        return first, now.replace(microsecond=999_999), text[:_WHOLE_SECOND], text[_WHOLE_SECOND:]
