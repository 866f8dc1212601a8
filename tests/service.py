"""Runs a server as its own process, on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

GEOQA = Path(sys.executable).with_name("geoqa")


@dataclass
class Service:
    process: subprocess.Popen
    port: int
    client: httpx2.Client
    ready_seconds: float

    def ask(self, question):
        return self.client.post("/ask", json={"question": question})


def neo4j_environment(address):
    return {"GEOQA_NEO4J_URI": address.uri, "GEOQA_NEO4J_USER": address.user, "GEOQA_NEO4J_PASSWORD": address.password}


@contextmanager
def running(command, environment, cwd=None, probe="/readyz", log=None):
    """`command` is given --port. `log` is an open file for what it prints."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GEOQA_")}
    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as client:
        began = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--port", str(port)], env=inherited | environment, cwd=cwd, stdout=log, stderr=log
        )
        try:
            while not _answers(client, probe):
                if process.poll() is not None or time.perf_counter() - began > 240:
                    raise RuntimeError(f"{command} did not start")
                time.sleep(0.02)
            yield Service(process, port, client, time.perf_counter() - began)
        finally:
            process.terminate()
            try:
                process.wait(40)
            finally:
                process.kill()
                process.wait()


def _answers(client, path):
    try:
        return client.get(path).is_success
    except httpx2.TransportError:
        return False
