"""The nine traits, and which samples feed each."""

import re
from collections.abc import Iterable

from polytrait.errors import PolytraitError

TRAITS = ("face", "iris", "eye", "right-finger", "left-finger", "handwriting", "palm", "gait", "vein")

# A sample of these may be a folder of frames.
SEQUENCES = frozenset({"gait"})

FINGERS = frozenset({"right-finger", "left-finger"})

_ALSO_FEEDS = {"eye": ("iris",)}

# Pictures are shrunk to this many pixels on reading. Handwriting may be a whole page of thin strokes.
_LONGEST_SIDE = dict.fromkeys(TRAITS, 1024) | {"handwriting": 2400}


def parse_trait(name: str, where: object = None) -> str:
    """The trait that `name` spells, in any letter case and with a space or `_` for `-`."""
    trait = re.sub(r"[\s_-]+", "-", name.strip().lower())
    if trait not in TRAITS:
        place = f"{where}: " if where else ""
        raise PolytraitError(f"{place}unknown trait {name!r}; the traits are {', '.join(TRAITS)}")
    return trait


def parse_traits(names: str | Iterable[str]) -> tuple[str, ...]:
    """Traits from names, or from one text with commas."""
    return tuple(map(parse_trait, names.split(",") if isinstance(names, str) else names))


def fed_by(trait: str) -> tuple[str, ...]:
    """The traits that a sample labelled `trait` is evidence of."""
    return (trait, *_ALSO_FEEDS.get(trait, ()))


def source_of(trait: str) -> str:
    """The same for traits that one picture can feed, whose evidence is not independent."""
    return next((label for label, others in _ALSO_FEEDS.items() if trait in others), trait)


def feeding(trait: str) -> set[str]:
    """The labels of the samples that are evidence of `trait`."""
    return {trait, source_of(trait)}


def longest_side(trait: str) -> int:
    return _LONGEST_SIDE[trait]
