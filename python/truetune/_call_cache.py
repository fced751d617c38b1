"""Keeps the calls that `tune` has saved, so that `tune bench` and `tune explain` can make them again."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from truetune._program import cache_folder

_MOST_BYTES = 4 << 30
_MOST_CALLS = 200


@contextlib.contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _prune(root: Path) -> None:
    """Deletes the oldest that are not in use."""
    entries = []
    for folder in root.iterdir():
        with contextlib.suppress(OSError):  # Another process prunes too.
            size = sum(file.stat().st_size for file in folder.rglob("*"))
            entries.append((folder.stat().st_mtime, size, folder))
    total = 0
    for count, (_, size, folder) in enumerate(sorted(entries, reverse=True)):
        total += size
        if count > 0 and (total > _MOST_BYTES or count >= _MOST_CALLS):
            with contextlib.suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(folder)


@contextlib.contextmanager
def new_folder(keeps: bool) -> Iterator[Path]:
    """One that only its owner may enter, and that is not pruned while it is in use."""
    root = cache_folder("calls")
    root.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="", dir=root))
    try:
        with _locked(folder, fcntl.LOCK_SH):
            yield folder
    finally:
        if not keeps or not any(folder.rglob("*.toml")):
            shutil.rmtree(folder, ignore_errors=True)
        _prune(root)
