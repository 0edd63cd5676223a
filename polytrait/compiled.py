"""Loops compiled by numba, and cached on disk after their first use."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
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


class _Notice(event.Listener):
    """Says once why a run is slow. Loading from the cache is no event."""

    _is_given = False

    def on_start(self, event: event.Event) -> None:
        if not self._is_given and event.data["dispatcher"].py_func.__module__.startswith("polytrait."):
            self._is_given = True
            logging.getLogger(__name__).info(
                "Compiling matchers for their first use. This takes up to half a minute."
            )

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, values: builder.ctpop(values[0])


count_bits = cast(Callable[[Any], int], intrinsic(_count_bits))
"""The set bits of a 64-bit word, in one instruction. For compiled code only."""
