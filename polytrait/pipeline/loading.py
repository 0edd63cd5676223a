"""Keeping a gallery's model in memory, and in step with its file."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from polytrait.gallery.store import changing, reading
from polytrait.pipeline.keeping import kept_model
from polytrait.pipeline.model import Model


@dataclass(frozen=True)
class Loaded:
    model: Model
    aliases: Mapping[str, str]  # by name, of everyone who has a sample


class Loader:
    """Any number of threads may share one."""

    def __init__(self, path: Path, traits: Collection[str]) -> None:
        self.place, self._lock, self._traits = path.absolute(), threading.Lock(), set(traits)
        self._held: tuple[object, Loaded] | None = self._stamp(), _load(path, traits)

    def current(self, traits: Collection[str] = ()) -> Loaded:
        """Its model can score these traits, and any that were asked for before."""
        with self._lock:
            stamp = self._stamp()
            if self._held is None or self._held[0] != stamp or not self._traits.issuperset(traits):
                self._held = None  # first, or a large gallery would be in memory twice
                self._traits.update(traits)
                self._held = stamp, _load(self.place, self._traits)
            return self._held[1]

    def _stamp(self) -> object:
        status = self.place.stat() if self.place.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _load(path: Path, traits: Collection[str]) -> Loaded:
    with reading(path) as gallery:
        if model := kept_model(gallery, traits):
            return Loaded(model, gallery.aliases())
    from polytrait.pipeline.training import current_model

    with changing(path) as writer:
        return Loaded(current_model(writer), writer.aliases())
