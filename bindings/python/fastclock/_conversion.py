"""Raw counter values to times, in bulk."""

from __future__ import annotations

import array
import errno
import os
import sys
import threading
import typing
import warnings

from . import _native

if typing.TYPE_CHECKING:
    import _typeshed

# The time of a value that cannot be converted. As a NumPy datetime64 it is NaT.
UNKNOWN_NS: typing.Final = -(2**63)

_FAULTS = {
    errno.EBADMSG: "no whole block of calibration",
    errno.ENOTSUP: "written by a newer release of fastclock",
    errno.ESPIPE: "not a regular file",
    errno.E2BIG: "too many runs of the counter",
}


def _copy_of(counters: _typeshed.ReadableBuffer) -> array.array[int]:
    """Copy 64-bit integers of any stride and byte order, or bytes that hold them packed."""
    view = memoryview(counters)
    is_packed = not hasattr(view.obj, "dtype")  # NumPy's uint8 has the format of bytes too
    is_integers = view.format[-1] in "qQlL" and view.itemsize == 8
    if not is_integers and not (view.format == "B" and is_packed):
        raise TypeError(f"counter values must be 64-bit integers, not of format {view.format!r}")
    values = array.array("q")
    values.frombytes(view.tobytes())
    if view.format[0] in ("!>" if sys.byteorder == "little" else "<"):
        values.byteswap()
    return values


def counters_to_ns(
    counters: _typeshed.ReadableBuffer, *, monotonic: bool = False
) -> array.array[int]:
    """Convert recent counter values through the daemon's history, to realtime or monotonic."""
    values = _copy_of(counters)
    _native.convert(None, values, 0, monotonic)
    return values


class Run(typing.NamedTuple):
    """The counter between two resets, in one boot of one host."""

    number: int
    host: str
    boot_id: bytes
    first_counter: int
    end_counter: int
    first_realtime_ns: int
    end_realtime_ns: int
    tolerance_ns: int


class Calibration:
    """Saved calibration: the paths of files, or their bytes. Damage gives a warning."""

    def __init__(self, *sources: str | os.PathLike[str] | bytes) -> None:
        self._handle = _native.new_calibration()
        self._lock = threading.Lock()
        self._sources = sources  # the library reads the bytes in place
        names = ["bytes" if isinstance(one, bytes) else os.fspath(one) for one in sources]
        for source, name in zip(sources, names):
            data = source if isinstance(source, bytes) else os.fsencode(name)
            if "\0" in name:
                raise ValueError("a path cannot hold a null character")
            if code := _native.add_source(self._handle, data, not isinstance(source, bytes)):
                raise OSError(code, _FAULTS.get(code) or os.strerror(code), name)

        number = 1
        while damage := _native.damage(self._handle, number):
            index, offset, size = damage
            text = f"{names[index]}: {size} bytes from byte {offset} are damaged"
            warnings.warn(text, stacklevel=2)
            number += 1
        runs: list[Run] = []
        while fields := _native.run(self._handle, len(runs) + 1):
            runs.append(Run(*fields))
        self.runs: typing.Final = tuple(runs)

    def to_ns(
        self, counters: _typeshed.ReadableBuffer, *, monotonic: bool = False, run: int | None = None
    ) -> array.array[int]:
        """Convert counter values, which are from the run of that number if it is given."""
        if run is not None and not 1 <= run <= len(self.runs):
            raise ValueError(f"there is no run {run}; see .runs")
        values = _copy_of(counters)
        with self._lock:
            if _native.convert(self._handle, values, run or 0, monotonic):
                raise ValueError("a value could be from two of .runs; choose one with run=")
        return values
