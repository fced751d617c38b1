"""Translates between a space of Python values and the plain values that the program searches."""

import json
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

from truetune._errors import Error

Plain = bool | int | float | str

# The program has its own meaning for these.
_RESERVED = ("backend", "variant", "arguments")
_MOST_VALUES = 65535


def label_of(value: Any) -> Plain:
    """A number or text as it is, and anything else by a name that is the same in every run."""
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and math.isfinite(value):
        return float(value)
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) else re.sub(r" at 0x[0-9a-f]+", "", str(value))[:200]


class Space:
    def __init__(self, lists: Mapping[str, Iterable[Any]] | None = None) -> None:
        self.labels: dict[str, list[Plain]] = {}
        self._names: dict[str, str] = {}
        self._values: dict[tuple[str, str], Any] = {}
        for name, values in (lists or {}).items():
            self._add(name, values)

    def _add(self, name: str, values: Iterable[Any]) -> None:
        if not isinstance(name, str) or not name.isidentifier():
            raise Error(f"a parameter's name must be one that a function can take, not {name!r}")
        if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
            raise Error(f"the parameter {name} needs a list of values, not {values!r}")
        key = self.key_of(name)
        self._names[key] = name
        labels = self.labels[key] = []
        for value in values:
            label = self._free_label(key, value)
            if label is not None:
                labels.append(label)
                self._values[key, json.dumps(label)] = value
            if len(labels) > _MOST_VALUES:
                raise Error(f"the parameter {name} has more than {_MOST_VALUES} values")
        if not labels:
            raise Error(f"the parameter {name} has no value")

    def _free_label(self, key: str, value: Any) -> Plain | None:
        """None for a value that the parameter has already."""
        label = first = label_of(value)
        number = 1
        while (key, json.dumps(label)) in self._values:
            if _is_same(self._values[key, json.dumps(label)], value):
                return None
            number += 1
            label = f"{first} #{number}"
        return label

    @staticmethod
    def key_of(name: str) -> str:
        return name + "_" if name in _RESERVED else name

    def plain(self, values: Mapping[str, Any]) -> dict[str, Plain]:
        """The labels of a configuration."""
        labels = {}
        for name, value in values.items():
            key = self.key_of(name)
            labels[key] = next(one for one in self.labels[key] if _is_same(self._values[key, json.dumps(one)], value))
        return labels

    def with_names(self, config: Mapping[str, Plain]) -> dict[str, Plain]:
        """A parameter whose name the program has reserved gets that name back."""
        renamed = {self._names[key]: label for key, label in config.items() if key in self._names}
        return {key: label for key, label in config.items() if key not in self._names} | renamed

    def values(self, labels: Mapping[str, Plain]) -> dict[str, Any]:
        """The configuration of those labels. A label that it does not know is its own value."""
        return {self._names.get(key, key): self._values.get((key, json.dumps(one)), one) for key, one in labels.items()}


def _is_same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    is_simple = isinstance(one, (numbers.Number, str, tuple, list))
    return is_simple and type(one) is type(other) and repr(one) == repr(other)
