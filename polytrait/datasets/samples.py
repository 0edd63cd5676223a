"""Samples, attempts and data sets, whatever they were read from."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from polytrait.arrays import Array, Picture
from polytrait.errors import GalleryError, LimitError, PolytraitError, SampleError
from polytrait.gallery.store import reading
from polytrait.gallery.tables import StoredSample
from polytrait.preprocessing.decoding import decode, from_array, picture_files, read_file
from polytrait.preprocessing.resizing import shrink
from polytrait.traits import SEQUENCES, longest_side

MAX_FRAMES = 3000
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Encoded:
    """A picture file's content, such as an upload."""

    name: str  # what messages call it
    data: bytes = field(repr=False)


Split: TypeAlias = Literal["enroll", "probe"]
Frame: TypeAlias = Path | Encoded | Array


@dataclass(frozen=True, eq=False)
class Sample:
    """One picture, or one walk. Nothing is read until `read`."""

    trait: str
    origin: Path | Encoded | tuple[Frame, ...] | StoredSample
    label: str  # what messages call it
    person: str = ""
    split: Split | None = None
    attempt: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.origin, Path):  # a worker process may have another working folder
            object.__setattr__(self, "origin", self.origin.absolute())

    @classmethod
    def of(cls, stored: StoredSample) -> "Sample":
        return cls(stored.trait, stored, f"{stored.gallery}#{stored.id}", stored.person)

    def read(self) -> list[Picture]:
        """The frames as a gallery keeps them; all but a walk have one. Raises `SampleError`."""
        if isinstance(self.origin, StoredSample):
            return _read_stored(self.origin)
        return [shrink(self._read_frame(frame), side=longest_side(self.trait)) for frame in self._frames()]

    def carried(self) -> "Sample":
        """One that reads the same on another machine. Raises `SampleError`."""
        if isinstance(self.origin, StoredSample):
            return replace(self, origin=tuple(self.read()))
        try:
            own = self._frames()
            frames = [Encoded(f.name, read_file(f)) if isinstance(f, Path) else f for f in own]
        except SampleError:
            self.read()  # which says it as it would be said here
            raise
        if own[0] is self.origin and isinstance(frames[0], Encoded):
            return replace(self, origin=frames[0])
        return replace(self, origin=tuple(frames))

    def _frames(self) -> Sequence[Frame]:
        assert not isinstance(self.origin, StoredSample)
        frames: Sequence[Frame] = self.origin if isinstance(self.origin, tuple) else self._files(self.origin)
        if not frames:
            raise SampleError("holds no pictures")
        if len(frames) > MAX_FRAMES:
            raise LimitError(f"{len(frames)} frames are over the limit of {MAX_FRAMES} a walk")
        return frames

    def _files(self, path: Path | Encoded) -> Sequence[Path | Encoded]:
        try:
            if self.trait in SEQUENCES and isinstance(path, Path) and path.is_dir():
                return picture_files(path)
            return [path]
        except OSError as error:
            raise SampleError(f"cannot be read: {error.strerror}") from error

    def _read_frame(self, frame: Frame) -> Picture:
        if not isinstance(frame, Path | Encoded):
            return from_array(frame)
        try:
            return decode(frame if isinstance(frame, Path) else frame.data)
        except SampleError as error:
            raise error if frame is self.origin else type(error)(f"frame {frame.name}: {error}") from None


def _read_stored(stored: StoredSample) -> list[Picture]:
    damaged = GalleryError(f"{stored.gallery}: the gallery is damaged: sample {stored.id} is altered")
    with reading(stored.gallery) as gallery:
        pngs = gallery.pngs(stored.id)
    try:
        frames = [decode(png) for png in pngs]
    except SampleError as error:
        raise damaged from error
    if digest(frames) != stored.digest:
        raise damaged
    return frames


def digest(frames: Iterable[Picture]) -> str:
    """Equal for equal pixels, whatever file or format they came in."""
    checksum = hashlib.sha256()
    for frame in frames:
        checksum.update(repr(frame.shape).encode())
        checksum.update(frame.data)
    return checksum.hexdigest()


def parse_person(name: str, where: object) -> str:
    """An id stays text. Only its Unicode form is settled, since file systems differ in it."""
    if not isinstance(name, str) or not name.strip():
        raise PolytraitError(f"{where}: a person id must be text, not {name!r}")
    if len(name) > MAX_NAME_LENGTH:
        raise PolytraitError(f"{where}: a person id is over the limit of {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) in {"Cc", "Cs"} for character in name.strip()):
        raise PolytraitError(f"{where}: person id {name!r} holds a control character or is not valid text")
    return unicodedata.normalize("NFC", name.strip())


@dataclass(frozen=True)
class Attempt:
    """Samples presented together, as of one person."""

    name: str
    samples: Sequence[Sample]


@dataclass(frozen=True)
class Dataset:
    name: str
    samples: Sequence[Sample]
    notes: Sequence[str] = ()  # what a report must say about this data
    empty: Sequence[str] = ()  # people who are named but have no samples

    @property
    def has_split(self) -> bool:
        return any(sample.split for sample in self.samples)

    def enrolment(self) -> list[Sample]:
        return self._part("enroll")

    def enrolled_traits(self) -> set[str]:
        return {sample.trait for sample in self.enrolment()}

    def attempts(self) -> list[Attempt]:
        """The probes, by attempt. One without an attempt stands alone, under its own label."""
        groups: dict[object, list[Sample]] = defaultdict(list)
        for sample in self._part("probe"):
            groups[sample.attempt or sample].append(sample)
        return [Attempt(group[0].attempt or group[0].label, group) for group in groups.values()]

    def _part(self, split: Split) -> list[Sample]:
        part = [sample for sample in self.samples if sample.split in {split, None}]
        if not part:
            raise PolytraitError(f"{self.name}: has no {split} samples")
        return part
