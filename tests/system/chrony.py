"""chrony.py MANNER PORT-FILE: a stand-in for chronyd's monitoring port, on a free port of loopback.

It has one server, whose samples say that this host's clock is within 2 ms of UTC. MANNER is
`answers`, `refclock`, `minsources`, `late` or `nonsense`. SIGUSR1 moves the server by 5 s, and
chrony with it. With `bus`, it is a system bus at that path which stays silent.
"""

import os
import random
import signal
import socket
import struct
import sys
import time

SECONDS_OF_2_MS = 0xF283126E  # chrony's own form of a real number
MINUS_5_SECONDS = 0x09600000
ADDRESS = 1

manner, path = sys.argv[1:]
offset = 0


def move_server(*_: object) -> None:
    global offset
    offset ^= MINUS_5_SECONDS


def answer(command: int) -> tuple[int, bytes]:
    """There is a sample, and an update by it, at each whole second."""
    second = int(time.time())
    state, mode = 5 if manner == "minsources" else 0, 2 if manner == "refclock" else 0
    source = struct.pack(
        ">I20xHH2xH4xIII", ADDRESS, state, mode, 255, second % 1000, offset, SECONDS_OF_2_MS
    )
    tracking = struct.pack(">II24xI40x", ADDRESS, ADDRESS, second)
    return {14: (2, struct.pack(">I", 1)), 15: (3, source), 33: (5, tracking)}[command]


signal.signal(signal.SIGUSR1, move_server)
if manner == "bus":
    bus = socket.socket(socket.AF_UNIX)
    bus.bind(path)
    bus.listen()
    signal.pause()

port = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
port.bind(("127.0.0.1", 0))
with open(path + ".new", "w") as file:
    print(port.getsockname()[1], file=file)
os.rename(path + ".new", path)
noise = random.Random(1)
while True:
    request, client = port.recvfrom(512)
    command, sequence = struct.unpack_from(">4xH2xI", request)
    kind, body = answer(command)
    reply = struct.pack(">BB2xHH8xI8x", 6, 2, command, kind, sequence) + body
    if manner == "late":
        time.sleep(0.4)
    port.sendto(noise.randbytes(len(reply)) if manner == "nonsense" else reply, client)
