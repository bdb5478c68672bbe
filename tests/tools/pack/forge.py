#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""A second reader and writer of docs/pack-format.md.

forge.py extract PACK      writes its first recording to standard output
forge.py KIND PACK OUT     writes a changed pack, with a right checksum
"""
import io
import struct
import sys
import zlib

MIB = 1 << 20


def number(stream):
    value = shift = 0
    while True:
        digit = stream.read(1)[0]
        value |= (digit & 127) << shift
        shift += 7
        if digit < 128:
            return value


def part(stream):
    return stream.read(number(stream))


def numbers(*values):
    out = bytearray()
    for value in values:
        while value > 127:
            out.append(value & 127 | 128)
            value >>= 7
        out.append(value)
    return bytes(out)


def parts(*pieces):
    return b"".join(numbers(len(piece)) + piece for piece in pieces)


def inflate(data, size):
    out = zlib.decompress(data, -15)
    assert len(out) == size
    return out


class Pack:
    """Each member is [its block, the recording's size, its process id]."""

    def __init__(self, path):
        with open(path, "rb") as file:
            data = file.read()
        assert data[:8] == b"heappak\n" and data[-4:] == b"pak\n"
        self.version, head_sum = struct.unpack("<II", data[8:16])
        packed, size, whole_sum = struct.unpack("<QQI", data[-24:-4])
        assert head_sum == zlib.crc32(data[:12])
        assert whole_sum == zlib.crc32(data[:-8])
        index = io.BytesIO(inflate(data[-24 - packed:-24], size))
        blocks = io.BytesIO(data[16:-24 - packed])

        def block():
            return inflate(blocks.read(number(index)), number(index))

        self.members = [[block(), number(index), number(index)]
                        for _ in range(number(index))]
        self.names = block()
        assert not blocks.read()
        self.level = 1
        self.count = None  # in place of the true count
        self.misstate = 0  # added to each member's unpacked size
        self.more = b""  # appended to the index

    def deflate(self, data):
        stream = zlib.compressobj(self.level, zlib.DEFLATED, -15)
        return stream.compress(data) + stream.flush()

    def write(self, path):
        out = bytearray(b"heappak\n" + struct.pack("<I", self.version))
        out += struct.pack("<I", zlib.crc32(out))
        index = bytearray(numbers(self.count or len(self.members)))
        for block, size, pid in self.members:
            packed = self.deflate(block)
            out += packed
            index += numbers(len(packed), len(block) + self.misstate, size, pid)
        packed = self.deflate(self.names)
        index += numbers(len(packed), len(self.names)) + self.more
        out += packed
        packed = self.deflate(index)
        out += packed + struct.pack("<QQ", len(packed), len(index))
        out += struct.pack("<I", zlib.crc32(out)) + b"pak\n"
        with open(path, "wb") as file:
            file.write(out)


def fields(block):
    """The flags, doubts, modules and runs."""
    stream = io.BytesIO(block)
    return number(stream), part(stream), part(stream), part(stream)


def image_of(member):
    runs, out = fields(member[0])[3], bytearray()
    stream = io.BytesIO(runs)
    while stream.tell() < len(runs):
        out += bytes(8 * number(stream))
        out += stream.read(8 * number(stream))
    return out.ljust(member[1], b"\0")[:member[1]]


def clones(pack, count):
    """The first member again and again, as processes 1 to count."""
    block, size, pid = pack.members[0]
    host = struct.unpack_from("=Q", image_of(pack.members[0]), 24 + 5 * 16)[0]
    start = bytes(image_of(pack.members[0])[host + 8:host + 32])
    assert block.count(start) == 1 and start[:4] == struct.pack("=I", pid)
    pack.members = [[block.replace(start, struct.pack("=I", n) + start[4:]),
                     size, n] for n in range(1, count + 1)]


def replace(pack, place, value):
    old = list(fields(pack.members[0][0]))
    old[place] = value
    pack.members[0][0] = numbers(old[0]) + parts(*old[1:])


def one_binary(strings, addresses):
    return parts(strings) + numbers(1, 0, 0, 0, 0) + addresses


def change(pack, kind):
    first = pack.members[0]
    if kind == "stored":
        pack.level = 0
    elif kind == "unpadded":
        pack.level = 6
    elif kind == "newer":
        pack.version = 2
    elif kind == "grown":
        first[0] = numbers(fields(first[0])[0] | 64) + first[0][1:] + b"more"
        pack.names += b"more"
        pack.more = b"more"
    elif kind == "bomb":
        first[0] += bytes(64 * MIB)
        pack.level = 6
    elif kind == "understated":
        first[0] += bytes(64 * MIB)
        pack.misstate = -64 * MIB
    elif kind == "overstated":
        pack.misstate = 1
    elif kind == "hollow":
        first[1] = 1 << 40
    elif kind == "all-hollow":
        pack.members = [[first[0], 255 * MIB, first[2]]] * 30
    elif kind == "countless":
        pack.count = 1 << 60
    elif kind == "miscounted":
        pack.count = 60000
    elif kind == "long-run":
        replace(pack, 3, numbers(1 << 60, 1) + bytes(8))
    elif kind == "stray-doubt":
        replace(pack, 1, numbers(1 << 20, 1))
    elif kind == "stray-module":
        replace(pack, 2, numbers(1, 1 << 30))
    elif kind == "nameless":
        replace(pack, 2, b"")
    elif kind == "countless-names":
        pack.names = one_binary(b"\0", numbers(1 << 50))
    elif kind == "wordy":
        chain = numbers(1, 1000) + bytes(4000)
        pack.names = one_binary(b"x" * MIB + b"\0", numbers(100) + chain * 100)
    else:
        clones(pack, int(kind))


def main():
    pack = Pack(sys.argv[2])
    if sys.argv[1] == "extract":
        sys.stdout.buffer.write(image_of(pack.members[0]))
    else:
        change(pack, sys.argv[1])
        pack.write(sys.argv[3])


main()
