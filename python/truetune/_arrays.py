"""Sees the arrays of NumPy, PyTorch and CuPy as typed views of raw memory, and makes them from that."""

import ctypes
import sys
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from truetune._errors import Error

Framework = Literal["numpy", "torch", "cupy"]

# The ABI's element for each type. A complex number is two elements, and all other types travel as bytes.
_ELEMENTS = {
    "uint8": (0, 1), "bool": (0, 1), "int32": (1, 4), "uint32": (2, 4), "int64": (3, 8), "float32": (4, 4),
    "float64": (5, 8), "float16": (6, 2), "bfloat16": (7, 2), "float8_e4m3fn": (8, 1), "float8_e5m2": (9, 1),
    "int8": (10, 1), "int16": (11, 2), "uint16": (12, 2), "uint64": (13, 8), "complex32": (6, 2),
    "complex64": (4, 4), "complex128": (5, 8),
}  # fmt: skip


def element_of(dtype: str) -> tuple[int, int]:
    """The ABI's element, and its size in bytes."""
    return _ELEMENTS.get(dtype, (0, 1))


def is_real(dtype: str) -> bool:
    return dtype in _ELEMENTS and dtype.startswith(("float", "bfloat", "complex"))


@dataclass(frozen=True)
class Layout:
    """All of an array but its address and values."""

    framework: Framework
    dtype: Any  # NumPy's own, or the name of PyTorch's.
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    on_device: bool = False
    is_pinned: bool = False
    is_writable: bool = True
    is_parameter: bool = False
    requires_grad: bool = False

    @property
    def type_name(self) -> str:
        return str(self.dtype)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape, dtype=np.int64))

    def extent(self) -> tuple[int, int]:
        """From its first element's address to its lowest byte, and to just past its highest."""
        if self.size == 0:
            return 0, 0
        reaches = [stride * (length - 1) for stride, length in zip(self.strides, self.shape, strict=True)]
        return sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + self.itemsize

    def __str__(self) -> str:
        return f"{self.type_name}[{'x'.join(map(str, self.shape))}]"


def dense_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * int(np.prod(shape[axis + 1 :], dtype=np.int64)) for axis in range(len(shape)))


def framework_of(value: object) -> Framework | None:
    """Also for instances of subclasses."""
    if isinstance(value, np.ndarray):
        return "numpy"
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return "torch"
    if "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray):
        return "cupy"
    return None


def is_plain(array: Any) -> bool:
    """Whether its type is its framework's own, whose values are all in memory."""
    if framework_of(array) == "torch":
        return type(array) in (sys.modules["torch"].Tensor, sys.modules["torch"].nn.Parameter)
    return type(array) in (np.ndarray, np.memmap) or type(array) is getattr(sys.modules.get("cupy"), "ndarray", None)


def layout_of(array: Any) -> Layout:
    """Raises Error for an array that is not a typed view of memory."""
    if not is_plain(array):
        raise Error(f"it is a {type(array).__name__}, a subclass whose values need not be in its memory")
    framework = framework_of(array)
    if framework == "torch":
        return _torch_layout(array)
    if array.dtype.hasobject or array.dtype.kind == "T":
        raise Error("it is an array of Python objects")
    if not array.dtype.isnative:
        raise Error("its bytes are not in this machine's order")
    if framework == "cupy":
        return Layout("cupy", array.dtype, array.itemsize, array.shape, array.strides, on_device=True)
    return Layout("numpy", array.dtype, array.itemsize, array.shape, array.strides, is_writable=array.flags.writeable)


def _torch_layout(tensor: Any) -> Layout:
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise Error("it is a sparse, quantised or nested tensor: pass the dense tensors that it is made of")
    if tensor.device.type not in ("cpu", "cuda"):
        raise Error(f"it is on the device {tensor.device}, and only the CPU and CUDA are supported")
    itemsize = tensor.element_size()
    return Layout(
        "torch",
        str(tensor.dtype).removeprefix("torch."),
        itemsize,
        tuple(tensor.shape),
        tuple(stride * itemsize for stride in tensor.stride()),
        on_device=tensor.is_cuda,
        is_pinned=not tensor.is_cuda and torch.cuda.is_initialized() and tensor.is_pinned(),
        is_parameter=isinstance(tensor, torch.nn.Parameter),
        requires_grad=tensor.requires_grad,
    )


def address_of(array: Any) -> int:
    framework = framework_of(array)
    if framework == "torch":
        return int(array.data_ptr())
    return int(array.data.ptr if framework == "cupy" else array.ctypes.data)


def device_of(array: Any) -> int:
    """Of an array on a GPU."""
    return int(array.device.index if framework_of(array) == "torch" else array.device.id)


def host_bytes(address: int, size: int) -> Any:
    """A NumPy array over host memory, which it does not own."""
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), np.uint8)


def device_bytes(framework: Framework, address: int, size: int) -> Any:
    """The same for memory on a GPU."""
    if framework == "cupy":
        import cupy

        memory = cupy.cuda.UnownedMemory(address, size, owner=None)
        return cupy.ndarray(size, np.uint8, cupy.cuda.MemoryPointer(memory, 0))
    import torch

    interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface))


def to_host(array: Any) -> Any:
    """A NumPy array of the bytes that host_bytes or device_bytes gave."""
    framework = framework_of(array)
    if framework == "torch":
        return array.cpu().numpy()
    return array.get() if framework == "cupy" else array


def view_in(layout: Layout, start: int, size: int, offset: int) -> Any:
    """An array whose first element is `offset` bytes into the `size` bytes at `start`."""
    if layout.framework == "torch":
        return _torch_view(layout, start, size, offset)
    if layout.framework == "cupy":
        import cupy

        if size == 0:
            return cupy.empty(layout.shape, layout.dtype)
        return cupy.ndarray(layout.shape, layout.dtype, device_bytes("cupy", start, size).data + offset, layout.strides)
    if size == 0:
        return np.empty(layout.shape, layout.dtype)
    array = np.ndarray(layout.shape, layout.dtype, host_bytes(start, size), offset, layout.strides)
    array.flags.writeable = layout.is_writable
    return array


def _torch_view(layout: Layout, start: int, size: int, offset: int) -> Any:
    import torch

    dtype = getattr(torch, layout.dtype)
    strides = [stride // layout.itemsize for stride in layout.strides]
    if size == 0:
        tensor = torch.empty_strided(layout.shape, strides, dtype=dtype, device="cuda" if layout.on_device else "cpu")
    else:
        raw = device_bytes("torch", start, size) if layout.on_device else torch.from_numpy(host_bytes(start, size))
        tensor = torch.empty(0, dtype=dtype, device=raw.device)
        tensor.set_(raw.untyped_storage(), offset // layout.itemsize, layout.shape, strides)
    if layout.is_parameter:
        return torch.nn.Parameter(tensor, layout.requires_grad)
    return tensor.requires_grad_(layout.requires_grad)
