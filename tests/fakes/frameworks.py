"""Fake wheels of the frameworks: the files and search paths by which the real ones load CUDA."""

from fakes import elf, fatbin, layouts
from harness import write

JAX_LIBRARIES = ("cudart", "cublas", "cusparse", "nvjitlink", "cusolver", "cufft", "cudnn")


def wheel_path(depth):
    """A run path to every wheel's libraries, from a file `depth` directories below the site."""
    directories = ["cu13", *(package.wheel for package in layouts.PACKAGES.values())]
    return "$ORIGIN" + "".join(f":$ORIGIN/{'../' * depth}nvidia/{name}/lib" for name in directories)


def wheels(site, cuda, *packages, **options):
    """Installs NVIDIA's wheels, whose libraries find each other as the real ones do."""
    options.setdefault("runpath", wheel_path(3))
    return [layouts.wheel(site, package, cuda, **options) / "lib" for package in packages][-1]


def torch(site, cuda="12.4", version="2.5.1", needs=("cudart", "cublas"), kernels="sm_80 sm_90",
          **options):
    options.setdefault("runpath", wheel_path(2))
    file = elf.library(site / "torch/lib/libtorch_cuda.so", "libtorch_cuda.so",
                       [layouts.soname_of(name, int(cuda[:2])) for name in needs],
                       sections=fatbin.sections(kernels), **options)
    write(site / "torch/version.py", f"debug = False\ncuda: Optional[str] = '{cuda}'\nhip = None\n")
    write(site / "torch/__init__.py", "def _preload_cuda_deps(): ...\n")
    layouts.record_wheel(site, "torch", version, [file])
    return file


def jax(site, cuda=12):
    file = elf.library(site / f"jax_plugins/xla_cuda{cuda}/xla_cuda_plugin.so", rpath=wheel_path(2))
    layouts.record_wheel(site, f"jax-cuda{cuda}-pjrt", "0.6.0", [file])
    return file


def cupy(site, cuda=12, version="13.3.0"):
    """From 14 on it searches for its libraries, and before that leaves them to the loader."""
    file = elf.library(site / "cupy/_core/core.cpython-312-x86_64-linux-gnu.so",
                       imports=["PyModule_Create2"])
    write(site / "cupy/_environment.py", "from cuda import pathfinder" if version >= "14" else "")
    layouts.record_wheel(site, f"cupy-cuda{cuda}x", version, [file])
    return file


def onnxruntime(site, *needed):
    file = elf.library(site / "onnxruntime/capi/libonnxruntime_providers_cuda.so", needed=needed)
    layouts.record_wheel(site, "onnxruntime-gpu", "1.20.0", [file])
    return file


def ctranslate2(site, cudnn):
    """It bundles only the front of cuDNN, which then opens the part that is named here."""
    name = f"libcudnn-463fd6d5.so.{cudnn}"
    part = b"libcudnn_ops_infer.so.8" if cudnn < "9" else b"libcudnn_ops.so"
    elf.library(site / "ctranslate2.libs" / name, name, exports=["cudnnGetVersion"], data=part)
    file = elf.library(site / "ctranslate2/_ext.cpython-312-x86_64-linux-gnu.so", needed=[name],
                       rpath="$ORIGIN/../ctranslate2.libs")
    layouts.record_wheel(site, "ctranslate2", "4.4.0", [file])
    return file
