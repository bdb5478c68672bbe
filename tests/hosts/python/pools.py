# SPDX-License-Identifier: MIT
"""Fills pymalloc's pools with known objects, and then ends as it is told."""
import atexit
import gc
import os
import signal
import sys


class Pinner:
    __slots__ = "a", "b", "c", "d"


class Passer:
    __slots__ = "a", "b", "c", "d"


class Meta(type):
    pass


class WithDict(metaclass=Meta):
    def __init__(self):
        self.x = 1


many = [Passer() if i % 80 else Pinner() for i in range(240000)]
pinners = many[::80]
del many
with_dicts = [WithDict() for _ in range(901)]
numbers = [complex(i, 2) for i in range(1357)]
sizes = [bytes(size) for size in range(2, 470) for _ in range(40)]
resized = [bytearray(8) for _ in range(3000)]
for i, array in enumerate(resized):
    array.extend(bytes(i % 700))

# These only look like objects: a count, and then a type's address or no address.
arrays = [[None, complex, 1, 2] for _ in range(2000)]
words = [(1).to_bytes(8, sys.byteorder) + address.to_bytes(8, sys.byteorder)
         for address in (1 << 20, 1 << 46, id(None), id(sizes))]
wild = [bytearray(word * 3) for word in words for _ in range(50)]
gc.collect()

if sys.argv[1] == "stats-at-kill":
    sys._debugmallocstats()
elif sys.argv[1] == "stats-at-exit":
    atexit.register(sys._debugmallocstats)
elif sys.argv[1] == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
elif sys.argv[1] == "serve":
    print(os.getpid(), flush=True)
    while not os.path.exists("enough"):
        [str(i) for i in range(1000)]
