"""A real cudaqd, and connections to it."""
import json
import os
import pathlib
import signal
import socket
import subprocess

from harness import DEADLINE, schema, wait_for, write
from harness.programs import check_no_sanitizer_report, environment


class Connection:
    """Speaks the protocol directly, and checks each reply against its definition."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.socket.settimeout(DEADLINE)
        self.file = self.socket.makefile("rb")

    def send(self, message):
        """Sends bytes as they are, and anything else as a line of JSON."""
        if not isinstance(message, bytes):
            message = json.dumps(message, default=str).encode() + b"\n"
        self.socket.sendall(message)

    def send_request(self, method, /, **params):
        self.send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    def line(self):
        return self.file.readline()

    def receive(self):
        return json.loads(self.line())

    def reply(self, method):
        return schema.check_reply(method, self.receive())

    def request(self, method, /, **params):
        """Returns the whole reply."""
        self.send_request(method, **params)
        return self.reply(method)

    def call(self, method, /, **params):
        """Returns the result, which there must be."""
        reply = self.request(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def changed(self):
        """Returns the params of the next notification."""
        return schema.check_notification(self.receive())

    def close(self):
        self.file.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class Daemon:
    """
    `config` is the text of its configuration. `wrapper` is an argv prefix that must exec the
    daemon, such as nsenter or as_user(). `socket` overrides where it listens, and `seen_from` is
    where this process finds the daemon's "/".
    """

    def __init__(self, programs, directory, config="", root=None, wrapper=(), socket=None,
                 env=None, seen_from=""):
        directory.mkdir(exist_ok=True)
        directory.chmod(0o777)
        self.socket = socket or directory / "socket"
        self.address = f"{seen_from}{self.socket}"
        self.config = write(directory / "cudaqd.conf", config)
        self.log_file = write(directory / "log")
        self.env = environment(env)
        self.argv = [*wrapper, programs.cudaqd, "--socket", self.socket, "--config", self.config]
        self.argv += ["--root", root] if root else []
        self.process = None
        self.terminated = False

    def start(self):
        self.terminated = False
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self.argv, env=self.env, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log)
        wait_for(self._started, "the daemon to listen")
        return self

    def _started(self):
        assert self.process.poll() is None, self.log
        return self._listens()

    def _listens(self):
        try:
            self.connect().close()
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        return True

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def children(self):
        listing = pathlib.Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text()
        return [int(pid) for pid in listing.split()]

    def connect(self, uid=None):
        """With `uid`, which needs root, the daemon takes the connection for that user's."""
        if uid is None:
            return Connection(self.address)
        os.seteuid(uid)
        try:
            return Connection(self.address)
        finally:
            os.seteuid(0)

    def request(self, method, /, **params):
        with self.connect() as connection:
            return connection.request(method, **params)

    def call(self, method, /, **params):
        with self.connect() as connection:
            return connection.call(method, **params)

    def status(self):
        return self.call("status")

    def terminate(self):
        """Only once: a second SIGCONT would undo the stop by which LeakSanitizer halts it."""
        if self.process and not self.terminated:
            self.terminated = True
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()

    def stop(self):
        """Stops it, which must be clean: under the sanitizers that also means no leak."""
        if self.process:
            self.terminate()
            process, self.process = self.process, None
            assert process.wait(DEADLINE) == 0, self.log
            check_no_sanitizer_report(self.log)

    def kill(self):
        process, self.process = self.process, None
        process.kill()
        process.wait(DEADLINE)
        # A child that has yet to exec still holds the socket.
        wait_for(lambda: not self._listens(), "the socket to close")
