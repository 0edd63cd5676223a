"""The extractors and scorers that a recipe can name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from polytrait.arrays import Array, State, Template
from polytrait.errors import PolytraitError
from polytrait.matchers import pixels
from polytrait.matchers.base import Extractor, Scorer
from polytrait.matchers.networks import outputs

SWEEP = "sweep"  # the entries of a state that hold MOCA's sweep, for reports
PLATEAU = "plateau"


@dataclass(frozen=True)
class NetworkScorer:
    """One of the paper's five classifiers. A template's score is the mean output over its patterns."""

    clusterer: str
    options: Mapping[str, Any]

    def fit(self, templates: Sequence[Template], people: Array, seed: int) -> State:
        import torch  # noqa: F401  (loaded first, or the limit below would miss its threads)
        from threadpoolctl import threadpool_limits

        from polytrait import classifiers

        layer = getattr(classifiers, self.clusterer)()
        network = (
            classifiers.MalsburgBPN() if isinstance(layer, classifiers.Malsburg) else classifiers.RBFN(layer)
        )
        seeds = {name: seed for name in network.get_params() if name.endswith("random_state")}
        try:
            network.set_params(**{**seeds, **self.options})
            # Sums split over threads round differently, and the result must not depend on the core count.
            with threadpool_limits(1):
                network.fit(np.concatenate(templates), np.repeat(people, list(map(len, templates))))
        except (ValueError, TypeError, AttributeError) as error:
            if not self.options:
                raise
            raise PolytraitError(f"the recipe's options {dict(self.options)} are refused: {error}") from error
        state = {name: array.astype(np.float32) for name, array in network.state_.items()}
        if isinstance(network.clusterer_, classifiers.MOCA):
            state |= {SWEEP: network.clusterer_.sweep_, PLATEAU: network.clusterer_.plateau_}
        return state

    def score(self, state: State, templates: Sequence[Template]) -> Array:
        sizes = np.array([len(template) for template in templates])
        sums = np.add.reduceat(outputs(state, np.concatenate(templates)), np.cumsum(sizes) - sizes)
        return np.asarray(sums / sizes[:, None])


EXTRACTORS: dict[str, Extractor] = {
    "face-pixels": pixels.Pixels(pixels.FACE),
    "iris-pixels": pixels.Pixels(pixels.IRIS),
    "eye-pixels": pixels.Pixels(pixels.EYE),
    "finger-pixels": pixels.Pixels(pixels.FINGER),
    "handwriting-pixels": pixels.Pixels(pixels.HANDWRITING),
    "palm-pixels": pixels.Pixels(pixels.PALM),
    "gait-pixels": pixels.TimeSlots(pixels.SILHOUETTE),
    "vein-pixels": pixels.Pixels(pixels.VEIN),
}

# Each takes the recipe's options.
SCORERS: dict[str, Callable[[Mapping[str, Any]], Scorer]] = {
    "oca-rbfn": partial(NetworkScorer, "OCA"),
    "moca-rbfn": partial(NetworkScorer, "MOCA"),
    "hbc-rbfn": partial(NetworkScorer, "HBC"),
    "som-rbfn": partial(NetworkScorer, "SOM"),
    "malsburg-bpn": partial(NetworkScorer, "Malsburg"),
}
