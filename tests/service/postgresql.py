"""A PostgreSQL cluster of the tests' own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg


def find_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


class Cluster:
    def __init__(self, programs):
        self._programs, self._folder = programs, tempfile.mkdtemp(prefix="sondecast-pg-")
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": "/"} if os.getuid() == 0 else {}
        if self._as:
            shutil.chown(self._folder, "nobody")
        initdb = [programs / "initdb", "-D", self._folder, "-U", "tests", "-A", "trust", "-N"]
        subprocess.run([*initdb, "-E", "UTF8"], check=True, capture_output=True, **self._as)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        self.start()

    def url(self, name):
        return f"postgresql://tests@127.0.0.1:{self._port}/{name}"

    def start(self):
        flags = f"-D {self._folder} -h 127.0.0.1 -p {self._port} -F -k {self._folder}"
        command = [self._programs / "postgres", *flags.split()]
        self._server = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        while self._server.poll() is None:
            try:
                return psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError("PostgreSQL did not start")

    def stop(self):
        """With no shutdown checkpoint, as in a crash."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def new_database(self):
        name = f"club_{uuid.uuid4().hex[:8]}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)
