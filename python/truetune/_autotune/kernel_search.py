"""Searches a kernel's configurations for one call."""

import contextlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from truetune import _pickling
from truetune._autotune.address_tables import with_address_tables
from truetune._autotune.config_space import ConfigSpace
from truetune._autotune.launch import KernelLaunch, KernelReference, grid_for
from truetune._call import Call
from truetune._errors import NO_OUTPUTS, Error
from truetune._launcher import start_early
from truetune._result import Result, parameters_of
from truetune._search import Search, dispute, run_search, without_rerun
from truetune._torch_settings import TorchSettings
from truetune._tune import module_and_name

if TYPE_CHECKING:
    from truetune._autotune.autotuner import Autotuner

# So many configurations are all tried. Of any further ones the model chooses a share.
_ALL_TRIED = 80
_FURTHER_SHARE = 0.1
_MOST_TRIALS = 200
# All configurations cost the host the same, so the device's clock tells them apart best.
_OPTIONS = {"clock": "device", "finals": "2.5s"}


@dataclass
class Checks:
    """The arguments of `autotune` that Triton's does not have."""

    reference: Callable[..., Any] | None
    tolerance: float | Mapping[str, float] | None
    scratch: list[int | str]
    fixed: list[int | str]
    search: dict[str, Any]


@dataclass
class Outcome:
    winner: Any
    timings: dict[Any, list[float]]  # As Triton has them: the time in milliseconds, and a lower and an upper bound.
    warning: str | None
    result: Result


@dataclass
class Grids:
    """In place of a grid function: what it gives for each configuration."""

    values: dict[Any, Any]


def _grids(tuner: "Autotuner", grid: Any, named: dict[str, Any], configs: list[Any]) -> list[Any]:
    if isinstance(grid, Grids):
        return [grid.values[config] for config in configs]
    try:
        _pickling.dumps(grid, "the grid", _pickling.Found())
    except _pickling.CannotSend:
        # It refers to more than it needs, such as the context of an autograd function.
        return [grid_for(tuner.heuristics, grid, {**named, **config.all_kwargs()}) for config in configs]
    return [grid] * len(configs)


def _call_for(tuner: "Autotuner", space: ConfigSpace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    named = dict(zip(tuner.arg_names, args, strict=False))
    named |= {name: value for name, value in kwargs.items() if name in tuner.arg_names}
    conflicts = {name for config in space.configs for name in config.kwargs} & kwargs.keys()
    if conflicts:
        raise ValueError(f"the call gives {', '.join(sorted(conflicts))}, which the configurations set")
    options = {name: value for name, value in kwargs.items() if name not in (*named, "grid", "warmup")}
    names = list(named)
    grids = _grids(tuner, kwargs["grid"], named, space.configs)
    launch = KernelLaunch(tuner.fn, names, len(args), options, space.configs, space.parameters, grids)
    checks = tuner.checks
    return Call(
        launch,
        None if checks.reference is None else KernelReference(checks.reference, names, len(args)),
        with_address_tables(list(named.values())),
        names,
        scratch=checks.scratch,
        fixed=checks.fixed,
        space=space.space,
        stand_ins=space.labels,
        is_kernel=True,
        updated=[
            name
            for name in (names if tuner.user_defined_pre_hook else tuner.reset_to_zero + tuner.restore_value)
            if name in names
        ],
    )


def _timing(trial: dict[str, Any]) -> list[float]:
    if trial["status"] != "ok":
        return [math.inf] * 3
    return [trial["time_ms"], *(trial["interval_ms"] or [trial["time_ms"]] * 2)]


def _rejections(name: str, result: Result) -> str | None:
    faulty = [trial for trial in result.json["trials"] if trial["status"] in ("wrong", "crashed")]
    if not faulty:
        return None
    first = faulty[0]
    settings = " ".join(f"{key}={value}" for key, value in parameters_of(first).items())
    count = f"{len(faulty)} of {len(result.trials)} configurations of {name} were rejected"
    return f"{count}. {settings} is {first['status']}: {without_rerun(first['reason'])}"


def _compile_here(tuner: "Autotuner", config: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Fills Triton's cache with the first configuration and its launch code, while the launcher starts."""
    # A hook may write to the caller's tensors, and the kernel may need what it does.
    if config.pre_hook is None:
        with contextlib.suppress(Exception):  # Its trial meets the failure again, and reports it.
            _ = tuner.fn.run(*args, **{**kwargs, **config.all_kwargs(), "warmup": True}).run


def search(tuner: "Autotuner", configs: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Outcome | None:
    """None if the call writes nothing."""
    start_early()
    _compile_here(tuner, configs[0], args, kwargs)
    space = ConfigSpace(configs)
    count = len(space.configs)
    trials = min(count, _MOST_TRIALS, _ALL_TRIED + math.ceil(_FURTHER_SHARE * max(count - _ALL_TRIED, 0)))
    options = {**_OPTIONS, **({} if "budget" in tuner.checks.search else {"trials": trials}), **tuner.checks.search}
    problem = {} if tuner.checks.tolerance is None else {"tolerance": tuner.checks.tolerance}
    module, name = module_and_name(tuner.base_fn)
    call = _call_for(tuner, space, args, kwargs)
    if tuner.checks.reference is not None:
        call.torch_settings = TorchSettings.of_caller()
    try:
        result = run_search(
            Search(call, module, name, space.constraints, problem, options, keeps_call="out" in options)
        )
    except Error as error:
        if NO_OUTPUTS in str(error):
            return None
        raise Error(f"{name} cannot be tuned: {error}") from None
    if result.json["best"] is None:
        raise Error(f"no configuration of {name} passed:\n{result}")
    disputed = dispute(result)
    return Outcome(
        winner=space.config_of(result.json["best"]),
        timings={space.config_of(trial): _timing(trial) for trial in result.json["trials"]},
        warning=f"{name}: {disputed}" if disputed else _rejections(name, result),
        result=result,
    )
