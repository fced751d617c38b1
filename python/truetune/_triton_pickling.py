"""Sends a `@triton.jit` function with its source and the globals that it names, and compiles it anew there."""

import ast
import importlib
import inspect
import linecache
import sys
import textwrap
from types import FunctionType
from typing import Any

_OPTIONS = ("version", "do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline", "launch_metadata")


def _is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def reduce(value: Any) -> tuple[Any, ...] | None:
    """None for anything else."""
    if "triton" not in sys.modules:
        return None
    if _is_instance(value, "triton.runtime.jit", "JITFunction"):
        options = {name: getattr(value, name) for name in _OPTIONS} | {"repr": value._repr}
    elif _is_instance(value, "triton.runtime.jit", "ConstexprFunction"):
        options = {}
    elif _is_instance(value, "triton.runtime.interpreter", "InterpretedFunction"):
        options = value.kwargs
    else:
        return None
    function = value.fn
    if function.__module__.startswith("triton."):
        return _triton_function, (function.__module__, function.__qualname__)

    lines, line = (
        (value.raw_src, value.starting_line_number) if hasattr(value, "raw_src") else inspect.getsourcelines(function)
    )
    source = getattr(value, "src", None)
    # Python keeps no trace of the names in annotations, which Triton evaluates. Decorators are not needed.
    definition = ast.parse(source or textwrap.dedent("".join(lines))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    parts = [definition.args, *definition.body]
    names = {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}
    names -= set(function.__code__.co_varnames) - set(function.__code__.co_names)
    used = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
    state = (function, options, lines, line, source, used, getattr(value, "pre_run_hooks", []))
    # The object comes first and its state later, since kernels may name each other.
    return object.__new__, (type(value),), state, None, None, _set_up


def _triton_function(module: str, name: str) -> Any:
    found: Any = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _set_up(kernel: Any, state: tuple[Any, ...]) -> None:
    function, options, lines, line, source, used, hooks = state
    function.__globals__.update(used)
    _show_source(function, lines, line)
    kernel.__init__(function, **options)
    if source is not None and source != kernel.src:
        kernel._unsafe_update_src(source)
    for hook in hooks:
        kernel.add_pre_run_hook(hook)


def _show_source(function: FunctionType, lines: list[str], line: int) -> None:
    """Triton reads a kernel from its file, which may have been edited since the caller loaded it."""
    file = function.__code__.co_filename
    shown = list(linecache.getlines(file))
    if shown[line - 1 : line - 1 + len(lines)] != lines:
        shown += ["\n"] * (line - 1 - len(shown))
        # The last line ends the definition, whatever now follows it.
        shown[line - 1 : line + len(lines)] = [*lines, "pass\n"]
        linecache.cache[file] = (0, None, shown, file)
