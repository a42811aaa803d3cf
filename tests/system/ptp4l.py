"""ptp4l.py MANNER SOCKET: a stand-in for ptp4l's read-only socket, in domain 24.

It has software timestamps on the loopback interface, and a Sync at each whole second, which says
that this host's clock is 300 us ahead. MANNER is `answers`, `untraceable`, `late` or `nonsense`.
It ends if it is sent anything but a GET.
"""

import contextlib
import random
import socket
import struct
import sys
import time

DOMAIN = 24
manner, path = sys.argv[1:]


def answer(question: int) -> bytes:
    flags = 12 if manner == "untraceable" else 28
    return {
        0xC000: struct.pack(">qq22xI8x", 300_000, int(time.time()) * 10**9, 1),
        0x2001: struct.pack(">H8xq", 3, 2000 << 16),
        0x2002: struct.pack(">19xBB3xQ", 6, 0x21, 0x0123456789ABCDEF),
        0x2003: struct.pack(">hBx", 37, flags),
        0x2004: struct.pack(">8xHB15x", 1, 9),
        0x0001: struct.pack(">3xH6x", 6),
    }[question]


port = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
port.bind(path)
noise = random.Random(1)
while True:
    request, client = port.recvfrom(512)
    assert request[46] == 0
    if request[0] != 0x0D or request[4] != DOMAIN:
        continue
    reply = bytearray(request + answer(int.from_bytes(request[52:], "big")))
    reply[29], reply[46] = 1, 2
    if manner == "late":
        time.sleep(0.2)
    with contextlib.suppress(OSError):
        port.sendto(noise.randbytes(len(reply)) if manner == "nonsense" else reply, client)
