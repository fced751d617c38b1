"""Finds the `tune` program and the folders that it shares with this package."""

import functools
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from truetune._errors import Error


@functools.cache
def prefix() -> Path:
    """The folder that holds bin/tune: the package itself in a wheel, an installation, or a checkout's build."""
    package = Path(os.path.abspath(__file__)).parent
    for folder in (package, package.parent.parent.parent, package.parent.parent / "build"):
        if (folder / "bin" / "tune").is_file():
            return folder
    raise Error(f"the package in {package} has no tune program: install the wheel, or build the checkout")


def program() -> Path:
    return prefix() / "bin" / "tune"


def worker_program() -> Path:
    return prefix() / "lib" / "truetune" / "worker" / "python-worker"


def cache_folder(name: str) -> Path:
    if root := os.environ.get("TUNE_CACHE_DIR"):
        return Path(root).absolute() / name
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "truetune" / name


def search_path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path if isinstance(folder, str)]


def interpreter_variables() -> dict[str, str]:
    """They tell the program which Python to start, and where that has NVIDIA's packages."""
    return {"TUNE_PYTHON": sys.executable, "TUNE_PYTHON_PATH": ":".join(search_path())}


def become_program(arguments: list[str], environment: dict[str, str]) -> NoReturn:
    # Python ignores these two, and a program inherits that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(program(), [str(program()), *arguments], environment)


def main() -> NoReturn:
    """The wheel's `tune` command."""
    become_program(sys.argv[1:], {**interpreter_variables(), **os.environ})
