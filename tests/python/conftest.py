"""Gives each test folders of its own, and the package of the build that TUNE_BUILD names."""

import os
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("TUNE_BUILD", Path(__file__).parents[2] / "build")).absolute()
sys.path.insert(0, str(BUILD / "lib" / "python"))


@pytest.fixture(autouse=True)
def _sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUNE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TUNE_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("TUNE_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "lib" / "python"), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
