"""Changes a tree at random. Straight after each change the daemon must say what a worker says."""
import collections
import random
import shutil
import subprocess

from fakes import elf
from harness import NOBODY, as_user, link, write

DIRECTORIES = [
    "srv/venv/lib/python3.12/site-packages/nvidia/cublas/lib", "srv/conda/lib", "opt/a/lib",
    "opt/b/lib", "opt/home/lib64", "opt/cached/lib", "usr/lib", "usr/local/cuda-12.4/lib64",
    "usr/local/cuda-13.0/lib64",
]
SONAMES = ["libcublas.so.12", "libcublas.so.13", "libcudart.so.12", "libcudart.so.13"]
QUESTIONS = [
    (["cublas"], {}),
    (["cublas", "cudart"], {"LD_LIBRARY_PATH": "/opt/a/lib:/opt/current/lib",
                            "CUDA_HOME": "/opt/home"}),
    (["cublas"], {"VIRTUAL_ENV": "/srv/venv", "CONDA_PREFIX": "/srv/conda"}),
]


class Tree:
    def __init__(self, root, namespace, seed):
        self.root = root
        self.namespace = namespace
        self.random = random.Random(seed)
        self.closed = None
        self.mounted = None
        write(root / "srv/venv/pyvenv.cfg",
              "version = 3.12.1\ninclude-system-site-packages = false\n")
        write(root / "etc/ld.so.conf", "/opt/cached/lib\n")
        (root / "srv/conda/conda-meta").mkdir(parents=True)
        for _ in range(12):
            self.create()

    def directory(self):
        return self.root / self.random.choice(DIRECTORIES)

    def file(self):
        files = [path for directory in DIRECTORIES for soname in SONAMES
                 if (path := self.root / directory / soname).is_file()]
        return self.random.choice(files) if files else self.create()

    def create(self):
        soname = self.random.choice(SONAMES)
        path = self.directory() / soname
        path.unlink(missing_ok=True)
        if self.random.random() < 0.5:
            return elf.library(path, soname)
        real = elf.library(path.with_name(f"{soname}.{self.random.randrange(3)}.1"), soname)
        return link(path, real.name)

    def delete(self):
        path = self.file()
        self.random.choice([path, path.resolve()]).unlink()

    def rename(self):
        path, directory = self.file(), self.directory()
        directory.mkdir(parents=True, exist_ok=True)
        path.rename(directory / path.name)

    def retarget(self):
        name, targets = self.random.choice([
            ("usr/local/cuda", ["cuda-12.4", "/usr/local/cuda-13.0"]),
            ("opt/current", ["a", "b", "../opt/cached", "none"])])
        link(self.root / "new-link", self.random.choice(targets))
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / "new-link").replace(self.root / name)

    def rename_ancestor(self):
        self.unmount()
        parts = self.random.choice(DIRECTORIES).split("/")
        path = self.root.joinpath(*parts[:self.random.randint(2, len(parts))])
        aside = path.with_name(f".{path.name}")
        if aside.exists():
            shutil.rmtree(path, ignore_errors=True)
            aside.rename(path)
        elif path.exists():
            path.rename(aside)

    def rewrite(self):
        path = self.file()
        sound = elf.library(self.root / "scratch", path.name).read_bytes()
        with path.open("r+b") as file:
            file.write(self.random.choice([sound, sound, b"junk", b""]))
            file.truncate()

    def chmod(self):
        path = self.file().resolve()
        self.closed = self.random.choice([path, path.parent, path.parent.parent])
        self.closed.chmod(0)

    def reopen(self):
        self.closed.chmod(0o755)
        self.closed = None

    def ldconfig(self):
        subprocess.run(["/sbin/ldconfig", "-X", "-r", self.root], check=True, capture_output=True)

    def mount(self):
        if not self.unmount():
            source, self.mounted = self.file().parent, self.file().parent
            self.namespace.run("mount", "--bind", source, self.mounted)

    def unmount(self):
        mounted, self.mounted = self.mounted, None
        return mounted and self.namespace.run("umount", "--lazy", mounted)

    def change(self):
        change = self.reopen if self.closed else self.random.choice(
            [self.create, self.create, self.delete, self.rename, self.retarget, self.rewrite,
             self.rename_ancestor, self.chmod, self.ldconfig, self.mount])
        change()
        return change.__name__


def test_the_daemon_agrees_with_a_fresh_worker_after_every_change(cudaq, namespace, start_daemon,
                                                                  tmp):
    tree = Tree(tmp / "root", namespace, seed=1)
    wrapper = [*namespace.wrapper, *as_user(NOBODY)]
    daemon = start_daemon(root=tree.root, wrapper=wrapper)
    steps = 300 if cudaq.sanitized else 2000
    outdating = collections.Counter()
    previous = None

    with daemon.connect() as connection:
        for step in range(steps):
            names, env = QUESTIONS[step // 25 % len(QUESTIONS)]
            change = tree.change()
            reply = connection.request("where", names=names, env=env)
            fresh = cudaq.json("where", *names, *(f"--env={k}={v}" for k, v in env.items()),
                               root=tree.root, wrapper=wrapper)
            if "error" in reply:
                assert tree.closed and reply["error"]["code"] == -32003, (step, change)
            else:
                assert reply["result"] == fresh, (step, change)
            outdating[change] += step % 25 > 0 and fresh != previous
            previous = fresh

    # The test proves something only if answers were cached, and every kind of change outdated one.
    assert daemon.status()["cache_hits"] > steps / 10
    assert cudaq.sanitized or all(outdating.values()), outdating
