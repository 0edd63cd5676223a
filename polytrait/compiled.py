"""Loops compiled by numba, and cached on disk after their first use."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Other threads run meanwhile. Sums may be reordered, so that they use vector instructions.

    Prefer plain loops inside: numba takes up to seconds to compile each operation on whole arrays.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        # Else a helper is optimised twice: a run that compiles calls one copy, a run that loads the cache
        # calls the other, and they round differently.
        "forceinline": True,
        "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    }
    return cast(Function, numba.njit(function, cache=True, **options))


def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, values: builder.ctpop(values[0])


count_bits = cast(Callable[[Any], int], intrinsic(_count_bits))
"""The set bits of a 64-bit word, in one instruction. For compiled code only."""
