"""The three ways to define a problem: a call that the package has saved, names in a config file, and `tune check`."""

import abc
import ast
import importlib
import importlib.util
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from truetune import _saved_call
from truetune._call import Call, argument_names, as_list
from truetune._errors import Error
from truetune._saved_call import FRAMEWORKS, SavedCall
from truetune._torch_settings import TorchSettings
from truetune._worker import failures, kernelbench
from truetune._worker.loading import LoadedCall
from truetune._worker.preloading import import_frameworks, import_if_clean
from truetune._worker.seeding import seed_existing_generators, seed_generators

_MOST_SOURCE_BYTES = 16 << 20


class Definition(abc.ABC):
    @abc.abstractmethod
    def preload(self) -> None:
        """Imports what every worker needs."""

    @abc.abstractmethod
    def generate(self, folder: Path, seed: int, sizes: dict[str, Any], has_gpu: bool) -> None:
        """Saves the call with the arguments of that seed."""

    def stale_script(self) -> str | None:
        """The script that holds tuned code, if it has changed since that was saved."""
        return None

    def files(self, saved: SavedCall) -> tuple[list[str], list[str]]:
        """Those of its code, and those that identify the problem."""
        return [file for file in saved.manifest.file_digests if Path(file).is_file()], []


def _save_with_new_arguments(call: Call, folder: Path, seed: int, sizes: dict[str, Any], imports_code: bool) -> None:
    assert call.make_args is not None
    seed_generators(seed)
    try:
        made = call.make_args(**sizes)
    except Exception as error:
        raise Error(f"making the arguments failed: {failures.reason_of(error)}") from error
    call.args = tuple(made) if isinstance(made, (tuple, list)) else (made,)
    call.names = argument_names(call.function, len(call.args))
    call.make_args = None
    call.torch_settings = TorchSettings.of_caller()
    _saved_call.save(call, folder, imports_code=imports_code)


def _frameworks_named_in(file: str | Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(Path(file).read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return []  # Importing it says what is wrong.
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    named = {module.split(".")[0] for module in modules}
    return [name for name in FRAMEWORKS if name in named and importlib.util.find_spec(name)]


class _Saved(Definition):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def preload(self) -> None:
        setting = _saved_call.enter_setting(self._folder)
        import_frameworks(setting["frameworks"])
        import_if_clean(setting["imports"])

    def generate(self, folder: Path, seed: int, sizes: dict[str, Any], has_gpu: bool) -> None:
        loaded = LoadedCall(SavedCall(self._folder), addresses=[])
        _save_with_new_arguments(loaded.call, folder, seed, sizes, imports_code=False)

    def stale_script(self) -> str | None:
        saved = SavedCall(self._folder)
        script = saved.manifest.script
        is_edited = script is not None and script in saved.edited and Path(script).exists()
        return script if is_edited and saved.manifest.runs_script_code else None

    def files(self, saved: SavedCall) -> tuple[list[str], list[str]]:
        return super().files(saved if saved.folder == self._folder else SavedCall(self._folder))


class _Named(Definition):
    def __init__(self, folder: Path, keys: dict[str, Any]) -> None:
        self._keys = keys
        for key in ("function", "args"):
            if key not in keys:
                raise Error(f'[problem] needs {key} = "module:function"')
        self._names: dict[str, tuple[str, str]] = {
            key: self._split(key) for key in ("function", "args", "reference", "check") if key in keys
        }
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        # Python would take a file that was edited within a second of its cached code, at the same size, for that.
        sys.dont_write_bytecode = True

    def _split(self, key: str) -> tuple[str, str]:
        module, colon, name = str(self._keys[key]).partition(":")
        if not colon or not module or not name:
            raise Error(f'{key} must be "module:function", not {self._keys[key]!r}')
        return module.removesuffix(".py").replace("/", "."), name

    def _find(self, key: str) -> Callable[..., Any]:
        module, name = self._names[key]
        try:
            found: Callable[..., Any] = operator.attrgetter(name)(importlib.import_module(module))
        except Exception as error:
            raise Error(f"the {key} {self._keys[key]} cannot be loaded: {failures.reason_of(error)}") from error
        return found

    def preload(self) -> None:
        modules = sorted({module for module, _ in self._names.values()})
        for module in modules:
            spec = importlib.util.find_spec(module.split(".")[0])
            if spec is not None and spec.origin is not None:
                import_frameworks(_frameworks_named_in(spec.origin))
        seed_existing_generators()  # A module may draw a table as it is imported.
        import_if_clean(modules)

    def generate(self, folder: Path, seed: int, sizes: dict[str, Any], has_gpu: bool) -> None:
        reference = self._find("reference") if "reference" in self._names else None
        call = Call(self._find("function"), reference, make_args=self._find("args"))
        call.check = self._find("check") if "check" in self._names else None
        for key in ("outputs", "updated", "scratch", "fixed"):
            setattr(call, key, as_list(self._keys.get(key)))
        _save_with_new_arguments(call, folder, seed, sizes, imports_code=True)


def _require_source(file: str) -> None:
    """A file that cannot be read says nothing of the model in it, so it is bad input and gets no verdict."""
    try:
        with open(file, "rb") as opened:
            source = opened.read(_MOST_SOURCE_BYTES + 1)
    except OSError as error:
        raise Error(f"cannot read {file}: {error.strerror}") from error
    if len(source) > _MOST_SOURCE_BYTES:
        raise Error(f"{file} is larger than the limit of {_MOST_SOURCE_BYTES >> 20} MiB")
    if b"\0" in source:
        raise Error(f"{file} is binary or UTF-16, which Python cannot read; save it as UTF-8")


class Checked(Definition):
    def __init__(self, candidate: str, model: str) -> None:
        self._candidate = candidate
        self._model = model

    def preload(self) -> None:
        _require_source(self._model)
        _require_source(self._candidate)
        if importlib.util.find_spec("torch") is None:
            raise Error(f"tune check needs PyTorch, which {sys.executable} does not have")
        import_frameworks(["torch", *_frameworks_named_in(self._model), *_frameworks_named_in(self._candidate)])

    def generate(self, folder: Path, seed: int, sizes: dict[str, Any], has_gpu: bool) -> None:
        on_gpu = has_gpu and sys.modules["torch"].version.cuda is not None
        call = kernelbench.call_for(self._candidate, self._model, seed, on_gpu)
        _saved_call.save(call, folder, imports_code=True, moves_to_device=on_gpu)

    def files(self, saved: SavedCall) -> tuple[list[str], list[str]]:
        return [self._candidate], [self._model]


def definition_of(folder: Path, keys: dict[str, Any], constants: dict[str, Any]) -> Definition:
    if constants["candidate"]:
        return Checked(constants["candidate"], constants["model"])
    return _Saved(folder) if keys.get("saved") else _Named(folder, keys)
