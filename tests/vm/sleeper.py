"""Sleeps half a second at a time until SIGTERM, then says how long the last few sleeps took."""

import signal
import time

stops: list[int] = []
signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
sleeps: list[float] = []
while not stops:
    start = time.time()
    time.sleep(0.5)
    sleeps.append(time.time() - start)
print(f'{{"median_s": {sorted(sleeps[-3:])[1]}, "last_s": {sleeps[-1]}}}')
