"""--image on packed images: every format gives the answers of the tree that it holds."""
import gzip
import json
import os
import random
import subprocess
import tarfile

import pytest

from fakes import elf, layouts
from fakes.bundles import HOST, add_compat, snapshot
from fakes.containers import BOX, make_image
from fakes.driver import DriverTree
from fakes.images import PACKERS, Layout, layer, saved, tar_of
from harness import DEADLINE, write

pytest_plugins = ["fakes.machine"]

ENV = ["NVIDIA_REQUIRE_CUDA=cuda>=99", "NVIDIA_REQUIRE_CUDA=cuda>=13.0"]
LIB = "usr/local/cuda/lib64"


@pytest.fixture
def host(tmp):
    return DriverTree(tmp / "host").install(HOST)


@pytest.fixture
def layers(host):
    """A base, and a toolkit that needs its compat library and has a large cuBLAS."""
    layouts.toolkit(add_compat(host / "top") / "usr/local/cuda", 13)
    with (host / "top" / LIB / "libcublas.so.13").open("ab") as library:
        library.write(bytes(5 << 20))
    made = [tar_of(make_image(host / "tree")), tar_of(host / "top")]
    subprocess.run(["cp", "-a", f"{host / 'top'}/.", host / "tree"], check=True)
    return made


def oci(host, layers, packer="gzip", **settings):
    layout = Layout(host / "image")
    return layout.list(layout.manifest(layers, packer, **settings))


def as_archive(root, pack=bytes):
    return write(root.with_suffix(".tar"), pack(tar_of(root)))


FORMATS = {
    **{f"layout-{packer}": lambda host, layers, packer=packer: oci(host, layers, packer, env=ENV)
       for packer in PACKERS},
    "oci-archive": lambda host, layers: as_archive(oci(host, layers, env=ENV)),
    "packed-archive": lambda host, layers: as_archive(oci(host, layers, "plain", env=ENV),
                                                      PACKERS["zstd"]),
    "docker-save": lambda host, layers: saved(host / "image.tar", [*layers, layers[0]], env=ENV),
}


@pytest.mark.parametrize("form", FORMATS)
def test_a_format(cudaq, host, layers, form):
    image = FORMATS[form](host, layers)
    for words in (["check"], ["check", "cublas>=13"], ["doctor"], ["list"], ["where", "cuda"]):
        expected = cudaq.json(*words, "--image=/tree", f"--image-env={ENV[1]}", root=host.root,
                              status=0)
        assert cudaq.json(*words, f"--image=/{image.name}", root=host.root) == expected
    cudaq("check", f"--image=/{image.name}", f"--image-env={ENV[0]}", root=host.root, status=1)


def test_an_exported_root(cudaq, host, layers):
    as_archive(host / "tree", gzip.compress)
    assert cudaq.json("check", "--image=/tree.tar", root=host.root) == cudaq.json(
        "check", "--image=/tree", root=host.root, status=0)


def test_a_file_that_was_not_expected_to_matter(cudaq, host, layers):
    """Without cudart and NVRTC, the large cuBLAS tells the version, and its layer is read again."""
    names = [path.name for path in (host / "top" / LIB).iterdir() if "cublas" not in path.name]
    oci(host, [*layers, layer(*((f"{LIB}/.wh.{name}", b"") for name in names))])
    assert cudaq.json("check", "--image=/image", root=host.root)["image"]["cuda_level"] == 13000


def test_nothing_is_left_behind(cudaq, host, layers, tmp):
    image = oci(host, layers)
    (tmp / "spool").mkdir()
    before = snapshot(image)
    cudaq("list", "--image", image, env={"TMPDIR": tmp / "spool"}, status=0)
    assert snapshot(image) == before and not list((tmp / "spool").iterdir())
    assert "TMPDIR" in cudaq("list", "--image", image, env={"TMPDIR": "/absent"}, status=2).stderr


def cudart_in(cudaq, host, *layers):
    """The path and the version of each cudart that the merged layers have."""
    oci(host, layers)
    result = cudaq.json("list", "--image=/image", root=host.root)
    return {(item["real_path"], item["soname"]) for installation in result["installations"]
            for item in installation["components"] if item["name"] == "cudart"}


def test_how_layers_merge(cudaq, host, tmp):
    old, new = (elf.library(tmp / "built", f"libcudart.so.{major}").read_bytes()
                for major in (12, 13))
    base = layer(("usr/lib/libcudart.so.12", old), ("lib", "->usr/lib"))
    long = "x" * 200
    kept, added = (f"/usr/lib/libcudart.so.{major}" for major in (12, 13))
    for entries, paths in [
        ([], {kept}),
        ([("usr/lib/.wh.libcudart.so.12", b"")], set()),
        ([("./.wh.usr", b"")], set()),
        ([("usr/lib", b"a file now")], set()),
        ([("usr/lib/libcudart.so.13", new), ("usr/.wh..wh..opq", b"")], {added}),
        ([("usr/lib/libcudart.so.13", new), ("usr/lib/.wh.libcudart.so.13", b"")], {kept, added}),
        ([("usr/lib/libcudart.so.13", new), (".wh.usr", b"")], {added}),
        ([("usr", None), ("/lib/libcudart.so.13", new)], {kept, added}),
        ([("../../usr/lib/libcudart.so.13", new)], {kept, added}),
        ([(f"{long}/caf\udce9", new), ("usr/lib/libcudart.so.13", f"=>{long}/caf\udce9"),
          (long, b"")], {kept, added}),
        ([("usr/lib/.wh..", b""), ("usr/lib/.wh...", b""), ("loop", "->loop"), ("loop/x", b"")],
         {kept}),
    ]:
        found = cudart_in(cudaq, host, base, layer(*entries))
        assert found == {(path, os.path.basename(path)) for path in paths}, entries


def test_random_layers_merge_as_a_plain_model_does(cudaq, host, tmp):
    library = elf.library(tmp / "built", "libcudart.so.12").read_bytes()
    chance = random.Random(16)
    for _ in range(15):
        present, stack = set(), [layer(("etc", None))]
        for _ in range(4):
            places = [f"usr/local/cuda-12.{minor}/lib64/libcudart.so.12" for minor in range(4)]
            added = set(chance.sample(places, chance.randrange(3)))
            hidden = ["/".join(place.split("/")[:chance.randrange(2, 6)])
                      for place in chance.sample(places, chance.randrange(2))]
            entries = [(place, library) for place in sorted(added)] + [
                (f"{path}/.wh..wh..opq" if "so" not in path and chance.random() < 0.5
                 else "/.wh.".join(path.rsplit("/", 1)), b"") for path in hidden]
            chance.shuffle(entries)
            stack.append(layer(*entries))
            present = {place for place in present if not place.startswith(tuple(hidden))} | added
        assert {path[1:] for path, _ in cudart_in(cudaq, host, *stack)} == present


def test_the_platform_is_chosen(cudaq, host, layers):
    layout = Layout(host / "image")
    foreign = layout.manifest([layer(("bin/sh", elf.library(
        host / "sh", machine="ppc64le").read_bytes()))], architecture="ppc64le")
    absent = {"mediaType": foreign["mediaType"], "digest": "sha256:" + "0" * 64, "size": 1}
    attestation = layout.manifest([b"{}"]) | {"annotations": {"vnd.docker.reference.type": "x"}}
    layout.list(layout.index(absent, foreign, attestation, layout.index(layout.manifest(layers))))
    cudaq("check", "--image=/image", root=host.root, status=0)

    layout.list(foreign, "example.org/power:1")
    assert "latest, example.org/power:1" in cudaq("check", "--image=/image", root=host.root,
                                                  status=2).stderr
    cudaq("check", "--image=/image:latest", root=host.root, status=0)
    assert "ppc64le" in cudaq("check", "--image=/image:power:1", root=host.root, status=1).stdout
    assert "no image called x" in cudaq("check", "--image=/image:x", root=host.root).stderr


def flip(path):
    data = bytearray(path.read_bytes())
    data[-9] ^= 1
    write(path, bytes(data))


def huge_header():
    info = tarfile.TarInfo("weights")
    info.size = 65 << 30
    return info.tobuf()


def test_damage(cudaq, host, layers):
    def error(name="image"):
        return cudaq("check", f"--image=/{name}", root=host.root, status=2).stderr

    def spoilt(spoil, stack=layers, packer="plain"):
        layout = Layout(host / "image")
        manifest = layout.manifest(stack, packer)
        layout.list(manifest)
        spoil(layout.path(layout.layers[-1]), layout.path(manifest))
        return error()

    assert "does not match its digest" in spoilt(lambda blob, _: flip(blob))
    assert "does not match its digest" in spoilt(lambda _, manifest: flip(manifest))
    assert "cut short" in spoilt(lambda blob, _: os.truncate(blob, 100), packer="zstd")
    assert "is missing" in spoilt(lambda blob, _: blob.unlink())
    assert "cut short" in spoilt(lambda *_: None, [layers[1][:1 << 20]], "gzip")
    assert "is damaged" in spoilt(lambda *_: None, [b"no tar" * 200])
    assert "64 GiB" in spoilt(lambda *_: None, [huge_header()], "gzip")
    assert "limit is 256" in spoilt(lambda *_: None, [layer()] * 257)
    assert "4,094 bytes" in spoilt(lambda *_: None, [layer(("a/" * 2048, None))])
    links = layer(*((str(number), "->" + "x" * 4000) for number in range(100)))
    assert "link targets" in spoilt(lambda *_: None, [links] * 200)
    assert "not of SHA-256" in spoilt(lambda *_: write(host / "image/index.json", json.dumps(
        {"manifests": [{"digest": "sha512:" + "0" * 128}]})))
    assert "4 MiB" in spoilt(lambda *_: write(host / "image/index.json", " " * (5 << 20)))
    assert "not JSON" in spoilt(lambda *_: write(host / "image/index.json", "{"))

    whole = saved(host / "old.tar", layers).read_bytes()
    with tarfile.open(host / "old.tar") as archive:
        between = archive.getmember("./1").offset
    for data in (whole[:len(whole) // 2], whole[:between], gzip.compress(whole)[:-999]):
        write(host / "old.tar", data)
        assert "cut short" in error("old.tar")
    write(host / "old.tar", whole.replace(b"ELF", b"ELG", 1))
    assert "layer.tar does not match its digest" in error("old.tar")


@pytest.mark.unsanitized
def test_too_many_files(cudaq, host):
    """Each of these entries makes two thousand directories."""
    oci(host, [layer(*((f"{number}/" + "a/" * 2000, None) for number in range(501)))])
    assert "1,000,000 files" in cudaq("list", "--image=/image", root=host.root, status=2).stderr


@pytest.mark.unsanitized
def test_entries_that_repeat_cost_little(cudaq, host):
    files = b"".join(tarfile.TarInfo(f"d/{number}").tobuf() for number in range(30000))
    opaque, long = (tarfile.TarInfo(name).tobuf() for name in ("d/.wh..wh..opq",
                                                               "d/" * 1900 + ".wh.x"))
    oci(host, [files + opaque * 30000 + bytes(1024), *[long * 1000 + bytes(1024)] * 20])
    cudaq("list", "--image=/image", root=host.root, status=0,
          wrapper=["/usr/bin/prlimit", f"--as={160 << 20}", "--cpu=20"])


def test_little_room_for_temporary_files(cudaq, host, layers, namespace, tmp):
    """Files are then kept only when they are opened."""
    bulk = layer(*((f"data/{number}", bytes(1 << 20)) for number in range(40)))
    oci(host, [bulk, *layers])
    (tmp / "small").mkdir()
    namespace.run("mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp / "small")
    done = cudaq("where", "cublas", "--image", host / "image", env={"TMPDIR": tmp / "small"},
                 wrapper=namespace.wrapper, status=0)
    assert done.stdout == f"/{LIB}/libcublas.so.13\n"


def test_a_name_in_podmans_store(cudaq, machine, tmp):
    machine.install(HOST)
    archive = saved(tmp / "image.tar", [tar_of(make_image(tmp / "tree"))], env=ENV[1:])
    write(machine / "etc/containers/storage.conf",
          '[storage]\ndriver="vfs"\ngraphroot="/run/graph"\nrunroot="/run/state"\n')
    write(machine / "etc/containers/containers.conf", '[engine]\nevents_logger="none"\n')
    write(machine / "opt/bin/docker", "#!/bin/sh\necho No such image >&2; exit 1\n", 0o755)
    script = f"""podman load -qi {archive} >/dev/null
        for form in docker-dir oci-dir oci-archive; do
            podman save -q --format $form -o /run/$form image:1
            {cudaq.cudaq} where cuda --image /run/$form >&2
        done
        {cudaq.cudaq} check --json --image image:1 || {cudaq.cudaq} where cublas --image image:2"""
    done = subprocess.run([*machine.wrapper, *BOX, "sh", "-ec", script], text=True,
                          env={"PATH": "/opt/bin:/usr/sbin:/usr/bin", "HOME": "/run"},
                          capture_output=True, timeout=DEADLINE)
    assert json.loads(done.stdout)["image"]["requirements"] == ["cuda>=13.0"], done
    assert 'docker says "No such image", and podman says' in done.stderr
