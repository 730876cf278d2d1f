"""The cost of a whole Python process, start-up included."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    gigabytes: float

    def __str__(self):
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of CPU, {self.gigabytes:.2f} GB at most"


def cost_of(*arguments):
    """Run `python ARGUMENTS`. Linux counts this process's peak in a child's, so keep it small."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{child.args} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9)
