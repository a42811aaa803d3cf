"""notify.py SEGMENT SECONDS COMMAND...: plays systemd's part in sd_notify(3).

The daemon must take at least SECONDS to get ready, and feed the watchdog meanwhile. With `hangs`
for SECONDS, it is then reloaded with a file `hang` in place, and must stop feeding the watchdog.
"""

import os
import signal
import socket
import struct
import subprocess
import sys
import time

segment, least_seconds, *command = sys.argv[1:]
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind("notify")
listener.settimeout(3)
started = time.monotonic()
environment = dict(
    os.environ, NOTIFY_SOCKET=os.path.abspath("notify"), WATCHDOG_USEC="200000"
)
daemon = subprocess.Popen(
    [*command, "--config", "/dev/null", "--epoch", "100ms"], env=environment
)


def await_message(word: str) -> str:
    while word not in (message := listener.recv(4096).decode()):
        pass
    return message


def falls_silent() -> bool:
    try:
        for _ in range(400):
            await_message("WATCHDOG=1")
    except TimeoutError:
        return True
    return False


try:
    assert "STATUS=Clients read the counter" in await_message("READY=1")
    assert least_seconds == "hangs" or time.monotonic() - started >= float(least_seconds)
    now_ns = time.monotonic_ns()
    with open(segment, "rb") as file:
        page = file.read(4096)
    slots = [struct.unpack_from("<QQQq", page, at) for at in (128, 192)]
    assert any(end and base_ns <= now_ns for end, _, _, base_ns in slots)
    for _ in range(3):
        await_message("WATCHDOG=1")
    if least_seconds == "hangs":
        open("hang", "w").close()
        daemon.send_signal(signal.SIGHUP)
        assert falls_silent()
    daemon.terminate()
    await_message("STOPPING=1")
    assert daemon.wait(20) == 0
finally:
    daemon.kill()
