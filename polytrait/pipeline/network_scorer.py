"""The paper's classifiers as scorers of any fixed-length template."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.errors import PolytraitError
from polytrait.matchers.base import FixedLength
from polytrait.matchers.networks import outputs
from polytrait.scores.tails import Prior, Tail

SWEEP = "sweep"  # the entries of a state that hold MOCA's sweep, for reports
PLATEAU = "plateau"


@dataclass(frozen=True)
class NetworkScorer:
    """One of the paper's five classifiers. A template's score is the mean output over its patterns."""

    clusterer: str
    options: Mapping[str, Any]

    takes: ClassVar = FixedLength
    pools: ClassVar = False
    # Outputs run from 0 to 1, so nobody is named on this prior alone.
    prior: ClassVar = Prior(Tail(0.5, 0.15), genuine=0.9, firmness=0)

    def fit(self, templates: Sequence[FixedLength], people: Array, seed: int) -> State:
        import torch  # noqa: F401  (loaded first, or the limit below would miss its threads)
        from threadpoolctl import threadpool_limits

        from polytrait import classifiers

        patterns = [template.patterns() for template in templates]
        layer = getattr(classifiers, self.clusterer)()
        network = (
            classifiers.MalsburgBPN() if isinstance(layer, classifiers.Malsburg) else classifiers.RBFN(layer)
        )
        seeds = {name: seed for name in network.get_params() if name.endswith("random_state")}
        try:
            network.set_params(**{**seeds, **self.options})
            # Sums split over threads round differently, and the result must not depend on the core count.
            with threadpool_limits(1):
                network.fit(np.concatenate(patterns), np.repeat(people, list(map(len, patterns))))
        except (ValueError, TypeError, AttributeError) as error:
            if not self.options:
                raise
            raise PolytraitError(f"the recipe's options {dict(self.options)} are refused: {error}") from error
        state = {name: array.astype(np.float32) for name, array in network.state_.items()}
        if isinstance(network.clusterer_, classifiers.MOCA):
            state |= {SWEEP: network.clusterer_.sweep_, PLATEAU: network.clusterer_.plateau_}
        return state

    def score(self, state: State, attempts: Sequence[Sequence[FixedLength]]) -> Array:
        patterns = [template.patterns() for attempt in attempts for template in attempt]
        return _means(_means(outputs(state, np.concatenate(patterns)), patterns), attempts)


def _means(rows: Array, groups: Sequence[Sized]) -> Array:
    sizes = np.array([len(group) for group in groups])
    return np.asarray(np.add.reduceat(rows, np.cumsum(sizes) - sizes) / sizes[:, None])
