"""chrony.py MANNER PORT-FILE: a stand-in for chronyd's monitoring port, on a free port of loopback.

It has one server, whose samples say that this host's clock is within 2 ms of UTC. MANNER is
`answers`, `late` or `nonsense`. With `bus`, it is a system bus at that path which stays silent.
"""

import os
import random
import signal
import socket
import struct
import sys
import time

SECONDS_OF_2_MS = 0xF283126E  # chrony's own form of a real number
REPLIES = {
    14: (2, struct.pack(">I", 1)),
    15: (3, struct.pack(">24xHH2xHI8xI", 0, 0, 255, 0, SECONDS_OF_2_MS)),
    33: (5, bytes(76)),
}

manner, path = sys.argv[1:]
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
    kind, body = REPLIES[command]
    reply = struct.pack(">BB2xHH8xI8x", 6, 2, command, kind, sequence) + body
    if manner == "late":
        time.sleep(0.4)
    port.sendto(noise.randbytes(len(reply)) if manner == "nonsense" else reply, client)
