"""The doctor on healthy machines and images, and its output."""
import os

import pytest

from fakes import driver, elf, frameworks, glibc, layouts
from fakes.driver import LIBDIR, VERSION, Gpu
from harness import link, write
from harness.doctor import Doctor

pytest_plugins = ["fakes.machine", "fakes.patient"]


@pytest.fixture
def image(cudaq, tmp):
    """The doctor, on an image like NVIDIA's."""
    root = tmp / "image"
    glibc.install(root)
    lib = layouts.toolkit(root / "usr/local/cuda-12.4", 12, runpath="$ORIGIN") / "lib64"
    link(root / "usr/local/cuda", "cuda-12.4")
    driver.stub(lib / "stubs/libcuda.so")
    driver.libcuda(root / "usr/local/cuda-12.4/compat/libcuda.so.550.54.15", compat=[535])
    link(root / "usr/local/cuda-12.4/compat/libcuda.so.1", "libcuda.so.550.54.15")
    write(root / "etc/ld.so.conf.d/cuda.conf", "/usr/local/cuda/lib64\n/usr/local/nvidia/lib64\n")
    write(root / ".dockerenv")
    layouts.ldconfig(root, lib)
    return Doctor(cudaq, root=root)


def test_clutter_is_no_fault(doctor, machine, site):
    for cuda in (11, 12, 13):
        prefix = layouts.toolkit(machine / f"usr/local/cuda-{cuda}", cuda, runpath="$ORIGIN")
        driver.stub(prefix / "lib64/stubs/libcuda.so")
    link(machine / "usr/local/cuda", "cuda-13")
    machine.install_compat("575.57.08", [535], "/usr/local/cuda-12/compat")
    for name in ("libcuda.so.1", "libcudart.so.13"):
        elf.library(machine / "usr/lib32" / name, name, bits=32)
    frameworks.wheels(site, 13, *frameworks.JAX_LIBRARIES, "nvrtc")
    frameworks.torch(site, "13.0")
    frameworks.jax(site, 13)
    frameworks.cupy(site, 13, "14.0.0")
    doctor.env.update(LD_LIBRARY_PATH="/usr/lib32:/gone:/usr/local/cuda/lib64",
                      LIBRARY_PATH="/usr/local/cuda/lib64/stubs", CUDA_HOME="/usr/local/cuda",
                      PATH="/usr/local/cuda/bin:/usr/local/cuda-11/bin",
                      NVIDIA_VISIBLE_DEVICES="all")
    doctor.is_silent()
    assert [(entry["name"], entry["cuda_version"]) for entry in doctor.ask()["frameworks"]] == [
        ("torch", "13.0"), ("jax-cuda13-pjrt", "13"), ("cupy-cuda13x", "13")]


@pytest.mark.parametrize("on_path", [False, True])
def test_wheels_without_run_paths_beside_an_older_toolkit(doctor, machine, site, on_path):
    frameworks.wheels(site, 12, "cublas", version="12.9.1.4", runpath=None)
    frameworks.wheels(site, 12, "nvjitlink", version="12.9.86", exports=["nvJitLinkNew"])
    frameworks.wheels(site, 12, "cusparse", runpath=None, imports=["nvJitLinkNew"])
    lib = layouts.toolkit(machine / "usr/local/cuda", 12, ["cublas", "nvjitlink"]) / "lib64"
    layouts.ldconfig(machine.root, lib)
    doctor.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64" if on_path else ""
    doctor.is_silent()


def test_a_newer_toolkit_that_nothing_points_to(doctor, machine, site):
    machine.install("550.90.07")
    layouts.toolkit(machine / "usr/local/cuda-13", 13, runpath="$ORIGIN")
    frameworks.wheels(site, 12, "cudart", "cublas")
    frameworks.torch(site)
    doctor.is_silent("driver-too-old", "nvcc-of-other-major")


def test_forward_compatibility_is_no_fault(doctor, machine, tmp):
    machine.install("535.183.01")
    doctor.env.update(LD_LIBRARY_PATH=machine.install_compat(VERSION, [535]),
                      CUDA_HOME=layouts.toolkit(tmp / "cuda", 13, runpath="$ORIGIN"))
    doctor.is_silent()


def test_conda_environment(doctor, tmp):
    layouts.conda(tmp / "conda", 12, ["cudart", "cublas", "nvrtc", "cudnn"], True, rpath="$ORIGIN")
    doctor.env.update(CONDA_PREFIX=tmp / "conda", PATH=tmp / "conda/bin")
    doctor.is_silent()
    assert doctor.ask()["installation"]["type"] == "conda"


def test_machine_that_only_builds(doctor, machine, site):
    machine.remove("sys/module/nvidia*", "proc/driver/nvidia", "dev/nvidia*", f"{LIBDIR}/libcuda.*",
                   "sys/bus/pci/devices/0000:3b*")
    frameworks.onnxruntime(site, "libcuda.so.1")
    doctor.is_silent("no-gpu")
    assert doctor.text(status=0).splitlines()[-1] == (
        "No problems found. Judged: the driver's files, CUDA's libraries, the variables, 1 Python "
        "package that touches CUDA. Not judged: device code (no GPU is known), what only a run "
        "shows.")


def test_image_without_a_driver(image):
    image.env["NVIDIA_VISIBLE_DEVICES"] = "all"
    image.is_silent("driver-not-in-image")
    result = image.ask()
    assert result["system"]["image"] and result["installation"]["path"] == "/usr/local/cuda-12.4"


def test_image_with_a_placeholder_or_a_driver(image):
    path = image.options["root"] / LIBDIR[1:] / "libcuda.so.1"
    write(path)
    assert "nstall" not in image.finds("error", "empty-driver", fix="under runc")["fix"]
    assert "for inside the root" in image.text(status=1)
    driver.libcuda(path, load="crash")
    image.is_silent("driver-in-image", "driver-link-missing")
    link(path.with_name("libcuda.so"), path.name)
    image.is_silent("driver-in-image")


def test_python_of_an_image(image):
    root = image.options["root"]
    frameworks.torch(layouts.python(root / "usr/local"), needs=["cudart", "cudnn"])
    layouts.venv(root / "srv/venv")
    image.finds("error", "missing-library", says=["/usr/local/lib/python3.12", "libcudnn.so.9"])
    assert image.ask("--python", "/srv/venv")["frameworks"] == []
    layouts.venv(root / "opt/venv")
    assert image.ask()["frameworks"] == []


def test_packages_of_another_python_are_not_ours(doctor, site, tmp):
    frameworks.torch(layouts.python(tmp / "other"))
    doctor.env["PATH"] = tmp / "other/bin"
    doctor.is_silent()


def test_text(doctor, machine, site, tmp):
    write(machine / "etc/os-release", 'ID=debian\nPRETTY_NAME="Debian 12"\n')
    frameworks.wheels(site, 12, "cudart", "cublas")
    frameworks.torch(site)
    stub = driver.stub(tmp / "stubs/libcuda.so")
    doctor.env.update(LD_LIBRARY_PATH=stub.parent, CUDA_HOME="/gone")
    system, *lines = doctor.text(status=0).splitlines()
    assert f"  Debian 12, {elf.NATIVE}, Linux {machine.kernel}, glibc " in system
    assert lines == f"""\
driver          ok, module {VERSION}, open, up to CUDA 13.0
libcuda         {VERSION}, {LIBDIR}/libcuda.so.1
GPU 0           NVIDIA H200, 143155 MiB, compute 9.0
CUDA            12.4, wheels, {site}
python          3.12, {tmp}/venv
torch           2.5.1, for CUDA 12.4
variables       CUDA_HOME=/gone
                LD_LIBRARY_PATH={stub.parent}
                VIRTUAL_ENV={tmp}/venv

warning: stub-driver
  Programs that open libcuda.so get {stub}, which is a stub, made for linking only. \
libcuda.so.1 is {LIBDIR}/libcuda.so.1.
  path: {stub}
  fix:
    unset LD_LIBRARY_PATH

warning: missing-directory
  CUDA_HOME names /gone, which does not exist.
  path: /gone
  fix:
    # Correct CUDA_HOME, or else:
    unset CUDA_HOME

2 warnings. Judged: the driver, CUDA's libraries, the variables, 1 Python package that \
touches CUDA, device code. Not judged: the kernel's log (/dev/kmsg cannot be read), \
what only a run shows.""".splitlines()


def test_advice_stays_a_comment(doctor, machine):
    machine.remove(f"{LIBDIR}/libcuda.so")
    assert (f"  fix:\n    # As root:\n    ln -sf libcuda.so.1 {LIBDIR}/libcuda.so\n"
            "    # Or put the stubs of a toolkit in") in doctor.text(status=0)


def test_a_warning_is_no_failure(doctor):
    doctor.env["CUDA_HOME"] = "/gone"
    assert doctor.text(status=0).splitlines()[-1].startswith("1 warning. Judged: ")


def test_output_is_fit_for_a_bug_report(doctor, machine):
    machine.run("sh", "-c", "echo private-host > /proc/sys/kernel/hostname")
    doctor.env.update(HOSTNAME="private-host", TOKEN="private-token", CUDA_KEY="private-key")
    assert "private" not in doctor.text() + doctor.text("--json")
    assert Gpu().uuid not in doctor.text() and "builder@" not in doctor.text("--json")


def test_odd_names_stay_text(doctor, tmp):
    odd = tmp / os.fsdecode(b"\x1b[31m%s $(x)'\xff")
    driver.stub(odd / "stubs/libcuda.so.1")
    doctor.env.update(LD_LIBRARY_PATH=f"{odd}/stubs:/a b'c", CUDA_HOME=f"{odd}\nerror: forged")
    text = doctor.text(status=1)
    assert "\x1b" not in text and "\nerror: forged" not in text and "%s $(x)" in text
    del doctor.env["CUDA_HOME"]
    doctor.follow(doctor.finds("error", "stub-driver"))
    assert doctor.env == {"LD_LIBRARY_PATH": "/a b'c"}


@pytest.mark.parametrize("damage", [
    lambda path: write(path, b"\x7fELF\xff'" * 9), write, os.mkfifo,
    lambda path: link(path, path.name)])
def test_damaged_frameworks_get_an_answer(doctor, site, damage):
    files = [frameworks.torch(site), frameworks.jax(site), frameworks.cupy(site),
             frameworks.onnxruntime(site), frameworks.ctranslate2(site, "9.1.0")]
    for path in [*files, site / "torch/version.py", *site.glob("*.dist-info/RECORD")]:
        path.unlink()
        damage(path)
    findings = doctor.ask()["findings"]
    assert [(found["id"], found["paths"][0]) for found in findings] == [
        ("bad-file", str(file)) for file in files if file.exists()]


def test_unknown_python(cudaq):
    assert "/gone" in cudaq("doctor", "--python", "/gone", status=2).stderr


def test_it_judges_the_caller_not_the_daemon(doctor, machine, start_daemon):
    doctor.options["daemon"] = start_daemon(wrapper=machine.wrapper)
    doctor.env["CUDA_VISIBLE_DEVICES"] = ""
    doctor.finds("error", "gpus-hidden")
