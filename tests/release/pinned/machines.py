"""Healthy and broken machines on which the builds are compared.

Each function changes a healthy Machine that has one GPU and no toolkit. It may return variables.
"""
import json

from fakes import driver, elf, fatbin, frameworks, layouts
from fakes.containers import add_mig_nodes, add_rest, add_wsl_store, make_image
from fakes.driver import LIBDIR, TWO_GPUS, VERSION, Gpu
from fakes.frameworks import wheels
from harness import link, write

REAL_LIBCUDA = f"{LIBDIR}/libcuda.so.{VERSION}"
LIBRARIES = (f"{LIBDIR}/libcuda.*", f"{LIBDIR}/libnvidia-*")
KERNEL = ("sys/module/nvidia*", "proc/driver/nvidia", "dev/nvidia*", "lib/modules")
CARD = "sys/bus/pci/devices/0000:3b*"
VENV = {"VIRTUAL_ENV": "/srv/venv"}
APP = "/srv/app"
IMAGE = "/srv/image"
SPEC = "/etc/cdi/nvidia.json"

DRIVERS, SOFTWARE, IMAGES, SPECS = {}, {}, {}, {}


def among(table):
    return lambda build: table.setdefault(build.__name__, build)


def toolkit(machine, cuda, path="/usr/local/cuda", **options):
    return layouts.toolkit(machine / path, cuda, runpath="$ORIGIN", **options)


def venv(machine):
    return layouts.venv(machine / VENV["VIRTUAL_ENV"])


def app(machine, cuda=13, needed=None, kernels="sm_80 sm_90 compute_90/8.0", **options):
    elf.program(machine / APP, sections=fatbin.sections(kernels),
                needed=needed or [f"libcudart.so.{cuda}", f"libcublas.so.{cuda}"], **options)


def spec(machine, *mounts, path=SPEC, node="/dev/nvidiactl", name="all", **fields):
    edits = {"deviceNodes": [{"path": node, **fields}],
             "mounts": [{"hostPath": mount, "containerPath": mount} for mount in mounts]}
    write(machine / path, json.dumps({"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu",
                                      "devices": [{"name": name, "containerEdits": edits}]}))


def furnished(machine):
    """Has something for every command to find."""
    add_rest(machine.install(gpus=TWO_GPUS))
    cached = [*(toolkit(machine, 13) / "lib64").glob("lib*.so.13"),
              machine / LIBDIR / "libcuda.so.1", *(machine / LIBDIR).glob("libnvidia-*.so.?")]
    elf.ld_so_cache(machine / "etc/ld.so.cache",
                    [(file.name, f"/{file.relative_to(machine.root)}") for file in cached])
    toolkit(machine, 12, "/usr/local/cuda-12.4")
    driver.stub(machine / "usr/local/cuda/lib64/stubs/libcuda.so")
    site = venv(machine)
    wheels(site, 12, "cudart", "cublas", "cudnn", "nvrtc", "cutensor")
    frameworks.torch(site)
    write(machine / "srv/_wheel.json", json.dumps({"cuda": "12.x", "packaging": "pip"}))
    app(machine)
    spec(machine, REAL_LIBCUDA)
    layouts.toolkit(make_image(machine / IMAGE) / "usr/local/cuda", 12)


DRIVERS.update(
    two_gpus=lambda machine: add_rest(machine.install(gpus=TWO_GPUS)),
    mig_without_instances=lambda machine: machine.install(gpus=[Gpu(mig=[])]),
    no_gpu=lambda machine: machine.remove(*KERNEL, *LIBRARIES, CARD),
    not_installed=lambda machine: machine.remove(*KERNEL, *LIBRARIES),
    module_not_loaded=lambda machine: machine.unload_module(),
    library_missing=lambda machine: machine.remove(*LIBRARIES),
    library_empty=lambda machine: write(machine / REAL_LIBCUDA),
    library_damaged=lambda machine: write(machine / REAL_LIBCUDA, "rubbish"),
    library_unloadable=lambda machine: machine.install(missing=["cuInit"]),
    link_missing=lambda machine: machine.remove(f"{LIBDIR}/libcuda.so"),
    reboot_needed=lambda machine: machine.upgrade("580.95.05"),
    versions_differ=lambda machine: machine.install_libraries("580.95.05"),
    next_module_differs=lambda machine: machine.install_disk_module("590.44.01"),
    next_kernel_lacks_module=lambda machine: machine.install_disk_module(None, kernel="99.0.0"),
    nodes_missing=lambda machine: machine.remove("dev/nvidiactl"),
    uvm_missing=lambda machine: machine.remove("dev/nvidia-uvm*", "sys/module/nvidia_uvm"),
    uvm_broken=lambda machine: machine.install(cuInit=999),
    uvm_hmm=lambda machine: machine.install(cuInit=3),
    fabric_not_ready=lambda machine: machine.install(cuInit=802),
    no_usable_gpu=lambda machine: machine.install(cuInit=100),
    init_refused=lambda machine: machine.install(cuInit=12345),
    crash=lambda machine: machine.install(cuInit="crash"),
    nvml_crash=lambda machine: machine.install(nvml={"nvmlInit_v2": "crash"}),
    all_gpus_hidden=lambda machine: {"CUDA_VISIBLE_DEVICES": ""},
    some_gpus_hidden=lambda machine: {"CUDA_VISIBLE_DEVICES": "0,7"},
)


@among(DRIVERS)
def mig(machine):
    add_mig_nodes(machine.install(gpus=[Gpu(mig=[(7, 0), (8, 0)])]))


@among(DRIVERS)
def gpus_reserved(machine):
    machine.unload_module()
    machine.plug_gpus("vfio-pci")


@among(DRIVERS)
def nouveau(machine):
    machine.unload_module()
    machine.plug_gpus("nouveau")


@among(DRIVERS)
def not_injected(machine):
    machine.remove("dev/nvidia*", *LIBRARIES)
    write(machine / ".dockerenv")
    return {"NVIDIA_VISIBLE_DEVICES": "all"}


@among(DRIVERS)
def off_the_path(machine):
    machine.remove(*LIBRARIES)
    machine.write_cache()
    machine.install_libraries(VERSION, "/usr/local/nvidia/lib64")


@among(DRIVERS)
def stub_first(machine):
    link(machine / "opt/stubs/libcuda.so.1", driver.stub(machine / "opt/stubs/libcuda.so").name)
    machine.write_cache("/opt/stubs", LIBDIR)


@among(DRIVERS)
def forward_compatible(machine):
    machine.install("535.183.01")
    machine.write_cache(machine.install_compat(VERSION, [535]), LIBDIR)


@among(DRIVERS)
def compat_unfit(machine):
    machine.write_cache(machine.install_compat("575.57.08", [535]), LIBDIR)


@among(DRIVERS)
def wsl2(machine):
    machine.remove(*KERNEL, *LIBRARIES, CARD)
    add_wsl_store(machine, "nv_dispi.inf_1", "581.29")
    for name in ("libcuda.so.1", "libcuda.so"):
        driver.libcuda(machine / "usr/lib/wsl/lib" / name)
    machine.write_cache("/usr/lib/wsl/lib")


@among(DRIVERS)
def jetson(machine):
    write(machine / "etc/nv_tegra_release", "# R36 (release)\n")
    write(machine / "sys/module/nvgpu/initstate", "live\n")


@among(SOFTWARE)
def no_cuda(machine):
    app(machine)


@among(SOFTWARE)
def toolkits_and_wheels(machine):
    furnished(machine)
    return {**VENV, "PATH": "/usr/local/cuda/bin"}


@among(SOFTWARE)
def conda(machine):
    layouts.conda(machine / "srv/conda", 12, ["cudart", "cublas", "cudnn"], True, rpath="$ORIGIN")
    app(machine, 12, runpath="/srv/conda/lib")
    return {"CONDA_PREFIX": "/srv/conda", "PATH": "/srv/conda/bin"}


@among(SOFTWARE)
def jax_without_cudnn(machine):
    site = venv(machine)
    wheels(site, 12, *frameworks.JAX_LIBRARIES[:-1])
    frameworks.jax(site)
    app(machine, 12)
    return VENV


@among(SOFTWARE)
def several_cupys(machine):
    site = venv(machine)
    wheels(site, 12, "nvrtc")
    frameworks.cupy(site, 12, "14.0.0")
    frameworks.cupy(site, 11, "14.0.0")
    app(machine, 12)
    return VENV


@among(SOFTWARE)
def wheels_share_a_path(machine):
    site = venv(machine)
    wheels(site, 13, "cudnn", version="9.20.0.48")
    wheels(site, 12, "cudart", "cublas", "cudnn")
    app(machine, 12)
    return VENV


@among(SOFTWARE)
def library_cut_short(machine):
    site = venv(machine)
    lib = wheels(site, 12, "cudart", "cublas")
    write(lib / "libcublasLt.so.12", (lib / "libcublasLt.so.12").read_bytes()[:100])
    frameworks.torch(site)
    app(machine, needed=["libcublas.so.12"], runpath=f"/{lib.relative_to(machine.root)}")
    return VENV


@among(SOFTWARE)
def missing_symbol(machine):
    site = venv(machine)
    wheels(site, 12, "cudart", "nccl")
    frameworks.torch(site, needs=["cudart", "nccl"], imports=["ncclCommResume"])
    layouts.library(machine / LIBDIR, "cudart", 12)
    app(machine, needed=["libcudart.so.12"], imports=["cudaGraphLaunch"])
    return VENV


@among(SOFTWARE)
def mixed_installations(machine):
    lib = wheels(venv(machine), 12, "cudart", "cublas", version="12.9.1.4")
    layouts.library(machine / "srv/sdk", "cublasLt", 12)
    app(machine, needed=["libcublas.so.12"], runpath=f"/{lib.relative_to(machine.root)}")
    return {**VENV, "LD_LIBRARY_PATH": "/srv/sdk"}


@among(SOFTWARE)
def driver_too_old(machine):
    site = venv(machine.install("550.90.07"))
    wheels(site, 13, "cudart", "cublas")
    frameworks.torch(site, "13.0")
    toolkit(machine, 13)
    app(machine, kernels="compute_80/8.7", runpath="/usr/local/cuda/lib64")
    return VENV


@among(SOFTWARE)
def gpu_too_old(machine):
    machine.install(gpus=[Gpu(name="Tesla V100", capability="7.0")])
    toolkit(machine, 13)
    frameworks.torch(venv(machine), "13.0", needs=[])
    app(machine, runpath="/usr/local/cuda/lib64")
    return {**VENV, "CUDA_HOME": "/usr/local/cuda"}


@among(SOFTWARE)
def conflicting_variables(machine):
    toolkit(machine, 12, "/srv/old")
    toolkit(machine, 13, "/srv/new")
    app(machine, needed=["libcudart.so.12", "libcublas.so.13"])
    return {"CUDA_HOME": "/srv/old", "CUDA_PATH": "/srv/new", "PATH": "/srv/new/bin",
            "LD_LIBRARY_PATH": "/srv/old/lib64:/srv/new/lib64"}


@among(SOFTWARE)
def bad_variables(machine):
    toolkit(machine, 13)
    write(machine / APP, "not a program")
    return {"CUDA_HOME": "/usr/local/cuda/bin/nvcc", "CUDNN_PATH": "/gone", "NVCC": "/gone/nvcc"}


def image(machine, cuda, style="debian"):
    """Puts an image with a toolkit on a host whose driver is for CUDA 12.8."""
    root = make_image(machine.install("570.86.15") / IMAGE, style)
    layouts.toolkit(root / "usr/local/cuda", cuda, runpath="$ORIGIN")
    return root


IMAGES.update(
    fits=lambda machine: image(machine, 12),
    too_new=lambda machine: image(machine, 13),
    red_hat=lambda machine: image(machine, 12, "rhel"),
    musl=lambda machine: image(machine, 12, "musl"),
    stub=lambda machine: driver.stub(image(machine, 12) / "usr/local/cuda/compat/libcuda.so.1"),
    placeholder=lambda machine: write(image(machine, 12) / LIBDIR[1:] / "libcuda.so.1"),
)


@among(IMAGES)
def compat(machine):
    directory = image(machine, 13) / "usr/local/cuda/compat"
    driver.libcuda(directory / f"libcuda.so.{VERSION}", compat=[535, 570])
    link(directory / "libcuda.so.1", f"libcuda.so.{VERSION}")


SPECS.update(
    sound=lambda machine: spec(machine, REAL_LIBCUDA),
    stale=lambda machine: spec(machine, REAL_LIBCUDA, "/usr/lib/libnvidia-gone.so.1"),
    invalid=lambda machine: spec(machine, name="a b"),
    unparsable=lambda machine: write(machine / SPEC, "{"),
    wrong_major=lambda machine: spec(machine, node="/dev/nvidia-uvm", major=510),
    wrong_gpu=lambda machine: spec(machine.install(gpus=TWO_GPUS), node="/dev/nvidia0",
                                   name=TWO_GPUS[0].uuid),
    duplicate=lambda machine: [spec(machine, path=path) for path in (SPEC, "/etc/cdi/twin.json")],
)


@among(SPECS)
def too_new_for_podman(machine):
    spec(machine)
    write(machine / SPEC, (machine / SPEC).read_text().replace("0.5.0", "0.7.0"))
    write(machine / "var/lib/dpkg/status",
          "Package: podman\nStatus: install ok installed\nVersion: 4.9.3+ds1-1\n")
    layouts.program(machine / "usr/bin/podman")
