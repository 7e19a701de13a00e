"""The release's protocol and ids remain, and its programs work with those of the build."""
import json
import shlex
import shutil

import pytest

from harness import questions, write
from harness.monitoring import Exporter
from release.pinned import compare, machines

pytest_plugins = ["fakes.machine"]
pytestmark = pytest.mark.unsanitized

JSON_TYPES = {str: "string", int: "integer", bool: "boolean", type(None): "null"}

# Between them, these send every param that the command gives to the daemon.
SERVED = [
    "where --json cublas", "where --json --all --explain --kind library --cuda any cudart",
    "where --json --deps --python /srv/venv --pins /srv/_wheel.json cudnn",
    "where --json --loader cublas", "where nccl", "where nonsense",
    "list --json --kind library --cuda 12 --python /srv/venv",
    "env --kind library --cuda 12 --python /srv/venv --pins /srv/_wheel.json cudnn",
    "driver --json --refresh", "metrics", "labels",
    "mounts --json --devices 1 --capabilities all --no-probe", "mounts --format docker",
    "cdi --devices 0 --capabilities compute --no-probe --cdi-kind nvidia.com/gpu",
]


class Schema:
    """A JSON schema within the protocol's `definition`, with its references followed."""

    def __init__(self, definition, schema):
        while "$ref" in schema:
            path, schema = schema["$ref"].split("/")[1:], definition
            for key in path:
                schema = schema[key]
        self.definition, self.get = definition, schema.get

    def inner(self, schema):
        return Schema(self.definition, schema)

    @property
    def types(self):
        named = self.get("type") or [JSON_TYPES[type(value)] for value in self.get("enum", [])]
        return {named} if isinstance(named, str) else set(named)


def schema_differences(old, new, at, is_result):
    """A result must promise all that it did, and params must accept all that they did."""
    narrow, wide = (new, old) if is_result else (old, new)
    if wide.types and not set() < narrow.types <= wide.types:
        yield f"{at} was {old.types}, and is {new.types}"
    if old.get("enum") and new.get("enum"):
        yield from (f"{at} lost {value}" for value in old.get("enum")
                    if value not in new.get("enum"))
    for name in set(wide.get("required", [])) - set(narrow.get("required", [])):
        yield f"{at}.{name} {'may now be absent' if is_result else 'is now required'}"

    def parts(schema):
        return {**schema.get("properties", {}),
                **{f"[{key}]": schema.get(key) for key in ("items", "additionalProperties")
                   if isinstance(schema.get(key), dict)}}

    for name, part in parts(old).items():
        if name in parts(new):
            yield from schema_differences(old.inner(part), new.inner(parts(new)[name]),
                                          f"{at}.{name}", is_result)
        else:
            yield f"{at}.{name} is gone"


def schemas_in(definition):
    """Returns the schema of each message by its name, with whether the daemon sends it."""
    whole = Schema(definition, definition)
    found = {f"notification {one['name']}": (one["params"], True)
             for one in definition["x-notifications"]}
    found["error"] = ({"$ref": "#/components/schemas/Error"}, True)
    for method in definition["methods"]:
        params = [whole.inner(param) for param in method["params"]]
        found[f"result of {method['name']}"] = (method["result"]["schema"], True)
        found[f"params of {method['name']}"] = ({
            "properties": {param.get("name"): param.get("schema") for param in params},
            "required": [param.get("name") for param in params if param.get("required")]}, False)
    return {name: (whole.inner(schema), sent) for name, (schema, sent) in found.items()}


def test_the_definition_keeps_every_method_param_and_field(release, start_daemon):
    old, new = (schemas_in(daemon.call("rpc.discover"))
                for daemon in (start_daemon(programs=release), start_daemon()))
    assert set(old) <= set(new)
    assert [difference for name, (schema, is_result) in old.items() for difference
            in schema_differences(schema, new[name][0], name, is_result)] == []


def test_the_worker_knows_every_id(release, cudaq):
    """The release is searched too, which shows that its list holds no misspelt id."""
    for programs in (release, cudaq):
        worker = next(programs.prefix.glob("lib*/**/cudaq-worker")).read_bytes()
        assert sorted(name for name in release.ids if name.encode() + b"\0" not in worker) == []


def test_errors_keep_their_codes(release, start_daemon):
    def codes(daemon):
        requests = [("nonsense", {}), ("where", {"names": 1}), ("where", {"names": ["nonsense"]}),
                    ("doctor", {}), ("subscribe", {})]
        with daemon.connect() as connection:
            for line in (b"{\n", b"1\n"):
                connection.send(line)
                yield connection.receive()["error"]["code"]
            for method, params in requests:
                connection.send_request(method, **params)
                yield connection.receive()["error"]["code"]

    assert list(codes(start_daemon())) == list(codes(start_daemon(programs=release)))


@pytest.fixture(params=["old client", "old daemon"])
def mixed(request, release, cudaq):
    """The programs of the client and those of the daemon."""
    return (release, cudaq) if request.param == "old client" else (cudaq, release)


def forbid_fallback(client, host, tmp):
    """A client still needs its worker to identify paths that have left the kernel's cache."""
    worker = next(client.prefix.glob("lib*/**/cudaq-worker"))
    guard = write(tmp / "guard", f"""#!/bin/sh
        read -r job
        case $job in '{{"identify":'*) printf '%s\\n' "$job" | {shutil.copy(worker, tmp)} ;; esac
        """, mode=0o755)
    host.run("mount", "--bind", guard, worker)


def test_the_daemon_serves_the_other_client(release, mixed, host, start_daemon, tmp):
    client, server = mixed
    machines.furnished(host)
    options = {"wrapper": host.wrapper, "env": {"LD_LIBRARY_PATH": "/usr/local/cuda/lib64"}}
    reference = start_daemon(programs=release, wrapper=host.wrapper)
    expected = {line: release(*shlex.split(line), daemon=reference, **options) for line in SERVED}
    status = release("status", "--json", daemon=reference, status=0)

    forbid_fallback(client, host, tmp)
    client("where", "cublas", status=3, **options)
    daemon = start_daemon(programs=server, wrapper=host.wrapper)
    host.run("mount", "-o", "remount", "/")  # This empties the kernel's cache of paths.
    found = []
    for line, old in expected.items():
        words = shlex.split(line)
        assert old.returncode != 3, old
        found += compare.run_differences(words, old, client(*words, daemon=daemon, **options),
                                         release.ids)
    found += compare.type_differences(json.loads(status.stdout), json.loads(
        client("status", "--json", daemon=daemon, status=0).stdout), "status")
    assert not found, "\n".join(found)


def test_the_other_client_subscribes(mixed, start_daemon, tmp):
    client, server = mixed
    daemon = start_daemon(programs=server)
    with client.watch("where", "--json", "cutensor", daemon=daemon,
                      env={"LD_LIBRARY_PATH": tmp / "lib"}) as watch:
        assert questions.path_in(watch.json()) is None
        library = questions.install(tmp / "staged").parent.rename(tmp / "lib") / questions.SONAME
        assert questions.path_in(watch.json()) == str(library)
        assert json.loads(server("status", "--json", daemon=daemon).stdout)["subscriptions"] == 1


def test_the_other_exporter_serves_the_same_metrics(release, mixed, host, start_daemon, tmp):
    scrapes = []
    for name, (client, server) in {"release": (release, release), "mixed": mixed}.items():
        daemon = start_daemon(programs=server, wrapper=host.wrapper)
        with Exporter(client, tmp / name, "--socket", daemon.socket) as exporter:
            scrapes.append(compare.read_metrics(exporter.scrape()))
    assert scrapes[0]["cudaq_up{}"] == 1
    assert not list(compare.differences(*scrapes, release.ids))
