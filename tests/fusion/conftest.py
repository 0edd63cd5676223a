import numpy as np
import pytest

from polytrait.fusion.methods import configured
from polytrait.scores.pairs import Pairs


@pytest.fixture(scope="session")
def listed():
    """Makes pairs from the two classes' rows of scores. Each pair has a probe and a reference of its own."""

    def make(genuine, impostor=(), quality=None):
        scores = np.array([*genuine, *impostor], float)
        rows = np.arange(len(scores))
        return Pairs(scores.reshape(len(rows), -1), rows, rows, rows < len(genuine), quality)

    return make


@pytest.fixture(scope="session")
def fused():
    def run(name, training, pairs=None, **options):
        method = configured(name, options, training.matchers)
        return method.fuse(method.fit(training), training if pairs is None else pairs)

    return run
