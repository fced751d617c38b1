"""Describes a call's arguments in texts that stay the same from run to run."""

import numbers
import re
import reprlib
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from truetune import _arrays


class _WholeRepr(reprlib.Repr):
    """Unlike `repr`, it sorts sets, whose order differs between processes."""

    def __init__(self) -> None:
        super().__init__()
        self.maxtuple = self.maxlist = self.maxarray = self.maxdeque = sys.maxsize
        self.maxdict = self.maxset = self.maxfrozenset = sys.maxsize
        self.maxstring = self.maxlong = self.maxother = sys.maxsize


def text_of(value: Any) -> str:
    """Its repr without addresses."""
    return re.sub(r" at 0x[0-9a-f]+", "", _WholeRepr().repr(value))


def scalars_in(value: Any, depth: int = 4) -> Any:
    """The numbers and texts in containers and plain objects. Arrays are left out, and so is code, such as a model."""
    if _arrays.framework_of(value) is not None or callable(value) or isinstance(value, ModuleType):
        return None
    if isinstance(value, (numbers.Number, str, bytes, set, frozenset)):
        return text_of(value)
    if depth == 0:
        return None
    if isinstance(value, (list, tuple)):
        return [scalars_in(item, depth - 1) for item in value]
    members = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    return {text_of(name): scalars_in(member, depth - 1) for name, member in members.items()}
