"""A switch that holds each packet back. Host k, at 10.77.0.k, is behind the TUN device portk, which it makes.

Usage: delay_line.py HOSTS MILLISECONDS
"""

import fcntl
import os
import select
import struct
import sys
import time
from collections import deque
from contextlib import suppress

TUNSETIFF = 0x400454CA
IFF_TUN, IFF_NO_PI = 0x0001, 0x1000
# The last byte of the destination in an IPv4 header.
HOST_BYTE = 19


def open_port(host: int) -> int:
    port = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(port, TUNSETIFF, struct.pack("16sH", f"port{host}".encode(), IFF_TUN | IFF_NO_PI))
    return port


def main(hosts: int, delay: float) -> None:
    ports = {host: open_port(host) for host in range(1, hosts + 1)}
    waiting: deque[tuple[float, bytes]] = deque()
    while True:
        timeout = max(waiting[0][0] - time.monotonic(), 0) if waiting else None
        for port in select.select(list(ports.values()), [], [], timeout)[0]:
            waiting.append((time.monotonic() + delay, os.read(port, 1 << 16)))
        while waiting and waiting[0][0] <= time.monotonic():
            packet = waiting.popleft()[1]
            # A packet for no host, or for one that is not up, is dropped.
            with suppress(KeyError, OSError):
                os.write(ports[packet[HOST_BYTE]], packet)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]) / 1000)
