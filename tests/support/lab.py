"""A share, a data folder and real daemon processes on them."""

import itertools
import json
import os
import signal
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import tomlkit
from sqlalchemy import select

from support.databases import migrated
from support.film_files import grainy, jpeg
from support.forks import Fork
from weldwatch.config import load_settings
from weldwatch.monitoring.health import read_health
from weldwatch.store.database import open_database
from weldwatch.store.tables.ledger import films, incidents
from weldwatch.store.tables.results import inspections

QUICK = {"scan_seconds": 0.1, "settle_seconds": 0.2, "web": False, "low_disk_gb": 0}
_PATIENCE_S = 480
_CURRENT = (inspections.c.film_id == films.c.id) & inspections.c.current
_FILMS = select(films, inspections.c.status).outerjoin(inspections, _CURRENT).order_by(films.c.id)
_seeds = itertools.count()


def new_film(width=320):
    """JPEG bytes that no other call gives."""
    return jpeg(grainy(120, width, seed=next(_seeds)))


class Process:
    def __init__(self, popen):
        self.lines = []
        self.popen = popen
        self.pid = self.popen.pid
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.popen.stderr), daemon=True)
        self._reader.start()

    @property
    def log(self):
        return "".join(self.lines)

    def events(self, event):
        return [json.loads(line) for line in self.lines if f'"event": "{event}"' in line]

    def inspectors(self):
        """Its children that are at work. The others have only one thread."""
        found = []
        for child in psutil.Process(self.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] if child.num_threads() > 1 else []
        return found

    def finish(self, send=None):
        if send:
            self.popen.send_signal(send)
        code = self.popen.wait(_PATIENCE_S)
        self._reader.join(_PATIENCE_S)
        if not self.popen.stdout.closed:
            with self.popen.stdout, self.popen.stderr:
                self.output = self.popen.stdout.read()
        return code

    def terminate(self):
        return self.finish(signal.SIGTERM)

    def kill(self):
        return self.finish(signal.SIGKILL)


class Lab:
    def __init__(self, folder, *, real_model=False, quick=True, **settings):
        self.folder, self.real_model = folder, real_model
        self.share, self.control, self.config = folder / "share", folder / "control", folder / "lab.toml"
        self.share.mkdir()
        self.control.mkdir()
        self.processes = []
        self._options = {"data": str(folder / "data"), "watch": [str(self.share)], "web_port": 0}
        # Tests count the films in the inspector, which must not depend on the machine.
        self._options |= {} if real_model else {"films_at_once": 2}
        self._options |= QUICK if quick else {}
        self.configure(**settings)
        self.database = open_database(migrated(self.settings))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
        self.database.dispose()

    def configure(self, **settings):
        self._options |= {name: value for name, value in settings.items() if value is not None}
        self.config.write_text(tomlkit.dumps(self._options))
        self.settings = load_settings(self.config)

    def spawn(self, *arguments, **variables):
        env = os.environ | {"LAB_CONTROL": str(self.control), "XDG_CACHE_HOME": str(self.folder / "cache")} | variables
        program = "weldwatch" if self.real_model else "support.scripted_daemon"
        self.processes.append(Process(Fork("-m", program, *arguments, "--config", self.config, env=env)))
        return self.processes[-1]

    def start(self, command="run", **variables):
        """Returns once it is inspecting."""
        process = self.spawn(command, **variables)
        self.until(lambda: process.events("ready") or process.popen.poll() is not None)
        assert process.events("ready"), process.log
        return process

    def run(self, *arguments, code=0):
        process = self.spawn(*arguments)
        assert process.finish() == code, process.log
        return process

    def put(self, name, content=None):
        path = self.share / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(new_film() if content is None else content)
        return path

    def switch(self, fault, on=True):
        (self.control / fault).touch() if on else (self.control / fault).unlink()

    @contextmanager
    def fault(self, name):
        self.switch(name)
        try:
            yield
        finally:
            self.switch(name, on=False)

    def calls(self, sha256=None):
        path = self.control / "calls"
        calls = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [call for call in calls if sha256 in (None, call["sha256"])]

    def rows(self, query):
        with self.database.connect() as connection:
            return connection.execute(query).all()

    def films(self, name=None):
        return self.rows(_FILMS.where(films.c.relative_path == name) if name else _FILMS)

    def results(self, film):
        return self.rows(select(inspections).where(inspections.c.film_id == film.id).order_by(inspections.c.id))

    def incidents(self, kind):
        return self.rows(select(incidents).where(incidents.c.kind == kind).order_by(incidents.c.id))

    def open_incidents(self, kind):
        return [each for each in self.incidents(kind) if each.ended_at is None]

    def health(self):
        return read_health(self.database)

    def film(self, name, state="inspected"):
        """Waits until the name has exactly one record, in this state."""
        return self.versions(name, state)[0]

    def versions(self, name, *states):
        return self.until(lambda: (found := self.films(name)) and tuple(f.state for f in found) == states and found)

    def pass_a_film(self):
        """Whatever was on the share before this has been looked at by the time it returns."""
        self.film(self.put(f"marker-{next(_seeds)}.jpg").name)

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_S
        while not (result := condition()):
            if time.monotonic() > deadline:
                logs = "\n".join(process.log[-4000:] for process in self.processes)
                ledger = "\n".join(f"{f.relative_path} {f.state} {f.reason}" for f in self.films())
                raise AssertionError(f"waited in vain\n{ledger}\n{logs}")
            time.sleep(0.05)
        return result


class Webhook(ThreadingHTTPServer):
    """Collects alerts on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Collector)
        self.received = []
        self.refusing = False
        self.refused = 0
        self.url = f"json://127.0.0.1:{self.server_port}/secret-token"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def about(self, title):
        return [alert["message"] for alert in self.received if title in alert["title"]]


class _Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        refusing = self.server.refusing
        if refusing:
            self.server.refused += 1
        else:
            self.server.received.append(alert)
        self.send_response(500 if refusing else 200)
        self.end_headers()

    def log_message(self, *_):
        pass
