"""A small question for tests that are about the daemon and not about the search."""
from fakes import elf

SONAME = "libcutensor.so.2"


def install(directory):
    return elf.library(directory / SONAME, SONAME)


def params(*directories):
    return {"names": ["cutensor"], "env": {"LD_LIBRARY_PATH": ":".join(map(str, directories))}}


def path_in(result):
    return result["items"][0]["path"]


def ask(peer, *directories):
    """Returns the path that a daemon or a connection finds in these directories."""
    return path_in(peer.call("where", **params(*directories)))
