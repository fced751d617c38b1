"""Finds out what a call's outputs are, by running it: which arguments it writes, and what it returns.

The code that runs may kill its worker. So each attempt leaves a mark first, and the next worker goes on from there.
"""

import json
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from truetune import _arrays
from truetune._call import Call
from truetune._errors import NO_OUTPUTS, Error
from truetune._saved_call import SavedCall
from truetune._worker import failures
from truetune._worker.evaluation import Evaluation, Findings, written_blocks
from truetune._worker.returned import Returned

_MOST_DEATHS = 8
_NAN_BYTE = 0xFF
_NEGATIVE_BYTE = 0xB0  # With up to 12 added, any type's elements are then small negative numbers.


def configuration_text(parameters: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in parameters.items()) or "the function"


class Survey:
    def __init__(self, saved: SavedCall, call: Call, blocks: list[Any], device: int | None, marks: Path) -> None:
        self._saved = saved
        self._manifest = saved.manifest
        self._call = call
        self._blocks = blocks
        self._device = device
        self._marks = marks
        self._failures: dict[str, dict[str, Any]] = json.loads(marks.read_text()) if marks.exists() else {}
        self.outcome: tuple[Findings, list[Returned]] | None = None

    def steps(self, default: dict[str, Any]) -> Iterator[bool]:
        """Yields before each run of tuned code. It ends without an outcome if it needs a fresh worker."""
        call = self._call
        if call.reference is not None and not call.is_kernel:
            if "reference" in self._failures:
                raise Error("the reference did not run to its end")
            self._mark("reference", None)
            try:
                for _ in self._examine(None):
                    pass
            except Error:
                raise
            except BaseException as error:
                raise Error(f"the reference failed: {failures.reason_of(error)}") from error
            return
        for parameters in call.stand_ins or [default]:
            key = configuration_text(parameters)
            if key in self._failures:
                continue
            if sum(one["is_fatal"] for one in self._failures.values()) == _MOST_DEATHS:
                break
            self._mark(key, None)
            try:
                yield from self._examine(parameters)
                return
            except Error:
                raise
            except BaseException as error:
                self._mark(key, error)
                if self._failures[key]["is_fatal"]:
                    return
        key, first = next(iter(self._failures.items()))
        others = f", nor did {len(self._failures) - 1} more" if len(self._failures) > 1 else ""
        raise Error(f"no configuration shows the outputs, since {key} did not run{others}{first['reason']}")

    def _mark(self, key: str, error: BaseException | None) -> None:
        is_fatal = error is None or failures.status_of(error) != failures.INVALID
        self._failures[key] = {
            "is_fatal": is_fatal,
            "reason": "" if error is None else ": " + failures.reason_of(error),
        }
        self._marks.write_text(json.dumps(self._failures))

    def _arrays_of(self, selected: list[int | str], what: str) -> list[int]:
        numbers = []
        for position in self._call.positions(selected, what):
            if not self._manifest.argument_arrays[position] and what == "outputs":
                raise Error(f"outputs names {self._call.names[position]}, which holds no array")
            numbers += self._manifest.argument_arrays[position]
        return numbers

    def _blocks_of(self, selected: list[int | str], what: str) -> set[int]:
        blocks = (self._manifest.placements[number].block for number in self._arrays_of(selected, what))
        return {block for block in blocks if block is not None}

    def _run(self, parameters: dict[str, Any] | None, replaced: dict[int, Any] | None = None) -> Evaluation:
        blocks = [(replaced or {}).get(index, values) for index, values in enumerate(self._blocks)]
        return Evaluation(self._saved, blocks, parameters, self._device)

    def _changed(self, run: Evaluation, replaced: dict[int, Any]) -> set[int]:
        before = [replaced.get(index, values) for index, values in enumerate(self._blocks)]
        return {index for index, values in enumerate(before) if not np.array_equal(run.block(index), values)}

    def _real_blocks(self) -> list[int]:
        return [index for index in range(len(self._blocks)) if _arrays.is_real(self._manifest.blocks[index].type_name)]

    def _find_written(self, first: Evaluation, parameters: dict[str, Any] | None) -> Generator[bool, None, set[int]]:
        """An output may hold its right values already, so other values are tried too."""
        written = self._changed(first, {})
        replaced = {
            index: np.full_like(self._blocks[index], _NEGATIVE_BYTE + index % 13) for index in self._real_blocks()
        }
        if replaced:
            yield True
            written |= self._changed(self._run(parameters, replaced), replaced)
        if not written:
            sizes = [_arrays.element_of(block.type_name)[1] for block in self._manifest.blocks]
            replaced = {index: np.roll(values, sizes[index] * (index + 1)) for index, values in enumerate(self._blocks)}
            yield True
            written = self._changed(self._run(parameters, replaced), replaced)
        return written

    def _examine(self, parameters: dict[str, Any] | None) -> Iterator[bool]:
        call = self._call
        yield True
        first = self._run(parameters)
        workspaces = self._blocks_of(call.scratch, "scratch")
        written = self._blocks_of(call.outputs, "outputs")
        outputs = self._arrays_of(call.outputs, "outputs")
        if call.is_candidate:
            workspaces = self._changed(first, {})
        elif not written and not any(_arrays.framework_of(leaf) for leaf in first.leaves.values()):
            written = (yield from self._find_written(first, parameters)) - workspaces
            outputs = sorted(number for index in written for number in self._manifest.blocks[index].arrays)
            if not written:
                first.new_leaves([])
        roles = ["workspace" if index in workspaces else "input" for index in range(len(self._blocks))]
        for index in written:
            self._require_one_type(index)
            roles[index] = "updated"
        findings = Findings(roles, stand_in=parameters if call.reference is None else None)

        if (
            parameters is None
            and written
            and first.new_leaves(sorted(written))
            and not self._changed(first, {}) & written
        ):
            findings.assigned = outputs
            first.assign(outputs)
        yield from self._find_pure_outputs(first, parameters, findings)
        if call.is_kernel and call.reference is not None:
            yield True
            first = self._run_kernel_reference(outputs, findings)
        arrays = [wanted for wanted, _ in first.returned_arrays(written_blocks(roles))]
        if not written and not any(wanted.size for wanted in arrays):
            raise Error(f"nothing can be checked, since {NO_OUTPUTS}")
        self.outcome = findings, arrays

    def _run_kernel_reference(self, outputs: list[int], findings: Findings) -> Evaluation:
        try:
            run = self._run(None)
        except Exception as error:
            raise Error(f"the reference failed: {failures.reason_of(error)}") from error
        if run.new_leaves(written_blocks(findings.roles)):
            findings.assigned = outputs
            run.assign(outputs)
        return run

    def _require_one_type(self, index: int) -> None:
        block = self._manifest.blocks[index]
        types = {self._manifest.placements[number].layout.type_name for number in block.arrays}
        if block.type_name == "uint8" and any(map(_arrays.is_real, types)):
            raise Error(f"{block.name} cannot be compared: its memory is also seen as another type, or is not aligned")

    def _find_pure_outputs(
        self, first: Evaluation, parameters: dict[str, Any] | None, findings: Findings
    ) -> Iterator[bool]:
        """An output whose old values do not matter is poisoned, since they may be the right answer already."""
        written = written_blocks(findings.roles)
        needs_values = self._blocks_of(self._call.updated, "reset_to_zero or restore_value")
        for index in set(written) & set(self._real_blocks()) - needs_values:
            values = self._blocks[index]
            step = _arrays.element_of(self._manifest.blocks[index].type_name)[1]
            # The caller may have cleared it for a configuration that adds to it. A kernel says so itself.
            if not self._call.is_kernel and np.array_equal(values[step:], values[:-step]):
                continue
            yield True
            try:
                run = self._run(parameters, {index: np.full_like(values, _NAN_BYTE)})
                if findings.assigned:
                    run.assign(findings.assigned)
            except (ValueError, ArithmeticError, AssertionError):
                continue  # It has looked at them.
            if all(np.array_equal(run.block(other), first.block(other)) for other in written):
                findings.roles[index] = "output"
