"""Imports what all workers need, once, in the process that they are forked from."""

import contextlib
import gc
import importlib
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path

_THREAD_EXIT_S = 0.05


def _warm_up_triton() -> None:
    """Each worker would hash Triton's files and ask ptxas for its version before it looks into Triton's cache."""
    with contextlib.suppress(Exception):  # It only saves time, and these are no public functions.
        importlib.import_module("triton.runtime.cache").triton_key()
        importlib.import_module("triton.backends.nvidia.driver").libcuda_dirs()
        importlib.import_module("triton.backends.nvidia.compiler").get_ptxas_version(90)


def import_frameworks(names: Iterable[str]) -> None:
    """These are known to leave no thread and to touch no device."""
    for name in names:
        if name in sys.modules:
            continue
        importlib.import_module(name)
        if name == "triton":
            _warm_up_triton()
    gc.freeze()


def _threads() -> int:
    return len(os.listdir("/proc/self/task"))


def _has_opened_gpu() -> bool:
    return any(str(link.resolve()).startswith("/dev/nvidia") for link in Path("/proc/self/fd").iterdir())


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _imports_cleanly(names: list[str]) -> bool:
    """Tries it in a copy of this process."""
    child = os.fork()
    if child != 0:
        return os.waitpid(child, 0)[1] == 0
    is_clean = False
    try:
        for name in names:
            importlib.import_module(name)
        if not _has_children() and not _has_opened_gpu():
            # A BLAS ends its threads before a fork.
            if (idle := os.fork()) == 0:
                os._exit(0)
            os.waitpid(idle, 0)
            if _threads() > 1:
                time.sleep(_THREAD_EXIT_S)
            is_clean = _threads() == 1
    finally:
        os._exit(0 if is_clean else 1)


def import_if_clean(names: Iterable[str]) -> None:
    """A module that starts a thread or touches a GPU is left for each worker to import."""
    missing = [name for name in names if name not in sys.modules]
    own = [name for name in missing if name.split(".")[0] in (*sys.stdlib_module_names, "truetune")]
    others = [name for name in missing if name not in own]
    for name in own + (others if others and _imports_cleanly(others) else []):
        with contextlib.suppress(ImportError):  # The worker that needs it reports that.
            importlib.import_module(name)
    gc.freeze()
