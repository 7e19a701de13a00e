"""`cudaq metrics` and `cudaq labels`."""
import calendar
import re
import time

import pytest

from fakes import driver, elf
from fakes.driver import LIBDIR, VERSION, DriverTree, Gpu
from harness import NOBODY, as_user, link, schema, wait_for, write
from harness.monitoring import check_metrics, parse_metrics

pytest_plugins = ["fakes.machine"]

NAMESPACE = "cudaq.feature.node.kubernetes.io/"
ODD_NAME = 'NVIDIA "H200" \\n C:\\'
ODD_NAME_ESCAPED = r'NVIDIA \"H200\" \\n C:\\'
EIGHT_GPUS = [Gpu(f"0000:1{n}:00.0", minor=n, mig=[(1, 0), (2, 0)]) for n in range(8)]

STATES = {
    "ok": lambda machine: None,
    "no_gpu": lambda machine: (machine.unload_module(), machine.plug_gpus("vfio-pci")),
    "no_module": lambda machine: machine.unload_module(),
    "no_library": lambda machine: machine.remove(f"{LIBDIR}/libcuda.*"),
    "bad_library": lambda machine: write(machine / f"{LIBDIR}/libcuda.so.{VERSION}"),
    "stub_library": lambda machine: driver.stub(machine / f"{LIBDIR}/libcuda.so.{VERSION}"),
    "version_mismatch": lambda machine: machine.upgrade("580.142"),
    "no_device": lambda machine: machine.remove("dev/nvidiactl"),
    "no_access": lambda machine: (machine / "dev/nvidiactl").chmod(0o600),
    "init_failed": lambda machine: machine.upgrade(VERSION, cuInit=802),
    "probe_crashed": lambda machine: machine.upgrade(VERSION, cuInit="crash"),
    "probe_timeout": lambda machine: machine.upgrade(VERSION, cuInit="hang"),
    "not_probed": lambda machine: None,
}
CONFIGS = {"probe_timeout": "[driver]\nprobe_timeout = 1\n",
           "not_probed": "[driver]\nprobe = off\n"}


def parse_labels(text):
    """Checks Kubernetes' rules. Returns the expiry time, and the labels by their short names."""
    first, *lines = text.splitlines()
    expiry = calendar.timegm(time.strptime(first, "# +expiry-time=%Y-%m-%dT%H:%M:%SZ"))
    labels = dict(line.removeprefix(NAMESPACE).split("=") for line in lines)
    assert all(line.startswith(NAMESPACE) for line in lines)
    for word in (*labels, *labels.values()):
        assert re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?", word)
    return expiry, labels


def family(metrics, name):
    return {series.removeprefix(f"cudaq_{name}"): value for series, value in metrics.items()
            if series.startswith(f"cudaq_{name}{{")}


@pytest.fixture
def tree(tmp):
    return DriverTree(tmp / "root")


@pytest.mark.parametrize("state", STATES)
def test_every_state(cudaq, start_daemon, machine, state):
    STATES[state](machine.install(gpus=[Gpu(name=ODD_NAME)]))
    daemon = start_daemon(wrapper=machine.wrapper + as_user(NOBODY), config=CONFIGS.get(state, ""))
    assert daemon.call("driver")["state"] == state
    usable = state in ("ok", "not_probed")

    metrics = check_metrics(cudaq("metrics", daemon=daemon, status=0).stdout)
    assert family(metrics, "driver_state") == {f'{{state="{s}"}}': s == state for s in STATES}
    assert len(family(metrics, "driver_info")) == metrics["cudaq_up"] == 1
    assert len(family(metrics, "driver_cause_info")) == (state != "ok")
    assert metrics["cudaq_usable_gpus"] == usable
    assert metrics["cudaq_unusable_gpus"] == (not usable and state != "no_gpu")
    assert [f'name="{ODD_NAME_ESCAPED}"' in gpu for gpu in family(metrics, "gpu_info")] == (
        [True] * usable)
    assert (metrics.get("cudaq_probe_result_code") == 802) == (state == "init_failed")

    labels = parse_labels(cudaq("labels", daemon=daemon, status=0).stdout)[1]
    assert (labels["driver.state"], labels["driver.usable"]) == (state, str(usable).lower())
    assert labels.get("gpu.name") == ("NVIDIA-H200-n-C" if usable else None)


def test_those_are_all_the_states():
    assert set(STATES) == set(schema.DEFINITION["components"]["schemas"]["Driver"]
                              ["properties"]["state"]["enum"])


def test_a_healthy_machine(cudaq, start_daemon, machine):
    before = int(time.time())
    daemon = start_daemon(wrapper=machine.install().wrapper)
    daemon.call("driver")
    metrics = parse_metrics(cudaq("metrics", daemon=daemon).stdout)
    assert before <= metrics["cudaq_last_probe_timestamp_seconds"] <= metrics[
        "cudaq_written_timestamp_seconds"] <= time.time()
    assert metrics.items() >= {
        f'cudaq_driver_info{{kernel_version="{VERSION}",library_version="{VERSION}",'
        'cuda_version="13.0",flavor="open"}': 1,
        f'cudaq_gpu_info{{gpu="0",uuid="{Gpu().uuid}",name="NVIDIA H200",'
        'pci_bus_id="0000:3b:00.0",compute_capability="9.0"}': 1,
        'cudaq_gpu_memory_bytes{gpu="0"}': 150109880320, 'cudaq_pci_gpus{driver="nvidia"}': 1,
        "cudaq_driver_branch": 580, "cudaq_reboot_pending": 0, "cudaq_probe_result_code": 0,
        "cudaq_next_kernel_lacks_module": 0, "cudaq_probes_total": 1}.items()
    assert parse_labels(cudaq("labels", daemon=daemon).stdout)[1] == {
        "driver.state": "ok", "driver.usable": "true", "driver.kernel-version": VERSION,
        "driver.library-version": VERSION, "driver.branch": "580", "driver.flavor": "open",
        "driver.reboot-pending": "false", "cuda.version": "13.0", "cuda.level": "13000",
        "gpu.count": "1", "gpu.name": "NVIDIA-H200", "gpu.compute-capability": "9.0",
        "driver.next-boot": "ok", "gpu.lost": "0", "gpu.sm": "90", "gpu.memory-mib": "143155"}


def test_a_crowded_host_has_under_100_series(start_daemon, machine):
    machine.install(gpus=EIGHT_GPUS)
    for name in ("cudart", "nvrtc", "cublas", "cufft", "cusolver", "cusparse", "cudnn", "nccl"):
        for number in range(7, 14):
            elf.library(machine / f"opt/cuda/lib64/lib{name}.so.{number}",
                        f"lib{name}.so.{number}")
    daemon = start_daemon(wrapper=machine.wrapper)
    daemon.call("driver")
    metrics = check_metrics(daemon.call("metrics")["text"])
    assert list(family(metrics, "gpu_mig_instances").values()) == [2] * 8
    assert len(family(metrics, "library_info")) == 32
    assert len(metrics) + len(["cudaq_up", "cudaq_written_timestamp_seconds"]) < 100


def test_labels_hold_for_each_of_unlike_gpus(start_daemon, machine):
    machine.install(gpus=[Gpu(), Gpu("0000:5e:00.0", 1, "NVIDIA L4", "8.9", 24 << 30),
                          Gpu("0000:5f:00.0", 2, lost=True)])
    daemon = start_daemon(wrapper=machine.wrapper)
    daemon.call("driver")
    labels = {name.removeprefix(NAMESPACE + "gpu."): value
              for name, value in daemon.call("labels")["labels"].items() if "/gpu." in name}
    assert labels == {"count": "2", "compute-capability": "8.9", "sm": "89", "memory-mib": "24576",
                      "lost": "1", "lost.0000-5f-00.0": "not-started"}
    assert parse_metrics(daemon.call("metrics")["text"])["cudaq_unusable_gpus"] == 1


@pytest.mark.parametrize("name, in_metrics, in_labels", [
    (b"a\x1b[2Jb\xff", r"a\\x1b[2Jb\\xff", "a-2Jb"),
    ("(É) RTX™ 4090".encode(), "(É) RTX™ 4090", "RTX-4090"),
    (b"x" * 62 + b" y", "x" * 62 + " y", "x" * 62),
    (b"_.-", "_.-", None)])
def test_odd_names(cudaq, tree, name, in_metrics, in_labels):
    write(tree.install() / "proc/driver/nvidia/gpus/0000:3b:00.0/information", b"Model: " + name)
    [gpu] = family(check_metrics(cudaq("metrics", root=tree.root).stdout), "gpu_info")
    assert f'name="{in_metrics}"' in gpu
    assert parse_labels(cudaq("labels", root=tree.root).stdout)[1].get("gpu.name") == in_labels


def test_a_newline_stays_inside_its_label(cudaq, tree):
    tree.install().add_pci_device("0000:5e:00.0", driver="a\nb")
    metrics = check_metrics(cudaq("metrics", root=tree.root).stdout)
    assert metrics[r'cudaq_pci_gpus{driver="a\nb"}'] == 1


def test_the_next_boot(cudaq, tree):
    def ask():
        return parse_metrics(cudaq("metrics", root=tree.root).stdout)

    tree.install().install_disk_module(None, kernel="6.9.0-1-generic")
    assert ask()["cudaq_next_kernel_lacks_module"] == 1 and "cudaq_reboot_pending" not in ask()
    tree.install_disk_module("580.142", kernel="6.9.0-1-generic")
    assert ask().items() >= {"cudaq_next_kernel_lacks_module": 0, "cudaq_reboot_pending": 1,
                             'cudaq_next_module_info{version="580.142"}': 1}.items()


def test_a_host_whose_gpus_are_all_for_guests_lacks_no_module(cudaq, tree):
    tree.install().install_disk_module(None, kernel="6.9.0-1-generic")
    tree.plug_gpus("vfio-pci")
    assert "\ncudaq_next_kernel_lacks_module 0\n" in cudaq("metrics", root=tree.root).stdout


def test_what_is_unknown_is_absent(cudaq, tree):
    tree.install().remove("sys/bus", "proc/driver/nvidia/gpus", "lib/modules")
    text = cudaq("metrics", root=tree.root).stdout
    assert check_metrics(text)['cudaq_driver_state{state="not_probed"}'] == 1
    assert not re.search("_gpus|reboot_pending|last_probe|next_(module|kernel)", text)
    assert 'cudaq_next_boot_info{verdict="unknown"' in text


def test_libraries_are_the_systems_and_not_the_callers(cudaq, machine, tmp):
    real = elf.library(machine / LIBDIR / "libcudnn.so.8.9.7", "libcudnn.so.8")
    link(real.with_name("libcudnn.so.8"), real.name)
    elf.library(tmp / "mine/libcudnn.so.7", "libcudnn.so.7")
    text = cudaq("metrics", wrapper=machine.wrapper, env={"LD_LIBRARY_PATH": tmp / "mine"}).stdout
    assert 'cudaq_library_info{name="cudnn",soname="libcudnn.so.8",version="8.9.7"} 1' in text
    assert "libcudnn.so.7" not in text


@pytest.mark.parametrize("method", ["metrics", "labels"])
def test_a_sleeping_gpu_is_not_woken(start_daemon, machine, method):
    machine.install().set_power("suspended")
    daemon = start_daemon(wrapper=machine.wrapper)
    assert "H200" not in str(daemon.call(method))
    assert daemon.status()["probes"] == 0


def test_a_slow_probe_is_not_waited_for(start_daemon, machine, tmp):
    daemon = start_daemon(wrapper=machine.install(cuInit=str(tmp / "go")).wrapper)
    assert 'state="not_probed"} 1' in daemon.call("metrics")["text"]
    assert daemon.call("labels")["labels"][NAMESPACE + "driver.state"] == "not_probed"
    write(tmp / "go")
    wait_for(lambda: 'state="ok"} 1' in daemon.call("metrics")["text"])
    assert daemon.status()["probes"] == 1


def test_watched_files_follow_the_driver_and_are_renewed(cudaq, start_daemon, tree, tmp):
    daemon = start_daemon(root=tree.install().root)
    prom, features = tmp / "cudaq.prom", tmp / "features"

    def times():
        return (parse_metrics(prom.read_text())["cudaq_written_timestamp_seconds"],
                parse_labels(features.read_text())[0])

    with (cudaq.watch("metrics", "--output", prom, "--renew", 1, daemon=daemon),
          cudaq.watch("labels", "--output", features, "--expiry", 5, daemon=daemon)):
        wait_for(lambda: prom.exists() and features.exists())
        first = times()
        wait_for(lambda: all(now > then for now, then in zip(times(), first)), "a renewal")
        tree.upgrade("580.142")
        wait_for(lambda: 'state="version_mismatch"} 1' in prom.read_text())
        wait_for(lambda: "driver.usable=false" in features.read_text())


def test_labels_expire_in_five_minutes_in_any_time_zone(cudaq, tree):
    before = int(time.time())
    expiry = parse_labels(cudaq("labels", root=tree.root, env={"TZ": "XXX-9"}).stdout)[0]
    assert before <= expiry - 300 <= time.time()


@pytest.mark.parametrize("args", [("metrics", "--renew", 0), ("labels", "--expiry", 4)])
def test_too_short_a_time(cudaq, args):
    assert "at least" in cudaq(*args, status=2).stderr
