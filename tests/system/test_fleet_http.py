"""`cudaq fleet` as a client of HTTP: what it sends, and what it makes of odd replies."""
import contextlib
import http.server
import json
import random
import socket
import ssl
import subprocess
import threading
import urllib.parse

import pytest

from harness import DEADLINE, write
from harness.fleet import prometheus_with
from harness.monitoring import program

STEERING = "\x1b[2J\r\n\x9b\u202e"
STEERING_SPELT = r"\x1b[2J\x0d\x0a\xc2\x9b\xe2\x80\xae"


class Handler(http.server.BaseHTTPRequestHandler):
    """Stands for a proxy in front of Prometheus, and gives `server.reply`, or what that returns."""

    def do_GET(self):
        self.server.seen.add((self.path.split("?")[0], self.headers["Authorization"]))
        parameters = urllib.parse.parse_qsl(self.path.partition("?")[2])
        self.server.requests.append((parameters, self.headers))
        reply = self.server.reply
        status, body = reply(dict(parameters).get("query")) if callable(reply) else reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def proxy():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler, False) as server:
        server.request_queue_size = 32
        server.server_bind()
        server.server_activate()
        server.seen, server.address = set(), f"127.0.0.1:{server.server_port}"
        server.requests = []
        server.start = threading.Thread(target=server.serve_forever, args=[0.01]).start
        yield server
        server.shutdown()


def test_token_and_certificate(cudaq, proxy, tmp):
    subprocess.run([program("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout",
                    "key", "-out", "cert", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1"], cwd=tmp, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp / "cert", tmp / "key")
    proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
    proxy.reply = 200, {"status": "success", "warnings": [f"a store is down{STEERING}"],
                        "data": {"result": [{"metric": {"instance": "a", "state": "no_module"}}]}}
    proxy.start()
    args = ["fleet", "--prometheus", f"https://{proxy.address}/prefix/", "--token-file",
            write(tmp / "token", "s3cret\n")]

    assert "certificate" in cudaq(*args, status=3).stderr and not proxy.seen
    done = cudaq(*args, "--ca-file", tmp / "cert", status=1)
    assert proxy.seen == {("/prefix/api/v1/query", "Bearer s3cret")}
    assert done.stderr == f"cudaq: the server warns: a store is down{STEERING_SPELT}\n"

    piped = subprocess.run(cudaq.argv(*args[:-1], "/dev/stdin", "--ca-file", tmp / "cert"), env={},
                           input="s3cret", capture_output=True, text=True, timeout=DEADLINE)
    assert (piped.returncode, piped.stderr) == (1, done.stderr)


@pytest.mark.parametrize("status, body, words", [
    (401, b"", "--token-file"), (302, b"", "redirects"), (200, b"<html>", "as Prometheus does"),
    (200, {"status": "success", "data": 3}, "as Prometheus does"),
    (200, {"status": "success", "data": {"result": []}}, "no cudaq metrics"),
    (200, {"status": "success", "data": {"result": [3]}}, "no label instance"),
    (200, {"status": "success", "isPartial": True, "data": {"result": []}}, "is partial"),
    (200, b" " * 2**24, "limit of 64 MiB"),
    (503, {"status": "error", "error": STEERING}, STEERING_SPELT)], ids=range(9))
def test_a_server_that_gives_no_answer(cudaq, proxy, tmp, status, body, words):
    proxy.reply = status, body
    proxy.start()
    done = cudaq("fleet", "--prometheus", f"http://user:s3cret@{proxy.address}?key=s3cret",
                 "--output", write(tmp / "last", "kept"), status=3)
    assert words in done.stderr and "s3cret" not in done.stderr
    assert {path for path, _ in proxy.seen} == {"/api/v1/query"}
    assert (tmp / "last").read_text() == "kept"


def test_a_server_that_hangs(cudaq):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        assert "timed out" in cudaq("fleet", "--prometheus", url, "--timeout", 0.2, status=3).stderr


def healthy(**more):
    """Replies as a server with one healthy host does."""
    def reply(query):
        found = [{"metric": {"instance": "a", "kernel_version": "580.142"}, "value": [0, "1"]}]
        return 200, {"status": "success", "data": {"result": found * ("driver_info" in query)},
                     **(more if "unusable_gpus" in query else {})}
    return reply


@pytest.mark.parametrize("more, warnings", [
    ({"isPartial": True}, []), ({"warnings": ["a store is down"]}, ["a store is down"]),
    ({"warnings": [None]}, []), ({"isPartial": False, "warnings": [], "infos": ["a hint"]}, None),
    ({"warnings": ["PromQL info: metric might not be a counter"]}, None)], ids=range(5))
def test_a_partial_answer_is_no_all_clear(cudaq, proxy, more, warnings):
    proxy.reply = healthy(**more)
    proxy.start()
    args, partial = ["--prometheus", f"http://{proxy.address}"], warnings is not None
    summary = cudaq.json("fleet", *args, status=int(partial))
    assert (summary["hosts"], summary.get("partial", False)) == (1, partial)
    assert summary.get("warnings") == warnings
    assert ("answer is partial" in cudaq("fleet", *args, status=int(partial)).stdout) == partial


def test_a_proxy_that_passes_only_queries(cudaq, proxy):
    def reply(query):
        labels = {"driver_info": {}, "by_kind": {"compute_capability": "9.0"}}
        return (404, b"") if not query else (200, {"status": "success", "data": {"result": [
            {"metric": {"instance": f"gpu{number}", **labels[name]}}
            for name in labels if name in query for number in range(500)]}})

    proxy.reply = reply
    proxy.start()
    done = cudaq("fleet", "--prometheus", f"http://{proxy.address}", "--require", "arch>=9",
                 status=0)
    assert "can run it: 500 of 500" in done.stdout and done.stderr == ""
    assert ("/api/v1/label/compute_capability/values", None) in proxy.seen


def test_a_real_server_that_has_lost_a_store(cudaq, proxy, tmp):
    """The proxy stands for the remote store, and refuses its POST."""
    proxy.start()
    with prometheus_with(tmp, {"a": 'cudaq_driver_info{kernel_version="580.142"} 1'}, remote_read=[
            {"url": f"http://{proxy.address}", "read_recent": True}]) as server:
        summary = cudaq.json("fleet", "--prometheus", server.url, status=1)
    assert summary["partial"] and "remote" in summary["warnings"][0]
    assert (summary["hosts"], summary["broken"], summary["silent"]) == (1, [], [])


@pytest.mark.parametrize("seed", range(3))
def test_parameters_and_headers_reach_the_server_unchanged(cudaq, proxy, tmp, seed):
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices("aZ0 :;,&=?#%@/\\\"'|", k=12)).strip()

    parameters = [("deny_partial_response", "1"), *(("extra_label", text()) for _ in range(3))]
    headers = {"X-Scope-OrgID": text(), "x-a": text(), "X-B": text()}
    first, *rest = (f"{name}:{' ' * chance.randrange(3)}{value}" for name, value in headers.items())
    proxy.reply = healthy()
    proxy.start()
    url = f"HTTP://{proxy.address}/a/?{urllib.parse.urlencode(parameters)}"
    cudaq("fleet", "--prometheus", url, "--token-file", write(tmp / "token", "\ufeffs3cret\r\n"),
          "--header", first, "--header", "@-", input="\ufeff" + "\r\n\r\n".join(rest), status=0)
    assert proxy.seen == {("/a/api/v1/query", "Bearer s3cret")}
    for sent_parameters, sent_headers in proxy.requests:
        assert sent_parameters[:-1] == parameters
        assert {name: sent_headers[name] for name in headers} == headers


@pytest.mark.parametrize("suffix, args, words", [
    ("?query=s3cret", [], '"query"'), ("?a=s3cret b", [], "%XX"), ("#s3cret", [], "%XX"),
    ("?s3cret@127.0.0.1", [], "%3F"),
    ("", ["--header", "s3cret"], "Name: value"), ("", ["--header", "A:"], "Name: value"),
    ("", ["--header", "A: s3cret\r\nB: c"], "line break"), ("", ["--header", "@token"], "line of"),
    ("", ["--header", "@/dev/null"], "no header"), ("", ["--token-file", "wide"], "UTF-16"),
    ("", ["--token-file", "/dev/zero"], "limit of 64 KiB"), ("", ["--token-file", "nul"], "NUL"),
    ("", ["--token-file", "token", "--header", "authorization: s3cret"], "does too")],
    ids=range(13))
def test_a_wrong_request_is_refused_and_keeps_its_secret(cudaq, proxy, tmp, suffix, args, words):
    write(tmp / "token", "s3cret")
    write(tmp / "wide", "s3cret".encode("utf-16-le"))
    write(tmp / "nul", "s3cret\0a")
    proxy.start()
    done = cudaq("fleet", "--prometheus", f"http://{proxy.address}{suffix}", *args, cwd=tmp,
                 status=2)
    assert words in done.stderr and "s3cret" not in done.stderr and not proxy.seen
