"""cudaq-runtime: which GPUs a container gets, and what becomes of its config.json."""
import json
import random

import pytest

from fakes import containers
from fakes.bundles import (ACCEPTS_MOUNTS, GPU_0, GPU_1, HARDENED, KIT, SETTINGS, SHARED, Bundle,
                           Wrapper, add_compat, add_toolkit, install_driver)
from fakes.driver import TWO_GPUS, Gpu
from harness import link, write

pytest_plugins = ["fakes.machine", "fakes.bundles"]

ALL = "NVIDIA_VISIBLE_DEVICES=all"
MOUNTS = "/var/run/nvidia-container-devices"
BOTH = GPU_0 | GPU_1


def with_gpus(gpus):
    return None if gpus is None else set(SHARED | gpus)


def test_the_variable(runtime, image):
    for values, gpus in [
        ([], None), ([""], None), (["void"], None), (["0,void"], None), ([" , "], None),
        (["all"], BOTH), (["none"], {}), (["none,all"], {}), (["0,all,none"], BOTH),
        (["0"], GPU_0), ([" 1 ,,"], GPU_1), (["1,0,1"], BOTH), ([TWO_GPUS[1].uuid], GPU_1),
        (["nvidia.com/gpu=1"], GPU_1), (["cudaq.local/gpu=all"], BOTH),
        (["all", "1"], GPU_1), (["all", "void"], None),
    ]:
        bundle = Bundle(image, [f"NVIDIA_VISIBLE_DEVICES={value}" for value in values])
        assert runtime.nodes(bundle) == with_gpus(gpus), values


def test_a_legacy_image_gets_everything(runtime, image):
    bundle = Bundle(image, "CUDA_VERSION=9.0.176")
    assert runtime.nodes(bundle) == with_gpus(BOTH)
    assert "libGLX_nvidia" in json.dumps(bundle.read())
    assert runtime.nodes(Bundle(image, ["CUDA_VERSION=9.0", "NVIDIA_REQUIRE_CUDA=cuda>=9"])) is None


def test_capabilities(runtime, image):
    for value, given, withheld in [("", "cuda nvidia-ml", "nvcuvid GLX_nvidia"),
                                   ("utility", "nvidia-ml", "cuda"),
                                   ("compute, video", "cuda nvidia-encode", "nvidia-ml"),
                                   ("all,other", "cuda nvcuvid GLX_nvidia", "")]:
        bundle = Bundle(image, [ALL, f"NVIDIA_DRIVER_CAPABILITIES={value}"])
        assert runtime.nodes(bundle)
        text = json.dumps(bundle.read())
        assert all(f"/lib{name}.so" in text for name in given.split()), value
        assert not any(f"/lib{name}.so" in text for name in withheld.split()), value


@pytest.mark.parametrize("env, words", [
    (["NVIDIA_VISIBLE_DEVICES=2"], 'There is no device "2"'),
    (["NVIDIA_VISIBLE_DEVICES=vendor.com/fpga=0"], "no GPU of NVIDIA's"),
    (["NVIDIA_VISIBLE_DEVICES=\x1b[31m\n0"], r"\x1b[31m\x0a0"),
    ([ALL, "NVIDIA_DRIVER_CAPABILITIES=compute,gaming"], 'no capability "gaming"'),
    ([ALL, "NVIDIA_REQUIRE_CUDA=cuda>=13.0"], '"cuda>=13.0", and it does not hold: cuda is 12.8.'),
    ([ALL, "NVIDIA_REQUIRE_X=brand=geforce"], "brand is nvidia"),
    ([ALL, "NVIDIA_REQUIRE_X=cuda>=13 colour=red"], "does not start with cuda"),
    (["CUDA_VERSION=13.0.1"], "cuda>=13.0"),
    ([ALL, "NVIDIA_REQUIRE_CUDA=cuda>=13", "NVIDIA_DISABLE_REQUIRE=yes"], "does not hold"),
    ([ALL, "NVIDIA_MIG_CONFIG_DEVICES=all"], "CAP_SYS_ADMIN"),
    ([ALL, "NVIDIA_IMEX_CHANNELS=../../mem"], "no IMEX channel"),
])
def test_a_refusal(runtime, image, env, words):
    assert words in runtime.refusal(Bundle(image, env))


def test_requirements_that_hold(runtime, image):
    for env in [["NVIDIA_REQUIRE_CUDA=cuda>=12.8"], ["NVIDIA_REQUIRE_CUDA="],
                ["NVIDIA_REQUIRE_CUDA=cuda>=13 brand=nvidia,driver>=570,driver<571"],
                ["NVIDIA_REQUIRE_CUDA=cuda>=12 colour=red"], ["NVIDIA_REQUIRE_ARCH=arch>=9"],
                ["NVIDIA_REQUIRE_CUDA=cuda>=13", "NVIDIA_DISABLE_REQUIRE=T"],
                ["NVIDIA_REQUIRE_JETPACK=csv-mounts=all"],
                ["NVIDIA_REQUIRE_X=brand=geforce,arch>=12", "NVIDIA_VISIBLE_DEVICES=none"]]:
        assert runtime.nodes(Bundle(image, [ALL, *env])), env


def test_a_requirement_is_for_the_chosen_gpus(runtime, machine, image):
    install_driver(machine, gpus=[TWO_GPUS[0], Gpu("0000:a1:00.0", minor=0, capability="7.5")])
    env = "NVIDIA_REQUIRE_ARCH=arch>=8"
    assert runtime.nodes(Bundle(image, [env, "NVIDIA_VISIBLE_DEVICES=0"]))
    assert "GPU 1: arch is 7.5" in runtime.refusal(Bundle(image, [env, ALL]))


def test_a_compat_library_counts_toward_a_requirement(runtime, machine, image):
    bundle = Bundle(add_compat(add_toolkit(image, 13)), [ALL, "NVIDIA_REQUIRE_CUDA=cuda>=13.0"])
    install_driver(machine, gpus=[Gpu(name="NVIDIA GeForce RTX 4090", brand="geforce")])
    assert "only with data-center GPUs" in runtime.refusal(bundle)
    install_driver(machine)
    assert runtime.nodes(bundle)


def test_the_gpu_is_asked_only_where_files_do_not_tell(runtime, machine, image, tmp):
    calls = write(tmp / "calls")
    install_driver(machine, count_file=calls)
    assert runtime.nodes(Bundle(image, f"NVIDIA_VISIBLE_DEVICES={TWO_GPUS[0].uuid}"))
    assert calls.stat().st_size == 0
    assert runtime.nodes(Bundle(image, [ALL, "NVIDIA_REQUIRE_X=brand=nvidia"]))
    assert calls.stat().st_size == 1


def test_a_mig_instance_by_its_uuid(runtime, machine, image):
    gpu = Gpu(mig=[(1, 0), (2, 0)])
    numbers = containers.add_mig_nodes(install_driver(machine, gpus=[gpu]))
    caps = {f"nvidia-caps/nvidia-cap{numbers[key]}" for key in ("gpu0/gi2", "gpu0/gi2/ci0")}
    for name in (gpu.mig_uuid(1), "0:1"):
        bundle = Bundle(image, f"NVIDIA_VISIBLE_DEVICES={name}")
        assert runtime.nodes(bundle) == {*SHARED, "nvidia0", *caps}


def test_other_nodes(runtime, machine, image):
    others = {"infiniband/uverbs0", "infiniband/rdma_cm", "gdrdrv", "nvidia-fs3",
              "nvidia-nvswitch0", "nvidia-caps-imex-channels/channel7", "nvidia-caps/nvidia-cap1"}
    containers.add_mig_nodes(machine)
    for name in others:
        machine.make_node(name)
    assert runtime.nodes(Bundle(image, ALL)) == with_gpus(BOTH)
    env = [f"NVIDIA_{name}=enabled" for name in ("MOFED", "GDRCOPY", "GDS", "NVSWITCH")]
    bundle = Bundle(image, [ALL, *env, "NVIDIA_IMEX_CHANNELS=7", "NVIDIA_MIG_CONFIG_DEVICES=all"])
    assert runtime.nodes(bundle.grant("CAP_SYS_ADMIN")) == with_gpus(BOTH) | others


@pytest.mark.parametrize("path", [SETTINGS, "/etc/nvidia-container-runtime/config.toml"])
def test_a_pod_cannot_grant_itself_gpus(runtime, machine, image, path):
    if path == SETTINGS:
        runtime.configure(HARDENED)
    else:
        write(machine / path, f'#disable-require = x\n{HARDENED}\n[nvidia-container-cli]\n'
                              'environment = [\n  "A=b",\n]\nldconfig = "@/sbin/ldconfig"\n')
    assert runtime.nodes(Bundle(image, ALL)) is None
    assert runtime.nodes(Bundle(image, "CUDA_VERSION=9.0")) is None
    assert runtime.nodes(Bundle(image, ALL).grant("CAP_SYS_ADMIN")) == with_gpus(BOTH)
    assigned = Bundle(image, ALL).mount("/dev/null", f"{MOUNTS}/{TWO_GPUS[1].uuid}")
    annotated = Bundle(image)
    annotated.config["annotations"] = {"cdi.k8s.io/mine": "nvidia.com/gpu=0",
                                       "io.kubernetes.cri.container-type": "container"}
    assert runtime.nodes(assigned) is None and runtime.nodes(annotated.save()) is None

    runtime.configure(runtime.settings + ACCEPTS_MOUNTS)
    assert runtime.nodes(assigned) == with_gpus(GPU_1) and runtime.nodes(annotated) is None
    assert runtime.nodes(Bundle(image, ALL).mount("/tmp", f"{MOUNTS}/0")) is None
    runtime.configure(runtime.settings + "accept-nvidia-visible-devices-as-annotations = true")
    assert runtime.nodes(annotated) == with_gpus(GPU_0)


def test_the_device_plugins_mounts(runtime, image):
    def bundle(name):
        return Bundle(image, f"NVIDIA_VISIBLE_DEVICES={MOUNTS}").mount("/dev/null",
                                                                       f"{MOUNTS}/{name}")

    for name in ("0", "cdi/nvidia.com/gpu/0", "cdi/nvidia.com/gpu=0"):
        assert runtime.nodes(bundle(name)) == with_gpus(GPU_0)
    runtime.configure("accept-nvidia-visible-devices-as-volume-mounts = false")
    assert "by mounts" in runtime.refusal(bundle("0"))


def test_the_device_plugins_annotation(runtime, image):
    for kind, gpus in [("container", GPU_1), ("sandbox", None)]:
        bundle = Bundle(image, ALL)
        bundle.config["annotations"] = {
            "io.kubernetes.cri.container-type": kind, "cdi.k8s.io/other": "vendor.com/fpga=0",
            "cdi.k8s.io/nvidia-device-plugin_1": "k8s.device-plugin.nvidia.com/gpu=1"}
        assert runtime.nodes(bundle.save()) == with_gpus(gpus)


def test_what_an_engine_has_injected_is_not_injected_again(cudaq, runtime, machine, image):
    bundle = Bundle(image)
    oci = json.loads(cudaq("mounts", "--devices=0", "--format=oci", wrapper=machine.wrapper).stdout)
    bundle.config = containers.merged(bundle.config, oci | {"process": {"env": [ALL]}})
    assert runtime.nodes(bundle.save()) is None


@pytest.mark.parametrize("spoil, words", [
    (lambda machine: machine.upgrade("580.65.06"), "580.65.06"),
    (lambda machine: machine.unload_module(), "not loaded"),
    (lambda machine: write(machine / "etc/cudaq/cudaqd.conf", "nonsense"), "cudaqd.conf:1"),
    (lambda machine: write(machine / "etc/nvidia-container-runtime/config.toml",
                           HARDENED.replace("false", "flase")), "config.toml:1: the value must"),
], ids=["mismatch", "no-module", "configuration", "settings"])
def test_a_broken_host_stops_only_containers_that_want_a_gpu(runtime, machine, image, spoil, words):
    spoil(machine)
    assert runtime.nodes(Bundle(image)) is None
    assert words in runtime.refusal(Bundle(image, ALL))


def test_settings_as_people_save_them(runtime, machine, image):
    for text in ["\ufeff" + HARDENED, HARDENED.replace("\n", "\r\n"), HARDENED.upper(),
                 "; note\n[runtime]\n\t" + HARDENED.replace("false", '"no" # why')]:
        runtime.configure(text)
        assert runtime.nodes(Bundle(image, ALL)) is None, text
    for text, words in [("acept = true", 'runtime.conf:2: unknown key "acept"'),
                        ("disable-require", "runtime.conf:2: expected"),
                        ("[runtime] " + HARDENED, "runtime.conf:2: expected")]:
        runtime.configure(text)
        assert words in runtime.refusal(Bundle(image, ALL))


def test_a_bundle_that_cannot_be_written(runtime, machine, image):
    bundle = Bundle(image, ALL)
    machine.run("mount", "--bind", "-o", "ro", bundle.path, bundle.path)
    assert "Read-only" in runtime.refusal(bundle)


def test_the_engine_finds_the_refusal_in_the_log(runtime, image, tmp):
    log = write(tmp / "log.json", '{"level":"info"}\n')
    done = runtime.edit(Bundle(image, "NVIDIA_VISIBLE_DEVICES=7"), "--root", "create", "--log", log,
                        "--log-format=json")
    last = json.loads(log.read_text().splitlines()[1])
    assert (done.returncode, last["level"], last["msg"]) == (1, "error", done.stderr.strip())


def test_all_else_in_the_config_stays_as_it_was(runtime, image):
    bundle = Bundle(image, [ALL, "TEXT=\uef80\u0000\ud800"])
    bundle.config["process"]["rlimits"] = [{"type": "RLIMIT_AS", "hard": 2**64 - 1}]
    bundle.config["linux"]["resources"]["memory"] = {"limit": 2**63 - 4096}
    bundle.config["future"] = {"mounts": [None, {"cudaq": True}]}
    bundle.config["hooks"] = {"prestart": [{"path": "/usr/bin/nvidia-container-runtime-hook"},
                                           {"path": "/usr/bin/other"}]}
    (bundle.save().path / "config.json").chmod(0o640)
    assert runtime.nodes(bundle)
    edited = bundle.read()
    del bundle.config["hooks"]["prestart"][0], edited["linux"]["devices"]
    for entries in (edited["mounts"], edited["linux"]["resources"]["devices"]):
        entries[:] = [entry for entry in entries if "cudaq" not in entry]
    assert edited == bundle.config
    assert (bundle.path / "config.json").stat().st_mode & 0o777 == 0o640


def test_a_bundle_that_is_used_again_gets_the_present_driver(runtime, machine, image):
    bundle = Bundle(image, ALL)
    runtime.nodes(bundle)
    first = bundle.read()
    runtime.nodes(bundle)
    assert bundle.read() == first
    install_driver(machine, "580.65.06")
    runtime.nodes(bundle)
    assert "570.86" not in json.dumps(bundle.read()["mounts"])
    bundle.config = bundle.read()
    bundle.config["process"]["env"].remove(ALL)
    assert runtime.nodes(bundle.save()) == set() and KIT not in json.dumps(bundle.read())


def test_the_command_line_is_passed_on_as_it_is(cudaq, machine, image, tmp):
    runtime = Wrapper(cudaq, install_driver(machine))
    write(machine / "usr/local/bin/low", '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n', 0o755)
    runtime.configure("", "absent, low")
    for words, edits in [("--systemd-cgroup create -b {} id", True), ("run --bundle={} id", True),
                         ("--log x restore -bundle {} id", True), ("delete create -b {}", False),
                         ("run -b{} id", True),
                         ("--root create state -b {}", False), ("features", False), ("", False)]:
        bundle = Bundle(image, ALL)
        args = words.format(bundle.path).split()
        done = runtime.call(*args)
        assert (done.returncode, done.stdout.split()) == (7, args)
        assert (KIT in json.dumps(bundle.read())) == edits, words
    assert runtime.call("--version").stdout.startswith("cudaq-runtime version ")


def test_it_never_runs_itself(runtime, machine):
    link(machine / "usr/local/bin/own", runtime.program)
    runtime.configure("", "own")
    assert "finds none" in runtime.call("features").stderr


@pytest.mark.parametrize("text, status", [("", 0), ("[", 0), ('{"mounts": 3, "process": []}', 0),
                                          ('{"env": "NVIDIA_\xff"}', 1)])
def test_a_config_that_is_malformed(runtime, image, text, status):
    bundle = Bundle(image)
    write(bundle.path / "config.json", text.encode("latin-1"))
    assert runtime.edit(bundle).returncode == status
    assert (bundle.path / "config.json").read_bytes() == text.encode("latin-1")


def test_random_configs_keep_all_that_they_had(runtime, image):
    chance = random.Random(16)

    def value(depth):
        keys = ["mounts", "linux", "devices", "cudaq", "env", "\u00e9\"\\", ""]
        return chance.choice([
            None, 2**64 - 1, -0.5, "]}\n", [value(depth - 1) for _ in range(depth)],
            {key: value(depth - 1) for key in chance.sample(keys, depth)}]) if depth else True

    for _ in range(20):
        bundle = Bundle(image, ALL)
        for part in (bundle.config, bundle.config["linux"], bundle.config["process"]):
            part["other"] = value(3)
        bundle.config["mounts"] = chance.choice([None, [], bundle.config["mounts"]])
        write(bundle.path / "config.json", json.dumps(
            bundle.config, indent=chance.choice([None, 1]), ensure_ascii=chance.random() < 0.5))
        assert runtime.nodes(bundle)
        edited = bundle.read()
        assert [mount for mount in edited["mounts"] if "cudaq" not in mount] == (
            bundle.config["mounts"] or [])
        assert (edited["process"], edited["other"], edited["linux"]["other"]) == (
            bundle.config["process"], bundle.config["other"], bundle.config["linux"]["other"])
