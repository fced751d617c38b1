"""Tunes the batch size of a point-cloud network's training step, at fixed total work and under a memory limit.

python point_cloud.py [MAX_MEMORY [CLOUDS]]
"""

import sys
from typing import Any

import torch
from torch import nn

import truetune

CLASSES = 40
POINTS = 2048


def point_net() -> Any:
    """A network for each point, and one for the greatest of their features. No layer mixes clouds."""
    layers = []
    for inputs, outputs in ((3, 64), (64, 128), (128, 1024)):
        layers += [nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.GELU()]
    return nn.ModuleDict({"points": nn.Sequential(*layers), "head": nn.Linear(1024, CLASSES)})


def step(model: Any, clouds: Any, labels: Any, batch: int, weighs_batches: bool) -> Any:
    """Adds up the gradients of all clouds, batch by batch, and takes one step of gradient descent."""
    for part, wanted in zip(clouds.split(batch), labels.split(batch), strict=True):
        features = model["points"](part).logsumexp(dim=1)
        loss = nn.functional.cross_entropy(model["head"](features), wanted)
        # A common slip gives each batch the same weight, although the last may be smaller.
        share = len(part) / len(clouds) if weighs_batches else 1 / len(clouds.split(batch))
        (loss * share).backward()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter -= 0.1 * parameter.grad
    return [parameter.grad for parameter in model.parameters()]


def main(max_memory: str = "4GiB", count: str = "120") -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    clouds = torch.randn(int(count), POINTS, 3, device=device)
    labels = torch.randint(CLASSES, (int(count),), device=device)
    result = truetune.tune(
        step,
        (point_net().to(device), clouds, labels),
        space={"batch": [4, 8, 16, 32, 64, 120], "weighs_batches": [True, False]},
        outputs=["model"],
        max_memory=max_memory,
        budget="30s",
    )
    print(result)


if __name__ == "__main__":
    main(*sys.argv[1:])
