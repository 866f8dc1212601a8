"""A real Neo4j Community server on loopback, for tests and benchmarks. It is GPL, so it is fetched, never shipped.

Set GEOQA_TEST_NEO4J_URI (with _USER, _PASSWORD and _DATABASE) to use a throw-away server instead. The tests empty it.
"""

import os
import resource
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import neo4j
from filelock import FileLock
from platformdirs import user_cache_path

from geoqa.kg.engine import Neo4jAddress

VERSION = "5.26.30"
# A server that lives for a minute spends more on optimising its code than it gets back.
SHORT_LIVED = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms512m")

_POM = f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>geoqa</groupId><artifactId>test-neo4j</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version></dependency>
  </dependencies>
</project>
"""
_START_SECONDS = 180


def external_address() -> Neo4jAddress | None:
    if not (uri := os.environ.get("GEOQA_TEST_NEO4J_URI")):
        return None
    return Neo4jAddress(
        uri,
        os.environ.get("GEOQA_TEST_NEO4J_USER", "neo4j"),
        os.environ.get("GEOQA_TEST_NEO4J_PASSWORD"),
        os.environ.get("GEOQA_TEST_NEO4J_DATABASE", "neo4j"),
    )


def missing_programs() -> list[str]:
    needed = ["java"] if (_cache() / "lib").is_dir() else ["java", "mvn"]
    return [program for program in needed if shutil.which(program) is None]


def run_cypher(address: Neo4jAddress, statement: str, **parameters: Any) -> list[list[Any]]:
    auth = (address.user, address.password) if address.password else None
    with (
        neo4j.GraphDatabase.driver(address.uri, auth=auth, notifications_min_severity="OFF") as driver,
        driver.session(database=address.database) as session,
    ):
        return session.run(statement, parameters).values()


def empty(address: Neo4jAddress) -> None:
    run_cypher(address, "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 10000 ROWS")


class Neo4jServer:
    def __init__(self, home: Path, java_options: Sequence[str]) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        password = secrets.token_hex(12)
        self.address = Neo4jAddress(f"bolt://127.0.0.1:{port}", password=password)
        self._home = home
        self._java_options = java_options
        self._process: subprocess.Popen[bytes] | None = None
        (home / "conf").mkdir(parents=True)
        (home / "conf" / "neo4j.conf").write_text(
            "server.bolt.enabled=true\n"
            f"server.bolt.listen_address=127.0.0.1:{port}\n"
            f"server.bolt.advertised_address=127.0.0.1:{port}\n"
            "server.http.enabled=false\n"
            "server.memory.pagecache.size=512m\n"
            "db.tx_log.preallocate=false\n"
            "dbms.security.auth_enabled=true\n"
            "dbms.usage_report.enabled=false\n"
        )
        if self._java("org.neo4j.cli.AdminTool", "dbms", "set-initial-password", password).wait():
            raise RuntimeError(f"Neo4j could not be set up:\n{self._log()}")

    def start(self) -> None:
        """Returns once it answers. Does nothing if it is running."""
        if self._process is not None:
            return
        home = self._home
        self._process = self._java(
            "org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home / 'conf'}"
        )
        deadline = time.monotonic() + _START_SECONDS
        while True:
            try:
                run_cypher(self.address, "MATCH (n:Absent) RETURN n")
                return
            except neo4j.exceptions.DriverError, neo4j.exceptions.Neo4jError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    self.kill()
                    raise RuntimeError(f"Neo4j did not start:\n{self._log()}") from None
                time.sleep(0.2)

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    @contextmanager
    def frozen(self) -> Iterator[None]:
        assert self._process is not None
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def fill_disk(self) -> None:
        """From now until it is restarted, none of its files can grow. Linux only."""
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (1, 1))

    def _java(self, *arguments: str) -> subprocess.Popen[bytes]:
        environment = {**os.environ, "NEO4J_HOME": str(self._home), "NEO4J_CONF": str(self._home / "conf")}
        with (self._home / "output.log").open("ab") as log:
            command = ["java", "-Xmx1g", *self._java_options, "-cp", str(_jars() / "*"), *arguments]
            return subprocess.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)

    def _log(self) -> str:
        return (self._home / "output.log").read_text(errors="replace")[-3000:]


@contextmanager
def running_server(home: Path, java_options: Sequence[str] = ()) -> Iterator[Neo4jServer]:
    server = Neo4jServer(home, java_options)
    try:
        server.start()
        yield server
    finally:
        server.kill()


def _cache() -> Path:
    return user_cache_path("geoqa", appauthor=False) / f"neo4j-{VERSION}"


def _jars() -> Path:
    cache = _cache()
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "fetch.lock"):
        if not (cache / "lib").is_dir():
            (cache / "pom.xml").write_text(_POM)
            command = ["mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=draft"]
            subprocess.run(command, cwd=cache, check=True)
            (cache / "draft").rename(cache / "lib")
    return cache / "lib"
