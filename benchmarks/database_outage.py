"""Stops a PostgreSQL server of its own under a busy daemon and a worker, and times how soon work resumes.

A stand-in takes the model's place. Everything else is the real daemon.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from daemon_rig import Lab

FILMS = 20


class Server:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        folder.mkdir()
        folder.chmod(0o777)
        self._run("initdb", "--auth", "trust", "--username", "postgres", "--encoding", "UTF8", "--no-sync", "data")

    def start(self):
        options = f"-p {self._port} -k {self._folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "-D", "data", "-m", "fast")

    def _run(self, program, *arguments):
        # PostgreSQL refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        command = [self._programs / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=user, check=True, stdout=subprocess.DEVNULL)


def measure(lab, server, seconds):
    lab.start()
    lab.start("worker")
    with lab.fault("hold"):
        queued = [lab.put(f"queued-{number}.jpg").name for number in range(FILMS)]
        lab.until(lambda: len(lab.films()) == FILMS and len(lab.calls()) == 4)
        server.stop()
    arrived = lab.put("meanwhile.jpg").name
    time.sleep(seconds)
    server.start()
    back_at = datetime.now(UTC)

    def late(name):
        (result,) = lab.results(lab.film(name))
        return (result.inspected_at - back_at).total_seconds()

    delays = sorted(map(late, queued))
    print(
        f"After {seconds:g} s without the database: first result {delays[0]:.1f} s after its return, "
        f"all {FILMS} queued films {delays[-1]:.1f} s, the film that arrived meanwhile {late(arrived):.1f} s. "
        f"Workers taken for dead: {len(lab.incidents('worker_lost'))}"
    )
    return all(process.terminate() == 0 for process in lab.processes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="PostgreSQL's folder, such as /usr/lib/postgresql/15/bin")
    parser.add_argument("--seconds", type=float, default=70)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        server = Server(options.programs, folder / "postgres")
        server.start()
        try:
            with Lab(folder, database_url=server.url) as lab:
                sys.exit(not measure(lab, server, options.seconds))
        finally:
            with suppress(subprocess.CalledProcessError):
                server.stop()


if __name__ == "__main__":
    main()
