"""Makes a module that a worker imports agree with the caller's copy of it, which may have changed since."""

import hashlib
import sys
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from truetune._errors import Error


@dataclass
class ModuleState:
    settings: dict[str, Any]  # Its public numbers, texts and switches.
    code: dict[str, str]  # A digest of each function and method.


def _code_text(value: Any) -> str:
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, [_code_text(constant) for constant in value.co_consts]))
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)


def _functions(members: dict[str, Any], module: str, prefix: str = "") -> dict[str, str]:
    digests = {}
    for name, value in members.items():
        if type(value) is FunctionType:
            digests[prefix + name] = hashlib.sha256(_code_text(value.__code__).encode()).hexdigest()
        elif not prefix and issubclass(type(value), type) and value.__module__ == module:
            digests |= _functions(dict(vars(value)), module, f"{name}.")
    return digests


def state_of(name: str) -> ModuleState:
    members = dict(vars(sys.modules[name]))
    plain = (bool, int, float, str, type(None))
    settings = {key: value for key, value in members.items() if type(value) in plain and not key.startswith("_")}
    # pytest has rewritten the assertions of a test's module.
    return ModuleState(settings, {} if "@pytest_ar" in members else _functions(members, name))


_adopted: set[str] = set()


def adopt(states: dict[str, ModuleState]) -> None:
    """For those that this process has imported. Raises Error if their code is not the caller's."""
    for name, theirs in states.items():
        if name not in sys.modules or name in _adopted:
            continue
        ours = state_of(name)
        for function, digest in theirs.code.items():
            if ours.code.get(function, digest) != digest:
                raise Error(
                    f"{name}.{function} is not what its file now holds, and workers import that file: "
                    "reload the module, or undo the patch"
                )
        vars(sys.modules[name]).update({key: value for key, value in theirs.settings.items() if key in ours.settings})
        _adopted.add(name)
