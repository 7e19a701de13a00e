"""
The limits of docs/limits.md on what a worker reads. At its limit an input gives the right answer
under a cap on memory and processor time, and ten times that is refused under the same cap.
"""
import json

import pytest

from fakes import compilers, elf, layouts
from harness import NOBODY, as_user, link, questions, write
from harness.mounts import mounted
from harness.tree import LIBDIR, Tree

KIB, MIB = 1 << 10, 1 << 20
SITE = "venv/lib/python3.12/site-packages"


@pytest.fixture
def tree(cudaq, tmp):
    return Tree(cudaq, tmp / "root")


@pytest.fixture
def capped(cudaq, tree):
    """Asks about the tree with `mib` of memory. The sanitizers reserve far more, so have no cap."""
    def run(*args, mib=64, **options):
        caps = [] if cudaq.sanitized else ["/usr/bin/prlimit", f"--as={mib * MIB}", "--cpu=20"]
        return cudaq(*args, root=tree.root, wrapper=caps, **options)

    return run


def grow(path, size):
    """Pads a file with a hole, which costs no time."""
    with path.open("r+b") as file:
        file.truncate(size)


def check_refusal(done, *words, status=3):
    assert done.returncode == status and not done.stdout, done
    assert all(word in done.stderr for word in words), done.stderr


def many_values(start, size):
    """A JSON object of this size that costs a parser as much memory as it can."""
    return (start + ',"x":[' + "0," * ((size - len(start) - 12) // 2) + "0]}").ljust(size)


def test_pins(tree, capped):
    layouts.toolkit(tree / "usr/local/cuda", 13)
    layouts.toolkit(tree / "usr/local/cuda-12.4", 12)
    path = write(tree / "pins", many_values('{"cuda":"12.x"', 256 * KIB))
    assert "cuda-12.4" in capped("where", "--pins=/pins", "cublas").stdout
    for size in (256 * KIB + 1, 2560 * KIB):
        grow(path, size)
        check_refusal(capped("where", "--pins=/pins", "cublas"), "/pins", "256 KiB", status=2)


def test_a_toolkits_release_file(tree, capped):
    layouts.toolkit(tree / "usr/local/cuda", 12)
    path = write(tree / "usr/local/cuda/version.json",
                 many_values('{"cuda":{"version":"12.4.7"}', 256 * KIB))
    assert "12.4.7" in capped("list").stdout
    for size in (256 * KIB + 1, 2560 * KIB):
        grow(path, size)
        check_refusal(capped("list"), "version.json", "256 KiB")


def test_the_configuration(tree, capped):
    library = questions.install(tree / "sw/lib64")
    path = write(tree / "etc/cudaq/cudaqd.conf", "[search]\nprefixes = /sw".rjust(64 * KIB, "\n"))
    assert capped("where", "cutensor").stdout.strip() == tree.inside(library)
    for size in (64 * KIB + 1, 640 * KIB):
        grow(path, size)
        check_refusal(capped("where", "cutensor"), "cudaqd.conf", "64 KiB")


@pytest.fixture
def elsewhere(tree):
    """The arguments that find a wheel if the venv's .pth files lead to /elsewhere."""
    layouts.venv(tree / "venv")
    layouts.wheel(tree / "elsewhere", "cutensor", 12)
    return "where", "cutensor", "--env=VIRTUAL_ENV=/venv"


def test_a_pth_file(tree, capped, elsewhere):
    path = write(tree / SITE / "a.pth", "/elsewhere".rjust(4 * MIB, "\n"))
    assert capped(*elsewhere).stdout.startswith("/elsewhere/")
    for size in (4 * MIB + 1, 40 * MIB):
        grow(path, size)
        check_refusal(capped(*elsewhere), "a.pth", "4 MiB")


def test_the_paths_of_all_pth_files(tree, capped, elsewhere):
    write(tree / SITE / "a.pth", "".join(f"/absent/{i}\n" for i in range(9999)))
    write(tree / SITE / "b.pth", "\ufeff/elsewhere\r\n")
    assert capped(*elsewhere).stdout.startswith("/elsewhere/")
    for count in (1, 90000):
        write(tree / SITE / "c.pth", "/more\n" * count)
        check_refusal(capped(*elsewhere), "c.pth", "10000 paths")


def test_a_file_of_settings(tree, capped, elsewhere):
    write(tree / SITE / "a.pth", "/elsewhere")
    path = tree / "venv/pyvenv.cfg"
    write(path, path.read_text().rjust(MIB, "\n"))
    assert capped(*elsewhere).stdout.startswith("/elsewhere/")
    for size in (MIB + 1, 10 * MIB):
        grow(path, size)
        check_refusal(capped(*elsewhere), "pyvenv.cfg", "1 MiB")


def test_the_loaders_cache(tree, capped):
    library = tree.inside(questions.install(tree / "opt/lib"))
    path = elf.ld_so_cache(tree / "etc/ld.so.cache", [(questions.SONAME, library)])
    grow(path, 64 * MIB)
    assert capped("where", "cutensor", mib=256).stdout.strip() == library
    for size in (64 * MIB + 1, 640 * MIB):
        grow(path, size)
        check_refusal(capped("where", "cutensor", mib=256), "ld.so.cache", "64 MiB")


def test_a_limit_holds_for_the_files_of_another_process(cudaq, namespace, tmp):
    grow(write(tmp / "cache"), 64 * MIB + 1)
    namespace.run("mount", "--bind", tmp / "cache", "/etc/ld.so.cache")
    check_refusal(cudaq("list", "--pid", namespace.holder.pid), "ld.so.cache", "64 MiB")


@pytest.fixture
def dist_info(tree):
    layouts.wheel(layouts.venv(tree / "venv"), "cublas", 12)
    return next((tree / SITE).glob("*.dist-info"))


def test_a_wheels_record(capped, dist_info):
    ask = "where", "cublas", "--env=VIRTUAL_ENV=/venv"
    record = (dist_info / "RECORD").read_text()
    lines = len(record.splitlines())
    write(dist_info / "RECORD", record + "a.py,,\n" * (500000 - lines))
    capped(*ask, mib=96, status=0)
    for count in (500001, 5000000):
        write(dist_info / "RECORD", record + "a.py,,\n" * (count - lines))
        check_refusal(capped(*ask, mib=96), "RECORD", "500000 lines")
    for size in (64 * MIB + 1, 640 * MIB):
        grow(dist_info / "RECORD", size)
        check_refusal(capped(*ask), "RECORD", "64 MiB")


def test_a_wheels_requirements(capped, dist_info):
    def ask(count):
        write(dist_info / "METADATA", "".join(f"Requires-Dist: a{i}>=1\n" for i in range(count)))
        return capped("doctor", "--json", "--env=VIRTUAL_ENV=/venv")

    assert "CUDA's libraries" in json.loads(ask(10000).stdout)["judged"]
    for count in (10001, 100000):
        check_refusal(ask(count), dist_info.name, "10000 requirements")


def test_a_conda_record_is_scanned_without_a_tree(tree, capped):
    layouts.conda(tree / "conda", 12)
    ask = "where", "--json", "cublas", "--env=CONDA_PREFIX=/conda"
    expected = capped(*ask, status=0).stdout
    record = next((tree / "conda/conda-meta").glob("libcublas-*.json"))
    write(record, many_values(record.read_text().rstrip()[:-1], 8 * MIB))
    assert capped(*ask).stdout == expected
    for size in (64 * MIB + 1, 640 * MIB):
        grow(record, size)
        check_refusal(capped(*ask), record.name, "64 MiB")


def test_the_symbols_that_a_file_needs(tree, capped):
    def ask(count):
        names = [f"s{i}".ljust(60000, "x") for i in range(count)]
        elf.library(tree / "liba.so", "liba.so", imports=names)
        return capped("inspect", "/liba.so", mib=256)

    assert ask(2).returncode == 1
    check_refusal(ask(300), "/liba.so", "bytes of needed symbols")


def test_the_files_of_a_toolkit(cudaq, tmp):
    """Two links to their own directory make a tree of any size."""
    home = layouts.wheel(layouts.venv(tmp / "venv"), "nvcc", 13)
    compilers.complete_nvcc(home)
    for name in "ab":
        link(home / "include" / name, ".")
    done = cudaq("toolkit", tmp / "cuda", env={"VIRTUAL_ENV": tmp / "venv"})
    check_refusal(done, "include", "50000 files")
    assert not (tmp / "cuda").exists()


def test_a_search_path(tree, capped, as_root):
    """Each library that is missing is sought under several names in each of the directories."""
    def variable(count):
        return "--env=LD_LIBRARY_PATH=" + ":".join(f"/{i}" for i in range(1, count + 1))

    with mounted(tree.root):  # A disk can take seconds to remove so many.
        for i in range(1, 5000):
            (tree / str(i)).mkdir()
        questions.install(tree / "5000")
        layouts.library(tree / LIBDIR, "cudart", 12)
        assert "/5000" in capped("env", variable(5000), mib=160, status=0).stdout
    for count in (5001, 20000):
        check_refusal(capped("env", variable(count)), "LD_LIBRARY_PATH", "5000 entries")


def test_a_directory_that_cannot_be_listed_is_still_searched(cudaq, tmp, as_root):
    library = layouts.library(tmp / "lib", "cudart", 12)
    (tmp / "lib").chmod(0o711)
    result = cudaq.json("where", "--loader", "--cuda=12", "cutensor", "cudss", "nccl", "cudnn",
                        "cusparseLt", "custatevec", "nvcomp", "cudart", wrapper=as_user(NOBODY),
                        env={"LD_LIBRARY_PATH": tmp / "lib"})
    assert result["items"][-1]["loader_path"] == str(library)


def test_the_memory_of_the_daemons_worker(start_daemon, tree, elsewhere):
    """Each of these files is within its own limit."""
    write(tree / SITE / "a.pth", "/elsewhere")
    daemon = start_daemon(root=tree.root)
    for i in range(40):
        grow(write(tree / SITE / f"{i}.pth"), 4 * MIB)
    error = daemon.request("where", names=["cutensor"], env={"VIRTUAL_ENV": "/venv"})["error"]
    assert error["code"] == -32001 and "128 MiB" in error["message"]
    assert tree.path("cutensor", VIRTUAL_ENV="/venv").startswith("/elsewhere/")
