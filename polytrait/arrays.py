"""Names for the arrays that pass between layers."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Picture: TypeAlias = NDArray[Any]
"""8 bits a channel: (height, width) grey or (height, width, 3) RGB."""

State: TypeAlias = dict[str, Array]
"""Everything that a scorer learned."""
