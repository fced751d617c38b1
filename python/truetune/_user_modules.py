"""Tells the user's own modules from those that are installed."""

import functools
import hashlib
import importlib.metadata
import os
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from truetune._program import search_path


@functools.cache
def _installed_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return tuple(os.path.join(os.path.abspath(folder), "") for folder in folders)


def _is_in_installed_folder(path: str) -> bool:
    return path.startswith(_installed_folders()) or "/site-packages/" in path


@functools.cache
def _files_installed_into(folder: str) -> set[str]:
    """What `pip install --target` has put there, perhaps beside the user's own files."""
    if _is_in_installed_folder(os.path.join(folder, "")):
        return set()
    # A source tree's egg-info lists files too, but it has no RECORD.
    packages = [one for one in importlib.metadata.distributions(path=[folder]) if one.read_text("RECORD")]
    return {os.path.abspath(file.locate()) for package in packages for file in package.files or []}


def user_modules() -> dict[str, str]:
    """The file of each one that is loaded, by its name."""
    installed = {file for folder in search_path() for file in _files_installed_into(folder)}
    files = {}
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would load it.
        file = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, ModuleType) else None
        if not isinstance(file, str) or not file.endswith(".py") or name.split(".")[0] == "truetune":
            continue
        path = os.path.abspath(file)
        if not _is_in_installed_folder(path) and path not in installed and os.path.isfile(path):
            files[name] = path
    return files


def is_importable(name: str, file: str) -> bool:
    """Whether a fresh interpreter with the same search path would find that file under that name."""
    stems = [Path(folder, *name.split(".")) for folder in search_path()]
    return any(file in (f"{stem}.py", str(stem / "__init__.py")) for stem in stems)


def file_digest(path: str) -> str:
    """Empty for a file that is gone."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:
        return ""
