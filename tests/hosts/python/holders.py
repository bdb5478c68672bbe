# SPDX-License-Identifier: MIT
"""Holds memory in several ways. Under tracemalloc, it prints who holds it."""
import asyncio
import ctypes
import json
import os
import threading
import tracemalloc

kept = [None] * 400000
free_slots = iter(range(len(kept)))


class Record:
    __slots__ = tuple("abcdefghijklmnopqrstuvwxyz")


def keep(thing):
    kept[next(free_slots)] = thing


def small():
    keep(Record())


def large():
    keep(bytes(30000))


def through_library(text):
    keep(json.loads(text))


async def in_coroutine():
    for _ in range(20000):
        keep(b"c" * int(900))
        await asyncio.sleep(0)


def in_thread():
    for i in range(60000):
        keep("%0300d" % i)


def größe_大():
    keep(bytes(20 << 20))


def without_gil():
    for _ in range(200):
        libc.malloc(100000)


def churn():
    return [str(i) * 20 for i in range(10)]


libc = ctypes.CDLL(None)
for i in range(100000):
    small()
    churn()
for i in range(700):
    large()
    through_library('"%s"' % ("j" * 30000))
größe_大()
asyncio.run(in_coroutine())
for work in in_thread, without_gil:
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()

if tracemalloc.is_tracing():
    lines = {}
    for stat in tracemalloc.take_snapshot().statistics("traceback"):
        ours = [f.lineno for f in stat.traceback if f.filename == __file__]
        if ours:
            lines[ours[-1]] = lines.get(ours[-1], 0) + stat.size
    for line, size in lines.items():
        if size > 10 << 20:
            print(f"{os.path.basename(__file__)}:{line}", size)
