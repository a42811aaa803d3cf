"""The same events through each stock logger and through its adapter, on a driven clock."""

import datetime
import io
import locale
import logging
import logging.handlers
import pickle
import queue
import random
import time
import zoneinfo

import fastclock.logging
import fastclock.structlog
import fastclock.testing
import freezegun
import pytest
import structlog
import time_machine

SUMMER_ENDS_NS = 1824944400 * 10**9


@pytest.fixture(autouse=True)
def use_zone(monkeypatch):
    def use(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    use("Europe/Berlin")
    return use


def at_each_time(use_zone, log):
    """Both clocks stand at each time. The zone changes in the middle of a second, too."""
    choose = random.Random(1)
    use_zone("Europe/Berlin")
    ticks = 0  # of a 64th of a second
    for i in range(400):
        ticks += choose.choice([0, 1, 7, 31, -ticks % 64])
        ns = SUMMER_ENDS_NS - 30 * 10**9 + ticks * 15_625_000
        if i > 300 and i % 7 == 0:
            use_zone(choose.choice(["UTC", "America/St_Johns", "<LMT>-0:19:32"]))
        ns += 300  # so that time-machine's rounding cannot reach the microsecond before
        with time_machine.travel(ns / 10**9, tick=False), fastclock.testing.driven_clock(ns):
            log()


@pytest.mark.parametrize("handling", ["direct", "buffered", "queued"])
@pytest.mark.parametrize(
    "datefmt, settings",
    [
        (None, {}),
        ("%Y-%m-%dT%H:%M:%S%z", {}),
        ("%a %b %e %X %Z", {}),
        (None, {"converter": time.gmtime}),
        (None, {"converter": lambda seconds: time.gmtime(seconds + 0.5)}),
        (None, {"default_time_format": "%FT%T", "default_msec_format": "%s.%03dZ"}),
        (None, {"default_msec_format": None}),
    ],
)
def test_logging(use_zone, handling, datefmt, settings):
    def lines(kind):
        formatter = kind("%(asctime)s %(created)f %(msecs)d %(message)s", datefmt)
        vars(formatter).update(settings)
        out, waiting = io.StringIO(), queue.Queue()
        stream = logging.StreamHandler(out)
        stream.setFormatter(formatter)
        logger = logging.Logger("orders")
        logger.addHandler({
            "direct": stream,
            "buffered": logging.handlers.MemoryHandler(50, target=stream),
            "queued": logging.handlers.QueueHandler(waiting),
        }[handling])
        at_each_time(use_zone, lambda: logger.info("sent"))
        listener = logging.handlers.QueueListener(waiting, stream)
        listener.start()
        listener.stop()
        return out.getvalue().splitlines()

    stock = lines(logging.Formatter)
    assert len(stock) == 400 and lines(fastclock.logging.Formatter) == stock


def test_logging_asks_again_when_the_locale_changes(monkeypatch):
    record, formatter = logging.makeLogRecord({"created": 0.0}), fastclock.logging.Formatter()
    assert formatter.formatTime(record, "%B") == "January"
    monkeypatch.setattr(locale, "setlocale", lambda category: "de_DE")
    monkeypatch.setattr(time, "strftime", lambda layout, fields: "Januar")
    assert formatter.formatTime(record, "%B") == "Januar"


def test_logging_follows_a_format_that_changes_between_records():
    def records(kind):
        formatter = kind()
        for layout in ["%(message)s", "%(asctime)s %(message)s", "%(levelname)s"]:
            record = logging.makeLogRecord({"created": 0.0, "msecs": 0.0, "msg": "sent"})
            formatter._style._fmt = layout
            yield formatter.format(record), hasattr(record, "asctime")

    assert list(records(fastclock.logging.Formatter)) == list(records(logging.Formatter))


def stamps(use_zone, stamper):
    lines = structlog.testing.CapturingLogger()
    logger = structlog.wrap_logger(lines, [stamper, structlog.processors.JSONRenderer()])
    at_each_time(use_zone, lambda: logger.info("sent"))
    assert len(lines.calls) == 400
    return lines.calls


@pytest.mark.parametrize("utc", [True, False])
@pytest.mark.parametrize("fmt", ["iso", "ISO", "%Y-%m-%d %H:%M:%S", "%c %f %z"])
def test_structlog(use_zone, fmt, utc):
    ours = pickle.loads(pickle.dumps(fastclock.structlog.TimeStamper(fmt, utc, "when")))
    stock = structlog.processors.TimeStamper(fmt, utc, "when")
    assert stamps(use_zone, ours) == stamps(use_zone, stock)


@pytest.mark.parametrize("name", ["Europe/Berlin", "UTC", "Asia/Kathmandu"])
def test_structlog_in_a_named_zone(use_zone, name):
    def stock(logger, method, event):
        return event | {"timestamp": datetime.datetime.now(zoneinfo.ZoneInfo(name)).isoformat()}

    ours = fastclock.structlog.TimeStamper("iso", tz=zoneinfo.ZoneInfo(name))
    assert stamps(use_zone, ours) == stamps(use_zone, stock)


def test_structlog_writes_a_whole_second_with_no_fraction_whatever_came_before():
    stamper = fastclock.structlog.TimeStamper("iso")
    for us, end in [(5, ".000005Z"), (0, "Z"), (999_999, ".999999Z")]:
        with freezegun.freeze_time(datetime.datetime(1970, 1, 1, microsecond=us)):
            assert stamper(None, "", {}) == {"timestamp": "1970-01-01T00:00:00" + end}


@pytest.mark.parametrize("fmt", [None, "iso", "%c"])
def test_a_subclass_of_our_stamper_is_one_of_structlogs_and_is_called(fmt):
    class Marking(fastclock.structlog.TimeStamper):
        def __init__(self, mark):
            super().__init__(fmt)
            self.mark = mark

        def __call__(self, logger, name, event_dict):
            return super().__call__(logger, name, event_dict) | {"mark": self.mark}

    assert isinstance(Marking(1), structlog.processors.TimeStamper)
    with freezegun.freeze_time("2001-02-03 04:05:06.7"), fastclock.testing.driven_clock(0):
        stock = structlog.processors.TimeStamper(fmt)(None, "", {})
        assert Marking(1)(None, "", {}) == stock | {"mark": 1}


def test_structlog_tells_the_two_passes_of_a_repeated_hour_apart():
    stamper = fastclock.structlog.TimeStamper("iso", tz=zoneinfo.ZoneInfo("Europe/Berlin"))
    for before_s, offset in [(3600, "+02:00"), (0, "+01:00")]:
        with time_machine.travel(SUMMER_ENDS_NS // 10**9 - before_s, tick=False):
            assert stamper(None, "", {})["timestamp"] == "2027-10-31T02:00:00" + offset


def test_logging_gives_the_bytes_of_a_mixin_and_of_a_patch(monkeypatch):
    def with_fraction(self, record, datefmt=None):
        return datetime.datetime.fromtimestamp(record.created).strftime("%S.%f")

    def times(formatter):
        return [formatter.formatTime(logging.makeLogRecord({"created": at})) for at in (1.25, 1.5)]

    mixin = type("Mixin", (logging.Formatter,), {"formatTime": with_fraction})
    assert times(type("Both", (fastclock.logging.Formatter, mixin), {})()) == times(mixin())
    ours = fastclock.logging.Formatter()
    times(ours)
    monkeypatch.setattr(logging.Formatter, "formatTime", with_fraction)
    assert times(ours) == ["01.250000", "01.500000"]


def test_structlog_keeps_numbers_and_errors_to_itself():
    assert type(fastclock.structlog.TimeStamper()(None, "", {})["timestamp"]) is float
    with pytest.raises(ValueError, match="always UTC"):
        fastclock.structlog.TimeStamper(utc=False)
    with pytest.raises(ValueError, match='fmt="iso"'):
        fastclock.structlog.TimeStamper("%c", tz=datetime.UTC)


@pytest.mark.parametrize("freeze", [freezegun.freeze_time, time_machine.travel])
def test_other_fake_clocks_and_ours_leave_each_other_alone(freeze):
    with freeze(datetime.datetime(2001, 1, 1, tzinfo=datetime.UTC)):
        assert fastclock.time() > 1.7e9 > time.time()
        with fastclock.testing.driven_clock(time.time_ns()) as clock:
            clock.advance(1000 * 10**9)
            assert fastclock.time() - time.time() == pytest.approx(1000, abs=100)
