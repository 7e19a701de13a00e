"""Questions about a fake machine, asked through --root."""
import os

from fakes import elf

LIBDIR = f"usr/lib/{elf.NATIVE}-linux-gnu"


class Tree:
    """`tree / "opt/cuda"` is a Path to build at. Keyword arguments of questions are variables."""

    def __init__(self, cudaq, root):
        self.cudaq, self.root = cudaq, root
        (root / LIBDIR).mkdir(parents=True, exist_ok=True)

    def __truediv__(self, path):
        return self.root / str(path).lstrip("/")

    def inside(self, path):
        """How the tree's own programs spell the Path `path`."""
        return "/" + os.path.relpath(path, self.root)

    def _arguments(self, arguments, env):
        def spell(value):
            return self.inside(value) if isinstance(value, os.PathLike) else str(value)
        return [*map(spell, arguments), *(f"--env={name}={spell(env[name])}" for name in env)]

    def run(self, command, *arguments, status=None, **env):
        return self.cudaq(command, *self._arguments(arguments, env), root=self.root, status=status)

    def json(self, command, *arguments, **env):
        return self.cudaq.json(command, *self._arguments(arguments, env), root=self.root)

    def where(self, *arguments, **env):
        return self.json("where", *arguments, **env)

    def item(self, *arguments, **env):
        (item,) = self.where(*arguments, **env)["items"]
        return item

    def path(self, *arguments, **env):
        return self.item(*arguments, **env)["path"]

    def paths(self, *arguments, **env):
        return [item["path"] for item in self.where(*arguments, **env)["items"]]


def warnings_of(result):
    return {warning["id"]: warning for warning in result["warnings"]}
