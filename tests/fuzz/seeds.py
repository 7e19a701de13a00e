"""seeds.py DIR: writes a sound input or two for each target, and the tree that "records" reads."""
import json
import pathlib
import sys

from fakes import boot, elf, fatbin, images, layouts
from harness import REPOSITORY, link, write

work = pathlib.Path(sys.argv[1])


def seed(target, *inputs):
    for number, content in enumerate(inputs):
        write(work / target / f"seed-{number}", content)


def request(method, /, **params):
    return {"jsonrpc": "2.0", "id": "é\u009b", "method": method, "params": params}


seed("request", *(json.dumps(message) + "\n" for message in (
    request("where", names=["cublas"], env={"A": "\uefff"}), request("driver", refresh=True),
    [request("status"), request("subscribe", method="driver", params={}), -1.5e3, None])))
answer = json.dumps({"state": "ok", "pci_gpus": [{"driver": "vfio-pci"}], "devices": [{}],
                     "next_kernel": {"disk_version": "580.95"}, "reboot_pending": True})
faults = {"next_boot": {"verdict": "fails"}, "lost_gpus": [{"pci_bus_id": "a"}],
          "kernel_log": {"xids": [{"xid": 79, "need": "reboot"}]}, "cuda_version": "12.4"}
seed("fleet", json.dumps({**json.loads(answer), **faults}),
     answer, json.dumps({"stdout": answer}), "gpu[1-3] (3): {}\n---------------\n",
     f"gpu1: {answer}\r\ngpu2: {{\npdsh@login: gpu3: ssh exited with exit code 255\ngpu2: }}\n")
diagnosis = {"system": {}, "driver": json.loads(answer), "variables": {"CC": "0000:3b:00.0"},
             "findings": [{"id": "a", "severity": "note", "paths": ["/a"]}]}
seed("diff", json.dumps(diagnosis) + "\0" + json.dumps({**diagnosis, "judged": [], "findings": []}))
seed("endpoint", "https://a:b@c:1/d/?e=1&&f", "X-Scope-OrgID: a|b\r")
seed("explain", *(line.split("\t")[-1].replace("⏎", "\n") for line in (
    REPOSITORY / "tests/system/explain/messages.tsv").read_text().splitlines()[::4]),
    "\x1b[31m[rank0]: CUDA error:\x1b[0m out\r\n2025-01-31T12:00:00Z of memory\r\n", "NVML 18")
seed("require", "cuda>=12.4 brand=tesla,driver>=470,driver<471", "arch!=8.6")
seed("config", (REPOSITORY / "etc/cudaqd.conf").read_text().replace("\n#", "\n"),
     "[search]\nprefixes = /a:'/b c' # d\n[driver]\nprobe = off\ndriver_root = \"/e\"\n")
seed("kernel", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release\n",
     "Model: \t\t NVIDIA H200\nGPU UUID: \t GPU-1234\n", "Character devices:\n239 nvidia-uvm\n",
     "updates/dkms/nvidia-current.ko.xz: kernel/drm.ko\n")
seed("grub", boot.Grub.head + boot.CHOICE + boot.Grub(None).menu(["6.1"], "") + boot.FIRMWARE_ENTRY,
     "load_env -f $prefix/a b\nb=1\nblscfg\nlinux /c\noptions $b\nfor a in b; do default=$b; done")
seed("boot-entry", "a-6.1+0-3.conf\nsort-key a\nversion 6.1~rc\nlinux /a\fa-6.10.efi\noptions b")
seed("kmsg", "6,0,1,-;NVRM: loading NVIDIA\n4,1,2,-;NVRM: Xid (PCI:0000:3b:00): 154, "
     "pid=1, name=a, (b) to 0x0 (None)\n"
     "4,2,3,-;NVRM: GPU 0000:3b:00.0:\\x0aNVRM: fallen off the bus\n A=b\n")
seed("cgroup",
     f"0::/a.slice/docker-{'0' * 64}.scope\n1:name=systemd:/machine-b.scope/lxc.payload.c")
seed("cdi", "cdiVersion: 0.7.0\nkind: a.b/c\ndevices:\n- name: '0'\n  containerEdits: &e\n"
     "    additionalGids: [44]\n    deviceNodes: [{path: /dev/a, major: 1}]\ncontainerEdits: *e\n",
     json.dumps({"cdiVersion": "0.5.0", "kind": "a.b/c", "devices": [{
         "name": "all", "containerEdits": {
             "env": ["A=b"], "hooks": [{"hookName": "createContainer", "path": "/h"}],
             "mounts": [{"hostPath": "/a", "containerPath": "/b", "options": ["ro"]}]}}]}))

seed("trace", "P0 /bin/a\0+a\0S0 liba.so.1\0+/bin/a\0O0 /liba.so.1\0+\0S0 libb.so\0+/liba.so.1\0"
     "C0 /liba.so.1\0+\0V0 A=b\0+\0G0 \0+\0E0 \0+\0",
     "[1][CUDA][E] No code\n[1][CUDA][E] Returning 209 (CUDA_ERROR_X) from cuInit\n")

seed("bundle", "runtime --log=a --root b create -b c d", "runtimes = ['a']\ndisable-require = on\n",
     json.dumps({
         "process": {"env": ["PATH=/b", "NVIDIA_VISIBLE_DEVICES=0,a/b=c", "CUDA_VERSION=9.0.1"],
                     "capabilities": {"bounding": ["CAP_SYS_ADMIN"]}},
         "annotations": {"cdi.k8s.io/a": "nvidia.com/gpu=0"}, "linux": {"devices": None},
         "hooks": {"prestart": [{"path": "/nvidia-container-toolkit"}]},
         "mounts": [{"cudaq": 1}, {"source": "/dev/null",
                                   "destination": "/var/run/nvidia-container-devices/cdi/a/b/c"}]}))
layer = images.layer(("a/b.py", b"1"), ("c", "->a"), ("c/d", "=>a/b.py"), ("a/.wh..wh..opq", b""),
                     ("e/.wh.f", b"")).rstrip(b"\0") + bytes(1536)
pack = images.PACKERS["gzip"]
saved = json.dumps([{"Config": "c.json", "Layers": ["l", "l"]}]).encode()
layout = images.Layout(work / "layout")
layout.list(layout.manifest([layer], env=["A=b"]))
seed("image", layer, pack(layer),
     images.layer(("manifest.json", saved), ("c.json", images.config_of([])), ("l", pack(layer))),
     images.layer(*((str(path.relative_to(layout.root)), path.read_bytes())
                    for path in layout.root.rglob("*") if path.is_file())))

for form in ("new", "old", "compat"):
    elf.ld_so_cache(work / "ldcache" / form, [("libcublas.so.13", "/a/libcublas.so.13"),
                                              ("libc.so.6", "/lib/libc.so.6")], form=form)
elf.library(work / "elf/made", "libcuda.so.1", needed=["libb.so"], exports=["cuInit", "f@V1"],
            imports=["g@V2@libb.so"], runpath="$ORIGIN", note="{}")
elf.compile_library(work / "elf/compiled",
                    "int puts(const char *); int cuInit() { return puts(0); }",
                    flags=["-s", "-w", "-Wl,-z,noseparate-code"])
elf.library(work / "fatbin/made", sections=fatbin.sections("sm_80 sm_90a compute_90/8.4", "lto_75"))

root = work / "root"
site = layouts.venv(root / "venv")
layouts.wheel(site, "cublas", 12)
layouts.conda(root / "conda", 12)
layouts.toolkit(root / "usr/local/cuda", 12)
write(site / "extra.pth", "/conda/lib\nimport os\n")
records = [path for pattern in ("pyvenv.cfg", "RECORD", "*.pth", "*.json")
           for path in root.rglob(pattern)]
seed("records", *(path.read_bytes() for path in records), "#define CUDA_VERSION 12040\n",
     "Requires-Dist: nvidia-cudnn-cu12[x] (<10,>=9.8); extra == 'cuda'\n",
     json.dumps({"cuda": "12.x", "packaging": "pip", "nccl": {
         "version": "2.16.2", "min_pypi_version": "2.16.2", "filenames": ["libnccl.so.2"]}}))
requirement = "Requires-Dist: nvidia-cublas-cu12[x] (<13,~=12.4,!=12.5.*); extra == 'x' or (os_name"
requirement += " not in 'nt' and python_version >= '3.9')\n"
seed("requirements", requirement, "pytorch >=2.7.1,<2.8.0a0 cuda*", ">=9.1, ==9.*")
seed("inventory", requirement, *(path.read_bytes() for path in records),
     json.dumps({"depends": ["libcublas >=12"], "files": ["lib/liba.so.1", 1]}))
seed("mountinfo", "2 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
     "3 2 0:5 /a/b /mnt/c\\040d ro - tmpfs tmpfs rw\n4 2 0:6 / /a rw - nfs4 host:/ rw\n")
for path in (*records, *(path / "METADATA" for path in site.glob("*.dist-info"))):
    link(path, "/input")
