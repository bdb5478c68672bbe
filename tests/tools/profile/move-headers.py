#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""move-headers.py FILE WHERE: moves a library's program headers to its end.

WHERE they are then mapped is "same", at an address equal to their offset, as
BOLT has them; "apart", with a hole at that address; or "nowhere".
"""
import struct
import sys

HEADER = struct.Struct("<IIQQQQQQ")
PT_LOAD, PF_R = 1, 4
ALIGN = 1 << 16


def main(path: str, where: str) -> None:
    with open(path, "rb") as file:
        elf = bytearray(file.read())
    (old,) = struct.unpack_from("<Q", elf, 32)
    (count,) = struct.unpack_from("<H", elf, 56)
    table = bytes(elf[old: old + count * HEADER.size])
    elf[old: old + len(table)] = bytes(len(table))
    offset = (len(elf) // ALIGN + 8) * ALIGN
    if where != "nowhere":
        address = offset if where == "same" else 2 * offset
        size = len(table) + HEADER.size
        table += HEADER.pack(PT_LOAD, PF_R, offset, address, address, size, size, ALIGN)
    struct.pack_into("<Q", elf, 32, offset)
    struct.pack_into("<H", elf, 56, len(table) // HEADER.size)
    with open(path, "wb") as file:
        file.write(elf.ljust(offset, b"\0") + table)


main(sys.argv[1], sys.argv[2])
