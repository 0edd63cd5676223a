"""Each probe's scores as one search of a gallery."""

from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.pairs import group_best
from polytrait.scores.rates import Rates


@dataclass(frozen=True)
class Searches:
    """An entry for each probe. Its mate is its person's best reference."""

    is_known: Array  # whether it has a mate
    mate: Array  # the mate's score
    rival: Array  # the best impostor's
    ranks: Array  # of the mate. A tie loses, and a failure is infinite

    @classmethod
    def of(cls, scores: Array, probe: Array, genuine: Array, probes: int) -> "Searches":
        """From each pair's score, with failures as minus infinity."""
        mate = group_best(probe[genuine], scores[genuine], probes)
        rival = group_best(probe, np.where(genuine, -np.inf, scores), probes)
        ahead = np.bincount(probe[(scores >= mate[probe]) & ~genuine], minlength=probes)
        is_known = np.bincount(probe[genuine], minlength=probes) > 0
        return cls(is_known, mate, rival, np.where(mate > -np.inf, 1 + ahead, np.inf))

    @property
    def strangers(self) -> Array:
        """Those that stand for strangers. If no probe is one, all do, as if their mates were not enrolled."""
        return self.is_known if self.is_known.all() else ~self.is_known

    @property
    def hits(self) -> Array:
        """The mate's score where it leads. A threshold above that misses the person."""
        return np.where(self.ranks == 1, self.mate, -np.inf)

    @property
    def open_set(self) -> Rates:
        """Whose FNMR is the FNIR, and whose FMR the FPIR."""
        return Rates(self.hits[self.is_known], self.rival[self.strangers])

    def cumulative_match(self, ranks: Array) -> Array:
        known = np.sort(self.ranks[self.is_known])
        return np.asarray(np.searchsorted(known, ranks, "right") / len(known))
