"""The recipe for logging, beside the standard way. tests/bench/programs/recipes.py runs it."""

import logging
import os
import sys
import timeit

import fastclock.testing
from stamp import stamp

BATCH = 1000

form = sys.argv[2]
handler = logging.StreamHandler(sys.stdout if form == "show" else open(os.devnull, "w"))
if form != "standard":
    handler.addFilter(stamp)
field = "asctime" if form == "standard" else "time"
logging.basicConfig(level=logging.INFO, handlers=[handler], format=f"%({field})s %(message)s")
line = timeit.Timer(lambda: logging.info("order sent"))

if form == "show":
    with fastclock.testing.driven_clock(1798761600123456789):
        line.timeit(1)
else:
    for _ in sys.stdin:
        print(line.timeit(BATCH) * 1e9 / BATCH, flush=True)
