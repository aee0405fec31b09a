"""Starts Python processes as forks of one that has done the daemon's imports and compiled the templates."""

import atexit
import gc
import json
import os
import runpy
import select
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


class Fork:
    """What the tests need of a Popen of `python -m` or `python -c`, with both outputs piped."""

    def __init__(self, *arguments, env=os.environ):
        ours, theirs = zip(*(os.pipe() for _ in range(3)), strict=True)
        request = json.dumps([[*map(str, arguments)], dict(env), str(Path.cwd())])
        socket.send_fds(_server(), [request.encode()], theirs)
        for pipe in theirs:
            os.close(pipe)
        self.stdout, self.stderr, self._news = open(ours[0]), open(ours[1]), open(ours[2], "rb", 0)  # noqa: PTH123, SIM115
        self.pid, self.returncode = int(self._news.readline()), None

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._news], [], [], timeout)[0]:
            with self._news:
                self.returncode = int(self._news.readline())
        return self.returncode

    def wait(self, timeout):
        assert self.poll(timeout) is not None, "it has not ended"
        return self.returncode

    def finish(self):
        """Returns the exit code and what is left of standard error. For a process that writes little else."""
        with self.stdout, self.stderr:
            errors = self.stderr.read()
            return self.wait(None), errors

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        # Its forks keep what Python has learnt of standard output, so that must be a pipe here too.
        server = subprocess.Popen([sys.executable, "-m", __name__], stdin=theirs, stdout=subprocess.PIPE, env=env)
    atexit.register(lambda: (ours.close(), server.communicate()))
    return ours


def _serve():
    """Returns only in a new process, with the request that it is for."""
    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while True:
        request, pipes, *_ = socket.recv_fds(requests, 2**18, 3)
        if not request:
            os._exit(0)
        if os.fork() == 0:
            requests.close()
            _fork_and_report(*pipes)
            return json.loads(request)
        for pipe in pipes:
            os.close(pipe)
        os.waitpid(-1, os.WNOHANG)


def _fork_and_report(stdout, stderr, news):
    """Returns in the child. Only a parent learns how a process ended, so this one stays behind to tell."""
    if pid := os.fork():
        with suppress(BrokenPipeError):
            os.write(news, b"%d\n" % pid)
            os.write(news, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    for pipe in stdout, stderr, news:
        os.close(pipe)


if __name__ == "__main__":
    gc.disable()
    import sqlalchemy.dialects.postgresql.psycopg  # noqa: F401

    import weldwatch.cli.commands.run
    import weldwatch.imaging.decode
    import weldwatch.service.batch
    import weldwatch.service.daemon  # noqa: F401
    from weldwatch.config import Settings
    from weldwatch.reports.rendering import Renderer

    Renderer(Settings()).check_templates()
    gc.freeze()
    gc.enable()
    (option, program, *sys.argv[1:]), env, folder = _serve()
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    if option == "-m":
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        exec(program, {})
