"""Apptainer and LXC, with what `cudaq mounts` prints for them."""
import shlex

from fakes.bundles import GPU_1, HOST_LEVEL, SHARED, add_shell
from fakes.containers import make_image, report_of
from fakes.driver import LIBDIR
from harness import write


def test_apptainer(open_box, engines, tmp):
    box, image = open_box(), add_shell(make_image(tmp / "image"))
    write(image / "etc/passwd", "root:x:0:0::/:/bin/sh\n")
    write(image / "etc/group", "root:x:0:\n")
    box.env["PATH"] += f":{engines}/conda/bin"
    box.run("apptainer", "-s", "build", "--sandbox", "/run/image", image)
    flags = shlex.split(box.run("cudaq", "mounts", "--format=apptainer", "--devices=1").stdout)
    report = report_of(box.run("apptainer", "exec", "--no-privs", "--contain", *flags,
                               "/run/image", "/bin/report"))
    assert (report["level"], report["nodes"], report["triton"]) == (HOST_LEVEL, SHARED | GPU_1, 1)


def test_lxc(open_box, engines, tmp):
    """The image's /lib is a link, behind which LXC mounts nothing."""
    box, image = open_box(), make_image(tmp / "image")
    (image / "dev").mkdir()
    lines = box.run("cudaq", "mounts", "--format=lxc", "--devices=1").stdout
    assert "firmware" in lines
    write(box / "run/lxc.conf", f"lxc.rootfs.path = dir:{image}\nlxc.rootfs.mount = /mnt\n"
                                "lxc.net.0.type = empty\nlxc.console.path = none\n"
                                "lxc.apparmor.profile = unchanged\n"
                                f"lxc.cgroup2.devices.deny = a\n{lines}")
    report = report_of(box.run("env", f"LD_LIBRARY_PATH={engines}/bookworm{LIBDIR}", "lxc-start",
                               "-F", "-n", "job", "-P", "/run", "-f", "/run/lxc.conf",
                               "/bin/report"))
    assert (report["level"], report["nodes"]) == (HOST_LEVEL, SHARED | GPU_1)
