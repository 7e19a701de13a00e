"""cudaq-runtime: real containers load the right libcuda, however their images were built."""
import json
import shutil

import pytest

from fakes import driver, elf, layouts
from fakes.bundles import (COMPAT, COMPAT_LEVEL, GPU_1, HOST_LEVEL, KIT, SHARED, Bundle, add_compat,
                           add_shell, add_toolkit, install_driver, list_in_cache)
from fakes.containers import STYLES, make_image, report_of
from fakes.driver import LIBDIR
from harness import NOBODY, link, write

pytest_plugins = ["fakes.machine", "fakes.bundles"]

ALL = "NVIDIA_VISIBLE_DEVICES=all"
STUBS = "/usr/local/cuda/lib64/stubs"
CAPABILITIES = ("CAP_DAC_OVERRIDE", "CAP_CHOWN", "CAP_FOWNER", "CAP_SETUID", "CAP_SETGID")


@pytest.mark.parametrize("style", STYLES)
def test_read_only_and_not_root(runtime, tmp, style):
    bundle = Bundle(make_image(tmp / "image", style), "NVIDIA_VISIBLE_DEVICES=1", uid=1000,
                    readonly=True)
    report = report_of(runtime.run(bundle))
    assert (report["level"], report["uid"], report["library_path"], report["nodes"]) == (
        HOST_LEVEL, 1000, "", SHARED | GPU_1)


def stubs(image):
    driver.stub(image / STUBS[1:] / "libcuda.so")
    link(image / STUBS[1:] / "libcuda.so.1", "libcuda.so")


def old_driver(image, directory=LIBDIR):
    driver.libcuda(image / directory[1:] / "libcuda.so.550.54.15", level=12040)
    link(image / directory[1:] / "libcuda.so.1", "libcuda.so.550.54.15")
    list_in_cache(image, directory)


def placeholder(image):
    old_driver(image)
    write(image / LIBDIR[1:] / "libcuda.so.550.54.15")


def old_compat(image):
    list_in_cache(add_compat(image, "550.54.15", level=12040), COMPAT)


def needed_compat(image):
    return add_compat(add_toolkit(image, 13))


def compat_without_links(image):
    (needed_compat(image) / COMPAT[1:] / "libcuda.so.1").unlink()


def two_compats(image):
    add_compat(needed_compat(image), "550.54.15", level=12040)


# How the image was built, its LD_LIBRARY_PATH, and the level of the libcuda that is right for it.
BUILDS = {
    "stubs-on-the-path": (stubs, STUBS, HOST_LEVEL),
    "stubs-in-the-cache": (lambda image: (stubs(image), list_in_cache(image, STUBS)), "",
                           HOST_LEVEL),
    "stub-for-the-processor": (
        lambda image: driver.stub(image / "opt/glibc-hwcaps/x86-64-v2/libcuda.so.1"), "/opt",
        HOST_LEVEL),
    "own-driver": (old_driver, "", HOST_LEVEL),
    "own-driver-on-the-path": (old_driver, LIBDIR, HOST_LEVEL),
    "placeholder": (placeholder, "", HOST_LEVEL),
    "placeholder-on-the-path": (placeholder, LIBDIR, HOST_LEVEL),
    "dead-link": (lambda image: link(image / LIBDIR[1:] / "libcuda.so.1", "gone"), "", HOST_LEVEL),
    "damaged-cache": (lambda image: write(image / "etc/ld.so.cache", "rubbish"), "", HOST_LEVEL),
    "old-compat-in-the-cache": (old_compat, "", HOST_LEVEL),
    "old-compat-on-the-path": (old_compat, COMPAT, HOST_LEVEL),
    "compat-for-other-branches": (
        lambda image: list_in_cache(add_compat(image, branches=[535]), COMPAT), COMPAT, HOST_LEVEL),
    "compat-not-needed": (lambda image: list_in_cache(add_compat(add_toolkit(image, 12)), COMPAT),
                          "", HOST_LEVEL),
    "compat-asked-for": (lambda image: add_compat(add_toolkit(image, 12)), COMPAT, COMPAT_LEVEL),
    "compat-needed": (needed_compat, "", COMPAT_LEVEL),
    "compat-without-links": (compat_without_links, "", COMPAT_LEVEL),
    "compat-beside-an-old-one": (two_compats, "", COMPAT_LEVEL),
    "compat-beside-an-older-wheel": (
        lambda image: layouts.wheel(layouts.venv(needed_compat(image) / "opt/venv"), "cudart", 12),
        "", COMPAT_LEVEL),
    "compat-behind-a-bare-stub": (
        lambda image: driver.stub(needed_compat(image) / STUBS[1:] / "libcuda.so"), STUBS,
        COMPAT_LEVEL),
    "compat-behind-stubs": (lambda image: stubs(needed_compat(image)), STUBS, COMPAT_LEVEL),
}


@pytest.mark.parametrize("name", BUILDS)
def test_the_right_libcuda_loads(cudaq, runtime, machine, image, name):
    """It does before and after ldconfig, and `check --image` has said so."""
    build, path, level = BUILDS[name]
    build(add_shell(image))
    variable = f"LD_LIBRARY_PATH={path}"
    result = cudaq.json("check", "--image", image, "--image-env", variable, wrapper=machine.wrapper)
    assert result["driver"]["cuda_version"] == {HOST_LEVEL: "12.8", COMPAT_LEVEL: "13.0"}[level]
    assert all(check["status"] == "pass" for check in result["checks"]
               if check["id"] in ("driver", "image-shadow")), result

    diagnosis = cudaq.json("doctor", "--image", image, "--image-env", variable,
                           wrapper=machine.wrapper)
    assert [item["id"] for item in diagnosis["findings"] if item["severity"] == "error"] == []

    script = "/bin/report && /sbin/ldconfig -p >&2 && /sbin/ldconfig && /bin/report"
    done = runtime.run(Bundle(image, [ALL, variable], ["/bin/sh", "-c", script]))
    assert done.returncode == 0, done
    assert [(report["level"], report["library_path"])
            for report in map(json.loads, done.stdout.splitlines())] == [(level, path)] * 2
    assert [line.split()[-1] for line in done.stderr.splitlines()
            if line.startswith("\tlibcuda.so.1 ")] == [f"{KIT}/lib/libcuda.so.1"]


def test_a_stub_that_a_program_finds_by_itself(runtime, image):
    stubs(add_shell(image))
    bundle = Bundle(image, ALL, ["/bin/sh", "-c", f"LD_LIBRARY_PATH={STUBS} /bin/report"])
    assert report_of(runtime.run(bundle))["level"] == HOST_LEVEL


def test_a_preloaded_library_of_another_driver(runtime, image):
    old_compat(image)
    bundle = Bundle(image, [ALL, f"LD_PRELOAD={COMPAT}/libcuda.so.1"])
    assert report_of(runtime.run(bundle))["level"] == HOST_LEVEL


def test_a_directory_by_the_name_of_the_library(runtime, image):
    (image / "opt/libcuda.so.1").mkdir(parents=True)
    report = report_of(runtime.run(Bundle(image, [ALL, "LD_LIBRARY_PATH=/opt"])))
    assert (report["level"], report["library_path"]) == (HOST_LEVEL, f"{KIT}/lib:/opt")


def test_a_root_that_cannot_be_written(runtime, machine, image):
    for name in ("dev", "proc", "sys"):
        (image / name).mkdir()
    machine.run("mount", "--bind", "-o", "ro", image, image)
    report = report_of(runtime.run(Bundle(needed_compat(image), ALL, readonly=True)))
    assert (report["level"], report["triton"]) == (COMPAT_LEVEL, 1)


@pytest.mark.parametrize("place", ["etc", "usr/lib"])
def test_a_volume_is_never_written(runtime, image, tmp, place):
    volume = shutil.copytree(image / place, tmp / "volume")
    before = sorted(volume.rglob("*"))
    assert report_of(runtime.run(Bundle(image, ALL).mount(volume, f"/{place}")))["level"] == (
        HOST_LEVEL)
    assert sorted(volume.rglob("*")) == before


def test_a_committed_image_runs_on_another_driver(cudaq, runtime, machine, image):
    assert report_of(runtime.run(Bundle(needed_compat(image), ALL)))["level"] == COMPAT_LEVEL
    assert not [path for path in image.rglob("*nvidia*") if path.is_file()
                and not path.stat().st_size]
    assert "cannot open shared object file" in runtime.run(Bundle(image)).stdout

    install_driver(machine, "590.44.01")
    assert report_of(runtime.run(Bundle(image, ALL)))["level"] == 13010
    cudaq("cdi", "--output", "/run/cdi/cudaq.json", wrapper=machine.wrapper, status=0)
    assert report_of(runtime.podman(image, "--device=cudaq.local/gpu=0"))["level"] == 13010


def test_the_images_other_libraries_stay_in_its_cache(runtime, image):
    """The real ldconfig writes the first cache, and reads both."""
    write(add_shell(image) / "etc/ld.so.conf", "/opt/lib\n")
    for name in ("libz9.so.1", "libz10.so.1", "liba.so.2", "glibc-hwcaps/x86-64-v2/liba.so.2",
                 "glibc-hwcaps/x86-64-v3/liba.so.2", "libcudart.so.12", "libcuda0.so.1"):
        elf.compile_library(image / "opt/lib" / name, "int f(void) { return 1; }",
                            name.rpartition("/")[2])

    def listing(script, *env):
        done = runtime.run(Bundle(image, env, ["/bin/sh", "-c", f"{script} /sbin/ldconfig -p"]))
        return [line for line in done.stdout.splitlines() if "=>" in line]

    before, merged = listing("/sbin/ldconfig;"), listing("", ALL)
    assert [line for line in merged if KIT not in line] == before and len(before) >= 8
    rebuilt = listing("/sbin/ldconfig;", ALL)
    assert [line for line in merged if line in rebuilt] == [
        line for line in rebuilt if line in merged]


@pytest.mark.unsanitized
def test_a_whole_distribution(runtime, machine, tmp):
    """The image is this machine's own Debian, with Python, gcc and apt."""
    image = tmp / "image"
    write(tmp / "package/DEBIAN/control", "Package: nvidia-utils\nVersion: 1\nArchitecture: all\n"
                                          "Maintainer: none\nDescription: none\n")
    write(tmp / "package/DEBIAN/triggers", "activate-noawait ldconfig\n")
    write(tmp / "package/usr/bin/nvidia-smi", "#!/bin/sh\n", 0o755)
    old_driver(tmp / "package")
    shutil.rmtree(tmp / "package/etc")
    machine.run("sh", "-ec", f"""
        mkdir {image} /run/upper /run/work
        mount -t overlay overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work {image}
        rm {image}{LIBDIR}/libcuda.so* {image}{LIBDIR}/libnvidia-* {image}/usr/bin/nvidia-*
        dpkg-deb --build {tmp}/package {image}/utils.deb""", capture_output=True)
    script = """
        echo 'int cuInit(int); int main() { return cuInit(0); }' | gcc -xc - -lcuda -o /linked
        /linked && nvidia-smi
        find='import ctypes, ctypes.util; level = ctypes.c_int()
ctypes.CDLL(ctypes.util.find_library("cuda")).cuDriverGetVersion(ctypes.byref(level))
print(level.value)'
        /usr/bin/python3 -c "$find"
        apt-get install -qq -o Dir::State::Lists=/none -o Dir::State::status=/status \\
            -o DPkg::Options::=--admindir=/var/lib/empty /utils.deb >&2
        /usr/bin/python3 -c "$find"
    """
    prepare = ("mkdir -p /var/lib/empty/info /var/lib/empty/updates /none/partial; "
               ": >/status; : >/var/lib/empty/status;")
    bundle = Bundle(image, ALL, ["/bin/sh", "-ec", prepare + script.replace(
        ">&2", ">&2; ldconfig")])
    done = runtime.run(bundle.grant(*CAPABILITIES))
    assert (done.returncode, done.stdout.split()) == (0, [str(HOST_LEVEL)] * 2), done


@pytest.mark.parametrize("user", [None, NOBODY], ids=["root", "rootless"])
def test_podman(cudaq, runtime, machine, image, user):
    """It is registered by the lines that `cudaq runtime podman` prints."""
    lines = cudaq("runtime", "podman", "--default", status=0).stdout
    write(machine / "etc/containers/containers.conf.d/99-cudaq.conf", lines.replace(
        "[engine]", '[engine]\nruntime_supports_nocgroup = ["cudaq"]'))

    def run(devices):
        return runtime.podman(image, f"--env=NVIDIA_VISIBLE_DEVICES={devices}", user=user,
                              runtime="cudaq")

    report = report_of(run(1))
    assert (report["level"], report["nodes"]) == (HOST_LEVEL, SHARED | GPU_1)
    assert 'cannot give this container a GPU: There is no device "5"' in run(5).stderr
