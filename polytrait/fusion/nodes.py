"""A workbench method as a super-classifier in a recipe, fitted on enrolment samples held out in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import Method, fuse_scored, thinned
from polytrait.scores.decisions import UNKNOWN
from polytrait.scores.pairs import Pairs
from polytrait.superclassifiers.opinions import Doubt, Opinion, halfway_threshold
from polytrait.superclassifiers.tree import Node

_MOST_TRIALS = 300


def _method(node: Node, used: Array) -> Method:
    from polytrait.fusion.methods import configured

    options = dict(node.options)
    if "weights" in options:
        options["weights"] = np.array(options["weights"], float)[used] + 1e-12
    return configured(str(node.rule), options, int(used.sum()))


def _heard(node: Node, attempts: Sequence[Mapping[str, Opinion]], people: int) -> tuple[Array, Array]:
    """Scores as (voters, attempts, people), NaN where there is none, and qualities as (voters, attempts)."""
    scores = np.full((len(node.voters), len(attempts), people), np.nan, np.float32)
    quality = np.full(scores.shape[:2], np.nan)
    for v, voter in enumerate(node.voters):
        for a, opinions in enumerate(attempts):
            if opinion := opinions.get(voter.name):
                scores[v, a] = np.where(opinion.holders, opinion.scores, np.nan)
                quality[v, a] = opinion.quality
    return scores, quality


@dataclass(frozen=True)
class FittedNode:
    """Its state holds the held-out scores too, from which each set of voters gets a threshold of its own."""

    node: Node
    state: State
    _thresholds: dict[bytes, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, node: Node, trials: Sequence[tuple[int, Mapping[str, Opinion]]], people: int, seed: int
    ) -> "FittedNode":
        """From who each held-out attempt truly is, and the voters' opinions of it."""
        trials = [trials[n] for n in thinned(np.arange(len(trials)), _MOST_TRIALS, seed)]
        scores, quality = _heard(node, [opinions for _, opinions in trials], people)
        mates = np.array([truth for truth, _ in trials])[:, None] == np.arange(people)
        pairs = Pairs.of_matrices(scores, mates, quality)
        # A voter whose people have one sample each has no genuine scores to learn from.
        used = np.array([min(map(len, sides)) > 0 for sides in pairs.classes()])
        pairs = pairs.columns(np.flatnonzero(used).tolist())
        learned = _method(node, used).fit(pairs.rows(pairs.scored), seed) if used.any() else {}
        return cls(node, learned | {"_used": used, "_scores": scores, "_quality": quality, "_mates": mates})

    def _fuse(self, scores: Array, quality: Array) -> Array:
        used = self.state["_used"]
        if not used.any():
            return np.full(scores.shape[1:], -np.inf)
        pairs = Pairs.of_matrices(scores[used], np.zeros(scores.shape[1:], bool), quality[used])
        fused = fuse_scored(_method(self.node, used), self.state, pairs).reshape(scores.shape[1:])
        return np.where(np.isnan(fused), -np.inf, fused)

    def _threshold(self, present: Array) -> float:
        """The paper's halfway rule, but never under a held-out stranger. Without their mate, all are such."""
        if (key := present.tobytes()) not in self._thresholds:
            scores, mates = (
                np.where(present[:, None, None], self.state["_scores"], np.nan),
                self.state["_mates"],
            )
            fused, unmated = (
                self._fuse(s, self.state["_quality"]) for s in (scores, np.where(mates, np.nan, scores))
            )
            known, unknown = fused[mates & (fused == fused.max(axis=1, keepdims=True))], unmated.max(axis=1)
            known, unknown = known[np.isfinite(known)], unknown[np.isfinite(unknown)]
            self._thresholds[key] = max(
                halfway_threshold(known, unknown), float(unknown.max(initial=-np.inf))
            )
        return self._thresholds[key]

    def __call__(self, opinions: Mapping[str, Opinion]) -> Opinion:
        voters = [opinions[voter.name] for voter in self.node.voters if voter.name in opinions]
        [fused] = self._fuse(*_heard(self.node, [opinions], len(voters[0].activations)))
        holders, best = np.isfinite(fused), int(fused.argmax())
        threshold = self._threshold(np.array([voter.name in opinions for voter in self.node.voters]))
        ranking = np.where(holders, fused, fused[holders].min() - 1) if holders.any() else voters[0].scores
        probability = min(voter.probability for voter in voters)
        named = Opinion(best, probability, None, ranking, threshold=threshold, holders=holders)
        is_named = fused[best] > threshold and np.sum(fused == fused[best]) == 1
        return named if is_named else replace(named, person=UNKNOWN, doubt=Doubt("weak"))
