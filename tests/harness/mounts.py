"""Mounts in this process's own namespace, by system call: a program for each would be slow."""
import contextlib
import ctypes
import os

MS_REMOUNT, MS_BIND, MS_MOVE = 0x20, 0x1000, 0x2000
MNT_DETACH = 2

libc = ctypes.CDLL(None, use_errno=True)


def check(result, path):
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))


def mount(point, source="tmpfs", flags=0, kind="tmpfs"):
    """An empty tmpfs, unless `flags` say otherwise."""
    check(libc.mount(os.fsencode(source), os.fsencode(point), kind.encode(), ctypes.c_ulong(flags),
                     None), point)


def unmount(point, flags=MNT_DETACH):
    check(libc.umount2(os.fsencode(point), flags), point)


@contextlib.contextmanager
def mounted(point, *arguments, **options):
    mount(point, *arguments, **options)
    try:
        yield point
    finally:
        unmount(point)
