"""Forks that stand by to become a process's spawned children, so that those need not import everything again."""

import fcntl
import json
import os
import socket
import sys
from multiprocessing import util


def keep_spares(count):
    """Call it while there is only one thread. Once the spares are used up, children are spawned as usual."""

    def start(program, arguments, descriptors):
        if arguments[-1] != "--multiprocessing-fork" or not spares:
            return spawn(program, arguments, descriptors)
        pid, line = spares.pop()
        with line:
            socket.send_fds(line, [json.dumps([arguments[-2], descriptors]).encode()], descriptors)
        return pid

    spares = []
    for _ in range(count):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        if (pid := os.fork()) == 0:
            # A spare learns of its parent's death only if no other process holds the line open.
            for line in ours, *dict(spares).values():
                line.close()
            _stand_by(theirs)
        theirs.close()
        spares.append((pid, ours))
    spawn, util.spawnv_passfds = util.spawnv_passfds, start


def _stand_by(line):
    """Runs the code that a new Python would have been given, with the same descriptors. Never returns."""
    with line:
        request, received, *_ = socket.recv_fds(line, 2**16, 200)
    if not request:
        os._exit(0)
    code, numbers = json.loads(request)
    aside = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in received]
    for each in received:
        os.close(each)
    for each, number in zip(aside, numbers, strict=True):
        os.dup2(each, number)
        os.close(each)
    sys.argv = ["-c", "--multiprocessing-fork"]
    exec(code)
