"""Makes a call of two files in KernelBench's convention."""

import importlib.util
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from truetune._call import Call
from truetune._errors import Error
from truetune._torch_settings import TorchSettings
from truetune._user_modules import user_modules
from truetune._worker import failures, returned
from truetune._worker.seeding import LAUNCH_SEED, seed_existing_generators, seed_generators

IMPLEMENTATIONS = ["reference", "candidate"]

# Two calls of a model differ by more than this share if it keeps state, and not only by the order of its sums.
_STATE_SHARE = 1e-4

_modules: dict[str, ModuleType] = {}
_built: dict[str, tuple[Any, "_State"]] = {}


def _module_of(file: str, name: str, beside: ModuleType | None = None) -> ModuleType:
    """It starts with the globals of `beside`. The modules next to it are its own, whatever their names."""
    if name in _modules:
        return _modules[name]
    sys.dont_write_bytecode = True
    if beside is not None:
        theirs = os.path.dirname(beside.__file__ or "")
        sys.path.remove(theirs)
        for other, path in user_modules().items():
            if path.startswith(theirs + os.sep) and other != beside.__name__:
                del sys.modules[other]
    sys.path.insert(0, os.path.dirname(file))
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, file))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if beside is not None:
        shared = {key: value for key, value in vars(beside).items() if not key.startswith(("__", "ModelNew"))}
        vars(module).update(shared)
    spec.loader.exec_module(module)
    _modules[name] = module
    return module


class _State:
    """A model's attributes and buffers as they are now."""

    def __init__(self, model: Any) -> None:
        import torch

        holders = [holder for module in model.modules() for holder in (vars(module), module._buffers)]
        self._holders = [(holder, dict(holder)) for holder in holders]
        values = [(name, value) for holder in holders for name, value in holder.items()]
        self._lists = [(value, list(value)) for _, value in values if type(value) is list]
        # An expanded tensor cannot be written, so it cannot change.
        tensors = [value for _, value in values if isinstance(value, torch.Tensor) and 0 not in value.stride()]
        self._tensors = [(tensor, tensor.clone()) for tensor in tensors]

    def restore(self) -> None:
        for holder, items in self._holders:
            holder.clear()
            holder.update(items)
        for values, earlier in self._lists:
            values[:] = earlier
        for tensor, earlier in self._tensors:
            tensor.copy_(earlier)


class Model:
    """Builds a model when it is first needed, in the worker that runs it.

    If the reference's output depends on its earlier calls, a launch is two calls from the state that the model
    was built with. Otherwise a model is left as it is, with any answer that it has remembered.
    """

    def __init__(self, model_file: str, file: str, name: str, init_inputs: list[Any], on_gpu: bool) -> None:
        self._model_file = model_file
        self._file = file
        self._name = name
        self._init_inputs = init_inputs
        self._on_gpu = on_gpu

    def set_up(self, keeps_state: bool) -> None:
        # Building a large model takes seconds, so a worker does it once.
        if self._name not in _built:
            model = self._build()
            _built[self._name] = model, _State(model)
        self._model, self._state = _built[self._name]
        self._keeps_state = keeps_state
        self.reset()

    def _build(self) -> Any:
        # As in KernelBench, a candidate may use the names of the reference's file.
        module = _module_of(self._file, f"checked_{self._name}", _module_of(self._model_file, "checked_Model"))
        if not hasattr(module, self._name):
            raise failures.Wrong(f"{os.path.basename(self._file)} has no class {self._name}")
        seed_generators(LAUNCH_SEED)
        model = getattr(module, self._name)(*self._init_inputs)
        return model.cuda() if self._on_gpu else model

    def reset(self) -> None:
        if self._keeps_state:
            self._state.restore()

    def __call__(self, *args: Any) -> Any:
        if not self._keeps_state:
            return self._model(*args)
        return {"first call": _copies(self._model(*args)), "second call": self._model(*args)}


def _copies(result: Any) -> list[Any]:
    """A result may be the state that the next call changes."""
    return [leaf.clone() if hasattr(leaf, "clone") else leaf for leaf in returned.leaves(result).values()]


def habits_of(call: Call) -> tuple[bool, bool]:
    """Whether the reference, which is set up, keeps state, and whether it draws random numbers."""
    import torch

    model: Any = call.reference
    generators = (torch.default_generator, *torch.cuda.default_generators)
    model._state.restore()
    results = []
    for _ in range(2):
        seed_existing_generators()
        seeded = [generator.get_state() for generator in generators]
        results.append(_copies(model(*_copies(call.args))))
    draws = not all(torch.equal(one.get_state(), state) for one, state in zip(generators, seeded, strict=True))
    return any(_differ(*pair) for pair in zip(*results, strict=True)), draws


def _differ(first: Any, second: Any) -> bool:
    import torch

    first, second = torch.as_tensor(first), torch.as_tensor(second)
    if torch.equal(first, second):
        return False
    first, second = first.float().nan_to_num(0, 0, 0), second.float().nan_to_num(0, 0, 0)
    return bool(first.shape != second.shape or (first - second).norm() > _STATE_SHARE * first.norm())


class Implementations:
    """The function whose one parameter chooses between the two models."""

    def __init__(self, reference: Model, candidate: Model) -> None:
        self._models = dict(zip(IMPLEMENTATIONS, (reference, candidate), strict=True))

    def configured(self, implementation: str) -> Model:
        return self._models[implementation]

    def __call__(self, *args: Any, implementation: str) -> Any:
        return self._models[implementation](*args)


def call_for(candidate: str, model: str, seed: int, on_gpu: bool) -> Call:
    import torch

    try:
        module = _module_of(model, "checked_Model")
        missing = [name for name in ("Model", "get_inputs", "get_init_inputs") if not hasattr(module, name)]
        if missing:
            raise Error(f"it has no {' and no '.join(missing)}")
        seed_generators(LAUNCH_SEED)
        init_inputs = list(module.get_init_inputs())
        seed_generators(LAUNCH_SEED + 1 + seed)
        args = tuple(module.get_inputs())
    except Exception as error:
        raise Error(f"{model} cannot be the reference: {failures.reason_of(error)}") from error
    torch.set_grad_enabled(False)
    reference = Model(model, model, "Model", init_inputs, on_gpu)
    function = Implementations(reference, Model(model, candidate, "ModelNew", init_inputs, on_gpu))
    names = [f"input {index}" for index in range(len(args))]
    return Call(function, reference, args, names, is_candidate=True, torch_settings=TorchSettings.of_caller())
