"""Error rates over all thresholds, as shares. A score at the threshold is accepted.

A failure is minus infinity, which is never accepted.
"""

from bisect import bisect_left

import numpy as np

from polytrait.arrays import Array


def rank_1_error(scores: Array, mates: Array) -> float:
    """From (attempts, people): the share of enrolled people's attempts that someone else wins or ties."""
    known = mates.any(axis=1)
    return float(np.mean(scores[mates] <= np.where(mates, -np.inf, scores)[known].max(axis=1)))


class Rates:
    def __init__(self, genuine: Array, impostor: Array) -> None:
        self.genuine, self.impostor = np.sort(genuine), np.sort(impostor)

    def fnmr(self, thresholds: Array | float) -> Array:
        return np.asarray(_below(self.genuine, thresholds) / len(self.genuine))

    def fmr(self, thresholds: Array | float) -> Array:
        return np.asarray((len(self.impostor) - _below(self.impostor, thresholds)) / len(self.impostor))

    def threshold_at(self, fmr: Array | float) -> Array:
        """The lowest at which no more than this share of impostors is accepted."""
        allowed = np.floor(np.multiply(fmr, len(self.impostor)) + 1e-9).astype(int)
        return np.asarray(np.nextafter(self.impostor[(len(self.impostor) - 1 - allowed).clip(0)], np.inf))

    @property
    def equal_error_threshold(self) -> float:
        """The score at which the two rates are closest."""
        near = [np.nextafter(max(self.genuine[-1], self.impostor[-1]), np.inf)]
        for scores in (self.genuine, self.impostor):
            crossing = bisect_left(scores, True, key=lambda score: bool(self.fnmr(score) >= self.fmr(score)))
            near.extend(scores[max(crossing - 1, 0) : crossing + 1])
        thresholds = np.unique(near)
        return float(thresholds[np.argmin(abs(self.fnmr(thresholds) - self.fmr(thresholds)))])

    @property
    def eer(self) -> float:
        """The mean of the two rates where they are closest."""
        threshold = self.equal_error_threshold
        return float(self.fnmr(threshold) + self.fmr(threshold)) / 2

    @property
    def auc(self) -> float:
        """The chance that a genuine score beats an impostor's; a tie counts as half."""
        beaten = sum(np.searchsorted(self.impostor, self.genuine, side).mean() for side in ("left", "right"))
        return float(beaten / 2 / len(self.impostor))

    @property
    def least_cllr(self) -> float:
        """Cllr after the best calibration that keeps the scores' order (Brümmer and du Preez, 2006)."""
        # Only the corners of the ROC's convex hull matter, and each lies at a genuine score.
        cuts = np.unique(self.genuine)
        points = np.stack([np.searchsorted(side, cuts) / len(side) for side in (self.impostor, self.genuine)])
        points = np.column_stack([[0, 0], points, [1, 1]])
        while True:
            impostors, genuine = np.diff(points)
            bends_up = genuine[1:] * impostors[:-1] > genuine[:-1] * impostors[1:]
            if bends_up.all():
                break
            points = points[:, np.r_[True, bends_up, True]]
        shares = np.stack([impostors, genuine])
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.nansum(shares * np.log2(shares.sum(axis=0) / shares)) / 2)


def _below(ordered: Array, thresholds: Array | float) -> Array:
    return np.asarray(np.searchsorted(ordered, np.maximum(thresholds, np.finfo(float).min)))


def log_losses(scores: Array, is_genuine: Array | bool) -> Array:
    """In bits, with scores read as natural log-likelihood ratios. A failure is no evidence either way."""
    ratios = np.nan_to_num(scores, neginf=0, posinf=1e6)
    return np.asarray(np.logaddexp(0, np.where(is_genuine, -ratios, ratios)) / np.log(2))
