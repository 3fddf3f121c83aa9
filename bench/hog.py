"""Keeps a CPU busy in bursts of 10 to 300 ms, half of the time, until it is ended."""

import random
import time

if __name__ == "__main__":
    draw = random.Random(0)
    while True:
        end = time.monotonic() + draw.uniform(0.01, 0.3)
        while time.monotonic() < end:
            pass
        time.sleep(draw.uniform(0.01, 0.3))
