"""What several test files use."""

import importlib.util
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

# Without a budget, a search ends once it has tried its whole space.
QUICK = {"trials": 100, "finals": "0.5s"}

HAS_GPU = shutil.which("nvidia-smi") is not None
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"{module} is not installed")


def outcomes(result, parameter="way"):
    """The status and the reason of each value."""
    return {trial["config"][parameter]: f"{trial['status']}: {trial['reason']}" for trial in result.trials}


def write(name, text):
    Path(name).write_text(textwrap.dedent(text))


def run(*words, status=0, **options):
    """With a status of None, any will do."""
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False, **options)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def python(*words, **options):
    return run(sys.executable, *words, **options)
