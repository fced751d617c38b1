"""Carries PyTorch's global settings from the caller to the workers, since they change results and times."""

import sys
from dataclasses import dataclass
from typing import Any


def _tf32_switches(torch: Any) -> list[Any]:
    return [torch.backends.cuda.matmul, torch.backends.cudnn]


def tf32_settings() -> list[bool]:
    """Whether matrix products, and convolutions, may round their factors to TF32."""
    import torch

    products, convolutions = _tf32_switches(torch)
    # From PyTorch 2.9 on there are two sets of switches. Only the newer can be read whichever the user has set.
    if hasattr(convolutions, "conv"):
        return [products.fp32_precision == "tf32", convolutions.conv.fp32_precision == "tf32"]
    return [products.allow_tf32, convolutions.allow_tf32]


def set_tf32(settings: list[bool]) -> None:
    import torch

    for switch, is_on in zip(_tf32_switches(torch), settings, strict=True):
        switch.allow_tf32 = is_on


@dataclass
class TorchSettings:
    tf32: list[bool]
    default_dtype: Any
    default_device: str
    has_grad: bool
    autocast: dict[str, Any]  # The type for each kind of device on which it is enabled.
    benchmarks_cudnn: bool
    is_deterministic: bool
    threads: int

    @staticmethod
    def of_caller() -> "TorchSettings | None":
        torch = sys.modules.get("torch")
        if torch is None:
            return None
        casting = [device for device in ("cpu", "cuda") if torch.is_autocast_enabled(device)]
        return TorchSettings(
            tf32=tf32_settings(),
            default_dtype=torch.get_default_dtype(),
            default_device=str(torch.get_default_device()),
            has_grad=torch.is_grad_enabled(),
            autocast={device: torch.get_autocast_dtype(device) for device in casting},
            benchmarks_cudnn=torch.backends.cudnn.benchmark,
            is_deterministic=torch.are_deterministic_algorithms_enabled(),
            threads=torch.get_num_threads(),
        )

    def apply(self) -> None:
        import torch

        set_tf32(self.tf32)
        torch.set_default_dtype(self.default_dtype)
        # Setting one slows every call, and the other costs an import.
        if self.default_device != "cpu":
            torch.set_default_device(self.default_device)
        if self.is_deterministic:
            torch.use_deterministic_algorithms(True)
        torch.set_grad_enabled(self.has_grad)
        for device, dtype in self.autocast.items():
            torch.set_autocast_enabled(device, True)
            torch.set_autocast_dtype(device, dtype)
        torch.set_autocast_cache_enabled(False)  # It would keep casts of the inputs from launch to launch.
        torch.backends.cudnn.benchmark = self.benchmarks_cudnn
        if torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)
