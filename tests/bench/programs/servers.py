"""Debian's PostgreSQL and Redis, each in the scratch folder and on a Unix socket only."""

from collections.abc import Callable, Iterator
import contextlib
import os
import pathlib
import signal
import socket
import subprocess
import time

from turns import Worker

# A turn takes a few milliseconds, so that its neighbours meet the machine in the same state.
ROWS = 20_000
PIPELINE = 32
REQUESTS = 100 * PIPELINE

# PostgreSQL refuses to run as root.
AS_A_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)


@contextlib.contextmanager
def serving(command: list[str], is_ready: Callable[[], bool]) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while not is_ready():
                if server.poll() is not None:
                    raise SystemExit(f"bench: {command} ended early")
                time.sleep(0.01)
            yield server.pid
        finally:
            server.send_signal(signal.SIGINT)


@contextlib.contextmanager
def postgres(name: str, wrapper: list[str]) -> Iterator[Callable[[str], float]]:
    """Give the ns a row that a scan takes under EXPLAIN ANALYZE, with TIMING on or off."""
    tools = next(pathlib.Path("root/usr/lib/postgresql").glob("*/bin")).resolve()
    folder = pathlib.Path(f"postgres-{name}").resolve()
    data = str(folder / "data")
    if not folder.exists():
        folder.mkdir()
        folder.chmod(0o777)
        initdb = [f"{tools}/initdb", "--no-sync", "--no-locale", "--auth=trust", "-Upostgres", data]
        subprocess.run(AS_A_USER + initdb, check=True, stdout=subprocess.DEVNULL)
    settings = "listen_addresses= jit=off max_parallel_workers_per_gather=0 log_min_messages=panic"
    server = [f"{tools}/postgres", "-D", data, "-k", str(folder), "-F"]
    server += [f"--{setting}" for setting in settings.split()]
    address = [f"--host={folder}", "-Upostgres"]

    def is_ready() -> bool:
        return subprocess.call([f"{tools}/pg_isready", "-q", *address]) == 0

    with (
        serving(wrapper + AS_A_USER + server, is_ready),
        Worker(f"{tools}/psql", "-qAtX", "-vON_ERROR_STOP=1", *address) as client,
    ):
        table = f"create table t as select generate_series(1, {ROWS}); vacuum t;"
        client.ask(f"set client_min_messages = error; drop table if exists t; {table} select 1;")

        def scan(timing: str) -> float:
            query = f"explain (analyze, timing {timing}) select count(*) from t;"
            return float(client.ask(query, "Execution Time:").split()[0]) * 1e6 / ROWS

        yield scan


@contextlib.contextmanager
def redis(name: str, wrapper: list[str]) -> Iterator[Callable[[], float]]:
    """Give the server's ns of CPU time for a SET, from a client that pipelines them."""
    path = f"redis-{name}"
    server = ["root/usr/bin/redis-server", "--port", "0", "--unixsocket", path, "--save", ""]
    commands = b"*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$5\r\nvalue\r\n" * PIPELINE
    replies = b"+OK\r\n" * PIPELINE
    client = socket.socket(socket.AF_UNIX)

    with serving(wrapper + server, lambda: client.connect_ex(path) == 0) as pid, client:

        def cpu_ns() -> int:
            os.sched_yield()  # the kernel adds up the server's time only once it sleeps again
            return int(pathlib.Path(f"/proc/{pid}/schedstat").read_text().split()[0])

        def requests() -> float:
            before = cpu_ns()
            for _ in range(REQUESTS // PIPELINE):
                client.sendall(commands)
                if client.recv(len(replies), socket.MSG_WAITALL) != replies:
                    raise SystemExit("bench: Redis refused a SET")
            return (cpu_ns() - before) / REQUESTS

        yield requests
