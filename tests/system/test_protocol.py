"""JSON-RPC 2.0 on the daemon's socket."""
import json
import re
import socket
import subprocess

import pytest

from harness import DEADLINE, REPOSITORY, questions, schema


def request(id_text=b"1", method=b'"status"', rest=b""):
    return b'{"jsonrpc":"2.0","id":%s,"method":%s%s}' % (id_text, method, rest)


@pytest.fixture
def connection(daemon):
    with daemon.connect() as opened:
        yield opened


def test_ids_are_echoed_to_the_letter(connection):
    for text in (b"0", b"-0", b"9007199254740993", b"1" * 80, b"1.50", b"1e999", b"null", b'""',
                 b'"a\\u0000b"', b'"\\udc80"', '"größe"'.encode()):
        connection.send(request(text) + b"\n")
        assert connection.line().startswith(b'{"jsonrpc":"2.0","id":%s,"result":' % text)


FAULTS = [
    (b"{", -32700, None), (b"nonsense", -32700, None), (request() + b"junk", -32700, None),
    (request() + request(), -32700, None), (request(b"01"), -32700, None),
    (request(b"1."), -32700, None), (request(b'"\xff"'), -32700, None),
    (request(b'"\xc0\xaf"'), -32700, None), (request(b'"\xed\xa0\x80"'), -32700, None),
    (request(b'"a\tb"'), -32700, None), (request(b'"\\uZZZZ"'), -32700, None),
    (request() + b"\0", -32700, None), (b"[1,]", -32700, None),
    (b"1", -32600, None), (b"[]", -32600, None), (b"{}", -32600, None),
    (request(b"true"), -32600, None), (request(b"[1]"), -32600, None),
    (request(method=b"7"), -32600, 1), (request(rest=b',"params":"x"'), -32600, 1),
    (request(rest=b',"method":"driver"'), -32600, 1),
    (b'{"jsonrpc":"1.0","id":1,"method":"status"}', -32600, 1),
    (b'{"jsonrpc":"2.0","id":1,"METHOD":"status"}', -32600, 1),
    (request(method=b'"Status"'), -32601, 1), (request(method=b'"status\\u0000x"'), -32601, 1),
    (request(rest=b',"params":{"verbose":true}'), -32602, 1),
    *[(request(method=b'"where"', rest=b',"params":' + params), -32602, 1) for params in (
        b"{}", b'["cublas"]', b'{"names":"cublas"}', b'{"names":[1]}', b'{"names":["nonesuch"]}',
        b'{"names":["cublas"],"nmaes":1}', b'{"names":["cublas"],"names":["cufft"]}',
        b'{"names":["cublas"],"env":{"PATH":1}}', b'{"names":["cublas"],"cwd":"relative"}',
        b'{"names":["cublas"],"env":{"PATH":"/ok\\u0000/../x"}}', b'{"names":["\\udc80"]}')],
]


def test_each_fault_gets_its_error_and_the_connection_goes_on(connection):
    for line, code, reply_id in FAULTS:
        connection.send(line + b"\n")
        reply = connection.reply(None)
        assert (reply["error"]["code"], reply["id"]) == (code, reply_id), (line, reply)
    assert connection.call("status")["connections"] == 1


def test_white_space_and_escapes_mean_nothing(connection):
    connection.send(b'\n\r\n { "\\u006dethod" : "st\\u0061tus" , "id" : 5 , "jsonrpc":"2.0" }\r\n')
    assert connection.reply("status")["id"] == 5


def test_a_batch_is_answered_in_order_without_its_notifications(connection, tmp):
    library = questions.install(tmp / "lib")
    connection.send([
        {"jsonrpc": "2.0", "id": "a", "method": "where", "params": questions.params(tmp / "lib")},
        {"jsonrpc": "2.0", "method": "status"},
        {"jsonrpc": "2.0", "method": "nonesuch"},
        7,
        {"jsonrpc": "2.0", "id": "b", "method": "status"},
    ])
    found, invalid, status = connection.receive()
    assert questions.path_in(schema.check_reply("where", found)["result"]) == str(library)
    assert (invalid["id"], invalid["error"]["code"]) == (None, -32600)
    assert schema.check_reply("status", status)["id"] == "b"


def test_notifications_get_no_reply(connection):
    connection.send({"jsonrpc": "2.0", "method": "where", "params": {"names": ["nonesuch"]}})
    connection.send([{"jsonrpc": "2.0", "method": "status"}] * 2)
    connection.send(request(b"9") + b"\n")
    assert connection.reply("status")["id"] == 9


def test_pipelined_requests_are_answered_in_order_after_a_half_close(connection, tmp):
    lines = [{"jsonrpc": "2.0", "id": i, "method": "rpc.discover"} for i in range(100)]
    for line in lines[::10]:
        line.update(method="where", params=questions.params(tmp / str(line["id"])))
    connection.send("\n".join(map(json.dumps, lines)).encode())
    connection.socket.shutdown(socket.SHUT_WR)
    assert [json.loads(line)["id"] for line in connection.file] == list(range(100))


def test_a_request_may_come_a_byte_at_a_time(connection):
    for byte in request() + b"\n":
        connection.send(bytes([byte]))
    assert "result" in connection.reply("status")


def test_socat_is_enough(daemon, tmp):
    library = questions.install(tmp / "lib")
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "where",
                       "params": questions.params(tmp / "lib")})
    done = subprocess.run(["socat", "-t", str(DEADLINE), "-", f"UNIX-CONNECT:{daemon.socket}"],
                          input=line + "\n", text=True, capture_output=True, check=True)
    assert questions.path_in(json.loads(done.stdout)["result"]) == str(library)


def test_discover_returns_the_definition(connection):
    assert connection.call("rpc.discover") == schema.DEFINITION


def test_the_definition_and_the_method_table_agree():
    table = re.findall(r'^(?:DAEMON_)?METHOD\("?([\w.]+)"?(?:, SCOPE_(\w+))?',
                       (REPOSITORY / "proto/methods.def").read_text(), re.M)
    assert {name: scope.lower() or "daemon" for name, scope in table} == {
        name: method["x-scope"] for name, method in schema.METHODS.items()}


def test_each_defined_param_is_known_to_its_handler(daemon):
    for name, method in schema.METHODS.items():
        if method["x-scope"] in ("caller", "machine"):
            for param in (param["name"] for param in method["params"] if "name" in param):
                message = daemon.request(name, **{param: {"of": "no type"}})["error"]["message"]
                assert f'"{param}" must be' in message


def test_a_path_that_is_not_utf8_survives_both_ways(cudaq, daemon, tmp):
    directory = tmp / "caf\udce9 \uef80"
    library = questions.install(directory)
    on_the_wire = f"{tmp}/caf\uefe9 \uefee\uefbe\uef80"
    assert questions.ask(daemon, on_the_wire) == f"{on_the_wire}/{library.name}"
    for peer in (daemon, None):
        done = cudaq("where", "cutensor", env={"LD_LIBRARY_PATH": directory}, daemon=peer)
        assert done.stdout == f"{library}\n"
