"""Reads a configuration's GPU memory from the frameworks' allocators, whose caches the driver would count too."""

import sys


def _torch_bytes(figure: str) -> int:
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return 0
    return int(torch.cuda.memory_stats_as_nested_dict()["allocated_bytes"]["all"][figure])


class PoolMeter:
    """Counts from when it is made."""

    def __init__(self) -> None:
        self._torch = sys.modules.get("torch")
        if self._torch is not None and self._torch.cuda.is_initialized():
            # Otherwise only the first configuration that needs cuBLAS would pay for its workspace.
            self._torch._C._cuda_clearCublasWorkspaces()
            self._torch.cuda.empty_cache()
        else:
            self._torch = None
        self._torch_at_start = _torch_bytes("current")
        # CuPy keeps no peak. Its pool grows only when it must, so the growth stands for that.
        self._pool = sys.modules["cupy"].get_default_memory_pool() if "cupy" in sys.modules else None
        if self._pool is not None:
            self._pool.free_all_blocks()
            self._cupy_at_start = (self._pool.used_bytes(), self._pool.total_bytes())

    def begin_launch(self) -> None:
        if self._torch is not None:
            self._torch.cuda.reset_peak_memory_stats()

    def read(self) -> dict[str, int]:
        held = _torch_bytes("current") - self._torch_at_start
        peak = _torch_bytes("peak") - self._torch_at_start
        if self._pool is not None:
            held += self._pool.used_bytes() - self._cupy_at_start[0]
            peak += self._pool.total_bytes() - self._cupy_at_start[1]
        return {"held": max(held, 0), "peak": max(peak, 0)}
