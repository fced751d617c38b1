"""One instance of a problem in a worker: its saved call, and what the plugin needs to know of it."""

import contextlib
import dataclasses
import gc
import itertools
import json
import math
import os
import platform
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from truetune import _arrays
from truetune._errors import Error
from truetune._saved_call import SavedCall, loaded_frameworks
from truetune._search import STAND_IN_NOTE
from truetune._worker import failures, kernelbench
from truetune._worker.definitions import Checked, definition_of
from truetune._worker.evaluation import Evaluation, Findings, host_copy, written_blocks
from truetune._worker.loading import LoadedCall
from truetune._worker.own_check import CheckedOutput, run_check
from truetune._worker.returned import Returned
from truetune._worker.survey import Survey, configuration_text

_DEVICE, _PINNED, _HOST = 0, 1, 2  # The ABI's places.


def _write_atomically(path: Path, value: Any) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def _described(name: str, type_name: str, size: int, shape: list[int]) -> dict[str, Any]:
    element, element_bytes = _arrays.element_of(type_name)
    count = size // element_bytes
    return {"name": name, "element": element, "count": count, "shape": shape if math.prod(shape) == count else []}


class OpenProblem:
    _numbers = itertools.count()
    _open: ClassVar["weakref.WeakValueDictionary[int, OpenProblem]"] = weakref.WeakValueDictionary()

    saved: SavedCall
    device: int | None  # None on the CPU.
    findings: Findings | None
    returned: list[Returned]

    @staticmethod
    def numbered(number: int) -> "OpenProblem":
        return OpenProblem._open[number]

    def number(self) -> int:
        return self._number

    def open(
        self,
        folder: str,
        keys: dict[str, Any],
        constants: dict[str, Any],
        workspace: str,
        device: int,
        compute_capability: int,
        seed: int | None = None,
        awkward: int = 0,
    ) -> dict[str, Any]:
        self._number = next(self._numbers)
        self._open[self._number] = self
        self._definition = definition_of(Path(folder), keys, constants)
        self._workspace = Path(workspace)
        self._workspace.mkdir(mode=0o700, exist_ok=True)
        self._require_current_script()
        self._capability = compute_capability
        self._seed = seed
        self._awkward = awkward
        self._sizes = {name: value for name, value in constants.items() if name not in ("candidate", "model")}
        if awkward:
            self._sizes |= keys["awkward"][awkward - 1]
        self._survey: Survey | None = None
        self._check: Any = None
        self.saved = SavedCall(Path(folder)) if seed is None else self._generated(seed)
        is_check = isinstance(self._definition, Checked)
        on_gpu = any(block.on_device for block in self.saved.manifest.blocks)
        self.device = device if on_gpu else None
        self._read_findings()

        outline = self.saved.manifest.outline
        source_files, input_files = self._definition.files(self.saved)
        described = {
            "backend": "cuda" if on_gpu else "cpu",
            "builds": on_gpu and outline.is_kernel,
            "blocks": self._describe_blocks(self.saved),
            "returned": [_described(one.name, one.type_name, one.size, one.shape) for one in self.returned if one.size],
            "has_check": outline.check is not None,
            "other_inputs": self.saved.manifest.other_inputs,
            "needs_survey": self.findings is None,
            "measures_dependence": is_check and not self._dependence_mark().exists(),
            "source_files": source_files,
            "input_files": input_files,
            "digest": self.saved.manifest.digest if seed is None else "",
            "interpreter": f"Python {platform.python_version()}",
            "libraries": {name: str(sys.modules[name].__version__) for name in ["numpy", *loaded_frameworks()]},
            "notes": self._notes(),
        }
        return described | ({"implementations": kernelbench.IMPLEMENTATIONS} if is_check else {})

    def _require_current_script(self) -> None:
        """A bench must not pass off a saved function as today's. Once a run has begun, an edit does not concern it."""
        mark = self._workspace / "script-checked"
        if not mark.exists() and (script := self._definition.stale_script()):
            raise Error(
                f"{Path(script).name} has changed, and its function can only be loaded as it was saved: run the script "
                "again, and use tune compare"
            )
        mark.touch()

    def _dependence_mark(self) -> Path:
        return self._workspace / "dependence-measured"

    def _generated(self, seed: int) -> SavedCall:
        """The first worker that needs these arguments makes them."""
        folder = self._workspace / f"call-{seed}-{self._awkward}"
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=self._workspace))
            self._definition.generate(draft, seed, self._sizes, self._capability > 0)
            try:
                draft.rename(folder)
            except OSError:
                shutil.rmtree(draft)  # Another was quicker.
        return SavedCall(folder)

    def _returned_file(self) -> Path:
        return self._workspace / f"returned-{self._awkward}.json"

    def _read_findings(self) -> None:
        findings = self._workspace / "findings.json"
        self.findings = Findings(**json.loads(findings.read_text())) if findings.exists() else None
        # At another size, they are known once its reference has been evaluated.
        described = json.loads(self._returned_file().read_text()) if self._returned_file().exists() else []
        self.returned = [Returned(**one) for one in described]

    def _notes(self) -> list[str]:
        notes = []
        findings = self.findings or Findings([])
        if findings.unnamed:
            names = ", ".join(self.saved.manifest.blocks[index].name for index in findings.unnamed)
            notes.append(f"the first configuration writes {names}: if that is meant, name it in outputs or scratch")
        found = [self.saved.manifest.blocks[index].name for index in findings.found_outputs]
        found += [self.saved.manifest.outline.names[position] for position in findings.changed_containers]
        if found:
            notes.append(f"the reference writes {', '.join(found)}, so that is compared too, unless scratch names it")
        for index in findings.uniform_outputs:
            notes.append(
                f"the first configuration does not need the one value that {self.saved.manifest.blocks[index].name} "
                "holds, so none may rely on it, unless updated names that output"
            )
        if findings.keeps_state:
            notes.append(
                "the reference keeps state, so a launch is two calls of a model as it was built, and has their time"
            )
        if findings.draws_random_numbers:
            notes.append(
                "the reference draws random numbers, so a candidate must draw the same from PyTorch's generator"
            )
        if findings.stand_in is not None:
            stand_in = configuration_text(findings.stand_in)
            notes.append(f"{STAND_IN_NOTE}{stand_in} stand, and a fault that it shares goes unseen")
        script = self.saved.manifest.script
        if script in self.saved.edited:
            notes.append(
                f"{Path(str(script)).name} has changed, but its functions run as they were when the call was saved"
            )
        return notes

    def _describe_blocks(self, saved: SavedCall) -> list[dict[str, Any]]:
        manifest = saved.manifest
        blocks = [block for block in manifest.blocks if block.is_input]
        roles = self.findings.roles if self.findings else ["input"] * len(blocks)
        if len(roles) != len(blocks):
            raise Error("its arguments have other arrays than at the usual size and seed")
        outline = manifest.outline
        fixed = {
            number
            for one in outline.positions([*outline.fixed, *outline.scratch], "fixed or scratch")
            for number in manifest.argument_arrays[one]
        }
        described = []
        for index, (block, role) in enumerate(zip(blocks, roles, strict=True)):
            layout = manifest.placements[block.arrays[0]].layout
            is_dense = layout.strides == _arrays.dense_strides(layout.shape, layout.itemsize)
            is_typed = _arrays.element_of(block.type_name)[0] != 0
            place = _DEVICE if block.on_device else _PINNED if block.is_pinned else _HOST
            described.append(
                _described(block.name, block.type_name, block.size, list(layout.shape) if is_dense else [])
                | {
                    "file": str(saved.block_file(index)),
                    "place": place if self.device is not None else _DEVICE,
                    "record_bytes": 0 if is_typed or block.size % layout.itemsize else layout.itemsize,
                    "role": role,
                    "is_fixed": any(number in fixed for number in block.arrays),
                }
            )
        return described

    def _host_blocks(self, addresses: list[int]) -> list[Any]:
        blocks = self.saved.manifest.blocks
        return [_arrays.host_bytes(address, block.size) for address, block in zip(addresses, blocks, strict=False)]

    def survey(self, addresses: list[int], parameters: dict[str, Any]) -> bool:
        """Takes one step. False once it has ended."""
        if self._survey is None:
            marks = self._workspace / "attempts.json"
            self._survey = Survey(self.saved, self._host_blocks(addresses), self.device, marks)
            self._steps: Iterator[bool] = self._survey.steps(parameters)
        if next(self._steps, False):
            return True
        if self._survey.outcome is not None:
            findings, arrays = self._survey.outcome
            _write_atomically(self._returned_file(), [dataclasses.asdict(one) for one in arrays])
            _write_atomically(self._workspace / "findings.json", dataclasses.asdict(findings))
        return False

    def evaluate(self, addresses: list[int], is_precise: bool) -> list[dict[str, Any]]:
        """The right outputs for these values. They stay at their addresses until the next evaluation."""
        assert self.findings is not None
        self.forget_evaluation()
        try:
            blocks = self._host_blocks(addresses)
            run = Evaluation(
                self.saved, blocks, self.findings.stand_in, self.device, is_precise, self.findings.keeps_state
            )
        except BaseException as error:
            raise Error(f"the reference failed: {failures.reason_of(error)}") from error
        if self.findings.assigned:
            run.assign(self.findings.assigned)
        written = written_blocks(self.findings.roles)
        arrays = run.returned_arrays(written, self.findings.changed_containers)
        if not self._returned_file().exists():
            self.returned = [wanted for wanted, _ in arrays]
            _write_atomically(self._returned_file(), [dataclasses.asdict(one) for one in self.returned])
        if [wanted for wanted, _ in arrays] != self.returned:
            raise Error("the reference returns other shapes or types for other values")

        described_blocks = self._describe_blocks(self.saved)
        outputs = [(described_blocks[index], run.block(index)) for index in written]
        for one, leaf in arrays:
            if one.size:
                outputs.append((_described(one.name, one.type_name, one.size, one.shape), host_copy(one, leaf)))
        self._evaluated = [values for _, values in outputs]
        return [described | {"address": values.ctypes.data} for described, values in outputs]

    def _outputs(self) -> list[CheckedOutput]:
        """The written blocks and then the returned arrays."""
        assert self.findings is not None
        manifest = self.saved.manifest
        outputs = []
        for block in (manifest.blocks[index] for index in written_blocks(self.findings.roles)):
            placement = manifest.placements[block.arrays[0]]
            output = CheckedOutput(block.type_name, block.size)
            if len(block.arrays) == 1 and placement.layout.type_name == block.type_name:
                output.shape, output.strides = placement.layout.shape, placement.layout.strides
                output.offset = placement.offset
            outputs.append(output)
        return outputs + [CheckedOutput(one.type_name, one.size, tuple(one.shape)) for one in self.returned if one.size]

    def check(self, got: list[int], expected: list[int]) -> dict[str, float]:
        if self._check is None:
            self._check = LoadedCall(self.saved, addresses=[], stays_on_host=True)
        return run_check(self._check.call.check, self._outputs(), got, expected)

    def forget_evaluation(self) -> None:
        self._evaluated = []
        gc.collect()

    def may_round_coarsely(self) -> bool:
        return self.device is not None and "torch" in sys.modules

    def blocks_of_next_seed(self) -> list[dict[str, Any]]:
        assert self._seed is not None
        self._dependence_mark().touch()
        return self._describe_blocks(self._generated(self._seed + 1))

    def build(self, parameters: dict[str, Any], addresses: list[int]) -> None:
        """Compiles a kernel into Triton's cache. Its trial meets any failure again, and reports it."""
        if not self.saved.manifest.outline.is_kernel:
            return
        call = LoadedCall(self.saved, addresses, stays_on_host=True).call
        kernel: Any = call.function
        with contextlib.suppress(Exception):
            kernel.configured(**call.space.values(parameters)).compile(call.args, self._capability)
