"""Sends a table of addresses, such as a grouped matrix product takes, with the tensors that it points into.

An address means nothing in a worker. There the table is made anew, and those tensors are arguments like any other.
"""

import contextlib
import gc
from dataclasses import dataclass
from typing import Any

import torch

from truetune import _arrays
from truetune._errors import Error

_MOST_ENTRIES = 1 << 16
# No size or index is this large, and the system maps nothing this low but a program's own heap.
_LEAST_ADDRESS = 1 << 40


@dataclass
class AddressTable:
    """It may also stand for one address that is passed as a number."""

    targets: list[Any]
    entries: list[tuple[int, int] | None]  # A target's place and an offset in bytes; None for a null pointer.
    form: tuple[Any, Any, Any] | None  # The table's shape, type and device.

    def made(self) -> Any:
        addresses = [0 if one is None else self.targets[one[0]].data_ptr() + one[1] for one in self.entries]
        if self.form is None:
            return addresses[0]
        shape, dtype, device = self.form
        return torch.tensor(addresses, dtype=dtype, device=device if self.targets[0].is_cuda else "cpu").reshape(shape)


def _possible_addresses(value: Any) -> list[int]:
    if type(value) is torch.Tensor and value.dtype in (torch.int64, torch.uint64) and value.numel() <= _MOST_ENTRIES:
        numbers: list[int] = value.flatten().tolist()
    else:
        numbers = [value] if type(value) is int else []
    return numbers if any(numbers) and all(number == 0 or number >= _LEAST_ADDRESS for number in numbers) else []


def _live_tensors() -> list[tuple[int, int, Any]]:
    """With their first and last addresses, the longest first."""
    spans = []
    for value in gc.get_objects():
        if type(value) in (torch.Tensor, torch.nn.Parameter) and value.layout == torch.strided and not value.is_meta:
            with contextlib.suppress(Error, RuntimeError):  # It has no memory.
                spans.append((value.data_ptr(), value.data_ptr() + _arrays.layout_of(value).extent()[1], value))
    return sorted(spans, key=lambda span: span[0] - span[1])


def _as_table(value: Any, addresses: list[int], live: list[tuple[int, int, Any]]) -> Any:
    """The value itself if a number is no address after all."""
    table = AddressTable([], [], None if type(value) is int else (tuple(value.shape), value.dtype, str(value.device)))
    places: dict[int, int] = {}
    for address in addresses:
        if address == 0:
            table.entries.append(None)
            continue
        span = next((span for span in live if span[0] <= address < span[1]), None)
        if span is None:
            return value
        if span[0] not in places:
            places[span[0]] = len(table.targets)
            table.targets.append(span[2])
        table.entries.append((places[span[0]], address - span[0]))
    return table


def with_address_tables(values: list[Any]) -> tuple[Any, ...]:
    found = [_possible_addresses(value) for value in values]
    live = _live_tensors() if any(found) else []
    return tuple(_as_table(value, one, live) if one else value for value, one in zip(values, found, strict=True))


def with_addresses(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(value.made() if isinstance(value, AddressTable) else value for value in values)
