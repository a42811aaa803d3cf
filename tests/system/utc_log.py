"""utc_log.py FOLDER FIRST-DAY DAYS [bad]: writes a UTC log such as a host under PTP would have.

With `bad`, every 30th day from the first has a lost grandmaster, a contradiction and a reboot.
"""

import datetime
import pathlib
import random
import sys

folder = pathlib.Path(sys.argv[1])
folder.mkdir(exist_ok=True)
noise = random.Random(1)
SOURCE = "ptp4l,001122.fffe.334455"
STARTS = range(0, 86400, 14)
CLOCKS = [f"{start // 3600:02}:{start // 60 % 60:02}:{start % 60:02}" for start in STARTS]

for number in range(int(sys.argv[3])):
    day = datetime.date.fromisoformat(sys.argv[2]) + datetime.timedelta(number)
    date = day.isoformat()
    is_bad = sys.argv[4:] == ["bad"] and number % 30 == 0
    lines = [
        f"# fastclock UTC log format=1 day={date} host=trade-1 machine={'5a' * 16}",
        "start,seconds,state,worst_error_ns,source,grandmaster,reason,position",
    ]
    for start, clock in zip(STARTS, CLOCKS, strict=True):
        state, error, reason = "synchronized", str(17000 + int(2000 * noise.random())), ""
        if is_bad and 14000 <= start < 15400:
            state, error = "free_running", str(17000 + 15000 * (start + 14 - 14000))
        elif is_bad and 42000 <= start < 42140:
            state, error, reason = "unknown", "", "contradicted"
        elif is_bad and 70000 <= start < 70700:
            continue
        seconds = min(14, 86400 - start)
        lines.append(f"{date}T{clock}Z,{seconds},{state},{error},{SOURCE},{reason},{start + 1}")
    (folder / f"utc-{date}.csv").write_text("\n".join(lines) + "\n")
