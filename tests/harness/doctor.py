"""Asks the doctor about a fake machine, and holds each finding against docs/doctor.md."""
import functools
import json
import re
import subprocess
import sys

from harness import DEADLINE, REPOSITORY


@functools.lru_cache(maxsize=None)
def documented():
    """The cells of each finding's row in the manual, by id."""
    manual = (REPOSITORY / "docs/doctor.md").read_text()
    rows = re.findall(r"^\| `([a-z][a-z-]*)` \|(.*)\|$", manual, re.M)
    assert len(rows) == len(dict(rows)), "an id is listed twice"
    return {name: [cell.strip() for cell in cells.split("|")] for name, cells in rows}


class Doctor:
    """`env` is the caller's variables, and `options` go to each run of cudaq."""

    def __init__(self, cudaq, **options):
        self.cudaq, self.options, self.env = cudaq, options, {}

    def arguments(self, *args):
        return args + tuple(f"--env={name}={value}" for name, value in self.env.items()
                            if "root" in self.options or name not in self.exported())

    def exported(self):
        """A fake library must not be preloaded into cudaq itself."""
        return {name: value for name, value in self.env.items() if name != "LD_PRELOAD"}

    def ask(self, *args):
        result = self.cudaq.json("doctor", *self.arguments(*args), env=self.exported(),
                                 **self.options)
        severities = [finding["severity"] for finding in result["findings"]]
        assert severities == sorted(severities, key=["error", "warning", "note"].index)
        assert result["ok"] == ("error" not in severities)
        for finding in result["findings"]:
            assert finding["severity"] in documented()[finding["id"]][0], finding
            assert finding["fix"] and finding["message"].endswith("."), finding
        return result

    def text(self, *args, **options):
        return self.cudaq("doctor", *self.arguments(*args), env=self.exported(), **self.options,
                          **options).stdout

    def finds(self, severity, name, culprit=None, says=(), fix=""):
        """Returns the finding `name`, beside which there must be no error and no warning."""
        findings = self.ask()["findings"]
        loud = [found for found in findings if found["severity"] != "note" or found["id"] == name]
        assert [(found["severity"], found["id"]) for found in loud] == [(severity, name)], findings
        [finding] = loud
        assert culprit is None or finding["paths"][0] == str(culprit), finding
        assert all(str(words) in finding["message"] for words in says), finding
        assert str(fix) in finding["fix"], finding
        return finding

    def is_silent(self, *notes):
        """There are no findings but the `notes`."""
        findings = self.ask()["findings"]
        assert [(found["severity"], found["id"]) for found in findings] == [
            ("note", name) for name in notes], findings

    def follow(self, finding):
        """Takes on the variables that the `export` and `unset` lines of a fix leave."""
        script = "\n".join(re.findall(r"\b(?:export|unset) [A-Z_]+(?:=.*|$)", finding["fix"], re.M))
        assert script, finding
        dump = "import json, os; print(json.dumps(dict(os.environ)))"
        done = subprocess.run(["/bin/sh", "-ec", f'{script}\nexec "$@"', "sh",
                               sys.executable, "-ISc", dump],
                              env={name: str(value) for name, value in self.env.items()},
                              capture_output=True, check=True, timeout=DEADLINE)
        self.env = {name: value for name, value in json.loads(done.stdout).items()
                    if name in self.env or name in script}
