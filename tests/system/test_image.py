"""`cudaq check --image`: its verdicts, and that real containers bear out those of --cdi.

runtime/test_runtime_loading.py does the same for those without.
"""
import json

import pytest

from fakes import containers, driver, elf, layouts
from fakes.containers import STYLES, Runtimes, make_image, report_of
from fakes.driver import LIBDIR, DriverTree, Gpu
from harness import NOBODY, as_user, link, write

pytest_plugins = ["fakes.machine"]

HOST = "570.86.15"
COMPAT = "/usr/local/cuda/compat"
OWN = "/usr/local/nvidia/lib64"


@pytest.fixture
def host(tmp):
    return DriverTree(tmp / "host").install(HOST)


@pytest.fixture
def image(host):
    return make_image(host / "image")


@pytest.fixture
def check(cudaq, host):
    """Returns the checks by id. The image lies in the host's tree, which is asked as a --root."""

    def check(*args, ok):
        result = cudaq.json("check", "--image=/image", *args, root=host.root, status=int(not ok))
        assert result["ok"] == ok
        return {item["id"]: item for item in result["checks"]}

    return check


def add_compat(image, version="580.65.06", branches=(535, 570)):
    driver.libcuda(image / COMPAT[1:] / f"libcuda.so.{version}", compat=branches)
    link(image / COMPAT[1:] / "libcuda.so.1", f"libcuda.so.{version}")


@pytest.mark.parametrize("style", STYLES)
def test_a_plain_image(check, host, style):
    make_image(host / "image", style)
    checks = check(ok=True)
    assert checks["image-shadow"]["status"] == "pass"
    assert ("image-platform" in checks) == (style == "musl")


def test_requirements(check, image):
    assert check("--require=cuda>=12.8", ok=True)["require"]["status"] == "pass"
    assert "cuda is 12.8" in check("--require=cuda>=13.0", ok=False)["require"]["message"]
    own = "--image-env=NVIDIA_REQUIRE_CUDA=cuda>=13.0"
    assert check(own, ok=False)["require"]["subject"] == "cuda>=13.0"
    assert "require" not in check(own, "--image-env=NVIDIA_DISABLE_REQUIRE=true", ok=True)


@pytest.mark.parametrize("cuda, ok", [(12, True), (13, False)])
@pytest.mark.parametrize("wheel", [False, True])
def test_its_libraries_against_the_driver(check, image, cuda, ok, wheel):
    if wheel:
        layouts.wheel(layouts.python(image / "usr/local"), "cudart", cuda)
    else:
        layouts.toolkit(image / "usr/local/cuda", cuda)
    assert check(ok=ok)["cuda"]["subject"] == {12: "CUDA 12.4", 13: "CUDA 13.0"}[cuda]


@pytest.mark.parametrize("prefix", ["opt/venv", "opt/conda"])
def test_where_its_python_is_sought_unless_its_path_is_given(check, image, prefix):
    layouts.wheel(layouts.python(image / "usr/local"), "cudart", 12)
    layouts.wheel(layouts.python(image / prefix), "cudart", 13)
    assert check(ok=False)["cuda"]["subject"] == "CUDA 13.0"
    assert check("--image-env=PATH=/usr/local/bin", ok=True)["cuda"]["subject"] == "CUDA 12.4"


def test_names_are_sought_in_the_image_alone(check, host, image):
    layouts.toolkit(host / "usr/local/cuda", 12)
    assert check("cublas", ok=False)["component"]["status"] == "fail"
    layouts.toolkit(image / "usr/local/cuda", 12)
    assert check("cublas", ok=True)["component"]["status"] == "pass"


def test_compat_that_is_not_needed(check, image):
    layouts.toolkit(image / "usr/local/cuda", 12)
    add_compat(image)
    assert "not needed" in check(ok=True)["image-compat"]["message"]


def test_compat_that_is_needed_and_allowed(check, image):
    layouts.toolkit(image / "usr/local/cuda", 13)
    add_compat(image)
    checks = check("--require=cuda>=13", ok=True)
    assert checks["cuda"]["status"] == "pass" and "--cdi" in checks["image-shadow"]["message"]
    checks = check("--cdi", ok=False)
    assert checks["cuda"]["status"] == "fail"
    assert f"LD_LIBRARY_PATH={COMPAT}" in checks["image-compat"]["fix"]
    checks = check("--cdi", f"--image-env=LD_LIBRARY_PATH={COMPAT}", "--require=cuda>=13", ok=True)
    assert checks["image-compat"]["status"] == checks["cuda"]["status"] == "pass"


def test_a_host_that_has_the_spec_is_warned(check, host, image):
    driver.stub(image / "stubs/libcuda.so.1")
    write(host / "etc/cdi/cudaq.json", json.dumps({
        "cdiVersion": "0.5.0", "kind": "cudaq.local/gpu",
        "devices": [{"name": "all", "containerEdits": {"env": ["A=b"]}}]}))
    assert check(ok=True)["image-shadow"]["status"] == "pass"
    shadow = check("--image-env=LD_LIBRARY_PATH=/stubs", ok=True)["image-shadow"]
    assert shadow["status"] == "warning"


def test_orin_has_a_compat_directory_of_its_own(cudaq, machine, tmp):
    write(machine.install("540.4.0", gpus=[Gpu(name="Orin (nvgpu)", capability="8.7")], level=12060)
          / "etc/nv_tegra_release")
    image = make_image(tmp / "image")
    add_compat(image)
    driver.libcuda(image / "usr/local/cuda/compat_orin/libcuda.so.1.1", compat=[])
    result = cudaq.json("check", "--image", image, wrapper=machine.wrapper)
    assert result["image"]["compat"]["path"] == "/usr/local/cuda/compat_orin/libcuda.so.1.1"


def test_what_it_needs_of_any_machine(cudaq, tmp):
    image = make_image(tmp / "image")
    layouts.toolkit(image / "usr/local/cuda", 13)
    add_compat(image)
    result = cudaq.json("check", "--image=/image", "--image-env=CUDA_VERSION=13.0.1", root=tmp)
    assert result["image"] == {
        "architecture": elf.NATIVE, "requirements": ["cuda>=13.0"], "cuda_level": 13000,
        "has_loader": True,
        "compat": {"path": f"{COMPAT}/libcuda.so.580.65.06", "version": "580.65.06",
                   "cuda_level": 13000, "needed_below": 13000, "branches": [535, 570]}}


def test_the_video_capability(cudaq, check, host, image):
    video = "--image-env=NVIDIA_DRIVER_CAPABILITIES=compute,video"
    assert check(video, ok=True)["image-capability"]["status"] == "warning"
    containers.add_rest(host, HOST)
    assert "image-capability" not in check(video, "nvenc", "nvdec", ok=True)
    assert "CAPABILITIES=compute,utility,video" in check("nvenc", ok=False)["component"]["fix"]
    assert "will not start" in check(video + "s", ok=False)["image-capability"]["message"]

    layouts.wheel(layouts.python(image / "usr/local"), "cudart", 12)
    site = next(image.glob("usr/local/lib/*/site-packages"))
    elf.library(site / "decord/libdecord.so", needed=["libnvcuvid.so.1"])
    write(site / "decord-1.0.dist-info/METADATA", "Name: decord\nVersion: 1.0\n")
    write(site / "decord-1.0.dist-info/RECORD", "decord/libdecord.so,,\n")

    def fixes(*args):
        result = cudaq.json("doctor", "--image=/image", *args, root=host.root)
        return [item["fix"] for item in result["findings"] if item["severity"] != "note"]

    assert ["compute,utility,video" in fix for fix in fixes()] == [True]
    assert fixes(video) == []


def test_doctor_where_and_list(cudaq, host, image):
    layouts.toolkit(image / "usr/local/cuda", 12)
    driver.stub(image / "stubs/libcuda.so.1")
    args = ["--image=/image", "--image-env=LD_LIBRARY_PATH=/stubs"]
    result = cudaq.json("doctor", *args, root=host.root, status=0)
    assert [item for item in result["findings"] if item["severity"] != "note"] == []
    assert result["driver"]["kernel_version"] == HOST
    assert cudaq("where", "cuda", "cublas", "--image=/image", root=host.root).stdout.split() == [
        "/usr/lib/cudaq-driver/lib/libcuda.so.1", "/usr/local/cuda/lib64/libcublas.so.12"]
    assert "/usr/local/cuda" in cudaq("list", *args, root=host.root, status=0).stdout
    result = cudaq.json("doctor", *args, "--image-env=CUDA_VERSION=13.0", root=host.root, status=1)
    assert result["findings"][0]["id"] == "requirement-unmet"


def test_a_search_path_over_the_limit(cudaq, host, image):
    assert "5,000" in cudaq("check", "--image=/image", "--image-env=LD_LIBRARY_PATH=" + ":" * 5000,
                            root=host.root, status=3).stderr.replace("5000", "5,000")


def test_a_directory_that_is_no_image(cudaq, check, host):
    (host / "image").mkdir()
    assert "is empty" in cudaq("check", "--image=/image", root=host.root, status=2).stderr
    write(host / "image/notes.txt")
    assert "nothing in it can load" in check(ok=False)["image-platform"]["message"]


@pytest.mark.parametrize("gpu, options, words", [
    (Gpu(name="NVIDIA GeForce RTX 4090"), {}, "data-center"),
    (Gpu(), {"branches": [535]}, "branches 535"),
    (Gpu(), {"version": "550.54.15"}, "older"),
])
def test_compat_that_is_not_allowed(check, host, image, gpu, options, words):
    host.install(HOST, gpus=[gpu])
    layouts.toolkit(image / "usr/local/cuda", 13)
    add_compat(image, **options)
    checks = check(ok=False)
    assert words in checks["image-compat"]["message"] and checks["cuda"]["status"] == "fail"
    checks = check("--cdi", f"--image-env=LD_LIBRARY_PATH={COMPAT}", ok=False)
    assert checks["image-compat"]["status"] == "fail"


def test_a_stub_on_the_library_path(check, image):
    driver.stub(image / "usr/local/cuda/lib64/stubs/libcuda.so.1")
    check(ok=True)
    variable = "--image-env=LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs"
    assert "--cdi" in check(variable, ok=True)["image-shadow"]["message"]
    checks = check("--cdi", variable, ok=False)
    assert "stub" in checks["image-shadow"]["message"]


@pytest.mark.skipif(elf.NATIVE != "x86_64", reason="names a level of x86-64")
@pytest.mark.parametrize("directory, ok", [(LIBDIR, False), ("/opt/lib", False),
                                           ("/usr/lib", True)])
def test_a_copy_in_a_subdirectory_for_the_processor(check, image, directory, ok):
    """It goes before a mount in its own directory, but not before one in an earlier."""
    path = f"{directory}/glibc-hwcaps/x86-64-v2/libcuda.so.1"
    driver.stub(image / path[1:])
    shadow = check("--cdi", "--image-env=LD_LIBRARY_PATH=/opt/lib", ok=ok)["image-shadow"]
    assert ("glibc-hwcaps" in shadow["path"]) != ok


def test_a_stub_that_only_the_unversioned_name_finds(check, image):
    stubs = "/usr/local/cuda/lib64/stubs"
    driver.stub(image / stubs[1:] / "libcuda.so")
    shadow = check("--cdi", f"--image-env=LD_LIBRARY_PATH={stubs}", ok=True)["image-shadow"]
    assert (shadow["status"], shadow["path"]) == ("warning", f"{stubs}/libcuda.so")


def test_the_callers_variables_are_not_the_images(check, image):
    driver.stub(image / "stubs/libcuda.so.1")
    check("--cdi", "--env=LD_LIBRARY_PATH=/stubs", ok=True)


def test_another_processor(check, host):
    other = "ppc64le"
    elf.library(host / "image/bin/sh", machine=other)
    assert other in check(ok=False)["image-platform"]["message"]


def test_what_the_user_may_not_read_is_owned_up_to(cudaq, host, image, as_root):
    layouts.toolkit(image / "usr/local/cuda", 13).chmod(0o700)
    result = cudaq.json("check", "--image=/image", root=host.root, wrapper=as_user(NOBODY))
    assert [item["path"].startswith("/usr/local/cuda") for item in result["checks"]
            if item["id"] == "image-access"] == [True]


def test_a_broken_host(check, host, image):
    host.upgrade("580.65.06")
    assert check(ok=False)["driver"]["status"] == "fail"


def test_links_do_not_lead_out(check, host, image):
    layouts.toolkit(host / "usr/local/cuda", 13)
    link(image / "usr/local/cuda", "../../../usr/local/cuda")
    link(image / "opt/cuda", host / "usr/local/cuda")
    assert "cuda" not in check(ok=True)


@pytest.mark.parametrize("args", [["--image=/absent"], ["--image="], ["--image-env=A=b"],
                                  ["--image=/image", "--launch"], ["--image=/image/bin/report"],
                                  ["--image=/image", "--image-env=A"], ["--cdi"]])
def test_wrong_usage(cudaq, host, image, args):
    assert "image" in cudaq("check", *args, root=host.root, status=2).stderr


@pytest.mark.parametrize("files, words", [(["config.json", "rootfs/bin/sh"], "name its rootfs"),
                                          (["oci-layout"], "index.json is missing")])
def test_packaging_is_no_image(cudaq, host, files, words):
    for name in files:
        write(host / "image" / name, "{}")
    assert words in cudaq("check", "--image=/image", root=host.root, status=2).stderr


def test_nothing_in_it_is_run_or_written(cudaq, machine, tmp):
    machine.install()
    image, mark = make_image(tmp / "image"), tmp / "mark"
    source = ("int creat(const char *, int);"
              f'__attribute__((constructor)) void f(void) {{ creat("{mark}", 0); }}')
    for soname in ("libcuda.so.1", "libcutensor.so.2"):
        elf.compile_library(image / "opt" / soname, source, soname)

    def files():
        return {path: path.lstat().st_ctime_ns for path in [image, *image.rglob("*")]}

    before = files()
    cudaq("check", "--image", image, "--image-env=LD_LIBRARY_PATH=/opt", "cutensor>=2",
          wrapper=machine.wrapper, status=1)
    assert not mark.exists() and files() == before


def in_the_cache(image, make):
    make(image / OWN[1:] / "libcuda.so.550.54.15")
    link(image / OWN[1:] / "libcuda.so.1", "libcuda.so.550.54.15")
    elf.ld_so_cache(image / "etc/ld.so.cache", [("libcuda.so.1", f"{OWN}/libcuda.so.1")])


def placeholder_under_the_mount(image):
    write(image / LIBDIR[1:] / "libcuda.so.550.54.15")
    link(image / LIBDIR[1:] / "libcuda.so.1", "libcuda.so.550.54.15")
    elf.ld_so_cache(image / "etc/ld.so.cache", [("libcuda.so.1", f"{LIBDIR}/libcuda.so.1")])


@pytest.mark.parametrize("spoil, status, words", [
    (lambda image: in_the_cache(image, write), "fail", "empty placeholder"),
    (lambda image: in_the_cache(image, lambda path: driver.libcuda(path, level=12040)), "fail",
     "of the driver 550.54.15"),
    (lambda image: link(image / LIBDIR[1:] / "libcuda.so.1", "gone"), "fail", "leads nowhere"),
    (lambda image: (image / "usr/lib/libcuda.so.1").mkdir(), "fail", "a directory"),
    (lambda image: write(image / "etc/OpenCL"), "fail", "/etc/OpenCL is no directory"),
    (lambda image: link(image / "etc/OpenCL", "gone"), "fail", "/etc/OpenCL is a link that"),
    (placeholder_under_the_mount, "warning", "mounted over it"),
    (lambda image: link(image / LIBDIR[1:] / "libcuda.so", "libcuda.so.1"), "pass", "the host's"),
], ids=["placeholder", "own", "dangling", "directory", "file-on-the-way", "dangling-on-the-way",
        "covered", "revived"])
def test_a_real_container_bears_out_the_verdict(cudaq, machine, tmp, spoil, status, words):
    write(machine.install() / "etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1")
    image = make_image(tmp / "image")
    spoil(image)
    result = cudaq.json("check", "--cdi", "--image", image, wrapper=machine.wrapper)
    assert any(item["status"] == status and words in item["message"] for item in result["checks"])

    oci = json.loads(cudaq("mounts", "--format=oci", wrapper=machine.wrapper).stdout)
    done = Runtimes(machine).crun(image, oci)
    works = done.returncode == 0 and report_of(done)["level"] == 13000
    assert works == result["ok"] == (status != "fail"), done
