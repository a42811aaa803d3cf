"""Each Python logger, stock or with its adapter. tests/bench/programs/recipes.py runs it."""

import datetime
import logging
import os
import sys
import timeit
import zoneinfo
from collections.abc import Callable

import fastclock.logging
import fastclock.structlog
import structlog
from structlog.typing import EventDict, Processor

BATCH = 1000
ZONE = zoneinfo.ZoneInfo("Europe/Berlin")

name, _, layout = sys.argv[1].partition("-")
is_ours = sys.argv[2] != "standard"
out = open(os.devnull, "w")


def with_logging() -> Callable[[], object]:
    handler = logging.StreamHandler(out)
    formatter = fastclock.logging.Formatter if is_ours else logging.Formatter
    datefmt = "%Y-%m-%dT%H:%M:%S%z" if layout == "iso" else None
    handler.setFormatter(formatter("%(asctime)s %(message)s", datefmt))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    return lambda: logging.info("order sent")


def stamp_in_zone(logger: object, name: str, event: EventDict) -> EventDict:
    event["timestamp"] = datetime.datetime.now(ZONE).isoformat()
    return event


def with_structlog() -> Callable[[], object]:
    fmt, utc = ("iso", True) if layout else ("%Y-%m-%d %H:%M:%S", False)
    stamp: Processor = structlog.processors.TimeStamper(fmt, utc)
    if is_ours:
        stamp = fastclock.structlog.TimeStamper(fmt, utc)
    if layout == "zone":
        stamp = stamp_in_zone
    if layout == "zone" and is_ours:
        stamp = fastclock.structlog.TimeStamper("iso", tz=ZONE)
    structlog.configure(
        [structlog.processors.add_log_level, stamp, structlog.processors.JSONRenderer()],
        logger_factory=structlog.WriteLoggerFactory(out),
        cache_logger_on_first_use=True,
    )
    logger = structlog.get_logger().bind()
    return lambda: logger.info("sent", order=1250)


line = timeit.Timer(with_logging() if name == "logging" else with_structlog())
for _ in sys.stdin:
    print(line.timeit(BATCH) * 1e9 / BATCH, flush=True)
