import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest


def until(condition):
    due_s = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < due_s, "it never happened"
        time.sleep(0.05)
    return value


class Postgres:
    """A server of the test's own, on loopback."""

    def __init__(self, programs, folder):
        self.programs, self.folder, self.process = programs, folder, None
        self.user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if self.user:
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://line@127.0.0.1:{self.port}/postgres"
        command = [programs / "initdb", "-D", folder, "-U", "line", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(command, check=True, capture_output=True, **self.user)

    def start(self):
        command = [self.programs / "postgres", "-D", self.folder, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.user)
        ready = [self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        until(lambda: subprocess.run(ready).returncode == 0)

    def kill(self):
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more children
        children = psutil.Process(self.process.pid).children()
        for process in (*children, self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


@pytest.fixture
def postgres():
    pytest.importorskip("psycopg")
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        pytest.skip("needs PostgreSQL: sudo apt install postgresql")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(programs, Path(folder))
        server.start()
        yield server
        server.process.send_signal(signal.SIGQUIT)
        server.process.wait()
