"""Reading enrolment samples into a draft, and reading none again that an interrupted run has stored."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from polytrait.datasets.samples import Encoded, Sample
from polytrait.errors import SampleError
from polytrait.files import entries
from polytrait.gallery.drafts import Draft
from polytrait.gallery.tables import StoredSample
from polytrait.matchers.base import Template
from polytrait.pipeline.extraction import Extracted, extract_all
from polytrait.pipeline.keeping import keep_sample
from polytrait.pipeline.recipe import Recipe
from polytrait.traits import fed_by

_IN_THE_DRAFT = Template()


def store_enrolment(
    samples: Sequence[Sample], recipe: Recipe, draft: Draft
) -> tuple[list[Extracted], list[StoredSample]]:
    """What came of each sample, with a stand-in for each template; and those that are stored."""
    keys = list(_keys(samples, recipe))
    notes = draft.recall(set(keys))
    pending = {key: sample for key, sample in zip(keys, samples, strict=True) if key not in notes}
    title = (
        f"Reading enrolment, after {len(notes)} samples that were read before"
        if notes
        else "Reading enrolment"
    )
    results = extract_all(list(pending.values()), title, recipe=recipe, traits=recipe.traits, keep=True)
    for key, result in zip(pending, results, strict=True):
        # What a gallery already holds stays, used or not: its owner may have no other copy.
        is_kept = result.templates or isinstance(result.sample.origin, StoredSample)
        problems = {trait: str(problem) for trait, problem in result.problems.items()}
        notes[key] = (
            keep_sample(result, draft).id if is_kept else None,
            [result.digest, list(result.templates), problems],
        )
        draft.note(key, *notes[key])
    draft.checkpoint()
    enrolment, stored = [], []
    for key, sample in zip(keys, samples, strict=True):
        number, (digest, traits, problems) = notes.pop(key)
        errors = {trait: SampleError(problem) for trait, problem in problems.items()}
        enrolment.append(Extracted(sample, digest, [], dict.fromkeys(traits, _IN_THE_DRAFT), errors))
        if number is not None:
            stored.append(StoredSample(draft.path, number, sample.person, sample.trait, digest))
    return enrolment, stored


def _keys(samples: Sequence[Sample], recipe: Recipe) -> Iterator[str]:
    readers = {t: (parts.extractor, recipe.extractor(t).version) for t, parts in recipe.traits.items()}
    seen: Counter[str] = Counter()
    for sample in samples:
        facts = (
            sample.person,
            sample.trait,
            [readers.get(t) for t in fed_by(sample.trait)],
            _mark(sample.origin),
        )
        key = hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
        seen[key] += 1
        yield f"{key}-{seen[key]}"


def _mark(origin: Any) -> object:
    """Changes when the sample does. A file is known by its place, its size and when it was changed."""
    if isinstance(origin, StoredSample):
        return origin.digest
    if isinstance(origin, tuple):
        return list(map(_mark, origin))
    if isinstance(origin, Encoded):
        return hashlib.sha256(origin.data).hexdigest()
    if not isinstance(origin, Path):
        return (
            origin.shape,
            origin.dtype.str,
            hashlib.sha256(np.ascontiguousarray(origin).tobytes()).hexdigest(),
        )
    with suppress(OSError):
        files = entries(origin) if origin.is_dir() else [origin]
        return [
            (str(path), (status := path.stat()).st_size, status.st_mtime_ns, status.st_ctime_ns)
            for path in files
        ]
    return str(origin)
