"""Holds the model of the loader against this machine's glibc, on seeded random trees."""
import collections
import os
import random
import re
import shutil
import subprocess

import pytest

from fakes import elf
from harness import link, write

TREES = 300
BATCHES = 6
SONAMES = ["libcublas.so.12", "libcublasLt.so.12", "libcudart.so.12", "libcufft.so.11",
           "libcurand.so.10", "libnccl.so.2", "libcuda.so.1"]
FOREIGN = "aarch64" if elf.NATIVE == "x86_64" else "x86_64"
INTERPRETER = elf.INTERPRETERS[elf.NATIVE]
TRIPLET = f"{elf.NATIVE}-linux-gnu"
LDCONFIG = shutil.which("ldconfig", path="/usr/sbin:/sbin:/usr/bin")

DIRS = ["/opt/a", "/opt/b", "/opt/with space", "/rel", "/lib", "/usr/lib", "/usr/lib64",
        f"/lib/{TRIPLET}", f"/usr/lib/{TRIPLET}", "/opt/lib64", f"/opt/lib/{TRIPLET}",
        "/opt/$LIBRARY"]
PLATFORM_DIRS = ["/opt/haswell", f"/opt/{elf.NATIVE}"]

# Not "/" itself, which glibc forgets once any name was not found there.
ENTRIES = DIRS + ["", ".", "rel", "./rel/", "/opt/a/", "/opt//b", "/opt/alias", "/opt/alias/../b",
                  "/absent", "/opener", "opener", "/opt/$LIB", "/opt/${LIB}", "/opt/$PLATFORM",
                  "/opt/${PLATFORM", "/circle"]
SUBDIRS = ["glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v4",
           "glibc-hwcaps/other", "tls", "x86_64", "tls/x86_64", "haswell", "avx512_1",
           "tls/haswell", "haswell/x86_64", "x86_64/tls"]

# Opens each name in a child of its own, since a damaged library can crash it.
OPENER = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        dprintf(2, "== %s\n", argv[i]);
        if (fork() == 0) {
            if (!dlopen(argv[i], RTLD_NOW))
                dprintf(2, "error: %s\n", dlerror());
            _exit(0);
        }
        wait(NULL);
    }
}
"""


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def versioned(path, soname):
    link(path, elf.library(path.with_name(path.name + ".3.1"), soname).name)


KINDS = [
    (8, elf.library),
    (4, versioned),
    (1, lambda path, soname: elf.library(path.with_name(path.name + ".9"), soname)),
    (1, lambda path, soname: elf.library(path, "libother.so.1")),
    (2, lambda path, soname: elf.library(path, soname, bits=32)),
    (2, lambda path, soname: elf.library(path, soname, machine=FOREIGN)),
    (1, lambda path, soname: os.truncate(elf.library(path, soname, machine=FOREIGN), 80)),
    (1, lambda path, soname: os.truncate(elf.library(path, soname, bits=32), 60)),
    (1, lambda path, soname: os.truncate(elf.library(path, soname), 100)),
    (1, lambda path, soname: patch(elf.library(path, soname), 7, b"\x09")),
    (1, lambda path, soname: elf.program(path)),
    (1, lambda path, soname: write(path)),
    (1, lambda path, soname: write(path, "INPUT(libelsewhere.so)\n" * 9)),
    (1, lambda path, soname: path.mkdir(parents=True)),
    (2, lambda path, soname: link(path, "gone")),
    (1, lambda path, soname: link(path, path.name)),
    (1, lambda path, soname: link(path, f"/opt/a/{soname}")),
]


@pytest.fixture(scope="module")
def base(session_tmp):
    """The real loader, the C library and the opener, to be linked into each tree."""
    directory = session_tmp / "glibc"
    opener = elf.compile_program(directory / "opener", OPENER, ["-ldl"])
    files = {"/opener": opener}
    listing = subprocess.check_output(["ldd", opener], text=True)
    for path in [INTERPRETER, *re.findall(r"=> (/\S+)", listing)]:
        files[path] = shutil.copy(path, directory)
    return files


def scatter(rng, root, count, hwcaps_share=0.3):
    for _ in range(count):
        directory = root / rng.choice([*DIRS, *PLATFORM_DIRS, "/"]).lstrip("/")
        if rng.random() < hwcaps_share:
            directory /= rng.choice(SUBDIRS)
        path = directory / rng.choice(SONAMES)
        if not os.path.lexists(path):
            weights, makers = zip(*KINDS)
            rng.choices(makers, weights)[0](path, path.name)


def make_cache(rng, root, form):
    """Runs the real ldconfig, then lets the cache go stale."""
    listed = rng.sample(DIRS + PLATFORM_DIRS * (form == "new"), rng.randint(0, 6))
    write(root / "etc/ld.so.conf", "\n".join(listed) + "\n")
    subprocess.run([LDCONFIG, "-r", root, "-i", "-c", form], check=True,
                   stderr=subprocess.DEVNULL)
    for path in sorted(root.rglob("lib[cn]??*.so.*")):
        if not path.is_dir() and rng.random() < 0.1:
            path.unlink()
            if rng.random() < 0.5:
                write(path)
    scatter(rng, root, 5)
    if rng.random() < 0.05:
        os.truncate(root / "etc/ld.so.cache", 30)


def make_tree(rng, root, base):
    """Returns the LD_LIBRARY_PATH to try in it."""
    if rng.random() < 0.5:
        (root / "usr/lib").mkdir(parents=True)
        link(root / "lib", "usr/lib")
    for path, source in base.items():
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        os.link(source, root / path[1:])
    link(root / "opt/alias", "a")
    link(root / "circle", "circle")
    # ldconfig crashes on writing the older forms if any library is for particular processors.
    form = rng.choice(["new", "new", "new", "new", "compat", "old", None])
    scatter(rng, root, rng.randint(10, 45), 0 if form in ("compat", "old") else 0.4)
    if form:
        make_cache(rng, root, form)
    entries = rng.choices(ENTRIES, k=rng.choice([0, 1, 2, 3, 6]))
    return "".join(entry + rng.choice("::;") for entry in entries)[:-1]


def tidy(path):
    return "/" + "/".join(part for part in path.split("/") if part not in ("", "."))


def glibc_stops(root, library_path):
    """For each soname, the file at which the real loader stops and where it was looking."""
    trace = subprocess.run(["/opener", *SONAMES], preexec_fn=lambda: os.chroot(root), cwd=root,
                           env={"LD_LIBRARY_PATH": library_path, "LD_DEBUG": "libs"},
                           stderr=subprocess.PIPE, text=True, check=True).stderr
    for part in trace.split("== ")[1:]:
        if re.search("error: .*(cannot open shared object|wrong ELF class)", part):
            yield None, "nowhere"
        else:
            place = re.findall(r"search cache|LD_LIBRARY_PATH|system search path", part)[-1]
            yield tidy(re.findall("trying file=(.*)", part)[-1]), place


@pytest.mark.parametrize("batch", range(BATCHES))
def test_the_loader_stops_at_the_same_file(cudaq, tmp, base, as_root, batch):
    places = collections.Counter()
    for seed in range(batch, TREES, BATCHES):
        root = tmp / str(seed)
        library_path = make_tree(random.Random(seed), root, base)
        real = list(glibc_stops(root, library_path))
        items = cudaq.json("where", "--loader", "--env", f"LD_LIBRARY_PATH={library_path}",
                           *SONAMES, root=root)["items"]
        assert [item["path"] for item in items] == [path for path, _ in real], (seed, library_path)
        places.update(place for _, place in real)
        shutil.rmtree(root)
    assert len(places) == 4 and min(places.values()) >= 10, places


def make_graph(rng, top):
    """Libraries that need each other, each in several directories and with run paths of its own."""
    names = [f"lib{letter}.so.1" for letter in "pqrstu"]
    dirs = ["a", "b", "c", "d/deep"]

    def run_path():
        entries = ["$ORIGIN", "${ORIGIN}/../b", "$ORIGIN/../c", "$ORIGIN/deep", "a", "",
                   *(str(top / directory) for directory in dirs)]
        return ":".join(rng.sample(entries, rng.randint(2, 6))) if rng.random() < 0.5 else None

    def needs():
        return dict(needed=rng.sample(names, rng.randint(1, 3)), rpath=run_path(),
                    runpath=run_path())

    for name in names:
        for directory in rng.sample(dirs, 3):
            path = top / directory / name
            if rng.random() < 0.15:
                link(path, f"{top}/a/{rng.choice(names)}.real")
            else:
                elf.library(path, rng.choice([name, name, None]), **needs())
        elf.library(top / "a" / f"{name}.real", name, **needs())
    library_path = ":".join(rng.sample([*dirs, str(top / "c")], rng.randint(1, 3)))
    return rng.choice([elf.library, elf.program])(top / "d/top", **needs()), library_path


def up_to_first_miss(pairs):
    """Past that, ldd searches again for names that the real loader would have stopped at."""
    missing = [index for index, (_, path) in enumerate(pairs) if path is None]
    return pairs[:missing[0] + 1] if missing else pairs


@pytest.mark.parametrize("batch", range(2))
def test_inspect_loads_the_same_files_in_the_same_order(cudaq, tmp, batch):
    rules = set()
    for seed in range(batch, 100, 2):
        top = tmp / str(seed)
        file, library_path = make_graph(random.Random(seed), top)
        env = {"LD_LIBRARY_PATH": library_path}
        listing = subprocess.check_output([INTERPRETER, file], cwd=top, text=True,
                                          env={**env, "LD_TRACE_LOADED_OBJECTS": "1"})
        real = [(name, None if path == "not" else tidy(os.path.join(top, path)))
                for name, path in re.findall(r"(lib\S+) => (\S+)", listing)]
        libraries = cudaq.json("inspect", file, env=env, cwd=top)["libraries"]
        ours = [(library["soname"], library["path"]) for library in libraries]
        assert up_to_first_miss(ours) == up_to_first_miss(real), seed
        rules.update(library["rule"] for library in libraries)
    assert rules == {"rpath", "runpath", "LD_LIBRARY_PATH", None}
