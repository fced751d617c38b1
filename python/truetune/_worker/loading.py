"""Loads a saved call onto given memory."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from truetune import _arrays
from truetune._errors import Error
from truetune._saved_call import SavedCall
from truetune._worker import devices, failures


class LoadedCall:
    """The arguments are views of `addresses`, one for each block of theirs. Constants get memory of their own."""

    def __init__(self, saved: SavedCall, addresses: list[int], stays_on_host: bool = False) -> None:
        self._saved = saved
        self._stays_on_host = stays_on_host
        self._addresses = dict(enumerate(addresses))
        self._constants: list[Any] = []
        self.arrays: dict[int, Any] = {}
        try:
            self.call = saved.load(self.array)
        except Exception as error:
            if failures.status_of(error) == failures.OUT_OF_MEMORY:
                raise
            raise Error(f"a worker cannot load the call: {failures.reason_of(error)}") from error
        if self.call.torch_settings is not None and not stays_on_host:
            self.call.torch_settings.apply()

    def _address_of(self, index: int) -> int:
        if index not in self._addresses:
            block = self._saved.manifest.blocks[index]
            values = np.fromfile(self._saved.block_file(index), np.uint8)
            if not self._stays_on_host and (block.on_device or block.is_pinned):
                values = devices.copy_of(values, block.on_device, block.framework, block.is_pinned)
            self._constants.append(values)
            self._addresses[index] = _arrays.address_of(values)
        return self._addresses[index]

    def array(self, number: int) -> Any:
        if number not in self.arrays:
            placement = self._saved.manifest.placements[number]
            layout = replace(placement.layout, on_device=False) if self._stays_on_host else placement.layout
            if placement.block is None:
                self.arrays[number] = _arrays.view_in(layout, 0, 0, 0)
            else:
                size = self._saved.manifest.blocks[placement.block].size
                self.arrays[number] = _arrays.view_in(layout, self._address_of(placement.block), size, placement.offset)
        return self.arrays[number]

    def bound(self, parameters: dict[str, Any] | None) -> tuple[Callable[[], Any], Callable[[], None]]:
        """The function in that configuration, or else the reference, with its arguments. And what resets its state."""
        call = self.call
        keywords = {} if parameters is None else call.space.values(parameters)
        function: Any = call.reference if parameters is None else call.function
        if parameters is not None and (call.is_kernel or call.is_candidate):
            function, keywords = function.configured(**keywords), {}
        if call.is_candidate:
            function.set_up()
        return functools.partial(
            function, *call.args, **keywords
        ), function.reset if call.is_candidate else lambda: None
