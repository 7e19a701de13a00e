"""A fake NVIDIA driver: libraries that can be loaded, and the files of a machine that has them.

    tree = DriverTree(tmp / "root").install()        # healthy; for --root
    tree.upgrade("580.95.05"); tree.reboot()
    libcuda(tmp / "libcuda.so.1", cuInit="crash")    # one library alone

machine.py puts the same tree under the real programs, which then really probe it.
"""
import dataclasses
import functools
import gzip
import json
import lzma
import os
import pathlib
import shutil
import struct
import tempfile
import uuid

from fakes import elf
from harness import link, write

VERSION = "580.65.06"
LIBDIR = f"/usr/lib/{elf.NATIVE}-linux-gnu"
LEVELS = {450: 11000, 470: 11040, 525: 12000, 535: 12020, 550: 12040, 570: 12080, 575: 12090,
          580: 13000, 590: 13010, 595: 13020}
BRANDS = {"quadro": 1, "tesla": 2, "geforce": 5, "nvidia": 14, "later": 17}
MODES = {"default": 0, "prohibited": 2, "exclusive": 3}


def make_uuid(kind, seed):
    return f"{kind}-{uuid.uuid5(uuid.NAMESPACE_OID, seed)}"


@dataclasses.dataclass
class Gpu:
    """
    `mig` is None for MIG off, else (GPU instance, compute instance) pairs. `kernel` is what a
    launch on it does: an action (see libcuda), or "wrong" for a wrong result. A `lost` one is
    only on the bus. An `integrated` one has, like Orin's, no bus id and a bare UUID in NVML.
    `computing` and `drawing` give the bytes that each pid holds on it.
    """
    bus_id: str = "0000:3b:00.0"
    minor: int = 0
    name: str = "NVIDIA H200"
    capability: str = "9.0"
    memory: int = 150109880320
    brand: str = "nvidia"
    mig: list = None
    kernel: object = ""
    lost: bool = False
    integrated: bool = False
    device_id: int = 0x2335
    mode: str = "default"
    used: int = 0
    computing: dict = dataclasses.field(default_factory=dict)
    drawing: dict = dataclasses.field(default_factory=dict)

    @property
    def uuid(self):
        return make_uuid("GPU", self.bus_id)

    def mig_uuid(self, index):
        return make_uuid("MIG", f"{self.bus_id}/{index}")

    def settings(self):
        major, revision = self.capability.split(".")
        settings = dict(bus_id=self.bus_id.upper(), minor=self.minor, name=self.name,
                        uuid=self.uuid, major=major, revision=revision, memory=self.memory,
                        kernel=self.kernel, brand=BRANDS[self.brand], lost=int(self.lost),
                        mig_on=int(self.mig is not None), migs=len(self.mig or ()),
                        mode=MODES[self.mode], used=self.used)
        if self.integrated:
            settings.update(bus_id="", uuid=self.uuid.removeprefix("GPU-"))
        for key in ("computing", "drawing"):
            settings[key] = " ".join(f"{pid} {size}" for pid, size in getattr(self, key).items())
        for slot, (gi, ci) in enumerate(self.mig or ()):
            instance = dict(gi=gi, ci=ci, uuid=self.mig_uuid(slot), name=f"{self.name} MIG 1g.18gb",
                            memory=self.memory // 8)
            settings.update({f"{slot}.{key}": value for key, value in instance.items()})
        return settings


ONE_GPU = (Gpu(),)

# Index and minor differ, and bus order is not that of the names read as decimal numbers.
TWO_GPUS = (Gpu("0000:9f:00.0", minor=1), Gpu("0000:a1:00.0", minor=0))


@functools.lru_cache(maxsize=None)
def _template(name, soname, room=0):
    source = pathlib.Path(__file__).parent / "driver-src" / name
    with tempfile.TemporaryDirectory() as directory:
        text = f'#include "{source}"\n' + (f"char room[{room}];" if room else "")
        built = elf.compile_library(f"{directory}/built", text, soname, ["-s"])
        return built.read_bytes()


def _fill(data, mark, text, room):
    at, text = data.index(mark), os.fsencode(text)
    assert len(text) < room
    return data[:at] + text.ljust(room, b"\0") + data[at + room:]


def _behave(data, gpus, missing, settings):
    settings["gpus"] = len(gpus)
    for index, gpu in enumerate(gpus):
        settings.update({f"{index}.{key}": value for key, value in gpu.settings().items()})
    for name in missing:
        assert name.encode() + b"\0" in data
        data = data.replace(name.encode() + b"\0", b"X" + name[1:].encode() + b"\0")
    return _fill(data, b"@BEHAVIOUR@", "".join(f"\n{k}={v}" for k, v in settings.items()), 16384)


def _replace(path, data):
    """As a package manager does: under another name, and then renamed."""
    path = pathlib.Path(path)
    return write(path.with_name(".new"), data).replace(path)


def libcuda(path, gpus=ONE_GPU, level=13000, missing=(), compat=None, room=0, **actions):
    """Writes a libcuda that reports `gpus` in the order given and heeds CUDA_VISIBLE_DEVICES.

    missing      functions that it lacks
    compat       the module branches that its forward-compatibility note lists
    room         the bytes of address space that loading it takes besides
    actions      by function name, or `load` for its constructor: an error code, "crash", "exit",
                 "hang", "rubbish" (on every descriptor), or a path to wait for
    opens_nodes  1 to need the module's and the device files, as the real one does
    upset_by     variables, parted by spaces, with any of which cuInit takes the action `upset`
    limit_N      the least value of the resource limit number N with which cuInit succeeds
    count_file   a file that gains a byte with each cuInit; the first takes `first_cuInit`
    """
    data = _behave(_template("libcuda.c", "libcuda.so.1", room),
                   [gpu for gpu in gpus if not gpu.lost], missing, dict(actions, level=level))
    if compat is not None:
        note = {"format": 1, "CUDA version": f"{level // 1000}.{level % 1000 // 10}",
                "driver": list(compat), "device": [1, 2]}
        data = _fill(data, b"@NOTE@", json.dumps(note), 256).replace(b"NOBODY Corp", b"NVIDIA Corp")
    return _replace(path, data)


def libnvml(path, gpus=ONE_GPU, version=VERSION, missing=(), **actions):
    """Like libcuda(). Only nvmlInit_v2 and nvmlShutdown take actions."""
    return _replace(path, _behave(_template("libnvml.c", "libnvidia-ml.so.1"),
                                  sorted(gpus, key=lambda gpu: gpu.bus_id), missing,
                                  dict(actions, version=version)))


def stub(path):
    """A link-time stub like the toolkit's."""
    return elf.library(path, "libcuda.so.1", exports=dict.fromkeys(
        ["cuInit", "cuDriverGetVersion", "cuGetErrorName", "cuDeviceGetCount"], 34))


def _der(tag, *parts):
    body = b"".join(parts)
    assert len(body) < 128
    return bytes([tag, len(body)]) + body


def _signature(signer):
    """What the kernel's sign-file appends: PKCS #7 that names `signer`, with no real signature."""
    def sequence(*parts):
        return _der(0x30, *parts)

    def oid(text):
        return _der(6, bytes.fromhex(text))

    one, sha256 = _der(2, b"\1"), sequence(oid("608648016503040201"))
    issuer = sequence(_der(0x31, sequence(oid("550403"), _der(12, signer.encode()))))
    info = sequence(one, sequence(issuer, one), sha256, sequence(oid("2a864886f70d010101")),
                    _der(4, b"\1"))
    message = sequence(oid("2a864886f70d010702"), _der(0xa0, sequence(
        one, _der(0x31, sha256), sequence(oid("2a864886f70d010701")), _der(0x31, info))))
    return message + struct.pack(">2xB5xI", 2, len(message)) + b"~Module signature appended~\n"


def kernel_module(path, version, padding=b"", license="Dual MIT/GPL", firmware=(), signer=None):
    """A module with only its .modinfo, compressed if the name ends in .xz or .gz."""
    fields = [f"license={license}", f"version={version}", "srcversion=0123",
              *(f"firmware={name}" for name in firmware)]
    info = "".join(field + "\0" for field in fields).encode()
    data = elf.library(path, sections={".modinfo": info}, data=padding).read_bytes()
    data += _signature(signer) if signer else b""
    pack = {".xz": functools.partial(lzma.compress, preset=0), ".gz": gzip.compress}
    return write(path, pack.get(path.suffix, bytes)(data))


class DriverTree:
    """A machine's files under `root`. Methods take and return paths as seen from inside."""

    opens_nodes = 0

    def __init__(self, root, gpus=ONE_GPU, libdir=LIBDIR, kernel="6.8.0-45-generic"):
        self.root, self.gpus, self.libdir, self.kernel = pathlib.Path(root), gpus, libdir, kernel
        self.disk_version = None
        self.make_system()

    def __truediv__(self, path):
        """tree / "/dev/nvidia0" is that file, from outside."""
        return self.root / str(path).lstrip("/")

    def make_system(self):
        (self / "dev").mkdir(parents=True, exist_ok=True)
        write(self / "proc/sys/kernel/osrelease", self.kernel + "\n")
        self.add_pci_device("0000:00:00.0", vendor="0x8086", pci_class="0x060000")

    def install(self, version=VERSION, gpus=None, **behaviour):
        """A healthy driver, loaded. `behaviour` is as for libcuda()."""
        self.gpus = self.gpus if gpus is None else gpus
        self.upgrade(version, **behaviour)
        return self.reboot()

    def upgrade(self, version, **behaviour):
        """Replaces the libraries and the module on disk, and leaves the loaded module alone."""
        self.install_disk_module(version)
        self.install_libraries(version, **behaviour)
        return self

    def reboot(self):
        """Loads the module that is on disk."""
        self.plug_gpus()
        self.load_module(self.disk_version)
        self.make_nodes()
        return self

    def boot_kernel(self, kernel):
        """Boots into `kernel`, and loads no module."""
        self.kernel = kernel
        self.unload_module()
        _replace(self / "proc/sys/kernel/osrelease", kernel + "\n")

    def remove(self, *patterns):
        """Removes what the globs match, directories too."""
        for pattern in patterns:
            for path in list(self.root.glob(pattern.lstrip("/"))):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def install_libraries(self, version, libdir=None, nvml=None, **behaviour):
        """`nvml` is the behaviour of NVML, or False for none. Returns the path of libcuda.so.1."""
        libdir = libdir or self.libdir
        directory = self / libdir
        old = [*directory.glob("libcuda.so.*.*"), *directory.glob("libnvidia-ml.so.*")]
        behaviour.setdefault("level", LEVELS.get(int(version.split(".")[0]), 13000))
        behaviour.setdefault("opens_nodes", self.opens_nodes)
        new = [libcuda(directory / f"libcuda.so.{version}", self.gpus, **behaviour)]
        if nvml is not False:
            new.append(libnvml(directory / f"libnvidia-ml.so.{version}", self.gpus, version,
                               **(nvml or {})))
        new += [link(directory / ".new", file.name).replace(
            directory / file.name.replace(version, "1")) for file in new]
        link(directory / "libcuda.so", "libcuda.so.1")
        for file in set(old) - set(new):
            file.unlink()
        if libdir == self.libdir:
            self.write_cache(libdir)
        return f"{libdir}/libcuda.so.1"

    def install_compat(self, version, branches, libdir="/usr/local/cuda-compat", **behaviour):
        """A forward-compatibility package, which is not put in the cache. Returns its directory."""
        self.install_libraries(version, libdir, nvml=False, compat=branches, **behaviour)
        return libdir

    def write_cache(self, *dirs):
        """Writes an ld.so.cache of the libraries in `dirs`, in that order of preference."""
        entries = [(file.name, f"{directory}/{file.name}") for directory in dirs
                   for pattern in ("libcuda.so", "libcuda.so.1", "libnvidia-*.so.?")
                   for file in (self / directory).glob(pattern)]
        elf.ld_so_cache(self / "etc/.new", entries).replace(self / "etc/ld.so.cache")

    def install_disk_module(self, version, kernel=None, name="nvidia.ko.xz", **details):
        """A `version` of None installs a kernel with no module. `details` are kernel_module's."""
        directory = self / f"lib/modules/{kernel or self.kernel}"
        index = "kernel/drivers/i2c/i2c-nvidia-gpu.ko:\n"
        if version:
            kernel_module(directory / "updates/dkms" / name, version, **details)
            write(directory / "updates/dkms/nvidia-uvm.ko", "module")
            index += f"updates/dkms/nvidia-uvm.ko: updates/dkms/{name}\nupdates/dkms/{name}:\n"
        write(directory / "modules.dep", index)
        self.disk_version = version

    def add_pci_device(self, bus_id, vendor="0x10de", pci_class="0x030200", driver=None,
                       device_id=0x2335):
        directory = self / f"sys/devices/pci0000:00/{bus_id}"
        for name, text in {"vendor": vendor, "class": pci_class, "device": f"{device_id:#06x}",
                           "power/runtime_status": "active"}.items():
            write(directory / name, text + "\n")
        write(directory / "config", struct.pack("<HH60x", int(vendor, 16), device_id))
        (directory / "driver").unlink(missing_ok=True)
        if driver:
            link(directory / "driver", f"../../../bus/pci/drivers/{driver}")
        link(self / f"sys/bus/pci/devices/{bus_id}", f"../../../devices/pci0000:00/{bus_id}")

    def plug_gpus(self, driver="nvidia"):
        for gpu in self.gpus:
            self.add_pci_device(gpu.bus_id, driver=driver, device_id=gpu.device_id)

    def fall_off_bus(self, bus_id):
        """Its entries stay, but it no longer answers."""
        write(self / f"sys/bus/pci/devices/{bus_id}/config", b"\xff" * 64)

    def log(self, *messages, facility=0):
        """Adds records to a saved copy of the kernel's log, which starts at the boot."""
        path = self / "dev/kmsg"
        text = path.read_text() if path.exists() else "5,0,0,-;Linux version 6\n"
        for message in messages:
            escaped = message.replace("\n", "\\x0a")
            text += f"{8 * facility + 4},{len(text)},{1000 * len(text)},-;{escaped}\n"
        _replace(path, text)

    def set_power(self, status):
        """ "suspended" or "active"."""
        for gpu in self.gpus:
            write(self / f"sys/bus/pci/devices/{gpu.bus_id}/power/runtime_status", status + "\n")

    def load_module(self, version, flavor="open"):
        kind = "Open Kernel Module for x86_64" if flavor == "open" else "x86_64 Kernel Module"
        self.remove("proc/driver/nvidia/gpus", "proc/driver/nvidia/capabilities")
        for gpu in self.gpus:
            write(self / f"proc/driver/nvidia/gpus/{gpu.bus_id}/information",
                  f"Model: \t\t {gpu.name}\nIRQ:   \t\t 42\nGPU UUID: \t {gpu.uuid}\n"
                  f"Bus Location: \t {gpu.bus_id}\nDevice Minor: \t {gpu.minor}\n")
            for gi, ci in gpu.mig or ():
                write(self / "proc/driver/nvidia/capabilities"
                      / f"gpu{gpu.minor}/mig/gi{gi}/ci{ci}/access")
        _replace(self / "proc/driver/nvidia/version",
                 f"NVRM version: NVIDIA UNIX {kind}  {version}  Release Build  (builder@host)\n"
                 "GCC version:  gcc version 12.3.0\n")
        for module in ("nvidia_uvm", "nvidia"):
            _replace(self / f"sys/module/{module}/version", version + "\n")

    def unload_module(self):
        self.remove("sys/module/nvidia*", "proc/driver/nvidia")
        self.plug_gpus(driver=None)

    def make_node(self, name):
        write(self / "dev" / name, mode=0o666)

    def make_nodes(self):
        for name in ("ctl", "-uvm", "-uvm-tools", *(gpu.minor for gpu in self.gpus)):
            self.make_node(f"nvidia{name}")
