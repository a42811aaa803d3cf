"""Times as RFC 3339 text."""

import datetime

from . import _native

_EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)


def rfc3339(
    ns: int | None = None, *, digits: int = 9, tz: datetime.tzinfo | None = datetime.UTC
) -> str:
    """Give the text of that many nanoseconds since 1970, or of the present by a plain read.

    `digits` is 0, 3, 6 or 9; those beyond are cut off. As in `datetime`, a `tz` of None is the
    local zone. An offset of zero is written as Z, and one with seconds as its whole minutes.
    """
    if tz is datetime.UTC:
        return _native.rfc3339(ns, digits, 0)
    if tz is None:
        return _native.rfc3339(ns, digits, None)
    if ns is None:
        ns = _native.time_ns()
    offset = (_EPOCH + datetime.timedelta(seconds=ns // 10**9)).astimezone(tz).utcoffset()
    if offset is None:
        raise ValueError(f"{tz!r} gives no offset from UTC")
    return _native.rfc3339(ns, digits, int(offset.total_seconds() / 60))
