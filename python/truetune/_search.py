"""Saves a call with a config file that describes it, and has the program search it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from truetune import _call_cache, _saved_call
from truetune._argument_text import text_of
from truetune._call import Call
from truetune._errors import Error
from truetune._launcher import run_program, start_early
from truetune._progress import Progress
from truetune._result import Result

# How a worker's note on the configuration that stood in for a reference begins.
STAND_IN_NOTE = "there is no reference, so the outputs of "


@dataclass
class Search:
    call: Call
    module: str
    name: str
    constraints: Sequence[str] = ()
    problem: dict[str, Any] = field(default_factory=dict)  # Further keys of [problem].
    options: dict[str, Any] = field(default_factory=dict)  # The keys of [search].
    shows_progress: bool | None = None
    keeps_call: bool = True  # Otherwise the run file goes too, unless `out` is among the options.


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(str(key))} = {_toml(one)}" for key, one in value.items()) + " }"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if not isinstance(value, (str, int, float)):
        raise Error(f"{value!r} is neither a number nor a text")
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _arguments_label(call: Call, manifest: _saved_call.Manifest) -> str:
    """It makes a call's identity, so it has shapes, types and numbers, and no values of arrays."""
    labels = []
    for value, held in zip(call.args, manifest.argument_arrays, strict=True):
        numbers = [number for number in held if not manifest.placements[number].is_gradient]
        layouts = [str(manifest.placements[number].layout) for number in numbers]
        if len(layouts) > 3:
            elements = sum(manifest.placements[number].layout.size for number in numbers)
            labels.append(f"{type(value).__name__}[{elements}]")
        elif layouts:
            labels.append("+".join(layouts))
        else:
            text = text_of(value)
            labels.append(text if len(text) <= 40 else type(value).__name__)
    return " ".join(labels)


def _describe(search: Search, folder: Path, manifest: _saved_call.Manifest) -> Path:
    call = search.call
    problem = {"saved": True, "function": f"{search.module}:{search.name}", **search.problem}
    if call.make_args is not None:
        problem["args"] = getattr(call.make_args, "__name__", "given")
    elif call.args:
        problem["arguments"] = _arguments_label(call, manifest)
    lines = ['plugin = "python"', f"constraints = {_toml(list(search.constraints))}"]
    for table, entries in (("problem", problem), ("parameters", call.space.labels)):
        lines += [f"[{table}]", *(f"{_toml(key)} = {_toml(value)}" for key, value in entries.items())]
    path = folder / f"{_file_name(search.name)}.toml"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", errors="replace")
    return path


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "", name).strip(".")[-100:] or "function"


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for key, given in options.items():
        if isinstance(given, Mapping):
            given = [f"{name}={value}" for name, value in given.items()]
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is not None:
                flags.append(f"--{key.replace('_', '-')}={str(value).lower() if isinstance(value, bool) else value}")
    return flags


def run_search(search: Search) -> Result:
    start_early()
    with _call_cache.new_folder(search.keeps_call) as entry:
        # The last folder and the file's name tell this function's runs from those of others.
        folder = entry / _file_name(search.module)
        folder.mkdir()
        manifest = _saved_call.save(search.call, folder)
        options = {"device": manifest.device, **search.options}
        if manifest.device is None and search.call.make_args is None:
            options.setdefault("backend", "cpu")
        if not search.keeps_call:
            options.setdefault("out", entry / "runs")
        arguments = ["--config", str(_describe(search, folder, manifest)), "--for-program", *_flags(options)]
        progress = Progress(search.name, search.shows_progress, bool(options.get("verbose")), options.get("trials"))
        try:
            status, output = run_program(arguments, progress.hear)
        finally:
            progress.close()
    if status not in (0, 1):
        complaint = "\n".join(progress.lines).partition("tune: ")[2]
        raise Error(complaint or f"the tune program ended with status {status}")
    return Result(output, search.call.space)


def dispute(result: Result) -> str | None:
    """A message if no reference was given, and most configurations disagree with the one that stood in."""
    note = next((note for note in result.notes if note.startswith(STAND_IN_NOTE)), None)
    wrong = [trial for trial in result.trials if trial["status"] == "wrong"]
    agreeing = sum(trial["status"] == "ok" for trial in result.trials) - 1
    if note is None or agreeing < 0 or len(wrong) <= max(agreeing, 1):
        return None
    return (
        f"{note.partition(', and a fault')[0]}, but most others disagree with it: {len(wrong)} of "
        f"{len(wrong) + agreeing}. One has {without_rerun(wrong[0]['reason'])}. It may be the wrong "
        "one: give a reference to find out"
    )


def without_rerun(reason: str) -> str:
    return reason.partition(". Rerun it with: ")[0]
