"""Seeding of an environment's constructor, so that all its instances are the same task."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rltui.envs.gymnasium_internals import use_default_seed

# Independent of the run's seed, so that runs on several seeds compare learning on one task.
CONSTRUCTION_SEED = 0

_lock = threading.RLock()  # The generators are global, and the app also makes environments on its UI thread.


@contextmanager
def seed_construction() -> Iterator[None]:
    """Seed `random`, `numpy.random` and Gymnasium's seeding for this block, and then restore their states.

    Without this, a constructor that draws a map gives training, evaluation and replay a different one each.
    """
    with _lock, use_default_seed(CONSTRUCTION_SEED), _seed_default_rng():
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(CONSTRUCTION_SEED)
        np.random.seed(CONSTRUCTION_SEED)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def _seed_default_rng() -> Iterator[None]:
    """Seed each `numpy.random.default_rng()` that has no seed of its own, until the end of this block."""
    create_generator, is_active = np.random.default_rng, True
    generators: list[np.random.Generator] = []

    def create_seeded_generator(seed: Any = None) -> np.random.Generator:
        if seed is not None or not is_active:  # A module that was imported in the block may keep this function.
            return create_generator(seed)
        generators.append(create_generator([CONSTRUCTION_SEED, len(generators)]))
        return generators[-1]

    np.random.default_rng = create_seeded_generator
    try:
        yield
    finally:
        np.random.default_rng, is_active = create_generator, False
        for generator in generators:  # Otherwise every instance would also draw the same noise in its episodes.
            generator.bit_generator.state = create_generator().bit_generator.state
