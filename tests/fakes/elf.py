"""Builders of ELF files and of ld.so.cache.

library() writes a shared object in well under a millisecond, for any processor. The real loader
loads it and the real ldconfig accepts it. compile_library() is for code that has to do something.
"""

import functools
import os
import re
import struct
import subprocess
from pathlib import Path

NATIVE = os.uname().machine
MACHINES = {"x86_64": 62, "aarch64": 183, "ppc64le": 21, "i386": 3, "arm": 40}
CACHE_FLAGS = {"x86_64": 0x0303, "aarch64": 0x0A03, "ppc64le": 0x0503, "i386": 0x0003}
INTERPRETERS = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "aarch64": "/lib/ld-linux-aarch64.so.1"}

PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_GNU_STACK = 1, 2, 3, 4, 0x6474E551
DT = dict(NEEDED=1, HASH=4, STRTAB=5, SYMTAB=6, RELA=7, RELASZ=8, RELAENT=9, STRSZ=10, SYMENT=11,
          SONAME=14, RPATH=15, RUNPATH=29, VERSYM=0x6FFFFFF0, FLAGS_1=0x6FFFFFFB,
          VERDEF=0x6FFFFFFC, VERDEFNUM=0x6FFFFFFD, VERNEED=0x6FFFFFFE, VERNEEDNUM=0x6FFFFFFF)
DF_1_NODEFLIB, DF_1_PIE = 0x800, 0x8000000


def _padded(data, alignment):
    return bytes(data) + bytes(-len(data) % alignment)


def _sysv_hash(name):
    value = 0
    for byte in os.fsencode(name):
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


def _function(machine, result):
    """The code of a function that returns `result`."""
    if machine == "aarch64":
        return struct.pack("<II", 0x52800000 | result << 5, 0xD65F03C0)
    return b"\xb8" + struct.pack("<i", result) + b"\xc3"


def _write(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


class _Strings:
    def __init__(self):
        self.data = bytearray(1)

    def add(self, text):
        offset = len(self.data)
        self.data += os.fsencode(text) + b"\0"
        return offset


class _Image:
    """A file that is one loadable segment, so that addresses equal offsets."""

    HEADER_ROOM = 64 + 5 * 56

    def __init__(self, machine, bits):
        self.machine, self.wide = machine, bits == 64
        self.data = bytearray(self.HEADER_ROOM)
        self.strings = _Strings()
        self.dynamic, self.segments, self.sections = [], [], []

    def add(self, data, tag=None, segment=None, section=None):
        offset = len(self.data)
        self.data += _padded(data, 8)
        if tag:
            self.dynamic.append((tag, offset))
        if segment:
            self.segments.append((segment, 6, offset, len(data), 4 if segment == PT_NOTE else 8))
        if section:
            self.sections.append((section, 1, offset, len(data)))
        return offset

    def symbol(self, name, address=0, size=0):
        name, kind, section = self.strings.add(name), 0x12, 1 if address else 0
        if self.wide:
            return struct.pack("<IBBHQQ", name, kind, 0, section, address, size)
        return struct.pack("<IIIBBH", name, address, size, kind, 0, section)

    def add_symbols(self, exports, imports):
        """Takes (name, result) pairs and names. Each import gets a relocation."""
        table = bytes(24 if self.wide else 16) + b"".join(map(self.symbol, imports))
        for name, result in exports:
            code = _function(self.machine, result)
            table += self.symbol(name, self.add(code), len(code))
        count = 1 + len(imports) + len(exports)
        chain = [count - 1, 0, *range(count - 1)]  # One bucket, from the last symbol to the first.
        self.add(struct.pack(f"<{2 + len(chain)}I", 1, count, *chain), "HASH")
        self.add(table, "SYMTAB")
        self.dynamic.append(("SYMENT", 24 if self.wide else 16))
        if imports and self.wide:
            slot, kind = self.add(bytes(8)), 1025 if self.machine == "aarch64" else 6
            self.add(b"".join(struct.pack("<QIIq", slot, kind, 1 + index, 0)
                              for index in range(len(imports))), "RELA")
            self.dynamic += [("RELASZ", 24 * len(imports)), ("RELAENT", 24)]

    def add_versions(self, soname, exported, imported):
        """Takes each export's version and each import's (version, file); None for none."""
        defined = [soname or "", *dict.fromkeys(filter(None, exported))]
        needs = list(dict.fromkeys(filter(None, imported)))
        if len(defined) > 1:
            self.add(b"".join(
                struct.pack("<4H5I", 1, index == 0, 1 + index, 1, _sysv_hash(name), 20,
                            28 * (index + 1 < len(defined)), self.strings.add(name), 0)
                for index, name in enumerate(defined)), "VERDEF")
            self.dynamic.append(("VERDEFNUM", len(defined)))
        if needs:
            self.add(b"".join(
                struct.pack("<2H4I2H2I", 1, 1, self.strings.add(file), 16,
                            32 * (index + 1 < len(needs)), _sysv_hash(name), 0,
                            1 + len(defined) + index, self.strings.add(name), 0)
                for index, (name, file) in enumerate(needs)), "VERNEED")
            self.dynamic.append(("VERNEEDNUM", len(needs)))
        if needs or len(defined) > 1:
            numbers = [1 + len(defined) + needs.index(need) if need else 1 for need in imported]
            numbers += [1 + defined.index(name, 1) if name else 1 for name in exported]
            self.add(struct.pack(f"<{1 + len(numbers)}H", 0, *numbers), "VERSYM")

    def section_headers(self):
        """Returns their offset and count. The last is that of their names."""
        if not self.sections:
            return 0, 0
        names = _Strings()
        rows = [(names.add(name), *rest) for name, *rest in self.sections]
        rows.append((names.add(".shstrtab"), 3, self.add(names.data), len(names.data)))
        form = struct.Struct("<IIQQQQIIQQ" if self.wide else "<10I")
        table = b"".join(form.pack(name, kind, 0, at, at, size, 0, 0, 1, 0)
                         for name, kind, at, size in rows)
        return self.add(bytes(form.size) + table), 1 + len(rows)

    def finish(self):
        self.add(self.strings.data, "STRTAB")
        entries = [(DT[tag], value) for tag, value in self.dynamic]
        entries += [(DT["STRSZ"], len(self.strings.data)), (0, 0)]
        self.add(b"".join(struct.pack("<QQ" if self.wide else "<II", *entry) for entry in entries),
                 segment=PT_DYNAMIC)
        segments = [(PT_LOAD, 7, 0, len(self.data), 0x10000), *self.segments]
        sections_at, section_count = self.section_headers()
        header = struct.pack(
            "<4s3B9xHHI" + ("QQQ" if self.wide else "III") + "I6H", b"\x7fELF", 1 + self.wide, 1, 1,
            3, MACHINES[self.machine], 1, 0, 64, sections_at, 0, 64 if self.wide else 52,
            56 if self.wide else 32, len(segments), 64 if self.wide else 40, section_count,
            max(section_count - 1, 0)).ljust(64, b"\0")
        for kind, flags, at, size, alignment in segments:
            if self.wide:
                header += struct.pack("<II6Q", kind, flags, at, at, at, size, size, alignment)
            else:
                header += struct.pack("<8I", kind, at, at, at, size, size, flags, alignment)
        self.data[:len(header)] = header
        return self.data


def library(path, soname=None, needed=(), exports=(), rpath=None, runpath=None, machine=NATIVE,
            bits=64, note=None, imports=(), data=b"", sections=None, size=None,
            executable_stack=False, no_default_dirs=False, interpreter=None):
    """Writes a shared library, makes its directories, and returns its Path.

    exports      names, each "name" or "name@VERSION", of functions that return 0; or a dict that
                 gives each one's result. {"cuInit": 34} makes a libcuda stub.
    imports      names, each "name" or "name@VERSION@needed file"
    note         (owner, body), or only the body of a note by "NVIDIA Corporation"
    data         more bytes for the file to hold
    sections     a dict of named sections and their bytes; without it there are no section headers
    size         pads the file to this size, with a hole
    interpreter  makes it a program, which `ld.so --list` takes but which cannot run
    """
    image = _Image({"x86_64": "i386", "aarch64": "arm"}.get(machine, machine) if bits == 32
                   else machine, bits)
    texts = [*(("NEEDED", name) for name in needed), ("SONAME", soname), ("RPATH", rpath),
             ("RUNPATH", runpath)]
    image.dynamic += [(tag, image.strings.add(text)) for tag, text in texts if text is not None]
    flags = DF_1_NODEFLIB * no_default_dirs | DF_1_PIE * bool(interpreter)
    image.dynamic.append(("FLAGS_1", flags))
    image.segments.append((PT_GNU_STACK, 7 if executable_stack else 6, 0, 0, 16))

    results = exports if isinstance(exports, dict) else dict.fromkeys(exports, 0)
    image.add_symbols([(name.partition("@")[0], result) for name, result in results.items()],
                      [name.partition("@")[0] for name in imports])
    image.add_versions(soname, [name.partition("@")[2] or None for name in results],
                       [tuple(name.split("@")[1:]) or None for name in imports])
    if interpreter:
        image.add(os.fsencode(interpreter) + b"\0", segment=PT_INTERP)
    if note is not None:
        owner, body = note if isinstance(note, tuple) else ("NVIDIA Corporation", note)
        owner, body = os.fsencode(owner) + b"\0", os.fsencode(body)
        image.add(struct.pack("<3I", len(owner), len(body), 1) + _padded(owner, 4)
                  + _padded(body, 4), segment=PT_NOTE)
    for name, content in (sections or {}).items():
        image.add(content, section=name)
    image.add(data)

    path = _write(path, image.finish())
    if size:
        os.truncate(path, size)
    return path


def program(path, machine=NATIVE, **options):
    """Writes a dynamically linked program that can be examined but not run. See library()."""
    options.setdefault("interpreter", INTERPRETERS[machine])
    path = library(path, machine=machine, **options)
    path.chmod(0o755)
    return path


def compile_program(path, source, flags=()):
    """Compiles the C text `source` with gcc, and returns the Path. `flags` may name libraries."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", "-o", path, "-xc", "-", "-xnone", *flags], input=source.encode(),
                   check=True)
    return path


def compile_library(path, source, soname=None, flags=()):
    """Like compile_program(), for a shared library."""
    naming = [f"-Wl,-soname,{soname}"] if soname else []
    return compile_program(path, source, ["-shared", "-fPIC", *naming, *flags])


def _cache_order(a, b):
    """ldconfig's order: descending, numbers by value and above all other characters."""
    def key(entry):
        return [(1, int(part)) if part.isdigit() else (0, part[0])
                for part in re.findall(rb"\d+|\D", os.fsencode(entry[0]))]
    return (key(a) < key(b)) - (key(a) > key(b))


def ld_so_cache(path, entries, machine=NATIVE, form="new"):
    """Writes a cache of (name, path) or (name, path, machine) entries, and returns its Path.

    Entries of one name keep their order. `form` is "new", "old" or "compat".
    """
    entries = sorted(entries, key=functools.cmp_to_key(_cache_order))
    strings = _Strings()
    rows = [(CACHE_FLAGS[rest[0] if rest else machine], strings.add(name), strings.add(target))
            for name, target, *rest in entries]
    base = 0 if form == "old" else 48 + 24 * len(rows)
    rows = [(flags, base + name, base + target) for flags, name, target in rows]

    old_rows = rows + rows[-1:] * (len(rows) % 2) if form == "compat" else rows
    old = struct.pack("<12sI", b"ld.so-1.7.0", len(old_rows))
    old += b"".join(struct.pack("<3I", *row) for row in old_rows)
    new = struct.pack("<20sIIB19x", b"glibc-ld.so.cache1.1", len(rows), len(strings.data), 2)
    new += b"".join(struct.pack("<3I12x", *row) for row in rows)
    return _write(path, {"new": new, "old": old, "compat": old + new}[form] + strings.data)
