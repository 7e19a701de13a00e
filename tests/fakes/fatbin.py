"""Builds the contents of a .nv_fatbin section: pass it to elf.library() under `sections`."""

import re
import struct

KINDS = {"compute": 1, "sm": 2, "lto": 8}
SUFFIXES = {"": 0, "a": 0x100000, "f": 0x200000}


def entry(name, payload=b"\x7fELF.shstrtab\0.text.kernel\0"):
    """`name` is such as "sm_90a", or "compute_80/8.4" for PTX of that ISA version."""
    kind, arch, suffix, major, minor = re.fullmatch(
        r"([a-z]+)_(\d+)([af]?)(?:/(\d+)\.(\d))?", name).groups()
    payload += bytes(-len(payload) % 8)
    return struct.pack("<HHIQIIHHIIIQQQ", KINDS[kind], 0x101, 64, len(payload), 0, 0,
                       int(minor or 0), int(major or 7), int(arch), 0, 0, 0x11 | SUFFIXES[suffix],
                       0, 0) + payload


def container(entries):
    """`entries` are the bytes of entry(), or names that spaces separate."""
    body = entries if isinstance(entries, bytes) else b"".join(map(entry, entries.split()))
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def sections(*containers):
    """Each argument is the entries of one container."""
    return {".nv_fatbin": b"".join(map(container, containers))}
