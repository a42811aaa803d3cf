"""A formatter for the module `logging`."""

import locale
import logging
import time

__all__ = ["Formatter"]

_DEFAULT_LAYOUT = "%Y-%m-%d %H:%M:%S"
_DEFAULT_MILLISECONDS = "%s,%03d"
_MILLISECONDS: dict[float, str] = {number: f",{number:03d}" for number in range(1000)}

# Nothing matches this if it was patched before this module was imported.
_STOCK: object = logging.Formatter.formatTime
if getattr(_STOCK, "__globals__", None) is not vars(logging):
    _STOCK = object()


class Formatter(logging.Formatter):
    """Writes what `logging.Formatter` writes, but works out `%(asctime)s` once a second.

    The text is still that of the record's own time, so it is right behind a queue or a buffer.
    """

    # The last second, and all else that its text depended on. `time.tzset` makes a new
    # `time.tzname`. The locale is None for a layout that does not use it.
    _kept: tuple[float, object, object, str, str | None, str] = (0.0, None, None, "", None, "")

    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        # A mixin's or a patch's text may change within a second.
        if getattr(super().formatTime, "__func__", None) is not _STOCK:
            return super().formatTime(record, datefmt)
        second, converter, tzname, layout, language, text = self._kept
        if not (
            0.0 <= record.created - second < 1.0
            and converter is self.converter
            and tzname is time.tzname
            and layout == (datefmt or self.default_time_format)
            and (language is None or language == locale.setlocale(locale.LC_TIME))
        ):
            if self.converter is not time.localtime and self.converter is not time.gmtime:
                return super().formatTime(record, datefmt)
            text = self._keep(record, datefmt or self.default_time_format)

        if datefmt or not (with_milliseconds := self.default_msec_format):
            return text
        if with_milliseconds == _DEFAULT_MILLISECONDS and (end := _MILLISECONDS.get(record.msecs)):
            return text + end
        return with_milliseconds % (text, record.msecs)

    def _keep(self, record: logging.LogRecord, layout: str) -> str:
        language = None if layout == _DEFAULT_LAYOUT else locale.setlocale(locale.LC_TIME)
        text = super().formatTime(record, layout)
        self._kept = (record.created // 1, self.converter, time.tzname, layout, language, text)
        return text
