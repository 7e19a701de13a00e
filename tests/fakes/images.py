"""Packed container images: layers, OCI layouts, and what `docker save` writes."""
import gzip
import hashlib
import io
import json
import subprocess
import tarfile

from fakes import elf
from harness import link, write

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[elf.NATIVE]
OCI = "application/vnd.oci.image"


def zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout


def in_two(pack):
    """Packs the halves apart, as parallel packers do."""
    return lambda data: pack(data[:len(data) // 2]) + pack(data[len(data) // 2:])


PACKERS = {"plain": bytes, "gzip": in_two(lambda data: gzip.compress(data, 1, mtime=0)),
           "zstd": lambda data: b"\x50\x2a\x4d\x18\1\0\0\0x" + in_two(zstd)(data)}


def tar_of(root):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        archive.add(root, ".")
    return out.getvalue()


def layer(*entries):
    """An entry is a name and bytes, None for a directory, or "->TARGET" or "=>OTHER"."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in entries:
            info = tarfile.TarInfo(name)
            info.mode = 0o755
            if content is None:
                info.type = tarfile.DIRTYPE
            elif isinstance(content, str):
                info.type = tarfile.SYMTYPE if content[0] == "-" else tarfile.LNKTYPE
                info.linkname = content[2:]
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content) if info.size else None)
    return out.getvalue()


def digest(data):
    return hashlib.sha256(data).hexdigest()


def config_of(layers, env=None, architecture=ARCHITECTURE, command=None):
    return json.dumps({
        "architecture": architecture, "os": "linux", "config": {"Env": env, "Cmd": command},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest(data)}" for data in layers]},
    }).encode()


class Layout:
    """An OCI layout in the directory `root`. Methods return descriptors."""

    def __init__(self, root):
        self.root, self.listed = root, []
        write(root / "oci-layout", '{"imageLayoutVersion": "1.0.0"}')

    def path(self, descriptor):
        return self.root / "blobs" / descriptor["digest"].replace(":", "/")

    def blob(self, kind, data):
        descriptor = {"mediaType": f"{OCI}.{kind}", "digest": f"sha256:{digest(data)}",
                      "size": len(data)}
        write(self.path(descriptor), data)
        return descriptor

    def manifest(self, layers, packer="gzip", **settings):
        suffix = "" if packer == "plain" else f"+{packer}"
        self.layers = [self.blob(f"layer.v1.tar{suffix}", PACKERS[packer](data)) for data in layers]
        return self.blob("manifest.v1+json", json.dumps({
            "schemaVersion": 2, "layers": self.layers,
            "config": self.blob("config.v1+json", config_of(layers, **settings))}).encode())

    def index(self, *descriptors):
        return self.blob("index.v1+json",
                         json.dumps({"schemaVersion": 2, "manifests": descriptors}).encode())

    def list(self, descriptor, name="latest"):
        annotations = {"org.opencontainers.image.ref.name": name}
        self.listed.append(descriptor | {"annotations": annotations})
        write(self.root / "index.json", json.dumps({"schemaVersion": 2, "manifests": self.listed}))
        return self.root


def saved(path, layers, name="localhost/image:1", **settings):
    """An archive as Docker wrote it before version 25, where a layer that repeats is a link."""
    root, config = path.with_suffix(".d"), config_of(layers, **settings)
    for number, data in enumerate(layers):
        if (first := layers.index(data)) < number:
            link(root / f"{number}/layer.tar", f"../{first}/layer.tar")
        else:
            write(root / f"{number}/layer.tar", data)
    write(root / f"{digest(config)}.json", config)
    write(root / "manifest.json", json.dumps([{
        "Config": f"{digest(config)}.json", "RepoTags": [name],
        "Layers": [f"{number}/layer.tar" for number in range(len(layers))]}]))
    return write(path, tar_of(root))
