"""Pickles code with cloudpickle. Arrays are left out, and what cloudpickle cannot send gets a reducer."""

import contextlib
import functools
import io
import linecache
import marshal
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from truetune import _arrays, _triton_pickling
from truetune._errors import Error

_registry_lock = threading.Lock()


class Found:
    """What pickling has met, in all the pickles of one call."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self.modules: set[str] = set()  # That the pickles may import.
        self.sources: dict[str, list[str]] = {}  # The lines of code that is in no file, such as a notebook's cells.
        self.last_met: list[int] = []  # The arrays of the last pickle.
        self.has_script_code = False  # A function or class that the running script defines.
        self.gradients: dict[int, int] = {}  # The tensor that each one belongs to.
        self._numbers: dict[int, int] = {}
        self._originals: list[Any] = []  # They keep their ids.

    def number_of(self, array: Any) -> int:
        if id(array) not in self._numbers:
            _arrays.layout_of(array)
            self._numbers[id(array)] = len(self.arrays)
            self._originals.append(array)
            is_lazy = _arrays.framework_of(array) == "torch" and (array.is_conj() or array.is_neg())
            self.arrays.append(array.resolve_conj().resolve_neg() if is_lazy else array)
        self.last_met.append(self._numbers[id(array)])
        return self._numbers[id(array)]

    def attributes_of(self, number: int) -> dict[str, Any]:
        """What a tensor holds beside its values."""
        tensor = self._originals[number]
        if _arrays.framework_of(tensor) != "torch":
            return {}
        if not tensor.is_leaf or tensor.grad is None:
            return dict(vars(tensor))
        self.gradients[self.number_of(tensor.grad)] = number
        return {**vars(tensor), "grad": tensor.grad}


def _with_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, found: Found) -> None:
        super().__init__(file)
        self._found = found

    def persistent_id(self, value: Any) -> int | None:
        return None if _arrays.framework_of(value) is None else self._found.number_of(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # cloudpickle would drop its file's name, which tracebacks and Triton need.
            return marshal.loads, (marshal.dumps(value, 2),)
        if isinstance(value, ModuleType):
            self._found.modules.add(value.__name__)
        if isinstance(value, (type, FunctionType)) and value.__module__ == "__main__":
            self._found.has_script_code = True
        if isinstance(value, FunctionType):
            self._note_source(value)
        if isinstance(value, functools._lru_cache_wrapper) and _is_sent_by_value(value.__module__):
            return _with_cache, (value.__wrapped__, value.cache_parameters())
        reduced = _triton_pickling.reduce(value) or super().reducer_override(value)
        if reduced is NotImplemented and isinstance(value, (type, FunctionType)):
            self._found.modules.add(value.__module__)
        return reduced

    def _note_source(self, function: FunctionType) -> None:
        if hasattr(function, "_torchdynamo_orig_callable") and function.__code__.co_name == "compile_wrapper":
            raise Error("it holds a result of torch.compile: call torch.compile within the function")
        file = function.__code__.co_filename
        if file not in self._found.sources and not os.path.isfile(file) and (lines := linecache.getlines(file)):
            self._found.sources[file] = lines


def _is_sent_by_value(module: str) -> bool:
    return module == "__main__" or module not in sys.modules or module in cloudpickle.list_registry_pickle_by_value()


@contextlib.contextmanager
def modules_by_value(names: Iterable[str]) -> Iterator[None]:
    """Within it, the functions and classes of these modules travel whole, as those of a script do."""
    with _registry_lock:
        added = [sys.modules[name] for name in set(names) - cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


class CannotSend(Error):
    pass


def dumps(value: Any, what: str, found: Found) -> bytes:
    file = io.BytesIO()
    found.last_met = []
    try:
        pickler = _Pickler(file, found)
        pickler.dump(value)
        # Further pickles follow, with the attributes of its tensors. Those may hold tensors, so the list grows.
        done = set()
        for number in found.last_met:
            if number not in done:
                done.add(number)
                if attributes := found.attributes_of(number):
                    pickler.dump((number, attributes))
    except Exception as error:
        raise CannotSend(f"{what} cannot be sent to a worker: {error}") from error
    return file.getvalue()


def loads(data: bytes, array_at: Callable[[int], Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return array_at(number)

    file = io.BytesIO(data)
    unpickler = Unpickler(file)
    value = unpickler.load()
    while file.tell() < len(data):
        number, attributes = unpickler.load()
        for name, attribute in attributes.items():
            setattr(array_at(number), name, attribute)
    return value
