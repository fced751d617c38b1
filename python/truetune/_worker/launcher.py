"""The launcher's process. For each request it forks the workers' server, and the program as that one's parent."""

import json
import os
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from truetune import _program
from truetune._launcher import MESSAGE_BYTES
from truetune._worker.preloading import import_frameworks

_IDLE_S = 60
_POLL_S = 0.01
_GRACE_S = 5
_CHANNEL, _REFERENCES = 3, 4  # Where a worker finds them.


def _become_server(channel: int, serve: Callable[[], None]) -> None:
    os.setpgid(0, 0)
    os.dup2(channel, _CHANNEL)
    os.dup2(0, _REFERENCES)
    os.closerange(_REFERENCES + 1, max(channel, _REFERENCES) + 1)
    serve()


def _become_program(request: dict[str, Any], outputs: list[int], serve: Callable[[], None]) -> NoReturn:
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.chdir(request["folder"])
        os.environ.clear()
        os.environ.update(request["environment"])
        ours, theirs = (end.detach() for end in socket.socketpair())
        server = os.fork()
        if server == 0:
            for descriptor in (ours, *outputs):
                os.close(descriptor)
            _become_server(theirs, serve)
        os.setpgid(server, server)
        os.set_inheritable(ours, True)
        os.dup2(outputs[0], 1)
        os.dup2(outputs[1], 2)
        _program.become_program(request["arguments"], {**os.environ, "TUNE_WORKER_SERVER": f"{server} {ours}"})
    except BaseException:
        traceback.print_exc()
    os._exit(127)


def _wait(program: int, channel: socket.socket, caller: int) -> int:
    """The program is interrupted once the caller has hung up or died."""
    interrupted_at = None
    while True:
        ended, status = os.waitpid(program, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if interrupted_at is not None:
            time.sleep(_POLL_S)
            if time.monotonic() - interrupted_at > _GRACE_S:
                os.kill(program, signal.SIGKILL)
        elif select.select([channel], [], [], _POLL_S)[0] or os.getppid() != caller:
            os.kill(program, signal.SIGINT)
            interrupted_at = time.monotonic()


def launch(serve: Callable[[], None]) -> NoReturn:
    caller = os.getppid()
    channel = socket.socket(fileno=0)
    # A caller that runs in the background ignores it, and the program would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        while select.select([channel], [], [], _IDLE_S)[0]:
            message, outputs, _, _ = socket.recv_fds(channel, MESSAGE_BYTES, 2)
            if not message:
                break
            for descriptor in outputs:
                os.set_inheritable(descriptor, False)
            request = json.loads(message)
            sys.path[:] = request["path"]
            import_frameworks(request["frameworks"])
            if "arguments" not in request:
                continue
            channel.send(b"started")
            program = os.fork()
            if program == 0:
                _become_program(request, outputs, serve)
            for descriptor in outputs:
                os.close(descriptor)
            channel.send(str(_wait(program, channel, caller)).encode())
    except ConnectionError:
        pass  # The caller has gone.
    os._exit(0)  # A framework takes long to shut down.
