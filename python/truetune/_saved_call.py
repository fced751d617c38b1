"""A call in a folder: its pickled code, a file for each block of memory, and a manifest."""

import hashlib
import inspect
import json
import linecache
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from truetune import _arrays, _blocks, _module_state, _pickling
from truetune._argument_text import scalars_in, text_of
from truetune._blocks import Block, Placement
from truetune._call import Call
from truetune._errors import Error
from truetune._program import search_path
from truetune._user_modules import file_digest, is_importable, user_modules

FRAMEWORKS = ("torch", "triton", "cupy", "ml_dtypes")
_FORMAT = 2


@dataclass
class Manifest:
    outline: Call  # Without its code and values, so that reading it loads none.
    blocks: list[Block]
    placements: list[Placement]
    argument_arrays: list[list[int]]
    device: int | None  # Of the arrays that are on a GPU.
    sources: dict[str, list[str]]
    file_digests: dict[str, str]  # Of the user's modules.
    modules: dict[str, _module_state.ModuleState]
    script: str | None
    runs_script_code: bool  # The script defines the function, or an argument such as a callback or a model.
    digest: str
    # A digest of what the function gets besides the values of its input arrays, for the answer that a run keeps.
    # None with a reference or a check, since the run then keeps no answer.
    other_inputs: str | None


def _interpreter() -> str:
    return f"Python {sys.version_info.major}.{sys.version_info.minor}"


def loaded_frameworks() -> list[str]:
    return [name for name in FRAMEWORKS if name in sys.modules]


@dataclass
class _Held:
    """The numbers of the arrays that each part of a call holds, and whether the script has code that is tuned."""

    arguments: list[list[int]]
    function: list[int]
    reference: list[int]
    has_script_code: bool


def _pickle_parts(call: Call, found: _pickling.Found) -> tuple[bytes, _Held]:
    """Each part is tried alone first, so that an error names it."""

    def arrays_of(value: Any, what: str) -> list[int]:
        _pickling.dumps(value, what, found)
        return list(dict.fromkeys(found.last_met))

    found.has_script_code = False
    arguments = [arrays_of(value, f"the argument {name}") for name, value in zip(call.names, call.args, strict=True)]
    function = arrays_of(call.function, "the function")
    has_script_code = found.has_script_code
    held = _Held(arguments, function, arrays_of(call.reference, "the reference"), has_script_code)
    arrays_of(call.check, "the check")
    arrays_of(call.space, "a value of the space")
    return _pickling.dumps(call, "the call", found), held


def _module_of(function: Any) -> str | None:
    return getattr(getattr(function, "func", function), "__module__", None)


def _own_modules(call: Call, files: dict[str, str]) -> set[str]:
    """Those that a worker should not import: it could not, or that would run a script or a test file again."""
    names = {name for name, file in files.items() if not is_importable(name, file) and "." not in name}
    for function in (call.function, call.reference, call.check, call.make_args):
        name = _module_of(function)
        if name is None or name not in files:
            continue
        is_lone_file = "." not in name and not files[name].endswith("__init__.py")
        if is_lone_file or not is_importable(name, files[name]):
            names.add(name)
    return {name for name in names if not files[name].endswith("__init__.py")} - {"__main__", "__mp_main__"}


def _paths_in(value: Any, name: str, depth: int = 3) -> dict[int, str]:
    """What to call the arrays in a container or a module, by their ids."""
    if _arrays.framework_of(value) is not None:
        return {id(value): name}
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module):
        return {id(tensor): f"{name}.{part}" for part, tensor in (*value.named_parameters(), *value.named_buffers())}
    if depth == 0 or not isinstance(value, (dict, list, tuple)):
        return {}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: path for at, item in items for key, path in _paths_in(item, f"{name}[{at!r}]", depth - 1).items()}


def _closure_inputs(call: Call, held: _Held) -> list[int]:
    """If no argument holds an array, the function's own are its inputs.

    One of several may be a copy of another, or a table, which would not follow a change of the rest. A reference
    that has just the same ones shows that they are not.
    """
    if any(held.arguments) or call.make_args is not None or call.is_kernel or call.is_candidate:
        return []
    are_independent = len(held.function) == 1 if call.reference is None else {*held.reference} == {*held.function}
    return held.function if are_independent else []


def _paths_in_closure(function: Any) -> dict[int, str]:
    if not inspect.isfunction(function):
        return {}
    variables = inspect.getclosurevars(function)
    named = {**variables.globals, **variables.nonlocals}
    return {key: path for name, value in named.items() for key, path in _paths_in(value, name).items()}


def _placements(call: Call, found: _pickling.Found, held: _Held) -> list[Placement]:
    placements = [Placement(_arrays.layout_of(array), "a constant") for array in found.arrays]
    if numbers := _closure_inputs(call, held):
        paths = _paths_in_closure(call.function)
        for number in numbers:
            placements[number].name = paths.get(id(found.arrays[number]), f"the function's array {number}")
            placements[number].is_input = True
    for position, numbers in reversed(list(enumerate(held.arguments))):
        name = call.names[position]
        paths = _paths_in(call.args[position], name)
        for count, number in enumerate(numbers):
            unnamed = name if len(numbers) == 1 else f"{name} (its array {count})"
            placements[number].name = paths.get(id(found.arrays[number]), unnamed)
            placements[number].is_input = True
    for gradient, owner in found.gradients.items():
        placements[gradient].name = f"{placements[owner].name}.grad"
        placements[gradient].is_gradient = True
    return placements


def _device_of(arrays: list[Any], placements: list[Placement]) -> int | None:
    devices = {
        _arrays.device_of(array): placement
        for array, placement in zip(arrays, placements, strict=True)
        if placement.layout.on_device
    }
    if len(devices) > 1:
        places = " and ".join(f"{placement.name} is on GPU {device}" for device, placement in devices.items())
        raise Error(f"a call can be tuned on one GPU only, but {places}")
    for device, placement in devices.items():
        _blocks.wait_for_device(placement.layout.framework, device)
    return next(iter(devices), None)


def save(call: Call, folder: Path, *, imports_code: bool = False, moves_to_device: bool = False) -> Manifest:
    """With `imports_code`, modules are not sent but imported. With `moves_to_device`, tensors will be on the GPU."""
    files = user_modules()
    found = _pickling.Found()
    pickles = {}
    failure = None
    by_value = set() if imports_code else _own_modules(call, files)
    # The first is the code as it is now. The second follows later edits, and serves if the first cannot be made.
    for name, modules in (("as-saved", by_value), ("imported", set()))[0 if by_value else 1 :]:
        try:
            with _pickling.modules_by_value(modules):
                pickles[name], held = _pickle_parts(call, found)
        except _pickling.CannotSend as error:
            failure = failure or error
        if name in pickles and len(pickles) == 1:
            imports = sorted(found.modules - set(modules) - {"__main__", None})
    if failure is not None and not pickles:
        raise failure

    placements = _placements(call, found, held)
    device = _device_of(found.arrays, placements)
    blocks, starts = _blocks.group(found.arrays, placements)
    digest = hashlib.sha1(b"".join(pickles.values()) + repr(placements).encode(), usedforsecurity=False)
    keeps_answer = call.reference is None and call.check is None
    other_inputs = hashlib.sha1(usedforsecurity=False)
    if keeps_answer:
        plain = [text_of(value) for value, arrays in zip(call.args, held.arguments, strict=True) if not arrays]
        other_inputs.update(ascii((plain, scalars_in(call.args))).encode())
    for index, (block, start) in enumerate(zip(blocks, starts, strict=True)):
        with open(folder / f"block-{index}", "wb") as file:
            for piece in _blocks.contents(block, start, placements):
                file.write(piece)
                if not imports_code and not call.is_kernel:
                    digest.update(piece)
                if keeps_answer and not block.is_input:
                    other_inputs.update(piece)
    if moves_to_device:
        for placement in placements:
            placement.layout = replace(placement.layout, on_device=placement.layout.framework == "torch")
        for block in blocks:
            block.on_device = block.framework == "torch"

    digests = {file: file_digest(file) for file in sorted(files.values())}
    imported = [] if imports_code else sorted(files.keys() - {"__main__", "__mp_main__"})
    manifest = Manifest(
        outline=call.outline(),
        blocks=blocks,
        placements=placements,
        argument_arrays=held.arguments,
        device=device,
        sources=found.sources,
        file_digests=digests,
        modules={name: _module_state.state_of(name) for name in imported},
        script=files.get("__main__"),
        runs_script_code=held.has_script_code,
        digest=digest.hexdigest(),
        other_inputs=other_inputs.hexdigest() if keeps_answer else None,
    )
    for name, data in pickles.items():
        (folder / f"{name}.pickle").write_bytes(data)
    (folder / "manifest.pickle").write_bytes(pickle.dumps(manifest))
    setting = {"format": _FORMAT, "python": _interpreter(), "path": search_path(), "imports": imports}
    (folder / "setting.json").write_text(json.dumps(setting | {"frameworks": loaded_frameworks()}))
    return manifest


def enter_setting(folder: Path) -> dict[str, Any]:
    """Gives this process the search path of the one that saved the call."""
    try:
        setting: dict[str, Any] = json.loads((folder / "setting.json").read_text())
    except FileNotFoundError:
        raise Error("the saved call is no longer in the cache: run the code that made it again") from None
    if setting["format"] != _FORMAT:
        raise Error("the call was saved by another release: run the code that made it again")
    if setting["python"] != _interpreter():
        raise Error(
            f"the call was saved by {setting['python']}, and this is {_interpreter()}: name that in TUNE_PYTHON"
        )
    sys.path[:] = list(dict.fromkeys([*setting["path"], *sys.path]))
    return setting


class SavedCall:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        enter_setting(folder)
        self.manifest: Manifest = pickle.loads((folder / "manifest.pickle").read_bytes())
        self.edited = [file for file, digest in self.manifest.file_digests.items() if file_digest(file) != digest]
        choices = ["imported", "as-saved"] if self.edited else ["as-saved", "imported"]
        paths = [folder / f"{name}.pickle" for name in choices]
        self._pickle = next(path for path in paths if path.exists()).read_bytes()
        for file, lines in self.manifest.sources.items():
            linecache.cache[file] = (0, None, lines, file)

    def block_file(self, index: int) -> Path:
        return self.folder / f"block-{index}"

    def load(self, array_at: Callable[[int], Any]) -> Call:
        call: Call = _pickling.loads(self._pickle, array_at)
        return call
