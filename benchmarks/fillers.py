"""Generated people, to fill a gallery round real ones.

Each template is a patchwork: every block of a code, minutia or run of features comes from a real template
drawn at random. It has a real one's size, cost and local texture, and is of nobody.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.decisions import Study
from polytrait.datasets.samples import Sample
from polytrait.gallery.store import creating
from polytrait.matchers.base import Histogram, Patterns, Template
from polytrait.matchers.codes import Code
from polytrait.matchers.fingers import Minutiae
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.keeping import keep_model, keep_sample
from polytrait.pipeline.large import extended, fit_stored
from polytrait.pipeline.model import Model

Maker = Callable[[int], list[Template]]

_AT_ONCE = 500


def _codes(real: Sequence[Code], random: np.random.Generator) -> Maker:
    rows, columns = (n // 8 for n in real[0].cells.shape)
    blocks = np.array([code.cells.reshape(rows, 8, columns, 8).swapaxes(1, 2) for code in real])

    def make(count: int) -> list[Template]:
        chosen = blocks[random.integers(len(real), size=(count, rows, columns)), *np.ogrid[:rows, :columns]]
        return [Code(cells) for cells in chosen.swapaxes(2, 3).reshape(count, 8 * rows, 8 * columns)]

    return make


def _prints(real: Sequence[Minutiae], random: np.random.Generator) -> Maker:
    places, bits = (np.hstack([getattr(one, name) for one in real]) for name in ("places", "bits"))
    ranks = np.concatenate([np.arange(one.places.shape[1]) for one in real])
    order, sizes = np.argsort(ranks, kind="stable"), np.bincount(ranks)
    starts = np.cumsum(sizes) - sizes

    def one(base: Minutiae) -> Template:
        count = base.places.shape[1]  # the n-th surest minutia is some real print's n-th surest
        chosen = order[starts[:count] + (random.random(count) * sizes[:count]).astype(int)]
        return replace(base, places=places.take(chosen, 1), bits=bits.take(chosen, 1))

    return lambda count: [one(real[n]) for n in random.integers(len(real), size=count)]


def _vectors(real: Sequence[Template], random: np.random.Generator) -> Maker:
    is_histogram = isinstance(real[0], Histogram)
    values = np.array([t.counts / t.counts.sum() if is_histogram else t.rows[0] for t in real], np.float32)
    runs = values.reshape(len(real), -1, 4)

    def make(count: int) -> list[Template]:
        rows = runs[random.integers(len(real), size=(count, runs.shape[1])), np.arange(runs.shape[1])]
        return [Histogram(row) if is_histogram else Patterns(row[None]) for row in rows.reshape(count, -1)]

    return make


def fillers(
    enrolment: Sequence[Extracted], people: int, *, pooled: bool = False
) -> Iterator[list[Extracted]]:
    """In chunks. Each has every trait, as often as most real people; or if `pooled`, each vector once."""
    random, makers, counts = np.random.default_rng(0), {}, {}
    for trait in dict.fromkeys(trait for result in enrolment for trait in result.templates):
        own = [result for result in enrolment if trait in result.templates]
        kind = {Code: _codes, Minutiae: _prints}.get(type(own[0].templates[trait]), _vectors)
        makers[trait] = kind([result.templates[trait] for result in own], random)
        usual = Counter(Counter(result.sample.person for result in own).values()).most_common(1)[0][0]
        counts[trait] = 1 if pooled and kind is _vectors else usual
    for start in range(0, people, _AT_ONCE):
        names = [f"filler-{n}" for n in range(start, min(start + _AT_ONCE, people))]
        yield [
            Extracted(sample, f"{trait} {start} {n}", [], {trait: template}, seconds={trait: 0})
            for trait, make in makers.items()
            for samples in [[Sample(trait, (), "", name) for name in names]]
            for n, template in enumerate(make(counts[trait] * len(names)))
            for sample in [samples[n // counts[trait]]]
        ]


def filled_model(study: Study, people: int) -> Model:
    model = fit_model(study.recipe, study.enrolment, 0)
    return extended(model, fillers(study.enrolment, people - len(model.people), pooled=True))


def write_filled(study: Study, people: int, path: Path, *, with_templates: bool) -> None:
    """Without each sample's templates it can be searched, but not changed. No filler has a picture."""
    with creating(path, overwrite=True) as gallery:
        real = len({result.sample.person for result in study.enrolment})
        if with_templates:
            chunks = [study.enrolment], fillers(study.enrolment, people - real)
            stored = [keep_sample(result, gallery) for part in chunks for chunk in part for result in chunk]
        keep_model(
            fit_stored(gallery, study.recipe, stored, 0) if with_templates else filled_model(study, people),
            gallery,
        )
        gallery.set_fact("seed", 0)
        gallery.set_fact("notes", [])
