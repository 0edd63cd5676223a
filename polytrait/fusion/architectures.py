"""Other ways to arrange matchers than all at once: a tree of methods, and a cascade."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import Method, fuse_scored
from polytrait.fusion.densities import LikelihoodRatio, correlations, marginal_ratios
from polytrait.fusion.rules import FixedRule
from polytrait.scores.pairs import Pairs, group_best, ranks_within

_RELATED = 0.3  # a correlation of impostors' scores


@dataclass(frozen=True)
class Tree(Method):
    """`method` over its voters: matchers by their numbers, and other trees."""

    method: Method
    voters: tuple["int | Tree", ...]

    is_plain: ClassVar = False

    @property
    def needs_truth(self) -> bool:
        return self.method.needs_truth or any(v.needs_truth for v in self.voters if isinstance(v, Tree))

    def fit(self, pairs: Pairs, seed: int = 0) -> dict[str, Any]:
        below = [voter.fit(pairs, seed) if isinstance(voter, Tree) else {} for voter in self.voters]
        heard = self._heard(below, pairs)
        return {"below": below, "own": self.method.fit(heard.rows(heard.scored), seed)}

    def fuse(self, state: dict[str, Any], pairs: Pairs) -> Array:
        return fuse_scored(self.method, state["own"], self._heard(state["below"], pairs))

    def _heard(self, below: list[dict[str, Any]], pairs: Pairs) -> Pairs:
        if len(leaves := [voter for voter in self.voters if isinstance(voter, int)]) == len(self.voters):
            return pairs.columns(leaves)
        columns = [
            voter.fuse(state, pairs) if isinstance(voter, Tree) else pairs.scores[:, voter]
            for voter, state in zip(self.voters, below, strict=True)
        ]
        return Pairs(np.stack(columns, axis=1), pairs.probe, pairs.reference, pairs.genuine)


class GrownTree(Method):
    """Matchers whose impostors' scores go together are summed; likelihood ratios then join the groups."""

    is_plain: ClassVar = False

    def fit(self, pairs: Pairs, seed: int = 0) -> dict[str, Any]:
        related = correlations(pairs.scores[~pairs.genuine]) > _RELATED
        linked = np.linalg.matrix_power(related, pairs.matchers)
        groups = sorted({tuple(np.flatnonzero(row).tolist()) for row in linked})
        tree = Tree(LikelihoodRatio(), tuple(Tree(FixedRule(normalise="z-score"), group) for group in groups))
        return {"tree": tree, "state": tree.fit(pairs, seed)}

    def fuse(self, state: dict[str, Any], pairs: Pairs) -> Array:
        return np.asarray(state["tree"].fuse(state["state"], pairs))


@dataclass(frozen=True)
class Cascade(LikelihoodRatio):
    """Matchers are asked in order, and their log-likelihood ratios add up.

    After each, a probe keeps the share `keep` of its candidates, and stops once one is `sure` ahead both of
    nobody and of the next. A pair that is dropped keeps the evidence that it had.
    """

    keep: float = 0.5
    sure: float = 10

    def fuse(self, state: State, pairs: Pairs) -> Array:
        *_, (_, total) = self.stages(state, pairs)
        return total

    def stages(self, state: State, pairs: Pairs) -> Iterator[tuple[Array, Array]]:
        """For each matcher, the pairs that it is asked about, and the evidence so far."""
        ratios, total = marginal_ratios(state, pairs), np.zeros(len(pairs))
        asked, probes = np.ones(len(pairs), bool), int(pairs.probe.max()) + 1
        for own, present in zip(ratios.T, pairs.present.T, strict=True):
            total = total + own * asked
            yield asked & present, total
            ranks = ranks_within(pairs.probe, np.where(asked, total, np.nan))
            # Counted from the other end too, so that candidates who tie stay or go together.
            ahead = np.bincount(pairs.probe, asked)[pairs.probe] - ranks_within(
                pairs.probe, np.where(asked, -total, np.nan)
            )
            lead, next_best = (group_best(pairs.probe[r], total[r], probes) for r in (ranks == 1, ranks > 1))
            is_sure = lead - next_best.clip(0) >= self.sure
            shortlist = ahead < self.keep * np.bincount(pairs.probe, asked & present)[pairs.probe]
            asked = asked & (shortlist | ~present) & ~is_sure[pairs.probe]
