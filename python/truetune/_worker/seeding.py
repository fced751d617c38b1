"""Seeds the global random generators, so that code that draws from them repeats itself."""

import random
import sys

import numpy.random

LAUNCH_SEED = 42


def seed_generators(seed: int) -> None:
    """For making arguments and models. It reaches generators that do not exist yet."""
    seed_existing_generators(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    if "cupy" in sys.modules and sys.modules["cupy"].cuda.is_available():
        sys.modules["cupy"].random.seed(seed)


def seed_existing_generators(seed: int = LAUNCH_SEED) -> None:
    """The quicker way, for each launch."""
    random.seed(seed)
    numpy.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        for generator in (torch.default_generator, *torch.cuda.default_generators):
            generator.manual_seed(seed)
    if cupy := sys.modules.get("cupy"):
        for state in cupy.random._generator._random_states.values():
            state.seed(seed)
