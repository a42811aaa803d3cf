"""Times as RFC 3339 text."""

import datetime

from . import _native

_EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)

# The last zone and second that were asked for, and their offset in minutes.
_kept: tuple[datetime.tzinfo | None, int, int] = (None, 0, 0)


def rfc3339(
    ns: int | None = None, *, digits: int = 9, tz: datetime.tzinfo | None = datetime.UTC
) -> str:
    """Give the text of that many nanoseconds since 1970, or of the present by a plain read.

    `digits` is 0, 3, 6 or 9; those beyond are cut off. As in `datetime`, a `tz` of None is the
    local zone. An offset of zero is written as Z, and one with seconds as its whole minutes.
    """
    global _kept
    if tz is datetime.UTC:
        return _native.rfc3339(ns, digits, 0)
    if tz is None:
        return _native.rfc3339(ns, digits, None)
    if ns is None:
        ns = _native.time_ns()
    kept_tz, second, minutes = _kept
    if tz is not kept_tz or second != ns // 1_000_000_000:
        second = ns // 1_000_000_000
        offset = (_EPOCH + datetime.timedelta(seconds=second)).astimezone(tz).utcoffset()
        if offset is None:
            raise ValueError(f"{tz!r} gives no offset from UTC")
        minutes = int(offset.total_seconds() / 60)
        _kept = (tz, second, minutes)
    return _native.rfc3339(ns, digits, minutes)
