"""A fake GPU machine with cudaq installed, on which docs/recipes.md is followed to the letter."""
import re
import shutil

from fakes.boot import Grub
from fakes.driver import TWO_GPUS
from harness import REPOSITORY, link
from harness.debian import PATH, output_of


def block_with(words):
    """Returns the one block of code in the page that has `words`."""
    page = (REPOSITORY / "docs/recipes.md").read_text()
    [block] = [found for found in re.findall(r"^```\w+\n(.*?)^```$", page, re.M | re.S)
               if words in found]
    return block


def furnish(machine, cudaq):
    """Gives `machine` a healthy driver and a boot loader, and cudaq where a package puts it."""
    machine.install(gpus=TWO_GPUS)
    Grub(machine).write(machine.kernel)
    machine.remove("usr/local/bin/cudaq*", "usr/share/cudaq")
    link(machine / "usr/bin/cudaq", cudaq.cudaq)
    shutil.copytree(cudaq.prefix / "share/cudaq", machine / "usr/share/cudaq")
    return machine


def shell(machine, script, **options):
    """Runs `script` in `machine`, and returns its output and errors together."""
    return output_of(*machine.wrapper, "sh", "-ec", script, cwd="/", **options,
                     env={"PATH": PATH, "LC_ALL": "C.UTF-8", "HOME": "/root",
                          "DEBIAN_FRONTEND": "noninteractive"})
