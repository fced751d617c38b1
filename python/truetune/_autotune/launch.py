"""A Triton kernel's launch as a function, for the workers."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from truetune._autotune.address_tables import with_addresses


class _CompilingDriver:
    """All that Triton asks of a driver to compile. With it, a builder needs no GPU."""

    def __init__(self, capability: int) -> None:
        self._capability = capability

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", self._capability, 32)


@dataclass
class KernelLaunch:
    """It takes the kernel's arguments in one list: the positional ones, and then those that had keywords."""

    kernel: Any
    names: list[str]
    positional: int
    options: dict[str, Any]  # The call's keywords that are no arguments.
    configs: list[Any]
    parameters: list[dict[str, Any]]  # Of each configuration, as the search sees them.
    grids: list[Any]  # Likewise.

    def configured(self, **parameters: Any) -> "ConfiguredLaunch":
        return ConfiguredLaunch(self, self.parameters.index(parameters))

    def __call__(self, *args: Any, **parameters: Any) -> None:
        self.configured(**parameters)(*args)


class ConfiguredLaunch:
    def __init__(self, launch: KernelLaunch, index: int) -> None:
        self._launch = launch
        self._hook = launch.configs[index].pre_hook
        self._keywords = {**launch.options, **launch.configs[index].all_kwargs(), "grid": launch.grids[index]}
        self._run: Callable[[], Any] | None = None

    def _bind(self, args: tuple[Any, ...], warmup: bool) -> Callable[[], Any]:
        launch = self._launch
        args = with_addresses(args)
        self._named = {**dict(zip(launch.names, args, strict=True)), **self._keywords}
        keywords = {name: self._named[name] for name in launch.names[launch.positional :]}
        return functools.partial(
            launch.kernel.run, *args[: launch.positional], **keywords, **self._keywords, warmup=warmup
        )

    def __call__(self, *args: Any, warmup: bool = False) -> None:
        """Every call has the arguments of the first."""
        if self._run is None:
            self._run = self._bind(args, warmup)
        if self._hook is not None:
            self._hook(self._named)
        self._run()

    def compile(self, args: tuple[Any, ...], capability: int) -> None:
        from triton.runtime import driver

        driver.set_active(_CompilingDriver(capability))
        self(*args, warmup=True)


@dataclass
class KernelReference:
    """Gives a reference the arguments that it asks for by name, or else the launch's positional ones."""

    function: Callable[..., Any]
    names: list[str]
    positional: int

    def __call__(self, *args: Any) -> Any:
        args = with_addresses(args)
        parameters = inspect.signature(self.function).parameters.values()
        named = dict(zip(self.names, args, strict=True))
        single = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        takes_rest = any(one.kind == one.VAR_KEYWORD for one in parameters)
        takes_list = any(one.kind in (one.VAR_POSITIONAL, one.POSITIONAL_ONLY) for one in parameters)
        wanted = {one.name for one in single}
        if not takes_list and all(one.name in named or one.default is not one.empty for one in single):
            return self.function(**{name: value for name, value in named.items() if takes_rest or name in wanted})
        keywords = {name: named[name] for name in self.names[self.positional :] if takes_rest or name in wanted}
        return self.function(*args[: self.positional], **keywords)


def grid_for(heuristics: list[tuple[str, Any]], grid: Any, named: dict[str, Any]) -> Any:
    """What a grid function gives for these arguments and settings, after the kernel's heuristics."""
    if not callable(grid):
        return grid
    named = dict(named)
    for name, heuristic in heuristics:
        named[name] = heuristic(named)
    return tuple(grid(named))
