"""The loader and C library of a fake tree, for --root."""

from fakes import elf
from harness import link

DEBIAN = ("/lib/{0}-linux-gnu", "/usr/lib/{0}-linux-gnu", "/lib", "/usr/lib")
RHEL = ("/lib64", "/usr/lib64")
ARCH = ("/usr/lib",)


def install(root, version="2.36", dirs=DEBIAN, machine=elf.NATIVE, strings=""):
    """Writes a glibc whose loader has the built-in `dirs`. Returns the first, as seen inside."""
    dirs = [directory.format(machine) for directory in dirs]
    minor = int(version.split(".")[1])
    interpreter = elf.INTERPRETERS[machine]
    soname = interpreter.rpartition("/")[2]
    text = "".join(f"{directory}/\0" for directory in dirs) + f"\0/etc/ld.so.cache\0{strings}\0"
    if minor >= 33:
        text += f"ld.so (GNU libc) stable release version {version}.\n"

    real = f"{dirs[0]}/{soname if minor > 33 else f'ld-{version}.so'}"
    elf.library(root / real[1:], soname, machine=machine, data=text.encode())
    if real != interpreter:
        link(root / interpreter[1:], real)
    elf.library(root / dirs[0][1:] / "libc.so.6", "libc.so.6", [soname], machine=machine,
                exports=[f"since_2_{n}@GLIBC_2.{n}" for n in range(17, minor + 1)])
    return dirs[0]
