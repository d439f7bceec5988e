"""bad_link.py PORT PORT DELAY_MS LOSS_PERCENT SEED: carries frames between two interfaces, badly.

Each frame is late by one to two times the delay, so some overtake others. Not every kernel has
netem, which would do the same. When its input ends, it prints how many frames it carried and lost.
"""

import heapq
import random
import select
import socket
import sys
import time

ALL_PROTOCOLS = 3
SOL_PACKET, PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING = 263, 15, 23


def open_port(name: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    port.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)  # checksums and segments are left undone
    port.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
    port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
    port.bind((name, ALL_PROTOCOLS))
    return port


def main() -> None:
    ports = [open_port(name) for name in sys.argv[1:3]]
    delay, loss, draw = int(sys.argv[3]) / 1000, int(sys.argv[4]) / 100, random.Random(sys.argv[5])
    under_way: list[tuple[float, int, bytes]] = []
    carried = lost = 0
    print("ready", flush=True)
    while True:
        pause = max(under_way[0][0] - time.monotonic(), 0) if under_way else None
        ready = select.select([0, *(port.fileno() for port in ports)], [], [], pause)[0]
        if 0 in ready:
            break
        for side in (side for side in (0, 1) if ports[side].fileno() in ready):
            frame = ports[side].recv(1 << 17)
            if draw.random() < loss:
                lost += 1
            else:
                due = time.monotonic() + delay * draw.uniform(1, 2)
                heapq.heappush(under_way, (due, 1 - side, frame))
        while under_way and under_way[0][0] <= time.monotonic():
            _, side, frame = heapq.heappop(under_way)
            ports[side].send(frame)
            carried += 1
    print(f"carried {carried} lost {lost}")


if __name__ == "__main__":
    main()
