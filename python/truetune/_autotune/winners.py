"""Keeps a kernel's winners on disk: a folder for each kernel, software and device, and a file for each key."""

import contextlib
import fcntl
import hashlib
import inspect
import json
import math
import os
import platform
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
import triton

from truetune._autotune.config_space import config_name
from truetune._errors import TuningWarning
from truetune._program import cache_folder
from truetune._space import label_of

if TYPE_CHECKING:
    from truetune._autotune.autotuner import Autotuner

# It changes when the gate comes to ask more of a winner.
_FORMAT = 1


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def _source_of(function: Any) -> str:
    try:
        return inspect.getsource(getattr(function, "func", function))
    except (OSError, TypeError):
        return str(label_of(function))


def _identity(tuner: "Autotuner") -> list[Any]:
    """All that a winner depends on but the key."""
    kernel = tuner.jit_function
    heuristics = [[name, _source_of(function)] for name, function in tuner.heuristics]
    if hasattr(kernel, "cache_key"):
        from triton._C.libtriton import get_cache_invalidating_env_vars

        device = torch.cuda.get_device_properties(torch.cuda.current_device())
        code = [kernel.cache_key, sorted(get_cache_invalidating_env_vars().items())]
        machine = [device.name, device.multi_processor_count]
    else:
        code, machine = [_source_of(kernel.fn)], ["interpreter", platform.machine()]
    hooks = dict.fromkeys(config.pre_hook for config in tuner.configs)
    checks = tuner.checks
    return [
        [_FORMAT, triton.__version__, torch.__version__, *machine],
        [*code, heuristics, [_source_of(hook) for hook in hooks], [config_name(config) for config in tuner.configs]],
        [tuner.keys, _source_of(checks.reference), checks.tolerance, checks.scratch, checks.fixed],
    ]


def _plain_key(key: tuple[Any, ...]) -> list[Any]:
    """Triton tells tensors in a key apart by their identity, which does not outlast the process."""
    return [f"{one.dtype}{list(one.shape)}" if isinstance(one, torch.Tensor) else label_of(one) for one in key]


def _distance(ours: list[Any], theirs: list[Any]) -> float:
    """Sizes are near by their ratio. Anything else, such as a type, must be equal."""
    if len(ours) != len(theirs):
        return math.inf
    distance = 0.0
    for one, other in zip(ours, theirs, strict=True):
        if one == other:
            continue
        if type(one) not in (int, float) or type(other) not in (int, float):
            return math.inf
        distance += abs(math.log1p(abs(one)) - math.log1p(abs(other)))
    return distance


class Winners:
    def __init__(self, tuner: "Autotuner") -> None:
        self._folder = cache_folder("winners") / f"{tuner.base_fn.__name__[:100]}-{_digest(_identity(tuner))}"

    def _file(self, key: tuple[Any, ...]) -> Path:
        return self._folder / f"{_digest(_plain_key(key))}.json"

    @staticmethod
    def _read(file: Path, configs: list[Any]) -> tuple[dict[str, Any], Any] | None:
        """None unless it names one of these configurations. A damaged entry is as good as none."""
        try:
            entry = json.loads(file.read_bytes())
            matches = [config for config in configs if config_name(config) == entry["config"]]
            return ({"key": list(entry["key"]), "warning": entry["warning"]}, matches[0]) if len(matches) == 1 else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def kept(self, key: tuple[Any, ...], configs: list[Any]) -> Any:
        found = self._read(self._file(key), configs)
        if found is None:
            return None
        entry, config = found
        if entry["warning"]:
            warnings.warn(str(entry["warning"]), TuningWarning, stacklevel=5)
        return config

    def nearest(self, key: tuple[Any, ...], configs: list[Any]) -> Any:
        best, least = None, math.inf
        for file in sorted(self._folder.glob("*.json")):
            if (found := self._read(file, configs)) and (
                distance := _distance(_plain_key(key), found[0]["key"])
            ) < least:
                best, least = found[1], distance
        return best

    def keep(self, key: tuple[Any, ...], config: Any, warning: str | None) -> None:
        entry = {"key": _plain_key(key), "config": config_name(config), "warning": warning}
        with tempfile.NamedTemporaryFile("w", dir=self._folder, suffix=".part", delete=False) as draft:
            json.dump(entry, draft)
        os.chmod(draft.name, 0o644)
        os.replace(draft.name, self._file(key))

    @contextlib.contextmanager
    def turn_for(self, key: tuple[Any, ...]) -> Iterator[None]:
        """Of the ranks that meet a key together one tunes, and the others take its winner."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with open(self._file(key).with_suffix(".lock"), "w") as lock:
            # Some network file systems have no locks. Each rank then tunes for itself.
            with contextlib.suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield
