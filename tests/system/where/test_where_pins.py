"""--pins: CuPy's _wheel.json."""
import json

import pytest

from fakes import layouts
from harness import NOBODY, as_user, write
from harness.tree import LIBDIR

CUTENSOR = {"version": "2.4.1", "min_pypi_version": "2.3.0",
            "filenames": ["libcutensor.so.2.4.1", "libcutensorMg.so.2.4.1"]}


def pins(tree, **fields):
    write(tree / "_wheel.json",
          json.dumps({"cuda": "12.x", "packaging": "pip", "cutensor": CUTENSOR, **fields}))
    return "--pins=/_wheel.json"


def test_its_cuda_version_serves_every_name(tree):
    layouts.toolkit(tree / "usr/local/cuda", 13)
    layouts.toolkit(tree / "usr/local/cuda-12.4", 12)
    assert tree.where(pins(tree), "cublas", CUDA_HOME="/usr/local/cuda")["cuda"] == 12
    assert "_wheel.json is for CUDA 12" in tree.run("where", pins(tree), "--cuda=13", "cublas",
                                                    status=2).stderr


@pytest.mark.parametrize("cuda, version, reason", [
    (12, "2.3.0", None), (12, "2.10.0", None), (12, "2.2.9", "older than the pinned 2.3.0"),
    (12, "1.7.0", "want major 2"), (12, "3.0.0", "want major 2"), (13, "2.4.1", "is for CUDA 13")])
def test_a_wheel_must_be_of_the_same_major_and_not_older(tree, cuda, version, reason):
    layouts.wheel(layouts.venv(tree / "venv"), "cutensor", cuda, version)
    item = tree.item(pins(tree), "cutensor", VIRTUAL_ENV="/venv")
    if reason:
        assert reason in item["hint"] and "pip install 'cutensor-cu12==2.4.1.*'" in item["hint"]
    else:
        assert item["version"] == version


def test_without_a_minimum_the_pinned_version_is_the_oldest(tree):
    layouts.wheel(layouts.venv(tree / "venv"), "nccl", 12, "2.21.5")
    for version, found in (("2.16.2", True), ("2.25.1", False)):
        option = pins(tree, nccl={"version": version, "filename": f"libnccl.so.{version}"})
        assert bool(tree.path(option, "nccl", VIRTUAL_ENV="/venv")) == found


@pytest.mark.parametrize("base, env", [("/home/.cupy/cuda_lib", {"HOME": "/home"}),
                                       ("/libs", {"CUPY_CUDA_LIB_PATH": "/libs"})])
def test_the_cuda_lib_tree(tree, base, env):
    for cuda, version in ((12, "2.4.1"), (12, "2.5.0"), (13, "2.4.1")):
        layouts.library(tree / base / f"{cuda}.x/cutensor/{version}/lib", "cutensor", cuda, version)
    assert tree.path(pins(tree), "cutensor", **env) == (
        f"{base}/12.x/cutensor/2.4.1/lib/libcutensor.so.2")
    assert tree.item("--cuda=12", "cutensor", **env)["version"] == "2.5.0"
    assert tree.path(pins(tree, packaging="conda"), "cutensor", **env) is None


def test_elsewhere_the_file_must_have_the_pinned_name(tree):
    layouts.library(tree / "newer", "cutensor", 12, "2.5.0")
    hint = tree.item(pins(tree), "cutensor", LD_LIBRARY_PATH="/newer")["hint"]
    assert "/newer/libcutensor.so.2 is not the pinned libcutensor.so.2.4.1" in hint
    assert tree.path(pins(tree, packaging="conda"), "cutensor", LD_LIBRARY_PATH="/newer")

    layouts.library(tree / LIBDIR, "cutensor", 12, "2.4.1")
    assert tree.item(pins(tree), "cutensor", LD_LIBRARY_PATH="/newer")["version"] == "2.4.1"


@pytest.mark.parametrize("text, cause", [
    (None, "no file"), ("", "is empty"), ("{", "not JSON"), ("[]", "no JSON object"),
    ('{\n"cuda": "12.x",\n}', "not JSON in UTF-8, at line 3"), ('{"CUDA": "12"}', 'no key "cuda"'),
    ('{"cuda": 12}', "no version"), ('{"cuda": "x"}', "no version"),
    ('{"cuda": "12", "cuda": "13"}', "same key twice"),
    ('{"cuda": "12"}'.encode("utf-16"), "save it as UTF-8")])
def test_bad_pins_are_refused_with_the_cause(tree, text, cause):
    if text is not None:
        write(tree / "pins", text)
    message = tree.run("where", "--pins=/pins", "cublas", status=2).stderr
    assert "/pins" in message and cause in message


def test_pins_that_cannot_be_read(cudaq, tmp, as_root):
    path = write(tmp / "pins", '{"cuda": "12.x"}', 0o600)
    done = cudaq("where", "--pins", path, "cublas", wrapper=as_user(NOBODY), status=2)
    assert "Permission denied" in done.stderr


def test_pins_as_windows_saves_them(tree):
    layouts.toolkit(tree / "usr/local/cuda", 13)
    layouts.toolkit(tree / "usr/local/cuda-12.4", 12)
    write(tree / "pins", '\ufeff{\r\n"cuda": "12.x"\r\n}\r\n')
    assert tree.where("--pins=/pins", "cublas")["cuda"] == 12


@pytest.mark.parametrize("fields", [
    {"cutensor": None}, {"cutensor": {}}, {"cutensor": {"version": "2", "filenames": []}},
    {"cutensor": {"version": "2", "min_pypi_version": None, "filenames": [1, "libcutensor.so.2"]}},
    {"cutensor": None, "nccl": 1, "comment": 2}])
def test_odd_entries_that_leave_no_doubt_do_no_harm(tree, fields):
    layouts.library(tree / LIBDIR, "cutensor", 12)
    assert tree.path(pins(tree, **fields), "cutensor")


@pytest.mark.parametrize("fields, cause", [
    ({"cutensor": "2.4.1"}, '"cutensor" is no JSON object'),
    ({"cutensor": {"version": 2}}, 'no "version"'), ({"cutensor": {"ver": "2"}}, 'no "version"'),
    ({"cutensor": {"version": "2", "min_pypi_version": 2.3}}, "min_pypi_version"),
    ({"cutensor": {"version": "2", "filenames": "libcutensor.so.2"}}, '"filenames"'),
    ({"cutensor": {"version": "2", "filenames": [1, "../x"]}}, '"filenames"'),
    ({"cutensor": {"version": "2", "filename": ["libcutensor.so.2"]}}, '"filename"'),
    ({"NCCL": {"version": "2"}}, '"NCCL" must be lower case'),
    ({"packaging": "Conda"}, '"packaging"')])
def test_a_malformed_entry_is_refused_where_it_bears_on_the_question(tree, fields, cause):
    layouts.toolkit(tree / "usr/local/cuda", 12)
    option = pins(tree, **fields)
    for command in ("where", "env"):
        message = tree.run(command, option, "cutensor", "nccl", "cublas", status=2).stderr
        assert "/_wheel.json" in message and cause in message
    assert tree.path(option, "cublas")
