"""cudaq recommend, for this machine and for others."""
import pytest

from fakes import layouts
from fakes.driver import Gpu
from fakes.frameworks import extension, package, wheels, whole_torch

pytest_plugins = ["fakes.machine", "fakes.patient"]


@pytest.fixture
def elsewhere(cudaq, tmp):
    def ask(driver, arch, *packages, python="3.12"):
        layouts.venv(tmp / python, python)
        return cudaq.json("recommend", "--python", tmp / python, "--driver", driver, "--arch", arch,
                          *packages)

    return ask


@pytest.fixture
def here(cudaq, doctor, site):
    return lambda *words: cudaq.json("recommend", *words, env=doctor.env, **doctor.options)


def requirements(result):
    return [build["requirement"] for build in result["builds"]]


@pytest.mark.parametrize("driver, arch, wanted", [
    ("580.65.06", "9.0", "torch==2.16.0"),
    ("580", "6.1", "torch==2.14.1+cu126"),
    ("580", "7.0,9.0", "torch==2.14.1+cu126"),
    ("550.54.14", "8.9", "torch==2.14.1+cu126"),
    ("570", "sm_120", "torch==2.11.0+cu128"),
    ("580", "7.0,12.0", "torch==2.10.0"),
    ("470", "3.7", "torch==2.7.1+cu118")])
def test_torch(elsewhere, driver, arch, wanted):
    result = elsewhere(driver, arch, "torch")
    assert requirements(result) == [wanted] and wanted in result["actions"][-1]["argv"]
    assert ("--extra-index-url" in result["fix"]) == ("+" in wanted)
    assert result["builds"][0]["inspected"] == ("+" not in wanted)


def test_all_are_of_one_major(elsewhere):
    assert elsewhere("580", "9.0", "PyTorch", "jax", "cupy")["cuda"] == 13
    result = elsewhere("580", "9.0", "torch", "jax", "cupy", "tensorflow", "onnxruntime-gpu")
    assert {build["cuda_version"][:2] for build in result["builds"]} == {"12"}
    assert len(result["builds"]) == 5


def test_nvcc_follows_torch_or_else_the_driver(elsewhere):
    assert requirements(elsewhere("580", "9.0", "nvcc"))[0].endswith("==13.0.*")
    assert requirements(elsewhere("580", "9.0", "nvcc", "torch"))[1].endswith("==13.2.*")


def test_version_of_python(elsewhere):
    assert requirements(elsewhere("580", "9.0", "torch", python="3.9")) == ["torch==2.8.0"]


@pytest.mark.parametrize("driver, arch, packages, python, words", [
    ("470", "8.0", "jax", "3.12", "driver of version 525"),
    ("590", "6.1", "torch", "3.12", "branch 580 or earlier"),
    ("550", "12.0", "torch", "3.12", "version 570 or later"),
    ("580", "9.0", "jax", "3.8", "Python 3.10 to 3.15"),
    ("580", "6.1,12.0", "torch", "3.12", "each kind of GPU"),
    ("580", "9.0", "tensorflow nvcc", "3.12", "share no CUDA major"),
    ("580", "3.0", "cupy", "3.12", "driver"),
    ("580", "5.0", "tensorflow", "3.12", "built from source")])
def test_nothing_fits(elsewhere, driver, arch, packages, python, words):
    result = elsewhere(driver, arch, *packages.split(), python=python)
    assert (result["ok"], result["actions"]) == (False, [])
    assert words in " ".join(result["alternatives"])


def test_installed_framework_fixes_the_major(here, site):
    assert here("jax")["cuda"] == 13
    whole_torch(site, "12.8", "2.8.0")
    result = here("jax")
    assert result["cuda"] == 12 and "torch 2.8.0 is installed" in " ".join(result["reasons"])
    assert (here("torch")["builds"][0]["installed"], here("torch")["actions"]) == (True, [])

    whole_torch(site, "13.0", "2.11.0")
    assert "its PyTorch is for CUDA 13" in here("tensorflow")["alternatives"][0]


def test_stated_needs_fix_the_version(here, site):
    package(site, "server", needs=["torch==2.12.1"])
    assert requirements(here("torch")) == ["torch==2.12.1"]


def test_rival_build_goes_first(here, site):
    package(site, "onnxruntime", "1.30.0")
    first, second = [action["argv"] for action in here("onnxruntime")["actions"]][-2:]
    assert first[-3:] == ["uninstall", "-y", "onnxruntime"] and "onnxruntime-gpu" in second[-1]


def test_nvcc_of_cuda_12_comes_from_conda(cudaq, tmp):
    layouts.conda(tmp / "conda", 12, ["cudart"])
    result = cudaq.json("recommend", "--python", tmp / "conda", "--driver=550", "--arch=8.6",
                        "nvcc")
    assert result["actions"][0]["argv"][-2:] == ["cuda-nvcc=12.4", "cuda-version=12.4"]


def test_doctor_gives_the_same_command(here, doctor, machine, site):
    machine.gpus = [Gpu(capability="6.1")]
    machine.install()
    whole_torch(site, "13.0", "2.11.0")
    extension(site, "torchvision", "0.26.0", cuda=13, needs=["torch==2.11.0"])
    [finding] = [found for found in doctor.ask()["findings"] if found["severity"] == "error"]
    assert finding["actions"] == here("torch")["actions"]
    assert finding["actions"][-1]["argv"][-2:] == ["torch==2.11.0+cu126",
                                                   "torchvision==0.26.0+cu126"]


def test_text_can_be_pasted(cudaq, doctor, site):
    done = cudaq("recommend", "torch", env=doctor.env, status=0, **doctor.options)
    lines = done.stdout.splitlines()
    assert "compute capability 9.0" in lines[1] and lines[-1].endswith("pip install torch==2.16.0")
    assert all(line.startswith(("#", str(site.parents[2]))) for line in lines)


@pytest.mark.parametrize("words, message", [
    ([], "name any of torch"), (["keras"], "no builds of"),
    (["--driver=new", "jax"], "not the version"),
    (["--driver=12.4", "jax"], "not the version"), (["--driver=390.157", "jax"], "as old as"),
    (["--arch=big", "jax"], "not a compute capability")])
def test_wrong_usage(cudaq, words, message):
    assert message in cudaq("recommend", *words, status=2).stderr


def test_pins_of_torch_are_kept(here, elsewhere, site):
    assert requirements(elsewhere("580", "9.0", "cupy"))[0].startswith("cupy-cuda13x[ctk]")
    whole_torch(site, "12.8", "2.8.0")
    assert here("cupy", "tensorflow")["actions"][-1]["argv"][-3:] == [
        "tensorflow[and-cuda]>=2.18.0,<=2.22.1", "cupy-cuda12x>=14.0.0,<=14.3.0", "torch==2.8.0"]


def test_build_that_no_row_has_is_kept(here, site):
    whole_torch(site, "12.9", "2.8.0+cu129")
    assert (here("torch")["ok"], here("torch")["actions"]) == (True, [])


def test_major_of_the_installed_libraries_is_preferred(here, site):
    wheels(site, 12, "cublas", "cudnn")
    assert here("jax")["cuda"] == 12
