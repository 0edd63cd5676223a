"""The arrays that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Picture: TypeAlias = NDArray[Any]
"""8 bits a channel: (height, width) grey or (height, width, 3) RGB."""

State: TypeAlias = dict[str, Array]
"""Everything that a scorer learned."""


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12), np.float32)
