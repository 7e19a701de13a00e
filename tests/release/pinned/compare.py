"""Holds an answer of the build under test against the release's answer to the same question.

A new answer may have more fields, more metrics and entries with new ids. Its prose may differ.
"""
import json
import re
import shlex
import subprocess

from harness import DEADLINE

# These fields keep their type, and a null may become anything. The first line is prose, and the
# second holds evidence that a better detector may choose differently.
FREE = {"message", "fix", "hint", "reason", "cuda_reason", "output", "subject",
        "paths", "searched", "fingerprint"}

# The values of these metrics depend on the time or on the daemon's past.
MOVING = re.compile(r"_(timestamp_seconds|total)$")


def type_differences(old, new, at):
    """Yields where `new` lacks a field of `old`, or has it with another type."""
    if old is None:
        return
    if type(old) is not type(new):
        yield f"{at} was {old!r}, and is {new!r}"
    elif isinstance(old, dict):
        for key in old:
            yield from type_differences(old[key], new[key], f"{at}.{key}") if key in new else [
                f"{at}.{key} is gone"]
    elif isinstance(old, list) and old:
        yield from type_differences(old[0], new[0], f"{at}[0]") if new else [f"{at} is empty"]


def _entry_differences(old, new, ids, at):
    """Entries that have an id may come in any order, among others whose id is not in `ids`."""
    spare = [entry for entry in new if entry.get("id") in ids]
    for entry in old:
        assert entry["id"] in ids, f"the release's list of ids lacks {entry['id']}"
        here = f"{at}[{entry['id']}]"
        matches = [(list(differences(entry, other, ids, here)), other) for other in spare
                   if other["id"] == entry["id"]]
        if not matches:
            yield f"{here} is gone"
            continue
        found, closest = min(matches, key=lambda match: len(match[0]))
        spare.remove(closest)
        yield from found
    yield from (f"{at}[{entry['id']}] was not there: {entry}" for entry in spare)


def differences(old, new, ids, at="result"):
    """Yields how the JSON `new` breaks with `old`, which a release that knows `ids` gave."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{at}.{key} is gone"
            elif key in FREE:
                yield from type_differences(old[key], new[key], f"{at}.{key}")
            else:
                yield from differences(old[key], new[key], ids, f"{at}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        if any(isinstance(entry, dict) and "id" in entry for entry in old + new):
            yield from _entry_differences(old, new, ids, at)
        elif len(old) != len(new):
            yield f"{at} was {old!r}, and is {new!r}"
        else:
            for index, pair in enumerate(zip(old, new)):
                yield from differences(*pair, ids, f"{at}[{index}]")
    elif (type(old), old) != (type(new), new):
        yield f"{at} was {old!r}, and is {new!r}"


def read_metrics(text):
    """Returns each family's type and each series' value. A series is named with all its labels."""
    read = {f"the type of {name}": kind
            for name, kind in re.findall(r"^# TYPE (\S+) (\S+)$", text, re.M)}
    for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.M):
        pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
        words = sorted(key if name.endswith("build_info") else f"{key}={word}"
                       for key, word in pairs)
        read[f"{name}{{{','.join(words)}}}"] = None if MOVING.search(name) else float(value)
    return read


def _read_labels(text):
    """Of the time at which the labels expire, only the form is kept."""
    pairs = (line.split("=", 1) for line in text.splitlines() if "=" in line)
    return {name: re.sub(r"\d", "0", value) if "expiry-time" in name else value
            for name, value in pairs}


def _read_exports(text):
    """Returns the variables that a shell has after it has evaluated `text`."""
    done = subprocess.run(["/bin/sh", "-ec", f"{text}\n/usr/bin/env"], env={}, cwd="/", text=True,
                          capture_output=True, check=True, timeout=DEADLINE)
    return sorted(done.stdout.splitlines())


def _without_kit(pairs):
    """A CDI spec has gained mounts in a directory of cudaq's own."""
    return {key: [mount for mount in value
                  if "/cudaq-driver/" not in mount.get("containerPath", "")]
            if key == "mounts" else value for key, value in pairs}


def _read_json(text):
    return json.loads(text, object_pairs_hook=_without_kit)


def read_output(words, text):
    """Returns what a program may rely on in the output of `cudaq WORDS`, or None for prose."""
    # The release mounted firmware below /lib, where LXC cannot. It is one place in most images.
    text = text.replace("/usr/lib/firmware/", "/lib/firmware/")
    command = words[0]
    if not text or command == "exec":
        return text
    if "--json" in words:
        result = _read_json(text)
        return read_metrics(result["text"]) if command == "metrics" else result
    if command == "mounts":
        return shlex.split(text) if "docker" in words else _read_json(text)
    if command == "env" and "fish" not in words:
        return _read_exports(text)
    if command == "cdi" and "--verify" not in words:
        return _read_json(text)
    if command == "where" and not {"--all", "--explain"} & set(words):
        return text
    return {"metrics": read_metrics, "labels": _read_labels}.get(command, lambda _: None)(text)


def run_differences(words, old, new, ids):
    """Returns how the finished process `new` of `cudaq WORDS` breaks with the release's `old`."""
    if old.returncode != new.returncode:
        found = [f"the exit status was {old.returncode}, and is {new.returncode}: "
                 f"{new.stderr or new.stdout}"]
    elif (expected := read_output(words, old.stdout)) is None:
        found = [] if new.stdout else ["it prints nothing"]
    else:
        found = differences(expected, read_output(words, new.stdout), ids)
    return [f"cudaq {shlex.join(words)}: {difference}" for difference in found]


def check_same_answers(release, cudaq, questions, status=None, **options):
    """Asks both builds each of the command lines `questions`, with the `options` of Programs."""
    found = []
    for words in map(shlex.split, questions):
        old = release(*words, **options)
        assert old.returncode in ((0, 1) if status is None else (status,)), old
        found += run_differences(words, old, cudaq(*words, **options), release.ids)
    assert not found, "\n".join(found)
