"""The default method: each matcher's evidence, allowing for probes and references that are like everyone.

1. Scores are warped so that impostors' are standard normal.
2. They are standardised by the reference's impostor scores, then by the probe's other scores
   (Z-norm and T-norm: Auckenthaler, Carey and Lloyd-Thomas, Digital Signal Processing 10, 2000).
3. A rising curve turns each into a log-likelihood ratio.
4. Those are added, with weights that fall below 1 where matchers tell the same.
"""

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import NORMAL_SCORES, NORMAL_SHARES, Method, nonzero, sigmoid, thinned
from polytrait.fusion.learners import training_rows
from polytrait.fusion.rules import of_reference, power_sums, powers, shrunk_moments
from polytrait.scores.pairs import Pairs, group_best

# Impostors' quantiles are followed from the lowest hundredth to the highest, and extended beyond that.
_KNOTS = np.linspace(-2.33, 2.33, 20)
_MOST_SCORES = 200_000
# A reference's or a probe's own scores count as much as everyone's once there are this many.
_REFERENCE_PRIOR, _PROBE_PRIOR = 20, 10
_FAR = 4  # a score further out may be a mate's, and counts as this in those means
# The curve is straight between these, with slopes that are drawn toward the usual ones.
_BENDS, _USUAL_SLOPES = np.array([-2, 1, 4, np.inf]), np.array([0.3, 2, 1])
_SLOPE_PULL, _WEIGHT_PULL, _LEAST_SLOPE = 3, 10, 0.02
# Impostors weigh this many times as much as genuine pairs, since thresholds are set where they are rare.
_ODDS = 20


class AdaptiveRatio(Method):
    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        warps = [
            _fit_warp(genuine, thinned(impostor, _MOST_SCORES, seed)) for genuine, impostor in pairs.classes()
        ]
        state = {name: np.array([warp[name] for warp in warps]) for name in warps[0]}
        warped, impostors = _warped(state, pairs), ~pairs.genuine
        own = np.where(impostors[:, None], warped.clip(-_FAR, _FAR), np.nan)
        sums = power_sums(pairs.reference, own, int(pairs.reference.max()) + 2)
        state["means"], state["spreads"] = shrunk_moments(sums, _REFERENCE_PRIOR)
        # A pair that is scored later has no say in its reference's scale, so these get none either.
        means, spreads = shrunk_moments(sums[:, pairs.reference] - powers(own), _REFERENCE_PRIOR)
        standard = _by_probe(pairs, (warped - means) / spreads)
        state["curves"] = np.array(
            [
                _logistic_near(_pieces(column[kept]), pairs.genuine[kept], _USUAL_SLOPES, _SLOPE_PULL, seed)
                for column, kept in zip(standard.T, pairs.present.T, strict=True)
            ]
        )
        ones = np.ones(pairs.matchers)
        return state | {
            "weights": _logistic_near(_ratios(state, standard), pairs.genuine, ones, _WEIGHT_PULL, seed)
        }

    def fuse(self, state: State, pairs: Pairs) -> Array:
        means, spreads = (of_reference(state[name], pairs) for name in ("means", "spreads"))
        ratios = _ratios(state, _by_probe(pairs, (_warped(state, pairs) - means) / spreads))
        return np.asarray(ratios @ state["weights"][:-1] + state["weights"][-1])


def _fit_warp(genuine: Array, impostor: Array) -> State:
    knots = np.quantile(impostor, np.interp(_KNOTS, NORMAL_SCORES, NORMAL_SHARES))
    same = knots[:, None] == knots  # a score that many share goes to the middle of their stretch
    excess = impostor[impostor > knots[-1]] - knots[-1]
    scale = excess.mean() if len(excess) else np.append(genuine, impostor).std() / 10
    return {"knots": knots, "levels": same @ _KNOTS / same.sum(axis=1), "scales": nonzero(scale)}


def _warped(state: State, pairs: Pairs) -> Array:
    """Past the last knot it rises as a normal tail would, then ever more slowly."""
    inside = [np.interp(*own) for own in zip(pairs.scores.T, state["knots"], state["levels"], strict=True)]
    excess = (pairs.scores - state["knots"][:, -1]).clip(0) / state["scales"]
    return np.asarray(np.transpose(inside) + 2 * np.arcsinh(excess / (2 * _KNOTS[-1])))


def _by_probe(pairs: Pairs, values: Array) -> Array:
    probes = int(pairs.probe.max()) + 1
    best = np.stack([group_best(pairs.probe, column, probes) for column in values.T], axis=1)
    others = np.where(values < best[pairs.probe], values.clip(-_FAR, _FAR), np.nan)
    means, spreads = shrunk_moments(power_sums(pairs.probe, others, probes), _PROBE_PRIOR)
    return np.asarray((values - means[pairs.probe]) / spreads[pairs.probe])


def _pieces(values: Array) -> Array:
    """How far each value has come along each straight piece, from the first bend above 0."""
    return np.asarray(values[:, None].clip(_BENDS[:-1], _BENDS[1:]) - _BENDS[[1, 1, 2]])


def _ratios(state: State, standard: Array) -> Array:
    curves = zip(standard.T, state["curves"], strict=True)
    ratios: Array = np.transpose([_pieces(column) @ curve[:-1] + curve[-1] for column, curve in curves])
    return np.where(np.isnan(ratios), 0, ratios)


def _logistic_near(vectors: Array, genuine: Array, usual: Array, pull: float, seed: int) -> Array:
    """Positive slopes, then the intercept, of a log-likelihood ratio.

    It is logistic regression by Newton's method. scikit-learn's can only draw slopes toward 0.
    """
    rows, shares = training_rows(vectors @ usual, genuine, seed)
    truth, inputs = genuine[rows], np.column_stack([vectors[rows], np.ones(len(rows))])
    weights = shares / shares[truth].sum() * genuine.sum() * np.where(truth, 1, _ODDS)
    plane = prior = np.append(usual, 0)
    pulls = np.append(np.full(len(usual), pull), 0.01)

    def cost(plane: Array) -> float:
        heights = inputs @ plane - np.log(_ODDS)
        return float(
            weights @ np.logaddexp(0, np.where(truth, -heights, heights)) + pulls @ (plane - prior) ** 2 / 2
        )

    for _ in range(50):
        chances, before = sigmoid(inputs @ plane - np.log(_ODDS)), cost(plane)
        slope = inputs.T @ (weights * (chances - truth)) + pulls * (plane - prior)
        step = np.linalg.solve(
            inputs.T * (weights * chances * (1 - chances)) @ inputs + np.diag(pulls), slope
        )
        while cost(plane - step) > before:
            step /= 2
        plane = plane - step
        if abs(step).max() < 1e-6:
            break
    return np.append(plane[:-1].clip(_LEAST_SLOPE), plane[-1])
