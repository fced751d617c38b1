"""Makes a call of two files in KernelBench's convention."""

import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from truetune._call import Call
from truetune._errors import Error
from truetune._torch_settings import TorchSettings
from truetune._worker import failures
from truetune._worker.seeding import LAUNCH_SEED, seed_generators

IMPLEMENTATIONS = ["reference", "candidate"]

_built: dict[str, tuple[Any, list[Any]]] = {}  # Each model with its state at the start.


def _module_of(file: str, name: str, beside: ModuleType | None = None) -> ModuleType:
    """It starts with the globals of `beside`."""
    if name in sys.modules:
        return sys.modules[name]
    sys.dont_write_bytecode = True
    sys.path.append(os.path.dirname(file))
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, file))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if beside is not None:
        vars(module).update({key: value for key, value in vars(beside).items() if not key.startswith("__")})
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _state_of(model: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Where its tensors are kept, other than its parameters."""
    import torch

    for module in model.modules():
        for holder in (module._buffers, vars(module)):
            yield from ((holder, name) for name, value in holder.items() if isinstance(value, torch.Tensor))


class Model:
    """Builds a model when it is first needed, in the worker that runs it.

    Each call starts from the tensors that the model was built with, so a running mean or a hidden state does no
    harm. Anything else that it keeps stays, and so does a remembered answer.
    """

    def __init__(self, model_file: str, file: str, name: str, init_inputs: list[Any], on_gpu: bool) -> None:
        self._model_file = model_file
        self._file = file
        self._name = name
        self._init_inputs = init_inputs
        self._on_gpu = on_gpu

    def set_up(self) -> None:
        # Building a large model takes seconds, so a worker does it once.
        if self._name not in _built:
            _built[self._name] = self._build()
        self._model, self._state = _built[self._name]
        self.reset()

    def _build(self) -> tuple[Any, list[Any]]:
        # As in KernelBench, a candidate may use the names of the reference's file.
        module = _module_of(self._file, f"checked_{self._name}", _module_of(self._model_file, "checked_Model"))
        if not hasattr(module, self._name):
            raise failures.Wrong(f"{os.path.basename(self._file)} has no class {self._name}")
        seed_generators(LAUNCH_SEED)
        model = getattr(module, self._name)(*self._init_inputs)
        if self._on_gpu:
            model = model.cuda()
        return model, [(holder, name, holder[name], holder[name].clone()) for holder, name in _state_of(model)]

    def reset(self) -> None:
        for holder, name, tensor, values in self._state:
            holder[name] = tensor
            # An expanded tensor cannot be written, so it cannot have changed.
            if 0 not in tensor.stride():
                tensor.copy_(values)

    def __call__(self, *args: Any) -> Any:
        return self._model(*args)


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
